"""Whether an array was allocated during a trace, and in which of its scopes.

An array that was made while tracing is made anew by each call, and one from outside outlives the call. Both may come
back from any library, so only the allocator can tell them apart. NumPy lets a context choose its allocator, and each
array remembers the handle of the one that made it (NEP 49). A scope gets a handle of its own to the usual allocator.
"""

from __future__ import annotations

import contextlib
import ctypes
from collections.abc import Iterator
from ctypes import PYFUNCTYPE, c_char_p, c_int, c_void_p, py_object
from types import NoneType
from typing import Generic, TypeVar

import numpy as np
from numpy._core import _multiarray_umath  # pyright: ignore[reportAttributeAccessIssue]

from ....dialects.core.types import Array

Birthplace = TypeVar("Birthplace")
_HANDLER = b"mem_handler"
_open_capsule = PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
_new_capsule = PYFUNCTYPE(py_object, c_void_p, c_char_p, c_void_p)(("PyCapsule_New", ctypes.pythonapi))
_NUMPY_API = ctypes.cast(_open_capsule(_multiarray_umath._ARRAY_API, None), ctypes.POINTER(c_void_p))
_set_handler = PYFUNCTYPE(py_object, py_object)(_NUMPY_API[304])  # PyDataMem_SetHandler
_get_handler = PYFUNCTYPE(py_object)(_NUMPY_API[305])  # PyDataMem_GetHandler


class _ArrayFields(ctypes.Structure):
    """What follows the object's header in `PyArrayObject_fields`."""

    _fields_ = (
        ("data", c_void_p),
        ("nd", c_int),
        *((name, c_void_p) for name in ("dimensions", "strides", "base", "descr")),
        ("flags", c_int),
        *((name, c_void_p) for name in ("weakreflist", "buffer_info", "mem_handler")),
    )


def _fields(array: Array) -> _ArrayFields:
    return _ArrayFields.from_address(id(array) + object.__basicsize__)


def address(array: Array) -> int:
    """That of its first element."""
    return _fields(array).data or 0


def owner(array: Array) -> Array:
    """The array that all the views of this one's memory lead to."""
    link: object = array
    met: dict[int, object] = {}  # one of Cython's own arrays is its own base
    while link is not None and id(link) not in met:
        met[id(link)], array = link, link if isinstance(link, np.ndarray) else array
        link = link.obj if isinstance(link, memoryview) else getattr(link, "base", None)
    return array


def is_over_a_pointer(array: Array) -> bool:
    """Whether compiled code has wrapped memory of its own in it."""
    return not array.flags.owndata and isinstance(array.base, NoneType | type(_multiarray_umath._ARRAY_API))


class Births(Generic[Birthplace]):
    def __init__(self) -> None:
        self._places: dict[int, tuple[object, Birthplace]] = {}

    @contextlib.contextmanager
    def at(self, place: Birthplace) -> Iterator[None]:
        handler = _new_capsule(_open_capsule(_get_handler(), _HANDLER), _HANDLER, None)
        self._places[id(handler)] = handler, place
        outer = _set_handler(handler)
        try:
            yield
        finally:
            _set_handler(outer)

    def place_of(self, owner: Array) -> Birthplace | None:
        """None for an array from outside."""
        found = self._places.get(_fields(owner).mem_handler)
        return found[1] if found else None
