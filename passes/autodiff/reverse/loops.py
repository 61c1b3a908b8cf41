"""The reverse of a loop: the forward loop fills a tape, and a counted loop reads it from the end."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING

from xdsl.ir import Attribute

from ....dialects import tensor as tsr
from ....dialects.core.builder import Builder, trip_count
from ....dialects.core.types import I32, I64, tensor_type
from ....dialects.core.value import Val
from ....dialects.graph.control import yielded
from ....dialects.graph.data import pack, unpack
from ....dialects.graph.loops import INDEX, ForOp, Loop
from ...rewriting.symbols import SymbolTable
from ..tangents.presence import Condition, Partial, masks, regrouped
from .adjoints import Adjoints
from .residuals import Halves, is_stackable, weight

if TYPE_CHECKING:
    from .sweep import Reversal, Sweep

MOST_GROUPED_BYTES = 128
MOST_APART = 4
"""So few residuals of a counted loop get a stack each, along which vectors can run."""
COUNTER_TYPES = (tensor_type((), I64), tensor_type((), I32))


class Rows:
    """Small residuals, which the loop stacks. Many tiny ones of one type share a row, and so their cache lines."""

    def __init__(self, saved: Sequence[Val], most_apart: int) -> None:
        groups: dict[Attribute | Val, list[Val]] = {}
        for x in saved:
            groups.setdefault(x.type if weight(x.type) <= MOST_GROUPED_BYTES else x, []).append(x)
        self.groups = [part for xs in groups.values() for part in ([xs] if len(xs) > most_apart else [[x] for x in xs])]

    def write(self) -> list[Val]:
        return [xs[0] if len(xs) == 1 else tsr.concatenate([tsr.expand_dims(x, [0]) for x in xs]) for xs in self.groups]

    def read(self, stacks: Sequence[Val], trip: Val) -> dict[Val, Val]:
        loaded: dict[Val, Val] = {}
        for stack, xs in zip(stacks, self.groups):
            row = tsr.pick(stack, 0, trip)
            loaded |= {x: row if len(xs) == 1 else tsr.pick(row, 0, place) for place, x in enumerate(xs)}
        return loaded


class Chain:
    """Large or dynamic tensors, data and references, which are kept by reference in a list. It may not be needed."""

    def __init__(self, saved: Sequence[Val], symbols: SymbolTable) -> None:
        self.saved = saved
        self.types = [symbols.reserve_type("LoopTape")] if saved else []
        self.fields = [*(x.type for x in saved), *self.types]
        for type in self.types:
            symbols.define_type(type, {"Start": [], "Trip": self.fields}, tape=True)

    def empty(self, builder: Builder) -> list[Val]:
        return [pack(builder, type, "Start", []) for type in self.types]

    def push(self, lists: Sequence[Val]) -> list[Val]:
        return [pack(rest.builder, rest.type, "Trip", [*self.saved, rest]) for rest in lists]

    def pop(self, lists: Sequence[Val]) -> tuple[dict[Val, Val], list[Val]]:
        fields = unpack(lists[0], "Trip", self.fields) if lists else []
        return dict(zip(self.saved, fields)), fields[-1:]


def _counter_steps(op: Loop) -> dict[int, int]:
    """For each integer among the body's arguments that changes by a constant on every trip, that constant."""
    steps = {0: 1} if isinstance(op, ForOp) else {}
    for argument, following in zip(op.carried(op.body), yielded(op.body)):
        if argument.type in COUNTER_TYPES and isinstance(change := following.owner, tsr.AddOp | tsr.SubOp):
            a, b = change.operands
            if b is argument and isinstance(change, tsr.AddOp):
                a, b = b, a
            if a is argument and isinstance(b.owner, tsr.ConstantOp):
                steps[argument.index] = int(b.owner.array) * (1 if isinstance(change, tsr.AddOp) else -1)
    return steps


def _row(stack: Partial, trip: Val) -> Partial:
    """A row that nothing has read is absent as a whole."""
    row = Partial.received([tsr.pick(stack.value, 0, trip), stack.flag()])
    if not masks(stack.conditions):
        return row
    counts = tsr.pick(stack.counts(), 0, trip)
    return row.where(Condition(tsr.real(counts).max()), Condition(counts))


def reverse_loop(sweep: Sweep, op: Loop) -> Reversal:
    builder, count, steps = sweep.builder, len(op.initial), _counter_steps(op)
    bounds = [sweep.values[x] for x in op.operands[: op.bounds]]
    initial = [builder.coerce(sweep.values[x], x.type) for x in op.initial]
    carried, stacked = sweep.activity.among(op.carried(op.body)), sweep.activity.among(op.stacks)
    sources = [op.carried(op.body)[i] for i in carried]
    masked = sweep.activity.masked
    seeded = {i: x in masked for i, x in zip(carried, sources)} | {count + i: op.rows[i] in masked for i in stacked}
    body = Halves(sweep, op.body, seeded, sources, steps)
    rows = Rows([x for x in body.saved if is_stackable(x.type)], MOST_APART if bounds else 0)
    chain = Chain([x for x in body.saved if not is_stackable(x.type)], sweep.program.symbols)

    # Forward, the loop also carries a count of its trips and the chain, and stacks the rows.
    with builder.inside(body.forward):
        counted, *links = map(builder.argument, [INDEX, *chain.types])
        following = [*body.results[:count], counted + 1, *chain.push(links), *body.results[count:], *rows.write()]
    first = [*initial, builder.scalar(0), *chain.empty(builder)]
    head = (bounds[0], bounds[1]) if bounds else lambda *xs: sweep.plain.block(op.regions[0].block, xs[:count])[0]
    results = builder.loop(head, body.forward, first, following)
    (counted, *links), stacks = results[count : len(first)], results[len(first) :]
    trips = trip_count(*bounds) if bounds else counted
    starts = [*bounds[:1], *initial]

    def backward(adjoints: Adjoints) -> None:
        seeds = [adjoints.send(op.results[i], seeded[i]) for i in carried]
        row_seeds = [Partial.received(adjoints.take_shaped(op.stacks[i]).parcel(True)) for i in stacked]
        parcels, last = [*seeds, *map(adjoints.send, body.threaded)], trips - 1
        types = [
            type
            for x, parcel in zip([*sources, *body.threaded], parcels)
            for type in sweep.tangents.parcel_types(x.type, True)[: len(parcel)]
        ]

        def step(done: Val, *state: Val) -> list[Val]:
            trip, parts = last - done, regrouped(state, parcels)
            loaded, rest = chain.pop(state[len(types) :])
            loaded |= rows.read(stacks[len(op.stacks) :], trip)
            loaded |= {body.arguments[i]: starts[i] + trip.astype(starts[i].dtype) * steps[i] for i in body.counters}
            given = [
                *parts[: len(seeds)],
                *(_row(g, trip).parcel(seeded[count + i]) for i, g in zip(stacked, row_seeds)),
            ]
            running = dict(zip(body.threaded, parts[len(seeds) :]))
            given, running = body.backward(builder, loaded, adjoints.shadows, given, running)
            return list(itertools.chain(*given, *running.values(), rest))

        final = builder.for_(0, trips, step, list(itertools.chain(*parcels, links)), [*types, *chain.types])
        final = regrouped(final, parcels)
        for value, total in zip(body.threaded, final[len(seeds) :]):
            adjoints.receive(value, total)
        for i, cotangent in zip(carried, final):
            adjoints.receive(op.initial[i], cotangent)

    return [*results[:count], *stacks[: len(op.stacks)]], backward
