"""The stacked results of a loop."""

from __future__ import annotations

from collections.abc import Iterator

from ...dialects.core.types import layout_of
from ...dialects.graph.loops import Loop
from ..code import Reg
from ..kernels.nest import static
from . import tapes
from .code import Buffer
from .nests import memref_kind
from .ownership import Ownership


class Stacks:
    """A stack whose size is known ahead of the loop is allocated there.

    Any other is a tape, which the loop carries together with the `?` extents of a row.
    """

    def __init__(self, owner: Ownership, op: Loop, trips: Reg | None) -> None:
        self.owner, self.code, self.op = owner, owner.code, op
        self.sized: dict[int, Buffer] = {}
        self.initial: list[Reg] = []
        for i, stack in enumerate(op.stacks):
            length, *row = layout_of(stack.type)[0]
            if trips is not None and length is not None:
                self.code.require(trips.eq(length), f"the loop does not make a trip for each of its {length} rows")
            if trips is None or None in row:
                self.initial += [*owner.registers(tapes.empty(self.code)), *[self.code.reg(0)] * row.count(None)]
            else:
                shape = [trips if length is None else length, *map(static, row)]
                self.sized[i] = self.code.allocate(memref_kind(stack.type), shape, "stack")

    def push(self, trip: Reg, state: Iterator[Reg]) -> list[Reg]:
        code, owner, following = self.code, self.owner, list[Reg]()
        for i, row in enumerate(self.op.rows):
            if i in self.sized:
                owner.paste(row, self.sized[i], [trip, *[0] * len(owner.shape(row))])
                continue
            tape, held = self._tape(state), owner.values[row]
            extents = [code.reg(n) for n in held.unknown] if isinstance(held, Buffer) else []
            for n in extents:
                code.require(trip.eq(0) | n.eq(next(state)), "expected the shape of the earlier rows")
            longer = tapes.extended(code, tape, tapes.byte_size(held))
            tapes.put(code, longer, tape.shape[0], held)
            following += [*owner.registers(longer), *extents]
        return following

    def finish(self, trips: Reg, state: Iterator[Reg]) -> None:
        for i, stack in enumerate(self.op.stacks):
            if i in self.sized:
                self.owner.own(stack, self.sized[i])
                continue
            tape, (length, *row) = self._tape(state), layout_of(stack.type)[0]
            shape = [trips if length is None else length, *(next(state) if n is None else n for n in row)]
            self.owner.own(stack, self.code.viewed(tape.memref, 0, memref_kind(stack.type), shape), tape.memref)

    @staticmethod
    def _tape(state: Iterator[Reg]) -> Buffer:
        return Buffer(next(state), (next(state),))
