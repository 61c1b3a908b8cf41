"""Operators that give the same elements another shape or order, or repeat them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .. import tensor as tsr
from ..core.operators import Composite
from ..core.settings import Flag, Int, Ints, OptionalInt, OptionalInts
from ..core.value import Extent, Shape, Val
from ..tensor.affine import is_

INFER, REST, MERGE, SPLIT = -1, -2, -3, -4


def extent_at(shape: Shape, axis: Extent) -> Extent:
    """`shape[axis]` for an axis that may be known only at run time, or 1 if there is no such axis."""
    found: Extent = 1
    for candidate, n in enumerate(shape):
        found = tsr.choose(tsr.equal(axis, candidate), n, found)
    return found


def _quotient(whole: Sequence[Extent], part: Sequence[Extent]) -> Extent:
    """One product over another, or 0 over nothing. Factors cancel first, which keeps a static result static."""
    above, below = list(whole), []
    for n in part:
        if n in above:
            above.remove(n)
        else:
            below.append(n)
    divisor, static = tsr.product(below), tsr.product([n for n in above if isinstance(n, int)])
    if is_(divisor, 0):
        return 0
    if isinstance(divisor, int) and is_(static % divisor, 0):
        return tsr.product([static // divisor, *(n for n in above if isinstance(n, Val))])
    return tsr.product(above) // divisor


def resolve_shape(shape: Shape, newshape: Sequence[Extent], allowzero: bool = False) -> Shape:
    """Replaces the special values of `newshape`. Those that are not known until run time may be 0, -1 or -3."""

    def require(holds: Val | bool) -> None:
        tsr.require(holds, "cannot reshape {} to {}", shape, newshape)

    extents: list[Extent] = []
    inferred: dict[int, Val | bool] = {}
    passed: list[Extent] = []  # old extents that no entry has used, and the new ones that take their place
    stated: list[Extent] = []
    entries, cursor = iter(newshape), 0
    for entry in entries:
        under = extent_at(shape, cursor)
        if is_(entry, REST) and isinstance(cursor, int):
            extents += shape[cursor:]
            cursor = len(shape)
        elif is_(entry, SPLIT):
            a, b = next(entries, REST), next(entries, REST)
            require((cursor < len(shape)) & (a >= INFER) & (b >= INFER) & (a + b > 2 * INFER))
            extents += (_quotient([under], [other]) if is_(n, INFER) else n for n, other in ((a, b), (b, a)))
            require(tsr.equal(extents[-2] * extents[-1], under))
            cursor += 1
        else:
            infers = inferred[len(extents)] = tsr.equal(entry, INFER)
            merges = tsr.equal(entry, MERGE)
            reads = merges | (not allowzero and tsr.equal(entry, 0))
            extents.append(tsr.choose(reads, under * tsr.choose(merges, extent_at(shape, cursor + 1), 1), entry))
            passed.append(tsr.choose(reads, 1, under))
            stated.append(tsr.choose(reads | infers, 1, entry))
            cursor += tsr.choose(merges, 2, 1)
            require(((entry >= INFER) | merges) & ((cursor <= len(shape)) | (reads ^ True)))
    require(sum(tsr.choose(infers, 1, 0) for infers in inferred.values()) <= 1)
    rest = _quotient(passed + [tsr.choose(axis >= cursor, n, 1) for axis, n in enumerate(shape)], stated)
    resolved = tuple(tsr.choose(inferred.get(axis, False), rest, n) for axis, n in enumerate(extents))
    require(tsr.equal(tsr.product(resolved), tsr.product(shape)))
    return resolved


class ReshapeOp(Composite):
    """The same elements in row-major order, in the shape `newshape`, which is read along with the old shape.

    In it, 0 copies an extent (unless `allowzero`), -1 is whatever makes the sizes match, -2 copies all remaining
    extents, -3 merges two, and -4 splits one into the next two entries.
    """

    name = "graph.reshape"
    newshape = Ints()
    allowzero = Flag(False)

    def expand(self, x: Val) -> Val:
        return tsr.reshape(x, resolve_shape(x.shape, self.newshape, self.allowzero))


class ReverseReshapeOp(Composite):
    """As `reshape`, with the special values read from right to left."""

    name = "graph.contrib_reverse_reshape"
    newshape = Ints()

    def expand(self, x: Val) -> Val:
        return tsr.reshape(x, resolve_shape(x.shape[::-1], self.newshape[::-1])[::-1])


class ReshapeLikeOp(Composite):
    """Replaces the axes `lhs_begin:lhs_end` of `x` by the axes `rhs_begin:rhs_end` of `like`: by default all by all."""

    name = "graph.reshape_like"
    lhs_begin, lhs_end, rhs_begin, rhs_end = Int(0), OptionalInt(), Int(0), OptionalInt()

    def expand(self, x: Val, like: Val) -> Val:
        shape = list(x.shape)
        shape[self.lhs_begin : self.lhs_end] = like.shape[self.rhs_begin : self.rhs_end]
        return tsr.reshape(x, shape)


class BatchFlattenOp(Composite):
    """Merges all axes but the first."""

    name = "graph.batch_flatten"

    def expand(self, x: Val) -> Val:
        return tsr.reshape(x, [x.shape[tsr.normalize_axis(0, x.ndim)], tsr.product(x.shape[1:])])


def squeeze(x: Val, axes: Sequence[int]) -> Val:
    for axis in reversed(tsr.normalize_axes(axes, x.ndim)):
        tsr.require(tsr.equal(x.shape[axis], 1), "axis {} has the extent {}, not 1", axis, x.shape[axis])
        x = tsr.pick(x, axis, 0)
    return x


class SqueezeOp(Composite):
    """Drops axes of extent 1: those listed, or else all, which takes a static shape."""

    name = "graph.squeeze"
    axis = OptionalInts()

    def expand(self, x: Val) -> Val:
        if self.axis is not None:
            return squeeze(x, self.axis)
        tsr.require(None not in x.static_shape, "the shape {} is not static, so the axes must be listed", x.shape)
        return squeeze(x, [axis for axis, n in enumerate(x.shape) if n == 1])


class ExpandDimsOp(Composite):
    """Inserts `num_newaxis` axes of extent 1 at `axis`."""

    name = "graph.expand_dims"
    axis, num_newaxis = Int(), Int(1)

    def expand(self, x: Val) -> Val:
        require_axis_count(self.num_newaxis)
        first = tsr.normalize_axis(self.axis, x.ndim + 1)
        return tsr.expand_dims(x, range(first, first + self.num_newaxis))


def require_axis_count(count: int) -> None:
    tsr.require(0 <= count <= tsr.LARGEST_RANK, "expected 0 to {} new axes, found {}", tsr.LARGEST_RANK, count)


class TransposeOp(Composite):
    """Axis `i` of the result is axis `axes[i]` of `x`. By default the axes are reversed."""

    name = "graph.transpose"
    axes = OptionalInts()

    def expand(self, x: Val) -> Val:
        return tsr.transpose(x, range(x.ndim)[::-1] if self.axes is None else self.axes)


class ReverseOp(Composite):
    """Reverses the order of the elements along `axis`: by default, along every axis."""

    name = "graph.reverse"
    axis = OptionalInts()

    def expand(self, x: Val) -> Val:
        return tsr.flip(x, self.axis)


class BroadcastToOp(Composite):
    """Repeats missing axes and those of extent 1 to fill `shape`."""

    name = "graph.broadcast_to"
    shape = Ints()

    def expand(self, x: Val) -> Val:
        return tsr.broadcast_to(x, self.shape)


class BroadcastToLikeOp(Composite):
    """Broadcasts `x` to the shape of `like`."""

    name = "graph.broadcast_to_like"

    def expand(self, x: Val, like: Val) -> Val:
        return tsr.broadcast_to(x, like.shape)


class CollapseSumToOp(Composite):
    """Undoes a broadcast: sums `x` down to `shape`."""

    name = "graph.collapse_sum_to"
    shape = Ints()

    def expand(self, x: Val) -> Val:
        return tsr.collapse(x, self.shape)


class CollapseSumLikeOp(Composite):
    """Undoes a broadcast: sums `x` down to the shape of `like`."""

    name = "graph.collapse_sum_like"

    def expand(self, x: Val, like: Val) -> Val:
        return tsr.collapse(x, like.shape)


def tile(x: Val, reps: Sequence[Extent]) -> Val:
    x = tsr.expand_dims(x, range(len(reps) - x.ndim))
    pairs = list(zip((1,) * (x.ndim - len(reps)) + tuple(reps), x.shape))
    copies = tsr.spread(x, range(1, 2 * x.ndim, 2), [n for pair in pairs for n in pair])
    return tsr.reshape(copies, [times * n for times, n in pairs])


class TileOp(Composite):
    """Lays `reps[i]` copies of `x` along each axis, counted from the last, as `np.tile`."""

    name = "graph.tile"
    reps = Ints()

    def expand(self, x: Val) -> Val:
        return tile(x, self.reps)


class RepeatOp(Composite):
    """Repeats each element `repeats` times along `axis`."""

    name = "graph.repeat"
    repeats, axis = Int(), Int()

    def expand(self, x: Val) -> Val:
        axis = tsr.normalize_axis(self.axis, x.ndim)
        shape = (*x.shape[: axis + 1], self.repeats, *x.shape[axis + 1 :])
        copies = tsr.view(x, shape, lambda *i: i[: axis + 1] + i[axis + 2 :])
        return tsr.reshape(copies, tsr.replaced(x.shape, axis, x.shape[axis] * self.repeats))


class DiagonalOp(Composite):
    """The elements whose index along `axis2` exceeds that along `axis1` by `offset`, as the last axis."""

    name = "graph.diagonal"
    offset, axis1, axis2 = Int(0), Int(0), Int(1)

    def expand(self, x: Val) -> Val:
        pair = tsr.normalize_axes([self.axis1, self.axis2], x.ndim)
        x = tsr.transpose(x, [*(axis for axis in range(x.ndim) if axis not in pair), self.axis1, self.axis2])
        row, column = max(-self.offset, 0), max(self.offset, 0)
        length = tsr.larger(tsr.smaller(x.shape[-2] - row, x.shape[-1] - column), 0)
        return tsr.view(x, [*x.shape[:-2], length], lambda *i: (*i[:-1], i[-1] + row, i[-1] + column))


class SlidingWindowOp(Composite):
    """Windows over the axes from `axis` on. Those axes then count the windows, and new last axes run within one."""

    name = "graph.sliding_window"
    axis, window_shape, strides = Int(), Ints(), Ints()

    def expand(self, x: Val) -> Val:
        first = tsr.normalize_axis(self.axis, x.ndim)
        valid = len(self.window_shape) == len(self.strides) == x.ndim - first and min(self.strides) > 0
        tsr.require(valid, "expected a window extent and a positive stride for each of {} axes", x.ndim - first)
        counts = []
        for n, window, stride in zip(x.shape[first:], self.window_shape, self.strides):
            tsr.require(n >= window, "a window of {} does not fit in the shape {}", self.window_shape, x.shape)
            counts.append((n - window) // stride + 1)

        def source(*i: Any) -> list[Any]:
            return [*i[:first], *(j * stride + k for j, stride, k in zip(i[first:], self.strides, i[x.ndim :]))]

        return tsr.view(x, [*x.shape[:first], *counts, *self.window_shape], source)
