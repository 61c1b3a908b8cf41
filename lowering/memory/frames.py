"""Where each tensor of a function will live, and the plan of the function's frame."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import TypeAlias

from xdsl.dialects import func
from xdsl.ir import Operation, SSAValue

from ...dialects import tensor as tsr
from ...dialects.core.access import Access, access_of
from ...dialects.graph.control import yielded
from ...dialects.graph.data import TupleOp
from ...dialects.graph.loops import Loop
from ...dialects.tensor.kernel import BlankOp, KernelOp
from ..native.heap import is_small, static_bytes

LINE = 64
MOST_COPIED_ROW_BYTES = 128
Destination: TypeAlias = int | SSAValue
"""The number of one of the entry's results, or a stack, for the row of the current trip."""


def returned(op: Operation) -> list[SSAValue]:
    """The operands, with the tuples that an entry builds for its results taken apart."""
    return [leaf for x in op.operands for leaf in (returned(x.owner) if isinstance(x.owner, TupleOp) else [x])]


def predecessor(value: SSAValue) -> SSAValue | None:
    """The value whose memory this one would like to take over."""
    op = value.owner
    if isinstance(op, KernelOp):
        return op.updated_operand(op.results.index(value))
    return op.operands[0] if isinstance(op, Operation) and access_of(op) is Access.ALIAS else None


class Placement:
    """A tensor is written straight into the caller's array if it is a result of the entry. Else a small one is on the
    stack, one that is static and stays in its block is in the frame, and any other is a counted object."""

    def __init__(self, function: func.FuncOp, is_entry: bool) -> None:
        self.escaping: set[SSAValue] = set()
        self.destinations: dict[SSAValue, Destination] = {}
        self.results: Sequence[SSAValue] = ()
        self.used = cache(self._used)
        self.body = function.body.block
        end = self.body.last_op
        assert end is not None
        for op in function.walk():
            if op is end and is_entry:
                self._place_results(returned(op))
            elif not isinstance(op, (KernelOp, TupleOp, tsr.Primitive)) and not isinstance(op.parent_op(), KernelOp):
                loop = op.parent_op() if op.next_op is None else None
                for value in op.operands[: len(loop.initial)] if isinstance(loop, Loop) else op.operands:
                    self._escape(value)
        for loop in (op for op in function.walk() if op.regions and isinstance(op, Loop)):
            self._place_rows(loop)
        made = (value for op in function.walk() if isinstance(op, KernelOp | BlankOp | Loop) for value in op.results)
        self.needs_frame = any(self.fits_frame(value) and value not in self.destinations for value in made)

    def _escape(self, value: SSAValue | None) -> None:
        while value is not None and value not in self.escaping and not is_small(value.type):
            self.escaping.add(value)
            value = predecessor(value)

    def _place_results(self, results: Sequence[SSAValue]) -> None:
        self.results = results
        for number, result in enumerate(results):
            if static_bytes(result.type) is None:
                self._escape(result)
            else:
                self._place(result, number)

    def _place_rows(self, loop: Loop) -> None:
        """A tiny row is better computed in registers, and one that is also carried must be copied anyway."""
        for row, stack in zip(loop.rows, loop.stacks):
            large = (static_bytes(row.type) or 0) > MOST_COPIED_ROW_BYTES
            if large and _block_of(row) is loop.body and yielded(loop.body).index(row) >= len(loop.initial):
                self._place(row, stack)

    def _place(self, result: SSAValue, destination: Destination) -> None:
        value: SSAValue | None = result
        while value is not None and value not in self.destinations and static_bytes(value.type) is not None:
            self.destinations[value] = destination
            before = predecessor(value)
            only_use = before is not None and before.has_one_use()
            value = before if only_use or (value is result and access_of(value.owner) is Access.ALIAS) else None

    def fits_frame(self, value: SSAValue) -> bool:
        return static_bytes(value.type) is not None and not is_small(value.type) and value not in self.escaping

    def _used(self, op: Operation) -> tuple[SSAValue, ...]:
        """The operands, and what the regions use from outside."""
        if isinstance(op, TupleOp):
            return ()
        found = dict.fromkeys(returned(op))
        for region in () if isinstance(op, KernelOp) else op.regions:
            for inner in region.block.ops:
                found.update((x, None) for x in self.used(inner) if _block_of(x) is not region.block)
        return tuple(found)


def _block_of(value: SSAValue) -> object:
    return value.owner.parent if isinstance(value.owner, Operation) else value.owner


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
