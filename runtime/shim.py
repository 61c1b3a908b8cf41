"""The native half of a call from Python, which is the same code for every function.

It gets one tuple, `(table, context, *arrays)`, and reads the arrays' C structures itself, since doing so through ctypes
costs microseconds for each. It never calls CPython, so it runs without the GIL. A function's table says which arrays
it expects and into which slots they go.
"""

from __future__ import annotations

import ctypes
import signal
from enum import IntEnum, auto

import numpy as np

from ..dialects.core.errors import Unsupported
from ..dialects.core.types import I32, I64, DType
from ..lowering.code import BYTE, Code, Reg, Unit, buffer
from ..lowering.native.context import C_INT, INT, POINTER, WORD, Word, Words, routine, words_at

COUNTERS = Word.LIVE_BLOCKS, Word.ALLOCATIONS, Word.ALLOCATED_BYTES, Word.PEAK_BYTES, Word.MAPPED_BYTES

# The words of Python's objects.
HEAD = object.__basicsize__ // WORD
TYPE, TUPLE_ITEMS = HEAD - 1, tuple.__basicsize__ // WORD
DATA, RANK, EXTENTS, _STRIDES, _BASE, DTYPE, FLAGS = range(HEAD, HEAD + 7)
DTYPE_CODE, DTYPE_CODE_MASK = HEAD + 1, 0xFFFFFF  # three characters: kind, type and byte order
DENSE_AND_ALIGNED, WRITEABLE = 0x101, 0x400


class CallTable(IntEnum):
    ENTRY = 0
    ARRAY_TYPE = auto()
    ARGUMENTS = auto()  # how many of the arrays are arguments; the others are results
    ARRAYS = auto()
    SLOTS = auto()
    DONATES = auto()
    FINISH = auto()  # whether a successful call leaves no object for Python to read or release
    STATISTICS = auto()
    ROWS = STATISTICS + len(COUNTERS)


class Row(IntEnum):
    """What is expected of one array."""

    SLOT = 0
    DTYPE_CODE = auto()
    ITEM_BYTES = auto()
    FLAGS = auto()
    RANK = auto()
    EXTENTS = auto()  # -1 for `?`


class Outcome(IntEnum):
    MISMATCH = 0  # nothing has run
    DONE = auto()
    FAILED = auto()
    INTERRUPTED = auto()


SPAN_WORDS = 3  # after the slots, for each array: its first address, its end, and whether it is donated


def define(unit: Unit) -> None:
    for define_function in (_unpack, _separate, _enter, _finish, _call, _call_interruptibly):
        define_function(unit)


def _call(unit: Unit) -> None:
    with routine(unit, "pullback_call", [POINTER], [INT]) as (code, (packed,)):
        table, context = _table_and_context(code, packed)
        ctx = code.view(context.record, 0, BYTE)
        slots = code.offset(context.record, Word.END)
        (matched,) = code.call("pullback_unpack", [packed, slots], [INT])
        code.return_if(matched.eq(0))

        def refuse_overlap() -> None:
            spans = code.offset(slots, table[CallTable.SLOTS])
            code.return_if(code.call("pullback_separate", [spans, table[CallTable.ARGUMENTS]], [INT])[0].eq(0))

        code.if_(table[CallTable.DONATES].ne(0), refuse_overlap)
        code.call("pullback_enter", [table[CallTable.ENTRY], ctx, slots])
        succeeded = context[Word.FAILURE].eq(0)
        code.if_(
            succeeded & table[CallTable.FINISH].ne(0), lambda: code.call("pullback_finish", [table.record, ctx], [])
        )
        code.ret(code.select(succeeded, Outcome.DONE, Outcome.FAILED))


def _enter(unit: Unit) -> None:
    """Runs an entry on the stack that lies below its context.

    This is a function of its own, and unoptimised, so that nothing but one register is alive across the switch.
    """
    with routine(unit, "pullback_enter", [INT, POINTER, buffer(I64)], []) as (code, (entry, ctx, slots)):
        (outer,) = code.intrinsic("stacksave", [], [POINTER])
        code.intrinsic("stackrestore", [ctx])
        code.call_indirect(entry, [ctx, slots])
        code.intrinsic("stackrestore", [outer])


def _unpack(unit: Unit) -> None:
    """Fills the slots. Gives 0 unless every array is as the table says."""
    with routine(unit, "pullback_unpack", [POINTER, buffer(I64)], [INT]) as (code, (packed, words)):
        items, slots = Words(code, packed), Words(code, words)
        table, _ = _table_and_context(code, packed)

        def unpack(i: Reg, position: Reg) -> list[Reg]:
            array, row = items.at(i + (TUPLE_ITEMS + 2)), Words(code, code.offset(table.record, position))
            code.return_if(array[TYPE].ne(table[CallTable.ARRAY_TYPE]))
            code.return_if(
                (array.at(DTYPE)[DTYPE_CODE] & DTYPE_CODE_MASK).ne(row[Row.DTYPE_CODE])
                | (array[FLAGS] & row[Row.FLAGS]).ne(row[Row.FLAGS])
                | (array[RANK] & 0xFFFFFFFF).ne(row[Row.RANK])
            )

            def unpack_extent(axis: Reg, slot: Reg, size: Reg) -> list[Reg]:
                found, expected = array.at(EXTENTS)[axis], row[axis + Row.EXTENTS]
                code.return_if((expected >= 0) & found.ne(expected))
                code.if_(expected < 0, lambda: slots.__setitem__(slot, found))
                return [code.select(expected < 0, slot + 1, slot), size * found]

            slots[row[Row.SLOT]] = array[DATA]
            _, size = code.for_(0, row[Row.RANK], 1, unpack_extent, [row[Row.SLOT] + 1, row[Row.ITEM_BYTES]])
            span = table[CallTable.SLOTS] + i * SPAN_WORDS
            slots[span], slots[span + 1], slots[span + 2] = array[DATA], array[DATA] + size, row[Row.FLAGS] & WRITEABLE
            return [position + row[Row.RANK] + Row.EXTENTS]

        code.for_(0, table[CallTable.ARRAYS], 1, unpack, [CallTable.ROWS])
        code.ret(1)


def _separate(unit: Unit) -> None:
    """Gives 0 if a donated argument shares memory with another argument."""
    with routine(unit, "pullback_separate", [buffer(I64), INT], [INT]) as (code, (words, count)):
        spans = Words(code, words)

        def compare(i: Reg) -> None:
            def against(j: Reg) -> None:
                code.return_if(j.ne(i) & (spans[j] < spans[i + 1]) & (spans[i] < spans[j + 1]))

            code.if_(spans[i + 2].ne(0), lambda: code.for_(0, count * SPAN_WORDS, SPAN_WORDS, against))

        code.for_(0, count * SPAN_WORDS, SPAN_WORDS, compare)
        code.ret(1)


def _finish(unit: Unit) -> None:
    """Leaves the call's statistics in the table, and the context ready for the next call."""
    with routine(unit, "pullback_finish", [buffer(I64), POINTER], []) as (code, (words, ctx)):
        table, context = Words(code, words), Words(code, ctx)
        code.if_(context[Word.FAILURE].ne(0), lambda: code.call("pullback_clear_heap", [ctx], []))
        for i, word in enumerate(COUNTERS):
            table[CallTable.STATISTICS + i] = context[word]
        code.call("pullback_trim_heap", [ctx, code.address(words)], [])
        for word in Word.FAILURE, Word.ALLOCATIONS, Word.ALLOCATED_BYTES, Word.PEAK_BYTES:
            context[word] = 0


def _call_interruptibly(unit: Unit) -> None:
    """Only for the main thread. Python's own handler of Ctrl-C merely takes a note, which native code cannot read."""
    unit.variable("pullback_interruptible", WORD)
    with routine(unit, "pullback_interrupt", [C_INT], []) as (code, _):
        context = words_at(code, code.atomic_load(code.global_("pullback_interruptible", I64), 0))
        code.atomic_store(1, context.record, Word.INTERRUPTED)

    with routine(unit, "pullback_call_interruptibly", [POINTER], [INT]) as (code, (packed,)):
        _, context = _table_and_context(code, packed)
        sigint, previous = code.const(int(signal.SIGINT), I32), code.stack(BYTE, 512)  # any `struct sigaction` fits
        interruptible = code.global_("pullback_interruptible", I64)
        outer = code.atomic_load(interruptible, 0)  # a callback may call compiled code in turn
        code.atomic_store(code.address(context.record), interruptible, 0)
        code.call_c("sigaction", [sigint, code.null(BYTE), previous], [C_INT])
        code.call_c("signal", [sigint, code.function_address("pullback_interrupt")], [POINTER])
        (outcome,) = code.call("pullback_call", [packed], [INT])
        code.call_c("sigaction", [sigint, previous, code.null(BYTE)], [C_INT])
        code.atomic_store(outer, interruptible, 0)
        interrupted = code.atomic_load(context.record, Word.INTERRUPTED).ne(0)
        context[Word.INTERRUPTED] = 0
        code.ret(code.select(interrupted, Outcome.INTERRUPTED, outcome))


def _table_and_context(code: Code, packed: Reg) -> tuple[Words, Words]:
    items = Words(code, packed)
    return items.at(TUPLE_ITEMS).at(DATA), items.at(TUPLE_ITEMS + 1).at(DATA)


def dtype_code(dtype: DType) -> int:
    return _word(id(dtype), DTYPE_CODE) & DTYPE_CODE_MASK


def check_layout() -> None:
    """Makes sure that this Python and this NumPy lay their objects out as the shim assumes."""
    array = np.empty((3, 5), np.float32)
    packed, at = (None, array), id(array)
    if not (
        ctypes.sizeof(ctypes.c_void_p) == WORD
        and _word(id(packed), TUPLE_ITEMS + 1) == at
        and (_word(at, TYPE), _word(at, DATA), _word(at, DTYPE)) == (id(np.ndarray), array.ctypes.data, id(array.dtype))
        and (_word(at, RANK) & 0xFFFFFFFF, _word(at, FLAGS) & 0xFFFF) == (2, array.flags.num & 0xFFFF)
        and _word(_word(at, EXTENTS), 1) == 5
        and dtype_code(array.dtype) == int.from_bytes(b"ff=", "little")
    ):
        raise Unsupported(f"compiled code cannot read the arrays of NumPy {np.__version__} on this Python")


def _word(address: int, word: int) -> int:
    return ctypes.c_int64.from_address(address + word * WORD).value
