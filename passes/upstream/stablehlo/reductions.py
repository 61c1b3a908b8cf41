"""Reductions, over axes and over windows. A body that is more than one known operation runs in a loop, in order."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from xdsl.ir import Block

from ....dialects import tensor as tsr
from ....dialects.core.elements import is_floating
from ....dialects.core.errors import Unsupported
from ....dialects.core.types import BOOL
from ....dialects.core.value import Val
from ....dialects.graph.reductions import ProdOp
from ....dialects.tensor.affine import Affine
from ..site import Site, means
from .shapes import padded, static_shape

MOST_UNROLLED_TAPS = 9
Step: TypeAlias = Callable[..., Sequence[Val]]
"""Takes the running values and then the next elements, and gives the next running values."""


def step_of(site: Site, body: Block) -> Step:
    """A body on scalars, for tensors of one shape."""
    if not site.importer.is_pointwise(body):
        raise Unsupported("its body may hold only element-wise operations, and calls of such functions")
    return lambda *x: [tsr.broadcast(y, x[0].shape) for y in site.importer.widened(body, x)]


def sole_operation(body: Block) -> str | None:
    """The name of the one operation, if the body does nothing but apply it to its two arguments."""
    *rest, last = body.ops
    if len(rest) == 1 and len(body.args) == 2 and set(rest[0].operands) == set(body.args):
        return rest[0].name.removeprefix("stablehlo.") if tuple(last.operands) == tuple(rest[0].results) else None
    return None


def fold(step: Step, inputs: Sequence[Val], starts: Sequence[Val], kept: int) -> Sequence[Val]:
    """Combines the elements along all axes but the first `kept`, in row-major order."""
    shape, taps = inputs[0].shape[:kept], inputs[0].static_shape[kept:]
    running: Sequence[Val] = [tsr.broadcast(start, shape) for start in starts]
    if not taps:
        return step(*running, *inputs)

    def trip(i: Val | int, *running: Val) -> Sequence[Val]:
        return fold(step, [tsr.pick(x, kept, i) for x in inputs], running, kept)

    if taps[0] is None or math.prod(n or 1 for n in taps) > MOST_UNROLLED_TAPS:
        return inputs[0].builder.for_(0, inputs[0].shape[kept], trip, running)
    for i in range(taps[0]):
        running = trip(i, *running)
    return running


def _reduced(site: Site, inputs: Sequence[Val], starts: Sequence[Val], kept: int) -> Sequence[Val]:
    x, axes, holder = inputs[0], tuple(range(kept, inputs[0].ndim)), site.result
    name, step = sole_operation(site.body), step_of(site, site.body)
    if x.dtype == BOOL:
        known = {**dict.fromkeys(["or", "add", "maximum"], tsr.MaxOp), **dict.fromkeys(["and", "minimum"], tsr.MinOp)}
    else:
        known = {"add": tsr.SumOp, "maximum": tsr.MaxOp, "minimum": tsr.MinOp}
    if name in known:
        total, identity = tsr.reduce(known[name], x, axes), known[name].identity(x.dtype)
    elif name == "multiply" and x.dtype != BOOL and axes:
        total, identity = ProdOp.of(axis=axes)(x), 1
    else:
        return fold(step, inputs, starts, kept)
    total = holder.wrap(total)
    return [total] if tsr.is_filled_with(starts[0], identity) else step(total, starts[0])


def _halves(operands: Sequence[Val]) -> tuple[Sequence[Val], Sequence[Val]]:
    return operands[: len(operands) // 2], operands[len(operands) // 2 :]


@means("stablehlo", "reduce")
def _reduce(site: Site, *operands: Val) -> Sequence[Val]:
    (inputs, starts), rank = _halves(operands), operands[0].ndim
    axes = tsr.normalize_axes(site.integers("dimensions"), rank)
    kept = [axis for axis in range(rank) if axis not in axes]
    return _reduced(site, [tsr.transpose(x, [*kept, *axes]) for x in inputs], starts, len(kept))


class Windows:
    def __init__(self, site: Site) -> None:
        self.sizes = site.integers("window_dimensions")
        ones, keys = [1] * len(self.sizes), ("window_strides", "base_dilations", "window_dilations")
        self.strides, self.steps, self.gaps = (site.integers(key, ones) for key in keys)
        widths = site.integers("padding", [0, 0] * len(ones))
        self.low, self.high = widths[::2], widths[1::2]
        self.axes = [axis for axis, size in enumerate(self.sizes) if size != 1]

    def of(self, x: Val, fill: Val) -> Val:
        """With an axis for the windows along each of its own, and then the taps."""
        x = padded(x, fill, self.low, self.high, self.steps)
        axes = zip(static_shape(x), self.sizes, self.strides, self.gaps, strict=True)
        counts = [max((n - (size - 1) * gap - 1) // stride + 1, 0) for n, size, stride, gap in axes]

        def index(*i: Affine) -> list[Affine]:
            taps = dict(zip(self.axes, i[x.ndim :]))
            return [i[axis] * self.strides[axis] + taps.get(axis, 0) * self.gaps[axis] for axis in range(x.ndim)]

        return tsr.view(x, [*counts, *(self.sizes[axis] for axis in self.axes)], index)

    def running_axis(self, x: Val) -> int | None:
        """The axis along which each window holds all elements up to its own, or from it on."""
        if len(self.axes) != 1 or {*self.strides, *self.steps, *self.gaps} != {1}:
            return None
        (axis,), widths = self.axes, self.low + self.high
        n = self.sizes[axis]
        is_running = (
            x.shape[axis] == n and n - 1 in (self.low[axis], self.high[axis]) and sum(map(abs, widths)) == n - 1
        )
        return axis if is_running else None


def _running(step: Step, inputs: Sequence[Val], starts: Sequence[Val], axis: int, backwards: bool) -> list[Val]:
    """In linear time, where the windows would take quadratic."""
    flipped = [axis] if backwards else []
    rows = [tsr.move_axis(tsr.flip(x, flipped), axis, 0) for x in inputs]
    first = [tsr.broadcast(start, rows[0].shape[1:]) for start in starts]

    def trip(i: Val, *running: Val) -> list[Val]:
        return [*step(*running, *(tsr.pick(x, 0, i) for x in rows))] * 2

    stacks = rows[0].builder.for_(0, rows[0].shape[0], trip, first)[len(first) :]
    return [tsr.flip(tsr.move_axis(stack, 0, axis), flipped) for stack in stacks]


@means("stablehlo", "reduce_window")
def _reduce_window(site: Site, *operands: Val) -> Sequence[Val]:
    (inputs, starts), windows, x = _halves(operands), Windows(site), operands[0]
    if (axis := windows.running_axis(x)) is not None:
        return _running(step_of(site, site.body), inputs, starts, axis, bool(windows.high[axis]))
    views = list(map(windows.of, inputs, starts))
    if (name := sole_operation(site.body)) not in ("maximum", "minimum") or not is_floating(x.dtype):
        return _reduced(site, views, starts, x.ndim)

    def first_extreme(best: Val, y: Val) -> list[Val]:
        """Among equal elements the first gets the gradient, as in `select_and_scatter`."""
        return [tsr.select((best >= y if name == "maximum" else best <= y) | tsr.ne(best, best), best, y)]

    return fold(first_extreme, views, starts, x.ndim)


@means("stablehlo", "select_and_scatter")
def _select_and_scatter(site: Site, x: Val, source: Val, start: Val) -> Val:
    builder, windows, shape = site.builder, Windows(site), static_shape(x)
    keeps, combine = (region.block for region in site.op.regions)
    if sole_operation(combine) != "add":
        raise Unsupported("what is scattered must be combined by adding")
    size, nowhere, unread = math.prod(shape), builder.scalar(-1), builder.constant(0, x.dtype)

    def select(best: Val, place: Val, y: Val, at: Val) -> list[Val]:
        """Padding, whose place is -1, is never selected."""
        stays = (at < 0) | ((place >= 0) & step_of(site, keeps)(best, y)[0])
        return [tsr.select(stays, best, y), tsr.select(stays, place, at)]

    strides = np.cumprod([1, *shape[:0:-1]])[::-1].tolist()
    places = sum((tsr.iota(builder, shape, axis) * stride for axis, stride in enumerate(strides)), builder.scalar(0))
    _, place = fold(select, [windows.of(x, unread), windows.of(places, nowhere)], [unread, nowhere], x.ndim)
    total = tsr.scatter_add(tsr.broadcast(start, [size]), tsr.select(place < 0, 0, source), tsr.maximum(place, 0))
    return site.result.wrap(tsr.reshape(total, shape))
