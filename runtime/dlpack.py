"""Other libraries' arrays, such as PyTorch's and JAX's, as NumPy's arrays over the same memory."""

from __future__ import annotations

import ctypes
import functools
import sys
from typing import Any, Protocol, TypeGuard

import numpy as np

from ..dialects.core.elements import bfloat16
from ..dialects.core.errors import BadType
from ..dialects.core.types import Array

UNSIGNED, BFLOAT = 1, 4
"""DLPack's codes for kinds of elements."""
_OFFSET_OF_CODE = {b"dltensor": 20, b"dltensor_versioned": 52}

_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class ForeignArray(Protocol):
    def __dlpack__(self, **options: Any) -> Any: ...


def is_foreign_array(x: object) -> TypeGuard[ForeignArray]:
    return _is_foreign(type(x))


@functools.lru_cache(maxsize=1024)
def _is_foreign(cls: type) -> bool:
    return hasattr(cls, "__dlpack__") and not issubclass(cls, np.ndarray)


def can_be_viewed(x: object) -> TypeGuard[ForeignArray]:
    try:
        return is_foreign_array(x) and view_of(x) is not None
    except BadType:
        return False


def viewed_if_foreign(x: Any) -> Any:
    return view_of(x) if _is_foreign(type(x)) else x


def view_of(x: ForeignArray) -> Array:
    source = _Relabelled(_exportable(x))
    try:
        array = np.from_dlpack(source)  # pyright: ignore[reportArgumentType]
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise BadType(f"a {type(x).__name__} must be dense, in the CPU's memory and of a known type: {error}") from None
    return array.view(bfloat16()) if source.is_bfloat16 else array


def _exportable(x: Any) -> ForeignArray:
    """PyTorch does not export a tensor that records gradients, and DLPack cannot say that signs are yet to change."""
    if (torch := sys.modules.get("torch")) and isinstance(x, torch.Tensor):
        return x.detach().resolve_conj().resolve_neg()
    return x


class _Relabelled:
    """NumPy does not know bf16, so that is passed off as unsigned integers."""

    def __init__(self, source: ForeignArray) -> None:
        self._source, self.is_bfloat16 = source, False

    def __dlpack__(self, **options: Any) -> object:
        capsule = self._source.__dlpack__(**options)
        code = ctypes.c_uint8.from_address(_pointer(capsule, name := _name(capsule)) + _OFFSET_OF_CODE[name])
        if code.value == BFLOAT:
            code.value, self.is_bfloat16 = UNSIGNED, True
        return capsule
