"""Which data lies on the tape rather than on the heap, and where the tape can be wound back."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp, TensorType
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...dialects.core.access import Access, access_of
from ...dialects.core.generics import within
from ...dialects.core.types import layout_of
from ...dialects.graph.data import DataOp, PackOp, UnpackOp, variants
from ...dialects.graph.loops import Loop
from ...dialects.graph.references import RefCreateOp
from ...passes.rewriting.call_graph import functions_of, is_public
from ..code import Code, Reg
from ..native import tape
from ..native.context import WORD
from ..native.heap import is_small

MOST_VARIANTS = WORD
"""A value on the tape is its record's address plus its tag."""


class Tapes:
    """A type declared as a `tape` lies there if it holds only small tensors, loops' stacks and other such types.

    Values on the tape have no counts, so only the code that made them and other tapes may hold them.
    """

    def __init__(self, module: ModuleOp) -> None:
        self.variants = variants(module)
        declared: set[Attribute] = {op.type for op in module.ops if isinstance(op, DataOp) and op.tape}
        ops = [op for op in module.walk() if isinstance(op, PackOp | RefCreateOp)] if declared else []
        packs = [op for op in ops if isinstance(op, PackOp) and op.sum_type in declared]
        self._fields = {type: {t for ts in found.values() for t in ts} for type, found in self.variants.items()}
        exposed: list[Attribute] = [f.function_type for f in functions_of(module).values() if is_public(f)]
        exposed += (op.results[0].type for op in ops if isinstance(op, RefCreateOp))
        unfit = declared & self._held_by(
            [*(t for it in exposed for t in within(it)), *(self.variants.keys() - declared)]
        )
        unfit |= {type for type in declared if len(self.variants[type]) > MOST_VARIANTS}
        unfit |= {op.sum_type for op in packs if not all(_fits(x, op, declared) for x in op.operands)}
        self.types = declared - self._holders(unfit)
        self._holding = self._holders(self.types)
        stacks = (_stack(x, op) for op in packs if op.sum_type in self.types for x in op.operands)
        self.stacks = {stack for stack in stacks if stack and not is_small(stack.type)}
        """Those that their loops fill right on the tape."""

    def _held_by(self, types: Iterable[Attribute]) -> set[Attribute]:
        found = set(types)
        while fresh := {part for t in found for field in self._fields.get(t, ()) for part in within(field)} - found:
            found |= fresh
        return found

    def _holders(self, types: Iterable[Attribute]) -> set[Attribute]:
        found = set(types)
        while fresh := {type for type, fields in self._fields.items() if not found.isdisjoint(fields)} - found:
            found |= fresh
        return found

    def lifetimes(self, block: Block, last_uses: Mapping[SSAValue, Operation]) -> dict[Operation, int]:
        """For each operation that leaves records on the tape, the position of the last one that may read them."""
        if not self.types:
            return {}
        position = {op: i for i, op in enumerate(block.ops)}
        ends: dict[Operation, int] = {}
        needed_until: dict[SSAValue, int] = {}
        for op in reversed(position):
            pointing = [x for x in op.results if self._may_point_there(x)]
            end = max((max(needed_until.get(x, 0), position[last_uses.get(x, op)]) for x in pointing), default=0)
            for x in (x for inner in op.walk() for x in inner.operands) if pointing else ():
                needed_until[x] = max(needed_until.get(x, 0), end)
            if pointing and any(map(self._pushes, op.walk())):
                ends[op] = end
        return ends

    def _may_point_there(self, value: SSAValue) -> bool:
        if not isinstance(value.type, TensorType):
            return value.type in self._holding
        is_shared = isinstance(value.owner, UnpackOp) or access_of(value.owner) is Access.ALIAS or value in self.stacks
        return is_shared and bool(layout_of(value.type)[0])

    def _pushes(self, op: Operation) -> bool:
        if isinstance(op, PackOp):
            return op.sum_type in self.types and bool(op.operands)
        if isinstance(op, func.CallOp):
            return not self._holding.isdisjoint(op.result_types)
        return not self.stacks.isdisjoint(op.results)


class Marks:
    """Winds the tape back within one block. It is a stack, so older records wait for those above them."""

    def __init__(self, code: Code, ctx: Reg, lifetimes: Mapping[Operation, int], end_of_block: int) -> None:
        self.code, self.ctx, self.lifetimes, self.end_of_block = code, ctx, lifetimes, end_of_block
        self.open: list[tuple[tape.Mark, int]] = []
        """Each with the position up to which the records above it are read."""

    def before(self, op: Operation) -> None:
        if (end := self.lifetimes.get(op)) is None:
            return
        if end == self.end_of_block:
            self.open = []
        elif not self.open or end < self.open[-1][1]:
            self.open.append((tape.mark(self.code, self.ctx), end))
        else:
            self.open = [(mark, max(until, end)) for mark, until in self.open]

    def after(self, position: int, keeps_chunks: bool) -> None:
        if finished := [mark for mark, until in self.open if until <= position]:
            del self.open[-len(finished) :]
            tape.rewind(self.code, self.ctx, finished[0])
            if not keeps_chunks:
                tape.trim(self.code, self.ctx)


def _fits(field: SSAValue, pack: Operation, declared: set[Attribute]) -> bool:
    return is_small(field.type) or field.type in declared or _stack(field, pack) is not None


def _stack(field: SSAValue, pack: Operation) -> SSAValue | None:
    """The stack that the field is another name for, if a loop of the same block makes it."""
    while isinstance(op := field.owner, Operation) and access_of(op) is Access.ALIAS:
        field = op.operands[0]
    return field if isinstance(op, Loop) and op.parent is pack.parent and field in op.stacks else None
