"""Symbolic extents: integer scalars as linear forms, so that `(n + 2 - 3) + 1` is the very value `n`.

A loop's counter has bounds, so in `for i in range(1, n)` the index `i - 1` is known to lie inside an axis of `n`.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from .. import tensor as tsr
from ..tensor.bounds import known_bounds
from .operators import Primitive
from .types import BOOL, I64
from .value import Extent, Val

MOST_TERMS = 8
MOST_TRIPS = 2**40
"""More than any loop lives to make."""


class LinearForm(NamedTuple):
    constant: int
    terms: dict[Val, int]

    def plus(self, other: LinearForm, times: int = 1) -> LinearForm:
        terms = {v: self.terms.get(v, 0) + times * other.terms.get(v, 0) for v in {**self.terms, **other.terms}}
        return LinearForm(self.constant + times * other.constant, {v: factor for v, factor in terms.items() if factor})

    def is_small(self) -> bool:
        return len(self.terms) <= MOST_TERMS and all(abs(n) < 2**31 for n in (self.constant, *self.terms.values()))


ZERO, ONE = LinearForm(0, {}), LinearForm(1, {})


class _Range(NamedTuple):
    """The inclusive bounds of a value, in terms of older ones."""

    age: int
    lower: LinearForm
    upper: LinearForm
    magnitude: float


class LinearForms:
    def __init__(self) -> None:
        self._forms: dict[Val, LinearForm] = {}
        self._ranges: dict[Val, _Range] = {}

    def of(self, value: Extent) -> LinearForm:
        if isinstance(value, int):
            return LinearForm(value, {})
        if value.known is not None:
            return LinearForm(int(value.known), {})
        return self._forms.get(value) or LinearForm(0, {value: 1})

    def note_range(self, value: Val, start: Extent, stop: Extent) -> None:
        """States that `start <= value < stop` wherever the value is in scope."""
        first, end = self.exact(start), self.exact(stop)
        magnitude = min(self._magnitude(first) + MOST_TRIPS, max(map(self._magnitude, (first, end))))
        self._ranges[value] = _Range(len(self._ranges), first, end.plus(ONE, -1), magnitude)

    def exact(self, value: Extent) -> LinearForm:
        """The value's form, unless computing that could wrap around; then the value itself."""
        form = self.of(value)
        return form if isinstance(value, int) or self._magnitude(form) < 2**63 else LinearForm(0, {value: 1})

    def _magnitude(self, form: LinearForm) -> float:
        def of_term(value: Val) -> float:
            if value in self._ranges:
                return self._ranges[value].magnitude
            return 2**31 if value.made_by(tsr.DimOp) else math.inf  # so that any small form of extents is exact

        return abs(form.constant) + sum(abs(factor) * of_term(value) for value, factor in form.terms.items())

    def lower_bound(self, form: LinearForm, eliminated: Callable[[Val], bool] = lambda _: True) -> LinearForm:
        """One without those of the chosen values whose ranges are known."""
        while bounded := [value for value in form.terms if value in self._ranges and eliminated(value)]:
            value = max(bounded, key=lambda x: self._ranges[x].age)
            factor, known = form.terms[value], self._ranges[value]
            form = form.plus(LinearForm(0, {value: 1}), -factor).plus(
                known.lower if factor > 0 else known.upper, factor
            )
        return form

    def least(self, form: LinearForm) -> float:
        form = self.lower_bound(form)
        are_sizes = all(factor > 0 and value.made_by(tsr.DimOp) for value, factor in form.terms.items())
        return form.constant if are_sizes else -math.inf

    def most(self, form: LinearForm) -> float:
        return -self.least(ZERO.plus(form, -1))

    def simplify(self, op: Primitive, operands: Sequence[Val], create: Callable[[], Val]) -> Val:
        """The scalar `op(*operands)`: a value with the same form if there is one, or else `create()`."""
        if (
            isinstance(op, tsr.Extreme)
            and (known := known_bounds(operands[0]))
            and None not in operands[0].static_shape
        ):
            self.note_range(value := create(), known.least, known.most + 1)
            return value
        if not isinstance(op, tsr.Binary) or operands[0].dtype != I64:
            return create()
        builder, (a, b) = operands[0].builder, map(self.of, operands)
        match op:
            case tsr.AddOp():
                form = a.plus(b)
            case tsr.SubOp():
                form = a.plus(b, -1)
            case tsr.MulOp() if not (a.terms and b.terms):
                form = ZERO.plus(a, b.constant) if a.terms else ZERO.plus(b, a.constant)
            case tsr.Comparison() if (outcome := self._compare(op, *operands)) is not None:
                return builder.constant(outcome, BOOL)
            case tsr.MaximumOp() | tsr.MinimumOp() if (less := self._compare(tsr.LeOp.of(), *operands)) is not None:
                return operands[less == isinstance(op, tsr.MaximumOp)]
            case tsr.MaximumOp() | tsr.MinimumOp() if self._compare(tsr.LeOp.of(), *operands[::-1]):
                return operands[isinstance(op, tsr.MinimumOp)]
            case tsr.ModOp() | tsr.FloorDivOp() | tsr.MaximumOp() | tsr.MinimumOp():
                return self._bounded(op, operands[0], operands[1], create)
            case _:
                return create()
        if not form.is_small():
            return create()
        if not form.terms:
            return builder.constant(form.constant, I64)
        if form.constant == 0 and list(form.terms.values()) == [1]:
            return next(iter(form.terms))
        value = builder.shared((form.constant, frozenset(form.terms.items())), create)
        self._forms[value] = form
        return value

    def _compare(self, op: tsr.Comparison, a: Val, b: Val) -> bool | None:
        gap = self.exact(b).plus(self.exact(a), -1)
        least, most = self.least(gap), self.most(gap)
        outcomes = {bool(op.function(0, n)) for n in (least, most, min(max(0, least), most))}
        return outcomes.pop() if len(outcomes) == 1 and least <= most else None

    def _bounded(self, op: tsr.Binary, a: Val, b: Val, create: Callable[[], Val]) -> Val:
        """For the other arithmetic that indices are made of."""
        (low, high), (other_low, other_high) = ((self.least(x), self.most(x)) for x in map(self.exact, (a, b)))
        if isinstance(op, tsr.ModOp) and low >= 0 and self._compare(tsr.LtOp.of(), a, b):
            return a
        if isinstance(op, tsr.MaximumOp | tsr.MinimumOp):
            choose = max if isinstance(op, tsr.MaximumOp) else min
            low, high = choose(low, other_low), choose(high, other_high)
        elif not 0 < other_low == other_high:
            return create()
        elif isinstance(op, tsr.ModOp):
            low, high = 0, other_low - 1
        else:
            low, high = low // other_low, high // other_low
        value = create()
        if math.isfinite(low) and math.isfinite(high):
            self.note_range(value, int(low), int(high) + 1)
        return value
