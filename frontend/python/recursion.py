"""Recursion. A call is traced inline, unless traced control flow decides whether the function calls itself again."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from xdsl import ir
from xdsl.dialects import func
from xdsl.dialects.builtin import FunctionType

from ...dialects import graph
from ...dialects.core.errors import BadType, TooDeep
from ..tracing.forms import Form, Mismatch
from ..tracing.trace import builder, current, here
from .effects import context, traced
from .state import Pending

Function = Callable[..., Any]


@dataclass(eq=False)
class _Definition:
    """A `func.func` in the making. Its result's type comes from the paths that end without it."""

    name: str
    takes: Form
    gives: Form | None = None
    is_called: bool = False

    def call(self, arguments: Form) -> Any:
        self.is_called = True
        if self.gives is None:
            raise Pending(self)
        type = FunctionType.from_lists(self.takes.types, self.gives.types)
        return self.gives.build(graph.call(builder(), self.name, type, self.takes.values(arguments)))


@dataclass(frozen=True)
class _Activation:
    function: Function
    arguments: tuple[Any, Any]
    depth: int
    """How much traced control flow was around it."""
    definition: _Definition | None


class _Stack(list[_Activation]):
    @contextmanager
    def holding(self, f: Function, arguments: tuple[Any, Any], definition: _Definition | None = None) -> Iterator[None]:
        self.append(_Activation(f, arguments, context().depth, definition))
        try:
            yield
        finally:
            self.pop()


def enter(f: Function, converted: Function, /, *args: Any, **kwargs: Any) -> Any:
    """Calls one of the user's functions."""
    stack, depth = current().part(_Stack), context().depth
    for earlier in reversed(stack):
        if earlier.function is f and earlier.depth < depth:
            given, definition = Form.of((args, kwargs)), earlier.definition
            try:  # what differs between the two calls becomes the parameters
                takes = (definition.takes if definition else Form.of(earlier.arguments)).merge(given)
            except Mismatch:
                continue
            return (definition if definition and takes is definition.takes else _define(f, converted, takes)).call(
                given
            )
    with stack.holding(f, (args, kwargs)):
        return converted(*args, **kwargs)


def _define(f: Function, converted: Function, takes: Form) -> _Definition:
    trace = current()
    definition = _Definition(trace.symbol(f.__name__), takes)
    while True:
        block, definition.is_called, assumed = ir.Block(arg_types=takes.types), False, definition.gives
        with trace.builder.inside(block) as values, traced(f"the recursive function {f.__name__}", may_assign=False):
            args, kwargs = takes.build(values, "an argument of a recursive function")
            try:
                with trace.part(_Stack).holding(f, (args, kwargs), definition):
                    result = Form.of(converted(*args, **kwargs)).passed()
                gives = definition.gives = assumed.merge(result) if assumed else result
            except Mismatch as mismatch:
                raise BadType(f"{f.__name__} must return one type; found {mismatch.message}").at(here()) from None
            except Pending as pending:
                if pending.args[0] is not definition:
                    raise
                raise TooDeep(f"{f.__name__} calls itself on every path").at(here()) from None
            if gives is assumed or not definition.is_called:
                builder().insert(func.ReturnOp(*(value.ssa for value in gives.values(result))))
                break
    function = func.FuncOp(definition.name, (takes.types, gives.types), ir.Region(block), "private")
    function.location = here()
    trace.declarations.append(function)
    return definition
