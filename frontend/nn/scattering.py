"""Reductions whose groups come from data."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...dialects import tensor as tsr
from ...dialects.core.elements import element_of, is_floating
from ...dialects.core.errors import BadIndex
from ...dialects.core.types import I64
from ..numpy.common import fresh
from ..numpy.creation import arange, index_grid, zeros
from ..numpy.typing import Integer, Tensor
from ..tracing.tracer import Tracer, as_tracer, promote, traceable
from ..transforms.control import scan
from ..transforms.derivatives import stop_gradient
from .arguments import floats, one_of, require_all
from .layers import embedding

Places = Sequence[Tensor]
"""Arrays of indices into the first axes."""
COMBINATIONS = {"sum": np.add, "mean": np.add, "prod": np.multiply, "amax": np.maximum, "amin": np.minimum}


def cells(index: Tensor, dim: int) -> tuple[Tensor, ...]:
    """Each element's own position, but with `index` along `dim`. Unlike NumPy's, this index is not broadcast."""
    return tuple(tsr.replaced(index_grid(index.shape), dim % index.ndim, index))


def combined_at(x: Tensor, places: Places, updates: Tensor, combine: np.ufunc) -> Tensor:
    """A copy of `x` after `combine.at(x, places, updates)`."""
    x = fresh(x)
    if combine is np.add:
        np.add.at(x, tuple(places), updates)
        return x
    lines = [line.ravel() for line in np.broadcast_arrays(*places)]
    rows = updates.reshape(lines[0].size, *x.shape[len(places) :])

    def update(x: Tensor, item: tuple[tuple[Tensor, ...], Tensor]) -> tuple[Tensor, None]:
        place, row = item
        x[place] = combine(x[place], row)
        return x, None

    return scan(update, x, (tuple(lines), rows))[0]


def _variation(x: Tensor, chosen: Tensor) -> Tensor:
    """Zeros, with the slope of `x` where it is chosen."""
    return np.where(chosen & np.isfinite(x), x - stop_gradient(x), 0)


def _extremes(x: Tensor, places: Places, updates: Tensor, combine: np.ufunc, takes_part: Tensor) -> Tensor:
    """Those that tie share the gradient evenly."""
    best = combined_at(stop_gradient(x), places, stop_gradient(updates), combine)
    if not is_floating(x.dtype):
        return best
    stays, wins = np.equal(x, best) & takes_part, np.equal(updates, best[tuple(places)])
    count = combined_at(stays.astype(x.dtype), places, wins.astype(x.dtype), np.add)
    return best + combined_at(_variation(x, stays), places, _variation(updates, wins), np.add) / np.maximum(count, 1)


@traceable
def scatter_reduce(
    input: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, *, include_self: bool = True
) -> Tensor:
    """Combines each element of `src` into `input`, at its own position but with `index` along `dim`."""
    one_of("reduce", reduce, *COMBINATIONS)
    (x, source), index = promote(input, src), as_tracer(index)
    tsr.require_kind("i", index.value)
    tsr.require(x.ndim == index.ndim == source.ndim > 0, "input, index and src must have the same rank, of at least 1")
    require_all(index >= 0, "an index is negative", error=BadIndex)
    dtype, combine = x.dtype, COMBINATIONS[reduce]
    x, source = (as_tracer(y, element_of(dtype).compute) for y in (x, source[tuple(map(slice, index.shape))]))
    tsr.same_shape(index.value.shape, source.value.shape, "src must have at least the shape {} of index, not {}")
    places = cells(index, tsr.normalize_axes(dim, x.ndim)[0])
    count = combined_at(zeros(x.shape, I64), places, np.ones_like(index, I64), np.add)
    takes_part = as_tracer(True) if include_self else np.equal(count, 0)
    if not include_self:
        bounds = {"prod": 1, "amax": tsr.lowest(x.dtype), "amin": tsr.highest(x.dtype)}
        x = np.where(takes_part, x, as_tracer(bounds.get(reduce, 0), x.dtype))
    if reduce in ("amax", "amin"):
        return _extremes(x, places, source, combine, takes_part).astype(dtype)
    y, count = combined_at(x, places, source, combine), (count + takes_part).astype(x.dtype)
    return (y if reduce != "mean" else y / count if is_floating(dtype) else y // count).astype(dtype)


def _bags(indices: Tracer, offsets: Tensor | None, has_end: bool) -> tuple[Tensor, Integer]:
    """The bag of each index, and the number of bags. An index past the end gets that number."""
    if indices.ndim == 2:
        tsr.require(offsets is None, "each row of a matrix of indices is a bag, so it takes no offsets")
        return np.broadcast_to(arange(indices.shape[0])[:, None], indices.shape).ravel(), indices.shape[0]
    tsr.require(indices.ndim == 1 and offsets is not None, "expected a matrix of indices, or a vector and offsets")
    starts = as_tracer(offsets)
    tsr.require_kind("i", starts.value)
    tsr.require(starts.ndim == 1, "offsets must be a vector, not {}", starts.value.type)
    for holds in (starts[:1] == 0, starts[:-1] <= starts[1:], starts <= indices.size):
        require_all(holds, "offsets must rise from 0 to at most the number of indices")
    return np.searchsorted(starts[1:], arange(indices.size), "right"), starts.size - has_end


@traceable
def embedding_bag(
    input: Tensor,
    weight: Tensor,
    offsets: Tensor | None = None,
    *,
    mode: str = "mean",
    per_sample_weights: Tensor | None = None,
    include_last_offset: bool = False,
    padding_idx: int | None = None,
) -> Tensor:
    """The "sum", "mean" or "max" of the rows of `weight` that each bag names. An empty bag gives zeros."""
    one_of("mode", mode, "sum", "mean", "max")
    (table,), indices = floats(weight), as_tracer(input)
    bags, count = _bags(indices, offsets, include_last_offset)
    rows = embedding(indices.ravel(), table, padding_idx).astype(element_of(table.dtype).compute)
    if per_sample_weights is not None:
        tsr.require(mode == "sum", "per_sample_weights needs the mode 'sum'")
        factors = as_tracer(per_sample_weights, rows.dtype)
        tsr.same_shape(indices.value.shape, factors.value.shape, "expected weights of the shape {}, found {}")
        rows = rows * factors.ravel()[:, None]
    if padding_idx is not None:
        bags = np.where(indices.ravel() == padding_idx % table.shape[0], count, bags)
    blank = zeros((count + 1, table.shape[1]), rows.dtype)  # what belongs to no bag goes into one more
    if mode == "max":  # the first of those that tie gets the gradient
        best = combined_at(blank - np.inf, [bags], stop_gradient(rows), np.maximum)
        turns = np.where(rows < best[bags], bags.size, arange(bags.size)[:, None])
        first = combined_at(blank.astype(I64) + bags.size, [bags], turns, np.minimum)
        rows = np.where(arange(bags.size)[:, None] == first[bags], rows, 0)
    y = combined_at(blank, [bags], rows, np.add)
    if mode == "mean":
        y = y / np.maximum(combined_at(blank[:, 0], [bags], np.ones_like(bags, y.dtype), np.add), 1)[:, None]
    return y[:count].astype(table.dtype)
