"""Other people's IR: StableHLO, `linalg` and the dialects around them become `tsr` and `graph`."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp, TensorType
from xdsl.ir import Attribute, Operation
from xdsl.passes import ModulePass

from ...dialects.core.operators import Op
from ...dialects.core.types import DTYPES
from ...dialects.core.verify import verify
from ..normalize.specialize import is_unspecialized, specialize


@dataclass(frozen=True)
class ImportUpstream(ModulePass):
    """Rewrites StableHLO, linalg, tensor, scf, affine, arith and math as tsr and graph."""

    name = "import-upstream"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        import_upstream(op)


def import_upstream(module: ModuleOp) -> None:
    """Costs one walk if there is nothing to do."""
    specialize(module)
    if not (foreign := _foreign_functions(module)):
        return
    from .functions import Importer  # only now, since it loads xDSL's dialects

    bodies = {op.sym_name.data: op.body.block for op in module.ops if isinstance(op, func.FuncOp) and op.body.blocks}
    for function in foreign:
        Importer(bodies).function(function)


def imported(module: ModuleOp) -> ModuleOp:
    """An imported copy of the module, or the module itself if there is nothing to do."""
    if _foreign_functions(module) or any(map(is_unspecialized, module.walk())):
        verify(module)
        import_upstream(module := module.clone())
    return module


def is_lowered(module: ModuleOp) -> bool:
    """Loop code is in upstream dialects too, but is not to be imported."""
    return any("low.signature" in op.attributes for op in module.ops)


def _foreign_functions(module: ModuleOp) -> list[func.FuncOp]:
    functions = [] if is_lowered(module) else [op for op in module.ops if isinstance(op, func.FuncOp)]
    return [function for function in functions if any(map(is_foreign, function.walk()))]


def is_foreign(op: Operation) -> bool:
    match op:
        case Op():
            return False
        case func.FuncOp():
            types = (*op.function_type.inputs, *op.function_type.outputs)
        case func.CallOp() | func.ReturnOp():
            types = op.result_types
        case _:
            return True
    return not all(map(_is_ours, types))


def _is_ours(type: Attribute) -> bool:
    if isinstance(type, TensorType):
        return type.element_type in DTYPES
    return type.name.startswith(("tuple", "fun", "graph.", "autodiff."))
