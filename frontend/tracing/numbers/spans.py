"""What is known of one of Python's integers before the program runs: bounds, which let most checks be left out."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

LEAST, GREATEST = -(2**63), 2**63 - 1
MOST_TRIPS = 2**40
"""How often a counter is taken to be stepped, at most. Python would need many hours for so many steps."""
USUAL_STEP = 2**8
"""What a counter is first assumed to change by. Most do by less, so their loop need not be traced again."""
SMALL_STEP = GREATEST // MOST_TRIPS
"""Steps up to this size take a counter out of 64 bits only if it starts close to their end."""
EXACT = 2**104
"""Up to here, 64 low bits and an f64 with some rounding errors together still give an integer exactly."""
HUGE, INFINITE = 2**1000, 2**1100
"""A bound beyond the first becomes the second, which stands for no bound."""
MOST_GUESSES = 3


@dataclass(frozen=True)
class Span:
    """The integers that start from `first` to `last`, and are then stepped down by `down` or up by `up` at most."""

    first: int
    last: int
    down: int = 0
    up: int = 0
    is_foreseen: bool = False
    """Whether it follows from constants and loop indices alone, so that an unrolled loop would know its value."""
    sure_bits: int = 64
    """How many low bits are right whatever the size. A right shift of a value beyond `EXACT` brings in wrong ones."""

    @staticmethod
    def around(bounds: Iterable[int], *sources: Span) -> Span:
        """Of a value that is computed from `sources`."""
        low, *_, high = sorted([*bounds] * 2)
        first, last = -INFINITE if low < -HUGE else min(low, HUGE), INFINITE if high > HUGE else max(high, -HUGE)
        sure_bits = min((source.sure_bits for source in sources), default=64)
        return Span(first, last, 0, 0, all(source.is_foreseen for source in sources), sure_bits)

    @property
    def low(self) -> int:
        return self.first - self.down * MOST_TRIPS

    @property
    def high(self) -> int:
        return self.last + self.up * MOST_TRIPS

    @property
    def magnitude(self) -> int:
        return max(-self.low, self.high)

    @property
    def constant(self) -> int | None:
        return self.low if self.low == self.high else None

    @property
    def is_counter(self) -> bool:
        return bool(self.down or self.up)

    def within(self, low: int, high: int) -> bool:
        return low <= self.low and self.high <= high

    @property
    def fits(self) -> bool:
        return self.within(LEAST, GREATEST)

    @property
    def nearly_fits(self) -> bool:
        return self.within(LEAST - SMALL_STEP, GREATEST + SMALL_STEP)

    @property
    def is_exact(self) -> bool:
        return self.magnitude <= EXACT

    def __contains__(self, n: int) -> bool:
        return self.low <= n <= self.high

    def clipped(self, low: int, high: int) -> Span:
        """What is left after a check that the value lies between these."""
        if self.within(low, high):
            return self
        return replace(Span.around((min(max(n, low), high) for n in (self.low, self.high)), self), sure_bits=64)

    def unbounded(self) -> Span:
        return Span.around((-INFINITE, INFINITE), self)

    def holds(self, other: Span) -> bool:
        below = self.first == -INFINITE or (self.first <= other.first and self.down >= other.down)
        above = self.last == INFINITE or (self.last >= other.last and self.up >= other.up)
        return below and above and self.sure_bits <= other.sure_bits

    def __or__(self, other: Span) -> Span:
        starts = Span.around((self.first, self.last, other.first, other.last), self, other)
        return replace(starts, down=max(self.down, other.down), up=max(self.up, other.up))

    def __neg__(self) -> Span:
        return replace(self, first=-self.last, last=-self.first, down=self.up, up=self.down)

    def __add__(self, other: Span) -> Span:
        """One more step leaves a counter's span as it is, which is what lets a loop's bounds settle."""
        counter, step = sorted((self, other), key=lambda span: -max(span.down, span.up))
        first = counter.first + (min(step.low, 0) * (step.low < -counter.down) if counter.is_counter else step.low)
        last = counter.last + (max(step.high, 0) * (step.high > counter.up) if counter.is_counter else step.high)
        return replace(Span.around((first, last), self, other), down=counter.down, up=counter.up)

    def __mul__(self, other: Span) -> Span:
        return Span.around((a * b for a in (self.low, self.high) for b in (other.low, other.high)), self, other)

    def __abs__(self) -> Span:
        return Span.around((max(self.low, -self.high, 0), self.magnitude), self)

    def __pow__(self, exponent: Span) -> Span:
        """For an exponent that is not negative."""
        base, most = self.magnitude, max(exponent.high, 0)
        high = INFINITE if (base.bit_length() - 1) * most > HUGE.bit_length() else max(base**most, 1)
        is_even = exponent.constant is not None and exponent.constant % 2 == 0
        return Span.around((-high if self.low < 0 and not is_even else int(self.low > 0), high), self, exponent)

    def __floordiv__(self, other: Span) -> Span:
        divisors = [n for n in (other.low, other.high, -1, 1) if n and n in other] or [1]
        return Span.around((a // b for a in (self.low, self.high) for b in divisors), self, other)

    def __mod__(self, other: Span) -> Span:
        high = min(other.high - 1, self.high) if self.low >= 0 else other.high - 1
        return replace(Span.around((min(other.low + 1, 0), max(high, 0)), self, other), sure_bits=64)

    def __rshift__(self, count: Span) -> Span:
        """For a count that is not negative."""
        counts = (min(max(n, 0), INFINITE.bit_length()) for n in (count.low, count.high))
        return Span.around((a >> n for n in counts for a in (self.low, self.high)), self, count)

    def bitwise(self, other: Span) -> Span:
        """Of `|` and `^`, which need no more bits than their operands have."""
        size = 1 << max(~self.low, self.high, ~other.low, other.high).bit_length()
        return Span.around((-size if min(self.low, other.low) < 0 else 0, size - 1), self, other)

    def __and__(self, other: Span) -> Span:
        masks = [span.high for span in (self, other) if span.low >= 0]
        return Span.around((0, min(masks)), self, other) if masks else self.bitwise(other)


ANY_I64 = Span(LEAST, GREATEST)
UNBOUNDED = Span(-INFINITE, INFINITE)


@dataclass(frozen=True)
class Guess:
    """The span assumed for an integer that a loop or a recursion carries. It holds once a trip stays within it."""

    span: Span
    first: Span
    """What the integer starts as."""
    failures: int = 0
    is_checked: bool = False
    """Whether it is any i64 and changes by small steps. Then it is checked on each trip, and needs no twin."""
    was_checked: bool = False

    def widened(self, found: Span) -> Guess:
        """The next guess, given what a trip made of this one: this very one, if it holds."""
        if found.nearly_fits if self.is_checked else self.span.holds(found):
            return self
        span, failures = self._holding(found), self.failures + 1
        is_out_of_guesses = failures > MOST_GUESSES
        may_be_checked = self.first.fits and not self.was_checked and (found.nearly_fits or not found.is_foreseen)
        is_scaled = failures > 1 and not found.is_counter and found.magnitude > USUAL_STEP * MOST_TRIPS * 3 // 2
        if may_be_checked and found.is_exact and (is_out_of_guesses or is_scaled or not span.fits):
            return Guess(ANY_I64, self.first, MOST_GUESSES - 1 - found.is_counter, True, True)
        if is_out_of_guesses:
            span = replace(UNBOUNDED, sure_bits=span.sure_bits if failures == MOST_GUESSES + 1 else 0)
        return Guess(span, self.first, failures, False, self.was_checked)

    def _holding(self, found: Span) -> Span:
        if self.is_checked or (self.failures and not found.is_counter):  # it is not made by stepping itself
            return self.first | found
        both = self.span | found
        falls, rises = self.span.first - both.first, both.last - self.span.last
        if not self.failures:  # the first trip may have seen a constant, which hides how the integer is made
            falls, rises = min(falls, USUAL_STEP), min(rises, USUAL_STEP)
        down, up = (max(n, USUAL_STEP) if n else 0 for n in (falls, rises))
        return replace(both, down=max(both.down, down), up=max(both.up, up))
