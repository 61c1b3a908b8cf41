"""`if`, the statements after a jump that may happen, and the expressions that may skip an operand."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, cast

from xdsl import ir

from ....dialects.core.errors import BadValue, Error, Unsupported
from ....dialects.core.types import BOOL, DType
from ....dialects.graph.control import IfOp
from ...tracing.arrays.plain import held
from ...tracing.sources.location import is_in_a_library
from ...tracing.trace import builder, current, here
from ...tracing.tracer import Tracer, is_traced
from ...tracing.values import rows
from ...tracing.values.forms import Form, Kind, Leaf
from ...tracing.values.promotion import promoted
from ..carrying.effects import context, traced
from ..carrying.growth import Tails
from ..carrying.places import Variables, restore
from ..carrying.state import NEXT, Block, Exit, State, Way
from ..objects.methods import special
from .exceptions import Signal, fail_later, origin_on_some_paths
from .rolling import is_pythons

BRANCH = "a traced branch"
BREAK, CONTINUE = Exit.among([Way.BREAK]), Exit.among([Way.CONTINUE])


class Pending(Signal):
    """A recursive call whose type is not known yet. For now, the path that makes it does not end."""


def returns(value: Any) -> Exit:
    return Exit.among([Way.RETURN], result=value)


def result(exit: Exit) -> Any:
    assert exit.ways == {Way.RETURN}, "every function ends in a return"
    return exit.result


def truth(x: Any) -> bool | Tracer:
    if x is True or x is False:
        return x
    if not is_traced(x := held(x)):
        if method := special(x, "__bool__" if hasattr(type(x), "__bool__") else "__len__"):
            return truth(method())
        return truth(rows.length(x)) if rows.has_rows(x) else bool(x)
    if x.ndim and any(n != 1 for n in x.value.static_shape):
        raise BadValue(f"the truth of {x.value.type} is ambiguous; use np.any, np.all or np.where").at(here())
    return Tracer((x.reshape(()) if x.ndim else x).value_as(BOOL), weak=True)


def attempt(what: str, path: Callable[[], State], variables: Variables) -> tuple[State, BaseException | None]:
    """Traces one path, and undoes its assignments. A path that cannot end gives an empty state, and the reason."""
    before = variables.read()
    try:
        with traced(what):
            return path(), None
    except Pending as pending:
        return State(), pending
    except Exception as error:
        location, ends_an_iteration = origin_on_some_paths(error), isinstance(error, StopIteration | IndexError)
        if context().handlers and not isinstance(error, Error) and (location is None or ends_an_iteration):
            message = f"cannot catch the {error!r} that {what} raises on one path; test for it with `if`"
            raise Unsupported(message).at(here()) from error
        if location is None and isinstance(error, Error) and _is_refused_only_if_taken(what):
            location = here()
        if location is None:
            raise
        fail_later(error, location)
        return State(), error
    finally:
        restore(before)


def _is_refused_only_if_taken(what: str) -> bool:
    """A library's branches are mostly for odd inputs, and its user cannot rewrite one that tracing cannot follow."""
    trace = current()
    return what == BRANCH and not (trace.tentative or trace.choices.may_reconsider) and is_in_a_library()


def branch(condition: bool | Tracer, then: Block, otherwise: Block, variables: Variables) -> Exit | None:
    if not isinstance(condition, Tracer):
        return then() if condition else otherwise()
    b, blocks, tails, paths = current().builder, (ir.Block(), ir.Block()), Tails(), []
    for block, arm in zip(blocks, (then, otherwise)):
        with b.inside(block):
            paths.append(
                attempt(BRANCH, lambda arm=arm: tails.added(State.at_end(variables, arm() or NEXT)), variables)
            )
    (first, first_failure), (second, second_failure) = paths
    first, second = tails.aligned(blocks, first, second)
    second = second.like(first := first.like(second))
    first = first.like(second)
    state = first.merge(second, BRANCH, Form.join)
    if current().tentative:
        _note_promotions(condition, [*state.conversions(first), *state.conversions(second)])
    for block, path in zip(blocks, (first, second)):
        with b.inside(block):
            b.yield_(state.values(path))
    op = IfOp.create(operands=[condition.value.ssa], result_types=state.types, regions=list(map(ir.Region, blocks)))
    values = builder().insert(op)
    if first_failure and second_failure:
        raise first_failure if isinstance(first_failure, Pending) else second_failure
    return state.install(values, variables)


def _note_promotions(condition: Tracer, conversions: list[tuple[Leaf, DType]]) -> None:
    """They count where unrolling would have let Python take one arm."""
    if conversions and is_pythons(condition):
        for leaf, dtype in conversions:
            promoted(cast(Kind, leaf.kind).dtype, dtype, leaf.span)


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
    return Tracer(~truth(condition).value, weak=True) if is_traced(condition) else not condition  # pyright: ignore
