"""What converted code may change.

Traced control flow runs its Python once or a few times, whatever the compiled code does later. So it may change what
it made itself, and the `places` that it can undo and carry. Every other change is refused.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NoReturn, TypeVar

from ....dialects.core.errors import Unsupported
from ...tracing.trace import ACTIVE, current, here
from ...tracing.values.copies import has_a_double

if TYPE_CHECKING:
    from .places import Place

T = TypeVar("T")


@dataclass(eq=False)
class Stretch:
    """One arm of a traced branch, one trip of a traced loop, or the body of a recursive function."""

    what: str = ""
    outer: Stretch | None = None
    journal: dict[Place, object] | None = None
    """What the places that it assigned to held before. Without a journal it may assign to none."""
    made: set[int] = field(default_factory=set)
    """The ids of the objects made in it. An id that is used again belongs to an object that is newer still."""

    @property
    def depth(self) -> int:
        return self.outer.depth + 1 if self.outer else 0


@dataclass
class Context:
    """Where converted code stands."""

    stretch: Stretch = field(default_factory=Stretch)
    handlers: int = 0
    """How many `except` clauses and the like wait for an exception."""
    managers: int = 0
    """How many context managers would see one."""

    @property
    def what(self) -> str:
        """The innermost traced control flow, if there is any."""
        return self.stretch.what


def context() -> Context:
    return trace.part(Context) if (trace := ACTIVE.get()) else Context()


@contextmanager
def traced(what: str, may_assign: bool = True) -> Iterator[None]:
    """A stretch. Its assignments are undone at its end: the caller decides what they become."""
    state = context()
    outer = state.stretch
    stretch = state.stretch = Stretch(what, outer, {} if may_assign else None)
    try:
        with current().nested(what, may_assign):
            yield
    finally:
        state.stretch = outer
        outer.made |= stretch.made
        for place, before in reversed((stretch.journal or {}).items()):
            place.write(before)


def refuse(action: str, remedy: str) -> NoReturn:
    raise Unsupported(f"cannot {action} in {context().what}; {remedy}").at(here())


def new(x: T) -> T:
    """Notes an object that has just been made."""
    if (stretch := context().stretch).what:
        stretch.made.add(id(x))
    return x


def is_new(x: object) -> bool:
    return id(x) in context().stretch.made


def require_original(x: object) -> None:
    """Python would have one object where tracing has made two, so a change to either would miss the other."""
    if has_a_double(x):
        message = f"traced control flow chose between this {type(x).__name__} and another; change a copy"
        raise Unsupported(message).at(here())


def changed(x: T) -> T:
    """An object that is about to change in a way that cannot be undone."""
    require_original(x)
    if context().what and not is_new(x):
        remedy = "it can assign to variables, attributes and items, and append to lists"
        refuse(f"change a {type(x).__name__} from outside", remedy)
    return x
