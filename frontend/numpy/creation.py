"""New arrays. NumPy hands over `np.zeros` and its kin only when they are called with `like=` a traced array."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from typing import Any

import numpy as np

from ...dialects import graph
from ...dialects import tensor as tsr
from ...dialects.core.elements import is_floating, is_integer
from ...dialects.core.errors import BadValue
from ...dialects.core.types import F64, I64
from ..tracing.tracer import Tracer, apply, as_tracer, dispatch, holds_tracer, implements, promote, shape_operand
from .common import apply_dynamic, fresh, listed, static
from .typing import Integer, Tensor


@implements(np.full)
def full(shape: Any, fill_value: Any, dtype: Any = None, order: str = "C", *, device: Any = None) -> Tracer:
    fill = as_tracer(fill_value, dtype)
    if fill.ndim:
        return fresh(np.broadcast_to(fill, shape))
    if holds_tracer(shape):
        return apply_dynamic(graph.DynFullOp.of(), fill, shape_operand(shape))
    return apply(graph.FullOp.of(shape=listed(shape)), fill)


@implements(np.zeros, np.empty)
def zeros(shape: Any, dtype: Any = None, order: str = "C", *, device: Any = None) -> Tracer:
    return full(shape, 0, np.dtype(dtype))


@implements(np.ones)
def ones(shape: Any, dtype: Any = None, order: str = "C", *, device: Any = None) -> Tracer:
    return full(shape, 1, np.dtype(dtype))


@implements(np.full_like)
def full_like(a: Any, fill_value: Any, dtype: Any = None, *, shape: Any = None) -> Tracer:
    x = as_tracer(a)
    return full(x.shape if shape is None else shape, fill_value, x.dtype if dtype is None else dtype)


@implements(np.zeros_like, np.empty_like)
def zeros_like(a: Any, dtype: Any = None, *, shape: Any = None) -> Tracer:
    return apply(graph.ZerosLikeOp.of(), a) if dtype is shape is None else full_like(a, 0, dtype, shape=shape)


@implements(np.ones_like)
def ones_like(a: Any, dtype: Any = None, *, shape: Any = None) -> Tracer:
    return apply(graph.OnesLikeOp.of(), a) if dtype is shape is None else full_like(a, 1, dtype, shape=shape)


@implements(np.array)
def array(
    object: Any, dtype: Any = None, *, copy: bool | None = True, order: str = "K", subok: bool = False, ndmin: int = 0
) -> Tracer:
    x = asarray(object, dtype, order, copy=copy)
    return x[(None,) * (ndmin - x.ndim)] if x.ndim < ndmin else x


@implements(np.asarray, np.asanyarray)
def asarray(a: Any, dtype: Any = None, order: str | None = None, *, device: Any = None, copy: Any = None) -> Tracer:
    x = as_tracer(a, dtype)
    copy = {"ALWAYS": True, "NEVER": False}.get(copy.name) if isinstance(copy, Enum) else copy
    if copy is False and (not isinstance(a, Tracer | np.ndarray) or x.dtype != a.dtype):
        raise BadValue("a copy cannot be avoided")
    if copy or not x.is_array:
        return fresh(x)
    if order in (None, "K", "A"):
        return x
    layout = x.memory.layout
    is_as_asked = layout and layout.is_dense and not layout.assumed and (order == "C" or x.ndim < 2)
    return x if is_as_asked else x.maybe_view(x)


@implements(np.ascontiguousarray)
def ascontiguousarray(a: Any, dtype: Any = None) -> Tracer:
    return array(a, dtype, copy=None, order="C", ndmin=1)


@implements(np.asfortranarray)
def asfortranarray(a: Any, dtype: Any = None) -> Tracer:
    return array(a, dtype, copy=None, order="F", ndmin=1)


@implements(np.from_dlpack)
def from_dlpack(x: Any, /, *, copy: bool | None = None) -> Tracer:
    return asarray(x, copy=copy)


@implements(np.asarray_chkfinite)
def asarray_chkfinite(a: Any, dtype: Any = None, order: str | None = None) -> Tracer:
    x = asarray(a, dtype, order)
    tsr.require(as_tracer(np.all(np.isfinite(x))).value, "the array must not contain infinities or NaNs")
    return x


@implements(np.arange)
def arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> Tracer:
    bounds = promote(*((0, start) if stop is None else (start, stop)), step)
    wide = F64 if is_floating(bounds[0].dtype) else I64
    return as_tracer(apply_dynamic(graph.ArangeOp.of(), *(as_tracer(x, wide) for x in bounds)), dtype)


def index_grid(shape: Sequence[Integer]) -> list[Tensor]:
    """Each axis's indices, shaped to broadcast against the others."""
    return [arange(n)[(..., *[None] * (len(shape) - 1 - axis))] for axis, n in enumerate(shape)]


@implements(np.linspace)
def linspace(
    start: Any, stop: Any, num: Any = 50, endpoint: bool = True, retstep: bool = False, dtype: Any = None, axis: int = 0
) -> Any:
    start, stop = promote(start, stop, to_float=True)
    tsr.require(as_tracer(num).value >= 0, "the number of samples cannot be negative")
    counts = arange(num)[(..., *[None] * max(start.ndim, stop.ndim))]
    intervals = as_tracer(np.maximum(num - 1 if endpoint else num, 1), start.dtype)
    points = start + as_tracer(counts, start.dtype) * ((stop - start) / intervals)
    if endpoint:
        points = np.where((counts == num - 1) & (counts > 0), stop, points)
    points = as_tracer(np.floor(points) if is_integer(np.dtype(dtype)) else points, dtype)
    points = fresh(dispatch(np.moveaxis, points, 0, axis)) if axis else points
    return (points, np.where(as_tracer(num) > endpoint, (stop - start) / intervals, np.nan)[()]) if retstep else points


@implements(np.eye)
def eye(N: Any, M: Any = None, k: Any = 0, dtype: Any = float, order: str = "C", *, device: Any = None) -> Tracer:
    return as_tracer(arange(N)[:, None] + k == arange(N if M is None else M), np.dtype(dtype))


@implements(np.tri)
def tri(N: Any, M: Any = None, k: Any = 0, dtype: Any = float) -> Tracer:
    return as_tracer(arange(N)[:, None] + k >= arange(N if M is None else M), np.dtype(dtype))


def _triangle(m: Any, k: int, upper: bool) -> Tracer:
    x = as_tracer(m)
    return apply(graph.TriluOp.of(k=static(k, "k"), upper=upper), np.broadcast_to(x, x.shape * 2) if x.ndim == 1 else x)


@implements(np.triu)
def triu(m: Any, k: int = 0) -> Tracer:
    return _triangle(m, k, True)


@implements(np.tril)
def tril(m: Any, k: int = 0) -> Tracer:
    return _triangle(m, k, False)


@implements(np.diag)
def diag(v: Any, k: int = 0) -> Any:
    x, k = as_tracer(v), static(k, "k")
    tsr.require(x.ndim in (1, 2), "expected a vector or a matrix, found the shape {}", x.value.shape)
    if x.ndim == 2:
        return np.diagonal(x, k)
    column = np.pad(x, (max(-k, 0), max(k, 0)))[:, None]
    return np.where(eye(column.shape[0], k=k, dtype=bool), column, x.dtype.type(0))
