"""Where each tensor of a function will live, and the plan of the function's frame."""

from __future__ import annotations

import math
from bisect import insort
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate
from typing import TypeAlias

from xdsl.dialects import func
from xdsl.ir import SSAValue

from ...dialects.core.access import Access, access_of
from ...dialects.graph.control import IfOp, yielded
from ...dialects.graph.loops import Loop
from ...dialects.tensor.kernel import BlankOp
from ...passes.autodiff.questions import block_of
from ...passes.rewriting.call_graph import is_public
from ..native.heap import is_small, static_bytes
from .chains import TINY_BYTES, Chains, returned

LINE = 64
LARGEST_ALLOCATION = 2**62
SMALLEST_TO_REPLAN = 32 << 20
Destination: TypeAlias = int | SSAValue
"""The number of one of the entry's results, or a stack, for the row of the current trip."""


class Placement:
    """A tensor is written straight into the caller's array if it is a result of the entry. Else a small one is on the
    stack, one that is static and stays in its block is in the frame, and any other is a counted object."""

    def __init__(self, function: func.FuncOp, chains: Chains) -> None:
        self.chains, self.escaping = chains, chains.escaping
        self.destinations: dict[SSAValue, Destination] = {}
        self.body = function.body.block
        assert self.body.last_op is not None
        self.results = returned(self.body.last_op) if is_public(function) else []
        for number, result in enumerate(self.results):
            self._place(result, number)
        makers = [op for op in function.walk() if op.regions or isinstance(op, BlankOp | func.CallOp)]
        for loop in (op for op in makers if isinstance(op, Loop)):
            self._place_rows(loop)
        made = (x for op in makers for x in op.results if x in chains.lent or not isinstance(op, IfOp | func.CallOp))
        self.needs_frame = any(
            self.fits_frame(x) and x not in self.destinations and x not in chains.members for x in made
        )

    def _place_rows(self, loop: Loop) -> None:
        """A tiny row is better in registers, unless it only gathers values. A carried one is copied anyway."""
        for row, stack in zip(loop.rows, loop.stacks):
            gathers = row.has_one_use() and isinstance(self.chains.first(row, loop.body).owner, BlankOp)
            pays = gathers or (static_bytes(row.type) or 0) > TINY_BYTES
            if pays and block_of(row) is loop.body and yielded(loop.body).index(row) >= len(loop.initial):
                self._place(row, stack)

    def _place(self, result: SSAValue, destination: Destination) -> None:
        value: SSAValue | None = result
        while value is not None and value not in self.destinations and static_bytes(value.type) is not None:
            self.destinations[value] = destination
            before = self.chains.predecessor(value)
            only_use = before is not None and before.has_one_use()
            value = before if only_use or (value is result and access_of(value.owner) is Access.ALIAS) else None

    def fits_frame(self, value: SSAValue) -> bool:
        stays = value not in self.escaping and value not in self.chains.tapes.stacks
        return stays and static_bytes(value.type) is not None and not is_small(value.type)


@dataclass(eq=False)
class Range:
    """Bytes of the frame. Its times count the ranges that were taken before."""

    size: int
    settle: Callable[[int], None]
    """Tells the code where it starts."""
    first: int
    end: float = math.inf


class Frame:
    """Notes when each range is needed, and gives them their places once all are known."""

    def __init__(self) -> None:
        self.ranges: list[Range] = []
        self._taken: set[Range] = set()

    def take(self, size: int, settle: Callable[[int], None]) -> Range:
        size += -size % LINE + 5 * LINE  # the gap keeps tensors of equal size out of each other's cache sets
        self.ranges.append(taken := Range(size, settle, len(self.ranges)))
        self._taken.add(taken)
        return taken

    def give_back(self, taken: Range) -> None:
        self._taken.remove(taken)
        taken.end = len(self.ranges)

    @contextmanager
    def nested(self) -> Iterator[None]:
        """What is taken inside ends there, and what is given back there is still needed by a sibling."""
        before = set(self._taken)
        yield
        for taken in self._taken - before:
            self.give_back(taken)
        for taken in before - self._taken:
            taken.end = math.inf
        self._taken = before

    def settle(self) -> int:
        """Gives the frame's size. In program order, a range tends to get memory that is still in the cache. But the
        holes that this leaves are too small for a large one that comes late, as the gradient of an embedding does."""
        starts, size = _best_fit(self.ranges)
        if size > SMALLEST_TO_REPLAN:
            others, least = _best_fit(sorted(self.ranges, key=lambda taken: -taken.size))
            starts, size = (others, least) if size - least > size // 32 else (starts, size)
        for taken, start in starts.items():
            taken.settle(min(start, LARGEST_ALLOCATION))
        return min(size, LARGEST_ALLOCATION)


def _best_fit(ranges: Sequence[Range]) -> tuple[dict[Range, int], int]:
    """Puts each in the smallest hole among the earlier ones that are needed at the same time."""
    starts, placed, size = dict[Range, int](), list[tuple[int, int, int, float]](), 0
    earliest = [*accumulate((taken.first for taken in reversed(ranges)), min)]
    for taken in ranges:
        horizon, holes, end = earliest.pop(), [], 0
        placed = [other for other in placed if other[3] > horizon]
        for start, stop, first, last in placed:
            if first < taken.end and taken.first < last:
                if start - end >= taken.size:
                    holes.append((start - end, end))
                end = max(end, stop)
        starts[taken] = start = min(holes)[1] if holes else end
        insort(placed, (start, start + taken.size, taken.first, taken.end))
        size = max(size, start + taken.size)
    return starts, size
