"""Making, reshaping, indexing, searching and multiplying tensors."""

from __future__ import annotations

import functools
import operator
from collections.abc import Sequence

import numpy as np

from .....dialects import tensor as tsr
from ....numpy import creation
from ....numpy.common import along, fresh
from ....numpy.typing import Integer, Scalar, Tensor
from ....tracing.tracer import Tracer, as_tracer, dispatch
from ....transforms.derivatives import stop_gradient
from .rows import Rule, reduction, same_name, scaled, table

Key = tuple[Tensor | Integer | slice, ...]


def _addmm(bias: Tensor, x: Tensor, y: Tensor, beta: Scalar = 1, alpha: Scalar = 1) -> Tensor:
    """A term whose factor is 0 is left out, with any NaN in it."""
    return (scaled(x @ y, alpha) if alpha else np.zeros_like(x @ y)) + (scaled(bias, beta) if beta else 0)


def _extreme(find: Rule) -> Rule:
    def values_and_indices(x: Tensor, dim: int, keepdim: bool = False) -> list[Tensor]:
        indices = find(x, dim, keepdims=True)
        return [y if keepdim else y.squeeze(dim) for y in (np.take_along_axis(x, indices, dim), indices)]

    return values_and_indices


def _sort(x: Tensor, dim: int = -1, descending: bool = False, stable: bool | None = None) -> tuple[Tensor, Tensor]:
    """Equal elements keep their order in both directions."""
    order = x.shape[dim] - 1 - np.flip(np.argsort(np.flip(x, dim), dim), dim) if descending else np.argsort(x, dim)
    return np.take_along_axis(x, order, dim), order


def _top(x: Tracer, k: Integer, dim: int = -1, largest: bool = True, sorted: bool = True) -> list[Tensor]:
    return [y[_at(y, dim, slice(k))] for y in _sort(x, dim, largest)]


def _at(x: Tensor, dim: int, item: Tensor | Integer | slice) -> Key:
    return along(dim % x.ndim, item)


def _span(x: Tensor, dim: int = 0, start: Integer | None = None, end: Integer | None = None, step: Integer = 1) -> Key:
    return _at(x, dim, slice(start, None if isinstance(end, int) and end == 2**63 - 1 else end, step))


def _fancy(indices: Sequence[Tensor | None]) -> Key:
    return tuple(slice(None) if index is None else index for index in indices)


def _cells(index: Tensor, dim: int) -> Key:
    """Each element's own position, but with `index` along `dim`. Unlike NumPy's, this index is not broadcast."""
    lines = [creation.arange(n)[(..., *[None] * (index.ndim - 1 - i))] for i, n in enumerate(index.shape)]
    return tuple(tsr.replaced(lines, dim % index.ndim, index))


def _put(x: Tensor, key: Key, update: Tensor | float, accumulate: bool = False) -> Tensor:
    x = fresh(x)
    dispatch(np.add.at if accumulate else operator.setitem, x, key, update)
    return x


def _scatter(x: Tracer, dim: int, index: Tracer, source: Tracer, accumulate: bool = False) -> Tensor:
    return _put(x, _cells(index, dim), source[tuple(map(slice, index.shape))], accumulate)


def _expand(x: Tracer, size: Sequence[int], implicit: bool = False) -> Tensor:
    kept = [-1] * (len(size) - x.ndim) + list(x.shape)
    return np.broadcast_to(x, [old if isinstance(new, int) and new == -1 else new for old, new in zip(kept, size)])


def _squeeze(x: Tracer, dims: Sequence[int]) -> Tensor:
    return np.squeeze(x, tuple(dim for dim in dims if x.ndim and x.value.static_shape[dim] == 1))


def _split(x: Tracer, sizes: Sequence[Integer], dim: int = 0) -> list[Tensor]:
    return [x[_span(x, dim, sum(sizes[:i]), sum(sizes[: i + 1]))] for i in range(len(sizes))]


CREATION = table(
    {
        "full": creation.full,
        "full_like": creation.full_like,
        "scalar_tensor": as_tracer,
        "empty.memory_format": creation.zeros,
        "empty_strided empty_permuted": lambda size, layout, dtype: creation.zeros(size, dtype),
        "eye eye.m": creation.eye,
        "arange.start_step": creation.arange,
    }
)
"""They are told the type of the result."""


ARRAYS = table(
    {
        **same_name(np, "isnan isinf logical_and logical_or logical_xor logical_not flip diagonal tril triu"),
        "alias clone _to_copy lift_fresh_copy": lambda x: x,
        "detach pullback.stop_gradient": stop_gradient,
        "copy": lambda x, source, non_blocking=False: np.broadcast_to(source, x.shape),
        "where.self": np.where,
        "view _unsafe_view": np.reshape,
        "permute": np.transpose,
        "expand": _expand,
        "unsqueeze": np.expand_dims,
        "squeeze.dims": _squeeze,
        "repeat": np.tile,
        "split_with_sizes": _split,
        "unfold": lambda x, dim, size, step: np.lib.stride_tricks.sliding_window_view(x, size, dim)[
            _span(x, dim, step=step)
        ],
        "select.int index_select": lambda x, dim, index: x[_at(x, dim, index)],
        "slice.Tensor": lambda x, *span: x[_span(x, *span)],
        "index.Tensor": lambda x, indices: x[_fancy(indices)],
        "gather": lambda x, dim, index, sparse_grad=False: x[_cells(index, dim)],
        "nonzero": np.argwhere,
        "select_scatter": lambda x, source, dim, index: _put(x, _at(x, dim, index), source),
        "slice_scatter": lambda x, source, *span: _put(x, _span(x, *span), source),
        "index_put": lambda x, indices, *update: _put(x, _fancy(indices), *update),
        "scatter.value": lambda x, dim, index, value: _put(x, _cells(index, dim), value),
        "scatter.src": _scatter,
        "scatter_add": functools.partial(_scatter, accumulate=True),
        "max amax": reduction(np.max),
        "min amin": reduction(np.min),
        "any any.dim any.dims": lambda x, dim=None, keepdim=False: (
            x if dim == [] else reduction(np.any)(x, dim, keepdim)
        ),
        "argmax": reduction(np.argmax),
        "argmin": reduction(np.argmin),
        "max.dim": _extreme(np.argmax),
        "min.dim": _extreme(np.argmin),
        "sort sort.stable": _sort,
        "topk": _top,
        "mm bmm matmul": np.matmul,
        "addmm": _addmm,
    }
)
