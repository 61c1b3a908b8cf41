"""Rewrites a function for a batch. What is the same in every lane is still computed once.

An operation without a rule, and control flow on which the lanes disagree, runs in a loop over the lanes, so no lane
ever runs code that is not its own. If its results cannot be stacked, being data or of differing shapes, the loop
moves out to the enclosing operation, and in the end to the whole function.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from xdsl.dialects import func
from xdsl.dialects.builtin import TensorType
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ....dialects import autodiff
from ....dialects import tensor as tsr
from ....dialects.autodiff import BatchedRuleOp, CheckpointOp, CustomVjpOp, Transform, VmapOp, stop_gradient
from ....dialects.core.builder import Body, Builder, recipe
from ....dialects.core.errors import KINDS, Error
from ....dialects.core.lanes import Lanes
from ....dialects.core.operators import Composite, Operator
from ....dialects.core.types import estimate, is_dynamic, is_float_tensor, layout_of
from ....dialects.core.value import Extent, Val
from ....dialects.graph.control import IfOp, yielded
from ....dialects.graph.functions import LambdaOp, free_values, lambda_
from ....dialects.graph.loops import ForOp, Loop, stacked_type
from ....dialects.tensor.affine import DYNAMIC
from ....dialects.tensor.kernel import ContiguousOp
from ...rewriting.rebuild import Rebuilder
from ...rewriting.symbols import SymbolTable
from ..questions import lambda_of, uses_references

FEW_LANES, LONG_ROW = 8, 64


class NoRule(Exception):
    """The operation has to run lane by lane. This never leaves the pass."""


def with_size(x: Val, size: Extent) -> Val:
    return tsr.with_shape(x, (size, *x.shape[1:]))


def _volume(x: SSAValue) -> int:
    return estimate(*layout_of(x.type)[0])


def _with_lanes_last(x: Val) -> Val:
    """The same tensor, as a view of one that is stored so."""
    return tsr.move_axis(ContiguousOp.of()(tsr.move_axis(x, 0, -1)), -1, 0)


def vectorize(symbols: SymbolTable, outer: Rebuilder, op: VmapOp) -> list[Val]:
    """Builds the operation's results where `outer` stands."""
    builder, closure, mapped = outer.builder, lambda_of(op.closures[0]), op.positions(symbols.ops)
    given = [outer.values[x] for x in op.arguments]
    size = given[mapped[0]].shape[0]
    for i in mapped:
        (size,) = tsr.same_shape([size], given[i].shape[:1], "the mapped axes have the extents {} and {}")
    arguments = [Lanes(with_size(x, size), True) if i in mapped else Lanes(x, False) for i, x in enumerate(given)]
    if not uses_references(closure, symbols):  # lanes must see each other's writes in order
        try:
            return [y.stacked(size) for y in Batcher(builder, symbols, size, outer.values).run(closure.body, arguments)]
        except NoRule:
            pass

    def one(lane: Val) -> list[Val]:
        return outer.block(closure.body, [x.at(lane) for x in arguments])

    return _lane_by_lane(builder, size, closure.type.outputs.data, one)


def _lane_by_lane(builder: Builder, size: Extent, types: Sequence[Attribute], body: Body) -> list[Val]:
    return builder.for_(0, size, lambda lane: list(map(builder.refine, body(lane), types)), [])


def closures_of(op: Operation) -> list[Operation]:
    return [lambda_of(closure) for closure in op.closures] if isinstance(op, Transform) else []


def _inputs(op: Operation) -> list[SSAValue]:
    """All that the operation reads from outside itself and its lambdas."""
    direct = op.arguments if isinstance(op, Transform) else op.operands
    return [*direct, *(x for part in (op, *closures_of(op)) if part.regions for x in free_values(part))]


class Batcher(Rebuilder):
    def __init__(self, builder: Builder, symbols: SymbolTable, size: Extent, values: dict[SSAValue, Val]) -> None:
        super().__init__(builder)
        self.symbols, self.size, self.values = symbols, size, values
        self.batched: set[SSAValue] = set()
        self.is_picking = False

    def run(self, body: Block, arguments: Sequence[Lanes]) -> list[Lanes]:
        self.batched.update(source for source, x in zip(body.args, arguments) if x.batched)
        self._propagate(body)
        self.block(body, [x.value for x in arguments])
        return self.lanes(yielded(body))

    def lanes(self, values: Iterable[SSAValue]) -> list[Lanes]:
        return [Lanes(self.values[x], x in self.batched) for x in values]

    def mark(self, values: Iterable[SSAValue]) -> None:
        self.batched.update(values)

    def _propagate(self, block: Block) -> None:
        """Finds the values that may differ between lanes."""
        batched = self.batched

        def follow(sources: Sequence[SSAValue], *targets: Sequence[SSAValue]) -> None:
            self.mark(target[i] for i, x in enumerate(sources) if x in batched for target in targets)

        for op in block.ops:
            if isinstance(op, IfOp):
                for region in op.regions:
                    self._propagate(region.block)
                    follow(yielded(region.block), op.results)
            elif isinstance(op, Loop):
                count = -1
                while count != (count := len(batched)):
                    follow(op.initial, op.results)
                    follow(yielded(op.body), op.results)
                    for region in op.regions:
                        follow(op.results[: len(op.initial)], op.carried(region.block))
                        self._propagate(region.block)
            if not isinstance(op, tsr.DimOp | LambdaOp) and not batched.isdisjoint(self._deciding(op)):
                self.mark(op.results)

    @staticmethod
    def _deciding(op: Operation) -> Sequence[SSAValue]:
        """The values of which any one, if batched, makes all results batched."""
        return op.deciding if isinstance(op, Loop) else op.operands if isinstance(op, IfOp) else _inputs(op)

    def rebuild(self, op: Operation) -> Sequence[Val]:
        if isinstance(op, LambdaOp):
            return [Val(self.builder, op.results[0])]  # copied with its one user
        if self.batched.isdisjoint(_inputs(op)):
            return self._copied(op, {})
        try:
            return self._batched(op)
        except NoRule:
            if not self._can_stack(op):
                raise
        inputs = dict(zip(_inputs(op), self.lanes(_inputs(op))))

        def one(lane: Val) -> Sequence[Val]:
            return self._copied(op, {source: x.at(lane) for source, x in inputs.items()})

        return _lane_by_lane(self.builder, self.size, op.result_types, one)

    def _copied(self, op: Operation, replaced: dict[SSAValue, Val]) -> Sequence[Val]:
        plain = Rebuilder(self.builder)
        plain.values = {x: self.values[x] for x in _inputs(op)} | replaced
        for closure in closures_of(op):
            plain.values[closure.results[0]] = plain.rebuild(closure)[0]
        return plain.rebuild(op)

    def _can_stack(self, op: Operation) -> bool:
        """Whether the results are tensors, each certain to have one shape in all lanes."""
        if not all(isinstance(y.type, TensorType) and y in self.batched for y in op.results):
            return False
        if isinstance(op, Operator) and all(is_float_tensor(x.type) for x in self.batched & {*op.operands}):
            return True
        return not any(map(is_dynamic, op.result_types))

    def _batched(self, op: Operation) -> Sequence[Val]:
        match op:
            case tsr.DimOp():
                return [self.builder.scalar(self.lanes(op.operands)[0].shape[op.axis])]
            case Operator():
                return self._operator(op)
            case tsr.CheckOp():
                return self._check(op)
            case IfOp():
                return self._select(op) if op.operands[0] in self.batched else self._branch(op)
            case Loop() if self.batched.isdisjoint(op.deciding):
                return self._loop(op)
            case func.CallOp() if self._can_inline(op):
                callee = Batcher(self.builder, self.symbols, self.size, {})
                results = callee.run(self.symbols.callee(op).body.block, self.lanes(op.operands))
                return self._as_for(op.results, results)
            case CheckpointOp():
                closure = self._closure(op, 0, self.lanes(op.arguments))[0]
                return self._sized(op.results, autodiff.checkpoint(closure, [self.values[x] for x in op.arguments]))
            case CustomVjpOp():
                return self._custom(op)
        raise NoRule

    def _operator(self, op: Operator) -> Sequence[Val]:
        operands = self.lanes(op.operands)
        try:
            if (results := op.prototype.batch(self.size, *operands)) is not None:
                return [results] if isinstance(results, Val) else results
            if isinstance(op, Composite):
                return self._expansion(op, operands)
        except Error:  # it fails if it is reached, and a plain copy says so in the terms of one lane
            pass
        raise NoRule

    def _expansion(self, op: Composite, operands: Sequence[Lanes]) -> list[Val]:
        """The values are those of the batched expansion, and the gradient is still the operator's."""
        block, results = recipe(op, op.operand_types)
        results[0].builder.yield_(results)
        values = [stop_gradient(y.stacked(self.size)) for y in self.run(block, operands)]
        rule = BatchedRuleOp.around(op, [i for i, x in enumerate(operands) if x.batched])
        return self.builder.apply(rule, [*(x.value for x in operands), *values])

    def _as_for(self, targets: Sequence[SSAValue], values: Sequence[Lanes]) -> list[Val]:
        """The values, each with a batch axis if its target has one."""
        if not all(isinstance(x.type, TensorType) for x in targets if x in self.batched):
            raise NoRule
        return [x.stacked(self.size) if y in self.batched else x.value for y, x in zip(targets, values)]

    def _type_of(self, source: SSAValue) -> Attribute:
        size = self.size if isinstance(self.size, int) else None
        return stacked_type(source.type, size) if source in self.batched else source.type

    def _sized(self, sources: Sequence[SSAValue], values: Sequence[Val]) -> list[Val]:
        return [with_size(x, self.size) if y in self.batched else x for y, x in zip(sources, values)]

    def _check(self, op: tsr.CheckOp) -> list[Val]:
        self._check_lanes(op, *self.lanes(op.operands))
        return []

    def _check_lanes(self, op: tsr.CheckOp, *operands: Lanes) -> None:
        """Reports the first lane that fails."""
        holds, *values = (x.stacked(self.size) for x in operands)
        lane = tsr.iota(self.builder, [self.size])
        first = tsr.eq(lane, tsr.select(holds, self.size, lane).min())
        tsr.check_later(holds.min(), op.message, [tsr.select(first, x, 0).sum() for x in values], KINDS[op.error])

    def _branch(self, op: IfOp) -> list[Val]:
        def arm(block: Block) -> list[Val]:
            self.block(block)
            return self._stored(op.results, self._as_for(op.results, self.lanes(yielded(block))))

        then, otherwise = (region.block for region in op.regions)
        results = self.builder.if_(self.values[op.operands[0]], lambda: arm(then), lambda: arm(otherwise))
        return self._loaded(op.results, results)

    def _select(self, op: IfOp) -> list[Val]:
        """Arms that are only arithmetic cannot fail, and are faster run for all lanes at once."""
        arithmetic = (tsr.Elementwise, tsr.ConstantOp)
        if not all(isinstance(x, arithmetic) or not x.next_op for region in op.regions for x in region.block.ops):
            raise NoRule
        if not all(isinstance(x.type, TensorType) for x in free_values(op)) or any(map(is_dynamic, op.result_types)):
            raise NoRule
        (mask,), (then, otherwise) = self.lanes(op.operands), (self.run(region.block, []) for region in op.regions)
        return [
            tsr.select(mask.aligned(len(a.shape)), a.stacked(self.size), b.stacked(self.size))
            for a, b in zip(then, otherwise)
        ]

    def _loop(self, op: Loop) -> list[Val]:
        builder, count, was_picking = self.builder, len(op.initial), self.is_picking
        picks = 0 if was_picking else self._picks(op)
        sources, self.is_picking = op.results[:count], was_picking or picks > 0

        def step(*arguments: Val) -> list[Val]:
            counter, carried = arguments[: bool(op.bounds)], arguments[bool(op.bounds) :]
            self.block(op.body, [*counter, *self._loaded(sources, carried)])
            return self._stored(sources, self._as_for(op.results, self.lanes(yielded(op.body))))

        def test(*carried: Val) -> Val:
            return self.block(op.regions[0].block, self._loaded(sources, carried))[0]

        captured = {x: self.values[x] for x in free_values(op) if self._is_turned(x) and _volume(x) <= picks}
        try:
            self.values.update({x: _with_lanes_last(value) for x, value in captured.items()})
            initial = self._stored(sources, self._as_for(sources, self.lanes(op.initial)))
            types = [x.type if self._is_turned(y) else self._type_of(y) for y, x in zip(sources, initial)]
            if isinstance(op, ForOp):
                start, stop = (self.values[x] for x in op.deciding)
                results = builder.for_(start, stop, step, initial, types if op.resizing else None)
            else:
                results = builder.while_(test, step, initial, types)
            carried = self._loaded(sources, results)
        finally:
            self.values.update(captured)
            self.is_picking = was_picking
        # A stack has its trips first, and must have its lanes first.
        stacks = [tsr.move_axis(x, 1, 0) if y in self.batched else x for y, x in zip(op.stacks, results[count:])]
        return [*carried, *self._sized(op.stacks, stacks)]

    def _picks(self, op: Operation) -> int:
        """About how many elements it picks out of a lane's arrays, at positions that vary."""
        if isinstance(op, tsr.Indexed):
            is_pick = op.operands[0] in self.batched and any(row[0] == DYNAMIC for row in op.index)
            return is_pick * _volume(op.results[0] if isinstance(op, tsr.ViewOp) else op.operands[1])
        repeats = estimate(op.trips) if isinstance(op, Loop) else 1
        return repeats * sum(self._picks(inner) for region in op.regions for inner in region.block.ops)

    def _is_turned(self, source: SSAValue) -> bool:
        """Whether it is stored with the lanes last, as short rows are in a loop that picks elements out of arrays."""
        if not (self.is_picking and source in self.batched and isinstance(source.type, TensorType)):
            return False
        shape = layout_of(source.type)[0]
        return (
            None not in shape and len(shape) > 0 and estimate(shape[-1]) < LONG_ROW and estimate(self.size) >= FEW_LANES
        )

    def _stored(self, sources: Sequence[SSAValue], values: Sequence[Val]) -> list[Val]:
        """As they enter or leave a block."""
        return [
            *(tsr.move_axis(x, 0, -1) if self._is_turned(y) else x for y, x in zip(sources, values)),
            *values[len(sources) :],
        ]

    def _loaded(self, sources: Sequence[SSAValue], values: Sequence[Val]) -> list[Val]:
        return self._sized(
            sources, [tsr.move_axis(x, -1, 0) if self._is_turned(y) else x for y, x in zip(sources, values)]
        )

    def _can_inline(self, op: func.CallOp) -> bool:
        callee = self.symbols.callee(op)
        calls = (inner for inner in self.symbols.reached(callee) if isinstance(inner, func.CallOp))
        return all(call.callee != op.callee for call in calls)

    def _closure(self, op: Transform, number: int, arguments: Sequence[Lanes]) -> tuple[Val, list[Lanes]]:
        """A batched copy of one of the operation's closures, and what it gives after the operation's results."""
        more: list[Lanes] = []

        def body(*values: Val) -> list[Val]:
            given = self.run(lambda_of(op.closures[number]).body, self._as_lanes(values, arguments))
            more.extend(given[len(op.results) :])
            results = map(self.builder.coerce, self._as_for(op.results, given), map(self._type_of, op.results))
            return [*results, *(x.value for x in more)]

        return lambda_(self.builder, [x.value.type for x in arguments], body), more

    def _as_lanes(self, values: Sequence[Val], like: Sequence[Lanes]) -> list[Lanes]:
        return [Lanes(with_size(x, self.size) if batched else x, batched) for x, (_, batched) in zip(values, like)]

    def _custom(self, op: CustomVjpOp) -> list[Val]:
        """All three functions are batched. What the lanes share gets the sum of their gradients."""
        if not all(isinstance(x.type, TensorType) for x in (*op.arguments, *op.results)):
            raise NoRule
        arguments = self.lanes(op.arguments)
        (primal, _), (forward, residuals) = (self._closure(op, number, arguments) for number in (0, 1))
        floats = [x for x in arguments if is_float_tensor(x.value.type)]

        def backward(*values: Val) -> list[Val]:
            seeds = [Lanes(with_size(g, self.size), True) for g in values[len(residuals) :]]
            gradients = self.run(lambda_of(op.closures[2]).body, [*self._as_lanes(values, residuals), *seeds])
            return [
                g.stacked(self.size) if x.batched else g.stacked(self.size).sum(0) for g, x in zip(gradients, floats)
            ]

        takes = [*(x.value.type for x in residuals), *filter(is_float_tensor, map(self._type_of, op.results))]
        rule = lambda_(self.builder, takes, backward, [x.value.type for x in floats])
        return self._sized(op.results, autodiff.custom_vjp(primal, forward, rule, [x.value for x in arguments]))
