"""Calls in converted code: the user's functions are converted in turn, and libraries run as they are."""

from __future__ import annotations

import functools
import os
import sys
import sysconfig
import weakref
from collections.abc import Callable
from types import BuiltinMethodType, CellType, CodeType, FunctionType, MethodType, MethodWrapperType, ModuleType
from typing import Any, TypeGuard

import numpy as np

from ..tracing.arrays import any_traced, held
from ..tracing.trace import is_tracing
from ..tracing.tracer import NeedsValue, Tracer
from .effects import changed, consumed, context, new, refuse
from .idioms import ALWAYS, IDIOMS
from .libraries import call_library
from .recursion import enter
from .rewrite import rewrite
from .source import code_of, definition_of
from .syntax import SUPPORT, Unconvertible

_PACKAGE = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
_OURS = tuple(os.path.join(_PACKAGE, layer, "") for layer in ("frontend", "runtime", "dialects"))
_STANDARD = ("<frozen", os.path.join(sysconfig.get_path("stdlib"), ""))
_CONVERTED: weakref.WeakKeyDictionary[CodeType, dict[str, CodeType | str]] = weakref.WeakKeyDictionary()


@functools.cache
def _is_library(file: str) -> bool:
    return file.startswith(_OURS + _STANDARD) or not {"site-packages", "dist-packages"}.isdisjoint(file.split(os.sep))


def _conversion(f: FunctionType) -> CodeType | str:
    """The converted code, or the reason why there is none."""
    code = f.__code__
    by_file = _CONVERTED.setdefault(code, {})  # code objects compare equal across files
    if code.co_filename not in by_file:
        try:
            node, owner = definition_of(code, f.__globals__)
            by_file[code.co_filename] = code_of(rewrite(node), owner, code)
        except Unconvertible as reason:
            by_file[code.co_filename] = str(reason)
    return by_file[code.co_filename]


def _with_code(f: FunctionType, code: CodeType) -> FunctionType:
    from . import support  # which offers `callee` to converted code

    cells = {SUPPORT: CellType(support), **dict(zip(f.__code__.co_freevars, f.__closure__ or ()))}
    g = FunctionType(code, f.__globals__, f.__name__, f.__defaults__, tuple(cells[name] for name in code.co_freevars))
    g.__kwdefaults__ = f.__kwdefaults__
    return g


def callee(f: Any) -> Callable[..., Any]:
    """What to call in place of `f`."""
    if not is_tracing():
        return f
    if isinstance(f, functools.partial):
        return functools.partial(callee(f.func), *f.args, **f.keywords)
    if isinstance(f, MethodType) and is_users(f.__func__):
        return functools.partial(callee(f.__func__), f.__self__)
    if not isinstance(f, type) and is_users(method := getattr(type(f), "__call__", None)):  # noqa: B004
        return functools.partial(callee(method), f)
    if _has_users_constructor(f):
        return functools.partial(_construct, f)
    if not is_users(f):
        return functools.partial(_call_library, f)
    if SUPPORT in f.__code__.co_freevars:
        return functools.partial(enter, f, f)
    if isinstance(code := _conversion(f), str):
        return functools.partial(_call_unconverted, f, code)
    return functools.partial(enter, f, _with_code(f, code))


def _has_users_constructor(f: Any) -> TypeGuard[type]:
    is_ordinary = type(f) is type and f.__new__ is object.__new__
    return is_ordinary and is_users(f.__init__) and not isinstance(_conversion(f.__init__), str)


def _construct(cls: type, /, *args: Any, **kwargs: Any) -> Any:
    instance = new(object.__new__(cls))
    callee(cls.__init__)(instance, *args, **kwargs)
    return instance


def is_users(f: Any) -> TypeGuard[FunctionType]:
    return isinstance(f, FunctionType) and not _is_library(f.__code__.co_filename)


def is_users_class(cls: type) -> bool:
    file = getattr(sys.modules.get(cls.__module__), "__file__", None) or "<frozen"
    return cls.__module__ == "__main__" or not _is_library(file)


def _call_unconverted(f: FunctionType, reason: str, /, *args: Any, **kwargs: Any) -> Any:
    if context().what:
        refuse(f"call {f.__name__}", f"what it changes cannot be checked, since {reason}")
    try:
        return call_library(f, args, kwargs, is_users=True)
    except NeedsValue as error:
        error.message += f" ({f.__name__} is not converted, since {reason})"
        raise


def _call_library(f: Any, /, *args: Any, **kwargs: Any) -> Any:
    key = f if type(f).__hash__ and not isinstance(f, MethodType) else None
    if key in _TAKE_FUNCTIONS or getattr(f, "__module__", "") == _TREE:
        args = tuple(callee(x) if is_users(getattr(x, "__func__", x)) else x for x in args)
    owner, state = getattr(f, "__self__", None), context()
    if state.what or id(owner) in state.merged:
        _require_no_effects(f, args, kwargs)
    if key in IDIOMS and (key in ALWAYS or any_traced(tuple(map(held, args)), kwargs)):
        return IDIOMS[key](*map(held, args), **kwargs)
    return new(call_library(f, args, kwargs, isinstance(f, type) and is_users_class(f)))


# Which of a library's functions may run in traced control flow

_TREE = f"{__name__.rsplit('.', 2)[0]}.tracing.tree"
_TAKE_FUNCTIONS = {map, filter, functools.reduce}
_PURE_PACKAGES = {"builtins", "math", "cmath", "_operator", "itertools", "functools", "_functools", "copy", "typing"}
_PURE_PACKAGES |= {"dataclasses", "collections", "numpy", "scipy.special", "scipy.linalg", __name__.partition(".")[0]}
_IMPURE = {"input", "open", "breakpoint", "save", "savez", "savetxt", "load", "loadtxt", "fromfile", "seterr"}
_CHANGE_FIRST_ARGUMENT = {"setattr", "delattr", "setitem", "delitem", "iadd", "isub", "imul", "copyto", "at", "put"}
_CHANGE_FIRST_ARGUMENT |= {"place", "putmask", "fill_diagonal", "put_along_axis"}
_IMMUTABLE = (str, bytes, int, float, complex, tuple, frozenset, range, np.generic, np.dtype, np.ufunc, Tracer)
_CHANGE_ARRAY = {"fill", "sort", "put", "partition", "resize", "setflags", "setfield", "tofile", "__setitem__"}
_READ_CONTAINER = {"get", "keys", "values", "items", "index", "count", "copy", "union", "intersection", "difference"}


def _require_no_effects(f: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    name, owner = getattr(f, "__name__", type(f).__name__), getattr(f, "__self__", None)
    outputs = [kwargs.get("out"), *(args[f.nin :] if isinstance(f, np.ufunc) else ())]
    for target in (*outputs, *args[: name in _CHANGE_FIRST_ARGUMENT]):
        for array in target if isinstance(target, tuple) else filter(lambda x: x is not None, [target]):
            changed(array)
    for argument in args:
        consumed(argument)
    is_method = isinstance(f, MethodType | BuiltinMethodType | MethodWrapperType) or hasattr(f, "__func__")
    if is_method and not isinstance(owner, ModuleType | type | None):
        reads = name not in _CHANGE_ARRAY if isinstance(owner, np.ndarray) else name in _READ_CONTAINER
        if not (isinstance(owner, _IMMUTABLE) or (reads and isinstance(owner, np.ndarray | list | dict | set))):
            changed(owner)
    elif name in _IMPURE or not _is_pure(f):
        refuse(f"call {name}, which may have effects,", "call it beforehand, and index its results")


def _is_pure(f: Any) -> bool:
    if isinstance(f, FunctionType) and f.__code__.co_filename.startswith(_OURS):
        return True
    home = owner if isinstance(owner := getattr(f, "__self__", None), type) else f
    is_named = isinstance(home, type | FunctionType | BuiltinMethodType)  # a wrapper copies the module of its function
    module = (is_named and home.__module__) or type(home).__module__
    if isinstance(home, type) and is_users_class(home):
        return True
    packages = {module.partition(".")[0], ".".join(module.split(".")[:2])}
    return bool(packages & _PURE_PACKAGES) and "numpy.random" not in packages
