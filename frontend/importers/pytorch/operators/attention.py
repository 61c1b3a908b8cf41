"""What PyTorch makes of `scaled_dot_product_attention` on a CPU, if it is asked to decompose that."""

from __future__ import annotations

import numpy as np

from .....dialects import tensor as tsr
from .....dialects.core.elements import element_of
from .....dialects.tensor.attention import BlockedAttentionOp
from .... import nn
from ....numpy.typing import Tensor
from ....tracing.tracer import apply
from ....transforms.derivatives import stop_gradient
from .rows import table


def _flash_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    attn_mask: Tensor | None = None,
    scale: float | None = None,
) -> list[Tensor]:
    """The result, and the logarithm of each softmax's denominator, which has no gradient."""
    tsr.require(not dropout_p, "PyTorch's own kernel of this name has no dropout")
    y = nn.scaled_dot_product_attention(query, key, value, attn_mask, 0.0, is_causal, scale, enable_gqa=True)
    masks = [] if attn_mask is None else [np.broadcast_to(attn_mask, (*query.shape[:-1], key.shape[-2]))]
    operands = (stop_gradient(x).astype(element_of(query.dtype).compute) for x in (query, key, value, *masks))
    _, shift, rest = apply(BlockedAttentionOp.of(is_causal=is_causal, scale=scale), *operands)
    return [y, (shift + rest)[..., 0]]


ATTENTION = table({"_scaled_dot_product_flash_attention_for_cpu": _flash_attention})
