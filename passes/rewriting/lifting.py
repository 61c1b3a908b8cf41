"""From a lambda to the body of a function."""

from __future__ import annotations

from collections.abc import Mapping

from xdsl.dialects import func
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import Rewriter

from ...dialects import tensor as tsr
from ...dialects.graph.functions import LambdaOp, free_values


def replace(old: Operation, new: Operation) -> None:
    new.location = old.location
    Rewriter.replace_op(old, new)


def copy_constants_into(op: Operation) -> None:
    """So that the body of a function or a lambda does not capture them."""
    body = op.regions[0].block
    copies = {x: x.owner.clone() for x in free_values(op) if isinstance(x.owner, tsr.ConstantOp)}
    _substitute(body, {x: copy.results[0] for x, copy in copies.items()})
    assert body.first_op is not None
    body.insert_ops_before([*copies.values()][::-1], body.first_op)


def _substitute(body: Block, inner: Mapping[SSAValue, SSAValue]) -> None:
    for user in body.walk():
        if any(operand in inner for operand in user.operands):
            user.operands = [inner.get(operand, operand) for operand in user.operands]


def close(op: LambdaOp) -> tuple[list[SSAValue], Block]:
    """Takes the body out of a lambda, as that of a function with the captures first. Constants are copied in."""
    copy_constants_into(op)
    body, captures = op.body, free_values(op)
    assert body.last_op is not None
    _substitute(body, {value: body.insert_arg(value.type, i) for i, value in enumerate(captures)})
    replace(body.last_op, func.ReturnOp(*body.last_op.operands))
    return captures, op.regions[0].detach_block(body)
