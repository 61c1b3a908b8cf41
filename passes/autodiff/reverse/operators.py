"""The reverse of an operator: its own rule, and what every rule may leave to the driver."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....dialects import tensor as tsr
from ....dialects.core.cotangents import apply_rule, cotangent_of
from ....dialects.core.errors import Error
from ....dialects.core.operators import Operator
from ....dialects.core.value import Val
from ..questions import block_of
from .adjoints import Adjoints

if TYPE_CHECKING:
    from .sweep import Reversal, Sweep


class _Opaque(Val):
    """A value whose definition the builder cannot see, and so cannot fold into its users."""

    __slots__ = ()

    def made_by(self, cls: type) -> None:
        return None


def _sealed(x: Val) -> Val:
    """A rule that takes a view of `x[i]` must not come to use `x` itself, all of which would then be saved."""
    view = x.made_by(tsr.ViewOp)
    return _Opaque(x.builder, x.ssa, x.shape) if view and view[0].index else x


def reverse_cast(sweep: Sweep, op: tsr.ShapeCastOp) -> Reversal:
    """There is nothing to reverse: a cast and its operand have one total."""
    (cast,) = sweep.plain.rebuild(op)
    if block_of(source := op.operands[0]) is op.parent:
        sweep.values[source] = cast  # so that zeros for a loop's carry need no extents from the tape
    return [cast], None


def reverse_operator(sweep: Sweep, op: Operator) -> Reversal:
    builder, operands = sweep.builder, sweep.operands(op)
    try:
        results = [builder.refine(y, type) for y, type in zip(builder.apply(op, operands), op.result_types)]
    except Error:  # the operands' values show that it fails if it is reached, so nothing comes back through it
        return sweep.plain.rebuild(op), None
    taped = builder.block in sweep.program.taped

    def backward(adjoints: Adjoints) -> None:
        g = list(map(adjoints.take_shaped, op.results))
        try:
            given = apply_rule(op, g, results, list(map(_sealed, operands)) if taped else operands)
            for i in sweep.activity.among(op.operands):
                if (cotangent := cotangent_of(op, operands, given, i)) is not None:
                    adjoints.add(op.operands[i], cotangent)
        except Error as error:
            raise error.at(builder.location) from None

    return results, backward
