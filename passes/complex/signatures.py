"""What becomes of the types that hold complex numbers, and how callers still see an entry as it was."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import count

from xdsl.dialects import func
from xdsl.dialects.builtin import ArrayAttr, ComplexType, FunctionType, TensorType, TupleType
from xdsl.ir import Attribute

from ...dialects import tensor as tsr
from ...dialects.core.elements import F32, F64, element_of
from ...dialects.core.errors import BadType, named
from ...dialects.core.settings import decode
from ...dialects.core.types import RefType, layout_of, leaves, tensor_type

INTERLEAVED = "pullback.interleaved"
"""On an entry: which leaves of its arguments and results, counted together, are complex to its callers."""


def is_complex_tensor(type: Attribute) -> bool:
    return type.name == TensorType.name and type.element_type.name == ComplexType.name  # pyright: ignore[reportAttributeAccessIssue]


def holds_complex(type: Attribute) -> bool:
    return is_complex_tensor(type) if type.name == TensorType.name else as_stored(type) != type


def as_parts(*types: Attribute) -> list[Attribute]:
    """Each complex tensor as two real ones."""
    found: list[Attribute] = []
    for type in types:
        if is_complex_tensor(type):
            shape, dtype = layout_of(type)
            found += [tensor_type(shape, element_of(dtype).real)] * 2
        else:
            found.append(as_stored(type))
    return found


def as_stored(type: Attribute) -> Attribute:
    """A complex tensor as one real tensor with the same bytes."""
    if is_complex_tensor(type):
        shape, dtype = layout_of(type)
        return tensor_type((*shape, 2), element_of(dtype).real)
    if isinstance(type, FunctionType):
        return FunctionType.from_lists(as_parts(*type.inputs), as_parts(*type.outputs))
    if isinstance(type, TupleType):
        return _of_fields(as_stored, type)
    return RefType(as_stored(type.content)) if isinstance(type, RefType) else type


def _of_fields(change: Callable[[Attribute], Attribute], type: TupleType) -> TupleType:
    return TupleType(ArrayAttr(list(map(change, type.types))))  # pyright: ignore[reportArgumentType]


def complex_leaves(type: FunctionType) -> list[int]:
    return [i for i, leaf in enumerate(leaves(*type.inputs, *type.outputs)) if is_complex_tensor(leaf)]


def seen_by_callers(function: func.FuncOp, type: FunctionType) -> FunctionType:
    """An entry's type, in tensors, with its interleaved ones as the complex ones that they stand for."""
    if (listed := function.attributes.get(INTERLEAVED)) is None:
        return type
    numbers, marked = count(), decode(listed)

    def seen(type: Attribute) -> Attribute:
        if isinstance(type, TupleType):
            return _of_fields(seen, type)
        if isinstance(marked, Sequence) and next(numbers) not in marked:
            return type
        shape, dtype = layout_of(type)
        if shape[-1:] != (2,) or dtype not in (F32, F64):
            message = f"{INTERLEAVED} must list tensors of f32 or f64 whose last extent is 2, not {type}"
            raise BadType(message).at(named(function.location, f"@{function.sym_name.data}"))
        return tensor_type(shape[:-1], tsr.complex_dtype(dtype))

    return FunctionType.from_lists([*map(seen, type.inputs)], [*map(seen, type.outputs)])
