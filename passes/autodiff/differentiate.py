"""The pass `differentiate`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, FunctionType, ModuleOp, SymbolRefAttr
from xdsl.passes import ModulePass

from ...dialects.autodiff import Derivative, GradOp, JvpOp, with_floats
from ...dialects.core.builder import Builder
from ...dialects.core.errors import BadValue, named, suggest
from ...dialects.core.value import Val
from ..rewriting.call_graph import functions_of
from ..rewriting.symbols import SymbolTable
from ..upstream.importer import import_upstream, is_lowered
from .driver import rewrite_transforms

MODES: dict[str, type[Derivative]] = {"reverse": GradOp, "forward": JvpOp}


@dataclass(frozen=True)
class Differentiate(ModulePass):
    """Rewrites `autodiff.grad`, `vjp`, `jvp` and `vmap` away. func=f first adds @f_grad, or in mode=forward @f_jvp."""

    name = "differentiate"

    func: str | None = None
    wrt: tuple[int, ...] | None = None
    mode: str = "reverse"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if self.mode not in MODES:
            raise BadValue(f"the mode is {' or '.join(MODES)}, not '{self.mode}'", self.name)
        if self.func is not None and is_lowered(op):
            raise BadValue("the module is already lowered to loops; differentiate before that", self.name)
        import_upstream(op)
        if self.func is not None:
            add_gradient_function(op, self.func, self.wrt, MODES[self.mode])
        elif self.wrt is not None or self.mode != "reverse":
            raise BadValue(f"the option {'mode' if self.wrt is None else 'wrt'} needs the option func", self.name)
        rewrite_transforms(op)


def add_gradient_function(module: ModuleOp, name: str, wrt: Sequence[int] | None, kind: type[Derivative]) -> None:
    """Adds `@name_grad`, which gives the function's results and then its gradients, or else `@name_jvp`."""
    functions, symbols = functions_of(module), SymbolTable(module)
    added_name = f"{name}_{kind.short_name()}"
    if name not in functions:
        raise BadValue(f"there is no function @{name}{suggest(name, functions)}", Differentiate.name)
    if added_name in symbols.ops:
        raise BadValue(f"there already is a symbol @{added_name}", Differentiate.name)
    function = functions[name]
    takes, gives = function.function_type.inputs.data, function.function_type.outputs.data
    floats = with_floats(takes, symbols.ops)
    wrt = floats if wrt is None else wrt
    if len(set(wrt)) != len(wrt) or not set(wrt) <= set(floats):
        message = f"wrt must list distinct arguments among those that hold floats, {floats}, not {list(wrt)}"
        raise BadValue(message).at(named(function.location, f"@{name}"))
    chosen, outputs = [takes[i] for i in wrt], [gives[i] for i in with_floats(gives, symbols.ops)]
    tangents, results = (chosen, [*gives, *outputs]) if kind is JvpOp else ([], [*gives, *chosen])

    def body(builder: Builder, *arguments: Val) -> list[Val]:
        attributes = {"callee": SymbolRefAttr(name), **kind.encode_settings(wrt=wrt)}
        operands = [argument.ssa for argument in arguments]
        return builder.insert(kind.create(operands=operands, result_types=results, attributes=attributes))

    added = symbols.define_function(
        added_name, FunctionType.from_lists([*takes, *tangents], results), function.location, body
    )
    added.sym_visibility = None
    if function.arg_attrs:
        added.arg_attrs = ArrayAttr([*function.arg_attrs, *[DictionaryAttr({})] * len(tangents)])
