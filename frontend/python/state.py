"""What a block of converted code leaves behind, and how the leavings of two paths become one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, IntEnum
from typing import Any, NamedTuple

from xdsl.ir import Attribute

from ...dialects import tensor as tsr
from ...dialects.core.errors import BadType, describe
from ...dialects.core.value import Val
from ..tracing.arrays import held
from ..tracing.forms import Form, Mismatch
from ..tracing.memory import Memory, Unknown
from ..tracing.trace import current, here
from ..tracing.tracer import Tracer
from .effects import context
from .places import UNBOUND, Cell, Contents, Place, Unsure, Variables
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

    variable: Cell


Key = Place[Any] | IsSet | Memory | Part
Path = tuple[Key, int]


def _items(key: Key) -> dict[Key, object]:
    """What a place or an array holds now."""
    if not isinstance(key, Place):
        return {key: key.content} if isinstance(key, Memory) else {}
    value = key.seen()
    if not isinstance(key, Cell):
        return {key: value}
    if isinstance(value, Unsure):
        return {IsSet(key): value.is_set, key: value.value}
    return {IsSet(key): False} if value is UNBOUND else {IsSet(key): True, key: value}


@dataclass(eq=False)
class State:
    """The variables, the assigned places and arrays, and the exit. What is left out of them no longer matters."""

    slots: dict[Key, Slot | Unknown] = field(default_factory=dict)
    ways: frozenset[Way] = frozenset()
    overlaps: set[tuple[Path, Path | Memory]] = field(default_factory=set)
    """Which arrays among the slots may share memory with each other, or with others."""
    assigned: dict[Key, None] = field(default_factory=dict)
    """The places and arrays from outside that the path assigned to."""
    arrays: dict[Path, Memory] = field(default_factory=dict)
    """The memory of each array among the slots of one path."""

    @staticmethod
    def now(variables: Variables, exit: Exit, assigned: Iterable[Key] = ()) -> State:
        items: dict[Key, object] = {Part.WAY: exit.way}
        for variable in variables.live() if exit.ways != {Way.RETURN} else ():
            items |= _items(variable)
        if Way.RETURN in exit.ways:
            items[Part.RESULT] = exit.result
        return State(ways=exit.ways).holding(items).including(assigned)

    @staticmethod
    def at_end(variables: Variables, exit: Exit) -> State:
        """Of the present stretch."""
        places = (place for place in context().stretch.journal or () if not isinstance(place, Contents))
        return State.now(variables, exit, [*(current().scope.journal or ()), *places])

    def including(self, keys: Iterable[Key]) -> State:
        """With what these hold now, where this state says nothing of them."""
        missing = dict.fromkeys(
            key for key in keys if key not in self.assigned and (self.ways or isinstance(key, Memory))
        )
        if not missing:
            return self
        unseen = (key for key in missing if not (isinstance(key, Cell) and IsSet(key) in self.slots))
        return self.holding({part: item for key in unseen for part, item in _items(key).items()}, missing)

    def holding(self, items: Mapping[Any, object], assigned: Iterable[Key] = ()) -> State:
        slots = {key: item if isinstance(item, Unknown) else Slot.of(item) for key, item in items.items()}
        state = State(self.slots | slots, self.ways, set(self.overlaps), self.assigned | dict.fromkeys(assigned))
        state.arrays = self.arrays | {
            (key, i): item.memory.root
            for key, slot in State(dict(slots))._known()
            for i, leaf in enumerate(slot.form.leaves)
            if isinstance(item := held(leaf.item), Tracer) and leaf.kind and item.is_array
        }
        state._find_overlaps(state.arrays)
        return state

    def _find_overlaps(self, arrays: dict[Path, Memory]) -> None:
        for path, memory in arrays.items():
            near = memory.overlapping()
            self.overlaps.update((path, other) for other in near)
            self.overlaps.update((path, other) for other, its in arrays.items() if its in near and other != path)

    def _known(self) -> Iterator[tuple[Key, Slot]]:
        return ((key, slot) for key, slot in self.slots.items() if isinstance(slot, Slot))

    def merge(self, other: State, what: str, combine: Combine = Form.merge) -> State:
        """The state that holds both, which must include the same keys: this very one, if it already does."""
        keys = self.slots | other.slots
        slots = {key: _merge(key, self.slots.get(key), other.slots.get(key), what, combine) for key in keys}
        overlaps = self.overlaps | {pair for pair in other.overlaps if _matters(pair, self.overlaps)}
        is_same = slots == self.slots and other.ways <= self.ways and overlaps == self.overlaps
        return self if is_same else State(slots, self.ways | other.ways, overlaps, self.assigned | other.assigned)

    @property
    def types(self) -> list[Attribute]:
        return [type for _, slot in self._known() for type in slot.form.types]

    def values(self, source: State) -> list[Val]:
        """What varies, taken from a state that this one holds."""
        values: list[Val] = []
        for key, slot in self._known():
            if not isinstance(found := source.slots.get(key), Slot):
                values += slot.form.placeholders()
            elif slot.varies:
                values += slot.form.values(found.like(slot).form)
        return values

    @property
    def outgrows_python(self) -> bool:
        return any(slot.form.outgrows_python for _, slot in self._known())

    @property
    def has_lost_track(self) -> bool:
        """Whether merging has lost a value, or whether two arrays are one."""
        varying = {key for key, slot in self._known() if slot.varies}
        shared = (path for path, other in self.overlaps if not isinstance(other, Memory) and other[0] in varying)
        return any(isinstance(slot, Unknown) for slot in self.slots.values()) or any(
            key in varying for key, _ in shared
        )

    def install(self, values: Sequence[Val], variables: Variables, last: State | None = None) -> Exit:
        """Makes this the present state, with these for what varies. What the `last` path has set is surely set."""
        items: dict[Key, Any] = dict(self.slots)
        made: dict[Path, Memory] = {}
        given = iter(values)
        for key, slot in self._known():
            tracers = slot.form.tracers(given)
            items[key] = slot.filled(tracers)
            places = (i for i, leaf in enumerate(slot.form.leaves) if leaf.varies)
            made.update({(key, i): tracer.memory for i, tracer in zip(places, tracers)})
        for path, other in self.overlaps:
            twin = other if isinstance(other, Memory) else made.get(other)
            if path in made and twin and twin.home.open:
                made[path].may_overlap({twin})
        if last is not None:
            items |= {key: True for key, slot in last._known() if isinstance(key, IsSet) and slot.item is True}
        own = variables.live()
        for key, item in items.items():
            if isinstance(key, Memory):
                key.replace(_same_shape(item.value, key) if isinstance(item, Tracer) else item)
            elif isinstance(key, IsSet):
                cell = key.variable
                (cell.write if cell in own else cell.store)(_variable(cell, items.get(cell), item))
            elif isinstance(key, Place) and not isinstance(key, Cell):
                key.store(item)
        return Exit.among(self.ways, items[Part.WAY], items.get(Part.RESULT))


def _variable(cell: Cell, value: object, is_set: bool | Tracer) -> object:
    if is_set is True or isinstance(value, Unknown):
        return value
    return UNBOUND if is_set is False else Unsure(str(cell), value, is_set)


def _same_shape(value: Val, memory: Memory) -> Val:
    return tsr.with_shape(value, memory.content.shape) if isinstance(memory.content, Val) else value


def _matters(pair: tuple[Path, Path | Memory], known: set[tuple[Path, Path | Memory]]) -> bool:
    """An array that is gone does not, and of those that cannot be written, one is enough."""
    path, other = pair
    if not isinstance(other, Memory):
        return True
    is_covered = other.readonly and any(p == path and isinstance(m, Memory) and m.readonly for p, m in known)
    return other.home.open and not is_covered


def _merge(key: Key, a: Slot | Unknown | None, b: Slot | Unknown | None, what: str, combine: Combine) -> Slot | Unknown:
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
        if isinstance(key, Cell | Memory):  # which matters only if it is read
            where = f"{what} at {describe(here())}"
            return Unknown(f"{key} must have one type on all paths through {where}; found {mismatch.message}")
        message = f"{key} must have one type on all paths through {what}, and before it; found {mismatch.message}"
        raise BadType(message).at(here()) from None
