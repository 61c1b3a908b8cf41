"""`gather` and `scatter`: blocks of one size, each at a start that is data."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from ....dialects import tensor as tsr
from ....dialects.core.types import BOOL
from ....dialects.core.value import Extent, Val
from ....dialects.syntax.verbatim import fields
from ..site import Site, means
from .reductions import sole_operation, step_of
from .shapes import as_position, block_at, clamped, offset_by, static_shape

GATHER = "offset_dims collapsed_slice_dims start_index_map operand_batching_dims start_indices_batching_dims"
SCATTER = "update_window_dims inserted_window_dims scatter_dims_to_operand_dims input_batching_dims"
SCATTER += " scatter_indices_batching_dims"


class Blocks:
    """Both operations in one form, in which the blocks are a tensor of the shape `[*points, *sizes]`."""

    def __init__(self, site: Site, key: str, names: str, x: Val, indices: Val, rank: int) -> None:
        """`rank` is that of the gathered result, or of the updates."""
        numbers, self.shape = fields(site.setting(key)), static_shape(x)
        inner, dropped, indexed, batched, partners = (numbers.get(name, []) for name in names.split())
        (vector_axis,) = numbers.get("index_vector_dim", [0])
        indices = as_position(indices)
        vectors = tsr.move_axis(
            tsr.expand_dims(indices, [-1]) if vector_axis == indices.ndim else indices, vector_axis, -1
        )
        self.points = static_shape(vectors)[:-1]
        self.starts = {axis: tsr.pick(vectors, -1, i) for i, axis in enumerate(indexed)}
        self.batched = {
            axis: tsr.iota(site.builder, self.points, partner - (partner > vector_axis))
            for axis, partner in zip(batched, partners, strict=True)
        }
        self.kept = [axis for axis in range(x.ndim) if axis not in (*dropped, *batched)]
        self.order = [*(axis for axis in range(rank) if axis not in inner), *inner]
        """The axes of the result or the updates: those of the points, then those of a block."""

    def clamped_starts(self, sizes: Sequence[int]) -> dict[int, Val]:
        return {axis: clamped(x, self.shape[axis] - sizes[axis]) for axis, x in self.starts.items()} | self.batched

    def fits(self, sizes: Sequence[int], everywhere: Val) -> Val:
        inside = ((x >= 0) & (x <= self.shape[axis] - sizes[axis]) for axis, x in self.starts.items())
        return reduce(tsr.and_, inside, everywhere)

    def start_of(self, sizes: Sequence[int], point: Sequence[Val] = ()) -> list[Extent]:
        starts = {axis: tsr.view(x, [], lambda: point) for axis, x in self.clamped_starts(sizes).items()}
        return [starts.get(axis, 0) for axis in range(len(sizes))]

    def selection(self, sizes: Sequence[int], zero: Val) -> tuple[list[int], list[Val]]:
        """The axes with those first of which a block is only a part, and an index for each of those."""
        starts = self.clamped_starts(sizes)
        picked = [axis for axis, n in enumerate(self.shape) if axis in starts or sizes[axis] != n] or [0]
        shape, rank, indices = [*self.points, *(sizes[axis] for axis in picked)], len(self.points), []
        for i, axis in enumerate(picked):
            index = tsr.spread(tsr.broadcast(starts.get(axis, zero), self.points), range(rank), shape)
            indices.append(index if sizes[axis] == 1 else index + tsr.iota(zero.builder, shape, rank + i))
        return [*picked, *(axis for axis in range(len(sizes)) if axis not in picked)], indices


def _inverse(order: Sequence[int]) -> list[int]:
    return [order.index(axis) for axis in range(len(order))]


def _with_last_axes(x: Val, order: Sequence[int]) -> Val:
    first = x.ndim - len(order)
    return tsr.transpose(x, [*range(first), *(first + axis for axis in order)])


@means("stablehlo", "gather")
def _gather(site: Site, x: Val, indices: Val) -> Val:
    blocks, sizes = (
        Blocks(site, "dimension_numbers", GATHER, x, indices, len(site.shape())),
        site.integers("slice_sizes"),
    )
    if 0 in site.shape():
        return site.builder.full(site.shape(), 0, x.dtype)
    if not x.ndim or not blocks.points:
        found = tsr.broadcast(block_at(x, blocks.start_of(sizes), sizes), [*blocks.points, *sizes])
    else:
        axes, selected = blocks.selection(sizes, site.builder.scalar(0))
        found = _with_last_axes(tsr.gather(tsr.transpose(x, axes), *selected), _inverse(axes))
    found = tsr.reshape(found, [*blocks.points, *(sizes[axis] for axis in blocks.kept)])
    return tsr.transpose(found, _inverse(blocks.order))


@means("stablehlo", "scatter")
def _scatter(site: Site, *operands: Val) -> Sequence[Val]:
    """A block that does not lie wholly inside is dropped."""
    builder, body, count = site.builder, site.body, len(site.op.results)
    inputs, indices, given = operands[:count], operands[count], operands[count + 1 :]
    if 0 in (*inputs[0].shape, *given[0].shape):
        return inputs
    blocks = Blocks(site, "scatter_dimension_numbers", SCATTER, inputs[0], indices, given[0].ndim)
    updates = [tsr.transpose(update, blocks.order) for update in given]
    own = dict(zip(blocks.kept, static_shape(updates[0])[len(blocks.points) :], strict=True))
    sizes = [own.get(axis, 1) for axis in range(inputs[0].ndim)]
    updates = [tsr.reshape(update, [*blocks.points, *sizes]) for update in updates]
    fits = blocks.fits(sizes, builder.full(blocks.points, True, BOOL))
    adds = sole_operation(body) == "add" and inputs[0].dtype != BOOL
    replaces = body.last_op is not None and tuple(body.last_op.operands) == body.args[count:]
    if blocks.points and sizes and (adds or replaces):
        axes, selected = blocks.selection(sizes, builder.scalar(0))
        write = _add_blocks if adds else _set_blocks
        written = [
            write(tsr.transpose(x, axes), _with_last_axes(y, axes), selected, fits) for x, y in zip(inputs, updates)
        ]
        return [tsr.transpose(site.result.wrap(x) if adds else x, _inverse(axes)) for x in written]

    def one_by_one(current: Sequence[Val], *point: Val) -> Sequence[Val]:
        if len(point) < len(blocks.points):
            return builder.for_(0, blocks.points[len(point)], lambda i, *x: one_by_one(x, *point, i), current)
        start, inside = blocks.start_of(sizes, point), tsr.view(fits, [], lambda: point)
        old = [block_at(x, start, sizes) for x in current]
        new = step_of(site, body)(*old, *(tsr.view(y, sizes, lambda *i: (*point, *i)) for y in updates))
        return [tsr.set_at(x, offset_by(start), tsr.select(inside, b, a)) for x, a, b in zip(current, old, new)]

    return one_by_one(inputs)


def _add_blocks(x: Val, updates: Val, indices: Sequence[Val], fits: Val) -> Val:
    return tsr.scatter_add(x, tsr.select(tsr.spread(fits, range(fits.ndim), updates.shape), updates, 0), *indices)


def _set_blocks(x: Val, updates: Val, indices: Sequence[Val], fits: Val) -> Val:
    """Those that do not fit go to a spare row."""
    (first, *others), rows = indices, x.shape[0]
    first = tsr.select(tsr.spread(fits, range(fits.ndim), first.shape), first, rows)
    roomy = tsr.pad(x, [0] * x.ndim, [1] + [0] * (x.ndim - 1))
    return tsr.narrow(tsr.scatter(roomy, updates, first, *others), 0, 0, rows)
