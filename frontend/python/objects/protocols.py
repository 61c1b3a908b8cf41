"""Operators, subscripts and attributes.

Where one of them calls a method of the user's, that is converted like any other call. So it may branch on
traced values, and its effects are checked.
"""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from ....dialects.core.errors import Error, Unsupported
from ....dialects.core.types import BOOL
from ...tracing import outside
from ...tracing.arrays.plain import held
from ...tracing.arrays.sharing import is_same
from ...tracing.outside.values import MISSING, is_instance_of_users, lookup, own_attribute
from ...tracing.trace import current, here
from ...tracing.tracer import NUMBERS, Tracer, dtype_of, is_traced, is_weak
from ...tracing.values import rows
from ...tracing.values.copies import has_a_double
from ...tracing.values.promotion import doubt_the_class, other_guises
from ...tracing.values.text import Placeholder, refuse_use
from ..calling.calls import callee, is_users
from ..calling.harmless import AS_COMPARED, require_inert
from ..calling.libraries import operate
from ..carrying.effects import changed, context, refuse
from ..control.branches import and_, not_, truth
from .items import get_item
from .iteration import consumed
from .methods import is_written_out, member, special

_CONTAINERS = (list, tuple, dict, set)
_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}


def _is_overloaded(x: Any, name: str) -> bool:
    return type(x) not in NUMBERS and not isinstance(x, Tracer) and is_users(member(x, name))


def _send(x: Any, name: str, *others: Any) -> Any:
    if _is_overloaded(x, name):
        return callee(member(x, name))(x, *others)
    return NotImplemented if member(x, name) is None else member(x, name).__get__(x, type(x))(*others)


def attribute(owner: Any, name: str) -> Any:
    if name == "__class__" and isinstance(owner, Tracer):
        return owner.python_class
    found = lookup(type(owner), name)
    if type(found) is property and is_users(found.fget) and member(owner, "__getattr__") is None:
        return callee(member(owner, name).fget)(owner)
    is_users_own = type(owner) is super or is_instance_of_users(owner)
    may_compute = not isinstance(owner, Tracer | ModuleType) and (is_users_own or context().what)
    if may_compute and (compute := _computation(owner, name, found)):
        return compute()
    return held(outside.attribute(held(owner), name))


def _computation(owner: Any, name: str, found: Any) -> Callable[[], Any] | None:
    """The user's code that an attribute runs, converted, so that its reads and its effects are seen."""
    if isinstance(type(owner).__getattribute__, FunctionType):
        if not context().what:
            return None
        refuse(f"look into a {type(owner).__name__}, which has a __getattribute__,", "read its attributes beforehand")
    if isinstance(owner, super):
        bases = (instance := owner.__self__).__class__.__mro__  # pyright: ignore[reportAttributeAccessIssue]
        inherited = (vars(base) for base in bases[bases.index(owner.__thisclass__) + 1 :])  # pyright: ignore
        found, owner = next((names[name] for names in inherited if name in names), None), instance
    is_own = own_attribute(owner, name) is not MISSING
    if isinstance(found, property) and is_written_out(found.fget):
        member(owner, name)
        return functools.partial(_property, found.fget, owner, name)
    if (getter := special(found, "__get__")) and (hasattr(found, "__set__") or not is_own):
        member(owner, name)
        return functools.partial(getter, owner, type(owner))
    if isinstance(found, functools.cached_property) and not is_own and current().tentative:
        changed(owner)
    if found is MISSING and not is_own and (fallback := special(owner, "__getattr__")):
        outside.lacks(owner, name)
        return functools.partial(fallback, name)
    return None


def _property(getter: object, owner: Any, name: str) -> Any:
    try:
        return callee(getter)(owner)
    except AttributeError as error:
        if isinstance(error, Error) or not (fallback := special(owner, "__getattr__")):
            raise
        return fallback(name)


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
    a, b = map(held, outside.operands(a, b))
    tries, is_comparison = [(a, forward, b)], name in _MIRRORED
    if is_comparison or type(a) is not type(b):
        is_derived = type(a) in type(b).__mro__[1:]
        goes_first = is_derived and (is_comparison or member(a, reflected) is not member(b, reflected))
        tries.insert(0 if goes_first else 1, (b, reflected, a))
    if isinstance(a, list | tuple | str) and name in ("add", "mul"):
        tries.reverse()  # joining and repeating a sequence come last
    for x, method, other in tries:
        if (result := _send(x, method, other)) is not NotImplemented:
            return result
    return getattr(operator, forward)(a, b)  # Python's own default, or its own error


def _is_in(item: Any, container: Any) -> bool | Tracer:
    if _is_overloaded(container, "__contains__"):
        return truth(_send(container, "__contains__", item))
    if isinstance(container, Tracer | np.ndarray):
        return truth(np.any(held(container) == held(item)))
    if isinstance(item, Placeholder):
        refuse_use()
    if not hasattr(type(container), "__contains__"):
        container = consumed(container)
    if not (is_traced(item) and isinstance(container, tuple | list | set | frozenset)):
        return outside.contains(container, item)
    if current().tentative and any(isinstance(x, float) and math.isnan(x) for x in container):
        raise Unsupported("Python finds a NaN in a list by its identity").at(here())
    return functools.reduce(operator.or_, (truth(item == other) for other in outside.used(container)), False)


def _is(a: Any, b: Any) -> bool | Tracer:
    """Python has only one True and one False, so for them identity is equality."""
    if a is not b and type(a) is type(b) and has_a_double(a) and has_a_double(b):
        message = f"traced control flow chose between this {type(a).__name__} and another; compare what they hold"
        raise Unsupported(message).at(here())
    if any(type(x) is bool and bool in map(type, other_guises(y)) for x, y in ((a, b), (b, a))):
        doubt_the_class()
    return a == b if all(is_weak(x) and dtype_of(x) == BOOL for x in (a, b)) else is_same(a, b)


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


def _are_equal(left: tuple[Any, ...], right: tuple[Any, ...]) -> bool | Tracer:
    """Of tuples with something traced, such as shapes with dynamic extents."""
    pairs = (a is b or truth(compare("Eq", a, b)) for a, b in zip(left, right))
    return len(left) == len(right) and functools.reduce(operator.and_, pairs, True)


def compare(comparison: str, left: Any, right: Any) -> Any:
    if comparison in ("Eq", "NotEq") and type(left) is type(right) is tuple and any(map(is_traced, (*left, *right))):
        return _are_equal(left, right) if comparison == "Eq" else not_(_are_equal(left, right))
    if comparison not in ("Is", "IsNot") and (isinstance(left, _CONTAINERS) or isinstance(right, _CONTAINERS)):
        left, right = rows.plain((left, right))
        if context().what:  # Python compares their items itself
            require_inert((left, list(right) if isinstance(right, dict) else right), "compare", AS_COMPARED)
    return _COMPARISONS[comparison](left, right)


def chain(left: Any, *links: tuple[str, Callable[[], Any]]) -> Any:
    """`a < b < c`."""
    (comparison, compute), *others = links
    right = compute()
    holds = compare(comparison, left, right)
    return and_(holds, lambda: chain(right, *others)) if others else holds
