"""Tuples and sum types.

Programs are written with `tuple`, `construct` and `match`. In core form tuples are dissolved, and `pack`, `is` and
`unpack` serve both data types and closures: a function type is an open sum of the lambdas that have that type.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Self, TypeAlias, cast

from xdsl.dialects.builtin import ArrayAttr, FunctionType, ModuleOp, StringAttr, SymbolRefAttr, TupleType
from xdsl.ir import Attribute, Operation
from xdsl.irdl import traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import NoMemoryEffect, Pure, SymbolOpInterface

from ..core.errors import BadType, BadValue, suggest
from ..core.generics import substituted, within
from ..core.operators import Op, ValueLike
from ..core.settings import Flag, Int, Text, encode
from ..core.types import AdtType, VarType, is_float_tensor, leaves, spell
from ..core.value import Val
from ..syntax.operations import parse_signature, print_signature
from .control import CONDITION

if TYPE_CHECKING:
    from ..core.builder import Builder

Symbols: TypeAlias = Mapping[str, Operation]
Constructors: TypeAlias = dict[str, list[Attribute]]
WILDCARD = "_"
LONGEST_CHAIN_OF_TESTS = 8


def expect_signature(op: Operation, takes: Sequence[Attribute], gives: Sequence[Attribute]) -> None:
    if op.operand_types != tuple(takes) or op.result_types != tuple(gives):
        found = f"{spell(op.operand_types)} -> {spell(op.result_types)}"
        raise BadType(f"expected {spell(takes)} -> {spell(gives)}, found {found}")


def first_type(types: Sequence[Attribute], what: str, *kinds: type[Attribute]) -> Attribute:
    if not types or not isinstance(types[0], kinds):
        raise BadType(f"expected {what}, found {types[0] if types else 'nothing'}")
    return types[0]


def parse_arguments(parser: Parser) -> list:
    return parser.parse_comma_separated_list(parser.Delimiter.PAREN, parser.parse_unresolved_operand)


class TupleOp(Op):
    """The tuple of its operands."""

    name = "graph.tuple"
    traits = traits_def(Pure())

    def infer_results(self) -> Sequence[Attribute]:
        return [TupleType(ArrayAttr(self.operand_types))]  # pyright: ignore[reportArgumentType]

    def check(self) -> None:
        expect_signature(self, self.operand_types, self.infer_results())


class TupleGetOp(Op):
    """One field of a tuple."""

    name = "graph.tuple_get"
    traits = traits_def(Pure())
    index = Int()

    def infer_results(self) -> Sequence[Attribute]:
        type = cast(TupleType, first_type(self.operand_types, "a tuple", TupleType))
        if not 0 <= self.index < len(type.types):
            raise BadValue(f"{type} has no field {self.index}")
        return [type.types.data[self.index]]

    def check(self) -> None:
        expect_signature(self, self.operand_types[:1], self.infer_results())


class DataOp(Op):
    """`graph.data @List { Nil(), Cons(tensor<f64>, !graph.adt<@List>) }` declares a data type.

    With parameters, as in `graph.data @Box<T> { Box(!graph.var<T>) }`, it declares one for any types in their place.
    The word `tape` before the braces says that its values are built up and then dropped together.
    """

    name = "graph.data"
    traits = traits_def(SymbolOpInterface())
    sym_name, tape = Text(), Flag(False)

    def __init__(
        self,
        name: str,
        constructors: Mapping[str, Sequence[Attribute]],
        parameters: Sequence[VarType] = (),
        tape: bool = False,
    ) -> None:
        rows = [ArrayAttr([StringAttr(constructor), *fields]) for constructor, fields in constructors.items()]
        generic = {"parameters": ArrayAttr(parameters)} if parameters else {}
        attributes = {"sym_name": StringAttr(name), "constructors": ArrayAttr(rows), **generic}
        attributes |= {"tape": encode(True)} if tape else {}
        Operation.__init__(self, attributes=attributes)  # its check must wait until it is in a module

    @property
    def parameters(self) -> tuple[VarType, ...]:
        listed = self.attributes.get("parameters", ArrayAttr(()))
        if not isinstance(listed, ArrayAttr) or not all(isinstance(item, VarType) for item in listed.data):
            raise BadValue("'parameters' must list type variables")
        return listed.data

    @property
    def type(self) -> AdtType:
        return AdtType(SymbolRefAttr(self.sym_name))

    @property
    def constructors(self) -> Constructors:
        """The types of each constructor's fields, as declared."""
        rows = self.attributes.get("constructors")
        if not isinstance(rows, ArrayAttr) or not all(
            isinstance(row, ArrayAttr) and row.data and isinstance(row.data[0], StringAttr) for row in rows.data
        ):
            raise BadValue("'constructors' must list a name and the field types of each")
        return {row.data[0].data: list(row.data[1:]) for row in rows.data}

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        name, constructors = parser.parse_symbol_name().data, {}
        parameters = parser.parse_optional_comma_separated_list(parser.Delimiter.ANGLE, parser.parse_identifier) or ()
        tape = bool(parser.parse_optional_keyword("tape"))

        def parse_constructor() -> None:
            start, constructor = parser.pos, parser.expect(parser.parse_optional_identifier_or_str_literal, "a name")
            if constructor in constructors:
                parser.raise_error(f"the constructor {constructor} is declared twice", start)
            constructors[constructor] = parser.parse_comma_separated_list(parser.Delimiter.PAREN, parser.parse_type)

        parser.parse_comma_separated_list(parser.Delimiter.BRACES, parse_constructor)
        return cls(name, constructors, [VarType(StringAttr(parameter)) for parameter in parameters], tape)

    def print(self, printer: Printer) -> None:
        parameters = ", ".join(parameter.variable.data for parameter in self.parameters)
        printer.print_string(f" {self.type.symbol}{parameters and f'<{parameters}>'}{' tape' * self.tape} {{")
        with printer.indented():
            for i, (constructor, fields) in enumerate(self.constructors.items()):
                printer.print_string(",\n" if i else "\n")
                printer.print_identifier_or_string_literal(constructor)
                printer.print_string(spell(fields))
        printer.print_string("\n}")

    def check(self) -> None:
        expect_signature(self, (), ())
        if not isinstance(self.parent_op(), ModuleOp):
            raise BadValue("a data type must be declared at the top of the module")
        if not self.constructors or WILDCARD in self.constructors:
            raise BadValue(f"expected at least one constructor, and none named {WILDCARD}")
        if len(set(self.parameters)) != len(self.parameters):
            raise BadValue("a parameter is declared twice")

    def check_symbols(self, symbols: Symbols) -> None:
        for type in (part for fields in self.constructors.values() for field in fields for part in within(field)):
            if isinstance(type, AdtType):
                declaration_of(type, symbols)
            elif isinstance(type, VarType) and type not in self.parameters:
                raise BadType(f"{type} is not a parameter; declare it as in @{self.sym_name}<{type.variable.data}>")


def declaration_of(type: AdtType, symbols: Symbols) -> DataOp:
    name = type.symbol.string_value()
    if not isinstance(declaration := symbols.get(name), DataOp):
        raise BadType(f"there is no data type @{name}{suggest(name, symbols.keys() - {name})}")
    if (count := len(declaration.parameters)) != len(type.arguments):
        raise BadType(f"@{name} takes {count} type argument{'s' * (count != 1)}, but {type} has {len(type.arguments)}")
    return declaration


def constructors_of(type: Attribute, symbols: Symbols) -> Constructors:
    type = cast(AdtType, first_type([type], "a data type", AdtType))
    declaration = declaration_of(type, symbols)
    if not (binding := dict[Attribute, Attribute](zip(declaration.parameters, type.arguments))):
        return declaration.constructors
    return {name: [substituted(t, binding) for t in fields] for name, fields in declaration.constructors.items()}


def fields_of(type: Attribute, constructor: str, symbols: Symbols) -> list[Attribute]:
    constructors = constructors_of(type, symbols)
    if constructor not in constructors:
        raise BadType(f"{type} has no constructor {constructor}; it has {', '.join(constructors)}")
    return constructors[constructor]


def holds_floats(type: Attribute, symbols: Symbols) -> bool:
    """Whether a value has a gradient. What is behind a closure or a reference does not count."""
    pending, seen = leaves(type), set()
    while pending:
        if is_float_tensor(leaf := pending.pop()):
            return True
        if isinstance(leaf, AdtType) and leaf not in seen:
            seen.add(leaf)
            pending += [field for fields in constructors_of(leaf, symbols).values() for field in leaves(*fields)]
    return False


class ConstructOp(Op):
    """`graph.construct @List::@Cons(%head, %tail) : (types) -> !graph.adt<@List>`."""

    name = "graph.construct"
    traits = traits_def(Pure())
    constructor = Text()

    def __init__(self, type: AdtType, constructor: str, *fields: ValueLike) -> None:
        super().__init__(*fields, result_types=[type], constructor=constructor)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        start, path = parser.pos, parser.parse_attribute()
        if not isinstance(path, SymbolRefAttr) or len(path.nested_references) != 1:
            parser.raise_error("expected @Type::@Constructor", start)
        operands, types = parse_signature(parser, parse_arguments(parser))
        type = AdtType(SymbolRefAttr(path.root_reference))
        if len(types) != 1 or not isinstance(types[0], AdtType) or types[0].symbol != type.symbol:
            parser.raise_error(f"the result is {type}, but is declared as {spell(types)}", start)
        attributes = {"constructor": path.nested_references.data[0]}
        return cls.create(operands=operands, result_types=types, attributes=attributes)

    def print(self, printer: Printer) -> None:
        printer.print_string(f" {cast(AdtType, self.result_types[0]).symbol}::{SymbolRefAttr(self.constructor)}")
        with printer.in_parens():
            printer.print_list(self.operands, printer.print_ssa_value)
        print_signature(printer, self)

    def check(self) -> None:
        expect_signature(self, self.operand_types, [first_type(self.result_types, "a data type", AdtType)])

    def check_symbols(self, symbols: Symbols) -> None:
        expect_signature(self, fields_of(self.result_types[0], self.constructor, symbols), self.result_types)


class VariantOp(Op):
    """Names a constructor of a data type, or the function to which a lambda was lifted."""

    variant = Text()

    @property
    def sum_type(self) -> Attribute:
        types = self.result_types if isinstance(self, PackOp) else self.operand_types
        return first_type(types, "a data type or a function", AdtType, FunctionType)

    @property
    def fields(self) -> Sequence[Attribute]:
        return self.operand_types if isinstance(self, PackOp) else self.result_types

    def signature(self, fields: Sequence[Attribute]) -> tuple[Sequence[Attribute], Sequence[Attribute]]:
        raise NotImplementedError

    def check(self) -> None:
        expect_signature(self, *self.signature(self.fields))

    def check_symbols(self, symbols: Symbols) -> None:
        if isinstance(type := self.sum_type, AdtType):
            expect_signature(self, *self.signature(leaves(*fields_of(type, self.variant, symbols))))
        elif isinstance(self, PackOp) and isinstance(type, FunctionType):
            expected = FunctionType.from_lists([*self.fields, *type.inputs], type.outputs.data)
            if getattr(symbols.get(self.variant), "function_type", None) != expected:
                raise BadType(f"there is no function @{self.variant} of the type {expected}")


class PackOp(VariantOp):
    """One variant of a sum type, from the leaves of its fields."""

    name = "graph.pack"
    traits = traits_def(Pure())

    def signature(self, fields: Sequence[Attribute]) -> tuple[Sequence[Attribute], Sequence[Attribute]]:
        return fields, [self.sum_type]


class IsOp(VariantOp):
    """Whether a value is this variant."""

    name = "graph.is"
    traits = traits_def(Pure())

    def signature(self, fields: Sequence[Attribute]) -> tuple[Sequence[Attribute], Sequence[Attribute]]:
        return [self.sum_type], [CONDITION]


class UnpackOp(VariantOp):
    """The leaves of a variant's fields. Any other variant is a run-time error."""

    name = "graph.unpack"
    traits = traits_def(NoMemoryEffect())

    def signature(self, fields: Sequence[Attribute]) -> tuple[Sequence[Attribute], Sequence[Attribute]]:
        return [self.sum_type], fields


def variants(module: ModuleOp) -> dict[Attribute, Constructors]:
    """The leaves of every variant of every sum type. A variant's tag is its position."""
    found: dict[Attribute, Constructors] = {}
    for op in module.walk():
        if isinstance(op, DataOp):
            found[op.type] = {constructor: leaves(*fields) for constructor, fields in op.constructors.items()}
        elif isinstance(op, VariantOp) and isinstance(op.sum_type, FunctionType):
            known = found.setdefault(op.sum_type, {})
            known[op.variant] = known.get(op.variant, []) if isinstance(op, IsOp) else list(op.fields)
    return found


def emit(
    builder: Builder, cls: type[Op], operands: Sequence[Val], types: Sequence[Attribute], **settings: object
) -> list[Val]:
    """Appends an operation that has no regions."""
    ssa = [operand.ssa for operand in operands]
    return builder.insert(cls.create(operands=ssa, result_types=types, attributes=cls.encode_settings(**settings)))


def tuple_(builder: Builder, fields: Sequence[Val]) -> Val:
    return emit(builder, TupleOp, fields, [TupleType(ArrayAttr([field.type for field in fields]))])[0]  # pyright: ignore[reportArgumentType]


def tuple_get(value: Val, index: int) -> Val:
    return emit(value.builder, TupleGetOp, [value], [cast(TupleType, value.type).types.data[index]], index=index)[0]


def pack(
    builder: Builder, type: Attribute, variant: str, fields: Sequence[Val], types: Sequence[Attribute] | None = None
) -> Val:
    """`types` are those of the variant's leaves, if the values may know more extents than they state."""
    if types is not None:
        fields = [builder.coerce(field, type) for field, type in zip(fields, types, strict=True)]
    key = PackOp, type, variant, *fields
    return builder.shared(key, lambda: emit(builder, PackOp, fields, [type], variant=variant)[0])


def is_(value: Val, variant: str) -> Val:
    builder = value.builder
    if known := value.made_by(PackOp):
        return builder.constant(known[0].variant == variant)
    return builder.shared((IsOp, variant, value), lambda: emit(builder, IsOp, [value], [CONDITION], variant=variant)[0])


def unpack(value: Val, variant: str, types: Sequence[Attribute]) -> list[Val]:
    builder = value.builder
    if (known := value.made_by(PackOp)) and known[0].variant == variant:
        return known[1]
    if not types:
        return []
    key = UnpackOp, variant, value
    return list(builder.shared(key, lambda: emit(builder, UnpackOp, [value], types, variant=variant)))


def switch(value: Val, names: Sequence[str], arm: Callable[[str], Sequence[Val]]) -> list[Val]:
    """`arm(name)` for the variant that the value is. The last name is not tested: it stands for all others."""
    if len(names) == 1:
        return list(arm(names[0]))
    # Halving keeps the nesting shallow, however many variants there are.
    count = 1 if len(names) <= LONGEST_CHAIN_OF_TESTS else len(names) // 2
    among = is_(value, names[0])
    for name in names[1:count]:
        among = among | is_(value, name)
    return value.builder.if_(
        among, lambda: switch(value, names[:count], arm), lambda: switch(value, names[count:], arm)
    )
