"""What all derivatives in one module share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from xdsl.ir import Block, Operation, SSAValue

from ....dialects.core.types import AdtType
from ....dialects.graph.control import CONDITION, YieldOp
from ....dialects.graph.loops import WhileOp
from ...rewriting.dead_code import with_results
from ...rewriting.symbols import SymbolTable
from ..questions import uses_references
from .activity import Activity, Pattern
from .boundary import Boundary
from .mirrors import Tangents


@dataclass(eq=False)
class Split:
    """The names of a callee's forward and backward halves, and the type of the tape between them."""

    forward: str
    backward: str
    tape: AdtType
    repeated: list[int] = field(default_factory=list)
    """The arguments that the backward half is given again, so that the tape need not hold them."""
    may_repeat: bool = True
    """False once another function has been built to call the backward half without them."""


class Differentiation:
    def __init__(self, symbols: SymbolTable) -> None:
        self.symbols, self.tangents = symbols, Tangents(symbols)
        self.boundary = Boundary(self.tangents)
        self.splits: dict[Pattern, Split] = {}
        self.splitting: list[Split] = []
        """Those in the making, each for a call in the one before."""
        self.pushed: dict[Pattern, str] = {}
        """The name of a callee's copy for forward mode."""
        self.undefined: list[Callable[[], None]] = []
        """A call needs only those names, so the functions, which may be recursive, are defined afterwards."""
        self.taped: dict[Block, int] = {}
        """The forward blocks whose values reach the backward pass only by a tape, and about how often each runs."""

    def define_callees(self) -> None:
        while self.undefined:
            self.undefined.pop()()

    def activity(self, body: Block, inputs: Iterable[int], outputs: Iterable[int], memory: bool = False) -> Activity:
        _move_effects_out_of_tests(body, self.symbols)
        return Activity(self.tangents, body, inputs, outputs, memory)


def _move_effects_out_of_tests(body: Block, symbols: SymbolTable) -> None:
    """A test that uses references moves ahead of its loop and to the end of the body, where it is differentiated."""

    def tested(loop: WhileOp, state: Sequence[SSAValue], before: Operation) -> list[SSAValue]:
        assert before.parent is not None
        values: dict[SSAValue, SSAValue] = dict(zip(loop.test.args, state))
        *steps, end = loop.test.ops
        before.parent.insert_ops_before([step.clone(values) for step in steps], before)
        return [*state, values.get(end.operands[0], end.operands[0])]

    for loop in [op for op in body.walk(region_first=True) if isinstance(op, WhileOp)]:
        if any(uses_references(op, symbols) for op in loop.test.ops):
            end, count = loop.body.last_op, len(loop.initial)
            assert end is not None
            end.operands = [*tested(loop, end.operands[:count], end), *loop.rows]
            loop.operands = tested(loop, loop.operands, loop)
            loop.body.insert_arg(CONDITION, count)
            loop.regions[0].detach_block(loop.test).drop_all_references()
            loop.regions[0].add_block(Block(arg_types=loop.operand_types))
            loop.test.add_op(YieldOp.create(operands=loop.test.args[-1:]))
            with_results(loop, [*loop.results[:count], CONDITION, *loop.results[count:]])
