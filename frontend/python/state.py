"""What a block of converted code leaves behind, and how the leavings of two paths become one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, IntEnum
from typing import Any

from xdsl.ir import Attribute

from ...dialects import tensor as tsr
from ...dialects.core.errors import KINDS, BadType, BadValue, Error, Unsupported, describe
from ...dialects.core.value import Val
from ..tracing.arrays import held
from ..tracing.forms import Form, Mismatch
from ..tracing.memory import Memory, Unknown
from ..tracing.trace import current, here
from ..tracing.tracer import Tracer
from .effects import UNBOUND, Variables, context, traced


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


Key = str | Memory | Part
Path = tuple[Key, int]
Combine = Callable[[Form, Form], Form]
_VARIES = object()


@dataclass(frozen=True, eq=False)
class Slot:
    """A value, unless it differs between paths, and its form."""

    item: Any
    form: Form

    @staticmethod
    def of(item: Any) -> Slot | Unknown:
        return item if isinstance(item, Unknown) else Slot(item, Form.of(item))

    def merge(self, other: Slot, combine: Combine) -> Slot:
        if self.item is other.item and self.item is not _VARIES:
            return self
        form = combine(self.form, other.form)
        containers = (x for x in (self.item, other.item) if _is_mutable_container(x, form))
        context().merged.update({id(x): x for x in containers})
        return self if form is self.form and self.item is _VARIES else Slot(_VARIES, form)

    def alone(self) -> Slot:
        """For a value that only one path gives: what was made on that path must be passed out of it."""
        if not any(_is_out_of_scope(leaf.item) and not leaf.varies for leaf in self.form.leaves):
            return self
        return Slot(_VARIES, self.form.passed(_is_out_of_scope))


def _is_out_of_scope(x: Any) -> bool:
    return isinstance(x, Tracer) and not x.memory.home.open


def _is_mutable_container(x: Any, form: Form) -> bool:
    return not (x is _VARIES or x is None or isinstance(x, tuple) or form.structure.is_leaf())


@dataclass(eq=False)
class State:
    """The variables, the assigned arrays and the exit. A variable or result that is left out no longer matters."""

    slots: dict[Key, Slot | Unknown] = field(default_factory=dict)
    ways: frozenset[Way] = frozenset()
    overlaps: set[tuple[Path, Path | Memory]] = field(default_factory=set)
    """Which arrays among the slots may share memory with each other, or with others."""

    @staticmethod
    def now(variables: Variables, exit: Exit, assigned: Iterable[Memory] = ()) -> State:
        items: dict[Key, Any] = {Part.WAY: exit.way, **{memory: memory.content for memory in assigned}}
        if exit.ways != {Way.RETURN}:
            items.update(variables.read())
        if Way.RETURN in exit.ways:
            items[Part.RESULT] = exit.result
        state = State({key: Slot.of(item) for key, item in items.items()}, exit.ways)
        state._find_overlaps()
        return state

    def _find_overlaps(self) -> None:
        arrays: dict[Path, Memory] = {}
        for key, slot in self._known():
            for i, leaf in enumerate(slot.form.leaves):
                if isinstance(item := held(leaf.item), Tracer) and leaf.kind and item.is_array:
                    arrays[key, i] = item.memory.root
        for path, memory in arrays.items():
            near = memory.overlapping()
            self.overlaps.update((path, other) for other in near)
            self.overlaps.update((path, other) for other, its in arrays.items() if its in near and other != path)

    def _known(self) -> Iterator[tuple[Key, Slot]]:
        return ((key, slot) for key, slot in self.slots.items() if isinstance(slot, Slot))

    def _slot(self, key: Key) -> Slot | Unknown | None:
        return self.slots[key] if key in self.slots else Slot.of(key.content) if isinstance(key, Memory) else None

    def merge(self, other: State, what: str, combine: Combine = Form.merge) -> State:
        """The state that holds both: this very one, if it already does."""
        keys = {**self.slots, **other.slots}
        slots = {key: _merge(key, self._slot(key), other._slot(key), what, combine) for key in keys}
        overlaps = self.overlaps | {pair for pair in other.overlaps if _matters(pair, self.overlaps)}
        is_same = slots == self.slots and other.ways <= self.ways and overlaps == self.overlaps
        return self if is_same else State(slots, self.ways | other.ways, overlaps)

    @property
    def types(self) -> list[Attribute]:
        return [type for _, slot in self._known() for type in slot.form.types]

    def values(self, source: State) -> list[Val]:
        """What varies, taken from a state that this one holds."""
        values: list[Val] = []
        for key, slot in self._known():
            found = source._slot(key)
            values += slot.form.values(found.form) if isinstance(found, Slot) else slot.form.placeholders()
        return values

    @property
    def outgrows_python(self) -> bool:
        return any(slot.form.outgrows_python for _, slot in self._known())

    def install(self, values: Sequence[Val], variables: Variables) -> Exit:
        """Makes this the present state, with these for what varies."""
        items: dict[Key, Any] = dict(self.slots)
        made: dict[Path, Memory] = {}
        given = iter(values)
        for key, slot in self._known():
            tracers = slot.form.tracers(given)
            items[key] = slot.form.fill(tracers) if slot.item is _VARIES else slot.item
            if slot.item is _VARIES and _is_mutable_container(items[key], slot.form):
                context().merged[id(items[key])] = items[key]
            places = (i for i, leaf in enumerate(slot.form.leaves) if leaf.varies)
            made.update({(key, i): tracer.memory for i, tracer in zip(places, tracers)})
        for path, other in self.overlaps:
            twin = other if isinstance(other, Memory) else made.get(other)
            if path in made and twin and twin.home.open:
                made[path].may_overlap({twin})
        for key, item in items.items():
            if isinstance(key, Memory):
                key.replace(_same_shape(item.value, key) if isinstance(item, Tracer) else item)
        variables.write({key: item for key, item in items.items() if isinstance(key, str)})
        return Exit.among(self.ways, items[Part.WAY], items.get(Part.RESULT))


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
        where = f"{what} at {describe(here())}"
        if key is Part.RESULT:
            raise BadType(f"every path through {what} must give one type; found {mismatch.message}").at(
                here()
            ) from None
        if a.item is UNBOUND or b.item is UNBOUND:
            return Unknown(f"'{key}' has a value on only some paths through {where}; give it one before")
        return Unknown(f"'{key}' must have one type on all paths through {where}; found {mismatch.message}")


class Pending(BaseException):
    """A recursive call whose type is not known yet. For now, the path that makes it does not end."""


def raised(error: Any) -> Any:
    """Marks what the user's own `raise` raises. On a traced path, that becomes a failure at run time."""
    error = error() if isinstance(error, type) and issubclass(error, BaseException) else error
    if isinstance(error, Exception) and not isinstance(error, Error):
        vars(error)["_raised_at"] = here()
    return error


def attempt(
    what: str, block: Block, variables: Variables, before: Mapping[str, Any]
) -> tuple[State, BaseException | None]:
    """Traces one path, and undoes its assignments. A path that cannot end gives an empty state, and the reason."""
    try:
        with traced(what) as scope:
            return State.now(variables, block() or NEXT, scope.journal or ()), None
    except Pending as pending:
        return State(), pending
    except Error:
        raise
    except Exception as error:
        if context().handlers:
            raise Unsupported(f"cannot catch the {error!r} that {what} raises on one path").at(here()) from error
        if (location := getattr(error, "_raised_at", None)) is None:
            raise
        _fail_later(error, location)
        return State(), error
    finally:
        variables.write(dict(before))


def _fail_later(error: Exception, location: Any) -> None:
    builder = current().builder
    kind = next((cls for cls in KINDS.values() if isinstance(error, cls.__bases__[-1])), BadValue)
    name = "" if isinstance(error, kind.__bases__[-1]) else type(error).__name__
    builder.location = location
    tsr.check_later(builder.constant(False), ": ".join(filter(None, [name, str(error)])).replace("{}", "{ }"), [], kind)
