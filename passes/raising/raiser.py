"""Raises the loops of a function.

A loop is first copied on trial, with the loops inside it raised whether or not that pays for them alone. If the copy
can be raised in turn, the whole nest has become array operations. Otherwise each inner loop is judged by itself.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation, SSAValue

from ...dialects import tensor as tsr
from ...dialects.autodiff import CheckpointOp, CustomVjpOp
from ...dialects.core.builder import Builder, Expand, trip_count
from ...dialects.core.errors import Error
from ...dialects.core.operators import Operator
from ...dialects.core.types import is_dynamic
from ...dialects.core.value import Val
from ...dialects.graph.control import IfOp, YieldOp, yielded
from ...dialects.graph.functions import LambdaOp
from ...dialects.graph.loops import INDEX, ForOp, Loop
from ...dialects.tensor.affine import is_
from ..autodiff.batching.batcher import NoRule
from ..rewriting.dead_code import eliminate, eliminate_in
from ..rewriting.rebuild import Rebuilder
from ..rewriting.symbols import SymbolTable
from .absence import Absences, reverses_twice
from .carries import Roles
from .cells import CellRebuilder
from .cost import Estimate
from .edges import edges
from .plan import Plan
from .slices import in_scope, varying_in
from .strips import Strips

PURE = Operator, tsr.ConstantOp, tsr.CheckOp, IfOp, Loop, YieldOp, LambdaOp, CheckpointOp, CustomVjpOp


def raise_in(module: ModuleOp, reached: Sequence[func.FuncOp]) -> None:
    """The functions are in core form, and are all that the program's entries reach."""
    symbols = SymbolTable(module)
    program, looping = _Program(symbols, reverses_twice(reached, symbols)), [f for f in reached if _holds(f, ForOp)]
    for function in looping:
        _Raiser(Builder(expand=Expand.UNRULED), program).function(function)
    eliminate_in(module, looping)


def _holds(op: Operation | Block, *kinds: type[Operation]) -> bool:
    return any(isinstance(inner, kinds) for inner in op.walk())


def _is_in_a_loop(op: Operation) -> bool:
    return (parent := op.parent_op()) is not None and (isinstance(parent, Loop) or _is_in_a_loop(parent))


class _Program(NamedTuple):
    symbols: SymbolTable
    is_reversed_twice: bool


class _Raiser(CellRebuilder):
    def __init__(self, builder: Builder, program: _Program, in_nest: set[SSAValue] | None = None) -> None:
        """`in_nest` has the source values that vary in the outermost loop on trial, if there is one."""
        super().__init__(builder)
        self.program, self.in_nest = program, in_nest

    def loop(self, op: Loop, operands: Sequence[Val]) -> list[Val]:
        if not isinstance(op, ForOp) or not self._is_candidate(op):
            return super().loop(op, operands)
        (start, stop, *carried), (head, tail) = operands, (0, 0) if op.rows else edges(op)
        if not (head or tail):
            return self._attempt(op, operands, [i for i, y in enumerate(op.results) if y.first_use is None])[0]
        with self.builder.inside(scratch := Block()):
            carried = self._edge(op, start, head, carried)
            carried, is_raised = self._attempt(op, [start + head, stop - tail, *carried])
            if is_raised:
                carried = self._edge(op, stop - tail, tail, carried)
        if not is_raised:
            scratch.drop_all_references()
            return super().loop(op, operands)
        self.builder.adopt(scratch)
        return carried

    def _edge(self, op: ForOp, start: Val, trips: int, carried: list[Val]) -> list[Val]:
        if trips > 1:
            return self._attempt(op, [start, start + trips, *carried])[0]
        return self.block(op.body, [start, *carried]) if trips else carried

    def _attempt(self, op: ForOp, operands: Sequence[Val], unused: Collection[int] = ()) -> tuple[list[Val], bool]:
        """Builds the loop in one form or the other. Gives its results, and whether it is raised."""
        builder = self.builder
        inner = _Raiser(builder, self.program, self.in_nest or varying_in(op))
        inner.values = self.values
        with builder.inside(scratch := Block()):
            results, trial = Rebuilder.loop(inner, op, operands), _last_loop(scratch)
            with builder.inside(attempt := Block()):
                raised = self._raised(op, trial, unused)
        if raised is not None:
            builder.adopt(scratch, until=trial)
            builder.adopt(attempt)
            scratch.drop_all_references()
            return list(map(builder.refine, raised, op.result_types)), True
        attempt.drop_all_references()
        if self.in_nest or not _holds(op.body, ForOp):
            builder.adopt(scratch)
            return results, False
        scratch.drop_all_references()
        return super().loop(op, operands), False

    def _is_candidate(self, op: ForOp) -> bool:
        if op.resizing or op.trips == 0 or any(is_dynamic(row.type) for row in op.rows):
            return False
        has_even_trips = not self.in_nest or self.in_nest.isdisjoint(op.deciding)
        return has_even_trips and all(isinstance(inner, PURE) for inner in op.body.walk())

    def _raised(self, source: ForOp, trial: ForOp, unused: Collection[int]) -> list[Val] | None:
        builder = self.builder
        plan = _plan(builder, trial, unused)
        if plan.recurrent and (self.in_nest or _holds(source.body, ForOp) or not plan.can_be_split()):
            return None
        trips = trip_count(*map(builder.wrap, trial.deciding))
        if is_(trips, 0) or not (absences := Absences(plan, self.program.is_reversed_twice)).are_kept():
            return None
        estimate = Estimate(builder, plan)
        if estimate.may_waste_much() or not (self.in_nest or estimate.pays(_is_in_a_loop(source))):
            return None
        strips = Strips(builder, self.program.symbols, plan, absences.masked())
        initial = list(map(builder.wrap, trial.initial))

        def some_trips() -> list[Val]:
            if self.in_nest or (width := estimate.strip_width(trips)) is None:
                return strips.build(trips)
            return strips.build(trips, width, estimate.is_better_recomputed())

        try:
            results = builder.if_(trips > 0, some_trips, lambda: [*initial, *strips.blank_stacks(0)])
        except (NoRule, Error):
            return None
        shapes = [*(x.shape for x in initial), *((trips, *stack.shape[1:]) for stack in results[len(initial) :])]
        return list(map(tsr.with_shape, results, shapes))


def _last_loop(block: Block) -> ForOp:
    return next(op for op in reversed(list(block.ops)) if isinstance(op, ForOp))


def _plan(builder: Builder, trial: ForOp, unused: Collection[int]) -> Plan:
    """For the trial, or for a tidier copy of it."""
    eliminate(trial)
    end, roles = trial.body.last_op, Roles.of(trial)
    assert end is not None
    if dead := set(roles.overwritten).intersection(unused):
        end.operands = [trial.initial[i] if i in dead else x for i, x in enumerate(end.operands)]
        eliminate(trial)
        roles = Roles.of(trial)
    steps = _counter_steps(builder, trial)
    if steps or any(map(_needs_a_copy, trial.body.walk())):
        with builder.inside(block := Block()):
            _without_counters(builder, trial, steps)
        trial = _last_loop(block)
        builder.adopt(block, until=trial)
        roles = Roles.of(trial)
    return Plan.of(builder, trial, roles)


def _needs_a_copy(op: Operation) -> bool:
    """Cleaning may have decided a choice, and has taken away the operations behind symbolic shapes."""
    is_decided = isinstance(op, IfOp | tsr.SelectOp) and isinstance(op.operands[0].owner, tsr.ConstantOp)
    return is_decided or any(map(is_dynamic, op.result_types))


def _counter_steps(builder: Builder, loop: ForOp) -> dict[int, int]:
    """For each carried integer that changes by a constant on every trip, that constant."""
    steps: dict[int, int] = {}
    for i, (first, last) in enumerate(zip(loop.carried(loop.body), yielded(loop.body))):
        if first.type == INDEX and first.first_use is not None:
            change = builder.linear.of(builder.wrap(last)).plus(builder.linear.of(builder.wrap(first)), -1)
            steps.update({} if change.terms else {i: change.constant})
    return steps


def _without_counters(builder: Builder, loop: ForOp, steps: dict[int, int]) -> None:
    """Builds a copy that computes those from its own counter."""
    copier, (start, stop, *initial) = Rebuilder(builder), map(builder.wrap, loop.operands)
    copier.values = in_scope(builder, loop)

    def trip(i: Val, *carried: Val) -> list[Val]:
        given = (initial[k] + (i - start) * steps[k] if k in steps else x for k, x in enumerate(carried))
        return copier.block(loop.body, [i, *given])

    builder.for_(start, stop, trip, initial)
