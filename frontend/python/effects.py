"""What converted code may change.

Traced control flow runs its Python once or a few times, whatever the compiled code does later. So inside it, a
change to a Python object from outside is refused. Only variables and traced arrays can carry values out.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from sys import getrefcount
from types import CellType
from typing import Any, NoReturn

import numpy as np

from ...dialects.core.errors import BadType, Unsupported
from ..tracing import outside
from ..tracing.arrays import held
from ..tracing.memory import Unknown
from ..tracing.trace import ACTIVE, Scope, current, here
from ..tracing.tracer import Tracer, as_tracer, holds_tracer, is_traced
from .libraries import get, put

UNBOUND = type("Unbound", (), {"__repr__": lambda _: "no value"})()


@dataclass
class Context:
    """Where converted code stands."""

    what: str = ""
    """The innermost traced control flow, if there is any."""
    depth: int = 0
    made_here: set[int] = field(default_factory=set)
    """The ids of objects made inside it. An id that is used again belongs to an object that is newer still."""
    merged: dict[int, Any] = field(default_factory=dict)
    """The containers that traced control flow has copied, and their copies."""
    handlers: int = 0


def context() -> Context:
    return trace.part(Context) if (trace := ACTIVE.get()) else Context()


@contextmanager
def traced(what: str, may_assign: bool = True) -> Iterator[Scope]:
    """The scope of a traced branch, loop or recursion."""
    state = context()
    outer = state.what, state.depth, state.made_here
    state.what, state.depth, state.made_here = what, state.depth + 1, set()
    try:
        with current().nested(what, may_assign) as scope:
            yield scope
    finally:
        state.what, state.depth, state.made_here = outer


def refuse(action: str, remedy: str) -> NoReturn:
    raise Unsupported(f"cannot {action} in {context().what}; {remedy}").at(here())


@contextmanager
def catching() -> Iterator[None]:
    """Around the body of a `try` that has handlers."""
    if (state := context()).what:
        refuse("catch exceptions", "test for the problem with `if`")
    state.handlers += 1
    try:
        yield
    finally:
        state.handlers -= 1


def matched_by_type(subject: Any) -> Any:
    """The subject of a `match` with a pattern such as `float()` or `True`, which a tracer would never fit."""
    if holds_tracer(subject):
        raise Unsupported("cannot match a traced value by its type or identity; use `if`").at(here())
    return subject


def assigns_outer(name: str, mention: Callable[[], Any]) -> None:
    outside.changing(mention.__closure__[0] if mention.__closure__ else mention.__globals__, name)
    if context().what:
        refuse(f"assign to the global or nonlocal variable '{name}'", "return the value instead")


# Objects


def _references(x: Any) -> int:
    return getrefcount(x)


_TO_A_TEMPORARY = _references(object())


def new(x: Any) -> Any:
    """Notes an object that nothing else refers to, and which therefore has just been made."""
    if getrefcount(x) == _TO_A_TEMPORARY and (state := context()).what:
        _note(x, state.made_here)
    return x


def _note(x: Any, made: set[int]) -> None:
    made.add(id(x))
    for key in range(len(x)) if type(x) in (list, tuple) else x if type(x) is dict else ():
        if getrefcount(x[key]) == 2:
            _note(x[key], made)


def is_new(x: Any) -> bool:
    return id(x) in context().made_here


def changed(x: Any, key: Any = outside.WHOLE) -> Any:
    """An object that is about to change."""
    state, kind = context(), type(x).__name__
    if id(x) in state.merged:
        raise Unsupported(f"traced control flow chose between this {kind} and another; change a copy").at(here())
    if state.what and not isinstance(x, Tracer | np.ndarray) and not is_new(x):
        remedy = "keep the values in variables, or assign them into an array from np.zeros"
        refuse(f"change a {kind} from outside", remedy)
    outside.changing(x, key)
    return x


def consumed(x: Any) -> Any:
    """Something that is about to be iterated over."""
    return changed(x) if isinstance(x, Iterator) else x


# Variables


def defined(x: Any) -> Any:
    if isinstance(x, Unknown):
        raise BadType(x.reason).at(here())
    return x


class Variables:
    """Some of a function's variables, reached through the cells of a closure that mentions them."""

    def __init__(self, mention: Callable[[], Any] = lambda: ()) -> None:
        self._cells = dict(zip(mention.__code__.co_freevars, mention.__closure__ or ()))

    def read(self) -> dict[str, Any]:
        return {name: _contents(cell) for name, cell in self._cells.items()}

    def write(self, values: dict[str, Any]) -> None:
        for name, value in values.items():
            self._cells[name].cell_contents = value
            if value is UNBOUND:
                del self._cells[name].cell_contents


def _contents(cell: CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return UNBOUND


def get_item(container: Any, index: Any) -> Any:
    is_table = isinstance(container, list | tuple) and is_traced(index) and not index.ndim
    if is_table and {type(x) for x in container} in ({float}, {int}):
        return Tracer(as_tracer(outside.used(container))[index].value, weak=True)
    return get(container, index)


class Place:
    """The target `root[i][j]...` of an assignment. A root that is a local variable comes as `Variables`."""

    def __init__(self, root: Any, *path: Any) -> None:
        self._root, self._path = root, path

    def _follow(self, path: tuple[Any, ...]) -> Any:
        found = self._root
        if isinstance(found, Variables):
            ((name, found),) = found.read().items()
            if defined(found) is UNBOUND:
                raise UnboundLocalError(f"the local variable '{name}' has no value yet")
        for index in path:
            found = get_item(found, index)
        return found

    @property
    def value(self) -> Any:
        return self._follow(self._path)

    @value.setter
    def value(self, value: Any) -> None:
        if not self._path:
            return self._root.write(dict.fromkeys(self._root.read(), value))
        put(changed(self._follow(self._path[:-1]), self._path[-1]), self._path[-1], value)

    def update(self, combine: Callable[[Any, Any], Any], compute: Callable[[], Any]) -> None:
        """Augmented assignment."""
        self.value = combine(held(self.value), compute())
