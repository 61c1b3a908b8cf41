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

from ...dialects.core.errors import BadType, BadValue, Unsupported
from ...dialects.core.types import ELEMENT_TYPES
from ..tracing.trace import ACTIVE, Scope, Unknown, current, here
from ..tracing.tracer import Tracer, as_tracer, holds_tracer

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


def assigns_outer(name: str) -> None:
    if context().what:
        refuse(f"assign to the global or nonlocal variable '{name}'", "return the value instead")


# Objects


def _references(x: Any) -> int:
    return getrefcount(x)


_TO_A_TEMPORARY = _references(object())


def _memory_of(x: Any) -> Any:
    return _memory_of(x.base) if isinstance(x, np.ndarray) and x.base is not None else x


def new(x: Any) -> Any:
    """Notes an object that nothing else refers to, and which therefore has just been made."""
    if getrefcount(x) == _TO_A_TEMPORARY and (state := context()).what:
        _note(x, state.made_here)
    return x


def _note(x: Any, made: set[int]) -> None:
    made.add(id(x))
    if isinstance(x, np.ndarray) and x.base is not None and getrefcount(x.base) == 2:
        _note(x.base, made)
    for key in range(len(x)) if type(x) in (list, tuple) else x if type(x) is dict else ():
        if getrefcount(x[key]) == 2:
            _note(x[key], made)


def is_new(x: Any) -> bool:
    return id(_memory_of(x)) in context().made_here


def changed(x: Any) -> Any:
    """An object that is about to change."""
    state, kind = context(), "plain array" if isinstance(x, np.ndarray) else type(x).__name__
    if id(x) in state.merged:
        raise Unsupported(f"traced control flow chose between this {kind} and another; change a copy").at(here())
    if state.what and not isinstance(x, Tracer) and not is_new(x):
        remedy = "keep the values in variables, or assign them into an array from np.zeros or pb.asarray"
        refuse(f"change a {kind} from outside", "create it with pb.asarray" if "array" in kind else remedy)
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

    def trace_arrays(self) -> dict[str, Any]:
        """Replaces each plain array that nothing else can see by a tracer, into which traced values can go.

        Gives the arrays that it replaced.
        """
        cells = self._cells.items()
        plain = {name: cell.cell_contents for name, cell in cells if _is_unshared_array(cell)}
        self.write({name: Tracer(as_tracer(array).value) for name, array in plain.items()})
        return plain


def _contents(cell: CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return UNBOUND


def _is_unshared_array(cell: CellType) -> bool:
    """Whether the cell holds the only way to an array's memory, apart from those that the trace keeps."""
    if type(_contents(cell)) is not np.ndarray:
        return False
    address = id(cell.cell_contents)
    ours = sum(
        id(capture.array) == address or (id(capture.array.base) == address and getrefcount(capture.array) == 2)
        for capture in current().captures
    )
    if getrefcount(cell.cell_contents) != 2 + ours:
        return False
    array = cell.cell_contents
    owns = array.base is None or (type(array.base) is np.ndarray and getrefcount(array.base) == 2)
    return owns and array.flags.writeable and array.dtype in ELEMENT_TYPES


def get_item(container: Any, index: Any) -> Any:
    if isinstance(container, np.ndarray) and holds_tracer(index):
        return as_tracer(container)[index]
    is_table = isinstance(container, list | tuple) and isinstance(index, Tracer) and not index.ndim
    if is_table and {type(x) for x in container} in ({float}, {int}):
        return Tracer(as_tracer(container)[index].value, weak=True)
    return container[index]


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

    def _prepare_for(self, value: Any) -> None:
        if isinstance(self._root, Variables) and holds_tracer((value, self._path)):
            self._root.trace_arrays()

    @property
    def value(self) -> Any:
        return self._follow(self._path)

    @value.setter
    def value(self, value: Any) -> None:
        if not self._path:
            return self._root.write(dict.fromkeys(self._root.read(), value))
        self._prepare_for(value)
        container = self._follow(self._path[:-1])
        if isinstance(container, np.ndarray) and holds_tracer((value, self._path[-1])):
            message = "cannot store a traced value in a plain array that others can see; create it with pb.asarray"
            raise BadValue(message).at(here())
        changed(container)[self._path[-1]] = value

    def update(self, combine: Callable[[Any, Any], Any], compute: Callable[[], Any]) -> None:
        """Augmented assignment."""
        self._prepare_for(None)
        old = self.value
        operand = compute()
        if isinstance(old, np.ndarray) and holds_tracer(operand):
            del old  # it counts as another way to the array
            self._prepare_for(operand)
            old = self.value
        self.value = combine(old, operand)
