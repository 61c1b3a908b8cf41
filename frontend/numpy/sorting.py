"""Sorting and searching. Every sort is stable."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ...dialects import graph
from ...dialects.core.elements import is_complex
from ...dialects.core.errors import BadType
from ..tracing.tracer import Tracer, apply, as_tracer, implements
from .common import axis_of, fresh, only, require, strong
from .indexing import take_along_axis
from .typing import ArrayLike


def _with_axis(a: ArrayLike, axis: int | None) -> tuple[Tracer, int]:
    x = as_tracer(a).flatten() if axis is None else as_tracer(a)
    return x, -1 if axis is None else axis


@implements(np.sort)
def sort(a: ArrayLike, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None) -> Tracer:
    x, axis = _with_axis(a, axis)
    return take_along_axis(x, argsort(x, axis), axis) if is_complex(x.dtype) else apply(graph.SortOp.of(axis=axis), x)


@implements(np.ndarray.sort)
def sort_in_place(a: Tracer, axis: int = -1, kind: str | None = None, *, stable: bool | None = None) -> None:
    a.assign(sort(a, axis))


@implements(np.argsort)
def argsort(a: ArrayLike, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None) -> Tracer:
    x, axis = _with_axis(a, axis)
    if is_complex(x.dtype):
        return lexsort([np.imag(x), np.real(x), np.isnan(x)], axis)
    return apply(graph.ArgsortOp.of(axis=axis), x)


@implements(np.lexsort)
def lexsort(keys: Iterable[ArrayLike], axis: int = -1) -> Tracer:
    if not (columns := list(map(fresh, keys))):
        raise BadType("expected at least one key")
    order = argsort(columns[0], axis)
    for key in columns[1:]:
        require(np.all(as_tracer(key.shape) == as_tracer(order.shape)), "the keys must have one shape")
        order = take_along_axis(order, argsort(take_along_axis(key, order, axis), axis), axis)
    return order


def _partitioned(a: ArrayLike, kth: ArrayLike, axis: int | None) -> tuple[Tracer, int]:
    """NumPy leaves the order within the parts open, so a sort will do."""
    (x, axis), places = _with_axis(a, axis), as_tracer(kth)
    n = x.shape[axis_of(axis, x.ndim)]
    require((places >= -n) & (places < n), "kth is out of bounds")
    return x, axis


@implements(np.partition)
def partition(a: ArrayLike, kth: ArrayLike, axis: int | None = -1, kind: str = "introselect") -> Tracer:
    return sort(*_partitioned(a, kth, axis))


@implements(np.ndarray.partition)
def partition_in_place(a: Tracer, kth: ArrayLike, axis: int = -1, kind: str = "introselect") -> None:
    a.assign(partition(a, kth, axis))


@implements(np.argpartition, np.ndarray.argpartition)
def argpartition(a: ArrayLike, kth: ArrayLike, axis: int | None = -1, kind: str = "introselect") -> Tracer:
    return argsort(*_partitioned(a, kth, axis))


@implements(np.searchsorted, np.ndarray.searchsorted)
def searchsorted(a: ArrayLike, v: ArrayLike, side: str = "left", sorter: ArrayLike | None = None) -> Tracer:
    only("side", side, "left", "right")
    ordered = a if sorter is None else as_tracer(a)[sorter]
    return apply(graph.SearchsortedOp.of(right=side == "right"), *strong(ordered, v))
