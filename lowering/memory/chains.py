"""Which tensors stay in one memory through a loop, a branch or a call, and which must be counted objects.

A *chain* is a series of values, each of which updates the one before at its last use. Where a body is a chain from what
it takes to what it gives, the memory is made exclusive once, ahead of it, and lent to the body. Nothing inside then
copies the tensor or tests its count.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from xdsl.dialects import func
from xdsl.dialects.builtin import TensorType
from xdsl.ir import Attribute, Block, BlockArgument, Operation, OpResult, SSAValue

from ...dialects import tensor as tsr
from ...dialects.core.access import Access, access_of
from ...dialects.graph.control import IfOp, yielded
from ...dialects.graph.data import PackOp, TupleOp
from ...dialects.graph.loops import ForOp, Loop
from ...dialects.tensor.kernel import KernelOp
from ...passes.autodiff.questions import block_of
from ...passes.rewriting.call_graph import is_public
from ..native.heap import is_small, static_bytes
from .tapes import Tapes

TINY_BYTES = 128
"""Such a tensor is better copied, since LLVM then keeps it in registers."""


def returned(op: Operation) -> list[SSAValue]:
    """The operands, with the tuples that an entry builds for its results taken apart."""
    return [leaf for x in op.operands for leaf in (returned(x.owner) if isinstance(x.owner, TupleOp) else [x])]


def _is_worth_lending(type: Attribute) -> bool:
    size = static_bytes(type)
    return isinstance(type, TensorType) and (size is None or size > TINY_BYTES)


class Chains:
    """Guesses that every chain holds, and strikes out those that do not, so that recursion needs nothing more."""

    def __init__(self, functions: Mapping[str, func.FuncOp], tapes: Tapes) -> None:
        self.tapes = tapes
        self.used, self.last_uses = cache(self._used), cache(self._last_uses)
        self.lent: dict[SSAValue, SSAValue] = {}
        """For a result of a loop, a branch or a call, the value whose memory it keeps."""
        self.parameters: dict[str, dict[int, int]] = {name: {} for name in functions}
        """For each result that a function leaves in the memory of an argument, the number of that argument."""
        self.escaping: set[SSAValue] = set()
        """Tensors that must be counted objects."""
        self.members: set[SSAValue] = set()
        """Tensors in lent memory."""
        self._functions = functions
        self._passing = [op for function in functions.values() for op in _passing_ops(function.body.block)]
        known = -1
        while known != (known := len(self.lent) + sum(map(len, self.parameters.values()))):
            self._guess()
        while self._strike_out():
            pass

    def predecessor(self, value: SSAValue) -> SSAValue | None:
        """The value whose memory this one would like to take over."""
        op = value.owner
        if isinstance(op, KernelOp):
            return op.updated_operand(op.results.index(value))
        return op.operands[0] if isinstance(op, Operation) and access_of(op) is Access.ALIAS else self.lent.get(value)

    def _used(self, op: Operation) -> tuple[SSAValue, ...]:
        """The operands, and what the regions use from outside."""
        return () if isinstance(op, TupleOp) else tuple(dict.fromkeys([*returned(op), *self.captured(op)]))

    def captured(self, op: Operation) -> Iterator[SSAValue]:
        for region in () if isinstance(op, KernelOp) else op.regions:
            yield from (x for x in self.last_uses(region.block) if block_of(x) is not region.block)

    def _last_uses(self, block: Block) -> dict[SSAValue, Operation]:
        return {value: op for op in block.ops for value in self.used(op)}

    # Guessing

    def _guess(self) -> None:
        for op in self._passing:
            for result, source in self._sources(op):
                if source.type == result.type and _is_worth_lending(result.type):
                    self.lent.setdefault(result, source)
        for name, function in self._functions.items():
            body, parameters = function.body.block, self.parameters[name]
            for i, value in enumerate(() if is_public(function) else yielded(body)):
                first = self.first(value, body)
                fits = first.type == value.type and _is_worth_lending(value.type)
                if fits and isinstance(first, BlockArgument) and first.index not in parameters.values():
                    parameters.setdefault(i, first.index)

    def _sources(self, op: Operation) -> Iterator[tuple[SSAValue, SSAValue]]:
        if isinstance(op, Loop):
            yield from zip(op.results, op.initial)
        elif isinstance(op, func.CallOp):
            yield from ((op.results[i], op.operands[j]) for i, j in self.parameters[op.callee.string_value()].items())
        elif isinstance(op, IfOp):
            for arm in (region.block for region in op.regions):
                firsts = (self.first(value, arm) for value in yielded(arm))
                yield from ((result, x) for result, x in zip(op.results, firsts) if block_of(x) is not arm)

    def first(self, value: SSAValue, block: Block) -> SSAValue:
        """Where the value's predecessors start, or enter the block."""
        while block_of(value) is block and (before := self.predecessor(value)) is not None:
            value = before
        return value

    # Checking

    def _strike_out(self) -> bool:
        """Whether any guess was wrong."""
        self._find_escapes()
        self.members = set()
        wrong = [result for result, source in self.lent.items() if not self._holds(result, source)]
        broken = [
            (name, i)
            for name, parameters in self.parameters.items()
            for i, j in parameters.items()
            if not self._is_chain(body := self._functions[name].body.block, i, body.args[j])
        ]
        for name, i in broken:
            del self.parameters[name][i]
            wrong += (op.results[i] for op in self._passing if _calls(op, name))
        for result in wrong:
            self.lent.pop(result, None)
        return bool(wrong or broken)

    def _holds(self, result: SSAValue, source: SSAValue) -> bool:
        assert isinstance(result, OpResult)
        op, i = result.op, result.index
        if isinstance(op, Loop):  # a small tensor is copied back at the end of each trip if it must be
            return self._is_chain(op.body, i, op.carried(op.body)[i]) or is_small(result.type)
        arms = (region.block for region in op.regions)
        return not op.regions or (self._consumes(op, source) and all(self._is_chain(arm, i, source) for arm in arms))

    def _is_chain(self, block: Block, position: int, first: SSAValue) -> bool:
        """Whether what the block gives at this position is `first`, updated in place."""
        loop, given = block.parent_op(), yielded(block)
        links: list[SSAValue] = [given[position]]
        if (given[: len(loop.initial)] if isinstance(loop, Loop) else given).count(links[0]) > 1:
            return False
        update = block.last_op
        while isinstance(value := links[-1], OpResult) and (op := value.op).parent is block:
            if (before := self.predecessor(value)) is None:
                return False
            if access_of(op) is Access.ALIAS:  # both names may be read until the next update
                last = self.last_uses(block)[before]
                is_resized = (
                    isinstance(op, tsr.ReshapeOp) and static_bytes(first.type) is None and not _keeps_shapes(loop)
                )
                if is_resized or not (last is op or (update and last.is_before_in_block(update))):
                    return False
            elif not self._consumes(update := op, before):
                return False
            links.append(before)
        if links[-1] is not first or not self.escaping.isdisjoint(links):
            return False
        self.members.update(links[:-1])
        return True

    def _consumes(self, op: Operation, value: SSAValue) -> bool:
        """Whether the operation is the last to need the value, and needs it only to update it."""
        block = op.parent
        assert block is not None
        if self.last_uses(block).get(value) is not op or (isinstance(op, Loop) and value in self.captured(op)):
            return False
        if isinstance(op, KernelOp) and not op.body.args[op.operands.index(value)].has_one_use():
            return False
        return block_of(value) is block or (isinstance(outer := op.parent_op(), IfOp) and self._consumes(outer, value))

    def _find_escapes(self) -> None:
        self.escaping = set()
        for op in self._passing:
            for value in self._handed_over(op):
                while value is not None and value not in self.escaping and not is_small(value.type):
                    self.escaping.add(value)
                    value = self.predecessor(value)

    def _handed_over(self, op: Operation) -> Sequence[SSAValue]:
        """The operands of which the receiver becomes an owner."""
        parent, operands = op.parent_op(), op.operands
        if isinstance(op, Loop):
            return [x for x, result in zip(op.initial, op.results) if result not in self.lent]
        if isinstance(op, func.CallOp):
            return [x for i, x in enumerate(operands) if i not in self.parameters[op.callee.string_value()].values()]
        if op.next_op is not None or parent is None:
            return () if isinstance(op, PackOp) and op.sum_type in self.tapes.types else operands
        if not isinstance(parent, func.FuncOp):
            count = len(parent.initial) if isinstance(parent, Loop) else len(operands)
            return [x for x, result in zip(operands[:count], parent.results) if result not in self.lent]
        if is_public(parent):
            return [x for x in returned(op) if static_bytes(x.type) is None]
        return [x for i, x in enumerate(operands) if i not in self.parameters[parent.sym_name.data]]


def _passing_ops(block: Block) -> Iterator[Operation]:
    """Those that pass values on rather than compute with them, the inner ones first."""
    for op in block.ops:
        if not isinstance(op, KernelOp | TupleOp | tsr.Primitive | tsr.ConstantOp | tsr.CheckOp):
            for region in op.regions:
                yield from _passing_ops(region.block)
            yield op


def _keeps_shapes(op: Operation | None) -> bool:
    return isinstance(op, ForOp) and not op.resizing


def _calls(op: Operation, name: str) -> bool:
    return isinstance(op, func.CallOp) and op.callee.string_value() == name
