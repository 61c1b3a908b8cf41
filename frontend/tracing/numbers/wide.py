"""Integers of any size in registers: the low 64 bits, which wrap, and an f64 twin, which does not.

Floats read the twin, and masks the bits. Every other use checks that the two agree. Up to `EXACT` the pair gives the
integer exactly, and there it can also be divided, shifted and compared. An integer whose span fits has no twin.
"""

from __future__ import annotations

import math
import operator
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from xdsl.dialects.builtin import LocationAttr

from ....dialects import graph
from ....dialects import tensor as tsr
from ....dialects.core.elements import U64
from ....dialects.core.errors import Overflow, ZeroDivision, named
from ....dialects.core.operators import Operator
from ....dialects.core.types import F64, I64
from ....dialects.core.value import Val
from ..trace import current, here
from ..tracer import NeedsValue
from .spans import ANY_I64, EXACT, GREATEST, HUGE, LEAST, UNBOUNDED, Span

WORD = 2**64
DEEPEST_DERIVATION = 6
LARGEST_MULTIPLIED_POWER = 8
FIRST_INFINITE_FACTORIAL = 171
_ADVICE = "make it a float, or reduce it with % or & at each step"


class Derivation(NamedTuple):
    """How a sum or product was made, so that its remainder can be found from those of its operands."""

    combine: Callable[[Wide, Wide], Wide]
    left: Wide
    right: Wide
    depth: int


@dataclass(frozen=True, eq=False)
class Wide:
    """One of Python's integers. What only some uses need is a function, which builds it where it is used."""

    bits: Val
    span: Span
    estimate: Callable[[], Val] | None = None
    """The twin, unless the span fits. It is NaN if the size is lost, and only a span without bounds allows that."""
    step_fits: Callable[[], Val] | None = None
    """Of an i64 after one step up or down: a test for overflow that is cheaper than the twin."""
    derivation: Derivation | None = None
    location: LocationAttr = field(default_factory=lambda: current().builder.location)
    """Where it was computed, which a failed check names."""

    @staticmethod
    def constant(n: int) -> Wide:
        b = current().builder
        return Wide.of(b.constant(_wrapped(n), I64), Span.around([n]), lambda: b.constant(_twin(n), F64))

    @staticmethod
    def holding(value: Val) -> Wide:
        """From a scalar of integers or booleans."""
        if value.known is not None:
            return Wide.constant(int(value.known))
        if value.made_by(tsr.DimOp):
            return Wide(value, Span(0, tsr.MOST_ELEMENTS))
        span = ANY_I64 if value.dtype == I64 else Span(int(tsr.lowest(value.dtype)), int(tsr.highest(value.dtype)))
        return Wide.of(value.astype(I64), span, lambda: value.astype(F64))

    @staticmethod
    def of(bits: Val, span: Span, estimate: Callable[[], Val]) -> Wide:
        return Wide(bits, span, None if span.fits else estimate)

    @staticmethod
    def rounded(whole: Val) -> Wide:
        """From an f64 without a fraction."""
        tsr.require(tsr.eq(whole, whole), "cannot convert NaN to an integer")
        tsr.require(tsr.abs_(whole) < math.inf, "cannot convert an infinity to an integer", error=Overflow)
        return Wide(_low_bits(whole), UNBOUNDED, lambda: whole + 0.0, lambda: (whole >= LEAST) & (whole < WORD / 2))

    @property
    def twin(self) -> Val:
        return self.estimate() if self.estimate else self.bits.astype(F64)

    # Uses

    def checked(self) -> Wide:
        """As an i64."""
        if self.span.fits:
            return self
        fits = self.step_fits() if self.step_fits else tsr.abs_(self.twin - self.bits.astype(F64)) < WORD / 2
        self.require(fits, f"this integer has outgrown a 64-bit integer; {_ADVICE}")
        return Wide(self.bits, self.span.clipped(LEAST, GREATEST))

    def as_unsigned(self) -> Val:
        """As a ui64."""
        if not self.span.within(0, WORD - 1):
            fits = tsr.abs_(self.twin - self.bits.astype(U64).astype(F64)) < WORD / 2
            self.require(fits, "this integer does not fit in uint64")
        return self.bits.astype(U64)

    def exact(self) -> Wide:
        if not self.span.is_exact:
            self.require(self._is_exact(), f"this integer is too large for exact arithmetic; {_ADVICE}")
        return replace(self, span=self.span.clipped(-EXACT, EXACT))

    def sized(self) -> Val:
        """The twin, which may be infinite."""
        if self.span.magnitude > HUGE:
            self._check(self._is_sized(), f"this integer is too large for what was done to it; {_ADVICE}")
        return self.twin

    def as_float(self) -> Val:
        if self.span.magnitude > HUGE:
            self.require(tsr.ne(tsr.abs_(self.twin), math.inf), "this integer is too large to convert to a float")
        return self.sized()

    def require(self, holds: Val, message: str) -> None:
        _leave_to_python(self.span)
        self._check(holds, message)

    def _check(self, holds: Val, message: str) -> None:
        builder, outer = holds.builder, holds.builder.location
        builder.location = named(self.location, "int")
        try:
            tsr.require(holds, message, error=Overflow)
        except Overflow as error:
            raise error.at(builder.location) from None
        finally:
            builder.location = outer

    def _is_exact(self) -> Val:
        return tsr.abs_(self.twin) <= EXACT

    def _is_sized(self) -> Val:
        return tsr.eq(self.twin, self.twin)

    def _high_bits(self) -> Val:
        """`self >> 64`, if it is exact."""
        if self.span.within(0, WORD - 1):
            return self.bits.builder.constant(0, I64)
        sign = tsr.shr(self.bits, 63)
        return sign if self.span.fits else sign + _wraps(self.bits, self.twin).astype(I64)

    def _checked_if_close(self) -> Wide:
        """For uses in which `n + 1` should cost no more than `n`, though it might be 2**63."""
        return self.checked() if self.step_fits and self.derivation and self.span.nearly_fits else self

    # Arithmetic

    def __add__(self, other: Wide) -> Wide:
        return _sum(self, other, 1)

    def __sub__(self, other: Wide) -> Wide:
        return _sum(self, other, -1)

    def __mul__(self, other: Wide) -> Wide:
        bits, span = _apply(graph.MultiplyOp, self.bits, other.bits), self.span * other.span
        if span.fits:
            return Wide(bits, span)
        a, b = self._twin_later(), other._twin_later()
        return Wide(bits, span, lambda: a() * b(), derivation=_derivation(operator.mul, self, other))

    def __neg__(self) -> Wide:
        bits, twin = _apply(graph.NegativeOp, self.bits), self._twin_later()
        negated = Wide.of(bits, -self.span, lambda: 0.0 - twin())
        return replace(negated, step_fits=lambda: self.bits > LEAST) if self.span.fits else negated

    def __pos__(self) -> Wide:
        return self

    def __abs__(self) -> Wide:
        if self.span.low >= 0:
            return self
        if self.span.fits:
            bits = _apply(graph.AbsOp, self.bits)
            return replace(Wide.of(bits, abs(self.span), lambda: tsr.abs_(self.twin)), step_fits=lambda: bits >= 0)
        twin = self.sized()
        return Wide(tsr.select(twin < 0, -self.bits, self.bits), abs(self.span), lambda: tsr.abs_(twin))

    def __invert__(self) -> Wide:
        return Wide.constant(-1) - self

    def __pow__(self, exponent: Wide) -> Wide:
        exponent = exponent.checked()
        if exponent.span.low < 0:
            if current().tentative and self.span.magnitude > 1:
                raise NeedsValue("an integer's exponent may be negative").at(here())
            message = "an integer to the power {} is not an integer; make the base a float"
            tsr.require(exponent.bits >= 0, message, exponent.bits)
        span, n = self.span**exponent.span, exponent.span.constant
        if not span.fits and n is not None and 2 <= n <= LARGEST_MULTIPLIED_POWER:
            product = self ** Wide.constant(n - 1) * self
            return replace(product, span=span)
        bits, base = _apply(graph.PowerOp, self.bits, exponent.bits), self._twin_later()
        return Wide.of(bits, span, lambda: _settled(bits, _apply(graph.PowerOp, base(), exponent.twin)))

    def __lshift__(self, count: Wide) -> Wide:
        count, twin = _shift_count(count), self._twin_later()
        bits, span = _apply(graph.LeftShiftOp, self.bits, count.bits), self.span * Span.around([2]) ** count.span
        shifted = Wide.of(bits, span, lambda: twin() * _power_of_two(count.twin))
        if not self.span.fits:
            return shifted
        return replace(shifted, step_fits=lambda: tsr.eq(tsr.shr(bits, count.bits), self.bits))

    def __rshift__(self, count: Wide) -> Wide:
        x, count = self._checked_if_close(), _shift_count(count)
        if x.span.fits:
            return Wide(_apply(graph.RightShiftOp, x.bits, count.bits), x.span >> count.span)
        n, high, twin = count.bits, x._high_bits(), x.twin
        low = tsr.shr(x.bits, n) & ~tsr.shl(-1, 64 - n) | tsr.shl(high, 64 - n)
        bits = tsr.select(n < 64, low, tsr.shr(high, n - 64))
        if x.span.is_exact:
            return Wide.of(bits, x.span >> count.span, lambda: _joined(tsr.shr(high, n), bits))
        _leave_to_python(x.span | count.span)
        sure_bits = max(x.span.sure_bits - count.span.high, 0)
        span = replace((x.span | count.span).unbounded(), sure_bits=sure_bits)
        return Wide(bits, span, lambda: tsr.select(tsr.abs_(twin) <= EXACT, _joined(tsr.shr(high, n), bits), math.nan))

    def __and__(self, other: Wide) -> Wide:
        masks = [x.span.high for x in (self, other) if x.span.within(0, WORD - 1)]
        if not masks:
            return _bitwise(graph.BitwiseAndOp, self, other, self.span & other.span)
        for x in (self, other):
            if x.span.sure_bits < min(masks).bit_length():
                x.exact()
        bits = _apply(graph.BitwiseAndOp, self.bits, other.bits)
        span = replace(self.span & other.span, sure_bits=64)
        return Wide.of(bits, span, lambda: _joined(bits.builder.constant(0, I64), bits))

    def __or__(self, other: Wide) -> Wide:
        return _bitwise(graph.BitwiseOrOp, self, other, self.span.bitwise(other.span))

    def __xor__(self, other: Wide) -> Wide:
        return _bitwise(graph.BitwiseXorOp, self, other, self.span.bitwise(other.span))

    def __floordiv__(self, divisor: Wide) -> Wide:
        x = self._checked_if_close()
        if not x.span.fits and (shift := _logarithm(divisor)) is not None:
            return x >> Wide.constant(shift)
        divisor = _divisor(divisor)
        if not x.span.fits:
            near, rest = _nearest_multiple(x := x.exact(), divisor)
            quotient = near + Wide(rest // divisor.bits, Span(-(2**62), 2**62))
            return Wide.of(quotient.bits, x.span // divisor.span, quotient._twin_later())
        span = x.span // divisor.span
        if not span.fits:
            x.require((x.bits > LEAST) | tsr.ne(divisor.bits, -1), "this quotient is not a 64-bit integer")
        return Wide(_apply(graph.FloorDivideOp, x.bits, divisor.bits), span.clipped(LEAST, GREATEST))

    def __mod__(self, divisor: Wide) -> Wide:
        is_wide = not (self.span.fits and divisor.span.fits)
        if is_wide and (width := _logarithm(divisor)) is not None:
            return self & Wide.constant(2**width - 1)
        x, divisor = self._checked_if_close(), _divisor(divisor)
        if x.span.fits:
            return Wide(_apply(graph.FloorModOp, x.bits, divisor.bits), x.span % divisor.span)
        if not x.span.is_exact and x.derivation:
            combine, left, right, _ = x.derivation
            return _modular(combine, left % divisor, right % divisor, divisor)
        if not x.span.is_exact:  # the low bits are all that a power of two needs
            is_mask = tsr.eq(divisor.bits & (divisor.bits - 1), 0) & (x.span.sure_bits == 64)
            x.require(x._is_exact() | is_mask, f"this integer is too large for exact arithmetic; {_ADVICE}")
        return Wide(_nearest_multiple(x, divisor)[1] % divisor.bits, x.span % divisor.span)

    def __divmod__(self, divisor: Wide) -> tuple[Wide, Wide]:
        return self // divisor, self % divisor

    def _twin_later(self) -> Callable[[], Val]:
        """Builds an estimate now, so that no chain of them waits to be built."""
        twin = self.estimate and self.estimate()
        return lambda: self.twin if twin is None else twin


def comparable(a: Wide, b: Wide) -> tuple[Val, Val]:
    """Two scalars that compare as these do."""
    a, b = a._checked_if_close(), b._checked_if_close()
    if a.span.fits and b.span.fits:
        return a.bits, b.bits
    if a.span.within(0, WORD - 1) and b.span.within(0, WORD - 1):
        return a.bits ^ LEAST, b.bits ^ LEAST
    zero = a.bits.builder.constant(0.0, F64)
    if (gap := a - b).span.is_exact:
        return gap.twin, zero
    are_apart = tsr.abs_(a.twin - b.twin) * 2.0**32 >= tsr.maximum(tsr.abs_(a.twin), tsr.abs_(b.twin))
    gap.require(gap._is_sized() | are_apart, f"these integers are too large to compare; {_ADVICE}")
    return tsr.select(gap._is_sized(), gap.twin, a.twin - b.twin), zero


def selected(condition: Val, a: Wide, b: Wide) -> Wide:
    first, second = a._twin_later(), b._twin_later()
    bits = _apply(graph.WhereOp, condition, a.bits, b.bits)
    return Wide.of(bits, a.span | b.span, lambda: tsr.select(condition, first(), second()))


def modular_power(base: Wide, exponent: Wide, modulus: Wide) -> Wide:
    """`pow(base, exponent, modulus)`, by squaring."""
    exponent, modulus = exponent.checked(), modulus.checked()
    tsr.require(tsr.ne(modulus.bits, 0), "the modulus of pow must not be zero")
    tsr.require(exponent.bits >= 0, "the exponent of pow with a modulus must not be negative")
    span = replace(ANY_I64 % modulus.span, is_foreseen=False)

    def step(result: Val, square: Val, rest: Val) -> list[Val]:
        times = [(Wide(x, span) * Wide(square, span) % modulus).bits for x in (result, square)]
        return [tsr.select(tsr.eq(rest & 1, 1), times[0], result), times[1], tsr.shr(rest, 1)]

    start = [(Wide.constant(1) % modulus).bits, (base % modulus).bits, exponent.bits]
    return Wide(base.bits.builder.while_(lambda result, square, rest: rest > 0, step, start)[0], span)


def factorial(n: Wide) -> Wide:
    """From a table, which ends where the low bits have long been zero and the twin is infinite."""
    n = n.checked()
    tsr.require(n.span.low >= 0 or n.bits >= 0, "the factorial of {} is not defined", n.bits)
    last = min(max(n.span.high, 0), FIRST_INFINITE_FACTORIAL)
    return looked_up([math.factorial(k) for k in range(last + 1)], tsr.minimum(n.bits, last), n.span)


def looked_up(values: Sequence[int], place: Val, source: Span) -> Wide:
    """`values[place]`, for a place that is in range and comes from an integer with this span."""
    b, span = place.builder, Span.around(values, source)
    bits = tsr.pick(b.constant([_wrapped(value) for value in values], I64), 0, place)
    return Wide.of(bits, span, lambda: tsr.pick(b.constant(np.array([_twin(value) for value in values])), 0, place))


def gcd(a: Wide, b: Wide) -> Wide:
    def step(x: Val, y: Val) -> list[Val]:
        return [y, x % y]

    a, b = a.checked(), b.checked()
    found = a.bits.builder.while_(lambda x, y: tsr.ne(y, 0), step, [a.bits, b.bits])[0]
    return abs(Wide(found, a.span | b.span))


def _leave_to_python(span: Span) -> None:
    """Before what may fail. If it would not in an unrolled loop, a loop that is rolled on trial gives up."""
    if current().tentative and span.is_foreseen:
        raise NeedsValue("an integer may outgrow 64 bits").at(here())


def _wrapped(n: int) -> int:
    return (n - LEAST) % WORD + LEAST


def _twin(n: int) -> float:
    return float(n) if abs(n) <= sys.float_info.max else math.inf if n > 0 else -math.inf


def _apply(operation: type[Operator], *operands: Val) -> Val:
    return current().builder.apply(operation.of(), operands)[0]


def _wraps(bits: Val, estimate: Val) -> Val:
    """How many times 2**64 the integer lies from its bits."""
    return tsr.rint((estimate - bits.astype(F64)) * (1 / WORD))


def _settled(bits: Val, estimate: Val) -> Val:
    """The estimate without its rounding errors, as far as the bits show them."""
    return bits.astype(F64) + _wraps(bits, estimate) * float(WORD)


def _joined(high: Val, low: Val) -> Val:
    """The twin of the integer with these two words."""
    return (high - tsr.shr(low, 63)).astype(F64) * float(WORD) + low.astype(F64)


def _low_bits(whole: Val) -> Val:
    return (whole - tsr.rint(whole * (1 / WORD)) * float(WORD)).astype(I64)


def _power_of_two(exponent: Val) -> Val:
    return tsr.pow_(exponent.builder.constant(2.0, F64), exponent)


def _derivation(combine: Callable[[Wide, Wide], Wide], a: Wide, b: Wide) -> Derivation | None:
    depth = 1 + max(x.derivation.depth if x.derivation else 0 for x in (a, b))
    return Derivation(combine, a, b, depth) if depth <= DEEPEST_DERIVATION else None


def _sum(a: Wide, b: Wide, sign: int) -> Wide:
    bits = _apply(graph.AddOp if sign > 0 else graph.SubtractOp, a.bits, b.bits)
    step = b.span if sign > 0 else -b.span
    if (span := a.span + step).fits:
        return Wide(bits, span)
    first, second, is_exact = a._twin_later(), b._twin_later(), a.span.is_exact and b.span.is_exact
    may_cancel = not is_exact and max(min(a.span.high, -step.low), min(-a.span.low, step.high)) > EXACT // 8
    if may_cancel:
        _leave_to_python(span)

    def estimate() -> Val:
        x, y = first(), second() if sign > 0 else -second()
        if not may_cancel:
            return _settled(bits, x + y)
        larger = tsr.maximum(tsr.abs_(x), tsr.abs_(y))
        cancels = (larger > EXACT) & (tsr.abs_(x + y) < larger * 0.75)  # which would magnify the twins' errors
        return tsr.select(cancels, math.nan, _settled(bits, x + y))

    def step_fits() -> Val:
        rises = b.bits >= 0 if sign > 0 else b.bits <= 0
        return tsr.eq(bits >= a.bits, rises)

    derivation = _derivation(operator.add if sign > 0 else operator.sub, a, b)
    if may_cancel:
        span = span.unbounded()
    return Wide(bits, span, estimate, step_fits if a.span.fits and b.span.fits else None, derivation)


def _bitwise(operation: type[Operator], a: Wide, b: Wide, span: Span) -> Wide:
    bits = _apply(operation, a.bits, b.bits)
    if span.fits:
        return Wide(bits, span)
    high = _apply(operation, a._high_bits(), b._high_bits())
    doubtful = [x._is_exact() for x in (a, b) if not x.span.is_exact]
    if not doubtful:
        return Wide(bits, span, lambda: _joined(high, bits))
    _leave_to_python(span)
    is_exact = doubtful[0] & doubtful[-1]
    return Wide(bits, span.unbounded(), lambda: tsr.select(is_exact, _joined(high, bits), math.nan))


def _shift_count(count: Wide) -> Wide:
    if (count := count.checked()).span.low < 0:
        tsr.require(count.bits >= 0, "negative shift count")
    return replace(count, span=count.span.clipped(0, GREATEST))


def _logarithm(x: Wide) -> int | None:
    """`k`, if this is the constant `2**k`."""
    n = x.span.constant
    return n.bit_length() - 1 if n is not None and n > 0 and n.bit_count() == 1 else None


def _divisor(x: Wide) -> Wide:
    if 0 in (x := x.checked()).span:
        tsr.check_later(tsr.ne(x.bits, 0), "integer division or modulo by zero", [], ZeroDivision)
    return x


def _nearest_multiple(x: Wide, divisor: Wide) -> tuple[Wide, Val]:
    """A quotient from the twins, and what it leaves of `x`. That is small, so wrapping arithmetic finds it exactly."""
    whole = tsr.rint(x.twin / divisor.twin)
    near = Wide(_low_bits(whole), Span(-EXACT, EXACT), lambda: whole)
    return near, x.bits - near.bits * divisor.bits


def _modular(combine: Callable[[Wide, Wide], Wide], a: Wide, b: Wide, modulus: Wide) -> Wide:
    """`combine(a, b) % modulus`, of two remainders. A long product goes by halves, which keeps it exact."""
    if combine is not operator.mul or (a.span * b.span).is_exact:
        return replace(combine(a, b), step_fits=None) % modulus
    half = Wide.constant(32)
    return (((a * (b >> half) % modulus) << half) + a * (b & Wide.constant(2**32 - 1))) % modulus
