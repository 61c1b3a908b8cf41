"""`while` and `for`. A loop runs in Python until it must be traced, or until it proves long and can be."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence, Sized
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from xdsl import ir

from ...dialects import tensor as tsr
from ...dialects.core.errors import BadType, Unsupported
from ...dialects.core.types import I64, tensor_type
from ...dialects.core.value import Extent, Val
from ...dialects.graph.loops import WhileOp
from ..tracing import integers
from ..tracing.trace import ACTIVE, builder, current, here
from ..tracing.tracer import Tracer, as_tracer, is_traced
from .branches import then
from .calls import callee
from .effects import Variables, consumed, context, get_item, new, traced
from .state import NEXT, Block, Exit, State, Way, attempt

LOOP = "a traced loop"
LONGEST_UNROLLED_FOR = 16
LONGEST_UNROLLED_WHILE = 64
"""Higher, since the variables that a `while` tests stop being Python's once it is traced."""


@dataclass(frozen=True)
class _Loop:
    """A loop to trace. It counts through `bounds`, or else it asks `test`."""

    body: Callable[..., Exit | None]
    variables: Variables
    test: Callable[[], bool | Tracer] | None = None
    bounds: tuple[Extent, Extent] | None = None
    length: int | Tracer = 0

    def trace(self, exit: Exit, on_trial: bool = False) -> Exit:
        """Builds a `graph.while`, given how the trips that Python has already made ended."""
        b, before = current().builder, self.variables.read()
        state = entry = State.now(self.variables, exit)
        counter = [tensor_type((), I64)] * bool(self.bounds)
        while True:  # each round finds more that varies, or varies more widely
            step = ir.Block(arg_types=[*counter, *state.types])
            with b.inside(step) as arguments:
                end, _ = attempt(LOOP, functools.partial(self._trip, state, arguments), self.variables, before)
            if (merged := state.merge(end, LOOP)) is state:
                break
            state = merged
        with b.inside(step) as arguments:
            b.location = here()
            b.yield_([*(i + 1 for i in arguments[: len(counter)]), *state.values(end)])
        if on_trial and state.ways == NEXT.ways and state.outgrows_python:
            raise Unsupported("one of Python's integers may outgrow 64 bits")
        test = ir.Block(arg_types=step.arg_types)
        with b.inside(test) as arguments, traced(LOOP):
            may_finish = self._test(state, arguments)
        self.variables.write(before)
        first = [*(b.scalar(self.bounds[0]) for _ in counter if self.bounds), *state.values(entry)]
        regions = [ir.Region(test), ir.Region(step)]
        op = WhileOp.create(operands=[x.ssa for x in first], result_types=step.arg_types, regions=regions)
        exit = state.install(builder().insert(op)[len(counter) :], self.variables)
        return (
            exit if may_finish or exit.ways == NEXT.ways else Exit.among(exit.ways - NEXT.ways, exit.way, exit.result)
        )

    def _trip(self, state: State, arguments: Sequence[Val]) -> Exit:
        counters = arguments[: bool(self.bounds)]
        state.install(arguments[len(counters) :], self.variables)
        return _ended(self.body(*(integers.position(i, self.length) for i in counters)))

    def _test(self, state: State, arguments: Sequence[Val]) -> bool:
        """Builds the condition, and tells whether anything but a jump can end the loop."""
        exit, b, answers = state.install(arguments[bool(self.bounds) :], self.variables), builder(), []

        def holds() -> list[Val]:
            if self.bounds:
                return [arguments[0] < self.bounds[1]]
            with current().nested(f"the test of {LOOP}"):
                answers.append(self.test() if self.test else True)
                return [as_tracer(answers[0]).value]

        running = exit.way == int(Way.NEXT)
        b.yield_(b.if_(running.value if isinstance(running, Tracer) else running, holds, lambda: [b.constant(False)]))
        return not (answers and answers[0] is True)

    def try_to_trace(self, exit: Exit) -> Exit | None:
        """None, with nothing changed, if the body does anything that needs Python's own values."""
        if context().handlers:  # which could not catch what a traced trip raises
            return None
        trace = current()
        was_tentative, trace.tentative = trace.tentative, True
        before, merged = self.variables.read(), dict(context().merged)
        try:
            return self.trace(exit, on_trial=True)
        except Exception:  # a real fault shows again when Python makes the trip
            self.variables.write(before)
            context().merged = merged
            return None
        finally:
            trace.tentative = was_tentative


def _ended(exit: Exit | None) -> Exit:
    return (exit or NEXT).relabeled(Way.CONTINUE, Way.NEXT)


def _last_operation() -> ir.Operation | None:
    return trace.builder.block.last_op if (trace := ACTIVE.get()) else None


def while_(test: Callable[[], bool | Tracer], body: Block, variables: Variables) -> Exit:
    loop, exit, traced_trips = _Loop(body, variables, test=test), NEXT, 0
    while Way.NEXT in exit.ways:
        if exit.ways != NEXT.ways or isinstance(condition := test(), Tracer):
            return loop.trace(exit)
        if not condition:
            break
        mark = _last_operation()
        exit = _ended(body())
        if _last_operation() is not mark:
            traced_trips += 1
            if traced_trips == LONGEST_UNROLLED_WHILE and exit.ways == NEXT.ways and (end := loop.try_to_trace(exit)):
                return end
    return exit


def for_(iterable: Any, body: Callable[[Any], Exit | None], variables: Variables) -> Exit:
    exit = NEXT
    if (sequence := _Indexed.of(iterable)) is None:
        for item in consumed(iterable):
            exit = _ended(then(exit, functools.partial(body, item), variables))
            if Way.NEXT not in exit.ways:
                break
            if exit.ways != NEXT.ways and not isinstance(iterable, Sized):
                message = "a loop over an iterator cannot end on a traced condition; loop over a range or a list"
                raise Unsupported(message).at(here())
        return exit

    def remainder(start: int) -> _Loop:
        stop = sequence.length if isinstance(sequence.length, int) else sequence.length.value
        return _Loop(lambda i: body(sequence.item(i)), variables, bounds=(start, stop), length=sequence.length)

    if isinstance(sequence.length, Tracer):
        return remainder(0).trace(exit)
    # The first trip that builds anything is Python's. It gives temporaries a value, and accumulators their shape.
    mark, is_worth_trying = _last_operation(), True
    for i in range(sequence.length):
        if is_worth_trying and _last_operation() is not mark:
            if sequence.length - i >= LONGEST_UNROLLED_FOR and (end := remainder(i).try_to_trace(exit)):
                return end
            is_worth_trying = False
        exit = _ended(then(exit, lambda i=i: body(sequence.item(i)), variables))
        if Way.NEXT not in exit.ways:
            break
        if any(len(items) != length for items, length in sequence.lists):
            message = "this loop changes the length of a list that it counts through; use `while`, or loop over a copy"
            raise Unsupported(message).at(here())
    return exit


def after_loop(exit: Exit, otherwise: Block | None = None, variables: Variables | None = None) -> Exit:
    """Ends the reach of a loop's `break`, and runs its `else`."""
    if otherwise is None or variables is None:
        return exit.relabeled(Way.BREAK, Way.NEXT)
    ended = then(exit.relabeled(Way.BREAK, Way.PAST_ELSE), otherwise, variables)
    return (ended or NEXT).relabeled(Way.PAST_ELSE, Way.NEXT)


# What a loop can count through


@dataclass(frozen=True)
class _Indexed:
    """A sequence that gives its items by a position, which may be traced."""

    length: int | Tracer
    item: Callable[[Any], Any]
    lists: tuple[tuple[Sized, int], ...] = ()
    """The lists that it reads, and the lengths that it relies on."""

    @staticmethod
    def of(x: Any) -> _Indexed | None:
        if isinstance(x, range):
            return _range(x.start, x.stop, x.step)
        if isinstance(x, Tracer | np.ndarray) and x.ndim:
            return _Indexed(x.shape[0], functools.partial(get_item, x))
        return x if isinstance(x, _Indexed) else None

    @staticmethod
    def or_listed(x: Any) -> _Indexed | None:
        if type(x) in (list, tuple):
            return _Indexed(len(x), functools.partial(get_item, x), ((x, len(x)),))
        return _Indexed.of(x)

    def __iter__(self) -> Iterator[Any]:
        return map(self.item, range(self.length))


def _range(*bounds: Any) -> _Indexed:
    start, stop, step = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]
    start, stop, step = map(_integer, (start, stop, step))
    if not any(isinstance(bound, Tracer) for bound in (start, stop, step)):
        length = max(0, -((start - stop) // step))
    else:
        tsr.require(as_tracer(step != 0).value, "the step of a range must not be zero")
        length = stop - start if isinstance(step, int) and step == 1 else -((start - stop) // step)
    return _Indexed(length, functools.partial(integers.range_item, start, stop, step))


def _integer(x: Any) -> Any:
    if not is_traced(x):
        return x.__index__() if hasattr(x, "__index__") else range(x)
    if x.ndim or x.dtype.kind == "f":
        raise BadType(f"a range needs integers, not {x.value.type}").at(here())
    return integers.as_integer(x)


def _zip(*sequences: _Indexed, strict: bool = False) -> _Indexed:
    lengths = [s.length.value if isinstance(s.length, Tracer) else s.length for s in sequences]
    for other in lengths[1:] if strict else ():
        tsr.require(tsr.equal(lengths[0], other), "zip's arguments have the lengths {} and {}", lengths[0], other)
    shortest = functools.reduce(tsr.smaller, lengths)
    length = shortest if isinstance(shortest, int) else Tracer(shortest, weak=True)
    return _Indexed(length, lambda i: tuple(sequence.item(i) for sequence in sequences))


def _enumerate(sequence: _Indexed, start: Any = 0) -> _Indexed:
    return _Indexed(sequence.length, lambda i: (i + start, sequence.item(i)))


def _reversed(sequence: _Indexed) -> _Indexed:
    return _Indexed(sequence.length, lambda i: sequence.item(sequence.length - 1 - i))


def iterating(f: Any) -> Callable[..., Any]:
    """A function that the head of a `for` calls."""

    def call(*args: Any, **kwargs: Any) -> Any:
        if f is range and 1 <= len(args) <= 3 and not kwargs and any(map(is_traced, args)):
            return _range(*args)
        counted = _zip if f is zip else _enumerate if f is enumerate else _reversed if f is reversed else None
        count = len(args) if f is zip else 1
        sequences: list[Any] = [_Indexed.or_listed(x) for x in args[:count]] if counted else []
        if counted and sequences and all(sequence is not None for sequence in sequences):
            lists = () if f is reversed else tuple(pair for sequence in sequences for pair in sequence.lists)
            return replace(counted(*sequences, *args[count:], **kwargs), lists=lists)
        return callee(f)(*(new(iter(x)) if isinstance(x, _Indexed) else x for x in args), **kwargs)

    return call
