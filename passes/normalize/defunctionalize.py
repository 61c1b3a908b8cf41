"""Closures as data: a lambda becomes a function and a `pack` of its captures, and `apply` a switch over those."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import func
from xdsl.dialects.builtin import FunctionType, ModuleOp, StringAttr, UnitAttr
from xdsl.ir import Attribute, Block, Operation, Region
from xdsl.passes import ModulePass

from ...dialects import tensor as tsr
from ...dialects.autodiff import Transform
from ...dialects.core.builder import Builder, Expand
from ...dialects.core.errors import BadValue
from ...dialects.core.value import Val
from ...dialects.core.verify import symbols_of
from ...dialects.graph import data
from ...dialects.graph.functions import ApplyOp, LambdaOp, call, function_type
from ..rewriting.call_graph import DISPATCH, fresh_name, functions_of, is_closure_pack
from ..rewriting.lifting import close, replace
from .partial_evaluate import partial_evaluate, public_names
from .specialize import specialize


@dataclass(frozen=True)
class Defunctionalize(ModulePass):
    """Evaluates partially, then turns the closures that remain into data and their applications into direct calls."""

    name = "defunctionalize"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        specialize(op)
        defunctionalize(op, partial_evaluate(op, public_names(op), Expand.NONE))


def defunctionalize(module: ModuleOp, functions: Iterable[func.FuncOp]) -> None:
    """Takes functions that the partial evaluator built. The lambdas of transforms stay where they are.

    Every dispatch function of the module is written anew, so it may be run again once there are more lambdas.
    """
    taken = set(symbols_of(module))
    dispatchers = {f.function_type.inputs.data[0]: f for f in functions_of(module).values() if DISPATCH in f.attributes}

    def declare(stem: str, type: FunctionType, body: Block, origin: Operation) -> func.FuncOp:
        function = func.FuncOp(fresh_name(stem, taken), type, Region(body), StringAttr("private"))
        function.location = origin.location
        taken.add(function.sym_name.data)
        module.body.block.add_op(function)
        return function

    for function in functions:
        for op in [op for op in function.walk(region_first=True) if type(op) in (LambdaOp, ApplyOp)]:
            if isinstance(op, ApplyOp):
                if (closure := op.operand_types[0]) not in dispatchers:
                    signature = FunctionType.from_lists(op.operand_types, op.result_types)
                    dispatchers[closure] = declare("apply", signature, Block(), op)
                    dispatchers[closure].attributes[DISPATCH] = UnitAttr()
                replace(op, func.CallOp(dispatchers[closure].sym_name.data, op.operands, op.result_types))
            elif isinstance(op, LambdaOp) and not _belongs_to_transform(op):
                captures, body = close(op)
                signature = FunctionType.from_lists(body.arg_types, op.type.outputs.data)
                lifted = declare(f"{function.sym_name.data}.lambda", signature, body, op)
                attributes = data.PackOp.encode_settings(variant=lifted.sym_name.data)
                replace(op, data.PackOp.create(operands=captures, result_types=[op.type], attributes=attributes))

    variants: dict[Attribute, data.Constructors] = {closure: {} for closure in dispatchers}
    for op in module.walk() if dispatchers else ():
        if isinstance(op, data.PackOp) and is_closure_pack(op) and op.sum_type in variants:
            variants[op.sum_type][op.variant] = list(op.fields)
    for closure, dispatcher in dispatchers.items():
        _write_dispatch(dispatcher, variants[closure])


def _belongs_to_transform(op: LambdaOp) -> bool:
    return any(isinstance(use.operation, Transform) for use in op.results[0].uses)


def _write_dispatch(function: func.FuncOp, variants: data.Constructors) -> None:
    builder = Builder(Block())
    builder.location = function.location
    closure, *arguments = [builder.argument(type) for type in function.function_type.inputs]
    type = function_type(closure.type)

    def arm(variant: str) -> Sequence[Val]:
        captures = variants[variant]
        lifted = FunctionType.from_lists([*captures, *type.inputs], type.outputs.data)
        return call(builder, variant, lifted, [*data.unpack(closure, variant, captures), *arguments])

    def fail() -> Sequence[Val]:
        tsr.check_later(builder.constant(False), "this closure was made outside the program", [], BadValue)
        return call(builder, function.sym_name.data, function.function_type, [closure, *arguments])  # never reached

    results = data.switch(closure, list(variants), arm) if variants else fail()
    builder.insert(func.ReturnOp(*(result.ssa for result in results)))
    function.body.detach_block(function.body.block)
    function.body.add_block(builder.block)
