"""`memref`, and `scf.parallel`: the operations that xDSL has, but reads and prints only in the generic form."""

from __future__ import annotations

from itertools import chain
from typing import Self

from xdsl.dialects import memref, scf
from xdsl.dialects.builtin import IndexType, MemRefType, StringAttr, TensorType, UnitAttr
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.parser import Parser
from xdsl.printer import Printer

from ..syntax.operations import parse_operands, spell_dense
from .operations import Parts, read_indices, read_result_types, reads, replaces, segments, take


@replaces
class CopyOp(memref.CopyOp):
    @classmethod
    def parse(cls, parser: Parser) -> Self:
        start, operands = parser.pos, parse_operands(parser)
        attributes = parser.parse_optional_attr_dict()
        return cls.create(operands=parser.resolve_operands(operands, _read_types(parser), start), attributes=attributes)

    def print(self, printer: Printer) -> None:
        _print_conversion(printer, self)


@replaces
class CastOp(memref.CastOp):
    @classmethod
    def parse(cls, parser: Parser) -> Self:
        operand, attributes = parser.parse_unresolved_operand(), parser.parse_optional_attr_dict()
        source, result = _read_types(parser)
        operands = [parser.resolve_operand(operand, source)]
        return cls.create(operands=operands, result_types=[result], attributes=attributes)

    def print(self, printer: Printer) -> None:
        _print_conversion(printer, self)


def _read_types(parser: Parser) -> list[Attribute]:
    parser.parse_punctuation(":")
    first = parser.parse_type()
    parser.parse_keyword("to")
    return [first, parser.parse_type()]


def _print_conversion(printer: Printer, op: Operation) -> None:
    printer.print_string(" ")
    printer.print_list(op.operands, printer.print_ssa_value)
    printer.print_op_attributes(op.attributes)
    printer.print_string(" : ")
    printer.print_list([*op.operand_types, *op.result_types], printer.print_attribute, " to ")


@replaces
class GlobalOp(memref.GlobalOp):
    """`memref.global "private" constant @name : type = dense<...>`, or `= uninitialized`."""

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        properties: dict[str, Attribute] = {
            "sym_visibility": StringAttr(parser.parse_optional_str_literal() or "public")
        }
        if parser.parse_optional_keyword("constant"):
            properties["constant"] = UnitAttr()
        properties["sym_name"] = parser.parse_symbol_name()
        parser.parse_punctuation(":")
        if not isinstance(type := parser.parse_type(), MemRefType) or not type.has_static_shape():
            parser.raise_error("expected a memref with a static shape")
        parser.parse_punctuation("=", " and a value, since compiled code links with no other")
        properties |= {"type": type, "initial_value": UnitAttr()}
        if not parser.parse_optional_keyword("uninitialized"):
            parser.parse_keyword("dense")
            properties["initial_value"] = parser.parse_dense_int_or_fp_elements_attr(
                TensorType(type.element_type, type.shape)
            )
        attributes = parser.parse_optional_attr_dict()
        return cls.create(properties=properties | take(attributes, "alignment"), attributes=attributes)

    def print(self, printer: Printer) -> None:
        printer.print_string(f" {self.sym_visibility}{' constant' * (self.constant is not None)} ")
        printer.print_symbol_name(self.sym_name.data)
        value = "uninitialized" if isinstance(self.initial_value, UnitAttr) else spell_dense(self.initial_value)
        printer.print_string(f" : {self.type} = {value.rpartition(' : ')[0] or value}")
        printer.print_op_attributes({**self.attributes, **take(dict(self.properties), "alignment")})


@reads("memref", "rank")
def _rank(parser: Parser, name: str) -> Parts:
    operand, attributes = parser.parse_unresolved_operand(), parser.parse_optional_attr_dict()
    parser.parse_punctuation(":")
    return Parts([parser.resolve_operand(operand, parser.parse_type())], [IndexType()], {}, attributes)


@reads("scf", "parallel")
def _parallel(parser: Parser, name: str) -> Parts:
    """`(%i, %j) = (starts) to (stops) step (steps) init (values) -> types { ... }`."""
    paren = parser.Delimiter.PAREN
    counters = parser.parse_comma_separated_list(paren, lambda: parser.parse_argument(expect_type=False))
    bounds: list[list[SSAValue]] = []
    for word in "=", "to", "step":
        parser.parse_characters(word)
        bounds.append(read_indices(parser, paren))
    start, has_values = parser.pos, parser.parse_optional_keyword("init")
    given = parser.parse_comma_separated_list(paren, parser.parse_unresolved_operand) if has_values else []
    initial = parser.resolve_operands(given, types := read_result_types(parser), start)
    body = parser.parse_region([counter.resolve(IndexType()) for counter in counters])
    if not isinstance(body.block.last_op, scf.ReduceOp):
        body.block.add_op(scf.ReduceOp())
    operands = [*chain(*bounds), *initial]
    return Parts(operands, types, segments(*bounds, initial), parser.parse_optional_attr_dict(), [body])
