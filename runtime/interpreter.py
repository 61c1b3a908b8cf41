"""The NumPy interpreter, which is the oracle for compiled code."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation, SSAValue

from ..dialects import tensor as tsr
from ..dialects.base import Operator, Primitive
from ..dialects.builder import Builder
from ..dialects.control import IfOp, WhileOp
from ..dialects.errors import KINDS, Unsupported, named
from ..dialects.types import layout_of

Frame = dict[SSAValue, Any]


class Interpreter:
    def __init__(self, module: ModuleOp) -> None:
        self.functions = {op.sym_name.data: op for op in module.ops if isinstance(op, func.FuncOp)}
        self._recipes: dict[Operation, Block] = {}

    def call(self, name: str, arguments: Sequence[Any]) -> list[Any]:
        with np.errstate(all="ignore"):
            return self.run(self.functions[name].body.block, arguments, {})

    def run(self, block: Block, arguments: Sequence[Any], frame: Frame, expanded: bool = False) -> list[Any]:
        frame.update(zip(block.args, arguments))
        *body, terminator = block.ops
        for op in body:
            frame.update(zip(op.results, self.execute(op, [frame[x] for x in op.operands], frame, expanded)))
        return [frame[x] for x in terminator.operands]

    def execute(self, op: Operation, operands: list[Any], frame: Frame, expanded: bool) -> Sequence[Any]:
        match op:
            case Primitive() if expanded:
                return [np.asarray(op.evaluate(*operands), layout_of(op.results[0].type)[1])]
            case Operator():
                return self.run(self.recipe(op), operands, {}, expanded=True)
            case tsr.ConstantOp():
                return [op.array]
            case tsr.CheckOp():
                if not operands[0]:
                    raise KINDS[op.error](tsr.fill_in(op.message, operands[1:])).at(op.location)
                return []
            case IfOp():
                return self.run(op.regions[0 if operands[0] else 1].block, (), frame, expanded)
            case WhileOp():
                while self.run(op.test, operands, frame, expanded)[0]:
                    operands = self.run(op.body, operands, frame, expanded)
                return operands
            case func.CallOp():
                return self.call(op.callee.string_value(), operands)
        raise Unsupported("the interpreter cannot run this operation").at(named(op.location, op.name))

    def recipe(self, op: Operator) -> Block:
        """The operator as primitives and the checks that guard them."""
        if op not in self._recipes:
            builder = Builder()
            builder.location = op.location
            builder.yield_(builder.apply(op, [builder.argument(type) for type in op.operand_types]), op.result_types)
            self._recipes[op] = builder.block
        return self._recipes[op]
