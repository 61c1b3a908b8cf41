"""Element-wise functions that are not ufuncs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...dialects import graph
from ...dialects import tensor as tsr
from ...dialects.core.elements import float_info, is_complex, is_floating, is_integer
from ...dialects.core.errors import BadType, BadValue, Unsupported
from ...dialects.core.types import BOOL, F64, DType
from ..tracing.tracer import NUMBERS, Tracer, apply, as_tracer, common_dtype, implements, promote
from .common import floating, fresh, require, static
from .complex_parts import from_parts
from .typing import ArrayLike, DTypeLike, Scalar, Tensor


@implements(np.astype)
def astype(x: ArrayLike, dtype: DTypeLike, *, copy: bool = True) -> Tracer:
    x = as_tracer(x)
    if x.dtype == dtype:
        return fresh(x) if copy or x.weak else x
    return apply(graph.CastOp.of(dtype=np.dtype(dtype)), x)


@implements(np.ndarray.astype)
def _as_type(x: Tracer, dtype: DTypeLike, *, casting: Any = "unsafe", copy: bool = True) -> Tracer:
    if not can_cast(x, dtype, casting):
        raise BadType(f"cannot cast from {x.dtype} to {np.dtype(dtype)} by the rule '{casting}'")
    return astype(x, dtype, copy=copy)


@implements(np.can_cast)
def can_cast(from_: Tracer, to: DTypeLike, casting: Any = "safe") -> bool:
    return np.can_cast(from_.dtype, np.dtype(to), casting)


@implements(np.copy, np.ndarray.copy)
def copy(a: ArrayLike, order: str = "K") -> Tracer:
    return fresh(a)


@implements(np.result_type)
def result_type(*operands: Tensor | DTypeLike) -> DType:
    return np.result_type(
        *((x.dtype.type(0).item() if x.weak else x.dtype) if isinstance(x, Tracer) else x for x in operands)
    )


@implements(np.where)
def where(condition: ArrayLike, x: ArrayLike | None = None, y: ArrayLike | None = None, /) -> Any:
    if x is None and y is None:
        return np.nonzero(as_tracer(condition))
    if x is None or y is None:
        raise BadValue("expected both alternatives or neither")
    return apply(graph.WhereOp.of(), as_tracer(condition, BOOL), *promote(x, y))


@implements(np.select)
def select(condlist: Sequence[ArrayLike], choicelist: Sequence[ArrayLike], default: ArrayLike = 0) -> Tracer:
    tsr.require(len(condlist) == len(choicelist), "found {} conditions for {} choices", len(condlist), len(choicelist))
    *choices, result = promote(*choicelist, default)
    for condition, choice in reversed(list(zip(condlist, choices))):
        result = where(condition, choice, result)
    return result


@implements(np.clip)
def clip(
    a: ArrayLike,
    a_min: ArrayLike | None = None,
    a_max: ArrayLike | None = None,
    *,
    min: ArrayLike | None = None,
    max: ArrayLike | None = None,
    casting: Any = "same_kind",
) -> Tracer:
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    a = fresh(a)
    dtype = common_dtype(a, *(x if type(x) in NUMBERS else as_tracer(x) for x in (low, high) if x is not None))
    if not np.can_cast(a.dtype, dtype, casting):
        raise BadType(f"cannot cast from {a.dtype} to {dtype} by the rule '{casting}'")
    bounds = tsr.lowest(dtype) if low is None else low, tsr.highest(dtype) if high is None else high
    if is_integer(dtype):  # as in NumPy, one of Python's integers may lie outside the type
        least, most = tsr.lowest(dtype), tsr.highest(dtype)
        bounds = [sorted((least, bound, most))[1] if type(bound) is int else bound for bound in bounds]
    return apply(graph.ClipOp.of(), *(as_tracer(x, dtype) for x in (a, *bounds)))


@implements(np.round, np.around)
def round_(a: ArrayLike, decimals: int = 0) -> Tensor:
    a, scale = fresh(a), 10.0 ** abs(static(decimals, "decimals"))
    if decimals < 0:
        return as_tracer(np.rint(a / scale) * scale, a.dtype)
    return a if is_integer(a.dtype) else np.rint(a * scale) / scale if decimals else np.rint(a)


@implements(np.nan_to_num)
def nan_to_num(
    x: ArrayLike,
    copy: bool = True,
    nan: ArrayLike = 0.0,
    posinf: ArrayLike | None = None,
    neginf: ArrayLike | None = None,
) -> Tracer:
    if not copy and isinstance(x, Tracer) and x.is_array:
        x.assign(nan_to_num(x, True, nan, posinf, neginf))
        return x
    if is_complex((x := fresh(x)).dtype):
        return from_parts(*(nan_to_num(part, True, nan, posinf, neginf) for part in (x.real, x.imag)))
    if not is_floating(x.dtype):
        return x
    largest = float(float_info(x.dtype).max)
    fillers = nan, largest if posinf is None else posinf, -largest if neginf is None else neginf
    return select([x != x, x == np.inf, x == -np.inf], [as_tracer(filler, x.dtype) for filler in fillers], x)


@implements(np.isclose)
def isclose(a: ArrayLike, b: ArrayLike, rtol: Scalar = 1e-5, atol: Scalar = 1e-8, equal_nan: bool = False) -> Tensor:
    a, b = promote(a, b, to_float=True)
    close = ((abs(a - b) <= atol + rtol * abs(b)) & np.isfinite(b)) | (a == b)
    return close | ((a != a) & (b != b)) if equal_nan else close


@implements(np.allclose)
def allclose(a: ArrayLike, b: ArrayLike, rtol: Scalar = 1e-5, atol: Scalar = 1e-8, equal_nan: bool = False) -> Tensor:
    return as_tracer(isclose(a, b, rtol, atol, equal_nan)).all()


@implements(np.i0)
def i0(x: ArrayLike) -> Tracer:
    return Tracer(tsr.special("i0", floating(x).value))


@implements(np.sinc)
def sinc(x: ArrayLike) -> Tensor:
    # Near 0 the quotient's derivatives cancel, and at 0 it has none: the series takes over.
    angle = floating(x) * np.pi
    small = abs(angle) < 0.1
    square, safe = where(small, angle * angle, 0), where(small, 1, angle)
    series = 1 - square / 6 * (1 - square / 20 * (1 - square / 42 * (1 - square / 72)))
    return where(small, series, np.sin(safe) / safe)


def poly1d_of(coefficients: Tensor, variable: str | None) -> np.poly1d:
    """With these very coefficients."""
    polynomial = np.poly1d([1], variable=variable)
    vars(polynomial)["coeffs"] = coefficients
    return polynomial


@implements(np.polyval)
def polyval(p: ArrayLike, x: ArrayLike) -> Tensor:
    if isinstance(x, np.poly1d):
        raise Unsupported("one polynomial cannot be put into another here")
    p, x = fresh(p), fresh(x)
    total = as_tracer(np.zeros_like(x, common_dtype(p, x)))
    for coefficient in p:
        total = total * x + coefficient
    return total


@implements(np.interp)
def interp(
    x: ArrayLike,
    xp: ArrayLike,
    fp: ArrayLike,
    left: ArrayLike | None = None,
    right: ArrayLike | None = None,
    period: Scalar | None = None,
) -> Tensor:
    if is_complex((values := as_tracer(fp)).dtype):

        def interpolated(part: Callable[[Tracer], Tensor]) -> Tensor:
            before, after = (y if y is None else part(as_tracer(y)) for y in (left, right))
            return interp(x, xp, part(values), before, after, period)

        return from_parts(interpolated(lambda z: z.real), interpolated(lambda z: z.imag))
    x, xp, fp = (as_tracer(operand, F64) for operand in (x, xp, fp))
    tsr.same_shape(xp.value.shape, fp.value.shape, "the points have the shape {}, and their values {}")
    tsr.require(xp.ndim == 1 and xp.value.shape[0] > 0, "expected a vector of points, found {}", xp.value.shape)
    if period is not None:
        require(period != 0, "the period cannot be 0")
        turn = abs(period)
        order = np.argsort(xp % turn)
        xp, fp = as_tracer(xp[order] % turn), fp[order]
        return interp(x % turn, np.hstack([xp[-1] - turn, xp, xp[0] + turn]), np.hstack([fp[-1], fp, fp[0]]))
    last = xp.shape[0] - 1
    low = np.maximum(np.minimum(np.searchsorted(xp, x, side="right"), last) - 1, 0)
    high = np.minimum(low + 1, last)
    near, far = np.where(x >= xp[high], high, low), np.where(x >= xp[high], low, high)
    run = xp[high] - xp[low]
    slope = where(run == 0, 0, (fp[high] - fp[low]) / where(run == 0, 1, run))
    # Infinities can make the line NaN from one of its ends or from both. NumPy then tries these, in this order.
    line, backwards = (fp[end] + slope * (x - xp[end]) for end in (near, far))
    level = where((fp[low] == fp[high]) & (x == x), fp[low], np.nan)
    between = select([line == line, x == xp[near], backwards == backwards], [line, fp[near], backwards], level)
    ends = fp[0] if left is None else left, fp[-1] if right is None else right
    return select([x < xp[0], x > xp[-1]], ends, between)
