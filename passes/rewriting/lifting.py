"""From a lambda to the body of a function."""

from __future__ import annotations

from xdsl.dialects import func
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import Rewriter

from ...dialects import tensor as tsr
from ...dialects.graph.functions import LambdaOp, free_values


def replace(old: Operation, new: Operation) -> None:
    new.location = old.location
    Rewriter.replace_op(old, new)


def close(op: LambdaOp) -> tuple[list[SSAValue], Block]:
    """Takes the body out of a lambda, as that of a function with the captures first. Constants are copied in."""
    body, captures, inner = op.body, list[SSAValue](), dict[SSAValue, SSAValue]()
    assert body.first_op is not None and body.last_op is not None
    for value in free_values(op):
        if isinstance(value.owner, tsr.ConstantOp):
            body.insert_op_before(constant := value.owner.clone(), body.first_op)
            inner[value] = constant.results[0]
        else:
            inner[value] = body.insert_arg(value.type, len(captures))
            captures.append(value)
    for user in body.walk():
        if any(operand in inner for operand in user.operands):
            user.operands = [inner.get(operand, operand) for operand in user.operands]
    replace(body.last_op, func.ReturnOp(*body.last_op.operands))
    return captures, op.regions[0].detach_block(body)
