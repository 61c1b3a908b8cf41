"""Loops: `graph.while` and `graph.for`, which are core form, and `graph.scan`, which becomes a `graph.for`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, ClassVar, Self

from xdsl.ir import Attribute, Block, BlockArgument, Region, SSAValue
from xdsl.irdl import traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import RecursiveMemoryEffect

from .. import tensor as tsr
from ..core.errors import BadType, BadValue
from ..core.operators import Op, RegionLike, ValueLike
from ..core.settings import Flag, Int
from ..core.types import I64, layout_of, tensor_type
from ..core.value import Extent, Val
from .control import (
    CONDITION,
    check_region,
    parse_body,
    parse_carried,
    parse_results,
    print_arguments,
    print_carried,
    print_region,
    print_results,
    yielded,
    yielded_types,
)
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


def _constant_index(value: SSAValue) -> int | None:
    return int(op.array) if isinstance(op := value.owner, tsr.ConstantOp) and value.type == INDEX else None


class WithBody(Op):
    traits = traits_def(RecursiveMemoryEffect())

    @property
    def body(self) -> Block:
        if not self.regions or len(self.regions[-1].blocks) != 1:
            raise BadType("expected a body of one block")
        return self.regions[-1].block


class Loop(WithBody):
    """A loop of core form. Its body yields the next carried values, and then a row for each stacked result.

    The results are the last carried values, and then the stacks. All rows of a stack have one shape. If there are no
    trips, a `?` in it is 0, unless it is plain arithmetic on extents and integers from outside the loop.
    """

    bounds: ClassVar[int] = 0
    """How many operands come before the first carried values."""

    @property
    def initial(self) -> Sequence[SSAValue]:
        return self.operands[self.bounds :]

    def carried(self, block: Block) -> Sequence[BlockArgument]:
        """The carried values, as one of the regions receives them."""
        return block.args[bool(self.bounds) :]

    @property
    def stacks(self) -> Sequence[SSAValue]:
        return self.results[len(self.initial) :]

    @property
    def rows(self) -> Sequence[SSAValue]:
        return yielded(self.body)[len(self.initial) :]

    @property
    def deciding(self) -> Sequence[SSAValue]:
        """The values that decide how many trips there are."""
        raise NotImplementedError

    @property
    def trips(self) -> int | None:
        """Their number, if constants decide it."""
        return None

    def infer_results(self) -> Sequence[Attribute]:
        rows = yielded_types(self.regions[-1])[len(self.initial) :]
        return [*(x.type for x in self.initial), *(stacked_type(row, self.trips) for row in rows)]

    def print_carried(self, printer: Printer) -> None:
        print_carried(printer, self.carried(self.regions[0].block), self.initial)
        print_results(printer, [stack.type for stack in self.stacks])
        print_region(printer, self.regions[0])

    def check_body(self, regions: int, *counter: Attribute) -> None:
        carried, stacks = [x.type for x in self.initial], [x.type for x in self.stacks]
        expect_signature(self, [*[INDEX] * self.bounds, *carried], [*carried, *stacks])
        if len(self.regions) != regions:
            raise BadType(f"expected {regions} regions, found {len(self.regions)}")
        check_region(self.regions[-1], "the body", [*counter, *carried], [*carried, *map(sliced_type, stacks)])


class WhileOp(Loop):
    """`graph.while (%a = %first, ...) : (types) -> stacks { condition } do (%a: type, ...) { next values }`."""

    name = "graph.while"

    def __init__(self, initial: Sequence[ValueLike], test: RegionLike, body: RegionLike) -> None:
        super().__init__(*initial, regions=[test, body])

    @property
    def test(self) -> Block:
        return self.regions[0].block

    @property
    def deciding(self) -> Sequence[SSAValue]:
        return yielded(self.test)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        first, arguments = parse_carried(parser)
        types, test = [*(x.type for x in first), *parse_results(parser)], parser.parse_region(arguments)
        parser.parse_keyword("do")
        return cls.create(operands=first, result_types=types, regions=[test, parse_body(parser)])

    def print(self, printer: Printer) -> None:
        self.print_carried(printer)
        print_body(printer, self.regions[1])

    def check(self) -> None:
        self.check_body(2)
        check_region(self.regions[0], "the condition", self.operand_types, [CONDITION])
        if any(layout_of(stack.type)[0][0] is not None for stack in self.stacks):
            raise BadType("the number of trips is not known, so the leading extent of a stack must be ?")


class ForOp(Loop):
    """`graph.for %i = %start to %stop (%a = %first, ...) : (types) -> stacks { next values }`.

    A carried tensor keeps the shape that it starts with, unless the word `resizing` follows `%stop`.
    """

    name, bounds = "graph.for", 2
    resizing = Flag(False)

    def __init__(
        self, start: ValueLike, stop: ValueLike, initial: Sequence[ValueLike], body: RegionLike, resizing: bool = False
    ) -> None:
        super().__init__(start, stop, *initial, regions=[body], resizing=resizing)

    @property
    def trips(self) -> int | None:
        start, stop = map(_constant_index, self.deciding)
        return None if start is None or stop is None else max(0, stop - start)

    @property
    def deciding(self) -> Sequence[SSAValue]:
        return self.operands[: self.bounds]

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        counter = parser.parse_argument(expect_type=False).resolve(INDEX)
        parser.parse_punctuation("=")
        start = parser.resolve_operand(parser.parse_unresolved_operand(), INDEX)
        parser.parse_keyword("to")
        stop = parser.resolve_operand(parser.parse_unresolved_operand(), INDEX)
        settings = cls.encode_settings(resizing=bool(parser.parse_optional_keyword("resizing")))
        first, arguments = parse_carried(parser)
        types, body = [*(x.type for x in first), *parse_results(parser)], parser.parse_region([counter, *arguments])
        return cls.create(operands=[start, stop, *first], result_types=types, attributes=settings, regions=[body])

    def print(self, printer: Printer) -> None:
        for word, value in zip((" ", " = ", " to "), (self.body.args[0], *self.operands)):
            printer.print_string(word)
            printer.print_ssa_value(value)
        printer.print_string(" resizing" if self.resizing else "")
        self.print_carried(printer)

    def check(self) -> None:
        self.check_body(1, INDEX)


class ScanOp(WithBody):
    """`graph.scan %first..., %xs..., %length {carried = 1} : type do (%a: type, ..., %x: type, ...) { ... }`.

    The body takes the carried values and a slice of each `xs` along axis 0. It yields the next carried values and a
    slice of each stacked result. The length may be left out if there are `xs`.
    """

    name = "graph.scan"
    carried, reverse = Int(0), Flag(False)

    def __init__(
        self,
        initial: Sequence[ValueLike],
        xs: Sequence[ValueLike],
        body: RegionLike,
        length: ValueLike | None = None,
        reverse: bool = False,
    ) -> None:
        lengths = [] if length is None else [length]
        super().__init__(*initial, *xs, *lengths, regions=[body], carried=len(initial), reverse=reverse)

    def infer_results(self) -> Sequence[Attribute]:
        rows, count = yielded_types(self.regions[0])[self.carried :], len(self.body.args)
        extents = [n for x in self.operands[self.carried : count] for n in layout_of(x.type)[0][:1]]
        length = next((n for n in (*extents, *map(_constant_index, self.operands[count:])) if n is not None), None)
        return [*self.operand_types[: self.carried], *(stacked_type(row, length) for row in rows)]

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        op = super().parse(parser)
        parser.parse_keyword("do")
        op.add_region(parse_body(parser))
        return op

    def print(self, printer: Printer) -> None:
        super().print(printer)
        print_body(printer, self.regions[0])

    def check(self) -> None:
        count, types = len(self.body.args), self.operand_types
        if not 0 <= self.carried <= min(count, len(types)):
            raise BadValue(f"cannot carry {self.carried} values")
        carried, xs, length = types[: self.carried], types[self.carried : count], types[count:]
        if length not in ((), (INDEX,)) or not (xs or length):
            raise BadType(f"expected tensors to scan, or else a length of the type {INDEX}")
        ys = self.result_types[self.carried :]
        expect_signature(self, types, [*carried, *ys])
        if len(self.regions) != 1:
            raise BadType("expected one region")
        if len({layout_of(type)[0][:1] for type in (*xs, *ys)} - {(None,), ()}) > 1:
            raise BadValue("the leading extents differ")
        takes, yields = ([*carried, *map(sliced_type, stacks)] for stacks in (xs, ys))
        check_region(self.regions[0], "the body", takes, yields)


def print_body(printer: Printer, body: Region) -> None:
    printer.print_string(" do ")
    print_arguments(printer, body.block)
    print_region(printer, body)


def scan(
    builder: Builder,
    body: Callable[..., Sequence[Val]],
    initial: Sequence[Val],
    xs: Sequence[Val],
    length: Extent,
    reverse: bool,
) -> list[Val]:
    """What `graph.scan` means, as a `graph.for`."""
    tsr.require(length >= 0, "the length {} is negative", length)
    for x in xs:
        tsr.require(tsr.equal(x.shape[0], length), "the lengths to scan differ: {} and {}", length, x.shape[0])

    def step(i: Val, *carried: Val) -> Sequence[Val]:
        return body(*carried, *(tsr.pick(x, 0, length - 1 - i if reverse else i) for x in xs))

    results = builder.for_(0, length, step, initial)
    return [tsr.flip(x, 0) if reverse and i >= len(initial) else x for i, x in enumerate(results)]
