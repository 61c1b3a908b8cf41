"""Complex arithmetic and elementary functions, in real primitives.

The sign of a zero decides on which side of a branch cut a number lies. So nothing here drops a term for being zero, and
each formula keeps the signs that NumPy's has. Those of `tanh` and the inverse functions are W. Kahan's, from "Branch
Cuts for Complex Elementary Functions".
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

from ...dialects import tensor as tsr
from ...dialects.core.operators import Operator
from ...dialects.core.value import Val
from ...dialects.graph.elementary import HypotOp

LARGEST_MULTIPLIED_POWER = 99
"""As in NumPy."""


@dataclass(frozen=True)
class Pair:
    """Either part may be a scalar where the other is a tensor."""

    re: Val
    im: Val

    def __add__(self, other: Pair) -> Pair:
        return Pair(self.re + other.re, self.im + other.im)

    def __sub__(self, other: Pair) -> Pair:
        return Pair(self.re - other.re, self.im - other.im)

    def __neg__(self) -> Pair:
        return Pair(-self.re, -self.im)

    def __mul__(self, other: Pair) -> Pair:
        return Pair(self.re * other.re - self.im * other.im, self.re * other.im + self.im * other.re)

    def __truediv__(self, other: Pair) -> Pair:
        """Smith's method, which divides by the greater part first, and so squares nothing."""
        is_wide = tsr.abs_(other.re) >= tsr.abs_(other.im)
        divisor, own = chosen(is_wide, other, other.swapped()), chosen(is_wide, self, self.swapped())
        is_zero = tsr.eq(divisor.re, 0)
        ratio = tsr.select(is_zero, 0, divisor.im / divisor.re)
        scale = 1 / tsr.select(is_zero, 0, divisor.re + divisor.im * ratio)
        im = tsr.select(is_wide, self.im - self.re * ratio, self.im * ratio - self.re)
        return Pair((own.re + own.im * ratio) * scale, im * scale)

    def swapped(self) -> Pair:
        """The mirror image in the diagonal, which turns an odd function such as `sin` into its twin `sinh`."""
        return Pair(self.im, self.re)

    def shifted(self, by: float) -> Pair:
        return Pair(self.re + by, self.im)

    def scaled(self, by: float) -> Pair:
        return Pair(self.re * by, self.im * by)

    def number(self, re: float, im: float = 0.0) -> Pair:
        """A constant of the same type."""
        return Pair(*(self.re.builder.constant(part, self.re.dtype) for part in (re, im)))

    def magnitude(self) -> Val:
        return HypotOp.of()(self.re, self.im)

    def is_zero(self) -> Val:
        return tsr.eq(self.re, 0) & tsr.eq(self.im, 0)


def chosen(condition: Val, a: Pair, b: Pair) -> Pair:
    return Pair(tsr.select(condition, a.re, b.re), tsr.select(condition, a.im, b.im))


def _times_sine(size: Val, angle: Val) -> Val:
    """On the real axis it is zero, even if the size has overflowed."""
    return tsr.select(tsr.eq(angle, 0), tsr.copysign(1.0, size), size) * tsr.sin(angle)


def exp(z: Pair) -> Pair:
    size = tsr.exp(z.re)
    return Pair(size * tsr.cos(z.im), _times_sine(size, z.im))


def expm1(z: Pair) -> Pair:
    half = tsr.sin(z.im / 2)
    return Pair(tsr.expm1(z.re) * tsr.cos(z.im) - 2 * half * half, exp(z).im)


def _logarithm(z: Pair, excess: Val) -> Pair:
    """`excess` is `|z|² - 1`, which keeps its digits near the unit circle."""
    size = tsr.select(tsr.abs_(excess) < 0.5, tsr.log1p(excess) / 2, tsr.log(z.magnitude()))
    return Pair(size, tsr.atan2(z.im, z.re))


def log(z: Pair) -> Pair:
    a, b = tsr.abs_(z.re), tsr.abs_(z.im)
    long, short = tsr.maximum(a, b), tsr.minimum(a, b)
    return _logarithm(z, (long - 1) * (long + 1) + short * short)


def log1p(z: Pair) -> Pair:
    return _logarithm(z.shifted(1), z.re * (z.re + 2) + z.im * z.im)


def sqrt(z: Pair) -> Pair:
    long = tsr.sqrt(tsr.abs_(z.re) / 2 + z.magnitude() / 2)
    short = tsr.select(tsr.eq(long, 0), 0, tsr.abs_(z.im) / (2 * long))
    short = tsr.select(tsr.eq(tsr.abs_(z.im), math.inf), math.inf, short)
    root = chosen(z.re >= 0, Pair(long, short), Pair(short, long))
    return Pair(root.re, tsr.copysign(root.im, z.im))


def sinh(z: Pair) -> Pair:
    return Pair(tsr.sinh(z.re) * tsr.cos(z.im), _times_sine(tsr.cosh(z.re), z.im))


def cosh(z: Pair) -> Pair:
    return Pair(tsr.cosh(z.re) * tsr.cos(z.im), _times_sine(tsr.sinh(z.re), z.im))


def tanh(z: Pair) -> Pair:
    t, s = tsr.tan(z.im), tsr.sinh(z.re)
    secant_squared = 1 + t * t
    divisor = 1 + secant_squared * s * s
    is_saturated = tsr.abs_(z.re) > 20  # further out, the quotient would overflow
    re = tsr.select(is_saturated, tsr.copysign(1.0, z.re), secant_squared * tsr.sqrt(1 + s * s) * s / divisor)
    return Pair(re, t / divisor)


def asin(z: Pair) -> Pair:
    a, b = sqrt((-z).shifted(1)), sqrt(z.shifted(1))
    return Pair(tsr.atan2(z.re, a.re * b.re - a.im * b.im), tsr.asinh(a.re * b.im - a.im * b.re))


def acos(z: Pair) -> Pair:
    a, b = sqrt((-z).shifted(1)), sqrt(z.shifted(1))
    return Pair(2 * tsr.atan2(a.re, b.re), tsr.asinh(b.re * a.im - b.im * a.re))


def acosh(z: Pair) -> Pair:
    a, b = sqrt(z.shifted(-1)), sqrt(z.shifted(1))
    return Pair(tsr.asinh(a.re * b.re + a.im * b.im), 2 * tsr.atan2(a.im, b.re))


def atanh(z: Pair) -> Pair:
    x, square = tsr.abs_(z.re), z.im * z.im
    re = tsr.log1p(4 * x / ((1 - x) * (1 - x) + square)) / 4
    return Pair(tsr.copysign(re, z.re), tsr.atan2(2 * z.im, (1 - x) * (1 + x) - square) / 2)


def power(base: Pair, exponent: Pair) -> Pair:
    re, im = exponent.re.known, exponent.im.known
    n = 0 if re is None or im is None or re.ndim or im.ndim or im else float(re)
    if abs(n) in range(1, LARGEST_MULTIPLIED_POWER + 1):
        return _multiplied(base, int(n)) if n > 0 else base.number(1) / _multiplied(base, int(-n))
    of_zero = chosen(exponent.re > 0, base.number(0), base.number(math.nan, math.nan))
    return chosen(exponent.is_zero(), base.number(1), chosen(base.is_zero(), of_zero, exp(exponent * log(base))))


def _multiplied(base: Pair, n: int) -> Pair:
    if n == 1:
        return base
    even = _multiplied(base * base, n // 2)
    return even * base if n % 2 else even


def _mirrored(function: Callable[[Pair], Pair]) -> Callable[[Pair], Pair]:
    return lambda z: function(z.swapped()).swapped()


FORMULAS: dict[type[Operator], Callable[..., Pair | Val]] = {
    tsr.ComplexOp: Pair,
    tsr.RealOp: lambda z: z.re,
    tsr.ImagOp: lambda z: z.im,
    tsr.ConjOp: lambda z: Pair(z.re, -z.im),
    tsr.NegOp: Pair.__neg__,
    tsr.AddOp: Pair.__add__,
    tsr.SubOp: Pair.__sub__,
    tsr.MulOp: Pair.__mul__,
    tsr.DivOp: Pair.__truediv__,
    tsr.PowOp: power,
    tsr.SelectOp: chosen,
    tsr.EqOp: lambda a, b: tsr.eq(a.re, b.re) & tsr.eq(a.im, b.im),
    tsr.NeOp: lambda a, b: tsr.ne(a.re, b.re) | tsr.ne(a.im, b.im),
    tsr.RintOp: lambda z: Pair(tsr.rint(z.re), tsr.rint(z.im)),
    tsr.SqrtOp: sqrt,
    tsr.ExpOp: exp,
    tsr.Expm1Op: expm1,
    tsr.LogOp: log,
    tsr.Log2Op: lambda z: log(z).scaled(1 / math.log(2)),
    tsr.Log10Op: lambda z: log(z).scaled(1 / math.log(10)),
    tsr.Log1pOp: log1p,
    tsr.SinOp: _mirrored(sinh),
    tsr.CosOp: lambda z: cosh(Pair(-z.im, z.re)),
    tsr.TanOp: _mirrored(tanh),
    tsr.SinhOp: sinh,
    tsr.CoshOp: cosh,
    tsr.TanhOp: tanh,
    tsr.AsinOp: asin,
    tsr.AcosOp: acos,
    tsr.AtanOp: _mirrored(atanh),
    tsr.AsinhOp: _mirrored(asin),
    tsr.AcoshOp: acosh,
    tsr.AtanhOp: atanh,
}
"""For each element-wise primitive that takes or gives complex numbers."""
