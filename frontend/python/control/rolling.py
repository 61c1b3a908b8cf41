"""Whether a loop that Python could run is unrolled, or rolled into a loop of the IR.

That is only ever a matter of cost. A loop is rolled on trial, and is unrolled if it does anything that traced control
flow cannot, or if the code after it turns out to need one of Python's values that rolling has taken away.
"""

from __future__ import annotations

import itertools
import warnings
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from xdsl.dialects.builtin import FileLineColLoc
from xdsl.ir import Block, Operation, OpResult, SSAValue

from ....dialects.core.errors import Unsupported
from ....dialects.core.value import Val
from ....dialects.graph.control import IfOp, yielded
from ...tracing import tree
from ...tracing.numbers.integers import TracedInteger
from ...tracing.trace import ACTIVE, current, here
from ...tracing.tracer import Tracer, is_traced
from ...tracing.values.promotion import promotions
from ..carrying.effects import context

T = TypeVar("T")
MANY_TRIPS = 16
BUDGET = 192
"""The most operations that a whole nest of shorter loops is unrolled to."""
COSTLY = 2000
"""So many operations take seconds to compile."""
OUTGROWN = "one of Python's integers may grow too large to stay exact"


class UnrollingWarning(UserWarning):
    pass


class TooLate(Exception):
    """Holds a failure that came after a rolled loop took effect. To unroll the loop now would run it twice."""


def last_operation() -> Operation | None:
    return trace.builder.block.last_op if (trace := ACTIVE.get()) else None


def operations_since(mark: Operation | None) -> Iterator[Operation]:
    op = last_operation()
    while op is not None and op is not mark:
        yield from op.walk()
        op = op.prev_op


def exceeds_budget(mark: Operation | None) -> bool:
    return any(True for _ in itertools.islice(operations_since(mark), BUDGET, None))


@dataclass(eq=False)
class RollingSite:
    """What one trace has learnt of a loop or a recursive function in the user's text."""

    key: Hashable
    cost: int = 0
    """The operations of a recent trip, with those of the loops inside it."""
    operations: int = 0
    """How many the present run has been unrolled to."""
    earlier_trips: int = 0
    """Of all loops, before the present run."""
    failures: int = 0
    wait: int = 0
    """The trips before another trial. The first ones often differ, so it takes a few to give up."""
    obstacle: str = ""
    rolls_whole: bool = True
    """Until it has once failed to."""

    @staticmethod
    def at(key: Hashable) -> RollingSite:
        trace = ACTIVE.get()
        return trace.part(_Sites).by_key.setdefault(key, RollingSite(key)) if trace else RollingSite(key)

    def begun(self) -> RollingSite:
        """At the start of a run."""
        self.operations, self.earlier_trips = 0, trace.part(_Sites).trips if (trace := ACTIVE.get()) else 0
        return self

    def is_due(self, remaining: int, cost: int) -> bool:
        """For a counted loop, given the cost of its trips so far. In traced control flow, earlier runs count too."""
        cost = cost or (self.cost if context().what else 0)
        return cost > 0 and remaining > 1 and (remaining >= MANY_TRIPS or cost * (remaining + 1) > BUDGET)

    def unroll(self, trip: Callable[[], T]) -> tuple[T, int]:
        """Makes a trip in Python, and gives its cost."""
        mark = last_operation()
        found = trip()
        if cost := 0 if last_operation() is mark else sum(1 for _ in operations_since(mark)):
            self.cost = cost
            self.spend(cost)
        return found, cost

    def spend(self, operations: int) -> None:
        sites = current().part(_Sites)
        sites.trips, self.operations = sites.trips + 1, self.operations + operations
        is_costly = self.operations > COSTLY and sites.trips - self.earlier_trips > 2 * MANY_TRIPS
        if is_costly and self.obstacle and sites.warned.isdisjoint((self.key, self.obstacle)):
            sites.warned.update((self.key, self.obstacle))
            location = here()
            assert isinstance(location, FileLineColLoc)
            message = f"this is unrolled, so the time to compile it grows with the trips. The reason: {self.obstacle}"
            warnings.warn_explicit(message, UnrollingWarning, location.filename.data, location.line.data)

    def try_to_roll(self, roll: Callable[[], T]) -> T | None:
        """None, with nothing changed, if `roll` meets anything that needs Python's own values."""
        trace, state = current(), context()
        self.wait -= 1
        if self.key in trace.choices.unrolled:
            self.obstacle = trace.choices.unrolled[self.key]
        elif state.handlers:
            self.obstacle = "compiled code could not hand an exception to the `try` around it"
        elif self.wait < 0:
            was_tentative, trace.tentative, copied = trace.tentative, True, dict(trace.copied)
            promoted = promotions().count
            try:
                rolled = roll()
            except TooLate as late:
                self.doubt(0)
                raise late.args[0] from None
            except Exception as error:  # a real fault shows again when Python makes the trip
                trace.copied, self.obstacle = copied, str(error)
                self.wait, self.failures = 2**self.failures - 1, self.failures + 1
            else:
                self.failures, self.obstacle = 0, ""
                if len(trace.copied) > len(copied):
                    self.doubt(0)
                if promotions().count > promoted:
                    promotions().loops.append(self.key)
                return rolled
            finally:
                trace.tentative = was_tentative
        return None

    def try_to_roll_whole(self, roll: Callable[[], T]) -> T | None:
        """As `try_to_roll`, before any trip. A failure tells nothing about the later trials."""
        if not self.rolls_whole or not ACTIVE.get():
            return None
        before = self.failures, self.wait, self.obstacle
        if (rolled := self.try_to_roll(roll)) is None:
            self.rolls_whole, (self.failures, self.wait, self.obstacle) = False, before
        return rolled

    def doubt(self, trips: int) -> None:
        """Rolling has lost something that later code may need."""
        doubts = current().choices.doubts
        doubts[self.key] = doubts.get(self.key, 0) + trips * self.cost


@dataclass
class _Sites:
    by_key: dict[Hashable, RollingSite] = field(default_factory=dict)
    trips: int = 0
    """How many have been unrolled."""
    warned: set[Hashable] = field(default_factory=set)
    """Of which loops and obstacles. A nest needs one warning."""


# Values that would be Python's own, but for rolling


@dataclass
class _Pythons:
    known: dict[SSAValue, bool] = field(default_factory=dict)


def note_pythons(values: Iterable[Val]) -> None:
    current().part(_Pythons).known.update((value.ssa, True) for value in values)


def is_pythons(*values: object) -> bool:
    """Whether these depend on no argument, but only on constants and on what rolled loops count and carry."""
    if not (known := current().part(_Pythons).known):
        return False
    return all(_is_pythons(ssa, known) for ssa in map(_ssa, values) if ssa is not None)


def require_exact_in_a_list(item: object) -> None:
    """A rolled loop's lists hold integers in 64 bits. That is enough for counting, but not for a factorial."""
    for x in tree.leaves(item) if ACTIVE.get() and current().tentative else ():
        if isinstance(x, TracedInteger) and not x.integer.span.nearly_fits and is_pythons(x):
            raise Unsupported(OUTGROWN).at(here())


def depends_on_no_argument(value: SSAValue) -> bool:
    return _is_pythons(value, current().part(_Pythons).known)


def computes_with_arguments(step: Block) -> bool:
    """Whether a loop's body reads anything that Python could not have known."""
    read = {x for op in step.walk() for x in op.operands if x.owner is step or not step.is_ancestor(x.owner)}
    return not all(map(depends_on_no_argument, read))


def _ssa(x: object) -> SSAValue | None:
    if isinstance(x, TracedInteger):
        return x.integer.bits.ssa
    return x.value.ssa if isinstance(x, Tracer) and is_traced(x) else None


def _is_pythons(value: SSAValue, known: dict[SSAValue, bool]) -> bool:
    pending, visited, captured = [value], set[SSAValue](), {capture.argument for capture in current().captures}
    while pending:
        if (x := pending.pop()) in visited or x in captured or known.get(x):
            continue
        visited.add(x)
        if x in known or not isinstance(x, OpResult) or (x.op.regions and not isinstance(x.op, IfOp)):
            if known:
                known[value] = False
            return False
        pending += (*x.op.operands, *(yielded(region.block)[x.index] for region in x.op.regions))
    return True
