"""Exceptions. Compiled code can raise one, but cannot catch it.

So where Python would raise and a handler could see it, compiled code raises too, rather than go on with a NaN.
"""

from __future__ import annotations

import contextlib
import math
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from types import TracebackType
from typing import Any, TypeVar

import numpy as np
from xdsl.dialects.builtin import LocationAttr

from ....dialects import tensor as tsr
from ....dialects.core.errors import KINDS, BadValue, Error, Unsupported, ZeroDivision, position
from ....dialects.core.types import F64
from ...tracing.trace import ACTIVE, builder, current, here
from ...tracing.tracer import Tracer, as_tracer, is_traced, is_weak, promote
from ..carrying.effects import context, refuse
from ..objects.methods import special
from ..rewriting.syntax import SUPPORT
from .rolling import is_pythons, last_operation

T = TypeVar("T")
_ONLY_SET_THE_SCENE = (np.errstate, warnings.catch_warnings, contextlib.nullcontext)


class Signal(BaseException):
    """From one part of tracing to another, past the user's code."""


OURS = (Error, Signal)
"""No handler may take one of these for the failure that it was written for."""


# Raising


def raised(error: Any) -> Any:
    """Marks what the user's own `raise` raises. On a traced path, that becomes a failure at run time."""
    error = error() if isinstance(error, type) and issubclass(error, BaseException) else error
    if isinstance(error, Exception) and not isinstance(error, Error):
        vars(error)["_raised_at"] = here()
    return error


def origin_on_some_paths(error: Exception) -> LocationAttr | None:
    """The line of an exception that a condition may well keep from happening. Others are faults on any path.

    Such are those of `raise`, of an index out of range, of arithmetic, and of a variable that has no value.
    """
    if location := getattr(error, "_raised_at", None):
        return location
    frames = [(frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    code, line = next((x for x in reversed(frames) if SUPPORT in x[0].co_freevars), frames[-1])
    is_unset = isinstance(error, UnboundLocalError) or (isinstance(error, NameError) and error.name in code.co_freevars)
    is_arithmetic = isinstance(error, ZeroDivisionError) or error.args == ("math domain error",)
    return position(code.co_filename, line) if is_unset or is_arithmetic or isinstance(error, IndexError) else None


def fail_later(error: Exception, location: LocationAttr) -> None:
    b = current().builder
    kind = next((cls for cls in reversed(KINDS.values()) if isinstance(error, cls.__bases__[-1])), BadValue)
    name = "" if isinstance(error, kind.__bases__[-1]) else type(error).__name__
    text = ": ".join(filter(None, [name, error.message if isinstance(error, Error) else str(error)]))
    if isinstance(error, NameError) and error.name:
        text = f"{error.name!r} is read before it has a value"
    text, kind = _failure(text.replace("{}", "{ }"), kind)
    b.location = location
    tsr.check_later(b.constant(False), text, [], kind)


def _failure(message: str, kind: type[Error]) -> tuple[str, type[Error]]:
    """Under a handler, Python might have gone on. So there the failure is a refusal."""
    if context().handlers:
        return f"{message}, which compiled code cannot catch; test for it with `if`", Unsupported
    return message, kind


def _must_raise(operands: tuple[object, ...]) -> bool:
    """Whether something waits for an exception from these numbers, or unrolling would raise it."""
    if not any(map(is_traced, operands)):
        return False
    state = context()
    return bool(state.handlers or state.managers) or is_pythons(*operands)


def require_divisor(dividend: object, divisor: object) -> None:
    if is_weak(dividend) and is_weak(divisor) and _must_raise((dividend, divisor)):
        builder()
        message, kind = _failure("division by zero", ZeroDivision)
        tsr.require(tsr.ne(promote(divisor, to_float=True)[0].value, 0), message, error=kind)


_OUTSIDE_THE_DOMAIN: dict[object, Callable[[Tracer], Tracer]] = {
    math.log: lambda x: x <= 0,
    math.sqrt: lambda x: x < 0,
    math.exp: lambda x: (x > math.log(sys.float_info.max)) & (x < math.inf),
}
"""Tests that do not wait for the result, which may then be computed elsewhere, or never."""


def within_domain(result: T, *operands: object, function: object = None) -> T:
    """The result of `**` or of a function of `math`, which raise where NumPy gives an infinity or NaN."""
    are_numbers = all(
        isinstance(x, int | float | np.generic) or (isinstance(x, Tracer) and not x.ndim) for x in operands
    )
    if isinstance(result, Tracer) and result.weak and result.dtype == F64 and are_numbers and _must_raise(operands):
        if len(operands) == 1 and function in _OUTSIDE_THE_DOMAIN:
            is_wrong = _OUTSIDE_THE_DOMAIN[function](as_tracer(operands[0], F64))
        else:
            given = np.stack([as_tracer(x, F64) for x in operands])
            is_wrong = (np.isnan(result) & ~np.any(np.isnan(given))) | (np.isinf(result) & np.all(np.isfinite(given)))
        message, kind = _failure("math domain or range error", BadValue)
        tsr.require(as_tracer(~is_wrong).value, message, error=kind)
    return result


# Catching


@contextlib.contextmanager
def catching() -> Iterator[None]:
    """Around code whose exceptions a handler waits for."""
    state, mark = context(), last_operation()
    if (trace := ACTIVE.get()) and trace.tentative:
        refuse("catch exceptions", "test for the problem with `if`")
    state.handlers += 1
    try:
        yield
    finally:
        state.handlers -= 1
    _require_no_traps(last_operation() is not mark)


def _require_no_traps(has_traced: bool) -> None:
    if has_traced and "raise" in np.geterr().values():
        message = "compiled code raises no FloatingPointError for a handler to catch; test with np.isfinite"
        raise Unsupported(message).at(here())


class Managed:
    """The context manager of a `with`, converted, and kept from swallowing a refusal."""

    def __init__(self, manager: Any) -> None:
        self._manager, self._scope = manager, contextlib.ExitStack()

    def __enter__(self) -> object:
        manager, state = self._manager, context()
        if not all(hasattr(type(manager), name) for name in ("__enter__", "__exit__")):
            raise TypeError(f"'{type(manager).__name__}' object does not support the context manager protocol")
        enter, self._mark = special(manager, "__enter__"), last_operation()
        if isinstance(manager, contextlib.suppress):
            self._scope.enter_context(catching())
        elif not isinstance(manager, _ONLY_SET_THE_SCENE):
            if not (enter and special(manager, "__exit__")) and state.what:
                refuse(f"enter a {type(manager).__name__}, which may have effects,", "enter it outside")
            self._scope.callback(lambda managers=state.managers: setattr(state, "managers", managers))
            state.managers += 1
        return enter() if enter else self._manager.__enter__()

    def __exit__(self, kind: type | None, error: BaseException | None, frames: TracebackType | None) -> bool:
        leave = special(self._manager, "__exit__") or self._manager.__exit__
        has_traps = isinstance(self._manager, np.errstate) and context().handlers and error is None
        with self._scope:
            try:
                _require_no_traps(bool(has_traps) and last_operation() is not self._mark)
            finally:
                is_swallowed = bool(leave(kind, error, frames))
        return is_swallowed and not isinstance(error, OURS)
