"""Operators that join tensors, cut them up, or put something around or between their elements."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from .. import tensor as tsr
from ..core.operators import Composite
from ..core.settings import Float, Int, IntRows, Ints, Text
from ..core.value import Extent, Val
from .creation import require_scalar
from .gathering import take

PAD_MODES = ("constant", "edge", "reflect", "symmetric", "wrap")


class ConcatenateOp(Composite):
    """Joins its operands along an axis that they have."""

    name = "graph.concatenate"
    axis = Int(0)

    def expand(self, first: Val, *others: Val) -> Val:
        return tsr.concatenate([first, *others], tsr.normalize_axis(self.axis, first.ndim))


class StackOp(Composite):
    """Joins operands of one shape along a new axis."""

    name = "graph.stack"
    axis = Int(0)

    def expand(self, first: Val, *others: Val) -> Val:
        for x in others:
            tsr.same_shape(first.shape, x.shape, "cannot stack the shapes {} and {}")
        axis = tsr.normalize_axis(self.axis, first.ndim + 1)
        return tsr.concatenate([tsr.expand_dims(x, [axis]) for x in (first, *others)], axis)


class SplitOp(Composite):
    """Cuts `x` along `axis` into pieces of the given `sizes`. Those given as -1 share what is left equally."""

    name = "graph.split"
    sizes, axis = Ints(), Int(0)

    def expand(self, x: Val) -> list[Val]:
        axis, sharers = tsr.normalize_axis(self.axis, x.ndim), self.sizes.count(-1)
        tsr.require(min(self.sizes, default=-2) >= -1, "expected sizes of -1 or more, found {}", self.sizes)
        left = x.shape[axis] - (sum(self.sizes) + sharers)
        fits = (left >= 0) & tsr.equal(left % sharers if sharers else left, 0)
        tsr.require(fits, "cannot split an extent of {} into the sizes {}", x.shape[axis], self.sizes)
        sizes = [left // sharers if size == -1 else size for size in self.sizes]
        return [tsr.narrow(x, axis, start, size) for start, size in zip(accumulate(sizes, initial=0), sizes)]


class RollOp(Composite):
    """Moves the elements `shift` places along `axis`. Those that fall off one end come in at the other."""

    name = "graph.roll"
    axis = Int()

    def expand(self, x: Val, shift: Val) -> Val:
        axis = tsr.normalize_axis(self.axis, x.ndim)
        tsr.extent(shift)
        n = x.shape[axis]
        moved = tsr.extent(x.builder.scalar(shift) % n)
        pieces = [tsr.narrow(x, axis, n - moved, moved), tsr.narrow(x, axis, 0, n - moved)]
        return tsr.with_shape(tsr.concatenate(pieces, axis), x.shape)


def _folded_back(position: Val, n: Extent, mode: str) -> Val:
    """The element that a position outside `range(n)` repeats."""
    if mode == "edge":
        return tsr.maximum(tsr.minimum(position, n - 1), 0)
    if mode == "wrap":
        return position % n
    period = 2 * n - 2 if mode == "reflect" else 2 * n
    return tsr.minimum(position % period, (period if mode == "reflect" else period - 1) - position % period)


def pad(x: Val, widths: Sequence[Sequence[Extent]], mode: str = "constant", fill: Val | None = None) -> Val:
    """`widths` has a pair for each axis: how many elements come before it and after. A negative width crops."""
    valid = len(widths) == x.ndim and all(len(pair) == 2 for pair in widths)
    tsr.require(valid, "expected a pair of widths for each of {} axes, found {}", x.ndim, widths)
    for axis, pair in enumerate(widths):
        before, after = (tsr.larger(-width, 0) for width in pair)
        tsr.require(before + after <= x.shape[axis], "the widths {} crop more than the shape {}", widths, x.shape)
        x = tsr.narrow(x, axis, before, x.shape[axis] - before - after)
    low, high = ([tsr.larger(pair[side], 0) for pair in widths] for side in (0, 1))
    if mode == "constant":
        return _surround(x, low, high, x.builder.constant(0, x.dtype) if fill is None else fill)
    for axis, (n, before, after) in enumerate(zip(x.shape, low, high)):
        if before == after == 0:
            continue
        tsr.require((n > 0) | tsr.equal(before + after, 0), "cannot extend the empty axis {}", axis)
        outside = tsr.iota(x.builder, [before]) - before, tsr.iota(x.builder, [after]) + n
        head, tail = (take(x, _folded_back(positions, n, mode), axis) for positions in outside)
        x = tsr.concatenate([head, x, tail], axis)
    return x


def _surround(x: Val, low: list[Any], high: list[Any], fill: Val) -> Val:
    tsr.require_kind("fcib", x, require_scalar(fill, "the value to pad with"))
    if all(isinstance(width, int) for width in low + high):
        return tsr.pad(x, low, high, fill)
    canvas = tsr.broadcast(fill, [before + n + after for before, n, after in zip(low, x.shape, high)])
    return tsr.set_at(canvas, lambda *i: [j + before for j, before in zip(i, low)], x)


class PadOp(Composite):
    """`np.pad`, with a pair of widths for each axis. A negative width crops. The constant is `fill`, or zero."""

    name = "graph.pad"
    pad_width = IntRows()
    pad_mode = Text("constant", PAD_MODES)

    def expand(self, x: Val, fill: Val | None = None) -> Val:
        return pad(x, self.pad_width, self.pad_mode, fill)


class DilateOp(Composite):
    """Spaces the elements `strides` apart, with `dilation_value` between them."""

    name = "graph.dilate"
    strides, dilation_value = Ints(), Float(0.0)

    def expand(self, x: Val) -> Val:
        valid = len(self.strides) == x.ndim and min(self.strides, default=1) > 0
        tsr.require(valid, "expected {} positive strides, found {}", x.ndim, self.strides)
        shape = [tsr.larger((n - 1) * stride + 1, 0) for n, stride in zip(x.shape, self.strides)]
        canvas = x.builder.full(shape, self.dilation_value, x.dtype)
        return tsr.set_at(canvas, lambda *i: [j * stride for j, stride in zip(i, self.strides)], x)
