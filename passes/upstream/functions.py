"""Rebuilds a function that holds upstream operations, and gives the meaning of `scf`."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from xdsl.dialects import func, scf, tensor
from xdsl.dialects.builtin import FunctionType
from xdsl.dialects.linalg.ops import IndexOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from ...dialects import tensor as tsr
from ...dialects.core.builder import Builder, Expand, trip_count
from ...dialects.core.errors import BadType, Error, Unsupported, named
from ...dialects.core.operators import Op
from ...dialects.core.value import Val
from ...dialects.graph.control import CONDITION
from ..rewriting.rebuild import Rebuilder, placeholder
from .linalg import linalg_operation
from .scalars import as_tensor_type, pointwise
from .tensors import padded, tensor_operation


def _converted(types: Sequence[Attribute]) -> list[Attribute]:
    return [as_tensor_type(type) for type in types]


class Importer(Rebuilder):
    def __init__(self) -> None:
        super().__init__(Builder(expand=Expand.NONE))

    def function(self, function: func.FuncOp) -> None:
        try:
            if not function.body.blocks:
                raise Unsupported(f"@{function.sym_name.data} has no body")
            old = function.function_type
            function.function_type = FunctionType.from_lists(_converted(old.inputs.data), _converted(old.outputs.data))
        except Error as error:
            raise error.at(named(function.location, function.name)) from None
        super().function(function)

    def copy(self, op: Operation, operands: Sequence[Val]) -> Sequence[Val]:
        if isinstance(op, Op):
            return super().copy(op, operands)
        try:
            results, types = self.translate(op, operands), _converted(op.result_types)
            if results is None:
                raise Unsupported("this operation cannot be imported")
            if len(results) != len(types):
                raise BadType(f"it gives {len(results)} values, but declares {len(types)}")
            return [self.builder.refine(value, type) for value, type in zip(results, types)]
        except Error as error:
            raise error.at(named(op.location, op.name)) from None

    def translate(self, op: Operation, operands: Sequence[Val]) -> Sequence[Val] | None:
        builder = self.builder
        match op:
            case func.CallOp() | func.ReturnOp():
                given = [builder.coerce(value, type).ssa for value, type in zip(operands, _converted(op.operand_types))]
                results = _converted(op.result_types)
                return builder.insert(op.create(operands=given, result_types=results, properties=op.properties))
            case scf.IfOp():
                return builder.if_(operands[0], lambda: self.arm(op.true_region), lambda: self.arm(op.false_region))
            case scf.ExecuteRegionOp():
                return self.arm(op.region)
            case scf.IndexSwitchOp():
                return self.switch(operands[0], list(zip(op.cases.get_values(), op.case_regions)), op.default_region)
            case scf.ForOp():
                return self.for_(op, *operands)
            case scf.WhileOp():
                return self.while_(op, operands)
            case tensor.PadOp():
                corner = [builder.scalar(0)] * len(op.region.block.args)
                return [padded(op, operands, *self.block(op.region.block, corner))]
        if op.dialect_name() == "linalg":
            return linalg_operation(op, operands, self.body)
        result = (tensor_operation if op.dialect_name() == "tensor" else pointwise)(builder, op, operands)
        return None if result is None else [result]

    def arm(self, region: Region) -> list[Val]:
        if region.blocks and region.block.args:
            raise BadType("its regions take no arguments")
        return self.block(region.block) if region.blocks else []

    def switch(self, key: Val, cases: Sequence[tuple[int, Region]], default: Region) -> list[Val]:
        if not cases:
            return self.arm(default)
        (value, region), *rest = cases
        return self.builder.if_(tsr.eq(key, value), lambda: self.arm(region), lambda: self.switch(key, rest, default))

    def for_(self, op: scf.ForOp, start: Val, stop: Val, step: Val, *initial: Val) -> list[Val]:
        tsr.require(step > 0, "the step must be positive, not {}", step)

        def body(trip: Val, *carried: Val) -> list[Val]:
            return self.block(op.body.block, [start + trip.astype(start.dtype) * step, *carried])

        trips = (trip_count(start, stop) - 1) // tsr.extent(step) + 1
        return self.builder.for_(0, trips, body, initial, _converted(op.result_types))

    def while_(self, op: scf.WhileOp, initial: Sequence[Val]) -> Sequence[Val]:
        builder, before, after = self.builder, op.before_region.block, op.after_region.block
        test, types, results = before.last_op, _converted(op.operand_types), _converted(op.result_types)
        if not isinstance(test, scf.ConditionOp) or not isinstance(after.last_op, scf.YieldOp):
            raise BadType("its regions must end in scf.condition and scf.yield")
        takes = before.arg_types == op.operand_types == after.last_op.operand_types
        if not takes or not after.arg_types == op.result_types == test.args.types:
            raise BadType("the values that its regions take and give do not match")
        if tuple(test.args) == before.args:
            return builder.while_(
                lambda *carried: self.block(before, carried)[0],
                lambda *carried: self.block(after, carried),
                initial,
                types,
            )

        def step(_: Val, *carried: Val) -> list[Val]:
            """The first region computes more than the condition, so the loop also carries what it last gave."""
            state = carried[: len(types)]
            again, *given = self.block(before, state)
            return [again, *builder.if_(again, lambda: self.block(after, given), lambda: state), *given]

        first = [builder.constant(True), *initial, *(placeholder(builder, type) for type in results)]
        return builder.while_(lambda again, *_: again, step, first, [CONDITION, *types, *results])[1 + len(types) :]

    def body(
        self, block: Block, arguments: Sequence[Val], loop_index: Callable[[int], Val], wanted: Sequence[SSAValue]
    ) -> list[Val]:
        """Builds the scalar body of a `linalg` operation on tensors."""
        self.values.update(zip(block.args, arguments))
        for op in list(block.ops)[:-1]:
            if isinstance(op, IndexOp):
                result = loop_index(op.dim.value.data)
            elif any(type.name == "tensor" for type in op.result_types):
                result = None
            else:
                translate = tensor_operation if isinstance(op, tensor.ExtractOp) else pointwise
                result = translate(self.builder, op, self.operands(op))
            if result is None:
                raise Unsupported("this operation cannot be imported in the body of a linalg operation").at(
                    named(op.location, op.name)
                )
            self.values[op.results[0]] = result
        return [self.values[value] for value in wanted]
