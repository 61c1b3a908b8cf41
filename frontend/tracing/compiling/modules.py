"""A module's functions as ones that traced code can call."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from xdsl.dialects import func
from xdsl.dialects.builtin import FunctionType, ModuleOp, StringAttr, SymbolRefAttr, TupleType
from xdsl.ir import Attribute, Operation

from ....dialects import graph
from ....dialects.core.errors import BadType, BadValue, Error, Unsupported
from ....dialects.core.generics import rewritten
from ....dialects.core.types import AdtType, layout_of
from ....dialects.core.value import Val
from ....dialects.core.verify import symbols_of
from ....lowering.memrefs.interface import holds_memrefs
from ....passes.rewriting.call_graph import functions_of
from ....passes.rewriting.retype import retype
from ....passes.upstream.importer import is_lowered
from ....runtime.function import ProgramFunction
from ....runtime.signature import widens
from ....runtime.values import Data
from .. import tree
from ..trace import builder, current, is_tracing, located
from ..tracer import Tracer, as_tracer, is_traced
from ..values.forms import Kind
from .reuse import compiled_outside_jit


class _Included(dict[ModuleOp, dict[str, str]]):
    """The modules that a trace has copied, each with the new names of its symbols."""


def as_function(module: ModuleOp, name: str) -> Callable[..., Any]:
    """A module's function as one that can be traced. It gives its one result, or else a tuple of them."""
    if name not in functions_of(module):
        raise BadValue(f"there is no function @{name}")

    @compiled_outside_jit
    def call(*args: Any) -> Any:
        results = _call(module, name, args)
        return results[0] if len(results) == 1 else results

    return call


def _call_if_traced(function: ProgramFunction, args: Sequence[Any]) -> tuple[Any, ...] | None:
    if function.module is None or not is_tracing() or not any(map(is_traced, _leaves(args))):
        return None
    with located():
        return _call(function.module, function.signature.name, args)


ProgramFunction.tracer = _call_if_traced


def _leaves(args: Sequence[Any]) -> Iterator[Any]:
    pending = list(args)
    while pending:
        x = pending.pop()
        pending += x.fields if isinstance(x, Data) else x if isinstance(x, tuple | list) else ()
        yield x


def _call(module: ModuleOp, name: str, args: Sequence[Any]) -> tuple[Any, ...]:
    function = include(module, name)
    if len(args) != len(takes := function.function_type.inputs.data):
        raise BadType(f"@{name} takes {len(takes)} arguments, found {len(args)}")
    operands: list[Val] = []
    for x, type in zip(args, takes):
        try:
            operands.append(_to_value(x, type))
        except Error as error:
            error.message = f"argument {len(operands)} of @{name}: {error.message}"
            raise
    return tuple(map(_from_value, graph.call(builder(), function.sym_name.data, function.function_type, operands)))


def include(module: ModuleOp, name: str) -> func.FuncOp:
    """The trace's own copy of a function, and of all else that its module holds."""
    if is_lowered(module) or holds_memrefs(module):
        raise Unsupported(f"traced code cannot call @{name}, which is lowered to loops; use the program before that")
    trace = current()
    if module not in (included := trace.part(_Included)):
        included[module] = {old: trace.symbol(old) for old in symbols_of(module)}
        trace.declarations += [_renamed(op.clone(), included[module]) for op in module.ops]
    functions = (op for op in trace.declarations if isinstance(op, func.FuncOp))
    return next(function for function in functions if function.sym_name.data == included[module][name])


def _renamed(declaration: Operation, names: dict[str, str]) -> Operation:
    def rename(part: Attribute) -> Attribute:
        return SymbolRefAttr(names[part.string_value()]) if isinstance(part, SymbolRefAttr) else part

    if any(old != new for old, new in names.items()):
        retype(declaration, lambda attribute: rewritten(attribute, rename))
    for op in declaration.walk():
        if isinstance(op, graph.VariantOp) and isinstance(op.sum_type, FunctionType):
            op.variant = names.get(op.variant, op.variant)
    if isinstance(declaration, func.FuncOp):
        declaration.sym_name = StringAttr(names[declaration.sym_name.data])
        declaration.sym_visibility = StringAttr("private")
    elif isinstance(declaration, graph.DataOp):
        declaration.sym_name = names[declaration.sym_name]
    return declaration


def _to_value(x: Any, type: Attribute) -> Val:
    if isinstance(type, AdtType):
        if not isinstance(x, Data):
            raise BadType(f"expected a pullback.Data of type {type}")
        declared = {op.sym_name: op for op in current().declarations if isinstance(op, graph.DataOp)}
        if len(types := graph.fields_of(type, x.constructor, declared)) != len(x.fields):
            raise BadType(f"{x.constructor} has {len(types)} fields, found {len(x.fields)}")
        fields = list(map(_to_value, x.fields, types))
        return graph.emit(builder(), graph.ConstructOp, fields, [type], constructor=x.constructor)[0]
    if isinstance(type, TupleType):
        fields = tree.matching(tree.structure((0,) * len(type.types)), x)
        return graph.tuple_(builder(), list(map(_to_value, fields, type.types)))
    dtype, kind = layout_of(type)[1], Kind.of(x)
    if kind and not (np.can_cast(kind.dtype, dtype, "same_kind") if kind.weak else widens(kind.dtype, dtype)):
        raise BadType(f"expected {type}, found {kind}")
    return builder().coerce(as_tracer(x, dtype).value, type)


def _from_value(value: Val) -> Any:
    if isinstance(value.type, TupleType):
        return tuple(_from_value(graph.tuple_get(value, i)) for i in range(len(value.type.types)))
    if isinstance(value.type, AdtType):
        raise Unsupported(f"traced code cannot hold a {value.type}; call a function that gives tensors or tuples")
    return Tracer(value)
