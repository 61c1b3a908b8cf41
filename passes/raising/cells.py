"""Reads and writes of one place in an array, in the forms that show best what a loop does to it."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import Operation

from ...dialects import tensor as tsr
from ...dialects.core.value import Shape, Val
from ...dialects.tensor.affine import Index
from ..rewriting.rebuild import Rebuilder

MOST_PASSED_WRITES = 32


class CellRebuilder(Rebuilder):
    """A read of what was just written is that value, and `x[i] = x[i] + v` only adds."""

    def copy(self, op: Operation, operands: Sequence[Val]) -> Sequence[Val]:
        simpler = None
        if isinstance(op, tsr.ViewOp):
            simpler = _last_written(operands[0], *op.decode(operands[1:]))
        elif isinstance(op, tsr.SetAtOp) and (operands[2:] or not operands[1].ndim):
            simpler = _simpler_write(operands[0], operands[1], op.decode(operands[2:]))
        return super().copy(op, operands) if simpler is None else [simpler]


def _last_written(x: Val, index: Index, shape: Shape) -> Val | None:
    for _ in range(MOST_PASSED_WRITES):
        if not (made := x.made_by(tsr.SetAtOp)):
            break
        op, (x, update, *numbers) = made
        if (written := op.decode(numbers)) == index and update.shape == shape:
            return update
        if not _are_apart(x, written, index):
            break
    return None


def _are_apart(x: Val, first: Index, second: Index) -> bool:
    linear = x.builder.linear
    gaps = (linear.of(a.start).plus(linear.of(b.start), -1) for a, b in zip(first, second) if not (a.steps or b.steps))
    return any(gap.constant and not gap.terms for gap in gaps)


def _simpler_write(base: Val, update: Val, index: Index) -> Val | None:
    def is_old(x: Val) -> bool:
        made = x.made_by(tsr.ViewOp)
        return bool(made and made[1][0] is base and made[0].decode(made[1][1:]) == (index, update.shape))

    if is_old(update):
        return base
    if (made := update.made_by(tsr.AddOp) or update.made_by(tsr.SubOp)) and made[1][0].shape == made[1][1].shape:
        op, (a, b) = made
        if is_old(a):
            return tsr.add_at(base, lambda *_: index, b if isinstance(op, tsr.AddOp) else -b)
        if is_old(b) and isinstance(op, tsr.AddOp):
            return tsr.add_at(base, lambda *_: index, a)
    earlier = base.made_by(tsr.SetAtOp)
    if earlier and earlier[0].decode(earlier[1][2:]) == index and earlier[1][1].shape == update.shape:
        return tsr.set_at(earlier[1][0], lambda *_: index, update)
    return None
