"""The state of one tracing: its builder, its open scopes, the arrays that it captured, and the user's line."""

from __future__ import annotations

import contextlib
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from xdsl.dialects.builtin import LocationAttr
from xdsl.ir import BlockArgument, Operation

from ...dialects.core.builder import Builder, Expand
from ...dialects.core.errors import BadValue, Error, named, position
from ...dialects.core.types import Array, tensor_type
from ...runtime.dlpack import ForeignArray, view_of
from .arrays.births import Births
from .compiling.second_thoughts import SecondThoughts
from .sources.location import file_and_line
from .sources.location import here as here

if TYPE_CHECKING:
    from .arrays.memory import Memory, MemoryState

T = TypeVar("T")


@dataclass(eq=False)
class Scope:
    """A function, branch or loop body being traced. The values made in it are gone once it closes."""

    what: str
    parent: Scope | None
    journal: dict[Memory, MemoryState] | None = None
    """What the outer arrays that this scope assigned to held before. Without a journal it may assign to none."""
    open: bool = True

    def and_outer(self) -> list[Scope]:
        return [self, *(self.parent.and_outer() if self.parent else ())]


@dataclass(eq=False)
class Capture:
    """A plain array that is passed at each call, and the argument that stands for it."""

    array: Array
    argument: BlockArgument
    is_kept: bool = False
    """Even if nothing reads it."""
    is_constant: bool = False
    """Whether the trace made it, so that nothing else can reach it."""


class Trace:
    """Builds one entry function."""

    def __init__(self, what: str) -> None:
        self.builder = Builder(expand=Expand.NONE)
        self.entry = self.builder.block
        self.outermost = Scope(what, None)
        self.scope: Scope = self.outermost
        self.births = Births[Scope]()
        self.captures: list[Capture] = []
        self.on_consume: Callable[[Array], object] = lambda _: None
        """Told of each array from outside on whose present contents the trace relies."""
        self.on_pin: Callable[[Array], object] = lambda _: None
        """Told of each for which no other array like it will do."""
        self.array_for: Callable[[ForeignArray], Array] = view_of
        """Gives the array that stands for another library's."""
        self.declarations: list[Operation] = []
        """The rest of the module. Functions here may use outer values, which become arguments in the end."""
        self.order = 0
        """How many derivatives will be taken of what is being traced."""
        self.tentative = False
        """Whether a Python number is being traced on trial, so that anything unlike a number must raise."""
        self.choices = SecondThoughts()
        self.copied: dict[int, object] = {}
        """By id, the objects that traced control flow has copied, and their copies."""
        self.has_rows = False
        """Whether traced control flow has filled a list."""
        self.place: LocationAttr | None = None
        """What stands for the user's line, while an imported model is traced."""
        self.at_end = contextlib.ExitStack()
        self._parts: dict[type, Any] = {}
        self._prelude = Builder(expand=Expand.NONE)
        self._names = Counter[str]()

    def part(self, cls: type[T]) -> T:
        """MemoryState that another module keeps for the length of the trace."""
        if cls not in self._parts:
            self._parts[cls] = cls()
        return self._parts[cls]

    def symbol(self, name: str) -> str:
        """A name for a function that no other has."""
        name = re.sub(r"\W", "", name, flags=re.ASCII) or "function"
        self._names[name] += 1
        return name if self._names[name] == 1 else f"{name}.{self._names[name] - 1}"

    def capture(self, array: Array) -> Capture:
        """A further argument of the entry function."""
        type = tensor_type(array.shape, array.dtype)
        self.captures.append(Capture(array, self.entry.insert_arg(type, len(self.entry.args))))
        return self.captures[-1]

    def captured_arrays(self) -> list[Array]:
        return [capture.array for capture in self.captures]

    @contextlib.contextmanager
    def prelude(self) -> Iterator[None]:
        """Builds code that runs first, so that every scope can use its values. It may read only captured arrays."""
        outer, self.builder = self.builder, self._prelude
        self._prelude.location = outer.location
        try:
            yield
        finally:
            self.builder = outer

    @contextlib.contextmanager
    def in_layer(self, title: str) -> Iterator[None]:
        """What is built has this title beside the user's line, in profiles and errors."""
        outer, self.place = self.place, named(position(*file_and_line(here())), title)
        self.builder.location = self.place
        try:
            yield
        finally:
            self.place = outer

    @property
    def is_in_prelude(self) -> bool:
        return self.builder is self._prelude

    def _finish(self) -> None:
        """Puts what is needed of the prelude in its place, and drops the captured arrays that nothing reads."""
        for op in reversed(list(self._prelude.block.ops)):
            op.detach()
            if op.results and not any(result.uses for result in op.results):
                op.erase()
            elif first := self.entry.first_op:
                self.entry.insert_op_before(op, first)
        unread = [capture for capture in self.captures if not (capture.is_kept or capture.argument.uses)]
        self.captures = [capture for capture in self.captures if capture.is_kept or capture.argument.uses]
        for capture in reversed(unread):
            self.entry.erase_arg(capture.argument)

    @contextlib.contextmanager
    def active(self) -> Iterator[None]:
        token = ACTIVE.set(self)
        try:
            with self.births.at(self.scope), self.at_end:
                yield
            self._finish()
        finally:
            self.scope.open = False
            ACTIVE.reset(token)

    @contextlib.contextmanager
    def nested(self, what: str, may_assign: bool = False) -> Iterator[Scope]:
        """A scope. Its assignments to outer arrays are undone at its end: the caller decides what they become."""
        outer, location = self.scope, self.builder.location
        scope = self.scope = Scope(what, outer, {} if may_assign else None)
        try:
            with self.births.at(scope):
                yield scope
        finally:
            scope.open, self.scope, self.builder.location = False, outer, location
            for memory, before in (scope.journal or {}).items():
                memory.state = before


ACTIVE: ContextVar[Trace | None] = ContextVar("trace", default=None)


def is_tracing() -> bool:
    return ACTIVE.get() is not None


def current() -> Trace:
    if (trace := ACTIVE.get()) is None:
        raise BadValue("a traced value escaped from its function; return it instead of storing it outside").at(here())
    return trace


def builder() -> Builder:
    """The current builder, set to the user's line."""
    trace = current()
    trace.builder.location = here() if trace.place is None else trace.place
    return trace.builder


@contextlib.contextmanager
def located() -> Iterator[None]:
    """Gives the user's line to the errors that have none."""
    try:
        yield
    except Error as error:
        raise error.at(here()) from None
