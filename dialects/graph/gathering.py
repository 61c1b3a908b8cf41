"""The named ways to read and write at positions that are data.

A negative index counts from the end, and one that is out of range is an error. Among duplicate indices the last write
wins, and alone gets a gradient.
"""

from __future__ import annotations

from collections.abc import Sequence

from .. import tensor as tsr
from ..core.elements import is_integer
from ..core.errors import BadType
from ..core.operators import Composite
from ..core.settings import Int, Ints, OptionalInt, Text
from ..core.types import I64
from ..core.value import Extent, Val
from .creation import require_scalar
from .indexing import read, wrapped, write


def take(x: Val, indices: Val, axis: int) -> Val:
    tsr.require_kind("i", indices)
    return read(x, [*[slice(None)] * tsr.normalize_axis(axis, x.ndim), indices])


def _batch_indices(x: Val, indices: Val, count: int) -> list[Val]:
    """Indices that pair each of the first `count` axes of `x` with the same axis of `indices`."""
    tsr.require(0 <= count <= min(x.ndim, indices.ndim), "the operands do not have {} batch axes", count)
    tsr.same_shape(x.shape[:count], indices.shape[:count], "the batch shapes {} and {} differ")
    return [tsr.iota(x.builder, indices.shape, axis) for axis in range(count)]


class TakeOp(Composite):
    """`np.take` along `axis`, or from the flattened tensor. The first `batch_dims` axes of both operands pair up.

    `mode` says what becomes of an index that is out of range. To "clip", every negative one is.
    """

    name = "graph.take"
    axis, batch_dims = OptionalInt(), Int(0)
    mode = Text("clip", ["clip", "wrap", "raise"])

    def expand(self, x: Val, indices: Val) -> Val:
        if self.axis is None:
            x = tsr.reshape(x, [x.size])
        axis, batch = tsr.normalize_axis(self.axis or 0, x.ndim), self.batch_dims
        tsr.require_kind("i", indices)
        indices, n = indices.astype(I64), x.shape[axis]
        if self.mode != "raise":
            indices = indices % n if self.mode == "wrap" else tsr.maximum(tsr.minimum(indices, n - 1), 0)
        if not batch:
            return take(x, indices, axis)
        tsr.require(batch <= axis, "axis {} is one of the {} batch axes", axis, batch)
        taken = read(x, [*_batch_indices(x, indices, batch), *[slice(None)] * (axis - batch), indices])
        for skipped in range(axis - batch):
            taken = tsr.move_axis(taken, indices.ndim + skipped, batch + skipped)
        return taken


def along_axis(x: Val, indices: Val, axis: int) -> list[Val]:
    """Indices for every axis of `x`: these along `axis`, and each element's own position along the others."""
    tsr.require(indices.ndim == x.ndim, "indices of the shape {} do not fit the shape {}", indices.shape, x.shape)
    axis = tsr.normalize_axis(axis, x.ndim)
    return [wrapped(x, a, indices) if a == axis else tsr.iota(x.builder, indices.shape, a) for a in range(x.ndim)]


class GatherOp(Composite):
    """`torch.gather`: for `axis = 1`, the result at `[i, j]` is `x[i, indices[i, j]]`."""

    name = "graph.gather"
    axis = Int()

    def expand(self, x: Val, indices: Val) -> Val:
        return tsr.gather(x, *along_axis(x, indices, self.axis))


class ScatterOp(Composite):
    """A copy of `x` with `updates`, of the shape of `indices`, where `gather` would read."""

    name = "graph.scatter"
    axis = Int()

    def expand(self, x: Val, indices: Val, updates: Val) -> Val:
        return tsr.scatter(x, updates, *along_axis(x, indices, self.axis))


class ScatterAddOp(Composite):
    """A copy of `x` with `updates`, of the shape of `indices`, added where `gather` would read."""

    name = "graph.scatter_add"
    axis = Int()

    def expand(self, x: Val, indices: Val, updates: Val) -> Val:
        return tsr.scatter_add(x, updates, *along_axis(x, indices, self.axis))


def _coordinates(indices: Val, axis: int = 0) -> list[Val]:
    count = indices.static_shape[axis] if indices.ndim else None
    if not count or not is_integer(indices.dtype):
        raise BadType(f"expected integers with a static, positive extent on axis {axis}, found {indices.type}")
    return [tsr.pick(indices, axis, i) for i in range(count)]


class GatherNdOp(Composite):
    """`x[indices[0], indices[1], ...]`, after `batch_dims` axes that pair up with the leading ones of each index."""

    name = "graph.gather_nd"
    batch_dims = Int(0)

    def expand(self, x: Val, indices: Val) -> Val:
        coordinates = _coordinates(indices)
        return read(x, [*_batch_indices(x, coordinates[0], self.batch_dims), *coordinates])


class ScatterNdOp(Composite):
    """A copy of `x` with `updates` written or added at `x[indices[0], indices[1], ...]`."""

    name = "graph.scatter_nd"
    mode = Text("update", ["update", "add"])

    def expand(self, x: Val, indices: Val, updates: Val) -> Val:
        return write(x, _coordinates(indices), updates, add=self.mode == "add")


def sparse_to_dense(indices: Val, values: Val, default: Val, shape: Sequence[Extent]) -> Val:
    tsr.require(indices.ndim <= 2, "expected indices of at most rank 2, found the shape {}", indices.shape)
    tsr.require_kind("i", indices)
    key = _coordinates(indices, 1) if indices.ndim == 2 else [indices]
    tsr.require(len(key) == len(shape), "expected {} coordinates for each value, found {}", len(shape), len(key))
    return write(tsr.broadcast(require_scalar(default, "the default"), shape), key, values)


class SparseToDenseOp(Composite):
    """A tensor filled with `default`, but for `values` at the positions that the rows of `indices` give."""

    name = "graph.sparse_to_dense"
    output_shape = Ints()

    def expand(self, indices: Val, values: Val, default: Val) -> Val:
        return sparse_to_dense(indices, values, default, self.output_shape)


def one_hot(indices: Val, on: Val, off: Val, depth: Extent, axis: int = -1) -> Val:
    tsr.require_kind("i", indices)
    axis = tsr.normalize_axis(axis, indices.ndim + 1)
    shape = (*indices.shape[:axis], depth, *indices.shape[axis:])
    hot = tsr.eq(tsr.iota(indices.builder, shape, axis), tsr.expand_dims(indices.astype(I64), [axis]))
    return tsr.select(hot, require_scalar(on, "the on value"), require_scalar(off, "the off value"))


class OneHotOp(Composite):
    """A new axis of extent `depth` that is `on` at each index and `off` elsewhere. Other indices give only `off`."""

    name = "graph.one_hot"
    depth, axis = Int(), Int(-1)

    def expand(self, indices: Val, on: Val, off: Val) -> Val:
        return one_hot(indices, on, off, self.depth, self.axis)
