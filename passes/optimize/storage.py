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
from .splices import Cuts, cuts_through

ON_DEMAND = (Access.MAP, Access.MOVE, Access.GATHER, Access.SPLICE)
MOST_RECOMPUTED = 8
MOST_RECOMPUTED_IN_A_STENCIL = 4
MOST_FUSED = 160
DEEPEST_EXPRESSION = 100


def volume(value: SSAValue) -> int:
    return estimate(*layout_of(value.type)[0])


def rank(value: SSAValue) -> int:
    return len(layout_of(value.type)[0])


def is_fusable(op: Operation) -> TypeGuard[Primitive]:
    if (access := access_of(op)) in (Access.MAP, Access.MOVE):
        return rank(op.results[0]) > 0  # scalar code needs no kernel
    return access not in (Access.ALIAS, Access.NONE)


def stored(block: Block) -> dict[Operation, Cuts]:
    """The fusable operations whose results go to memory, each with the cuts of its kernel."""
    plan = _Plan(block)
    plan.store_what_must_be()
    plan.store_what_is_costly()
    for epilogue in _epilogues(block):
        plan.finish_if_less_is_stored(epilogue)
    return plan.store_what_cannot_be_cut()


class _Demand(NamedTuple):
    kernel: Operation
    through: Operation | None
    """The nearest operation on the way to the kernel's result that changes the index."""


class _Recipe(NamedTuple):
    """What it takes to compute one element of a tensor from those that are stored."""

    cost: float
    inputs: frozenset[SSAValue]
    depth: int = 0


class _Plan:
    def __init__(self, block: Block) -> None:
        self.position = {op: i for i, op in enumerate(block.ops)}
        self.roots: set[Operation] = set()
        self.shared: set[Operation] = set()
        """Those that are wanted in several places, and so are either stored or computed again."""
        self.in_stencil: set[Operation] = set()
        """Those of them that are wanted at neighbouring points, whose inputs are then in the cache already."""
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
                if any(_is_shift(through) or kernel in self.in_stencil for kernel, through in self.demands[result]):
                    self.in_stencil.add(op)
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
                if self.is_worth_its_traffic(op, recipe) if op in self.shared else self.is_too_long(op, recipe):
                    self.roots.add(op)
                else:
                    recipes[op.results[0]] = recipe

    def is_too_long(self, op: Primitive, recipe: _Recipe) -> bool:
        """What a kernel reads in step it computes once, however many paths lead there."""
        is_once = all(demand.through is None for demand in self.demands[op.results[0]])
        return bool(op.cost) and (recipe.depth > DEEPEST_EXPRESSION or (recipe.cost > MOST_FUSED and not is_once))

    def is_worth_its_traffic(self, op: Operation, recipe: _Recipe) -> bool:
        """Whether computing it again takes long, or reads more than storing it would."""
        if op in self.in_stencil:
            return recipe.cost > MOST_RECOMPUTED_IN_A_STENCIL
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

    def store_what_cannot_be_cut(self) -> dict[Operation, Cuts]:
        """A splice is stored if its reader cannot be cut into boxes, or only into too many."""
        cuts: dict[Operation | Block, Cuts] = {}

        def cuts_of(value: SSAValue) -> Cuts:
            return frozenset() if value.owner in self.roots else cuts.get(value.owner, frozenset())

        def store(value: SSAValue) -> None:
            if cuts_of(value) and isinstance(op := value.owner, Operation):
                if access_of(op) is Access.MOVE:
                    store(op.operands[0])
                else:
                    self.roots.add(op)
                cuts[op] = cuts_through(op, cuts_of) or frozenset()

        for op in filter(is_fusable, self.position):
            if (found := cuts_through(op, cuts_of)) is None:
                for operand in op.operands:
                    store(operand)
                found = cuts_through(op, cuts_of)
            cuts[op] = found or frozenset()
        return {op: cuts[op] for op in self.roots}


def _is_shift(op: Operation | None) -> bool:
    """Whether it reads nearly all of a tensor, a few places further on."""
    if not isinstance(op, tsr.ViewOp):
        return op is not None and access_of(op) is Access.SPLICE
    in_order = op.moving_dims == [[dim] for dim in range(len(op.shape))]
    return in_order and volume(op.results[0]) < volume(op.operands[0]) < 1.5 * volume(op.results[0])


def _recipe(op: Primitive, recipes: dict[SSAValue, _Recipe]) -> _Recipe:
    parts = [recipes.get(x) or _Recipe(0, frozenset([x])) for x in set(op.operands) if rank(x)]
    written_out = op.access is Access.GATHER and not op.reads_part()
    repeats = max(1, volume(op.operands[0]) // max(1, volume(op.results[0]))) if written_out else 1
    cost = min(op.cost, MOST_RECOMPUTED + 1) + repeats * sum(part.cost for part in parts)
    depth = 1 + max((part.depth for part in parts), default=0)
    return _Recipe(cost, frozenset().union(*(part.inputs for part in parts)), depth)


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
