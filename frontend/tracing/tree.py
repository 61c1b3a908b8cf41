"""Nested arguments: tuples, lists, dicts, named tuples and dataclasses, as in `jax.tree`. None has no leaves.

A dataclass needs no registration. A field declared with `metadata={"static": True}` belongs to the structure.
"""

from __future__ import annotations

import builtins
import contextlib
import dataclasses
import functools
from collections.abc import Callable, Iterable, Iterator
from operator import itemgetter
from typing import Any

import optree
from optree import PyTreeSpec

from ...dialects.core.errors import BadValue
from .trace import here

__all__ = ["flatten", "leaves", "map", "reduce", "structure", "unflatten"]

NAMESPACE = "pullback"
IsLeaf = Callable[[Any], bool] | None
Steps = tuple[Callable[[Any], Any], ...]


def flatten(tree: Any, is_leaf: IsLeaf = None) -> tuple[list[Any], PyTreeSpec]:
    """The leaves, with those of a dict in the order of its sorted keys, and the structure."""
    found, shape = optree.tree_flatten(tree, is_leaf, namespace=NAMESPACE)
    new = [cls for cls in set(builtins.map(type, found)) if dataclasses.is_dataclass(cls) and cls not in _REGISTERED]
    for cls in new:
        _register(cls)
    return flatten(tree, is_leaf) if new else (found, shape)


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


def reduce(function: Callable[[Any, Any], Any], tree: Any, *initializer: Any, is_leaf: IsLeaf = None) -> Any:
    return functools.reduce(function, leaves(tree, is_leaf), *initializer)


def matching(treedef: PyTreeSpec, tree: Any) -> list[Any]:
    """The parts of `tree` that stand where the structure has its leaves."""
    try:
        return treedef.flatten_up_to(tree)
    except ValueError:
        raise BadValue(f"expected the structure {spell(treedef)}, found {spell(structure(tree))}").at(here()) from None


def spell(treedef: PyTreeSpec) -> str:
    return str(treedef).removeprefix("PyTreeSpec(").removesuffix(")").removesuffix(f", namespace='{NAMESPACE}'")


def paths(treedef: PyTreeSpec) -> list[str]:
    """Each leaf's place, as `['w'][0]`."""
    return ["".join(f"[{key!r}]" for key in path) for path in treedef.paths()]


def key_orders(tree: Any, steps: Steps = ()) -> Iterator[tuple[Steps, tuple[Any, ...]]]:
    """The way to each dict, and the order of its keys, which structures do not compare but a function can see."""
    parts, shape = flatten(tree, is_leaf=lambda x: type(x) is dict)
    for accessor, part in zip(shape.accessors(), parts) if dict in builtins.map(type, parts) else ():
        if type(part) is dict:
            way = (
                *steps,
                *(step if dataclasses.is_dataclass(step.type) else itemgetter(step.entry) for step in accessor),
            )
            yield way, tuple(part)
            for key, child in part.items():
                yield from () if hasattr(child, "__array__") else key_orders(child, (*way, itemgetter(key)))


_REGISTERED: set[type] = set()


def _register(cls: type) -> None:
    fields = dataclasses.fields(cls)
    static = [field.name for field in fields if field.metadata.get("static")]
    traced = [field.name for field in fields if field.name not in static]

    def split(instance: Any) -> tuple[list[Any], tuple[Any, ...], list[str]]:
        return [getattr(instance, name) for name in traced], tuple(getattr(instance, name) for name in static), traced

    def join(fixed: Any, children: Iterable[Any]) -> Any:
        instance = object.__new__(cls)  # its __init__ has run once, and may not accept other leaves
        for name, value in zip(static + traced, (*fixed, *children)):
            object.__setattr__(instance, name, value)
        return instance

    _REGISTERED.add(cls)
    with contextlib.suppress(ValueError):  # another thread was first
        optree.register_pytree_node(cls, split, join, namespace=NAMESPACE)  # pyright: ignore[reportArgumentType]
