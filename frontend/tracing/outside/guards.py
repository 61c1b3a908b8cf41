"""The check that all is still as a trace found it, as one flat function."""

from __future__ import annotations

import keyword
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from types import CellType, FunctionType
from typing import Any

import numpy as np

from ....dialects.core.types import Array
from ....runtime.dlpack import view_of
from ....runtime.frozen import is_frozen
from ..compiling.flat_functions import FlatFunction, any_is_frozen
from ..sources.origins import WRITTEN_IN_PYTHON, origin_of
from .inspection import fingerprint, has_one_guard, is_immutable
from .record import Outer, OuterRead, Record, Step
from .values import MISSING, attributes, container_type, is_constant, same, same_items

Guard = Callable[[Any, Sequence[Any]], tuple[list[Array], list[Any]] | str]
"""Takes the function and the leaves of its arguments. Gives the captured arrays as they are now and the objects that
the call changes, or else the name of something that is no longer as it was."""


def guard_of(record: Record, captured: Sequence[Array], wanted: Sequence[Outer], written: Sequence[Outer]) -> Guard:
    writer = _GuardWriter(record)
    for array in captured:
        if not record.find(array) and record.find(array.base):  # a view that unconverted code has taken
            record.pin(array.base)
    for read in record.reads:
        writer.check_place(read)
    for outer in record.outers.values():
        writer.check_contents(outer)
    writer.check_distinct({type(outer.value) for outer in written})
    writer.check_frozen(captured)
    arrays, objects = ", ".join(map(writer.array, captured)), ", ".join(map(writer.name, wanted))
    writer.code.lines.append(f"return [{arrays}], [{objects}]")
    return writer.code.function(on_error="return 'something that it reads'")


def has_elements(array: Array, snapshot: Array) -> bool:
    """Compares bits, so that a NaN is itself and 0.0 is not -0.0."""
    if array.nbytes < 1 << 14 or array.dtype.kind not in "fiub" or array.itemsize > 8:
        return array.tobytes() == snapshot.tobytes()
    return np.array_equal(array.view(f"u{array.itemsize}"), snapshot.view(f"u{array.itemsize}"))


class _GuardWriter:
    def __init__(self, record: Record) -> None:
        self.code, self._record = FlatFunction("f", "leaves"), record
        self._names: dict[Outer | OuterRead, str] = {}
        self._members: dict[type, Mapping[str, Any]] = {}

    def name(self, outer: Outer) -> str:
        return self.code.constant(outer.value) if outer.is_pinned else self._names[outer]

    def array(self, array: Array) -> str:
        if box := self._record.boxes.get(id(array)):
            return self.code.call(np.array, self._names[box[1]], self.code.constant(array.dtype))
        return self.name(outer) if (outer := self._record.find(array)) else self.code.constant(array)

    def _require(self, condition: str, label: str) -> None:
        self.code.lines.append(f"if not ({condition}): return {label or 'the function'!r}")

    def _expression(self, read: OuterRead) -> str:
        if read.owner is None:
            return read.key
        code, owner, key = self.code, self.name(read.owner), read.key
        match read.step:
            case Step.ATTRIBUTE if read.value is not MISSING and key.isidentifier() and not keyword.iskeyword(key):
                return f"{owner}.{key}"
            case Step.ATTRIBUTE if isinstance(read.owner.value, CellType):
                return code.constant(MISSING)
            case Step.ATTRIBUTE:
                return f"getattr({owner}, {key!r}, {code.constant(MISSING)})"
            case Step.MEMBER:
                return self._member(read.owner.value, key)
            case Step.OWN if type(read.owner.value).__dictoffset__:
                return f"{owner}.__dict__.get({key!r}, {code.constant(MISSING)})"
            case Step.OWN:
                return code.constant(MISSING)
            case Step.CONTAINS:
                return f"({code.constant(key)} in {owner})"
            case Step.TRUTH:
                return f"bool({owner})"
            case Step.VIEW:
                return code.call(view_of, owner)
            case Step.LENGTH:
                return f"len({owner})"
        cls, base = type(read.owner.value), container_type(read.owner.value)
        if issubclass(base, dict) and (cls is not dict or read.value is MISSING):
            return code.call(dict.get, owner, code.constant(key), code.constant(MISSING))
        return f"{owner}[{code.constant(key)}]" if cls is base else code.call(base.__getitem__, owner, repr(key))

    def _member(self, cls: type, name: str) -> str:
        """`lookup`, with its search written out."""
        expression = self.code.constant(MISSING)
        for base in reversed(cls.__mro__):
            members = self.code.constant(self._members.setdefault(base, vars(base)))
            if name in vars(base):
                expression = f"{members}[{name!r}]"
            elif origin_of(base) in WRITTEN_IN_PYTHON:
                expression = f"({members}[{name!r}] if {name!r} in {members} else {expression})"
        return expression

    def check_place(self, read: OuterRead) -> None:
        code, value = self.code, read.value
        if is_constant(value):
            if read.stand_in is not None:
                self._names[read] = code.let(self._expression(read))
                self._require(f"type({self._names[read]}) is {code.constant(type(value))}", read.label)
            if read.is_seen and value is MISSING and read.owner and type(read.owner.value) is dict:
                self._require(f"{code.constant(read.key)} not in {self.name(read.owner)}", read.label)
            elif read.is_seen:
                known, is_unique = code.constant(value), value is None or value is MISSING or type(value) is bool
                otherwise = "" if is_unique else f" or {code.call(same, 'x', known)}"
                self._require(f"(x := {self._expression(read)}) is {known}{otherwise}", read.label)
            return
        outer = self._record.outers[id(value)]
        if outer.is_pinned or outer in self._names:
            known = self.name(outer)
            otherwise = f" or type(x) is type({known}) and x == {known}" * (outer.is_pinned and is_immutable(value))
            self._require(f"(x := {self._expression(read)}) is {known}{otherwise}", read.label)
            return
        name = self._names[outer] = code.let(self._expression(read))
        if not (isinstance(value, CellType) or read.key == "__closure__"):
            self._require(f"type({name}) is {code.constant(type(value))}", read.label)

    def check_contents(self, outer: Outer) -> None:
        code, name, value = self.code, self.name(outer), outer.value
        if isinstance(value, FunctionType) and (outer.reads or not outer.is_pinned):
            self._require(f"{name}.__code__ is {code.constant(value.__code__)}", outer.label)
        elif isinstance(value, np.ndarray):
            self._require(
                f"{name}.shape == {value.shape} and {name}.dtype == {code.constant(value.dtype)}", outer.label
            )
        if isinstance(outer.snapshot, bytes):
            self._require(f"{code.call(fingerprint, name)} == {code.constant(outer.snapshot)}", outer.label)
        elif outer.snapshot is not None:
            self._require(code.call(has_elements, name, code.constant(outer.snapshot)), f"{outer.label}[...]")
        if outer.attributes is not None:
            now = code.call(attributes, name) if hasattr(type(value), "__slots__") else f"{name}.__dict__"
            self._require(f"len({now}) == {len(outer.attributes)}", f"the attributes of {outer.label}")
        if outer.is_used:
            self._check_container(outer, name)

    def _check_container(self, outer: Outer, name: str) -> None:
        code, held, base = self.code, outer.contents, container_type(outer.value)
        if isinstance(held, dict):
            keys, now = tuple(held), f"tuple({name if type(outer.value) is base else code.call(base.keys, name)})"
            is_plain = set(map(type, keys)) <= {str}
            known = code.constant(keys)
            self._require(
                f"{now} == {known}" if is_plain else code.call(same, now, known), f"the keys of {outer.label}"
            )
            if has_one_guard(outer):
                values = code.constant(list(held.values()))
                self._require(code.call(same_items, code.call(base.values, name), values), outer.label)
        elif has_one_guard(outer):
            self._require(code.call(same_items, name, code.constant(held)), outer.label)
        else:
            self._require(f"len({name}) == {len(held)}", f"the length of {outer.label}")

    def check_frozen(self, captured: Sequence[Array]) -> None:
        """Frozen arrays stand where they did, and no others."""
        found = [(x, outer) for x in captured if (outer := self._record.find(x)) and not outer.is_pinned]
        for outer in (outer for x, outer in found if is_frozen(x)):
            self._require(self.code.call(is_frozen, self.name(outer)), f"whether {outer.label} is frozen")
        for test in any_is_frozen(
            self.code, [self.name(outer) for x, outer in found if x.ndim > 1 and not is_frozen(x)]
        ):
            self._require(f"not ({test})", "which arrays are frozen")

    def check_distinct(self, written: set[type]) -> None:
        """Objects that were two must not be one, if the trace has compared them or has written into one like them."""
        groups: dict[type, list[Outer]] = defaultdict(list)
        for outer in self._record.outers.values():
            if outer.is_compared or type(outer.value) in written:
                groups[type(outer.value)].append(outer)
        for cls, group in groups.items():
            if len(group) > 1 and not all(outer.is_pinned for outer in group):
                ids = ", ".join(f"id({self.name(outer)})" for outer in group)
                self._require(f"len({{{ids}}}) == {len(group)}", f"which {cls.__name__} is which")
