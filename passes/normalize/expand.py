"""From named operators to primitives."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ...dialects.autodiff import Derivative
from ...dialects.core.builder import Expand
from ..rewriting.lost_rules import mark_lost_rules, overrules_its_expansion
from .simplify import rebuild_functions


@dataclass(frozen=True)
class ExpandComposites(ModulePass):
    """Replaces every named operator by the primitives that define it."""

    name = "expand"

    keep_rules: bool = False
    """Whether a later pass will differentiate. A pipeline sets it."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        ops = list(op.walk())
        has_derivatives = self.keep_rules or any(isinstance(inner, Derivative) for inner in ops)
        if has_derivatives and any(map(overrules_its_expansion, ops)):
            return rebuild_functions(op, Expand.UNRULED)  # a derivative has yet to use that rule
        mark_lost_rules(op, drops_directives=False)
        rebuild_functions(op, Expand.ALL)
