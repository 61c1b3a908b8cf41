"""Operators that make a tensor from a shape, or a shape from a tensor."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import tensor as tsr
from ..core.elements import is_integer
from ..core.errors import BadType
from ..core.operators import Composite
from ..core.settings import ElementType, Flag, Int, Ints
from ..core.types import F64, I64
from ..core.value import Val

if TYPE_CHECKING:
    from ..core.builder import Builder


def require_scalar(x: Val, what: str) -> Val:
    if x.ndim:
        raise BadType(f"{what} must be a scalar, not {x.type}")
    return x


class ZerosOp(Composite):
    """Zeros of a static shape."""

    name = "graph.zeros"
    shape, dtype = Ints(), ElementType()

    def expand(self, b: Builder) -> Val:
        return b.full(self.shape, 0, self.dtype)


class OnesOp(Composite):
    """Ones of a static shape."""

    name = "graph.ones"
    shape, dtype = Ints(), ElementType()

    def expand(self, b: Builder) -> Val:
        return b.full(self.shape, 1, self.dtype)


class FullOp(Composite):
    """A static shape filled with a scalar."""

    name = "graph.full"
    shape = Ints()

    def expand(self, fill: Val) -> Val:
        return tsr.broadcast(require_scalar(fill, "the fill value"), self.shape)


class ZerosLikeOp(Composite):
    """Zeros with the shape and element type of `like`."""

    name = "graph.zeros_like"

    def expand(self, like: Val) -> Val:
        return tsr.zeros_like(like)


class OnesLikeOp(Composite):
    """Ones with the shape and element type of `like`."""

    name = "graph.ones_like"

    def expand(self, like: Val) -> Val:
        return like.builder.full(like.shape, 1, like.dtype)


class FullLikeOp(Composite):
    """A scalar, repeated with the shape and element type of `like`."""

    name = "graph.full_like"

    def expand(self, like: Val, fill: Val) -> Val:
        return like.builder.full(like.shape, require_scalar(fill, "the fill value"), like.dtype)


class ArangeOp(Composite):
    """`start`, `start + step` and so on, short of `stop`."""

    name = "graph.arange"

    def expand(self, start: Val, stop: Val, step: Val) -> Val:
        dtype = tsr.require_kind("fi", *(require_scalar(x, "each bound and the step") for x in (start, stop, step)))
        tsr.require(tsr.ne(step, 0), "the step is zero")
        if is_integer(dtype):
            count = -((start.astype(I64) - stop.astype(I64)) // step.astype(I64))
        else:
            steps = tsr.ceil((stop.astype(F64) - start.astype(F64)) / step.astype(F64))
            tsr.require(steps <= float(tsr.MOST_ELEMENTS), "the range is too long, or has no length")
            count = steps.astype(I64)
        return start + tsr.iota(start.builder, [tsr.larger(count, 0)]).astype(dtype) * step


class TriluOp(Composite):
    """Keeps the triangle on and above diagonal `k` of the last two axes, or on and below it. The rest is zero."""

    name = "graph.trilu"
    k, upper = Int(0), Flag(True)

    def expand(self, x: Val) -> Val:
        tsr.require(x.ndim >= 2, "expected at least 2 axes, found the shape {}", x.shape)
        row, column = (tsr.iota(x.builder, x.shape, axis) for axis in (x.ndim - 2, x.ndim - 1))
        return tsr.select(column - row >= self.k if self.upper else column - row <= self.k, x, 0)


class ShapeOfOp(Composite):
    """The extents of `x`, as a vector."""

    name = "graph.shape_of"
    dtype = ElementType(I64)

    def expand(self, x: Val) -> Val:
        return tsr.to_vector(x.builder, x.shape).astype(self.dtype)


class SizeOp(Composite):
    """The number of elements of `x`."""

    name = "graph.ndarray_size"
    dtype = ElementType(I64)

    def expand(self, x: Val) -> Val:
        return x.builder.scalar(x.size, self.dtype)
