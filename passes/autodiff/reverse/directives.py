"""The reverse of the operations by which a program steers its own gradient: checkpoints and custom rules."""

from __future__ import annotations

from typing import TYPE_CHECKING

from xdsl.dialects.builtin import TensorType

from ....dialects import tensor as tsr
from ....dialects.autodiff import CheckpointOp, CustomVjpOp, barrier, with_floats
from ....dialects.core.errors import Unsupported
from ....dialects.core.value import Val
from ....dialects.graph.control import yielded
from ....dialects.graph.functions import free_values
from ..questions import lambda_of, uses_references
from ..tangents.presence import present_with
from .adjoints import Adjoints

if TYPE_CHECKING:
    from .sweep import Reversal, Sweep


def set_apart(x: Val) -> Val:
    """The same value, from which nothing is computed in common with `x`. Constants and extents stay known."""
    return barrier(x) if isinstance(x.type, TensorType) and x.known is None and not x.made_by(tsr.DimOp) else x


def reverse_checkpoint(sweep: Sweep, op: CheckpointOp) -> Reversal:
    """The forward pass keeps the checkpoint, for the sake of the next order. The backward pass runs both sweeps."""
    closure, values = lambda_of(op.closures[0]), sweep.values
    if uses_references(closure, sweep.program.symbols):
        raise Unsupported("a checkpoint runs twice, so it cannot use references").at(sweep.builder.location)
    body, arguments = closure.body, [values[x] for x in op.arguments]
    captures = {x: values[x] for x in free_values(closure)}

    def backward(adjoints: Adjoints) -> None:
        again = sweep.nested()
        again.local, again.recomputing = sweep.local, True
        values.update({source: set_apart(x) for source, x in captures.items()})
        again.block(body, list(map(set_apart, arguments)))
        for result, value in zip(op.results, yielded(body)):
            if (cotangent := adjoints.take(result)) is not None:
                adjoints.add(value, cotangent)
        active = sweep.activity.among(body.args)
        for i in active:
            adjoints.move(op.arguments[i], body.args[i])
        again.reverse(adjoints)
        for i in active:
            adjoints.move(body.args[i], op.arguments[i])
        values.update(captures)

    return sweep.plain.rebuild(op), backward


def reverse_custom(sweep: Sweep, op: CustomVjpOp) -> Reversal:
    """Both rules are inlined as ordinary code, which the next order differentiates."""
    _, forward, rule = map(lambda_of, op.closures)
    symbols, boundary, count = sweep.program.symbols.ops, sweep.program.boundary, len(op.results)
    with_gradient = sweep.activity.of_custom_rule(op)
    computed = sweep.plain.block(forward.body, [sweep.values[x] for x in op.arguments])
    results, residuals = computed[:count], computed[count:]

    def backward(adjoints: Adjoints) -> None:
        floats = with_floats(op.result_types, symbols)
        taken = [adjoints.take_dense(op.results[i]).cleaned() for i in floats]
        cotangents = [boundary.gradient(results[i], g.value) for i, g in zip(floats, taken)]
        for i, gradient in zip(with_gradient, sweep.plain.block(rule.body, [*residuals, *cotangents])):
            if (argument := op.arguments[i]) in sweep.activity.active:
                g = boundary.cotangent(gradient, sweep.values[argument])
                adjoints.add(argument, present_with(taken, g))

    return results, backward
