"""Bringing a module into core form, for differentiation and for the back end."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.passes import ModulePass

from ...dialects.core.builder import Expand
from ..rewriting.call_graph import functions_of
from ..rewriting.lost_rules import mark_lost_rules
from .defunctionalize import defunctionalize
from .inlining import is_higher_order
from .partial_evaluate import partial_evaluate, public_names


@dataclass(frozen=True)
class FirstOrder(ModulePass):
    """Leaves only primitives, branches, loops, direct calls, references and sum types."""

    name = "first-order"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        first_order(op)


def normalize(module: ModuleOp, roots: Collection[str]) -> None:
    """Brings the roots, with private copies of what they call, into core form. Composites with a rule stay.

    Other public functions and their callees are left alone. Private functions that nothing reaches are removed.
    """
    defunctionalize(module, partial_evaluate(module, roots, Expand.UNRULED))


def first_order(module: ModuleOp) -> None:
    """Leaves only what the entries reach, in core form and made of primitives. It must need no more differentiation.

    The entries are the public functions that neither take nor give closures or references.
    """
    mark_lost_rules(module, drops_directives=True)
    functions = functions_of(module)
    signatures = {name: [*f.function_type.inputs, *f.function_type.outputs] for name, f in functions.items()}
    entries = [name for name in public_names(module) if not is_higher_order(signatures[name])]
    for name, function in functions.items():
        function.sym_visibility = None if name in entries else StringAttr("private")
    defunctionalize(module, partial_evaluate(module, entries, Expand.ALL, differentiable=False))
