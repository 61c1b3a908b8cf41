"""Python's `if` on a tensor, which `torch.export` refuses. It goes the way that the examples go, under an assertion.

Most such branches only validate an argument, or skip a layer with the probability 0.
"""

from __future__ import annotations

import contextlib
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

from .library import pytorch

Line = tuple[str, int]
Outcomes = dict[Line, deque[bool]]
"""For each line, the truth of each tensor that it has tested."""


class OutcomesNeeded(Exception):
    pass


@contextlib.contextmanager
def _testing_with(test: Callable[[Any, Line, Callable[[], bool]], bool]) -> Iterator[None]:
    original = pytorch().Tensor.__bool__

    def truth(tensor: Any) -> bool:
        caller = sys._getframe(1)
        return test(tensor, (caller.f_code.co_filename, caller.f_lineno), lambda: original(tensor))

    with mock.patch.object(pytorch().Tensor, "__bool__", truth):
        yield


@contextlib.contextmanager
def recording_outcomes() -> Iterator[Outcomes]:
    outcomes: Outcomes = defaultdict(deque)

    def test(tensor: Any, line: Line, as_usual: Callable[[], bool]) -> bool:
        outcomes[line].append(outcome := as_usual())
        return outcome

    with _testing_with(test):
        yield outcomes


def following(outcomes: Outcomes | None) -> contextlib.AbstractContextManager[None]:
    """For an export. Without outcomes, it raises `OutcomesNeeded` at the first branch on data."""
    torch = pytorch()

    def test(tensor: Any, line: Line, as_usual: Callable[[], bool]) -> bool:
        outcome = outcomes[line].popleft() if outcomes and outcomes[line] else None
        if not isinstance(tensor, torch._subclasses.FakeTensor) or tensor.constant is not None:
            return as_usual()
        if outcomes is None:
            raise OutcomesNeeded
        if outcome is None:
            return as_usual()
        message = "{}:{} tests a tensor, and was imported only for the case that it is {}".format(*line, outcome)
        torch._assert_async((tensor != 0) == outcome, message)
        return outcome

    return _testing_with(test)
