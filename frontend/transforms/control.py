"""Control flow as functions, with JAX's signatures. Each body works on copies of what is passed to it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from xdsl.ir import Block, Region

from ...dialects import graph
from ...dialects import tensor as tsr
from ...dialects.core.elements import number_kind
from ...dialects.core.errors import BadType, BadValue
from ...dialects.core.types import BOOL, I64
from ...dialects.core.value import Shape, Val
from ...dialects.graph.control import IfOp
from ..python import converted
from ..tracing.compiling.reuse import compiled_outside_jit
from ..tracing.compiling.staging import result_form
from ..tracing.numbers import integers
from ..tracing.trace import builder, current
from ..tracing.tracer import as_tracer
from ..tracing.values.forms import Form, Mismatch


def _scalar(x: Any, what: str, kinds: str) -> Val:
    value = as_tracer(x).value
    if value.ndim or number_kind(value.dtype) not in kinds:
        raise BadType(f"{what} must be {'an integer' if kinds == 'i' else 'a'} scalar, not {value.type}")
    return value.astype(I64 if kinds == "i" else BOOL)


@compiled_outside_jit
def cond(pred: Any, true_fun: Callable[..., Any], false_fun: Callable[..., Any], *operands: Any) -> Any:
    """`true_fun(*operands) if pred else false_fun(*operands)`. Only the arm that is taken runs."""
    trace, condition, given = current(), _scalar(pred, "the condition", "bif"), Form.of(operands).passed()
    blocks, results = (Block(), Block()), []
    for block, arm in zip(blocks, (true_fun, false_fun)):
        with trace.builder.inside(block), trace.nested("a branch of pb.cond"):
            result_form(result := converted(arm)(*given.build(given.values())))
            results.append(Form.of(result).passed())
    try:
        form = results[0].join(results[1])
    except Mismatch as mismatch:
        raise BadType(f"the branches must give one type, but give {mismatch.message}") from None
    for block, result in zip(blocks, results):
        with trace.builder.inside(block):
            trace.builder.yield_(form.values(result))
    op = IfOp.create(operands=[condition.ssa], result_types=form.types, regions=[Region(block) for block in blocks])
    return form.build(builder().insert(op))


class _Widened(BaseException):
    """The body gave a stronger type, or a larger integer, than it was traced for."""


class _Carry:
    """What a loop carries. Each array keeps the shape that it starts with."""

    def __init__(self, initial: Any) -> None:
        self.initial = self.form = Form.of(initial).passed()
        self.shapes: list[Shape] = []

    def through(self, loop: Callable[[list[Val]], Sequence[Val]]) -> Any:
        """Builds `loop(first values)` as often as its types take to settle, and gives its result."""
        while True:
            first = self.form.values(self.initial)
            self.shapes = [value.shape for value in first]
            try:
                return self.enter(loop(first))
            except _Widened:
                continue

    def enter(self, values: Sequence[Val]) -> Any:
        return self.form.build(list(map(tsr.with_shape, values, self.shapes)))

    def leave(self, result: Any) -> list[Val]:
        found = Form.of(result).passed()
        try:
            form = self.form.merge(found)
        except Mismatch as mismatch:
            raise BadType(f"a loop must carry one type, but its body takes and gives {mismatch.message}") from None
        if _elements(form) != _elements(self.form):
            self.form = form
            raise _Widened
        return list(map(tsr.with_shape, self.form.values(found), self.shapes))


def _elements(form: Form) -> list[object]:
    return [leaf.kind and (leaf.kind.dtype, leaf.kind.weak, leaf.guess or leaf.span) for leaf in form.leaves]


@compiled_outside_jit
def while_loop(cond_fun: Callable[[Any], Any], body_fun: Callable[[Any], Any], init_val: Any) -> Any:
    """`val = body_fun(val)` for as long as `cond_fun(val)`."""
    trace, carry = current(), _Carry(init_val)

    def test(*values: Val) -> Val:
        with trace.nested("the condition of pb.while_loop"):
            return _scalar(converted(cond_fun)(carry.enter(values)), "the condition", "bif")

    def step(*values: Val) -> list[Val]:
        with trace.nested("the body of pb.while_loop"):
            return carry.leave(converted(body_fun)(carry.enter(values)))

    return carry.through(lambda first: builder().while_(test, step, first, carry.form.types))


@compiled_outside_jit
def fori_loop(lower: Any, upper: Any, body_fun: Callable[[Any, Any], Any], init_val: Any) -> Any:
    """`val = body_fun(i, val)` for each `i` in `range(lower, upper)`."""
    trace, carry = current(), _Carry(init_val)
    start, stop = (_scalar(bound, "a bound of the loop", "i") for bound in (lower, upper))

    span = integers.between(lower, upper)

    def step(i: Val, *values: Val) -> list[Val]:
        with trace.nested("the body of pb.fori_loop"):
            return carry.leave(converted(body_fun)(integers.bounded(i, span), carry.enter(values)))

    return carry.through(lambda first: builder().for_(start, stop, step, first))


@compiled_outside_jit
def scan(
    f: Callable[[Any, Any], tuple[Any, Any]], init: Any, xs: Any = None, length: Any = None, reverse: bool = False
) -> tuple[Any, Any]:
    """`carry, y = f(carry, x)` for each `x` along axis 0 of `xs`. Gives the last carry and the stacked `y`s."""
    trace, carry, scanned = current(), _Carry(init), Form.numeric(xs)
    stacks = scanned.values()
    count = None if length is None else tsr.extent(_scalar(length, "the length", "i"))
    if count is None and not stacks:
        raise BadValue("pb.scan needs arrays to scan, or a length")
    if not all(x.ndim for x in stacks):
        raise BadType("cannot scan a scalar")
    trips = stacks[0].shape[0] if count is None else count
    outputs: list[Form] = []
    ys: list[Val] = []

    def step(*values: Val) -> list[Val]:
        with trace.nested("the body of pb.scan"):
            carried = len(carry.shapes)
            slices = scanned.build(values[carried:], "a slice of the scanned arrays")
            result = converted(f)(carry.enter(values[:carried]), slices)
            if not isinstance(result, tuple | list) or len(result) != 2:
                raise BadType("the body of pb.scan must return a pair: the next carry, and an output or None")
            outputs.append(result_form(result[1]))
            return [*carry.leave(result[0]), *outputs[-1].values()]

    def loop(first: list[Val]) -> list[Val]:
        results = graph.scan(builder(), step, first, stacks, trips, reverse)
        ys[:] = results[len(first) :]
        return results[: len(first)]

    return carry.through(loop), outputs[-1].build(ys)
