"""Containers of which Python has one, where tracing has made a copy. A change to either would miss the other."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from .. import tree
from ..trace import ACTIVE, Scope, current
from ..tracer import NUMBERS, Tracer

T = TypeVar("T")


@dataclass(frozen=True)
class _Pick:
    """The copy that a traced index made of one of some items. It ends with its scope, unless it is copied again."""

    scope: Scope
    items: Sequence[object]
    originals: list[object]
    copies: list[object]
    """Held so that no other object takes one of their ids."""


@dataclass
class _Picks:
    by_copy: dict[int, _Pick] = field(default_factory=dict)
    by_original: dict[int, _Pick] = field(default_factory=dict)
    """The one that lasts longest."""


def is_container(x: object) -> bool:
    """Whether it is a node of a tree that Python could change."""
    if type(x) in NUMBERS or isinstance(x, Tracer | tuple | None):
        return False
    return not tree.structure(x, lambda part: part is not x).is_leaf()


def _containers(x: object) -> list[object]:
    from .rows import Rows  # which notes its copies here

    found: list[object] = []

    def visit(part: object) -> bool:
        if is_container(part):
            found.append(part)
        return isinstance(part, Rows)

    tree.flatten(x, visit)
    return found


def note(container: object) -> None:
    current().copied[id(container)] = container
    if pick := current().part(_Picks).by_copy.get(id(container)):
        for original in pick.originals:
            if id(original) not in current().copied:
                note(original)


def copied(x: T) -> T:
    """Notes all the containers in a value."""
    for container in _containers(x):
        note(container)
    return x


def picked(copy: T, items: Sequence[object]) -> T:
    """Notes a copy of any one of the items."""
    if copies := _containers(copy):
        for container in copies:
            note(container)
        picks, pick = current().part(_Picks), _Pick(current().scope, items, _containers(tuple(items)), copies)
        picks.by_copy.update(dict.fromkeys(map(id, copies), pick))
        picks.by_original.update({id(x): pick for x in pick.originals if not _open_pick(x)})
    return copy


def _open_pick(original: object) -> _Pick | None:
    pick = current().part(_Picks).by_original.get(id(original))
    return pick if pick and pick.scope.open else None


def picked_among(x: object) -> Sequence[object]:
    """The items, if it is a copy that was picked among them, or one of them while such a copy lasts."""
    pick = current().part(_Picks).by_copy.get(id(x)) or _open_pick(x)
    return pick.items if pick else ()


def has_a_double(x: object, within: Scope | None = None) -> bool:
    """With a scope, only the picks that outlast its inner scopes count."""
    if (trace := ACTIVE.get()) is None:
        return False
    pick = _open_pick(x)
    return id(x) in trace.copied or bool(pick and pick.scope in (within or trace.scope).and_outer())
