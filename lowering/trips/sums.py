"""Lets LLVM add up the terms of a loop's sums in any order, without which it could not vectorise them."""

from __future__ import annotations

from xdsl.dialects import arith, memref
from xdsl.dialects.utils import FastMathFlag
from xdsl.ir import Block, Operation, SSAValue

REORDERED = arith.FastMathFlagsAttr([FastMathFlag.REASSOC])


def free_order_of_sums(body: Block) -> None:
    """For the body of an `scf.for`. A total that is also read on the way, as Kahan's is, keeps its order."""
    assert body.last_op is not None
    for total in body.args[1:]:
        additions, last = _additions(total)
        if last.get_user_of_unique_use() is body.last_op and last is body.last_op.operands[total.index - 1]:
            _mark(additions)
    for load in body.ops:
        if isinstance(load, memref.LoadOp):
            additions, last = _additions(load.res)
            store = last.get_user_of_unique_use()
            if isinstance(store, memref.StoreOp) and [*store.operands[1:]] == [*load.operands]:
                _mark(additions)


def _additions(total: SSAValue) -> tuple[list[Operation], SSAValue]:
    """Those that follow one another from this value, and the last one's result."""
    found: list[Operation] = []
    while isinstance(op := total.get_user_of_unique_use(), arith.AddfOp) or (
        isinstance(op, arith.SubfOp) and op.lhs is total
    ):
        found.append(op)
        total = op.result
    return found, total


def _mark(additions: list[Operation]) -> None:
    for op in additions:
        op.properties["fastmath"] = REORDERED
