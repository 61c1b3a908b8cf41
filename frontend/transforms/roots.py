"""`custom_root`: the solution of an equation, differentiated through the equation and not through the solver."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...dialects import graph
from ...dialects.core.errors import BadType, Unsupported
from ...dialects.graph.loops import WhileOp
from ..numpy.common import apply
from ..python import converted
from ..python.control.rolling import last_operation, operations_since
from ..tracing import tree
from ..tracing.compiling.reuse import compiled_outside_jit
from ..tracing.trace import current
from ..tracing.tracer import as_tracer
from .custom import custom_jvp
from .derivatives import Function, jvp, stop_gradient


@compiled_outside_jit
def custom_root(
    f: Function, initial_guess: Any, solve: Function, tangent_solve: Function, has_aux: bool = False
) -> Any:
    """`solve(f, initial_guess)`, which is an `x` with `f(x) == 0`, with derivatives in all that `f` closes over.

    `tangent_solve(g, y)` gives the `x` with `g(x) == y`, for a linear `g`. With `has_aux`, `solve` gives a pair, and
    the second part of that has no derivative.
    """
    found = converted(solve)(f, stop_gradient(initial_guess))
    if has_aux and not (isinstance(found, tuple | list) and len(found) == 2):
        raise BadType("with has_aux, solve must return a pair: the solution, and the auxiliary data")
    root = implicit(converted(f), found[0] if has_aux else found, converted(tangent_solve))
    return (root, stop_gradient(found[1])) if has_aux else root


def implicit(f: Callable[[Any], Any], solution: Any, tangent_solve: Callable[[Function, Any], Any]) -> Any:
    """Each step of Newton's method leaves a root where it is, and makes one more order of its derivatives right."""
    root = fixed = stop_gradient(tree.map(as_tracer, solution))
    for _ in range(order := current().order):
        change = tree.map(lambda y: y - stop_gradient(y), f(root))
        mark = last_operation()
        step = tangent_solve(lambda v: jvp(f, (fixed,), (v,))[1], change)
        if any(isinstance(op, WhileOp) for op in operations_since(mark) if op.parent is current().builder.block):
            raise Unsupported("tangent_solve must be linear, so it cannot loop until it converges; solve directly")
        root = tree.map(lambda x, dx: _moved(x, -as_tracer(dx, x.dtype)), root, step)
    residual = sum(y.sum() for y in map(as_tracer, tree.leaves(f(fixed))))
    limit = apply(graph.FlatUpToOp.of(order=order), residual)
    return tree.map(lambda x: x - limit.astype(x.dtype), root)


@custom_jvp
def _moved(x: Any, zero: Any) -> Any:
    """`x + zero`, even if a singular slope has made that zero NaN."""
    return x


@_moved.defjvp
def _(primals: Any, tangents: Any) -> Any:
    return _moved(*primals), tangents[0] + tangents[1]
