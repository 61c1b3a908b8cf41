"""A kernel's schedule as a generator meets it: a question for each decision, with the generator's own answer."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import TypeVar, cast

from ...dialects.core.errors import BadValue, suggest
from ...dialects.syntax.operations import spell_setting
from .nest import Number

T = TypeVar("T")
DYNAMIC = "dynamic"
"""Stands for a count that depends on extents known only at run time."""
LARGEST_COUNT = 1 << 20
MOST_STACK_BYTES = 15 << 20
"""What a task may keep on the stack of one of the pool's threads."""


class Choices:
    """What the schedule gives is checked and obeyed. What it leaves out is decided. `made` then holds both."""

    def __init__(self, given: Mapping[str, object] | None = None, is_dry_run: bool = False) -> None:
        self.given, self.made = given or {}, dict[str, object]()
        self.is_dry_run = is_dry_run
        """Whether only the decisions are wanted, so that a generator may stop after its last."""

    def require(self, holds: object, key: str, reason: str) -> None:
        """Refuses the schedule, and names this entry as the one to change."""
        if not holds:
            value = spell_setting(self.given.get(key, self.made.get(key)))
            raise BadValue(f"cannot follow the schedule's {key}{f' = {value}' if value else ''}: {reason}")

    def note(self, key: str, value: T) -> T:
        self.made[key] = value
        return value

    def flag(self, key: str, default: bool) -> bool:
        value = self.given.get(key, default)
        self.require(isinstance(value, bool), key, "expected true or false")
        return self.note(key, bool(value))

    def count(self, key: str, default: int, least: int = 1, most: int = LARGEST_COUNT) -> int:
        value = self.given.get(key, default)
        fits = key not in self.given or (type(value) is int and least <= value <= most)
        self.require(fits, key, f"expected an integer from {least} to {most}")
        return self.note(key, cast(int, value))

    def number(self, key: str, default: Number, least: int = 1, most: int = LARGEST_COUNT) -> Number:
        """A count that may be left to the run."""
        if self.given.get(key, DYNAMIC) != DYNAMIC:
            return self.count(key, least, least, most)
        self.note(key, default if isinstance(default, int) else DYNAMIC)
        return default

    def one_of(self, key: str, default: T, allowed: Collection[T]) -> T:
        value = cast(T, self.given.get(key, default))
        fits = key not in self.given or (type(value) is type(default) and value in allowed)
        self.require(fits, key, f"expected one of {spell_setting(tuple(allowed))}")
        return self.note(key, value)

    def order(self, loops: Sequence[str]) -> tuple[str, ...] | None:
        """The loops as the schedule orders them, if it does."""
        if (order := self.given.get("order")) is None:
            return None
        fits = isinstance(order, tuple) and len(order) == len(loops) and all(loop in order for loop in loops)
        self.require(fits, "order", f"expected each of the loops {spell_setting(tuple(loops))} once")
        return cast(tuple[str, ...], order)

    def tile(self, loops: Collection[str], which: str) -> dict[str, int] | None:
        """The sizes that the schedule gives to some of these loops, if it has a tile."""
        if (tile := self.given.get("tile")) is None:
            return None
        sizes = dict(tile) if isinstance(tile, Mapping) else {"": 0}
        fits = all(type(size) is int and 1 <= size <= LARGEST_COUNT << 10 for size in sizes.values())
        self.require(fits, "tile", "expected positive sizes by the names of loops, such as {m = 4}")
        for loop in sizes:
            self.require(loop in loops, "tile", f"{loop} is not among {which}, {spell_setting(tuple(loops))}")
        return sizes

    def require_room(self, key: str, stack_bytes: int) -> None:
        reason = f"a task would need {stack_bytes >> 20} MiB of stack, and has {MOST_STACK_BYTES >> 20}"
        self.require(not self.given or stack_bytes <= MOST_STACK_BYTES, key, reason)

    def schedule(self) -> dict[str, object]:
        """What has been made, in the order in which it reads best."""
        first = {key: self.made[key] for key in ("order", "tile", "lanes") if key in self.made}
        return first | {key: self.made[key] for key in sorted(self.made)}

    def close(self) -> None:
        """Refuses the entries that nothing has asked for."""
        for key in self.given:
            known = suggest(key, self.made) or f"; it has {', '.join(self.made) or 'no loops to schedule'}"
            self.require(key in self.made, key, f"this kernel has no such entry{known}")
