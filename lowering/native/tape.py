"""The tape: one stack of memory for the records of all derivatives in a call. Pushing one only advances a pointer.

The stack lies in a few chunks from the heap, each of which owns the next. A record has no header and no count.
"""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

from ..code import Code, Reg
from . import context, heap
from .context import INT, WORD, Word, Words, words_at

FIRST_CHUNK_BYTES, LARGEST_DOUBLED_BYTES = 4 << 10, 8 << 20
ADVANCE = "tape.advance"


class Chunk(IntEnum):
    """The words before a chunk's records."""

    FOLLOWING = 0
    END = 1


HEADER_BYTES = len(Chunk) * WORD


class Mark(NamedTuple):
    """A place on the tape."""

    chunk: Reg
    next: Reg


def open_tape(code: Code, ctx: Reg) -> Reg:
    """Gives the first chunk, whose release frees them all."""
    first = heap.allocate(code, ctx, FIRST_CHUNK_BYTES, code.location, pointers=1)
    Words(code, first)[Chunk.END] = code.address(first) + FIRST_CHUNK_BYTES
    rewind(code, ctx, Mark(code.address(first), code.address(first) + HEADER_BYTES))
    return first


def push(code: Code, ctx: Reg, bytes: Reg | int) -> Reg:
    """Room for a record, aligned to a word. Returns early if there is no memory."""
    words, size = Words(code, ctx), code.reg(bytes) + (WORD - 1) & -WORD

    def advance() -> None:
        _define_advance(code)
        code.call(ADVANCE, [ctx, size, heap.out_of_memory(code, code.location)])
        context.propagate(code, ctx)

    code.if_(size > words[Word.TAPE_END] - words[Word.TAPE_NEXT], advance, unlikely=True)
    record = words[Word.TAPE_NEXT]
    words[Word.TAPE_NEXT] = record + size
    return code.pointer(record)


def mark(code: Code, ctx: Reg) -> Mark:
    return Mark(Words(code, ctx)[Word.TAPE_CHUNK], Words(code, ctx)[Word.TAPE_NEXT])


def rewind(code: Code, ctx: Reg, place: Mark) -> None:
    """Drops the records that follow the place. Their chunks stay, for the next ones."""
    words = Words(code, ctx)
    words[Word.TAPE_CHUNK], words[Word.TAPE_NEXT] = place
    words[Word.TAPE_END] = words_at(code, place.chunk)[Chunk.END]


def trim(code: Code, ctx: Reg) -> None:
    """Frees the chunks that hold no records."""
    chunk = Words(code, ctx).at(Word.TAPE_CHUNK)
    heap.release(code, ctx, code.pointer(chunk[Chunk.FOLLOWING]))
    chunk[Chunk.FOLLOWING] = 0


def _define_advance(caller: Code) -> None:
    """Goes on to a chunk with room for so many bytes."""
    if caller.unit.has(ADVANCE):
        return
    with caller.unit.function(ADVANCE, [heap.OBJECT, INT, heap.OBJECT], cold=True) as (code, (ctx, bytes, failure)):
        current, needed = Words(code, ctx)[Word.TAPE_CHUNK], bytes + HEADER_BYTES
        chunk = words_at(code, current)

        def replace_following() -> None:
            trim(code, ctx)
            size = code.max(2 * code.min(chunk[Chunk.END] - current, LARGEST_DOUBLED_BYTES), needed)
            new = heap.allocate_or(code, ctx, size, failure, pointers=1)
            chunk[Chunk.FOLLOWING], Words(code, new)[Chunk.END] = code.address(new), code.address(new) + size

        spare = chunk[Chunk.FOLLOWING]
        (room,) = code.if_(spare.eq(0), lambda: 0, lambda: words_at(code, spare)[Chunk.END] - spare)
        code.if_(room < needed, replace_following)
        rewind(code, ctx, Mark(chunk[Chunk.FOLLOWING], chunk[Chunk.FOLLOWING] + HEADER_BYTES))
