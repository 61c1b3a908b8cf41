"""Lowers one loop: what it carries and stacks, and how its trips run."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import chain
from typing import TYPE_CHECKING

from xdsl.dialects import func
from xdsl.ir import Block, SSAValue

from ...dialects.core.errors import named
from ...dialects.graph.loops import Loop
from ..code import Reg
from ..native import context
from ..trips.stretches import Stretch
from ..trips.sums import free_order_of_sums
from .ownership import Held, Storage
from .stacks import Stacks

if TYPE_CHECKING:
    from .functions import FunctionLowering

MOST_UNROLLED_TRIPS = 8
"""LLVM writes such a loop out, which leaves nothing to vectorise."""


class LoopLowering:
    """The *state* is what the loop of loop code carries: the stacks that grow, and then what has no slot."""

    def __init__(self, function: FunctionLowering, op: Loop) -> None:
        self.function, self.code, self.op, self.location = function, function.code, op, function.code.location
        captured = set(function.chains.captured(op))
        function.dying = [value for value in function.dying if value not in captured]
        self.bounds = [function.register(x) for x in op.operands[: op.bounds]]
        self.slots = function.slots(op.results[: len(op.initial)], op.initial)
        self.stacks = Stacks(function, op, self.code.max(*self.bounds[::-1]) - self.bounds[0] if self.bounds else None)
        self.unpolled = function.program.work.trips_between_polls(op)

    def lower(self) -> None:
        function, code, op, slots = self.function, self.code, self.op, self.slots
        lent = {i: slot for i, slot in enumerate(slots) if slot and op.results[i] in function.chains.lent}
        handed = [i for i in range(len(slots)) if i not in lent]
        sent = function.send([op.initial[i] for i in handed], [slots[i] for i in handed])
        state, restricted = [*self.stacks.initial, *chain(*sent)], self.stacks.restrict()
        for i, slot in lent.items():
            restricted.append(code.restrict(slot.tensor.data))
            slots[i] = Held(Storage(), replace(slot.tensor, data=restricted[-1]))
        if (trips := self.stacks.trips) is None:
            trips, *state = code.while_(self._test, self._uncounted_trip, [0, *state])
        else:
            state = self._counted(state)
        code.end_restriction(*restricted)
        self.stacks.finish(trips, registers := iter(state))
        function.accept(op.results, slots, registers)

    def _carried(self, block: Block, state: Sequence[Reg]) -> dict[SSAValue, Held | Reg]:
        registers, receive = iter(state[len(self.stacks.initial) :]), self.function.receive
        return {x: slot or receive(x.type, registers) for x, slot in zip(self.op.carried(block), self.slots)}

    def _trip(self, number: Reg, state: Sequence[Reg], known: Mapping[SSAValue, Reg]) -> list[Reg]:
        function = self.function
        with function.nested():
            for value, held in {**self._carried(self.op.body, state), **known}.items():
                function.own(value, held)
            self.stacks.offer_rows(number)
            following = function.block(self.op.body)[: len(self.slots)]
            return [*self.stacks.push(number, iter(state)), *chain(*function.send(following, self.slots))]

    def _poll(self) -> None:
        if self.unpolled:
            context.poll_interrupt(self.code, self.function.ctx)

    # While loops

    def _test(self, _: Reg, *state: Reg) -> Reg:
        function, block = self.function, self.op.regions[0].block
        with function.nested():
            function.values.update(self._carried(block, state))
            return function.register(function.block(block)[0])

    def _uncounted_trip(self, number: Reg, *state: Reg) -> list[Reg]:
        self._poll()
        return [number + 1, *self._trip(number, state, {})]

    # Counted loops

    def _counted(self, state: Sequence[Reg]) -> list[Reg]:
        op, (start, stop) = self.op, self.bounds
        is_short = min(op.trips or math.inf, self.unpolled or math.inf) <= MOST_UNROLLED_TRIPS
        if is_short or any(isinstance(inner, Loop | func.CallOp) for inner in op.body.walk()):

            def polled(i: Reg, *state: Reg) -> list[Reg]:
                self._poll()
                return self._trip(i - start, state, {op.body.args[0]: i})

            return self.code.for_(start, stop, 1, polled, state)
        stretch = Stretch(op, [x for x, slot in zip(op.carried(op.body), self.slots) if slot])
        if not (stretch.saves_work or self.unpolled):
            return self._tight(start, stop, state, {})
        return self.code.while_(lambda begin, *_: begin < stop, partial(self._stretch, stretch), [start, *state])[1:]

    def _stretch(self, stretch: Stretch, begin: Reg, *state: Reg) -> list[Reg]:
        """Runs one stretch. Gives where the next begins, and the state."""
        function, code = self.function, self.code
        self._poll()
        function.values.update({**self._carried(self.op.body, state), self.op.body.args[0]: begin})
        for op in stretch.ahead:
            code.location = named(op.location, op.name)
            function.lower(op)
        code.location = self.location
        limits = [*stretch.further_trips(code, function.register), *([self.unpolled - 1] if self.unpolled else [])]
        end = begin + reduce(partial(code.binary, "min_unsigned"), limits, self.bounds[1] - begin - 1) + 1
        function.done.update(stretch.ahead)
        return [end, *self._tight(begin, end, state, {x: (function.register(x), n) for x, n in stretch.moving()})]

    def _tight(
        self, begin: Reg, end: Reg, state: Sequence[Reg], lines: Mapping[SSAValue, tuple[Reg, int]]
    ) -> list[Reg]:
        """Trips for LLVM to vectorise. `lines` has the first value and the slope of scalars that need no other code."""
        counters: list[Reg] = []

        def trip(i: Reg, *state: Reg) -> list[Reg]:
            counters.append(i)
            known = {x: first + (i - begin) * slope for x, (first, slope) in lines.items()}
            return self._trip(i - self.bounds[0], state, {**known, self.op.body.args[0]: i})

        last = self.code.for_(begin, end, 1, trip, state)
        body = counters[0].value.owner if counters and counters[0] is not begin else None
        if isinstance(body, Block) and self.function.program.reorder_sums:
            free_order_of_sums(body)
        return last
