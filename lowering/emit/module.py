"""What surrounds the functions: data, declarations, linkage and the helpers for elementary functions."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from xdsl.dialects import func
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, ModuleOp, StringAttr
from xdsl.ir import Attribute, Operation

from ...dialects import low
from ...dialects.core.errors import BadValue, Unsupported, named
from ...dialects.graph.data import DataOp
from ...dialects.syntax.operations import from_dense
from ..code import Reg, RegType, Unit, kind_of
from ..code.target import Target
from ..code.unit import COLD, SYMBOL, UNOPTIMIZED
from .function import FunctionWriter
from .spelling import PREFIX, escaped, global_name, returned, type_of

SLACK = 64


class Linkage:
    """What a module defines and declares, and the linker's names for it."""

    def __init__(self, module: ModuleOp) -> None:
        self.ops: dict[str, Operation] = {}
        self.linker_names: dict[str, str] = {}
        self.private: set[str] = set()
        for op in module.ops:
            if isinstance(op, func.FuncOp):
                name, given = op.sym_name.data, op.attributes.get(SYMBOL)
                linked = given.data if isinstance(given, StringAttr) else name if op.is_declaration else PREFIX + name
                is_private = op.sym_visibility == StringAttr("private") and not op.is_declaration
            elif isinstance(op, low.DataOp | low.VariableOp):
                name, linked, is_private = op.sym_name, PREFIX + op.sym_name, True
            elif isinstance(op, DataOp):  # it is there for the callers
                continue
            else:
                raise Unsupported("this operation is not loop code").at(named(op.location, op.name))
            self.ops[linked], self.linker_names[name] = op, linked
            if is_private:
                self.private.add(linked)

    def share(self, first: Partition, second: Partition) -> set[str]:
        """Gives each piece of data to a part that uses it. Returns what one part needs from the other."""
        for name, op in self.ops.items():
            if not isinstance(op, func.FuncOp) and (
                user := next((it for it in (first, second) if name in it.used), None)
            ):
                user.definitions[name] = _data(name, op)
        return (first.used & second.definitions.keys()) | (second.used & first.definitions.keys())


def _data(name: str, op: Operation) -> tuple[str, str]:
    value = op.attributes.get("value")
    if isinstance(op, low.VariableOp):
        first = f'c"{escaped(value.data.data)}"' if isinstance(value, DenseIntOrFPElementsAttr) else "zeroinitializer"
        return f"{global_name(name)} =", f"global [{op.bytes} x i8] {first}, align 64"
    assert isinstance(value, DenseIntOrFPElementsAttr | StringAttr)
    content = (value.data.encode() if isinstance(value, StringAttr) else from_dense(value).tobytes()) + bytes(SLACK)
    return f"{global_name(name)} =", f'constant [{len(content)} x i8] c"{escaped(content)}", align 64'


class Partition:
    """The text of one LLVM module: the functions that are to be optimised, or the others."""

    def __init__(self, symbols: Linkage, target: Target, optimize: bool) -> None:
        self.symbols, self.target, self.optimize = symbols, target, optimize
        self.definitions: dict[str, tuple[str, str]] = {}
        """The text before and after the linkage, which is known last."""
        self.used: set[str] = set()
        self._declarations: dict[str, str] = {}
        self._metadata = {'!"branch_weights", i32 1, i32 2000': "!0"}
        self._helpers = Unit(target)
        self._kinds: dict[int, tuple[RegType, Attribute]] = {}
        for name, op in symbols.ops.items():
            if isinstance(op, func.FuncOp) and not op.is_declaration and (UNOPTIMIZED not in op.attributes) == optimize:
                inlining = "cold noinline" if COLD in op.attributes else "" if optimize else "noinline"
                FunctionWriter(self, name, inlining).define(op)

    def kind(self, type: Attribute) -> RegType:
        """By identity, because attributes hash slowly."""
        found = self._kinds.get(id(type))
        if found is None:
            found = self._kinds[id(type)] = kind_of(type), type
        return found[0]

    def metadata(self, items: str) -> str:
        """The name of the node with these items."""
        return self._metadata.setdefault(items, f"!{len(self._metadata)}")

    def fresh_name(self) -> str:
        """For a node that is to equal no other."""
        return f"n{len(self._metadata)}"

    def refer(self, name: str) -> str:
        """The address of something that the module defines or declares."""
        if name not in self.symbols.linker_names:
            raise BadValue(f"there is no symbol @{name}")
        self.used.add(linked := self.symbols.linker_names[name])
        return global_name(linked)

    def external(self, name: str, result: str, parameters: Sequence[str], attributes: str = "nounwind") -> str:
        """The address of a function of the process."""
        if name in self.symbols.ops:
            self.used.add(name)
        else:
            self._declarations[name] = f"declare {result} {global_name(name)}({', '.join(parameters)}) {attributes}"
        return global_name(name)

    def helper(
        self, title: str, takes: Sequence[RegType], gives: RegType, build: Callable[..., Reg], inlined: bool = True
    ) -> str:
        """The address of this part's copy of an elementary function, whose result is `build(code, *arguments)`."""
        name = f"{title}.{gives.lanes}x{gives.dtype}"
        if not self._helpers.has(name):
            with self._helpers.function(name, takes, [gives]) as (code, arguments):
                code.ret(build(code, *arguments))
            inlining = "alwaysinline" if inlined else "noinline memory(none) willreturn"
            FunctionWriter(self, name, inlining).define(code.function)
        return global_name(name)

    def text(self, shared: set[str]) -> str:
        lines = list(self._declarations.values())
        for name in sorted(self.used - self.definitions.keys()):
            op = self.symbols.ops[name]
            if isinstance(op, func.FuncOp):
                takes, gives = (
                    [type_of(self.kind(it)) for it in types]
                    for types in (op.function_type.inputs, op.function_type.outputs)
                )
                cold = "cold" if COLD in op.attributes else ""
                lines.append(f"declare {returned(gives)} {global_name(name)}({', '.join(takes)}) nounwind {cold}")
            else:
                lines.append(f"{global_name(name)} = external global i8, align 64")
        for name, (before, after) in self.definitions.items():
            is_visible = name in shared or (name in self.symbols.ops and name not in self.symbols.private)
            lines.append(f"{before} {'dso_local' if is_visible else 'internal'} {after}")
        # Without the widths, LLVM splits 512-bit vectors in two on most processors that have them.
        bits = 8 * self.target.vector_bytes
        widths = f'"min-legal-vector-width"="{bits}" "prefer-vector-width"="{bits}"'
        lines.append(f'attributes #0 = {{ nounwind "probe-stack"="inline-asm" {widths} }}')
        lines += (f"{name} = !{{{items}}}" for items, name in self._metadata.items())
        return "\n".join(lines)
