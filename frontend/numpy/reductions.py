"""Reductions, statistics, running totals and differences."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ...dialects import graph
from ...dialects import tensor as tsr
from ...dialects.core.elements import U64, has_tangent, is_floating, is_unsigned
from ...dialects.core.errors import Unsupported, ZeroDivision
from ...dialects.core.types import BOOL, I64
from ..tracing.tracer import Tracer, apply, as_tracer, dispatch, implements
from .common import axes_of, axis_of, floating, fresh, static, strong
from .linalg import spectral_norm
from .typing import ArrayLike, Axes, DTypeLike, Integer, Tensor


def _reduce(op: type[graph.Reduction], x: Tracer, axis: Axes, keepdims: bool, **settings: bool) -> Tracer:
    axes = None if axis is None else axes_of(axis, x.ndim)
    return apply(op.of(axis=axes, keepdims=bool(keepdims), **settings), x)


def _widened(a: ArrayLike, dtype: DTypeLike) -> Tracer:
    """Sums and products of integers and booleans have 64 bits."""
    x = as_tracer(a)
    return as_tracer(
        x, dtype if dtype is not None else x.dtype if has_tangent(x.dtype) else U64 if is_unsigned(x.dtype) else I64
    )


def _masked(x: Tracer, where: ArrayLike, identity: float) -> Tracer:
    return x if where is True else as_tracer(np.where(np.broadcast_to(as_tracer(where), x.shape), x, identity))


def _count(x: Tracer, axis: Axes) -> Integer:
    return math.prod(x.shape[a] for a in axes_of(axis, x.ndim))


def _total(
    op: type[graph.Reduction],
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    *,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Tensor:
    identity, combine = (0, np.add) if op is graph.SumOp else (1, np.multiply)
    total = _reduce(op, _masked(_widened(a, dtype), where, identity), axis, keepdims)
    return total if initial is None else combine(total, as_tracer(initial, total.dtype))


sum_ = implements(np.sum)(partial(_total, graph.SumOp))
prod = implements(np.prod)(partial(_total, graph.ProdOp))


def _extreme(
    op: type[graph.Reduction],
    a: ArrayLike,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Tensor:
    x = fresh(a)
    if initial is None:
        tsr.require(where is True, "a mask needs an initial value")
        return _reduce(op, x, axis, keepdims)
    identity, combine = (tsr.lowest, np.maximum) if op is graph.MaxOp else (tsr.highest, np.minimum)
    x, axes = _masked(x, where, identity(x.dtype)), axes_of(axis, x.ndim)
    widths = [(int(a in axes and not n), 0) for a, n in enumerate(x.value.static_shape)]  # so that no axis is empty
    if any(low for low, _ in widths):
        x = apply(graph.PadOp.of(pad_width=widths), x, as_tracer(identity(x.dtype), x.dtype))
    return combine(_reduce(op, x, axis, keepdims), as_tracer(initial, x.dtype))


max_ = implements(np.max, np.amax)(partial(_extreme, graph.MaxOp))
min_ = implements(np.min, np.amin)(partial(_extreme, graph.MinOp))


@implements(np.all)
def all_(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False, where: ArrayLike = True) -> Tensor:
    return _reduce(graph.AllOp, _masked(as_tracer(a, BOOL), where, True), axis, keepdims)


@implements(np.any)
def any_(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False, where: ArrayLike = True) -> Tensor:
    return _reduce(graph.AnyOp, _masked(as_tracer(a, BOOL), where, False), axis, keepdims)


def _logsumexp(a: ArrayLike, axis: Axes, *, keepdims: bool = False) -> Tensor:
    return _reduce(graph.LogsumexpOp, floating(a), axis, keepdims)


def _position(op: type[graph.Reduction], a: ArrayLike, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
    return _reduce(op, fresh(a), None if axis is None else static(axis, "the axis"), keepdims)


implements(np.argmax)(partial(_position, graph.ArgmaxOp))
implements(np.argmin)(partial(_position, graph.ArgminOp))


@implements(np.count_nonzero)
def count_nonzero(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    return sum_(as_tracer(a, BOOL), axis, keepdims=keepdims)


@implements(np.ptp)
def ptp(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    return max_(a, axis, keepdims=keepdims) - min_(a, axis, keepdims=keepdims)


@implements(np.mean)
def mean(
    a: ArrayLike, axis: Axes = None, dtype: DTypeLike = None, *, keepdims: bool = False, where: ArrayLike = True
) -> Tensor:
    x = floating(a) if dtype is None else as_tracer(a, dtype)
    if where is True:
        return _reduce(graph.MeanOp, x, axis, keepdims)
    total, count = (sum_(y, axis, keepdims=keepdims, where=where) for y in (x, np.ones_like(x)))
    return total / count


@implements(np.var)
def var(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
    where: ArrayLike = True,
    mean: ArrayLike | None = None,
    correction: float | None = None,
) -> Tensor:
    x = floating(a) if dtype is None else as_tracer(a, dtype)
    ddof, is_plain = ddof if correction is None else correction, where is True and mean is None
    if is_plain and not isinstance(ddof, Tracer) and ddof in (0, 1):
        return _reduce(graph.VarianceOp, x, axis, keepdims, unbiased=bool(ddof))
    real = x.real.dtype
    count = _count(x, axis) if where is True else sum_(np.ones_like(x, I64), axis, keepdims=keepdims, where=where)
    freedom = np.maximum(as_tracer(count, real) - as_tracer(ddof, real), 0)
    if is_plain:
        return _reduce(graph.VarianceOp, x, axis, keepdims) * as_tracer(count, real) / freedom
    centre = dispatch(np.mean, x, axis, keepdims=True, where=where) if mean is None else as_tracer(mean, x.dtype)
    return sum_(abs(_masked(x - centre, where, 0)) ** 2, axis, keepdims=keepdims) / freedom


@implements(np.std)
def std(a: ArrayLike, axis: Axes = None, dtype: DTypeLike = None, *, keepdims: bool = False, **options: Any) -> Tensor:
    x = floating(a) if dtype is None else as_tracer(a, dtype)
    variance = var(x, axis, keepdims=True, **options)
    return _root(variance, _masked(x, options.get("where", True), 0), 2, axis, keepdims)


def _root(total: Tensor, x: Tracer, degree: float, axis: Axes, keepdims: bool) -> Tracer:
    root = apply(graph.RootOp.of(degree=degree), total, x)
    return root if keepdims else apply(graph.SqueezeOp.of(axis=axes_of(axis, x.ndim)), root)


@implements(np.average)
def average(a: ArrayLike, axis: Axes = None, weights: ArrayLike | None = None, *, keepdims: bool = False) -> Tensor:
    if weights is None:
        return mean(a, axis, keepdims=keepdims)
    x, weights = map(floating, strong(a, weights))
    if weights.ndim != x.ndim:
        tsr.require(axis is not None and weights.ndim == 1, "weights of another rank must be a vector, with an axis")
        weights = weights[(..., *[None] * (x.ndim - 1 - axis_of(axis, x.ndim)))]
    weights = np.broadcast_to(weights, x.shape)
    total = sum_(weights, axis, keepdims=keepdims)
    tsr.require(as_tracer(total != 0).value.min(), "the weights sum to zero", error=ZeroDivision)
    return sum_(x * weights, axis, keepdims=keepdims) / total


def _of_numbers(
    function: Callable[..., Tensor],
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    *,
    where: ArrayLike = True,
    **options: Any,
) -> Tensor:
    x = as_tracer(a)
    return function(x, axis, dtype, where=(x == x) & as_tracer(where, BOOL), **options)


for _skipping, _function in {np.nansum: sum_, np.nanmean: mean, np.nanvar: var, np.nanstd: std}.items():
    implements(_skipping)(partial(_of_numbers, _function))


def _extreme_of_numbers(op: type[graph.Reduction], a: Tensor, axis: Axes = None, **options: Any) -> Tensor:
    if not is_floating((a := as_tracer(a)).dtype):
        return _extreme(op, a, axis, **options)
    found = _extreme(op, np.where(a == a, a, -math.inf if op is graph.MaxOp else math.inf), axis, **options)
    has_number = "initial" in options or any_(a == a, axis, **options)
    return np.where(has_number, found, math.nan)


implements(np.nanmax)(partial(_extreme_of_numbers, graph.MaxOp))
implements(np.nanmin)(partial(_extreme_of_numbers, graph.MinOp))


@implements(np.linalg.norm)
def norm(x: ArrayLike, ord: float | str | None = None, axis: Axes = None, keepdims: bool = False) -> Tensor:
    x = floating(x)
    axes = axes_of(axis, x.ndim)
    if ord is None or (ord, len(axes)) in ((2, 1), ("fro", 2)):
        return _reduce(graph.NormOp, x, axis, keepdims)
    extreme = partial(max_, initial=0) if not isinstance(ord, str) and ord > 0 else min_
    if len(axes) == 1 and not isinstance(ord, str):
        return vector_norm(x, ord, axes, keepdims)
    if len(axes) == 2 and ord in (1, -1, math.inf, -math.inf):
        return extreme(sum_(abs(x), axes[math.isinf(ord)], keepdims=True), axes, keepdims=keepdims)
    if len(axes) == 2 and ord in (2, -2, "nuc"):
        return spectral_norm(x, ord, axes, keepdims)
    raise Unsupported(f"ord={ord!r} over {len(axes)} axes is not supported on traced values")


def powers(x: Tensor, p: float) -> Tensor:
    """`abs(x) ** p`, with the slope 0 at 0 even where that is infinitely steep."""
    if p < 1:
        return np.where(x == 0, 0 if p > 0 else math.inf, np.where(x == 0, 1, abs(x)) ** p)
    return x * x if p == 2 and is_floating(x.dtype) else abs(x) ** p


def vector_norm(x: Tracer, p: float, axis: Axes, keepdims: bool = False) -> Tensor:
    """The p-norm, over any number of axes."""
    if math.isinf(p):
        return max_(abs(x), axis, keepdims=keepdims, initial=0) if p > 0 else min_(abs(x), axis, keepdims=keepdims)
    if p in (0, 1):
        return sum_(abs(x) if p else x != 0, axis, x.real.dtype, keepdims=keepdims)
    return _root(sum_(powers(x, p), axis, keepdims=True), x, p, axis, keepdims)


def _running(op: type[graph.Running], a: ArrayLike, axis: Axes = None, dtype: DTypeLike = None) -> Tracer:
    x = _widened(a, dtype)
    return apply(op.of(axis=None if axis is None else axis_of(axis, x.ndim)), x)


cumsum = implements(np.cumsum)(partial(_running, graph.CumsumOp))
cumprod = implements(np.cumprod)(partial(_running, graph.CumprodOp))


def _method_like(
    function: Callable[..., Tensor], array: ArrayLike, axis: Axes = 0, *args: Any, **options: Any
) -> Tensor:
    """A ufunc's methods differ from the functions in their default axis."""
    return function(array, axis, *args, **options)


for _method, _function in {
    np.add.reduce: sum_,
    np.multiply.reduce: prod,
    np.maximum.reduce: max_,
    np.minimum.reduce: min_,
    np.logical_and.reduce: all_,
    np.logical_or.reduce: any_,
    np.logaddexp.reduce: _logsumexp,
    np.add.accumulate: cumsum,
    np.multiply.accumulate: cumprod,
}.items():
    implements(_method)(partial(_method_like, _function))
