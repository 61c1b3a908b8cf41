"""What the rest of the compiler must know of a module of memref functions."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, repeat

from xdsl.dialects import func
from xdsl.dialects.builtin import (
    ArrayAttr,
    DictionaryAttr,
    FunctionType,
    IndexType,
    MemRefType,
    ModuleOp,
    TensorType,
    UnitAttr,
)
from xdsl.ir import Attribute

from ...dialects.core.elements import integer_like, is_complex, is_integer, is_unsigned
from ...dialects.core.errors import Unsupported, named
from ...dialects.core.operators import Op
from ...dialects.core.types import DTYPES, I64, element_type, layout_of

PLAIN = "pullback.plain"
"""Marks a result of `lower-to-scf` that happens to have only scalars, and would otherwise be imported."""
ERROR = "pullback.error"
"""On a `cf.assert`, the kind of error that it raises."""
UNSIGNED = "pullback.unsigned"
"""On an argument or a result: its integers, whose type has no sign, are unsigned in Python."""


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


def mark_unsigned(function: func.FuncOp, takes: Sequence[Attribute], gives: Sequence[Attribute]) -> None:
    """`takes` and `gives` are the tensor types that it stands for."""
    for key, types in (("arg_attrs", takes), ("res_attrs", gives)):
        marks = [{UNSIGNED: UnitAttr()} if is_unsigned(layout_of(type)[1]) else {} for type in types]
        if any(marks):
            function.properties[key] = ArrayAttr(map(DictionaryAttr, marks))


def as_tensors(function: func.FuncOp) -> FunctionType:
    """The signature as Python sees it."""

    def as_tensor(type: Attribute, attributes: DictionaryAttr | None) -> Attribute:
        element, shape = (type.element_type, type.get_shape()) if isinstance(type, MemRefType) else (type, ())
        dtype = I64 if isinstance(element, IndexType) else DTYPES.get(element)
        if dtype is None or is_unsigned(dtype) or is_complex(dtype):
            message = "a module with memrefs takes and gives only those and scalars, of floats or signless integers"
            raise Unsupported(f"{message}; found {type}").at(named(function.location, f"@{function.sym_name.data}"))
        if is_integer(dtype) and attributes is not None and UNSIGNED in attributes.data:
            dtype = integer_like(dtype, signed=False)
        return TensorType(element_type(dtype), shape)

    type = function.function_type
    sides = (type.inputs, function.arg_attrs), (type.outputs, function.res_attrs)
    takes, gives = ([*map(as_tensor, types, chain(marks or (), repeat(None)))] for types, marks in sides)
    return FunctionType.from_lists(takes, gives)
