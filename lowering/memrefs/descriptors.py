"""A memref in registers, and the checks that keep every access inside its memory."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_
from typing import cast

from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType, NoneAttr, StridedLayoutAttr
from xdsl.ir import Attribute

from ...dialects.core.errors import Unsupported
from ...dialects.core.types import F64, I64, DType, StaticShape
from ...dialects.tensor.affine import plus, times
from ..code import Code, Reg, RegType, buffer, kind_of, scalar
from ..kernels.nest import Number, product, row_major
from ..memory.frames import LARGEST_ALLOCATION
from ..memory.ownership import byte_count
from ..native import context
from ..native.context import Words
from .tickets import Ticket, Tickets


@dataclass(frozen=True)
class Layout:
    """What the type of a memref states. None stands for `?`."""

    dtype: DType
    shape: StaticShape
    offset: int | None = 0
    strides: StaticShape | None = None
    """None if it is row-major."""

    @staticmethod
    def of(type: Attribute) -> Layout:
        type = cast(MemRefType[Attribute], type)
        kind, shape = kind_of(type.element_type), tuple(None if n == DYNAMIC_INDEX else n for n in type.get_shape())
        if kind.lanes or kind.is_buffer or not isinstance(type.layout, NoneAttr | StridedLayoutAttr):
            raise Unsupported(f"a memref must hold scalars, and be row-major or strided; found {type}")
        if isinstance(type.layout, NoneAttr):
            return Layout(kind.dtype, shape)
        return Layout(kind.dtype, shape, type.layout.get_offset(), tuple(type.layout.get_strides()))

    @property
    def numbers(self) -> StaticShape:
        return self.offset, *self.shape, *(self.strides or ())


@dataclass(frozen=True)
class Descriptor:
    data: Reg
    capacity: Number
    """How many elements lie at `data`. All that the offset, the shape and the strides reach is among them."""
    ticket: Reg
    serial: Number
    offset: Number
    shape: tuple[Number, ...]
    strides: tuple[Number, ...]


def kinds_of(types: Sequence[Attribute]) -> list[RegType]:
    kinds: list[RegType] = []
    for type in types:
        if isinstance(type, MemRefType):
            layout = Layout.of(type)
            kinds += buffer(layout.dtype), buffer(I64), *[scalar(I64)] * (2 + layout.numbers.count(None))
        elif (kind := kind_of(type)).lanes:
            raise Unsupported(f"a function on memrefs cannot have vectors, such as {type}")
        else:
            kinds.append(kind)
    return kinds


class Descriptors:
    def __init__(self, code: Code, ctx: Reg, spare: Words) -> None:
        self.code, self.ctx, self.tickets = code, ctx, Tickets(code, ctx, spare)
        self.alive: set[Reg] = set()
        """The tickets of memrefs that certainly have not been freed."""
        self.stops: dict[Number, Reg] = {}
        """For the counter of a loop that does not start below 0, what it stays below."""

    def require(self, holds: Reg | bool, message: str, *values: Number, error: str = "value") -> None:
        context.fail_if(self.code, self.ctx, ~self.code.reg(holds), error, message, self.code.location, values)

    def registers(self, type: Attribute, held: Descriptor | Reg) -> list[Reg]:
        if isinstance(held, Reg):
            return [held]
        numbers = zip(Layout.of(type).numbers, (held.offset, *held.shape, *held.strides))
        unknown = [n for static, n in numbers if static is None]
        return [held.data, held.ticket, *map(self.code.reg, (held.capacity, held.serial, *unknown))]

    def receive(self, type: Attribute, registers: Iterator[Reg]) -> Descriptor | Reg:
        if not isinstance(type, MemRefType):
            return next(registers)
        layout, (data, ticket, capacity, serial) = Layout.of(type), [next(registers) for _ in range(4)]
        offset, *numbers = [next(registers) if n is None else n for n in layout.numbers]
        shape, strides = tuple(numbers[: len(layout.shape)]), tuple(numbers[len(layout.shape) :])
        return Descriptor(data, capacity, ticket, serial, offset, shape, strides or row_major(shape))

    def dense(self, data: Reg, shape: Sequence[Number], ticket: Words | None = None) -> Descriptor:
        record, serial = (ticket.record, ticket[Ticket.SERIAL]) if ticket else (self.tickets.everlasting(), 0)
        return Descriptor(data, product(shape), record, serial, 0, tuple(shape), row_major(shape))

    def allocate(self, shape: Sequence[Number], dtype: DType, freeable: bool) -> Descriptor:
        self.require_extents(shape)
        object, ticket = self.tickets.allocate(byte_count(self.code, shape, dtype), freeable)
        return self.dense(self.code.view(object, 0, dtype), shape, ticket)

    def free(self, held: Descriptor) -> None:
        self.require_alive(held)
        ticket = Words(self.code, held.ticket)
        self.require(ticket[Ticket.FREEABLE].ne(0), "only what memref.alloc gave can be freed")
        self.tickets.free(ticket)
        self.alive.discard(held.ticket)

    def is_alive(self, held: Descriptor) -> Reg | bool:
        if isinstance(held.serial, int) or held.ticket in self.alive:
            return True
        return self.code.load(held.ticket, Ticket.SERIAL).eq(held.serial)

    def require_alive(self, held: Descriptor) -> None:
        self.require(self.is_alive(held), "the memref has been freed")

    def require_extents(self, shape: Sequence[Number]) -> None:
        for n in shape:
            self.require(n >= 0, "the extent {} is negative", n)

    def require_index(self, index: Number, axis: int, size: Number, unless: Reg | bool = False) -> None:
        stop, limit = self.stops.get(index), self.code.reg(size)
        if stop is limit or (stop is not None and None not in (stop.known, limit.known) and stop.known <= limit.known):
            return
        message = f"index {{}} is out of bounds for axis {axis} with size {{}}"
        self.require(self.code.below(index, size) | unless, message, index, size, error="index")

    def position(self, held: Descriptor, place: Sequence[Number]) -> Number:
        return reduce(plus, map(times, place, held.strides), held.offset)

    def checked_position(self, held: Descriptor, place: Sequence[Number]) -> Number:
        self.require_alive(held)
        for axis, (index, size) in enumerate(zip(place, held.shape, strict=True)):
            self.require_index(index, axis, size)
        return self.position(held, place)

    def is_empty(self, shape: Sequence[Number]) -> Reg:
        return reduce(or_, (self.code.reg(n).eq(0) for n in shape), self.code.reg(False))

    def inside_memory(self, held: Descriptor) -> Descriptor:
        """Checks a new view against the memory that it is a view of."""
        code = self.code
        self.require_extents(held.shape)
        least = most = code.reg(held.offset)
        rough = code.primitive("abs", code.cast(least, F64))  # tells whether the integers have wrapped around
        for n, stride in zip(held.shape, held.strides):
            reach = code.reg(n - 1) * stride
            least, most = least + code.min(reach, 0), most + code.max(reach, 0)
            rough += code.primitive("abs", code.cast(n - 1, F64) * code.cast(stride, F64))
        inside = (least >= 0) & (most < held.capacity) & (rough < float(LARGEST_ALLOCATION))
        message = "the view reaches from element {} to {} of a buffer of {}"
        self.require(inside | self.is_empty(held.shape), message, least, most, held.capacity, error="index")
        return held

    def conformed(self, held: Descriptor, type: Attribute) -> Descriptor:
        """Checks what the type states, which is from here on taken as known."""
        code, layout, empty = self.code, Layout.of(type), self.is_empty(held.shape)
        if len(layout.shape) != len(held.shape) or layout.dtype != held.data.dtype:
            raise Unsupported(f"the rank or the element type does not fit {type}")

        def stated(found: Number, wanted: Number | None, what: str, unless: Reg | bool = False) -> Number:
            if wanted is not None and wanted is not found:
                self.require(code.reg(found).eq(wanted) | unless, f"expected {type}, found {what} of {{}}", found)
            return found if wanted is None else wanted

        shape = tuple(stated(n, wanted, "an extent") for n, wanted in zip(held.shape, layout.shape))
        axes = zip(held.strides, row_major(shape) if layout.strides is None else layout.strides, shape)
        strides = tuple(stated(step, wanted, "a stride", empty | code.reg(n).eq(1)) for step, wanted, n in axes)
        return replace(
            held, offset=stated(held.offset, layout.offset, "an offset", empty), shape=shape, strides=strides
        )

    def copy(self, target: Descriptor, source: Descriptor) -> None:
        code = self.code
        for held in source, target:
            self.require_alive(held)
        for m, n in zip(source.shape, target.shape):
            self.require(code.reg(m).eq(n), "cannot copy an extent of {} to one of {}", m, n)

        def along(*point: Reg) -> None:
            if len(point) < len(source.shape):
                code.for_(0, source.shape[len(point)], 1, lambda i: along(*point, i))
            else:
                element = code.load(source.data, self.position(source, point))
                code.store(element, target.data, self.position(target, point))

        if all(held.strides == row_major(held.shape) for held in (source, target)):
            bytes = product([*source.shape, source.data.dtype.itemsize])
            code.copy(code.offset(target.data, target.offset), code.offset(source.data, source.offset), bytes)
        else:
            code.if_(~self.is_empty(source.shape), along)
