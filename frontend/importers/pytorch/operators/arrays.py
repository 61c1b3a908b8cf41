"""Making, reshaping, indexing, searching and multiplying tensors."""

from __future__ import annotations

import functools
import operator
from collections.abc import Sequence

import numpy as np

from .....dialects import tensor as tsr
from .... import nn
from ....nn.scattering import cells
from ....numpy import creation
from ....numpy.common import fresh
from ....numpy.shapes import moveaxis
from ....numpy.typing import Axes, Integer, Scalar, Tensor
from ....tracing.tracer import Tracer, as_tracer, dispatch
from ....transforms.derivatives import stop_gradient
from .rows import Key, at, axes, same_name, scaled, table


def _addmm(bias: Tensor, x: Tensor, y: Tensor, beta: Scalar = 1, alpha: Scalar = 1) -> Tensor:
    """A term whose factor is 0 is left out, with any NaN in it."""
    return (scaled(x @ y, alpha) if alpha else np.zeros_like(x @ y)) + (scaled(bias, beta) if beta else 0)


def _grouped_product(x: Tracer, weights: Tracer, ends: Tracer) -> Tensor:
    """Each run of rows times a matrix of its own, as in a mixture of experts. Rows past the last run give zeros."""
    tsr.require((x.ndim, weights.ndim) == (2, 3), "only the rows of a matrix can be grouped")
    y = creation.zeros((x.shape[0], weights.shape[2]), x.dtype)
    for rows, matrix in zip(map(slice, [0, *ends], ends), weights):
        y[rows] = x[rows] @ matrix
    return y


def _span(x: Tensor, dim: int = 0, start: Integer | None = None, end: Integer | None = None, step: Integer = 1) -> Key:
    return at(x, dim, slice(start, None if isinstance(end, int) and end == 2**63 - 1 else end, step))


def _fancy(indices: Sequence[Tensor | None]) -> Key:
    return tuple(slice(None) if index is None else index for index in indices)


def _put(x: Tensor, key: Key, update: Tensor | float, accumulate: bool = False) -> Tensor:
    x = fresh(x)
    dispatch(np.add.at if accumulate else operator.setitem, x, key, update)
    return x


def _scatter(x: Tracer, dim: int, index: Tracer, source: Tracer, accumulate: bool = False) -> Tensor:
    return _put(x, cells(index, dim), source[tuple(map(slice, index.shape))], accumulate)


def _index_reduce(x: Tracer, dim: int, index: Tracer, source: Tracer, reduce: str, **options: bool) -> Tensor:
    spread = np.broadcast_to(index[(..., *[None] * (x.ndim - 1 - dim % x.ndim))], source.shape)
    return nn.scatter_reduce(x, dim, spread, source, reduce, **options)


def _masked_scatter(x: Tensor, mask: Tensor, source: Tracer) -> Tensor:
    x, mask = np.broadcast_arrays(x, mask)
    padded = np.concatenate([creation.zeros(1, source.dtype), source.ravel()])
    return np.where(mask, padded[np.cumsum(mask).reshape(x.shape)], x)


def _diagonal_scatter(x: Tracer, source: Tracer, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    steps = creation.arange(source.shape[-1])
    key = ..., steps + max(-offset, 0), steps + max(offset, 0)
    return moveaxis(_put(moveaxis(x, (dim1, dim2), (-2, -1)), key, source), (-2, -1), (dim1, dim2))


def _strided(storage: Tracer, size: Sequence[Integer], stride: Sequence[Integer], offset: Integer | None = 0) -> Tensor:
    places = sum(
        (line * step for line, step in zip(creation.index_grid(size), stride)), 0 if offset is None else offset
    )
    return storage.ravel()[places]


def _variance_and_mean(
    x: Tensor, dim: Axes = None, correction: float | None = None, keepdim: bool = False
) -> list[Tensor]:
    variance = np.var(x, axes(x, dim), ddof=1 if correction is None else correction, keepdims=keepdim)
    return [variance, np.mean(x, axes(x, dim), keepdims=keepdim)]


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
        "view.dtype": lambda x, _, dtype: x.view(dtype),
        "scalar_tensor": as_tracer,
        "empty.memory_format": creation.zeros,
        "empty_strided empty_permuted": lambda size, layout, dtype: creation.zeros(size, dtype),
        "new_empty_strided": lambda x, size, stride, dtype: creation.zeros(size, dtype),
        "eye eye.m": creation.eye,
        "tril_indices": lambda rows, columns, offset=0, *, dtype: np.array(np.tril_indices(rows, offset, columns)),
        "triu_indices": lambda rows, columns, offset=0, *, dtype: np.array(np.triu_indices(rows, offset, columns)),
        "arange.start_step": creation.arange,
    }
)
"""They are told the type of the result."""


ARRAYS = table(
    {
        **same_name(np, "isnan isinf signbit logical_and logical_or logical_xor logical_not flip diagonal tril triu"),
        "alias clone _lazy_clone _to_copy lift lift_fresh lift_fresh_copy": lambda x: x,
        "detach pullback.stop_gradient": stop_gradient,
        "copy": lambda x, source, non_blocking=False: np.broadcast_to(source, x.shape),
        "where.self": np.where,
        "view _unsafe_view": np.reshape,
        "as_strided": _strided,
        "permute": np.transpose,
        "expand": _expand,
        "unsqueeze": np.expand_dims,
        "squeeze.dims": _squeeze,
        "repeat": np.tile,
        "split_with_sizes": _split,
        "unfold": lambda x, dim, size, step: np.lib.stride_tricks.sliding_window_view(x, size, dim)[
            _span(x, dim, step=step)
        ],
        "select.int index_select": lambda x, dim, index: x[at(x, dim, index)],
        "slice.Tensor": lambda x, *span: x[_span(x, *span)],
        "index.Tensor": lambda x, indices: x[_fancy(indices)],
        "gather": lambda x, dim, index, sparse_grad=False: x[cells(index, dim)],
        "masked_select": lambda x, mask: operator.getitem(*np.broadcast_arrays(x, mask)),
        "select_scatter": lambda x, source, dim, index: _put(x, at(x, dim, index), source),
        "slice_scatter": lambda x, source, *span: _put(x, _span(x, *span), source),
        "index_put": lambda x, indices, *update: _put(x, _fancy(indices), *update),
        "scatter.value": lambda x, dim, index, value: _put(x, cells(index, dim), value),
        "scatter.src": _scatter,
        "scatter_add": functools.partial(_scatter, accumulate=True),
        "scatter_reduce.two": nn.scatter_reduce,
        "index_reduce": _index_reduce,
        "masked_scatter": _masked_scatter,
        "diagonal_scatter": _diagonal_scatter,
        "var_mean.correction": _variance_and_mean,
        "mm bmm matmul": np.matmul,
        "_grouped_mm transformers.grouped_mm_fallback": _grouped_product,
        "addmm addmv": _addmm,
        "addbmm": lambda bias, x, y, **factors: _addmm(
            bias, np.moveaxis(x, 0, 1).reshape(x.shape[1], -1), y.reshape(-1, y.shape[2]), **factors
        ),
    }
)
