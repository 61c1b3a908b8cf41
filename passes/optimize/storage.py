"""Which tensors of a block are kept in memory. Each of the others is computed inside the kernels that use it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeGuard

from xdsl.ir import Block, Operation, SSAValue

from ...dialects import tensor as tsr
from ...dialects.core.access import Access, access_of, reads_in_step
from ...dialects.core.operators import Primitive
from ...dialects.core.types import estimate, layout_of
from ...dialects.graph.loops import Loop
from ...dialects.tensor.kernel import KernelOp

ON_DEMAND = (Access.MAP, Access.MOVE, Access.GATHER)
MOST_RECOMPUTED = 8
MOST_FUSED = 160


def volume(value: SSAValue) -> int:
    return estimate(*layout_of(value.type)[0])


def rank(value: SSAValue) -> int:
    return len(layout_of(value.type)[0])


def is_fusable(op: Operation) -> TypeGuard[Primitive]:
    if (access := access_of(op)) in (Access.MAP, Access.MOVE):
        return rank(op.results[0]) > 0  # scalar code needs no kernel
    return access not in (Access.ALIAS, Access.NONE)


def stored(block: Block) -> set[Operation]:
    """The fusable operations whose results go to memory."""
    plan = _Plan(block)
    plan.store_what_must_be()
    plan.store_what_is_costly()
    for epilogue in _epilogues(block):
        plan.finish_if_less_is_stored(epilogue)
    return plan.roots


class _Demand(NamedTuple):
    kernel: Operation
    through: Operation | None
    """The nearest operation on the way to the kernel's result that changes the index."""


class _Recipe(NamedTuple):
    """What it takes to compute one element of a tensor from those that are stored."""

    cost: float
    inputs: frozenset[SSAValue]


class _Plan:
    def __init__(self, block: Block) -> None:
        self.position = {op: i for i, op in enumerate(block.ops)}
        self.roots: set[Operation] = set()
        self.shared: set[Operation] = set()
        """Those that are wanted in several places, and so are either stored or computed again."""
        self.demands: dict[SSAValue, set[_Demand]] = defaultdict(set)
        self.next_update: dict[SSAValue, int] = {}

    def store_what_must_be(self) -> None:
        """Goes backwards, so that all who want a tensor are known when it is reached."""
        needed: set[SSAValue] = set()
        for op in reversed(self.position):
            self.next_update.update(dict.fromkeys(map(_memory, _overwritten_by(op)), self.position[op]))
            if not is_fusable(op):
                needed.update(operand for inner in op.walk() for operand in inner.operands)
                continue
            result = op.results[0]
            if result in needed or op.access not in ON_DEMAND or not rank(result) or self.would_block_an_update(op):
                self.roots.add(op)
            elif len(self.demands[result]) > 1 and op.access is not Access.MOVE:
                self.shared.add(op)
            own = {_Demand(op, None)} if op in self.roots or op in self.shared else self.demands[result]
            for i, operand in enumerate(op.operands):
                self.demands[operand] |= own if reads_in_step(op, i) else {_Demand(kernel, op) for kernel, _ in own}
                if needs_memory(op, i):
                    needed.add(operand)

    def would_block_an_update(self, op: Primitive) -> bool:
        """Whether reading a part of a tensor late would keep the whole from being updated in place."""
        if (update := self.next_update.get(_memory(op.operands[0]))) is None or not op.reads_part():
            return False
        return any(update <= self.position[demand.kernel] for demand in self.demands[op.results[0]])

    def store_what_is_costly(self) -> None:
        recipes: dict[SSAValue, _Recipe] = {}
        for op in self.position:
            if op not in self.roots and is_fusable(op):
                recipe = _recipe(op, recipes)
                if self.is_worth_its_traffic(op, recipe) if op in self.shared else op.cost and recipe.cost > MOST_FUSED:
                    self.roots.add(op)
                else:
                    recipes[op.results[0]] = recipe

    def is_worth_its_traffic(self, op: Operation, recipe: _Recipe) -> bool:
        """Whether computing it again takes long, or reads more than storing it would."""
        large = [x for x in recipe.inputs if 4 * volume(x) > volume(op.results[0])]
        takes_its_place = any(x.owner in self.roots and len(self.demands[x]) == 1 for x in large)
        return recipe.cost > MOST_RECOMPUTED or len(large) > 1 or takes_its_place

    def finish_if_less_is_stored(self, epilogue: set[Operation]) -> None:
        """If fewer values leave a product's epilogue than it would store, it finishes and stores those instead."""
        leaving = {op for op in epilogue if any(use.operation not in epilogue for use in op.results[0].uses)}
        sources, pending = set(leaving), list(leaving)
        while pending:
            if (op := pending.pop()) not in self.roots:
                pending += (found := epilogue.intersection(x.owner for x in op.operands) - sources)
                sources |= found
        if len(leaving) < len(sources & self.roots):
            self.roots |= leaving


def _recipe(op: Primitive, recipes: dict[SSAValue, _Recipe]) -> _Recipe:
    parts = [recipes.get(x) or _Recipe(0, frozenset([x])) for x in set(op.operands) if rank(x)]
    written_out = op.access is Access.GATHER and not op.reads_part()
    repeats = max(1, volume(op.operands[0]) // max(1, volume(op.results[0]))) if written_out else 1
    cost = min(op.cost, MOST_RECOMPUTED + 1) + repeats * sum(part.cost for part in parts)
    return _Recipe(cost, frozenset().union(*(part.inputs for part in parts)))


def _epilogues(block: Block) -> Iterable[set[Operation]]:
    """Each contraction, with the element-wise operations on it that wait for nothing later."""
    ready: dict[SSAValue, int] = {}
    epilogues: dict[int, set[Operation]] = {}
    for position, op in enumerate(block.ops):
        free = (access := access_of(op)) in (Access.MAP, Access.MOVE) or isinstance(op, tsr.ConstantOp)
        last = max((ready.get(x, -1) for x in op.operands), default=-1) if free else position
        if access is Access.PRODUCT and rank(op.results[0]):
            epilogues[last] = {op}
        elif access is Access.MAP and any(x.owner in epilogues.get(last, ()) for x in op.operands):
            epilogues[last].add(op)
        ready.update(dict.fromkeys(op.results, last))
    return epilogues.values()


def needs_memory(op: Operation, operand: int) -> bool:
    if not isinstance(op, Primitive):
        return False
    source = op.operands[operand].owner
    if operand in range(len(op.operands))[op.addressed]:
        return not isinstance(source, tsr.ViewOp) or not rank(source.operands[0])
    if operand == 0 and op.access is Access.MOVE:
        return _is_addressed(op.results[0]) or _repeats_work(op)
    return operand == 0 and op.access is Access.UPDATE


def _repeats_work(move: Operation) -> bool:
    """Whether it has more elements than its source, which costs more than counting to compute."""
    source = move.operands[0]
    return volume(move.results[0]) > volume(source) and not isinstance(source.owner, tsr.IotaOp)


def _is_addressed(view: SSAValue) -> bool:
    """Whether some operation may walk the memory behind this view by itself."""
    users = (use.operation for use in view.uses)
    return any(
        _is_addressed(op.results[0]) if isinstance(op, tsr.ViewOp) else is_fusable(op) and op.operands[op.addressed]
        for op in users
    )


def _memory(value: SSAValue) -> SSAValue:
    while isinstance(op := value.owner, Operation) and access_of(op) is Access.ALIAS:
        value = op.operands[0]
    return value


def _overwritten_by(op: Operation) -> Iterator[SSAValue]:
    for inner in op.walk():
        if access_of(inner) is Access.UPDATE:
            yield inner.operands[0]
        elif isinstance(inner, Loop):
            yield from inner.initial
        elif isinstance(inner, KernelOp):
            yield from filter(None, map(inner.updated_operand, range(len(inner.results))))
