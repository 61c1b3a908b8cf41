"""Rebuilds functions that hold upstream operations, by looking up the meaning of each."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from xdsl.dialects import func
from xdsl.dialects.builtin import FunctionType, StringAttr, TensorType
from xdsl.ir import Attribute, Block, Operation
from xdsl.traits import IsTerminator

from ...dialects import tensor as tsr
from ...dialects.core.builder import Builder, Expand
from ...dialects.core.errors import BadType, BadValue, Error, Unsupported, named
from ...dialects.core.operators import Op
from ...dialects.core.types import BOOL
from ...dialects.core.value import Val
from ..rewriting.rebuild import Rebuilder
from . import affine, control, linalg, scalars, stablehlo, tensors  # noqa: F401 - they fill the table
from .elements import Holder, as_tensor_type
from .site import MEANINGS, POINTWISE, Site


class Importer(Rebuilder):
    def __init__(self, bodies: Mapping[str, Block]) -> None:
        super().__init__(Builder(expand=Expand.NONE))
        self.bodies = bodies
        """Those of the module's functions, as they were before any was imported."""
        self.loop_index: Callable[[int], Val] | None = None
        self._is_widened = False
        self._entry: Block | None = None

    def function(self, function: func.FuncOp) -> None:
        old, is_public = function.function_type, function.sym_visibility != StringAttr("private")
        try:
            if not function.body.blocks:
                raise Unsupported(f"@{function.sym_name.data} has no body")
            function.function_type = FunctionType.from_lists(_converted(old.inputs.data), _converted(old.outputs.data))
        except Error as error:
            raise error.at(named(function.location, function.name)) from None
        self._entry = function.body.block if is_public else None
        super().function(function)

    def block(self, block: Block, arguments: Sequence[Val] = ()) -> list[Val]:
        if len(arguments) != len(block.args):
            raise BadType(f"its region must take {len(arguments)} arguments, not {len(block.args)}")
        for i, holder in _holders(block.arg_types if block is self._entry else ()).items():
            if holder.dtype != BOOL and holder.spare_bits:
                fits = tsr.eq(holder.wrap(arguments[i]), arguments[i]).min()
                tsr.require(fits, "argument {} does not fit in {}", i, block.arg_types[i])
        return super().block(block, arguments)

    def copy(self, op: Operation, operands: Sequence[Val]) -> Sequence[Val]:
        if isinstance(op, Op):
            return super().copy(op, operands)
        try:
            results, types = self._translate(op, operands), _converted(op.result_types)
            if len(results) != len(types):
                raise BadType(f"it gives {len(results)} values, but declares {len(types)}")
            return results if self._is_widened else list(map(self.builder.refine, results, types))
        except Error as error:
            raise error.at(named(op.location, op.name)) from None
        except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError) as error:
            # Nothing has verified most of these operations, so their parts may be missing or at odds.
            raise BadValue(f"this operation is malformed: {error}").at(named(op.location, op.name)) from error

    def _translate(self, op: Operation, operands: Sequence[Val]) -> Sequence[Val]:
        if isinstance(op, func.CallOp) and self._is_widened:
            return self.block(self.bodies[op.callee.string_value()], operands)
        if isinstance(op, func.CallOp | func.ReturnOp):
            given = [
                self.builder.coerce(value, type).ssa for value, type in zip(operands, _converted(op.operand_types))
            ]
            results = _converted(op.result_types)
            return self.builder.insert(op.create(operands=given, result_types=results, properties=op.properties))
        if self._is_widened and _keeps_a_scalar(op):
            return operands
        if op.name not in MEANINGS:
            raise Unsupported("this operation cannot be imported")
        results = MEANINGS[op.name](Site(op, self), *operands)
        return [results] if isinstance(results, Val) else results

    def is_pointwise(self, block: Block, callers: Sequence[str] = ()) -> bool:
        """Whether a body on scalars can be built once for whole tensors of them."""

        def is_so(op: Operation) -> bool:
            if isinstance(op, func.CallOp):
                name = op.callee.string_value()
                return (
                    name in self.bodies
                    and name not in callers
                    and self.is_pointwise(self.bodies[name], [*callers, name])
                )
            on_scalars = all(not isinstance(type, TensorType) or not type.get_shape() for type in op.result_types)
            return (op.name in POINTWISE and on_scalars) or op.name == "arith.constant" or _keeps_a_scalar(op)

        return all(op.has_trait(IsTerminator) or is_so(op) for op in block.ops)

    def widened(self, block: Block, arguments: Sequence[Val]) -> list[Val]:
        """Builds such a body on tensors of one shape. What does not depend on them stays a scalar."""
        outer, self._is_widened = self._is_widened, True
        results = self.block(block, arguments)
        self._is_widened = outer
        return results


def _keeps_a_scalar(op: Operation) -> bool:
    return op.name in ("stablehlo.broadcast_in_dim", "stablehlo.reshape") and op.operand_types == op.result_types


def _converted(types: Sequence[Attribute]) -> list[Attribute]:
    return [as_tensor_type(type) for type in types]


def _holders(types: Sequence[Attribute]) -> dict[int, Holder]:
    """For those of the types that are imported as another, by position."""
    return {i: Holder.of(type) for i, type in enumerate(types) if as_tensor_type(type) != type}
