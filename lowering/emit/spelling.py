"""How LLVM's text spells names, types and constants."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterable, Sequence
from functools import cache

from ...dialects.core.elements import element_of
from ...dialects.core.types import BOOL, F32, F64, DType
from ..code import RegType

PREFIX = "pullback."
"""Starts the linker's name for all that a module defines, so that a program's @exp or @malloc is not C's."""


@cache
def in_register(dtype: DType) -> str:
    """f16 and bf16 are only moved and converted, so to LLVM they are integers."""
    return {F32: "float", F64: "double"}.get(dtype) or f"i{element_of(dtype).bits}"


def in_memory(dtype: DType) -> str:
    return "i8" if dtype == BOOL else in_register(dtype)


def global_name(symbol: str) -> str:
    return '@"' + re.sub(r"[^\w.$ -]", lambda it: escaped(it[0].encode()), symbol, flags=re.ASCII) + '"'


def escaped(data: bytes) -> str:
    return "\\" + data.hex("\\") if data else ""


def lanes_of(element: str, lanes: int) -> str:
    return f"<{lanes} x {element}>" if lanes else element


@cache
def type_of(kind: RegType) -> str:
    return "ptr" if kind.is_buffer else lanes_of(in_register(kind.dtype), kind.lanes)


def returned(types: Sequence[str]) -> str:
    return "void" if not types else types[0] if len(types) == 1 else "{" + ", ".join(types) + "}"


def number(value: float, element: str) -> str:
    """Floats of both widths are written as the bits of a double."""
    if element == "i1":
        return "true" if value else "false"
    return "0x" + struct.pack(">d", value).hex() if element in ("float", "double") else str(value)


def numbers(values: Iterable[float], element: str) -> str:
    return "<" + ", ".join(f"{element} {number(value, element)}" for value in values) + ">"


def positions(lanes: Sequence[int]) -> str:
    """The last operand of a `shufflevector`."""
    return f"<{len(lanes)} x i32> {numbers(lanes, 'i32')}"
