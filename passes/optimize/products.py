"""The pass `find-products`: a sum over the products of two broadcast tensors is a contraction.

That is what a raised triple loop comes to, as do its adjoints, and array code like `(a[:, :, None] * b).sum(1)`. It
runs after differentiation, since a cotangent's mask can pass a sum and a multiplication, but not a contraction.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_letters
from typing import NamedTuple

from xdsl.context import Context
from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass

from ...dialects import tensor as tsr
from ...dialects.core.builder import Builder
from ...dialects.core.elements import is_floating
from ...dialects.core.types import estimate, layout_of
from ...dialects.core.value import Val
from ...dialects.tensor.affine import compose
from ..rewriting.dead_code import eliminate
from ..rewriting.rebuild import Rebuilder
from .attention import written_attention

SHORTEST_SIDE, FEWEST_PRODUCTS = 8, 4096


@dataclass(frozen=True)
class FindProducts(ModulePass):
    """Rewrites a sum over the products of two broadcast tensors as a contraction, where each is used many times.

    It also finds attention that is written out.
    """

    name = "find-products"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in op.ops:
            if isinstance(function, func.FuncOp) and any(
                _factors(it) or written_attention(it) for it in function.walk()
            ):
                _Finder(Builder()).function(function)
                eliminate(function)


class _Factor(NamedTuple):
    value: SSAValue
    axes: list[int]
    """Those along which it is not just repeated."""


def _unsigned(value: SSAValue) -> tuple[SSAValue, bool]:
    """The value without its negation, and whether it had one."""
    return (value.owner.operands[0], True) if isinstance(value.owner, tsr.NegOp) else (value, False)


def _factor(value: SSAValue) -> _Factor:
    axes = range(len(layout_of(value.type)[0]))
    if isinstance(view := value.owner, tsr.ViewOp):
        return _Factor(value, [axis for axis in axes if any(row[axis + 1] for row in view.index)])
    return _Factor(value, list(axes))


def _factors(op: Operation) -> tuple[_Factor, _Factor, bool] | None:
    """Of a sum that is better done as a contraction; and whether that must be negated."""
    if not isinstance(op, tsr.SumOp):
        return None
    terms, is_negated = _unsigned(op.operands[0])
    shape, dtype = layout_of(terms.type)
    if (
        not isinstance(product := terms.owner, tsr.MulOp)
        or not is_floating(dtype)
        or estimate(*shape) < FEWEST_PRODUCTS
    ):
        return None
    (a, first), (b, second) = map(_unsigned, product.operands)
    left, right = _factor(a), _factor(b)
    sides = {*left.axes} - {*right.axes}, {*right.axes} - {*left.axes}, {*op.axes}
    is_whole = {*left.axes, *right.axes} == {*range(len(shape))} and sides[2] <= {*left.axes} & {*right.axes}
    if not is_whole or min(estimate(*(shape[axis] for axis in side)) for side in sides) < SHORTEST_SIDE:
        return None
    return left, right, is_negated ^ first ^ second


class _Finder(Rebuilder):
    def rebuild(self, op: Operation) -> Sequence[Val]:
        if attention := written_attention(op):
            (copy,), mask = super().rebuild(op), attention.mask and self._mask(attention.mask)
            y = attention.build(self.operands(attention.scores), self.values[op.operands[1]], mask)
            return [tsr.with_shape(y, copy.shape)]
        if (found := _factors(op)) is None:
            return super().rebuild(op)
        assert isinstance(op, tsr.SumOp)
        left, right, is_negated = found
        kept = op.kept(self.values[left.value].ndim)
        terms = ("".join(ascii_letters[axis] for axis in axes) for axes in (left.axes, right.axes, kept))
        result = tsr.contract("{},{}->{}".format(*terms), self._compact(left), self._compact(right))
        return [-result if is_negated else result]

    def _mask(self, mask: SSAValue) -> Val:
        """With the extent 1 where it is repeated, but for its last axis."""
        last = self.values[mask].ndim - 1
        axes = sorted({*_factor(mask).axes, last})
        return tsr.expand_dims(self._compact(_Factor(mask, axes)), [axis for axis in range(last) if axis not in axes])

    def _compact(self, factor: _Factor) -> Val:
        """Without the axes along which it is repeated. Those may be empty, so it is taken from its source."""
        if not isinstance(view := factor.value.owner, tsr.ViewOp):
            return self.values[factor.value]
        source, *numbers = self.operands(view)
        index, shape = view.decode(numbers)

        def positions(*i: tsr.Affine) -> list[tsr.Affine]:
            point = [dict(zip(factor.axes, i)).get(axis, tsr.Affine(0)) for axis in range(len(shape))]
            return list(compose(index, point))

        return tsr.view(source, [shape[axis] for axis in factor.axes], positions)
