"""What converted code calls as it reads an object. They note it if the object is from outside."""

from __future__ import annotations

import dataclasses
import functools
import operator
from collections import defaultdict
from collections.abc import Callable, Iterable
from types import FunctionType, MethodType, ModuleType
from typing import Any, TypeVar

import numpy as np

from ....runtime.dlpack import is_foreign_array
from ..arrays.operands import leaves
from ..arrays.plain import PlainTracer, concrete
from ..numbers.integers import TracedInteger
from ..sources.origins import WRITTEN_IN_PYTHON, Origin, origin_of
from ..trace import ACTIVE, current
from ..tracer import Tracer, from_foreign
from .inspection import (
    CONVERTED_NAME,
    LONGEST_ENUMERATED,
    CodeInspection,
    ProtocolInspection,
    asked_by_python,
    enumerate_contents,
    open_instance,
    open_scope,
)
from .record import Outer, Record, Step
from .values import (
    BOUND_METHODS,
    MISSING,
    container_type,
    contents,
    is_constant,
    is_instance_of_users,
    lookup,
    own_attribute,
    parts_of,
)

T = TypeVar("T")
OPAQUE = {Tracer, PlainTracer, TracedInteger, np.ndarray, float, int, bool, str, type(None)}
"""The commonest of the types whose attributes and items need no guard."""
_PLAIN_CONTAINERS = {list, tuple, dict, set}


def are_opaque(items: Iterable[Any]) -> bool:
    return OPAQUE.issuperset(map(type, items))


def active_record() -> Record | None:
    return trace.part(Record) if (trace := ACTIVE.get()) else None


def outer_of(record: Record, x: object) -> Outer | None:
    """Modules and classes count as from outside, however the trace has come by them."""
    return record.pin(x) if isinstance(x, ModuleType | type) else record.find(x)


# Reading one part


def is_older(x: object) -> bool:
    """Whether it is known to be older than the trace."""
    return (record := active_record()) is not None and record.find(x) is not None


def entered(f: FunctionType) -> None:
    """Before a call of the converted form of a function."""
    if (record := active_record()) and id(f) not in record.entered:
        if CONVERTED_NAME in f.__code__.co_qualname and not record.find(f):  # converted code has made it just now
            return
        record.entered.add(id(f))
        open_scope(record, record.find(f) or record.pin(f))


def variable(mention: Callable[[], T]) -> T:
    """The value of the global or free variable `x`, given `lambda: x`."""
    if (record := active_record()) is None:
        return mention()
    if mention.__closure__:
        outer, value = record.find(mention.__closure__[0]), mention()
        return record.read(outer, Step.ATTRIBUTE, "cell_contents", value) if outer else value
    name = mention.__code__.co_names[0]
    for namespace in (mention.__globals__, mention.__builtins__):  # pyright: ignore[reportFunctionMemberAccess]
        if (value := record.read(record.pin(namespace), Step.ITEM, name, namespace.get(name, MISSING))) is not MISSING:
            return value
    return mention()


def member(cls: type, name: str) -> Any:
    """What the class or the first of its bases holds under this name, or None."""
    found = lookup(cls, name)
    if cls not in OPAQUE and origin_of(cls) in WRITTEN_IN_PYTHON and (record := active_record()):
        record.see(record.pin(cls), Step.MEMBER, name, found)
    return None if found is MISSING else found


def attribute(owner: Any, name: str) -> Any:
    """`getattr(owner, name)`."""
    if type(owner) in OPAQUE or type(owner) in _PLAIN_CONTAINERS or (record := active_record()) is None:
        return getattr(owner, name)
    if isinstance(owner, super):
        return _inherited(record, owner, name)
    if isinstance(owner, ModuleType) and name in vars(owner):
        return record.read(record.pin(vars(owner)), Step.ITEM, name, vars(owner)[name])
    outer, found = outer_of(record, owner), lookup(type(owner), name)
    if _runs_code(owner, name, found):
        member(type(owner), name)
        return getattr(inspected(owner), name)
    if outer is None:
        if found is not MISSING and own_attribute(owner, name) is MISSING:
            member(type(owner), name)
        return getattr(owner, name)
    if name == "__dict__" and not isinstance(owner, type):
        open_instance(record, outer)
        return used(vars(owner))
    value = getattr(owner, name, MISSING)
    is_built_in_method = found is not MISSING and not isinstance(found, FunctionType) and _is_bound(value, owner)
    is_new = outer.attributes is not None and name not in outer.attributes and own_attribute(owner, name) is value
    if not (is_built_in_method or is_new or isinstance(owner, np.ndarray)):
        value = record.read(outer, Step.ATTRIBUTE, name, value)
    return getattr(owner, name) if value is MISSING else value


def lacks(owner: object, name: str) -> None:
    """Before `__getattr__` is asked for an attribute that neither the object nor its class has."""
    member(type(owner), name)
    if (record := active_record()) and (outer := record.find(owner)) and (Step.ATTRIBUTE, name) not in outer.stores:
        record.see(outer, Step.OWN, name, MISSING)


def _is_bound(value: Any, owner: object) -> bool:
    return isinstance(value, BOUND_METHODS) and value.__self__ is owner


def _runs_code(owner: object, name: str, found: Any) -> bool:
    """Whether getting the attribute runs Python that is not converted."""
    if isinstance(type(owner).__getattribute__, FunctionType) or isinstance(found, property):
        return True
    if found is MISSING:
        return lookup(type(owner), "__getattr__") is not MISSING and own_attribute(owner, name) is MISSING
    getter = lookup(type(found), "__get__")
    is_computed = isinstance(getter, FunctionType) and origin_of(getter) is not Origin.OURS
    return is_computed and not (isinstance(found, functools.cached_property) and name in vars(owner))


def _inherited(record: Record, proxy: Any, name: str) -> Any:
    bases = proxy.__self_class__.__mro__
    holder = next((base for base in bases[bases.index(proxy.__thisclass__) + 1 :] if name in vars(base)), object)
    if isinstance(member(holder, name), property):
        inspected(proxy.__self__)
    return getattr(proxy, name)


def item(container: Any, key: Any) -> Any:
    """`container[key]`, of a built-in container."""
    if type(container) in OPAQUE or (record := active_record()) is None:
        return container[key]
    outer, base = record.find(container), container_type(container)
    if isinstance(type(container).__getitem__, FunctionType):
        return inspected(container)[key]
    if outer is None or outer.is_overwritten:
        return container[key]
    if issubclass(base, dict):
        value = record.read(outer, Step.ITEM, exact_key(record, key), dict.get(container, key, MISSING))
        if value is MISSING and isinstance(container, defaultdict):
            inspected(attribute(container, "default_factory"))
            outer.stores.setdefault((Step.ITEM, exact_key(record, key)), MISSING)
            outer.contents = contents(container) if outer.contents is None else outer.contents
        elif value is MISSING and hasattr(type(container), "__missing__"):
            inspected(container)
        return container[key] if value is MISSING else value
    if outer.appended_from is not None:
        if not isinstance(key, int) or not outer.appended_from - len(container) <= key < outer.appended_from:
            return used(container)[key]
        return container[key] if key < 0 else record.read(outer, Step.ITEM, key, container[key])
    if isinstance(key, slice):
        positions = range(length(container))[key]
        if outer.stores or len(positions) > LONGEST_ENUMERATED:
            return used(container)[key]
        for index in positions:
            record.see(outer, Step.ITEM, index, container[index])
        return container[key]
    index = operator.index(key)
    if outer.stores or not -len(container) <= index < len(container):
        index += length(container) * (-len(container) <= index < 0)
    return record.read(outer, Step.ITEM, index, container[index])


def exact_key(record: Record, key: Any) -> Any:
    """A guard looks up this very key, so no other will do for an object in it."""
    if type(key) is tuple:
        return tuple(exact_key(record, part) for part in key)
    return record.pin(key).value if record.find(key) else concrete(key) if isinstance(key, Tracer) else key


def contains(container: Any, key: Any) -> bool:
    """`key in container`."""
    record = active_record()
    if not (record and (outer := record.find(container)) and type(container) in (dict, defaultdict, set)):
        return key in used(container)
    if outer.is_overwritten or (Step.ITEM, key) in outer.stores:
        return key in container
    return record.see(outer, Step.CONTAINS, exact_key(record, key), key in container)


def length(x: Any) -> int:
    """`len(x)`."""
    record = active_record()
    outer, is_plain = record and record.find(x), type(x) is container_type(x)
    if record and outer and is_plain and not (outer.is_overwritten or (outer.stores and type(x) is not list)):
        record.see(outer, Step.LENGTH, None, len(x) if outer.appended_from is None else outer.appended_from)
        return len(x)
    return len(x if is_plain and not outer else used(x))


def tested(x: T) -> T:
    """Something of which only the truth matters."""
    if type(x) not in _PLAIN_CONTAINERS or (record := active_record()) is None:
        return x if type(x) in OPAQUE else inspected(x) if is_foreign_array(x) else used(x)
    if outer := record.find(x):
        if outer.is_changed:
            return used(x)
        record.see(outer, Step.TRUTH, None, bool(x))
    return x


# Reading everything


def compared(x: T) -> T:
    """An operand of `is`."""
    if (record := active_record()) and (outer := record.find(x)):
        outer.is_compared = True
    return x


def used(x: T) -> T:
    """Something that Python itself will look into. Of an array in it, that needs only the type."""
    if type(x) not in OPAQUE and (record := active_record()):
        _use(record, x, set(), False)
    return x


def unpacked(x: Any) -> Any:
    """Like `used`, where only the items are wanted, so that a copy with stand-ins for changing numbers will do."""
    if type(x) in OPAQUE or (record := active_record()) is None:
        return x
    return _use(record, x, set(), True)


def _use(record: Record, x: Any, visited: set[int], may_copy: bool) -> Any:
    if type(x) in OPAQUE or is_constant(x) or id(x) in visited:
        return x
    if is_foreign_array(x) and not is_instance_of_users(x):
        record.foreign_arrays += [] if visited else [x]
        return x
    visited.add(id(x))
    outer, base = record.find(x), container_type(x)
    if base is None:
        if outer:
            outer.is_compared = True
        _use_object(record, x, visited)
        return x
    may_copy = may_copy and base in (dict, list, tuple) and (type(x) is base or hasattr(type(x), "_make"))
    if outer is None or outer.is_changed or not (may_copy and record.numbers and record.numbers.are_known):
        if outer:
            enumerate_contents(record, outer, seen=True)
        if not are_opaque(parts := parts_of(x)):
            for part in parts:
                _use(record, part, visited, False)
        return x
    copy, reads = contents(x), enumerate_contents(record, outer, seen=False)
    for read in reads:
        copy[read.key] = _use(record, record.read(outer, Step.ITEM, read.key, read.value), visited, True)
    if all(copy[read.key] is read.value for read in reads):
        return x
    made = getattr(type(x), "_make", base)(copy)
    record.copies[id(made)] = made, copy, outer
    return made


def _use_object(record: Record, x: Any, visited: set[int]) -> None:
    if isinstance(x, FunctionType | MethodType | functools.partial | type | ModuleType | np.ndarray | Tracer):
        return
    if not is_instance_of_users(x):
        return inspected(x) if record.find(x) else None
    if asked_by_python(type(x)):
        current().part(ProtocolInspection).start(x)
    if dataclasses.is_dataclass(x):
        if outer := record.find(x):
            open_instance(record, outer)
        for part in parts_of(x):
            _use(record, part, visited, False)


def operands(*items: Any) -> tuple[Any, ...]:
    """Of an operator. Another library's array is traced beside one of NumPy's. Otherwise its library reads it."""
    if are_opaque(items) or not any(map(is_foreign_array, items)) or ACTIVE.get() is None:
        return items
    if any(isinstance(x, Tracer | np.ndarray) for x in items):
        return tuple(map(from_foreign, items))
    read_by_their_library(items)
    return items


def read_by_their_library(x: object) -> None:
    """Of the other libraries' arrays in it."""
    inspected(list(filter(is_foreign_array, leaves(x))) or None)


def inspected(x: T) -> T:
    """Something that is handed to code that is not converted, which may read and change all that it leads to."""
    if trace := ACTIVE.get():
        trace.part(CodeInspection).start(x)
    return x
