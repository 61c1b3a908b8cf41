"""`autodiff.jvp`: one sweep, in which each active value has its tangent beside it. Nothing is saved."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import chain

from xdsl.dialects import func
from xdsl.dialects.builtin import FunctionType
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ....dialects import autodiff
from ....dialects import tensor as tsr
from ....dialects.core.builder import Builder
from ....dialects.core.errors import Error, Unsupported
from ....dialects.core.operators import Operator
from ....dialects.core.value import Val
from ....dialects.graph.control import IfOp, yielded
from ....dialects.graph.data import PackOp, UnpackOp
from ....dialects.graph.functions import call, free_values, lambda_
from ....dialects.graph.loops import ForOp, Loop
from ....dialects.graph.references import RefCreateOp, RefReadOp, RefWriteOp, ref_read, ref_write
from ...rewriting.rebuild import Rebuilder
from ..questions import lambda_of
from ..tangents.activity import Activity, Pattern
from ..tangents.differentiation import Differentiation
from ..tangents.presence import Condition, Parcel, Partial, masks, pairs, present_with
from .operators import push_operator, transposed


def push_forward(program: Differentiation, outer: Rebuilder, op: autodiff.JvpOp) -> list[Val]:
    """Builds the operation's results where `outer` stands. Whatever its lambda captures is a constant."""
    body, symbols, boundary = lambda_of(op.closures[0]).body, program.symbols.ops, program.boundary
    inputs, outputs = op.positions(symbols), autodiff.with_floats([x.type for x in yielded(body)], symbols)
    arguments = [outer.values[x] for x in op.arguments]
    activity = program.activity(body, inputs, outputs)
    shadows = autodiff.shadows(outer.builder) if activity.memory else None
    pusher = _Pusher(outer.builder, outer.values, program, activity, shadows)
    for i, given in zip(inputs, arguments[len(body.args) :]):
        pusher.partials[body.args[i]] = Partial(boundary.cotangent(given, arguments[i])).where(*_chosen(given))
    results = pusher.block(body, arguments[: len(body.args)])
    return [*results, *(boundary.gradient(results[i], pusher.dense(yielded(body)[i]).cleaned().value) for i in outputs)]


def _chosen(tangent: Val) -> list[Condition]:
    """A tangent that is selected from zeros moves only the chosen elements, as a basis vector does."""
    if cast := tangent.made_by(tsr.ShapeCastOp):
        return _chosen(cast[1][0])
    select = tangent.made_by(tsr.SelectOp)
    return [Condition(select[1][0])] if select and tsr.is_filled_with(select[1][2], 0) else []


class _Pusher(Rebuilder):
    def __init__(
        self,
        builder: Builder,
        values: dict[SSAValue, Val],
        program: Differentiation,
        activity: Activity,
        shadows: Val | None,
    ) -> None:
        super().__init__(builder)
        self.program, self.activity, self.tangents, self.shadows = program, activity, program.tangents, shadows
        self.plain = Rebuilder(builder)
        self.values = self.plain.values = values
        self.partials: dict[SSAValue, Partial] = {}
        """The tangents, but for those that are known to be absent."""

    def dense(self, value: SSAValue) -> Partial:
        return self.partials.get(value) or Partial.absent(self.tangents.zero_like(self.values[value]))

    def send(self, values: Sequence[SSAValue], positions: Iterable[int]) -> list[Val]:
        """The tangents of some of the values, for another block to go on with."""
        return [part for i in positions for part in self.dense(values[i]).parcel(with_counts=False)]

    def receive(self, values: Sequence[SSAValue], positions: Iterable[int], flat: Sequence[Val]) -> None:
        self.bind(zip((values[i] for i in positions), map(Partial.received, pairs(flat))))

    def bind(self, found: Iterable[tuple[SSAValue, Partial]]) -> None:
        self.partials.update((value, t) for value, t in found if value in self.activity.active and not t.is_absent())

    def _types(self, values: Sequence[SSAValue], positions: Iterable[int]) -> list[Attribute]:
        """Those of the values, and then of the tangents that `send` gives."""
        tangents = (self.tangents.parcel_types(values[i].type, with_counts=False) for i in positions)
        return [*(value.type for value in values), *chain(*tangents)]

    def rebuild(self, op: Operation) -> Sequence[Val]:
        if not self.activity.involves(op):
            return self.plain.rebuild(op)
        match op:
            case Operator():
                return self._operator(op)
            case IfOp():
                return self._branch(op)
            case Loop():
                return self._loop(op)
            case func.CallOp():
                return self._call(op)
            case autodiff.CheckpointOp():
                return self._checkpoint(op)
            case autodiff.CustomVjpOp():
                return self._custom(op)
            case PackOp() | UnpackOp():
                return self._data(op)
            case RefCreateOp() | RefReadOp() | RefWriteOp():
                return self._reference(op)
        raise Unsupported("this operation has no derivative").at(self.builder.location)

    def _operator(self, op: Operator) -> Sequence[Val]:
        builder, operands = self.builder, self.operands(op)
        try:
            results = list(map(builder.refine, builder.apply(op, operands), op.result_types))
        except Error:  # the operands' values show that it fails if it is reached
            return self.plain.rebuild(op)
        given = {i: self.partials[x].shaped(operands[i].shape) for i, x in enumerate(op.operands) if x in self.partials}
        try:
            found = push_operator(op, operands, results, given, self.program.symbols) if given else {}
        except Error as error:
            raise error.at(builder.location) from None
        self.bind((op.results[i], t) for i, t in found.items())
        return results

    def _settle_captures(self, op: Operation) -> None:
        """What a loop would otherwise do to a whole tangent on each trip."""
        for x in filter(self.partials.__contains__, free_values(op)):
            self.partials[x] = Partial.received(self.partials[x].parcel(bool(masks(self.partials[x].conditions))))

    def _through(self, op: Operation, build: Callable[[Callable[[Block], list[Val]]], Sequence[Val]]) -> Sequence[Val]:
        """For an operation whose results are what one of its blocks yields."""
        active, count = self.activity.among(op.results), len(op.results)
        results = build(lambda block: [*self.block(block, self._arguments(op)), *self.send(yielded(block), active)])
        self.receive(op.results, active, results[count:])
        return results[:count]

    def _arguments(self, op: Operation) -> list[Val]:
        return [self.values[x] for x in op.arguments] if isinstance(op, autodiff.Transform) else []

    def _branch(self, op: IfOp) -> Sequence[Val]:
        (then, otherwise), condition = (region.block for region in op.regions), self.values[op.operands[0]]
        return self._through(op, lambda run: self.builder.if_(condition, lambda: run(then), lambda: run(otherwise)))

    def _checkpoint(self, op: autodiff.CheckpointOp) -> Sequence[Val]:
        """It stays one, for the sake of a gradient around this."""
        body = lambda_of(op.closures[0]).body
        self.bind((inner, self.partials[x]) for inner, x in zip(body.args, op.arguments) if x in self.partials)
        return self._through(op, lambda run: autodiff.checkpoint(lambda_(self.builder, (), lambda: run(body)), ()))

    def _loop(self, op: Loop) -> Sequence[Val]:
        builder, count, sources = self.builder, len(op.initial), op.carried(op.body)
        carried, stacked = self.activity.among(sources), self.activity.among(op.stacks)
        self._settle_captures(op)
        initial, types = (
            [*self.operands(op)[op.bounds :], *self.send(op.initial, carried)],
            self._types(sources, carried),
        )

        def step(*arguments: Val) -> list[Val]:
            self.receive(sources, carried, arguments[len(op.body.args) :])
            following = self.block(op.body, arguments[: len(op.body.args)])
            tangents = self.send(yielded(op.body), carried)
            return [*following[:count], *tangents, *following[count:], *self.send(op.rows, stacked)]

        if isinstance(op, ForOp):
            start, stop, *_ = self.operands(op)
            results = builder.for_(start, stop, step, initial, types)
        else:
            results = builder.while_(
                lambda *xs: self.plain.block(op.regions[0].block, xs[:count])[0], step, initial, types
            )
        stacks = results[len(initial) :]
        self.receive(op.results, carried, results[count : len(initial)])
        self.bind(zip((op.stacks[i] for i in stacked), map(_stacked, pairs(stacks[len(op.stacks) :]))))
        return [*results[:count], *stacks[: len(op.stacks)]]

    def _call(self, op: func.CallOp) -> Sequence[Val]:
        """The callee gets a copy that also takes and gives tangents, one for each pattern of activity."""
        program, pattern = self.program, self.activity.pattern(op)
        shadows = [self.shadows] if pattern.memory and self.shadows is not None else []
        takes = [*self._types(op.operands, pattern.inputs), *(table.type for table in shadows)]
        type = FunctionType.from_lists(takes, self._types(op.results, pattern.outputs))
        if pattern not in program.pushed:
            name = program.pushed[pattern] = program.symbols.reserve(f"{pattern.function.sym_name.data}_tangent")
            program.undefined.append(lambda: _define(program, pattern, name, type))
        arguments = [*self.operands(op), *self.send(op.operands, pattern.inputs), *shadows]
        results = call(self.builder, program.pushed[pattern], type, arguments)
        self.receive(op.results, pattern.outputs, results[len(op.results) :])
        return results[: len(op.results)]

    def _custom(self, op: autodiff.CustomVjpOp) -> Sequence[Val]:
        """The backward rule is linear in the cotangents, and its transpose is the forward rule."""
        _, forward, backward = map(lambda_of, op.closures)
        symbols, boundary, count = self.program.symbols, self.program.boundary, len(op.results)
        inputs, outputs = self.activity.of_custom_rule(op), autodiff.with_floats(op.result_types, symbols.ops)
        computed = self.plain.block(forward.body, self._arguments(op))
        given = {n: self.partials[x] for n, i in enumerate(inputs) if (x := op.arguments[i]) in self.partials}

        def rule(seeds: Sequence[Val]) -> list[Val]:
            gradients = self.plain.block(backward.body, [*computed[count:], *seeds])
            return [gradients[n] for n in given]

        if given:
            tangents = [boundary.gradient(self._arguments(op)[inputs[n]], t.cleaned().value) for n, t in given.items()]
            values = transposed(rule, [computed[i] for i in outputs], tangents, symbols)
            found = (
                present_with(list(given.values()), boundary.cotangent(t, computed[i])) for i, t in zip(outputs, values)
            )
            self.bind(zip((op.results[i] for i in outputs), found))
        return computed[:count]

    def _data(self, op: PackOp | UnpackOp) -> Sequence[Val]:
        tangents, results = self.tangents, self.plain.rebuild(op)
        if isinstance(op, PackOp):
            fields = [self.dense(field) for field in op.operands if tangents.has(field.type)]
            self.bind([(op.results[0], Partial(tangents.pack(self.builder, op.sum_type, op.variant, fields)))])
        elif op.operands[0] in self.partials:
            floats = {field: x for field, x in zip(op.results, results) if tangents.has(field.type)}
            self.bind(zip(floats, tangents.unpack(self.partials[op.operands[0]].value, op.variant, [*floats.values()])))
        return results

    def _reference(self, op: RefCreateOp | RefReadOp | RefWriteOp) -> Sequence[Val]:
        """The tangent of what a cell holds is in its shadow."""
        assert self.shadows is not None
        results, content = self.plain.rebuild(op), op.results[0] if isinstance(op, RefReadOp) else op.operands[-1]
        ref = results[0] if isinstance(op, RefCreateOp) else self.values[op.operands[0]]
        zero = self.tangents.compact_zero(self.builder, content.type)
        cell = autodiff.shadow(self.shadows, ref, zero)
        if isinstance(op, RefReadOp):
            self.bind([(content, Partial(self.tangents.expanded(ref_read(cell), results[0])))])
        else:
            ref_write(cell, self.partials[content].cleaned().value if content in self.partials else zero)
        return results


def _stacked(rows: Parcel) -> Partial:
    value, flags = rows
    return Partial(value).where(Condition(tsr.spread(flags, [0], value.shape)))


def _define(program: Differentiation, pattern: Pattern, name: str, type: FunctionType) -> None:
    body = pattern.function.body.block

    def function(builder: Builder, *arguments: Val) -> list[Val]:
        activity = program.activity(body, pattern.inputs, pattern.outputs, pattern.memory)
        table = arguments[-1] if pattern.memory else autodiff.shadows(builder) if activity.memory else None
        pusher = _Pusher(builder, {}, program, activity, table)
        pusher.receive(body.args, pattern.inputs, arguments[len(body.args) :])
        return [*pusher.block(body, arguments[: len(body.args)]), *pusher.send(yielded(body), pattern.outputs)]

    program.symbols.define_function(name, type, pattern.function.location, function)
