"""How often a loop must look for Ctrl-C. A poll in each trip would keep LLVM from vectorising it."""

from __future__ import annotations

import math
from collections.abc import Container, Iterable
from functools import cache

from xdsl.dialects import func
from xdsl.dialects.builtin import TensorType
from xdsl.ir import Block, Operation, SSAValue

from ...dialects.core.access import COSTLY, Access, iterated
from ...dialects.core.operators import Primitive, Routine
from ...dialects.core.types import layout_of
from ...dialects.graph.control import yielded
from ...dialects.graph.loops import Loop
from ...dialects.tensor.kernel import KernelOp

MOST_UNPOLLED_WORK = 1 << 20
"""In scalar operations, so some milliseconds."""


class Work:
    """Upper bounds on the scalar operations that code takes, which are infinite where only running it can tell."""

    def __init__(self, in_place: Container[SSAValue]) -> None:
        """Any tensor but those that are certainly updated `in_place` may be a copy."""
        self.in_place, self.of_block = in_place, cache(self._of_block)

    def trips_between_polls(self, loop: Loop) -> int | None:
        """None for a loop so short that it needs no poll."""
        if self._of(loop) <= MOST_UNPOLLED_WORK:
            return None
        return max(1, int(MOST_UNPOLLED_WORK / self.of_block(loop.body)))

    def _of_block(self, block: Block) -> float:
        copied = yielded(block) if isinstance(block.parent_op(), Loop) else ()
        return sum(map(self._of, block.ops)) + self._copying(copied)

    def _of(self, op: Operation) -> float:
        if isinstance(op, Primitive):
            return _of_an_element(op)
        if isinstance(op, func.CallOp):
            return math.inf
        if isinstance(op, KernelOp):
            inner = _of_kernel(op)
        elif isinstance(op, Loop):
            inner = math.inf if (trips := op.trips) is None else (trips + 1) * self.of_block(op.body)
        else:
            inner = sum(self.of_block(it.block) for it in op.regions) + self._copying(op.operands if op.next_op else ())
        return 1 + inner + self._copying(op.results)

    def _copying(self, values: Iterable[SSAValue]) -> float:
        return sum(_size(x) for x in values if isinstance(x.type, TensorType) and x not in self.in_place)


def _of_kernel(kernel: KernelOp) -> float:
    if isinstance(anchor := kernel.anchor, Routine):
        return math.inf
    primitives = (op for op in kernel.body.ops if isinstance(op, Primitive))
    points = sum(_size(iterated(op.results[0])) * _of_an_element(op) for op in primitives)
    return points + (_size(anchor.operands[0]) * _size(anchor.operands[1]) if anchor else 0)


def _of_an_element(op: Primitive) -> float:
    """A costly function may be one from a library, which iterates."""
    return COSTLY**2 if op.access is Access.MAP and op.cost >= COSTLY else 1


def _size(tensor: SSAValue) -> float:
    return math.prod(math.inf if n is None else max(n, 1) for n in layout_of(tensor.type)[0])
