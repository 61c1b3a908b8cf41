"""The pass `raise-loops`."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ...dialects.graph.loops import ForOp, ScanOp
from ..normalize.core_form import normalize
from ..rewriting.call_graph import CallGraph, functions_of, is_public
from ..rewriting.lost_rules import require_rules
from ..upstream.importer import import_upstream


@dataclass(frozen=True)
class RaiseLoops(ModulePass):
    """Turns the trips of a counted loop that are independent, or that only reduce, into array operations."""

    name = "raise-loops"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        import_upstream(op)
        holders = {name for name, f in functions_of(op).items() if any(type(x) in (ForOp, ScanOp) for x in f.walk())}
        if not holders:
            return
        from .raiser import raise_in  # which a program without loops need not load

        require_rules(op)
        graph = CallGraph(op)
        roots = [name for name, f in graph.functions.items() if is_public(f) and holders & graph.reachable([name])]
        normalize(op, roots)
        reached = (graph := CallGraph(op)).reachable(roots)
        raise_in(op, [function for name, function in graph.functions.items() if name in reached])
