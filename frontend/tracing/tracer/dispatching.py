"""Calls on tracers: the tables of what NumPy's functions mean, and the way into our own functions."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

import numpy as np

from ....dialects import tensor as tsr
from ....dialects.core.errors import BadType, Error, Unsupported, named
from ..arrays.memory import CLayout, memory_of
from ..arrays.operands import (
    GIVE_ARRAYS,
    GIVE_C_ORDER,
    KEEP_ARRAYS,
    KEEP_C_ORDER,
    essential,
    leaves,
    mapped,
    written_by,
)
from ..trace import builder, current, here, is_tracing
from .array import Tracer
from .conversion import as_operand, as_tracer, from_foreign

F = TypeVar("F", bound=Callable[..., Any])
UFUNCS: dict[Any, Callable[..., Any]] = {}
FUNCTIONS: dict[Any, Callable[..., Any]] = {}
"""By NumPy function, method of a ufunc (`np.add.at`) or of arrays (`np.ndarray.flatten`), or `operator.getitem`."""
ON_NUMBERS: dict[np.ufunc, Callable[..., Any]] = {}
"""Python's operators where every operand is one of its own numbers."""
_COMMONEST = frozenset([Tracer, np.ndarray, int, float])


def implements(*functions: Any) -> Callable[[F], F]:
    """Registers the traced meaning of these functions."""

    def register(implementation: F) -> F:
        for function in functions:
            (UFUNCS if isinstance(function, np.ufunc) else FUNCTIONS)[function] = implementation
        return implementation

    return register


def dispatch(function: Any, *args: Any, **kwargs: Any) -> Any:
    """Calls the traced meaning of a NumPy function."""
    if isinstance(function, np.ufunc):
        implementation = UFUNCS.get(function) or _from_scipy(function)
    else:
        implementation = FUNCTIONS.get(function)
    builder()
    if kwargs or not _COMMONEST.issuperset(map(type, args)):
        args, kwargs = mapped(from_foreign, (args, kwargs))
    needed, options = essential(function, args, kwargs)
    out = options.pop("out", None)
    try:
        result = _call(implementation, function, needed, options)
    except Unsupported:
        from ...python.calling.calls import through_source  # which is built on tracers

        if current().is_in_prelude or (in_python := through_source(function)) is None:
            raise
        result = in_python(*needed, **options)
    if isinstance(result, Tracer) and not any(result is x for x in args):
        _describe_memory(result, function, needed, {name: x for name, x in kwargs.items() if name != "out"})
    return result if out is None else store(out, as_tracer(result))


def _call(implementation: Callable[..., Any] | None, function: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    if implementation is None:
        way_out = "have Python run it through pb.pure_callback"
        raise Unsupported(f"{_name_of(function)} is not supported on traced values; {way_out}").at(here())
    try:
        return _run(implementation, function, args, kwargs)
    except Error as error:
        raise error.at(named(here(), _name_of(function))) from None
    except TypeError as error:
        if (inside := error.__traceback__) and inside.tb_next and inside.tb_next.tb_next:
            raise
        problem = str(error).partition("() ")[2]  # the call itself did not fit the signature
        raise Unsupported(f"on traced values, {_name_of(function)} {problem}").at(here()) from None


def _from_scipy(ufunc: np.ufunc) -> Callable[..., Any] | None:
    from ...scipy import version_of_ufunc  # which is built on tracers

    return version_of_ufunc(ufunc)


def _run(implementation: Callable[..., Any], function: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """Known arrays are passed as plain ones, unless they can follow an array from outside."""
    if not (known := [x for x in leaves((*args, *kwargs.values())) if isinstance(x, Tracer) and x.is_known]):
        return implementation(*args, **kwargs)
    targets = written_by(function, args, kwargs)
    takes_sizes = not isinstance(function, np.ufunc) and function not in (operator.getitem, operator.setitem, np.where)

    def operands(follow: bool) -> Any:
        def operand(x: Any) -> Any:
            if any(x is target for target in targets) and isinstance(x, Tracer):
                return x.as_traced()
            return as_operand(x, takes_sizes) if follow else x.concrete() if isinstance(x, Tracer) else x

        return mapped(operand, (args, kwargs))

    try:
        first = operands(follow=True)
        return implementation(*first[0], **first[1])
    except Error:
        if not any(x.memory.root.is_outside or x.memory.sources for x in known if x.is_known):
            raise
    second = operands(follow=False)
    return implementation(*second[0], **second[1])


def _describe_memory(result: Tracer, function: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> None:
    """What NumPy's result would be like, apart from its elements."""
    memory, first = result.memory, args[0] if args else None
    if result.is_known or result.weak:
        return
    if not result.ndim and function is not operator.getitem:
        keeps = function in KEEP_ARRAYS and (first.is_array if isinstance(first, Tracer) else type(first) is np.ndarray)
        result.is_boxed = keeps or function in GIVE_ARRAYS
    has_order = any(isinstance(x, str) and x.upper() in ("F", "A", "K") for x in (*args, *kwargs.values()))
    if memory.lens or memory.twins:
        if isinstance(first, Tracer) and first.memory.root in memory.overlapping():
            memory.origin = function, first.memory, args[1:], kwargs
    elif result.ndim < 2 or (function in GIVE_C_ORDER and not has_order) or kwargs.get("order") == "C":
        memory.layout = CLayout(True)
    elif (isinstance(function, np.ufunc) or function in KEEP_C_ORDER) and not has_order:
        arrays = [x for x in args if isinstance(x, Tracer | np.ndarray) and x.ndim > 1]
        layouts = [(x.memory if isinstance(x, Tracer) else memory_of(x)).layout for x in arrays]
        if all(layouts):
            memory.layout = CLayout(True, frozenset().union(*(layout.assumed for layout in layouts if layout)))


def _name_of(function: Any) -> str:
    if isinstance(owner := getattr(function, "__self__", None), np.ufunc):
        return f"{_name_of(owner)}.{function.__name__}"
    if function in (operator.getitem, operator.setitem):
        return "indexing"
    module = getattr(function, "__module__", None)
    return f"{module}.{function.__name__}" if module else function.__name__


def target_of(x: Any) -> Tracer:
    """An array to assign into. Converted code holds tracers, so a plain one is held by code that would miss it."""
    if not isinstance(x, Tracer):
        remedy = "create the array with pb.asarray, or define the function in a file"
        raise BadType(f"code that is not converted cannot store a traced value in a plain array; {remedy}").at(here())
    return x


def store(out: Any, result: Tracer, where: Any = True, casting: Any = "same_kind") -> Tracer:
    out = target_of(out)
    if not np.can_cast(result.dtype, out.dtype, casting):
        raise BadType(f"cannot store a result of {result.dtype} in an array of {out.dtype}").at(here())
    try:
        new = (
            as_tracer(result, out.dtype) if where is True else dispatch(np.where, where, result.astype(out.dtype), out)
        )
        out.assign(Tracer(tsr.broadcast_to(new.value, out.value.shape)))
    except Error as error:
        raise error.at(here()) from None
    return out


def traceable(f: F, name: str = "") -> F:
    """Lets a function of tracers take plain arrays. Outside any trace it is compiled; only arrays are traced."""
    compiled: Callable[..., Any] | None = None

    @functools.wraps(f)
    def call(*args: Any, **kwargs: Any) -> Any:
        nonlocal compiled
        if not is_tracing():
            from ...transforms.jit import jit_on_arrays  # which is built on tracers

            compiled = compiled or jit_on_arrays(f)
            return compiled(*args, **kwargs)
        builder()
        args, kwargs = mapped(lambda x: as_operand(from_foreign(x)), (args, kwargs))
        try:
            return f(*map(_traced_if_array, args), **{name: _traced_if_array(x) for name, x in kwargs.items()})
        except Error as error:
            raise error.at(named(here(), name or f.__name__)) from None

    return cast(F, call)


def _traced_if_array(x: Any) -> Any:
    return as_tracer(x) if isinstance(x, np.ndarray) or (isinstance(x, Tracer) and x.is_known) else x
