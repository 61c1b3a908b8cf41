"""Who owns which memory while a function is lowered, so that it is freed, reused or updated at the first chance."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Attribute, SSAValue

from ...dialects.core.types import F64, I64, DType, estimate, layout_of
from ..code import BYTE, Code, Reg, RegType, buffer, scalar
from ..kernels.launch import copy_tensor
from ..kernels.nest import Number, Strided, is_static, product, row_major, static
from ..native import heap, tape
from .frames import LARGEST_ALLOCATION, Frame, Range
from .tapes import Tapes


class Donor(NamedTuple):
    """A donated argument of the entry."""

    number: int
    type: Attribute
    data: Reg


@dataclass(eq=False)
class Storage:
    """A counted object, a range of the frame, or else memory that needs no freeing."""

    object: Reg | None = None
    range: Range | None = None
    unshared: bool = True
    """Whether the object certainly has no owner but this function."""
    donor: Donor | None = None
    is_on_tape: bool = False
    """If so, records may point to it, and so it is never written again."""


@dataclass(frozen=True)
class Held:
    """A tensor in memory, or an object."""

    storage: Storage
    memory: Strided | None = None
    whole: bool = True
    """Whether the tensor is row-major and starts where its storage does."""

    @property
    def tensor(self) -> Strided:
        assert self.memory is not None
        return self.memory

    @property
    def object(self) -> Reg:
        assert self.storage.object is not None
        return self.storage.object


def is_scalar(type: Attribute) -> bool:
    return isinstance(type, TensorType) and not layout_of(type)[0]


def dense(data: Reg, shape: Sequence[Number]) -> Strided:
    return Strided(data, tuple(shape), row_major(shape))


def kinds_of(type: Attribute, is_lent: bool = False) -> list[RegType]:
    """How a value crosses a call or a branch: in a register, by address if small or lent, or as an owned object."""
    if is_scalar(type):
        return [scalar(layout_of(type)[1])]
    return [
        buffer(layout_of(type)[1]) if is_lent or heap.is_small(type) else heap.OBJECT,
        *[scalar(I64)] * heap.unknown_extents(type),
    ]


def in_slot(type: Attribute) -> bool:
    """Whether values of this type are copied into memory that their receiver provides."""
    return heap.is_small(type) and not is_scalar(type)


def byte_count(code: Code, shape: Sequence[Number], dtype: DType) -> Number:
    """Saturates rather than wraps around, so that an absurd size fails to allocate."""
    size = product([*shape, dtype.itemsize])
    if is_static(size):
        return size
    rough = code.const(dtype.itemsize, F64)
    for n in shape:
        rough = rough * code.cast(n, F64)
    return code.select(rough > float(LARGEST_ALLOCATION), LARGEST_ALLOCATION, size)


class Owner:
    """The values in scope. Those that are *live* belong to the current block, which must drop each exactly once."""

    def __init__(self, code: Code, ctx: Reg, tapes: Tapes) -> None:
        self.code, self.ctx, self.tapes = code, ctx, tapes
        self.values: dict[SSAValue, Held | Reg] = {}
        self.frame = Frame()
        self.depth = 0
        """How many loops and branches are around the current operation."""
        self.vacated: list[Storage] = []
        """The memory of donated arguments in which nothing is needed any more."""
        self.dying: Sequence[SSAValue] = ()
        """The live values that the current operation uses for the last time."""
        self._live: dict[SSAValue, Storage] = {}
        self._users: Counter[Storage] = Counter()

    def held(self, value: SSAValue) -> Held:
        held = self.values[value]
        assert isinstance(held, Held)
        return held

    def register(self, value: SSAValue) -> Reg:
        reg = self.values[value]
        assert isinstance(reg, Reg)
        return reg

    def own(self, value: SSAValue, held: Held | Reg) -> None:
        self.values[value] = held
        if isinstance(held, Held) and not held.storage.is_on_tape:
            self._live[value] = held.storage
            self._users[held.storage] += 1

    def alias(self, value: SSAValue, held: Held) -> None:
        """Another name for memory, which is ours only if it already was."""
        self.values[value] = held
        if held.storage in self._users:
            self.own(value, held)

    def is_live(self, value: SSAValue) -> bool:
        return value in self._live

    def dies(self, value: SSAValue) -> bool:
        """Whether nothing in this function needs the value's memory after the current operation."""
        storage = self._live.get(value)
        return storage is not None and self._users[storage] == sum(self._live.get(x) is storage for x in self.dying)

    def drop(self, values: Iterable[SSAValue], keeping: list[Storage] | None = None) -> None:
        """Frees what loses its last user. An object in `keeping` is struck from that list instead."""
        for value in values:
            if (storage := self._live.pop(value, None)) is None:
                continue
            self._users[storage] -= 1
            if self._users[storage]:
                continue
            del self._users[storage]
            if keeping and storage in keeping:
                keeping.remove(storage)
            elif storage.object is not None:
                heap.release(self.code, self.ctx, storage.object)
            elif storage.range is not None:
                self.frame.give_back(storage.range)
            elif storage.donor is not None and not self.depth:
                self.vacated.append(storage)

    @contextmanager
    def nested(self, moved: Sequence[SSAValue] = ()) -> Iterator[None]:
        """A block that owns only the `moved` values. It leaves the state as it was, for a sibling to start from."""
        saved = self._live, self._users, self.dying
        self._live = {value: self._live[value] for value in moved}
        self._users = Counter({storage: self._users[storage] for storage in self._live.values()})
        self.depth += 1
        with self.frame.nested():
            yield
        self.depth -= 1
        self._live, self._users, self.dying = saved

    def forget(self, values: Sequence[SSAValue]) -> None:
        """Drops values that every arm of a branch has already released."""
        self.drop(values, [storage for x in values if (storage := self._live.get(x)) and storage.object is not None])

    # Making and moving tensors

    def allocate(self, shape: Sequence[Number], dtype: DType) -> Held:
        object = heap.allocate(self.code, self.ctx, byte_count(self.code, shape, dtype), self.code.location)
        return Held(Storage(object), dense(self.code.view(object, 0, dtype), shape))

    def on_tape(self, shape: Sequence[Number], dtype: DType) -> Held:
        data = tape.push(self.code, self.ctx, self.code.min(byte_count(self.code, shape, dtype), LARGEST_ALLOCATION))
        return Held(Storage(is_on_tape=True), dense(self.code.view(data, 0, dtype), shape))

    def on_stack(self, type: Attribute) -> Held:
        shape, dtype = layout_of(type)
        return Held(Storage(), dense(self.code.stack(dtype, max(1, estimate(*shape))), [*map(static, shape)]))

    def copy(self, target: Held, source: Held) -> Held:
        if source.tensor.data is not target.tensor.data:
            copy_tensor(self.code, target.tensor, source.tensor)
        return target

    def boxed(self, held: Held) -> Held:
        """A copy that is an object of its own."""
        return self.copy(self.allocate(held.tensor.shape, held.tensor.data.dtype), held)

    def copy_to_tape(self, held: Held) -> Held:
        return self.copy(self.on_tape(held.tensor.shape, held.tensor.data.dtype), held)

    def send(self, values: Sequence[SSAValue], slots: Sequence[Held | None] = ()) -> list[list[Reg]]:
        """Hands values over as `kinds_of` says, and drops the dying ones. A small tensor goes to its slot, if any."""
        code, sent, owed = self.code, list[list[Reg]](), list[Storage]()
        for value, slot in zip(values, slots or [None] * len(values)):
            held = self.values[value]
            if isinstance(held, Reg) or slot is not None:
                sent.append([held] if isinstance(held, Reg) else [])
            elif heap.is_small(value.type):
                stable = held.whole and held.storage.object is None
                sent.append([(held if stable else self.copy(self.on_stack(value.type), held)).tensor.data])
            else:
                if held.storage.object is None or not held.whole:
                    held = self.boxed(held)
                else:
                    owed.append(held.storage)
                sent.append([held.object, *(self.lend(held, value.type)[1:] if held.memory else ())])
        # Last, since a value that was boxed above may have lived in one of the slots.
        self._fill_slots([(self.held(x), slot, x.type) for x, slot in zip(values, slots) if slot is not None])
        self.drop(self.dying, owed)
        for storage in owed:
            assert storage.object is not None
            storage.unshared = False
            heap.retain(code, storage.object)
        return sent

    def lend(self, held: Held, type: Attribute) -> list[Reg]:
        """The address of a tensor's elements, and its `?`s."""
        sizes = zip(layout_of(type)[0], held.tensor.shape)
        return [held.tensor.data, *(self.code.reg(n) for static, n in sizes if static is None)]

    def _fill_slots(self, moves: Sequence[tuple[Held, Held, Attribute]]) -> None:
        """All at once: a loop may swap what it carries."""
        moves = [move for move in moves if move[0].tensor.data is not move[1].tensor.data]
        written = {slot.storage for _, slot, _ in moves}
        saved = [self.copy(self.on_stack(t), source) if source.storage in written else source for source, _, t in moves]
        for source, (_, slot, _) in zip(saved, moves):
            self.copy(slot, source)

    def receive(self, type: Attribute, registers: Iterator[Reg], is_lent: bool = False) -> Held | Reg:
        """The inverse of `send` and of `lend`."""
        first = next(registers)
        if not isinstance(type, TensorType):
            return first if type in self.tapes.types else Held(Storage(self.code.view(first, 0, BYTE), unshared=False))
        static, dtype = layout_of(type)
        if not static:
            return first
        shape = [next(registers) if n is None else n for n in static]
        storage = Storage() if is_lent or heap.is_small(type) else Storage(first, unshared=False)
        return Held(storage, dense(self.code.view(first, 0, dtype), shape))
