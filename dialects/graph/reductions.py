"""Reductions and running totals.

A reduction combines the elements along `axis`: by default all axes, and with `exclude` all but those listed.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import ClassVar

from .. import tensor as tsr
from ..core.elements import is_complex
from ..core.lanes import AlongAxis
from ..core.operators import Composite, Cotangents
from ..core.settings import Flag, OptionalInt, OptionalInts
from ..core.types import I64
from ..core.value import Extent, Shape, Val
from .elementary import gap
from .roots import RootOp

AxisList = tuple[int, ...]


def count_along(x: Val, axes: AxisList) -> Extent:
    return tsr.product([x.shape[axis] for axis in axes])


def merged_first(x: Val, axes: AxisList) -> Val:
    """`x` with these axes merged into one, which comes first."""
    kept = [axis for axis in range(x.ndim) if axis not in axes]
    return tsr.reshape(tsr.transpose(x, [*axes, *kept]), [count_along(x, axes), *(x.shape[axis] for axis in kept)])


def _require_elements(x: Val, axes: AxisList) -> None:
    for axis in axes:
        tsr.require(x.shape[axis] > 0, "axis {} of the shape {} has no element to choose", axis, x.shape)


def _extreme(reduce: Callable[..., Val], x: Val, axes: AxisList, keepdims: bool = False) -> Val:
    """`reduce` is `Val.max` or `Val.min`. Among complex numbers, the imaginary parts decide only a tie."""
    if not is_complex(x.dtype):
        return reduce(x, axes, keepdims)
    re = tsr.real(x)
    leads = tsr.eq(re, reduce(re, axes, True)) | tsr.ne(re, re)
    im = tsr.select(leads, tsr.imag(x), -math.inf if reduce is Val.max else math.inf)
    return tsr.complex_(reduce(re, axes, keepdims), reduce(im, axes, keepdims))


class Reduction(Composite):
    axis = OptionalInts()
    keepdims, exclude = Flag(False), Flag(False)

    def axes(self, x: Val) -> AxisList:
        listed = tsr.normalize_axes(self.axis, x.ndim)
        if self.exclude and self.axis is not None:
            return tuple(axis for axis in range(x.ndim) if axis not in listed)
        return listed

    def reduce(self, x: Val, axes: AxisList) -> Val:
        raise NotImplementedError

    def shaped(self, result: Val, axes: AxisList) -> Val:
        return tsr.expand_dims(result, axes) if self.keepdims else result

    def expand(self, x: Val) -> Val:
        return self.shaped(self.reduce(x, self.axes(x)), self.axes(x))


class SumOp(Reduction):
    """The sum."""

    name = "graph.sum"

    def reduce(self, x: Val, axes: AxisList) -> Val:
        return x.sum(axes)


class MeanOp(Reduction):
    """The mean of floats. That of no elements is NaN."""

    name = "graph.mean"

    def reduce(self, x: Val, axes: AxisList) -> Val:
        return x.mean(axes)


class MaxOp(Reduction):
    """The greatest element. NaN wins, and ties share the gradient."""

    name = "graph.max"

    def reduce(self, x: Val, axes: AxisList) -> Val:
        _require_elements(x, axes)
        return _extreme(Val.max, x, axes)


class MinOp(Reduction):
    """The least element. NaN wins, and ties share the gradient."""

    name = "graph.min"

    def reduce(self, x: Val, axes: AxisList) -> Val:
        _require_elements(x, axes)
        return _extreme(Val.min, x, axes)


class AllOp(Reduction):
    """Whether all of the booleans are true."""

    name = "graph.all"

    def reduce(self, x: Val, axes: AxisList) -> Val:
        tsr.require_kind("b", x)
        return x.min(axes)


class AnyOp(Reduction):
    """Whether any of the booleans is true."""

    name = "graph.any"

    def reduce(self, x: Val, axes: AxisList) -> Val:
        tsr.require_kind("b", x)
        return x.max(axes)


class ProdOp(Reduction):
    """The product. Its derivatives divide by nothing, so they are right at zeros too."""

    name = "graph.prod"

    def reduce(self, x: Val, axes: AxisList) -> Val:
        factors = merged_first(x, axes)
        one = x.builder.full(factors.shape[1:], 1, tsr.require_kind("fci", x))
        return x.builder.for_(0, factors.shape[0], lambda i, total: [total * tsr.pick(factors, 0, i)], [one])[0]


class VarianceOp(Reduction):
    """The mean squared distance from the mean, or from `mean` if given. `unbiased` divides by one less."""

    name = "graph.variance"
    unbiased = Flag(False)

    def expand(self, x: Val, mean: Val | None = None) -> Val:
        axes = self.axes(x)
        distance = x - (x.mean(axes, keepdims=True) if mean is None else tsr.broadcast_to(mean, x.shape))
        freedom = tsr.larger(count_along(x, axes) - int(self.unbiased), 0)
        squares = tsr.squared_magnitude(distance).sum(axes)
        return self.shaped(squares / x.builder.scalar(freedom, squares.dtype), axes)


class NormOp(Reduction):
    """The Euclidean length. The slope at the origin is 0."""

    name = "graph.norm"

    def reduce(self, x: Val, axes: AxisList) -> Val:
        squares = tsr.squared_magnitude(x).sum(axes)
        return tsr.reshape(RootOp.of()(tsr.expand_dims(squares, axes), x), squares.shape)


class LogsumexpOp(Reduction):
    """`log(sum(exp(x)))`, without overflow. Equal infinities share the gradient."""

    name = "graph.logsumexp"

    def reduce(self, x: Val, axes: AxisList) -> Val:
        peak = x.max(axes)
        shift = tsr.select(tsr.abs_(peak) < math.inf, peak, 0)
        return shift + tsr.log(tsr.exp(x - tsr.expand_dims(shift, axes)).sum(axes))

    def vjp(self, g: Val, y: Val, x: Val) -> Cotangents:
        axes = self.axes(x)
        if not self.keepdims:
            g, y = tsr.expand_dims(g, axes), tsr.expand_dims(y, axes)
        weights = tsr.exp(gap(x, y))
        return weights * (g / weights.sum(axes, keepdims=True))


class ArgExtreme(Reduction):
    select_last_index = Flag(False)
    extreme: ClassVar[Callable[..., Val]]

    def reduce(self, x: Val, axes: AxisList) -> Val:
        _require_elements(x, axes)
        if len(axes) != 1:
            x, axes = merged_first(x, axes), (0,)
        wins = tsr.eq(x, _extreme(type(self).extreme, x, axes, keepdims=True)) | tsr.ne(x, x)
        position = tsr.iota(x.builder, x.shape, axes[0])
        if self.select_last_index:
            return tsr.select(wins, position, 0).max(axes)
        return tsr.select(wins, position, tsr.highest(I64)).min(axes)


class ArgmaxOp(ArgExtreme):
    """The position of the first greatest element, or NaN, as i64. Several axes count as one, in row-major order."""

    name, extreme = "graph.argmax", Val.max


class ArgminOp(ArgExtreme):
    """The position of the first least element, or NaN, as i64. Several axes count as one, in row-major order."""

    name, extreme = "graph.argmin", Val.min


class Running(Composite):
    axis = OptionalInt()
    exclusive = Flag(False)
    combine: ClassVar[Callable[..., Val]]
    identity: ClassVar[int]
    computes = False  # as a whole: in NumPy each step rounds

    def expand(self, x: Val) -> Val:
        if self.axis is None:
            x = tsr.reshape(x, [x.size])
        axis = tsr.normalize_axis(self.axis or 0, x.ndim)

        def step(i: Val, before: Val, totals: Val) -> list[Val]:
            after = type(self).combine(before, tsr.pick(x, axis, i))
            return [
                after,
                tsr.set_at(totals, lambda *j: (*j[:axis], i, *j[axis:]), before if self.exclusive else after),
            ]

        start = x.builder.full(x.shape[:axis] + x.shape[axis + 1 :], self.identity, tsr.require_kind("fci", x))
        return x.builder.for_(0, x.shape[axis], step, [start, tsr.zeros_like(x)])[1]


class CumsumOp(Running, AlongAxis):
    """Running sums along `axis`, or of the flattened tensor. `exclusive` leaves each element out of its own."""

    name, combine, identity = "graph.cumsum", tsr.add, 0

    def shapes(self, x: Val) -> list[Shape]:
        return [(x.size,) if self.axis is None else x.shape]

    def vjp(self, g: Val, y: Val, x: Val) -> Cotangents:
        return tsr.reshape(tsr.flip(self(tsr.flip(g, self.axis)), self.axis), x.shape)


class CumprodOp(Running):
    """Running products along `axis`, or of the flattened tensor. `exclusive` leaves each element out of its own."""

    name, combine, identity = "graph.cumprod", tsr.mul, 1
