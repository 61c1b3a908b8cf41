"""Dense layers, embeddings and attention."""

from __future__ import annotations

import math
from string import ascii_uppercase as LEADING

from ... import tensor as tsr
from ...core.operators import Composite
from ...core.settings import Flag, Int, OptionalFloat
from ...core.types import BOOL
from ...core.value import Val
from .activations import SoftmaxOp
from .layout import along


def _leading_letters(x: Val, trailing: int) -> str:
    fits = 0 <= x.ndim - trailing <= len(LEADING)
    tsr.require(fits, "expected a rank from {} to {}, found the shape {}", trailing, trailing + len(LEADING), x.shape)
    return LEADING[: x.ndim - trailing]


class DenseOp(Composite):
    """`x @ weight.T`, for a weight of the shape [units, features]."""

    name = "graph.dense"

    def expand(self, x: Val, weight: Val) -> Val:
        tsr.require(weight.ndim == 2, "the weight must be a matrix, not of the shape {}", weight.shape)
        batch = _leading_letters(x, 1)
        return tsr.contract(f"{batch}k,nk->{batch}n", x, weight)


class BiasAddOp(Composite):
    """Adds a vector along `axis`."""

    name = "graph.bias_add"
    axis = Int(1)

    def expand(self, x: Val, bias: Val) -> Val:
        return x + along(bias, self.axis, x)


class EmbeddingOp(Composite):
    """The rows of `table` that `indices` name. An index outside the table is an error."""

    name = "graph.embedding"

    def expand(self, table: Val, indices: Val) -> Val:
        tsr.require(table.ndim == 2, "the table must be a matrix, not of the shape {}", table.shape)
        return tsr.gather(table, indices)


def _batched_product(spec: str, a: Val, b: Val) -> Val:
    """Contracts the last two axes of each operand as `spec` says, and broadcasts the others."""
    tsr.require(min(a.ndim, b.ndim) >= 2, "expected two axes or more, found the shapes {} and {}", a.shape, b.shape)
    batch = tsr.broadcast_shape(a.shape[:-2], b.shape[:-2])
    a, b = (tsr.broadcast_to(x, batch + x.shape[-2:]) for x in (a, b))
    letters = _leading_letters(a, 2)
    return tsr.contract(letters + spec.replace(",", "," + letters).replace("->", "->" + letters), a, b)


class Attending(Composite):
    is_causal = Flag(False)
    scale = OptionalFloat()

    def weights(self, query: Val, key: Val, mask: Val | None) -> Val:
        scores, b = _batched_product("le,se->ls", query, key), query.builder
        scores *= 1 / tsr.sqrt(b.scalar(query.shape[-1], query.dtype)) if self.scale is None else self.scale
        if self.is_causal:
            rows, columns = (tsr.iota(b, scores.shape[-2:], axis) for axis in (0, 1))
            scores = tsr.select(columns <= rows, scores, -math.inf)
        if mask is None:
            return SoftmaxOp.of()(scores)
        mask = tsr.broadcast_to(mask, scores.shape)
        scores = tsr.select(mask, scores, -math.inf) if mask.dtype == BOOL else scores + mask
        blind = tsr.eq(scores.max(-1, keepdims=True), -math.inf)
        return tsr.select(blind, 0, SoftmaxOp.of()(tsr.select(blind, 0, scores)))


class AttentionWeightsOp(Attending):
    """`softmax(query @ key.T * scale + mask)`. A boolean mask says what may be seen; a row that sees nothing is 0."""

    name = "graph.attention_weights"

    def expand(self, query: Val, key: Val, mask: Val | None = None) -> Val:
        return self.weights(query, key, mask)


class AttentionOp(Attending):
    """`attention_weights(query, key, mask) @ value`. The `scale` is by default 1 / sqrt(features)."""

    name = "graph.attention"

    def expand(self, query: Val, key: Val, value: Val, mask: Val | None = None) -> Val:
        return _batched_product("ls,sv->lv", self.weights(query, key, mask), value)
