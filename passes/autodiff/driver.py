"""The driver that rewrites `grad`, `vjp`, `jvp` and `vmap` away, innermost first.

Each one's output is in the language of its input, so they nest in any order and to any depth. An inner one treats what
it captures as constant, and is gone before the outer one looks, so their perturbations cannot be confused.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ...dialects.autodiff import Derivative, JvpOp, VjpOp, VmapOp
from ...dialects.core.builder import Builder, Expand
from ...dialects.core.errors import Unsupported, named
from ...dialects.core.value import Val
from ...dialects.graph.functions import Calling
from ..normalize.core_form import normalize
from ..rewriting.call_graph import DISPATCH, CallGraph, functions_of, is_public
from ..rewriting.dead_code import eliminate_in
from ..rewriting.lost_rules import require_rules
from ..rewriting.rebuild import Rebuilder
from ..rewriting.symbols import SymbolTable
from .batching.batcher import vectorize
from .forward.pusher import push_forward
from .questions import lambda_of
from .reverse.derivatives import derive
from .tangents.differentiation import Differentiation
from .tangents.flags import settle_flags

Kinds = tuple[type[Calling], ...]
TRANSFORMS: Kinds = (Derivative, VmapOp)


def rewrite_transforms(module: ModuleOp, kinds: Kinds = TRANSFORMS) -> None:
    """Rewrites those of the given kinds, and any others that they need. Functions that reach none stay as they are."""
    holders = {name for name, f in functions_of(module).items() if any(isinstance(op, kinds) for op in f.walk())}
    if not holders:
        return
    require_rules(module)
    graph = CallGraph(module)
    roots = [name for name, f in graph.functions.items() if is_public(f) and holders & graph.reachable([name])]
    while True:
        normalize(module, roots)
        symbols = SymbolTable(module)
        found = [op for f in _reached(module, roots) for op in f.walk() if isinstance(op, TRANSFORMS)]
        needs = {op: _needs(op, found, symbols) for op in found}
        if not (wanted := _wanted(needs, kinds)):
            return
        ready, program = _ready(wanted, needs), Differentiation(symbols)
        for function in dict.fromkeys(map(_function_of, ready)):
            _Transformer(program, ready).function(function)
            settle_flags(function)
        program.define_callees()
        # A pullback is a closure, which its callers have yet to learn of. Some rules leave a new transformation.
        if len(ready) == len(wanted) and not any(isinstance(op, VjpOp) for op in ready):
            functions = _reached(module, roots)
            if not any(type(op) in (VmapOp, VjpOp, JvpOp) for function in functions for op in function.walk()):
                eliminate_in(module, functions)
                return


def _reached(module: ModuleOp, roots: Collection[str]) -> list[func.FuncOp]:
    graph = CallGraph(module)
    names = graph.reachable(roots)
    return [function for name, function in graph.functions.items() if name in names]


class _Needs(NamedTuple):
    """What must be rewritten before a transformation can be."""

    inner: list[Calling]
    pullbacks: list[Calling]
    """Those whose closures it may apply, going by their types."""


def _needs(op: Calling, others: Sequence[Calling], symbols: SymbolTable) -> _Needs:
    reached = list(symbols.reached(lambda_of(op.closures[0])))
    callees = (symbols.callee(call) for call in reached if isinstance(call, func.CallOp))
    applied = {callee.function_type.inputs.data[0] for callee in callees if DISPATCH in callee.attributes}
    pullbacks = [x for x in others if isinstance(x, VjpOp) and x is not op and x.result_types[-1] in applied]
    return _Needs([x for x in reached if isinstance(x, TRANSFORMS)], list(pullbacks))


def _wanted(needs: dict[Calling, _Needs], kinds: Kinds) -> list[Calling]:
    wanted = [op for op in needs if isinstance(op, kinds)]
    for op in wanted:
        wanted += (x for x in (*needs[op].inner, *needs[op].pullbacks) if x not in wanted)
    return wanted


def _ready(wanted: Sequence[Calling], needs: dict[Calling, _Needs]) -> list[Calling]:
    innermost = [op for op in wanted if not needs[op].inner]
    if not innermost:
        op = next(op for op in wanted if op in needs[op].inner)
        message = "the function reaches this transformation of itself, so there is no end to the orders that it needs"
        raise Unsupported(message).at(named(op.location, op.name))
    return [op for op in innermost if not needs[op].pullbacks] or innermost[:1]


def _function_of(op: Operation) -> func.FuncOp:
    while not isinstance(op, func.FuncOp):
        parent = op.parent_op()
        assert parent is not None
        op = parent
    return op


class _Transformer(Rebuilder):
    def __init__(self, program: Differentiation, ready: Collection[Calling]) -> None:
        super().__init__(Builder(expand=Expand.UNRULED))
        self.program, self.ready = program, set[Operation](ready)
        self.lambdas: set[Operation] = {lambda_of(op.closures[0]) for op in ready}

    def rebuild(self, op: Operation) -> Sequence[Val]:
        if op in self.lambdas:
            return [Val(self.builder, op.results[0])]  # its one user reads the source, so it needs no copy
        if op in self.ready and isinstance(op, JvpOp):
            return push_forward(self.program, self, op)
        if op in self.ready and isinstance(op, Derivative):
            return derive(self.program, self, op)
        if op in self.ready and isinstance(op, VmapOp):
            return vectorize(self.program.symbols, self, op)
        return super().rebuild(op)
