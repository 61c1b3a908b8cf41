"""Attention. `scale` is by default 1 / sqrt(features), and the axes before the last two broadcast."""

from __future__ import annotations

import math

from ... import tensor as tsr
from ...core.operators import Composite
from ...core.settings import Flag, Float, OptionalFloat
from ...core.types import BOOL, estimate
from ...core.value import Shape, Val
from ...tensor.attention import BlockedAttentionOp, batched_product, before_repeating, for_each_head, group_size
from .activations import SoftmaxOp
from .random import counters_of

FEWEST_BLOCKED_TOKENS, FEWEST_BESIDE_A_WHOLE_BIAS = 64, 192


def _blocks_pay(scores: Shape, mask: Val | None) -> bool:
    """A gradient in blocks computes the weights twice. If they are no larger than an operand, it keeps them."""
    is_whole_bias = mask is not None and mask.dtype != BOOL and estimate(*mask.shape) >= estimate(*scores)
    fewest = FEWEST_BESIDE_A_WHOLE_BIAS if is_whole_bias and estimate(*scores[:-2]) > 1 else FEWEST_BLOCKED_TOKENS
    return all(not isinstance(n, int) or n >= fewest for n in scores[-2:])


def _require_matrices(*operands: Val) -> None:
    shapes = [x.shape for x in operands]
    tsr.require(min(map(len, shapes)) >= 2, "expected two axes or more, found the shapes {}", shapes)


def _with_heads(x: Val, heads: Shape) -> Val:
    return tsr.broadcast_to(x, (*heads, *x.shape[-2:]))


def _with_rank(x: Val, rank: int) -> Val:
    return tsr.expand_dims(x, range(rank - x.ndim))


class Attending(Composite):
    is_causal = Flag(False)
    scale = OptionalFloat()

    def routine(self, dropout: float = 0.0) -> BlockedAttentionOp:
        return BlockedAttentionOp.of(is_causal=self.is_causal, scale=self.scale, dropout=dropout)

    def weights(self, query: Val, key: Val, mask: Val | None) -> Val:
        scores = self.routine().scores(query, key, mask)
        if mask is None:
            return SoftmaxOp.of()(scores)
        blind = tsr.eq(scores.max(-1, keepdims=True), -math.inf)
        return tsr.select(blind, 0, SoftmaxOp.of()(tsr.select(blind, 0, scores)))


class AttentionWeightsOp(Attending):
    """`softmax(query @ key.T * scale + mask)`. A boolean mask says what may be seen; a row that sees nothing is 0."""

    name = "graph.attention_weights"

    def expand(self, query: Val, key: Val, mask: Val | None = None) -> Val:
        _require_matrices(query, key)
        heads = tsr.broadcast_shape(query.shape[:-2], key.shape[:-2])
        return self.weights(_with_heads(query, heads), _with_heads(key, heads), mask)


class WeighingValues(Attending):
    enable_gqa = Flag(False)

    def attend(self, query: Val, key: Val, value: Val, mask: Val | None, rate: float, seed: Val | None) -> Val:
        _require_matrices(query, key, value)
        served = [self.heads_served(x, query) for x in (key, value)]
        scores = (*tsr.broadcast_shape(query.shape[:-2], served[0]), query.shape[-2], key.shape[-2])
        heads = tsr.broadcast_shape(scores[:-2], served[1])
        if self.enable_gqa and key.shape[-3] != value.shape[-3]:
            key, value = map(for_each_head, (key, value), served)
        rank, extras = len(heads) + 2, list[Val]()
        shared = tsr.broadcast_shape(key.shape[:-2], value.shape[:-2], (1,) * len(heads))
        if mask is not None:
            tsr.require(mask.ndim <= len(scores), tsr.MISMATCH, mask.shape, scores)
            mask = _with_rank(mask, rank)
            extras.append(tsr.broadcast_to(mask, (*mask.shape[:-1], scores[-1])))
        if seed is not None:
            counters = tsr.expand_dims(counters_of(seed, scores[:-1], step=scores[-1]), [-1])
            extras.append(_with_heads(counters, heads))
        operands = [_with_heads(query, heads), _with_heads(key, shared), _with_heads(value, shared), *extras]
        routine = self.routine(rate)
        if _blocks_pay(scores, mask):
            key, value = map(before_repeating, operands[1:3])
            operands[1:3] = (key, value) if key.shape[:-2] == value.shape[:-2] else operands[1:3]
            return query.builder.apply(routine, operands)[0]
        routine.infer(*operands)
        (mask, counters), (query, key, value) = routine.split(extras), (for_each_head(x, heads) for x in operands[:3])
        return batched_product("ls,sv->lv", routine.dropped(self.weights(query, key, mask), counters), value)

    def heads_served(self, x: Val, query: Val) -> Shape:
        if not self.enable_gqa:
            return x.shape[:-2]
        tsr.require(min(x.ndim, query.ndim) >= 3, "enable_gqa needs an axis of heads")
        own, heads = x.shape[-3], query.shape[-3]
        divides = tsr.equal(group_size(heads, own) * own, heads)
        tsr.require(divides, "{} heads of queries do not make {} equal groups", heads, own)
        return *x.shape[:-3], heads


class AttentionOp(WeighingValues):
    """`attention_weights(query, key, mask) @ value`, in memory that is linear in the number of tokens.

    With `enable_gqa`, each head of the key and the value, along axis -3, serves a group of the query's.
    """

    name = "graph.attention"

    def expand(self, query: Val, key: Val, value: Val, mask: Val | None = None) -> Val:
        return self.attend(query, key, value, mask, 0.0, None)


class AttentionWithDropoutOp(WeighingValues):
    """`attention`, with `dropout(weights, seed)` for its weights."""

    name = "graph.attention_with_dropout"
    rate = Float(0.5)

    def expand(self, query: Val, key: Val, value: Val, seed: Val, mask: Val | None = None) -> Val:
        return self.attend(query, key, value, mask, self.rate, seed if self.rate else None)
