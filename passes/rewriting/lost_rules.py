"""Expanding or dropping a rule changes a program's derivatives, though not its values.

A pass that does so marks the functions concerned, and `differentiate` refuses them.
"""

from __future__ import annotations

from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import Operation

from ...dialects.autodiff import BatchedRuleOp, CustomVjpOp, Derivative, StopGradientOp
from ...dialects.core.errors import BadValue, named
from ...dialects.core.operators import Composite
from ...dialects.graph.functions import FunctionOp, LambdaOp
from .call_graph import CallGraph, functions_of, referenced_name
from .symbols import SymbolTable

LOST_RULE = "autodiff.lost_rule"
_OURS = f"{__name__.partition('.')[0]}."


def overrules_its_expansion(op: Operation) -> bool:
    """The rules of our own operators only save work or digits, and choose among the slopes at a kink."""
    if type(op) is BatchedRuleOp:
        return overrules_its_expansion(op.inner)
    return isinstance(op, Composite) and op.has_rule() and not type(op).vjp.__module__.startswith(_OURS)


def mark_lost_rules(module: ModuleOp, drops_directives: bool) -> None:
    """For a pass that is about to expand every operator, and perhaps to drop `stop_gradient` and `custom_vjp`."""
    directives = (StopGradientOp, CustomVjpOp) if drops_directives else ()
    lost: dict[str, str] = {}
    for name, function in functions_of(module).items():
        for op in function.walk():
            if type(op) in directives or overrules_its_expansion(op):
                lost[name] = op.name
    if not lost and not any(LOST_RULE in op.attributes for op in module.ops):
        return
    graph = CallGraph(module)
    for group in graph.components():  # callers too, since a pass may inline
        near = [other for name in group for other in (name, *graph.references[name])]
        marks = (
            StringAttr(lost[name]) if name in lost else graph.functions[name].attributes.get(LOST_RULE) for name in near
        )
        if (mark := next(filter(None, marks), None)) is not None:
            for name in group:
                graph.functions[name].attributes[LOST_RULE] = mark


def _scope(op: Derivative, function: Operation) -> Operation:
    """What holds all that is differentiated. A closure from elsewhere may be anything that the function reaches."""
    if op.symbol:
        return op
    return made if isinstance(made := op.closures[0].owner, LambdaOp | FunctionOp) else function


def require_rules(module: ModuleOp) -> None:
    marked = {name: mark for name, f in functions_of(module).items() if (mark := f.attributes.get(LOST_RULE))}
    symbols = SymbolTable(module)
    for function in functions_of(module).values() if marked else ():
        for op in (op for op in function.walk() if isinstance(op, Derivative)):
            for name in map(referenced_name, symbols.reached(_scope(op, function))):
                if name in marked:
                    reason = f"an earlier pass has dropped the rule of {marked[name]} from @{name}"
                    message = (
                        f"{reason}, so its derivative would be false; differentiate before 'expand' and 'first-order'"
                    )
                    raise BadValue(message).at(named(op.location, op.name))
