"""What tiling and unrolling share: finding loops, and arithmetic on their bounds."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import IntegerAttr, ModuleOp
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects.core.errors import BadValue


def name_of(loop: scf.ForOp) -> str | None:
    return loop.body.block.args[0].name_hint


def loops_in(module: ModuleOp, names: Sequence[str], blamed: str) -> list[scf.ForOp]:
    """All of them, inner ones first. Each of the names must occur."""
    loops = [op for op in module.walk(region_first=True) if isinstance(op, scf.ForOp)]
    known = sorted({name for loop in loops if (name := name_of(loop))})
    for name in names:
        if name not in known:
            way_out = f"there are {', '.join(known)}" if known else "'lower-to-scf' makes loops with names"
            raise BadValue(f"there is no loop %{name}; {way_out}", blamed)
    return loops


def known(value: SSAValue) -> int | None:
    literal = value.owner.value if isinstance(value.owner, arith.ConstantOp) else None
    return literal.value.data if isinstance(literal, IntegerAttr) else None


def insert(op: Operation, before: Operation) -> Operation:
    op.location = before.location
    Rewriter.insert_op(op, InsertPoint.before(before))
    return op


def constant(number: int, like: SSAValue, before: Operation) -> SSAValue:
    result = insert(arith.ConstantOp(IntegerAttr(number, like.type)), before).results[0]  # pyright: ignore
    result.name_hint = f"c{number}"
    return result


def multiple(step: SSAValue, factor: int, before: Operation) -> SSAValue:
    if (number := known(step)) is not None:
        return constant(number * factor, step, before)
    return insert(arith.MuliOp(step, constant(factor, step, before)), before).results[0]
