"""A module's functions as ones that traced code can call."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp, SymbolRefAttr, TupleType
from xdsl.ir import Attribute

from ...dialects import graph
from ...dialects.core.errors import BadType, BadValue
from ...dialects.core.types import AdtType, layout_of
from ...dialects.core.value import Val
from ...dialects.core.verify import symbols_of
from ...runtime.values import Data
from . import tree
from .forms import Kind
from .reuse import compiled_outside_jit
from .trace import builder, current
from .tracer import Tracer, as_tracer


def as_function(module: ModuleOp, name: str) -> Callable[..., Any]:
    """A module's function as one that can be traced. It gives its one result, or else a tuple of them."""
    found = [op for op in module.ops if isinstance(op, func.FuncOp) and op.sym_name.data == name]
    if not found:
        raise BadValue(f"there is no function @{name}")
    type = found[0].function_type

    @compiled_outside_jit
    def call(*args: Any) -> Any:
        if len(args) != len(type.inputs):
            raise BadType(f"@{name} takes {len(type.inputs)} arguments, found {len(args)}")
        operands = [_to_value(x, takes, module) for x, takes in zip(args, type.inputs)]
        results = tuple(map(_from_value, graph.call(builder(), _include(module)[name], type, operands)))
        return results[0] if len(results) == 1 else results

    return call


def _include(module: ModuleOp) -> dict[str, str]:
    """Copies a module into the trace, and gives the new names of its functions."""
    trace, ops = current(), [op.clone() for op in module.ops]
    names = {op.sym_name.data: trace.symbol(op.sym_name.data) for op in ops if isinstance(op, func.FuncOp)}
    for op in ops:
        if isinstance(op, func.FuncOp):
            op = func.FuncOp(names[op.sym_name.data], op.function_type, op.detach_region(op.body), "private")
        elif any(op.is_structurally_equivalent(other) for other in trace.declarations):
            continue
        for inner in op.walk():
            for table in (inner.attributes, inner.properties):
                if isinstance(callee := table.get("callee"), SymbolRefAttr):
                    table["callee"] = SymbolRefAttr(names[callee.string_value()])
        trace.declarations.append(op)
    return names


def _to_value(x: Any, type: Attribute, module: ModuleOp) -> Val:
    if isinstance(type, AdtType) and isinstance(x, Data):
        types = graph.fields_of(type, x.constructor, symbols_of(module))
        fields = [_to_value(field, of, module) for field, of in zip(x.fields, types, strict=True)]
        return graph.emit(builder(), graph.ConstructOp, fields, [type], constructor=x.constructor)[0]
    if not isinstance(type, TupleType):
        dtype = layout_of(type)[1]
        kind = Kind.of(x)
        return current().builder.coerce(as_tracer(x, dtype if kind is None or kind.weak else None).value, type)
    fields = tree.matching(tree.structure((0,) * len(type.types)), x)
    return graph.tuple_(builder(), [_to_value(field, of, module) for field, of in zip(fields, type.types)])


def _from_value(value: Val) -> Any:
    if isinstance(value.type, TupleType):
        return tuple(_from_value(graph.tuple_get(value, i)) for i in range(len(value.type.types)))
    return Tracer(value)
