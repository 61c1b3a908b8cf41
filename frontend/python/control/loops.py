"""`while` and `for`. A loop runs in Python until it must be traced, or until `rolling` finds that cheaper."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Sequence, Sized
from dataclasses import dataclass
from typing import Any

from xdsl import ir

from ....dialects.core.builder import trip_count
from ....dialects.core.errors import Unsupported
from ....dialects.core.value import Extent, Val
from ....dialects.graph.loops import INDEX
from ...tracing.numbers import integers
from ...tracing.trace import builder, current, here
from ...tracing.tracer import Tracer, as_tracer
from ...tracing.values.promotion import promotions
from ..carrying.effects import traced
from ..carrying.growth import GrowingLists, Replan
from ..carrying.places import MixedChanges, Variables, restore
from ..carrying.state import NEXT, Block, Exit, State, Way
from ..carrying.tables import Tables
from ..objects.iteration import consumed
from .branches import attempt, then
from .rolling import (
    BUDGET,
    MANY_TRIPS,
    OUTGROWN,
    RollingSite,
    TooLate,
    computes_with_arguments,
    depends_on_no_argument,
    note_pythons,
)
from .sequences import ENDLESS, Count, Countable

LOOP = "a traced loop"
MOST_DISCOVERIES = 12


@dataclass(frozen=True)
class _Remainder:
    """The trips that remain of a `for`."""

    sequence: Countable
    start: int
    stop: Count

    @property
    def bounds(self) -> tuple[int, Extent]:
        return self.start, self.stop if isinstance(self.stop, int) else self.stop.value


class _TracedLoop:
    """A loop to trace. It counts, or else it asks a test. With a `site`, Python could have run it."""

    def __init__(
        self,
        head: _Remainder | Callable[[], bool | Tracer],
        body: Callable[..., Exit | None],
        variables: Variables,
        site: RollingSite | None = None,
        is_untried: bool = False,
    ) -> None:
        """Of a loop that `is_untried`, no trip has shown yet that it needs tracing at all."""
        self.head, self.body, self.variables, self.site, self.is_untried = head, body, variables, site, is_untried
        self.counting = head if isinstance(head, _Remainder) else None
        self.trips = trip_count(*self.counting.bounds) if self.counting else None
        self.lists, self.tables = GrowingLists(self.trips), Tables()
        self.may_finish = not (self.counting and self.counting.stop is ENDLESS)
        """Whether anything but a jump can end it."""
        self.has_taken_effect = False

    def trace(self, exit: Exit) -> Exit:
        """Builds the loop, given how the trips that Python has already made ended."""
        try:
            return self._plan_and_build(exit)
        except Exception as error:
            if self.site and self.has_taken_effect:
                raise TooLate(error) from None
            raise

    def _plan_and_build(self, exit: Exit) -> Exit:
        while True:
            try:
                with self.tables.during_the_loop():
                    self.lists.prepare()
                    return self._build(exit)
            except Replan as signal:
                if signal.args[0] is self.tables:
                    self.lists = GrowingLists(self.trips)
                elif signal.args[0] is not self.lists:
                    raise
            except MixedChanges as error:  # perhaps only by known and by traced positions
                if self.has_taken_effect or not self.lists.carry_whole(error.items):
                    raise

    def _build(self, exit: Exit) -> Exit:
        with self.tables.on_trial():
            entry, state, step, end = self._settle(State.now(self.variables, exit))
            self.tables.require_rows_in_place(state)
        b, is_counted = builder(), self.counting is not None and state.ways == NEXT.ways
        if self.site and state.ways == NEXT.ways and state.outgrows_python:
            raise Unsupported(OUTGROWN).at(here())
        if self.counting and any(map(self.lists.grows, self.counting.sequence.lists)):
            raise Unsupported("a traced loop cannot grow the list that it counts through; use `while`").at(here())
        self.lists.before_finishing()
        first = state.values(entry)
        with b.inside(step) as arguments:
            following = state.values(end)
            counter = [arguments[0] + 1] if self.counting and not is_counted else []
        if self.counting and is_counted:
            head, start = self.counting.bounds, []
        else:
            head, start = functools.partial(self._test, state), [b.scalar(self.counting.start)] if self.counting else []
        results = builder().loop(head, step, [*start, *first], [*counter, *following, *self.lists.stacked(state)])[
            len(start) :
        ]
        makes_a_trip = is_counted and self.site is not None
        self.has_taken_effect = True
        exit = state.install(results[: len(first)], self.variables, end if makes_a_trip else None)
        self.lists.finish(results[len(first) :])
        if self.site:
            pythons = [y for y, *xs in zip(results, first, following) if all(depends_on_no_argument(x.ssa) for x in xs)]
            note_pythons(pythons)
            if len(pythons) > (len(state.ways) > 1) or self.lists or self.tables.carried or state.has_lost_track:
                self.site.doubt(self.counting.stop if self.counting and isinstance(self.counting.stop, int) else 1000)
        if self.may_finish or exit.ways == NEXT.ways:
            return exit
        return Exit.among(exit.ways - NEXT.ways, exit.way, exit.result)

    def _settle(self, entry: State) -> tuple[State, State, ir.Block, State]:
        """Traces a trip until it finds nothing more that varies, or that varies more widely.

        Gives the state before the loop, the one between trips, the body, and the state at the end of the body.
        """
        state, discoveries, questions = entry, 0, promotions().questions
        while True:
            step = ir.Block(arg_types=[*[INDEX] * bool(self.counting), *state.types])
            with current().builder.inside(step) as arguments:
                if self.site:
                    self._note_pythons(arguments, state.values(entry))
                end, _ = attempt(LOOP, functools.partial(self._trip, state, arguments), self.variables)
            if self.is_untried and not computes_with_arguments(step):
                raise Unsupported("it has only Python's own values")
            if (wider := state.like(end)) is not state:
                entry, discoveries = entry.like(end), discoveries + 1
            end = end.like(wider)
            if discoveries > MOST_DISCOVERIES:
                raise Unsupported("this loop changes another object at each trip, which it cannot carry").at(here())
            if (merged := wider.merge(end, LOOP)) is state:
                return entry, state, step, end
            asks_for_a_class = promotions().questions > questions
            if self.is_untried and (
                merged.has_lost_track or merged.ways != NEXT.ways or merged.converts(entry, strictly=asks_for_a_class)
            ):
                raise Unsupported("its first trip is not like the others")
            state = merged

    def _note_pythons(self, arguments: Sequence[Val], first: Sequence[Val]) -> None:
        counters, carried = arguments[: bool(self.counting)], arguments[bool(self.counting) :]
        note_pythons([*counters, *(x for x, initial in zip(carried, first) if depends_on_no_argument(initial.ssa))])

    def _enter(self, state: State, arguments: Sequence[Val]) -> Exit:
        exit = state.install(arguments[bool(self.counting) :], self.variables)
        self.lists.show()
        return exit

    def _trip(self, state: State, arguments: Sequence[Val]) -> State:
        self._enter(state, arguments)
        if self.counting:
            exit = _ended(self.body(self.counting.sequence.item(integers.position(arguments[0], self.counting.stop))))
        else:
            exit = _ended(self.body())
        self.lists.collect(may_jump=state.ways | exit.ways != NEXT.ways)
        return State.at_end(self.variables, exit)

    def _test(self, state: State, *arguments: Val) -> Val:
        def holds() -> list[Val]:
            if isinstance(self.head, _Remainder):
                return [arguments[0] < self.head.bounds[1]]
            with traced(f"the test of {LOOP}", may_assign=False):
                self.may_finish = (answer := self.head()) is not True
                return [as_tracer(answer).value]

        b, before = builder(), self.variables.read()
        try:
            with traced(LOOP):
                running = self._enter(state, arguments).way == int(Way.NEXT)
                condition = running.value if isinstance(running, Tracer) else running
                return b.if_(condition, holds, lambda: [b.constant(False)])[0]
        finally:
            restore(before)


def _ended(exit: Exit | None) -> Exit:
    return (exit or NEXT).relabeled(Way.CONTINUE, Way.NEXT)


def while_(test: Callable[[], bool | Tracer], body: Block, variables: Variables) -> Exit:
    site, exit, costly_trips, spent = RollingSite.at(body.__code__).begun(), NEXT, 0, 0
    while Way.NEXT in exit.ways:
        if exit.ways != NEXT.ways or isinstance(condition := test(), Tracer):
            return _TracedLoop(test, body, variables).trace(exit)
        if not condition:
            break
        exit, cost = site.unroll(lambda: _ended(body()))
        costly_trips, spent = costly_trips + bool(cost), spent + cost
        is_due = cost and exit.ways == NEXT.ways and (costly_trips >= MANY_TRIPS or spent > BUDGET)
        if is_due and (end := site.try_to_roll(lambda: _TracedLoop(test, body, variables, site).trace(NEXT))):
            return end
    return exit


def for_(iterable: Any, body: Callable[[Any], Exit | None], variables: Variables, key: Hashable = None) -> Exit:
    """A comprehension's loop has a `key`, which tells it from the others in the user's text."""
    site, exit, position, cost = RollingSite.at(key or body.__code__).begun(), NEXT, 0, 0
    if (sequence := Countable.of(iterable)) is None:
        return _iterate(iterable, body, variables, site, is_finite=isinstance(iterable, Sized) or key is not None)

    def remainder(stop: Count, site: RollingSite | None = None, is_untried: bool = False) -> Exit:
        return _TracedLoop(_Remainder(sequence, position, stop), body, variables, site, is_untried).trace(exit)

    # A long loop is best rolled whole. Failing that, the first trip that builds anything is Python's. It shows that
    # rolling pays, and gives accumulators their shape.
    is_long = isinstance(length := sequence.length(), int) and length >= MANY_TRIPS and not sequence.lists
    if is_long and (end := site.try_to_roll_whole(functools.partial(remainder, length, site, is_untried=True))):
        return end
    while Way.NEXT in exit.ways:
        if isinstance(length := sequence.length(), Tracer):
            return remainder(length)
        if position >= length:
            break
        if site.is_due(length - position, cost) and (
            end := site.try_to_roll(functools.partial(remainder, length, site))
        ):
            return end
        exit, latest = site.unroll(lambda: _ended(then(exit, lambda: body(sequence.item(position)), variables)))  # noqa: B023
        position, cost = position + 1, latest or cost
    return exit


def _iterate(
    iterable: Any, body: Callable[[Any], Exit | None], variables: Variables, site: RollingSite, is_finite: bool
) -> Exit:
    exit = NEXT
    site.obstacle = f"it runs through a {type(iterable).__name__}; only a range, an array or a list can be counted"
    for item in consumed(iterable):
        exit, _ = site.unroll(lambda: _ended(then(exit, functools.partial(body, item), variables)))  # noqa: B023
        if Way.NEXT not in exit.ways:
            break
        if exit.ways != NEXT.ways and not is_finite:
            message = "a loop over an iterator cannot end on a traced condition; loop over a range or a list"
            raise Unsupported(message).at(here())
    return exit


def after_loop(exit: Exit, otherwise: Block | None = None, variables: Variables | None = None) -> Exit:
    """Ends the reach of a loop's `break`, and runs its `else`."""
    if otherwise is None or variables is None:
        return exit.relabeled(Way.BREAK, Way.NEXT)
    ended = then(exit.relabeled(Way.BREAK, Way.PAST_ELSE), otherwise, variables)
    return (ended or NEXT).relabeled(Way.PAST_ELSE, Way.NEXT)
