"""Who frees which memref. A function borrows its arguments and gives away its results, as upstream MLIR expects."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Attribute, SSAValue

from ...dialects.core.types import I64, layout_of
from ..code import Reg, RegType, scalar
from . import tapes
from .code import Buffer, NestCode
from .nests import Nests, memref_kind
from .tapes import TAPE


def kinds_of(types: Iterable[Attribute]) -> list[RegType]:
    """How values cross a call, a branch or a trip. One of a data type is a tape and its length."""
    kinds: list[RegType] = []
    for type in types:
        if isinstance(type, TensorType):
            shape, dtype = layout_of(type)
            kinds.append(memref_kind(type) if shape else scalar(dtype))
        else:
            kinds += TAPE, scalar(I64)
    return kinds


class Ownership(Nests):
    def __init__(self, code: NestCode) -> None:
        super().__init__(code)
        self.owned: dict[SSAValue, Reg] = {}
        """The values that the current block must still drop, each with the allocation that it keeps alive."""

    def buffer(self, value: SSAValue) -> Buffer:
        held = self.values[value]
        assert isinstance(held, Buffer)
        return held

    def own(self, value: SSAValue, held: Buffer | Reg, allocation: Reg | None = None) -> None:
        self.values[value] = held
        if isinstance(held, Buffer):
            self.owned[value] = held.memref if allocation is None else allocation

    def alias(self, value: SSAValue, held: Buffer | Reg, source: SSAValue) -> None:
        self.values[value] = held
        if isinstance(held, Buffer) and source in self.owned:
            self.owned[value] = self.owned[source]

    def drop(self, values: Iterable[SSAValue]) -> None:
        for value in values:
            if (allocation := self.owned.pop(value, None)) is not None and allocation not in self.owned.values():
                self.code.free(allocation)

    def released(self, dying: Collection[SSAValue]) -> dict[SSAValue, Reg]:
        """Those of the dying values whose allocation nothing else needs."""
        needed = {allocation for value, allocation in self.owned.items() if value not in dying}
        return {value: allocation for value, allocation in self.owned.items() if allocation not in needed}

    @contextmanager
    def nested(self, moved: dict[SSAValue, Reg] | None = None) -> Iterator[None]:
        """A block that owns what is moved into it, and borrows all else."""
        outer, self.owned = self.owned, dict(moved or {})
        yield
        self.drop(list(self.owned))
        self.owned = outer

    def take(self, value: SSAValue, dying: Collection[SSAValue]) -> Buffer:
        """The value in memory that its receiver may change and must free: its own if that is possible, or a copy."""
        code, held = self.code, self.buffer(value)
        if held.whole and (allocation := self.released(dying).get(value)) is not None:
            self.owned = {x: other for x, other in self.owned.items() if other is not allocation}
            return held
        copy = code.allocate(held.memref.kind, held.shape, "copy")
        return code.copy_into(copy, tapes.contents(code, held) if held.memref.kind is TAPE else held)

    def registers(self, held: Buffer | Reg) -> list[Reg]:
        if isinstance(held, Reg):
            return [held]
        return [held.memref, self.code.reg(held.shape[0])] if held.memref.kind is TAPE else [held.memref]

    def send(self, values: Sequence[SSAValue], dying: Collection[SSAValue]) -> list[Reg]:
        given = [held if isinstance(held := self.values[x], Reg) else self.take(x, dying) for x in values]
        return [reg for held in given for reg in self.registers(held)]

    def receive(self, registers: Iterator[Reg]) -> Buffer | Reg:
        if not (first := next(registers)).is_buffer:
            return first
        return Buffer(first, (next(registers),)) if first.kind is TAPE else self.code.measured(first)

    def accept(self, values: Sequence[SSAValue], registers: Iterator[Reg]) -> None:
        for value in values:
            self.own(value, self.receive(registers))
