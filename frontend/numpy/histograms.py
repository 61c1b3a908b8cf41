"""Putting values into bins. Counts have no gradient, but weights, edges and densities do."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...dialects import tensor as tsr
from ...dialects.core.elements import is_floating
from ...dialects.core.errors import Unsupported
from ...dialects.core.types import F64, I64
from ..tracing.tracer import Tracer, as_tracer, implements
from .common import fresh, require
from .creation import linspace, zeros
from .indexing import add_at
from .sorting import searchsorted
from .typing import ArrayLike, Scalar, Tensor


@implements(np.digitize)
def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False) -> Tensor:
    edges = fresh(bins)
    tsr.require(edges.ndim == 1, "expected a vector of bins, found the shape {}", edges.value.shape)
    rises = ~np.any(edges[1:] < edges[:-1])
    require(rises | ~np.any(edges[1:] > edges[:-1]), "the bins must increase or decrease")
    places = searchsorted(np.where(rises, edges, edges[::-1]), x, "left" if right else "right")
    return np.where(rises, places, edges.shape[0] - places)[()]


def _outer_edges(x: Tracer, limits: Sequence[Scalar] | None) -> tuple[Tensor, Tensor]:
    dtype = np.result_type(x, *(() if limits is None else limits))
    x = as_tracer(x, dtype if is_floating(dtype) else F64)
    if limits is None:
        is_empty = as_tracer(x.size == 0)
        ends = (0, x.min(initial=np.inf)), (1, x.max(initial=-np.inf))
        limits = [as_tracer(np.where(is_empty, default, end)) for default, end in ends]
    low, high = (as_tracer(limit, x.dtype) for limit in limits)
    require(np.isfinite(low) & np.isfinite(high) & (low <= high), "the range must be finite, and must not decrease")
    margin = as_tracer(low == high, x.dtype) / 2
    return low - margin, high + margin


@implements(np.histogram_bin_edges)
def histogram_bin_edges(
    a: ArrayLike, bins: ArrayLike | str = 10, range: Sequence[Scalar] | None = None, weights: ArrayLike | None = None
) -> Tracer:
    if isinstance(bins, str):
        raise Unsupported(f"bins={bins!r} is not supported on traced values; give their number or their edges")
    if not (edges := fresh(bins)).ndim:
        require(edges > 0, "expected at least one bin")
        return linspace(*_outer_edges(fresh(a), range), bins + 1)  # pyright: ignore[reportOperatorIssue]
    tsr.require(edges.ndim == 1, "expected a vector of edges, found the shape {}", edges.value.shape)
    require(~(edges[1:] < edges[:-1]), "the edges must not decrease")
    return edges


@implements(np.histogram)
def histogram(
    a: ArrayLike,
    bins: ArrayLike | str = 10,
    range: Sequence[Scalar] | None = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[Tensor, Tensor]:
    x, edges = fresh(a), histogram_bin_edges(a, bins, range)
    amounts = as_tracer(1, I64) if weights is None else fresh(weights)
    if weights is not None:
        tsr.same_shape(amounts.value.shape, x.value.shape, "the weights have the shape {}, and the values {}")
    totals = zeros(edges.shape[0] + 1, amounts.dtype)  # with a bin for what lies outside, on each side
    add_at(totals, searchsorted(edges, x, "right") - (x == edges[-1]), amounts)
    counts = fresh(totals[1:-1])
    return counts / np.diff(edges).astype(F64) / counts.sum() if density else counts, edges
