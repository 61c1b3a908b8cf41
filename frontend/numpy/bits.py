"""The bits of integers, and the exponents and neighbours of floats."""

from __future__ import annotations

import numpy as np

from ...dialects import autodiff
from ...dialects import tensor as tsr
from ...dialects.core.elements import U8, integer_like
from ...dialects.core.types import F64, I32, I64
from ...passes.upstream.bits import count_ones
from ..tracing.tracer import Tracer, apply, as_tracer, implements
from .common import axis_of, fresh, only
from .shapes import moveaxis
from .typing import ArrayLike, Tensor
from .ufuncs import converted

BIAS, FRACTION_BITS = 1023, 52


def _constant(x: Tensor) -> Tracer:
    return apply(autodiff.StopGradientOp.of(), x)


def _scaled(x: Tracer, exponent: Tensor) -> Tensor:
    """`x * 2 ** exponent`, by three powers that are normal floats. Only the last product is rounded."""
    result, rest = as_tracer(x, F64), np.clip(exponent, -2200, 2200)
    for _ in range(2):
        step = np.where(rest > BIAS, BIAS, np.where(rest <= -BIAS, FRACTION_BITS + 2 - BIAS, 0))
        result, rest = result * _power_of_two(step), rest - step
    return (result * _power_of_two(rest)).astype(x.dtype)


def _power_of_two(exponent: Tensor) -> Tensor:
    return ((exponent + BIAS) << FRACTION_BITS).view(F64)


@implements(np.ldexp)
def ldexp(x: ArrayLike, exponent: ArrayLike, /) -> Tensor:
    x, exponent = converted(np.ldexp, (x, exponent))
    return _scaled(x, as_tracer(exponent, I64))


@implements(np.frexp)
def frexp(x: ArrayLike, /) -> tuple[Tensor, Tensor]:
    (x,) = converted(np.frexp, (x,))
    size = abs(_constant(as_tracer(x, F64)))
    boost = np.where(size < 1, 64, 0)  # which makes a subnormal float normal
    stored = (size * _power_of_two(boost)).view(I64) >> FRACTION_BITS
    exponent = np.where(np.isfinite(size) & (size != 0), stored - (BIAS - 1) - boost, 0)[()]
    return _scaled(x, -exponent), exponent.astype(I32)


@implements(np.nextafter)
def nextafter(x: ArrayLike, towards: ArrayLike, /) -> Tensor:
    """As in PyTorch, the slope in `x` is 1."""
    x, towards = converted(np.nextafter, (x, towards))
    a, b = _constant(x), _constant(towards)
    start = np.where(a == 0, np.copysign(a, b), a)
    bits = start.view(integer_like(a.dtype, signed=True))
    neighbour = np.where((a == 0) | ((a < b) == (a > 0)), bits + 1, bits - 1).view(a.dtype)
    return np.where(a == b, b, np.where((a < b) | (a > b), neighbour, np.nan)) - np.where(np.isfinite(a), a - x, 0)


@implements(np.spacing)
def spacing(x: ArrayLike, /) -> Tensor:
    a = _constant(*converted(np.spacing, (x,)))
    return nextafter(a, np.where(a < 0, -np.inf, np.inf).astype(a.dtype)) - a


@implements(np.bitwise_count)
def bitwise_count(x: ArrayLike, /) -> Tensor:
    (x,) = converted(np.bitwise_count, (x,))
    return Tracer(count_ones(abs(x).value.astype(integer_like(x.dtype, signed=False))).astype(U8))


@implements(np.ndarray.byteswap)
def byteswap(a: Tracer, inplace: bool = False) -> Tensor:
    only("inplace", inplace, False)
    tsr.require_kind("ifb", a.value)
    return fresh(fresh(a)[..., None].view(U8)[..., ::-1].view(a.dtype)[..., 0])


def _bytes_last(a: ArrayLike, axis: int | None) -> tuple[Tracer, int]:
    x = fresh(a).ravel() if axis is None else fresh(a)
    axis = axis_of(axis or 0, x.ndim)
    return moveaxis(x, axis, -1), axis


def _shifts(bitorder: str) -> Tensor:
    only("bitorder", bitorder, "big", "little")
    return np.arange(8, dtype=U8)[:: -1 if bitorder == "big" else 1]


def _padded(x: Tensor, count: Tracer | int) -> Tensor:
    return np.concatenate([x, np.zeros_like(x, shape=(*x.shape[:-1], count))], -1)


@implements(np.packbits)
def packbits(a: ArrayLike, /, axis: int | None = None, bitorder: str = "big") -> Tracer:
    x, axis = _bytes_last(a, axis)
    tsr.require_kind("ib", x.value)
    bits = _padded(x.astype(bool).astype(U8), -x.shape[-1] % 8).reshape(*x.shape[:-1], (x.shape[-1] + 7) // 8, 8)
    return fresh(moveaxis((bits << _shifts(bitorder)).sum(-1).astype(U8), -1, axis))


@implements(np.unpackbits)
def unpackbits(a: ArrayLike, /, axis: int | None = None, count: int | None = None, bitorder: str = "big") -> Tracer:
    x, axis = _bytes_last(a, axis)
    tsr.require(x.dtype == U8, f"expected uint8, found {x.dtype}")
    bits = ((x[..., None] >> _shifts(bitorder)) & 1).reshape(*x.shape[:-1], 8 * x.shape[-1])
    return fresh(moveaxis(_padded(bits, max(count or 0, 0))[..., :count], -1, axis))
