"""Removes what only makes programs shorter to write: type parameters and recursive lambdas."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import func
from xdsl.dialects.builtin import FunctionType, ModuleOp, StringAttr, SymbolRefAttr, TensorType
from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects.core.builder import Builder
from ...dialects.core.errors import Error, named
from ...dialects.core.generics import binding_for, rewritten, substituted, variables
from ...dialects.core.types import AdtType
from ...dialects.core.verify import verify
from ...dialects.graph.data import DataOp, constructors_of
from ...dialects.graph.functions import FunctionOp, RecursiveLambdaOp, call, function_type, lambda_
from ..rewriting.call_graph import functions_of, referenced_name
from ..rewriting.lifting import close
from ..rewriting.retype import retype
from ..rewriting.symbols import SymbolTable


@dataclass(frozen=True)
class Specialize(ModulePass):
    """Copies generic functions and data types for the types they are used at, and lifts recursive lambdas."""

    name = "specialize"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        specialize(op)


def is_unspecialized(op: Operation) -> bool:
    if isinstance(op, func.FuncOp):
        return bool(variables(op.function_type))
    return type(op) is RecursiveLambdaOp or (type(op) is DataOp and bool(op.parameters))


def specialize(module: ModuleOp) -> None:
    """Costs one walk if there is nothing to do."""
    if any(map(is_unspecialized, module.walk())):
        symbols = SymbolTable(module)
        _specialize_functions(symbols)
        _specialize_data(symbols)
        for op in [op for op in module.walk(region_first=True) if isinstance(op, RecursiveLambdaOp)]:
            _lift(op, symbols)
        verify(module)  # whether a type has a gradient shows only now


def _instance_name(name: str, arguments: tuple[Attribute, ...]) -> str:
    """Such as `List<f64>`. Without quotes, which would be escaped again at each level."""

    def spelled(type: Attribute) -> str:
        if isinstance(type, AdtType):
            return _instance_name(type.symbol.string_value(), type.arguments.data)
        return str(type)[len("tensor<") : -1] if isinstance(type, TensorType) else str(type).replace('"', "")

    return f"{name}<{', '.join(map(spelled, arguments))}>" if arguments else name


def _specialize_functions(symbols: SymbolTable) -> None:
    functions = functions_of(symbols.module)
    generic = {name: function for name, function in functions.items() if is_unspecialized(function)}
    pending = [function for name, function in functions.items() if name not in generic]
    instances: dict[tuple[str, FunctionType], str] = {}
    while pending:
        for op in pending.pop().walk():
            if (name := referenced_name(op)) not in generic:
                continue
            as_value = isinstance(op, FunctionOp)
            type = (
                function_type(*op.result_types)
                if as_value
                else FunctionType.from_lists(op.operand_types, op.result_types)
            )
            if (name, type) not in instances:
                binding, copy = binding_for(generic[name].function_type, type), generic[name].clone()
                try:
                    retype(copy, lambda attribute, binding=binding: substituted(attribute, binding))
                except Error as error:
                    raise error.at(named(op.location, op.name)) from None
                instances[name, type] = symbols.reserve(_instance_name(name, tuple(binding.values())))
                copy.sym_name, copy.sym_visibility = StringAttr(instances[name, type]), StringAttr("private")
                symbols.add(instances[name, type], copy)
                pending.append(copy)
            (op.attributes if as_value else op.properties)["callee"] = SymbolRefAttr(instances[name, type])
    for function in generic.values():
        function.detach()


def _specialize_data(symbols: SymbolTable) -> None:
    instances: dict[Attribute, AdtType] = {}
    pending: list[Operation] = []

    def plain(type: Attribute) -> Attribute:
        if not isinstance(type, AdtType) or not type.arguments:
            return type
        if type not in instances:
            instances[type] = symbols.reserve_type(_instance_name(type.symbol.string_value(), type.arguments.data))
            symbols.define_type(instances[type], constructors_of(type, symbols.ops))
            pending.append(declaration := symbols.ops[instances[type].symbol.string_value()])
            declaration.location = symbols.ops[type.symbol.string_value()].location
        return instances[type]

    for op in list(symbols.module.ops):
        op.detach() if isinstance(op, DataOp) and op.parameters else pending.append(op)
    while pending:
        op = pending.pop()
        try:
            retype(op, lambda attribute: rewritten(attribute, plain))
        except Error as error:
            raise error.at(named(op.location, op.name)) from None


def _lift(op: RecursiveLambdaOp, symbols: SymbolTable) -> None:
    """It becomes a function that takes the captures first. Inside and outside, a plain lambda calls that."""
    name, location = symbols.reserve("recursive"), op.location
    captures, body = close(op)
    itself = body.args[len(captures)]
    takes, gives = op.type.inputs.data, op.type.outputs.data
    signature = FunctionType.from_lists([*(x.type for x in captures), *takes], gives)

    def closure(captured: list[SSAValue], place: InsertPoint) -> SSAValue:
        builder = Builder()
        builder.location = location
        value = lambda_(builder, takes, lambda *xs: call(builder, name, signature, [*map(builder.wrap, captured), *xs]))
        Rewriter.inline_block(builder.block, place)
        return value.ssa

    itself.replace_all_uses_with(closure(list(body.args[: len(captures)]), InsertPoint.at_start(body)))
    body.erase_arg(itself)
    symbols.add(name, function := func.FuncOp(name, signature, Region(body), "private"))
    function.location = location
    Rewriter.replace_op(op, [], [closure(captures, InsertPoint.before(op))])
