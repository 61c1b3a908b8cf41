"""The functions and data types of a module, for passes that generate more of them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count

from xdsl.dialects import func
from xdsl.dialects.builtin import FunctionType, LocationAttr, ModuleOp, SymbolRefAttr
from xdsl.ir import Attribute, Block, Operation, Region

from ...dialects.core.builder import Builder, Expand
from ...dialects.core.types import AdtType
from ...dialects.core.value import Val
from ...dialects.graph.data import DataOp


class SymbolTable:
    def __init__(self, module: ModuleOp) -> None:
        self.module = module
        self.ops: dict[str, Operation] = {
            op.sym_name.data if isinstance(op, func.FuncOp) else op.sym_name: op
            for op in module.ops
            if isinstance(op, func.FuncOp | DataOp)
        }
        self._taken = set(self.ops)
        self._numbers: dict[str, Iterator[int]] = {}

    def callee(self, call: func.CallOp) -> func.FuncOp:
        function = self.ops[call.callee.string_value()]
        assert isinstance(function, func.FuncOp)
        return function

    def reached(self, root: Operation) -> Iterator[Operation]:
        """Every operation in `root`, and in the functions that it names, directly or not."""
        pending, seen = [root], {root}
        while pending:
            for op in pending.pop().walk():
                yield op
                name = op.properties.get("callee") or op.attributes.get("callee")
                function = self.ops.get(name.string_value()) if isinstance(name, SymbolRefAttr) else None
                if function is not None and function not in seen:
                    seen.add(function)
                    pending.append(function)

    def reserve(self, hint: str) -> str:
        """A new name. What it names can be defined later, and so can refer to itself."""
        names = (f"{hint}_{n}" if n > 1 else hint for n in self._numbers.setdefault(hint, count(1)))
        name = next(name for name in names if name not in self._taken)
        self._taken.add(name)
        return name

    def reserve_type(self, hint: str) -> AdtType:
        return AdtType(SymbolRefAttr(self.reserve(hint)))

    def define_type(
        self, type: AdtType, constructors: Mapping[str, Sequence[Attribute]], tape: bool = False
    ) -> AdtType:
        name = type.symbol.string_value()
        self.add(name, DataOp(name, constructors, tape=tape))
        return type

    def define_function(
        self,
        name: str,
        type: FunctionType,
        location: LocationAttr,
        body: Callable[..., Sequence[Val]],
        block: Block | None = None,
    ) -> func.FuncOp:
        """A private function that returns `body(builder, *arguments)`. A given `block` is its beginning."""
        builder = Builder(Block(arg_types=type.inputs.data) if block is None else block, Expand.UNRULED)
        builder.location = location
        results = body(builder, *map(builder.wrap, builder.block.args))
        builder.insert(func.ReturnOp(*(builder.coerce(x, t).ssa for x, t in zip(results, type.outputs, strict=True))))
        function = func.FuncOp(name, type, Region(builder.block), "private")
        function.location = location
        self.add(name, function)
        return function

    def add(self, name: str, op: Operation) -> None:
        self.ops[name] = op
        self.module.body.block.add_op(op)
