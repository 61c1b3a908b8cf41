"""Attention, as the blocked routine. What needs the whole matrix of scores is left to ONNX's own definition."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from types import NotImplementedType

import numpy as np
from onnx import TensorProto

from .....dialects import tensor as tsr
from .....dialects.core.types import BOOL, F64
from .... import nn
from ....numpy.creation import arange
from ....numpy.typing import Tensor
from ....tracing.tracer import as_tracer
from ..registry import operator


@dataclass
class Window:
    is_causal: int = 0
    left_window_size: int = -1
    right_window_size: int = -1

    def limits(self, queries: Tensor, keys: Tensor) -> Iterator[Tensor]:
        """The masks that keep these positions of keys within reach of those of queries."""
        sizes = self.left_window_size, self.right_window_size
        tsr.require(min(sizes) >= -1, "a window's size must be -1 or more, not {}", min(sizes))
        if self.is_causal:
            yield keys <= queries
        if self.left_window_size >= 0:
            yield keys >= queries - self.left_window_size
        if self.right_window_size >= 0:
            yield keys <= queries + self.right_window_size


def _by_head(x: Tensor, heads: int) -> Tensor:
    if x.ndim == 4:
        return x
    tsr.require(x.ndim == 3 and heads > 0, "expected a rank of 4, or of 3 with q_num_heads and kv_num_heads")
    return x.reshape(*x.shape[:2], heads, x.shape[2] // heads).swapaxes(1, 2)


def _lengthened(mask: Tensor, keys: Tensor) -> Tensor:
    """A short mask hides the keys beyond it."""
    if as_tracer(mask).value.shape[-1] == as_tracer(keys).value.shape[2]:
        return mask
    hidden = as_tracer(False if mask.dtype == BOOL else -np.inf, mask.dtype)
    return np.concatenate([mask, np.broadcast_to(hidden, (*mask.shape[:-1], keys.shape[2] - mask.shape[-1]))], -1)


@operator("Attention", groups={"window": Window})
def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None = None,
    past_key: Tensor | None = None,
    past_value: Tensor | None = None,
    lengths: Tensor | None = None,
    *,
    window: Window,
    q_num_heads: int = 0,
    kv_num_heads: int = 0,
    scale: float | None = None,
    softcap: float = 0.0,
    softmax_precision: int | None = None,
    qk_matmul_output_mode: int = 0,
    outputs: int,
) -> tuple[Tensor, ...] | NotImplementedType:
    if softcap or outputs > 3 or (softmax_precision == TensorProto.DOUBLE and query.dtype != F64):
        return NotImplemented
    q, k, v = _by_head(query, q_num_heads), _by_head(key, kv_num_heads), _by_head(value, kv_num_heads)
    tsr.require((past_key is None) == (past_value is None), "past_key and past_value go together")
    earlier: Tensor | int = 0
    if past_key is not None and past_value is not None:
        k, v, earlier = np.concatenate([past_key, k], 2), np.concatenate([past_value, v], 2), past_key.shape[2]
    positions, limits = arange(k.shape[2]), list[Tensor]()
    if lengths is not None:
        limits.append(positions < (lengths := lengths.reshape(-1, 1, 1, 1)))
        earlier = lengths - q.shape[2] if past_key is None else earlier
    is_triangle = window == Window(is_causal=1) and past_key is None and lengths is None
    if not is_triangle:
        limits += window.limits(arange(q.shape[2])[:, None] + earlier, positions)
    mask = None if mask is None else _lengthened(mask, k)
    if limits:
        seen = reduce(np.logical_and, limits)
        mask = (
            seen
            if mask is None
            else mask & seen
            if mask.dtype == BOOL
            else np.where(seen, mask.astype(q.dtype), -np.inf)
        )
    y = nn.scaled_dot_product_attention(q, k, v, mask, is_causal=is_triangle, scale=scale, enable_gqa=True)
    return y if query.ndim == 4 else y.swapaxes(1, 2).reshape(*query.shape[:2], y.shape[1] * y.shape[3]), k, v
