"""`autodiff.grad` and `autodiff.vjp`. Both sweeps share one scope, so straight-line code needs no tape."""

from __future__ import annotations

from collections.abc import Sequence

from ....dialects.autodiff import Derivative, GradOp, shadows, with_floats
from ....dialects.core.errors import named
from ....dialects.core.value import Val
from ....dialects.graph.control import yielded
from ....dialects.graph.functions import function_type, lambda_
from ...rewriting.rebuild import Rebuilder
from ..questions import lambda_of
from ..tangents.differentiation import Differentiation
from ..tangents.presence import Partial
from .adjoints import Adjoints
from .sweep import backward_location, sweep_of


def derive(program: Differentiation, outer: Rebuilder, op: Derivative) -> list[Val]:
    """Builds the operation's results where `outer` stands. Whatever its lambda captures is a constant."""
    builder, body, boundary = outer.builder, lambda_of(op.closures[0]).body, program.boundary
    inputs = op.positions(program.symbols.ops)
    outputs = with_floats([x.type for x in yielded(body)], program.symbols.ops)
    arguments = [outer.values[x] for x in op.arguments]
    sweep = sweep_of(program, outer, body, inputs, outputs)
    results = sweep.block(body, arguments)
    builder.location = backward_location(named(builder.location, op.name))

    def gradients(seeds: Sequence[Val]) -> list[Val]:
        adjoints = Adjoints(sweep, shadows(builder) if sweep.activity.memory else None)
        for i, seed in zip(outputs, seeds):
            adjoints.add(yielded(body)[i], Partial(seed))
        sweep.reverse(adjoints)
        return [boundary.gradient(arguments[i], adjoints.take_value(body.args[i])) for i in inputs]

    if isinstance(op, GradOp):
        return [*results, *gradients([boundary.ones(results[i]) for i in outputs])]

    def pullback(*given: Val) -> list[Val]:
        return gradients([boundary.cotangent(g, results[i]) for i, g in zip(outputs, given)])

    type = function_type(op.result_types[-1])
    return [*results, lambda_(builder, type.inputs.data, pullback, type.outputs.data)]
