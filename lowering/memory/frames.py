"""Where each tensor of a function will live, and the plan of the function's frame."""

from __future__ import annotations

from typing import TypeAlias

from xdsl.dialects import func
from xdsl.ir import SSAValue

from ...dialects.core.access import Access, access_of
from ...dialects.graph.control import IfOp, yielded
from ...dialects.graph.loops import Loop
from ...dialects.tensor.kernel import BlankOp
from ...passes.autodiff.questions import block_of
from ...passes.rewriting.call_graph import is_public
from ..native.heap import is_small, static_bytes
from .chains import TINY_BYTES, Chains, returned

LINE = 64
Destination: TypeAlias = int | SSAValue
"""The number of one of the entry's results, or a stack, for the row of the current trip."""


class Placement:
    """A tensor is written straight into the caller's array if it is a result of the entry. Else a small one is on the
    stack, one that is static and stays in its block is in the frame, and any other is a counted object."""

    def __init__(self, function: func.FuncOp, chains: Chains) -> None:
        self.chains, self.escaping = chains, chains.escaping
        self.destinations: dict[SSAValue, Destination] = {}
        self.body = function.body.block
        assert self.body.last_op is not None
        self.results = returned(self.body.last_op) if is_public(function) else []
        for number, result in enumerate(self.results):
            self._place(result, number)
        makers = [op for op in function.walk() if op.regions or isinstance(op, BlankOp | func.CallOp)]
        for loop in (op for op in makers if isinstance(op, Loop)):
            self._place_rows(loop)
        made = (x for op in makers for x in op.results if x in chains.lent or not isinstance(op, IfOp | func.CallOp))
        self.needs_frame = any(
            self.fits_frame(x) and x not in self.destinations and x not in chains.members for x in made
        )

    def _place_rows(self, loop: Loop) -> None:
        """A tiny row is better in registers, unless it only gathers values. A carried one is copied anyway."""
        for row, stack in zip(loop.rows, loop.stacks):
            gathers = row.has_one_use() and isinstance(self.chains.first(row, loop.body).owner, BlankOp)
            pays = gathers or (static_bytes(row.type) or 0) > TINY_BYTES
            if pays and block_of(row) is loop.body and yielded(loop.body).index(row) >= len(loop.initial):
                self._place(row, stack)

    def _place(self, result: SSAValue, destination: Destination) -> None:
        value: SSAValue | None = result
        while value is not None and value not in self.destinations and static_bytes(value.type) is not None:
            self.destinations[value] = destination
            before = self.chains.predecessor(value)
            only_use = before is not None and before.has_one_use()
            value = before if only_use or (value is result and access_of(value.owner) is Access.ALIAS) else None

    def fits_frame(self, value: SSAValue) -> bool:
        stays = value not in self.escaping and value not in self.chains.tapes.stacks
        return stays and static_bytes(value.type) is not None and not is_small(value.type)


class Frame:
    """Hands out byte ranges in program order, best fit first, and takes them back."""

    def __init__(self) -> None:
        self.taken: dict[int, int] = {}
        self.size = 0

    def take(self, size: int) -> int:
        size += -size % LINE + 5 * LINE  # the gap keeps tensors of equal size out of each other's cache sets
        gaps, end = [], 0
        for start in sorted(self.taken):
            if start - end >= size:
                gaps.append((start - end, end))
            end = start + self.taken[start]
        offset = min(gaps)[1] if gaps else end
        self.taken[offset] = size
        self.size = max(self.size, offset + size)
        return offset

    def give_back(self, offset: int) -> None:
        del self.taken[offset]
