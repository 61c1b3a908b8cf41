"""A function that has passes of its own, inside another trace. They see that function alone, before any derivative."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from ...dialects import graph
from ...dialects.core.value import Val
from ...lowering.stages import Pipeline
from ..tracing.compiling.modules import include
from ..tracing.compiling.pipelines import rewritten_by
from ..tracing.compiling.staging import closed, closure, take_as_arguments, traced_leaves
from ..tracing.trace import builder, current, located
from ..tracing.tracer import Tracer
from ..tracing.values.forms import Form
from ..tracing.writing.kept import Kept
from ..tracing.writing.writes import Lent


def call_rewritten(f: Callable[..., Any], name: str, pipeline: Pipeline, args: Any, kwargs: Any) -> Any:
    with located():
        given = Form.of((args, kwargs)).varying(
            lambda x: isinstance(x, Tracer | np.ndarray | np.inexact | float | complex)
        )
        lent, what = Lent(traced_leaves(given), kept=Kept((args, kwargs))), "a function with a pipeline"
        callee, result = closure(lambda args, kwargs: f(*args, **kwargs), given, what, lent=lent)
        module, captured = _as_module(callee, name := current().symbol(name))
        function = include(rewritten_by(pipeline, module, name), name)
        operands = [*given.values(), *map(builder().wrap, captured)]
        values = graph.call(builder(), function.sym_name.data, function.function_type, operands)
        values = list(map(builder().coerce, values, graph.function_type(callee.type).outputs))
        lent.store(values[len(result.types) :])
        return result.build(values)


def _as_module(callee: Val, name: str) -> tuple[ModuleOp, list[SSAValue]]:
    """Moves a lambda out of the trace, with copies of what it calls. It takes what it captured as last arguments."""
    op = callee.ssa.owner
    assert isinstance(op, graph.LambdaOp) and op.parent is not None
    end = op.body.last_op
    assert end is not None
    op.body.add_op(func.ReturnOp(*end.operands))
    op.body.erase_op(end)
    entry = func.FuncOp(name, op.type, op.detach_region(0))
    entry.location = op.location
    op.parent.erase_op(op)
    needed = closed(entry, [declaration.clone() for declaration in current().declarations])
    take_as_arguments(entry, captured := graph.free_values(entry))
    return ModuleOp([*needed, entry]), captured
