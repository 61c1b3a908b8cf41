"""`graph.if`, and what all operations with regions share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

from xdsl.ir import Attribute, Block, Region, SSAValue
from xdsl.irdl import traits_def
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.traits import IsTerminator, Pure, RecursiveMemoryEffect

from ..core.errors import BadType
from ..core.operators import Op, RegionLike, ValueLike
from ..core.types import BOOL, spell, tensor_type
from ..syntax.operations import parse_operands

CONDITION = tensor_type((), BOOL)


class YieldOp(Op):
    """Ends a region, and gives its values."""

    name = "graph.yield"
    traits = traits_def(IsTerminator(), Pure())

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        start, operands = parser.pos, parse_operands(parser)
        types: list[Attribute] = []
        if operands:
            parser.parse_punctuation(":")
            types = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type)
        return cls.create(operands=parser.resolve_operands(operands, types, start))

    def print(self, printer: Printer) -> None:
        if self.operands:
            printer.print_string(" ")
            printer.print_list(self.operands, printer.print_ssa_value)
            printer.print_string(" : ")
            printer.print_list(self.operand_types, printer.print_attribute)


def yielded(block: Block) -> Sequence[SSAValue]:
    assert block.last_op is not None
    return block.last_op.operands


def yielded_types(region: Region) -> Sequence[Attribute]:
    if len(region.blocks) != 1 or not isinstance(end := region.block.last_op, YieldOp):
        raise BadType("a region must be one block that ends in graph.yield")
    return end.operand_types


def check_region(region: Region, what: str, takes: Sequence[Attribute], yields: Sequence[Attribute]) -> None:
    if len(region.blocks) != 1 or not isinstance(end := region.block.last_op, YieldOp):
        raise BadType(f"{what} must be one block that ends in graph.yield")
    if tuple(region.block.arg_types) != tuple(takes):
        raise BadType(f"{what} must take {spell(takes)}, but takes {spell(region.block.arg_types)}")
    if tuple(end.operand_types) != tuple(yields):
        raise BadType(f"{what} must yield {spell(yields)}, but yields {spell(end.operand_types)}")


def parse_results(parser: Parser) -> list[Attribute]:
    """Reads `-> type` or `-> (types)`, if it is there."""
    if not parser.parse_optional_punctuation("->"):
        return []
    types = parser.parse_optional_comma_separated_list(parser.Delimiter.PAREN, parser.parse_type)
    return [parser.parse_type()] if types is None else [*types]


def print_results(printer: Printer, types: Sequence[Attribute]) -> None:
    if types:
        lone = len(types) == 1 and not str(types[0]).startswith("(")
        printer.print_string(f" -> {types[0] if lone else spell(types)}")


def parse_body(parser: Parser) -> Region:
    """Reads `(%a: type, ...) { ... }`."""
    return parser.parse_region(parser.parse_comma_separated_list(parser.Delimiter.PAREN, parser.parse_argument))


def print_arguments(printer: Printer, block: Block) -> None:
    with printer.in_parens():
        printer.print_list(block.args, printer.print_block_argument)


def print_region(printer: Printer, region: Region) -> None:
    printer.print_string(" ")
    printer.print_region(region, print_entry_block_args=False)


class IfOp(Op):
    """`graph.if %condition -> types { ... } else { ... }`: runs one of its two regions."""

    name = "graph.if"
    traits = traits_def(RecursiveMemoryEffect())

    def __init__(self, condition: ValueLike, then: RegionLike, otherwise: RegionLike) -> None:
        super().__init__(condition, regions=[then, otherwise])

    def infer_results(self) -> Sequence[Attribute]:
        return yielded_types(self.regions[0])

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        condition = parser.resolve_operand(parser.parse_unresolved_operand(), CONDITION)
        types, then = parse_results(parser), parser.parse_region()
        parser.parse_keyword("else")
        return cls.create(operands=[condition], result_types=types, regions=[then, parser.parse_region()])

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_ssa_value(self.operands[0])
        print_results(printer, self.result_types)
        print_region(printer, self.regions[0])
        printer.print_string(" else")
        print_region(printer, self.regions[1])

    def check(self) -> None:
        if self.operand_types != (CONDITION,) or len(self.regions) != 2:
            raise BadType(f"expected one {CONDITION} and two regions")
        for region in self.regions:
            check_region(region, "each arm", (), self.result_types)


def parse_carried(parser: Parser) -> tuple[Sequence[SSAValue], list[Parser.Argument]]:
    """Reads `(%a = %first, ...) : (types)`. Returns the first values and the block arguments."""

    def parse_pair() -> tuple[Parser.UnresolvedArgument, UnresolvedOperand]:
        argument = parser.parse_argument(expect_type=False)
        parser.parse_punctuation("=")
        return argument, parser.parse_unresolved_operand()

    start, pairs = parser.pos, parser.parse_comma_separated_list(parser.Delimiter.PAREN, parse_pair)
    parser.parse_punctuation(":")
    types = parser.parse_comma_separated_list(parser.Delimiter.PAREN, parser.parse_type)
    operands = parser.resolve_operands([operand for _, operand in pairs], types, start)
    return operands, [argument.resolve(type) for (argument, _), type in zip(pairs, types)]


def print_carried(printer: Printer, arguments: Sequence[SSAValue], first: Sequence[SSAValue]) -> None:
    def print_pair(pair: tuple[SSAValue, SSAValue]) -> None:
        printer.print_list(pair, printer.print_ssa_value, " = ")

    printer.print_string(" ")
    with printer.in_parens():
        printer.print_list(zip(arguments, first), print_pair)
    printer.print_string(f" : {spell([value.type for value in first])}")
