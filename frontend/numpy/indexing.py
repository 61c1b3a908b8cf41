"""`x[key]`, `x[key] = value`, and the functions that read and write by index."""

from __future__ import annotations

import operator
import re
from collections.abc import Iterator
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from ...dialects import graph
from ...dialects import tensor as tsr
from ...dialects.core.elements import integer_like, is_complex, is_floating
from ...dialects.core.errors import BadIndex, BadType
from ...dialects.core.types import BOOL, I32, I64
from ..tracing.arrays.memory import CLayout
from ..tracing.arrays.operands import leaves
from ..tracing.arrays.plain import concrete
from ..tracing.tracer import Tracer, apply, as_tracer, common_dtype, implements, is_weak, promote, target_of
from .common import along, axis_of, fresh, only
from .complex_parts import view_of_parts
from .creation import arange, zeros

_ONE_RUN = re.compile(r"([-\d?]+,|None,)*([-\d?]*:[-\d?]*,)?(:,|None,|\.\.\.,)*")


class Key(NamedTuple):
    """An index as the operators take it."""

    at: str
    operands: list[Tracer]
    is_basic: bool
    """Whether NumPy gives a view, which it does unless an index is an array or a boolean."""

    @property
    def keeps_dense(self) -> bool:
        """Whether it takes one run of a dense array: positions, then a slice without a step, then whole axes."""
        return _ONE_RUN.fullmatch(self.at.replace(" ", "") + ",") is not None

    def read(self, x: Tracer) -> Tracer:
        return apply(graph.GetitemOp.of(at=self.at), x, *self.operands)

    def write(self, x: Tracer, update: Tracer) -> Tracer:
        return apply(graph.SetitemOp.of(at=self.at), x, update, *self.operands)


def _as_index(item: Any) -> Any:
    """Lists become arrays, and integers Python's."""
    if isinstance(item, bool | np.bool_):
        return np.asarray(item)
    if item is None or item is ... or isinstance(item, slice):
        return concrete(item)
    if isinstance(item, Integral):
        return int(item)
    has_tracer = any(isinstance(leaf, Tracer) for leaf in leaves(item))
    array = item if isinstance(item, Tracer | np.ndarray) else as_tracer(item) if has_tracer else np.asarray(item)
    if isinstance(item, list | tuple | range) and not has_tracer and 0 in np.shape(array):
        return np.asarray(item, I64)
    if array.dtype.kind not in "iub":
        raise BadIndex(f"an index must hold integers or booleans, not {array.dtype}")
    return concrete(array) if array.dtype == BOOL else array if array.dtype in (I32, I64) else as_tracer(array, I64)


def _without_plain_masks(x: Tracer, items: list[Any]) -> Iterator[Any]:
    """A mask that is not traced becomes the indices that it stands for, so that the result's shape is static."""

    def width(item: Any) -> int:
        return 0 if item is None or item is ... else item.ndim if getattr(item, "dtype", I64) == BOOL else 1

    axis = 0
    for item in items:
        if isinstance(item, np.ndarray) and item.dtype == BOOL and item.ndim:
            graph.require_mask_fits(item.shape, x.value.shape, axis)
            yield from item.nonzero()
        else:
            yield item
        axis += x.ndim - sum(map(width, items)) if item is ... else width(item)


def _is_advanced(item: Any) -> bool:
    return item.is_array or item.dtype == BOOL if isinstance(item, Tracer) else isinstance(item, np.ndarray)


def _key(x: Tracer, index: Any) -> Key:
    operands: list[Tracer] = []

    def number(n: Any) -> str:
        if isinstance(n, Integral):
            return str(min(max(int(n), -tsr.MOST_ELEMENTS), tsr.MOST_ELEMENTS))
        operands.append(fresh(n))
        return "?"

    def bound(n: Any) -> str:
        if n is not None and not isinstance(n, Integral | Tracer | np.ndarray):
            raise BadType(f"the bounds of a slice must be integers or None, not {n!r}")
        return "" if n is None else number(n)

    def spell(item: Any) -> str:
        if isinstance(item, slice):
            return ":".join(map(bound, [item.start, item.stop] + [item.step] * (item.step is not None)))
        return "None" if item is None else "..." if item is ... else number(item)

    items = [_as_index(item) for item in (index if isinstance(index, tuple) else [index])]
    is_basic = not any(map(_is_advanced, items))
    return Key(", ".join(map(spell, _without_plain_masks(x, items))), operands, is_basic)


@implements(operator.getitem)
def getitem(x: Any, index: Any) -> Tracer:
    x = as_tracer(x)
    key = _key(x, index)
    result = key.read(x)
    if not (key.is_basic and (result.ndim or "..." in key.at)):
        return result
    layout = x.memory.layout
    return x.viewed(key.read, key.write, layout and CLayout(layout.is_dense and key.keeps_dense, layout.assumed))


@implements(operator.setitem)
def setitem(x: Tracer, index: Any, value: Any) -> None:
    key, update = _key(x, index), as_tracer(value, x.dtype)
    source = update.value.made_by(graph.GetitemOp)
    if source and source[0].at == key.at and source[1] == [y.value for y in (x, *key.operands)]:
        return  # `x[i] += y` has already written through the view
    x.assign(key.write(x, update))


@implements(np.add.at)
def add_at(a: Any, indices: Any, b: Any) -> None:
    x = target_of(a)
    key = _key(x, indices)
    x.assign(as_tracer(apply(graph.AdditemOp.of(at=key.at), *promote(x, b), *key.operands), x.dtype))


@implements(np.subtract.at)
def subtract_at(a: Any, indices: Any, b: Any) -> None:
    add_at(a, indices, -as_tracer(b))


@implements(np.ndarray.fill)
def fill(a: Tracer, value: Any) -> None:
    a[...] = value


@implements(np.copyto)
def copyto(dst: Any, src: Any, casting: Any = "same_kind", where: Any = True) -> None:
    x = target_of(dst)
    source = common_dtype(x, src) if is_weak(src) else src.dtype if hasattr(src, "dtype") else as_tracer(src).dtype
    if not np.can_cast(source, x.dtype, casting):
        raise BadType(f"cannot cast from {source} to {x.dtype} by the rule '{casting}'")
    x[...] = src if where is True else np.where(where, as_tracer(src, x.dtype), x)


@implements(np.putmask)
def putmask(a: Any, /, mask: Any, values: Any) -> None:
    x, values = target_of(a), np.ravel(as_tracer(values, a.dtype))
    x[...] = np.where(np.reshape(mask, x.shape), np.reshape(values[arange(x.size) % values.shape[0]], x.shape), x)


@implements(np.ndarray.view)
def view(a: Tracer, dtype: Any = None) -> Tracer:
    if dtype is None or dtype is np.ndarray or a.dtype == dtype:
        return a[...]
    if is_complex(a.dtype) or is_complex(np.dtype(dtype)):
        return view_of_parts(a, np.dtype(dtype))
    there, back = (partial(apply, graph.BitcastOp.of(dtype=np.dtype(type))) for type in (dtype, a.dtype))

    def write(base: Tracer, changed: Tracer) -> Tracer:
        """Floats that keep their bits also keep their gradients."""
        new, bits = back(changed), integer_like(a.dtype, signed=True)
        return as_tracer(np.where(new.view(bits) == base.view(bits), base, new)) if is_floating(a.dtype) else new

    return a.viewed(there, write) if a.is_array else there(a)


@implements(np.fill_diagonal)
def fill_diagonal(a: Any, val: Any, wrap: bool = False) -> None:
    only("wrap", wrap, False)
    x, values = target_of(a), as_tracer(val, a.dtype)
    tsr.require(x.ndim >= 2, "expected a matrix, found the shape {}", x.value.shape)
    if x.ndim > 2:
        tsr.same_shape(x.value.shape[1:], x.value.shape[:-1], "the extents {} and {} must all be equal")
    steps = arange(np.minimum(*x.shape[:2]))
    x[(steps,) * x.ndim] = values.ravel()[steps % values.size] if values.ndim else values


@implements(np.take)
def take(a: Any, indices: Any, axis: Any = None, *, mode: str = "raise") -> Tracer:
    only("mode", mode, "raise", "wrap", "clip")
    return apply(graph.TakeOp.of(axis=axis, mode=mode), a, _as_index(indices))


def _along_axis(x: Tracer, indices: Any, axis: int) -> tuple[Any, ...]:
    indices = as_tracer(indices)
    shapes = indices.value.shape, x.value.shape
    tsr.require(indices.ndim == x.ndim, "indices of the shape {} do not fit the shape {}", *shapes)
    lines = [arange(n)[(..., *[None] * (x.ndim - 1 - i))] for i, n in enumerate(x.shape)]
    return tsr.replaced(lines, axis_of(axis, x.ndim), indices)


@implements(np.take_along_axis)
def take_along_axis(arr: Any, indices: Any, axis: Any = -1) -> Tracer:
    x, axis = (as_tracer(arr).flatten(), 0) if axis is None else (as_tracer(arr), axis)
    return x[_along_axis(x, indices, axis)]


@implements(np.put_along_axis)
def put_along_axis(arr: Any, indices: Any, values: Any, axis: int) -> None:
    target_of(arr)[_along_axis(arr, indices, axis)] = values


@implements(np.argwhere)
def argwhere(a: Any) -> Tracer:
    return apply(graph.ArgwhereOp.of(), a)


@implements(np.nonzero, np.ndarray.nonzero)
def nonzero(a: Any) -> tuple[Tracer, ...]:
    tsr.require(np.ndim(a) > 0, "expected at least one axis")
    return tuple(argwhere(a).T)


@implements(np.flatnonzero)
def flatnonzero(a: Any) -> Tracer:
    return nonzero(np.ravel(a))[0]


@implements(np.compress)
def compress(condition: Any, a: Any, axis: Any = None) -> Tracer:
    x, axis = (as_tracer(a).flatten(), 0) if axis is None else (as_tracer(a), axis)
    return x[along(axis_of(axis, x.ndim), np.flatnonzero(condition))]


implements(np.ndarray.compress)(lambda a, condition, axis=None: compress(condition, a, axis))


@implements(np.bincount)
def bincount(x: Any, /, weights: Any = None, minlength: Any = 0) -> Any:
    x = as_tracer(x)
    tsr.require(x.ndim == 1 and x.value.min() >= 0, "expected a vector of integers, none negative")
    length = np.maximum(as_tracer(x, I64).max(initial=-1) + 1, minlength)
    counts = zeros(length, I64 if weights is None else float)
    add_at(counts, x, 1 if weights is None else weights)
    return counts
