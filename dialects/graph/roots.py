"""Roots of sums of powers, as in norms and standard deviations. Where the sum is 0 they have the tip of a cone."""

from __future__ import annotations

import math

from .. import tensor as tsr
from ..core.errors import Unsupported
from ..core.lanes import Batch, Lanes
from ..core.operators import Composite, Cotangents
from ..core.settings import Float, Int
from ..core.value import Extent, Val


class UnknownSlopeOp(Composite):
    """Zeros of the shape of `x`. Their derivative is NaN in every direction that moves `x`."""

    name = "graph.unknown_slope"
    pointwise = True

    def expand(self, x: Val) -> Val:
        tsr.require_kind("fc", x)
        return tsr.zeros_like(x)

    def vjp(self, g: Val, y: Val, x: Val) -> Cotangents:
        return tsr.select(tsr.eq(g, 0), g, math.nan)


class FlatUpToOp(Composite):
    """Zeros of the shape of `x`, as are their derivatives up to this `order`. A higher one is an error."""

    name = "graph.flat_up_to"
    pointwise = True
    order = Int(0)

    def expand(self, x: Val) -> Val:
        tsr.require_kind("fc", x)
        return tsr.zeros_like(x)

    def vjp(self, g: Val, y: Val, x: Val) -> Cotangents:
        if self.order < 1:
            raise Unsupported("this root was traced for fewer derivatives; differentiate the Python function instead")
        return self.of(order=self.order - 1)(x)


def cotangent_at_tip(g: Val, length: Val, x: Val) -> Val:
    """Zeros to add to the cotangent of `x`, so that no second derivative is wrongly 0 where its length is 0.

    If `g` is 0 there, what follows may have smoothed the tip, as in `norm(x) ** 2`. That has a curvature, but the
    chain rule cannot find it.
    """
    return tsr.select(tsr.broadcast_to(tsr.eq(length, 0) & tsr.eq(g, 0), x.shape), UnknownSlopeOp.of()(x), 0)


class RootOp(Composite):
    """`total ** (1 / degree)`, for a sum of powers of `x` whose axes were kept. The slope at 0 is 0."""

    name = "graph.root"
    degree = Float(2.0)

    def expand(self, total: Val, x: Val) -> Val:
        tsr.require_kind("f", total, tsr.real(x))
        return tsr.sqrt(total) if self.degree == 2 else tsr.pow_(total, 1 / self.degree)

    def vjp(self, g: Val, y: Val, total: Val, x: Val) -> Cotangents:
        tip = tsr.eq(total, 0)
        run = tsr.select(tip, 1, y) if self.degree == 2 else tsr.pow_(tsr.select(tip, 1, y), self.degree - 1)
        return tsr.select(tip, 0, g / (run * self.degree)), cotangent_at_tip(g, total, x)

    def spread_mask(self, mask: Val, operand: Val) -> Val:
        return tsr.broadcast_to(mask, operand.shape)

    def batch(self, size: Extent, total: Lanes, x: Lanes) -> Batch:
        return self(total.stacked(size), x.stacked(size)) if len(total.shape) == len(x.shape) else None
