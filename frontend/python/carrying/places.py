"""Where Python keeps values: variables, attributes and items. Traced control flow can undo and carry all of them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from types import CellType
from typing import Any, Generic, NoReturn, TypeVar

from ....dialects import tensor as tsr
from ....dialects.core.errors import BadType, Unsupported
from ...tracing import outside
from ...tracing.arrays.memory import Unknown
from ...tracing.arrays.plain import held
from ...tracing.outside.values import MISSING, own_attribute, put_attribute, put_item
from ...tracing.trace import builder, here
from ...tracing.tracer import Tracer
from ...tracing.values import rows
from .effects import changed, context, is_new, new, require_original

Owner = TypeVar("Owner")


@dataclass(frozen=True, eq=False)
class Place(Generic[Owner]):
    """A part of an object."""

    owner: Owner
    key: Any = None

    def __hash__(self) -> int:
        return hash((id(self.owner), self.key))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Place) or type(other) is not type(self):
            return False
        return other.owner is self.owner and other.key == self.key

    def read(self) -> object:
        """What `write` needs to restore it."""
        raise NotImplementedError

    def write(self, value: object) -> None:
        raise NotImplementedError

    def seen(self) -> object:
        """The value that the program finds there."""
        return self.read()

    def prepare(self) -> None:
        """Comes before each change."""
        require_original(self.owner)
        stretch = context().stretch
        if stretch.journal is None:
            changed(self.owner)
        elif not is_new(self.owner) and self not in stretch.journal:
            stretch.journal[self] = self.read()

    def store(self, value: object) -> None:
        self.prepare()
        self.write(value)


class CellPlace(Place[CellType]):
    """A variable, under its name."""

    def read(self) -> object:
        return own_attribute(self.owner, "cell_contents")

    def write(self, value: object) -> None:
        put_attribute(self.owner, "cell_contents", value)

    def __str__(self) -> str:
        return repr(self.key)


class AttributePlace(Place[object]):
    """An attribute that the object simply holds."""

    def read(self) -> object:
        return own_attribute(self.owner, self.key)

    def seen(self) -> object:
        if (own := self.read()) is not MISSING:
            return own
        default = outside.member(self.owner if isinstance(self.owner, type) else type(self.owner), self.key)
        return MISSING if default is None or hasattr(default, "__get__") else default

    def write(self, value: object) -> None:
        put_attribute(self.owner, self.key, value)

    def __str__(self) -> str:
        return f"the attribute {self.key!r}"


class ItemPlace(Place[dict[Any, Any] | list[object]]):
    def read(self) -> object:
        return self.owner.get(self.key, MISSING) if isinstance(self.owner, dict) else self.owner[self.key]

    def write(self, value: object) -> None:
        put_item(self.owner, self.key, value)

    def __str__(self) -> str:
        return f"the item {self.key!r}"


class MixedChanges(Unsupported):
    """A list is changed both item by item and as a whole."""

    def __init__(self, items: list[object]) -> None:
        super().__init__(
            "traced control flow cannot both grow a list and assign to its items; use an array from np.zeros"
        )
        self.items = items
        self.at(here())


class ListPlace(Place[list[object]]):
    """All of a list."""

    def read(self) -> list[object]:
        return self.owner.copy()

    def write(self, value: object) -> None:
        assert isinstance(value, list)
        self.owner[:] = value

    def prepare(self) -> None:
        if any(isinstance(place, ItemPlace) and place.owner is self.owner for place in context().stretch.journal or ()):
            raise MixedChanges(self.owner)
        if row := rows.live(self.owner):
            row.reveal(None)
        super().prepare()


class TailPlace(Place[list[object]]):
    """A list from one position on, as `Rows`."""

    def read(self) -> rows.Rows | None:
        pieces = self.owner[self.key :]
        return rows.packed(pieces) if pieces else None

    def write(self, value: object) -> None:
        self.owner[self.key :] = [value]

    def prepare(self) -> None:
        ListPlace(self.owner).prepare()

    def __str__(self) -> str:
        return "a list"


# Variables


@dataclass(frozen=True)
class Unsure:
    """In place of a variable's value, where only some paths have given it one."""

    name: str
    value: object
    is_set: Tracer

    def __bool__(self) -> NoReturn:
        raise BadType(f"{self.name} has a value on only some paths; give it one before").at(here())


def defined(x: Any) -> Any:
    """The value of a variable that is read."""
    if type(x) is Unknown:
        raise BadType(x.reason).at(here())
    if type(x) is Unsure:
        builder()
        tsr.require(x.is_set.value, f"{x.name} is read before it has a value")
        return held(x.value)
    return held(x)


def _cells(mention: Callable[[], object]) -> list[CellPlace]:
    return list(map(CellPlace, mention.__closure__ or (), mention.__code__.co_freevars))


class Variables:
    """The variables that some code assigns to, reached through the cells of closures that mention them.

    Nothing reads the `dead` ones afterwards.
    """

    def __init__(self, live: Callable[[], object] = lambda: (), dead: Callable[[], object] = lambda: ()) -> None:
        self._live, self._dead = live, dead

    def live(self) -> list[CellPlace]:
        return _cells(self._live)

    def read(self) -> dict[CellPlace, object]:
        return {cell: cell.read() for cell in (*self.live(), *_cells(self._dead))}


def restore(saved: dict[CellPlace, object]) -> None:
    for cell, value in saved.items():
        cell.write(value)


def shares(mention: Callable[[], object]) -> None:
    """At the start of a function: its variables that inner functions assign to."""
    for cell in _cells(mention):
        new(cell.owner)


def unbind(mention: Callable[[], object]) -> None:
    """At the start of a comprehension: the variables that all its items share."""
    for cell in _cells(mention):
        new(cell.owner)
        cell.write(MISSING)


def rebind(mention: Callable[[], object], values: dict[str, object]) -> None:
    for cell in _cells(mention):
        cell.store(values[cell.key])


def assigns_nonlocal(mention: Callable[[], object]) -> None:
    for cell in _cells(mention):
        outside.changing(cell.owner)
        cell.prepare()


def assigns_global(function: Callable[[], object], name: str) -> None:
    outside.changing(function.__globals__, name)
    ItemPlace(function.__globals__, name).prepare()
