"""The sorts of Python values that guards tell apart, and how to look into them without running the user's code."""

from __future__ import annotations

import functools
from collections import OrderedDict, deque
from collections.abc import Collection
from enum import Enum
from operator import is_
from types import (
    BuiltinMethodType,
    CellType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

import numpy as np

from ....runtime.dlpack import is_foreign_array
from ..sources.origins import WRITTEN_IN_PYTHON, Origin, origin_of


class _Marker(Enum):
    MISSING = "no value"
    WHOLE = "any part"

    def __repr__(self) -> str:
        return self.value


MISSING, WHOLE = _Marker
CONTAINERS = (OrderedDict, dict, list, tuple, deque, set)
BOUND_METHODS = (MethodType, BuiltinMethodType, MethodWrapperType)
_IMMUTABLE_TYPE = 1 << 8
_SCALARS = {type(None), bool, int, float, complex, str, bytes, range, type(...), _Marker}
_SCALARS |= set(np.sctypeDict.values()) - {np.void, np.object_}


def is_constant(x: object) -> bool:
    """Whether it never changes, and an equal one will do in its place."""
    return type(x) in _SCALARS or isinstance(x, np.dtype) or (type(x) is tuple and not x)  # there is only one ()


def are_constants(items: Collection[Any]) -> bool:
    """Tuples of constants count too."""
    if (types := set(map(type, items))) <= _SCALARS:
        return True
    return types - _SCALARS == {tuple} and all(are_constants(x) for x in items if type(x) is tuple)


def same(a: Any, b: Any) -> bool:
    """Tells 1 from 1.0 and 0.0 from -0.0. What is not a constant or a tuple is the same only as itself."""
    if a is b or type(a) is not type(b):
        return a is b
    if type(a) is tuple:
        return same_items(a, b)
    return repr(a) == repr(b) if isinstance(a, float | complex | np.inexact) else is_constant(a) and bool(a == b)


def same_items(a: Collection[Any], b: Collection[Any]) -> bool:
    return len(a) == len(b) and (all(map(is_, a, b)) or all(map(same, a, b)))


def container_type(x: object) -> Any:
    """The built-in container that this is or derives from, or None."""
    return cls if (cls := type(x)) is tuple or cls is list or cls is dict else _container_type(cls)


@functools.lru_cache(maxsize=1024)
def _container_type(cls: type) -> type | None:
    return next((base for base in CONTAINERS if issubclass(cls, base)), None)


def contents(container: Any) -> Any:
    """A shallow copy: a dict of a mapping, and otherwise a list."""
    base = container_type(container)
    return dict(base.items(container)) if issubclass(base, dict) else list(base.__iter__(container))


def is_instance_of_users(x: object) -> bool:
    """Whether its state is its attributes, and its behaviour is written in Python."""
    return _has_only_attributes(type(x))


@functools.lru_cache(maxsize=1024)
def _has_only_attributes(cls: type) -> bool:
    if issubclass(cls, type | ModuleType | Enum | np.ndarray):
        return False
    return cls is SimpleNamespace or cls.__module__ == "argparse" or origin_of(cls) in WRITTEN_IN_PYTHON


def is_replaceable(x: object) -> bool:
    """Whether another object will do in its place, if all that the trace read of it is the same."""
    if isinstance(x, FunctionType):
        return origin_of(x) in WRITTEN_IN_PYTHON or (origin_of(x) is Origin.OURS and "<locals>" in x.__qualname__)
    is_transparent = isinstance(x, np.ndarray | MethodType | CellType | functools.partial) or container_type(x)
    return bool(is_transparent) or is_foreign_array(x) or is_instance_of_users(x)


def lookup(cls: type, name: str) -> Any:
    """What the class or the first of its bases holds under this name."""
    return _built_in_member(cls, name) if cls.__flags__ & _IMMUTABLE_TYPE else _member(cls, name)


def _member(cls: type, name: str) -> Any:
    for base in cls.__mro__:
        if name in (members := base.__dict__):
            return members[name]
    return MISSING


_built_in_member = functools.lru_cache(maxsize=4096)(_member)


def attributes(x: Any) -> dict[str, Any]:
    """What an instance holds in its `__dict__` and its slots."""
    found = dict(object.__getattribute__(x, "__dict__")) if type(x).__dictoffset__ else {}
    for cls in type(x).__mro__:
        for name, slot in vars(cls).items() if "__slots__" in vars(cls) else ():
            if isinstance(slot, MemberDescriptorType) and (value := own_attribute(x, name)) is not MISSING:
                found[name] = value
    return found


def parts_of(x: Any) -> Collection[Any]:
    """The keys and items of a container, or the attributes of an instance."""
    if type(x) is tuple or type(x) is list:
        return x
    held = x if type(x) is dict else contents(x) if container_type(x) else attributes(x)
    return [*held, *held.values()] if isinstance(held, dict) else held


def own_attribute(x: Any, name: str) -> Any:
    """What an object, a class or a cell itself holds under this name."""
    try:
        if isinstance(x, type):
            return vars(x)[name]
        if isinstance(x, CellType) or hasattr(type(lookup(type(x), name)), "__set__"):
            return object.__getattribute__(x, name)
        return x.__dict__[name]
    except (AttributeError, KeyError, ValueError):
        return MISSING


def put_attribute(x: Any, name: str, value: Any) -> None:
    """Stores or, for `MISSING`, deletes. A `__setattr__` written in Python has done its part while tracing."""
    cls = type(x)
    base: Any = cls if not isinstance(cls.__setattr__, FunctionType) else type if isinstance(x, type) else object
    if value is not MISSING:
        base.__setattr__(x, name, value)
    elif own_attribute(x, name) is not MISSING:
        base.__delattr__(x, name)


def put_item(container: Any, key: Any, value: Any) -> None:
    base = container_type(container)
    if value is MISSING:
        base.pop(container, key, None)
    else:
        base.__setitem__(container, key, value)


def put_contents(container: Any, new: Any) -> None:
    """The inverse of `contents`."""
    base = container_type(container)
    base.clear(container)
    if issubclass(base, dict):
        for key, value in new.items():
            base.__setitem__(container, key, value)
    else:
        (base.update if base is set else base.extend)(container, new)
