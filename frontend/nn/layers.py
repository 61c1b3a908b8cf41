"""Dense layers, embeddings and attention."""

from __future__ import annotations

import numpy as np

from ...dialects import autodiff, graph
from ...dialects import tensor as tsr
from ...dialects.core.errors import BadIndex
from ...dialects.core.types import BOOL, I64
from ..numpy.typing import Tensor
from ..tracing.tracer import apply, as_tracer, traceable
from .arguments import floats, given


@traceable
def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`input @ weight.T + bias`."""
    x, w, b = floats(input, weight, bias)
    y = apply(graph.DenseOp.of(), x, w) if w.ndim != 1 else x @ w
    if b is None:
        return y
    per_unit = w.ndim == 2 and b.value.shape == w.value.shape[:1]
    return apply(graph.BiasAddOp.of(axis=-1), y, b) if per_unit else y + b


@traceable
def embedding(input: Tensor, weight: Tensor, padding_idx: int | None = None) -> Tensor:
    """The rows of `weight` that `input` names. The row `padding_idx` gets no gradient."""
    rows = apply(graph.EmbeddingOp.of(), weight, input)
    if padding_idx is None:
        return rows
    count = as_tracer(weight).value.shape[0]
    tsr.require((count > padding_idx) & (count >= -padding_idx), "padding_idx {} is not a row", padding_idx)
    is_padding = as_tracer(input) == padding_idx % weight.shape[0]
    return np.where(is_padding[..., None], apply(autodiff.StopGradientOp.of(), rows), rows)


@traceable
def one_hot(tensor: Tensor, num_classes: int) -> Tensor:
    """int64 zeros with a new last axis, and a one at each label."""
    labels = as_tracer(tensor)
    tsr.require_kind("i", labels.value)
    least, most = labels.value.min().astype(I64), labels.value.max().astype(I64)
    for label, holds in ((least, least >= 0), (most, most < num_classes)):
        tsr.require(holds, "the label {} is out of bounds for {} classes", label, num_classes, error=BadIndex)
    return as_tracer(labels[..., None] == np.arange(num_classes), I64)


@traceable
def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
    *,
    dropout_key: Tensor | int | None = None,
) -> Tensor:
    """`softmax(query @ key.T * scale + attn_mask) @ value` over the last two axes. A boolean mask keeps its Trues."""
    query, key, value = floats(query, key, value)
    if attn_mask is not None and as_tracer(attn_mask).dtype != BOOL:
        attn_mask = as_tracer(attn_mask, query.dtype)
    settings = {"is_causal": is_causal, "scale": scale, "enable_gqa": enable_gqa}
    if not dropout_p:
        return apply(graph.AttentionOp.of(**settings), *given(query, key, value, attn_mask))
    tsr.require(dropout_key is not None, "dropout_p needs a dropout_key")
    op = graph.AttentionWithDropoutOp.of(rate=dropout_p, **settings)
    return apply(op, query, key, value, dropout_key, *given(attn_mask))
