"""Sparse sums. Where every term of a kernel's sums is `select(condition, x, 0)`, a branch can skip what adds nothing.

So the gradient through a `min` over many distances computes only with the winners, however many of them tie. Where
the condition compares the index of the term with a number, as a one-hot label does, not even a loop is left.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from ...dialects.core.access import SIMPLE, Apply, Expression
from ...dialects.core.elements import is_floating
from ...dialects.core.types import I64, estimate
from ...dialects.tensor.affine import is_
from ..code import Code, Reg
from .nest import Nest, Read, Uniform, parts_of
from .vectors import Point, VectorSpan

MISPREDICTION = 80
"""What must be skipped, as a cost, to pay for a branch that may go either way."""
TEST = 4
"""The same for a branch that is hardly ever taken."""
FEWEST_TERMS_TO_LOOK_UP = 32


def guard_of(nest: Nest, lanes: VectorSpan) -> Expression | None:
    """The condition without which a point adds nothing, if testing it first is likely to pay."""
    conditions = {_condition_of(output.value) if output.combine == "add" else None for output in nest.outputs}
    if len(conditions) > 1 or (condition := conditions.pop()) is None:
        return None
    tested = set(parts_of([condition]))
    others = (x for x in nest.expressions() if x not in tested and not isinstance(x, Uniform))
    skipped = sum(x.cost if isinstance(x, Apply) else SIMPLE for x in others)
    if not nest.varies(condition, lanes.dim):
        skipped *= max(1, estimate(nest.extents[lanes.dim]) // max(1, lanes.count))
    is_rare = any(isinstance(x, Apply) and x.function == "eq" and is_floating(x.arguments[0].dtype) for x in tested)
    is_long = estimate(*(nest.extents[dim] for dim in nest.reduced)) >= 16
    return condition if skipped >= (TEST if is_rare and is_long else MISPREDICTION) else None


def without_one_hot_sum(nest: Nest) -> Nest:
    """Sums over `i` of `select(i == label, x, 0)` read their one term at `label`."""
    conditions = {_condition_of(o.value) if o.combine == "add" and o.identity == 0 else None for o in nest.outputs}
    if len(nest.reduced) != 1 or len(conditions) > 1:
        return nest
    (dim,), (condition,) = nest.reduced, conditions
    extent = nest.extents[dim]
    if not isinstance(extent, int) or extent < FEWEST_TERMS_TO_LOOK_UP or not (label := _label(nest, condition, dim)):
        return nest
    index = Apply(I64, "minimum", (Apply(I64, "maximum", (label, Uniform(I64, 0))), Uniform(I64, extent - 1)))

    @cache
    def at_index(x: Expression) -> Expression:
        if isinstance(x, Read) and nest.varies(x, dim):
            jumps = [(at_index(jump), stride) for jump, stride in x.jumps]
            return replace(x, jumps=(*jumps, (index, nest.cursors[x.cursor].strides[dim])))
        if isinstance(x, Apply) and x is not label:
            return replace(x, arguments=tuple(map(at_index, x.arguments)))
        return x

    def summed(term: Expression) -> Expression:
        return Apply(term.dtype, "add", (at_index(term), Uniform(term.dtype, 0)))  # a sum is never -0

    outputs = tuple(replace(output, value=summed(output.value)) for output in nest.outputs)
    return replace(nest, extents=(*nest.extents[:dim], 1, *nest.extents[dim + 1 :]), outputs=outputs).simplified()


def _label(nest: Nest, condition: Expression | None, dim: int) -> Expression | None:
    """What the condition requires the index along this dimension to be."""
    if not isinstance(condition, Apply) or condition.function != "eq":
        return None
    for index, label in condition.arguments, condition.arguments[::-1]:
        if isinstance(index, Read) and not index.jumps and not nest.varies(label, dim):
            at = nest.cursors[index.cursor]
            if at.data is None and is_(at.start, 0) and all(is_(n, int(d == dim)) for d, n in enumerate(at.strides)):
                return label
    return None


def _condition_of(term: Expression) -> Expression | None:
    match term:
        case Apply(function="select", arguments=(condition, _, Uniform(value=int() | float() as other))) if not other:
            return condition
        case Apply(function="neg", arguments=(x,)):
            return _condition_of(x)
    return None


def row_unless_idle(
    code: Code, row: Nest, dim: int, add: Callable[[], Sequence[Reg]], totals: Sequence[Reg] = ()
) -> Sequence[Reg]:
    """`add()` gives the totals after the row. It is skipped if one test settles that they stay as they are."""
    extent = row.extents[dim]
    if row.guard is None or row.varies(row.guard, dim) or not isinstance(extent, int) or not extent:
        return add()
    return code.if_(Point(code, row, VectorSpan(0, 0)).value(row.guard), add, lambda: totals)


def vector_unless_idle(point: Point, add: Callable[[], Sequence[Reg]], totals: Sequence[Reg] = ()) -> Sequence[Reg]:
    """The same for one vector, which `add` is the last to use."""
    code, nest = point.code, point.nest
    if nest.guard is None or not nest.varies(nest.guard, point.lanes.dim):
        return add()
    return code.if_(code.reduce_lanes("or", point.value(nest.guard)), add, lambda: totals)
