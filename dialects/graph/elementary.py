"""Elementary functions of floats."""

from __future__ import annotations

import math

import numpy as np

from .. import tensor as tsr
from ..core.lanes import Broadcasting
from ..core.operators import Composite, Cotangents
from ..core.value import Val
from .arithmetic import BinaryOp, UnaryOp
from .roots import cotangent_at_tip


class ExpOp(UnaryOp):
    """e to the power of `x`."""

    name, function = "graph.exp", tsr.exp


class Expm1Op(UnaryOp):
    """`exp(x) - 1`, accurate near 0."""

    name, function = "graph.expm1", tsr.expm1


class LogOp(UnaryOp):
    """The natural logarithm."""

    name, function = "graph.log", tsr.log


class Log2Op(UnaryOp):
    """The logarithm to base 2."""

    name, function = "graph.log2", tsr.log2


class Log10Op(UnaryOp):
    """The logarithm to base 10."""

    name, function = "graph.log10", tsr.log10


class Log1pOp(UnaryOp):
    """`log(1 + x)`, accurate near 0."""

    name, function = "graph.log1p", tsr.log1p


class SqrtOp(UnaryOp):
    """The square root."""

    name, function = "graph.sqrt", tsr.sqrt


class SinOp(UnaryOp):
    """The sine."""

    name, function = "graph.sin", tsr.sin


class CosOp(UnaryOp):
    """The cosine."""

    name, function = "graph.cos", tsr.cos


class TanOp(UnaryOp):
    """The tangent."""

    name, function = "graph.tan", tsr.tan


class AsinOp(UnaryOp):
    """The inverse sine."""

    name, function = "graph.asin", tsr.asin


class AcosOp(UnaryOp):
    """The inverse cosine."""

    name, function = "graph.acos", tsr.acos


class AtanOp(UnaryOp):
    """The inverse tangent."""

    name, function = "graph.atan", tsr.atan


class SinhOp(UnaryOp):
    """The hyperbolic sine."""

    name, function = "graph.sinh", tsr.sinh


class CoshOp(UnaryOp):
    """The hyperbolic cosine."""

    name, function = "graph.cosh", tsr.cosh


class TanhOp(UnaryOp):
    """The hyperbolic tangent."""

    name, function = "graph.tanh", tsr.tanh


class AsinhOp(UnaryOp):
    """The inverse hyperbolic sine."""

    name, function = "graph.asinh", tsr.asinh


class AcoshOp(UnaryOp):
    """The inverse hyperbolic cosine."""

    name, function = "graph.acosh", tsr.acosh


class AtanhOp(UnaryOp):
    """The inverse hyperbolic tangent."""

    name, function = "graph.atanh", tsr.atanh


class ErfOp(UnaryOp):
    """The error function."""

    name, function = "graph.erf", tsr.erf


class Atan2Op(BinaryOp):
    """The angle of the point with `y = a` and `x = b`."""

    name, function = "graph.atan2", tsr.atan2


class RsqrtOp(Composite):
    """`1 / sqrt(x)`."""

    name = "graph.rsqrt"

    def expand(self, x: Val) -> Val:
        return 1 / tsr.sqrt(x)


class HypotOp(Broadcasting):
    """`sqrt(a * a + b * b)`, without overflow. The slope at the origin is 0."""

    name = "graph.hypot"
    pointwise = True

    def expand(self, a: Val, b: Val) -> Val:
        a, b = map(tsr.abs_, tsr.broadcast_together(a, b))
        # Scaling by a power of two rounds nothing, so that the hypotenuse of 5 and 12 is 13.
        long, exponents = tsr.maximum(a, b), np.finfo(tsr.require_kind("f", a, b)).maxexp
        limit, step = 2.0 ** (exponents * 15 // 32), 2.0 ** (exponents * 45 // 64)
        scale = tsr.select(long > limit, 1 / step, tsr.select(long < 1 / limit, step, a.builder.constant(1, a.dtype)))
        length = tsr.sqrt((a * scale) * (a * scale) + (b * scale) * (b * scale)) / scale
        return tsr.select(tsr.eq(a, math.inf) | tsr.eq(b, math.inf), math.inf, length)

    def vjp(self, g: Val, y: Val, a: Val, b: Val) -> Cotangents:
        length, sides = tsr.select(tsr.eq(y, 0), 1, y), [tsr.broadcast_to(x, y.shape) for x in (a, b)]
        return [
            tsr.collapse(g * (side / length) + cotangent_at_tip(g, y, side), x.shape) for side, x in zip(sides, (a, b))
        ]


def gap(a: Val, b: Val) -> Val:
    """`a - b`, but 0 between equal infinities."""
    return tsr.select(tsr.eq(a, b) & tsr.eq(tsr.abs_(a), math.inf), 0, a - b)


class LogaddexpOp(Broadcasting):
    """`log(exp(a) + exp(b))`, without overflow. Equal infinities share the gradient."""

    name = "graph.logaddexp"
    pointwise = True

    def expand(self, a: Val, b: Val) -> Val:
        a, b = tsr.broadcast_together(a, b)
        return tsr.maximum(a, b) + tsr.log1p(tsr.exp(-tsr.abs_(gap(a, b))))

    def vjp(self, g: Val, y: Val, a: Val, b: Val) -> Cotangents:
        # Each share is a logistic function. Written with this operator, it is finite at every order.
        lead, zero = gap(*tsr.broadcast_together(a, b)), g.builder.constant(0, g.dtype)
        return [tsr.collapse(g * tsr.exp(-self(zero, lag)), x.shape) for x, lag in ((a, -lead), (b, lead))]
