"""Pooling: a reduction over a view of windows, whose axes are those of the result and then the taps."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ... import tensor as tsr
from ...core.operators import Cotangents
from ...core.settings import Flag, Int, Ints, Text
from ...core.types import BOOL, I32
from ...core.value import Extent, Operand, Val
from .layout import Spatial, take

NO_TAP = 2**31 - 1


@dataclass(frozen=True)
class Windows:
    """Windows that slide over the last axes of a tensor. In ceil mode they may `overhang` its padding."""

    size: Sequence[int]
    strides: Sequence[int]
    dilation: Sequence[int]
    low: Sequence[int]
    high: Sequence[int]
    overhang: Sequence[int]
    counts: Sequence[Extent]

    @property
    def tap_axes(self) -> range:
        return range(-len(self.size), 0)

    def index(self, *i: Any) -> list[Any]:
        rank = len(self.size)
        axes = zip(i[-2 * rank : -rank], self.strides, i[-rank:], self.dilation)
        return [*i[: -2 * rank], *(window * stride + tap * gap for window, stride, tap, gap in axes)]

    def padded(self, x: Val, fill: Operand) -> Val:
        return _pad_last(x, self.low, [a + b for a, b in zip(self.high, self.overhang)], fill)

    def unpadded(self, x: Val, shape: Sequence[Extent]) -> Val:
        low = [0] * (x.ndim - len(self.low)) + list(self.low)
        return tsr.view(x, shape, lambda *i: [j + skipped for j, skipped in zip(i, low)])

    def over(self, padded: Val) -> Val:
        return tsr.view(padded, [*padded.shape[: -len(self.size)], *self.counts, *self.size], self.index)


def _pad_last(x: Val, low: Sequence[int], high: Sequence[int], fill: Operand) -> Val:
    leading = [0] * (x.ndim - len(low))
    return tsr.pad(x, [*leading, *low], [*leading, *high], fill)


def _over_taps(x: Val, windows: Val) -> Val:
    return tsr.spread(x, range(x.ndim), windows.shape)


def _tap_numbers(windows: Val, rank: int) -> Val:
    """Counts the taps of a window in row-major order."""
    taps, number = windows.shape[-rank:], windows.builder.constant(0, I32)
    for axis, n in enumerate(taps):
        number = number * windows.builder.scalar(n, I32) + tsr.iota(windows.builder, taps, axis).astype(I32)
    return number


def _first_tap(chosen: Val, rank: int) -> Val:
    return tsr.select(chosen, _tap_numbers(chosen, rank), NO_TAP).min(range(-rank, 0))


def _winning_tap(windows: Val, greatest: Val) -> Val:
    wins = tsr.eq(windows, _over_taps(greatest, windows)) | tsr.ne(windows, windows)
    return _first_tap(wins, windows.ndim - greatest.ndim)


def _is_tap(tap: Val, windows: Val) -> Val:
    return tsr.eq(_tap_numbers(windows, windows.ndim - tap.ndim), _over_taps(tap, windows))


class SlidingPool(Spatial):
    pool_size, strides, padding, dilation = Ints(), Ints((1,)), Ints((0,)), Ints((1,))
    ceil_mode = Flag(False)
    layout = Text("")

    def windows(self, space: Sequence[Extent]) -> Windows:
        size, strides, dilation = (self.per_axis(n, getattr(self, n)) for n in ("pool_size", "strides", "dilation"))
        padding, counts, overhang = self.per_side(self.padding), [], []
        lows, highs = padding[: self.rank], padding[self.rank :]
        for n, taps, stride, gap, low, high in zip(space, size, strides, dilation, lows, highs):
            room = n + (low + high - (taps - 1) * gap - 1)
            last = room // stride
            if self.ceil_mode:  # a window that would start in the high padding is left out
                last = (room + (stride - 1)) // stride
                last = tsr.choose(last * stride >= n + low, last - 1, last)
            tsr.require(last >= 0, "the window {} does not fit the padded input {}", size, space)
            beyond = last * stride - room
            counts.append(last + 1)
            overhang.append(max(beyond, 0) if isinstance(beyond, int) else (stride - 1) * self.ceil_mode)
        return Windows(size, strides, dilation, lows, highs, overhang, counts)


class MaxPool(SlidingPool):
    def expand(self, x: Val) -> Val:
        x = self.from_layout(x, self.layout)
        windows = self.windows(x.shape[2:])
        return self.to_layout(windows.over(windows.padded(x, tsr.lowest(x.dtype))).max(windows.tap_axes), self.layout)

    def vjp(self, g: Val, y: Val, x: Val) -> Cotangents:
        g, y, x = (self.from_layout(value, self.layout) for value in (g, y, x))
        windows = self.windows(x.shape[2:])
        padded = windows.padded(x, -math.inf)
        candidates = windows.over(padded)
        winner = _winning_tap(candidates, y)
        if any(windows.low):  # the padding must not win a tie at minus infinity
            inside = windows.over(windows.padded(x.builder.full(x.shape[2:], True, BOOL), False))
            winner = tsr.maximum(winner, _first_tap(inside, self.rank))
        shares = tsr.select(_is_tap(winner, candidates), _over_taps(g, candidates), 0)
        total = tsr.add_at(tsr.zeros_like(padded), windows.index, shares)
        return self.to_layout(windows.unpadded(total, x.shape), self.layout)


class MaxPool1dOp(MaxPool):
    """The maximum of each window along one axis."""

    name, rank = "graph.max_pool1d", 1


class MaxPool2dOp(MaxPool):
    """The maximum of each window. Among equal elements the first gets the gradient. NCHW unless `layout` is given."""

    name, rank = "graph.max_pool2d", 2


class MaxPool3dOp(MaxPool):
    """The maximum of each window along three axes."""

    name, rank = "graph.max_pool3d", 3


class AveragePool(SlidingPool):
    count_include_pad = Flag(False)
    divisor_override = Int(0)

    def expand(self, x: Val) -> Val:
        x = self.from_layout(x, self.layout)
        windows = self.windows(x.shape[2:])
        total = windows.over(windows.padded(x, 0)).sum(windows.tap_axes)
        return self.to_layout(total / self.divisor(x, windows), self.layout)

    def divisor(self, x: Val, windows: Windows) -> Operand:
        if self.divisor_override:
            return self.divisor_override
        if not any(windows.overhang) and (self.count_include_pad or not any(self.padding)):
            return math.prod(windows.size)
        counted = _pad_last(x.builder.full(x.shape[2:], 1, x.dtype), windows.low, windows.high, self.count_include_pad)
        count = windows.over(_pad_last(counted, [0] * self.rank, windows.overhang, 0)).sum(windows.tap_axes)
        return tsr.maximum(count, 1)  # a window of padding alone averages to 0


class AvgPool1dOp(AveragePool):
    """The mean of each window along one axis."""

    name, rank = "graph.avg_pool1d", 1


class AvgPool2dOp(AveragePool):
    """The mean of each window. What overhangs the padding in `ceil_mode` is never counted."""

    name, rank = "graph.avg_pool2d", 2


class AvgPool3dOp(AveragePool):
    """The mean of each window along three axes."""

    name, rank = "graph.avg_pool3d", 3


class BinnedPool(Spatial):
    """Cuts each axis of extent n into m bins, from floor(i n / m) up to ceil((i + 1) n / m)."""

    layout = Text("")

    def bin_counts(self) -> Sequence[int]:
        return [1] * self.rank

    def combine(self, windows: Val, inside: Val) -> Val:
        """Reduces the taps. Those that are not `inside` their bin repeat its last element."""
        raise NotImplementedError

    def expand(self, x: Val) -> Val:
        x = self.from_layout(x, self.layout)
        b, masks = x.builder, {}
        for axis, (n, m) in enumerate(zip(x.shape[2:], self.bin_counts()), 2):
            tsr.require(n > 0, "cannot pool an axis of extent 0")
            if m == 1 or (isinstance(n, int) and n % m == 0):
                x = _split_evenly(x, axis, m, n // m)
                continue
            shape = m, (n + (m - 1)) // m + 1
            bin, tap = tsr.iota(b, shape, 0), tsr.iota(b, shape, 1)
            position, last = bin * n // m + tap, ((bin + 1) * n - 1) // m
            x, masks[axis] = tsr.move_axis(take(x, axis, tsr.minimum(position, last)), axis + 1, -1), position <= last
        inside = b.full(x.shape[2:], True, BOOL)
        for axis, mask in masks.items():
            inside = inside & tsr.spread(mask, [axis - 2, axis - 2 + self.rank], x.shape[2:])
        return self.to_layout(self.combine(x, inside), self.layout)


def _split_evenly(x: Val, axis: int, count: int, taps: Extent) -> Val:
    shape = [*tsr.replaced(x.shape, axis, count), taps]
    return tsr.view(x, shape, lambda *i: tsr.replaced(i[:-1], axis, i[axis] * taps + i[-1] if count > 1 else i[-1]))


class BinMean(BinnedPool):
    def combine(self, windows: Val, inside: Val) -> Val:
        taps = range(-self.rank, 0)
        if tsr.is_filled_with(inside, True):
            return windows.mean(taps)
        return tsr.select(inside, windows, 0).sum(taps) / inside.astype(windows.dtype).sum(taps)


class BinMax(BinnedPool):
    def combine(self, windows: Val, inside: Val) -> Val:
        taps = range(-self.rank, 0)
        # Selecting the winner leaves the gradient to it alone, where the maximum itself would share it among ties.
        return tsr.select(_is_tap(_winning_tap(windows, windows.max(taps)), windows), windows, 0).sum(taps)


class Adaptive(BinnedPool):
    output_size = Ints((1,))

    def bin_counts(self) -> Sequence[int]:
        return self.per_axis("output_size", self.output_size)


class AdaptiveAvgPool1dOp(Adaptive, BinMean):
    """The mean of each of `output_size` bins along one axis."""

    name, rank = "graph.adaptive_avg_pool1d", 1


class AdaptiveAvgPool2dOp(Adaptive, BinMean):
    """The mean of each of `output_size` bins along two axes."""

    name, rank = "graph.adaptive_avg_pool2d", 2


class AdaptiveAvgPool3dOp(Adaptive, BinMean):
    """The mean of each of `output_size` bins along three axes."""

    name, rank = "graph.adaptive_avg_pool3d", 3


class AdaptiveMaxPool1dOp(Adaptive, BinMax):
    """The maximum of each of `output_size` bins along one axis."""

    name, rank = "graph.adaptive_max_pool1d", 1


class AdaptiveMaxPool2dOp(Adaptive, BinMax):
    """The maximum of each of `output_size` bins along two axes."""

    name, rank = "graph.adaptive_max_pool2d", 2


class AdaptiveMaxPool3dOp(Adaptive, BinMax):
    """The maximum of each of `output_size` bins along three axes."""

    name, rank = "graph.adaptive_max_pool3d", 3


class GlobalAvgPool2dOp(BinMean):
    """The mean of each channel, as an image of one pixel."""

    name, rank = "graph.global_avg_pool2d", 2


class GlobalMaxPool2dOp(BinMax):
    """The maximum of each channel, as an image of one pixel."""

    name, rank = "graph.global_max_pool2d", 2
