"""Operators, subscripts and attributes.

Where one of them calls a method of the user's, that is converted like any other call. So it may branch on
traced values, and its effects are checked.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...dialects.core.types import BOOL
from ..tracing import outside
from ..tracing.arrays import held
from ..tracing.outside.values import lookup
from ..tracing.tracer import Tracer, dtype_of, is_traced, is_weak
from .branches import and_, not_, truth
from .calls import callee, is_users
from .effects import Place, changed, get_item, new
from .libraries import operate

_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}


def _member(x: Any, name: str) -> Any:
    """What the class of `x` holds under this name."""
    return outside.member(type(x), name)


def _is_overloaded(x: Any, name: str) -> bool:
    return not isinstance(x, Tracer) and is_users(_member(x, name))


def _send(x: Any, name: str, *others: Any) -> Any:
    if _is_overloaded(x, name):
        return callee(_member(x, name))(x, *others)
    return NotImplemented if _member(x, name) is None else _member(x, name).__get__(x, type(x))(*others)


def attribute(owner: Any, name: str) -> Any:
    member = lookup(type(owner), name)
    if type(member) is property and is_users(member.fget) and _member(owner, "__getattr__") is None:
        return callee(_member(owner, name).fget)(owner)
    return held(outside.attribute(held(owner), name))


def subscript(container: Any, index: Any) -> Any:
    if _is_overloaded(container, "__getitem__"):
        return _send(container, "__getitem__", index)
    return get_item(container, index)


def unary(name: str, x: Any) -> Any:
    return _send(x, f"__{name}__") if _is_overloaded(x, f"__{name}__") else operate(getattr(operator, name), x)


def binary(name: str, a: Any, b: Any) -> Any:
    """Python's rule: the left operand's method and then the right one's, unless the right one overrides the left's."""
    forward, reflected = f"__{name}__", f"__{_MIRRORED.get(name, 'r' + name)}__"
    if not (_is_overloaded(a, forward) or _is_overloaded(b, reflected)):
        return operate(getattr(operator, forward), a, b)
    a, b = held(a), held(b)
    tries, is_comparison = [(a, forward, b)], name in _MIRRORED
    if is_comparison or type(a) is not type(b):
        is_derived = type(a) in type(b).__mro__[1:]
        goes_first = is_derived and (is_comparison or _member(a, reflected) is not _member(b, reflected))
        tries.insert(0 if goes_first else 1, (b, reflected, a))
    if isinstance(a, list | tuple | str) and name in ("add", "mul"):
        tries.reverse()  # joining and repeating a sequence come last
    for x, method, other in tries:
        if (result := _send(x, method, other)) is not NotImplemented:
            return result
    return getattr(operator, forward)(a, b)  # Python's own default, or its own error


@dataclass(frozen=True)
class Field:
    """The target `owner.name` of an augmented assignment."""

    owner: Any
    name: str

    def update(self, combine: Callable[[Any, Any], Any], compute: Callable[[], Any]) -> None:
        value = new(combine(attribute(self.owner, self.name), compute()))
        setattr(changed(self.owner, self.name), self.name, value)


def augment(place: Place | Field, name: str, compute: Callable[[], Any]) -> None:
    """`place += compute()` and the like."""

    def combine(old: Any, operand: Any) -> Any:
        if _member(old, f"__i{name}__") is None:
            return binary(name, old, operand)
        if not _is_overloaded(old, f"__i{name}__"):
            return operate(getattr(operator, f"__i{name}__"), changed(old), operand)
        result = _send(old, f"__i{name}__", operand)
        return binary(name, old, operand) if result is NotImplemented else result

    place.update(combine, compute)


def _is_in(item: Any, container: Any) -> bool | Tracer:
    if _is_overloaded(container, "__contains__"):
        return truth(_send(container, "__contains__", item))
    if isinstance(container, Tracer | np.ndarray):
        return truth(np.any(held(container) == held(item)))
    if not (is_traced(item) and isinstance(container, tuple | list | set | frozenset)):
        return outside.contains(container, item)
    return functools.reduce(operator.or_, (truth(item == other) for other in outside.used(container)), False)


def _is(a: Any, b: Any) -> bool | Tracer:
    """Python has only one True and one False, so for them identity is equality."""
    return a == b if all(is_weak(x) and dtype_of(x) == BOOL for x in (a, b)) else held(a) is held(b)


_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "Eq": functools.partial(binary, "eq"),
    "NotEq": functools.partial(binary, "ne"),
    "Lt": functools.partial(binary, "lt"),
    "LtE": functools.partial(binary, "le"),
    "Gt": functools.partial(binary, "gt"),
    "GtE": functools.partial(binary, "ge"),
    "Is": _is,
    "IsNot": lambda a, b: not_(_is(a, b)),
    "In": _is_in,
    "NotIn": lambda a, b: not_(_is_in(a, b)),
}


def compare(comparison: str, left: Any, right: Any) -> Any:
    return _COMPARISONS[comparison](left, right)


def chain(left: Any, *links: tuple[str, Callable[[], Any]]) -> Any:
    """`a < b < c`."""
    (comparison, compute), *others = links
    right = compute()
    holds = compare(comparison, left, right)
    return and_(holds, lambda: chain(right, *others)) if others else holds
