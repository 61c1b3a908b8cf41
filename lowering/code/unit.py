"""A module of loop code under construction."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from xdsl.dialects import func
from xdsl.dialects.builtin import FunctionType, LocationAttr, ModuleOp, StringAttr, UnitAttr
from xdsl.ir import Block, Region

from ...dialects import low
from ...dialects.core.types import ELEMENT_TYPES, I32, Array
from ...dialects.syntax.operations import to_dense
from .blocks import settings
from .control import Code
from .kinds import RegType
from .reg import Reg
from .target import Target

UNOPTIMIZED, COLD, SYMBOL = "low.unoptimized", "low.cold", "low.symbol"
"""Attributes of functions: see `Unit.function`."""

RegSignature = tuple[tuple[RegType, ...], tuple[RegType, ...]]


class Unit:
    def __init__(self, target: Target) -> None:
        self.target = target
        self.module = ModuleOp([])
        self._functions: dict[str, tuple[func.FuncOp, RegSignature]] = {}
        self._data: dict[bytes, str] = {}
        self._variables: set[str] = set()

    def has(self, name: str) -> bool:
        """Whether a function of this name is defined, or being defined."""
        return name in self._functions and not self._functions[name][0].is_declaration

    def declare(
        self, name: str, parameters: Callable[[], Sequence[RegType]], results: Sequence[RegType]
    ) -> tuple[RegType, ...]:
        """The function's parameters. At its first mention they are `parameters()`."""
        if name not in self._functions:
            signature = tuple(parameters()), tuple(results)
            type = FunctionType.from_lists(*([kind.type for kind in kinds] for kinds in signature))
            properties = {"sym_name": StringAttr(name), "function_type": type, "sym_visibility": StringAttr("private")}
            self._functions[name] = op, _ = func.FuncOp.create(properties=properties, regions=[Region()]), signature
            self.module.body.block.add_op(op)
        takes, gives = self._functions[name][1]
        if gives != tuple(results):
            raise TypeError(f"@{name} returns {list(gives)}, not {list(results)}")
        return takes

    @contextmanager
    def function(
        self,
        name: str,
        parameters: Sequence[RegType],
        results: Sequence[RegType] = (),
        public: bool = False,
        optimize: bool = True,
        *,
        cold: bool = False,
        symbol: str | None = None,
        location: LocationAttr | None = None,
    ) -> Iterator[tuple[Code, list[Reg]]]:
        """Defines a function. Others may be defined while it is open.

        Without `optimize` it goes to instruction selection as it is written, which suits hand-scheduled kernels.
        A `cold` one is kept out of its callers' way. The linker knows it as `symbol`, or else by a name that
        no library uses.
        """
        if self.has(name):
            raise TypeError(f"@{name} is defined twice")
        if (takes := self.declare(name, lambda: parameters, results)) != tuple(parameters):
            raise TypeError(f"@{name} is called with {list(takes)}, but takes {list(parameters)}")
        op = self._functions[name][0]
        op.body.add_block(block := Block(arg_types=op.function_type.inputs))
        if public:
            del op.properties["sym_visibility"]
        op.attributes |= {flag: UnitAttr() for flag, on in ((UNOPTIMIZED, not optimize), (COLD, cold)) if on}
        op.attributes |= {SYMBOL: StringAttr(symbol)} if symbol else {}
        code = Code(self, op, location)
        op.location = code.location
        yield code, code._arguments(block, parameters)
        code.close()

    def constant_data(self, data: Array | bytes) -> str:
        """The name, for `Code.global_`, of read-only memory that holds `data` and then 64 zero bytes."""
        content = data if isinstance(data, bytes) else data.tobytes()
        if content not in self._data:
            if not isinstance(data, bytes) and data.dtype in ELEMENT_TYPES:
                value = to_dense(data.reshape(-1))
            elif content.isascii():
                value = StringAttr(content.decode())
            else:
                value = to_dense(np.frombuffer(content + bytes(-len(content) % 4), I32))
            self._data[content] = name = f"low.data.{len(self._data)}"
            self.module.body.block.add_op(low.DataOp.create(attributes={**settings(sym_name=name), "value": value}))
        return self._data[content]

    def variable(self, name: str, bytes: int) -> str:
        """Declares writable memory for `Code.global_`, zero when the library is loaded."""
        if name not in self._variables:
            self._variables.add(name)
            self.module.body.block.add_op(low.VariableOp.create(attributes=settings(sym_name=name, bytes=bytes)))
        return name
