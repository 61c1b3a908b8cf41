"""The changes that a trace makes to its arguments and to objects from outside.

They happen while tracing, so that the function sees them, and are undone at its end. Each call then repeats them with
the values that the compiled code has given.
"""

from __future__ import annotations

import copy
import functools
import gc
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from ....dialects.core.errors import BadValue, Unsupported
from ....dialects.core.types import Array
from ..arrays.plain import held
from ..arrays.strides import same_view
from ..compiling.flat_functions import FlatFunction
from ..tracer import Tracer
from ..values import rows
from ..values.text import Placeholder, refuse_use
from .inspection import enumerate_contents
from .record import Outer, Record, Step
from .values import (
    MISSING,
    are_constants,
    attributes,
    container_type,
    contents,
    is_constant,
    is_instance_of_users,
    own_attribute,
    put_attribute,
    put_contents,
    put_item,
    same,
    same_items,
)

Replay = Callable[[Sequence[Any], Sequence[Any], Sequence[Array]], None]
"""Takes the objects that the guard has found, all the parts of the arguments, and the results of the compiled code."""


@dataclass(frozen=True)
class Mutation:
    """`store(target, *key, new)` makes it."""

    store: Callable[..., None]
    target: Any
    key: tuple[Any, ...]
    old: Any
    new: Any

    def undo(self) -> None:
        store: Callable[..., None] = put_contents if self.store is list.extend else self.store
        store(self.target, *self.key, self.old)


def _is_same_content(a: Any, b: Any) -> bool:
    return same_items(a, b) and (not isinstance(a, dict) or same_items(a.values(), b.values()))


def _changed_attributes(x: Any, before: dict[str, Any], names: Sequence[str] = ()) -> Iterator[Mutation]:
    now = attributes(x)
    for name in before | now:
        if name not in names and not same(old := before.get(name, MISSING), new := now.get(name, MISSING)):
            yield Mutation(put_attribute, x, (name,), old, new)


@contextmanager
def undoing(record: Record) -> Iterator[Callable[[], list[Mutation]]]:
    """Around a trace, however it ends. Gives the function that lists its changes, to be called once they are made."""

    @functools.cache
    def changes() -> list[Mutation]:
        return [change for outer in list(record.outers.values()) for change in _changes_of(record, outer)]

    try:
        yield changes
    finally:
        for change in reversed(changes()):
            change.undo()


def stored_outside(record: Record) -> list[Any]:
    """The values that the trace has so far put into objects that outlive it."""
    found = [change.new for change in record.argument_changes()]
    for outer in record.outers.values():
        if outer.is_changed or outer.is_inspected or outer.watched or outer.attributes is not None:
            x, places = outer.value, outer.watched | outer.stores
            is_whole = outer.is_overwritten or outer.is_inspected
            found += [contents(x)] if is_whole else [] if outer.appended_from is None else x[outer.appended_from :]
            found += [attributes(x)] if outer.attributes is not None else []
            found += [_now(x, step, key) for step, key in places if not (is_whole and step is Step.ITEM)]
    return found


def _now(x: Any, step: Step, key: Any) -> Any:
    if step is Step.ATTRIBUTE:
        return own_attribute(x, key)
    return x[key] if type(x) is list else dict.get(x, key, MISSING)


def _changes_of(record: Record, outer: Outer) -> Iterator[Mutation]:
    x = outer.value
    if is_rewritten := _is_rewritten(outer):
        enumerate_contents(record, outer, seen=True)
        if outer.stores or not _is_same_content(outer.contents, contents(x)):
            yield Mutation(put_contents, x, (), outer.contents, contents(x))
    elif outer.appended_from is not None and (added := x[outer.appended_from :]):
        if outer.is_used or any(item is not None for item in added):
            yield Mutation(list.extend, x, (), outer.contents, added)
        else:  # the customary way to count traces
            record.meets_the_world = True
    for (step, key), old in (outer.watched | outer.stores).items():
        if step is Step.ITEM and is_rewritten:
            continue
        new = _now(x, step, key)
        if (step, key) in outer.stores or not same(old, new):
            yield Mutation(put_attribute if step is Step.ATTRIBUTE else put_item, x, (key,), old, new)
    if outer.attributes is not None:
        yield from _changed_attributes(x, outer.attributes, [key for _, key in outer.stores])


def _is_rewritten(outer: Outer) -> bool:
    """Whether a container may have changed by more than the stores and appends that are known."""
    if outer.is_overwritten or (outer.is_inspected and type(outer.value) is not tuple):
        return True
    if not (isinstance(outer.contents, dict) and outer.stores) or "__builtins__" in outer.contents:
        return False
    return list(outer.contents | {key: None for _, key in outer.stores}) != list(outer.value)


class Copies:
    """The containers that a traced function is given, which are copies of its caller's."""

    def __init__(self, parts: Sequence[Any], are_leaves: Sequence[bool]) -> None:
        self.parts = parts
        self.mutable = [i for i, x in enumerate(parts) if not (are_leaves[i] or x is None or isinstance(x, tuple))]
        copies = [parts[i] for i in self.mutable]
        self._containers = [(x, contents(x)) for x in copies if container_type(x)]
        self._instances = [(x, attributes(x)) for x in copies if is_instance_of_users(x)]

    def belong_to(self, record: Record) -> None:
        """What a dataclass holds beside its leaves is the caller's own, and the signature asks for the same again."""
        record.argument_changes = self.changes
        copied = set(map(id, self.parts))
        for _, before in self._instances:
            for value in before.values():
                if not (is_constant(value) or id(value) in copied):
                    record.pin(value)

    def changes(self) -> Iterator[Mutation]:
        for x, before in self._containers:
            if not _is_same_content(before, contents(x)):
                yield Mutation(put_contents, x, (), before, contents(x))
        for x, before in self._instances:
            yield from _changed_attributes(x, before)


class Repeater:
    """Writes the function that repeats changes. What the trace has made and stored, it makes anew."""

    def __init__(self, record: Record, arguments: Copies, changes: Sequence[Mutation], first_result: int) -> None:
        self.values: list[Tracer] = []
        """The further results that it needs."""
        self.wanted: list[Outer] = []
        self.written = [outer for change in changes if (outer := record.find(change.target))]
        self._record, self._first_result = record, first_result
        self._named: list[object] = []  # so that no id is used again
        self._code = FlatFunction("objects", "arguments", "results")
        self._names = {id(x): f"arguments[{i}]" for i, x in enumerate(arguments.parts) if not is_constant(x)}
        for change in changes:
            self._target = change.target
            key = [self._name(key) for key in change.key]
            new = self._name(change.new) if change.key else self._display(change.new)
            self._code.lines.append(self._code.call(change.store, self._name(change.target), *key, new))
        self._require_one_way(arguments, changes)
        for made, before, outer in record.copies.values():
            if outer.is_changed or not _is_same_content(before, contents(made)):
                raise Unsupported("a container is changed while its numbers are arguments")  # so they cease to be
        self.needs_arguments = any("arguments[" in line for line in self._code.lines)

    def _require_one_way(self, arguments: Copies, changes: Sequence[Mutation]) -> None:
        """The trace had copies of the arguments' containers, and so a change to one never showed in another."""
        for cls in {type(change.target) for change in changes} & {type(arguments.parts[i]) for i in arguments.mutable}:
            given = [arguments.parts[i] for i in arguments.mutable]
            alike = [x for x in (*given, *(outer.value for outer in self._record.outers.values())) if type(x) is cls]
            targets = {id(change.target): change.target for change in changes if type(change.target) is cls}
            lists = (f"[{', '.join(map(self._name, group))}]" for group in (targets.values(), alike))
            self._code.lines.insert(0, self._code.call(_require_unshared, *lists))

    def function(self) -> Replay | None:
        return self._code.function() if self._code.lines else None

    def repeat_without_results(self) -> None:
        if not (self.values or self.needs_arguments) and (replay := self.function()):
            replay([outer.value for outer in self.wanted], [], [])

    def _display(self, items: Any) -> str:
        if are_constants(items) and (not isinstance(items, dict) or are_constants(items.values())):
            return self._code.constant(items)
        if isinstance(items, dict):
            return f"{{{', '.join(f'{self._name(key)}: {self._name(x)}' for key, x in items.items())}}}"
        return f"[{', '.join(self._rows(x) if isinstance(x, rows.Rows) else self._name(x) for x in items)}]"

    def _rows(self, x: rows.Rows) -> str:
        parts = map(self._name, (x.count, *x.columns))
        return "*" + self._code.call(rows.computed, self._code.constant(x.row_type), *parts)

    def _name(self, x: Any) -> str:
        if isinstance(x, Placeholder):
            refuse_use()
        if is_constant(x):
            return self._code.constant(x)
        if id(x) not in self._names:
            self._named.append(x)
            self._names[id(x)] = self._make(x)
        return self._names[id(x)]

    def _make(self, x: Any) -> str:
        code, base = self._code, container_type(x)
        if copied := self._record.copies.get(id(x)):
            return self._name(copied[2].value)
        if outer := self._record.find(x):
            self.wanted.append(outer)
            return f"objects[{len(self.wanted) - 1}]"
        if isinstance(tracer := held(x), Tracer):
            return self._array(tracer) if tracer is x else self._name(tracer)
        if isinstance(x, MethodType):
            return code.let(code.call(MethodType, self._name(x.__func__), self._name(x.__self__)))
        if base is tuple:
            return code.let(code.call(tuple.__new__, code.constant(type(x)), self._display(contents(x))))
        name = self._names[id(x)] = self._blank(x)
        if base:
            code.lines.append(code.call(put_contents, name, self._display(contents(x))))
        if is_instance_of_users(x):
            for key, value in attributes(x).items():
                code.lines.append(code.call(put_attribute, name, repr(key), self._name(value)))
        elif isinstance(x, FunctionType):
            self._refill(x)
        elif not base and _leads_to_tracer(x):
            raise Unsupported(f"cannot keep a traced value in a {type(x).__name__}; return it, or keep it in a list")
        return name

    def _blank(self, x: Any) -> str:
        """A new object like this one, with nothing in it; or the object itself, which then serves for one call."""
        code, cls = self._code, type(x)
        if cls in (container_type(x), defaultdict):
            (empty := copy.copy(x)).clear()
            return code.let(f"{code.constant(empty)}.copy()")
        if is_instance_of_users(x) and cls.__new__ is object.__new__:
            return code.let(code.call(object.__new__, code.constant(cls)))
        self._record.unrepeatable = f"it stores a new {cls.__name__} outside"
        return code.constant(x)

    def _refill(self, f: FunctionType) -> None:
        """A closure outlives the trace, so its variables need their real values."""
        for cell in f.__closure__ or ():
            value = own_attribute(cell, "cell_contents")
            if not self._record.find(cell) and _leads_to_tracer(value):
                arguments = self._code.constant(cell), "'cell_contents'", self._name(value)
                self._code.lines.append(self._code.call(put_attribute, *arguments))

    def _array(self, x: Tracer) -> str:
        code, memory = self._code, x.memory
        if memory.is_outside:
            return self._name((self._record.find(memory.array) or self._record.pin(memory.array)).value)
        if x.is_known and not (memory.root.is_outside or memory.sources):
            if memory.lens is None:
                return code.let(f"{code.constant(x.concrete().copy('K'))}.copy('K')")
            whole = held(memory.root.array)
            return code.let(code.call(same_view(whole.concrete(), x.concrete()), self._name(whole)))
        if not (x.is_known or memory.home.open):
            place = f"a {type(self._target).__name__} that outlives the call"
            raise BadValue(f"cannot keep a value from {memory.home.what} in {place}; return it instead")
        self.values.append(x)
        result = f"results[{self._first_result + len(self.values) - 1}]"
        return code.let(f"{result}.item()" if x.weak else result if x.is_array else f"{result}[()]")


def _require_unshared(targets: Sequence[object], everything: Sequence[object]) -> None:
    counts = Counter(map(id, everything))
    for target in targets:
        if counts[id(target)] > 1:
            raise Unsupported(
                f"the function changes a {type(target).__name__} that it reaches in two ways; pass a copy"
            )


def _leads_to_tracer(x: object) -> bool:
    pending, visited = [x], set[int]()
    while pending:
        if isinstance(x := pending.pop(), Tracer):
            return True
        if id(x) not in visited and not isinstance(x, type | ModuleType | CodeType):
            visited.add(id(x))
            pending += (x.__closure__ or ()) if isinstance(x, FunctionType) else gc.get_referents(x)
    return False
