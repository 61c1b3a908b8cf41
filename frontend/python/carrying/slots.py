"""One value where paths meet: the same on all of them, or a copy whose leaves vary."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from types import FunctionType, SimpleNamespace
from typing import cast

from ...tracing import tree
from ...tracing.trace import current
from ...tracing.tracer import Tracer
from ...tracing.values import copies, rows
from ...tracing.values.forms import Form, require_one_order
from ..objects.methods import is_plain_object
from .effects import context, is_new, new

Combine = Callable[[Form, Form], Form]
_VARIES = object()


@dataclass(frozen=True, eq=False)
class Slot:
    """A value, unless it differs between paths, and its form."""

    item: object
    form: Form
    opened: frozenset[Hashable] = frozenset()
    """The sorts of object that the form looks into."""
    is_assigned: bool = False
    """Whether it is an object from outside whose parts the path assigned to. Those are carried by themselves."""
    key_orders: tree.KeyOrders = ()
    """Of its dicts, in a loop that is rolled on trial."""

    @staticmethod
    def of(item: object, sorts: frozenset[Hashable] = frozenset()) -> Slot:
        """An object that the path made is another at each trip, so it goes by what it holds. So do these `sorts`."""
        found: set[Hashable] = set()
        form = Form.of(rows.canonical(_opened(item, lambda x: is_new(x) or _sort(x) in sorts, found, ())))
        places = () if form.structure.is_leaf() else context().stretch.journal or ()
        orders = tree.key_orders(item) if current().tentative and not form.structure.is_leaf() else ()
        return Slot(item, form, frozenset(found), any(place.owner is item for place in places), orders)

    @property
    def varies(self) -> bool:
        return self.item is _VARIES

    def sorts_to_open(self, other: Slot) -> frozenset[Hashable] | None:
        """Those that this slot's form must look into in order to merge with the other, unless it does already."""
        if self.varies or self.item is other.item:
            return None
        are_alike = not isinstance(self.item, Tracer | int | float | complex) and type(self.item) is type(other.item)
        sorts = other.opened | ({_sort(self.item)} - {None} if are_alike else set())
        return None if sorts <= self.opened else sorts | self.opened

    def merge(self, other: Slot, combine: Combine) -> Slot:
        if self.item is other.item and not self.varies:
            return self
        form, sorts = combine(self.form, other.form), self.opened | other.opened
        require_one_order(self.key_orders, other.key_orders)
        for slot in (self, other):
            _note_copies(slot.item, slot.form, sorts)
        return self if form is self.form and self.varies else Slot(_VARIES, form, sorts, key_orders=self.key_orders)

    def alone(self) -> Slot:
        """For a value that only one path gives: what was made on that path must be passed out of it."""
        if self.is_assigned or not any(_is_out_of_scope(x.item) and not x.varies for x in self.form.leaves):
            return self
        _note_copies(self.item, self.form, self.opened)
        return Slot(_VARIES, self.form.passed(_is_out_of_scope), self.opened)

    def filled(self, tracers: Iterable[Tracer]) -> object:
        if not self.varies:
            return self.item
        item = self.form.fill(tracers)
        item = _closed(item) if self.opened else item
        _note_copies(item, self.form, self.opened)
        return item


def _is_out_of_scope(x: object) -> bool:
    return isinstance(x, Tracer) and not x.memory.home.open


def _note_copies(item: object, form: Form, sorts: frozenset[Hashable]) -> None:
    """Notes every part of a value that is rebuilt, and that Python could change."""
    seen = set[int]()

    def visit(x: object) -> bool:
        if id(x) not in seen and not isinstance(x, tuple | None):
            seen.add(id(x))
            if _sort(x) in sorts:
                copies.note(x)
                tree.flatten(_parts(x), visit)
            elif copies.is_container(x):
                copies.note(x)
        return False

    if item is not _VARIES and not form.structure.is_leaf():
        tree.flatten(item, visit)


# Objects and functions, as the values that they hold


@dataclass(frozen=True)
class _Opened:
    parts: dict[str, object]
    sort: Hashable = field(metadata={"static": True})


@dataclass(frozen=True)
class _FunctionSort:
    """Functions with one text and the same variables around it differ only in their defaults and attributes."""

    identity: Hashable
    blank: Callable[[], FunctionType] = field(compare=False, repr=False)  # which holds all of a module


def _sort(x: object) -> Hashable:
    if isinstance(x, FunctionType):
        blank = functools.partial(FunctionType, x.__code__, x.__globals__, x.__name__, None, x.__closure__)
        return _FunctionSort((x.__code__, id(x.__globals__), *map(id, x.__closure__ or ())), blank)
    return type(x) if type(x) is SimpleNamespace or is_plain_object(x) else None


def _parts(x: object) -> dict[str, object]:
    is_function = isinstance(x, FunctionType)
    return vars(x) | ({"__defaults__": x.__defaults__, "__kwdefaults__": x.__kwdefaults__} if is_function else {})


def _opened(item: object, chosen: Callable[[object], bool], found: set[Hashable], around: tuple[int, ...]) -> object:
    def is_chosen(x: object) -> bool:
        return (
            not isinstance(x, Tracer | int | float | complex)
            and chosen(x)
            and _sort(x) is not None
            and id(x) not in around
        )

    def leaf(x: object) -> object:
        if not is_chosen(x):
            return x
        found.add(_sort(x))
        return _Opened({name: _opened(v, chosen, found, (*around, id(x))) for name, v in _parts(x).items()}, _sort(x))

    return tree.map(leaf, item) if any(map(is_chosen, tree.leaves(item))) else item


def _closed(item: object) -> object:
    def leaf(x: object) -> object:
        if not isinstance(x, _Opened):
            return x
        if isinstance(x.sort, _FunctionSort):
            made = x.sort.blank()
        else:
            made = SimpleNamespace() if x.sort is SimpleNamespace else object.__new__(cast(type, x.sort))
        for name, value in x.parts.items():
            object.__setattr__(made, name, _closed(value))
        return new(made)

    return tree.map(leaf, item, is_leaf=lambda x: isinstance(x, _Opened))
