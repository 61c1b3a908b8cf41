"""`x ** y` as exp(y log x), with the logarithm and the product carried in two doubles each.

The error before the last rounding is below half an ulp, so a power that a float can hold comes out exactly.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from ...dialects.core.types import F32, F64, DType
from ..code import Code, Reg
from .coefficients import EXP
from .functions import (
    FORMATS,
    by_lane,
    clamp,
    exp,
    log,
    moderate_exp,
    near_one,
    nearest_multiple,
    normalized,
    polynomial,
    power_of_two,
    scaled,
)

_ATANH = {F64: tuple(2 / (2 * k + 5) for k in range(10))}
"""(2 atanh(s) - 2s - 2s^3 / 3) / s^5 in s^2."""
_TWO_THIRDS = 2 / 3, 2.0**-53 / 3
_LARGEST_LOG = 700
_EVEN_AND_HUGE = 2.0**100
"""Only a base of size 1 has a power this high that is neither 0 nor infinite."""


class Base(NamedTuple):
    """The half of the work that depends on `x` alone."""

    x: Reg
    log: tuple[Reg, ...]
    """That of its size, as a sum."""
    has_sign: Reg
    """Whether any lane is negative, or may be."""

    @staticmethod
    def of(code: Code, x: Reg) -> Base:
        size = code.primitive("abs", x)
        parts = (log(code, code.cast(size, F64)),) if x.dtype == F32 else _long_log(code, size)
        return Base(x, parts, code.reduce_lanes("or", x <= 0))

    def to_the(self, code: Code, y: Reg) -> Reg:
        exponent = code.cast(y, F64)
        is_extreme = code.reduce_lanes("or", ~(code.primitive("abs", exponent * self.log[0]) < _LARGEST_LOG))

        def extreme() -> Reg:
            size = self._size(code, clamp(code, exponent, -_EVEN_AND_HUGE, _EVEN_AND_HUGE), is_moderate=False)
            return code.select(self.x.eq(1) | y.eq(0), 1, size)

        (size,) = code.if_(is_extreme, extreme, lambda: self._size(code, exponent, is_moderate=True), unlikely=True)
        return code.if_(self.has_sign, lambda: size * self._sign(code, y), lambda: size)[0]

    def _size(self, code: Code, y: Reg, is_moderate: bool) -> Reg:
        """A moderate one is far from overflow and underflow. Saying so changes no bit."""
        high = y * self.log[0]
        if self.x.dtype == F32:
            return code.cast((moderate_exp if is_moderate else exp)(code, high), F32)
        low, format = code.fma(y, self.log[1], code.fma(y, self.log[0], -high)), FORMATS[F64]
        if is_moderate:
            near, exponent = _long_exp(code, high, low, format.bias)
            return near * power_of_two(code, exponent, F64)
        clamped = clamp(code, high, -746, 710)
        return scaled(
            code, *_long_exp(code, clamped, code.select(clamped.eq(high), low, 0), 2 * format.bias), high < -746
        )

    def _sign(self, code: Code, y: Reg) -> Reg:
        x, half = self.x, y * 0.5
        of_whole = code.select(code.primitive("rint", half).eq(half), 1, code.primitive("copysign", 1, x))
        of_fraction = code.select((x < 0) & (x > -math.inf), code.as_kind(math.nan, x.kind), 1)
        return code.select(code.primitive("rint", y).eq(y), of_whole, of_fraction)


def has_own_power(code: Code, dtype: DType) -> bool:
    return dtype == F32 or (dtype == F64 and code.target.has_fma)


def powf(code: Code, x: Reg, y: Reg) -> Reg:
    if has_own_power(code, x.dtype):
        return Base.of(code, x).to_the(code, y)
    return by_lane(code, lambda *scalars: code.intrinsic("pow", scalars, [scalars[0].kind])[0], x, y)


def _long_log(code: Code, x: Reg) -> tuple[Reg, Reg]:
    """log(x) = k log(2) + 2 atanh(s), to some 65 bits."""
    f, k = near_one(code, *normalized(code, x))
    divisor = f + 2
    inverse = 1 / divisor
    s = f * inverse
    s_low = code.fma(-s, f, code.fma(s, -2, f)) * inverse
    square = s * s
    cube = square * s
    cube_low = code.fma(code.fma(s, s, -square), s, code.fma(square, s, -cube))
    third = cube * _TWO_THIRDS[0]
    rest = code.fma(cube, _TWO_THIRDS[1], code.fma(cube_low, _TWO_THIRDS[0], code.fma(cube, _TWO_THIRDS[0], -third)))
    rest = code.fma(s_low + s_low, code.fma(square, square + 1, 1), rest)  # the slope of atanh
    rest = code.fma(cube * square, polynomial(code, square, _ATANH), rest)
    high, lost = _long_sum(k * FORMATS[F64].ln2[0], s + s)
    high, more = _long_sum(high, third)
    high, low = _long_sum(high, code.fma(k, FORMATS[F64].ln2[1], rest) + (lost + more))
    return code.select(x.eq(0), -math.inf, code.select(x < math.inf, high, x)), low


def _long_sum(large: Reg, small: Reg) -> tuple[Reg, Reg]:
    """The rounded sum, and what the rounding lost."""
    total = large + small
    return total, (large - total) + small


def _long_exp(code: Code, high: Reg, low: Reg, bias: int) -> tuple[Reg, Reg]:
    """`y` near 1 and `n + bias`, where exp(high + low) = y 2^n."""
    n, exponent = nearest_multiple(code, high, math.log(2), bias)
    r, low = (code.fma(n, -part, x) for part, x in zip(FORMATS[F64].ln2, (high, low)))
    y, rest = _long_sum(code.as_kind(1, r.kind), r)
    rest = code.fma(r * r, polynomial(code, r, EXP), rest)
    return y + code.fma(low, y + rest, rest), exponent
