"""Sparse sums. Where every term of a kernel's sums is `select(condition, x, 0)`, a branch can skip what adds nothing.

So the gradient through a `min` over many distances computes only with the winners, however many of them tie.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ...dialects.core.access import SIMPLE, Apply, Expression
from ...dialects.core.elements import is_floating
from ...dialects.core.types import estimate
from ..code import Code, Reg
from .nest import Nest, Uniform, parts_of
from .vectors import Point, VectorSpan

MISPREDICTION = 80
"""What must be skipped, as a cost, to pay for a branch that may go either way."""
TEST = 4
"""The same for a branch that is hardly ever taken."""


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
