"""Comprehensions, generator expressions and the built-in functions that use them up, as the loops that they are."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Hashable, Iterator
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
from .sequences import iterating


@dataclass(frozen=True)
class Over:
    """`for item in iterable`, and what follows for each."""

    iterable: Any
    step: Callable[[Any], Clause]
    place: Hashable = None
    """In the user's text, if `step` is not written there."""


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
    step, key = clause.step, clause.place or clause.step.__code__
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

    def __init__(self, clause: Over, items: Iterator[Any] | None = None) -> None:
        self._clause: Over | None = clause
        self._items = items or _lazily(clause)
        new(self)

    def __next__(self) -> Any:
        self._clause = None
        return next(self._items)

    def whole(self, may_be_left: bool) -> Over:
        changed(self)
        if (clause := self._clause) is None:
            return Over(self, Give, here())
        self._clause, self._items = None, _left_somewhere() if may_be_left else iter(())
        return clause


def _left_somewhere() -> Iterator[Any]:
    raise Unsupported("cannot go on with a generator that `any` or `all` has used; make another").at(here())
    yield


def _clause(items: Any, may_be_left: bool = False) -> Over:
    return items.whole(may_be_left) if isinstance(items, Generated) else Over(items, Give, here())


def listed(clause: Over) -> list[Any]:
    """A list comprehension."""
    items: list[Any] = new([])
    _run(clause, lambda item: append(items, item), Variables())
    return items


def _fold(combine: Callable[[Any, Any], Any], items: Any, total: Any) -> Any:
    def take(item: Any) -> None:
        nonlocal total
        total = combine(total, item)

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


def _reduced(
    items: Any, combine: Callable[[Any, Any], Any], prepare: Callable[[Any], Any] = lambda item: item
) -> tuple[bool | Tracer, Any]:
    """Whether there was an item, and what all come to, starting from the first."""
    total: Any
    variables = Variables(lambda: total)

    def found() -> tuple[bool | Tracer, Any]:
        (value,) = variables.read().values()
        return (value.is_set, value.value) if isinstance(value, Unsure) else (value is not MISSING, value)

    def take(item: Any) -> None:
        nonlocal total
        (is_set, old), new = found(), prepare(item)
        total = choose(is_set, lambda: combine(defined(old), new), lambda: new)

    _run(_clause(items), take, variables)
    return found()


def _require_an_item(is_set: bool | Tracer, name: str) -> None:
    builder()
    tsr.require(is_set.value if isinstance(is_set, Tracer) else is_set, f"{name}() of no items")


def _extremum(builtin: Callable[..., Any]) -> Callable[..., Any]:
    def better(old: tuple[Any, Any], new: tuple[Any, Any]) -> Any:
        return choose(truth(compare("Gt" if builtin is max else "Lt", new[0], old[0])), lambda: new, lambda: old)

    def call(items: Any, /, *, key: Any = None, default: Any = MISSING) -> Any:
        if key is None:
            is_set, value = _reduced(items, IDIOMS[builtin])
        else:
            is_set, value = _reduced(items, better, lambda item: (callee(key)(item), item))
        if default is MISSING:
            if is_set is False:
                return builtin(())
            _require_an_item(is_set, builtin.__name__)
            is_set = True
        return choose(is_set, lambda: defined(value) if key is None else defined(value)[1], lambda: default)

    return call


def reduce(f: Any, items: Any, /, initial: Any = MISSING) -> Any:
    if initial is not MISSING:
        return _fold(callee(f), items, initial)
    is_set, value = _reduced(items, callee(f))
    if is_set is False:
        return functools.reduce(f, ())
    _require_an_item(is_set, "reduce")
    return defined(value)


def mapped(f: Any, *sequences: Any) -> Generated:
    """`map`, over what can be counted."""
    call, items = callee(f), iterating(zip)(*sequences)
    return Generated(Over(items, lambda item: Give(call(*item)), here()), itertools.starmap(call, items))


AS_LOOPS: dict[Any, Callable[..., Any]] = {
    sum: lambda items, /, start=0: _fold(functools.partial(operate, "add"), items, start),
    math.prod: lambda items, /, *, start=1: _fold(functools.partial(operate, "mul"), items, start),
    min: _extremum(min),
    max: _extremum(max),
    any: _quantifier(is_all=False),
    all: _quantifier(is_all=True),
    list: lambda items, /: listed(_clause(items)),
}
