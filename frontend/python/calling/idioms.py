"""Python's own numerical functions on traced values."""

from __future__ import annotations

import functools
import math
import statistics
from collections.abc import Callable, Iterable
from types import UnionType
from typing import Any, get_args

import numpy as np

from ....dialects import graph
from ....dialects import tensor as tsr
from ....dialects.core.elements import is_complex
from ....dialects.core.errors import BadType
from ....dialects.core.types import BOOL, F64, DType
from ....dialects.core.value import Val
from ...tracing.arrays.plain import PlainTracer
from ...tracing.numbers.integers import as_integer, either, is_integer, power
from ...tracing.trace import builder, here
from ...tracing.tracer import Tracer, apply, as_tracer, holds_tracer, is_traced, is_weak, promote
from ...tracing.values.forms import is_numeric
from ...tracing.values.promotion import doubt_the_class, other_guises
from ..control.branches import truth
from .complex_math import COMPLEX_IDIOMS
from .floats import hypot, rounded
from .statistics import STATISTICS


def _number(x: Any) -> Tracer:
    if (x := as_tracer(x)).ndim:
        raise BadType(f"only a scalar can become a Python number, not {x.value.type}").at(here())
    if is_complex(x.dtype):
        raise BadType("a complex number cannot become a real one; take its .real or its abs()").at(here())
    builder()
    return x


def _scalar(x: Any, dtype: DType) -> Tracer:
    """As one of Python's floats or booleans."""
    return Tracer(as_tracer(x if is_weak(x) else _number(x), dtype).value, weak=True)


def _rounding(rounding: Callable[[Val], Val]) -> Callable[[Any], Tracer]:
    return lambda x: as_integer(_number(x), rounding)


def _from_math(function: Callable[..., Any], dtype: DType = F64) -> Callable[..., Tracer]:
    def call(*args: Any) -> Tracer:
        if isinstance(function, np.ufunc) and len(args) != function.nin:  # which would take one more as its output
            raise BadType(f"expected {function.nin} argument{'s' * (function.nin > 1)}, found {len(args)}").at(here())
        return _scalar(function(*(_scalar(x, F64) for x in args)), dtype)

    return call


def _log(x: Any, base: Any = None) -> Any:
    return np.log(x) if base is None else np.log(x) / np.log(base)


def _extremum(builtin: Callable[..., Any], reduction: Callable[..., Any]) -> Callable[..., Any]:
    def call(*args: Any, **options: Any) -> Any:
        if len(args) == 1 and is_traced(args[0]) and args[0].ndim == 1 and not options:
            best, first = reduction(args[0]), args[0][0]  # nothing beats a NaN, and a NaN beats nothing
            return np.where(first == first, best, first)[()]
        items = list(args[0]) if len(args) == 1 else args
        if options.get("key") or not any(map(is_traced, items)):
            return builtin(items, **options) if args else builtin()
        best = items[0]
        for item in items[1:]:  # the first of equals wins, as in Python
            is_better = truth(item > best if builtin is max else item < best)
            if isinstance(is_better, Tracer):
                best = either(is_better, item, best)
            elif is_better:
                best = item
        return best

    return call


def _sorted(items: Any, /, *, key: Any = None, reverse: bool = False) -> list[Any]:
    items = items if isinstance(items, Tracer) else list(items)
    if key or not holds_tracer(items) or not all(map(is_numeric, items)):
        return sorted(items, key=key, reverse=reverse)
    numbers = list(map(_number, items[:1] if isinstance(items, Tracer) else items))
    vector, are_pythons = as_tracer(items), all(x.weak for x in numbers)
    tsr.require(as_tracer(np.all(vector == vector)).value, "a list that holds a NaN has no order")
    ordered = np.sort(vector[::-1], stable=True)[::-1] if reverse else np.sort(vector, stable=True)
    return [Tracer(x.value, are_pythons) for x in ordered]


def _median(data: Any) -> Any:
    ordered = _sorted(data)
    half, is_odd = divmod(len(ordered), 2)
    return ordered[half] if is_odd else (ordered[half - 1] + ordered[half]) / 2 if half else statistics.median(())


def _isclose(a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0.0) -> Tracer:
    a, b = _scalar(a, F64), _scalar(b, F64)
    is_near = abs(a - b) <= np.maximum(rel_tol * np.maximum(abs(a), abs(b)), abs_tol)
    return _scalar((a == b) | (is_near & np.isfinite(a) & np.isfinite(b)), BOOL)


def _sum(items: Any, start: Any = 0) -> Any:
    if not isinstance(items, Tracer):
        return sum(items, start)
    return start + np.sum(items, axis=0, dtype=np.result_type(start, items))  # Python's does not widen integers


def _quantifier(decisive: bool, reduction: Callable[..., Any]) -> Callable[[Iterable[Any]], Any]:
    def call(items: Iterable[Any]) -> Any:
        if isinstance(items, Tracer) and is_traced(items) and items.ndim == 1:
            return _scalar(reduction(items), BOOL)
        undecided = []
        for holds in map(truth, items):
            if holds is decisive:
                return decisive
            undecided += [holds] * isinstance(holds, Tracer)
        return _scalar(reduction(as_tracer(undecided)), BOOL) if undecided else not decisive

    return call


def _len(x: Any) -> Any:
    return x.shape[0] if isinstance(x, Tracer) and x.ndim else len(x)


def _round(x: Any, ndigits: Any = None) -> Any:
    if ndigits is None:
        return as_integer(_number(x), tsr.rint)
    if not is_integer(x):
        return _scalar(rounded(as_tracer(x, F64), ndigits), F64) if is_weak(x) else np.round(x, ndigits)
    unit = 10 ** max(-ndigits, 0)
    count, rest = divmod(x, unit)
    return (count + (2 * rest + count % 2 > unit)) * unit  # a half goes to the even count


def _type(x: Any, *others: Any) -> Any:
    """The class that the value would have in Python."""
    if others or not isinstance(x, Tracer):
        return type(x, *others)
    if other_guises(x):
        doubt_the_class()
    return x.python_class


def _isinstance(x: Any, classes: Any) -> bool:
    def holds(x: Any, classes: Any) -> bool:
        if isinstance(classes, tuple | UnionType):
            return any(holds(x, cls) for cls in get_args(classes) or classes)  # pyright: ignore[reportGeneralTypeIssues]
        return isinstance(x if classes is Tracer else _example(x), classes)

    answer = holds(x, classes)
    if any(holds(other, classes) != answer for other in other_guises(x)):
        doubt_the_class()
    return answer


def _example(x: Any) -> Any:
    """A plain value of the class that this one would have in Python."""
    if isinstance(x, PlainTracer):
        return x.plain
    return x if not isinstance(x, Tracer) else np.zeros((0,) * x.ndim, x.dtype) if x.is_array else x.python_class(0)


def _erf(x: Any) -> Tracer:
    return apply(graph.ErfOp.of(), *promote(x, to_float=True))


def _special(name: str, x: Tracer) -> Tracer:
    return Tracer(tsr.special(name, x.value))


_SAME_NAME = "sin cos tan sinh cosh tanh exp exp2 expm1 log2 log10 log1p sqrt cbrt fabs copysign fmod degrees radians"
_ARCS = "sin cos tan tan2 sinh cosh tanh"
IDIOMS: dict[Any, Callable[..., Any]] = {
    **{getattr(math, name): _from_math(getattr(np, name)) for name in _SAME_NAME.split()},
    **{getattr(math, f"a{name}"): _from_math(getattr(np, f"arc{name}")) for name in _ARCS.split()},
    **{getattr(math, name): _rounding(getattr(tsr, name)) for name in ("floor", "ceil", "trunc")},
    **{getattr(math, name): _from_math(getattr(np, name), BOOL) for name in ("isnan", "isinf", "isfinite")},
    **COMPLEX_IDIOMS,
    **STATISTICS,
    statistics.median: _median,
    math.hypot: _from_math(hypot),
    math.dist: lambda p, q, /: _from_math(hypot)(*(_scalar(a, F64) - b for a, b in zip(p, q, strict=True))),
    math.log: _from_math(_log),
    math.pow: _from_math(lambda x, y, /: x**y),
    math.erf: _from_math(_erf),
    math.erfc: _from_math(functools.partial(_special, "erfc")),
    math.gamma: _from_math(functools.partial(_special, "gamma")),
    math.lgamma: _from_math(functools.partial(_special, "gammaln")),
    float: functools.partial(_scalar, dtype=F64),
    int: _rounding(tsr.trunc),
    bool: truth,
    pow: power,
    round: _round,
    len: _len,
    sum: _sum,
    sorted: _sorted,
    math.isclose: _isclose,
    min: _extremum(min, np.nanmin),
    max: _extremum(max, np.nanmax),
    any: _quantifier(True, np.any),
    all: _quantifier(False, np.all),
    type: _type,
    isinstance: _isinstance,
    hasattr: lambda x, name: hasattr(_example(x), name),
    np.iterable: lambda y: np.iterable(_example(y)),
    np.isscalar: lambda x: np.isscalar(_example(x)),
}
ALWAYS = {min, max, any, all, type, isinstance, hasattr, np.isscalar, statistics.median, *STATISTICS}
"""These may meet traced values in an iterator, where nothing shows them beforehand."""
