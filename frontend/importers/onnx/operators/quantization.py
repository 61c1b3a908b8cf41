"""Linear quantization to integers of 8 and 16 bits."""

from __future__ import annotations

import numpy as np

from .....dialects import tensor as tsr
from .....dialects.core.elements import U8, element_of
from .....dialects.core.types import F32, F64, I32, DType
from ....numpy.common import along, axis_of
from ....numpy.creation import arange
from ....numpy.typing import Tensor
from ....tracing.tracer import as_tracer
from ..elements import cast, dtype_named
from ..registry import operator
from .images import Window, conv, sliding


def _spread(setting: Tensor | None, x: Tensor, axis: int, block_size: int = 0) -> Tensor:
    """A scale or zero point for the whole tensor, for each slice or for each block, ready to broadcast against `x`."""
    if setting is None:
        return as_tracer(0)
    if not block_size and as_tracer(setting).value.static_shape in ((), (1,)):
        return setting.reshape(())
    axis = axis_of(axis, x.ndim)
    if block_size:
        return setting[along(axis, arange(x.shape[axis]) // block_size)]
    return setting[(..., *[None] * (x.ndim - 1 - axis))]


def _saturated(x: Tensor, zero: Tensor, dtype: DType) -> Tensor:
    return cast(
        np.clip(np.rint(x).astype(np.promote_types(x.dtype, F32)) + zero, tsr.lowest(dtype), tsr.highest(dtype)), dtype
    )


@operator("QuantizeLinear", settings=[1])
def quantize(
    x: Tensor,
    scale: Tensor,
    zero: Tensor | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
    saturate: int = 1,
) -> Tensor:
    dtype = dtype_named(output_dtype) if output_dtype else U8 if zero is None else zero.dtype
    ratio = x.astype(scale.dtype) / _spread(scale, x, axis, block_size)
    return _saturated(ratio, _spread(zero, x, axis, block_size), dtype)


@operator("DequantizeLinear")
def dequantize(
    x: Tensor, scale: Tensor, zero: Tensor | None = None, *, axis: int = 1, block_size: int = 0, output_dtype: int = 0
) -> Tensor:
    dtype = dtype_named(output_dtype) if output_dtype else scale.dtype
    steps, wide = x.astype(I32) - _spread(zero, x, axis, block_size), element_of(dtype).compute
    return (steps.astype(wide) * _spread(scale, x, axis, block_size).astype(wide)).astype(dtype)


@operator("MatMulInteger")
def matmul_integer(a: Tensor, b: Tensor, a_zero: Tensor | None = None, b_zero: Tensor | None = None) -> Tensor:
    a_zero = a_zero if a_zero is not None and a_zero.ndim > 1 else _spread(a_zero, a, -2)
    return (a.astype(I32) - a_zero) @ (b.astype(I32) - (0 if b_zero is None else b_zero))


@sliding("ConvInteger")
def conv_integer(
    x: Tensor, w: Tensor, x_zero: Tensor | None = None, w_zero: Tensor | None = None, *, group: int = 1, window: Window
) -> Tensor:
    x, w = x.astype(F64) - _spread(x_zero, x, 1), w.astype(F64) - _spread(w_zero, w, 0)
    return np.rint(conv(x, w, group=group, window=window)).astype(I32)


@operator("QLinearMatMul")
def quantized_matmul(a: Tensor, *rest: Tensor) -> Tensor:
    a_scale, a_zero, b, b_scale, b_zero, scale, zero = rest
    a_scale = a_scale if a_scale.ndim > 1 else _spread(a_scale, a, -2)
    total = matmul_integer(a, b, a_zero, b_zero).astype(F64)
    return _saturated(total * (a_scale * b_scale / scale), zero, zero.dtype)


@sliding("QLinearConv")
def quantized_conv(x: Tensor, *rest: Tensor, group: int = 1, window: Window) -> Tensor:
    x_scale, x_zero, w, w_scale, w_zero, scale, zero, *bias = rest
    total = conv_integer(x, w, x_zero, w_zero, group=group, window=window)
    total = (total + _spread(bias[0] if bias else None, total, 1)).astype(F64)
    return _saturated(total * _spread(x_scale * w_scale / scale, total, 1), zero, zero.dtype)
