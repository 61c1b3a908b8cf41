"""Attention that is written out, as in an exported model, becomes the routine if nothing else reads its matrices."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from xdsl.ir import Operation, SSAValue

from ...dialects import tensor as tsr
from ...dialects.core.types import F32, F64, layout_of, shape_of
from ...dialects.core.value import Val
from ...dialects.graph.nn.attention import FEWEST_BLOCKED_TOKENS
from ...dialects.tensor.attention import BlockedAttentionOp

Maker = TypeVar("Maker", bound=Operation)


class WrittenAttention(NamedTuple):
    """`softmax(scores * scale + mask) @ value`, where the softmax is along the last axis."""

    scores: tsr.ContractOp
    scale: float
    mask: SSAValue | None
    result: tsr.ContractOp

    def build(self, factors: Sequence[Val], value: Val, mask: Val | None) -> Val:
        """From the operands of the scores, and a mask that has the extent 1 wherever it only repeats."""
        *terms, scores = self.scores.terms
        pairs = sorted(zip(factors, terms), key=lambda pair: scores[-2] not in pair[1])
        query, key = (_arranged(x, term, scores[:-2] + own) for (x, term), own in zip(pairs, scores[-2:]))
        weights, own, out = self.result.terms
        value = _arranged(value, own, weights[:-2] + weights[-1])
        # A row that sees nothing gives NaN as it is written, and zeros in the routine.
        masks = [] if mask is None else [mask + mask.max(-1, keepdims=True) * 0]
        y, *_ = value.builder.apply(BlockedAttentionOp.of(scale=self.scale), [query, key, value, *masks])
        order = weights[:-1] + _rest(own, weights)
        return tsr.transpose(y, [*map(order.index, out)])


def written_attention(op: Operation) -> WrittenAttention | None:
    if not isinstance(op, tsr.ContractOp) or (x := _before_softmax(op.operands[0])) is None:
        return None
    (shape, dtype), (weights, value, out) = layout_of(x.type), op.terms
    if (
        len(shape) < 2
        or dtype not in (F32, F64)
        or any(n is not None and n < FEWEST_BLOCKED_TOKENS for n in shape[-2:])
    ):
        return None
    if not _is_product_of_matrices(weights, value, out, weights[:-2]) or weights[-1] in out:
        return None
    if not isinstance(added := x.owner, tsr.AddOp):
        sides = [(x, None)]
    else:
        sides = [(a, b) for a, b in (added.operands, added.operands[::-1]) if a.has_one_use() and shape_of(b)]
    for y, mask in sides:
        y, scale = _unscaled(y)
        if isinstance(scores := y.owner, tsr.ContractOp) and _is_product_of_matrices(
            *scores.terms, scores.terms[2][:-2]
        ):
            return WrittenAttention(scores, scale, mask, op)
    return None


def _rest(term: str, others: str) -> str:
    return "".join(letter for letter in term if letter not in others)


def _arranged(x: Val, term: str, leading: str) -> Val:
    return tsr.transpose(x, [*map(term.index, leading + _rest(term, leading))])


def _is_product_of_matrices(left: str, right: str, out: str, heads: str) -> bool:
    terms = left, right, out
    is_shared = {letter for letter in out if letter in left and letter in right} == set(heads)
    return is_shared and all(len(term) == len(heads) + 2 for term in terms)


def _made_by(kind: type[Maker], x: SSAValue | None, uses: int = 1) -> Maker | None:
    return x.owner if x is not None and isinstance(x.owner, kind) and x.uses.get_length() == uses else None


def _number(x: SSAValue) -> float | None:
    return float(x.owner.array) if isinstance(x.owner, tsr.ConstantOp) and not x.owner.array.ndim else None


def _unscaled(x: SSAValue) -> tuple[SSAValue, float]:
    if isinstance(op := x.owner, tsr.MulOp | tsr.DivOp):
        for y, factor in (op.operands, op.operands[::-1])[: 1 + isinstance(op, tsr.MulOp)]:
            if (number := _number(factor)) and 1e-30 < number < 1e30 and y.has_one_use():
                return y, number if isinstance(op, tsr.MulOp) else 1 / number
    return x, 1.0


def _for_each_row(x: SSAValue) -> SSAValue | None:
    """What has one element for each row, if `x` repeats that along the rows."""
    if (view := _made_by(tsr.ViewOp, x)) is None or len(view.index) < len(view.shape) - 1:
        return None
    rank, source = len(view.shape), shape_of(view.operands[0])
    wanted = [
        (0, *(int(dim == axis < rank - 1 and view.shape[dim] != 1) for dim in range(rank)))
        for axis in range(len(source))
    ]
    is_whole = source[: rank - 1] == shape_of(x)[:-1] and source[rank - 1 :] in ((), (1,))
    return view.operands[0] if is_whole and list(map(tuple, view.index)) == wanted else None


def _reduces_rows(kind: type[tsr.Reduction], x: SSAValue | None, of: SSAValue) -> bool:
    op = _made_by(kind, x and _for_each_row(x))
    return op is not None and op.operands[0] is of and tuple(op.axes) in ((-1,), (len(shape_of(of)) - 1,))


def _before_softmax(weights: SSAValue) -> SSAValue | None:
    if quotient := _made_by(tsr.DivOp, weights):
        terms, total = quotient.operands
    elif (product := _made_by(tsr.MulOp, weights)) and (
        inverse := _made_by(tsr.DivOp, _for_each_row(product.operands[1]))
    ):
        terms, total = product.operands[0], inverse.operands[1] if _number(inverse.operands[0]) == 1 else None
    else:
        return None
    if not (exp := _made_by(tsr.ExpOp, terms, 2)) or not (shifted := _made_by(tsr.SubOp, exp.operands[0])):
        return None
    x, peak = shifted.operands
    is_softmax = _reduces_rows(tsr.SumOp, total, terms) and _reduces_rows(tsr.MaxOp, peak, x)
    return x if is_softmax and x.uses.get_length() == 2 else None
