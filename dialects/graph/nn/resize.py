"""Resizing images, one axis after another: each output is a weighted sum of a few gathered neighbours."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from ... import tensor as tsr
from ...core.settings import Flag, Float, Floats, Ints, Text
from ...core.types import F64, I64
from ...core.value import Extent, Operand, Val
from .layout import Spatial, along, take

COORDINATE_MODES = "half_pixel", "align_corners", "asymmetric"
CUBIC_SLOPE = -0.75


def _cubic_weights(t: Val) -> dict[int, Val]:
    def near(d: Val) -> Val:
        return (d * (CUBIC_SLOPE + 2) - (CUBIC_SLOPE + 3)) * d * d + 1

    def far(d: Val) -> Val:
        return (((d - 5) * d + 8) * d - 4) * CUBIC_SLOPE

    return {-1: far(t + 1), 0: near(t), 1: near(1 - t), 2: far(2 - t)}


def _resample(x: Val, axis: int, count: Extent, method: str, mode: str, scale: float | None) -> Val:
    b, n = x.builder, x.shape[axis]
    tsr.require((n > 0) & (count > 0), "cannot resize an axis of extent {} to {}", n, count)
    if method == "linear" and count == n:  # a weight of zero would turn an infinite neighbour into NaN
        return x
    i, before, after = tsr.iota(b, [count]).astype(F64), b.scalar(n, F64), b.scalar(count, F64)
    centre = 0.5 if mode == "half_pixel" else 0.0
    # Multiplying before dividing keeps a position exact when it is whole.
    if mode == "align_corners":
        position = i * (before - 1) / tsr.maximum(after - 1, 1)
    else:
        position = ((i + centre) * before / after if scale is None else (i + centre) / scale) - centre
        if method == "linear" and scale is not None:  # as in PyTorch, an axis that keeps its extent is copied
            position = tsr.select(tsr.eq(before, after), i, position)

    def neighbour(index: Val) -> Val:
        return take(x, axis, tsr.minimum(tsr.maximum(index.astype(I64), 0), n - 1))

    if method == "nearest_neighbor":
        return neighbour(tsr.floor(position if mode == "asymmetric" else position + 0.5))
    left = tsr.floor(position)
    t = (position - left).astype(tsr.require_kind("f", x))
    weights = {0: 1 - t, 1: t} if method == "linear" else _cubic_weights(t)
    neighbours = [neighbour(left + offset) for offset in weights]
    return reduce(tsr.add, (values * along(w, axis, values) for values, w in zip(neighbours, weights.values())))


class Resampling(Spatial):
    layout = Text("")

    def resampled(self, x: Val, size: Sequence[Extent], method: str, mode: str, scales: Sequence[float] = ()) -> Val:
        x = self.from_layout(x, self.layout)
        tsr.require(len(size) == self.rank, "expected {} extents, found {}", self.rank, size)
        for axis, count in enumerate(size):
            x = _resample(x, axis + 2, count, method, mode, scales[axis] if scales else None)
        return self.to_layout(x, self.layout)

    def scaled(self, x: Val, scales: Sequence[Operand]) -> list[Extent]:
        """The extents of space times the scales, rounded as Relay does."""
        b, space = x.builder, self.from_layout(x, self.layout).shape[2:]
        exact = (b.scalar(n, F64) * b.scalar(scale, F64) for n, scale in zip(space, scales))
        return [tsr.extent(tsr.floor(n + 0.5).astype(I64)) for n in exact]


class Resizing(Resampling):
    method = Text("linear", ["nearest_neighbor", "linear", "cubic"])
    coordinate_transformation_mode = Text("half_pixel", COORDINATE_MODES)


class Resize(Resizing):
    size, scales = Ints(()), Floats(())

    def expand(self, x: Val) -> Val:
        tsr.require(bool(self.size) != bool(self.scales), "expected either 'size' or 'scales'")
        if self.size:
            size = self.per_axis("size", self.size)
        else:
            tsr.require(len(self.scales) == self.rank, "expected {} scales, found {}", self.rank, self.scales)
            space = zip(self.from_layout(x, self.layout).shape[2:], self.scales)
            size = [tsr.extent((x.builder.scalar(n, F64) * scale).astype(I64)) for n, scale in space]
        return self.resampled(x, size, self.method, self.coordinate_transformation_mode, self.scales)


class Resize1dOp(Resize):
    """`resize2d` along one axis."""

    name, rank = "graph.resize1d", 1


class Resize2dOp(Resize):
    """Interpolates to `size`, or by `scales` to extents rounded down. Beyond its border the image repeats its edge."""

    name, rank = "graph.resize2d", 2


class Resize3dOp(Resize):
    """`resize2d` along three axes."""

    name, rank = "graph.resize3d", 3


class DynResize2dOp(Resizing):
    """`resize2d` to a size that is an operand."""

    name, rank = "graph.dyn_resize2d", 2

    def expand(self, x: Val, size: Val) -> Val:
        return self.resampled(x, tsr.from_vector(size), self.method, self.coordinate_transformation_mode)


class Upsampling2d(Resampling):
    rank = 2
    method = Text("nearest_neighbor", ["nearest_neighbor", "bilinear", "bicubic"])
    align_corners = Flag(False)

    def upsampled(self, x: Val, *scales: Operand) -> Val:
        mode = "align_corners" if self.align_corners else "asymmetric"
        return self.resampled(x, self.scaled(x, scales), self.method.removeprefix("bi"), mode)


class UpsamplingOp(Upsampling2d):
    """`resize2d` to the extents times `scale_h` and `scale_w`, rounded to the nearest."""

    name = "graph.upsampling"
    scale_h, scale_w = Float(1.0), Float(1.0)

    def expand(self, x: Val) -> Val:
        return self.upsampled(x, self.scale_h, self.scale_w)


class DynUpsamplingOp(Upsampling2d):
    """`upsampling` by scales that are scalar operands."""

    name = "graph.dyn_upsampling"

    def expand(self, x: Val, scale_h: Val, scale_w: Val) -> Val:
        return self.upsampled(x, scale_h, scale_w)


class Upsampling3d(Resampling):
    rank = 3
    method = Text("nearest_neighbor", ["nearest_neighbor", "trilinear"])
    coordinate_transformation_mode = Text("half_pixel", COORDINATE_MODES)

    def upsampled(self, x: Val, *scales: Operand) -> Val:
        method = self.method.removeprefix("tri")
        return self.resampled(x, self.scaled(x, scales), method, self.coordinate_transformation_mode)


class Upsampling3dOp(Upsampling3d):
    """`upsampling` along three axes."""

    name = "graph.upsampling3d"
    scale_d, scale_h, scale_w = Float(1.0), Float(1.0), Float(1.0)

    def expand(self, x: Val) -> Val:
        return self.upsampled(x, self.scale_d, self.scale_h, self.scale_w)


class DynUpsampling3dOp(Upsampling3d):
    """`upsampling3d` by scales that are scalar operands."""

    name = "graph.dyn_upsampling3d"

    def expand(self, x: Val, scale_d: Val, scale_h: Val, scale_w: Val) -> Val:
        return self.upsampled(x, scale_d, scale_h, scale_w)
