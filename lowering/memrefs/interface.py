"""What the rest of the compiler must know of a module of memref functions."""

from __future__ import annotations

from collections import defaultdict

from xdsl.dialects import func
from xdsl.dialects.builtin import FunctionType, IndexType, MemRefType, ModuleOp, TensorType, i64
from xdsl.ir import Attribute, Operation, SSAValue

from ...dialects.core.operators import Op
from ...passes.rewriting.call_graph import functions_of

PLAIN = "pullback.plain"
"""Marks a result of `lower-to-scf` that happens to have only scalars, and would otherwise be imported."""
ERROR = "pullback.error"
"""On a `cf.assert`, the kind of error that it raises."""

VIEWS = tuple(
    f"memref.{name}"
    for name in ("subview", "view", "cast", "reinterpret_cast", "collapse_shape", "expand_shape", "assume_alignment")
)
"""The operations that give another memref for the memory of their first operand."""
_READERS = ("memref.load", "affine.load", "memref.dim", "memref.rank", "memref.dealloc")


def holds_memrefs(module: ModuleOp) -> bool:
    """Whether it is to be run as it stands, rather than imported as a tensor program. Our own loop code is not."""
    found = PLAIN in module.attributes
    for op in module.body.walk():
        if isinstance(op, Op) or "low.signature" in op.attributes:
            return False
        if isinstance(op, func.FuncOp):
            found |= any(isinstance(type, MemRefType) for type in (*op.function_type.inputs, *op.function_type.outputs))
        found |= op.name.startswith("memref.")
    return found


def has_variables(module: ModuleOp) -> bool:
    return any(op.name == "memref.global" and "constant" not in op.properties for op in module.ops)


def as_tensors(type: FunctionType) -> FunctionType:
    """The signature as Python sees it."""

    def as_tensor(type: Attribute) -> Attribute:
        element, shape = (type.element_type, type.get_shape()) if isinstance(type, MemRefType) else (type, ())
        return TensorType(i64 if isinstance(element, IndexType) else element, shape)

    return FunctionType.from_lists([*map(as_tensor, type.inputs)], [*map(as_tensor, type.outputs)])


def written_arguments(module: ModuleOp, function: func.FuncOp) -> list[int]:
    """Those that it may write."""
    functions, sources, written = functions_of(module), defaultdict[object, list[object]](list), list[object]()
    for op in module.walk():
        for i, operand in enumerate(op.operands):
            if not isinstance(operand.type, MemRefType) or op.name in _READERS or (op.name, i) == ("memref.copy", 0):
                continue
            if isinstance(op, func.CallOp) and (callee := functions[op.callee.string_value()]).body.blocks:
                sources[callee.body.block.args[i]].append(operand)
            elif isinstance(op, func.ReturnOp):
                sources[op.parent_op()].append(operand)
            elif op.name in VIEWS or op.name == "arith.select" or op.regions or op.next_op is None:
                for value in _passed_to(op):
                    sources[value].append(operand)
            else:
                written.append(operand)
        if isinstance(op, func.CallOp):
            for result in op.results:
                sources[result].append(functions[op.callee.string_value()])
    seen = set(written)
    while written:
        written += (new := set(sources[written.pop()]) - seen)
        seen |= new
    return [i for i, argument in enumerate(function.body.block.args) if argument in seen]


def _passed_to(op: Operation) -> list[SSAValue]:
    """The values that an operand of a view, a loop or a terminator may become."""
    holder = (op.parent_op() if op.next_op is None else None) or op
    return [*holder.results, *(x for region in holder.regions for block in region.blocks for x in block.args)]
