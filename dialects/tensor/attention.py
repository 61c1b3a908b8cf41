"""Attention and its gradient, whose code never holds the matrix of weights.

The tensors have one rank. Their tokens lie along `axis` and their features along the last, and the other axes count
the heads. `key` and `value` may have fewer heads than `query`, each of which then serves a group of neighbours. The
`extras` are a mask if there is one, and then with `dropout` a counter of SplitMix64 for each query's first weight.
The mask has the keys along its last axis, and broadcasts along the others. A boolean one says what may be seen, and
one of floats is added to the scores.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from string import ascii_uppercase as LEADING
from typing import Self, TypeVar

from xdsl.rewriter import Rewriter

from .. import tensor as tsr
from ..core.access import AnyExtent, AnyShape, Measured
from ..core.lanes import Batch, Lanes
from ..core.operators import Cotangents, Routine, several
from ..core.settings import Flag, Float, Int, Ints, OptionalFloat
from ..core.types import BOOL, F32, F64, I64, DType, layout_of, tensor_type
from ..core.value import Extent, Operand, Shape, Val
from .affine import is_
from .splitmix import INCREMENT, dropout_gain, is_dropped

T = TypeVar("T")


def batched_product(spec: str, a: Val, b: Val) -> Val:
    """Contracts the last two axes of each operand as `spec` says. The others are the same in both."""
    tsr.require(a.ndim - 2 <= len(LEADING), "expected a rank of at most {}, found {}", len(LEADING) + 2, a.ndim)
    letters = LEADING[: a.ndim - 2]
    return tsr.contract(letters + spec.replace(",", "," + letters).replace("->", "->" + letters), a, b)


def group_size(heads: Extent, shared: Extent) -> Extent:
    """How many heads of the query one head of the key serves."""
    return 1 if heads == shared else heads // tsr.larger(shared, 1)


def _in_groups(shared: Shape, heads: Shape) -> list[Extent]:
    """Each axis of heads as two: the groups, and the members of one."""
    return [size for m, n in zip(shared, heads) for size in (m, group_size(n, m))]


def for_each_head(x: Val, heads: Shape) -> Val:
    """Repeats each matrix for the members of its group."""
    if x.shape[:-2] == heads:
        return x
    groups = _in_groups(x.shape[:-2], heads)
    repeated = tsr.view(x, [*groups, *x.shape[-2:]], lambda *i: [*i[:-2:2], *i[-2:]])
    return tsr.reshape(repeated, [*heads, *x.shape[-2:]])


def before_repeating(x: Val) -> Val:
    """The heads of which those along axis -3 are repeats, if that is how they were made."""
    if x.ndim < 3 or not (reshaped := x.made_by(tsr.ReshapeOp)):
        return x
    groups = reshaped[1][0]
    if groups.ndim != x.ndim + 1 or (groups.shape[:-4], groups.shape[-2:]) != (x.shape[:-3], x.shape[-2:]):
        return x
    view, members = groups.made_by(tsr.ViewOp), groups.static_shape[-3]
    is_repeated = view and members and not any(x.ndim - 2 in dims for dims in view[0].moving_dims)
    return tsr.pick(groups, -3, 0) if is_repeated else x


def _for_each_group(x: Val, shared: Shape) -> Val:
    """The adjoint of `for_each_head`."""
    if x.shape[:-2] == shared:
        return x
    groups = _in_groups(shared, x.shape[:-2])
    return tsr.reshape(x, [*groups, *x.shape[-2:]]).sum(range(1, len(groups), 2))


class Attention(Routine):
    """What the two routines share. The methods that build tensors take them with their tokens second to last."""

    axis = Int(-2)
    is_causal = Flag(False)
    scale = OptionalFloat()
    dropout = Float(0.0)
    unused = Ints(())
    """The results that are not computed, and are empty."""
    folds_constants, flushes_subnormals = False, True

    def having(self, **changes: object) -> Self:
        return self.of(**{name: getattr(self, name) for name in self.settings} | changes)

    def split(self, extras: Sequence[T]) -> tuple[T | None, T | None]:
        """The mask and the counters."""
        has_mask = len(extras) > bool(self.dropout)
        return extras[0] if has_mask else None, extras[-1] if self.dropout else None

    def require_fit(self, query: Val, key: Val, value: Val, extras: Sequence[Val]) -> DType:
        dtype, least = tsr.require_kind("f", query, key, value), int(bool(self.dropout))
        tsr.require(dtype in (F32, F64), "expected f32 or f64, found {}", dtype)
        tsr.require(least <= len(extras) <= least + 1, "expected perhaps a mask, and counters only for dropout")
        ranks = sorted({x.ndim for x in (query, key, value, *extras)})
        tsr.require(len(ranks) == 1, "expected operands of one rank, found the ranks {}", ranks)
        tsr.require(-query.ndim <= self.axis < -1, "the axis must lie from {} to -2, not {}", -query.ndim, self.axis)
        dropout_gain(self.dropout)
        message = "the query {} does not fit the key {}"
        tsr.require(tsr.equal(query.shape[-1], key.shape[-1]), message, query.shape, key.shape)
        for axis, (n, m) in enumerate(zip(query.shape[:-1], key.shape), -query.ndim):
            tsr.require(axis == self.axis or tsr.equal(group_size(n, m) * m, n), message, query.shape, key.shape)
        tsr.same_shape(key.shape[:-1], value.shape[:-1], "there are {} keys, but {} values")
        mask, counters = self.split(extras)
        if mask is not None:
            tsr.require(mask.dtype in (BOOL, dtype), "expected a mask of booleans or {}, found {}", dtype, mask.dtype)
            scores, message = (*query.shape[:-1], key.shape[self.axis]), "the mask {} does not fit the scores {}"
            for axis, (m, n) in enumerate(zip(mask.shape, scores), -query.ndim):
                fits = m == n or (axis < -1 and is_(m, 1)) or tsr.equal(m, n) | (axis < -1 and tsr.equal(m, 1))
                tsr.require(fits, message, mask.shape, scores)
        if counters is not None:
            tsr.require(counters.dtype == I64, "expected counters of i64, found {}", counters.dtype)
            self.require_columns(query, counters)
        return dtype

    @staticmethod
    def require_columns(query: Val, *columns: Val) -> None:
        for x in columns:
            tsr.same_shape((*query.shape[:-1], 1), x.shape, "expected the shape {}, found {}")

    def without_unused(self, shapes: Sequence[AnyShape]) -> list[AnyShape]:
        return [(0,) if i in self.unused else shape for i, shape in enumerate(shapes)]

    def note_unused(self) -> None:
        self.unused = tuple(i for i, y in enumerate(self.results) if y.first_use is None or i in self.unused)
        for y in [self.results[i] for i in self.unused]:
            Rewriter.replace_value_with_new_type(y, tensor_type((0,), layout_of(y.type)[1]))

    def fold(self, *operands: Val) -> tuple[Val, ...] | None:
        return tuple(several(self.plain(*operands))) if any(0 in x.shape for x in operands) else None

    def batch(self, size: Extent, *operands: Lanes) -> Batch:
        if self.unused:
            return None
        return operands[0].value.builder.apply(self, [x.stacked(size) for x in operands])

    def permuted(self, order: Sequence[int]) -> Self:
        return self.having(axis=order.index(self.axis % len(order)) - len(order))

    def pairs(self, query: Measured, key: Measured) -> AnyExtent:
        """Of a query and a key, hidden or not."""
        return math.prod((*query.shape[:-1], key.shape[self.axis]))

    def standard(self, *tensors: Val) -> list[Val]:
        return [tsr.move_axis(x, self.axis, -2) for x in tensors]

    def restored(self, x: Val) -> Val:
        return tsr.move_axis(x, -2, self.axis)

    def as_results(self, *tensors: Val) -> tuple[Val, ...]:
        return tuple(
            y.builder.full([0], 0, y.dtype) if i in self.unused else self.restored(y) for i, y in enumerate(tensors)
        )

    def factor(self, query: Val) -> Operand:
        return 1 / tsr.sqrt(query.builder.scalar(query.shape[-1], query.dtype)) if self.scale is None else self.scale

    def scores(self, query: Val, key: Val, mask: Val | None) -> Val:
        """For a key that has all the heads."""
        scores = batched_product("le,se->ls", query, key) * self.factor(query)
        if mask is not None:
            mask = tsr.broadcast_to(mask, scores.shape)
            scores = tsr.select(mask, scores, -math.inf) if mask.dtype == BOOL else scores + mask
        if self.is_causal:
            rows, columns = (tsr.iota(query.builder, scores.shape[-2:], axis) for axis in (0, 1))
            scores = tsr.select(columns <= rows, scores, -math.inf)
        return scores

    def dropped(self, x: Val, counters: Val | None) -> Val:
        if counters is None:
            return x
        steps = tsr.iota(x.builder, x.shape[-1:]) * INCREMENT
        counters = tsr.broadcast(counters, x.shape) + steps
        return tsr.select(is_dropped(counters, self.dropout), 0, x * dropout_gain(self.dropout))


def _along_rows(column: Val, like: Val) -> Val:
    return tsr.broadcast_to(column, like.shape)


class BlockedAttentionOp(Attention):
    """`softmax(scores) @ value`, and each row's `logsumexp(scores)` as a whole `shift` and the `rest`.

    Their sum would lose the rest beside a mask of -1e9. All three are 0 for a query that sees nothing.
    """

    name = "tsr.attention"

    def infer(self, query: Val, key: Val, value: Val, *extras: Val) -> tuple[DType, ...]:
        return (self.require_fit(query, key, value, extras),) * 3

    def shapes(self, query: Measured, key: Measured, value: Measured, *extras: Measured) -> list[AnyShape]:
        return self.without_unused([(*query.shape[:-1], n) for n in (value.shape[-1], 1, 1)])

    def flops(self, query: Measured, key: Measured, value: Measured, *extras: Measured) -> AnyExtent:
        return 2 * self.pairs(query, key) * (query.shape[-1] + value.shape[-1])

    def fold(self, *operands: Val) -> tuple[Val, ...] | None:
        mask, _ = self.split(operands[3:])
        if mask is not None and tsr.is_filled_with(mask, mask.dtype == BOOL):
            return tuple(mask.builder.apply(self, [*operands[:3], *operands[4:]]))
        return super().fold(*operands)

    def plain(self, *operands: Val) -> tuple[Val, ...]:
        query, key, value, *extras = self.standard(*operands)
        (mask, counters), heads = self.split(extras), query.shape[:-2]
        scores = self.scores(query, for_each_head(key, heads), mask)
        peak = scores.max(-1, keepdims=True)
        is_blind = tsr.eq(peak, -math.inf)
        shift = tsr.select(is_blind, 0, tsr.floor(peak))
        terms = tsr.exp(scores - shift)
        total = tsr.select(is_blind, 1, terms.sum(-1, keepdims=True))
        weights = self.dropped(terms / total, counters)
        return self.as_results(
            batched_product("ls,sv->lv", weights, for_each_head(value, heads)), shift, tsr.log(total)
        )

    def vjp(self, g: Sequence[Val], y: Sequence[Val], query: Val, key: Val, value: Val, *extras: Val) -> Cotangents:
        builder, operands = query.builder, (query, key, value, *extras)
        if self.unused:
            y = builder.apply(self.having(unused=()), operands)
            g = [tsr.zeros_like(whole) if i in self.unused else g[i] for i, whole in enumerate(y)]
        mean = (g[0] * y[0]).sum(-1, keepdims=True)
        mean = mean if tsr.is_filled_with(g[2], 0) else mean - g[2]
        settings, (mask, _) = {name: getattr(self, name) for name in self.settings}, self.split(extras)
        settings |= {"unused": (), "of_mask": mask is not None and mask.dtype != BOOL}
        gradient = BlockedAttentionGradOp.of(**settings)
        dq, dk, dv, *dmask = builder.apply(gradient, [query, key, value, g[0], mean, y[1], y[2], *extras])
        return [dq, dk, dv, *(lambda d=d: tsr.collapse(d, extras[0].shape) for d in dmask)]


class BlockedAttentionGradOp(Attention):
    """The cotangents of the operands of `tsr.attention`, given `g`, that of its first result, and its other two.

    That of the scores is `weights * (g @ value.T - mean)`. With `of_mask`, each head also gives one for the mask.
    """

    name = "tsr.attention_grad"
    of_mask = Flag(False)

    def infer(
        self, query: Val, key: Val, value: Val, g: Val, mean: Val, shift: Val, rest: Val, *extras: Val
    ) -> tuple[DType, ...]:
        dtype, (mask, _) = self.require_fit(query, key, value, extras), self.split(extras)
        tsr.require_kind("f", query, g, mean, shift, rest)
        tsr.same_shape((*query.shape[:-1], value.shape[-1]), g.shape, "expected a cotangent of the shape {}, found {}")
        self.require_columns(query, mean, shift, rest)
        tsr.require(not self.of_mask or (mask is not None and mask.dtype != BOOL), "of_mask needs a mask of floats")
        return (dtype,) * (3 + self.of_mask)

    def shapes(self, query: Measured, key: Measured, value: Measured, *others: Measured) -> list[AnyShape]:
        shapes, (mask, _) = [query.shape, key.shape, value.shape], self.split(others[4:])
        if mask is not None and self.of_mask:
            shapes.append(tsr.replaced((*query.shape[:-1], mask.shape[-1]), self.axis, mask.shape[self.axis]))
        return self.without_unused(shapes)

    def flops(self, query: Measured, key: Measured, value: Measured, *others: Measured) -> AnyExtent:
        return 2 * self.pairs(query, key) * (3 * query.shape[-1] + 2 * value.shape[-1])

    def _matrices(self, operands: Sequence[Val]) -> tuple[Val, Val, Val, Val]:
        """The key and the value of each head, the weights, and how far the cotangents of those lie from their mean."""
        query, key, value, g, mean, shift, rest, *extras = operands
        mask, counters = self.split(extras)
        key, value = (for_each_head(x, query.shape[:-2]) for x in (key, value))
        scores = self.scores(query, key, mask)
        weights = tsr.exp(scores - _along_rows(shift, scores) - _along_rows(rest, scores))
        excess = self.dropped(batched_product("lv,sv->ls", g, value), counters) - _along_rows(mean, scores)
        return key, value, weights, tsr.select(tsr.eq(scores, -math.inf), 0, excess)

    def plain(self, *operands: Val) -> tuple[Val, ...]:
        query, shared, _, g, _, _, _, *extras = standard = self.standard(*operands)
        (mask, counters), (key, _, weights, excess) = self.split(extras), self._matrices(standard)
        dscores, factor = weights * excess, self.factor(query)
        dq = batched_product("ls,se->le", dscores, key) * factor
        dk = batched_product("ls,le->se", dscores, query) * factor
        dv = batched_product("ls,lv->sv", self.dropped(weights, counters), g)
        results = [dq, *(_for_each_group(x, shared.shape[:-2]) for x in (dk, dv))]
        if mask is not None and self.of_mask:
            results.append(tsr.collapse(dscores, (*query.shape[:-2], *mask.shape[-2:])))
        return self.as_results(*results)

    def vjp(self, h: Sequence[Val], y: Sequence[Val], *operands: Val) -> Cotangents:
        """It holds the matrix of weights. `d` starts the names of first cotangents, and `h` those of second ones."""
        whole = self.having(unused=()).shapes(*operands)
        h = [x.builder.full(whole[i], 0, x.dtype) if i in self.unused else x for i, x in enumerate(h)]
        query, shared, _, g, _, _, _, *extras = standard = self.standard(*operands)
        (mask, counters), (key, value, weights, excess) = self.split(extras), self._matrices(standard)
        hdq, hdk, hdv, *hdmask = (for_each_head(x, query.shape[:-2]) for x in self.standard(*h))
        factor, dscores = self.factor(query), weights * excess
        hdscores = (batched_product("le,se->ls", hdq, key) + batched_product("le,se->ls", query, hdk)) * factor
        hdscores = hdscores + _along_rows(hdmask[0], hdscores) if hdmask else hdscores
        hexcess = hdscores * weights
        hproduct = self.dropped(hexcess, counters)
        hscores = hexcess * excess + weights * self.dropped(batched_product("lv,sv->ls", g, hdv), counters)
        hq = (batched_product("ls,se->le", hscores, key) + batched_product("ls,se->le", dscores, hdk)) * factor
        hk = (batched_product("ls,le->se", hscores, query) + batched_product("ls,le->se", dscores, hdq)) * factor
        hv = batched_product("ls,lv->sv", hproduct, g)
        hg = batched_product("ls,sv->lv", hproduct, value)
        hg += batched_product("ls,sv->lv", self.dropped(weights, counters), hdv)
        hmean, hshift = (-x.sum(-1, keepdims=True) for x in (hexcess, hscores))
        cotangents = [hq, *(_for_each_group(x, shared.shape[:-2]) for x in (hk, hv)), hg, hmean, hshift, hshift]
        if mask is not None and mask.dtype != BOOL:
            cotangents.append(tsr.collapse(hscores, mask.shape))
        return list(map(self.restored, cotangents))
