"""What the rest of the compiler must know of a module of memref functions."""

from __future__ import annotations

from xdsl.dialects import func
from xdsl.dialects.builtin import FunctionType, IndexType, MemRefType, ModuleOp, TensorType, i64
from xdsl.ir import Attribute

from ...dialects.core.errors import Unsupported, named
from ...dialects.core.operators import Op
from ...dialects.core.types import DTYPES

PLAIN = "pullback.plain"
"""Marks a result of `lower-to-scf` that happens to have only scalars, and would otherwise be imported."""
ERROR = "pullback.error"
"""On a `cf.assert`, the kind of error that it raises."""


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


def as_tensors(function: func.FuncOp) -> FunctionType:
    """The signature as Python sees it."""

    def as_tensor(type: Attribute) -> Attribute:
        element, shape = (type.element_type, type.get_shape()) if isinstance(type, MemRefType) else (type, ())
        if (element := i64 if isinstance(element, IndexType) else element) not in DTYPES:
            message = "a module with memrefs takes and gives only those and scalars, of f32, f64, i1, i32, i64 or index"
            raise Unsupported(f"{message}; found {type}").at(named(function.location, f"@{function.sym_name.data}"))
        return TensorType(element, shape)

    type = function.function_type
    return FunctionType.from_lists([*map(as_tensor, type.inputs)], [*map(as_tensor, type.outputs)])
