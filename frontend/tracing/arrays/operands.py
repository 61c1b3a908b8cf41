"""What the operands of NumPy's functions are to them: which are assigned into, and which shape the result's memory."""

from __future__ import annotations

import functools
import inspect
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

_IN_PLACE = "iadd isub imul itruediv ifloordiv imod ipow imatmul iand ior ixor ilshift irshift setitem"
_WRITE_FIRST = {"at", "fill", "sort", "partition", "put", "resize", "setfield", "setflags"}
_WRITE_FIRST |= {f"__{name}__" for name in _IN_PLACE.split()}
_FUNCTIONS_WRITE_FIRST = {operator.setitem, np.copyto, np.put, np.place, np.putmask, np.put_along_axis}
_FUNCTIONS_WRITE_FIRST |= {np.fill_diagonal}
_NESTS = {tuple, list, dict}
_NUMBERS = {bool, int, float, complex}

GIVE_ARRAYS = {
    np.array,
    np.asarray,
    np.asanyarray,
    np.asarray_chkfinite,
    np.copy,
    np.where,
    np.broadcast_to,
    np.tensordot,
}
GIVE_ARRAYS |= {np.zeros, np.ones, np.empty, np.full, np.zeros_like, np.ones_like, np.empty_like, np.full_like}
"""Their result is an array even if its rank is 0. That of most functions is a scalar then, which nothing can change."""
KEEP_ARRAYS = {np.reshape, np.squeeze, np.transpose, np.astype, np.ndarray.astype, np.ndarray.copy}
"""Their result is an array if their operand is."""
GIVE_C_ORDER = {np.zeros, np.ones, np.empty, np.full, np.ndarray.copy, np.dot, np.outer, np.eye}
KEEP_C_ORDER = {np.array, np.copy, np.where, np.astype, np.ndarray.astype}
KEEP_C_ORDER |= {np.zeros_like, np.ones_like, np.empty_like, np.full_like}
"""As with ufuncs, their result has its axes in C's order if their operands have."""


_CHANGE_NO_RESULT = {"subok", "like", "device", "overwrite_input"}
_READ_IN_ORDER = {np.reshape, np.ravel, np.unravel_index, np.ravel_multi_index, np.array, np.asarray, np.asanyarray}
"""For other functions, `order` says only how the result lies in memory."""
_NO_VALUE = inspect.signature(np.sum).parameters["keepdims"].default


@functools.cache
def _positional_names(function: Callable[..., Any]) -> list[str]:
    try:
        parameters = () if isinstance(function, np.ufunc) else inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    return [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]


@functools.cache
def position_of_out(function: Callable[..., Any]) -> int | None:
    """Where a function other than a ufunc takes `out` among its positional arguments."""
    return names.index("out") if "out" in (names := _positional_names(function)) else None


def essential(
    function: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]
) -> tuple[Sequence[Any], dict[str, Any]]:
    """The arguments that bear on the result's elements, with `out` and those after it by name."""
    if (place := position_of_out(function)) is not None and place < len(args) <= len(_positional_names(function)):
        args, kwargs = args[:place], dict(zip(_positional_names(function)[place:], args[place:])) | kwargs

    def matters(name: str, value: object) -> bool:
        is_idle = (name == "order" and function not in _READ_IN_ORDER) or (name == "casting" and value == "same_kind")
        return not (value is _NO_VALUE or name in _CHANGE_NO_RESULT or is_idle)

    return args, {name: value for name, value in kwargs.items() if matters(name, value)}


def written_by(function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Any]:
    """The operands that one of NumPy's functions or methods assigns into."""
    out = kwargs.get("out", ())
    written = [*(out if isinstance(out, tuple) else [out])]
    if isinstance(function, np.ufunc):
        return [*written, *args[function.nin :]]
    if (place := position_of_out(function)) is not None:
        written += args[place : place + 1]
    is_method = hasattr(function, "__objclass__") or isinstance(getattr(function, "__self__", None), np.ufunc)
    writes_first = function.__name__ in _WRITE_FIRST if is_method else function in _FUNCTIONS_WRITE_FIRST
    if function is np.ndarray.byteswap:
        writes_first = any([*args[1:], *kwargs.values()])
    if function is np.nan_to_num:
        writes_first = not kwargs.get("copy", args[1] if len(args) > 1 else True)
    return [*written, *(args[:1] or list(kwargs.values())[:1])] if writes_first else written


def mapped(change: Callable[[Any], Any], x: Any, copies: list[tuple[Any, Any]] | None = None) -> Any:
    """Changes what lies in tuples, lists, dicts and slices, and copies only those in which something changes.

    `copies` gains each list and dict that was copied, with its copy.
    """
    cls = type(x)
    if cls is slice:
        bounds = x.start, x.stop, x.step
        return x if (new := mapped(change, bounds)) is bounds else slice(*new)
    if not _is_nest(cls):
        return change(x)
    old = x.values() if cls is dict else x
    if _NUMBERS.issuperset(map(type, old)):
        return x
    new = [mapped(change, item, copies) for item in old]
    if all(map(operator.is_, old, new)):
        return x
    if issubclass(cls, tuple):
        return getattr(cls, "_make", tuple)(new)
    copy = dict(zip(x, new)) if cls is dict else new
    if copies is not None:
        copies.append((x, copy))
    return copy


def leaves(x: Any) -> list[Any]:
    """What lies in tuples, lists, dicts and slices, but for Python's numbers."""
    cls = type(x)
    if cls is slice:
        return leaves((x.start, x.stop, x.step))
    if not _is_nest(cls):
        return [x]
    found: list[Any] = []
    for item in x.values() if cls is dict else x:
        if (cls := type(item)) not in _NUMBERS:
            found += leaves(item) if cls is slice or _is_nest(cls) else (item,)
    return found


def _is_nest(cls: type) -> bool:
    return cls in _NESTS or (issubclass(cls, tuple) and hasattr(cls, "_make"))
