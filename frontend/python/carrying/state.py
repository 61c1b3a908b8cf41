"""What a block of converted code leaves behind, and how the leavings of two paths become one."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, IntEnum
from typing import Any, NamedTuple, cast

from xdsl.ir import Attribute

from ....dialects import tensor as tsr
from ....dialects.core.errors import BadType, describe
from ....dialects.core.types import DType
from ....dialects.core.value import Val
from ...tracing.arrays.memory import Memory, Unknown
from ...tracing.arrays.sharing import Sharing, settle
from ...tracing.outside.values import MISSING
from ...tracing.trace import Scope, current, here
from ...tracing.tracer import Tracer
from ...tracing.values.forms import Form, Leaf, Mismatch
from .effects import context
from .places import CellPlace, ListPlace, Place, Unsure, Variables
from .slots import Combine, Slot


class Way(IntEnum):
    """How a block ends."""

    NEXT = 0
    CONTINUE = 1
    BREAK = 2
    RETURN = 3
    PAST_ELSE = 4


@dataclass(frozen=True)
class Exit:
    """The ways in which a block may end, the one it takes (traced, if there are several), and what it returns."""

    ways: frozenset[Way]
    way: Any
    result: Any = None

    @staticmethod
    def among(ways: Iterable[Way], way: Any = None, result: Any = None) -> Exit:
        ways = frozenset(ways)
        return Exit(ways, int(min(ways)) if len(ways) == 1 else way, result)

    def relabeled(self, old: Way, new: Way) -> Exit:
        if old not in self.ways:
            return self
        ways, way = self.ways - {old} | {new}, self.way
        if len(ways) > 1:
            way = Tracer(tsr.select(tsr.eq(way.value, int(old)), int(new), way.value), weak=True)
        return Exit.among(ways, way, self.result)


NEXT = Exit.among([Way.NEXT])
Block = Callable[[], Exit | None]


class Part(Enum):
    WAY = "way"
    RESULT = "result"


class IsSet(NamedTuple):
    """Whether a variable has a value."""

    variable: CellPlace


StateKey = Place[Any] | IsSet | Memory | Part
LeafPath = tuple[StateKey, int]


def _items(key: StateKey) -> dict[StateKey, object]:
    """What a place or an array holds now."""
    if not isinstance(key, Place):
        return {key: key.content} if isinstance(key, Memory) else {}
    value = key.seen()
    if not isinstance(key, CellPlace):
        return {key: value}
    if isinstance(value, Unsure):
        return {IsSet(key): value.is_set, key: value.value}
    return {IsSet(key): False} if value is MISSING else {IsSet(key): True, key: value}


@dataclass(eq=False)
class State:
    """The variables, the assigned places and arrays, and the exit. What is left out of them no longer matters."""

    slots: dict[StateKey, Slot | Unknown] = field(default_factory=dict)
    ways: frozenset[Way] = frozenset()
    sharing: Sharing = field(default_factory=Sharing)
    assigned: dict[StateKey, None] = field(default_factory=dict)
    """The places and arrays from outside that the path assigned to."""

    @staticmethod
    def now(variables: Variables, exit: Exit, ending: Scope | None = None) -> State:
        items: dict[StateKey, object] = {Part.WAY: exit.way}
        for variable in variables.live() if exit.ways != {Way.RETURN} else ():
            items |= _items(variable)
        if Way.RETURN in exit.ways:
            items[Part.RESULT] = exit.result
        return State(ways=exit.ways, sharing=Sharing(ending=ending)).holding(items)

    @staticmethod
    def at_end(variables: Variables, exit: Exit) -> State:
        """Of the present stretch."""
        places = (place for place in context().stretch.journal or () if not isinstance(place, ListPlace))
        state = State.now(variables, exit, scope := current().scope).including(places)
        settle(scope, state.sharing.memories.values())
        return state.including(scope.journal or ())

    def including(self, keys: Iterable[StateKey]) -> State:
        """With what these hold now, where this state says nothing of them."""
        missing = dict.fromkeys(
            key for key in keys if key not in self.assigned and (self.ways or isinstance(key, Memory))
        )
        if not missing:
            return self
        unseen = (key for key in missing if not (isinstance(key, CellPlace) and IsSet(key) in self.slots))
        return self.holding({part: item for key in unseen for part, item in _items(key).items()}, missing)

    def holding(self, items: Mapping[Any, object], assigned: Iterable[StateKey] = ()) -> State:
        return self._with({key: x if isinstance(x, Unknown) else Slot.of(x) for key, x in items.items()}, assigned)

    def like(self, other: State) -> State:
        """With the keys that the other has assigned, and with forms that look into the same objects."""
        state, slots = self.including(other.assigned), {}
        for key, slot in state._known():
            if isinstance(theirs := other.slots.get(key), Slot) and (sorts := slot.sorts_to_open(theirs)):
                slots[key] = Slot.of(slot.item, sorts)
        changed = {key: slot for key, slot in slots.items() if slot.opened != cast(Slot, state.slots[key]).opened}
        return state._with(dict(changed.items()), ()) if changed else state

    def _with(self, slots: dict[StateKey, Slot | Unknown], assigned: Iterable[StateKey]) -> State:
        sharing = self.sharing.including({path: leaf.item for path, leaf in State(slots)._leaves() if leaf.kind})
        return State(self.slots | slots, self.ways, sharing, self.assigned | dict.fromkeys(assigned))

    def _leaves(self) -> Iterator[tuple[LeafPath, Leaf]]:
        return (((key, i), leaf) for key, slot in self._known() for i, leaf in enumerate(slot.form.leaves))

    @property
    def _varying(self) -> set[LeafPath]:
        return {path for path, leaf in self._leaves() if leaf.varies}

    def _known(self) -> Iterator[tuple[StateKey, Slot]]:
        return ((key, slot) for key, slot in self.slots.items() if isinstance(slot, Slot))

    def merge(self, other: State, what: str, combine: Combine = Form.merge) -> State:
        """The state that holds both, which must be `like` each other: this very one, if it already does."""
        keys = self.slots | other.slots
        slots = {key: _merge(key, self.slots.get(key), other.slots.get(key), what, combine) for key in keys}
        sharing = self.sharing.merge(other.sharing)
        is_same = slots == self.slots and other.ways <= self.ways and sharing is self.sharing
        return self if is_same else State(slots, self.ways | other.ways, sharing, self.assigned | other.assigned)

    @property
    def types(self) -> list[Attribute]:
        return [type for _, slot in self._known() for type in slot.form.types] + self.sharing.types(self._varying)

    def values(self, source: State) -> list[Val]:
        """What varies, taken from a state that this one holds."""
        values: list[Val] = []
        for key, slot in self._known():
            if not isinstance(found := source.slots.get(key), Slot):
                values += slot.form.placeholders()
            elif slot.varies:
                values += slot.form.values(found.form)
        return values + self.sharing.values(self._varying, source.sharing)

    @property
    def outgrows_python(self) -> bool:
        return any(slot.form.outgrows_python for _, slot in self._known())

    @property
    def has_lost_track(self) -> bool:
        """Whether merging has lost a value, or whether two arrays are one."""
        has_lost_a_value = any(isinstance(slot, Unknown) for slot in self.slots.values())
        return has_lost_a_value or self.sharing.carries_two_names(self._varying)

    def holds(self, sort: type) -> bool:
        return any(isinstance(leaf.item, sort) for _, leaf in self._leaves())

    def conversions(self, first: State) -> list[tuple[Leaf, DType]]:
        """The leaves of the other that it holds in another type, each with that type."""
        types = {path: leaf.kind.dtype for path, leaf in self._leaves() if leaf.kind}
        return [(x, types[at]) for at, x in first._leaves() if x.kind and types.get(at, x.kind.dtype) != x.kind.dtype]

    def converts(self, first: State, strictly: bool) -> bool:
        """Unless `strictly`, what sums and searches start from does not count."""
        converted = (leaf.item for leaf, _ in self.conversions(first))
        return any(strictly or type(x) not in (int, float) or abs(x) not in (0, 1, math.inf) for x in converted)

    def install(self, values: Sequence[Val], variables: Variables, last: State | None = None) -> Exit:
        """Makes this the present state, with these for what varies. What the `last` path has set is surely set."""
        items: dict[StateKey, Any] = dict(self.slots)
        made: dict[Hashable, Memory] = {}
        given = iter(values)
        for key, slot in self._known():
            tracers = slot.form.tracers(given)
            items[key] = slot.filled(tracers)
            places = (i for i, leaf in enumerate(slot.form.leaves) if leaf.varies)
            made.update({(key, i): tracer.memory for i, tracer in zip(places, tracers)})
        if last is not None:
            items |= {key: True for key, slot in last._known() if isinstance(key, IsSet) and slot.item is True}
        own = variables.live()
        for key, item in items.items():
            if isinstance(key, Memory):
                key.replace(_same_shape(item.value, key) if isinstance(item, Tracer) else item)
            elif isinstance(key, IsSet):
                cell = key.variable
                (cell.write if cell in own else cell.store)(_variable(cell, items.get(cell), item))
            elif isinstance(key, Place) and not isinstance(key, CellPlace):
                key.store(item)
        self.sharing.install(made, given)
        return Exit.among(self.ways, items[Part.WAY], items.get(Part.RESULT))


def _variable(cell: CellPlace, value: object, is_set: bool | Tracer) -> object:
    if is_set is True or isinstance(value, Unknown):
        return value
    return MISSING if is_set is False else Unsure(str(cell), value, is_set)


def _same_shape(value: Val, memory: Memory) -> Val:
    return tsr.with_shape(value, memory.content.shape) if isinstance(memory.content, Val) else value


def _merge(
    key: StateKey, a: Slot | Unknown | None, b: Slot | Unknown | None, what: str, combine: Combine
) -> Slot | Unknown:
    if isinstance(a, Unknown) or isinstance(b, Unknown):
        return a if isinstance(a, Unknown) else b  # pyright: ignore[reportReturnType]
    if a is None or b is None:
        return (a or b).alone()  # pyright: ignore[reportOptionalMemberAccess]
    try:
        return a.merge(b, combine)
    except Mismatch as mismatch:
        if key is Part.RESULT:
            message = f"every path through {what} must give one type; found {mismatch.message}"
            raise BadType(message).at(here()) from None
        if isinstance(key, CellPlace | Memory):  # which matters only if it is read
            where = f"{what} at {describe(here())}"
            return Unknown(f"{key} must have one type on all paths through {where}; found {mismatch.message}")
        message = f"{key} must have one type on all paths through {what}, and before it; found {mismatch.message}"
        raise BadType(message).at(here()) from None
