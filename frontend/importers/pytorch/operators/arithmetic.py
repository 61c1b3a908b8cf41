"""Arithmetic on tensors and on extents."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from importlib import import_module

import numpy as np

from .....dialects import graph
from .....dialects import tensor as tsr
from .....dialects.core.elements import is_floating
from .... import nn
from ....numpy.common import fresh
from ....numpy.reductions import vector_norm
from ....numpy.typing import Scalar, Tensor
from ....tracing.tracer import Tracer, apply, as_tracer
from ....transforms.derivatives import stop_gradient
from ...arithmetic import truncated_power, truncated_quotient
from .rows import Rule, axes, reduction, same_name, scaled, table

SPECIAL = "erfc erfinv digamma i0 special_i0e special_i1 special_i1e special_erfcx special_ndtri"
"""The functions that have the same name in SciPy."""


def _special(name: str) -> Rule:
    return lambda x: getattr(import_module("scipy.special"), name)(x)


def _divide(x: Tensor, y: Tensor, rounding_mode: str | None = None) -> Tensor:
    if rounding_mode == "trunc":
        return np.trunc(x / y) if is_floating(x.dtype) else truncated_quotient(x, y)
    return x // y if rounding_mode else x / y


def _clamp(x: Tensor, min: Scalar | None = None, max: Scalar | None = None) -> Tensor:
    """At a bound the whole gradient goes to `x`."""
    x = x if min is None else np.where((x < min) | (min != min), min, x)
    return x if max is None else np.where((x > max) | (max != max), max, x)


def _spread(f: Rule) -> Rule:
    return lambda x, dim=None, *, correction=None, keepdim=False: f(
        x, axes(x, dim), ddof=1 if correction is None else correction, keepdims=keepdim
    )


def _concatenate(tensors: Sequence[Tracer], dim: int = 0) -> Tensor:
    """An empty vector may join tensors of any rank."""
    return np.concatenate([x for x in tensors if x.value.static_shape != (0,)] or tensors, dim)


def _require(holds: Tensor | bool, message: str = "an assertion of the module fails") -> None:
    tsr.require(as_tracer(holds, bool).reshape(()).value, message.replace("{", "(").replace("}", ")"))


ARITHMETIC = table(
    {
        **same_name(np, "abs ceil floor trunc reciprocal sqrt exp expm1 log log2 log10 log1p maximum minimum"),
        **same_name(np, "sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh hypot round"),
        **same_name(np, "remainder fmod bitwise_and bitwise_or bitwise_xor", ".Tensor", ".Scalar"),
        **same_name(np, "exp2 fmax fmin nextafter"),
        **same_name(np, "copysign bitwise_left_shift bitwise_right_shift", ".Tensor", ".Scalar", ".Tensor_Scalar"),
        **same_name(np, "remainder bitwise_and bitwise_or bitwise_xor bitwise_left_shift", ".Scalar_Tensor"),
        **{name: _special(name.removeprefix("special_")) for name in SPECIAL.split()},
        **same_name(nn, "relu hardtanh leaky_relu gelu sigmoid silu softplus mish hardsigmoid hardswish"),
        "add.Tensor add.Scalar": lambda x, y, alpha=1: x + scaled(y, alpha),
        "sub.Tensor sub.Scalar": lambda x, y, alpha=1: x - scaled(y, alpha),
        "mul.Tensor mul.Scalar": operator.mul,
        "div.Tensor div.Scalar div.Tensor_mode div.Scalar_mode": _divide,
        "pow.Tensor_Tensor pow.Tensor_Scalar pow.Scalar": truncated_power,
        "sign": lambda x: np.where(x == x, np.sign(x), 0) if x.dtype != bool else x,
        "__lshift__.Tensor __lshift__.Scalar": operator.lshift,
        "__rshift__.Tensor __rshift__.Scalar": operator.rshift,
        "round.decimals": lambda x, decimals: np.round(x, decimals),
        "ldexp.Tensor": lambda x, exponent: x * np.exp2(exponent),
        "lgamma": _special("gammaln"),
        "neg": operator.neg,
        "bitwise_not": operator.invert,
        "rsqrt": lambda x: 1 / np.sqrt(x),
        "erf": lambda x: apply(graph.ErfOp.of(), x),
        "elu": lambda x, alpha=1, scale=1, inner=1: scaled(np.where(x > 0, x, nn.elu(x * inner, alpha)), scale),
        "log_sigmoid": nn.logsigmoid,
        "clamp clamp.Tensor": _clamp,
        "cat": _concatenate,
        "sum.dim_IntList": reduction(np.sum),
        "mean mean.dim": reduction(np.mean),
        "prod prod.dim_int": reduction(np.prod),
        "var.correction": _spread(np.var),
        "std.correction": _spread(np.std),
        "linalg_vector_norm": lambda x, ord=2, dim=None, keepdim=False: vector_norm(x, ord, axes(x, dim), keepdim),
        "dist": lambda x, y, p=2: vector_norm(x - y, p, None, False),
        "logcumsumexp": np.logaddexp.accumulate,
        "cumsum": np.cumsum,
        "cumprod": np.cumprod,
    }
)
"""Their operands are first cast to the type of the result."""


COMPARISONS = same_name(operator, "eq ne lt le gt ge", ".Tensor", ".Scalar")
"""Their operands are first cast to the type that PyTorch promotes them to."""


SCALARS = table(
    {
        **same_name(operator, "getitem add sub mul truediv floordiv mod pow eq ne lt le gt ge and_ or_"),
        "sym_size.int": lambda x, dim: x.shape[dim],
        "sym_numel": lambda x: x.size,
        "sym_not": lambda holds: holds ^ True,
        "sym_sum": sum,
        "sym_ite": lambda holds, m, n: fresh(np.where(holds, m, n)).item(),
        "sym_int": lambda x: fresh(np.trunc(x)).astype(np.int64).item(),
        "sym_float": lambda n: n * 1.0,
        "sym_max": lambda m, n: fresh(np.maximum(m, n)).item(),
        "sym_min": lambda m, n: fresh(np.minimum(m, n)).item(),
        "_local_scalar_dense": lambda x: stop_gradient(x).item(),
        "_assert_scalar _assert_async _assert_async.msg": _require,
        "_assert_tensor_metadata sym_constrain_range sym_constrain_range_for_size": lambda *args, **options: None,
    }
)
"""Arithmetic on dynamic extents, and assertions."""
