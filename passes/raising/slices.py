"""What depends on what among the operations of a loop's body. A nested loop or branch counts as one operation."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from xdsl.ir import Block, Operation, SSAValue

from ...dialects import tensor as tsr
from ...dialects.core.builder import Builder
from ...dialects.core.operators import Composite
from ...dialects.core.value import Val
from ...dialects.graph.functions import free_values
from ...dialects.graph.loops import Loop
from ..rewriting.rebuild import Rebuilder


def inputs(op: Operation) -> list[SSAValue]:
    return [*op.operands, *free_values(op)] if op.regions else list(op.operands)


def statements(block: Block) -> list[Operation]:
    """Its operations, without the terminator."""
    return list(block.ops)[:-1]


def depending_on(block: Block, values: Iterable[SSAValue]) -> set[SSAValue]:
    """The values, and all that the block computes from them."""
    found = set(values)
    for op in block.ops:
        if not found.isdisjoint(inputs(op)):
            found.update(op.results, *(region.block.args for region in op.regions))
        for region in op.regions:
            found = depending_on(region.block, found)
    return found


def varying_in(loop: Loop) -> set[SSAValue]:
    """What may differ between its trips, or between those of a loop inside it."""
    return depending_on(loop.body, (x for op in loop.walk() for region in op.regions for x in region.block.args))


def needed_for(
    block: Block, values: Iterable[SSAValue], kept: Collection[Operation] = (), known: Collection[Operation] = ()
) -> set[Operation]:
    """The operations that compute the values, and the `kept` ones with what they need; but not those `known`."""
    wanted, found = set(values), set[Operation]()
    for op in reversed(statements(block)):
        if op not in known and (op in kept or not wanted.isdisjoint(op.results)):
            found.add(op)
            wanted.update(inputs(op))
    return found


def checking(block: Block) -> set[Operation]:
    """The operations that may fail."""
    return {op for op in statements(block) if any(map(may_fail, op.walk()))}


def may_fail(op: Operation) -> bool:
    """A primitive's checks are operations of their own, but a composite's are still inside it."""
    return isinstance(op, tsr.CheckOp) or (isinstance(op, Composite) and op.may_fail())


def in_scope(builder: Builder, op: Operation) -> dict[SSAValue, Val]:
    """For copying the regions of an operation that this very builder has made."""
    return {x: builder.wrap(x) for x in inputs(op)}


def copy_part(copier: Rebuilder, block: Block, part: Collection[Operation], arguments: Sequence[Val]) -> None:
    """Rebuilds some of a block's operations. The copier's `values` then has their results."""
    copier.values.update(zip(block.args, arguments))
    copier.operations(op for op in block.ops if op in part)
