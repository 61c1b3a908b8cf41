"""Sampling between pixels. Where the sizes are static, NumPy works out the positions and weights while tracing."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from .....dialects.core.elements import is_floating
from .....dialects.core.errors import Unsupported
from .....dialects.core.types import F32, F64, I64, DType
from .... import nn
from ....nn.sampling import pixel_weight
from ....numpy.common import along, axes_of
from ....numpy.creation import arange
from ....numpy.typing import Integer, Scalar, Tensor
from ....tracing.tracer import Tracer, as_tracer
from ..extents import Listed, NeedsConstant, entries, extent, known
from ..registry import choice, operator

RADII = {"linear": 1, "cubic": 2}
TIE = 1e-6
"""To ONNX Runtime, a position this close to half way between two pixels is half way."""
ROUNDINGS = {
    "round_prefer_floor": lambda x: np.ceil(x.astype(F64) - 0.5 - TIE),
    "round_prefer_ceil": lambda x: np.floor(x.astype(F64) + 0.5 + TIE),
    "floor": np.floor,
    "ceil": np.ceil,
}


def _single(number: Scalar) -> Any:
    """ONNX Runtime works out sizes and nearest pixels in f32. There 10 * 0.7 is 7, and in f64 it is 6.9999999."""
    return number.astype(F32) if isinstance(number, Tracer) else np.float32(number)


def _truncated(number: Scalar) -> Integer:
    return extent(number.astype(I64)) if isinstance(number, Tracer) else int(number)


def _scaled(n: Integer, scale: float) -> Integer:
    return n if scale == 1 else _truncated(_single(n) * scale)


def _steps(count: Integer, dtype: DType) -> Tensor:
    return np.arange(count, dtype=dtype) if isinstance(count, int) else arange(count, dtype=dtype)


class Change(NamedTuple):
    """What happens to one axis. `roi` is the part of it that is sampled."""

    axis: int
    extent: Integer
    scale: Scalar
    roi: tuple[float, float] = (0, 1)


@dataclass
class Filter:
    """How `Resize` samples an axis."""

    mode: str = "nearest"
    coordinate_transformation_mode: str = "half_pixel"
    nearest_mode: str = "round_prefer_floor"
    cubic_coeff_a: float = -0.75
    exclude_outside: int = 0
    extrapolation_value: float = 0.0
    antialias: int = 0

    def positions(self, n: Integer, count: Integer, scale: Scalar, roi: tuple[float, float]) -> Tensor:
        """Where in an axis of extent `n` each of the `count` results lies."""
        dtype = F32 if self.mode == "nearest" else F64
        i = _steps(count, dtype)
        if self.mode == "nearest":
            n, count, scale = map(_single, (n, count, scale))
        exact, (start, end) = scale * n, roi
        gaps, centred = np.maximum(count - 1, 1), (i + 0.5) / scale - 0.5
        formulas = {
            "half_pixel": lambda: centred,
            "half_pixel_symmetric": lambda: (
                n / 2 * (1 - count / exact) + ((i.astype(F64) + 0.5) / scale) - 0.5
            ).astype(dtype),
            "pytorch_half_pixel": lambda: np.where(count > 1, centred, 0),
            "tf_half_pixel_for_nn": lambda: centred + 0.5,
            "align_corners": lambda: i * (n - 1) / gaps,
            "asymmetric": lambda: i / scale,
            "tf_crop_and_resize": lambda: (
                np.where(count > 1, start + i * (end - start) / gaps, (start + end) / 2) * (n - 1)
            ),
        }
        return choice("coordinate_transformation_mode", self.coordinate_transformation_mode, formulas)()

    def taps(self, position: Tensor, n: Integer, scale: Scalar) -> list[tuple[Tensor, Tensor]]:
        """Indices, and weights that add up to one."""
        if self.antialias and isinstance(scale, Tracer):
            raise NeedsConstant("antialias needs static sizes")
        radius, squeeze = choice("mode", self.mode, RADII), min(scale, 1) if self.antialias else 1
        reach = math.ceil(radius / squeeze)
        indices = [np.floor(position) + offset for offset in range(1 - reach, reach + 1)]
        weights = [pixel_weight((i - position) * squeeze, radius, self.cubic_coeff_a) for i in indices]
        if self.exclude_outside:
            weights = [np.where((i >= 0) & (i < n), w, 0) for i, w in zip(indices, weights)]
        total = sum(weights)
        return [(i, w / np.where(total == 0, 1, total)) for i, w in zip(indices, weights)]

    def resample(self, x: Tensor, axis: int, position: Tensor, scale: Scalar) -> Tensor:
        n, spread = x.shape[axis], (..., *[None] * (x.ndim - 1 - axis))

        def at(index: Tensor) -> Tensor:
            return x[along(axis, np.minimum(np.maximum(index.astype(I64), 0), n - 1))]

        if self.mode == "nearest":
            y = at(choice("nearest_mode", self.nearest_mode, ROUNDINGS)(position))
        elif not is_floating(x.dtype):
            raise Unsupported("interpolating integers is not supported")
        else:
            y = reduce(np.add, (at(i) * w.astype(x.dtype)[spread] for i, w in self.taps(position, n, scale)))
        if self.coordinate_transformation_mode != "tf_crop_and_resize":
            return y
        return np.where(((position < 0) | (position > n - 1))[spread], x.dtype.type(self.extrapolation_value), y)

    def resized(self, x: Tensor, changes: Sequence[Change]) -> Tensor:
        """If the scales are too near to 1 to change any extent, ONNX Runtime copies the image."""
        near = all(not isinstance(c.scale, Tracer) and 1 < c.scale < 2 and c.roi == (0, 1) for c in changes)
        copies = near and reduce(np.logical_and, (c.extent == x.shape[c.axis] for c in changes), True)
        for axis, count, scale, roi in changes:
            position = self.positions(x.shape[axis], count, scale, roi)
            if isinstance(copies, Tracer) or copies:
                position = np.where(copies, _steps(count, position.dtype), position)
            x = self.resample(x, axis, position, scale)
        return x


@operator("Resize", settings=[1, 2], groups={"filter": Filter})
def resize(
    x: Tensor,
    roi: Tensor | None = None,
    scales: Tensor | Sequence[float] | None = None,
    sizes: Tensor | None = None,
    *,
    axes: Listed | None = None,
    keep_aspect_ratio_policy: str = "stretch",
    filter: Filter,
    opset: int,
) -> Tensor:
    if opset < 11:
        return upsample(x, roi, mode=filter.mode)
    axes, crops = axes_of(axes, x.ndim), filter.coordinate_transformation_mode == "tf_crop_and_resize"
    before = [x.shape[axis] for axis in axes]
    bounds = known(roi, "the region") if crops else [0.0] * len(axes) + [1.0] * len(axes)
    if sizes is None:
        factors = known(scales, "the scales")
        counts = [_scaled(n, factor) for n, factor in zip(before, factors, strict=True)]
    else:
        counts = entries(sizes)
        factors = [1 if _same(count, n) else count / n for count, n in zip(counts, before, strict=True)]
        if keep_aspect_ratio_policy != "stretch":
            policies = {"not_larger": np.minimum, "not_smaller": np.maximum}
            factors = [reduce(choice("policy", keep_aspect_ratio_policy, policies), factors)] * len(axes)
            counts = [_truncated(n * factor + 0.5) for n, factor in zip(before, factors)]
    changes = map(Change, axes, counts, factors, zip(bounds, bounds[len(axes) :]))
    return filter.resized(x, [c for c in changes if isinstance(c.scale, Tracer) or (c.scale, *c.roi) != (1, 0, 1)])


def _same(m: Integer, n: Integer) -> bool:
    return as_tracer(m).value is as_tracer(n).value


@operator("Upsample", settings=[1])
def upsample(x: Tensor, scales: Tensor | Sequence[float] | None, *, mode: str = "nearest") -> Tensor:
    factors = known(scales, "the scales")
    changes = [Change(axis, _scaled(x.shape[axis], factor), factor) for axis, factor in enumerate(factors)]
    for rounding, grows in ("floor", True), ("ceil", False):
        chosen = [c for c in changes if c.scale != 1 and (c.scale > 1) == grows]
        x = Filter(mode, "asymmetric", rounding).resized(x, chosen)
    return x


@operator("GridSample")
def grid_sample(
    x: Tensor, points: Tensor, *, align_corners: int = 0, mode: str = "linear", padding_mode: str = "zeros"
) -> Tensor:
    modes = {"nearest": "nearest", "linear": "bilinear", "cubic": "bicubic"}
    sampled = nn.grid_sample(
        x, points, choice("mode", mode.removeprefix("bi"), modes), padding_mode, bool(align_corners)
    )
    return sampled.astype(x.dtype)
