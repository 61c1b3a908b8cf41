"""Finds the native functions that object code borrows from SciPy. Only code that needs SciPy imports it."""

from __future__ import annotations

import ctypes
import re
from functools import cache

from ..lowering.code.borrowed import LAPACK, SPECIAL

_SYMBOL = re.compile(rb"scipy\.(?:linalg|special)\.[\w.]+(?=\0)")
_C_TYPES = {"d": "double", "l": "(?:long|Py_ssize_t)"}

_signature = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def borrowed_by(object_code: bytes) -> dict[str, int]:
    """The addresses, by symbol. Every object format spells out what it imports, and a name too many does no harm."""
    symbols = {symbol.decode() for symbol in _SYMBOL.findall(object_code)}
    return {symbol: address for symbol in symbols if (address := _address(symbol))}


@cache
def _address(symbol: str) -> int | None:
    if symbol.startswith(LAPACK):
        capsule = _lapack_capsule(symbol.removeprefix(LAPACK))
    else:
        name, _, letters = symbol.removeprefix(SPECIAL).partition(".")
        capsule = _special_capsule(name, letters)
    return None if capsule is None else _pointer(capsule, _signature(capsule))


def _lapack_capsule(name: str) -> object | None:
    from scipy.linalg import cython_blas, cython_lapack  # pyright: ignore[reportAttributeAccessIssue]

    return vars(cython_lapack)["__pyx_capi__"].get(name) or vars(cython_blas)["__pyx_capi__"].get(name)


def _special_capsule(name: str, letters: str) -> object | None:
    """Cython numbers the versions of a function in an order that it does not promise, so their signatures decide."""
    from scipy.special import cython_special

    parameters = ", ".join(_C_TYPES.get(letter, letter) for letter in letters)
    for key, capsule in vars(cython_special)["__pyx_capi__"].items():
        is_version = re.sub(r"^__pyx_fuse(_\d)+", "", key) == name
        if is_version and re.fullmatch(rf"double \({parameters}, int \w+\)", _signature(capsule).decode()):
            return capsule
    return None
