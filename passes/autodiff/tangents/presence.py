"""Cotangents that may be absent. What the result does not use gives nothing to the gradient, whatever its slope.

A zero cannot stand for that, since zero times an infinite slope is NaN. Nor can a test for zero, which would hide the
singularity in `sqrt(x) * sqrt(x)`. So a cotangent comes with the conditions under which it is present.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from itertools import islice
from typing import NamedTuple, TypeAlias, TypeVar

from xdsl.dialects.builtin import TensorType

from ....dialects import tensor as tsr
from ....dialects.core.types import BOOL
from ....dialects.core.value import Shape, Val

T = TypeVar("T")
Parcel: TypeAlias = Sequence[Val]
"""A cotangent on its way into or out of a block: its value, its flag, and perhaps its counts."""


class Condition(NamedTuple):
    """A scalar is a *flag* and a tensor a *mask*. A mask of floats holds *counts* of uses, which add up sparsely."""

    test: Val
    holds: bool = True

    def truth(self) -> Val:
        test = self.test if self.test.dtype == BOOL else tsr.real(self.test) > 0
        return test if self.holds else ~test


Conditions: TypeAlias = tuple[Condition, ...]


def flags(conditions: Conditions) -> Conditions:
    return tuple(c for c in conditions if not c.test.ndim)


def masks(conditions: Conditions) -> Conditions:
    return tuple(c for c in conditions if c.test.ndim)


def _all(conditions: Conditions) -> Val:
    return reduce(operator.and_, (c.truth() for c in conditions))


def _counts_among(conditions: Conditions) -> Val | None:
    """The one mask, if it holds counts."""
    found = masks(conditions)
    return found[0].test if len(found) == 1 and found[0].test.dtype != BOOL else None


class Partial(NamedTuple):
    """A cotangent, or in forward mode a tangent, which is absent where its value does not depend on the inputs."""

    value: Val
    conditions: Conditions = ()
    clean: bool = True
    """Whether the value is zero where it is absent. Otherwise it is anything there, so that a chain of rules needs
    one `select` at its end and none on the way."""

    @staticmethod
    def absent(zero: Val) -> Partial:
        return Partial(zero, (Condition(zero.builder.constant(False)),))

    @staticmethod
    def received(parcel: Parcel) -> Partial:
        return Partial(parcel[0]).where(*map(Condition, parcel[1:]))

    def parcel(self, with_counts: bool) -> list[Val]:
        return [self.cleaned().value, self.flag(), *([self.counts()] if with_counts else [])]

    def where(self, *conditions: Condition) -> Partial:
        """With more conditions, of which those that are known to hold are left out."""
        kept = list(self.conditions)
        for condition in conditions:
            if (scalar := tsr.repeated_scalar(condition.test)) is not None:
                condition = Condition(scalar if scalar.dtype == BOOL else tsr.real(scalar) > 0, condition.holds)
            if condition not in kept and (condition.test.ndim or not _is_known(condition, True)):
                kept.append(condition)
        return self._replace(conditions=tuple(kept))

    def shaped(self, shape: Shape) -> Partial:
        """With these very extents."""
        conditions = (c._replace(test=tsr.with_shape(c.test, shape)) if c.test.ndim else c for c in self.conditions)
        return Partial(tsr.with_shape(self.value, shape), tuple(conditions), self.clean)

    def is_absent(self) -> bool:
        return any(_is_known(condition, False) for condition in flags(self.conditions))

    def flag(self) -> Val:
        found = flags(self.conditions)
        return _all(found) if found else self.value.builder.constant(True)

    def mask(self) -> Val | None:
        return _all(found) if (found := masks(self.conditions)) else None

    def counts(self) -> Val:
        """Above zero where the cotangent is present."""
        if (counts := _counts_among(self.conditions)) is not None:
            return counts.astype(self.value.dtype)
        present = _all(self.conditions) if self.conditions else self.flag()
        return tsr.broadcast(present.astype(self.value.dtype), self.value.shape)

    def cleaned(self, but_for: Conditions = ()) -> Partial:
        """With zeros where a condition fails."""
        failing = tuple(c for c in self.conditions if c not in but_for)
        if self.clean or not failing:
            return self
        if len(failing) == 1 and not failing[0].holds:
            return Partial(tsr.select(failing[0].test, 0, self.value), self.conditions, not but_for)
        return Partial(tsr.select(_all(failing), self.value, 0), self.conditions, not but_for)

    def unmasked(self) -> Partial:
        """For a rule that mixes the elements."""
        kept = flags(self.conditions)
        return self.cleaned(kept)._replace(conditions=kept)

    def summed(self) -> Partial:
        """The cotangent of a scalar that was repeated."""
        found, total = masks(self.conditions), self.unmasked()
        return total._replace(value=total.value.sum()).where(*([Condition(_all(found).max())] if found else []))

    def plus(self, other: Partial, add: Callable[[Val, Val], Val]) -> Partial:
        common = tuple(c for c in self.conditions if c in other.conditions)
        total = add(self.cleaned(common).value, other.cleaned(common).value)
        own, others = (tuple(c for c in x.conditions if c not in common) for x in (self, other))
        return Partial(total, common, not common or (self.clean and other.clean)).where(*_either(own, others, add))


def _is_known(condition: Condition, to_hold: bool) -> bool:
    return condition.test.known is not None and (bool(condition.test.known) == condition.holds) == to_hold


def _either(a: Conditions, b: Conditions, add: Callable[[Val, Val], Val]) -> Iterable[Condition]:
    """What certainly holds if all of `a` do, or all of `b`."""
    if not a or not b or (len(a) == 1 and b == (Condition(a[0].test, not a[0].holds),)):
        return
    if flags(a) and flags(b):
        yield Condition(_all(flags(a)) | _all(flags(b)))
    if (first := _counts_among(a)) is not None and (second := _counts_among(b)) is not None:
        yield Condition(add(first, second.astype(first.dtype)))
    elif masks(a) or masks(b):
        yield Condition(_all(a) | _all(b))


def present_with(sources: Sequence[Partial], value: Val) -> Partial:
    """The cotangent that a rule has computed from these, by whatever means."""
    if not isinstance(value.type, TensorType):
        return Partial(value)
    if len(sources) == 1:
        return Partial(value, flags(sources[0].conditions), clean=False)
    return Partial(value, clean=False).where(Condition(reduce(operator.or_, (g.flag() for g in sources))))


def pairs(flat: Sequence[Val]) -> list[Parcel]:
    """Parcels without counts that travelled as one list."""
    return list(zip(flat[::2], flat[1::2]))


def regrouped(flat: Iterable[T], like: Iterable[Sequence[object]]) -> list[list[T]]:
    """Parcels that travelled as one list."""
    remaining = iter(flat)
    return [list(islice(remaining, len(parcel))) for parcel in like]
