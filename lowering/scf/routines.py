"""Routines on the plain path, where loops of other primitives stand in for their own code."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ...dialects.core.builder import Builder, Expand
from ...dialects.core.operators import Routine, several
from ...dialects.core.value import Val
from ...passes.optimize.fuse import Fuse
from ...passes.rewriting.call_graph import functions_of
from ...passes.rewriting.rebuild import Rebuilder


def _has_plain_form(op: Operation) -> bool:
    return isinstance(op, Routine) and op.has_plain_form()


class _WithoutRoutines(Rebuilder):
    def rebuild(self, op: Operation) -> Sequence[Val]:
        if not (isinstance(op, Routine) and _has_plain_form(op)):
            return super().rebuild(op)
        return list(map(self.builder.refine, several(op.plain(*self.operands(op))), op.result_types))


def replace_routines(ctx: Context, module: ModuleOp) -> None:
    """A function that holds one is fused anew."""
    functions = [function for function in functions_of(module).values() if any(map(_has_plain_form, function.walk()))]
    for function in functions:
        _WithoutRoutines(Builder(expand=Expand.ALL)).function(function)
    if functions:
        Fuse().apply(ctx, module)
