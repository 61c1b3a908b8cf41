"""Calls in converted code: functions written in Python are converted in turn, and the rest run as they are."""

from __future__ import annotations

import functools
import math
import weakref
from collections.abc import Callable
from contextlib import nullcontext
from types import BuiltinFunctionType, CellType, CodeType, FunctionType, MethodType
from typing import Any, TypeGuard

import numpy as np

from ....dialects.core.types import ELEMENT_TYPES
from ... import scipy
from ...numpy.converted import Source, is_written_here, source_of
from ...tracing import outside
from ...tracing.arrays.plain import any_traced, held
from ...tracing.sources.location import is_in_a_library
from ...tracing.sources.origins import WRITTEN_IN_PYTHON, Origin, origin_of
from ...tracing.trace import is_tracing
from ...tracing.tracer import FUNCTIONS, NUMBERS, NeedsValue, Tracer, as_tracer, dispatch
from ...tracing.values import rows
from ..carrying.effects import context, refuse
from ..control.recursion import enter
from ..rewriting.reads import mark
from ..rewriting.rewrite import rewrite
from ..rewriting.source import code_of, definition_of
from ..rewriting.syntax import SUPPORT, Unconvertible
from .harmless import computes, is_among
from .idioms import ALWAYS, IDIOMS
from .installed import blaming, failing_as_ours, is_foreign, needs_conversion
from .libraries import call_library

_TREE = f"{__name__.rsplit('.', 3)[0]}.tracing.tree"
_TAKE_FUNCTIONS = {map, filter, functools.reduce}
_DISPATCHING = functools.singledispatch(abs).__code__  # pyright: ignore[reportAttributeAccessIssue]
_ON_NUMBERS = {abs, bool, divmod, float, int, range, round, str, *filter(callable, vars(math).values())}
"""These are simply called, if their arguments are Python's numbers."""
_CONVERTED: weakref.WeakKeyDictionary[CodeType, dict[str, CodeType | str]] = weakref.WeakKeyDictionary()


class Wrapper:
    """Stands for a function, and inside a trace is that function itself."""

    def inside_a_trace(self) -> Callable[..., Any]:
        raise NotImplementedError


def _conversion(f: FunctionType) -> CodeType | str:
    """The converted code, or the reason why there is none."""
    code = f.__code__
    by_file = _CONVERTED.setdefault(code, {})  # code objects compare equal across files
    if code.co_filename not in by_file:
        try:
            node, owner = definition_of(code, f.__globals__)
            mark(node, owner)
            by_file[code.co_filename] = code_of(rewrite(node), owner, code)
        except Unconvertible as reason:
            by_file[code.co_filename] = str(reason)
    return by_file[code.co_filename]


def _with_code(f: FunctionType, code: CodeType) -> FunctionType:
    from .. import support  # which offers `callee` to converted code

    outside.entered(f)
    cells = {SUPPORT: CellType(support), **dict(zip(f.__code__.co_freevars, f.__closure__ or ()))}
    g = FunctionType(code, f.__globals__, f.__name__, closure=tuple(cells[name] for name in code.co_freevars))
    g.__defaults__, g.__kwdefaults__ = outside.unpacked(f.__defaults__), outside.unpacked(f.__kwdefaults__)
    return g


def callee(f: Any) -> Callable[..., Any]:
    """What to call in place of `f`."""
    if not is_tracing():
        return f
    if isinstance(f, Wrapper):
        return callee(f.inside_a_trace())
    if isinstance(f, functools.partial) and type(f).__call__ is functools.partial.__call__:
        return functools.partial(callee(f.func), *outside.unpacked(f.args), **outside.unpacked(f.keywords))
    if isinstance(f, MethodType) and (is_users(f.__func__) or isinstance(f.__func__, Wrapper)):
        return functools.partial(callee(f.__func__), f.__self__)
    if type(f) is not np.ufunc and not is_among(f, FUNCTIONS) and (source := source_of(f)):
        return functools.partial(_call_numpy, f, source)
    return functools.partial(_call_scipy, f) if scipy.is_scipys(f) else as_written(f)


def as_written(f: Any) -> Callable[..., Any]:
    """As `callee`, but one of SciPy's functions is not replaced by our version."""
    if isinstance(f, type):
        initialize = outside.member(f, "__init__") if type(f).__call__ is type.__call__ else None
        is_installed = is_users(initialize) and origin_of(f) not in (Origin.USER, Origin.OURS, Origin.STANDARD)
        return functools.partial(_call_installed if is_installed else _call_library, f)
    if not isinstance(f, FunctionType):
        method = outside.member(type(f), "__call__")
        return functools.partial(callee(method), f) if is_users(method) else functools.partial(_call_library, f)
    if f.__code__ is _DISPATCHING:
        return functools.partial(_dispatch, f)
    if origin_of(f) is Origin.USER or is_written_here(f):
        return _converted(f)
    return functools.partial(_call_installed if is_users(f) else _call_library, f)


def converted(f: Any, has_aux: bool = False) -> Callable[..., Any]:
    """As `callee`, for a transformation: the lists in the result that it transforms hold their items one by one."""
    call = callee(f)

    def with_plain_lists(*args: Any, **kwargs: Any) -> Any:
        result = call(*args, **kwargs)
        is_pair = has_aux and isinstance(result, tuple) and len(result) == 2
        return (rows.plain(result[0]), result[1]) if is_pair else rows.plain(result)

    return with_plain_lists


def _converted(f: FunctionType) -> Callable[..., Any]:
    if SUPPORT in f.__code__.co_freevars:
        outside.entered(f)
        return functools.partial(enter, f, f)
    if isinstance(code := _conversion(f), str):
        return functools.partial(_call_unconverted, f, code)
    return functools.partial(enter, f, _with_code(f, code))


def through_source(f: Any) -> Callable[..., Any] | None:
    """One of NumPy's functions as converted Python, if it has some."""
    return (source := source_of(f)) and functools.partial(_run_source, f, source)


def _run_source(f: Any, source: Source, /, *args: Any, **kwargs: Any) -> Any:
    function, owner = source
    with blaming(f), failing_as_ours(f):
        return _converted(function)(*owner, *args, **kwargs)


def _call_numpy(f: Any, source: Source, /, *args: Any, **kwargs: Any) -> Any:
    may_hide_tracers = f is np.fromiter
    if not (may_hide_tracers or needs_conversion(Origin.EXTENSION, (*source.owner, *args, *kwargs.values()))):
        return _call_library(f, *args, **kwargs)
    return dispatch(f, *args, **kwargs) if "out" in kwargs else _run_source(f, source, *args, **kwargs)


def _call_scipy(f: Any, /, *args: Any, **kwargs: Any) -> Any:
    version = needs_conversion(Origin.EXTENSION, (args, kwargs)) and scipy.version_of(f)
    result = _call_library(version, *args, **kwargs) if version else NotImplemented
    return as_written(f)(*args, **kwargs) if result is NotImplemented else result


def _call_installed(f: FunctionType | type, /, *args: Any, **kwargs: Any) -> Any:
    from .construction import construct  # which converts what it calls

    is_converted = isinstance(f, FunctionType) and SUPPORT in f.__code__.co_freevars
    is_wanted = is_converted or _is_unchecked_helper(f)
    if f in IDIOMS or f in FUNCTIONS or not (is_wanted or needs_conversion(origin_of(f), (args, kwargs))):
        return _call_library(f, *args, **kwargs)
    with blaming(f):
        return construct(f, *args, **kwargs) if isinstance(f, type) else _converted(f)(*args, **kwargs)


def _is_unchecked_helper(f: FunctionType | type) -> bool:
    """One that a library calls in traced control flow. Converting it shows whether it has effects."""
    return bool(context().what) and isinstance(f, FunctionType) and not computes(f) and is_in_a_library()


def _dispatch(f: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Calls a `functools.singledispatch` function."""
    return callee(f.dispatch(IDIOMS[type](held(args[0]))))(*args, **kwargs) if args else f(**kwargs)


def is_users(f: Any) -> TypeGuard[FunctionType]:
    """Whether it is converted: the user has written it, or installed it."""
    return isinstance(f, FunctionType) and origin_of(f) not in (Origin.OURS, Origin.STANDARD)


def is_users_class(cls: type) -> bool:
    return origin_of(cls) in WRITTEN_IN_PYTHON


def _call_unconverted(f: FunctionType, reason: str, /, *args: Any, **kwargs: Any) -> Any:
    if context().what:
        refuse(f"call {f.__name__}", f"what it changes cannot be checked, since {reason}")
    args, kwargs = rows.plain((args, kwargs))
    outside.before_unconverted(f, tuple(map(held, args)), {name: held(x) for name, x in kwargs.items()})
    try:
        return call_library(f, args, kwargs, is_users=True)
    except NeedsValue as error:
        error.message += f" ({f.__name__} is not converted, since {reason})"
        raise


def _call_library(f: Any, /, *args: Any, **kwargs: Any) -> Any:
    if (
        type(f) in (BuiltinFunctionType, type)
        and f in _ON_NUMBERS
        and not kwargs
        and NUMBERS.keys() >= {*map(type, args)}
    ):
        return f(*args)
    from .intercepts import intercept  # which runs loops, whose bodies call this

    return intercept(_call_as_it_is, f, *args, **kwargs)


def _call_as_it_is(f: Any, /, *args: Any, **kwargs: Any) -> Any:
    key = f if type(f).__hash__ and not isinstance(f, MethodType) else None
    if key in _TAKE_FUNCTIONS or getattr(f, "__module__", "") == _TREE:
        args = tuple(callee(x) if is_users(x.__func__ if isinstance(x, MethodType) else x) else x for x in args)
    same, args, kwargs = outside.before_call(f, tuple(map(held, args)), kwargs)
    is_traced = any_traced(args, kwargs)
    if key in IDIOMS and (key in ALWAYS or is_traced):
        return IDIOMS[key](*args, **kwargs)
    is_element_type = is_traced and isinstance(f, type) and issubclass(f, np.generic) and np.dtype(f) in ELEMENT_TYPES
    if is_element_type and len(args) == 1:
        return Tracer(as_tracer(args[0], f).value)
    if same is not f:
        return held(same(*args, **kwargs))
    with blaming(f) if is_traced and is_foreign(f) else nullcontext():
        return call_library(f, args, kwargs, isinstance(f, type) and is_users_class(f))
