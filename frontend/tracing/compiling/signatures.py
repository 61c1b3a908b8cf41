"""What a trace takes for granted about the arguments: their structure, their types, and the values that are static."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from types import FunctionType, MethodType
from typing import Any, NamedTuple

import numpy as np
from optree import PyTreeSpec

from ....dialects.core.types import Array
from ....runtime.dlpack import is_foreign_array, viewed_if_foreign
from ....runtime.frozen import is_frozen
from ..numbers.spans import ANY_I64
from ..outside.values import container_type, is_constant, is_replaceable, same
from ..tracer import require_plain_class
from ..values.forms import Form, Kind, Leaf, is_numeric
from ..writing.handed_out import is_for_scalar
from .flat_functions import FlatFunction, any_is_frozen

Unpack = Callable[[Any, Any], tuple[list[Array], list[Any]] | None]
"""From `args` and `kwargs` to the traced leaves as arrays, and all the leaves. Whether the arrays are of the right
types is left to the native shim, which finds out far faster than Python could."""


class SameAs(NamedTuple):
    """Among the arguments, a second name of the array that is this leaf."""

    leaf: int


@dataclass(frozen=True)
class Signature:
    structure: PyTreeSpec
    leaves: tuple[Hashable, ...]
    """For each a `Kind` or a `SameAs`, or else its `static_key`."""
    key_orders: tuple[tuple[Hashable, ...], ...]

    def form(self, items: Sequence[Any]) -> Form:
        pairs = ((key if type(key) is SameAs else item, key) for item, key in zip(items, self.leaves))
        leaves = (Leaf(None, key, varies=True) if isinstance(key, Kind) else Leaf(item, None) for item, key in pairs)
        return Form(self.structure, tuple(leaves))

    def traced(self, items: Sequence[Any]) -> list[Any]:
        return list(map(viewed_if_foreign, self._varying(items)))

    def _varying(self, items: Sequence[Any]) -> list[Any]:
        return [item for item, key in zip(items, self.leaves) if isinstance(key, Kind)]

    def with_foreign_arrays_static(self, items: Sequence[Any]) -> Signature:
        """For a function that needs another library's arrays as they are, since it calls their own methods."""
        leaves = (static_key(x) if is_foreign_array(x) else key for x, key in zip(items, self.leaves))
        return replace(self, leaves=tuple(leaves))

    def with_second_names(self, items: Sequence[Any], among: Collection[int]) -> Signature:
        """For a call that passes an array twice. That matters only for some of the traced leaves."""
        targets = {id(x) for i, x in enumerate(self._varying(items)) if i in among}
        first: dict[tuple[int, Kind], int] = {}
        leaves = list(self.leaves)
        for i, (x, key) in enumerate(zip(items, self.leaves)):
            if isinstance(key, Kind) and id(x) in targets and (earlier := first.setdefault((id(x), key), i)) != i:
                leaves[i] = SameAs(earlier)
        return replace(self, leaves=tuple(leaves))

    def unpacker(self, items: Sequence[Any]) -> Unpack:
        """For calls like the one with these leaves."""
        code = FlatFunction("args", "kwargs")
        names, remaining = zip(self.structure.children(), ("args", "kwargs")), iter(self.key_orders)
        leaves = [leaf for spec, name in names for leaf in _unpack(code, spec, name, lambda: next(remaining))]
        arrays = []
        for name, item, key in zip(leaves, items, self.leaves):
            if type(key) is SameAs:
                code.lines.append(f"if {name} is not {leaves[key.leaf]}: return")
            elif not isinstance(key, Kind):
                is_guarded = key == (type(item),)
                code.lines += [f"if {code.call(static_key, name)} != {code.constant(key)}: return"] * (not is_guarded)
            elif isinstance(item, np.ndarray) or is_foreign_array(item):
                arrays.append(code.let(code.call(viewed_if_foreign, name)) if is_foreign_array(item) else name)
                if not key.shape:
                    code.lines.append(f"if {code.call(is_for_scalar, arrays[-1])} is {key.is_boxed}: return")
            else:
                code.lines.append(f"if type({name}) is not {code.constant(type(item))}: return")
                arrays.append(code.call(np.array, name, code.constant(key.dtype)))
        matrices = (name for name, key in zip(leaves, self.leaves) if _is_unfrozen_matrix(key))
        code.lines += [f"if {test}: return" for test in any_is_frozen(code, list(matrices))]
        code.lines.append(f"return [{', '.join(arrays)}], [{', '.join(leaves if len(arrays) < len(leaves) else ())}]")
        return code.function(on_error="return")


def _is_unfrozen_matrix(key: Hashable) -> bool:
    return isinstance(key, Kind) and len(key.shape) > 1 and not key.is_frozen


def _unpack(code: FlatFunction, spec: PyTreeSpec, name: str, next_order: Callable[[], tuple[Any, ...]]) -> list[str]:
    if spec.is_leaf():
        return [name]
    cls: Any = spec.type
    children = spec.children()
    names = [code.variable() for _ in children]
    if name not in ("args", "kwargs"):
        code.lines.append(f"if type({name}) is not {code.constant(cls)}: return")
    if issubclass(cls, dict):
        order, classes = next_order()
        now, known = f"tuple({name})", code.constant(order)
        differs = f"{now} != {known}" if set(classes) == {str} else f"not {code.call(same, now, known)}"
        code.lines.append(f"if {differs if order else name}: return")
    if cls is dict:
        code.lines += [f"{child} = {name}[{code.constant(key)}]" for child, key in zip(names, spec.entries())]
    elif cls is not type(None):
        level = name if issubclass(cls, tuple | list) else code.call(spec.one_level().flatten_up_to, name)  # pyright: ignore[reportOptionalMemberAccess]
        code.lines.append(f"[{', '.join(names)}] = {level}")
    return [leaf for child, part in zip(children, names) for leaf in _unpack(code, child, part, next_order)]


def is_traceable(x: object) -> bool:
    """An integer that no i64 holds stays Python's."""
    return x in ANY_I64 if type(x) is int else is_numeric(x) and not isinstance(x, str | bytes)


def kind_of(x: Any) -> Kind:
    """Of an argument that is traced."""
    if type(x := viewed_if_foreign(x)) is not np.ndarray:
        require_plain_class(x)
    kind = Kind.of(x)
    assert kind is not None
    if is_frozen(x):
        return replace(kind, is_frozen=True)
    return replace(kind, is_boxed=False) if kind.is_boxed and is_for_scalar(x) else kind


def static_key(x: Any) -> Hashable:
    """Tells 1 from 1.0 and 0.0 from -0.0. Of an object it holds little, since guards check what is read of it."""
    if is_constant(x):
        return type(x), repr(x) if isinstance(x, float | complex | np.inexact) else x
    if container_type(x) in (list, tuple):
        return type(x), len(x), *map(static_key, x)
    if isinstance(x, FunctionType | MethodType | functools.partial):
        return type(x), code_of(x)
    if type(x).__hash__ is None or (type(x).__hash__ is object.__hash__ and is_replaceable(x)):
        return (type(x),)
    try:
        hash(x)
    except TypeError:  # as that of a frozen dataclass with a list in it does
        return (type(x),)
    return type(x), x


def code_of(f: Any) -> Hashable:
    """What a function has in common with those that the same line makes at other times."""
    while isinstance(f, MethodType | functools.partial):
        f = f.__func__ if isinstance(f, MethodType) else vars(f).get("__wrapped__", f.func)
    return f.__code__ if isinstance(f, FunctionType) else type(f)
