"""What a call of something that is not converted may read and change."""

from __future__ import annotations

import builtins
import contextlib
import copy
import dataclasses
import functools
import io
import itertools
import logging
import os
import sys
import warnings
from collections.abc import Callable
from types import BuiltinMethodType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, cast

import numpy as np

from ....dialects.core.errors import Unsupported
from ..arrays.operands import mapped
from ..arrays.plain import any_traced, concrete
from ..sources.origins import Origin, is_ours, is_pure, origin_of
from ..trace import ACTIVE, current, here
from ..tracer import Tracer, from_foreign, holds_tracer
from . import hooks, stores
from .inspection import SUPPORT, CodeInspection, CopyInspection, NamedArrays, is_generator, open_scope
from .record import Record, Step
from .values import (
    BOUND_METHODS,
    MISSING,
    container_type,
    is_constant,
    own_attribute,
    parts_of,
)

Function = Callable[..., Any]
_NAMES = "zip enumerate reversed iter next list tuple dict set frozenset range map filter sorted sum min max any"
_NAMES += " all abs bool int float complex round pow divmod"
_TAKE_ITEMS = {getattr(builtins, name) for name in _NAMES.split()} | {functools.reduce, itertools.chain.from_iterable}
"""These look no further into their arguments than Python's own syntax does, and change none."""
_PASS_ITEMS_ON = {zip, enumerate, reversed, iter, next, list, tuple, dict}
HOLD_THEIR_ARGUMENTS = {isinstance, issubclass, type, callable, super, slice, functools.partial, SimpleNamespace, cast}
HOLD_THEIR_ARGUMENTS |= {contextlib.nullcontext, contextlib.suppress, dataclasses.fields, dataclasses.is_dataclass}
"""These neither look into their arguments nor run any code of theirs."""
READ_CONTAINER = {"keys", "values", "items", "copy", "index", "count", "union", "intersection", "difference"}
READ_CONTAINER |= {"issubset", "issuperset", "isdisjoint", "_asdict", "_replace", "most_common"}
READ_CONTAINER |= {"__getitem__", "__contains__", "__len__", "__iter__"}
_HASHED_BY_IDENTITY = {BuiltinMethodType, FunctionType, type}
_LOCKING = {"__enter__", "__exit__", "acquire", "release"}


def before_call(f: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Function, tuple[Any, ...], Any]:
    """Notes what the call depends on. Gives the call to make, which is the same or does the same."""
    key = f if type(f) in _HASHED_BY_IDENTITY else None
    is_on_constants = (
        not kwargs and (key in _TAKE_ITEMS or key is str or type(f) is np.ufunc) and hooks.are_opaque(args)
    )
    if is_on_constants or key in HOLD_THEIR_ARGUMENTS or _only_stores(f):
        return f, args, kwargs
    record, owner = current().part(Record), _owner(f)
    if key in _PRECISE and args and not kwargs:
        return (f if isinstance(args[0], Tracer) else _PRECISE[key]), args, kwargs
    if _is_report(f, owner):
        record.meets_the_world = True
    elif is_ours(f):
        args, kwargs = _unpacked(args, kwargs)
        entrusted((f, args, kwargs))
    elif container_type(owner) and (not isinstance(f, MethodType) or f.__name__ in READ_CONTAINER):
        return _container_method(f, owner, args, kwargs), args, kwargs
    elif key in (copy.copy, copy.deepcopy, dataclasses.replace):
        current().part(CopyInspection).start((args, kwargs))
    elif key in _TAKE_ITEMS or _is_numpys(f, owner) or _is_pure_in(f, "math", "itertools"):
        hooks.inspected([x for x in (*args, *kwargs.values()) if callable(x)] or None)
        args, kwargs = _unpacked(args, kwargs)
        if _is_numpys(f, owner):
            args, kwargs = mapped(from_foreign, (args, kwargs))
        elif key not in _PASS_ITEMS_ON:
            hooks.read_by_their_library((args, kwargs))
    else:
        _call_unknown(record, f, owner, args, kwargs)
        if hasattr(type(f), "cache_info") and record.find(f) and not any_traced(args, kwargs):
            return functools.partial(_remembered, f), args, kwargs
    return f, args, kwargs


def before_unconverted(f: FunctionType, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    """For one of the user's functions."""
    NamedArrays().start((f, args, kwargs))
    hooks.inspected((f, args, kwargs))


def _unpacked(args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
    return tuple(map(hooks.unpacked, args)), {name: hooks.unpacked(x) for name, x in kwargs.items()}


def _owner(f: Any) -> Any:
    return f.__self__ if isinstance(f, BOUND_METHODS) and not isinstance(f.__self__, ModuleType) else None


def _only_stores(f: Any) -> bool:
    """Whether it is a class whose constructor Python has written."""
    if not isinstance(f, type):
        return False
    is_generated = dataclasses.is_dataclass(f) and getattr(f.__init__, "__code__", None) is not None
    is_generated = is_generated and f.__init__.__code__.co_filename == "<string>" and not hasattr(f, "__post_init__")
    return is_generated or (issubclass(f, tuple) and hasattr(f, "_fields"))


def _is_report(f: Any, owner: object) -> bool:
    is_logging = isinstance(owner, logging.Logger | logging.LoggerAdapter) or getattr(f, "__module__", "") == "logging"
    is_writing = isinstance(owner, io.TextIOBase) and (owner is sys.stdout or owner is sys.stderr)
    return f is print or f is warnings.warn or is_logging or is_writing


def _is_numpys(f: Any, owner: object) -> bool:
    return isinstance(f, np.ufunc) or isinstance(owner, np.ndarray | np.generic | np.ufunc) or _is_pure_in(f, "numpy")


def _is_pure_in(f: Any, *packages: str) -> bool:
    package = (getattr(f, "__module__", None) or "").partition(".")[0]
    return package in packages and hasattr(f, "__qualname__") and is_pure(f)


def _call_unknown(record: Record, f: Any, owner: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    inspection, name = current().part(CodeInspection), getattr(f, "__name__", "")
    hooks.inspected((f, args, kwargs, os.environ if f is os.getenv else None))
    if name == "seed" and (module := sys.modules.get("numpy.random")) and f is module.seed:
        owner = module.random.__self__  # unlike the module's other functions, it is no method
    if is_generator(owner):
        if name == "seed" and args:
            record.generators[id(owner)] = None
    elif name in ("default_rng", "RandomState", "Random", "SeedSequence", "PCG64", "MT19937", "Philox", "SFC64"):
        if all(seed is None for seed in (*args, *kwargs.values())):
            record.draws.append(here())
    elif (outer := record.find(f if owner is None else owner)) and outer.is_opaque and name not in _LOCKING:
        owner = outer.value
        record.unrepeatable = f"it uses a {type(owner).__name__} that outlives the call"
        if origin_of(type(owner)) is Origin.STANDARD and holds_tracer(args) and name.startswith(("put", "set")):
            message = f"cannot keep a traced value in a {type(owner).__name__}; return it, or keep it in a list"
            raise Unsupported(message).at(here())
    else:
        home = f if isinstance(f, FunctionType | type) else getattr(f, "__func__", None)
        origin = origin_of(home) if isinstance(home, FunctionType | type) else Origin.STANDARD
        record.meets_the_world |= origin in (Origin.STANDARD, Origin.EXTENSION) and not is_pure(f)
        if origin is Origin.EXTENSION and (module := sys.modules.get("numpy.random")):
            inspection.watch_generator(module.random.__self__)  # from which such packages draw by default


def _remembered(f: Function, /, *args: Any, **kwargs: Any) -> Any:
    """A cache keeps its results, which so are from outside even if they are made now. It must keep no tracer."""
    trace, (args, kwargs) = current(), concrete((args, kwargs))
    token = ACTIVE.set(None)
    try:
        with trace.births.at(None):  # pyright: ignore[reportArgumentType]
            result = f(*args, **kwargs)
    finally:
        ACTIVE.reset(token)
    return result if is_constant(result) else trace.part(Record).pin(result).value


def _container_method(f: Any, owner: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Function:
    name = f.__name__
    if not hooks.is_older(owner) and name in ("get", "append", "setdefault") and hooks.are_opaque(args[:1]):
        return f
    if name in ("get", "setdefault") and type(owner) is dict and 1 <= len(args) <= 2:
        return functools.partial(_get, owner, name == "setdefault")
    if name not in ("append", "insert", "appendleft"):
        for x in (*args, *kwargs.values()):
            (hooks.inspected if callable(x) else hooks.used)(x)
    if name in ("items", "values"):
        return getattr(items, name) if (items := hooks.unpacked(owner)) is not owner else f
    if name in READ_CONTAINER:
        hooks.used(owner)
    elif name in ("append", "extend"):
        stores.appending(owner)
    else:
        stores.changing(hooks.used(owner))
    return f


def _get(mapping: dict[Any, Any], sets_default: bool, key: Any, default: Any = None) -> Any:
    if hooks.contains(mapping, hooks.used(key)):
        return hooks.item(mapping, key)
    if sets_default:
        stores.changing(mapping, key)
        mapping[key] = default
    return default


def _getattr(owner: Any, name: str, *default: Any) -> Any:
    try:
        return hooks.attribute(owner, name)
    except AttributeError:
        if not default:
            raise
        return default[0]


def _storing(store: Function) -> Function:
    def call(owner: Any, name: str, *value: Any) -> None:
        stores.changing(owner, name)
        store(owner, name, *value)

    return call


_PRECISE: dict[Any, Function] = {
    len: hooks.length,
    getattr: _getattr,
    hasattr: lambda owner, name: _getattr(owner, name, MISSING) is not MISSING,
    setattr: _storing(setattr),
    delattr: _storing(delattr),
    vars: lambda owner: hooks.attribute(owner, "__dict__"),
    id: lambda x: id(current().part(Record).pin(x).value if hooks.is_older(x) else x),
}


def entrusted(x: Any, visited: set[int] | None = None) -> None:
    """Something that our own library is handed. That looks into containers, passes arrays on, and calls functions."""
    record, visited = current().part(Record), set() if visited is None else visited
    if id(x) in visited or hooks.are_opaque([x]):
        return
    visited.add(id(x))
    inside: Any = ()
    if isinstance(x, functools.partial):
        inside = x.func, x.args, x.keywords
    elif isinstance(x, FunctionType | MethodType) and not is_ours(x):
        if isinstance(x, MethodType) or SUPPORT not in x.__code__.co_freevars:
            record.passed_on.append(x)
    elif isinstance(x, FunctionType) and (outer := record.find(x)) and not outer.is_pinned:
        open_scope(record, outer)
        cells = ((record.outers[id(cell)], own_attribute(cell, "cell_contents")) for cell in x.__closure__ or ())
        inside = [record.see(cell, Step.ATTRIBUTE, "cell_contents", value) for cell, value in cells]
    elif container_type(x) or (dataclasses.is_dataclass(x) and not isinstance(x, type)):
        inside = parts_of(hooks.used(x) if record.find(x) else x)
    for part in () if hooks.are_opaque(inside) else inside:
        entrusted(part, visited)


def inspect_the_unconverted(record: Record) -> None:
    """At the end of a trace, for the functions that our library may have called as they are."""
    for x in record.foreign_arrays:
        if (outer := record.find(x)) and (Step.VIEW, None) not in outer.reads:
            hooks.inspected(x)
    for f in record.passed_on:
        if id(getattr(f, "__func__", f)) not in record.entered:
            hooks.inspected(f)
