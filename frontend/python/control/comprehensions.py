"""Comprehensions, generator expressions and the built-in functions that use them up, as the loops that they are."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from ....dialects import tensor as tsr
from ....dialects.core.errors import Unsupported
from ...tracing.outside.values import MISSING
from ...tracing.trace import builder, here
from ...tracing.tracer import Tracer
from ..calling.idioms import IDIOMS
from ..carrying.effects import changed, new
from ..carrying.places import Unsure, Variables, defined
from ..carrying.state import NEXT, Exit, Way
from ..objects.assignment import append, operate
from ..objects.iteration import consumed
from ..objects.methods import callee
from ..objects.protocols import compare
from .branches import branch, choose, not_, truth
from .loops import for_


@dataclass(frozen=True)
class Over:
    """`for item in iterable`, and what follows for each."""

    iterable: Any
    step: Callable[[Any], Clause]


@dataclass(frozen=True)
class When:
    condition: bool | Tracer
    then: Callable[[], Clause]


@dataclass(frozen=True)
class Give:
    value: Any


Clause = Over | When | Give
Take = Callable[[Any], Exit | None]
_ENOUGH = Exit.among([Way.BREAK])


def _run(clause: Clause, take: Take, variables: Variables) -> Exit | None:
    if isinstance(clause, Give):
        return take(clause.value)
    if isinstance(clause, When):
        return branch(clause.condition, lambda: _run(clause.then(), take, variables), lambda: None, variables)
    step = clause.step
    key = here() if step is Give else step.__code__
    return for_(clause.iterable, lambda item: _run(step(item), take, variables), variables, key)


def _lazily(clause: Clause) -> Iterator[Any]:
    if isinstance(clause, Give):
        yield clause.value
    elif isinstance(clause, When):
        yield from _lazily(clause.then()) if clause.condition else ()
    else:
        for item in consumed(clause.iterable):
            yield from _lazily(clause.step(item))


class Generated(Iterator[Any]):
    """A generator expression. Until it is started, a function that takes all of it can make it a loop instead."""

    def __init__(self, clause: Over) -> None:
        self._clause: Over | None = clause
        self._items = _lazily(clause)
        new(self)

    def __next__(self) -> Any:
        self._clause = None
        return next(self._items)

    def whole(self, may_be_left: bool) -> Over:
        changed(self)
        if (clause := self._clause) is None:
            return Over(self, Give)
        self._clause, self._items = None, _left_somewhere() if may_be_left else iter(())
        return clause


def _left_somewhere() -> Iterator[Any]:
    raise Unsupported("cannot go on with a generator that `any` or `all` has used; make another").at(here())
    yield


def _clause(items: Any, may_be_left: bool = False) -> Over:
    return items.whole(may_be_left) if isinstance(items, Generated) else Over(items, Give)


def listed(clause: Over) -> list[Any]:
    """A list comprehension."""
    items: list[Any] = new([])
    _run(clause, lambda item: append(items, item), Variables())
    return items


def _fold(operator: str, items: Any, total: Any) -> Any:
    def take(item: Any) -> None:
        nonlocal total
        total = operate(operator, total, item)

    _run(_clause(items), take, Variables(lambda: total))
    return defined(total)


def _quantifier(is_all: bool) -> Callable[[Any], Any]:
    def call(items: Any, /) -> Any:
        def take(item: Any) -> Exit | None:
            holds = truth(item)
            return branch(not_(holds) if is_all else holds, lambda: _ENOUGH, lambda: None, Variables())

        exit = _run(_clause(items, may_be_left=True), take, Variables()) or NEXT
        return exit.way == int(Way.NEXT if is_all else Way.BREAK)

    return call


def _extremum(builtin: Callable[..., Any]) -> Callable[..., Any]:
    def call(items: Any, /, *, key: Any = None, default: Any = MISSING) -> Any:
        best: Any
        variables = Variables(lambda: best)

        def found() -> tuple[bool | Tracer, Any]:
            (value,) = variables.read().values()
            return (value.is_set, value.value) if isinstance(value, Unsure) else (value is not MISSING, value)

        def better(old: Any, new: Any) -> Any:
            if key is None:
                return IDIOMS[builtin](defined(old), new)
            wins = truth(compare("Gt" if builtin is max else "Lt", new[0], defined(old)[0]))
            return choose(wins, lambda: new, lambda: old)

        def take(item: Any) -> None:
            nonlocal best
            (is_set, old), new = found(), item if key is None else (callee(key)(item), item)
            best = choose(is_set, lambda: better(old, new), lambda: new)

        _run(_clause(items), take, variables)
        is_set, value = found()
        if default is MISSING:
            if is_set is False:
                return builtin(())
            builder()
            tsr.require(is_set if is_set is True else is_set.value, f"{builtin.__name__}() of no items")
            is_set = True
        return choose(is_set, lambda: defined(value) if key is None else defined(value)[1], lambda: default)

    return call


AS_LOOPS: dict[Any, Callable[..., Any]] = {
    sum: lambda items, /, start=0: _fold("add", items, start),
    math.prod: lambda items, /, *, start=1: _fold("mul", items, start),
    min: _extremum(min),
    max: _extremum(max),
    any: _quantifier(is_all=False),
    all: _quantifier(is_all=True),
    list: lambda items, /: listed(_clause(items)),
}
