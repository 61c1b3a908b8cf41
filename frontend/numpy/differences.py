"""Differences between neighbours, and the trapezoid rule."""

from __future__ import annotations

import numpy as np

from ...dialects import tensor as tsr
from ...dialects.core.errors import BadType, BadValue
from ...dialects.core.types import BOOL
from ..tracing.tracer import Tracer, as_tracer, implements
from .common import along, axes_of, axis_of, floating, only, static
from .shapes import moveaxis
from .typing import ArrayLike, Axes, Tensor


@implements(np.diff)
def diff(
    a: ArrayLike, n: int = 1, axis: int = -1, prepend: ArrayLike | None = None, append: ArrayLike | None = None
) -> Tensor:
    x = as_tracer(a)
    axis = axis_of(axis, x.ndim)
    if static(n, "the order") < 0:
        raise BadValue(f"the order cannot be negative, but is {n}")
    if n and (prepend is not None or append is not None):
        parts = [as_tracer(part) for part in (prepend, x, append) if part is not None]
        x = np.concatenate([p if p.ndim else np.broadcast_to(p, tsr.replaced(x.shape, axis, 1)) for p in parts], axis)
    for _ in range(n):
        later, earlier = x[along(axis, slice(1, None))], x[along(axis, slice(-1))]
        x = later ^ earlier if x.dtype == BOOL else later - earlier
    return x


def _slopes_along(x: Tracer, axis: int, spacing: ArrayLike, edge_order: int) -> Tensor:
    """Each is that of the parabola through a point and its neighbours, or at an edge of order 1 that of a line."""

    def part(y: Tensor, start: int | None, stop: int | None) -> Tensor:
        return y[along(axis, slice(start, stop))] if y.ndim else y

    shape, steps = x.value.shape, floating(spacing)
    tsr.require(shape[axis] > edge_order, "axis {} of the shape {} is too short", axis, shape)
    if steps.ndim:
        tsr.same_shape(steps.value.shape, shape[axis : axis + 1], "the coordinates have the shape {}, and not {}")
        steps = diff(steps)[tuple(slice(None) if i == axis else None for i in range(x.ndim))]
    steps = as_tracer(steps, x.real.dtype)
    chords, before, after = diff(x, 1, axis) / steps, part(steps, None, -1), part(steps, 1, None)
    first, last = part(chords, None, 1), part(chords, -1, None)
    if steps.ndim:
        inner = (part(chords, None, -1) * after + part(chords, 1, None) * before) / (before + after)
    else:
        inner = (part(x, 2, None) - part(x, None, -2)) / (2 * steps)
    if edge_order == 2:  # a parabola's chord has the mean of the slopes at its ends
        first, last = 2 * first - part(inner, None, 1), 2 * last - part(inner, -1, None)
    return np.concatenate([first, inner, last], axis)


@implements(np.gradient)
def gradient(f: ArrayLike, *spacings: ArrayLike, axis: Axes = None, edge_order: int = 1) -> Tensor | tuple[Tensor, ...]:
    only("edge_order", edge_order, 1, 2)
    x, steps = floating(f), list(spacings or [1.0])
    axes = axes_of(axis, x.ndim)
    if len(steps) == 1 and not as_tracer(steps[0]).ndim:
        steps *= len(axes)
    if len(steps) != len(axes):
        raise BadType(f"expected one spacing, or one for each of {len(axes)} axes")
    slopes = tuple(_slopes_along(x, i, step, edge_order) for i, step in zip(axes, steps))
    return slopes[0] if len(slopes) == 1 else slopes


@implements(np.trapezoid)
def trapezoid(y: ArrayLike, x: ArrayLike | None = None, dx: Tensor | float = 1.0, axis: int = -1) -> Tensor:
    y = moveaxis(y, axis, -1)
    if x is not None:
        x = as_tracer(x)
        dx = diff(x if x.ndim == 1 else moveaxis(x, axis, -1))
    return np.sum(dx * (y[..., 1:] + y[..., :-1]) / 2.0, -1)
