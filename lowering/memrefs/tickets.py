"""Makes it an error to use a memref after it is freed, or to free it twice.

Each allocation holds a *ticket*, which is reused but not freed until the entry returns. Its serial number
changes when the memory is freed, so a memref is alive while the number that it remembers is the ticket's.
"""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum, auto

from ...dialects.core.types import I64
from ..code import BYTE, Code, Reg
from ..kernels.nest import Number
from ..native import heap
from ..native.context import WORD, Words, words_at


class Ticket(IntEnum):
    SERIAL = 0
    OBJECT = auto()
    FREEABLE = auto()  # by `memref.dealloc`, which is only for what `memref.alloc` gave
    NEXT = auto()  # among the spare tickets, or among those of one scope's `memref.alloca`s


def new_list(code: Code) -> Words:
    """A word on the stack that heads a list of tickets."""
    head = Words(code, code.stack(I64, 1))
    head[0] = 0
    return head


def push(head: Words, ticket: Words) -> None:
    ticket[Ticket.NEXT], head[0] = head[0], head.code.address(ticket.record)


class Tickets:
    def __init__(self, code: Code, ctx: Reg, spare: Words) -> None:
        self.code, self.ctx, self.spare = code, ctx, spare

    def everlasting(self) -> Reg:
        """The ticket of arguments, globals and the stack. Its serial number is 0."""
        return self.code.global_(self.code.unit.constant_data(bytes(WORD * len(Ticket))), I64)

    def allocate(self, bytes: Number, freeable: bool) -> tuple[Reg, Words]:
        code, spare = self.code, self.spare

        def reused() -> Reg:
            address = spare[0]
            spare[0] = words_at(code, address)[Ticket.NEXT]
            return address

        def new() -> Reg:
            ticket = Words(code, heap.allocate(code, self.ctx, WORD * len(Ticket), code.location))
            ticket[Ticket.SERIAL] = 0
            return code.address(ticket.record)

        object = heap.allocate(code, self.ctx, bytes, code.location)
        ticket = words_at(code, *code.if_(spare[0].ne(0), reused, new))
        ticket[Ticket.OBJECT], ticket[Ticket.FREEABLE] = code.address(object), int(freeable)
        return object, ticket

    def free(self, ticket: Words) -> None:
        ticket[Ticket.SERIAL] += 1
        heap.release(self.code, self.ctx, self.code.pointer(ticket[Ticket.OBJECT]))
        push(self.spare, ticket)

    def free_all(self, head: Words) -> None:
        self._drain(head, self.free)

    def close(self) -> None:
        self._drain(
            self.spare, lambda ticket: heap.release(self.code, self.ctx, self.code.view(ticket.record, 0, BYTE))
        )

    def _drain(self, head: Words, action: Callable[[Words], None]) -> None:
        def step(address: Reg) -> Reg:
            following = (ticket := words_at(self.code, address))[Ticket.NEXT]
            action(ticket)
            return following

        self.code.while_(lambda address: address.ne(0), step, [head[0]])
