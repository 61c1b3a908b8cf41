"""Operators that may draw random numbers."""

from __future__ import annotations

from typing import Any

import numpy as np

from .....dialects import tensor as tsr
from .... import nn
from ....nn.recurrent import Weights
from ....numpy.typing import Tensor
from ....tracing import tree
from .rows import Rule, table


def _dropout(key: Tensor | None, x: Tensor, p: float, train: bool | None) -> Tensor:
    return nn.dropout(x, p, key is not None, key=key)


def _attention(dropout_key: Tensor | None, *operands: Any, **options: Any) -> Tensor:
    return nn.scaled_dot_product_attention(*operands, **options, dropout_key=dropout_key)


def _recurrent(layer: Rule) -> Rule:
    """ATen lists the weights without their names. Its decompositions would unroll the sequence."""

    def run(key: Tensor | None, x: Tensor, hx: Tensor | list[Tensor], weights: list[Tensor], *options: int) -> Any:
        has_biases, depth, _, _, bidirectional, batch_first = options
        tsr.require(key is None or depth == 1, "dropout between recurrent layers is not supported")
        ends = [f"_l{i}{way}" for i in range(depth) for way in (["", "_reverse"] if bidirectional else [""])]
        fields = [field for field in Weights._fields if has_biases or "bias" not in field][: len(weights) // len(ends)]
        params = dict(zip((field + end for end in ends for field in fields), weights))
        return tree.leaves(layer(x, params, hx, batch_first=batch_first))

    return run


RANDOM = table(
    {
        "dropout": _dropout,
        "native_dropout": lambda key, x, *rate: [_dropout(key, y, *rate) for y in (x, np.ones_like(x))],
        "scaled_dot_product_attention": _attention,
        **{f"{name}.input": _recurrent(getattr(nn, name)) for name in ("lstm", "gru", "rnn_tanh", "rnn_relu")},
    }
)
"""They take a key first, which is None if their options say that nothing is drawn."""
