"""The driver that rewrites `grad`, `vjp` and `vmap` away, innermost first.

Each one's output is in the language of its input, so they nest in any order and to any depth. An inner one treats what
it captures as constant, and is gone before the outer one looks, so their perturbations cannot be confused.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence

from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ..dialects.autodiff import Derivative, VjpOp, VmapOp
from ..dialects.builder import Builder, Expand
from ..dialects.errors import Unsupported, named
from ..dialects.graph.functions import Calling
from ..dialects.value import Val
from .batching.batcher import vectorize
from .call_graph import DISPATCH, CallGraph, functions_of, is_public
from .core_form import lambda_of
from .dead_code import eliminate_in
from .prepare import normalize
from .rebuild import Rebuilder
from .reverse.derivatives import derive
from .reverse.sweep import Program
from .symbols import SymbolTable

Kinds = tuple[type[Calling], ...]
TRANSFORMS: Kinds = (Derivative, VmapOp)


def rewrite_transforms(module: ModuleOp, kinds: Kinds = TRANSFORMS) -> None:
    """Rewrites those of the given kinds, and any others inside them. Functions that reach none stay as they are."""
    holders = {name for name, f in functions_of(module).items() if any(isinstance(op, kinds) for op in f.walk())}
    if not holders:
        return
    graph = CallGraph(module)
    roots = [name for name, f in graph.functions.items() if is_public(f) and holders & graph.reachable([name])]
    while True:
        normalize(module, roots)
        symbols = SymbolTable(module)
        inside = {op: _inside(op, symbols) for op in module.walk() if isinstance(op, kinds)}
        if not inside:
            return
        inside |= {op: _inside(op, symbols) for ops in inside.values() for op in ops if isinstance(op, TRANSFORMS)}
        ready, program = _ready(inside, symbols), Program(symbols)
        for function in dict.fromkeys(map(_function_of, ready)):
            _Transformer(program, ready).function(function)
        program.define_callees()
        # A pullback is a closure, which its callers have yet to learn of.
        if len(ready) == len(inside) and not any(isinstance(op, VjpOp) for op in ready):
            break
    graph = CallGraph(module)
    changed = graph.reachable(roots)
    eliminate_in(module, [f for name, f in graph.functions.items() if name in changed])


def _inside(op: Calling, symbols: SymbolTable) -> list[Operation]:
    """The transformations and the calls in the function that `op` transforms, and in all that it calls."""
    reached = symbols.reached(lambda_of(op.closures[0]))
    return [inner for inner in reached if isinstance(inner, (*TRANSFORMS, func.CallOp))]


def _ready(inside: dict[Calling, list[Operation]], symbols: SymbolTable) -> list[Calling]:
    innermost = [op for op, reached in inside.items() if not any(isinstance(x, TRANSFORMS) for x in reached)]
    if not innermost:
        op = next((op for op, reached in inside.items() if op in reached), next(iter(inside)))
        message = "the function reaches this transformation of itself, so there is no end to the orders that it needs"
        raise Unsupported(message).at(named(op.location, op.name))

    def awaits_pullback(op: Calling) -> bool:
        callees = (symbols.callee(call) for call in inside[op] if isinstance(call, func.CallOp))
        applied = {callee.function_type.inputs.data[0] for callee in callees if DISPATCH in callee.attributes}
        return any(isinstance(x, VjpOp) and x is not op and x.result_types[-1] in applied for x in inside)

    return [op for op in innermost if not awaits_pullback(op)] or innermost[:1]


def _function_of(op: Operation) -> func.FuncOp:
    while not isinstance(op, func.FuncOp):
        parent = op.parent_op()
        assert parent is not None
        op = parent
    return op


class _Transformer(Rebuilder):
    def __init__(self, program: Program, ready: Collection[Calling]) -> None:
        super().__init__(Builder(expand=Expand.UNRULED))
        self.program, self.ready = program, set[Operation](ready)
        self.lambdas: set[Operation] = {lambda_of(op.closures[0]) for op in ready}

    def rebuild(self, op: Operation) -> Sequence[Val]:
        if op in self.lambdas:
            return [Val(self.builder, op.results[0])]  # its one user reads the source, so it needs no copy
        if op in self.ready and isinstance(op, Derivative):
            return derive(self.program, self, op)
        if op in self.ready and isinstance(op, VmapOp):
            return vectorize(self.program.symbols, self, op)
        return super().rebuild(op)
