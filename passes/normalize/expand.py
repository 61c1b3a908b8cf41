"""From named operators to primitives."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ...dialects.core.builder import Expand
from .simplify import rebuild_functions


@dataclass(frozen=True)
class ExpandComposites(ModulePass):
    """Replaces every named operator by the primitives that define it."""

    name = "expand"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        rebuild_functions(op, Expand.ALL)
