"""Convolution and its two adjoints, in any number of dimensions. Each one's gradients are the other two.

Images are [batch, channels, *space] and weights are [filters, channels / groups, *taps].
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ..core.access import AnyShape, Factor, Measured, Products, SumOfProducts
from ..core.errors import BadValue
from ..core.lanes import Batch, Lanes, any_batched
from ..core.operators import Cotangents, Primitive
from ..core.settings import Int, Ints
from ..core.types import Array, DType
from ..core.value import Extent, Shape, Val
from .affine import Affine, indices
from .elementwise import equal, require_kind, same_shape
from .extents import require
from .shapes import reshape
from .views import Shaped, checked_shape


class Convolving(Primitive, SumOfProducts):
    """The geometry that the three share. `padding` lists the low side of every axis, then the high sides."""

    strides, padding, dilation = Ints(), Ints(), Ints()
    groups = Int(1)
    computes = True
    loops_over_lanes = True
    """It does where each lane has a weight of its own, or gets one."""

    @property
    def geometry(self) -> dict[str, Any]:
        return {"strides": self.strides, "padding": self.padding, "dilation": self.dilation, "groups": self.groups}

    @property
    def low(self) -> tuple[int, ...]:
        return self.padding[: len(self.strides)]

    @property
    def high(self) -> tuple[int, ...]:
        return self.padding[len(self.strides) :]

    def _room(self, image: AnyShape, weight: AnyShape) -> AnyShape:
        """How far the window can slide along each axis."""
        axes = zip(image[2:], weight[2:], self.low, self.high, self.dilation)
        return tuple(n + (low + high) - ((taps - 1) * gap + 1) for n, taps, low, high, gap in axes)

    def output_shape(self, image: AnyShape, weight: AnyShape) -> AnyShape:
        return image[0], weight[0], *(room // s + 1 for room, s in zip(self._room(image, weight), self.strides))

    def require_fit(self, image: Shape, weight: Shape) -> None:
        rank = len(self.strides)
        if len(self.dilation) != rank or len(self.padding) != 2 * rank or not rank:
            raise BadValue(f"expected {rank} dilations and {2 * rank} paddings to go with {rank} strides")
        if min(*self.strides, *self.dilation, self.groups) < 1 or min(self.padding) < 0:
            raise BadValue("strides, dilation and groups must be positive, and padding not negative")
        message = "expected an input and a weight of rank {}, found the shapes {} and {}"
        require(len(image) == len(weight) == rank + 2, message, rank + 2, image, weight)
        expected = weight[1] * self.groups
        require(equal(image[1], expected), "the input has {} channels, but the weight expects {}", image[1], expected)
        require(equal(weight[0] % self.groups, 0), "{} filters do not divide into {} groups", weight[0], self.groups)
        for room, taps in zip(self._room(image, weight), weight[2:]):
            require((room >= 0) & (taps >= 1), "the kernel {} does not fit the padded input {}", weight[2:], image[2:])

    def _products(self, weight: AnyShape, output: AnyShape, roles: str) -> Products:
        """`roles` names the left factor, the right one and the result: x is the image, w the weight, y the output."""
        rank = len(self.strides)
        space = "dhw"[-rank:] if rank <= 3 else [f"x{axis}" for axis in range(rank)]
        pixels, taps = ([prefix + axis for axis in space] for prefix in "ok")
        filters, channels = weight[0] // self.groups, weight[1]
        extents = {"n": output[0], "g": self.groups, "f": filters, "c": channels}
        extents |= dict(zip(pixels + taps, output[2:] + weight[2:]))
        uses = {"x": ["n", "g", "c", *pixels, *taps], "w": ["g", "f", "c", *taps], "y": ["n", "g", "f", *pixels]}
        loops = {name: extents[name] for name in [*uses[roles[2]], *extents] if name != "g" or self.groups > 1}
        at = {"g": Affine(), **dict(zip(loops, indices(len(loops))))}
        axes = zip(pixels, self.strides, taps, self.dilation, self.low)
        window = [at[pixel] * stride + at[tap] * gap - low for pixel, stride, tap, gap, low in axes]
        padded = [2 + axis for axis in range(rank) if self.low[axis] or self.high[axis]]
        filter = at["g"] * filters + at["f"]
        factors = {
            "x": Factor([at["n"], at["g"] * channels + at["c"], *window], padded),
            "w": Factor([filter, at["c"], *(at[tap] for tap in taps)]),
            "y": Factor([at["n"], filter, *(at[pixel] for pixel in pixels)]),
        }
        return Products(loops, *(factors[role] for role in roles))

    def _taps(self, weight: Sequence[int], output: Sequence[int]) -> Iterator[tuple[tuple[Any, ...], tuple[Any, ...]]]:
        """For each tap, its index in the weight and the slice of the padded image that it meets."""
        for tap in np.ndindex(*weight[2:]):
            spans = zip(tap, self.dilation, self.strides, output[2:])
            yield (..., *tap), (..., *(slice(t * gap, t * gap + (n - 1) * s + 1, s) for t, gap, s, n in spans))

    def _padded(self, image: Array) -> Array:
        return np.pad(image, [(0, 0), (0, 0), *zip(self.low, self.high)])

    def _grouped(self, x: Array, axis: int) -> Array:
        return x.reshape(*x.shape[:axis], self.groups, x.shape[axis] // self.groups, *x.shape[axis + 1 :])


class ConvOp(Convolving):
    """Cross-correlation, as in every framework."""

    name = "tsr.conv"

    def infer(self, x: Val, w: Val) -> DType:
        self.require_fit(x.shape, w.shape)
        return require_kind("f", x, w)

    def shapes(self, x: Measured, w: Measured) -> list[AnyShape]:
        return [self.output_shape(x.shape, w.shape)]

    def products(self, x: Measured, w: Measured) -> Products:
        return self._products(w.shape, self.output_shape(x.shape, w.shape), "xwy")

    def evaluate(self, x: Array, w: Array) -> Array:
        y = np.zeros(self.output_shape(x.shape, w.shape))
        image, weight = self._grouped(self._padded(x), 1), self._grouped(w, 0)
        for tap, window in self._taps(w.shape, y.shape):
            y += np.einsum("ngc...,gkc->ngk...", image[window], weight[tap], optimize=True).reshape(y.shape)
        return y

    def vjp(self, g: Val, y: Val, x: Val, w: Val) -> Cotangents:
        return ConvInputGradOp.like(self, g, w, x.shape), ConvWeightGradOp.like(self, x, g, w.shape)

    def batch(self, size: Extent, x: Lanes, w: Lanes) -> Batch:
        return None if w.batched else _as_one_batch(x, size, lambda images: self(images, w.value))


def _as_one_batch(x: Lanes, size: Extent, convolve: Callable[[Val], Val]) -> Val:
    y = convolve(reshape(x.value, (size * x.shape[0], *x.shape[1:])))
    return reshape(y, (size, x.shape[0], *y.shape[1:]))


class Adjoint(Convolving, Shaped):
    """An adjoint takes the shape of its result, since a stride hides it."""

    @classmethod
    def like(cls, other: Convolving, a: Val, b: Val, shape: Sequence[Extent]) -> Val:
        static, numbers = cls.encode(shape)
        return cls.of(**other.geometry, shape=static)(a, b, *numbers)

    def fold(self, a: Val, b: Val, *numbers: Val) -> Val | None:
        return self.like(self, a, b, self.decode(numbers)) if any(n.known is not None for n in numbers) else None


class ConvInputGradOp(Adjoint):
    """The adjoint in the image: a transposed convolution."""

    name, collides = "tsr.conv_input_grad", True

    def infer(self, dy: Val, w: Val, *numbers: Val) -> DType:
        self.require_fit(shape := checked_shape(self.decode(numbers)), w.shape)
        same_shape(self.output_shape(shape, w.shape), dy.shape, "expected an input of the shape {}, found {}")
        return require_kind("f", dy, w)

    def products(self, dy: Measured, w: Measured, *numbers: Measured) -> Products:
        return self._products(w.shape, dy.shape, "ywx")

    def evaluate(self, dy: Array, w: Array, *numbers: Array) -> Array:
        shape = self.decode(numbers)
        dx = self._padded(np.zeros(shape))
        image, output, weight = self._grouped(dx, 1), self._grouped(dy, 1), self._grouped(w, 0)
        for tap, window in self._taps(w.shape, dy.shape):
            image[window] += np.einsum("ngk...,gkc->ngc...", output, weight[tap], optimize=True)
        image = image.reshape(dx.shape)
        return image[(..., *(slice(low, low + n) for low, n in zip(self.low, shape[2:])))]

    def vjp(self, g: Val, y: Val, dy: Val, w: Val, *numbers: Val) -> Cotangents:
        return ConvOp.of(**self.geometry)(g, w), ConvWeightGradOp.like(self, g, dy, w.shape)

    def batch(self, size: Extent, dy: Lanes, w: Lanes, *numbers: Lanes) -> Batch:
        if any_batched(w, *numbers):
            return None
        return _as_one_batch(dy, size, lambda g: self.like(self, g, w.value, (g.shape[0], *self.decode(numbers)[1:])))


class ConvWeightGradOp(Adjoint):
    """The adjoint in the weight."""

    name = "tsr.conv_weight_grad"

    def infer(self, x: Val, dy: Val, *numbers: Val) -> DType:
        self.require_fit(x.shape, shape := checked_shape(self.decode(numbers)))
        same_shape(self.output_shape(x.shape, shape), dy.shape, "expected a cotangent of the shape {}, found {}")
        return require_kind("f", x, dy)

    def products(self, x: Measured, dy: Measured, *numbers: Measured) -> Products:
        return self._products(self.decode(numbers), dy.shape, "xyw")

    def evaluate(self, x: Array, dy: Array, *numbers: Array) -> Array:
        dw = np.zeros(self.decode(numbers))
        image, output = self._grouped(self._padded(x), 1), self._grouped(dy, 1)
        space = "tuvwxyz"[: x.ndim - 2]
        for tap, window in self._taps(dw.shape, dy.shape):
            products = np.einsum(f"ngc{space},ngk{space}->gkc", image[window], output, optimize=True)
            dw[tap] = products.reshape(dw.shape[:2])
        return dw

    def vjp(self, g: Val, y: Val, x: Val, dy: Val, *numbers: Val) -> Cotangents:
        return ConvInputGradOp.like(self, dy, g, x.shape), ConvOp.of(**self.geometry)(x, g)
