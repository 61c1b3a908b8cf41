"""Attributes of other people's dialects, which are kept as the text that they were written in."""

from __future__ import annotations

import re

from xdsl.ir import Attribute, BuiltinAttribute, Data
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer

VERBATIM = re.compile(r"#(?:stablehlo|chlo|mhlo|sdy|linalg(?!\.iterator_type))(?:\.\w+)?<(?:->|[^<>]|<[^<>]*>)*+>")


@irdl_attr_definition
class Verbatim(Data[str], BuiltinAttribute):
    name = "verbatim"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> str:
        parser.raise_error("a verbatim attribute has no syntax of its own")

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(self.data)

    print_builtin = print_parameter


def word(attribute: Attribute) -> str:
    """The case of an enumeration: `add` for `#linalg.elementwise_kind<add>`."""
    return re.findall(r"\w+", str(attribute))[-1]


def fields(attribute: Attribute) -> dict[str, list[int]]:
    """The numbers under each key of an attribute such as `#stablehlo.gather<offset_dims = [1], ...>`."""
    found = re.findall(r"(\w+)\s*=\s*(\[[^\]]*\]|\d+)", str(attribute))
    return {key: [*map(int, re.findall(r"\d+", numbers))] for key, numbers in found}
