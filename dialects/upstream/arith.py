"""`arith` and `math`: `name [predicate,] operands flags {attributes} : type [to type | , type]`."""

from __future__ import annotations

from xdsl.dialects import arith
from xdsl.dialects.builtin import IntegerAttr, TensorType, VectorType, i1, i32, i64
from xdsl.ir import Attribute
from xdsl.parser import Parser

from ..syntax.operations import parse_operands
from .operations import Parts, reads

PREDICATES = {"arith.cmpf": arith.CMPF_COMPARISON_OPERATIONS, "arith.cmpi": arith.CMPI_COMPARISON_OPERATIONS}
ROUNDINGS = ["to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"]
FLAGS = {"fastmath": ("fastmath", arith.FastMathFlagsAttr), "overflow": ("overflowFlags", arith.IntegerOverflowAttr)}


def _booleans_like(type: Attribute) -> Attribute:
    if isinstance(type, VectorType):
        return VectorType(i1, type.shape, type.scalable_dims)
    return TensorType(i1, type.shape) if isinstance(type, TensorType) else i1


@reads("math", "absi ctlz cttz ctpop ipowi fpowi fma erfc isfinite isinf isnan isnormal")
@reads("arith", "cmpf cmpi select remf addui_extended mului_extended mulsi_extended")
@reads("arith", "bitcast index_cast index_castui extf truncf extsi extui trunci sitofp uitofp fptosi fptoui")
def _scalar_function(parser: Parser, name: str) -> Parts:
    properties: dict[str, Attribute] = {}
    if name in PREDICATES:
        start, predicate = parser.pos, parser.parse_optional_identifier_or_str_literal()
        if predicate not in PREDICATES[name]:
            parser.raise_error(f"expected one of {', '.join(PREDICATES[name])}", start)
        properties["predicate"] = IntegerAttr(PREDICATES[name].index(predicate), i64)
        parser.parse_punctuation(",")
    start, operands = parser.pos, parse_operands(parser)
    if rounding := parser.parse_optional_keyword_in(ROUNDINGS):
        properties["roundingmode"] = IntegerAttr(ROUNDINGS.index(rounding), i32)
    for keyword, (key, flags) in FLAGS.items():
        if parser.parse_optional_keyword(keyword):
            properties[key] = flags(flags.parse_parameter(parser))
    attributes = parser.parse_optional_attr_dict()
    parser.parse_punctuation(":")
    first = parser.parse_type()
    second = (
        parser.parse_type() if parser.parse_optional_keyword("to") or parser.parse_optional_punctuation(",") else None
    )
    takes, gives = [first] * len(operands), [second or first]
    if name in PREDICATES or name.startswith("math.is"):
        gives = [_booleans_like(first)]
    elif name == "arith.select":
        takes = [first if second else i1, *gives, *gives]
    elif name == "math.fpowi":
        takes, gives = [first, *gives], [first]
    elif name.endswith("_extended"):
        gives = [first, *gives]
    return Parts(parser.resolve_operands(operands, takes, start), gives, properties, attributes)
