"""The meaning of `affine` on scalars and tensors."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from functools import reduce

from xdsl.dialects.builtin import AffineMapAttr, AffineSetAttr
from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineConstraintKind,
    AffineDimExpr,
    AffineExpr,
    AffineSymExpr,
)

from ...dialects import tensor as tsr
from ...dialects.core.errors import BadValue
from ...dialects.core.value import Extent, Val
from .control import branch, counted_loop
from .site import Site, means

OPERATORS = {
    AffineBinaryOpKind.Add: operator.add,
    AffineBinaryOpKind.Mul: operator.mul,
    AffineBinaryOpKind.Mod: operator.mod,
    AffineBinaryOpKind.FloorDiv: operator.floordiv,
    AffineBinaryOpKind.CeilDiv: lambda a, b: -(-a // b),
}


def evaluate(expression: AffineExpr, dimensions: Sequence[Val], symbols: Sequence[Val] = ()) -> Extent:
    match expression:
        case AffineDimExpr():
            return dimensions[expression.position]
        case AffineSymExpr():
            return symbols[expression.position]
        case AffineBinaryOpExpr():
            sides = (evaluate(side, dimensions, symbols) for side in (expression.lhs, expression.rhs))
            return OPERATORS[expression.kind](*sides)
    assert isinstance(expression, AffineConstantExpr)
    return expression.value


def _applied(site: Site, key: str, operands: Sequence[Val]) -> list[Val]:
    map = site.setting(key, AffineMapAttr).data
    if len(operands) != map.num_dims + map.num_symbols:
        raise BadValue(f"the map {map} takes {map.num_dims + map.num_symbols} operands, not {len(operands)}")
    return [site.builder.scalar(evaluate(result, operands, operands[map.num_dims :])) for result in map.results]


@means("affine", "apply min max", pointwise=True)
def _apply(site: Site, *operands: Val) -> Val:
    return reduce(tsr.minimum if site.name == "min" else tsr.maximum, _applied(site, "map", operands))


@means("affine", "for")
def _for(site: Site, *operands: Val) -> list[Val]:
    low, high, _ = site.integers("operandSegmentSizes")
    start = reduce(tsr.maximum, _applied(site, "lowerBoundMap", operands[:low]))
    stop = reduce(tsr.minimum, _applied(site, "upperBoundMap", operands[low : low + high]))
    return counted_loop(site, start, stop, site.builder.scalar(site.integer("step")), *operands[low + high :])


@means("affine", "if")
def _if(site: Site, *operands: Val) -> list[Val]:
    region, holds = site.setting("condition", AffineSetAttr).data, site.builder.constant(True)
    for constraint in region.constraints:
        gap = site.builder.scalar(evaluate(constraint.lhs - constraint.rhs, operands, operands[region.num_dims :]))
        relations = {AffineConstraintKind.ge: gap >= 0, AffineConstraintKind.le: gap <= 0}
        holds &= relations.get(constraint.kind, tsr.eq(gap, 0))
    return branch(site, holds)


def _basis(site: Site, given: Sequence[Val], rank: int) -> list[Extent]:
    """The extents but for the outermost, which is optional and has no effect."""
    extents = site.extents("static_basis", iter(given))
    return extents[len(extents) - rank + 1 :]


@means("affine", "delinearize_index", pointwise=True)
def _delinearize(site: Site, rest: Val, *given: Val) -> list[Val]:
    indices: list[Val] = []
    for n in reversed(_basis(site, given, len(site.op.results))):
        rest, indices = rest // n, [rest % n, *indices]
    return [rest, *indices]


@means("affine", "linearize_index", pointwise=True)
def _linearize(site: Site, total: Val, *others: Val) -> Val:
    rank, _ = site.integers("operandSegmentSizes")
    for index, n in zip(others, _basis(site, others[rank - 1 :], rank)):
        total = total * n + index
    return total
