"""What converted code calls before it changes an object. They note it if the object is from outside."""

from __future__ import annotations

import warnings
from types import CellType, FunctionType, ModuleType
from typing import Any

from ....dialects.core.errors import Unsupported
from ..numbers.integers import TracedInteger
from ..sources.location import file_and_line
from ..trace import current, here
from .hooks import OPAQUE, active_record, exact_key, inspected, length, outer_of, used
from .inspection import (
    enumerate_contents,
    open_instance,
)
from .record import Outer, Record, Step, is_number
from .values import (
    MISSING,
    WHOLE,
    container_type,
    contents,
    is_instance_of_users,
    lookup,
    own_attribute,
    put_attribute,
    put_item,
)


def changing(owner: Any, key: Any = WHOLE) -> None:
    """Before a store into the attribute, item or cell `key`, or its deletion, or before any change at all."""
    if type(owner) in OPAQUE or (record := active_record()) is None:
        return
    owner = vars(owner) if isinstance(owner, ModuleType) else owner
    is_namespace = type(owner) is dict and "__builtins__" in owner
    if (outer := record.pin(owner) if is_namespace else outer_of(record, owner)) is None:
        return
    base = container_type(owner)
    if base and outer.contents is None:
        outer.contents = contents(owner)
    if isinstance(owner, CellType):
        _store(record, outer, Step.ATTRIBUTE, "cell_contents", own_attribute(owner, "cell_contents"))
    elif (
        base
        and issubclass(base, dict)
        and key is not WHOLE
        and (type(owner) is base or not is_instance_of_users(owner))
    ):
        _store(record, outer, Step.ITEM, exact_key(record, key), dict.get(owner, key, MISSING))
    elif type(owner) is list and type(key) is int and outer.appended_from is None and not outer.is_overwritten:
        if -length(owner) <= key < len(owner):
            _store(record, outer, Step.ITEM, key % len(owner), owner[key])
    elif base:
        _require_one_run(record, outer)
        enumerate_contents(record, outer, seen=True)
        outer.is_overwritten = True
        if is_instance_of_users(owner):
            open_instance(record, outer)
    elif isinstance(key, str) and _stores_plainly(owner, key):
        _store(record, outer, Step.ATTRIBUTE, key, own_attribute(owner, key))
    else:
        inspected(owner)


def _stores_plainly(owner: object, name: str) -> bool:
    setters = type(owner).__setattr__, lookup(type(found := lookup(type(owner), name)), "__set__")
    return not (isinstance(found, property) or any(isinstance(setter, FunctionType) for setter in setters))


def _store(record: Record, outer: Outer, step: Step, key: Any, old: Any) -> None:
    if old is not MISSING and old is not None:  # unlike the filling of a cache
        is_update = (step, key) in outer.reads and not isinstance(old, int | TracedInteger)
        _require_one_run(record, outer, is_update)
    if outer.is_overwritten or (step, key) in outer.stores:
        return
    # Traced control flow may leave the old value in place, and so reads it.
    if current().scope.journal is not None:
        kept = used(record.read(outer, step, key, old))
    else:  # a variable is told of before the value for it is computed, perhaps from the old one
        kept = record.stand_in(record.place(outer, step, key, old)) if is_number(old) else old
    outer.stores[step, key] = old
    if kept is not old:
        (put_item if step is Step.ITEM else put_attribute)(outer.value, key, kept)


def _require_one_run(record: Record, outer: Outer, is_update: bool = False) -> None:
    """The Python in the body of `pb.scan` and its like runs once, whatever the compiled code does."""
    scope = current().scope
    while scope.parent and scope.journal is not None and scope not in record.repeated:
        scope = scope.parent
    if scope.parent is None:
        return
    change = f"{outer.label or 'a variable'} in {scope.what}"
    if is_update:
        raise Unsupported(f"cannot update {change}; pass the value in and return it").at(here())
    message = f"the change to {change} is made once, however often that runs; pass the value in and return it"
    warnings.warn_explicit(message, UserWarning, *file_and_line(here()))


def appending(items: Any) -> None:
    """Before `append` or `extend`, which do not depend on what the list holds."""
    if (record := active_record()) and (outer := record.find(items)):
        _require_one_run(record, outer)
        if outer.stores or type(items) is not list:
            changing(items)
        elif outer.appended_from is None and not outer.is_overwritten:
            outer.contents, outer.appended_from = list(items), len(items)
