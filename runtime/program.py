"""From a module to Python callables."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp

from ..dialects.core.errors import BadType, Error, Unsupported
from ..dialects.core.verify import verify
from ..lowering.memrefs.interface import holds_memrefs
from ..passes.upstream.importer import imported, is_lowered
from .function import InterpretedFunction, ProgramFunction
from .interpreter import Interpreter
from .signature import PlainSignature


class UnknownFunction(Error, KeyError):
    pass


class Program(Mapping[str, ProgramFunction]):
    """A module's public functions by name. Each is made at its first lookup."""

    def __init__(self, module: ModuleOp, make: Callable[[str], ProgramFunction]) -> None:
        self._functions: dict[str, ProgramFunction | None] = dict.fromkeys(_public_functions(module))
        self._module, self._make = module, make

    def __getitem__(self, name: str) -> ProgramFunction:
        if name not in self._functions:
            raise _unknown(name, list(self))
        function = self._functions[name] = self._functions[name] or self._make(name)
        function.module = self._module
        return function

    def __contains__(self, name: object) -> bool:
        return name in self._functions

    def __iter__(self) -> Iterator[str]:
        return iter(self._functions)

    def __len__(self) -> int:
        return len(self._functions)

    def __repr__(self) -> str:
        return f"<pullback program of {', '.join(f'@{name}' for name in self) or 'no functions'}>"


def compile(module: ModuleOp, **options: Any) -> Program:
    """The module's public functions as native code: `compile(module)["main"](x)`.

    Later changes to the module have no effect on them.
    """
    if _interpreting():
        return interpret(module)
    from .compiler import Compiler, Options

    module = module if holds_memrefs(_checked(module)) else imported(module)
    compiler = Compiler(module, _public_functions(module), Options.given(options), lazy=True)
    return Program(compiler.module, compiler.function)


def interpret(module: ModuleOp) -> Program:
    """The twin of `compile` that runs on NumPy."""
    verify(_checked(module))
    if holds_memrefs(module):
        raise Unsupported("the interpreter runs tensor programs; functions on memrefs must be compiled")
    if is_lowered(module):
        raise Unsupported("the interpreter runs tensor programs, and this one is lowered to loops")
    copy = imported(module).clone()
    functions, interpreter = _public_functions(copy), Interpreter(copy)
    return Program(copy, lambda name: InterpretedFunction(PlainSignature(copy, functions[name]), interpreter))


def function(module: ModuleOp, name: str, **options: Any) -> ProgramFunction:
    """One function of a module that is known to be valid, made now. Recently used code is found in memory."""
    if name not in (functions := _public_functions(module)):
        raise _unknown(name, list(functions))
    if _interpreting():
        return InterpretedFunction(PlainSignature(module, functions[name]), Interpreter(module.clone()))
    from .compiler import Compiler, Options

    return Compiler(module, {name: functions[name]}, Options.given(options), lazy=False).recent_function(name)


def _interpreting() -> bool:
    return os.environ.get("PULLBACK_INTERPRET", "") not in ("", "0")


def _checked(module: object) -> ModuleOp:
    if not isinstance(module, ModuleOp):
        raise BadType(f"expected a module, as `load` and `parse` give, found a {type(module).__name__}")
    return module


def _public_functions(module: ModuleOp) -> dict[str, func.FuncOp]:
    functions = (op for op in module.ops if isinstance(op, func.FuncOp) and not op.is_declaration)
    return {op.sym_name.data: op for op in functions if op.sym_visibility is None or op.sym_visibility.data == "public"}


def _unknown(name: str, names: list[str]) -> Error:
    known = ", ".join(f"@{name}" for name in names) or "none"
    return UnknownFunction(f"there is no public function @{name}; the module has {known}")
