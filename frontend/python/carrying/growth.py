"""Lists that change under traced control flow. What a branch or a loop adds becomes `Rows`."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NoReturn, cast

from xdsl import ir

from ....dialects import tensor as tsr
from ....dialects.core.errors import Unsupported
from ....dialects.core.types import I64, tensor_type
from ....dialects.core.value import Extent, Val
from ...tracing import outside
from ...tracing.trace import builder, here
from ...tracing.tracer import Tracer, as_tracer
from ...tracing.values import rows
from ...tracing.values.rows import Past, Rows, RowType
from ..control.exceptions import Signal
from .effects import context, new
from .places import AttributePlace, ItemPlace, ListPlace, MixedChanges, TailPlace
from .state import State

MOST_LISTS = 64


def _changed_lists() -> Iterator[tuple[ListPlace, list[object]]]:
    """The lists that the present stretch has changed, and what they held before."""
    for place, before in list((context().stretch.journal or {}).items()):
        if isinstance(place, ListPlace) and isinstance(before, list):
            yield place, before


def _extends(items: list[object], before: list[object]) -> bool:
    return len(items) >= len(before) and all(map(operator.is_, items, before))


# Branches


@dataclass(frozen=True)
class _Added:
    """`Rows` as values, which outlast the scope of an arm."""

    columns: list[Val]
    count: Extent
    row_type: RowType

    @staticmethod
    def of(added: Rows) -> _Added:
        return _Added(added.values(added.row_type), added.extent, added.row_type)

    def like(self, found: Sequence[_Added]) -> Rows:
        """With the same types as the others have."""
        row_type = found[0].row_type.join(found[-1].row_type)
        columns = [column.astype(kind.dtype) for column, kind in zip(self.columns, row_type.kinds)]
        capacities = [n for x in (self, *found) if (n := x.columns[0].static_shape[0]) is not None]
        if len(capacities) > len(found):
            columns = rows.enlarged(columns, row_type, max(capacities) - capacities[0])
        count = self.count
        if not (isinstance(count, int) and all(count == x.count for x in found)):
            count = Tracer(builder().scalar(count))
        return Rows(tuple(map(Tracer, columns)), count, row_type)


class Tails:
    """What the arms of one branch add to lists."""

    def __init__(self) -> None:
        self._added: dict[State, dict[TailPlace, _Added]] = {}

    def added(self, state: State) -> State:
        """At the end of an arm."""
        tails = (TailPlace(place.owner, len(old) * _extends(place.owner, old)) for place, old in _changed_lists())
        if found := {tail: added for tail in tails if (added := tail.read())}:
            state = state.holding(found, found)
            self._added[state] = {tail: _Added.of(added) for tail, added in found.items()}
        return state

    def aligned(self, blocks: Sequence[ir.Block], *states: State) -> list[State]:
        """The states with rows of the same types in each."""
        keys, given = {key: None for state in states for key in state.assigned}, list(map(self._added.get, states))
        items: list[dict[TailPlace, Rows]] = [{} for _ in states]
        for tail in (key for key in keys if isinstance(key, TailPlace)):
            if sum(isinstance(key, TailPlace | ItemPlace) and key.owner is tail.owner for key in keys) > 1:
                raise MixedChanges(tail.owner)
            arms = [(added or {}).get(tail) for added in given]
            if None in arms and (kept := tail.read()):
                arms = [arm or _Added.of(kept) for arm in arms]
            example = next(filter(None, arms))
            for i, (block, state) in enumerate(zip(blocks, states)):
                with builder().inside(block):
                    count = example.count if isinstance(example.count, int) and not state.ways else 0
                    arms[i] = arms[i] or _Added(rows.blank(example.row_type, count), count, example.row_type)
            found = list(filter(None, arms))
            for block, arm, aligned in zip(blocks, found, items):
                with builder().inside(block):
                    aligned[tail] = arm.like(found)
        return [state.holding(aligned, aligned) if aligned else state for state, aligned in zip(states, items)]


# Loops


class Replan(Signal):
    """A loop has learnt more of what it does to a list or a table, and is traced again."""


@dataclass(frozen=True)
class _ListPlan:
    """What the trips of a loop do to a list."""

    row_type: RowType
    added: int | None
    """How many items each trip adds, if all add as many."""
    recent: int | None = None
    """How many of the last items a trip reads, if it reads those or asks for the length."""
    is_read: bool = False
    """Whether a trip may read any item."""
    is_overwritten: bool = False

    def join(self, other: _ListPlan) -> _ListPlan:
        added = self.added if self.added == other.added else None
        is_read, is_overwritten = self.is_read or other.is_read, self.is_overwritten or other.is_overwritten
        recent = max((n for n in (self.recent, other.recent) if n is not None), default=None)
        return _ListPlan(self.row_type.join(other.row_type), added, recent, is_read, is_overwritten)


class _Growth:
    """One list, in one attempt to trace a loop.

    If every trip adds as many items, they are stacked results of the loop. If not, or if the trips read more than the
    last few, it carries a buffer. It carries the attributes of this object as it does those of any other.
    """

    def __init__(self, lists: GrowingLists, items: list[object], plan: _ListPlan, trips: Extent | None) -> None:
        self._lists, self.items, self.plan, self._trips = lists, items, plan, trips
        self._has_room = trips is not None and plan.added is not None
        self.buffer = self._first_buffer() if plan.is_read or not plan.added else None
        self.recent = None if plan.is_read or plan.recent is None else self._last(items, plan.recent)
        """The length of the list, and its last items."""
        self._first_count = self.buffer.extent if self.buffer else 0
        self.witness = Tracer(builder().constant(False))
        """Is a twin of each array that is stacked, and so goes stale if a later trip assigns into one."""
        self._shown: list[object] = []
        self.stacked: list[Val] = []

    @staticmethod
    def _last(items: list[object], count: int) -> tuple[Tracer, ...]:
        known = [piece for piece in items if not isinstance(piece, Past)]
        last = (rows.item(known, position) for position in range(-count, 0))
        return cast(tuple[Tracer, ...], (as_tracer(rows.length(items), I64), *last))

    def _first_buffer(self) -> Rows:
        row_type = self.plan.row_type
        held = rows.packed(self.items if self.plan.is_read else [], row_type)
        if self.plan.added == 0:
            return held
        columns = held.values(row_type)
        if self._has_room:
            assert self._trips is not None and self.plan.added
            columns = rows.enlarged(columns, row_type, self._trips * self.plan.added)
        else:
            columns = [builder().coerce(x, tensor_type((None, *x.static_shape[1:]), x.dtype)) for x in columns]
        return Rows.holding(columns, Tracer(builder().scalar(held.extent)), row_type, [held])

    def show(self) -> None:
        """Gives the list what it holds at the start of a trip."""
        length, *last = self.recent or [None]
        past = Past(self._reveal, None if length is None else length.value - len(last))
        self._shown = [self.buffer] if self.plan.is_read else [past, *last]
        ListPlace(self.items).prepare()
        self.items[:] = self._shown

    def _reveal(self, count: int | None) -> NoReturn:
        wanted = {"is_read": True} if count is None else {"recent": (self.plan.recent or 0) + count}
        self._lists.learn(self.items, replace(self.plan, **wanted))
        raise Replan(self._lists)

    def collect(self) -> None:
        """Takes what a trip has made of the list."""
        row_type, is_intact = self.plan.row_type, _extends(self.items, self._shown)
        fresh = self.items[len(self._shown) :] if is_intact else self.items
        if self._lists.learn(self.items, _plan_for(self.items, self._shown) if fresh else replace(self.plan, added=0)):
            raise Replan(self._lists)
        added = rows.packed(fresh, row_type)
        if self.recent:
            AttributePlace(self, "recent").store(self._last(self.items, len(self.recent) - 1))
        if self.plan.added:
            self.stacked = [tsr.pick(x, 0, 0) if self.plan.added == 1 else x for x in added.values(row_type)]
            for column in added.columns:
                self.witness.memory.may_overlap(column.memory.overlapping() - {column.memory.root})
        if not is_intact:
            AttributePlace(self, "buffer").store(added)
        elif fresh and self.buffer:
            AttributePlace(self, "buffer").store(self._extended(self.buffer, added))

    def _extended(self, buffer: Rows, added: Rows) -> Rows:
        b, row_type, count = builder(), self.plan.row_type, buffer.extent
        columns = buffer.values(row_type)

        def write() -> list[Val]:
            fits = self._has_room or count + added.capacity <= buffer.capacity
            roomy = b.if_(fits, lambda: columns, lambda: rows.enlarged(columns, row_type, count + added.capacity))
            return rows.written(roomy, count, added.values(row_type))

        columns = b.if_(added.extent > 0, write, lambda: columns)
        columns = [b.coerce(x, old.value.type) for x, old in zip(columns, buffer.columns)]
        return Rows.holding(columns, Tracer(b.scalar(count + added.extent)), row_type, [buffer, added])

    def finish(self, stacks: Iterator[Val]) -> None:
        """After the loop."""
        row_type, added = self.plan.row_type, self.plan.added
        if added or not self.buffer:
            columns = [x if added == 1 else _merged_rows(x) for x in itertools.islice(stacks, len(self.stacked))]
            made = Rows.of(columns, columns[0].shape[0], row_type)
            for column in made.columns:
                column.memory.may_overlap(self.witness.memory.overlapping() - {self.witness.memory})
        elif self.plan.is_overwritten:
            return TailPlace(self.items, 0).store(self.buffer)
        else:
            first = self._first_count
            count = self.buffer.extent - first
            columns = [tsr.narrow(x, 0, first, count) for x in self.buffer.values(row_type)]
            made = Rows.of(columns, count, row_type, [self.buffer])
        TailPlace(self.items, len(self.items)).store(made)


def _surely_has(items: list[object], count: int) -> bool:
    try:
        return rows.locate(items, -count) is not None
    except IndexError:
        return False


def _merged_rows(stack: Val) -> Val:
    trips, added, *shape = stack.shape
    return tsr.reshape(stack, [trips * added, *shape])


def _plan_for(items: list[object], before: list[object]) -> _ListPlan:
    if _extends(items, before):
        fresh = items[len(before) :]
        count = rows.length(fresh)
        return _ListPlan(RowType.common(fresh), count if isinstance(count, int) else None)
    old, new = rows.length(before), rows.length(items)
    if old != new if isinstance(old, int) and isinstance(new, int) else len(items) > 1:
        raise MixedChanges(items)
    return _ListPlan(RowType.common(items), 0, None, is_read=True, is_overwritten=True)


class GrowingLists:
    """The lists that one traced loop changes."""

    def __init__(self, trips: Extent | None) -> None:
        self._trips = trips
        """Their number, unless only running the loop can tell."""
        self._plans: dict[ListPlace, _ListPlan] = {}
        self._growths: list[_Growth] = []

    def __bool__(self) -> bool:
        return bool(self._plans)

    def grows(self, items: list[object]) -> bool:
        return ListPlace(items) in self._plans and self._plans[ListPlace(items)].added != 0

    def learn(self, items: list[object], plan: _ListPlan) -> bool:
        """Tells whether this is news."""
        known = self._plans.get(ListPlace(items))
        plan = self._plans[ListPlace(items)] = known.join(plan) if known else plan
        if plan.is_overwritten and plan.added != 0:
            raise MixedChanges(items)
        if len(self._plans) > MOST_LISTS:
            raise Unsupported("this loop changes another list at each trip").at(here())
        return plan != known

    def carry_whole(self, items: list[object]) -> bool:
        """Tells whether this is news."""
        if not items or ListPlace(items) in self._plans:
            return False
        return self.learn(items, _ListPlan(RowType.common(items), 0, is_read=True, is_overwritten=True))

    def prepare(self) -> None:
        """Before the loop."""
        for place, plan in self._plans.items():
            if plan.is_read or plan.recent is not None:
                outside.used(place.owner)
            if plan.is_read or (plan.recent and not _surely_has(place.owner, plan.recent)):
                self._plans[place] = replace(plan, row_type=RowType.common(place.owner, plan.row_type), is_read=True)
        # Each is new, or else the control flow around this loop would carry its attributes too.
        self._growths = [new(_Growth(self, place.owner, plan, self._trips)) for place, plan in self._plans.items()]

    def show(self) -> None:
        for growth in self._growths:
            growth.show()

    def collect(self, may_jump: bool) -> None:
        """At the end of a trip."""
        changed = {place: before for place, before in _changed_lists() if place not in self._plans}
        news = [
            self.learn(x.owner, _plan_for(x.owner, old)) for x, old in changed.items() if not _extends(old, x.owner)
        ]
        if may_jump and self._trips is not None:
            self._trips, news = None, [*news, bool(self)]
        if any(news):
            raise Replan(self)
        assigned = {id(place.owner) for place in context().stretch.journal or () if isinstance(place, ItemPlace)}
        for place in self._plans:
            if id(place.owner) in assigned:
                raise MixedChanges(place.owner)
        for growth in self._growths:
            growth.collect()

    def stacked(self, state: State) -> list[Val]:
        """What a trip gives to the stacks, given the state between trips."""
        if any(growth.witness.memory in state.assigned for growth in self._growths):
            message = "this loop assigns into an array that it has appended to a list; append a .copy()"
            raise Unsupported(message).at(here())
        return [row for growth in self._growths for row in growth.stacked]

    def before_finishing(self) -> None:
        """Refuses, while the loop can still be given up, what the code around it could not take."""
        for place in self._plans:
            place.prepare()

    def finish(self, stacks: Sequence[Val]) -> None:
        given = iter(stacks)
        for growth in self._growths:
            growth.finish(given)
