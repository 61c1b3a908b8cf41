"""`graph.match`, its patterns, and the tree of tests that finds the first one to fit."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Self, TypeAlias

from xdsl.dialects.builtin import ArrayAttr, StringAttr, TupleType
from xdsl.ir import Attribute, Block, BlockArgument, Region
from xdsl.irdl import traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import RecursiveMemoryEffect

from ..core.errors import BadType, BadValue
from ..core.operators import Op, RegionLike, ValueLike
from ..core.settings import encode
from ..core.types import AdtType
from .control import check_region, parse_results, print_region, print_results, yielded_types
from .data import WILDCARD, Symbols, constructors_of, expect_signature, fields_of, first_type

BINDING, TUPLE = "%", ""
MOST_TESTS = 100_000


class Compound(NamedTuple):
    """A constructor, or `TUPLE`, with a pattern for each field."""

    head: str
    fields: tuple[Pattern, ...]


Pattern: TypeAlias = Compound | str
"""Otherwise `BINDING` or `WILDCARD`, which fit anything."""
FieldPath: TypeAlias = tuple[int, ...]
"""A part of the matched value, by the number of the field at each level."""


class Chosen(NamedTuple):
    case: int
    bound: Sequence[FieldPath]


class Inspection(NamedTuple):
    """Takes one part apart. The arm `WILDCARD`, which comes last, is for the constructors that have none."""

    path: FieldPath
    of_tuple: bool
    arms: dict[str, tuple[Sequence[Attribute], Inspection | Chosen]]
    """For each head, the types of its fields and what follows."""


class MatchOp(Op):
    """`graph.match %x : type -> types case Cons(%head: type, Nil()) { ... } case _ { ... }` runs the first that fits.

    A pattern is a constructor or a tuple of patterns, a name with its type, or `_`.
    """

    name = "graph.match"
    traits = traits_def(RecursiveMemoryEffect())

    def __init__(self, value: ValueLike, cases: Mapping[str, RegionLike]) -> None:
        """Each case is `_`, or else a constructor whose fields are the arguments of its block."""
        super().__init__(value, regions=list(cases.values()), attributes={"cases": encode(list(cases))})

    def infer_results(self) -> Sequence[Attribute]:
        return yielded_types(self.regions[0]) if self.regions else ()

    @property
    def patterns(self) -> list[Pattern]:
        """A constructor that only names its fields is stored as its name alone."""
        cases = self.attributes.get("cases")
        if not isinstance(cases, ArrayAttr) or len(cases) != len(self.regions):
            raise BadValue("'cases' must list a pattern for each region")
        if any(len(region.blocks) != 1 for region in self.regions):
            raise BadType("each case must be one block that ends in graph.yield")
        return [
            Compound(case.data, (BINDING,) * len(region.block.args))
            if isinstance(case, StringAttr) and case.data not in (WILDCARD, BINDING)
            else _decoded(case)
            for case, region in zip(cases.data, self.regions)
        ]

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        unresolved = parser.parse_unresolved_operand()
        parser.parse_punctuation(":")
        operand = parser.resolve_operand(unresolved, parser.parse_type())
        types, cases, regions = parse_results(parser), list[object](), list[Region]()
        while parser.parse_optional_keyword("case"):
            pattern = _parse_pattern(parser, arguments := [])
            is_flat = isinstance(pattern, Compound) and pattern.head != BINDING and set(pattern.fields) <= {BINDING}
            cases.append(pattern[0] if is_flat else pattern)
            regions.append(parser.parse_region(arguments))
        return cls.create(operands=[operand], result_types=types, attributes={"cases": encode(cases)}, regions=regions)

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_ssa_value(self.operands[0])
        printer.print_string(f" : {self.operand_types[0]}")
        print_results(printer, self.result_types)
        for pattern, region in zip(self.patterns, self.regions):
            printer.print_string("\ncase ")
            _print_pattern(printer, pattern, iter(region.block.args))
            print_region(printer, region)

    def check(self) -> None:
        type = first_type(self.operand_types, "a data type or a tuple", AdtType, TupleType)
        expect_signature(self, [type], self.result_types)
        if WILDCARD in (patterns := self.patterns)[:-1]:
            raise BadValue(f"the case {WILDCARD} must be the last")
        if len(set(patterns)) != len(patterns):
            raise BadValue("expected no case twice")

    def check_symbols(self, symbols: Symbols) -> None:
        for pattern, region in zip(self.patterns, self.regions):
            bound = list(_bound_types(pattern, self.operand_types[0], symbols))
            check_region(region, f"the case {_spelled(pattern)}", bound, self.result_types)
        self.tests(symbols)

    def tests(self, symbols: Symbols) -> Inspection | Chosen:
        """Raises if some value fits no case."""
        rows = [_Row(i, {(): pattern}) for i, pattern in enumerate(self.patterns)]
        return _Planner(symbols).plan(rows, {(): self.operand_types[0]}, {})

    def block(self, case: int) -> Block:
        return self.regions[case].block


def _decoded(case: Attribute) -> Pattern:
    match case.data if isinstance(case, ArrayAttr | StringAttr) else None:
        case str(word) if word in (WILDCARD, BINDING):
            return word
        case (StringAttr(data=head), ArrayAttr(data=fields)):
            return Compound(head, tuple(map(_decoded, fields)))
    raise BadValue(f"{case} is not a pattern")


def _parse_pattern(parser: Parser, arguments: list[Parser.Argument]) -> Pattern:
    if argument := parser.parse_optional_argument():
        arguments.append(argument)
        return BINDING
    if (head := parser.parse_optional_identifier_or_str_literal() or TUPLE) == WILDCARD:
        return WILDCARD
    fields = parser.parse_comma_separated_list(
        parser.Delimiter.PAREN, lambda: _parse_pattern(parser, arguments), " in a pattern"
    )
    return Compound(head, tuple(fields))


def _print_pattern(printer: Printer, pattern: Pattern, arguments: Iterator[BlockArgument]) -> None:
    if pattern == BINDING:
        printer.print_block_argument(next(arguments))
    elif isinstance(pattern, str):
        printer.print_string(pattern)
    else:
        if pattern.head != TUPLE:
            printer.print_identifier_or_string_literal(pattern.head)
        with printer.in_parens():
            printer.print_list(pattern.fields, lambda field: _print_pattern(printer, field, arguments))


def _spelled(pattern: Pattern) -> str:
    if isinstance(pattern, str):
        return WILDCARD
    is_flat = pattern.head != TUPLE and all(isinstance(field, str) for field in pattern.fields)
    return pattern.head if is_flat else f"{pattern.head}({', '.join(map(_spelled, pattern.fields))})"


def _field_types(type: Attribute, head: str, symbols: Symbols) -> Sequence[Attribute]:
    if head == TUPLE and isinstance(type, TupleType):
        return type.types.data
    if head == TUPLE and not (isinstance(type, AdtType) and head in constructors_of(type, symbols)):
        raise BadType(f"the pattern is a tuple, but the value is {type}")
    return fields_of(type, head, symbols)


def _bound_types(pattern: Pattern, type: Attribute, symbols: Symbols) -> Iterator[Attribute]:
    if pattern == BINDING:
        yield type
    elif isinstance(pattern, Compound):
        types = _field_types(type, pattern.head, symbols)
        if len(types) != len(pattern.fields):
            what = pattern.head or type
            raise BadType(f"the case {_spelled(pattern)} must take {len(types)} fields, as {what} has")
        for field, field_type in zip(pattern.fields, types):
            yield from _bound_types(field, field_type, symbols)


class _Row(NamedTuple):
    """A case that may still fit, and what it asks of the parts that have not been taken apart."""

    case: int
    wants: dict[FieldPath, Pattern]

    def given(self, path: FieldPath, head: str) -> _Row | None:
        pattern = self.wants.get(path, WILDCARD)
        if isinstance(pattern, str):
            return self
        rest = {other: want for other, want in self.wants.items() if other != path}
        fields = {(*path, i): field for i, field in enumerate(pattern.fields)}
        return _Row(self.case, rest | fields) if pattern.head == head else None


class _Planner:
    def __init__(self, symbols: Symbols) -> None:
        self.symbols, self.tests = symbols, 0

    def plan(
        self, rows: Sequence[_Row], types: dict[FieldPath, Attribute], known: dict[FieldPath, Compound]
    ) -> Inspection | Chosen:
        """Always tests what the first remaining case asks. `known` holds the heads that earlier tests have found."""
        if not rows:
            raise BadType(f"there is no case for {_spelled(_example((), known))}")
        path = next((path for path, want in rows[0].wants.items() if isinstance(want, Compound)), None)
        if path is None:
            return Chosen(rows[0].case, sorted(path for path, want in rows[0].wants.items() if want == BINDING))
        if (count := self.tests + 1) > MOST_TESTS:
            raise BadValue(f"the patterns need more than {MOST_TESTS} tests; nest several matches instead")
        self.tests, type, arms = count, types[path], {}
        asked = dict.fromkeys(want.head for row in rows if isinstance(want := row.wants.get(path), Compound))
        others = (
            []
            if isinstance(type, TupleType)
            else [head for head in constructors_of(type, self.symbols) if head not in asked]
        )
        for head in [*asked, *others[:1]]:
            fields = _field_types(type, head, self.symbols)
            fitting = [given for row in rows if (given := row.given(path, head))]
            inner = types | {(*path, i): field for i, field in enumerate(fields)}
            then = self.plan(fitting, inner, known | {path: Compound(head, (WILDCARD,) * len(fields))})
            arms[head if head in asked else WILDCARD] = fields if head in asked else (), then
        return Inspection(path, isinstance(type, TupleType), arms)


def _example(path: FieldPath, known: dict[FieldPath, Compound]) -> Pattern:
    if path not in known:
        return WILDCARD
    return Compound(known[path].head, tuple(_example((*path, i), known) for i in range(len(known[path].fields))))
