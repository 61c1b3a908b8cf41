"""Shapes and axes. Where NumPy gives a view, so does tracing."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ...dialects import graph
from ...dialects import tensor as tsr
from ...dialects.core.errors import BadValue
from ..tracing.tracer import Tracer, apply, as_tracer, holds_tracer, implements, shape_operand
from .common import along, apply_dynamic, axes_of, axis_of, fresh, listed, only, require, static
from .creation import arange


@implements(np.shape)
def shape(a: Any) -> tuple[Any, ...]:
    return as_tracer(a).shape


@implements(np.ndim)
def ndim(a: Any) -> int:
    return as_tracer(a).ndim


@implements(np.size)
def size(a: Any, axis: Any = None) -> Any:
    return math.prod(shape(a)[i] for i in axes_of(axis, ndim(a)))


def _order_of(a: Any, order: str | None) -> str:
    """ "C" or "F". The other orders follow the array's memory, so asking fails where that is not known."""
    only("order", order := (order or "C").upper(), "C", "F", "A", "K")
    return order if order in "CF" else "F" if ndim(a) > 1 and as_tracer(a).flags.fnc else "C"


@implements(np.reshape)
def reshape(a: Any, /, shape: Any, order: str = "C", *, copy: bool | None = None) -> Tracer:
    if copy is not None:
        x = as_tracer(a)
        if not (copy or x.ndim < 2 or x.flags["F" if order == "F" else "C"]):
            raise BadValue("this reshape needs a copy")
        return fresh(reshape(fresh(x), shape, _order_of(x, order))) if copy else reshape(x, shape, order)
    order = _order_of(a, order)
    x, entries = as_tracer(a), [n if isinstance(n, Tracer) else max(static(n, "an extent"), -1) for n in listed(shape)]
    if order == "F":
        return transpose(reshape(transpose(x), entries[::-1]))
    if holds_tracer(entries):
        extents = fresh(shape_operand(entries))
        return _reshaped(
            x, lambda base: apply_dynamic(graph.DynReshapeOp.of(allowzero=True), base, extents), x.ndim < 2
        )
    op = graph.ReshapeOp.of(newshape=entries, allowzero=0 in entries)
    return _reshaped(x, lambda base: apply(op, base), x.ndim < 2)


@implements(np.ravel)
def ravel(a: Any, order: str = "C") -> Tracer:
    op = graph.ReshapeOp.of(newshape=[-1], allowzero=False)
    return _reshaped(transpose(a) if _order_of(a, order) == "F" else as_tracer(a), lambda base: apply(op, base), False)


def _reshaped(x: Tracer, read: Callable[[Tracer], Tracer], is_always_view: bool) -> Tracer:
    """NumPy gives a view of a dense array. Of another it may give a copy."""
    layout = x.memory.layout
    if not x.is_array:
        return read(x)
    if not (is_always_view or (layout and layout.is_dense)):
        return x.maybe_view(read(x))
    result = x.viewed(read, lambda base, new: apply(graph.ReshapeLikeOp.of(), new, base), layout)
    if layout and result.memory.lens and not is_always_view:
        result.memory.lens.assumed = layout.assumed
    return result


@implements(np.transpose)
def transpose(a: Any, axes: Any = None) -> Tracer:
    x = as_tracer(a)
    order = list(range(x.ndim))[::-1] if axes is None else axes_of(axes, x.ndim)
    return x.viewed(
        lambda base: apply(graph.TransposeOp.of(axes=order), base),
        lambda _, new: apply(graph.TransposeOp.of(axes=[order.index(axis) for axis in range(len(order))]), new),
    )


@implements(np.swapaxes)
def swapaxes(a: Any, axis1: int, axis2: int) -> Tracer:
    i, j = axis_of(axis1, ndim(a)), axis_of(axis2, ndim(a))
    return transpose(a, [{i: j, j: i}.get(axis, axis) for axis in range(ndim(a))])


@implements(np.matrix_transpose)
def matrix_transpose(x: Any, /) -> Tracer:
    return swapaxes(x, -1, -2)


@implements(np.moveaxis)
def moveaxis(a: Any, source: Any, destination: Any) -> Tracer:
    sources, destinations = axes_of(source, ndim(a)), axes_of(destination, ndim(a))
    tsr.require(len(sources) == len(destinations), "cannot move the axes {} to {}", sources, destinations)
    order = [axis for axis in range(ndim(a)) if axis not in sources]
    for place, axis in sorted(zip(destinations, sources)):
        order.insert(place, axis)
    return transpose(a, order)


@implements(np.squeeze)
def squeeze(a: Any, axis: Any = None) -> Tracer:
    x = as_tracer(a)
    op = graph.SqueezeOp.of(axis=None if axis is None else axes_of(axis, x.ndim))
    return x.viewed(lambda base: apply(op, base), lambda base, new: apply(graph.ReshapeLikeOp.of(), new, base))


@implements(np.expand_dims)
def expand_dims(a: Any, axis: Any) -> Tracer:
    x = as_tracer(a)
    rank = x.ndim + len(listed(axis))
    new = axes_of(axis, rank)
    return x[tuple(None if i in new else slice(None) for i in range(rank))]


def _at_least(function: Any, *new_axes: tuple[int, ...]) -> None:
    """`new_axes` lists those that an array of each lesser rank gains."""

    @implements(function)
    def at_least(*arrays: Any) -> Any:
        raised = [expand_dims(x, new_axes[x.ndim]) if x.ndim < len(new_axes) else x for x in map(as_tracer, arrays)]
        return raised[0] if len(raised) == 1 else tuple(raised)


_at_least(np.atleast_1d, (0,))
_at_least(np.atleast_2d, (0, 1), (0,))
_at_least(np.atleast_3d, (0, 1, 2), (0, 2), (2,))


@implements(np.broadcast_to)
def broadcast_to(array: Any, shape: Any) -> Tracer:
    if not holds_tracer(shape):
        return as_tracer(array).viewed(lambda base: apply(graph.BroadcastToOp.of(shape=listed(shape)), base))
    extents = fresh(shape_operand(shape))
    return as_tracer(array).viewed(lambda base: apply_dynamic(graph.DynBroadcastToOp.of(), base, extents))


@implements(np.broadcast_shapes)
def broadcast_shapes(*shapes: Any) -> tuple[Any, ...]:
    extents = ([tsr.extent(n.value) if isinstance(n, Tracer) else int(n) for n in listed(shape)] for shape in shapes)
    return tuple(n if isinstance(n, int) else Tracer(n, weak=True) for n in tsr.broadcast_shape(*map(tuple, extents)))


@implements(np.broadcast_arrays)
def broadcast_arrays(*arrays: Any) -> tuple[Tracer, ...]:
    tracers = list(map(as_tracer, arrays))
    common = broadcast_shapes(*(x.shape for x in tracers))
    return tuple(broadcast_to(x, common) for x in tracers)


@implements(np.meshgrid)
def meshgrid(*xi: Any, indexing: str = "xy", sparse: bool = False, copy: bool = True) -> tuple[Tracer, ...]:
    only("indexing", indexing, "xy", "ij")
    places = [1, 0, *range(2, len(xi))] if indexing == "xy" and len(xi) > 1 else range(len(xi))
    lines = [expand_dims(ravel(x), [axis for axis in places if axis != place]) for x, place in zip(xi, places)]
    grids = lines if sparse else broadcast_arrays(*lines)
    return tuple(map(fresh, grids) if copy else grids)


@implements(np.flip)
def flip(m: Any, axis: Any = None) -> Tracer:
    op = graph.ReverseOp.of(axis=axes_of(axis, ndim(m)))
    return as_tracer(m).viewed(lambda base: apply(op, base), lambda _, new: apply(op, new))


@implements(np.flipud)
def flipud(m: Any) -> Tracer:
    return flip(m, 0)


@implements(np.fliplr)
def fliplr(m: Any) -> Tracer:
    return flip(m, 1)


@implements(np.rot90)
def rot90(m: Any, k: int = 1, axes: Any = (0, 1)) -> Tracer:
    first, second = axes_of(axes, ndim(m))
    for _ in range(static(k, "k") % 4):
        m = swapaxes(flip(m, second), first, second)
    return m


@implements(np.tile)
def tile(A: Any, reps: Any) -> Tracer:
    if holds_tracer(reps):
        return apply_dynamic(graph.DynTileOp.of(), A, shape_operand(reps))
    return apply(graph.TileOp.of(reps=listed(reps)), A)


@implements(np.repeat)
def repeat(a: Any, repeats: Any, axis: Any = None) -> Tracer:
    x = ravel(a) if axis is None else as_tracer(a)
    axis = 0 if axis is None else axis_of(axis, x.ndim)
    if not holds_tracer(repeats) and np.size(repeats) == 1:
        return apply(graph.RepeatOp.of(repeats=np.asarray(repeats).item(), axis=axis), x)
    if ndim(repeats) == 0:
        return x[along(axis, arange(x.shape[axis] * repeats) // repeats)]
    if not holds_tracer(repeats) and isinstance(x.shape[axis], int) and len(repeats) == x.shape[axis]:
        return x[along(axis, np.repeat(np.arange(len(repeats)), repeats))]
    counts = broadcast_to(repeats, x.shape[axis])
    require(counts >= 0, "a number of repeats is negative")
    total = counts.sum() if holds_tracer(repeats) or len(repeats) == 1 else int(np.sum(repeats))
    return x[along(axis, np.searchsorted(np.cumsum(counts), arange(total), "right"))]


@implements(np.diagonal)
def diagonal(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tracer:
    return as_tracer(a).viewed(lambda base: apply(graph.DiagonalOp.of(offset=offset, axis1=axis1, axis2=axis2), base))


@implements(np.lib.stride_tricks.sliding_window_view)
def sliding_window_view(x: Any, window_shape: Any, axis: Any = None, *, writeable: bool = False) -> Tracer:
    """It is read-only in any case."""
    windows = [static(n, "a window's extent") for n in listed(window_shape)]
    axes = range(ndim(x)) if axis is None else [axis_of(i, ndim(x)) for i in listed(axis)]
    tsr.require(len(windows) == len(axes), "expected {} window extents, found {}", len(axes), len(windows))

    def read(base: Tracer) -> Tracer:
        for i, window in zip(axes, windows):
            slid = apply(graph.SlidingWindowOp.of(axis=-1, window_shape=window, strides=1), moveaxis(base, i, -1))
            base = moveaxis(slid, -2, i)
        return base

    return as_tracer(x).viewed(read)
