"""Reading, writing and verifying modules."""

from __future__ import annotations

import codecs
import io
import os
from collections.abc import Callable
from pathlib import Path

from xdsl.context import Context
from xdsl.dialects import func, get_all_dialects
from xdsl.dialects.builtin import ArrayAttr, DenseIntOrFPElementsAttr, DictionaryAttr, FunctionType, ModuleOp
from xdsl.ir import Attribute, Dialect, Operation
from xdsl.printer import Printer

from ..autodiff import ShadowsType
from ..core.errors import BadFile, BadType, BadValue, MissingFile, TooDeep
from ..core.operators import OPERATIONS
from ..core.types import DTYPES, AdtType, RefType, VarType
from ..core.verify import verify
from .highlight import Listing
from .operations import spell_dense
from .parser import ExactParser
from .prelude import PREFIX, link_prelude

TYPES: list[type[Attribute]] = [AdtType, RefType, ShadowsType, VarType]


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


class _ExactPrinter(Printer):
    def print_op(self, op: Operation) -> None:
        """A lone closure as the result needs parentheses, which xDSL's `func.func` and `func.call` leave out."""
        outputs = op.function_type.outputs.data if isinstance(op, func.FuncOp) else op.result_types
        if self.print_generic_format or len(outputs) != 1 or not isinstance(outputs[0], FunctionType):
            super().print_op(op)
        elif isinstance(op, func.FuncOp) and op.res_attrs is None:
            op.res_attrs = ArrayAttr([DictionaryAttr({})])  # results with attributes do get them
            try:
                super().print_op(op)
            finally:
                op.res_attrs = None
        else:
            self.print_generic_format = isinstance(op, func.CallOp)
            super().print_op(op)
            self.print_generic_format = False

    def print_operation_type(self, op: Operation) -> None:
        """xDSL's also prints the location, which in a custom form is then out of place."""
        self.print_function_type(op.operand_types, op.result_types)

    def print_op_with_default_format(self, op: Operation) -> None:
        super().print_op_with_default_format(op)
        if self.print_debuginfo:
            self.print_string(" ")
            self.print_attribute(op.location)

    def print_attribute(self, attribute: Attribute) -> None:
        if (
            isinstance(attribute, DenseIntOrFPElementsAttr)
            and attribute.type.name == "tensor"
            and attribute.type.element_type in DTYPES
        ):
            self.print_string(spell_dense(attribute))
        else:
            super().print_attribute(attribute)


def parse(text: str, name: str = "<string>") -> ModuleOp:
    """Reads and verifies a module. Errors call the text `name`."""
    if not isinstance(text, str):
        raise BadType(f"expected the text of a module, found {type(text).__name__}; pb.load reads a file")
    module = ExactParser(context := new_context(), _tidy(text), name).read_module()
    if PREFIX in text:
        link_prelude(module, context)
    verify(module)
    return module


def load(path: str | os.PathLike[str]) -> ModuleOp:
    """Reads and verifies an `.mlir` file."""
    return parse(read_text(path), os.fspath(path))


def read_text(path: str | os.PathLike[str]) -> str:
    try:
        return decode(Path(path).read_bytes(), os.fspath(path))
    except OSError as error:
        kind = MissingFile if isinstance(error, FileNotFoundError) else BadFile
        raise kind(f"cannot be read: {error.strerror}", os.fspath(path)) from None


def decode(data: bytes, name: str) -> str:
    """UTF-8, or UTF-16 as Windows shells write it. Bytes of another encoding do no harm in comments."""
    if data.startswith(b"ML\xefR"):
        raise BadValue("this is MLIR bytecode; convert it to text with mlir-opt", name)
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if wide else "utf-8", errors="replace")
    if "\0" in text:
        raise BadValue("this is a binary file, not MLIR text in UTF-8", name)
    return _tidy(text)


def _tidy(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def to_text(op: Operation, generic: bool = False, locations: bool = False) -> Listing:
    """The text that `parse` reads back bit for bit. `generic` is the form that any MLIR tool reads."""
    stream = io.StringIO()
    try:
        _ExactPrinter(stream, print_generic_format=generic, print_debuginfo=locations).print_op(op)
    except RecursionError:
        raise TooDeep("the program is nested too deeply to print").at(op.location) from None
    return Listing(stream.getvalue() + "\n")
