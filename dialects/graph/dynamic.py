"""Operators that take as an operand what their twins take as an attribute.

A shape is a vector of integers with a static length. If it is constant, the expansion is that of the twin.
"""

from __future__ import annotations

from collections.abc import Sequence

from .. import tensor as tsr
from ..core.errors import BadType
from ..core.operators import Composite
from ..core.settings import ElementType, Flag, Int, Text
from ..core.types import I64
from ..core.value import Extent, Val
from .creation import require_scalar
from .gathering import one_hot, sparse_to_dense
from .indexing import read, strided_key
from .joining import PAD_MODES, pad
from .shapes import REST, SPLIT, extent_at, require_axis_count, resolve_shape, tile
from .sorting import Top


def _number(x: Val) -> Extent:
    """An integer scalar, which may also come as a vector of one."""
    return tsr.extent(tsr.pick(x, 0, 0) if x.static_shape == (1,) else x)


def _axis(axis: Extent, rank: int) -> Extent:
    tsr.require((axis >= -rank) & (axis < rank), "axis {} is out of range for rank {}", axis, rank)
    return tsr.choose(axis < 0, axis + rank, axis)


class DynReshapeOp(Composite):
    """`reshape`, with the special values 0, -1 and -3."""

    name = "graph.dyn_reshape"
    allowzero = Flag(False)

    def expand(self, x: Val, newshape: Val) -> Val:
        entries = tsr.from_vector(newshape)
        # These two change the rank. Refusing them when they are constant too keeps folding from changing the meaning.
        tsr.require(REST not in entries and SPLIT not in entries, "cannot reshape {} to {}", x.shape, entries)
        return tsr.reshape(x, resolve_shape(x.shape, entries, self.allowzero))


class DynZerosOp(Composite):
    """Zeros of the given shape."""

    name = "graph.dyn_zeros"
    dtype = ElementType()

    def expand(self, shape: Val) -> Val:
        return shape.builder.full(tsr.from_vector(shape), 0, self.dtype)


class DynOnesOp(Composite):
    """Ones of the given shape."""

    name = "graph.dyn_ones"
    dtype = ElementType()

    def expand(self, shape: Val) -> Val:
        return shape.builder.full(tsr.from_vector(shape), 1, self.dtype)


class DynFullOp(Composite):
    """The given shape filled with a scalar."""

    name = "graph.dyn_full"

    def expand(self, fill: Val, shape: Val) -> Val:
        return tsr.broadcast(require_scalar(fill, "the fill value"), tsr.from_vector(shape))


class DynBroadcastToOp(Composite):
    """`broadcast_to` the given shape."""

    name = "graph.dyn_broadcast_to"

    def expand(self, x: Val, shape: Val) -> Val:
        return tsr.broadcast_to(x, tsr.from_vector(shape))


class DynTileOp(Composite):
    """`tile` with the given numbers of copies. Floats are truncated."""

    name = "graph.dyn_tile"

    def expand(self, x: Val, reps: Val) -> Val:
        return tile(x, tsr.from_vector(reps.astype(I64)))


class DynExpandDimsOp(Composite):
    """`expand_dims` at the given axis."""

    name = "graph.dyn_expand_dims"
    num_newaxis = Int(1)

    def expand(self, x: Val, axis: Val) -> Val:
        require_axis_count(count := self.num_newaxis)
        first = _axis(_number(axis), x.ndim + 1)
        sources = [
            tsr.choose(i < first, i, tsr.choose(i < first + count, -1, i - count)) for i in range(x.ndim + count)
        ]
        return tsr.reshape(x, [extent_at(x.shape, source) for source in sources])


class DynSqueezeOp(Composite):
    """`squeeze` of the given axes."""

    name = "graph.dyn_squeeze"

    def expand(self, x: Val, axes: Val) -> Val:
        listed = tsr.from_vector(axes)
        dropped = [_axis(axis, x.ndim) for axis in listed]
        tsr.require(len(dropped) <= x.ndim, "cannot drop {} of {} axes", len(dropped), x.ndim)
        shape: list[Extent] = [1] * (x.ndim - len(dropped))
        place: Extent = 0
        for axis, n in enumerate(x.shape):
            mentions = sum(tsr.choose(tsr.equal(axis, other), 1, 0) for other in dropped)
            kept = tsr.equal(mentions, 0)
            valid = kept | (tsr.equal(mentions, 1) & tsr.equal(n, 1))
            tsr.require(valid, "cannot drop the axes {} of the shape {}", listed, x.shape)
            shape = [tsr.choose(kept & tsr.equal(place, i), n, m) for i, m in enumerate(shape)]
            place += 1 - mentions
        return tsr.reshape(x, shape)


class DynStridedSliceOp(Composite):
    """`strided_slice` of the leading axes, with the given vectors."""

    name = "graph.dyn_strided_slice"
    slice_mode = Text("end", ["end", "size"])

    def expand(self, x: Val, begin: Val, end: Val, strides: Val) -> Val:
        bounds = tsr.from_vector(begin), tsr.from_vector(end), tsr.from_vector(strides)
        return read(x, strided_key(x, *bounds, self.slice_mode))


class DynPadOp(Composite):
    """`pad` with the given widths, a row of two for each axis."""

    name = "graph.dyn_pad"
    pad_mode = Text("constant", PAD_MODES)

    def expand(self, x: Val, pad_width: Val, fill: Val | None = None) -> Val:
        if pad_width.static_shape != (x.ndim, 2):
            raise BadType(f"expected widths of the shape [{x.ndim}, 2], found {pad_width.type}")
        return pad(x, [tsr.from_vector(tsr.pick(pad_width, 0, axis)) for axis in range(x.ndim)], self.pad_mode, fill)


class DynOneHotOp(Composite):
    """`one_hot` with the given depth."""

    name = "graph.dyn_one_hot"
    axis = Int(-1)

    def expand(self, indices: Val, on: Val, off: Val, depth: Val) -> Val:
        return one_hot(indices, on, off, _number(depth), self.axis)


class DynSparseToDenseOp(Composite):
    """`sparse_to_dense` into the given shape."""

    name = "graph.dyn_sparse_to_dense"

    def expand(self, indices: Val, values: Val, default: Val, output_shape: Val) -> Val:
        return sparse_to_dense(indices, values, default, tsr.from_vector(output_shape))


class DynTopkOp(Top):
    """`topk` with the given `k`."""

    name = "graph.dyn_topk"

    def expand(self, x: Val, k: Val) -> Sequence[Val]:
        return self.top(x, _number(k))
