"""Operators that may draw random numbers."""

from __future__ import annotations

from typing import Any

import numpy as np

from .....dialects.core.types import F64, DType
from .... import nn
from ....nn.arguments import Sizes, require_all
from ....nn.recurrent import Weights
from ....numpy.typing import Integer, Tensor
from ....tracing import tree
from ....tracing.tracer import Tracer
from ....transforms.derivatives import stop_gradient
from .rows import Rule, table


def _dropout(key: Tensor | None, x: Tensor, p: float, train: bool | None) -> Tensor:
    return nn.dropout(x, p, key is not None, key=key)


def _attention(dropout_key: Tensor | None, *operands: Any, **options: Any) -> Tensor:
    return nn.scaled_dot_product_attention(*operands, **options, dropout_key=dropout_key)


def _recurrent(layer: Rule) -> Rule:
    """ATen lists the weights without their names. Its decompositions would unroll the sequence."""

    def run(key: Tensor | None, x: Tensor, hx: Tensor | list[Tensor], weights: list[Tensor], *options: int) -> Any:
        has_biases, depth, rate, _, bidirectional, batch_first = options
        ends = [f"_l{i}{way}" for i in range(depth) for way in (["", "_reverse"] if bidirectional else [""])]
        fields = [field for field in Weights._fields if has_biases or "bias" not in field][: len(weights) // len(ends)]
        params = dict(zip((field + end for end in ends for field in fields), weights))
        return tree.leaves(layer(x, params, hx, batch_first=batch_first, dropout=0 if key is None else rate, key=key))

    return run


def _bernoulli(key: Tensor | None, x: Tensor, p: Tensor | float | None = None) -> Tensor:
    return np.zeros_like(x) if key is None else nn.uniform(key, x.shape) < (x if p is None else p)


def _normal(key: Tensor, mean: Any = 0.0, std: Any = 1.0, size: Sizes | None = None, *, dtype: DType) -> Tensor:
    return stop_gradient(mean + std * nn.normal(key, np.shape(mean + std) if size is None else size, dtype))


def _integers(key: Tensor, low: Integer, high: Integer, size: Sizes, dtype: DType) -> Tensor:
    return nn.split_key(key, size) % (high - low) + low  # pyright: ignore[reportArgumentType]


def _waiting_times(key: Tensor, size: tuple[Any, ...]) -> Tensor:
    """Exponentially distributed."""
    return -np.log1p(-nn.uniform(key, size, F64))


def _multinomial(key: Tensor, weights: Tracer, count: Integer, replacement: bool = False) -> Tensor:
    """Each class arrives at the rate of its weight, and the first to arrive are drawn."""
    *batch, classes = weights.shape
    require_all((weights >= 0) & (weights.sum(-1, keepdims=True) > 0), "the weights are not a distribution")
    if replacement:
        return np.argmax(weights[..., None, :] / _waiting_times(key, (*batch, count, classes)), -1)
    return np.argsort(-weights / _waiting_times(key, weights.shape), -1)[..., :count]


DRAWS = table(
    {
        "rand": nn.uniform,
        "randn": nn.normal,
        "rand_like": lambda key, x, dtype: nn.uniform(key, x.shape, dtype),
        "randn_like": lambda key, x, dtype: nn.normal(key, x.shape, dtype),
        "uniform": lambda key, x, low=0.0, high=1.0, *, dtype: low + (high - low) * nn.uniform(key, x.shape, dtype),
        "normal.Tensor_Tensor normal.Tensor_float normal.float_Tensor normal.float_float": _normal,
        "normal_functional": lambda key, x, mean=0.0, std=1.0, *, dtype: _normal(key, mean, std, x.shape, dtype=dtype),
        "randint": lambda key, high, size, dtype: _integers(key, 0, high, size, dtype),
        "randint.low": _integers,
        "randint_like": lambda key, x, high, dtype: _integers(key, 0, high, x.shape, dtype),
        "randint_like.low_dtype": lambda key, x, low, high, dtype: _integers(key, low, high, x.shape, dtype),
    }
)
"""They are told the type of the result."""

RANDOM = DRAWS | table(
    {
        "bernoulli bernoulli.p bernoulli.Tensor": _bernoulli,
        "exponential": lambda key, x, rate=1.0: _waiting_times(key, x.shape) / rate,
        "randperm": lambda key, n: np.argsort(nn.split_key(key, n)),
        "multinomial": _multinomial,
        "dropout": _dropout,
        "native_dropout": lambda key, x, *rate: [_dropout(key, y, *rate) for y in (x, np.ones_like(x))],
        "scaled_dot_product_attention": _attention,
        **{f"{name}.input": _recurrent(getattr(nn, name)) for name in ("lstm", "gru", "rnn_tanh", "rnn_relu")},
    }
)
"""They take a key first, which is None if their options say that nothing is drawn."""
