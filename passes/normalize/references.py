"""Turns the references that never escape into SSA values. It works on core form, in place."""

from __future__ import annotations

from xdsl.ir import Block, Operation, SSAValue

from ...dialects.core.types import is_dynamic
from ...dialects.graph.control import IfOp
from ...dialects.graph.loops import ForOp, Loop
from ...dialects.graph.references import RefCreateOp, RefReadOp, RefWriteOp
from ..rewriting.dead_code import with_results


def promote_references(function: Operation) -> bool:
    """Tells whether there were any."""
    promotion = _Promotion()
    for op in function.walk():
        if type(op) is RefCreateOp:
            promotion.consider(op.results[0])
    if promotion.local:
        promotion.block(function.regions[0].block, {})
    return bool(promotion.local)


class _Promotion:
    def __init__(self) -> None:
        self.local: set[SSAValue] = set()
        self.written: dict[Operation, dict[SSAValue, None]] = {}
        """For a branch or loop, the local references from outside it that it writes."""

    def consider(self, ref: SSAValue) -> None:
        home, writers = ref.owner.parent, []
        for use in ref.uses:
            op, writes = use.operation, type(use.operation) is RefWriteOp
            if use.index or not (writes or type(op) is RefReadOp):
                return
            while (block := op.parent) is not home:
                op = op.parent_op()
                # A loop's condition cannot hand on what it writes.
                if not (isinstance(op, IfOp) or (isinstance(op, Loop) and (block is op.body or not writes))):
                    return
                writers += [op] * writes
        self.local.add(ref)
        for op in writers:
            self.written.setdefault(op, {})[ref] = None

    def block(self, block: Block, contents: dict[SSAValue, SSAValue]) -> None:
        for op in list(block.ops):
            if op.regions:
                self.regions(op, contents)
                continue
            if type(op) is RefCreateOp and op.results[0] in self.local:
                contents[op.results[0]] = op.operands[0]
            elif type(op) is RefWriteOp and op.operands[0] in self.local:
                contents[op.operands[0]] = op.operands[1]
            elif type(op) is RefReadOp and op.operands[0] in self.local:
                op.results[0].replace_all_uses_with(contents[op.operands[0]])
            else:
                continue
            op.detach()
            op.drop_all_references()

    def regions(self, op: Operation, contents: dict[SSAValue, SSAValue]) -> None:
        before = {ref: contents[ref] for ref in self.written.get(op, ())}
        loop = op if isinstance(op, Loop) else None
        place = len(loop.initial if loop else op.results)  # ahead of any stacks
        for block in (region.block for region in op.regions):
            if loop:
                contents.update({ref: block.insert_arg(x.type, len(block.args)) for ref, x in before.items()})
            self.block(block, contents)
            if before and (end := block.last_op) and (not loop or block is loop.body):
                end.operands = [*end.operands[:place], *(contents[ref] for ref in before), *end.operands[place:]]
            contents.update(before)
        if not before:
            return
        if loop:
            op.operands = [*op.operands, *before.values()]
        if isinstance(op, ForOp) and any(is_dynamic(x.type) for x in before.values()):
            op.attributes = ForOp.encode_settings(resizing=True)
        new = with_results(op, [*op.results[:place], *(x.type for x in before.values()), *op.results[place:]])
        contents.update(zip(before, new.results[place:]))
