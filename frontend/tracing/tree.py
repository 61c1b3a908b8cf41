"""Nested arguments: tuples, lists, dicts, named tuples and dataclasses, as in `jax.tree`. None has no leaves.

A dataclass needs no registration. A field declared with `metadata={"static": True}` belongs to the structure,
and so do the attributes that are no fields.
"""

from __future__ import annotations

import builtins
import contextlib
import dataclasses
import functools
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import Any

import numpy as np
import optree
from optree import PyTreeSpec

from ...dialects.core.errors import BadValue
from .outside.values import MISSING, same_items
from .trace import here
from .tracer import Tracer

__all__ = ["flatten", "leaves", "map", "reduce", "structure", "unflatten"]

NAMESPACE, _WHOLE = "pullback", "pullback.whole"
KeyOrders = tuple[tuple[Any, ...], ...]
IsLeaf = Callable[[Any], bool] | None


def flatten(tree: Any, is_leaf: IsLeaf = None) -> tuple[list[Any], PyTreeSpec]:
    """The leaves, with those of a dict in the order of its sorted keys, and the structure."""
    found, shape = optree.tree_flatten(tree, is_leaf, namespace=NAMESPACE)
    return flatten(tree, is_leaf) if _register_new(found) else (found, shape)


def unflatten(treedef: PyTreeSpec, leaves: Iterable[Any]) -> Any:
    """The inverse of `flatten`."""
    try:
        return treedef.unflatten(list(leaves))
    except ValueError as error:
        raise BadValue(str(error)).at(here()) from None


def leaves(tree: Any, is_leaf: IsLeaf = None) -> list[Any]:
    return flatten(tree, is_leaf)[0]


def structure(tree: Any, is_leaf: IsLeaf = None) -> PyTreeSpec:
    return flatten(tree, is_leaf)[1]


def map(f: Callable[..., Any], tree: Any, *rest: Any, is_leaf: IsLeaf = None) -> Any:
    """The tree of `f(leaf, *leaves of the rest at the same place)`."""
    found, shape = flatten(tree, is_leaf)
    return shape.unflatten([f(*items) for items in zip(found, *(matching(shape, other) for other in rest))])


def reduce(function: Callable[[Any, Any], Any], tree: Any, initializer: Any = MISSING, is_leaf: IsLeaf = None) -> Any:
    return functools.reduce(function, leaves(tree, is_leaf), *[initializer] * (initializer is not MISSING))


def matching(treedef: PyTreeSpec, tree: Any) -> list[Any]:
    """The parts of `tree` that stand where the structure has its leaves."""
    token = _IGNORES_OTHERS.set(True)
    try:
        return treedef.flatten_up_to(tree)
    except ValueError:
        raise BadValue(f"expected the structure {spell(treedef)}, found {spell(structure(tree))}").at(here()) from None
    finally:
        _IGNORES_OTHERS.reset(token)


def spell(treedef: PyTreeSpec) -> str:
    return str(treedef).removeprefix("PyTreeSpec(").removesuffix(")").partition(", namespace=")[0]


def paths(treedef: PyTreeSpec) -> list[str]:
    """Each leaf's place, as `['w'][0]`."""
    return ["".join(f"[{key!r}]" for key in path) for path in treedef.paths()]


def key_orders(tree: Any) -> KeyOrders:
    """Each dict's keys in order, and their classes, which structures do not compare but a function can see."""
    return tuple(flatten_whole(tree)[2])


def flatten_whole(tree: Any) -> tuple[list[Any], PyTreeSpec, list[tuple[Any, ...]]]:
    """For what crosses into or out of compiled code. The arrays among a dataclass's other attributes are leaves too.

    Also gives the `key_orders`.
    """
    orders: list[tuple[Any, ...]] = []

    def note(x: Any) -> bool:
        if type(x) in (dict, OrderedDict, defaultdict):
            orders.append((tuple(x), tuple(builtins.map(type, x))))
        return False

    found, shape = optree.tree_flatten(tree, note, namespace=_WHOLE)
    return flatten_whole(tree) if _register_new(found) else (found, shape, orders)


def parts(treedef: PyTreeSpec, tree: Any) -> Iterator[tuple[Any, bool]]:
    """The tree and all that it holds, down to the structure's leaves, and whether each is one."""
    yield tree, (level := treedef.one_level()) is None
    for child, part in zip(treedef.children(), level.flatten_up_to(tree)) if level is not None else ():
        yield from parts(child, part)


def register(cls: type, split: Callable[[Any], tuple[Any, Any]], join: Callable[[Any, Any], Any]) -> None:
    for namespace in (NAMESPACE, _WHOLE):
        optree.register_pytree_node(cls, split, join, namespace=namespace)  # pyright: ignore[reportArgumentType]


# Classes that need no registration

_REGISTERED: set[type] = set()
_IGNORES_OTHERS = ContextVar("ignores_others", default=False)


class _Others(dict[str, Any]):
    """The attributes of a dataclass that are no fields, such as those from `__post_init__`, as part of a structure."""

    def __eq__(self, other: Any) -> bool:
        return _IGNORES_OTHERS.get() or (list(self) == list(other) and same_items(self.values(), other.values()))

    def __hash__(self) -> int:  # pyright: ignore[reportIncompatibleVariableOverride]
        return 0


def _register_new(found: list[Any]) -> bool:
    new = [
        cls for cls in set(builtins.map(type, found)) - _REGISTERED if dataclasses.is_dataclass(cls) or _is_batch(cls)
    ]
    for cls in new:
        (_register_batch if _is_batch(cls) else _register)(cls)
    return bool(new)


def _is_batch(cls: type) -> bool:
    """What Hugging Face's tokenizers and processors give, which stands for a dict of arrays."""
    return cls.__name__ in ("BatchEncoding", "BatchFeature") and cls.__module__.startswith("transformers.")


def _register_batch(cls: type) -> None:
    with contextlib.suppress(ValueError):  # another thread was first
        register(cls, lambda batch: (batch.values(), tuple(batch)), lambda keys, values: cls(dict(zip(keys, values))))
    _REGISTERED.add(cls)


def _register(cls: type) -> None:
    fields = dataclasses.fields(cls)
    static = tuple(field.name for field in fields if field.metadata.get("static"))
    declared = tuple(field.name for field in fields if field.name not in static)
    mapping: Any = next((base for base in (OrderedDict, dict) if issubclass(cls, base)), None)
    """As Hugging Face's outputs are, whose items are their fields."""

    def split(instance: Any, is_whole: bool) -> tuple[list[Any], tuple[Any, ...], tuple[str, ...]]:
        others = {name: x for name, x in getattr(instance, "__dict__", {}).items() if name not in static + declared}
        arrays = tuple(name for name, x in others.items() if is_whole and _holds_arrays(x))
        rest = _Others({name: x for name, x in others.items() if name not in arrays})
        keys = tuple(instance) if mapping else ()
        fixed = tuple(getattr(instance, name) for name in static), arrays, rest, keys
        return [getattr(instance, name) for name in declared + arrays], fixed, declared + arrays

    def join(fixed: Any, children: Iterable[Any]) -> Any:
        values, arrays, rest, keys = fixed
        instance = (mapping or object).__new__(cls)  # its __init__ has run once, and may not accept other leaves
        for name, value in (*zip(static + declared + arrays, (*values, *children)), *rest.items()):
            object.__setattr__(instance, name, value)
        for key in keys:
            mapping.__setitem__(instance, key, getattr(instance, key))
        return instance

    for namespace in (NAMESPACE, _WHOLE):
        with contextlib.suppress(ValueError):  # another thread was first
            flatten = functools.partial(split, is_whole=namespace == _WHOLE)
            optree.register_pytree_node(cls, flatten, join, namespace=namespace)  # pyright: ignore[reportArgumentType]
    _REGISTERED.add(cls)


def _holds_arrays(x: Any) -> bool:
    return any(isinstance(leaf, np.ndarray | Tracer) for leaf in leaves(x))
