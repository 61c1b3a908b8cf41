"""One class for all of them. It holds just what MLIR's generic form shows, and prints in that form, so nothing is lost.

Only the custom form differs from one operation to the next, and a reader turns that into the generic form's parts.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, cast

from xdsl.dialects import get_all_dialects
from xdsl.dialects.builtin import DYNAMIC_INDEX, DenseArrayBase, IndexType, LocationAttr, TensorType, i32, i64
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.irdl import IRDLOperation, traits_def
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.rewriter import Rewriter
from xdsl.traits import IsTerminator
from xdsl.utils.exceptions import VerifyException

if TYPE_CHECKING:
    from ..syntax.parser import ExactParser


@dataclass
class Parts:
    operands: Sequence[SSAValue] = ()
    result_types: Sequence[Attribute] = ()
    properties: dict[str, Attribute] = field(default_factory=dict)
    attributes: dict[str, Attribute] = field(default_factory=dict)
    regions: Sequence[Region] = ()


Reader: TypeAlias = "Callable[[ExactParser, str], Parts]"
ClassT = TypeVar("ClassT", bound=type[Operation])
READERS: dict[str, Reader] = {}
"""By the name of an operation, or that of a dialect for all its other operations."""
REPLACEMENTS: dict[str, type[Operation]] = {}
LOST_BY_XDSL = {"indexing_maps", "cast"}


def reads(dialect: str, names: str | Iterable[str] = ()) -> Callable[[Reader], Reader]:
    def register(reader: Reader) -> Reader:
        listed = names.split() if isinstance(names, str) else names
        READERS.update(dict.fromkeys([f"{dialect}.{name}" for name in listed] or [dialect], reader))
        return reader

    return register


def replaces(cls: ClassT) -> ClassT:
    """For a subclass of xDSL's own, which adds the custom form for printing too."""
    REPLACEMENTS[cls.name] = cls
    return cls


class UpstreamOp(Operation):
    """Holds an operation that no class of xDSL's can."""


class _Reading(Operation):
    """Stands for an operation until its parts are known, which decide the class that holds it."""

    @classmethod
    def parse(cls, parser: Parser) -> Operation:  # pyright: ignore[reportIncompatibleMethodOverride]
        reader = READERS.get(cls.name) or READERS[cls.dialect_name()]
        return _create(cls.name, reader(cast("ExactParser", parser), cls.name))

    @classmethod
    def create(  # pyright: ignore[reportIncompatibleMethodOverride]
        cls, *, location: LocationAttr | None = None, successors: Sequence[Block] = (), **parts: Any
    ) -> Operation:
        op = _create(cls.name, Parts(**parts))
        op.location, op.successors = location or op.location, successors
        return op


def _create(name: str, parts: Parts) -> Operation:
    if (op := _in_xdsl_class(name, parts)) is not None:
        return op
    inside = [op for region in parts.regions for op in region.walk()] if name.startswith("linalg.") else []
    for index in (op for op in inside if op.name == "linalg.index"):  # xDSL's may stand only in a `linalg.generic`
        own = _class_named(index.name, UpstreamOp).create(
            result_types=index.result_types, properties=index.properties, location=index.location
        )
        Rewriter.replace_op(index, own)
    return _class_named(name, UpstreamOp).create(**vars(parts))


def _in_xdsl_class(name: str, parts: Parts) -> Operation | None:
    """xDSL's own class is taken wherever it can hold the operation, so that xDSL's passes know it."""
    if (twin := _xdsl_classes(name.partition(".")[0]).get(name)) is None:
        return None
    known, given = twin.get_irdl_definition().properties, parts.attributes | parts.properties
    if parts.properties.keys() - known.keys() or LOST_BY_XDSL & given.keys():
        return None
    properties = take(given, *known)
    if given and name.startswith("linalg."):  # xDSL would drop them, or print them as MLIR cannot read them
        return None
    op = twin.create(**vars(replace(parts, properties=properties, attributes=given)))
    if not any(isinstance(x.type, TensorType) for x in parts.operands) or _verifies(op):
        return op
    for region in parts.regions:
        op.detach_region(region)
    op.drop_all_references()
    return None


def _verifies(op: Operation) -> bool:
    try:
        op.verify_()
    except VerifyException:
        return False
    return True


@cache
def _xdsl_classes(dialect: str) -> dict[str, type[IRDLOperation]]:
    load = get_all_dialects().get(dialect)
    return {op.name: op for op in load().operations if issubclass(op, IRDLOperation)} if load else {}


def operation_named(name: str) -> type[Operation] | None:
    """The class that reads an operation, if one of our readers is needed for it."""
    if name not in READERS and name.partition(".")[0] not in READERS:
        return REPLACEMENTS.get(name)
    return _class_named(name, _Reading)


@cache
def _class_named(name: str, base: type[Operation]) -> type[Operation]:
    traits = traits_def(IsTerminator()) if name.endswith((".return", ".yield")) else traits_def()
    return type(name, (base,), {"name": name, "traits": traits})


def append(block: Block, name: str, parts: Parts) -> Operation:
    """Adds an operation of ours or of xDSL's to a body that the custom form leaves out."""
    block.add_op(op := _create(name, parts))
    return op


def integers(values: Iterable[int]) -> Attribute:
    return DenseArrayBase.from_list(i64, list(values))


def segments(*groups: Sequence[object]) -> dict[str, Attribute]:
    return {"operandSegmentSizes": DenseArrayBase.from_list(i32, [len(group) for group in groups])}


def read_integers(parser: Parser) -> Attribute:
    return integers(parser.parse_comma_separated_list(parser.Delimiter.SQUARE, parser.parse_integer))


def read_indices(parser: Parser, brackets: Parser.Delimiter) -> list[SSAValue]:
    return parser.parse_comma_separated_list(brackets, lambda: parser.parse_operand(IndexType()))


def read_mixed(parser: Parser, brackets: Parser.Delimiter) -> tuple[Attribute, list[SSAValue]]:
    """A list of numbers and `index` values, as an array with a mark for each of the values, and the values."""
    items = parser.parse_comma_separated_list(
        brackets, lambda: parser.parse_optional_operand(IndexType()) or parser.parse_integer()
    )
    numbers = integers(n if isinstance(n, int) else DYNAMIC_INDEX for n in items)
    return numbers, [n for n in items if not isinstance(n, int)]


def read_types(parser: Parser) -> list[Attribute]:
    return parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type)


def read_result_types(parser: Parser) -> list[Attribute]:
    """Nothing, `-> a` or `-> (a, b)`."""
    if not parser.parse_optional_punctuation("->"):
        return []
    listed = parser.parse_optional_comma_separated_list(parser.Delimiter.PAREN, parser.parse_type)
    return [parser.parse_type()] if listed is None else list(listed)


def read_assignments(parser: Parser) -> tuple[list[Parser.UnresolvedArgument], list[UnresolvedOperand]]:
    """`(%a = %x, %b = %y)`: the arguments of a loop's body, and what they start as."""

    def assignment() -> tuple[Parser.UnresolvedArgument, UnresolvedOperand]:
        argument = parser.parse_argument(expect_type=False)
        parser.parse_punctuation("=")
        return argument, parser.parse_unresolved_operand()

    pairs = parser.parse_comma_separated_list(parser.Delimiter.PAREN, assignment)
    return [argument for argument, _ in pairs], [operand for _, operand in pairs]


def accept(parser: Parser, keyword: str) -> bool:
    """Reads `keyword =`, if that comes next."""
    if found := parser.parse_optional_keyword(keyword):
        parser.parse_punctuation("=")
    return bool(found)


def expect(parser: Parser, keyword: str) -> None:
    parser.parse_keyword(keyword)
    parser.parse_punctuation("=")


def take(attributes: dict[str, Attribute], *names: str) -> dict[str, Attribute]:
    """Removes the properties that a custom form writes among its attributes."""
    return {name: attributes.pop(name) for name in names if name in attributes}


def element_of(type: Attribute) -> Attribute:
    return getattr(type, "element_type", type)
