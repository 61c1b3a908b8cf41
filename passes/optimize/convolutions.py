"""Convolutions become contractions over windows of a padded, channels-last image."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from xdsl.context import Context
from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from ...dialects import tensor as tsr
from ...dialects.core.builder import Builder
from ...dialects.core.types import F32, estimate
from ...dialects.core.value import Extent, Val
from ...dialects.tensor.kernel import MOST_WINOGRAD_CHANNELS, BlankOp, ContiguousOp, WinogradOp, WinogradWeightGradOp
from ..frozen.values import FrozenValues
from ..rewriting.dead_code import eliminate
from ..rewriting.rebuild import Rebuilder

PIXELS, TAPS = "abdefhijlm", "opqrstuvwx"
FEWEST_CHANNELS_FOR_TILES = 64
contiguous = ContiguousOp.of()


@dataclass(frozen=True)
class LowerConvolutions(ModulePass):
    """Rewrites convolutions and their adjoints as contractions, or 3x3 ones by Winograd's method."""

    name = "lower-convolutions"
    winograd: bool = True

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in op.ops:
            if isinstance(function, func.FuncOp) and any(isinstance(o, tsr.Convolving) for o in function.walk()):
                _Lowering(self.winograd, FrozenValues(function)).function(function)
                eliminate(function)


class _Lowering(Rebuilder):
    def __init__(self, winograd: bool, frozen: FrozenValues) -> None:
        super().__init__(Builder())
        self.winograd, self.frozen = winograd, frozen

    def rebuild(self, op: Operation) -> Sequence[Val]:
        (*results,) = super().rebuild(op)
        if not isinstance(op, tsr.Convolving) or not (made := results[0].made_by(tsr.Convolving)):
            return results
        is_prepared = op.operands[1] in self.frozen and op.operands[1].has_one_use()
        # The copy has stated its checks and its shape, and is now dead.
        (op, (a, b, *_)), shape = made, results[0].shape
        if 0 in a.shape or 0 in b.shape or 0 in shape:
            return [self.builder.full(shape, 0, a.dtype)]
        match op:
            case tsr.ConvOp():
                tile = self.tile(op, b.shape, shape, a, is_prepared)
                result = _winograd(a, b, op.low, shape, tile) if tile else _forward(op, a, b, shape)
            case tsr.ConvInputGradOp():
                tile, low = self.tile(op, b.shape, a.shape, a), [2 - n for n in op.low]
                result = _winograd(a, b, low, shape, tile, adjoint=True) if tile else _input_grad(op, a, b, shape)
            case _:
                tile = self.tile(op, shape, b.shape, a)
                result = _winograd_weight_grad(op, a, b, tile) if tile else _weight_grad(op, a, b, shape)
        return [tsr.with_shape(result, shape)]

    def tile(
        self, op: tsr.Convolving, weight: Sequence[Any], output: Sequence[Any], like: Val, is_prepared: bool = False
    ) -> int:
        """The side of the Winograd tile that costs least, or 0 if the direct method does."""
        plain = (op.strides, op.dilation, op.groups, tuple(weight[2:])) == ((1, 1), (1, 1), 1, (3, 3))
        static = all(isinstance(n, int) for n in (*weight, *output[2:]))
        if not (self.winograd and plain and static and like.dtype == F32 and max(op.padding) <= 2):
            return 0
        filters, channels, batch = weight[0], weight[1], estimate(output[0])
        if min(filters, channels) < 16 or max(filters, channels) > MOST_WINOGRAD_CHANNELS:
            return 0

        def cost(tile: int) -> float:
            """In multiply-adds for each pair of a filter and a channel. A transformed number costs as much as many."""
            tiles = batch * -(-output[2] // tile) * -(-output[3] // tile)
            work = tiles * (1 + 10 / filters + 10 / channels)
            return (tile + 2) ** 2 * (max(work, 16) if is_prepared else work + 16)  # a prepared weight is only read

        best = min((2, 4), key=cost)
        return best if cost(best) < 0.85 * 9 * batch * output[2] * output[3] else 0


def _channels_last(x: Val, low: Sequence[int], high: Sequence[int]) -> Val:
    """Surrounded by zeros, so that no loop over windows needs to test for the edge."""
    return contiguous(tsr.pad(tsr.move_axis(x, 1, -1), [0, *low, 0], [0, *high, 0]))


def _grouped(x: Val, axis: int, groups: int) -> Val:
    size, axis = x.shape[axis] // groups, axis % x.ndim
    shape = [*x.shape[:axis], groups, size, *x.shape[axis + 1 :]]
    return tsr.view(x, shape, lambda *i: [*i[:axis], i[axis] * size + i[axis + 1], *i[axis + 2 :]])


def _windows(
    image: Val,
    pixels: Sequence[Extent],
    taps: Sequence[Extent],
    strides: Sequence[int],
    gaps: Sequence[int],
    starts: Sequence[Extent],
) -> Val:
    """[batch, *pixels, *taps, channels]."""
    rank = len(pixels)

    def source(n: Any, *i: Any) -> list[Any]:
        return [n, *(i[d] * strides[d] + i[rank + d] * gaps[d] + starts[d] for d in range(rank)), i[-1]]

    return tsr.view(image, [image.shape[0], *pixels, *taps, image.shape[-1]], source)


def _input_windows(op: tsr.Convolving, x: Val, pixels: Sequence[Extent], taps: Sequence[Extent]) -> Val:
    windows = _windows(_channels_last(x, op.low, op.high), pixels, taps, op.strides, op.dilation, [0] * len(taps))
    return _grouped(windows, -1, op.groups)


def _letters(op: tsr.Convolving) -> tuple[str, str]:
    rank = len(op.strides)
    tsr.require(rank <= len(PIXELS), "a convolution may have at most {} dimensions", len(PIXELS))
    return PIXELS[:rank], TAPS[:rank]


def _weight(op: tsr.Convolving, w: Val, reorder: bool = False) -> Val:
    """[groups, filters, channels, *taps]. A depthwise kernel reads it along the groups, so there they go last."""
    if op.groups > 1 and w.shape[1] == 1:
        w = tsr.move_axis(contiguous(tsr.move_axis(w, 0, -1)), -1, 0)
    elif reorder and estimate(*w.shape[2:]) > 1:
        w = tsr.move_axis(contiguous(tsr.move_axis(w, 1, -1)), -1, 1)
    return _grouped(w, 0, op.groups)


def _ungrouped(x: Val) -> Val:
    return tsr.reshape(x, [*x.shape[:-2], x.shape[-2] * x.shape[-1]])


def _forward(op: tsr.Convolving, x: Val, w: Val, shape: Sequence[Extent]) -> Val:
    pixels, taps = _letters(op)
    windows = _input_windows(op, x, shape[2:], w.shape[2:])
    y = tsr.contract(f"n{pixels}{taps}gc,gkc{taps}->n{pixels}gk", windows, _weight(op, w))
    return tsr.move_axis(_ungrouped(y), -1, 1)


def _weight_grad(op: tsr.Convolving, x: Val, dy: Val, shape: Sequence[Extent]) -> Val:
    """It lies as the weight does, so that an optimiser can update the weight and its moments in place."""
    pixels, taps = _letters(op)
    windows = _input_windows(op, x, dy.shape[2:], shape[2:])
    cotangent = _grouped(contiguous(tsr.move_axis(dy, 1, -1)), -1, op.groups)
    spec, channels = f"n{pixels}{taps}gc,n{pixels}gk", estimate(shape[1])
    if channels % 8 == 0 and estimate(*shape[2:]) == 1:
        return tsr.reshape(tsr.contract(f"{spec}->gkc{taps}", windows, cotangent), shape)
    # Taps before channels make one run in the image, which tiles cover with less waste. But it is slower to transpose.
    is_narrow = channels < FEWEST_CHANNELS_FOR_TILES
    dw = _ungrouped(tsr.contract(f"{spec}->{taps + 'c' if is_narrow else 'c' + taps}gk", windows, cotangent))
    return contiguous(tsr.move_axis(tsr.move_axis(dw, -2, 0) if is_narrow else dw, -1, 0))


@dataclass(frozen=True)
class _Phase:
    """Along one axis, the input pixels `first`, `first + stride`, ..., and the taps that reach them.

    The `t`-th of those taps brings output pixel `start + i - t * gap` to the `i`-th of them.
    """

    first: int
    first_tap: int
    tap_step: int
    start: int
    gap: int

    @staticmethod
    def all(stride: int, low: int, dilation: int) -> list[_Phase]:
        phases: dict[int, _Phase] = {}
        step = next(t for t in range(1, stride + 1) if t * dilation % stride == 0)
        for tap in range(step):
            start, first = divmod(tap * dilation - low, stride)
            phases[first] = _Phase(first, tap, step, -start, step * dilation // stride)
        return list(phases.values())


def _count(total: Extent, first: int, step: int) -> Extent:
    return (total + (step - 1 - first)) // step


def _input_grad(op: tsr.Convolving, dy: Val, w: Val, shape: Sequence[Extent]) -> Val:
    """One dense contraction for each phase of the stride, so that no inserted zero is ever multiplied."""
    if _fills_more_lanes_with_taps(op, dy, w, shape):
        return _input_grad_tap_by_tap(op, dy, w, shape)
    (pixels, taps), builder = _letters(op), dy.builder
    axes = list(zip(op.strides, op.low, op.high, op.dilation, w.shape[2:]))
    reaches = [(n - 1) * gap for *_, gap, n in axes]
    low = [tsr.larger(reach - low, 0) // s for (s, low, *_), reach in zip(axes, reaches)]
    low = [n + (s > 1) for n, (s, *_) in zip(low, axes)]
    high = [(tsr.larger(reach - high, 0) + 2 * (s - 1)) // s for (s, _, high, *_), reach in zip(axes, reaches)]
    if all(isinstance(n, int) for n in (*reaches, *dy.shape[2:], *shape[2:])):  # the exact halo is often narrower
        low = [max(0, (reach - low) // s) for (s, low, *_), reach in zip(axes, reaches)]  # pyright: ignore
        high = [max(0, (n - 1 + low) // s + 1 - m) for (s, low, *_), n, m in zip(axes, shape[2:], dy.shape[2:])]  # pyright: ignore
    image = _surrounded(dy, low, high)
    weight = _weight(op, w, reorder=max(op.strides) > 1)
    phases = [_Phase.all(s, low, gap) for s, low, _, gap, _ in axes]
    whole = [shape[0], *shape[2:], shape[1]]
    zero = builder.constant(0, dy.dtype)
    covered = all(len(p) == s and isinstance(n, int) and n >= s for p, (s, *_, n) in zip(phases, axes))
    dx = BlankOp.build(zero, whole) if covered else tsr.broadcast(zero, whole)
    for phase in itertools.product(*phases):
        counts = [_count(n, p.first, s) for n, p, s in zip(shape[2:], phase, op.strides)]
        tap_counts = [_count(n, p.first_tap, p.tap_step) for n, p in zip(w.shape[2:], phase)]
        if 0 in counts or 0 in tap_counts:
            continue
        starts = [n + p.start for n, p in zip(low, phase)]
        windows = _windows(image, counts, tap_counts, [1] * len(phase), [-p.gap for p in phase], starts)
        some = weight
        for axis, (p, count) in enumerate(zip(phase, tap_counts), 3):
            some = tsr.narrow(some, axis, p.first_tap, count, p.tap_step)
        part = tsr.contract(f"n{pixels}{taps}gk,gkc{taps}->n{pixels}gc", _grouped(windows, -1, op.groups), some)

        def places(n: Any, *i: Any, phase: Sequence[_Phase] = phase) -> list[Any]:
            return [n, *(j * s + p.first for j, s, p in zip(i, op.strides, phase)), i[-2] * w.shape[1] + i[-1]]

        if max(op.strides) == 1:
            dx = _ungrouped(part)
        elif isinstance(w.shape[1], int):
            dx = tsr.set_at(dx, places, part)
        else:
            dx = tsr.set_at(dx, lambda *i, places=places: [*places(*i, 0)[:-1], i[-1]], _ungrouped(part))
    return tsr.move_axis(dx, -1, 1)


def _fills_more_lanes_with_taps(op: tsr.Convolving, dy: Val, w: Val, shape: Sequence[Extent]) -> bool:
    """Vectors run along the channels, of which a picture has only three. So it counts those of 8 lanes in one row."""
    channels, taps, width, outputs = w.shape[1], w.shape[-1], shape[-1], dy.shape[-1]
    if not (
        isinstance(channels, int) and isinstance(taps, int) and isinstance(width, int) and isinstance(outputs, int)
    ):
        return False
    is_plain = op.groups == 1 and op.dilation[-1] == 1 and 1 < taps <= tsr.LONGEST_UNROLLED_REDUCTION
    usual, with_taps = width * taps / op.strides[-1] * -(-channels // 8), outputs * -(-channels * taps // 8)
    return is_plain and channels < 16 and 1.4 * with_taps <= usual and estimate(w.shape[0], *w.shape[2:-1]) >= 16


def _input_grad_tap_by_tap(op: tsr.Convolving, dy: Val, w: Val, shape: Sequence[Any]) -> Val:
    """The taps of the last axis count as more channels. Each pixel then adds up the shares that its taps bring."""
    sizes: Any = (w.shape[1], w.shape[-1], dy.shape[-1])
    (channels, taps, outputs), stride, low = sizes, op.strides[-1], op.low[-1]
    flat = tsr.reshape(contiguous(tsr.move_axis(w, 1, -1)), [w.shape[0], *w.shape[2:-1], 1, taps * channels])
    geometry = {"strides": (*op.strides[:-1], 1), "padding": (*op.low[:-1], 0, *op.high[:-1], 0)}
    across, wide = tsr.ConvOp.of(**op.geometry | geometry), [shape[0], taps * channels, *shape[2:-1], outputs]
    shares = tsr.move_axis(_input_grad(across, dy, tsr.move_axis(flat, -1, 1), wide), 1, -1)
    # So many taps reach a pixel, and the pixels go in so many groups of one stride.
    reach, groups, outer = -(-taps // stride), -(-(shape[-1] + low) // stride), [0] * (dy.ndim - 2)
    high = [*outer, max(0, groups - outputs), (reach * stride - taps) * channels]
    padded, size = contiguous(tsr.pad(shares, [*outer, reach - 1, 0], high)), stride * channels
    leading = padded.shape[:-2]
    terms = tsr.view(
        padded, [*leading, groups, reach, size], lambda *i: [*i[:-3], i[-3] - i[-2] + (reach - 1), i[-2] * size + i[-1]]
    )
    dx = tsr.reshape(terms.sum(-2), [*leading, groups * stride, channels])
    return tsr.move_axis(tsr.narrow(dx, dx.ndim - 2, low, shape[-1]), -1, 1)


def _surrounded(x: Val, low: Sequence[Any], high: Sequence[Any]) -> Val:
    """`_channels_last`, for widths that may be known only at run time."""
    if all(isinstance(n, int) for n in (*low, *high)):
        return _channels_last(x, low, high)
    x = tsr.move_axis(x, 1, -1)
    starts, ends = [0, *low, 0], [0, *high, 0]
    zeros = x.builder.full([n + a + b for n, a, b in zip(x.shape, starts, ends)], 0, x.dtype)
    return contiguous(tsr.set_at(zeros, lambda *i: [j + start for j, start in zip(i, starts)], x))


def _whole_tiles(x: Val, low: Sequence[int], output: Sequence[Any], tile: int) -> Val:
    """The image, padded as far as the tiles that cover the output read."""
    sizes: Any = x.shape[2:]
    return _channels_last(x, low, [n + -n % tile + 2 - size - a for n, size, a in zip(output, sizes, low)])


def _winograd(x: Val, w: Val, low: Sequence[int], shape: Sequence[Extent], tile: int, adjoint: bool = False) -> Val:
    y = WinogradOp.of(tile=tile, adjoint=adjoint)(_whole_tiles(x, low, shape[2:], tile), contiguous(w))
    return tsr.view(y, shape, lambda n, k, i, j: (n, i, j, k))


def _winograd_weight_grad(op: tsr.Convolving, x: Val, dy: Val, tile: int) -> Val:
    pixels: Any = dy.shape[2:]
    extra = [-n % tile for n in pixels]
    if any(extra) and op.padding == (1, 1, 1, 1):  # the input's gradient needs this very padding, so share it
        padded = _whole_tiles(dy, (1, 1), pixels, tile)
        cotangent = tsr.narrow(tsr.narrow(padded, 1, 1, pixels[0] + extra[0]), 2, 1, pixels[1] + extra[1])
    else:
        cotangent = _channels_last(dy, (0, 0), extra)
    gradient = WinogradWeightGradOp.of(tile=tile, spare=extra, filters_first=True)
    return gradient(_whole_tiles(x, op.low, pixels, tile), cotangent)
