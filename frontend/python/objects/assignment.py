"""Assignment to attributes and items, augmented assignment, and growing a list."""

from __future__ import annotations

import collections
import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from types import MemberDescriptorType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from ...tracing import outside
from ...tracing.arrays.plain import held
from ...tracing.tracer import NUMBERS, Tracer
from ...tracing.values import rows
from ..calling import libraries
from ..calling.harmless import AS_KEY, require_inert
from ..carrying import tables
from ..carrying.effects import changed, context, new
from ..carrying.places import AttributePlace, ItemPlace, ListPlace
from ..control.exceptions import require_divisor, within_domain
from ..control.rolling import require_exact_in_a_list
from .items import plain_index
from .iteration import consumed
from .methods import callee, is_written_out, member, special
from .protocols import attribute, binary, subscript

_STORE_PLAINLY = (object.__setattr__, type.__setattr__, SimpleNamespace.__setattr__, ModuleType.__setattr__)
_DICTS = (dict.__setitem__, collections.OrderedDict.__setitem__)


def set_attribute(owner: Any, name: str, value: Any) -> None:
    if setter := special(owner, "__setattr__"):
        setter(name, value)
    elif type(owner).__setattr__ in _STORE_PLAINLY:
        store_attribute(owner, name, value)
    else:
        outside.changing(owner, name)
        setattr(changed(held(owner)), name, value)


def store_attribute(owner: Any, name: str, value: Any) -> None:
    """`object.__setattr__`."""
    found = member(owner, name)
    if type(found) is property and is_written_out(found.fset):
        callee(found.fset)(owner, value)
    elif setter := special(found, "__set__"):
        setter(owner, value)
    elif isinstance(found, MemberDescriptorType) or (not hasattr(found, "__set__") and hasattr(owner, "__dict__")):
        outside.changing(owner, name)
        (ItemPlace(vars(owner), name) if isinstance(owner, ModuleType) else AttributePlace(owner, name)).store(value)
    else:
        outside.changing(owner, name)
        (type if isinstance(owner, type) else object).__setattr__(changed(owner), name, value)


def set_item(container: Any, index: Any, value: Any) -> None:
    if isinstance(container, Tracer | np.ndarray):
        libraries.put(container, rows.plain(index), rows.stacked(value) if rows.has_rows(value) else rows.plain(value))
    elif setter := special(container, "__setitem__"):
        setter(index, value)
    else:
        store_item(container, index, value)


def store_item(container: Any, index: Any, value: Any) -> None:
    """What the `__setitem__` of a library's class does."""
    if isinstance(container, list) and not isinstance(index, slice):
        return _store_in_list(container, plain_index(index), value)
    if context().what:
        require_inert(index, "use as a key", AS_KEY)
    outside.changing(container, index if isinstance(container, dict) else outside.WHOLE)
    if type(container).__setitem__ in _DICTS:
        return ItemPlace(container, index).store(value)
    libraries.put(rows.plain(changed(container)), index, consumed(value) if isinstance(container, list) else value)


def _store_in_list(items: list[Any], index: int | Tracer, value: Any) -> None:
    require_exact_in_a_list(value)
    if row := rows.live(items):
        return row.write(rows.position_of(items, index), value)
    tables.before_assigning(items, value)
    journal = context().stretch.journal or ()
    if isinstance(index, int) and not rows.has_rows(items) and ListPlace(items) not in journal:
        outside.changing(items, index)
        if not -len(items) <= index < len(items):
            raise IndexError("list assignment index out of range")
        return ItemPlace(items, index % len(items)).store(value)
    outside.changing(outside.used(items))
    ListPlace(items).prepare()
    if isinstance(index, int) and (found := rows.locate(items, index)) and not isinstance(items[found[0]], rows.Rows):
        items[found[0]] = value
    else:
        items[:] = [rows.assigned(items, index, value)]


def append(items: list[Any], item: Any) -> None:
    extend(items, (item,))


def extend(items: list[Any], added: Iterable[Any]) -> None:
    pieces = list(rows.revealed(added) if isinstance(added, list) else consumed(added))
    require_exact_in_a_list(pieces)
    outside.appending(items)
    ListPlace(items).prepare()
    list.extend(items, pieces)


@dataclass
class AttributeOf:
    """The target `owner.name`."""

    owner: Any
    name: str

    @property
    def value(self) -> Any:
        return attribute(self.owner, self.name)

    @value.setter
    def value(self, value: Any) -> None:
        set_attribute(self.owner, self.name, value)

    @value.deleter
    def value(self) -> None:
        if deleter := special(self.owner, "__delattr__"):
            return deleter(self.name)
        outside.changing(self.owner, self.name)
        delattr(changed(self.owner), self.name)


@dataclass
class ItemOf:
    """The target `container[index]`."""

    container: Any
    index: Any

    @property
    def value(self) -> Any:
        return subscript(self.container, self.index)

    @value.setter
    def value(self, value: Any) -> None:
        set_item(self.container, self.index, value)

    @value.deleter
    def value(self) -> None:
        if deleter := special(self.container, "__delitem__"):
            return deleter(self.index)
        is_list = isinstance(container := changed(self.container), list)
        outside.changing(outside.used(container) if is_list else container, outside.WHOLE if is_list else self.index)
        del (rows.plain(container) if is_list else container)[self.index]


# Operators


def operate(name: str, a: Any, b: Any, apply: Callable[[str, Any, Any], Any] = binary) -> Any:
    """`a + b` and the like."""
    if type(a) in NUMBERS and type(b) in NUMBERS:
        return getattr(operator, f"__{name}__")(a, b)
    if isinstance(a, list) or isinstance(b, list):
        return _with_list(name, a, b)
    if name in ("truediv", "floordiv", "mod"):
        require_divisor(a, b)
    return within_domain(apply(name, a, b), a, b) if name == "pow" else apply(name, a, b)


def _with_list(name: str, a: Any, b: Any) -> Any:
    if isinstance(a, list) and isinstance(b, list):
        a, b = rows.revealed(a), rows.revealed(b)
    elif any(isinstance(x, Tracer | np.ndarray) and x.ndim for x in (a, b)):
        a, b = (rows.stacked(x) if rows.has_rows(x) else rows.plain(x) for x in (a, b))
    else:
        a, b = rows.plain((a, b))
    is_pythons = all(type(x) in (list, int) for x in (a, b))
    return new(binary(name, a, b)) if is_pythons else binary(name, a, b)


def in_place(name: str, old: Any, operand: Any) -> Any:
    """What `old += operand` and the like assign."""
    if type(old) in NUMBERS:
        return operate(name, old, operand)
    old, operand = outside.operands(old, operand)
    if member(old := held(old), f"__i{name}__") is None:
        return operate(name, old, operand)
    if overload := special(old, f"__i{name}__"):
        return operate(name, old, operand) if (result := overload(operand)) is NotImplemented else result
    if isinstance(old, Tracer) and not old.is_array:
        return operate(name, old, operand, binary if special(operand, f"__r{name}__") else _update)
    if isinstance(old, list) and name == "add":
        extend(old, operand)
        return old
    if not isinstance(old, Tracer | np.ndarray):
        outside.changing(outside.used(changed(old)))
    return _update(name, rows.plain(old), rows.stacked(operand) if rows.has_rows(operand) else operand)


def _update(name: str, old: Any, operand: Any) -> Any:
    return libraries.operate(getattr(operator, f"__i{name}__"), old, operand)


def augment(target: AttributeOf | ItemOf, name: str, compute: Callable[[], Any]) -> None:
    target.value = in_place(name, target.value, compute())
