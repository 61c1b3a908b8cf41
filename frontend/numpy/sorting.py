"""Sorting, searching and order statistics. Every sort is stable."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...dialects import graph
from ...dialects import tensor as tsr
from ...dialects.core.elements import is_floating
from ...dialects.core.types import I64
from ..tracing.tracer import Tracer, apply, as_tracer, implements
from .common import axes_of, floating, fresh, only, strong
from .typing import ArrayLike, Axes, Tensor


def _ordered(op: type[graph.Ordering], a: ArrayLike, axis: int | None) -> Tracer:
    return apply(op.of(), as_tracer(a).flatten()) if axis is None else apply(op.of(axis=axis), a)


@implements(np.sort)
def sort(a: ArrayLike, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None) -> Tracer:
    return _ordered(graph.SortOp, a, axis)


@implements(np.ndarray.sort)
def sort_in_place(a: Tracer, axis: int = -1, kind: str | None = None, *, stable: bool | None = None) -> None:
    a.assign(sort(a, axis))


@implements(np.argsort)
def argsort(a: ArrayLike, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None) -> Tracer:
    return _ordered(graph.ArgsortOp, a, axis)


@implements(np.searchsorted, np.ndarray.searchsorted)
def searchsorted(a: ArrayLike, v: ArrayLike, side: str = "left") -> Tracer:
    only("side", side, "left", "right")
    return apply(graph.SearchsortedOp.of(right=side == "right"), *strong(a, v))


def _order_statistic(a: ArrayLike, axis: Axes, keepdims: bool, statistic: Callable[[Tracer], Tensor]) -> Tensor:
    """`statistic` takes the elements in order along axis 0. A NaN among them sorts last, and is the result."""
    x = floating(fresh(a))
    axes = sorted(axes_of(axis, x.ndim))
    rows = sort(Tracer(graph.merged_first(x.value, tuple(axes))), 0)
    found = statistic(rows)
    result = np.where(np.isnan(rows[-1:]).any(0), np.nan, found)
    return np.expand_dims(result, [found.ndim - rows.ndim + 1 + i for i in axes]) if keepdims else result


@implements(np.quantile)
def quantile(
    a: ArrayLike, q: ArrayLike, axis: Axes = None, *, method: str = "linear", keepdims: bool = False
) -> Tensor:
    only("method", method, "linear")
    shares = as_tracer(as_tracer(q) * 1.0)
    tsr.require(((shares.value >= 0) & (shares.value <= 1)).min(), "a quantile is not between 0 and 1")

    def interpolated(rows: Tracer) -> Tensor:
        last = rows.shape[0] - 1
        place = shares * last
        below = as_tracer(np.floor(place), I64)
        low, high = rows[below], rows[np.minimum(below + 1, last)]
        if not is_floating(as_tracer(q).dtype):  # NumPy takes the ends as they are
            return low
        t = as_tracer(place - below, np.result_type(rows, shares))[(..., *[None] * (rows.ndim - 1))]
        return np.where(t < 0.5, low, high) + (high - low) * np.where(t < 0.5, t, t - 1)  # from the nearer one

    return _order_statistic(a, axis, keepdims, interpolated)


@implements(np.percentile)
def percentile(
    a: ArrayLike, q: ArrayLike, axis: Axes = None, *, method: str = "linear", keepdims: bool = False
) -> Tensor:
    return quantile(a, as_tracer(q) / 100, axis, method=method, keepdims=keepdims)


@implements(np.median)
def median(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    def middle(rows: Tracer) -> Tensor:
        n = rows.shape[0]
        return rows[(n - 1) // 2 : n // 2 + 1].mean(0)

    return _order_statistic(a, axis, keepdims, middle)
