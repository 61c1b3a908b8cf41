"""Symbolic extents: integer scalars as linear forms, so that `(n + 2 - 3) + 1` is the very value `n`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from .. import tensor as tsr
from .operators import Primitive
from .types import BOOL, I64
from .value import Val

MOST_TERMS = 8


class LinearForm(NamedTuple):
    constant: int
    terms: dict[Val, int]

    def plus(self, other: LinearForm, times: int = 1) -> LinearForm:
        terms = {v: self.terms.get(v, 0) + times * other.terms.get(v, 0) for v in {**self.terms, **other.terms}}
        return LinearForm(self.constant + times * other.constant, {v: factor for v, factor in terms.items() if factor})

    def is_small(self) -> bool:
        return len(self.terms) <= MOST_TERMS and all(abs(n) < 2**31 for n in (self.constant, *self.terms.values()))

    def is_of_extents(self) -> bool:
        """If so, no term is negative and the sum cannot overflow."""
        return all(value.made_by(tsr.DimOp) for value in self.terms)


ZERO = LinearForm(0, {})


class LinearForms:
    def __init__(self) -> None:
        self._forms: dict[Val, LinearForm] = {}

    def of(self, value: Val) -> LinearForm:
        if value.known is not None:
            return LinearForm(int(value.known), {})
        return self._forms.get(value) or LinearForm(0, {value: 1})

    def simplify(self, op: Primitive, operands: Sequence[Val], create: Callable[[], Val]) -> Val:
        """The scalar `op(*operands)`: a value with the same form if there is one, or else `create()`."""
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
            case tsr.Comparison() if (outcome := _compare(op, a, b)) is not None:
                return builder.constant(outcome, BOOL)
            case tsr.MaximumOp() | tsr.MinimumOp() if (less := _compare(tsr.LeOp.of(), a, b)) is not None:
                return operands[less == isinstance(op, tsr.MaximumOp)]
            case tsr.MaximumOp() | tsr.MinimumOp() if _compare(tsr.LeOp.of(), b, a):
                return operands[isinstance(op, tsr.MinimumOp)]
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


def _compare(op: tsr.Comparison, a: LinearForm, b: LinearForm) -> bool | None:
    gap = b.plus(a, -1)
    if a != b and not all(form.is_of_extents() and form.is_small() for form in (a, b)):
        return None
    least = gap.constant if all(factor > 0 for factor in gap.terms.values()) else -(2**63)
    most = gap.constant if all(factor < 0 for factor in gap.terms.values()) else 2**63
    outcomes = {bool(op.function(0, n)) for n in (least, most, min(max(0, least), most))}
    return outcomes.pop() if len(outcomes) == 1 else None
