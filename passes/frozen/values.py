"""Which values of a function depend on nothing but its frozen arguments and constants."""

from __future__ import annotations

from xdsl.dialects import func
from xdsl.dialects.builtin import TensorType
from xdsl.ir import Block, Operation, SSAValue

from ...dialects import tensor as tsr
from ...dialects.core.operators import Primitive
from ...dialects.core.types import estimate, layout_of
from ...dialects.graph.control import IfOp
from ...dialects.graph.functions import free_values
from ...dialects.graph.loops import Loop

FROZEN = "graph.frozen"
"""On an argument of an entry: many calls will pass the same contents."""


def is_static_tensor(value: SSAValue) -> bool:
    return isinstance(value.type, TensorType) and None not in layout_of(value.type)[0]


def bytes_of(value: SSAValue) -> int:
    shape, dtype = layout_of(value.type)
    return estimate(*shape) * dtype.itemsize


def inputs_of(op: Operation) -> list[SSAValue]:
    return [*op.operands, *(free_values(op) if op.regions else ())]


class FrozenValues:
    def __init__(self, function: func.FuncOp) -> None:
        self.body = function.body.block
        marked = (x for x, named in zip(self.body.args, function.arg_attrs or ()) if FROZEN in named.data)
        self.arguments = list(filter(is_static_tensor, marked))
        self.sources: dict[SSAValue, frozenset[SSAValue]] = {x: frozenset([x]) for x in self.arguments}
        """For each such value, the frozen arguments that it depends on."""
        self.ops: list[Operation] = []
        """Those that make them or check them, in order."""
        if self.arguments:
            self._visit(self.body)

    def __contains__(self, value: SSAValue) -> bool:
        """Not if it is a mere constant."""
        return bool(self.sources.get(value))

    def _visit(self, block: Block) -> None:
        for op in block.ops:
            if self._can_run_early(op) and all(x in self.sources for x in inputs_of(op)):
                sources = frozenset[SSAValue]().union(*(self.sources[x] for x in inputs_of(op)))
                self.sources.update(dict.fromkeys(op.results, sources))
                self.ops.append(op)
            else:
                for region in op.regions:
                    self._visit(region.block)

    def _can_run_early(self, op: Operation) -> bool:
        """In a branch or a loop, which may never run, only what cannot fail can."""
        if not all(map(is_static_tensor, op.results)):
            return False
        if op.parent is not self.body:
            return isinstance(op, tsr.ConstantOp) or (isinstance(op, Primitive) and not op.may_fail())
        return all(_has_no_effect(inner) or (inner is not op and inner.next_op is None) for inner in op.walk())


def _has_no_effect(op: Operation) -> bool:
    return isinstance(op, Primitive | tsr.ConstantOp | tsr.CheckOp | IfOp | Loop)
