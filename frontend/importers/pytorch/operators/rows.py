"""What the tables of operators are written with."""

from __future__ import annotations

from collections.abc import Callable
from types import EllipsisType, ModuleType
from typing import Any

from ....numpy.common import along
from ....numpy.typing import Axes, Integer, Scalar, Tensor

Rule = Callable[..., Any]
Table = dict[str, Rule]
Key = tuple[Tensor | Integer | slice | EllipsisType, ...]


def table(rows: Table) -> Table:
    """A row may have several names."""
    return {name: rule for names, rule in rows.items() for name in names.split()}


def same_name(library: ModuleType, names: str, *overloads: str) -> Table:
    return {name + overload: getattr(library, name) for name in names.split() for overload in overloads or [""]}


def scaled(x: Tensor, factor: Scalar) -> Tensor:
    return x if isinstance(factor, int | float) and factor == 1 else x * factor


def axes(x: Tensor, dim: Axes) -> int | tuple[int, ...] | None:
    """An empty list means all axes, and a scalar accepts the axis 0."""
    return None if dim is None or dim == [] or not x.ndim else dim if isinstance(dim, int) else tuple(dim)


def reduction(f: Rule) -> Rule:
    return lambda x, dim=None, keepdim=False: f(x, axis=axes(x, dim), keepdims=keepdim)


def at(x: Tensor, dim: int, item: Tensor | Integer | slice) -> Key:
    return along(dim % x.ndim, item)
