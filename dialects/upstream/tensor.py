"""The operations of upstream's `tensor` that xDSL lacks."""

from __future__ import annotations

from xdsl.dialects.builtin import IndexType
from xdsl.parser import Parser

from ..syntax.operations import parse_operands
from .operations import Parts, reads


@reads("tensor", "generate")
def _generate(parser: Parser, name: str) -> Parts:
    extents = [parser.resolve_operand(operand, IndexType()) for operand in parse_operands(parser)]
    body, attributes = parser.parse_region(), parser.parse_optional_attr_dict()
    parser.parse_punctuation(":")
    return Parts(extents, [parser.parse_type()], {}, attributes, [body])


@reads("tensor", "rank bitcast")
def _unary(parser: Parser, name: str) -> Parts:
    operand, attributes = parser.parse_unresolved_operand(), parser.parse_optional_attr_dict()
    parser.parse_punctuation(":")
    x = parser.resolve_operand(operand, parser.parse_type())
    return Parts([x], [parser.parse_type() if parser.parse_optional_keyword("to") else IndexType()], {}, attributes)
