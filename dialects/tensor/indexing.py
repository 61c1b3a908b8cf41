"""Reading and writing at positions that are data.

There is one tensor of indices for each leading axis of the indexed tensor, and all of them have one shape.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from ..core.access import COSTLY, Access, Address, AnyShape, Expression, Input, Measured, Store
from ..core.elements import element_of
from ..core.errors import BadIndex
from ..core.lanes import Batch, Lanes, with_lane_numbers
from ..core.operators import Cotangents, Primitive
from ..core.types import I64, Array, DType
from ..core.value import Extent, Shape, Val
from .affine import is_
from .bounds import known_bounds
from .elementwise import best_known, eq, equal, require_kind, same_shape, select
from .extents import require
from .shapes import IotaOp, iota, reshape, spread, zeros_like
from .views import ViewOp

MOST_COMPARED_POINTS = 64
MOST_ROUNDED_ADDITIONS = 8
"""The gradient of a few reads of f16 or bf16 is added in place. That of more, as of an embedding, is summed in f32."""


def _bounds(index: Val) -> tuple[Extent, Extent]:
    """The least and greatest index, without reading more than need be."""
    if (inner := index.made_by(ViewOp)) and (source := inner[1][0]).ndim < index.ndim:
        positions, shape = inner[0].decode(inner[1][1:])
        whole = [[shape[dim] for dim in p.steps if is_(p.steps[dim], 1)] for p in positions] == [
            [n] for n in source.shape
        ]
        if whole and len({dim for p in positions for dim in p.steps}) == source.ndim:
            index = source
    if index.made_by(IotaOp):
        return 0, index.shape[0] - 1
    return index.min().astype(I64), index.max().astype(I64)


def require_indices(index: Val, axis: int, size: Extent, wrapped: bool = False) -> None:
    """If negative indices were `wrapped` by adding the size, the error reports them as they were before."""
    if isinstance(size, int) and (known := known_bounds(index)) and known.least >= 0 and known.most < size:
        return
    least, most = _bounds(index)
    for bound, holds in ((least - size if wrapped else least, least >= 0), (most, most < size)):
        message = "index {} is out of bounds for axis {} with size {}"
        require(holds | equal(index.size, 0), message, bound, axis, size, error=BadIndex)


def _require_selection(x: Val, indices: Sequence[Val]) -> None:
    require(0 < len(indices) <= x.ndim, "expected 1 to {} indices, found {}", x.ndim, len(indices), error=BadIndex)
    for axis, (index, size) in enumerate(zip(indices, x.shape)):
        require_kind("i", index)
        same_shape(indices[0].shape, index.shape)
        require_indices(index, axis, size)


def _selected_shape(x: Measured, indices: Sequence[Measured]) -> AnyShape:
    return best_known(*(index.shape for index in indices)) + x.shape[len(indices) :]


def _selected_place(point: Address, indices: Sequence[Input]) -> Address:
    rank = len(indices[0].shape)
    return (*(index[point[:rank]] for index in indices), *point[rank:])


class GatherOp(Primitive):
    """`x[indices]`. An index may not be negative."""

    name, access, addressed, cost = "tsr.gather", Access.GATHER, slice(1), COSTLY
    linear = True

    def infer(self, x: Val, *indices: Val) -> DType:
        _require_selection(x, indices)
        return x.dtype

    def shapes(self, x: Measured, *indices: Measured) -> list[AnyShape]:
        return [_selected_shape(x, indices)]

    def element(self, index: Address, x: Input, *indices: Input) -> Expression:
        return x[_selected_place(index, indices)]

    def reads_part(self) -> bool:
        return True

    def batch(self, size: Extent, x: Lanes, *indices: Lanes) -> Batch:
        points = [index.stacked(size) for index in indices]
        return self(x.value, *(with_lane_numbers(points) if x.batched else points))

    def evaluate(self, x: Array, *indices: Array) -> Array:
        return x[indices]

    def vjp(self, g: Val, y: Val, x: Val, *indices: Val) -> Cotangents:
        is_few = isinstance(count := indices[0].size, int) and count <= MOST_ROUNDED_ADDITIONS
        total = g.dtype if is_few else element_of(g.dtype).compute
        return scatter_add(zeros_like(x).astype(total), g.astype(total), *indices).astype(g.dtype)


class Scatter(Primitive):
    access, collides = Access.UPDATE, True
    combine: ClassVar[str | None] = None
    linear = True

    def infer(self, base: Val, update: Val, *indices: Val) -> DType:
        _require_selection(base, indices)
        same_shape(_selected_shape(base, indices), update.shape, "expected updates of the shape {}, found {}")
        return require_kind("fci" if self.combine else "fcib", base, update)

    def store(self, point: Address, base: Input, update: Input, *indices: Input) -> Store:
        return Store(_selected_place(point, indices), self.combine)

    def batch(self, size: Extent, *operands: Lanes) -> Batch:
        base, update, *points = (x.stacked(size) for x in operands)
        return self(base, update, *with_lane_numbers(points))


class ScatterAddOp(Scatter):
    """A copy of `base` after `base[indices] += update`, to which every duplicate contributes."""

    name, combine = "tsr.scatter_add", "add"

    def evaluate(self, base: Array, update: Array, *indices: Array) -> Array:
        result = base.copy()
        np.add.at(result, indices, update)
        return result

    def vjp(self, g: Val, y: Val, base: Val, update: Val, *indices: Val) -> Cotangents:
        return g, gather(g, *indices)


def _is_last(indices: Sequence[Val], shape: Shape) -> Val:
    """For each point, whether no later one has the same indices."""
    builder, points, count = indices[0].builder, indices[0].shape, indices[0].size
    if isinstance(count, int) and count <= MOST_COMPARED_POINTS:  # so that a few writes in a loop need no table
        overwrites = iota(builder, [count, count], 0) < iota(builder, [count, count], 1)
        for index in (reshape(index, [count]) for index in indices):
            overwrites = overwrites & eq(spread(index, [0], [count, count]), index)
        return reshape(~overwrites.max(1), points)
    turn = reshape(iota(builder, [count]), points)
    return eq(gather(scatter(builder.full(shape, 0, I64), turn, *indices), *indices), turn)


class ScatterOp(Scatter):
    """A copy of `base` after `base[indices] = update`. Among duplicates the last wins, and alone gets a gradient."""

    name = "tsr.scatter"

    def evaluate(self, base: Array, update: Array, *indices: Array) -> Array:
        result = base.copy()
        # Flat, contiguous indices: for others NumPy promises no order.
        flat = update.reshape(indices[0].size, *base.shape[len(indices) :]).copy()
        result[tuple(index.flatten() for index in indices)] = flat
        return result

    def vjp(self, g: Val, y: Val, base: Val, update: Val, *indices: Val) -> Cotangents:
        wins = spread(_is_last(indices, base.shape[: len(indices)]), range(indices[0].ndim), update.shape)
        written = select(wins, gather(g, *indices), 0)
        return scatter(g, zeros_like(update), *indices), written


gather, scatter, scatter_add = GatherOp.of(), ScatterOp.of(), ScatterAddOp.of()
