"""xDSL's parser, made to record positions, read literals bit for bit, and refuse what is beyond the limits."""

from __future__ import annotations

import math
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np
from xdsl.context import Context
from xdsl.dialects.builtin import (
    BytesAttr,
    DenseIntOrFPElementsAttr,
    FileLineColLoc,
    ModuleOp,
    TensorType,
    UnknownLoc,
)
from xdsl.ir import Attribute, Data, Operation, ParametrizedAttribute, Region, SSAValue, TypeAttribute
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.utils.exceptions import ParseError
from xdsl.utils.mlir_lexer import MLIRTokenKind

from ..core.elements import I8, I16, is_floating, is_integer
from ..core.errors import BadValue, Error, describe, position, suggest
from ..core.limits import DEEPEST_NESTING, LARGEST_CONSTANT, LARGEST_TYPE
from ..core.operators import OPERATIONS
from ..core.types import BOOL, DTYPES, DType
from ..core.xdsl_internals import LiteralElement
from .locations import LocationParser
from .verbatim import VERBATIM, Verbatim

T = TypeVar("T")
UPSTREAM = ("affine.", "arith.", "chlo.", "linalg.", "math.", "stablehlo.", "tensor.")
UPSTREAM += ("memref.cast", "memref.copy", "memref.global", "memref.rank", "scf.parallel")
PLAIN_TYPE = re.compile(r"(?:tensor|vector|memref)<[\w?]*>|(?:[if]\d+|index)(?![\w$.])", re.ASCII)
"""One that means the same wherever it stands, and so is read only once."""


class ExactParser(LocationParser):
    def __init__(self, context: Context, text: str, name: str) -> None:
        self._file = name
        self._line_starts = [0, *(newline.end() for newline in re.finditer("\n", text))]
        self._depth = 0
        self._measures: dict[int, tuple[int, int]] = {}
        self._plain_types: dict[str, TypeAttribute | None] = {}
        self._first_uses: dict[str, int] = {}
        text, self._resources = _split_resources(text)
        super().__init__(context, "", name)
        try:
            self.start_reading(text, name)
        except ParseError as error:  # it reads the first token
            raise self._error(error.msg, error.span.start) from None

    def read_module(self) -> ModuleOp:
        """The whole text as a module. Whatever is wrong with it is an `Error`."""
        if self.token.kind is MLIRTokenKind.EOF:
            return ModuleOp([])
        try:
            return self.parse_module()
        except Error as error:
            raise error.at(self._position(self.pos)) from None
        except ParseError as error:
            start, message = error.span.start, error.msg
            if message.startswith("values used but not defined"):
                name = next(iter(self.forward_ssa_references))
                start, message = self._first_uses[name], f"%{name} is not defined here"
            elif message == "Could not parse entire input!":
                message = "expected an operation"
            elif start >= len(self.lexer.input.content.rstrip()):
                message = f"the text ends too early: {message}"
            raise self._error(message, start) from None
        except RecursionError:
            raise self._error("this is nested too deeply", self.pos) from None
        except Exception as error:  # upstream's constructors assert much that their parsers do not check
            reason = str(error).strip().partition("\n")[0]
            raise self._error(f"what ends here is malformed{': ' * bool(reason)}{reason}", self.pos) from None

    # Positions

    def _position(self, offset: int) -> FileLineColLoc:
        line = bisect_right(self._line_starts, offset)
        return position(self._file, line, offset - self._line_starts[line - 1] + 1)

    def _error(self, message: str, offset: int) -> Error:
        return BadValue(message, describe(self._position(offset)))

    def parse_operation(self) -> Operation:
        start = self.pos
        op = super().parse_operation()
        if isinstance(op.location, UnknownLoc):
            op.location = self._position(start)
        return op

    def resolve_operand(self, operand: UnresolvedOperand, type: Any) -> SSAValue[Any]:
        value = super().resolve_operand(operand, type)
        if self.forward_ssa_references and operand.operand_name in self.forward_ssa_references:
            self._first_uses.setdefault(operand.operand_name, operand.span.start)
        return value

    def operation_named(self, name: str) -> type[Operation]:
        if name.startswith(UPSTREAM):
            from .. import upstream  # only now, since it loads xDSL's dialects

            if found := upstream.operation_named(name):
                return found
        if found := self.ctx.get_optional_op(name, dialect_stack=self.dialects):
            return found
        known = {*OPERATIONS, *(op.name for op in self.ctx.loaded_ops)}
        elsewhere = [f"graph.{name.rpartition('.')[2]}", f"tsr.{name.rpartition('.')[2]}"]  # nn.relu, tensor.add
        hint = suggest(name, [other for other in elsewhere if other in known][:1] or known, cutoff=0.5)
        raise self._error(f"there is no operation '{name}'{hint}", self.lexer.input.content.rfind(name, 0, self.pos))

    def parse_comma_separated_list(self, delimiter: Any, parse: Callable[[], T], context_msg: str = "") -> list[T]:
        """xDSL misses the parentheses around the result types of a `linalg.generic` that has several, and needs
        them around the only result type of an `scf` operation."""
        is_bare = self.token.kind is not MLIRTokenKind.L_PAREN and delimiter is self.Delimiter.PAREN
        if is_bare and self.dialects[-1] == "scf" and parse in (self.parse_type, self.parse_attribute):
            return [parse()]
        in_linalg = self.dialects[-1] == "linalg"
        if in_linalg and parse == self.parse_attribute and self.token.kind is MLIRTokenKind.L_PAREN:
            delimiter = self.Delimiter.PAREN
        return super().parse_comma_separated_list(delimiter, parse, context_msg)

    def read_matching(self, pattern: str, what: str) -> re.Match[str]:
        """Reads text that does not consist of MLIR's tokens."""
        if not (match := re.compile(pattern).match(self.lexer.input.content, self.pos)):
            self.raise_error(f"expected {what}")
        self.go_back_to(match.end())
        return match

    # Limits

    def _nested(self, parse: Callable[..., T], *arguments: object) -> T:
        if self._depth >= DEEPEST_NESTING:
            self.raise_error(f"this is nested more than {DEEPEST_NESTING} deep")
        self._depth += 1
        try:
            return parse(*arguments)
        finally:
            self._depth -= 1

    def parse_optional_region(self, arguments: Sequence[Parser.Argument] | None = None) -> Region | None:
        return self._nested(super().parse_optional_region, arguments)

    def parse_optional_type(self) -> TypeAttribute | None:
        if not (plain := PLAIN_TYPE.match(self.lexer.input.content, self.pos)):
            return self._nested(super().parse_optional_type)
        if (type := self._plain_types.get(plain[0])) is not None:
            self.go_back_to(plain.end())
        else:
            type = self._plain_types[plain[0]] = self._nested(super().parse_optional_type)
        return type

    def parse_optional_attribute(self) -> Attribute | None:
        if self.token.kind is MLIRTokenKind.HASH_IDENT and VERBATIM.match(self.lexer.input.content, self.pos):
            return Verbatim(self.read_matching(VERBATIM.pattern, "an attribute")[0])
        if self.parse_optional_keyword("dense_resource"):
            return self._resource()
        return self._nested(super().parse_optional_attribute)

    def check_alias(self, name: str, value: Attribute, start: int) -> None:
        size, depth = self._measure(value)
        if size > LARGEST_TYPE or depth > 2 * DEEPEST_NESTING:  # a level of text is a type and its list of parts
            limits = f"has more than {LARGEST_TYPE} parts or is nested more than {DEEPEST_NESTING} deep"
            self.raise_error(f"written out, {name} {limits}", start)

    def _measure(self, attribute: Attribute) -> tuple[int, int]:
        """The number of parts and the depth. Aliases share parts, so hashing one could take exponential time."""
        if id(attribute) not in self._measures:
            measures = [self._measure(part) for part in _parts(attribute)]
            size, depth = sum(size for size, _ in measures), max((depth for _, depth in measures), default=0)
            self._measures[id(attribute)] = size + 1, depth + 1
        return self._measures[id(attribute)]

    # Literals

    def check_literal_type(self, shape: Sequence[int], start: int) -> None:
        if math.prod(shape) > LARGEST_CONSTANT:
            self.raise_error(f"a literal holds at most {LARGEST_CONSTANT} elements; pass it as an argument", start)

    def parse_dense_int_or_fp_elements_attr(self, type: Any) -> DenseIntOrFPElementsAttr:
        """xDSL reads a hexadecimal float as an integer, where MLIR means its bits."""
        start = self.pos
        self.parse_punctuation("<", " in dense attribute")
        if self.token.kind not in (MLIRTokenKind.STRING_LIT, MLIRTokenKind.GREATER):
            elements, shape = self.parse_literal()
            self.parse_punctuation(">", " in dense attribute")
            if (stated := type) is None:
                self.parse_punctuation(":", " in dense attribute")
                stated = self.parse_literal_type()
            dtype = DTYPES.get(stated.element_type)
            if dtype is not None and (is_floating(dtype) or (is_integer(dtype) and isinstance(stated, TensorType))):
                if shape and tuple(shape) != stated.get_shape():
                    self.raise_error(f"the literal has the shape {shape}, but its type is {stated}", start)
                data = b"".join(self._bytes_of(element, dtype) for element in elements)
                repeats = 1 if shape else math.prod(stated.get_shape())
                return DenseIntOrFPElementsAttr(stated, BytesAttr(data * repeats))
        elif (digits := self.token.text[3:-1]) and self.token.kind is MLIRTokenKind.STRING_LIT and type is None:
            self.read_matching(r'"\w*"\s*>\s*:', "hexadecimal digits, and then a type")
            if DTYPES.get((stated := self.parse_literal_type()).element_type) is BOOL:
                return self._booleans(bytes.fromhex(digits), stated, start)
        self.go_back_to(start)
        return super().parse_dense_int_or_fp_elements_attr(type)

    def _booleans(self, data: bytes, type: Any, start: int) -> DenseIntOrFPElementsAttr:
        """MLIR packs eight into a byte, or writes one byte that stands for all."""
        count, array = math.prod(type.get_shape()), np.frombuffer(data, np.uint8)
        if len(data) == (count + 7) // 8:
            array = np.unpackbits(array, count=count, bitorder="little")
        elif len(data) not in (1, count):
            self.raise_error(f"{len(data)} bytes do not fill {type}", start)
        signed = -(array != 0).astype(np.int8)  # as xDSL holds them
        return DenseIntOrFPElementsAttr(type, BytesAttr(np.broadcast_to(signed, count).tobytes()))

    def _resource(self) -> DenseIntOrFPElementsAttr:
        """`dense_resource<name> : type` as a plain literal. xDSL would keep the bytes in a table of the process."""
        start = self.pos
        with self.in_angle_brackets():
            name = self.expect(self.parse_optional_identifier_or_str_literal, "expected the name of a resource")
        self.parse_punctuation(":")
        type = self.parse_literal_type()
        if name not in self._resources:
            self.raise_error(f"the text lacks the resource '{name}'; print it without eliding large constants", start)
        data = bytes.fromhex(self._resources[name])[4:]  # after the alignment
        if len(data) != (size := math.prod(type.get_shape()) * type.element_type.compile_time_size):
            self.raise_error(f"the resource '{name}' has {len(data)} bytes, but {type} takes {size}", start)
        return DenseIntOrFPElementsAttr(type, BytesAttr(data))

    def _bytes_of(self, element: LiteralElement, dtype: DType) -> bytes:
        value, text = element.value, element.span.text
        if isinstance(value, bool | tuple) or (is_integer(dtype) and isinstance(value, float)):
            self.raise_error(f"{text} is not a value of {dtype}", element.span)
        try:
            if text.lower().startswith("0x") or (dtype in (I8, I16) and value > 0):  # MLIR's have no sign
                return int(value).to_bytes(dtype.itemsize, "little")
            with np.errstate(over="raise"):
                return dtype.type(value).tobytes()
        except (OverflowError, FloatingPointError):
            self.raise_error(f"{text} does not fit in {dtype}", element.span)


def _split_resources(text: str) -> tuple[str, dict[str, str]]:
    """The text without the metadata at its end, and the hexadecimal digits of each resource there."""
    start = text.rfind("{-#")
    if start < 0 or not text.rstrip().endswith("#-}"):
        return text, {}
    found = re.findall(r'(?:"([^"\n]*)"|([\w$.-]++))\s*:\s*"0x(\w*+)"', text[start:])
    return text[:start], {quoted or bare: digits for quoted, bare, digits in found}


def _parts(attribute: Attribute) -> Iterable[Attribute]:
    if isinstance(attribute, ParametrizedAttribute):
        return attribute.parameters
    data = attribute.data if isinstance(attribute, Data) else ()
    items = data.values() if hasattr(data, "values") else data if isinstance(data, tuple) else ()  # pyright: ignore
    return [item for item in items if isinstance(item, Attribute)]
