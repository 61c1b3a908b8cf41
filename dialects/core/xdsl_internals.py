"""All that we use of xDSL's private API, under names of our own. Check this file when xDSL's version changes."""

from __future__ import annotations

import re
from abc import ABCMeta, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Self, TypeVar

from xdsl import builder
from xdsl.dialects.builtin import UNKNOWN_LOC, LocationAttr, UnknownLoc
from xdsl.ir import Attribute, Block, Operation, OpResult, Region, SSAValue, SSAValues, Use
from xdsl.parser import Parser, ParserState
from xdsl.utils.lexer import Input, Span, Token
from xdsl.utils.mlir_lexer import MLIRLexer, MLIRToken, MLIRTokenKind

OpT = TypeVar("OpT", bound=Operation)
LiteralElement = Parser._TensorLiteralElement
parse_defined_operand = Parser._parse_optional_operand_without_type


def _new(cls: type[OpT], operands: Sequence[SSAValue], types: Sequence[Attribute]) -> OpT:
    op = object.__new__(cls)
    uses = [Use(op, index) for index in range(len(operands))]
    for operand, use in zip(operands, uses):
        operand.add_use(use)
    op._operands, op._operand_uses = SSAValues(operands), tuple(uses)
    op.results = SSAValues([OpResult(type, op, index) for index, type in enumerate(types)])
    return op


def append_new(
    block: Block, cls: type[Operation], operands: Sequence[SSAValue], types: Sequence[Attribute]
) -> Operation:
    """Several times faster than `cls.create`. The caller must set the attributes, properties and location."""
    op = _new(cls, operands, types)
    op.parent, op._prev_op = block, block._last_op
    if block._last_op is None:
        block._first_op = op
    else:
        block._last_op._next_op = op
    block._last_op = op
    return op


def withdraw_uses(op: Operation) -> None:
    """The operation can still be read, but no longer counts as a use of its operands."""
    for operand, use in zip(op.operands, op._operand_uses):
        operand.remove_use(use)


@contextmanager
def no_implicit_builder() -> Iterator[None]:
    """Inside an `ImplicitBuilder`, every new operation joins its block. Those made here do not."""
    outer, builder._current_builder.builder = builder._current_builder.builder, None
    try:
        yield
    finally:
        builder._current_builder.builder = outer


class _WithoutVirtualSubclasses(ABCMeta):
    """Passes ask `isinstance` of every operation, and an abstract class takes ten times as long to say no."""

    __instancecheck__, __subclasscheck__ = type.__instancecheck__, type.__subclasscheck__  # pyright: ignore[reportAssignmentType]


class _QuickOperation(Operation, metaclass=_WithoutVirtualSubclasses):
    @classmethod
    def create(
        cls,
        *,
        operands: Sequence[SSAValue] = (),
        result_types: Sequence[Attribute] = (),
        properties: Mapping[str, Attribute] = {},
        attributes: Mapping[str, Attribute] = {},
        location: LocationAttr | None = None,
        successors: Sequence[Block] = (),
        regions: Sequence[Region] = (),
    ) -> Self:
        op = _new(cls, tuple(operands), result_types)
        op.properties, op.attributes, op.location = dict(properties), dict(attributes), location or UNKNOWN_LOC
        if successors:
            op.successors = successors
        for region in regions:
            op.add_region(region)
        op.__post_init__()
        return op


class LendsItsLocation(_QuickOperation):
    """What is inserted before it without a location takes this one's. xDSL's rewriters put a replacement there."""

    def _insert_prev_op(self, new_op: Operation) -> None:
        super()._insert_prev_op(new_op)
        for op in new_op.walk() if isinstance(new_op.location, UnknownLoc) else ():
            if isinstance(op.location, UnknownLoc):
                op.location = self.location


class _Lexer(MLIRLexer):
    # xDSL's pattern, made possessive: it takes exponential time to find that a string has no end.
    _unescaped_characters_regex = re.compile(r'"(?:[^"\\\n\v\f]++|\\(?:["nt\\]|[0-9A-Fa-f]{2}))*"')

    _COMMON_TOKEN = re.compile(
        r"\s*+(?:(?P<BARE_IDENT>[a-zA-Z_][\w$.]*)|(?P<PERCENT_IDENT>%(?:\d+|[a-zA-Z$._-][\w$.-]*))|"
        r"(?P<COMMA>,)|(?P<COLON>:)|(?P<EQUAL>=)|(?P<ARROW>->)|(?P<L_PAREN>\()|(?P<R_PAREN>\))|(?P<LESS><)|(?P<GREATER>>))",
        re.ASCII,
    )
    _KINDS = {number: MLIRTokenKind[name] for name, number in _COMMON_TOKEN.groupindex.items()}

    def lex(self) -> MLIRToken:
        """Most tokens take one match here, and a dozen calls in xDSL."""
        if not (match := self._COMMON_TOKEN.match(self.input.content, self.pos)) or not (group := match.lastindex):
            return super().lex()
        start, self.pos = match.span(group)
        return Token(self._KINDS[group], Span(start, self.pos, self.input))


class OpenParser(Parser):
    """Shows a subclass its state, and calls it at three more points."""

    go_back_to, parse_literal = Parser._resume_from, Parser._parse_tensor_literal

    def start_reading(self, text: str, name: str) -> None:
        self._parser_state = ParserState(_Lexer(Input(text, name)))

    @property
    def token(self) -> MLIRToken:
        return self._current_token

    @property
    def dialects(self) -> list[str]:
        """Those of the operations that are being read, innermost last."""
        return self._parser_state.dialect_stack

    @abstractmethod
    def operation_named(self, name: str) -> type[Operation]: ...
    @abstractmethod
    def check_alias(self, name: str, value: Attribute, start: int) -> None: ...
    @abstractmethod
    def check_literal_type(self, shape: Sequence[int], start: int) -> None: ...

    def _get_op_by_name(self, name: str) -> type[Operation]:
        return self.operation_named(name)

    def _parse_alias_def(self) -> None:
        start, name = self.pos, self.token.text
        super()._parse_alias_def()
        self.check_alias(name, self.attribute_aliases[name], start)

    def parse_literal_type(self) -> Any:
        start, type = self.pos, super()._parse_dense_literal_type()
        self.check_literal_type(type.get_shape(), start)
        return type

    _parse_dense_literal_type = parse_literal_type
