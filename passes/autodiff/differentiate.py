"""The pass `differentiate`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import FunctionType, ModuleOp, SymbolRefAttr
from xdsl.passes import ModulePass

from ...dialects.autodiff import GradOp, with_floats
from ...dialects.core.builder import Builder
from ...dialects.core.errors import BadValue, named, suggest
from ...dialects.core.value import Val
from ..rewriting.call_graph import functions_of
from ..rewriting.symbols import SymbolTable
from ..upstream.importer import import_upstream
from .driver import rewrite_transforms


@dataclass(frozen=True)
class Differentiate(ModulePass):
    """Rewrites `autodiff.grad`, `vjp` and `vmap` away. With func=f it first adds @f_grad, for the arguments in wrt."""

    name = "differentiate"

    func: str | None = None
    wrt: tuple[int, ...] | None = None

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        import_upstream(op)
        if self.func is not None:
            add_gradient_function(op, self.func, self.wrt)
        elif self.wrt is not None:
            raise BadValue("the option wrt needs the option func", self.name)
        rewrite_transforms(op)


def add_gradient_function(module: ModuleOp, name: str, wrt: Sequence[int] | None) -> None:
    """Adds `@name_grad`, which gives the function's results and then its gradients."""
    functions, symbols = functions_of(module), SymbolTable(module)
    if name not in functions:
        raise BadValue(f"there is no function @{name}{suggest(name, functions)}", Differentiate.name)
    if f"{name}_grad" in symbols.ops:
        raise BadValue(f"there already is a symbol @{name}_grad", Differentiate.name)
    function = functions[name]
    takes, gives = function.function_type.inputs.data, function.function_type.outputs.data
    floats = with_floats(takes, symbols.ops)
    wrt = floats if wrt is None else wrt
    if len(set(wrt)) != len(wrt) or not set(wrt) <= set(floats):
        message = f"wrt must list distinct arguments among those that hold floats, {floats}, not {list(wrt)}"
        raise BadValue(message).at(named(function.location, f"@{name}"))
    results = [*gives, *(takes[i] for i in wrt)]

    def body(builder: Builder, *arguments: Val) -> list[Val]:
        attributes = {"callee": SymbolRefAttr(name), **GradOp.encode_settings(wrt=wrt)}
        operands = [argument.ssa for argument in arguments]
        return builder.insert(GradOp.create(operands=operands, result_types=results, attributes=attributes))

    added = symbols.define_function(f"{name}_grad", FunctionType.from_lists(takes, results), function.location, body)
    added.sym_visibility, added.arg_attrs = None, function.arg_attrs
