"""Activation functions."""

from __future__ import annotations

import numpy as np

from ...dialects import graph
from ...dialects import tensor as tsr
from ..numpy.typing import Tensor
from ..tracing.tracer import apply, traceable
from .arguments import floats

SELU_ALPHA, SELU_SCALE = 1.6732632423543772, 1.0507009873554805


@traceable
def relu(input: Tensor) -> Tensor:
    """`max(x, 0)`."""
    return apply(graph.ReluOp.of(), input)


@traceable
def hardtanh(input: Tensor, min_val: float = -1.0, max_val: float = 1.0) -> Tensor:
    """`x` clipped to the bounds, with the slope 0 at both."""
    return apply(graph.HardtanhOp.of(min_val=min_val, max_val=max_val), *floats(input))


@traceable
def relu6(input: Tensor) -> Tensor:
    """`min(max(x, 0), 6)`."""
    return hardtanh(input, 0.0, 6.0)


@traceable
def leaky_relu(input: Tensor, negative_slope: float = 0.01) -> Tensor:
    """`x if x > 0 else negative_slope * x`."""
    return apply(graph.LeakyReluOp.of(alpha=negative_slope), *floats(input))


@traceable
def prelu(input: Tensor, weight: Tensor) -> Tensor:
    """`leaky_relu` with a learned slope: one in all, or one for each channel."""
    x, weight = floats(input, weight)
    if weight.value.static_shape in ((), (1,)):
        return np.where(x > 0, x, x * weight.reshape(()))
    return apply(graph.PreluOp.of(), x, weight)


@traceable
def elu(input: Tensor, alpha: float = 1.0) -> Tensor:
    """`x if x > 0 else alpha * expm1(x)`."""
    return apply(graph.EluOp.of(alpha=alpha), *floats(input))


@traceable
def celu(input: Tensor, alpha: float = 1.0) -> Tensor:
    """`alpha * elu(x / alpha)`, whose slope is continuous."""
    tsr.require(alpha > 0, "alpha must be positive, not {}", alpha)
    return alpha * elu(input / alpha)


@traceable
def selu(input: Tensor) -> Tensor:
    """The `elu` that keeps a mean of 0 and a variance of 1."""
    return SELU_SCALE * elu(input, SELU_ALPHA)


@traceable
def gelu(input: Tensor, approximate: str = "none") -> Tensor:
    """`x` times the normal distribution function of `x`; `approximate` may be "tanh"."""
    return apply(graph.GeluOp.of(approximate=approximate), *floats(input))


@traceable
def sigmoid(input: Tensor) -> Tensor:
    """`1 / (1 + exp(-x))`."""
    return apply(graph.SigmoidOp.of(), *floats(input))


@traceable
def tanh(input: Tensor) -> Tensor:
    """The hyperbolic tangent."""
    return np.tanh(floats(input)[0])


@traceable
def silu(input: Tensor) -> Tensor:
    """`x * sigmoid(x)`."""
    return apply(graph.SiluOp.of(), *floats(input))


@traceable
def softplus(input: Tensor, beta: float = 1.0, threshold: float = 20.0) -> Tensor:
    """`log(1 + exp(beta * x)) / beta`, or `x` where `beta * x` exceeds the threshold."""
    (x,) = floats(input)
    return np.where(x * beta > threshold, x, apply(graph.SoftplusOp.of(), x * beta) / beta)


@traceable
def logsigmoid(input: Tensor) -> Tensor:
    """`log(sigmoid(x))`, without overflow."""
    return -apply(graph.SoftplusOp.of(), -floats(input)[0])


@traceable
def mish(input: Tensor) -> Tensor:
    """`x * tanh(softplus(x))`."""
    return input * np.tanh(apply(graph.SoftplusOp.of(), *floats(input)))


@traceable
def softsign(input: Tensor) -> Tensor:
    """`x / (1 + abs(x))`."""
    (x,) = floats(input)
    return x / (1 + abs(x))


@traceable
def hardsigmoid(input: Tensor) -> Tensor:
    """`relu6(x + 3) / 6`."""
    return relu6(input + 3) / 6


@traceable
def hardswish(input: Tensor) -> Tensor:
    """`x * hardsigmoid(x)`."""
    return input * hardsigmoid(input)


@traceable
def glu(input: Tensor, dim: int = -1) -> Tensor:
    """The first half of an axis times the sigmoid of its second half."""
    values, gates = np.split(input, 2, dim)
    return values * sigmoid(gates)


@traceable
def softmax(input: Tensor, dim: int = -1) -> Tensor:
    """`exp(x) / sum(exp(x))` along an axis."""
    return apply(graph.SoftmaxOp.of(axis=dim), *floats(input))


@traceable
def log_softmax(input: Tensor, dim: int = -1) -> Tensor:
    """`x - log(sum(exp(x)))` along an axis."""
    return apply(graph.LogSoftmaxOp.of(axis=dim), *floats(input))
