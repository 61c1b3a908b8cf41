"""What a counted loop can run through: sequences that give their items by a position, which may be traced."""

from __future__ import annotations

import functools
import itertools
import math
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....dialects import tensor as tsr
from ....dialects.core.elements import is_floating
from ....dialects.core.errors import BadType
from ...tracing import outside
from ...tracing.numbers import integers
from ...tracing.trace import here
from ...tracing.tracer import FlatElements, Tracer, as_tracer, is_traced
from ...tracing.values import rows
from ..calling.calls import callee
from ..carrying.effects import new
from ..objects.items import get_item

Count = int | Tracer
ENDLESS = 2**62


@dataclass(frozen=True)
class Countable:
    length: Callable[[], Count]
    """Asked before each trip, since a list may grow meanwhile."""
    item: Callable[[Any], Any]
    lists: tuple[list[object], ...] = ()
    """Those that the length depends on."""

    @staticmethod
    def of(x: Any) -> Countable | None:
        if isinstance(x, range):
            return _range(x.start, x.stop, x.step)
        if isinstance(x, Tracer | np.ndarray) and x.ndim:
            return _fixed(x.shape[0], functools.partial(get_item, x))
        if isinstance(x, FlatElements):
            return _fixed(x.base.size, x.__getitem__)
        x = outside.unpacked(x) if type(x) in (list, tuple) else x
        if type(x) is list:
            return Countable(lambda: rows.length(x), functools.partial(get_item, x), (x,))
        if type(x) is tuple:
            return _fixed(len(x), functools.partial(get_item, x))
        return x if isinstance(x, Countable) else None

    def __iter__(self) -> Iterator[Any]:
        position = 0
        while position < operator.index(self.length()):
            yield self.item(position)
            position += 1


def _fixed(length: Count, item: Callable[[Any], Any]) -> Countable:
    return Countable(lambda: length, item)


def _range(*bounds: Any) -> Countable:
    start, stop, step = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]
    start, stop, step = map(_integer, (start, stop, step))
    if not any(isinstance(bound, Tracer) for bound in (start, stop, step)):
        length = max(0, -((start - stop) // step))
    else:
        tsr.require(as_tracer(step != 0).value, "the step of a range must not be zero")
        length = stop - start if isinstance(step, int) and step == 1 else -((start - stop) // step)
    return _fixed(length, functools.partial(integers.range_item, start, stop, step))


def _integer(x: Any) -> Any:
    if not is_traced(x):
        return operator.index(x)
    if x.ndim or is_floating(x.dtype):
        raise BadType(f"a range needs integers, not {x.value.type}").at(here())
    return integers.as_integer(x)


def _zip(*sequences: Countable, strict: bool = False) -> Countable:
    def length() -> Count:
        lengths = [n.value if isinstance(n := sequence.length(), Tracer) else n for sequence in sequences]
        for other in lengths[1:] if strict else ():
            tsr.require(tsr.equal(lengths[0], other), "zip's arguments have the lengths {} and {}", lengths[0], other)
        shortest = functools.reduce(tsr.smaller, lengths)
        return shortest if isinstance(shortest, int) else Tracer(shortest, weak=True)

    lists = tuple(items for sequence in sequences for items in sequence.lists)
    return Countable(length, lambda i: tuple(sequence.item(i) for sequence in sequences), lists)


def _enumerate(sequence: Countable, start: Any = 0) -> Countable:
    return Countable(sequence.length, lambda i: (i + start, sequence.item(i)), sequence.lists)


def _reversed(sequence: Countable) -> Countable:
    length = sequence.length()
    return _fixed(length, lambda i: sequence.item(length - 1 - i))


def _product(*ranges: range) -> Countable:
    def item(i: Any) -> tuple[Any, ...]:
        strides = (math.prod(map(len, ranges[axis + 1 :])) for axis in range(len(ranges)))
        return tuple(_range(r.start, r.stop, r.step).item(i // stride % len(r)) for r, stride in zip(ranges, strides))

    return _fixed(math.prod(map(len, ranges)), item)


def _grid(f: Any, args: tuple[Any, ...]) -> Countable | None:
    """The iterators that stand for a nest of ranges, or for one without end."""
    if f is itertools.product and all(isinstance(x, range) for x in args):
        return _product(*args)
    args = args[0] if f is np.ndindex and len(args) == 1 and isinstance(args[0], tuple) else args
    if not all(type(x) is int for x in args):
        return None
    if f is np.ndindex and min(args, default=0) >= 0:
        return _product(*map(range, args))
    start, step = (*args, *(0, 1)[len(args) :])[:2]
    return _fixed(ENDLESS, lambda i: start + i * step) if f is itertools.count else None


def iterating(f: Any) -> Callable[..., Any]:
    """A function that the head of a `for` calls."""

    def call(*args: Any, **kwargs: Any) -> Any:
        if f is range and 1 <= len(args) <= 3 and not kwargs and any(map(is_traced, args)):
            return _range(*args)
        if not kwargs and (grid := _grid(f, args)):
            return grid
        counted = _zip if f is zip else _enumerate if f is enumerate else _reversed if f is reversed else None
        count = len(args) if f is zip else 1
        sequences: list[Any] = list(map(Countable.of, args[:count])) if counted else []
        if counted and sequences and all(sequence is not None for sequence in sequences):
            return counted(*sequences, *args[count:], **kwargs)
        return callee(f)(*(new(iter(x)) if isinstance(x, Countable) else x for x in args), **kwargs)

    return call
