"""Counts of bits and wide products of unsigned integers, which no primitive gives."""

from __future__ import annotations

from ...dialects import tensor as tsr
from ...dialects.core.elements import element_of
from ...dialects.core.value import Val


def high_product(a: Val, b: Val) -> Val:
    """The upper half of the product of two ui64."""
    (a0, a1), (b0, b1) = ((x & 0xFFFFFFFF, tsr.shr(x, 32)) for x in (a, b))
    middle = a1 * b0 + tsr.shr(a0 * b0, 32)
    return a1 * b1 + tsr.shr(middle, 32) + tsr.shr(a0 * b1 + (middle & 0xFFFFFFFF), 32)


def count_ones(x: Val) -> Val:
    ones = tsr.all_ones(x.dtype)
    for width, divisor in ((1, 3), (2, 5), (4, 17)):  # the masks repeat 0x55, 0x33 and 0x0F
        x = (x & ones // divisor) + (tsr.shr(x, width) & ones // divisor)
    return tsr.shr(x * (ones // 255), element_of(x.dtype).bits - 8)


def length(x: Val) -> Val:
    """The number of bits from the highest one down."""
    for step in range(element_of(x.dtype).bits.bit_length() - 1):
        x = x | tsr.shr(x, 1 << step)
    return count_ones(x)
