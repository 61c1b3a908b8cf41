"""Sharing, folding and algebra. The builder does most of it, so these passes only rebuild."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import func
from xdsl.dialects.builtin import FunctionType, ModuleOp
from xdsl.ir import Block, Operation
from xdsl.passes import ModulePass

from ...dialects import tensor as tsr
from ...dialects.core.builder import Builder, Expand
from ...dialects.core.operators import Composite
from ...dialects.core.types import layout_of
from ...dialects.core.value import Val
from ..rewriting.call_graph import CallGraph
from ..rewriting.dead_code import eliminate
from ..rewriting.rebuild import Rebuilder


@dataclass(frozen=True)
class Simplify(ModulePass):
    """Shares equal operations, folds constants and applies algebraic identities. Named operators stay."""

    name = "simplify"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        rebuild_functions(op, Expand.NONE)


@dataclass(frozen=True)
class DynamicToStatic(ModulePass):
    """Makes the extents that are constants static, also in the results of functions that nothing refers to."""

    name = "dynamic-to-static"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        rebuild_functions(op, Expand.NONE)
        graph = CallGraph(op)
        referenced = {name for names in graph.references.values() for name in names}
        for name, function in graph.functions.items():
            if name not in referenced and (end := function.get_return_op()) is not None:
                casts = [x.owner if isinstance(x.owner, tsr.ShapeCastOp) else None for x in end.operands]
                end.operands = [c.operands[0] if c and _only_forgets(c) else x for c, x in zip(casts, end.operands)]
                function.function_type = FunctionType.from_lists(function.function_type.inputs.data, end.operand_types)
                eliminate(function)


def _only_forgets(cast: tsr.ShapeCastOp) -> bool:
    before, after = (layout_of(x.type)[0].count(None) for x in (cast.operands[0], cast.results[0]))
    return before < after


def rebuild_functions(module: ModuleOp, expand: Expand) -> None:
    for op in module.ops:
        if isinstance(op, func.FuncOp) and not op.is_declaration:
            Simplifier(Builder(expand=expand)).function(op)
    eliminate(module)


class Simplifier(Rebuilder):
    """Even where composites are kept, it expands one that is a constant, an operand, or of a more static shape."""

    def copy(self, op: Operation, operands: Sequence[Val]) -> Sequence[Val]:
        builder = self.builder
        if builder.expand is not Expand.NONE or not isinstance(op, Composite) or not self._folds(op, operands):
            return super().copy(op, operands)
        return self._copy_with(Expand.ALL, op, operands)

    def _copy_with(self, expand: Expand, op: Operation, operands: Sequence[Val]) -> Sequence[Val]:
        outer, self.builder.expand = self.builder.expand, expand
        try:
            return super().copy(op, operands)
        finally:
            self.builder.expand = outer

    def _folds(self, op: Composite, operands: Sequence[Val]) -> bool:
        if op.has_rule() and any(x.known is None for x in operands):  # its expansion has another gradient
            return False
        kept, expanded = (self._tried(expand, op, operands) for expand in (Expand.NONE, Expand.ALL))
        if all(x.known is not None or x in operands for x in expanded):
            return True
        return [x.type for x in kept] != [x.type for x in expanded]

    def _tried(self, expand: Expand, op: Composite, operands: Sequence[Val]) -> Sequence[Val]:
        block = Block()
        with self.builder.inside(block):
            results = self._copy_with(expand, op, operands)
        block.drop_all_references()
        return results
