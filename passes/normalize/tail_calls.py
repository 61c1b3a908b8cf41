"""Tail recursion as a loop. The function is then no longer recursive, so it can be inlined and specialised.

The function must be in core form: some work without effects, then a branch of which one arm always calls it again.
"""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects import func
from xdsl.ir import Block, Operation

from ...dialects import tensor as tsr
from ...dialects.core.builder import Builder, Expand
from ...dialects.core.errors import TooDeep, named
from ...dialects.core.operators import Operator
from ...dialects.core.value import Val
from ...dialects.graph.control import IfOp
from ...dialects.graph.data import IsOp, UnpackOp
from ...dialects.graph.references import RefReadOp
from ..rewriting.call_graph import referenced_name
from ..rewriting.rebuild import Rebuilder

MOST_TAIL_CALLS = 2**24
"""Runaway recursion is an error, and must not turn into an endless loop."""
_REPEATABLE = Operator, tsr.ConstantOp, tsr.CheckOp, IsOp, UnpackOp, RefReadOp


def loop_tail_calls(function: func.FuncOp) -> bool:
    """Tells whether the function changed."""
    name, body = function.sym_name.data, function.body.block
    if not isinstance(branch := _tail(body), IfOp):
        return False
    calls = [_tail_calls(region.block, name) for region in branch.regions]
    if not any(calls) or not all(isinstance(op, _REPEATABLE) for op in list(body.ops)[:-2]):
        return False
    if max(calls) != sum(referenced_name(op) == name for op in function.walk()):
        return False
    _Looper(function, branch, again=0 if calls[0] else 1).function(function)
    return True


def _tail(block: Block) -> Operation | None:
    """The last operation, if the block gives just its results."""
    end = block.last_op
    last = end and end.prev_op
    return last if end and last and tuple(end.operands) == tuple(last.results) else None


def _tail_calls(block: Block, name: str) -> int:
    """How many there are in the block, if every path through it ends in one."""
    if isinstance(last := _tail(block), IfOp):
        counts = [_tail_calls(region.block, name) for region in last.regions]
        return sum(counts) if all(counts) else 0
    return int(isinstance(last, func.CallOp) and referenced_name(last) == name)


class _Looper(Rebuilder):
    def __init__(self, function: func.FuncOp, branch: IfOp, again: int) -> None:
        super().__init__(Builder(expand=Expand.NONE))
        self.body, self.branch, self.again = function.body.block, branch, again

    def block(self, block: Block, arguments: Sequence[Val] = ()) -> list[Val]:
        if block is not self.body:
            return super().block(block, arguments)

        def goes_on(count: Val, *carried: Val) -> Val:
            (condition,) = self.up_to_tail(block, carried)
            return ~condition if self.again else condition

        def step(count: Val, *carried: Val) -> list[Val]:
            tsr.require(count < MOST_TAIL_CALLS, "the recursion is too deep", error=TooDeep)
            self.up_to_tail(block, carried)
            return [count + 1, *self.next_arguments(self.branch.regions[self.again].block)]

        first = [self.builder.scalar(0), *arguments]
        self.up_to_tail(block, self.builder.while_(goes_on, step, first, [first[0].type, *block.arg_types])[1:])
        return super().block(self.branch.regions[1 - self.again].block)

    def up_to_tail(self, block: Block, arguments: Sequence[Val] = ()) -> list[Val]:
        """Rebuilds all but the branch or call that ends a block, and gives the operands of that."""
        self.values.update(zip(block.args, arguments))
        outer = self.builder.location
        *body, last, _ = block.ops
        for op in body:
            self.builder.location = named(op.location, op.name)
            self.values.update(zip(op.results, self.rebuild(op), strict=True))
        self.builder.location = outer
        return self.operands(last)

    def next_arguments(self, block: Block) -> list[Val]:
        operands, last = self.up_to_tail(block), _tail(block)
        if not isinstance(last, IfOp):
            return operands
        then, otherwise = (region.block for region in last.regions)
        return self.builder.if_(operands[0], lambda: self.next_arguments(then), lambda: self.next_arguments(otherwise))
