"""Convolution and pooling."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .....dialects import graph
from .....dialects import tensor as tsr
from .....dialects.core.errors import Unsupported
from .....dialects.core.operators import Operator
from ....numpy.creation import index_grid, zeros
from ....numpy.reductions import powers, vector_norm
from ....numpy.typing import Integer, Tensor
from ....tracing.tracer import Tracer, apply, holds_tracer
from ..extents import entries, extent
from ..registry import F, choice, operator, operators

Ints = Sequence[int] | None


@dataclass
class Window:
    """The attributes that all sliding operators share."""

    kernel_shape: Sequence[int] = ()
    strides: Sequence[int] = ()
    dilations: Sequence[int] = ()
    pads: Sequence[int] = ()
    auto_pad: str = "NOTSET"

    def over(self, x: Tensor, weight: Tensor | None = None) -> Window:
        """With the defaults filled in."""
        rank, taps = x.ndim - 2, self.kernel_shape if weight is None else weight.shape[2:]
        if not 1 <= rank <= 3 or holds_tracer(taps):
            raise Unsupported("only static windows along one, two or three axes are supported")
        pads = self.pads if self.pads and self.auto_pad == "NOTSET" else [0] * 2 * rank
        return Window(taps, self.strides or [1] * rank, self.dilations or [1] * rank, pads, self.auto_pad)

    @property
    def spans(self) -> list[int]:
        return [(taps - 1) * gap + 1 for taps, gap in zip(self.kernel_shape, self.dilations)]

    @property
    def is_same(self) -> bool:
        return choice(
            "auto_pad", self.auto_pad, {"NOTSET": False, "VALID": False, "SAME_UPPER": True, "SAME_LOWER": True}
        )

    def shared(self, totals: Sequence[Integer]) -> list[Any]:
        """Divides each axis's padding between its two sides."""
        less, more = [total // 2 for total in totals], [total - total // 2 for total in totals]
        return less + more if self.auto_pad == "SAME_UPPER" else more + less

    def padding(self, x: Tensor) -> list[Any]:
        if not self.is_same:
            return list(self.pads)
        axes = zip(x.shape[2:], self.spans, self.strides)
        return self.shared([extent(np.maximum(k - 1 - ((n - 1) % s if s > 1 else 0), 0)) for n, k, s in axes])

    def static_padding(self, x: Tensor, fill: float | None = None) -> tuple[Tensor, list[int]]:
        """The input and the padding that it still needs. Padding that depends on a dynamic extent is applied here."""
        pads, rank = self.padding(x), x.ndim - 2
        if not holds_tracer(pads):
            return x, pads
        if fill is None:
            raise Unsupported("auto_pad with a stride is not supported on an image of dynamic size")
        return np.pad(x, [(0, 0), (0, 0), *zip(pads[:rank], pads[rank:])], constant_values=fill), [0] * 2 * rank


def sliding(name: str) -> Callable[[F], F]:
    """Registers an operator whose parameter `window` gathers the attributes of a `Window`."""
    return operator(name, groups={"window": Window})


def _biased(y: Tensor, bias: Tensor | None) -> Tensor:
    return y if bias is None else apply(graph.BiasAddOp.of(), y, bias)


@sliding("Conv")
def conv(x: Tensor, weight: Tensor, bias: Tensor | None = None, *, group: int = 1, window: Window) -> Tensor:
    window = window.over(x, weight)
    x, pads = window.static_padding(x, 0)
    op = (graph.Conv1dOp, graph.Conv2dOp, graph.Conv3dOp)[x.ndim - 3]
    prototype = op.of(strides=window.strides, padding=pads, dilation=window.dilations, groups=group)
    return _biased(apply(prototype, x, weight), bias)


@sliding("ConvTranspose")
def conv_transpose(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    group: int = 1,
    output_padding: Ints = None,
    output_shape: Ints = None,
    window: Window,
) -> Tensor:
    window, rank = window.over(x, weight), x.ndim - 2
    extra, pads = output_padding or [0] * rank, window.pads
    totals = [more + span - stride for more, span, stride in zip(extra, window.spans, window.strides)]
    if output_shape:
        axes = zip(totals, x.shape[2:], window.strides, output_shape[-rank:])
        pads = window.shared([total + n * stride - wanted for total, n, stride, wanted in axes])
    elif window.is_same:
        pads = window.shared(totals)
    if holds_tracer(pads):
        raise Unsupported("output_shape is not supported on an image of dynamic size")
    if output_shape:  # a result that is too small grows at its end
        lacks = [max(-low - high, 0) for low, high in zip(pads[:rank], pads[rank:])]
        extra, pads = [more + lack for more, lack in zip(extra, lacks)], [max(n, 0) for n in pads]
    op = (graph.Conv1dTransposeOp, graph.Conv2dTransposeOp, graph.Conv3dTransposeOp)[rank - 1]
    geometry = {"strides": window.strides, "padding": pads, "dilation": window.dilations, "groups": group}
    return _biased(apply(op.of(**geometry, output_padding=extra), x, weight), bias)


_MAX_POOLS = graph.MaxPool1dOp, graph.MaxPool2dOp, graph.MaxPool3dOp
_AVERAGE_POOLS = graph.AvgPool1dOp, graph.AvgPool2dOp, graph.AvgPool3dOp


def _pool(
    family: Sequence[type[Operator]], x: Tensor, window: Window, ceil_mode: int, fill: float | None, **settings: int
) -> Tensor:
    x, pads = window.static_padding(x, fill)
    geometry = {"pool_size": window.kernel_shape, "strides": window.strides, "dilation": window.dilations}
    ceil = bool(ceil_mode) and window.auto_pad in ("NOTSET", "VALID")
    return apply(family[x.ndim - 3].of(**geometry, padding=pads, ceil_mode=ceil, **settings), x)


@sliding("MaxPool")
def max_pool(
    x: Tensor, *, ceil_mode: int = 0, storage_order: int = 0, window: Window, outputs: int
) -> Tensor | tuple[Tensor, Tensor]:
    window = window.over(x)
    y = _pool(_MAX_POOLS, x, window, ceil_mode, tsr.lowest(x.dtype))
    return y if outputs == 1 else (y, _winners(x, y, window, bool(storage_order)))


def _winners(x: Tensor, y: Tensor, window: Window, column_major: bool) -> Tensor:
    """For each maximum, the flat position of the first element of its window that equals it."""
    (batch, channel, *corner), space = index_grid(y.shape), x.shape[2:]
    starts = [i * stride - low for i, stride, low in zip(corner, window.strides, window.padding(x))]
    steps = [math.prod(space[:axis] if column_major else space[axis + 1 :]) for axis in range(len(space))]
    found = zeros(y.shape, np.int64)
    for tap in reversed(list(np.ndindex(*window.kernel_shape))):
        # A tap in the padding is moved onto the nearest tap that is not.
        place = [
            np.clip(start + t * gap, start % gap, n - 1 - (n - 1 - start) % gap)
            for start, t, gap, n in zip(starts, tap, window.dilations, space)
        ]
        found = np.where(x[batch, channel, *place] == y, sum(i * step for i, step in zip(place, steps)), found)
    return found + (batch * x.shape[1] + channel) * math.prod(space)


@sliding("MaxUnpool")
def max_unpool(x: Tensor, indices: Tensor, shape: Tensor | None = None, *, window: Window) -> Tensor:
    window, rank = window.over(x), x.ndim - 2
    axes = zip(x.shape[2:], window.strides, window.kernel_shape, window.pads[:rank], window.pads[rank:])
    space = [(n - 1) * stride + taps - low - high for n, stride, taps, low, high in axes]
    extents = [*x.shape[:2], *space] if shape is None else entries(shape)
    flat = zeros(math.prod(extents), x.dtype)
    flat[indices] = x
    return flat.reshape(extents)


@sliding("AveragePool")
def average_pool(x: Tracer, *, ceil_mode: int = 0, count_include_pad: int = 0, window: Window) -> Tensor:
    if ceil_mode and count_include_pad and not window.pads and window.auto_pad == "NOTSET":
        # Here ONNX's reference counts what a window overhangs as padding, and ONNX Runtime does not.
        full = window.over(x)
        for n, span, stride in zip(x.value.shape[2:], full.spans, full.strides):
            message = "ceil_mode with count_include_pad is ambiguous where a window overhangs; state the pads"
            tsr.require(tsr.equal((n - span) % stride, 0), message, error=Unsupported)
    fill = 0 if count_include_pad else None
    return _pool(_AVERAGE_POOLS, x, window.over(x), ceil_mode, fill, count_include_pad=bool(count_include_pad))


@sliding("LpPool")
def lp_pool(x: Tensor, *, ceil_mode: int = 0, p: int = 2, window: Window) -> Tensor:
    total = _pool(_AVERAGE_POOLS, powers(x, p), window.over(x), ceil_mode, 0, divisor_override=1)
    return apply(graph.RootOp.of(degree=p), total, total)


operators(
    GlobalAveragePool=lambda x: x.mean(tuple(range(2, x.ndim)), keepdims=True),
    GlobalLpPool=lambda x, p=2: vector_norm(x, p, range(2, x.ndim), keepdims=True),
    GlobalMaxPool=lambda x: x.max(tuple(range(2, x.ndim)), keepdims=True),
)
