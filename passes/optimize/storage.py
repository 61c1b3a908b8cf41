"""Which tensors of a block are kept in memory. Each of the others is computed inside the kernels that use it."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from xdsl.ir import Block, Operation, OpResult, SSAValue

from ...dialects import tensor as tsr
from ...dialects.core.types import StaticShape, layout_of
from ...dialects.graph.loops import Loop
from ...dialects.tensor.affine import DYNAMIC
from ...dialects.tensor.kernel import ALIASES, PRODUCTS, UPDATES, KernelOp, is_unrolled

LAZY = (tsr.Elementwise, tsr.ViewOp, tsr.StretchOp, tsr.IotaOp, tsr.GatherOp)
"""Primitives any element of which can be computed on demand."""
COSTLY = (tsr.Elementary, tsr.PowOp, tsr.Atan2Op, tsr.FmodOp, tsr.DivOp, tsr.FloorDivOp, tsr.ModOp, tsr.GatherOp)
MOST_RECOMPUTED = 8
MOST_FUSED = 160


def _shape(value: SSAValue) -> StaticShape:
    return layout_of(value.type)[0]


def volume(value: SSAValue) -> int:
    """The number of elements, taking a `?` to be large."""
    return math.prod(1000 if n is None else n for n in _shape(value))


def rank(value: SSAValue) -> int:
    return len(_shape(value))


def is_fusable(op: Operation) -> bool:
    if isinstance(op, LAZY):
        return rank(op.results[0]) > 0 or isinstance(op, tsr.GatherOp)  # scalar code needs no kernel
    return isinstance(op, (tsr.Reduction, tsr.PadOp, *UPDATES, *PRODUCTS))


def keeps_index(op: Operation) -> bool:
    """Whether the operation reads its operands at the very point that it is computing."""
    return isinstance(op, (tsr.Elementwise, tsr.PadOp, tsr.Reduction, *UPDATES)) and not is_unrolled(op)


class _Demand(NamedTuple):
    kernel: Operation
    through: Operation | None
    """The nearest operation on the way to the kernel's result that changes the index."""


class _Recipe(NamedTuple):
    cost: int
    inputs: frozenset[SSAValue]


def stored(block: Block) -> set[Operation]:
    """The fusable operations whose results go to memory."""
    position = {op: i for i, op in enumerate(block.ops)}
    demands: dict[SSAValue, set[_Demand]] = defaultdict(set)
    needed: set[SSAValue] = set()
    overwritten: dict[SSAValue, list[int]] = defaultdict(list)
    roots: set[Operation] = set()
    shared: set[Operation] = set()

    # Backwards: store what must be in memory, and for now all that is wanted in more than one place.
    for op in reversed(block.ops):
        for target in _overwritten_by(op):
            overwritten[_memory(target)].append(position[op])
        if not is_fusable(op):
            needed.update(operand for inner in op.walk() for operand in inner.operands)
            continue
        result = op.results[0]
        wanted = demands[result]
        if result in needed or not (isinstance(op, LAZY) or is_unrolled(op)) or not rank(result):
            roots.add(op)
        elif isinstance(op, tsr.ViewOp | tsr.GatherOp):
            last = max((position[demand.kernel] for demand in wanted), default=0)
            # Read a part early, rather than keep the whole from being updated in place.
            part = isinstance(op, tsr.GatherOp) or reads_part(op)
            if part and any(i <= last for i in overwritten[_memory(op.operands[0])]):
                roots.add(op)
            elif isinstance(op, tsr.GatherOp) and len(wanted) > 1:
                shared.add(op)
        elif len(wanted) > 1 and not isinstance(op, tsr.IotaOp | tsr.StretchOp):
            shared.add(op)
        own = {_Demand(op, None)} if op in roots or op in shared else wanted
        for i, operand in enumerate(op.operands):
            if needs_memory(op, i):
                needed.add(operand)
            demands[operand] |= own if keeps_index(op) else {_Demand(demand.kernel, op) for demand in own}

    # Forwards: what is cheap to compute again is not worth its memory traffic.
    recipes: dict[SSAValue, _Recipe] = {}
    for op in filter(is_fusable, block.ops):
        result = op.results[0]
        parts = [recipes.get(x) or _Recipe(0, frozenset([x])) for x in set(op.operands) if rank(x)]
        own_cost = MOST_RECOMPUTED + 1 if isinstance(op, COSTLY) or is_unrolled(op) else not isinstance(op, tsr.ViewOp)
        repeats = max(1, volume(op.operands[0]) // max(1, volume(result))) if is_unrolled(op) else 1
        recipe = _Recipe(
            own_cost + repeats * sum(part.cost for part in parts), frozenset().union(*(p.inputs for p in parts))
        )
        if op in shared:
            large = [x for x in recipe.inputs if 4 * volume(x) > volume(result)]
            # If nothing else reads the input, this result can be stored in its stead.
            replaces = any(isinstance(x, OpResult) and x.op in roots and len(demands[x]) == 1 for x in large)
            if recipe.cost > MOST_RECOMPUTED or len(large) > 1 or replaces:
                roots.add(op)
        elif recipe.cost > MOST_FUSED and not isinstance(op, tsr.ViewOp):
            roots.add(op)
        if op not in roots:
            recipes[result] = recipe

    # If fewer values leave a product's epilogue than it would store, it finishes and stores those instead.
    for epilogue in _epilogues(block):
        leaving = {op for op in epilogue if any(use.operation not in epilogue for use in op.results[0].uses)}
        if len(leaving) < len(_stored_sources(leaving, epilogue, roots)):
            roots |= leaving
    return roots


def _epilogues(block: Block) -> Iterable[set[Operation]]:
    """Each contraction, with the element-wise operations on it that wait for nothing later."""
    ready: dict[SSAValue, int] = {}
    epilogues: dict[int, set[Operation]] = {}
    for position, op in enumerate(block.ops):
        if isinstance(op, tsr.Elementwise | tsr.ViewOp | tsr.StretchOp | tsr.ConstantOp):
            last = max((ready.get(x, -1) for x in op.operands), default=-1)
        else:
            last = position
        if isinstance(op, tsr.ContractOp) and rank(op.results[0]):
            epilogues[last] = {op}
        elif isinstance(op, tsr.Elementwise) and any(x.owner in epilogues.get(last, ()) for x in op.operands):
            epilogues[last].add(op)
        ready.update(dict.fromkeys(op.results, last))
    return epilogues.values()


def _stored_sources(values: set[Operation], within: set[Operation], roots: set[Operation]) -> set[Operation]:
    """The nearest stored operations from which the values are computed."""
    found, pending = set(values), list(values)
    while pending:
        if (op := pending.pop()) not in roots:
            pending += (sources := within.intersection(x.owner for x in op.operands) - found)
            found |= sources
    return found & roots


def needs_memory(op: Operation, operand: int) -> bool:
    source = op.operands[operand].owner
    if isinstance(op, UPDATES) and operand == 0:
        return True
    if isinstance(op, (*PRODUCTS, tsr.GatherOp)) and (operand == 0 or not isinstance(op, tsr.GatherOp)):
        return not isinstance(source, tsr.ViewOp) or not rank(source.operands[0])
    if isinstance(op, tsr.ViewOp | tsr.StretchOp) and operand == 0:
        if _is_addressed(op.results[0]):
            return True
        return not isinstance(source, tsr.IotaOp) and volume(op.results[0]) > volume(op.operands[0])
    return False


def _is_addressed(view: SSAValue) -> bool:
    """Whether some operation walks the memory behind this view by itself."""
    users = [use.operation for use in view.uses]
    return any(
        isinstance(op, (*PRODUCTS, tsr.GatherOp)) or (isinstance(op, tsr.ViewOp) and _is_addressed(op.results[0]))
        for op in users
    )


def reads_part(view: tsr.ViewOp) -> bool:
    fixed = any(row[0] == DYNAMIC or not any(row[1:]) for row, n in zip(view.index, _shape(view.operands[0])) if n != 1)
    return fixed or volume(view.results[0]) < volume(view.operands[0])


def _memory(value: SSAValue) -> SSAValue:
    while isinstance(op := value.owner, ALIASES):
        value = op.operands[0]
    return value


def _overwritten_by(op: Operation) -> Iterator[SSAValue]:
    for inner in op.walk():
        if isinstance(inner, UPDATES):
            yield inner.operands[0]
        elif isinstance(inner, Loop):
            yield from inner.initial
        elif isinstance(inner, KernelOp):
            for result in inner.yielded:
                if isinstance(update := result.owner, UPDATES):
                    yield inner.operands[inner.body.args.index(update.operands[0])]
