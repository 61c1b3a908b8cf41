"""Unsigned arithmetic, counts of bits and the bits of floats, which no primitive gives. Bits are held in an i64."""

from __future__ import annotations

import numpy as np

from ...dialects import tensor as tsr
from ...dialects.core.types import I64, Array, DType
from ...dialects.core.value import Operand, Val

SIGN = -(2**63)


def is_below(a: Val, b: Val) -> Val:
    return (a ^ SIGN) < (b ^ SIGN)


def shift_right(x: Val, count: Operand) -> Val:
    count = x.builder.scalar(count)
    return tsr.select((count >= 0) & (count < 64), tsr.shr(x, count) & ~tsr.shl(-1, 64 - count), 0)


def divide(a: Val, b: Val) -> Val:
    """Halving the dividend clears its sign, and leaves the quotient at most 1 short."""
    quotient = tsr.select(b < 0, 0, shift_right(a, 1) // b * 2)
    return quotient + (~is_below(a - quotient * b, b)).astype(I64)


def high_product(a: Val, b: Val) -> Val:
    """The upper 64 bits of the product."""
    (a0, a1), (b0, b1) = ((x & 0xFFFFFFFF, shift_right(x, 32)) for x in (a, b))
    middle = a1 * b0 + shift_right(a0 * b0, 32)
    return a1 * b1 + shift_right(middle, 32) + shift_right(a0 * b1 + (middle & 0xFFFFFFFF), 32)


def count_ones(x: Val) -> Val:
    for width, mask in ((1, 0x5555555555555555), (2, 0x3333333333333333), (4, 0x0F0F0F0F0F0F0F0F)):
        x = (x & mask) + (tsr.shr(x, width) & mask)
    return tsr.shr(x * 0x0101010101010101, 56)


def length(x: Val) -> Val:
    """The number of bits from the highest one down."""
    for width in (1, 2, 4, 8, 16, 32):
        x = x | tsr.shr(x, width)
    return count_ones(x)


def unsigned_to_float(x: Val, dtype: DType) -> Val:
    """Half of a large number rounds as the whole does, if it keeps the lowest bit."""
    return tsr.select(x < 0, (shift_right(x, 1) | (x & 1)).astype(dtype) * 2, x.astype(dtype))


def float_to_unsigned(x: Val) -> Val:
    return tsr.select(x >= 2.0**63, (x - 2.0**63).astype(I64) ^ SIGN, x.astype(I64))


def is_negative(x: Val) -> Val:
    """Whether the sign bit of a float is set."""
    return tsr.copysign(1.0, x) < 0


def _units(dtype: DType) -> Array:
    """For each stored exponent, what the lowest bit of the significand is worth."""
    info = np.finfo(dtype)
    return np.ldexp(dtype.type(1), np.maximum(np.arange(2**info.nexp), 1) + (info.minexp - 1 - info.nmant))


def as_float(x: Val, dtype: DType) -> Val:
    """Exact, but for the payload of a NaN."""
    width, top = np.finfo(dtype).nmant, 2 ** np.finfo(dtype).nexp - 1
    exponent, fraction = tsr.shr(x, width) & top, x & (2**width - 1)
    significand = tsr.select(exponent > 0, fraction | 2**width, fraction).astype(dtype)
    finite = significand * tsr.gather(x.builder.constant(_units(dtype)), exponent)
    magnitude = tsr.select(exponent < top, finite, tsr.select(fraction > 0, np.nan, x.builder.constant(np.inf, dtype)))
    return tsr.copysign(magnitude, -(tsr.shr(x, 8 * dtype.itemsize - 1) & 1).astype(dtype) + 0.5)


def of_float(x: Val) -> Val:
    info, units = np.finfo(x.dtype), x.builder.constant(_units(x.dtype))
    width, top, is_finite = info.nmant, 2**info.nexp - 1, tsr.abs_(x) < np.inf
    size = tsr.select(is_finite, tsr.abs_(x), 0)
    guess = tsr.minimum(tsr.maximum(tsr.floor(tsr.log2(size)) + (1 - info.minexp), 1), top - 1).astype(I64)
    scaled = size / tsr.gather(units, guess)  # the logarithm may have been rounded across a power of two
    exponent = guess + (scaled >= 2.0 ** (width + 1)).astype(I64) - ((scaled < 2.0**width) & (guess > 1)).astype(I64)
    finite = tsr.shl(exponent - 1, width) + (size / tsr.gather(units, exponent)).astype(I64)
    unsigned = tsr.select(is_finite, finite, tsr.shl(tsr.ne(x, x).astype(I64), width - 1) | top << width)
    return unsigned | tsr.shl(is_negative(x).astype(I64), 8 * x.dtype.itemsize - 1)
