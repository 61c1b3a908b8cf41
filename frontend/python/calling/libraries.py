"""How arrays are handed to code that is not converted, and taken back from it."""

from __future__ import annotations

import copy
import functools
import math
import operator
import re
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

import numpy as np

from ....runtime.dlpack import is_foreign_array
from ...tracing import outside
from ...tracing.arrays.operands import leaves, mapped
from ...tracing.arrays.plain import any_traced, arrays_within, call, concrete, evaluate, held
from ...tracing.outside.values import container_type
from ...tracing.tracer import Tracer, as_operand, as_tracer, from_foreign, holds_tracer
from ...tracing.values import text

Function = Callable[..., Any]
_FRONTEND = __name__.rsplit(".", 3)[0]
_TRANSFORMATIONS = (f"{_FRONTEND}.transforms", f"{_FRONTEND}.python")
_USE_PROTOCOLS = {"builtins", "_operator", "itertools", "functools", "_functools", "collections", "_collections"}
_USE_PROTOCOLS |= {"dataclasses", "types", "typing", "copy", "heapq", "_heapq", "bisect", "_bisect", "contextlib"}
"""Modules that only hold an array, or ask it to do the work, so that a tracer serves as well."""
_OWN_OPERANDS = (Tracer, int, float, complex, np.generic, str, list, tuple, slice)
_NUMBERS = {bool, int, float, complex, np.int64, np.float64}
_HOLDERS = (list, tuple, dict, deque, set, str)
_NEED_A_BUFFER = {memoryview, bytes, bytearray}
_COMPUTE_WITH_ITEMS: dict[Any, slice] = {sum: slice(1), math.prod: slice(1), functools.reduce: slice(1, 2)}
_COMPUTE_WITH_ITEMS |= {map: slice(1, None), filter: slice(1, None), any: slice(1), all: slice(1), sorted: slice(1)}


def call_library(f: Function, args: Sequence[Any], kwargs: Mapping[str, Any], is_users: bool = False) -> Any:
    """`is_users` tells of the user's own function or class that could not be converted."""
    if isinstance(f, np.ufunc) and not kwargs and _NUMBERS.issuperset(map(type, args)):
        return f(*args)
    module = _module_of(f)
    result = _call(f, module, args, kwargs, is_users)
    is_search = module == "re" or (
        isinstance(getattr(f, "__self__", None), str | re.Pattern) and type(result) is not str
    )
    if is_search and any(isinstance(x, text.Placeholder) for x in leaves(args)):
        text.refuse_use()
    return text.formatted(result)


def _call(f: Function, module: str, args: Sequence[Any], kwargs: Mapping[str, Any], is_users: bool) -> Any:
    owner = getattr(f, "__self__", None)
    if module.startswith(_TRANSFORMATIONS):
        return held(f(*args, **kwargs))
    if module.startswith(_FRONTEND):
        is_plain = not module.startswith(f"{_FRONTEND}.tracing")
        args, kwargs = mapped(lambda x: as_operand(held(x)) if is_plain else held(x), (args, kwargs))
        return held(f(*args, **kwargs))
    if isinstance(owner, np.ndarray | np.generic) and (method := _method_of(owner, f.__name__)):
        return call(method, held(owner), *args, **kwargs)
    if f is copy.deepcopy and len(args) == 1 and not kwargs:
        return _deep_copy(args[0])
    if is_users or (module in _USE_PROTOCOLS and not (isinstance(f, type) and f in _NEED_A_BUFFER)):
        return held(f(*_with_held_items(f, args), **{name: held(x) for name, x in kwargs.items()}))
    if isinstance(f, np.ufunc) and any_traced(args, kwargs):
        args = [as_tracer(mapped(held, x)) if holds_tracer(x) else x for x in args]
    return call(f, *map(text.for_output, args), **{name: text.for_output(x) for name, x in kwargs.items()})


def _method_of(owner: Any, name: str) -> Function | None:
    """NumPy's own, unless a subclass has another."""
    method = getattr(np.ndarray if isinstance(owner, np.memmap) else type(owner), name, None)
    return method if hasattr(method, "__objclass__") else None


def _module_of(f: Function) -> str:
    """That of a method is its class's, and that of a wrapper is its own."""
    if isinstance(function := getattr(f, "__func__", f), FunctionType):
        return function.__globals__.get("__name__") or ""
    if isinstance(f, type) or hasattr(f, "__objclass__"):
        return getattr(f, "__objclass__", f).__module__
    if isinstance(owner := getattr(f, "__self__", None), ModuleType):
        return owner.__name__
    if owner is None:
        return (isinstance(f, BuiltinFunctionType) and f.__module__) or type(f).__module__
    return (owner if isinstance(owner, type) else type(owner)).__module__


def _with_held_items(f: Function, args: Sequence[Any]) -> list[Any]:
    given = list(map(held, args))
    if isinstance(f, type | BuiltinFunctionType) and (iterables := _COMPUTE_WITH_ITEMS.get(f)):
        given[iterables] = (map(held, items) for items in given[iterables])
    return given


def _deep_copy(x: Any) -> Any:
    return copy.deepcopy(x, {id(array): copy.copy(held(array)) for array in arrays_within(x)})


def operate(function: Function, *operands: Any) -> Any:
    """One of Python's operators. A library's object that meets an array is given the plain one."""
    if _NUMBERS.issuperset(map(type, operands)):
        return function(*operands)
    operands = tuple(map(held, outside.operands(*operands)))
    if isinstance(operands[0], str):
        is_traced = function is operator.mod and holds_tracer(leaves(operands[1]))
        return text.interpolated(*operands) if is_traced else text.formatted(function(*operands))
    if all(isinstance(x, _OWN_OPERANDS) for x in operands):
        return held(function(*operands))
    is_with_array = any(isinstance(x, Tracer | np.ndarray) for x in operands)
    if is_with_array and not holds_tracer(operands) and not isinstance(operands[0], _HOLDERS):
        return evaluate(function, operands)
    return held(function(*operands))


def get(container: Any, index: Any) -> Any:
    if container_type(container):
        return held(outside.item(container, index))
    if is_foreign_array(container) and holds_tracer(index):
        container = from_foreign(container)
    if not isinstance(container, Tracer | np.ndarray):
        outside.inspected(container)
    return operate(operator.getitem, container, _index_for(container, index))


def put(container: Any, index: Any, value: Any) -> None:
    if isinstance(container, Tracer | np.ndarray):
        value = mapped(held, value)
    operate(operator.setitem, container, _index_for(container, index), value)


def _index_for(container: Any, index: Any) -> Any:
    if type(container) in _HOLDERS:
        return index
    return (
        mapped(lambda x: held(from_foreign(x)), index)
        if isinstance(container, Tracer | np.ndarray)
        else concrete(index)
    )
