"""The syntax that operators share, `name operands {attributes} : type`, and literals that survive it bit for bit."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
from xdsl.dialects.builtin import BytesAttr, DenseIntOrFPElementsAttr, FloatAttr, StringAttr
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer

from ..core.errors import BadType
from ..core.settings import decode, encode
from ..core.types import BOOL, Array, DType, layout_of, tensor_type

LONGEST_READABLE_LITERAL = 100


def to_dense(array: Array) -> DenseIntOrFPElementsAttr:
    return (_dense if array.ndim else _shared_dense)(array.shape, array.dtype, array.tobytes())


def _dense(shape: tuple[int, ...], dtype: DType, data: bytes) -> DenseIntOrFPElementsAttr:
    return DenseIntOrFPElementsAttr(tensor_type(shape, dtype), BytesAttr(data))  # pyright: ignore[reportArgumentType]


_shared_dense = lru_cache(maxsize=4096)(_dense)  # every pass makes the same scalars again, and xDSL verifies each


def from_dense(literal: DenseIntOrFPElementsAttr) -> Array:
    shape, dtype = layout_of(literal.type)
    if None in shape:
        raise BadType(f"a literal needs a static shape, not {literal.type}")
    flat = np.frombuffer(literal.data.data, np.uint8) != 0 if dtype == BOOL else np.frombuffer(literal.data.data, dtype)
    return flat.reshape(literal.type.get_shape())


def spell_number(number: float | np.generic) -> str:
    if isinstance(number, bool | np.bool_):
        return str(number).lower()
    if isinstance(number, np.complexfloating):
        return f"({spell_number(number.real)}, {spell_number(number.imag)})"
    if isinstance(number, int | np.integer):
        return str(number)
    text = str(number) if isinstance(number, float | np.floating) else repr(float(number))
    if type(number)(float(text)) != number:  # read as f64 and then rounded, the shortest f32 digits can miss
        text = repr(float(number))
    return text if "." in text else text.replace("e", ".0e")


def spell_dense(literal: DenseIntOrFPElementsAttr) -> str:
    """xDSL's own printer merges 0.0 with -0.0, and writes hexadecimal floats that its parser reads as integers."""

    def nested(part: Array) -> str:
        return f"[{', '.join(map(nested, part))}]" if part.ndim else spell_number(part.flat[0])

    array, data = from_dense(literal), literal.data.data
    finite = np.isfinite(array).all()
    if not array.size:
        body = ""
    elif finite and data == data[: array.itemsize] * array.size:
        body = spell_number(array.flat[0])
    elif finite and (array.size <= LONGEST_READABLE_LITERAL or array.dtype == BOOL):
        body = nested(array)
    else:
        body = f'"0x{data.hex().upper()}"'
    return f"dense<{body}> : {literal.type}"


def spell_setting(value: object) -> str | None:
    """Numbers go without the `: i64` and `: f64` that MLIR assumes anyway. Gives None for what has no short form."""
    if isinstance(value, tuple):
        items = [spell_setting(item) for item in value]
        return None if None in items else f"[{', '.join(map(str, items))}]"
    if isinstance(value, Mapping):
        entries = {key: spell_setting(item) for key, item in value.items()}
        is_short = all(_is_word(key) and item for key, item in entries.items())
        return f"{{{', '.join(f'{key} = {item}' for key, item in entries.items())}}}" if is_short else None
    if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return spell_number(value)
    return f'"{value}"' if isinstance(value, str) and _is_word(value) else None


def _is_word(text: str) -> bool:
    return text.isascii() and text.isidentifier()


def print_settings(printer: Printer, attributes: Mapping[str, Attribute]) -> None:
    def print_one(name: str) -> None:
        attribute = attributes[name]
        printer.print_identifier_or_string_literal(name)
        printer.print_string(" = ")
        value = None if isinstance(attribute, StringAttr) else decode(attribute)
        short = spell_setting(value)
        if short is not None and (isinstance(attribute, FloatAttr) or encode(value) == attribute):
            printer.print_string(short)
        else:
            printer.print_attribute(attribute)

    if attributes:
        printer.print_string(" ")
        with printer.in_braces():
            printer.print_list(attributes, print_one)


def parse_operands(parser: Parser) -> list[UnresolvedOperand]:
    operands = parser.parse_optional_undelimited_comma_separated_list(
        parser.parse_optional_unresolved_operand, parser.parse_unresolved_operand
    )
    return list(operands or ())


def parse_signature(
    parser: Parser, operands: Sequence[UnresolvedOperand]
) -> tuple[Sequence[SSAValue], Sequence[Attribute]]:
    """Reads `: (operand types) -> result types`. Returns the operands, now resolved, and the result types."""
    parser.parse_punctuation(":")
    start = parser.pos
    signature = parser.parse_function_type()
    return parser.resolve_operands(operands, signature.inputs.data, start), signature.outputs.data


def print_signature(printer: Printer, op: Operation) -> None:
    printer.print_string(" : ")
    printer.print_function_type(op.operand_types, op.result_types)
