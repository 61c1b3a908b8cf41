"""The objects from outside that a trace has met, the way to each, and what the trace has relied on."""

from __future__ import annotations

import copy
import functools
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from types import BuiltinMethodType, FunctionType, MethodType
from typing import Any

import numpy as np
from xdsl.dialects.builtin import LocationAttr

from ....dialects.core.types import ELEMENT_TYPES, Array
from ....runtime.dlpack import ForeignArray, view_of
from ..arrays.memory import memory_of
from ..trace import Scope, current
from ..tracer import Tracer
from .values import MISSING, is_constant, is_replaceable, same

Route = tuple[Hashable, ...]
CHANGES_OF_A_SIZE = 6


class Step(Enum):
    """How a value is got from its owner."""

    ARGUMENT = auto()
    """It has no owner. The key is an expression in the function and the leaves of its arguments."""
    ATTRIBUTE = auto()
    MEMBER = auto()
    """Of a class, as it lies there."""
    OWN = auto()
    """Of an instance, as it lies there."""
    ITEM = auto()
    CONTAINS = auto()
    LENGTH = auto()
    TRUTH = auto()
    VIEW = auto()
    """Of another library's array, as one of NumPy's."""


@dataclass(eq=False)
class OuterRead:
    """One place outside the trace, and what it held before the trace."""

    owner: Outer | None
    step: Step
    key: Any
    value: Any
    path: Route
    """Names the place in every trace of the function."""
    label: str
    """Names it for the user."""
    is_seen: bool = False
    """Whether the trace has had the value itself."""
    stand_in: Tracer | None = None
    """For a number that keeps changing, the argument of the compiled code that the trace has had in its place."""


@dataclass(eq=False)
class Outer:
    """An object that is older than the trace."""

    value: Any
    path: Route
    label: str
    is_pinned: bool
    """Whether a later call needs this very object, rather than one that is like it."""
    reads: dict[tuple[Step, Any], OuterRead] = field(default_factory=dict)
    is_compared: bool = False
    """Whether it matters which others it is identical to."""
    is_used: bool = False
    is_inspected: bool = False
    is_opaque: bool = False
    """Whether it is a library's, and has state that no guard can see."""
    contents: Any = None
    """All that a container held before the trace, once it is needed."""
    attributes: dict[str, Any] | None = None
    """The same for an instance, if the trace may have read or changed any of them."""
    snapshot: Array | bytes | None = None
    """The elements of an array, or the pickle of a library's object, if the trace depends on them."""
    stores: dict[tuple[Step, Any], Any] = field(default_factory=dict)
    """The places that the trace has assigned to, and what they held before."""
    watched: dict[tuple[Step, Any], Any] = field(default_factory=dict)
    """The same for those that unconverted code may have assigned to."""
    appended_from: int | None = None
    is_overwritten: bool = False
    """Whether a container may have changed in any other way."""

    @property
    def is_changed(self) -> bool:
        return bool(self.stores) or self.is_overwritten or self.appended_from is not None


class Numbers:
    """Which captured numbers keep changing from one trace of a function to the next."""

    def __init__(self) -> None:
        self._latest: dict[Route, Any] = {}
        self._changes = Counter[Route]()
        self._assigned: set[Route] = set()
        self.fixed: set[Route] = set()
        """Those that the function needs as Python's own."""
        self.stood_in: set[Route] = set()

    @property
    def are_known(self) -> bool:
        """Whether any earlier trace has read a number."""
        return bool(self._latest)

    def on_trial(self) -> Numbers:
        """The same, for one trace, which tells in `stood_in` which numbers it took as arguments."""
        trial = copy.copy(self)
        trial.stood_in = set()
        return trial

    def varies(self, read: OuterRead) -> bool:
        """A float does once it has changed. One of Python's integers is more often a size, unless it is a counter."""
        if read.path not in self._latest or read.path in self.fixed:
            return False
        is_quantity = isinstance(read.value, float | complex | np.generic) or read.path in self._assigned
        return self._changes[read.path] + self._has_changed(read) >= (1 if is_quantity else CHANGES_OF_A_SIZE)

    def note(self, record: Record) -> None:
        for read in record.reads:
            if is_number(read.value):
                self._changes[read.path] += self._has_changed(read)
                self._latest[read.path] = read.value
                if read.owner and (read.step, read.key) in read.owner.stores:
                    self._assigned.add(read.path)

    def _has_changed(self, read: OuterRead) -> bool:
        return not same(self._latest.get(read.path, read.value), read.value)


def is_number(x: object) -> bool:
    if isinstance(x, np.floating | np.integer):
        return x.dtype in ELEMENT_TYPES
    return type(x) is float or (type(x) is int and abs(x) < 2**53)


def _label(owner: Outer | None, step: Step, key: Any) -> str:
    is_of_the_whole = step in (Step.LENGTH, Step.TRUTH, Step.CONTAINS, Step.VIEW)
    if owner is None or key in ("cell_contents", "__func__") or is_of_the_whole:
        return owner.label if owner else ""
    if key == "__self__":
        return "self"
    is_name = isinstance(key, str) and (step is not Step.ITEM or not owner.label)
    return f"{owner.label}.{key}".lstrip(".") if is_name else f"{owner.label}[{key if is_constant(key) else ...!r}]"


class Record:
    def __init__(self) -> None:
        self.outers: dict[int, Outer] = {}
        self.reads: list[OuterRead] = []
        """Each comes after the one that leads to its owner."""
        self.numbers: Numbers | None = None
        self.boxes: dict[int, tuple[Array, OuterRead]] = {}
        """By the id of the array that passes it to the compiled code, each number that has a stand-in."""
        self.copies: dict[int, tuple[Any, Any, Outer]] = {}
        """Containers that the trace has had with stand-ins in them, each with its contents and its original."""
        self.entered: set[int] = set()
        self.passed_on: list[FunctionType | MethodType] = []
        """Functions that our own library has got hold of. It converts most of them, but not all."""
        self.foreign_arrays: list[ForeignArray] = []
        """Those that Python's syntax has handled. Their own library has read any that were not traced."""
        self.argument_changes: Callable[[], Iterable[Any]] = tuple
        self.repeated: list[Scope] = []
        """Scopes that may assign into arrays, and yet are traced once however often they run."""
        self.unrepeatable = ""
        """Why no later call can use this trace."""
        self.meets_the_world = False
        """Whether it has printed, read the clock or the like, which `jit` does only while it traces."""
        self.generators: dict[int, tuple[Any, bytes | None, LocationAttr] | None] = {}
        """Random generators, each with its state and the user's line when it was first within reach, unless seeded."""
        self.draws: list[LocationAttr] = []
        """Where it has drawn random numbers that Python would draw anew at each call."""

    def start(self, root: object, static_leaves: dict[int, Any], numbers: Numbers | None) -> None:
        self.numbers, current().on_consume, current().on_pin = numbers, self.consume, self.pin
        current().array_for = self.array_for
        for source, x in {"f": root, **{f"leaves[{i}]": x for i, x in static_leaves.items()}}.items():
            if not is_constant(x):
                self.see(None, Step.ARGUMENT, source, x)
                self.outers[id(x)].label = "" if isinstance(x, FunctionType | MethodType) else type(x).__name__

    def consume(self, array: Array) -> None:
        """Makes the trace depend on the elements of an array from outside, or of the one that this is a view of."""
        outer = self.find(array) or self.find(whole := memory_of(array).root.array) or self.pin(whole)
        if outer.snapshot is None:
            outer.snapshot = outer.value.copy()
            for item in outer.value.flat if outer.value.dtype == object else ():
                if not is_constant(item):
                    self.pin(item)

    def array_for(self, x: ForeignArray) -> Array:
        """One from outside is viewed anew at each call. Any other is a constant, which its library has computed."""
        if (outer := self.find(x)) is None:
            (copy := view_of(x).copy()).flags.writeable = False
            return copy
        read = outer.reads.get((Step.VIEW, None))
        return read.value if read else self.see(outer, Step.VIEW, None, view_of(x))

    def snapshot_bytes(self) -> int:
        snapshots = (outer.snapshot for outer in self.outers.values() if outer.snapshot is not None)
        return sum(len(x) if isinstance(x, bytes) else x.nbytes for x in snapshots)

    def find(self, x: object) -> Outer | None:
        return self.outers.get(id(x))

    def pin(self, x: object) -> Outer:
        """An object that no known way leads to, or that is needed itself."""
        outer = self.outers.get(id(x)) or self._add(x, (id(x),), x.__name__ if isinstance(x, type) else "", True)
        outer.is_pinned = True
        return outer

    def place(self, owner: Outer | None, step: Step, key: Any, value: Any) -> OuterRead:
        """The place of `value`, which is looked at only if the place is new."""
        if owner and (known := owner.reads.get((step, key))):
            return known
        read = OuterRead(owner, step, key, value, (*(owner.path if owner else ()), step, key), _label(owner, step, key))
        self.reads.append(read)
        if owner:
            owner.reads[step, key] = read
        if not (is_constant(value) or id(value) in self.outers):
            self._add(value, read.path, read.label, not is_replaceable(value))
        return read

    def see(self, owner: Outer | None, step: Step, key: Any, value: Any) -> Any:
        """Notes that the trace depends on the value itself."""
        if not isinstance(value, Tracer):
            self.place(owner, step, key, value).is_seen = True
        return value

    def read(self, owner: Outer, step: Step, key: Any, value: Any) -> Any:
        """What the trace gets for `value`, which the place holds now."""
        if (known := owner.reads.get((step, key))) and known.is_seen and known.stand_in is None:
            return value
        if isinstance(value, Tracer):
            return value
        if (step, key) in owner.stores:  # which is told beforehand, and so may still be to come
            return self.see(owner, step, key, value) if value is owner.stores[step, key] else value
        read = self.place(owner, step, key, value)
        if same(read.value, value) and (stand_in := self.stand_in(read)) is not read.value:
            return stand_in
        read.is_seen = True
        return value

    def stand_in(self, read: OuterRead) -> Any:
        """The argument for a number that keeps changing, and otherwise the value itself."""
        if read.stand_in is None and self.numbers and is_number(read.value) and self.numbers.varies(read):
            self.numbers.stood_in.add(read.path)
            read.stand_in = self._argument_for(read)
        return read.value if read.stand_in is None else read.stand_in

    def _argument_for(self, read: OuterRead) -> Tracer:
        trace, box = current(), np.array(read.value)
        self.boxes[id(box)] = box, read
        scope, trace.scope = trace.scope, trace.outermost  # it outlives the branch that reads it first
        try:
            return Tracer(trace.builder.wrap(trace.capture(box).argument), weak=not isinstance(read.value, np.generic))
        finally:
            trace.scope = scope

    def _add(self, x: Any, path: Route, label: str, is_pinned: bool) -> Outer:
        outer = self.outers[id(x)] = Outer(x, path, label, is_pinned)
        if isinstance(x, MethodType):
            for name in ("__func__", "__self__"):
                self.see(outer, Step.ATTRIBUTE, name, getattr(x, name))
        elif isinstance(x, functools.partial):
            for name in ("func", "args", "keywords"):
                self.see(outer, Step.ATTRIBUTE, name, getattr(x, name))
        elif isinstance(x, BuiltinMethodType) and not is_constant(bound := getattr(x, "__self__", MISSING)):
            self.pin(bound)
        return outer
