"""Arithmetic, logic, activations and casts."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from .....dialects import graph
from .....dialects import tensor as tsr
from .....dialects.core.elements import is_floating
from .....dialects.core.errors import Unsupported
from .... import nn
from ....numpy.typing import Scalar, Tensor
from ....tracing.tracer import Tracer, apply
from ...arithmetic import truncated_power, truncated_quotient
from ..elements import cast, dtype_named
from ..extents import aligned
from ..registry import choice, operator, operators


def _unary(f: Callable[..., Tensor]) -> Callable[..., Tensor]:
    return lambda x: f(x)


def _folded(f: Callable[..., Tensor]) -> Callable[..., Tensor]:
    return lambda *operands: reduce(f, aligned(*operands))


_UNARY = {
    "Abs": np.abs,
    "Acos": np.arccos,
    "Acosh": np.arccosh,
    "Asin": np.arcsin,
    "Asinh": np.arcsinh,
    "Atan": np.arctan,
    "Atanh": np.arctanh,
    "BitwiseNot": np.invert,
    "Ceil": np.ceil,
    "Cos": np.cos,
    "Cosh": np.cosh,
    "Exp": np.exp,
    "Expm1": np.expm1,
    "Floor": np.floor,
    "HardSwish": nn.hardswish,
    "IsNaN": np.isnan,
    "Log": np.log,
    "Log1p": np.log1p,
    "Mish": nn.mish,
    "Neg": np.negative,
    "Not": np.logical_not,
    "Reciprocal": np.reciprocal,
    "Round": np.rint,
    "Sigmoid": nn.sigmoid,
    "Sign": np.sign,
    "Sin": np.sin,
    "Sinh": np.sinh,
    "Softsign": nn.softsign,
    "Sqrt": np.sqrt,
    "Tan": np.tan,
    "Tanh": np.tanh,
}
_BROADCASTING = {
    "Add": np.add,
    "And": np.logical_and,
    "BitwiseAnd": np.bitwise_and,
    "BitwiseOr": np.bitwise_or,
    "BitwiseXor": np.bitwise_xor,
    "Div": lambda a, b: a / b if is_floating(a.dtype) else truncated_quotient(a, b),
    "Equal": np.equal,
    "Greater": np.greater,
    "GreaterOrEqual": np.greater_equal,
    "Less": np.less,
    "LessOrEqual": np.less_equal,
    "Max": np.maximum,
    "Min": np.minimum,
    "Mul": np.multiply,
    "Or": np.logical_or,
    "Sub": np.subtract,
    "Sum": np.add,
    "Xor": np.logical_xor,
}
operators(**{name: _unary(f) for name, f in _UNARY.items()}, **{name: _folded(f) for name, f in _BROADCASTING.items()})
operators(
    BitCast=lambda x, to: apply(graph.BitcastOp.of(dtype=dtype_named(to)), x),
    Celu=lambda x, alpha=1.0: nn.celu(x, alpha),
    Elu=lambda x, alpha=1.0: nn.elu(x, alpha),
    Erf=lambda x: apply(graph.ErfOp.of(), x),
    Gelu=lambda x, approximate="none": nn.gelu(x, approximate),
    HardSigmoid=lambda x, alpha=0.2, beta=0.5: nn.hardtanh(alpha * x + beta, 0.0, 1.0),
    Identity=lambda x: x,
    LeakyRelu=lambda x, alpha=0.01: nn.leaky_relu(x, alpha),
    Mean=lambda *operands: reduce(np.add, operands) / len(operands),
    Mod=lambda a, b, fmod=0: np.fmod(a, b) if fmod else a % b,
    PRelu=lambda x, slope: np.where(x > 0, x, slope * x),
    Relu=lambda x: nn.relu(x) if is_floating(x.dtype) else np.maximum(x, 0),
    Selu=lambda x, alpha=1.6732632423543772, gamma=1.0507009873554805: gamma * nn.elu(x, alpha),
    Softplus=lambda x: np.logaddexp(x, 0),
    ThresholdedRelu=lambda x, alpha=1.0: np.where(x > alpha, x, 0),
    Where=lambda condition, a, b: np.where(*aligned(condition, a, b)),
    # The attributes of the casts concern only floats of eight bits.
    Cast=lambda x, to, saturate=1, round_mode="up": cast(x, dtype_named(to)),
    CastLike=lambda x, like, saturate=1, round_mode="up": cast(x, like.dtype),
)


@operator("Pow")
def power(base: Tensor, exponent: Tensor) -> Tensor:
    return truncated_power(base, exponent.astype(base.dtype) if is_floating(base.dtype) else exponent).astype(
        base.dtype
    )


@operator("Clip")
def clip(x: Tensor, min: Scalar | None = None, max: Scalar | None = None) -> Tensor:
    bounds: list[Any] = [bound.reshape(()) if isinstance(bound, Tracer) else bound for bound in (min, max)]
    return np.clip(x, bounds[0], bounds[1])


@operator("IsInf")
def is_inf(x: Tensor, detect_negative: int = 1, detect_positive: int = 1) -> Tensor:
    return np.isinf(x) & np.where(x < 0, bool(detect_negative), bool(detect_positive))


@operator("BitShift")
def bit_shift(x: Tensor, amount: Tensor, *, direction: str) -> Tensor:
    return choice("direction", direction, {"LEFT": np.left_shift, "RIGHT": np.right_shift})(x, amount)


@operator("Dropout", settings=[1])
def dropout(
    x: Tensor, ratio: Scalar | None = 0.5, training_mode: Tracer | None = None, *, seed: int = 0
) -> tuple[Tensor, Tensor]:
    if training_mode is not None:
        drops = (training_mode & (True if ratio is None else ratio != 0)).any()
        tsr.require((~drops).value, "dropout in training mode is not supported", error=Unsupported)
    return x, np.ones_like(x, bool)
