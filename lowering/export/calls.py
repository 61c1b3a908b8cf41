"""The C function for an entry: it checks its parameters, turns them into slots and copies dynamic results out."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass
from itertools import count

from ...dialects.core.types import F64, I32, I64
from ..code import BYTE, Code, Reg, RegType, Unit, buffer, scalar
from ..emit import PREFIX
from ..native import heap
from ..native.context import C_INT, INT, POINTER, WORD, Words, fail, fail_if, propagate, routine
from .contexts import exported
from .interface import STATUS, ExportedFunction, Port

LARGEST_TENSOR = 2.0**62


@dataclass
class _Given:
    """What C has passed for a port."""

    port: Port
    data: Reg
    extents: list[Reg]

    @property
    def static_bytes(self) -> int:
        return math.prod(n for n in self.port.shape if n is not None) * self.port.dtype.itemsize

    def bytes(self, extents: list[Reg]) -> Reg | int:
        return math.prod(extents, start=self.static_bytes)


def define(unit: Unit, entry: ExportedFunction, aliases: Mapping[int, int], scratch: Container[int]) -> None:
    """`aliases` gives the donated argument in whose place the entry computes a result. It writes `scratch` too."""
    kinds, body = [POINTER, *_parameters(entry)], f"call:{entry.symbol}"
    with routine(unit, body, kinds, []) as (code, (ctx, *parameters)):
        _CallFromC(code, ctx, entry, iter(parameters)).run(aliases, scratch)
    with exported(unit, entry.symbol, kinds, [C_INT]) as (code, parameters):
        code.if_(code.address(parameters[0]).eq(0), lambda: code.ret(code.const(STATUS["value"], I32)))
        code.call(body, parameters)
        code.ret(*code.call("pullback_conclude", parameters[:1], [C_INT]))


def _parameters(entry: ExportedFunction) -> Iterator[RegType]:
    for port in entry.arguments:
        yield from [POINTER if port.is_in_memory else scalar(port.dtype), *[INT] * len(port.extents)]
    for port in entry.results:
        yield from [POINTER] * (1 + len(port.extents))


class _CallFromC:
    def __init__(self, code: Code, ctx: Reg, entry: ExportedFunction, parameters: Iterator[Reg]) -> None:
        self.code, self.ctx, self.entry = code, ctx, entry
        self.arguments, self.results = (
            [_Given(port, next(parameters), [next(parameters) for _ in port.extents]) for port in ports]
            for ports in (entry.arguments, entry.results)
        )
        self.dynamic = [result for result in self.results if result.extents]

    def run(self, aliases: Mapping[int, int], scratch: Container[int]) -> None:
        code = self.code
        self.check()
        copies = self.separate(aliases, scratch)
        words = [word for given in (*self.arguments, *self.results) for word in (given.data, *given.extents)]
        slots = code.stack(I64, len(words) + 1)
        for position, word in enumerate(words):  # the entry overwrites those of dynamic results
            code.store(code.address(word) if word.is_buffer else word, slots, position)
        code.unit.declare(linked := PREFIX + self.entry.name, lambda: [POINTER, buffer(I64)], [])
        code.call("pullback_enter", [code.address(code.function_address(linked)), self.ctx, slots])
        propagate(code, self.ctx)
        for copy in copies:
            heap.release(code, self.ctx, copy)
        self.deliver(slots, [words.index(result.data) for result in self.dynamic])

    def refuse_if(self, condition: Reg, message: str, *values: Reg) -> None:
        fail_if(self.code, self.ctx, condition, "value", message, self.entry.location, values)

    def check(self) -> None:
        code = self.code
        for result in self.dynamic:  # first, so that the caller can free them whatever happens
            code.if_(
                code.address(result.data).ne(0), functools.partial(code.store_pointer, code.null(), result.data, 0)
            )
        for result in self.results:
            for name, pointer in zip([result.port.name, *result.port.extents], [result.data, *result.extents]):
                if result.extents or result.static_bytes:
                    self.refuse_if(code.address(pointer).eq(0), f"{name} is NULL")
        for argument in (argument for argument in self.arguments if argument.port.is_in_memory):
            size = code.const(float(max(argument.static_bytes, 1)), F64)
            for name, extent in zip(argument.port.extents, argument.extents):
                size *= code.cast(code.max(extent, 1), F64)
                self.refuse_if((extent < 0) | (size > LARGEST_TENSOR), f"{name} cannot be {{}}", extent)
            missing = code.address(argument.data).eq(0) & code.reg(argument.bytes(argument.extents)).ne(0)
            self.refuse_if(missing, f"{argument.port.name} is NULL")

    def separate(self, aliases: Mapping[int, int], scratch: Container[int]) -> list[Reg]:
        """Lets results overlap arguments in any way, by copying those that the entry would overwrite too early.

        Gives the objects that hold the copies, or nulls.
        """
        code, static = self.code, [result for result in self.results if not result.extents]
        spans, position = Words(code, code.stack(I64, 2 * len(static) + 1)), count()

        def overlaps(given: _Given, bytes: Reg | int, results: int) -> Reg:
            start = code.address(given.data)
            return code.call(_overlaps(code.unit), [spans.record, results, start, start + bytes], [INT])[0].ne(0)

        for earlier, result in enumerate(static):
            message = f"{result.port.name} shares memory with another result"
            self.refuse_if(overlaps(result, result.static_bytes, earlier), message)
            spans[next(position)] = start = code.address(result.data)
            spans[next(position)] = start + result.static_bytes

        places, copies = {argument: self.results[result].data for result, argument in aliases.items()}, list[Reg]()
        for i, argument in enumerate(self.arguments):
            if not argument.port.is_in_memory:
                code.store(argument.data, cell := code.stack(argument.port.dtype, 1), 0)
                argument.data = code.view(cell, 0, BYTE)
                continue
            endangered = overlaps(argument, argument.bytes(argument.extents), len(static))
            if i in places:
                endangered &= code.address(argument.data).ne(code.address(places[i]))
            argument.data, copy = self.copied_if(endangered | (i in scratch), argument)
            copies.append(copy)
        for i, place in places.items():
            self.move(self.arguments[i], place)
        return copies

    def copied_if(self, condition: Reg, argument: _Given) -> list[Reg]:
        def copied() -> list[Reg]:
            copy = heap.allocate(self.code, self.ctx, bytes := argument.bytes(argument.extents), self.entry.location)
            self.code.copy(copy, argument.data, bytes)
            return [copy, copy]

        return self.code.if_(condition, copied, lambda: [argument.data, self.code.null()])

    def move(self, argument: _Given, place: Reg) -> None:
        code, source = self.code, argument.data
        code.if_(code.address(source).ne(code.address(place)), lambda: code.copy(place, source, argument.static_bytes))
        argument.data = place

    def deliver(self, slots: Reg, positions: list[int]) -> None:
        """Hands over every dynamic result in memory from `malloc`, or none."""
        code = self.code
        shapes = [
            [code.load(slots, at + i + 1) for i in range(len(r.extents))] for r, at in zip(self.dynamic, positions)
        ]
        sizes = [result.bytes(shape) for result, shape in zip(self.dynamic, shapes)]
        blocks = [code.call_c("malloc", [code.max(size, 1)], [POINTER])[0] for size in sizes]

        def give_up() -> None:
            for block in blocks:
                code.call_c("free", [block])
            fail(code, self.ctx, "memory", "cannot allocate {} bytes", self.entry.location, [sum(sizes)])
            code.return_if(True)

        code.if_(functools.reduce(operator.or_, (code.address(block).eq(0) for block in blocks), False), give_up)
        for result, position, shape, size, block in zip(self.dynamic, positions, shapes, sizes, blocks):
            code.copy(block, object := code.load_pointer(slots, position * WORD), size)
            heap.release(code, self.ctx, object)
            code.store_pointer(block, result.data, 0)
            for pointer, extent in zip(result.extents, shape):
                Words(code, pointer)[0] = extent


def _overlaps(unit: Unit) -> str:
    """The function that tells whether a range of addresses meets one of the first ranges of a table."""
    if not unit.has(name := "pullback_overlaps"):
        with routine(unit, name, [buffer(I64), INT, INT, INT], [INT]) as (code, (table, ranges, start, end)):
            spans = Words(code, table)

            def compare(i: Reg) -> None:
                code.if_(code.max(start, spans[i]) < code.min(end, spans[i + 1]), lambda: code.ret(1))

            code.for_(0, 2 * ranges, 2, compare)
            code.ret(0)
    return name
