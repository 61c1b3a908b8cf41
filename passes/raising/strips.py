"""Builds what a plan says: all trips at once, or in strips of as many as fit in the cache."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from xdsl.ir import Block, SSAValue

from ...dialects import autodiff
from ...dialects import tensor as tsr
from ...dialects.core.builder import Builder
from ...dialects.core.elements import is_floating
from ...dialects.core.types import layout_of
from ...dialects.core.value import Extent, Val
from ...dialects.graph.functions import lambda_
from ..rewriting.rebuild import Rebuilder
from ..rewriting.symbols import SymbolTable
from .carries import Search
from .lockstep import Lockstep
from .plan import Plan
from .slices import copy_part, in_scope, needed_for


class Strips:
    def __init__(self, builder: Builder, symbols: SymbolTable, plan: Plan, masked: Collection[SSAValue]) -> None:
        self.builder, self.symbols, self.plan, self.loop, self.masked = builder, symbols, plan, plan.loop, masked

    def build(self, trips: Extent, width: Extent | None = None, recomputed: bool = False) -> list[Val]:
        """The loop's results. There is at least one trip. Without a `width`, all run at once."""
        start, _, *initial = map(self.builder.wrap, self.loop.operands)
        first = tsr.extent(start)
        if width is None:
            results = self._at_once(first, trips, initial)
        else:
            results = self._in_strips(first, trips, initial, width, recomputed)
        last = self._one_trip(self.builder.scalar(first + trips - 1), initial, self.plan.overwritten)
        return [last.get(i, x) for i, x in enumerate(results)]

    def _in_strips(
        self, first: Extent, trips: Extent, initial: list[Val], width: Extent, recomputed: bool
    ) -> list[Val]:
        builder, count = self.builder, len(initial)

        def strip(done: Extent, size: Extent, state: Sequence[Val]) -> list[Val]:
            def run() -> list[Val]:
                results = self._at_once(first + done, size, state[:count])
                filled = zip(state[count:], results[count:])
                return [*results[:count], *(tsr.set_at(x, lambda i, *j: [i + done, *j], rows) for x, rows in filled)]

            return autodiff.checkpoint(lambda_(builder, [], run), []) if recomputed else run()

        def whole(number: Val, *state: Val) -> list[Val]:
            return strip(number * width, width, state)

        def clipped(number: Val, *state: Val) -> list[Val]:
            return strip(number * width, tsr.smaller(width, trips - number * width), state)

        state = [*initial, *self.blank_stacks(trips)]
        if isinstance(trips, Val) or isinstance(width, Val):
            return builder.for_(0, (trips - 1) // width + 1, clipped, state)
        state, rest = builder.for_(0, trips // width, whole, state), trips % width
        return strip(trips - rest, rest, state) if rest else state

    def blank_stacks(self, trips: Extent) -> list[Val]:
        rows = (layout_of(x.type) for x in self.loop.rows)
        return [self.builder.full((trips, *(n or 0 for n in shape)), 0, dtype) for shape, dtype in rows]

    def _at_once(self, first: Extent, size: Extent, carried: Sequence[Val]) -> list[Val]:
        plan, results = self.plan, dict(enumerate(carried))
        lanes = Lockstep(self.builder, self.symbols, plan, size, self.masked)
        lanes.begin(first, carried, [self.loop.carried(plan.body)[i] for i in plan.recurrent])
        if plan.recurrent:
            lanes.run_part(plan.ahead)
            results.update(self._recurrence(lanes, first, carried))
        lanes.run_part(plan.rest)
        results.update(zip(plan.shared, map(lanes.values.__getitem__, plan.following(plan.shared))))
        for search in plan.searches:
            winner = first + _winner(search, lanes.lanes([search.key])[0].stacked(size))
            results.update(self._one_trip(winner, carried, search.positions))
        return [*results.values(), *(autodiff.listed(x.stacked(size)) for x in lanes.lanes(self.loop.rows))]

    def _recurrence(self, lanes: Lockstep, first: Extent, carried: Sequence[Val]) -> dict[int, Val]:
        plan, count = self.plan, len(self.plan.recurrent)
        prepared = [x._replace(value=autodiff.listed(x.value)) if x.batched else x for x in lanes.lanes(plan.prepared)]

        def trip(lane: Val, *state: Val) -> list[Val]:
            copier = self._copier()
            copier.values.update(zip(plan.prepared, (x.at(lane) for x in prepared)))
            arguments = dict(enumerate(carried)) | dict(zip(plan.recurrent, state))
            copy_part(copier, plan.body, plan.serial, [first + lane, *arguments.values()])
            return [copier.values[x] for x in (*plan.following(plan.recurrent), *plan.stacked)]

        results = self.builder.for_(0, lanes.size, trip, [carried[i] for i in plan.recurrent])
        for source, stack in zip(plan.stacked, results[count:]):
            lanes.values[source] = tsr.with_shape(stack, (lanes.size, *stack.shape[1:]))
        return dict(zip(plan.recurrent, results))

    def _copier(self) -> Rebuilder:
        copier = Rebuilder(self.builder)
        copier.values = in_scope(self.builder, self.loop)
        return copier

    def _one_trip(self, trip: Val, carried: Sequence[Val], positions: Sequence[int]) -> dict[int, Val]:
        """What it gives for some carries, if it runs first. So only this trip has a part in their gradient."""
        copier, following = self._copier(), self.plan.following(positions)
        with self.builder.inside(scratch := Block()):
            copy_part(copier, self.plan.body, needed_for(self.plan.body, following), [trip, *carried])
        for check in [op for op in scratch.walk() if isinstance(op, tsr.CheckOp)]:  # the lanes have passed them
            check.detach()
            check.erase()
        self.builder.adopt(scratch)
        return {i: copier.values[x] for i, x in zip(positions, following)}


def _winner(search: Search, keys: Val) -> Val:
    """The lane whose key is best. NaN never is, and if all are NaN any lane will do."""
    size, lane = keys.shape[0], tsr.iota(keys.builder, keys.shape)
    reduction = tsr.MinOp if search.wants_least else tsr.MaxOp
    numbers = tsr.select(tsr.eq(keys, keys), keys, reduction.identity(keys.dtype)) if is_floating(keys.dtype) else keys
    wins = tsr.eq(keys, tsr.reduce(reduction, numbers))
    return tsr.select(wins, lane, 0).max() if search.last_tie_wins else tsr.select(wins, lane, size - 1).min()
