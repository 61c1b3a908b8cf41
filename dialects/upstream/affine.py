"""`affine`: its loops, its branch and its arithmetic on indices."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import AffineMapAttr, IndexType, IntegerAttr, UnitAttr
from xdsl.ir import Attribute, Block, Region, SSAValue
from xdsl.ir.affine import AffineExpr, AffineMap
from xdsl.parser import Parser

from .operations import (
    Parts,
    append,
    read_assignments,
    read_indices,
    read_mixed,
    read_result_types,
    read_types,
    reads,
    segments,
)

INDEX = IndexType()


def _applied(parser: Parser) -> tuple[Attribute, list[SSAValue]]:
    """`#map(dimensions)[symbols]`."""
    map, operands = parser.parse_attribute(), read_indices(parser, parser.Delimiter.PAREN)
    symbols = parser.parse_optional_comma_separated_list(parser.Delimiter.SQUARE, lambda: parser.parse_operand(INDEX))
    return map, [*operands, *(symbols or ())]


def _body(parser: Parser, arguments: Sequence[Parser.Argument] = ()) -> Region:
    region = parser.parse_region(arguments)
    block: Block = region.block
    if block.last_op is None or block.last_op.name != "affine.yield":
        append(block, "affine.yield", Parts())
    return region


@reads("affine", "apply min max")
def _apply(parser: Parser, name: str) -> Parts:
    map, operands = _applied(parser)
    return Parts(operands, [INDEX], {"map": map}, parser.parse_optional_attr_dict())


def _bound(parser: Parser, combination: str) -> tuple[Attribute, list[SSAValue]]:
    if (value := parser.parse_optional_operand(INDEX)) is not None:
        return AffineMapAttr(AffineMap(0, 1, (AffineExpr.symbol(0),))), [value]
    if (number := parser.parse_optional_integer(allow_boolean=False)) is not None:
        return AffineMapAttr(AffineMap.constant_map(number)), []
    parser.parse_optional_keyword(combination)
    return _applied(parser)


@reads("affine", "for")
def _for(parser: Parser, name: str) -> Parts:
    counter = parser.parse_argument(expect_type=False).resolve(INDEX)
    parser.parse_punctuation("=")
    lower, low = _bound(parser, "max")
    parser.parse_keyword("to")
    upper, high = _bound(parser, "min")
    step = IntegerAttr(parser.parse_integer() if parser.parse_optional_keyword("step") else 1, INDEX)
    start = parser.pos
    carried, given = read_assignments(parser) if parser.parse_optional_keyword("iter_args") else ([], [])
    types = read_result_types(parser)
    initial = parser.resolve_operands(given, types, start)
    body = _body(parser, [counter, *(argument.resolve(type) for argument, type in zip(carried, types))])
    properties = {"lowerBoundMap": lower, "upperBoundMap": upper, "step": step, **segments(low, high, initial)}
    return Parts([*low, *high, *initial], types, properties, parser.parse_optional_attr_dict(), [body])


@reads("affine", "if")
def _if(parser: Parser, name: str) -> Parts:
    (condition, operands), types = _applied(parser), read_result_types(parser)
    arms = [_body(parser), _body(parser) if parser.parse_optional_keyword("else") else Region()]
    return Parts(operands, types, {"condition": condition}, parser.parse_optional_attr_dict(), arms)


@reads("affine", "delinearize_index linearize_index")
def _change_of_basis(parser: Parser, name: str) -> Parts:
    joins = name == "affine.linearize_index"
    properties: dict[str, Attribute] = {"disjoint": UnitAttr()} if parser.parse_optional_keyword("disjoint") else {}
    indices = read_indices(parser, parser.Delimiter.SQUARE) if joins else [parser.parse_operand(INDEX)]
    parser.parse_keyword("by" if joins else "into")
    properties["static_basis"], extents = read_mixed(parser, parser.Delimiter.PAREN)
    attributes = parser.parse_optional_attr_dict()
    parser.parse_punctuation(":")
    properties |= segments(indices, extents) if joins else {}
    return Parts([*indices, *extents], read_types(parser), properties, attributes)
