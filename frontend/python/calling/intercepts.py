"""A call of a library's function, as far as it concerns traced control flow and the lists that it fills."""

from __future__ import annotations

import copy
import dataclasses
import functools
import itertools
import operator
import types
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from xdsl.dialects.builtin import NameLoc

from ....dialects.core.elements import is_half
from ...tracing import outside, tree
from ...tracing.arrays.plain import ARITHMETIC
from ...tracing.outside.values import is_instance_of_users
from ...tracing.sources.origins import is_ours
from ...tracing.trace import current, here
from ...tracing.tracer import FUNCTIONS, FlatElements, Tracer, as_tracer, dispatch, is_traced
from ...tracing.values import rows
from ...tracing.values.copies import has_a_double
from ..carrying import tables
from ..carrying.effects import changed, context, new, require_original
from ..control.comprehensions import AS_LOOPS, Generated, mapped, reduce
from ..control.exceptions import within_domain
from ..control.rolling import MANY_TRIPS
from ..objects import assignment
from ..objects.iteration import consumed
from ..objects.methods import callee, member, special
from ..objects.protocols import attribute
from . import construction
from .harmless import ITERATE, KEEP_ITEMS, is_among, only_holds, owner_of, require_harmless

_ASK_THE_OBJECT: dict[Any, str] = {
    f: f"__{f.__name__}__" for f in (len, abs, float, int, bool, str, repr, hash, round, iter, next, reversed, format)
}
_CALL_BACK: dict[Any, int] = dict.fromkeys([map, filter, functools.reduce, itertools.starmap, itertools.filterfalse], 0)
_CALL_BACK |= {itertools.takewhile: 0, itertools.dropwhile: 0, itertools.accumulate: 1, itertools.groupby: 1}
_OPERATORS = {getattr(operator, f"__{name}__"): name for name in ARITHMETIC.split()}
_ARRAY_LIKES = {FlatElements, np.poly1d}
_FUNCTIONS = (types.FunctionType, types.BuiltinFunctionType, types.MethodType, functools.partial)


def intercept(call: Callable[..., Any], f: Any, /, *args: Any, **kwargs: Any) -> Any:
    """`call(f, *args, **kwargs)` does the rest."""
    if own := _own_version(f, args, kwargs):
        return own()
    if f is id and args:
        require_original(args[0])
    if not _ARRAY_LIKES.isdisjoint(map(type, args)) and (is_among(f, FUNCTIONS) or isinstance(f, np.ufunc)):
        args = _with_arrays(f, args)
    args, kwargs = _with_converted_callback(f, args, kwargs)
    if current().has_rows and not only_holds(f):
        f, args, kwargs = _without_rows(f, args, kwargs)
    if is_among(f, ITERATE):
        places = _iterated(f, args)
        args = tuple(consumed(x) if i in places and special(x, "__iter__") else x for i, x in enumerate(args))
    if not (context().what or has_a_double(owner_of(f))):
        return _as_python_would(f, call(f, *args, **kwargs), args)
    if not (only_holds(f) or is_ours(f) or isinstance(owner_of(f), list | dict)):
        args, kwargs = tuple(map(_checked, args)), {name: _checked(x) for name, x in kwargs.items()}
    if type(f) is np.vectorize:
        f = np.vectorize(callee(f.pyfunc), f.otypes, excluded=f.excluded, signature=f.signature)
    else:
        require_harmless(f, args, kwargs)
    result = call(f, *args, **kwargs)
    _note_what_is_made(f, result, (owner_of(f), args, kwargs))
    return _as_python_would(f, result, args)


def _with_arrays(f: Any, args: tuple[Any, ...]) -> tuple[Any, ...]:
    """NumPy takes `x.flat` and a polynomial for arrays, but that `np.polyval` puts one polynomial into another."""
    arrays = [x[:] if type(x) is FlatElements else attribute(x, "coeffs") if type(x) is np.poly1d else x for x in args]
    if not any(map(is_traced, arrays)):
        return args
    return (arrays[0], *args[1:]) if f is np.polyval and np.poly1d in map(type, args[1:]) else tuple(arrays)


def _with_converted_callback(
    f: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Where it is known which argument is called back, that may also be a class or an object."""
    if is_among(f, _CALL_BACK) and len(args) > (i := _CALL_BACK[f]) and args[i] is not None:
        args = (*args[:i], callee(args[i]), *args[i + 1 :])
    if is_among(f, ITERATE) and f is not dict and callable(kwargs.get("key")):
        kwargs = kwargs | {"key": callee(kwargs["key"])}
    return args, kwargs


def _iterated(f: Any, args: Sequence[Any]) -> range:
    """The positions of the arguments whose items a function takes."""
    first = int(_CALL_BACK.get(f) == 0)
    if f in (map, zip, itertools.chain, itertools.product, itertools.zip_longest):
        return range(first, len(args))
    takes_them_whole = f in (reversed, itertools.repeat, itertools.count) or (f in (min, max, iter) and len(args) > 1)
    is_a_mapping = isinstance(f, type) and issubclass(f, dict) and any(member(x, "keys") for x in args)
    return range(0) if takes_them_whole or is_a_mapping else range(first, first + 1)


def _checked(x: Any) -> Any:
    """A function that a library may call back."""
    return callee(x) if isinstance(x, _FUNCTIONS) else x


def _as_python_would(f: Any, result: Any, args: Sequence[Any]) -> Any:
    is_strict = f is pow or getattr(f, "__module__", None) == "math"
    return within_domain(result, *args, function=f) if is_strict else result


def _own_version(f: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Callable[[], Any] | None:
    """Where converted code has its own way to do the same."""
    name, owner = getattr(f, "__name__", ""), owner_of(f)
    if isinstance(f, types.MethodDescriptorType | types.WrapperDescriptorType) and args:
        owner, args = args[0], args[1:]
    if isinstance(owner, list) and name in ("append", "extend") and len(args) == 1:
        return functools.partial(getattr(assignment, name), owner, *args)
    if name == "__setattr__" and getattr(f, "__objclass__", None) is object:
        return functools.partial(assignment.store_attribute, owner, *args)
    if f is warnings.warn and context().what and isinstance(here(), NameLoc):
        return lambda: None  # a library's, about the data: compiled code gives none, as for a division by zero
    if is_among(f, _OPERATORS) and len(args) == 2 and not kwargs:
        return functools.partial(assignment.operate, _OPERATORS[f], *args)
    if f is setattr:
        return functools.partial(assignment.set_attribute, *args)
    if f is getattr and len(args) == 2:
        return functools.partial(attribute, *args)
    if construction.runs_users_code(f):
        return functools.partial(construction.construct, f, *args, **kwargs)
    if f is dataclasses.replace and args and construction.runs_users_code(type(args[0])):
        return functools.partial(construction.replace, *args, **kwargs)
    if not args or owner is not None:
        return None
    first = args[0]
    if (f is getattr or f is hasattr) and is_instance_of_users(first):
        return functools.partial(_optional_attribute, f, *args)
    if (
        is_among(f, _ASK_THE_OBJECT)
        and (len(args) == 1 or f is not next)
        and (asked := special(first, _ASK_THE_OBJECT[f]))
    ):
        return functools.partial(asked, *args[1:], *[""] * (f is format and len(args) == 1))
    if (f is min or f is max) and kwargs.get("key") is not None and (len(args) == 1 or "default" not in kwargs):
        return functools.partial(AS_LOOPS[f], outside.unpacked(first if len(args) == 1 else args), **kwargs)
    if is_among(f, AS_LOOPS) and (f is sum or len(args) == 1) and _is_for_a_loop(f, first):
        return functools.partial(AS_LOOPS[f], *args, **kwargs)
    if f is map and len(args) > 1 and not kwargs and all(map(_is_a_long_series, args[1:])):
        return functools.partial(mapped, *args)
    if f is functools.reduce and len(args) > 1 and (isinstance(args[1], Generated) or _is_a_long_series(args[1])):
        return functools.partial(reduce, *args, **kwargs)
    if rows.has_rows(first) and is_among(f, _ON_ROWS):
        return functools.partial(_ON_ROWS[f], first, *args[1:], **kwargs)
    return None


def _optional_attribute(f: Any, owner: object, name: str, default: object = False) -> object:
    try:
        found = attribute(owner, name)
    except AttributeError:
        return default
    return found if f is getattr else True


def _is_for_a_loop(f: Any, items: Any) -> bool:
    if f is list:
        return isinstance(items, Generated)
    if f is sum and isinstance(items, Tracer) and is_half(items.dtype):
        return True  # since each addition rounds
    is_of_objects = f is sum and isinstance(items, list | tuple) and items and special(items[0], "__add__")
    return isinstance(items, Generated) or rows.has_rows(items) or bool(is_of_objects)


def _is_a_long_series(x: Any) -> bool:
    if isinstance(x, Tracer | np.ndarray):
        return x.ndim > 0 and not (isinstance(length := x.shape[0], int) and length < MANY_TRIPS)
    if type(x) in (list, tuple) and not rows.has_rows(x):
        return len(x) >= MANY_TRIPS and tables.are_numbers(x)
    return rows.has_rows(x) or (type(x) is range and bool(x[MANY_TRIPS - 1 :]))


# Lists with rows


def _without_rows(f: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, tuple[Any, ...], dict[str, Any]]:
    owner, name = owner_of(f), getattr(f, "__name__", "")
    if isinstance(owner, list) and rows.has_rows(owner):
        if name == "copy":
            f = rows.revealed(owner).copy
        else:
            f = getattr(rows.plain(owner if name in ("index", "count") else changed(owner)), name)
    if isinstance(owner, list | dict) or f is dict or f is dataclasses.replace:  # which only hold what they are given
        return f, args, kwargs
    if is_among(f, KEEP_ITEMS):
        return f, tuple(consumed(x) if isinstance(x, list) else x for x in args), kwargs
    if (is_among(f, FUNCTIONS) or isinstance(f, np.ufunc)) and f is not np.block:
        args = tuple(_as_array(x) if f not in _JOINS else x for x in args)
    return f, *rows.plain((args, kwargs))


def _as_array(x: Any) -> Any:
    if rows.has_rows(x):
        return rows.stacked(x)
    return type(x)(map(_as_array, x)) if type(x) in (list, tuple) and any(map(rows.has_rows, x)) else x


def _joining(join: Callable[..., Any], axis_of: Callable[[int], int], least: int) -> Callable[..., Any]:
    """For a function that gives each item `least` axes, and concatenates them along `axis_of` their own number."""

    def call(pieces: list[object], **options: Any) -> Any:
        parts = [_joined(x, axis_of, least) if isinstance(x, rows.Rows) else x for x in rows.revealed(pieces)]
        return dispatch(join, parts, **options)

    return call


def _joined(piece: rows.Rows, axis_of: Callable[[int], int], least: int) -> Tracer:
    stack = rows.stacked([piece])
    count, *shape = stack.shape
    axis = axis_of(len(shape))
    if len(shape) < least:
        shape = [*shape, 1, 1][:least] if axis else [1, 1, *shape][-least:]
    axis %= len(shape)
    moved = dispatch(np.moveaxis, stack.reshape(count, *shape), 0, axis)
    return moved.reshape(*shape[:axis], count * shape[axis], *shape[axis + 1 :])


def _stack(pieces: list[object], axis: int = 0, *, dtype: Any = None) -> Any:
    return dispatch(np.moveaxis, as_tracer(rows.stacked(pieces), dtype), 0, axis)


def _concatenate(pieces: list[object], axis: int | None = 0, **options: Any) -> Any:
    if axis is None:
        return dispatch(np.concatenate, [rows.stacked([x]) for x in pieces], None, **options)
    return _joining(np.concatenate, lambda _: axis, 0)(pieces, axis=axis, **options)


_JOINS: dict[Any, Callable[..., Any]] = {
    np.stack: _stack,
    np.concatenate: _concatenate,
    np.vstack: _joining(np.vstack, lambda _: 0, 2),
    np.hstack: _joining(np.hstack, lambda rank: int(rank > 1), 1),
    np.column_stack: _joining(np.column_stack, lambda _: 1, 2),
}
_ON_ROWS: dict[Any, Callable[..., Any]] = {
    **_JOINS,
    len: rows.length,
    list: lambda pieces: new(rows.revealed(pieces).copy()),
    copy.copy: lambda pieces: new(rows.revealed(pieces).copy()),
}


# What a call has made


def _note_what_is_made(f: Any, result: Any, given: object) -> None:
    """A harmless function can only give what it was handed, or what it has made."""
    if isinstance(result, Tracer | np.ndarray | int | float | str | None):
        return
    is_a_maker = (
        isinstance(f, type) or is_ours(f) or is_among(f, _MAKERS) or getattr(f, "__name__", "") in _MAKING_METHODS
    )
    if is_a_maker or isinstance(result, Iterator):
        old = {id(x) for x in _objects_in(given)}
        for x in _objects_in(result) if not (is_ours(f) and not tree.structure(result).num_children) else ():
            if id(x) not in old and (x is result or not isinstance(f, type)):
                new(x)


_MAKERS = {sorted, copy.copy, copy.deepcopy, dataclasses.replace, dataclasses.asdict}
_MAKING_METHODS = {"copy", "tolist", "split", "fromkeys", "__new__"}


def _objects_in(x: object) -> Iterator[object]:
    pending, visited = [x], set[int]()
    while pending:
        if id(x := pending.pop()) not in visited and not isinstance(x, Tracer | np.ndarray | int | float | type | None):
            visited.add(id(x))
            yield x
            pending += x.values() if isinstance(x, Mapping) else x if isinstance(x, list | tuple) else ()
            pending += () if callable(x) or isinstance(x, types.ModuleType) else getattr(x, "__dict__", {}).values()
