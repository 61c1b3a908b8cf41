"""Counted loops. Unlike in `graph.while`, a carried tensor keeps the shape that it starts with."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Self

from xdsl.ir import Attribute, Block, Region
from xdsl.irdl import traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import RecursiveMemoryEffect

from ..core.errors import BadType, BadValue
from ..core.operators import Op
from ..core.settings import Flag, Int
from ..core.types import I64, layout_of, tensor_type
from ..core.value import Extent, Val
from .control import check_region, parse_body, parse_carried, print_arguments, print_carried, print_region
from .data import expect_signature

if TYPE_CHECKING:
    from ..core.builder import Builder

INDEX = tensor_type((), I64)


def stacked_type(type: Attribute, length: int | None) -> Attribute:
    shape, dtype = layout_of(type)
    return tensor_type((length, *shape), dtype)


def sliced_type(type: Attribute) -> Attribute:
    shape, dtype = layout_of(type)
    if not shape:
        raise BadType(f"expected a tensor with a leading axis, found {type}")
    return tensor_type(shape[1:], dtype)


class Counted(Op):
    traits = traits_def(RecursiveMemoryEffect())

    @property
    def body(self) -> Block:
        if len(self.regions) != 1 or len(self.regions[0].blocks) != 1:
            raise BadType("expected a body of one block")
        return self.regions[0].block


class ForOp(Counted):
    """`graph.for %i = %start to %stop (%a = %first, ...) : (types) { next values }`."""

    name = "graph.for"

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        counter = parser.parse_argument(expect_type=False).resolve(INDEX)
        parser.parse_punctuation("=")
        start = parser.resolve_operand(parser.parse_unresolved_operand(), INDEX)
        parser.parse_keyword("to")
        stop = parser.resolve_operand(parser.parse_unresolved_operand(), INDEX)
        first, arguments = parse_carried(parser)
        body = parser.parse_region([counter, *arguments])
        return cls.create(operands=[start, stop, *first], result_types=[x.type for x in first], regions=[body])

    def print(self, printer: Printer) -> None:
        for word, value in zip((" ", " = ", " to "), (self.body.args[0], *self.operands)):
            printer.print_string(word)
            printer.print_ssa_value(value)
        print_carried(printer, self.body.args[1:], self.operands[2:])
        print_region(printer, self.regions[0])

    def check(self) -> None:
        expect_signature(self, [INDEX, INDEX, *self.result_types], self.result_types)
        check_region(self.body.parent, "the body", [INDEX, *self.result_types], self.result_types)  # pyright: ignore[reportArgumentType]


class ScanOp(Counted):
    """`graph.scan %first..., %xs..., %length {carried = 1} : type do (%a: type, ..., %x: type, ...) { ... }`.

    The body takes the carried values and a slice of each `xs` along axis 0. It yields the next carried values and a
    slice of each stacked result. The length may be left out if there are `xs`.
    """

    name = "graph.scan"
    carried, reverse = Int(0), Flag(False)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        op = super().parse(parser)
        parser.parse_keyword("do")
        op.add_region(parse_body(parser))
        return op

    def print(self, printer: Printer) -> None:
        super().print(printer)
        printer.print_string(" do ")
        print_arguments(printer, self.body)
        print_region(printer, self.regions[0])

    def check(self) -> None:
        count, types = len(self.body.args), self.operand_types
        if not 0 <= self.carried <= min(count, len(types)):
            raise BadValue(f"cannot carry {self.carried} values")
        carried, xs, length = types[: self.carried], types[self.carried : count], types[count:]
        if length not in ((), (INDEX,)) or not (xs or length):
            raise BadType(f"expected tensors to scan, or else a length of the type {INDEX}")
        ys = self.result_types[self.carried :]
        expect_signature(self, types, [*carried, *ys])
        if len({layout_of(type)[0][:1] for type in (*xs, *ys)} - {(None,), ()}) > 1:
            raise BadValue("the leading extents differ")
        takes, yields = ([*carried, *map(sliced_type, stacks)] for stacks in (xs, ys))
        check_region(self.regions[0], "the body", takes, yields)


def for_(
    builder: Builder, start: Extent, stop: Extent, body: Callable[..., Sequence[Val]], initial: Sequence[Val]
) -> list[Val]:
    """`carried = body(i, *carried)` for each `i` in `range(start, stop)`."""
    types = [value.type for value in initial]
    block = Block(arg_types=[INDEX, *types])
    with builder.inside(block) as (counter, *carried):
        builder.yield_(body(counter, *carried), types)
    operands = [value.ssa for value in (builder.scalar(start), builder.scalar(stop), *initial)]
    return builder.insert(ForOp.create(operands=operands, result_types=types, regions=[Region(block)]))


def scan(
    builder: Builder,
    body: Callable[[list[Val], list[Val]], tuple[Sequence[Val], Sequence[Val]]],
    initial: Sequence[Val],
    xs: Sequence[Val],
    length: Extent | None = None,
    reverse: bool = False,
) -> tuple[list[Val], list[Val]]:
    """`carried, y = body(carried, x)` along axis 0. Gives the last carried values and the stacked `y`s."""
    types, count = [value.type for value in initial], len(initial)
    block = Block(arg_types=[*types, *(sliced_type(x.type) for x in xs)])
    with builder.inside(block) as arguments:
        carried, ys = body(arguments[:count], arguments[count:])
        builder.yield_([*carried, *ys], [*types, *(y.type for y in ys)])
    known = next((n for n in (length, *(x.static_shape[0] for x in xs)) if isinstance(n, int)), None)
    op = ScanOp.create(
        operands=[value.ssa for value in (*initial, *xs, *([] if length is None else [builder.scalar(length)]))],
        result_types=[*types, *(stacked_type(y.type, known) for y in ys)],
        attributes=ScanOp.encode_settings(carried=count, reverse=reverse),
        regions=[Region(block)],
    )
    op.check()
    results = builder.insert(op)
    return results[:count], results[count:]
