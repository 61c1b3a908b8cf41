"""Tapes: buffers of bytes that grow at their end. They hold values of data types, and stacks of unknown size.

A value of a data type is its last field that is one too, then its other fields, then their `?` extents, and then its
tag. So adding to a list appends to its tape, and taking a list apart copies nothing.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from ...dialects.core.types import I64, DType
from ...dialects.tensor.affine import plus
from ..code import BYTE, Reg, RegType
from ..kernels.nest import Number, product
from ..native.context import WORD
from .code import Buffer, NestCode, name, shaped, static_shape

TAPE = shaped((None,), BYTE)


def empty(code: NestCode) -> Buffer:
    return code.allocate(TAPE, [0], "tape")


def contents(code: NestCode, tape: Buffer) -> Buffer:
    """The bytes that are in use."""
    return code.viewed(tape.memref, 0, TAPE, tape.shape)


def extended(code: NestCode, tape: Buffer, bytes: Number) -> Buffer:
    """Takes over the tape, and gives one that is so much longer."""
    length = plus(tape.shape[0], bytes)

    def grown() -> Reg:
        larger = code.allocate(TAPE, [length * 2], "larger")
        code.copy_into(contents(code, Buffer(larger.memref, tape.shape)), contents(code, tape))
        code.free(tape.memref)
        return larger.memref

    (memref,) = code.if_(code.measured(tape.memref).shape[0] < length, grown, lambda: tape.memref)
    return Buffer(name(memref, "tape"), (length,))


def put(code: NestCode, tape: Buffer, start: Number, value: Buffer | Reg) -> None:
    if isinstance(value, Reg):
        code.write(value, code.viewed(tape.memref, start, shaped((), value.dtype), ()))
    else:
        source = contents(code, value) if value.memref.kind is TAPE else value
        code.copy_into(code.viewed(tape.memref, start, value.memref.kind, value.shape), source)


def byte_size(value: Buffer | Reg) -> Number:
    return value.dtype.itemsize if isinstance(value, Reg) else product([*value.shape, value.memref.dtype.itemsize])


def _in_words(bytes: Number, dtype: DType) -> Number:
    """Rounded up, so that the next field is aligned."""
    return bytes if dtype.itemsize == WORD else (bytes + (WORD - 1)) & -WORD


def packed(code: NestCode, rest: Buffer | None, fields: Sequence[Buffer | Reg], tag: int) -> Buffer:
    """Takes over `rest`."""
    footer = [*(n for field in fields if isinstance(field, Buffer) for n in field.unknown), tag]
    sizes = [_in_words(byte_size(x), (x if isinstance(x, Reg) else x.memref).dtype) for x in fields]
    size, start = reduce(plus, sizes, WORD * len(footer)), rest.shape[0] if rest else 0
    tape = extended(code, rest, size) if rest else code.allocate(TAPE, [size], "tape")
    for field, size in zip(fields, sizes):
        put(code, tape, start, field)
        start = plus(start, size)
    words = code.viewed(tape.memref, start, shaped((len(footer),), I64), [len(footer)])
    for i, word in enumerate(footer):
        code.write(word, words, [i])
    return tape


def tag_of(code: NestCode, tape: Buffer) -> Reg:
    return name(code.read(code.viewed(tape.memref, tape.shape[0] - WORD, shaped((), I64), ())), "tag")


def unpacked(code: NestCode, tape: Buffer, kinds: Sequence[RegType]) -> tuple[Buffer, list[Buffer | Reg]]:
    """The inverse of `packed`, given a memref's type for each field. All are views of the tape."""
    count = sum(static_shape(kind).count(None) for kind in kinds)
    start = tape.shape[0] - WORD * (count + 1)
    words = code.viewed(tape.memref, start, shaped((count,), I64), [count])
    extents = iter([code.read(words, [i]) for i in range(count)])
    shapes = [[next(extents) if n is None else n for n in static_shape(kind)] for kind in kinds]
    fields: list[Buffer | Reg] = []
    for kind, shape in reversed(list(zip(kinds, shapes))):
        start = start - _in_words(product([*shape, kind.dtype.itemsize]), kind.dtype)
        field = code.viewed(tape.memref, start, kind, shape)
        fields.insert(0, field if shape else code.read(field))
    return Buffer(tape.memref, (start,), tape.whole), fields
