"""Element-wise arithmetic. The operands of an element-wise operator broadcast as in NumPy."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import ClassVar

from .. import tensor as tsr
from ..core.elements import has_tangent, is_complex, is_floating
from ..core.operators import Composite
from ..core.settings import ElementType, Float
from ..core.value import Val

LARGEST_UNROLLED_POWER = 8


class UnaryOp(Composite):
    function: ClassVar[Callable[..., Val]]

    def expand(self, x: Val) -> Val:
        return type(self).function(x)


class BinaryOp(Composite):
    function: ClassVar[Callable[..., Val]]

    def expand(self, a: Val, b: Val) -> Val:
        return type(self).function(*tsr.broadcast_together(a, b))


def _signs_differ(remainder: Val, other: Val) -> Val:
    return tsr.ne(remainder, 0) & ((remainder < 0) ^ (other < 0))


def floor_mod(a: Val, b: Val) -> Val:
    if not is_floating(a.dtype):
        return a % b
    remainder = tsr.fmod(a, b)
    side = tsr.copysign(1.0, b)  # a zero takes this sign too: -0.0 + 0.0 is 0.0, and unlike copysign keeps the slope
    return tsr.select(_signs_differ(remainder, b), remainder + b, (remainder * side + 0.0) * side)


def truncated_mod(a: Val, b: Val) -> Val:
    if is_floating(a.dtype):
        return tsr.fmod(a, b)
    remainder = a % b
    return tsr.select(_signs_differ(remainder, a), remainder - b, remainder)


def floor_divide(a: Val, b: Val) -> Val:
    if not is_floating(a.dtype):
        return a // b
    # Not floor(a / b), whose quotient can round up to an integer: 1 // 0.1 is 9.
    remainder = tsr.fmod(a, b)
    quotient = (a - remainder) / b - _signs_differ(remainder, b).astype(a.dtype)
    return tsr.rint(tsr.copysign(tsr.select(tsr.eq(b, 0), a / b, quotient), a / b))


def magnitude(x: Val) -> Val:
    from .elementary import HypotOp  # which is built on this module

    return HypotOp.of()(tsr.real(x), tsr.imag(x)) if is_complex(x.dtype) else tsr.abs_(x)


def sign(x: Val) -> Val:
    if not is_complex(x.dtype):
        return tsr.sign(x)
    length = magnitude(x)
    return tsr.select(tsr.eq(length, 0), 0, tsr.complex_(tsr.real(x) / length, tsr.imag(x) / length))


def power(base: Val, exponent: Val) -> Val:
    floats = has_tangent(tsr.require_kind("fci", base, exponent))
    if exponent.known is not None and not exponent.ndim:
        n = exponent.known.item()
        if n == 0.5:
            return tsr.sqrt(base)
        if n in range(1, LARGEST_UNROLLED_POWER + 1):
            return _by_squaring(base, int(n.real))
        if floats and -n in range(1, LARGEST_UNROLLED_POWER + 1):
            return _by_squaring(1 / base, int(-n.real))
    return tsr.pow_(base, exponent) if floats else _integer_power(base, exponent)


def _by_squaring(base: Val, n: int) -> Val:
    if n == 1:
        return base
    even = _by_squaring(base * base, n // 2)
    return even * base if n % 2 else even


def _integer_power(base: Val, exponent: Val) -> Val:
    least = exponent.min()
    tsr.require(least >= 0, "an integer cannot be raised to the negative power {}", least)
    shape = max(base.shape, exponent.shape, key=len)

    def step(result: Val, square: Val, bits: Val) -> list[Val]:
        return [tsr.select(tsr.eq(bits & 1, 1), result * square, result), square * square, tsr.shr(bits, 1)]

    start = [base.builder.full(shape, 1, base.dtype), base, exponent]
    return base.builder.while_(lambda result, square, bits: bits.max() > 0, step, start)[0]


class AddOp(BinaryOp):
    """`a + b`."""

    name, function = "graph.add", tsr.add


class SubtractOp(BinaryOp):
    """`a - b`."""

    name, function = "graph.subtract", tsr.sub


class MultiplyOp(BinaryOp):
    """`a * b`."""

    name, function = "graph.multiply", tsr.mul


class DivideOp(BinaryOp):
    """`a / b`, of floats."""

    name, function = "graph.divide", tsr.div


class FloorDivideOp(BinaryOp):
    """`a // b`. An integer divided by zero is zero."""

    name, function = "graph.floor_divide", floor_divide


class FloorModOp(BinaryOp):
    """`a % b`, with the sign of `b`."""

    name, function = "graph.floor_mod", floor_mod


class ModOp(BinaryOp):
    """The remainder with the sign of `a`, as `np.fmod`."""

    name, function = "graph.mod", truncated_mod


class PowerOp(BinaryOp):
    """`a ** b`. The slope of `a ** 0` is 0, also at `a = 0`."""

    name, function = "graph.power", power


class MaximumOp(BinaryOp):
    """The greater of `a` and `b`. NaN wins, and a tie shares the gradient."""

    name, function = "graph.maximum", tsr.maximum


class MinimumOp(BinaryOp):
    """The lesser of `a` and `b`. NaN wins, and a tie shares the gradient."""

    name, function = "graph.minimum", tsr.minimum


class CopysignOp(BinaryOp):
    """The magnitude of `a` with the sign of `b`."""

    name, function = "graph.copysign", tsr.copysign


class NegativeOp(UnaryOp):
    """`-x`."""

    name, function = "graph.negative", tsr.neg


class AbsOp(UnaryOp):
    """The magnitude of `x`. The slope at 0 is 0."""

    name, function = "graph.abs", magnitude


class SignOp(UnaryOp):
    """-1, 0 or 1. That of a complex number is `x / abs(x)`, or 0."""

    name, function = "graph.sign", sign


class FloorOp(UnaryOp):
    """Rounds down."""

    name, function = "graph.floor", tsr.floor


class CeilOp(UnaryOp):
    """Rounds up."""

    name, function = "graph.ceil", tsr.ceil


class TruncOp(UnaryOp):
    """Rounds towards zero."""

    name, function = "graph.trunc", tsr.trunc


class RoundOp(UnaryOp):
    """Rounds to the nearest integer, and halves to the even one."""

    name, function = "graph.round", tsr.rint


class ClipOp(Composite):
    """Limits `x` to the range from `a_min` to `a_max`, or from `low` to `high`. At a bound the slope is 1."""

    name = "graph.clip"
    a_min, a_max = Float(-math.inf), Float(math.inf)

    def expand(self, x: Val, low: Val | None = None, high: Val | None = None) -> Val:
        def bound(given: Val | None, number: float) -> Val:
            limited = min(max(number, tsr.lowest(x.dtype)), tsr.highest(x.dtype))
            return x.builder.constant(limited, x.dtype) if given is None else given

        tsr.require_kind("fi", x)
        x, low, high = tsr.broadcast_together(x, bound(low, self.a_min), bound(high, self.a_max))
        raised = tsr.select(tsr.ne(low, low), low, tsr.select(x < low, low, x))  # the inner one is one instruction
        return tsr.select(tsr.ne(high, high), high, tsr.select(high < raised, high, raised))


class CopyOp(Composite):
    """`x` itself."""

    name = "graph.copy"

    def expand(self, x: Val) -> Val:
        return x


class CastOp(Composite):
    """Converts to another element type. No gradient passes through an integer."""

    name = "graph.cast"
    dtype = ElementType()

    def expand(self, x: Val) -> Val:
        return x.astype(self.dtype)


class CastLikeOp(Composite):
    """Converts to the element type of `like`."""

    name = "graph.cast_like"

    def expand(self, x: Val, like: Val) -> Val:
        return x.astype(like.dtype)
