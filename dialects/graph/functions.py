"""Functions as values."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Self, cast

from xdsl.dialects import func
from xdsl.dialects.builtin import FunctionType, ModuleOp, SymbolRefAttr
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.irdl import traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import Pure

from ..core.errors import BadType
from ..core.generics import instantiated, variables
from ..core.operators import Op, RegionLike, ValueLike
from ..core.value import Val
from ..core.xdsl_internals import parse_defined_operand
from ..syntax.operations import parse_signature, print_settings
from .control import check_region, parse_results, print_arguments, print_region, print_results, yielded_types
from .data import DataOp, Symbols, emit, expect_signature, first_type, parse_arguments

if TYPE_CHECKING:
    from ..core.builder import Builder


def function_type(*types: Attribute) -> FunctionType:
    """The first of the types, which must be that of a function."""
    return cast(FunctionType, first_type(types, "a function", FunctionType))


def function_named(symbol: Attribute | None, symbols: Symbols) -> func.FuncOp:
    function = symbols.get(symbol.string_value()) if isinstance(symbol, SymbolRefAttr) else None
    if not isinstance(function, func.FuncOp):
        raise BadType(f"there is no function {symbol}")
    return function


class LambdaOp(Op):
    """`graph.lambda (%x: type, ...) -> types { ... }`: a closure over the values that its body uses."""

    name = "graph.lambda"
    traits = traits_def(Pure())

    def __init__(self, body: RegionLike) -> None:
        super().__init__(regions=[body])

    def infer_results(self) -> Sequence[Attribute]:
        gives = yielded_types(self.regions[0])
        return [FunctionType.from_lists(self.body.arg_types, gives)]

    @property
    def body(self) -> Block:
        return self.regions[0].block

    @property
    def type(self) -> FunctionType:
        return function_type(*self.result_types)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        arguments = parser.parse_comma_separated_list(parser.Delimiter.PAREN, parser.parse_argument)
        type = FunctionType.from_lists([argument.type for argument in arguments], parse_results(parser))
        return cls.create(result_types=[type], regions=[parser.parse_region(arguments)])

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        print_arguments(printer, self.body)
        print_results(printer, self.type.outputs.data)
        print_region(printer, self.regions[0])

    def takes(self) -> Sequence[Attribute]:
        return self.type.inputs.data

    def check(self) -> None:
        expect_signature(self, (), [self.type])
        if len(self.regions) != 1:
            raise BadType("expected one region")
        check_region(self.regions[0], "the body", self.takes(), self.type.outputs.data)


class RecursiveLambdaOp(LambdaOp):
    """`graph.recursive_lambda %self(%x: type, ...) -> types { ... }`: a lambda whose body knows it as `%self`."""

    name = "graph.recursive_lambda"

    def infer_results(self) -> Sequence[Attribute]:
        return [function_type(*self.body.arg_types)]

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        itself = parser.parse_argument(expect_type=False)
        arguments = parser.parse_comma_separated_list(parser.Delimiter.PAREN, parser.parse_argument)
        type = FunctionType.from_lists([argument.type for argument in arguments], parse_results(parser))
        return cls.create(result_types=[type], regions=[parser.parse_region([itself.resolve(type), *arguments])])

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_ssa_value(self.body.args[0])
        with printer.in_parens():
            printer.print_list(self.body.args[1:], printer.print_block_argument)
        print_results(printer, self.type.outputs.data)
        print_region(printer, self.regions[0])

    def takes(self) -> Sequence[Attribute]:
        return [self.type, *self.type.inputs]


class FunctionOp(Op):
    """`graph.function @f : type`: a named function as a value."""

    name = "graph.function"
    traits = traits_def(Pure())

    def __init__(self, function: func.FuncOp) -> None:
        super().__init__(result_types=[function.function_type], attributes={"callee": SymbolRefAttr(function.sym_name)})

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        callee = SymbolRefAttr(parser.parse_symbol_name())
        parser.parse_punctuation(":")
        return cls.create(result_types=[parser.parse_type()], attributes={"callee": callee})

    def print(self, printer: Printer) -> None:
        printer.print_string(f" {self.attributes['callee']} : {self.result_types[0]}")

    def check_symbols(self, symbols: Symbols) -> None:
        declared = function_named(self.attributes.get("callee"), symbols).function_type
        expect_signature(self, (), [instantiated(declared, function_type(*self.result_types))])


class Calling(Op):
    """Written `name %closure(arguments) {attributes} : (argument types) -> types`, or with `@function` first."""

    closure_count = 1

    def __init__(self, callee: func.FuncOp | ValueLike, *arguments: ValueLike, **settings: Any) -> None:
        """If data types decide the results, the callee must be in the module that declares them already."""
        top = (callee.owner if isinstance(callee, SSAValue) else callee).get_toplevel_object()
        near = top.ops if isinstance(top, ModuleOp) else ()
        symbols: dict[str, Operation] = {op.sym_name: op for op in near if isinstance(op, DataOp)}
        if isinstance(callee, func.FuncOp):
            symbols[callee.sym_name.data] = callee
            settings["attributes"] = {"callee": SymbolRefAttr(callee.sym_name)}
        else:
            arguments = callee, *arguments
        super().__init__(*arguments, **settings)
        with self.completing():
            self.set_results(self.gives(symbols))
            self.check_symbols(symbols)

    @property
    def symbol(self) -> Attribute | None:
        """The callee, if it is given by name."""
        return self.attributes.get("callee")

    @property
    def closures(self) -> Sequence[SSAValue]:
        return self.operands[: 0 if self.symbol else self.closure_count]

    @property
    def arguments(self) -> Sequence[SSAValue]:
        return self.operands[0 if self.symbol else self.closure_count :]

    def callee_type(self, symbols: Symbols) -> FunctionType:
        if not self.symbol:
            return function_type(*self.operand_types)
        if variables(type := function_named(self.symbol, symbols).function_type):
            raise BadType(f"{self.symbol} is generic; make a closure of one type of it with graph.function")
        return type

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        name = parser.parse_optional_symbol_name()
        # A closure's type is not written out, so it must already be defined.
        parse_closure = partial(parser.expect, partial(parse_defined_operand, parser), "expected a callee")
        closures = [] if name else parser.parse_comma_separated_list(parser.Delimiter.NONE, parse_closure)
        unresolved, attributes = parse_arguments(parser), dict(parser.parse_optional_attr_dict())
        if name:
            attributes["callee"] = SymbolRefAttr(name)
        arguments, types = parse_signature(parser, unresolved)
        return cls.create(operands=[*closures, *arguments], result_types=types, attributes=attributes)

    def print(self, printer: Printer) -> None:
        printer.print_string(f" {self.symbol or ''}")
        printer.print_list(self.closures, printer.print_ssa_value)
        with printer.in_parens():
            printer.print_list(self.arguments, printer.print_ssa_value)
        print_settings(printer, {name: value for name, value in self.attributes.items() if name != "callee"})
        printer.print_string(" : ")
        printer.print_function_type([argument.type for argument in self.arguments], self.result_types)

    def check(self) -> None:
        if unknown := {name for name in self.attributes if "." not in name} - {"callee", *self.settings}:
            raise BadType(f"there is no attribute '{min(unknown)}'")
        if (self.closure_count > 1 or not self.symbol) and len(self.closures) != self.closure_count:
            raise BadType(f"expected {self.closure_count} closure{'s' * (self.closure_count > 1)}")
        for closure in self.closures:
            function_type(closure.type)

    def takes(self, symbols: Symbols) -> Sequence[Attribute]:
        """The types of the arguments."""
        return self.callee_type(symbols).inputs.data

    def gives(self, symbols: Symbols) -> Sequence[Attribute]:
        return self.callee_type(symbols).outputs.data

    def check_symbols(self, symbols: Symbols) -> None:
        gives = self.gives(symbols)
        expect_signature(self, [*(closure.type for closure in self.closures), *self.takes(symbols)], gives)


class ApplyOp(Calling):
    """Calls a closure."""

    name = "graph.apply"


def free_values(op: Operation) -> list[SSAValue]:
    """The values from outside that the operation's regions use, in order of first use."""
    used: dict[SSAValue, None] = {}
    defined: set[SSAValue] = set()
    for inner in op.walk():
        if inner is not op:
            used.update(dict.fromkeys(inner.operands))
            defined.update(inner.results)
        for region in inner.regions:
            defined.update(region.block.args)
    return [value for value in used if value not in defined]


def lambda_(
    builder: Builder,
    takes: Sequence[Attribute],
    body: Callable[..., Sequence[Val]],
    gives: Sequence[Attribute] | None = None,
) -> Val:
    """The closure that computes `body(*arguments)`."""
    block = Block(arg_types=takes)
    with builder.inside(block) as arguments:
        results = body(*arguments)
        gives = [result.type for result in results] if gives is None else gives
        builder.yield_(results, gives)
    type = FunctionType.from_lists(takes, gives)
    return builder.insert(LambdaOp.create(result_types=[type], regions=[Region(block)]))[0]


def passed_to(builder: Builder, callee: FunctionType, arguments: Sequence[Val]) -> list[Val]:
    """The arguments with exactly the types that the callee takes."""
    if len(arguments) != len(callee.inputs):
        raise BadType(f"expected {len(callee.inputs)} arguments, found {len(arguments)}")
    return [builder.coerce(argument, type) for argument, type in zip(arguments, callee.inputs)]


def apply(closure: Val, arguments: Sequence[Val]) -> list[Val]:
    builder, type = closure.builder, function_type(closure.type)
    return emit(builder, ApplyOp, [closure, *passed_to(builder, type, arguments)], type.outputs.data)


def call(builder: Builder, name: str, type: FunctionType, arguments: Sequence[Val]) -> list[Val]:
    operands = [argument.ssa for argument in passed_to(builder, type, arguments)]
    return builder.insert(func.CallOp(name, operands, type.outputs.data))
