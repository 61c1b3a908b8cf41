"""The stacked results of a loop."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from ...dialects.core.types import layout_of
from ...dialects.graph.loops import Loop
from ..code import BYTE, Reg
from ..kernels.nest import Number, Strided, product, static
from ..native import context, heap
from .buffers import Buffers
from .ownership import Held, Storage, byte_count, dense

FIRST_CAPACITY = 16
LOCAL_BYTES = 1024


class Stacks:
    """A stack whose size is known ahead of the loop gets its memory there. Any other grows as rows arrive.

    For each of those the loop carries an object, its capacity in rows, and the `?`s of a row. One that will be copied
    to the tape starts in the function's own stack instead, so that a short loop allocates nothing.
    """

    def __init__(self, buffers: Buffers, op: Loop, trips: Reg | None) -> None:
        self.buffers, self.code, self.op, self.trips = buffers, buffers.code, op, trips
        self.sized: dict[int, Held] = {}
        self.initial: list[Reg] = []
        self.local: dict[int, int] = {}
        """The first capacity of those that do not start as objects."""
        self.filling: dict[int, Strided] = {}
        """The sized ones as the loop sees them."""
        for i, stack in enumerate(op.stacks):
            (length, *row), dtype = layout_of(stack.type)
            if trips is not None and length is not None:
                self._require(trips.eq(length), f"the loop makes {{}} trips, but stacks {length} rows", [trips])
            if trips is None and stack in buffers.tapes.stacks and (size := heap.static_bytes(op.rows[i].type)):
                self.local[i] = LOCAL_BYTES // size
                self.initial += [self.code.stack(BYTE, LOCAL_BYTES), self.code.reg(self.local[i])]
            elif trips is None or None in row:
                self.initial += [buffers.allocate([0], dtype).object, *map(self.code.reg, [0] * (1 + row.count(None)))]
            else:
                self.sized[i] = buffers.fresh(stack, [trips if length is None else length, *map(static, row)])

    def restrict(self) -> list[Reg]:
        self.filling = {i: replace(it.tensor, data=self.code.restrict(it.tensor.data)) for i, it in self.sized.items()}
        return [stack.data for stack in self.filling.values()]

    def offer_rows(self, trip: Reg) -> None:
        """Lets the kernels that make rows write them where they belong."""
        for i, stack in self.filling.items():
            self.buffers.destinations[self.op.stacks[i]] = self._row(stack, trip).data

    def push(self, trip: Reg, state: Iterator[Reg]) -> list[Reg]:
        following: list[Reg] = []
        for i, value in enumerate(self.op.rows):
            if i in self.sized:
                stack = self.filling[i]
            else:
                following += (grown := self._with_room(i, trip, state))
                stack = self._tensor(i, trip, iter(grown)).tensor
            if isinstance(row := self.buffers.values[value], Reg):
                self.code.store(row, stack.data, trip)
            elif row.tensor.data is not self.buffers.destinations.get(self.op.stacks[i]):
                self.buffers.copy(Held(Storage(), self._row(stack, trip)), row)
        return following

    def finish(self, trips: Reg, state: Iterator[Reg]) -> None:
        for i, stack in enumerate(self.op.stacks):
            if i in self.local:
                memory, capacity = islice(state, 2)
                held = self._tensor(i, trips, iter([memory, capacity]))
                self.buffers.own(stack, self.buffers.copy_to_tape(held))
                self._release(i, memory, capacity)
            else:
                self.buffers.own(stack, self.sized.get(i) or self._tensor(i, trips, state))

    def _release(self, i: int, memory: Reg, capacity: Reg) -> None:
        is_object = capacity > self.local[i] if i in self.local else True
        self.code.if_(is_object, lambda: heap.release(self.code, self.buffers.ctx, memory))

    def _row(self, stack: Strided, trip: Reg) -> Strided:
        return dense(self.code.offset(stack.data, trip * product(stack.shape[1:])), stack.shape[1:])

    def _tensor(self, i: int, length: Reg, state: Iterator[Reg]) -> Held:
        (static, *row), dtype = layout_of(self.op.stacks[i].type)
        object, _capacity = islice(state, 2)
        shape = [length if static is None else static, *(next(state) if n is None else n for n in row)]
        return Held(Storage(object), dense(self.code.view(object, 0, dtype), shape))

    def _with_room(self, i: int, trip: Reg, state: Iterator[Reg]) -> list[Reg]:
        code, row = self.code, self.op.rows[i]
        (static, dtype), shape = layout_of(row.type), self.buffers.shape(row)
        extents = [code.reg(n) for n, known in zip(shape, static) if known is None]
        object, capacity, *earlier = islice(state, 2 + len(extents))
        for m, n in zip(earlier, extents):
            self._require(trip.eq(0) | m.eq(n), "expected the shape of the earlier rows, with {} for {}", [m, n])

        def grow() -> list[Reg]:
            rows = code.max(2 * capacity, FIRST_CAPACITY) if self.trips is None else self.trips
            larger = self.buffers.allocate([rows, *shape], dtype).object
            code.copy(larger, object, byte_count(code, [trip, *shape], dtype))
            self._release(i, object, capacity)
            return [larger, rows]

        return [*code.if_(trip.eq(capacity), grow, lambda: [object, capacity], unlikely=True), *extents]

    def _require(self, holds: Reg, message: str, values: list[Number]) -> None:
        context.fail_if(self.code, self.buffers.ctx, ~holds, "value", message, self.op.location, values)
