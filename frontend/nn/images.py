"""Convolution, pooling and resizing. Images are [batch, channels, *space], and the batch may be left out."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from ...dialects import graph
from ...dialects import tensor as tsr
from ...dialects.core.errors import BadValue, Unsupported
from ...dialects.core.operators import Operator
from ...dialects.graph.nn.layout import take
from ..numpy import joining
from ..numpy.creation import arange
from ..numpy.shapes import moveaxis
from ..numpy.typing import Integer, Tensor
from ..tracing.tracer import Tracer, apply, as_tracer, holds_tracer, shape_operand, traceable
from .arguments import Sizes, as_batch, floats, one_of
from .sampling import RADII, antialiased

F = TypeVar("F", bound=Callable[..., Tensor])
T = TypeVar("T")
PAD_MODES = {"constant": "constant", "reflect": "reflect", "replicate": "edge", "circular": "wrap"}
RESIZE_MODES = {"nearest": 0, "nearest-exact": 0, "area": 0, "linear": 1, "bilinear": 2, "bicubic": 2, "trilinear": 3}
"""The number of axes of space that each needs, or 0 for any."""
SMALL_IMAGE = 128
"""Up to this sum of height and width, PyTorch ignores a scale that keeps or doubles an extent."""


def _published(function: F, name: str, rank: int) -> F:
    """Gives one member of a family its own name, by which errors know it."""
    function.__name__ = function.__qualname__ = f"{name}{rank}d"
    return traceable(function)


def _on_batch(op: Operator, rank: int, image: Tensor, *others: Tensor, bias: Tensor | None = None) -> Tensor:
    x, batched = as_batch(image, rank)
    y = apply(op, x, *others)
    y = y if bias is None else apply(graph.BiasAddOp.of(), y, bias)
    return y if batched else y[0]


def _named_padding(name: str, weight: Tensor, conv: graph.Filtering) -> Sizes:
    one_of("padding", name, "valid", "same")
    if name == "valid":
        return 0
    taps = as_tracer(weight).value.static_shape[2:]
    tsr.require(set(conv.strides) == {1} and None not in taps, "padding='same' needs a stride of 1 and a static kernel")
    totals = [gap * (n - 1) for n, gap in zip(taps, conv.geometry["dilation"]) if n is not None]
    return [total // 2 for total in totals] + [total - total // 2 for total in totals]


def _convolution(op: type[graph.Convolution]):
    def conv(
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Sizes = 1,
        padding: Sizes | str = 0,
        dilation: Sizes = 1,
        groups: int = 1,
    ) -> Tensor:
        """Cross-correlation with a weight of the shape [filters, channels / groups, *taps]."""
        x, weight, bias = floats(input, weight, bias)
        if isinstance(padding, str):
            padding = _named_padding(padding, weight, op.of(strides=stride, dilation=dilation))
        prototype = op.of(strides=stride, padding=padding, dilation=dilation, groups=groups)
        return _on_batch(prototype, op.rank, x, weight, bias=bias)

    return _published(conv, "conv", op.rank)


def _transposed_convolution(op: type[graph.TransposedConvolution]):
    def conv_transpose(
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Sizes = 1,
        padding: Sizes = 0,
        output_padding: Sizes = 0,
        groups: int = 1,
        dilation: Sizes = 1,
    ) -> Tensor:
        """The adjoint of a convolution, with a weight of the shape [channels, filters / groups, *taps]."""
        x, weight, bias = floats(input, weight, bias)
        geometry = {"strides": stride, "padding": padding, "dilation": dilation, "groups": groups}
        return _on_batch(op.of(**geometry, output_padding=output_padding), op.rank, x, weight, bias=bias)

    return _published(conv_transpose, "conv_transpose", op.rank)


def _sliding(size: Sizes, stride: Sizes | None, padding: Sizes, ceil_mode: bool) -> dict[str, object]:
    return {
        "pool_size": size,
        "strides": size if stride is None else stride,
        "padding": padding,
        "ceil_mode": ceil_mode,
    }


def _max_pool(op: type[graph.MaxPool]):
    def max_pool(
        input: Tensor,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        ceil_mode: bool = False,
    ) -> Tensor:
        """The maximum of each window. Among equal elements the first gets the gradient."""
        return _on_batch(op.of(**_sliding(kernel_size, stride, padding, ceil_mode), dilation=dilation), op.rank, input)

    return _published(max_pool, "max_pool", op.rank)


def _avg_pool(op: type[graph.AveragePool]):
    def avg_pool(
        input: Tensor,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> Tensor:
        """The mean of each window."""
        tsr.require(divisor_override != 0, "the divisor must not be zero")
        window = _sliding(kernel_size, stride, padding, ceil_mode)
        prototype = op.of(**window, count_include_pad=count_include_pad, divisor_override=divisor_override or 0)
        return _on_batch(prototype, op.rank, *floats(input))

    return _published(avg_pool, "avg_pool", op.rank)


def _adaptive_pool(op: type[graph.Adaptive]):
    def adaptive_pool(input: Tensor, output_size: int | Sequence[int | None]) -> Tensor:
        """Pools each axis into `output_size` bins. None keeps an axis as it is."""
        (x,) = floats(input)
        if isinstance(output_size, Sequence) and len(output_size) == op.rank:
            output_size = [n if m is None else m for m, n in zip(output_size, x.shape[-op.rank :])]
        return _on_batch(op.of(output_size=output_size), op.rank, x)

    return _published(adaptive_pool, f"adaptive_{'max' if issubclass(op, graph.BinMax) else 'avg'}_pool", op.rank)


conv1d, conv2d, conv3d = map(_convolution, (graph.Conv1dOp, graph.Conv2dOp, graph.Conv3dOp))
conv_transpose1d, conv_transpose2d, conv_transpose3d = map(
    _transposed_convolution, (graph.Conv1dTransposeOp, graph.Conv2dTransposeOp, graph.Conv3dTransposeOp)
)
max_pool1d, max_pool2d, max_pool3d = map(_max_pool, (graph.MaxPool1dOp, graph.MaxPool2dOp, graph.MaxPool3dOp))
avg_pool1d, avg_pool2d, avg_pool3d = map(_avg_pool, (graph.AvgPool1dOp, graph.AvgPool2dOp, graph.AvgPool3dOp))
adaptive_avg_pool1d, adaptive_avg_pool2d, adaptive_avg_pool3d = map(
    _adaptive_pool, (graph.AdaptiveAvgPool1dOp, graph.AdaptiveAvgPool2dOp, graph.AdaptiveAvgPool3dOp)
)
adaptive_max_pool1d, adaptive_max_pool2d, adaptive_max_pool3d = map(
    _adaptive_pool, (graph.AdaptiveMaxPool1dOp, graph.AdaptiveMaxPool2dOp, graph.AdaptiveMaxPool3dOp)
)


@traceable
def interpolate(
    input: Tensor,
    size: Sizes | None = None,
    scale_factor: float | Sequence[float] | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Tensor:
    """Resizes a batch to a size or by a factor. The size may be traced for an image, and in the nearest modes."""
    one_of("mode", mode, *RESIZE_MODES)
    (x,) = floats(input)
    rank, smooth = x.ndim - 2, RESIZE_MODES[mode] > 0
    tsr.require(1 <= rank <= 3 and RESIZE_MODES[mode] in (0, rank), "mode '{}' cannot resize {}", mode, x.value.type)
    tsr.require(smooth or align_corners is None, "mode '{}' takes no align_corners", mode)
    tsr.require((size is None) != (scale_factor is None), "expected either size or scale_factor")
    scales = [] if scale_factor is None else _per_axis(scale_factor, rank)
    extents = [] if size is None else _per_axis(size, rank)
    if scales and (recompute_scale_factor or mode == "area"):
        extents, scales = _scaled(x, scales), []
    if antialias:
        tsr.require(RESIZE_MODES[mode] == 2, "antialias needs the mode 'bilinear' or 'bicubic'")
        return _antialiased(x, extents, scales, RADII[mode], bool(align_corners))
    if mode.startswith("nearest"):
        return _nearest(x, extents, scales, mode == "nearest-exact")
    if holds_tracer(extents) and (rank != 2 or mode == "area"):
        raise Unsupported(f"mode '{mode}' needs a static size to resize {x.value.type}")
    if mode == "area":
        return (adaptive_avg_pool1d, adaptive_avg_pool2d, adaptive_avg_pool3d)[rank - 1](x, extents)
    coordinates = "align_corners" if align_corners else "half_pixel"
    settings = {"method": "cubic" if mode == "bicubic" else "linear", "coordinate_transformation_mode": coordinates}
    if holds_tracer(extents):
        space = shape_operand(extents)
        resized = apply(graph.DynResize2dOp.of(**settings), x, space).value
        return Tracer(tsr.with_shape(resized, x.value.shape[:2] + tsr.from_vector(space.value)))
    op = (graph.Resize1dOp, graph.Resize2dOp, graph.Resize3dOp)[rank - 1]
    return apply(op.of(**settings, size=extents, scales=scales), x)


def _scaled(x: Tracer, scales: Sequence[float]) -> list[Any]:
    exact = (n * scale for n, scale in zip(x.shape[2:], scales))
    return [n.astype(np.int64) if isinstance(n, Tracer) else int(n) for n in exact]


def _antialiased(x: Tracer, extents: Sequence[Integer], scales: Sequence[float], radius: int, aligned: bool) -> Tensor:
    y: Tensor = x
    for axis, (n, count) in enumerate(zip(x.shape[2:], _scaled(x, scales) if scales else extents), 2):
        step = 1 / scales[axis - 2] if scales else n / count
        step = np.where(count > 1, (n - 1) / np.maximum(count - 1, 1), 0) if aligned else step
        y = antialiased(y, axis, count, np.where(count == n, 1, step), radius)
    return y


def _nearest(x: Tracer, extents: Sequence[Integer], scales: Sequence[float], centred: bool) -> Tracer:
    """Picks the very pixels that PyTorch does, which rounds positions to f32, and has other code for small images."""
    counts = _scaled(x, scales) if scales else extents
    small = len(counts) == 2 and sum(counts) <= SMALL_IMAGE
    for axis, (n, count) in enumerate(zip(x.shape[2:], counts), 2):
        before, after = x.value.shape[axis], tsr.extent(as_tracer(count, np.int64).value)
        tsr.require((before > 0) & (after > 0), "cannot resize an axis of extent {} to {}", before, after)
        i, step = arange(count), as_tracer(1 / scales[axis - 2] if scales else n / count, np.float64)
        step = np.where(small | (x.dtype == np.float32), step.astype(np.float32), step)
        place = (i + 0.5 * centred) * step
        if centred:  # in a large image the place is first rounded as an offset from a pixel's centre
            place = np.where(small, place, (place - 0.5).astype(x.dtype).astype(np.float64) + 0.5)
        index = place.astype(np.float32).astype(np.int64)
        if not centred:
            index = np.where(small & ((count == n) | (count == 2 * n)), i * n // count, index)
        x = Tracer(take(x.value, axis, as_tracer(np.minimum(index, n - 1)).value))
    return x


def _per_axis(value: T | Sequence[T], rank: int) -> list[T]:
    values = list(value) if isinstance(value, Sequence) else [value] * rank
    tsr.require(len(values) == rank, "expected one value or {}, found {}", rank, len(values))
    return values


@traceable
def pad(input: Tensor, pad: Sequence[int], mode: str = "constant", value: float | None = None) -> Tensor:
    """Pads by (before, after) pairs that start at the last axis. A negative width crops."""
    one_of("mode", mode, *PAD_MODES)
    x = as_tracer(input)
    if len(pad) % 2 or len(pad) > 2 * x.ndim:
        raise BadValue(f"expected a pair of widths for each of at most {x.ndim} axes, found {list(pad)}")
    tsr.require(mode == "constant" or not value, "mode '{}' takes no value", mode)
    pairs = [(0, 0)] * (x.ndim - len(pad) // 2) + list(zip(pad[-2::-2], pad[::-2]))
    widths = [(max(low, 0), max(high, 0)) for low, high in pairs]
    kept = tuple(slice(max(-low, 0), min(high, 0) or None) for low, high in pairs)
    if mode == "circular":  # only here does PyTorch not repeat what it cuts off
        return joining.pad(x[kept] if min(pad, default=0) < 0 else x, widths, "wrap")
    x = joining.pad(x, widths, PAD_MODES[mode], constant_values=value or 0)
    return x[kept] if min(pad, default=0) < 0 else x


@traceable
def pixel_shuffle(input: Tensor, upscale_factor: int) -> Tensor:
    """Moves channels into space: [..., C r r, H, W] becomes [..., C, H r, W r]."""
    x, r = input, upscale_factor
    tsr.require(x.ndim >= 3 and r > 0, "cannot shuffle a rank of {} by the factor {}", x.ndim, r)
    *batch, channels, height, width = x.shape
    cells = moveaxis(x.reshape(*batch, channels // (r * r), r, r, height, width), (-4, -3), (-3, -1))
    return cells.reshape(*batch, channels // (r * r), height * r, width * r)
