"""Reading, writing and verifying modules."""

from __future__ import annotations

import io
import os
from collections.abc import Callable
from pathlib import Path

from xdsl.context import Context
from xdsl.dialects import func, get_all_dialects
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, ModuleOp, UnknownLoc
from xdsl.ir import Attribute, Dialect, Operation
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import ParseError

from .base import OPERATIONS
from .errors import BadValue, describe, position
from .syntax import spell_dense
from .types import AdtType, RefType
from .verify import verify

TYPES: list[type[Attribute]] = [AdtType, RefType]


def our_dialects() -> dict[str, Callable[[], Dialect]]:
    """One dialect for each prefix among the registered operations."""

    def factory(name: str) -> Callable[[], Dialect]:
        operations: list[type[Operation]] = [op for op in OPERATIONS.values() if op.dialect_name() == name]
        return lambda: Dialect(name, operations, [type for type in TYPES if type.name.startswith(f"{name}.")])

    return {name: factory(name) for name in {op.dialect_name() for op in OPERATIONS.values()}}


def new_context() -> Context:
    context = Context()
    for name, factory in {**get_all_dialects(), **our_dialects()}.items():
        context.register_dialect(name, factory)
    context.load_registered_dialect(func.Func.name)
    return context


class _LocatingParser(Parser):
    """Gives each operation its position in the file."""

    def parse_operation(self) -> Operation:
        start = self._current_token.span
        op = super().parse_operation()
        if isinstance(op.location, UnknownLoc):
            op.location = position(*start.get_location())
        return op


class _ExactPrinter(Printer):
    def print_attribute(self, attribute: Attribute) -> None:
        if isinstance(attribute, DenseIntOrFPElementsAttr) and attribute.type.name == "tensor":
            self.print_string(spell_dense(attribute))
        else:
            super().print_attribute(attribute)


def parse(text: str, name: str = "<string>") -> ModuleOp:
    """Reads and verifies a module. Errors call the text `name`."""
    try:
        module = _LocatingParser(new_context(), text, name).parse_module()
    except ParseError as error:
        raise BadValue(error.msg, describe(position(*error.span.get_location()))) from None
    verify(module)
    return module


def load(path: str | os.PathLike[str]) -> ModuleOp:
    """Reads and verifies an `.mlir` file."""
    return parse(Path(path).read_text(encoding="utf-8-sig"), os.fspath(path))


def to_text(op: Operation, generic: bool = False, locations: bool = False) -> str:
    stream = io.StringIO()
    _ExactPrinter(stream, print_generic_format=generic, print_debuginfo=locations).print_op(op)
    return stream.getvalue() + "\n"
