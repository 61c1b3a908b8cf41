"""`linalg`, but for `generic`, `index` and `yield`, which xDSL reads well."""

from __future__ import annotations

from xdsl.dialects.builtin import AffineMapAttr, ArrayAttr, IntegerAttr, TensorType, i64
from xdsl.ir import Attribute, Block, Region, SSAValue
from xdsl.ir.affine import AffineMap
from xdsl.parser import Parser

from ..syntax.operations import parse_operands
from .named import NAMED, body_of
from .operations import (
    Parts,
    accept,
    append,
    element_of,
    expect,
    read_integers,
    read_mixed,
    read_result_types,
    read_types,
    reads,
    segments,
    take,
)

LISTS = {"transpose": "permutation", "broadcast": "dimensions", "reduce": "dimensions"}


def _group(parser: Parser, keyword: str) -> list[SSAValue]:
    """`ins(%a, %b : types)`, or nothing."""
    if not parser.parse_optional_keyword(keyword):
        return []
    with parser.in_parens():
        start, operands = parser.pos, parse_operands(parser)
        types = read_types(parser) if parser.parse_optional_punctuation(":") else []
    return list(parser.resolve_operands(operands, types, start))


def _ins_and_outs(parser: Parser) -> tuple[list[SSAValue], list[SSAValue]]:
    inputs, outputs = _group(parser, "ins"), _group(parser, "outs")
    if not outputs:
        parser.raise_error("expected 'outs'")
    return inputs, outputs


def _tensors(outputs: list[SSAValue]) -> list[Attribute]:
    return [x.type for x in outputs if isinstance(x.type, TensorType)]


@reads("linalg", ["elementwise", *(NAMED.keys() - LISTS)])
def _named(parser: Parser, name: str) -> Parts:
    attributes = {key: parser.parse_attribute() for key in ("kind", "indexing_maps") if accept(parser, key)}
    attributes |= parser.parse_optional_properties_dict() | parser.parse_optional_attr_dict()
    inputs, outputs = _ins_and_outs(parser)
    attributes |= {"indexing_maps": parser.parse_attribute()} if accept(parser, "indexing_maps") else {}
    accept(parser, "attrs")  # as xDSL prints them
    attributes |= parser.parse_optional_attr_dict()
    if name == "linalg.elementwise":  # its generic form has no default
        maps = [AffineMapAttr(AffineMap.identity(len(getattr(x.type, "shape", ())))) for x in (*inputs, *outputs)]
        attributes.setdefault("indexing_maps", ArrayAttr(maps))
    properties = take(attributes, "kind", "indexing_maps", "cast", "strides", "dilations") | segments(inputs, outputs)
    body = body_of(name.removeprefix("linalg."), properties, [x.type for x in (*inputs, *outputs)])
    types = read_result_types(parser) or _tensors(outputs)
    return Parts([*inputs, *outputs], types, properties, attributes, [Region(body)])


@reads("linalg", ["map", *LISTS])
def _with_implied_results(parser: Parser, name: str) -> Parts:
    name, function, flags = name.removeprefix("linalg."), None, {}
    if name not in NAMED and parser.parse_optional_punctuation("{"):
        function, flags = parser.parse_identifier(), parser.parse_optional_attr_dict()
        parser.parse_punctuation("}")
    attributes = parser.parse_optional_attr_dict()
    inputs, outputs = _ins_and_outs(parser)
    properties: dict[str, Attribute] = {}
    if name in LISTS:
        expect(parser, LISTS[name])
        properties[LISTS[name]] = read_integers(parser)
    attributes |= parser.parse_optional_attr_dict()
    if name in NAMED:
        body = Region(body_of(name, {}, [x.type for x in (*inputs, *outputs)]))
    elif function:  # `reduce` gives it the running value first
        block = Block(arg_types=[element_of(x.type) for x in (inputs if name == "map" else inputs + outputs)])
        arguments = block.args if name == "map" else (block.args[-1], *block.args[:-1])
        result = append(block, function, Parts(arguments, [element_of(outputs[0].type)], flags))
        append(block, "linalg.yield", Parts(result.results))
        body = Region(block)
    elif (named := parser.parse_optional_comma_separated_list(parser.Delimiter.PAREN, parser.parse_argument)) is None:
        body = parser.parse_region()
    else:
        body = parser.parse_region(named)
    return Parts([*inputs, *outputs], _tensors(outputs), properties, attributes, [body])


@reads("linalg", "softmax")
def _softmax(parser: Parser, name: str) -> Parts:
    attributes = parser.parse_optional_attr_dict()
    parser.parse_keyword("dimension")
    with parser.in_parens():
        axis = IntegerAttr(parser.parse_integer(), i64)
    inputs, outputs = _ins_and_outs(parser)
    return Parts([*inputs, *outputs], read_result_types(parser), {"dimension": axis}, attributes)


@reads("linalg", "pack unpack")
def _pack(parser: Parser, name: str) -> Parts:
    start, source, fill = parser.pos, parser.parse_unresolved_operand(), _group(parser, "padding_value")
    properties = {key: read_integers(parser) for key in ("outer_dims_perm", "inner_dims_pos") if accept(parser, key)}
    expect(parser, "inner_tiles")
    properties["static_inner_tiles"], tiles = read_mixed(parser, parser.Delimiter.SQUARE)
    parser.parse_keyword("into")
    target, attributes = parser.parse_unresolved_operand(), parser.parse_optional_attr_dict()
    parser.parse_punctuation(":")
    types = [parser.parse_type(), *read_result_types(parser)]
    properties |= segments([source], [target], fill, tiles) if name == "linalg.pack" else {}
    return Parts(
        [*parser.resolve_operands([source, target], types, start), *fill, *tiles], types[1:], properties, attributes
    )
