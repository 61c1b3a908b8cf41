"""Sorting, searching and counting."""

from __future__ import annotations

import numpy as np

from .....dialects import tensor as tsr
from ....numpy.creation import arange, index_grid
from ....numpy.typing import Integer, Tensor
from ....tracing.tracer import Tracer, as_tracer, dispatch
from ....transforms.derivatives import stop_gradient
from ....transforms.functions import vmap
from .rows import Rule, at, reduction, table


def _picked(x: Tensor, indices: Tensor, dim: int, keepdim: bool = True) -> list[Tensor]:
    return [y if keepdim else y.squeeze(dim) for y in (dispatch(np.take_along_axis, x, indices, dim), indices)]


def _extreme(find: Rule) -> Rule:
    return lambda x, dim, keepdim=False: _picked(x, find(x, dim, keepdims=True), dim, keepdim)


def _order(x: Tensor, dim: int, descending: bool) -> Tensor:
    """Equal elements keep their order in both directions."""
    return x.shape[dim] - 1 - np.flip(np.argsort(np.flip(x, dim), dim), dim) if descending else np.argsort(x, dim)


def _top(x: Tracer, k: Integer, dim: int = -1, largest: bool = True, sorted: bool = True) -> list[Tensor]:
    return _picked(x, _order(x, dim, largest)[at(x, dim, slice(k))], dim)


def _kth(x: Tracer, k: Integer, dim: int = -1, keepdim: bool = False) -> list[Tensor]:
    return _picked(x, np.expand_dims(np.argsort(x, dim)[at(x, dim, k - 1)], dim), dim, keepdim)


def _median(x: Tracer, dim: int, keepdim: bool = False) -> list[Tensor]:
    """The lower of the two in the middle, or else the first NaN."""
    middle, is_nan = _kth(x, (x.shape[dim] + 1) // 2, dim, True)[1], np.not_equal(x, x)
    indices = np.where(is_nan.any(dim, keepdims=True), np.argmax(is_nan, dim, keepdims=True), middle)
    return _picked(x, indices, dim, keepdim)


def _median_of_all(x: Tracer) -> Tensor:
    """Those that tie share the gradient."""
    ties = (x == _median(x.ravel(), 0)[0]) | (x != x)
    return np.max(np.where(ties, x, as_tracer(tsr.lowest(x.dtype), x.dtype)))


def _running(combine: np.ufunc) -> Rule:
    """Among equal elements the last counts."""

    def values_and_indices(x: Tracer, dim: int) -> list[Tensor]:
        is_record = (x == combine.accumulate(stop_gradient(x), dim)) | (x != x)
        return _picked(x, np.maximum.accumulate(np.where(is_record, index_grid(x.shape)[dim], 0), dim), dim)

    return values_and_indices


def _search(
    ordered: Tracer,
    values: Tensor | float,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Tensor | None = None,
) -> Tensor:
    def in_a_row(ordered: Tensor, values: Tensor) -> Tensor:
        return np.searchsorted(ordered, values, "right" if right or side == "right" else "left")

    search = in_a_row
    for _ in range(ordered.ndim - 1):
        search = vmap(search)
    return search(ordered if sorter is None else _picked(ordered, sorter, -1)[0], as_tracer(values))


SEARCHING = table(
    {
        "max amax": reduction(np.max),
        "min amin": reduction(np.min),
        "argmax": reduction(np.argmax),
        "argmin": reduction(np.argmin),
        "max.dim": _extreme(np.argmax),
        "min.dim": _extreme(np.argmin),
        "cummax": _running(np.maximum),
        "cummin": _running(np.minimum),
        "sort sort.stable": lambda x, dim=-1, descending=False, stable=None: _picked(
            x, _order(x, dim, descending), dim
        ),
        "topk": _top,
        "kthvalue": _kth,
        "median": _median_of_all,
        "median.dim": _median,
        "searchsorted.Tensor searchsorted.Scalar": _search,
        "bucketize.Tensor bucketize.Scalar": lambda x, bounds, **options: _search(bounds, x, **options),
        "nonzero": np.argwhere,
        "bincount": lambda x, weights=None, minlength=0: np.bincount(x, weights, minlength),
        "histc": lambda x, bins=100, min=0, max=0: np.histogram(x, bins, (min, max) if min or max else None)[0],
        "repeat_interleave.Tensor": lambda counts, output_size=None: np.repeat(arange(counts.size), counts.ravel()),
        "any any.dim any.dims _is_any_true": lambda x, dim=None, keepdim=False: (
            x if dim == [] else reduction(np.any)(x, dim, keepdim)
        ),
        "_is_all_true": np.all,
    }
)
