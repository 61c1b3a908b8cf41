"""StableHLO and `chlo`. Most custom forms are `name operands, key = value, ... {attributes} : types`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from xdsl.dialects.builtin import ArrayAttr, DenseArrayBase, FunctionType, IntegerAttr, TensorType, i1, i64
from xdsl.ir import Attribute, Block, Region
from xdsl.parser import Parser, UnresolvedOperand

from ..syntax.operations import parse_operands, parse_signature, to_dense
from ..syntax.verbatim import Verbatim
from .operations import (
    Parts,
    append,
    element_of,
    expect,
    integers,
    read_assignments,
    read_integers,
    read_result_types,
    read_types,
    reads,
    take,
)

if TYPE_CHECKING:
    from ..syntax.parser import ExactParser

PROPERTIES = {
    "broadcast_in_dim": {"dims": "broadcast_dimensions"},
    "dynamic_broadcast_in_dim": {"dims": "broadcast_dimensions"},
    "transpose": {"dims": "permutation"},
    "reverse": {"dims": "dimensions"},
    "concatenate": {"dim": "dimension"},
    "get_dimension_size": {"dim": "dimension"},
    "fft": {"length": "fft_length"},
    "iota": {"dim": "iota_dimension"},
    "pad": {"low": "edge_padding_low", "high": "edge_padding_high", "interior": "interior_padding"},
    "dynamic_slice": {"sizes": "slice_sizes"},
    "convolution": {"stride": "window_strides", "lhs_dilate": "lhs_dilation", "rhs_dilate": "rhs_dilation"},
}
"""For the keys that the generic form spells in another way."""


def _setting(parser: ExactParser, name: str) -> dict[str, Attribute]:
    key = parser.parse_optional_identifier()
    if key is None or not parser.parse_optional_punctuation("="):
        parser.raise_error(f"expected an operand of {name}, or a setting such as dims = [0]")
    match key:
        case "batching_dims" | "contracting_dims":
            sides = parser.read_matching(r"(\[[^\]]*\])\s*x\s*(\[[^\]]*\])", "two lists of axes").groups()
            kind = key.removesuffix("_dims")
            return {
                key: Verbatim(
                    ", ".join(f"{side}_{kind}_dimensions = {axes}" for side, axes in zip(("lhs", "rhs"), sides))
                )
            }
        case "precision":
            words = parser.parse_comma_separated_list(parser.Delimiter.SQUARE, parser.parse_identifier)
            return {"precision_config": ArrayAttr([Verbatim(f"#stablehlo<precision {word}>") for word in words])}
        case "lower":
            return {key: parser.parse_attribute()}
        case "type":
            return {"fft_type": Verbatim(f"#stablehlo<fft_type {parser.parse_identifier()}>")}
        case "algorithm":
            return {key: Verbatim("#stablehlo.dot_algorithm" + parser.read_matching("<[^>]*>", "an algorithm")[0])}
        case "format":
            bits = map(int, parser.read_matching(r"e(\d+)m(\d+)", "a format such as e8m7").groups())
            return {f"{part}_bits": IntegerAttr(n, 32) for part, n in zip(("exponent", "mantissa"), bits)}
        case "dim_numbers":
            axes = parser.read_matching(r"\[[^\]]*\]\s*x\s*\[[^\]]*\]\s*->\s*\[[^\]]*\]", "three layouts")[0]
            return {"dimension_numbers": Verbatim(f"#stablehlo.conv<{axes}>")}
        case "window":
            settings = parser.parse_comma_separated_list(parser.Delimiter.BRACES, lambda: _setting(parser, name))
            return {key: value for setting in settings for key, value in setting.items()}
        case "pad":
            widths = re.findall(r"-?\d+", parser.read_matching(r"\[(\s*\[[^\]]*\],?)*\s*\]", "pairs of widths")[0])
            return {"padding": to_dense(np.array(widths, np.int64).reshape(-1, 2))}
        case "reverse":
            flags = parser.parse_comma_separated_list(parser.Delimiter.SQUARE, parser.parse_integer)
            return {"window_reversal": DenseArrayBase.from_list(i1, flags)}
    key = PROPERTIES.get(name.partition(".")[2], {}).get(key, key)
    if parser.token.text == "[":
        return {key: read_integers(parser)}
    if (number := parser.parse_optional_integer()) is None:
        parser.raise_error(f"{name} cannot be imported")
    return {key: IntegerAttr(number, i64)}


def _items(parser: ExactParser, name: str, properties: dict[str, Attribute]) -> list[UnresolvedOperand]:
    """Reads operands, and settings into `properties`."""
    operands: list[UnresolvedOperand] = []
    while parser.token.text not in (":", "{", ")"):
        if (operand := parser.parse_optional_unresolved_operand()) is not None:
            operands.append(operand)
        elif name == "stablehlo.compare":
            key = "compare_type" if operands else "comparison_direction"
            properties[key] = Verbatim(
                f"#stablehlo<{key.replace('compare', 'comparison')} {parser.parse_identifier()}>"
            )
        else:
            properties |= _setting(parser, name)
        if not parser.parse_optional_punctuation(","):
            break
    return operands


def _finish(
    parser: Parser, name: str, operands: Sequence[UnresolvedOperand], properties: dict[str, Attribute]
) -> Parts:
    """The attributes and the types. Types that are equal are written once."""
    attributes = parser.parse_optional_attr_dict()
    parser.parse_punctuation(":")
    start, takes = parser.pos, read_types(parser)
    if isinstance(takes[0], FunctionType):
        takes, gives = takes[0].inputs.data, takes[0].outputs.data
    elif not (gives := read_result_types(parser)):
        gives = takes if name == "stablehlo.optimization_barrier" else takes[-1:]
        takes = [*takes, *takes[-1:] * len(operands)][: len(operands)]
        if name == "stablehlo.complex" and isinstance(whole := gives[0], TensorType):
            takes = [TensorType(getattr(whole.element_type, "element_type", whole.element_type), whole.shape)] * 2
    return Parts(parser.resolve_operands(operands, takes, start), gives, properties, attributes)


@reads("stablehlo")
@reads("chlo")
def _usual(parser: ExactParser, name: str) -> Parts:
    properties: dict[str, Attribute] = {}
    if name == "stablehlo.composite":
        properties["name"] = parser.parse_attribute()
    elif name == "stablehlo.custom_call":
        properties["call_target_name"] = parser.parse_symbol_name()
    operands: list[UnresolvedOperand] = []
    if parser.parse_optional_punctuation("("):
        operands = _items(parser, name, properties)
        parser.parse_punctuation(")")
    operands += _items(parser, name, properties)
    if name == "stablehlo.dot_general":
        axes = ", ".join(map(str, take(properties, "batching_dims", "contracting_dims").values()))
        properties["dot_dimension_numbers"] = Verbatim(f"#stablehlo.dot<{axes}>")
    return _finish(parser, name, operands, properties)


@reads("stablehlo", "constant")
@reads("chlo", "constant")
def _constant(parser: Parser, name: str) -> Parts:
    attributes, start, value = parser.parse_optional_attr_dict(), parser.pos, parser.parse_attribute()
    if not isinstance(type := getattr(value, "type", None), TensorType):
        parser.raise_error("expected a literal such as dense<1.0> : tensor<f32>", start)
    return Parts([], [type], {"value": value}, attributes)


@reads("stablehlo", "return")
def _return(parser: Parser, name: str) -> Parts:
    start, operands, attributes = parser.pos, parse_operands(parser), parser.parse_optional_attr_dict()
    types = read_types(parser) if parser.parse_optional_punctuation(":") else []
    return Parts(parser.resolve_operands(operands, types, start), [], {}, attributes)


@reads("stablehlo", "slice")
def _slice(parser: Parser, name: str) -> Parts:
    def span() -> tuple[int, int, int]:
        start, _, limit = parser.parse_integer(), parser.parse_punctuation(":"), parser.parse_integer()
        return start, limit, parser.parse_integer() if parser.parse_optional_punctuation(":") else 1

    operand, spans = parser.parse_unresolved_operand(), parser.parse_comma_separated_list(parser.Delimiter.SQUARE, span)
    keys = "start_indices", "limit_indices", "strides"
    return _finish(parser, name, [operand], {key: integers(span[i] for span in spans) for i, key in enumerate(keys)})


@reads("stablehlo", "reduce")
def _reduce(parser: Parser, name: str) -> Parts:
    def pair() -> tuple[UnresolvedOperand, UnresolvedOperand]:
        with parser.in_parens():
            x = parser.parse_unresolved_operand()
            parser.parse_keyword("init")
            parser.parse_punctuation(":")
            return x, parser.parse_unresolved_operand()

    inputs, starts = zip(*parser.parse_comma_separated_list(parser.Delimiter.NONE, pair))
    function = parser.parse_identifier() if parser.parse_optional_keyword("applies") else None
    parser.parse_keyword("across")
    expect(parser, "dimensions")
    axes, attributes = read_integers(parser), parser.parse_optional_attr_dict()
    operands, types = parse_signature(parser, [*inputs, *starts])
    if function:
        block = Block(arg_types=[TensorType(element_of(operands[-1].type), [])] * 2)
        result = append(block, function, Parts(block.args, block.arg_types[:1]))
        append(block, "stablehlo.return", Parts(result.results))
        body = Region(block)
    else:
        parser.parse_keyword("reducer")
        pairs = [parser.parse_comma_separated_list(parser.Delimiter.PAREN, parser.parse_argument) for _ in inputs]
        body = parser.parse_region([argument for side in zip(*pairs, strict=True) for argument in side])
    return Parts(operands, types, {"dimensions": axes}, attributes, [body])


@reads("stablehlo", "while")
def _while(parser: Parser, name: str) -> Parts:
    start, (carried, given) = parser.pos, read_assignments(parser)
    types = read_types(parser) if parser.parse_optional_punctuation(":") else []
    initial = parser.resolve_operands(given, types, start)
    attributes, regions = parser.parse_optional_attr_dict_with_keyword(), []
    for keyword in ("cond", "do"):
        parser.parse_keyword(keyword)
        regions.append(parser.parse_region([argument.resolve(type) for argument, type in zip(carried, types)]))
    return Parts(initial, types, {}, dict(attributes.data) if attributes else {}, regions)
