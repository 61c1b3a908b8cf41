"""`if`, the statements after a jump that may happen, and the expressions that may skip an operand."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from xdsl import ir

from ...dialects.core.errors import BadValue
from ...dialects.core.types import BOOL
from ...dialects.graph.control import IfOp
from ..tracing.arrays import held
from ..tracing.forms import Form
from ..tracing.trace import builder, current, here
from ..tracing.tracer import Tracer, is_traced
from .effects import Variables
from .state import NEXT, Block, Exit, Pending, Way, attempt

BRANCH = "a traced branch"
BREAK, CONTINUE = Exit.among([Way.BREAK]), Exit.among([Way.CONTINUE])


def returns(value: Any) -> Exit:
    return Exit.among([Way.RETURN], result=value)


def result(exit: Exit) -> Any:
    assert exit.ways == {Way.RETURN}, "every function ends in a return"
    return exit.result


def truth(x: Any) -> bool | Tracer:
    if not is_traced(x := held(x)):
        return bool(x)
    if x.ndim and any(n != 1 for n in x.value.static_shape):
        raise BadValue(f"the truth of {x.value.type} is ambiguous; use np.any, np.all or np.where").at(here())
    return Tracer((x.reshape(()) if x.ndim else x).value_as(BOOL), weak=True)


def branch(condition: bool | Tracer, then: Block, otherwise: Block, variables: Variables) -> Exit | None:
    if not isinstance(condition, Tracer):
        return then() if condition else otherwise()
    b, before, blocks, paths = current().builder, variables.read(), (ir.Block(), ir.Block()), []
    for block, arm in zip(blocks, (then, otherwise)):
        with b.inside(block):
            paths.append(attempt(BRANCH, arm, variables, before))
    (first, first_failure), (second, second_failure) = paths
    state = first.merge(second, BRANCH, Form.join)
    for block, path in zip(blocks, (first, second)):
        with b.inside(block):
            b.yield_(state.values(path))
    op = IfOp.create(operands=[condition.value.ssa], result_types=state.types, regions=list(map(ir.Region, blocks)))
    values = builder().insert(op)
    if first_failure and second_failure:
        raise first_failure if isinstance(first_failure, Pending) else second_failure
    return state.install(values, variables)


def then(exit: Exit | None, rest: Block, variables: Variables) -> Exit | None:
    """Runs `rest` unless the code before it has jumped."""
    if exit is None or exit.ways == NEXT.ways:
        return rest()
    if Way.NEXT not in exit.ways:
        return exit
    jumped = Exit.among(exit.ways - NEXT.ways, exit.way, exit.result)
    return branch(exit.way == int(Way.NEXT), rest, lambda: jumped, variables)


def choose(condition: bool | Tracer, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
    return result(branch(condition, lambda: returns(then()), lambda: returns(otherwise()), Variables()) or NEXT)


def and_(first: Any, *others: Callable[[], Any]) -> Any:
    return choose(truth(first), lambda: and_(others[0](), *others[1:]), lambda: first) if others else first


def or_(first: Any, *others: Callable[[], Any]) -> Any:
    return choose(truth(first), lambda: first, lambda: or_(others[0](), *others[1:])) if others else first


def not_(condition: bool | Tracer) -> bool | Tracer:
    return Tracer(np.logical_not(condition).value, weak=True) if isinstance(condition, Tracer) else not condition  # pyright: ignore
