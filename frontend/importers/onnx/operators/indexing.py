"""Reading and writing at positions that are data."""

from __future__ import annotations

import numpy as np

from .....dialects import graph
from .....dialects.core.errors import Unsupported
from .....dialects.core.types import I64
from ....nn.scattering import combined_at
from ....numpy.common import along, axis_of
from ....numpy.creation import arange, index_grid
from ....numpy.typing import Tensor
from ....tracing.tracer import apply
from ..extents import scalar
from ..registry import choice, operator, operators

operators(
    Compress=lambda x, condition, axis=None: np.compress(condition, x, axis),
    GatherElements=lambda x, indices, axis=0: apply(graph.GatherOp.of(axis=axis), x, indices),
    NonZero=lambda x: np.argwhere(x).T,
)


@operator("Gather")
def gather(x: Tensor, indices: Tensor, *, axis: int = 0) -> Tensor:
    return x[along(axis_of(axis, x.ndim), indices if indices.ndim else scalar(indices))]


def _coordinates(indices: Tensor) -> list[Tensor]:
    if not isinstance(count := indices.shape[-1], int):
        raise Unsupported("the last extent of the indices must be static")
    return [indices[..., i] for i in range(count)]


@operator("GatherND")
def gather_nd(x: Tensor, indices: Tensor, *, batch_dims: int = 0) -> Tensor:
    key = (*index_grid(indices.shape[:-1])[:batch_dims], *_coordinates(indices))
    return np.broadcast_to(x[key], (*indices.shape[:-1], *x.shape[len(key) :]))


def _scatter(x: Tensor, key: tuple[Tensor, ...], updates: Tensor, reduction: str) -> Tensor:
    if reduction != "none":
        combinations = {"add": np.add, "mul": np.multiply, "max": np.maximum, "min": np.minimum}
        return combined_at(x, key, updates, choice("reduction", reduction, combinations))
    x = x.copy()
    x[key] = updates
    return x


@operator("ScatterElements", "Scatter")
def scatter_elements(x: Tensor, indices: Tensor, updates: Tensor, *, axis: int = 0, reduction: str = "none") -> Tensor:
    key = index_grid(indices.shape)
    key[axis_of(axis, x.ndim)] = indices
    return _scatter(x, tuple(key), updates, reduction)


@operator("ScatterND")
def scatter_nd(x: Tensor, indices: Tensor, updates: Tensor, *, reduction: str = "none") -> Tensor:
    return _scatter(x, tuple(_coordinates(indices)), updates, reduction)


@operator("TensorScatter")
def tensor_scatter(
    cache: Tensor, update: Tensor, starts: Tensor | None = None, *, axis: int = -2, mode: str = "linear"
) -> Tensor:
    key = index_grid(update.shape)
    if starts is not None:
        key[axis] = key[axis] + starts[key[0]]
    if choice("mode", mode, {"linear": False, "circular": True}):
        key[axis] = key[axis] % cache.shape[axis]
    return _scatter(cache, tuple(key), update, "none")


@operator("OneHot", settings=[1])
def one_hot(indices: Tensor, depth: Tensor, values: Tensor, *, axis: int = -1) -> Tensor:
    count, labels = scalar(depth.astype(I64)), indices.astype(I64)[..., None]
    hot = np.where(labels < 0, labels + count, labels) == arange(count)
    return np.moveaxis(np.where(hot, values[1], values[0]), -1, axis)


@operator("TopK")
def top_k(x: Tensor, k: Tensor | int, *, axis: int = -1, largest: int = 1, sorted: int = 1) -> tuple[Tensor, Tensor]:
    if isinstance(count := scalar(k), int):
        return apply(graph.TopkOp.of(k=count, axis=axis, is_ascend=not largest), x)
    return apply(graph.DynTopkOp.of(axis=axis, is_ascend=not largest), x, count)


@operator("ReverseSequence")
def reverse_sequence(x: Tensor, lengths: Tensor, *, batch_axis: int = 1, time_axis: int = 0) -> Tensor:
    key = index_grid(x.shape[:2])
    time, length = key[time_axis], lengths[key[batch_axis]]
    key[time_axis] = np.where(time < length, length - 1 - time, time)
    return x[tuple(key)]
