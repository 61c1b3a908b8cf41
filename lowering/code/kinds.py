"""The types of loop code: scalars, vectors and buffers."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np
from xdsl.dialects.builtin import DYNAMIC_INDEX, IndexType, MemRefType, VectorType, i8, i64
from xdsl.ir import Attribute

from ...dialects.core.errors import BadType
from ...dialects.core.types import ELEMENT_TYPES, I64, DType

BYTE: DType = np.dtype("int8")
_ELEMENTS = {**ELEMENT_TYPES, BYTE: i8}
_DTYPES = {IndexType(): I64} | {element: dtype for dtype, element in _ELEMENTS.items()}


@dataclass(frozen=True, eq=False, slots=True)
class RegType:
    """There is one instance for each type, so kinds compare and hash by identity."""

    dtype: DType
    lanes: int
    is_buffer: bool
    type: Attribute

    def __repr__(self) -> str:
        return str(self.type)


@cache
def vector(dtype: DType, lanes: int) -> RegType:
    """No lanes means a scalar. A scalar I64 is an `index`, so that addressing needs no casts."""
    element = _ELEMENTS[dtype]
    return RegType(
        dtype, lanes, False, VectorType(element, [lanes]) if lanes else IndexType() if dtype == I64 else element
    )


def scalar(dtype: DType) -> RegType:
    return vector(dtype, 0)


@cache
def buffer(dtype: DType) -> RegType:
    return RegType(dtype, 0, True, MemRefType(_ELEMENTS[dtype], [DYNAMIC_INDEX]))


INDEX = scalar(I64)
WORD = RegType(I64, 0, False, i64)
"""What an index is cast to on its way into memory, a vector or a conversion."""


def kind_of(type: Attribute) -> RegType:
    if isinstance(type, MemRefType) and type.get_num_dims() == 1 and type.element_type in _DTYPES:
        return buffer(_DTYPES[type.element_type])
    if isinstance(type, VectorType) and type.get_num_dims() == 1 and type.element_type in _DTYPES:
        return vector(_DTYPES[type.element_type], type.get_shape()[0])
    if type not in _DTYPES:
        raise BadType(f"loop code has no values of type {type}")
    return scalar(_DTYPES[type])
