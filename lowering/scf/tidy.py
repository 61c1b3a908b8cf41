"""The last touches for a reader."""

from __future__ import annotations

from xdsl.dialects import arith, func, scf
from xdsl.dialects.builtin import FloatAttr, IndexType, IntegerAttr, i1
from xdsl.ir import Operation

_WITHOUT_EFFECTS = ("arith.", "math.", "memref.dim", "memref.load", "memref.view", "memref.get_global")


def tidy(function: func.FuncOp) -> None:
    """Drops unused arithmetic and empty `else` arms, and gathers the constants at the top under MLIR's own names."""
    for op in list(function.body.walk(reverse=True)):
        if op.name.startswith(_WITHOUT_EFFECTS) and op.results[0].first_use is None:
            op.detach()
            op.erase()
        elif isinstance(op, scf.IfOp) and not op.results and len(op.false_region.block.ops) == 1:
            op.false_region.erase_block(0)
    block = function.body.block
    for constant in reversed([op for op in block.ops if isinstance(op, arith.ConstantOp)]):
        constant.result.name_hint = _name(constant)
        if (first := block.first_op) is not None and first is not constant:
            block.insert_op_before(block.detach_op(constant), first)


def _name(constant: Operation) -> str:
    value = constant.properties["value"]
    if isinstance(value, IntegerAttr):
        if value.type == i1:
            return "true" if value.value.data else "false"
        return f"c{value.value.data}" + ("" if isinstance(value.type, IndexType) else f"_{value.type}")
    assert isinstance(value, FloatAttr)
    return "zero" if value.value.data == 0 else "one" if value.value.data == 1 else "cst"
