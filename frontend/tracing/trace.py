"""The state of one tracing: its builder, its open scopes, the memory of its arrays, and the user's line."""

from __future__ import annotations

import contextlib
import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import numpy as np
import optree
from xdsl.dialects.builtin import UNKNOWN_LOC, LocationAttr
from xdsl.ir import Operation

from ...dialects.core.builder import Builder, Expand
from ...dialects.core.errors import BadValue, Error, position
from ...dialects.core.types import Array, tensor_type
from ...dialects.core.value import Val

T = TypeVar("T")
_LIBRARIES = (
    *(os.path.dirname(file) + os.sep for file in (os.path.dirname(__file__), np.__file__, optree.__file__)),
    contextlib.__file__,
)


@cache
def _is_users(file: str) -> bool:
    return not file.startswith(_LIBRARIES)


def here() -> LocationAttr:
    """The line of the user's code that is running."""
    frame = sys._getframe(1)
    while frame is not None and not _is_users(frame.f_code.co_filename):
        frame = frame.f_back
    return UNKNOWN_LOC if frame is None else position(frame.f_code.co_filename, frame.f_lineno)


@dataclass(eq=False)
class Scope:
    """A function, branch or loop body being traced. The values made in it are gone once it closes."""

    what: str
    parent: Scope | None
    journal: dict[Memory, Content] | None = None
    """What the outer arrays that this scope assigned to held before. Without a journal it may assign to none."""
    open: bool = True


@dataclass(frozen=True)
class Unknown:
    """In place of a value that tracing cannot know, the reason."""

    reason: str


Content = Val | Unknown
STALE = Unknown(
    "this array may share memory with another that was assigned to since, so its value is uncertain; "
    "take a .copy() before assigning"
)


@dataclass(eq=False)
class Lens:
    """How a view is read from its base, and written back."""

    base: Memory
    read: Callable[[Val], Val]
    write: Callable[[Val, Val], Val] | None
    seen: Val


class Memory:
    """What an array holds now. Assignment replaces the value, and keeps to NumPy's rules of aliasing or refuses."""

    __slots__ = ("content", "home", "lens", "readonly", "twins")

    def __init__(self, content: Content, home: Scope, readonly: str = "") -> None:
        self.content, self.home, self.readonly = content, home, readonly
        self.lens: Lens | None = None
        self.twins: tuple[Memory, ...] = ()
        """The arrays that may or may not overlap this one."""

    @property
    def root(self) -> Memory:
        return self.lens.base.root if self.lens else self

    def overlapping(self) -> set[Memory]:
        """Every live array that this one may overlap, itself included."""
        return {self.root, *(twin for twin in self.root.twins if twin.home.open)}

    def may_overlap(self, others: set[Memory]) -> None:
        for other in others - {self, *self.twins}:
            self.twins, other.twins = (*self.twins, other), (*other.twins, self)

    def read(self) -> Val:
        if not self.home.open:
            message = f"a traced value escaped from {self.home.what}; return it instead of storing it outside"
            raise BadValue(message).at(here())
        if self.lens and (base := self.lens.base.read()) is not self.lens.seen:
            return self.lens.read(base)
        if isinstance(self.content, Unknown):
            raise BadValue(self.content.reason).at(here())
        return self.content

    def write(self, value: Val) -> None:
        if self.lens:
            if self.lens.write is None:
                raise BadValue("cannot assign through this view; take a .copy() first").at(here())
            return self.lens.base.write(self.lens.write(self.lens.base.read(), value))
        for twin in self.overlapping() - {self}:
            twin.replace(STALE)
        self.replace(value)

    def replace(self, content: Content) -> None:
        if self.readonly:
            raise BadValue(f"cannot assign into {self.readonly}; take a .copy() first").at(here())
        scope = current().scope
        while scope is not self.home:
            if scope is None or scope.journal is None:
                what = scope.what if scope else "another trace"
                raise BadValue(f"cannot assign into an array that {what} captured; pass it in and return it").at(here())
            scope.journal.setdefault(self, self.content)
            scope = scope.parent
        self.content = content


@dataclass
class Capture:
    """A plain array that the traced function used, and the argument that stands for it."""

    array: Array
    snapshot: Array
    value: Val

    def is_current(self) -> bool:
        bits = f"u{self.snapshot.itemsize}"
        return self.array.dtype == self.snapshot.dtype and np.array_equal(
            self.array.view(bits), self.snapshot.view(bits)
        )


class Trace:
    """Builds one entry function."""

    def __init__(self, what: str) -> None:
        self.builder = Builder(expand=Expand.NONE)
        self.entry = self.builder.block
        self.scope: Scope = Scope(what, None)
        self.captures: list[Capture] = []
        self.declarations: list[Operation] = []
        """The rest of the module. Functions here may use outer values, which become arguments in the end."""
        self.order = 0
        """How many derivatives will be taken of what is being traced."""
        self.tentative = False
        """Whether a Python number is being traced on trial, so that anything unlike a number must raise."""
        self._parts: dict[type, Any] = {}
        self._latest: dict[int, Capture] = {}
        self._names = Counter[str]()

    def part(self, cls: type[T]) -> T:
        """State that another module keeps for the length of the trace."""
        if cls not in self._parts:
            self._parts[cls] = cls()
        return self._parts[cls]

    def symbol(self, name: str) -> str:
        """A name for a function that no other has."""
        name = re.sub(r"\W", "", name, flags=re.ASCII) or "function"
        self._names[name] += 1
        return name if self._names[name] == 1 else f"{name}.{self._names[name] - 1}"

    def capture(self, array: Array) -> Val:
        """A further argument of the entry function. An array that changes while tracing gets one for each state."""
        known = self._latest.get(id(array))
        if known is None or not known.is_current():
            argument = self.entry.insert_arg(tensor_type(array.shape, array.dtype), len(self.entry.args))
            known = self._latest[id(array)] = Capture(array, np.array(array), self.builder.wrap(argument))
            self.captures.append(known)
        return known.value

    def captured_arrays(self) -> list[Array]:
        """The arrays to pass: the user's own, so that later changes show, unless tracing itself changed them."""
        return [capture.array if capture.is_current() else capture.snapshot for capture in self.captures]

    @contextlib.contextmanager
    def active(self) -> Iterator[None]:
        token = ACTIVE.set(self)
        try:
            yield
        finally:
            self.scope.open = False
            ACTIVE.reset(token)

    @contextlib.contextmanager
    def nested(self, what: str, may_assign: bool = False) -> Iterator[Scope]:
        """A scope. Its assignments to outer arrays are undone at its end: the caller decides what they become."""
        outer, location = self.scope, self.builder.location
        scope = self.scope = Scope(what, outer, {} if may_assign else None)
        try:
            yield scope
        finally:
            scope.open, self.scope, self.builder.location = False, outer, location
            for memory, before in (scope.journal or {}).items():
                memory.content = before


ACTIVE: ContextVar[Trace | None] = ContextVar("trace", default=None)


def is_tracing() -> bool:
    return ACTIVE.get() is not None


def current() -> Trace:
    if (trace := ACTIVE.get()) is None:
        raise BadValue("a traced value escaped from its function; return it instead of storing it outside").at(here())
    return trace


def builder() -> Builder:
    """The current builder, set to the user's line."""
    found = current().builder
    found.location = here()
    return found


@contextlib.contextmanager
def located() -> Iterator[None]:
    """Gives the user's line to the errors that have none."""
    try:
        yield
    except Error as error:
        raise error.at(here()) from None
