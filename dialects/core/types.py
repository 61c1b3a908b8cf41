"""The types of values: tensors, tuples, functions, data types and references."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, TypeAlias, cast

import numpy as np
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    ArrayAttr,
    FunctionType,
    StringAttr,
    SymbolRefAttr,
    TensorType,
    TupleType,
)
from xdsl.ir import Attribute, ParametrizedAttribute, SSAValue, TypeAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer

from .elements import BOOL as BOOL
from .elements import DTYPES as DTYPES
from .elements import ELEMENT_TYPES as ELEMENT_TYPES
from .elements import F32 as F32
from .elements import F64 as F64
from .elements import I32 as I32
from .elements import I64 as I64
from .elements import DType as DType
from .elements import element_of, has_tangent
from .errors import BadType

Array: TypeAlias = np.ndarray[Any, Any]
StaticShape: TypeAlias = tuple[int | None, ...]
"""A shape as a type states it: None stands for `?`."""

TYPICAL_EXTENT = 64


@irdl_attr_definition
class AdtType(ParametrizedAttribute, TypeAttribute):
    """A value of the algebraic data type that `graph.data` declares under this name, for these type arguments."""

    name = "graph.adt"
    symbol: SymbolRefAttr
    arguments: ArrayAttr[Attribute]

    def __init__(self, symbol: SymbolRefAttr | str, arguments: Sequence[Attribute] = ()) -> None:
        super().__init__(SymbolRefAttr(symbol) if isinstance(symbol, str) else symbol, ArrayAttr(arguments))

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        listed = parser.parse_paramattr_parameters()
        return [*listed[:1], ArrayAttr(listed[1:])]

    def print_parameters(self, printer: Printer) -> None:
        printer.print_paramattr_parameters([self.symbol, *self.arguments])


@irdl_attr_definition
class VarType(ParametrizedAttribute, TypeAttribute):
    """`!graph.var<T>`: a parameter of a generic function or data type."""

    name = "graph.var"
    variable: StringAttr

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        with parser.in_angle_brackets():
            return [StringAttr(parser.parse_identifier())]

    def print_parameters(self, printer: Printer) -> None:
        printer.print_string(f"<{self.variable.data}>")


@irdl_attr_definition
class RefType(ParametrizedAttribute, TypeAttribute):
    """A mutable cell."""

    name = "graph.ref"
    content: Attribute


def element_type(dtype: DType) -> Attribute:
    return element_of(dtype).type


def dtype_of(element: Attribute) -> DType:
    if element not in DTYPES:
        raise BadType(f"elements must be i1, i8 to i64, ui8 to ui64, f16, bf16, f32, f64 or complex, not {element}")
    return DTYPES[element]


@lru_cache(maxsize=16384)
def tensor_type(shape: StaticShape, dtype: DType) -> TensorType[Attribute]:
    return TensorType(element_type(dtype), [DYNAMIC_INDEX if n is None else n for n in shape])


def layout_of(type: Attribute) -> tuple[StaticShape, DType]:
    """The inverse of `tensor_type`. It is kept on the type, since to hash one takes ten times as long."""
    try:
        return type.pullback_layout  # pyright: ignore[reportAttributeAccessIssue]
    except AttributeError:
        layout = vars(type)["pullback_layout"] = _layout_of(type)
        return layout


@lru_cache(maxsize=16384)
def _layout_of(type: Attribute) -> tuple[StaticShape, DType]:
    if not isinstance(type, TensorType):
        raise BadType(f"expected a tensor, found {type}")
    tensor = cast(TensorType[Attribute], type)
    return tuple(None if n == DYNAMIC_INDEX else n for n in tensor.get_shape()), dtype_of(tensor.element_type)


def is_float_tensor(type: Attribute) -> bool:
    return isinstance(type, TensorType) and has_tangent(layout_of(type)[1])


def is_dynamic(type: Attribute) -> bool:
    return isinstance(type, TensorType) and None in layout_of(type)[0]


def shape_of(value: SSAValue) -> StaticShape:
    """That of a tensor. Anything else has no axes."""
    return layout_of(value.type)[0] if isinstance(value.type, TensorType) else ()


def estimate(*extents: object) -> int:
    """Their product, with the one guess that every cost model makes of an extent known only at run time."""
    return math.prod(n if isinstance(n, int) else TYPICAL_EXTENT for n in extents)


def compatible(a: Attribute, b: Attribute) -> bool:
    """Whether two types are equal, but for extents that one of two tensors leaves unknown."""
    if not (isinstance(a, TensorType) and isinstance(b, TensorType)):
        return a == b
    (first, first_dtype), (second, second_dtype) = layout_of(a), layout_of(b)
    return (
        first_dtype == second_dtype
        and len(first) == len(second)
        and all(m is None or n is None or m == n for m, n in zip(first, second))
    )


def join(a: Attribute, b: Attribute) -> Attribute:
    """The most precise type that holds the values of both."""
    if a == b:
        return a
    if isinstance(a, TensorType) and isinstance(b, TensorType):
        (first, dtype), (second, other) = layout_of(a), layout_of(b)
        if dtype == other and len(first) == len(second):
            return tensor_type(tuple(m if m == n else None for m, n in zip(first, second)), dtype)
    raise BadType(f"expected one type, found {a} and {b}")


def leaves(*types: Attribute) -> list[Attribute]:
    """The types with every tuple dissolved, also inside function types. A reference to a tuple is one to each field."""
    found: list[Attribute] = []
    for type in types:
        if isinstance(type, TupleType):
            found += leaves(*type.types)
        elif isinstance(type, RefType):
            found += map(RefType, leaves(type.content))
        elif isinstance(type, FunctionType):
            found.append(FunctionType.from_lists(leaves(*type.inputs), leaves(*type.outputs)))
        else:
            found.append(type)
    return found


def spell(types: Sequence[Attribute]) -> str:
    return f"({', '.join(map(str, types))})"
