"""Whether lanes in lock step find in a shared array what trips in order would."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

from xdsl.ir import Operation, SSAValue

from ...dialects import tensor as tsr
from ...dialects.core.builder import Builder
from ...dialects.core.extents import ONE, ZERO, LinearForm
from ...dialects.core.operators import Primitive
from ...dialects.core.types import is_dynamic
from ...dialects.core.value import Shape, Val
from ...dialects.tensor.affine import Affine, Index
from .carries import SET, Touch

MOST_TOUCHES = 96


class Span(NamedTuple):
    """The first and last position that an operation may reach along one axis."""

    low: LinearForm
    high: LinearForm


def addressed(builder: Builder, op: Operation) -> tuple[Index, Shape] | None:
    """The index of a view or an update that the builder has made, and the shape that the index runs over."""
    operands = list(map(builder.wrap, op.operands))
    if isinstance(op, tsr.ViewOp):
        return op.decode(operands[1:])
    has_known_shape = operands[1:] and (not is_dynamic(operands[1].type) or operands[1].made_by(Primitive))
    return (op.decode(operands[2:]), operands[1].shape) if isinstance(op, tsr.Update) and has_known_shape else None


def span(builder: Builder, position: Affine, shape: Shape) -> Span | None:
    low = high = builder.linear.exact(position.start)
    for dim, step in position.steps.items():
        if not isinstance(step, int):
            return None
        reach = builder.linear.exact(shape[dim]).plus(ONE, -1)
        low, high = (low.plus(reach, step), high) if step < 0 else (low, high.plus(reach, step))
    return Span(low, high)


class Dependences:
    def __init__(self, counter: Val, varying: Collection[SSAValue]) -> None:
        """`varying` has the values that may differ between trips, or between those of an inner loop."""
        self.counter, self.varying, self.linear = counter, varying, counter.builder.linear

    def allow_lock_step(self, touches: Sequence[Touch]) -> bool:
        """There, all lanes do one operation before any does the next. An inner loop brings the first round again."""
        if len({touch.effect for touch in touches}) == 1 and touches[0].effect != SET:
            return True
        if len(touches) > MOST_TOUCHES:
            return False
        for (a, first), (b, second) in combinations_with_replacement([(x, self._box(x.op)) for x in touches], 2):
            if a.effect == b.effect != SET:
                continue
            is_repeated = a.inner_loop is not None and a.inner_loop is b.inner_loop
            if self._may_meet(first, second) or (is_repeated and self._may_meet(second, first)):
                return False
        return True

    def _box(self, op: Operation) -> list[Span | None]:
        """All that it reaches in one trip."""
        if (found := addressed(self.counter.builder, op)) is None:
            return []
        spans = (span(self.counter.builder, position, found[1]) for position in found[0])
        return [self._widened(x, whole_loop=False) if x else None for x in spans]

    def _widened(self, span: Span, whole_loop: bool) -> Span | None:
        def is_swept(x: Val) -> bool:
            return whole_loop if x is self.counter else x.ssa in self.varying

        low = self.linear.lower_bound(span.low, is_swept)
        high = ZERO.plus(self.linear.lower_bound(ZERO.plus(span.high, -1), is_swept), -1)
        return None if any(map(is_swept, (*low.terms, *high.terms))) else Span(low, high)

    def _may_meet(self, later: Sequence[Span | None], earlier: Sequence[Span | None]) -> bool:
        """Whether one trip may reach an element in `later` that an earlier trip has reached in `earlier`."""
        return not any(a and b and self._stay_apart(a, b) for a, b in zip(later, earlier))

    def _stay_apart(self, later: Span, earlier: Span) -> bool:
        above, below = later.low.plus(earlier.high, -1), earlier.low.plus(later.high, -1)
        rise, fall = later.low.terms.get(self.counter, 0), -later.high.terms.get(self.counter, 0)
        if any(stride >= 0 and self.linear.least(gap) + stride > 0 for gap, stride in ((above, rise), (below, fall))):
            return True
        are_points = later.low == later.high and earlier.low == earlier.high
        if are_points and rise and not above.terms and above.constant % rise:
            return True
        a, b = (self._widened(x, whole_loop=True) for x in (later, earlier))
        return bool(a and b and max(map(self.linear.least, (a.low.plus(b.high, -1), b.low.plus(a.high, -1)))) > 0)
