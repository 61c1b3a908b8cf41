"""The types of loop code: scalars, vectors and buffers."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from xdsl.dialects.builtin import DYNAMIC_INDEX, IndexType, MemRefType, VectorType, i64
from xdsl.ir import Attribute

from ...dialects.core.elements import I8, integer_like, is_complex, is_unsigned
from ...dialects.core.errors import BadType
from ...dialects.core.types import DTYPES, ELEMENT_TYPES, I64, DType

BYTE: DType = I8


@dataclass(frozen=True, eq=False, slots=True)
class RegType:
    """There is one instance for each type, so kinds compare and hash by identity."""

    dtype: DType
    lanes: int
    is_buffer: bool
    type: Attribute

    def __repr__(self) -> str:
        return str(self.type)


def signless(dtype: DType) -> DType:
    """As in `arith`, an integer's type has no sign. Only its `RegType` knows, and chooses the operations by it."""
    return integer_like(dtype, signed=True) if is_unsigned(dtype) else dtype


@cache
def vector(dtype: DType, lanes: int) -> RegType:
    """No lanes means a scalar. A scalar I64 is an `index`, so that addressing needs no casts."""
    element = ELEMENT_TYPES[signless(dtype)]
    return RegType(
        dtype, lanes, False, VectorType(element, [lanes]) if lanes else IndexType() if dtype == I64 else element
    )


def scalar(dtype: DType) -> RegType:
    return vector(dtype, 0)


@cache
def buffer(dtype: DType) -> RegType:
    return RegType(dtype, 0, True, MemRefType(ELEMENT_TYPES[signless(dtype)], [DYNAMIC_INDEX]))


INDEX = scalar(I64)
WORD = RegType(I64, 0, False, i64)
"""What an index is cast to on its way into memory, a vector or a conversion."""


def kind_of(type: Attribute) -> RegType:
    element = type.element_type if isinstance(type, MemRefType | VectorType) and type.get_num_dims() == 1 else type
    dtype = I64 if isinstance(element, IndexType) else DTYPES.get(element)
    if dtype is None or is_unsigned(dtype) or is_complex(dtype):
        raise BadType(f"loop code has no values of type {type}")
    if isinstance(type, VectorType):
        return vector(dtype, type.get_shape()[0])
    return buffer(dtype) if isinstance(type, MemRefType) else scalar(dtype)
