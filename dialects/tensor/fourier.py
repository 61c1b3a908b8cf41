"""The short Fourier transform of which `graph.fft` and its kin are made."""

from __future__ import annotations

import math

import numpy as np

from .. import tensor as tsr
from ..core.access import AnyExtent, AnyShape, Measured
from ..core.elements import F32, F64
from ..core.lanes import Batch, Lanes
from ..core.operators import Cotangents, Routine
from ..core.settings import Int
from ..core.types import Array, DType, estimate
from ..core.value import Extent, Val


def known_roots(exponents: Array, n: int) -> Array:
    """`exp(-2πi * exponents / n)`, rounded once, and exact on the axes."""
    quarters = (8 * exponents + n) // (2 * n)
    angles = (4 * exponents - quarters * n).astype(np.longdouble) / n * np.arctan2(np.longdouble(1), 0)
    return np.exp(-1j * angles).astype(complex) * np.array([1, -1j, -1, 1j])[quarters % 4]


def computed_roots(exponents: Val, n: Extent, dtype: DType) -> tuple[Val, Val]:
    """The two parts of the same, for exponents from 0 to `n`."""
    nearest = tsr.select(2 * exponents > n, exponents - n, exponents).astype(F64)
    angles = nearest / exponents.builder.scalar(n, F64) * (-2 * math.pi)
    return tsr.cos(angles).astype(dtype), tsr.sin(angles).astype(dtype)


class DftOp(Routine):
    """The two parts of `np.fft.fft(re + 1j * im)` along `axis`. It is slow for a length with a large prime factor."""

    name = "tsr.dft"
    axis = Int()

    def infer(self, re: Val, im: Val) -> tuple[DType, DType]:
        shape, dtype = tsr.same_shape(re.shape, im.shape), tsr.require_kind("f", re, im)
        tsr.require(0 <= self.axis < re.ndim, "axis {} is out of range for rank {}", self.axis, re.ndim)
        tsr.require(shape[self.axis] > 0, "cannot transform the empty axis {} of the shape {}", self.axis, shape)
        tsr.require(dtype in (F32, F64), "expected f32 or f64, found {}", dtype)
        return dtype, dtype

    def shapes(self, re: Measured, im: Measured) -> list[AnyShape]:
        return [tsr.best_known(re.shape, im.shape)] * 2

    def flops(self, re: Measured, im: Measured) -> AnyExtent:
        return 5 * estimate(re.shape[self.axis]).bit_length() * math.prod(re.shape)

    def evaluate(self, re: Array, im: Array) -> tuple[Array, Array]:
        z = np.fft.fft(np.stack([re, im], -1).astype(F64, order="C").view(complex)[..., 0], axis=self.axis)
        return z.real, z.imag

    def vjp(self, g: tuple[Val, Val], y: tuple[Val, Val], re: Val, im: Val) -> Cotangents:
        return re.builder.apply(self, g[::-1])[::-1]

    def batch(self, size: Extent, re: Lanes, im: Lanes) -> Batch:
        return re.value.builder.apply(self.of(axis=self.axis + 1), [re.stacked(size), im.stacked(size)])

    def plain(self, re: Val, im: Val) -> tuple[Val, Val]:
        """The sums that define it, which take O(n²)."""
        n = re.shape[self.axis]
        j = tsr.iota(re.builder, [n])
        roots = computed_roots(j, n, re.dtype)

        def frequency(k: Val) -> list[Val]:
            cos, sin = (tsr.spread(tsr.gather(part, j * k % n), [self.axis], re.shape) for part in roots)
            return [(re * cos - im * sin).sum(self.axis), (re * sin + im * cos).sum(self.axis)]

        first, second = (tsr.move_axis(rows, 0, self.axis) for rows in re.builder.for_(0, n, frequency, []))
        return first, second
