"""Recursion. A call is traced inline, unless traced control flow decides whether the function calls itself again.

Where Python's integers decide that, a deep or wide recursion is rolled into a function on trial, as a loop is.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NoReturn

from xdsl import ir
from xdsl.dialects import func
from xdsl.dialects.builtin import FunctionType

from ....dialects import graph
from ....dialects.core.errors import BadType, TooDeep, Unsupported
from ...tracing import tree
from ...tracing.arrays.plain import held
from ...tracing.trace import builder, current, here
from ...tracing.tracer import Tracer, is_traced
from ...tracing.values import rows
from ...tracing.values.forms import Form, Mismatch
from ...tracing.writing.threaded import Threaded
from ..carrying.effects import context, new, traced
from .branches import Pending
from .exceptions import Signal
from .rolling import MANY_TRIPS, RollingSite, depends_on_no_argument, exceeds_budget, last_operation, note_pythons

OPERATIONS_IN_A_CALL = 4
"""A guess, for the warning about unrolling."""
Arguments = tuple[tuple[Any, ...], dict[str, Any]]


@dataclass(eq=False)
class _Recursive:
    """A `func.func` in the making. Its result's type comes from the paths that end without it."""

    name: str
    takes: Form
    gives: Form | None = None
    is_called: bool = False
    may_return_an_argument: bool = False
    body: ir.Region | None = None
    arrays: Threaded = field(default_factory=Threaded)

    @property
    def type(self) -> FunctionType:
        gives = self.gives.types if self.gives else []
        return FunctionType.from_lists([*self.takes.types, *self.arrays.takes], [*gives, *self.arrays.gives])

    def call(self, arguments: Form) -> Any:
        self.is_called = True
        self.arrays.note(self.takes, arguments)
        if self.gives is None:
            raise Pending(self)
        values = graph.call(builder(), self.name, self.type, [*self.takes.values(arguments), *self.arrays.operands()])
        self.arrays.store(self.takes, arguments, values[len(self.gives.types) :])
        result = self.gives.build(values)
        given = [x.memory.overlapping() for x in _arrays([leaf.item for leaf in arguments.leaves])]
        for array in _arrays(tree.leaves(result)) if self.may_return_an_argument else ():
            array.memory.may_overlap(set().union(*given))
        return result


class _Widened(Signal):
    """A function calls itself with values that its parameters do not hold, and so is traced again with wider ones."""


def _arrays(leaves: list[Any]) -> list[Tracer]:
    return [x for x in map(held, leaves) if isinstance(x, Tracer) and x.is_array]


@dataclass
class _OpenCall:
    arguments: Arguments
    depth: int
    """How much traced control flow was around it."""
    definition: _Recursive | None
    mark: ir.Operation | None
    calls: int = 0
    """In the outermost one, how many others it has led to."""


class _CallStacks(dict[object, list[_OpenCall]]):
    """The calls in progress of each function."""

    @contextmanager
    def holding(self, f: object, arguments: Arguments, definition: _Recursive | None = None) -> Iterator[None]:
        stack = self.setdefault(f, [])
        stack.append(_OpenCall(arguments, context().stretch.depth, definition, last_operation()))
        try:
            yield
        finally:
            stack.pop()


def enter(f: Callable[..., Any], converted: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Calls one of the user's functions."""
    if f.__code__.co_flags & inspect.CO_GENERATOR:
        return new(converted(*args, **kwargs))
    stacks, depth = current().part(_CallStacks), context().stretch.depth
    if not (stack := stacks.get(f)):
        with stacks.holding(f, (args, kwargs)):
            return converted(*args, **kwargs)
    for earlier in reversed(stack) if stack[0].depth < depth else ():
        if earlier.depth < depth:
            given, definition = Form.of((args, kwargs)), earlier.definition
            try:  # what differs between the two calls becomes the parameters
                takes = (definition.takes if definition else Form.of(earlier.arguments)).merge(given)
            except Mismatch:
                continue
            if definition and takes is definition.takes:
                return definition.call(given)
            if definition and [x.kind for x in takes.leaves] == [x.kind for x in definition.takes.leaves]:
                raise _Widened(definition, takes)
            return _define(f, converted, takes, given).call(given)
    site = RollingSite.at(f.__code__)
    stack[0].calls += 1
    if _is_due(stack, (args, kwargs)) and (rolled := site.try_to_roll(lambda: [_roll(f, converted, (args, kwargs))])):
        site.doubt(0)
        return rolled[0]
    with stacks.holding(f, (args, kwargs)):
        result = converted(*args, **kwargs)
    site.spend(OPERATIONS_IN_A_CALL * (last_operation() is not stack[-1].mark))
    return result


def _is_due(stack: list[_OpenCall], arguments: Arguments) -> bool:
    (old_args, old_kwargs), (args, kwargs) = stack[-1].arguments, arguments
    pairs = (*zip(old_args, args), *((old_kwargs.get(name), x) for name, x in kwargs.items()))
    counts = [abs(x) for old, x in pairs if type(x) is int and type(old) is int and x != old]
    is_long = max([len(stack), *counts]) >= MANY_TRIPS
    return (
        bool(counts)
        and not stack[-1].definition
        and (is_long or stack[0].calls > MANY_TRIPS * 2 or exceeds_budget(stack[0].mark))
    )


def _roll(f: Callable[..., Any], converted: Callable[..., Any], arguments: Arguments) -> Any:
    given = Form.of(arguments)
    takes = Form.of(current().part(_CallStacks)[f][-1].arguments).merge(given)
    definition = _define(f, converted, takes, given, is_by_choice=True)
    assert definition.gives and definition.body
    used = (x for op in definition.body.walk() for x in op.operands if not definition.body.is_ancestor(x.owner))
    if not any(is_traced(held(leaf.item)) for leaf in given.leaves) and all(map(depends_on_no_argument, used)):
        raise Unsupported("nothing in it is traced")
    if not all(leaf.span is None or leaf.span.is_exact for leaf in definition.gives.leaves):
        _give_up_rolling(f)
    return definition.call(given)


def _give_up_rolling(f: Callable[..., Any]) -> NoReturn:
    error = Unsupported("one of Python's integers may grow too large to stay exact").at(here())
    current().choices.unrolled[f.__code__] = str(error)  # a trial from another call would find the same
    raise error


def _define(
    f: Callable[..., Any], converted: Callable[..., Any], takes: Form, first: Form, is_by_choice: bool = False
) -> _Recursive:
    """`first` has the arguments of the first call. It `is_by_choice` if Python could have run the recursion."""
    name = current().symbol(f.__name__)
    while True:
        if is_by_choice and takes.outgrows_python:
            _give_up_rolling(f)
        definition = _Recursive(name, takes)
        try:
            _trace_body(f, converted, definition, first, is_by_choice)
            return definition
        except _Widened as signal:
            if signal.args[0] is not definition:
                raise
            takes = signal.args[1]


def _trace_body(
    f: Callable[..., Any], converted: Callable[..., Any], definition: _Recursive, first: Form, is_by_choice: bool
) -> None:
    trace, takes = current(), definition.takes
    definition.arrays.note(takes, first)
    while True:
        block, definition.is_called = ir.Block(arg_types=definition.type.inputs.data), False
        assumed, threaded = definition.gives, definition.arrays.size
        with trace.builder.inside(block) as values, traced(f"the recursive function {f.__name__}", may_assign=False):
            if is_by_choice:
                note_pythons(x for x, given in zip(values, takes.values(first)) if depends_on_no_argument(given.ssa))
            tracers = takes.tracers(values)
            definition.arrays.enter(tracers, values[len(takes.types) :])
            args, kwargs = takes.fill(tracers)
            try:
                with trace.part(_CallStacks).holding(f, (args, kwargs), definition):
                    returned = rows.plain(converted(*args, **kwargs))
                result = Form.of(returned).passed()
                gives = definition.gives = assumed.merge(result) if assumed else result
            except Mismatch as mismatch:
                raise BadType(f"{f.__name__} must return one type; found {mismatch.message}").at(here()) from None
            except Pending as pending:
                if pending.args[0] is not definition:
                    raise
                raise TooDeep(f"{f.__name__} calls itself on every path").at(here()) from None
            parameters = {x.memory.root for x in _arrays(tree.leaves((args, kwargs)))}
            if any(x.memory.overlapping() & parameters for x in _arrays(tree.leaves(returned))):
                definition.may_return_an_argument = True
            assigned = definition.arrays.leave()
            if (gives is assumed or not definition.is_called) and definition.arrays.size == threaded:
                builder().insert(func.ReturnOp(*(value.ssa for value in (*gives.values(result), *assigned))))
                break
    definition.body = ir.Region(block)
    function = func.FuncOp(definition.name, definition.type, definition.body, "private")
    function.location = here()
    trace.declarations.append(function)
