"""The text of an index, `[d1, 2 * d0 + %i]`, and of a list of static and run-time numbers, `[4, %n]`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from xdsl.parser import Parser
from xdsl.printer import Printer

from ..tensor.affine import Affine, Index, is_


def _parse_optional_number(parser: Parser) -> Any:
    operand = parser.parse_optional_unresolved_operand()
    return operand or parser.parse_optional_integer(allow_boolean=False)


def parse_numbers(parser: Parser) -> list[Any]:
    def parse_number() -> Any:
        return parser.expect(lambda: _parse_optional_number(parser), "expected an integer or a value")

    return parser.parse_comma_separated_list(parser.Delimiter.SQUARE, parse_number)


def parse_index(parser: Parser) -> Index:
    def parse_position() -> Affine:
        terms: dict[int, Any] = {}
        while not terms or parser.parse_optional_punctuation("+"):
            number, dim = _parse_optional_number(parser), -1
            if number is None or parser.parse_optional_punctuation("*"):
                if not re.fullmatch(r"d\d{1,4}", name := parser.parse_identifier()):
                    parser.raise_error("expected an index such as d0")
                dim = int(name[1:])
            if dim in terms:
                parser.raise_error("a position takes one start, and each index once")
            terms[dim] = 1 if number is None else number
        return Affine(terms.pop(-1, 0), terms)

    return tuple(parser.parse_comma_separated_list(parser.Delimiter.SQUARE, parse_position))


def _print_number(printer: Printer, number: Any) -> None:
    if isinstance(number, int):
        printer.print_string(str(number))
    else:
        printer.print_ssa_value(number)


def print_numbers(printer: Printer, numbers: Sequence[Any]) -> None:
    with printer.in_square_brackets():
        printer.print_list(numbers, lambda number: _print_number(printer, number))


def print_index(printer: Printer, index: Index) -> None:
    def print_term(term: tuple[int | None, Any]) -> None:
        dim, number = term
        if dim is None or not is_(number, 1):
            _print_number(printer, number)
        if dim is not None:
            printer.print_string(f"d{dim}" if is_(number, 1) else f" * d{dim}")

    def print_position(position: Affine) -> None:
        start = [] if position.steps and is_(position.start, 0) else [(None, position.start)]
        printer.print_list([*position.steps.items(), *start], print_term, " + ")

    with printer.in_square_brackets():
        printer.print_list(index, print_position)
