"""The reverse of `graph.while`: the forward loop fills a tape, and a counted loop reads it from the end."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.rewriter import Rewriter

from ....dialects import tensor as tsr
from ....dialects.core.builder import Builder
from ....dialects.core.types import I64, layout_of, tensor_type
from ....dialects.core.value import Extent, Val
from ....dialects.graph.control import CONDITION, WhileOp, YieldOp
from ....dialects.graph.data import pack, unpack
from ....dialects.tensor.kernel import BlankOp
from ...rewriting.dead_code import yielded
from ...rewriting.symbols import SymbolTable
from ..questions import uses_references
from .adjoints import Adjoints
from .residuals import Halves, is_stackable
from .trips import counter_steps, trip_count

if TYPE_CHECKING:
    from .sweep import Reversal, Sweep

FIRST_CAPACITY = 16


def _blank(like: Val, shape: Sequence[Extent]) -> Val:
    """No row of a tape is read before it is written, so none needs clearing."""
    return BlankOp.build(like.builder.constant(0, like.dtype), shape)


class Stacks:
    """Small residuals, in one tensor for each type: [trip, residual, ...]. Writing a trip allocates nothing."""

    def __init__(self, saved: Sequence[Val], trips: Extent | None) -> None:
        self.trips = trips
        self.groups: dict[Attribute, list[Val]] = {}
        for x in saved:
            self.groups.setdefault(x.type, []).append(x)
        rows = trips if isinstance(trips, int) else None
        layouts = [(len(group), *layout_of(type)) for type, group in self.groups.items()]
        self.types = [tensor_type((rows, count, *shape), dtype) for count, shape, dtype in layouts]

    def empty(self) -> list[Val]:
        rows = FIRST_CAPACITY if self.trips is None else self.trips
        return [_blank(group[0], [rows, len(group), *group[0].shape]) for group in self.groups.values()]

    def push(self, stacks: Sequence[Val], trip: Val) -> list[Val]:
        if self.trips is None and stacks:
            full, old = tsr.eq(trip, stacks[0].shape[0]), stacks
            stacks = trip.builder.if_(full, lambda: [tsr.concatenate([x, tsr.zeros_like(x)]) for x in old], lambda: old)
        pushed = []
        for stack, group in zip(stacks, self.groups.values()):
            for place, x in enumerate(group):
                stack = tsr.set_at(stack, lambda *i, place=place: (trip, place, *i), x)
            pushed.append(stack)
        return pushed

    def read(self, stacks: Sequence[Val], trip: Val) -> dict[Val, Val]:
        return {
            x: tsr.view(stack, x.shape, lambda *i, place=place: (trip, place, *i))
            for stack, group in zip(stacks, self.groups.values())
            for place, x in enumerate(group)
        }


class Chain:
    """Large or dynamic tensors, data and references, which are kept by reference in a list. It may not be needed."""

    def __init__(self, saved: Sequence[Val], symbols: SymbolTable) -> None:
        self.saved = saved
        self.types = [symbols.reserve_type("LoopTape")] if saved else []
        self.fields = [*(x.type for x in saved), *self.types]
        for type in self.types:
            symbols.define_type(type, {"Start": [], "Trip": self.fields})

    def empty(self, builder: Builder) -> list[Val]:
        return [pack(builder, type, "Start", []) for type in self.types]

    def push(self, lists: Sequence[Val]) -> list[Val]:
        return [pack(rest.builder, rest.type, "Trip", [*self.saved, rest]) for rest in lists]

    def pop(self, lists: Sequence[Val]) -> tuple[dict[Val, Val], list[Val]]:
        fields = unpack(lists[0], "Trip", self.fields) if lists else []
        return dict(zip(self.saved, fields)), fields[-1:]


def move_effects_out_of_tests(body: Block, symbols: SymbolTable) -> None:
    """A test that uses references moves ahead of its loop and to the end of the body, so that only bodies reverse."""

    def tested(loop: WhileOp, state: Sequence[SSAValue], before: Operation) -> list[SSAValue]:
        assert before.parent is not None
        values: dict[SSAValue, SSAValue] = dict(zip(loop.test.args, state))
        *steps, end = loop.test.ops
        before.parent.insert_ops_before([step.clone(values) for step in steps], before)
        return [*state, values.get(end.operands[0], end.operands[0])]

    for loop in [op for op in body.walk(region_first=True) if isinstance(op, WhileOp)]:
        if any(uses_references(op, symbols) for op in loop.test.ops):
            end, types = loop.body.last_op, [*loop.result_types, CONDITION]
            assert end is not None
            Rewriter.replace_op(end, YieldOp.create(operands=tested(loop, yielded(loop.body), end)))
            loop.body.insert_arg(CONDITION, len(loop.body.args))
            test = Block(arg_types=types)
            test.add_op(YieldOp.create(operands=test.args[-1:]))
            operands, regions = tested(loop, loop.operands, loop), [Region(test), loop.detach_region(1)]
            rotated = WhileOp.create(operands=operands, result_types=types, regions=regions)
            rotated.location = loop.location
            Rewriter.replace_op(loop, rotated, rotated.results[:-1])


def reverse_while(sweep: Sweep, op: WhileOp) -> Reversal:
    builder, count = sweep.builder, len(op.results)
    initial = [builder.coerce(x, type) for x, type in zip(sweep.operands(op), op.result_types)]
    carried, steps = sweep.activity.among(op.body.args), counter_steps(op)
    expected = trip_count(sweep.plain, op, initial)
    body = Halves(sweep, op.body, carried, carried, steps)
    stacks = Stacks([x for x in body.saved if is_stackable(x.type)], expected)
    chain = Chain([x for x in body.saved if not is_stackable(x.type)], sweep.program.symbols)

    types = [*op.result_types, tensor_type((), I64), *stacks.types, *chain.types]
    with builder.inside(body.forward):
        counted, *tapes = map(builder.argument, types[count:])
        # A counter from 0 is the number of the trip already, and its bounds are checked once for all its uses.
        from_zero = (i for i, step in steps.items() if step == 1 and tsr.is_filled_with(initial[i], 0))
        trip = next((body.arguments[i].astype(I64) for i in from_zero), counted)
        pushed = [*stacks.push(tapes[: len(stacks.types)], trip), *chain.push(tapes[len(stacks.types) :])]
        builder.yield_([*body.results, counted + 1, *pushed], types)
    test = Block(arg_types=types)
    with builder.inside(test) as arguments:
        builder.yield_(sweep.plain.block(op.test, arguments[:count]))
    first = [*initial, builder.scalar(0), *stacks.empty(), *chain.empty(builder)]
    operands = [builder.coerce(x, type).ssa for x, type in zip(first, types)]
    regions = [Region(test), Region(body.forward)]
    results = builder.insert(WhileOp.create(operands=operands, result_types=types, regions=regions))
    counted, *filled = results[count:]
    trips = counted if expected is None else builder.scalar(expected)

    def backward(adjoints: Adjoints) -> None:
        seeds = [adjoints.take_dense(op.results[i]) for i in carried]
        totals = [adjoints.take_dense(value) for value in body.threaded]
        sources = [*(op.body.args[i] for i in carried), *body.threaded]
        last = trips - 1

        def step(done: Val, *state: Val) -> list[Val]:
            trip = last - done
            loaded, rest = chain.pop(state[len(sources) :])
            loaded |= stacks.read(filled, trip)
            loaded |= {body.arguments[i]: initial[i] + trip.astype(initial[i].dtype) * steps[i] for i in body.counters}
            running = dict(zip(body.threaded, state[len(seeds) :]))
            given, running = body.backward(builder, loaded, adjoints.shadows, state[: len(seeds)], running)
            return [done + 1, *given, *running.values(), *rest]

        _, *final = builder.while_(
            lambda done, *_: done < trips,
            step,
            [builder.scalar(0), *seeds, *totals, *filled[len(stacks.types) :]],
            [trips.type, *(sweep.tangents.of(value.type) for value in sources), *chain.types],
        )
        for value, total in zip(body.threaded, final[len(seeds) :]):
            adjoints.add(value, total)
        for i, cotangent in zip(carried, final):
            adjoints.add(op.operands[i], cotangent)

    return results[:count], backward
