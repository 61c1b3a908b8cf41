"""Most flags of presence always hold. Those of a loop depend on each other, so only the finished code shows which."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from xdsl.dialects import func
from xdsl.ir import SSAValue

from ....dialects import tensor as tsr
from ....dialects.graph.control import CONDITION, IfOp, yielded
from ....dialects.graph.loops import Loop


def settle_flags(function: func.FuncOp) -> None:
    """Assumes that every flag holds, strikes out those that need not, and makes constants of the rest."""
    holding: dict[SSAValue, tuple[Callable[[Iterable[bool]], bool], Sequence[SSAValue]]] = {}
    for op in function.walk():
        flags = [y for y in op.results if y.type == CONDITION]
        if flags and isinstance(op, tsr.ConstantOp) and op.array:
            holding[flags[0]] = all, ()
        elif flags and isinstance(op, tsr.OrOp | tsr.AndOp):
            holding[flags[0]] = any if isinstance(op, tsr.OrOp) else all, op.operands
        elif flags and isinstance(op, IfOp):
            holding |= {y: (all, [yielded(region.block)[y.index] for region in op.regions]) for y in flags}
        elif flags and isinstance(op, Loop):
            for y in flags:
                sources = op.initial[y.index], yielded(op.body)[y.index]
                holding[op.carried(op.body)[y.index]] = holding[y] = all, sources
    count = -1
    while count != (count := len(holding)):
        for flag, (combine, sources) in list(holding.items()):
            if not combine(x in holding for x in sources):
                del holding[flag]
    if (first := function.body.block.first_op) and holding:
        function.body.block.insert_op_before(true := tsr.ConstantOp.holding(np.asarray(True)), first)
        for flag in holding:
            flag.replace_all_uses_with(true.results[0])
