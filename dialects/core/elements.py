"""What a tensor may hold: one `Element` for each type, which everything else asks."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np
from xdsl.dialects import builtin
from xdsl.dialects.builtin import ComplexType, IntegerType, Signedness
from xdsl.ir import Attribute

from .errors import BadType, Unsupported

DType: TypeAlias = np.dtype[Any]
Kind: TypeAlias = Literal["b", "i", "f", "c"]
Key = TypeVar("Key")
Entry = TypeVar("Entry")

BOOL, F16, F32, F64, C64, C128 = map(np.dtype, ("bool", "float16", "float32", "float64", "complex64", "complex128"))
I8, I16, I32, I64 = SIGNED = tuple(np.dtype(f"i{size}") for size in (1, 2, 4, 8))
U8, U16, U32, U64 = UNSIGNED = tuple(np.dtype(f"u{size}") for size in (1, 2, 4, 8))


@dataclass(frozen=True)
class Element:
    dtype: DType
    """How it is stored."""
    type: Attribute
    kind: Kind
    """Booleans, integers, floats or complex numbers. Unlike in NumPy, unsigned integers are "i", and bfloat16 "f"."""
    compute: DType
    """What arithmetic on it is done in."""
    real: DType
    """That of its real part."""
    is_signed: bool = True

    @property
    def tangent(self) -> DType | None:
        """That of its derivatives, if it has any."""
        return self.dtype if self.kind in "fc" else None

    @property
    def bits(self) -> int:
        return 1 if self.kind == "b" else 8 * self.dtype.itemsize


class _Table(dict[Key, Entry]):
    """It gains its entry for bf16 when that is first asked for."""

    def __contains__(self, key: object) -> bool:
        return self.get(key) is not None

    def __missing__(self, key: Key) -> Entry:
        if (entry := self.get(key)) is None:
            raise KeyError(key)
        return entry

    def get(self, key: Any, default: Any = None) -> Any:  # pyright: ignore[reportIncompatibleMethodOverride]
        if (entry := dict.get(self, key)) is not None:
            return entry
        if isinstance(key, builtin.BFloat16Type) or (isinstance(key, np.dtype) and key.type.__name__ == "bfloat16"):
            bfloat16()
        return dict.get(self, key, default)


_ELEMENTS, ELEMENT_TYPES, DTYPES = _Table[DType, Element](), _Table[DType, Attribute](), _Table[Attribute, DType]()


def _register(*elements: Element) -> None:
    for element in elements:
        _ELEMENTS[element.dtype] = element
        ELEMENT_TYPES[element.dtype], DTYPES[element.type] = element.type, element.dtype


_register(
    Element(F32, builtin.f32, "f", F32, F32),
    Element(F64, builtin.f64, "f", F64, F64),
    Element(F16, builtin.f16, "f", F32, F16),
    Element(C64, ComplexType(builtin.f32), "c", C64, F32),
    Element(C128, ComplexType(builtin.f64), "c", C128, F64),
    *(Element(it, IntegerType(8 * it.itemsize), "i", it, it) for it in SIGNED),
    *(Element(it, IntegerType(8 * it.itemsize, Signedness.UNSIGNED), "i", it, it, False) for it in UNSIGNED),
    Element(BOOL, builtin.i1, "b", BOOL, BOOL, False),
)


@cache
def bfloat16() -> DType:
    """NumPy has none, so this is `ml_dtypes`', which is imported only now."""
    try:
        import ml_dtypes
    except ImportError:
        raise Unsupported("bf16 needs the package ml_dtypes; install pullback[bf16]") from None
    dtype = np.dtype(ml_dtypes.bfloat16)
    _register(Element(dtype, builtin.bf16, "f", F32, dtype))
    return dtype


def element_of(dtype: DType) -> Element:
    if (element := _ELEMENTS.get(dtype)) is None:
        raise BadType(
            f"elements must be booleans, integers, floats of 16 to 64 bits, complex64 or complex128, not {dtype}"
        )
    return element


def number_kind(dtype: DType) -> str:
    """`Element.kind`, or NumPy's own letter for a type that no tensor holds. So the tests below take any type."""
    return element.kind if (element := _ELEMENTS.get(dtype)) else dtype.kind


def is_integer(dtype: DType) -> bool:
    return number_kind(dtype) == "i"


def is_unsigned(dtype: DType) -> bool:
    return dtype in UNSIGNED


def is_floating(dtype: DType) -> bool:
    """A real float."""
    return number_kind(dtype) == "f"


def is_half(dtype: DType) -> bool:
    """f16 or bf16."""
    return dtype.itemsize == 2 and is_floating(dtype)


def is_complex(dtype: DType) -> bool:
    return number_kind(dtype) == "c"


def has_tangent(dtype: DType) -> bool:
    """A float or a complex number."""
    return (element := _ELEMENTS.get(dtype)) is not None and element.tangent is not None


def integer_like(dtype: DType, signed: bool) -> DType:
    """The integers that take as many bytes."""
    return np.dtype(f"{'i' if signed else 'u'}{dtype.itemsize}")


def float_info(dtype: DType) -> np.finfo[Any]:
    """`np.finfo`, which may not know bfloat16."""
    return (sys.modules["ml_dtypes"].finfo if is_half(dtype) and dtype != F16 else np.finfo)(dtype)
