"""A context as C sees it: one mapping with a guard, a stack, the record of `lowering.context` and a message."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager

from ...dialects.core.types import I32, I64
from ...dialects.tensor.extents import MOST_REPORTED_VALUES
from ..code import BYTE, Code, Reg, RegType, Unit
from ..native.context import C_INT, INT, POINTER, STACK_MARGIN, WORD, Word, Words, routine
from .interface import STATUS, Interface

STACK_BYTES, RECURSIVE_STACK_BYTES = 64 << 20, 1 << 30  # pages cost only once they are touched
GUARD_BYTES = 64 << 10  # whole pages on every system
MESSAGE, MESSAGE_BYTES = Word.END * WORD, 4096
PROVISIONAL = "export:"
"""Starts the symbol of each function of the interface, until linking has shown that its name is free."""


def exported(
    unit: Unit, symbol: str, parameters: Sequence[RegType], results: Sequence[RegType] = ()
) -> AbstractContextManager[tuple[Code, list[Reg]]]:
    return routine(unit, PROVISIONAL + symbol, parameters, results)


def define(unit: Unit, interface: Interface, recursive: bool) -> None:
    """Defines the interface's context functions, and `pullback_conclude`, which ends a call and gives its status."""
    stack = RECURSIVE_STACK_BYTES if recursive else STACK_BYTES
    length, name = stack + MESSAGE + MESSAGE_BYTES, interface.context_function

    with exported(unit, name("create"), [], [POINTER]) as (code, _):
        read_write, private_unreserved = 3, 0x4022 if "linux" in unit.target.triple else 0x1002
        flags = [code.const(value, I32) for value in (read_write, private_unreserved, -1)]
        (memory,) = code.call_c("mmap", [code.null(), length, *flags, 0], [POINTER])
        code.return_if(code.address(memory).eq(-1))
        code.call_c("mprotect", [memory, GUARD_BYTES, code.const(0, I32)], [C_INT])
        ctx = code.offset(memory, stack)
        Words(code, ctx)[Word.STACK_LIMIT] = code.address(memory) + STACK_MARGIN
        code.ret(ctx)

    with exported(unit, name("destroy"), [POINTER]) as (code, (ctx,)):
        code.return_if(code.address(ctx).eq(0))
        code.call("pullback_clear_heap", [ctx])
        code.call_c("munmap", [code.offset(ctx, -stack), length], [C_INT])

    with exported(unit, name("error"), [POINTER], [POINTER]) as (code, (ctx,)):
        code.if_(code.address(ctx).eq(0), lambda: code.ret(_text(code, "the context is NULL")))
        code.ret(code.offset(ctx, MESSAGE))

    with exported(unit, name("interrupt"), [POINTER]) as (code, (ctx,)):
        code.return_if(code.address(ctx).eq(0))
        code.atomic_store(1, code.view(ctx, 0, I64), Word.INTERRUPTED)

    with exported(unit, name("limit_memory"), [POINTER, INT]) as (code, (ctx, bytes)):
        code.return_if(code.address(ctx).eq(0))
        code.call("pullback_clear_heap", [ctx])  # what is mapped already would escape the limit
        Words(code, ctx)[Word.MEMORY_LIMIT] = bytes

    _conclude(unit)
    _explain(unit)


def _conclude(unit: Unit) -> None:
    with routine(unit, "pullback_conclude", [POINTER], [C_INT]) as (code, (ctx,)):
        context = Words(code, ctx)
        code.store(0, ctx, MESSAGE)
        (status,) = code.if_(
            context[Word.FAILURE].ne(0),
            lambda: code.call("pullback_explain", [ctx], [C_INT]),
            lambda: [code.const(0, I32)],
        )
        code.call("pullback_trim_heap", [ctx, 0])  # which also frees what a failure has left
        context[Word.FAILURE] = context[Word.PEAK_BYTES] = 0
        code.atomic_store(0, context.record, Word.INTERRUPTED)
        code.ret(status)


def _explain(unit: Unit) -> None:
    """Spells the recorded failure as Python would, cut off if it is too long. Gives its status."""
    with routine(unit, "pullback_explain", [POINTER], [C_INT]) as (code, (ctx,)):
        context = Words(code, ctx)

        def after(text: Reg) -> Reg:
            return code.offset(text, code.call_c("strlen", [text], [INT])[0] + 1)

        def put(at: Reg, character: Reg | int) -> Reg:
            code.store(character, ctx, code.min(at, MESSAGE_BYTES - 1) + MESSAGE)
            return at + 1

        def put_number(at: Reg, number: Reg) -> Reg:
            (at,) = code.if_(number < 0, lambda: [put(at, ord("-"))], lambda: [at])
            negative = code.select(number < 0, number, -number)  # unlike the magnitude, it cannot overflow
            (leading,) = code.while_(lambda unit: negative // unit <= -10, lambda unit: [unit * 10], [1])
            return code.while_(
                lambda _, unit: unit > 0,
                lambda at, unit: [put(at, code.cast(ord("0") - negative // unit % 10, BYTE)), unit // 10],
                [at, leading],
            )[0]

        def put_text(at: Reg, text: Reg, values: int = 0) -> Reg:
            def step(at: Reg, i: Reg, used: Reg) -> list[Reg]:
                is_hole = code.load(text, i).eq(ord("{")) & code.load(text, i + 1).eq(ord("}")) & (used < values)
                return code.if_(
                    is_hole,
                    lambda: [put_number(at, context[used + Word.VALUES]), i + 2, used + 1],
                    lambda: [put(at, code.load(text, i)), i + 1, used],
                )

            return code.while_(lambda _, i, __: code.load(text, i).ne(0), step, [at, 0, 0])[0]

        kind = code.pointer(context[Word.FAILURE])
        source = after(kind)
        at = put_text(code.const(0, I64), source)
        (at,) = code.if_(at > 0, lambda: [put_text(at, _text(code, ": "))], lambda: [at])
        put(put_text(at, after(source), MOST_REPORTED_VALUES), 0)

        status = code.const(STATUS["value"], I32)
        for name, number in STATUS.items():
            (order,) = code.call_c("strcmp", [kind, _text(code, name)], [C_INT])
            status = code.select(order.eq(0), number, status)
        code.ret(status)


def _text(code: Code, text: str) -> Reg:
    return code.global_(code.unit.constant_data(text.encode()))
