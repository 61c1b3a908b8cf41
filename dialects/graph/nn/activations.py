"""Activation functions. At a kink the slope is PyTorch's.

Where the result tells the slope, the rule reads the result, so that the operand need not be kept.
"""

from __future__ import annotations

import math

from ... import tensor as tsr
from ...core.lanes import AlongAxis, Broadcasting
from ...core.operators import Composite, Cotangents
from ...core.settings import Float, Int, Text
from ...core.types import F64
from ...core.value import Val
from .layout import along


class ReluOp(Broadcasting):
    """`max(x, 0)`, with the slope 0 at 0."""

    name = "graph.relu"
    pointwise = True

    def expand(self, x: Val) -> Val:
        tsr.require_kind("fi", x)
        return tsr.select(x < 0, 0, x)

    def vjp(self, g: Val, y: Val, x: Val) -> Cotangents:
        return tsr.select(y <= 0, 0, g)


class HardtanhOp(Broadcasting):
    """Clips to `[min_val, max_val]`, with the slope 0 at both bounds."""

    name = "graph.hardtanh"
    min_val, max_val = Float(-1.0), Float(1.0)
    pointwise = True

    def expand(self, x: Val) -> Val:
        tsr.require(self.min_val <= self.max_val, "min_val {} exceeds max_val {}", self.min_val, self.max_val)
        raised = tsr.select(x < self.min_val, self.min_val, x)
        return tsr.select(raised > self.max_val, self.max_val, raised)

    def vjp(self, g: Val, y: Val, x: Val) -> Cotangents:
        return tsr.select((y <= self.min_val) | (y >= self.max_val), 0, g)


class LeakyReluOp(Composite):
    """`x if x > 0 else alpha * x`."""

    name = "graph.leaky_relu"
    alpha = Float(0.01)

    def expand(self, x: Val) -> Val:
        return tsr.select(x > 0, x, x * self.alpha)


class PreluOp(Composite):
    """`leaky_relu` with a slope for each channel of `axis`."""

    name = "graph.prelu"
    axis = Int(1)

    def expand(self, x: Val, alpha: Val) -> Val:
        return tsr.select(x > 0, x, x * along(alpha, self.axis, x))


class EluOp(Composite):
    """`x if x > 0 else alpha * expm1(x)`."""

    name = "graph.elu"
    alpha = Float(1.0)

    def expand(self, x: Val) -> Val:
        # The arm that is not taken must stay finite, or its zero cotangent would become NaN.
        return tsr.select(x > 0, x, tsr.expm1(tsr.select(x > 0, 0, x)) * self.alpha)


class GeluOp(Broadcasting):
    """`x` times the normal distribution function of `x`, or its approximation by tanh."""

    name = "graph.gelu"
    approximate = Text("none", ["none", "tanh"])
    pointwise = True

    def expand(self, x: Val) -> Val:
        return x * ((self._sign(x) + 1) * 0.5)

    def vjp(self, g: Val, y: Val, x: Val) -> Cotangents:
        """The slope is one factor, so that the forward pass can store it in place of its parts."""
        sign = self._sign(x)
        if self.approximate == "tanh":
            density = (1 - sign * sign) * (x * x * (3 * 0.044715) + 1) * math.sqrt(0.5 / math.pi)
        else:
            exponent = x * x * -0.5
            if x.dtype != F64:  # the slope would be below 1e-27, and what it multiplies subnormal and slow
                exponent = tsr.select(exponent < -65, -math.inf, exponent)
            density = tsr.exp(exponent) * math.sqrt(0.5 / math.pi)
        return g * ((sign + 1) * 0.5 + x * density)

    def _sign(self, x: Val) -> Val:
        if self.approximate == "tanh":
            return tsr.tanh((x + x * x * x * 0.044715) * math.sqrt(2 / math.pi))
        return tsr.erf(x * math.sqrt(0.5))


class SigmoidOp(Broadcasting):
    """`1 / (1 + exp(-x))`."""

    name = "graph.sigmoid"
    pointwise = True

    def expand(self, x: Val) -> Val:
        return 1 / (1 + tsr.exp(-x))

    def vjp(self, g: Val, y: Val, x: Val) -> Cotangents:
        return g * (y * (1 - y))


class SiluOp(Broadcasting):
    """`x * sigmoid(x)`."""

    name = "graph.silu"
    pointwise = True

    def expand(self, x: Val) -> Val:
        return x * SigmoidOp.of()(x)

    def vjp(self, g: Val, y: Val, x: Val) -> Cotangents:
        gate = SigmoidOp.of()(x)
        return g * (gate + y * (1 - gate))


class SoftplusOp(Broadcasting):
    """`log(1 + exp(x))`, without overflow."""

    name = "graph.softplus"
    pointwise = True

    def expand(self, x: Val) -> Val:
        return tsr.maximum(x, 0) + tsr.log1p(tsr.exp(-tsr.abs_(x)))

    def vjp(self, g: Val, y: Val, x: Val) -> Cotangents:
        return g * SigmoidOp.of()(x)


class SoftmaxOp(Composite, AlongAxis):
    """`exp(x) / sum(exp(x))` along `axis`."""

    name = "graph.softmax"
    axis = Int(-1)

    def expand(self, x: Val) -> Val:
        weights = tsr.exp(x - x.max(self.axis, keepdims=True))
        return weights * (1 / weights.sum(self.axis, keepdims=True))

    def vjp(self, g: Val, y: Val, x: Val) -> Cotangents:
        return y * (g - (g * y).sum(self.axis, keepdims=True))


class LogSoftmaxOp(Composite, AlongAxis):
    """`x - log(sum(exp(x)))` along `axis`."""

    name = "graph.log_softmax"
    axis = Int(-1)

    def expand(self, x: Val) -> Val:
        shifted = x - x.max(self.axis, keepdims=True)
        return shifted - tsr.log(tsr.exp(shifted).sum(self.axis, keepdims=True))

    def vjp(self, g: Val, y: Val, x: Val) -> Cotangents:
        return g - tsr.exp(y) * g.sum(self.axis, keepdims=True)
