"""Where the memrefs of a module may go, and so which of them may be written or freed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from xdsl.dialects import func
from xdsl.dialects.builtin import MemRefType, ModuleOp
from xdsl.ir import Operation, SSAValue, Use

from ...passes.rewriting.call_graph import functions_of

VIEWS = tuple(
    f"memref.{name}"
    for name in ("subview", "view", "cast", "reinterpret_cast", "collapse_shape", "expand_shape", "assume_alignment")
)
"""The operations that give another memref for the memory of their first operand."""
_READERS = ("memref.load", "affine.load", "memref.dim", "memref.rank")
_ACCESSES = (*_READERS, "memref.store", "affine.store", "memref.copy")


def passing_uses(value: SSAValue) -> Iterator[Use]:
    """The uses of a memref and of its views that free it, or after which another value may stand for it."""
    for use in value.uses:
        if use.operation.name in VIEWS:
            yield from passing_uses(use.operation.results[0])
        elif use.operation.name not in _ACCESSES:
            yield use


class Flow:
    def __init__(self, module: ModuleOp) -> None:
        functions = functions_of(module)
        self._sources: dict[object, list[object]] = defaultdict(list)
        """What each value may stand for. A function stands for all that it returns."""
        written, freed = list[SSAValue](), list[SSAValue]()
        for op in module.walk():
            callee = functions[op.callee.string_value()] if isinstance(op, func.CallOp) else None
            for result in op.results if callee else ():
                self._sources[result].append(callee)
            for i, operand in enumerate(op.operands):
                if not isinstance(operand.type, MemRefType) or op.name in _READERS:
                    continue
                if op.name == "memref.dealloc":
                    freed.append(operand)
                elif op.name in _ACCESSES:
                    written += [operand] * (i > 0)
                else:
                    for value in callee.body.block.args[i : i + 1] if callee and callee.body.blocks else _becomes(op):
                        self._sources[value].append(operand)
        self.written, self.freed = self._behind(written), self._behind(freed)

    def _behind(self, values: Iterable[SSAValue]) -> set[object]:
        pending = list(seen := set[object](values))
        while pending:
            pending += (new := set(self._sources[pending.pop()]) - seen)
            seen |= new
        return seen

    def written_arguments(self, function: func.FuncOp) -> list[int]:
        return [i for i, argument in enumerate(function.body.block.args) if argument in self.written]


def _becomes(op: Operation) -> list[object]:
    """What an operand of a view, a loop or a terminator may become."""
    holder = (op.parent_op() if op.next_op is None else None) or op
    if isinstance(holder, func.FuncOp):
        return [holder]
    return [*holder.results, *(x for region in holder.regions for block in region.blocks for x in block.args)]
