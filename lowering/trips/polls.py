"""How often a loop must look for Ctrl-C. A poll in each trip would keep LLVM from vectorising it."""

from __future__ import annotations

import math
from functools import cache

from xdsl.dialects import func
from xdsl.ir import Block, Operation, SSAValue

from ...dialects.core.access import iterated
from ...dialects.core.operators import Routine
from ...dialects.core.types import layout_of
from ...dialects.graph.loops import Loop
from ...dialects.tensor.kernel import KernelOp

MOST_UNPOLLED_WORK = 1 << 20
"""In scalar operations, so some milliseconds."""


class Work:
    """Upper bounds on the scalar operations that code takes, which are infinite where only running it can tell."""

    def __init__(self) -> None:
        self.of_block = cache(self._of_block)

    def trips_between_polls(self, loop: Loop) -> int | None:
        """None for a loop so short that it needs no poll."""
        if self._of(loop) <= MOST_UNPOLLED_WORK:
            return None
        return max(1, int(MOST_UNPOLLED_WORK / self.of_block(loop.body)))

    def _of_block(self, block: Block) -> float:
        return sum(map(self._of, block.ops))

    def _of(self, op: Operation) -> float:
        if isinstance(op, KernelOp):
            return _kernel_work(op)
        if isinstance(op, Loop):
            return math.inf if (trips := op.trips) is None else (trips + 1) * self.of_block(op.body)
        return math.inf if isinstance(op, func.CallOp) else 1 + sum(self.of_block(it.block) for it in op.regions)


def _kernel_work(kernel: KernelOp) -> float:
    if isinstance(anchor := kernel.anchor, Routine):
        return math.inf
    points = sum(_size(iterated(op.results[0])) for op in kernel.body.ops if op.results)
    return points + (_size(anchor.operands[0]) * _size(anchor.operands[1]) if anchor else 0)


def _size(tensor: SSAValue) -> float:
    return math.prod(math.inf if n is None else max(n, 1) for n in layout_of(tensor.type)[0])
