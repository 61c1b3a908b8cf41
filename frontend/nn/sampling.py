"""Reading an image between its pixels."""

from __future__ import annotations

import itertools
from functools import reduce

import numpy as np

from ...dialects import tensor as tsr
from ...dialects.core.elements import element_of
from ...dialects.core.types import F64, I64
from ..numpy.creation import arange, index_grid
from ..numpy.shapes import moveaxis
from ..numpy.typing import Integer, Scalar, Tensor
from ..tracing.tracer import as_tracer, traceable
from .arguments import floats, one_of

RADII = {"nearest": 0, "bilinear": 1, "bicubic": 2}


def pixel_weight(distance: Tensor, radius: int, a: float = -0.75) -> Tensor:
    """A triangle for the radius 1, and for 2 Keys's cubic, whose slope at the distance 1 is `a`."""
    d = abs(distance)
    if radius == 1:
        return np.maximum(1 - d, 0)
    return np.where(d <= 1, ((a + 2) * d - (a + 3)) * d * d + 1, np.where(d < 2, (((d - 5) * d + 8) * d - 4) * a, 0))


def antialiased(x: Tensor, axis: int, count: Integer, step: Tensor | float, radius: int) -> Tensor:
    """`count` samples that lie `step` pixels apart. Where that is more than one, the filter is widened to match."""
    distances = arange(x.shape[axis], dtype=F64)[:, None] + 0.5 - (arange(count, dtype=F64) + 0.5) * step
    weights = pixel_weight(distances / np.maximum(step, 1), radius, a=-0.5)
    return moveaxis(np.dot(moveaxis(x, axis, -1), (weights / weights.sum(0)).astype(x.dtype)), -1, axis)


def _reflected(position: Tensor, low: Scalar, high: Scalar) -> Tensor:
    span = as_tracer(high - low, position.dtype)
    return high - abs((position - low) % np.where(span > 0, 2 * span, 1) - span) * (span > 0)


def _taps(coordinate: Tensor, n: Integer, radius: int, padding: str, margin: float) -> list[tuple[Tensor, ...]]:
    """For each pixel that a sample reads along one axis: its index, its weight, and whether it lies in the image."""

    def inside(position: Tensor) -> Tensor:
        """On an edge the slope is 0. A NaN goes to the first pixel."""
        position = _reflected(position, -margin, n - 1 + margin) if padding == "reflection" else position
        return np.where(position >= n - 1, n - 1, np.where(position > 0, position, 0))

    position = (coordinate + 1) * ((n - 1) / 2 + margin) - margin
    if padding != "zeros" and radius < 2:
        position = inside(position)
    indices = [np.floor(position) + offset for offset in range(1 - radius, radius + 1)] or [np.rint(position)]
    if radius == 1:  # on a pixel, the slope is that towards the next
        weights = [indices[1] - position, position - indices[0]]
    else:
        weights = [pixel_weight(i - position, radius) if radius else np.ones_like(i) for i in indices]
    return [(inside(i).astype(I64), weight, (i >= 0) & (i < n)) for i, weight in zip(indices, weights)]


@traceable
def grid_sample(
    input: Tensor, grid: Tensor, mode: str = "bilinear", padding_mode: str = "zeros", align_corners: bool | None = None
) -> Tensor:
    """Samples each image at the points of its grid. A point is (x, y) or (x, y, z), from -1 to 1 across the image."""
    one_of("mode", mode, *RADII)
    one_of("padding_mode", padding_mode, "zeros", "border", "reflection")
    x, points = floats(input, grid)
    tsr.require(x.ndim == points.ndim > 2, "cannot sample {} at the grid {}", x.value.type, points.value.type)
    wanted = x.value.shape[0], *points.value.shape[1:-1], x.ndim - 2
    tsr.same_shape(wanted, points.value.shape, "expected a grid of the shape {}, found {}")
    points, margin = as_tracer(points, element_of(x.dtype).compute), 0.0 if align_corners else 0.5
    lines = [_taps(points[..., -1 - i], n, RADII[mode], padding_mode, margin) for i, n in enumerate(x.shape[2:])]
    batch, pixels, terms = index_grid(points.shape[:-1])[0], moveaxis(x, 1, -1), []
    for corner in itertools.product(*lines):
        indices, weights, are_inside = zip(*corner)
        pixel = pixels[batch, *indices]
        if padding_mode == "zeros":
            pixel = np.where(reduce(np.logical_and, are_inside)[..., None], pixel, 0)
        terms.append(pixel * reduce(np.multiply, weights)[..., None])
    return moveaxis(sum(terms[1:], terms[0]), -1, 1).astype(x.dtype)
