"""The context that every native function takes first: how it fails, notices Ctrl-C and guards its stack.

A context starts as zeroed memory. Failing needs no clean-up, because the caller clears the heap afterwards.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from enum import IntEnum, auto

from xdsl.ir import Attribute

from ...dialects.core.errors import KINDS, describe
from ...dialects.core.types import I32, I64
from ...dialects.tensor.extents import MOST_REPORTED_VALUES
from ..code import BYTE, Code, Reg, RegType, Unit, buffer, scalar

WORD = 8
SIZE_CLASSES = 320
STACK_MARGIN = 16 << 20  # for the frames and kernels below the last check
INT, C_INT, POINTER = scalar(I64), scalar(I32), buffer(BYTE)


class Word(IntEnum):
    """The context's fields, each an i64."""

    FAILURE = 0  # null, or the address of "kind\0source\0message\0"
    INTERRUPTED = auto()
    STACK_LIMIT = auto()
    STACK_REACHED = auto()  # the lowest address that a stack check saw
    PROFILE = auto()  # the table that code compiled for profiling counts in
    # The heap's statistics for the current call.
    LIVE_BLOCKS = auto()
    ALLOCATIONS = auto()
    ALLOCATED_BYTES = auto()
    PEAK_BYTES = auto()
    LIVE_BYTES = auto()
    # The heap's settings.
    MEMORY_LIMIT = auto()  # 0 for none
    GUARD_PAGES = auto()
    # The heap's state.
    MAPPINGS = auto()
    MAPPED_BYTES = auto()
    HIGH_WATER = auto()  # the highest peak of any call since the heap was cleared
    NEEDED_AT = auto()  # the second at which a call last came near the high water
    NEEDED_BY = auto()
    CHUNK_NEXT = auto()
    CHUNK_END = auto()
    FREE_LISTS = auto()
    VALUES = FREE_LISTS + SIZE_CLASSES  # what fills the failure's message
    # Stored loop code has the places of the fields above in it, so new ones go here.
    TAPE_CHUNK = VALUES + MOST_REPORTED_VALUES
    TAPE_NEXT = auto()
    TAPE_END = auto()
    END = auto()


class Words:
    """A record of i64 fields in memory, indexed in words from its address."""

    def __init__(self, code: Code, record: Reg) -> None:
        self.code, self.record = code, code.view(record, 0, I64)

    def __getitem__(self, word: Reg | int) -> Reg:
        return self.code.load(self.record, word)

    def __setitem__(self, word: Reg | int, value: Reg | int) -> None:
        self.code.store(value, self.record, word)

    def at(self, word: Reg | int) -> Words:
        """The record whose address is in this field."""
        return words_at(self.code, self[word])


def words_at(code: Code, address: Reg) -> Words:
    return Words(code, code.pointer(address, I64))


def routine(
    unit: Unit, name: str, parameters: Sequence[RegType], results: Sequence[RegType]
) -> AbstractContextManager[tuple[Code, list[Reg]]]:
    """Defines a function of the runtime, which the linker knows by this very name. It is written as it should run."""
    return unit.function(name, parameters, results, public=True, optimize=False, symbol=name)


def failure_text(code: Code, kind: str, message: str, location: Attribute) -> Reg:
    """The description of a failure, among the module's constants. Those travel, so they name no local folder."""
    assert kind in KINDS
    source = os.path.basename(source) if os.path.isabs(source := describe(location)) else source
    text = "".join(part.replace("\0", " ") + "\0" for part in (kind, source, message))
    return code.global_(code.unit.constant_data(text.encode(errors="replace")), BYTE)


def fail(code: Code, ctx: Reg, kind: str, message: str, location: Attribute, values: Sequence[Reg | int] = ()) -> None:
    """Records an error. `values` fill the message's `{}`s."""
    assert len(values) <= MOST_REPORTED_VALUES
    context = Words(code, ctx)
    for i, value in enumerate(values):
        context[Word.VALUES + i] = value
    context[Word.FAILURE] = code.address(failure_text(code, kind, message, location))


def fail_if(
    code: Code, ctx: Reg, condition: Reg, kind: str, message: str, location: Attribute, values: Sequence[Reg | int] = ()
) -> None:
    def give_up() -> None:
        fail(code, ctx, kind, message, location, values)
        code.return_if(True)

    code.if_(condition, give_up, unlikely=True)


def propagate(code: Code, ctx: Reg) -> None:
    """Returns early if a callee has failed."""
    code.return_if(Words(code, ctx)[Word.FAILURE].ne(0))


def check_stack(code: Code, ctx: Reg, location: Attribute) -> None:
    """Belongs at the start of each recursive function. Recursion can be as endless as a loop, so it also polls."""
    context, here = Words(code, ctx), code.address(code.stack(BYTE, 1))
    context[Word.STACK_REACHED] = code.min(context[Word.STACK_REACHED], here)
    fail_if(code, ctx, here < context[Word.STACK_LIMIT], "recursion", "the recursion is too deep", location)
    poll_interrupt(code, ctx)


def poll_interrupt(code: Code, ctx: Reg) -> None:
    interrupted = code.atomic_load(code.view(ctx, 0, I64), Word.INTERRUPTED, "monotonic").ne(0)
    fail_if(code, ctx, interrupted, "value", "interrupted", code.location)
