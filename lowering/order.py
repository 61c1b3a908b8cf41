"""Which pass must come first, for a pass that is run too early."""

from __future__ import annotations

from collections.abc import Callable

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ..dialects import autodiff
from ..dialects import tensor as tsr
from ..dialects.core.errors import BadValue, named
from ..dialects.core.operators import Composite
from ..dialects.graph.data import ConstructOp, MatchOp
from ..dialects.graph.functions import Calling, FunctionOp, LambdaOp
from ..dialects.graph.loops import ScanOp
from ..dialects.tensor.kernel import KernelOp
from ..passes.optimize.storage import is_fusable
from ..passes.upstream.importer import is_foreign

REMOVES: dict[str, Callable[[Operation], bool]] = {
    "import-upstream": is_foreign,
    "differentiate": lambda op: isinstance(op, autodiff.Derivative | autodiff.VmapOp),
    "first-order": lambda op: isinstance(
        op, Composite | Calling | LambdaOp | FunctionOp | ConstructOp | MatchOp | ScanOp
    ),
    "lower-convolutions": lambda op: isinstance(op, tsr.Convolving),
    "assign-layouts": lambda op: isinstance(op, tsr.ConcatenateOp),
    "fuse": lambda op: is_fusable(op) and not isinstance(op.parent_op(), KernelOp),
    "emit-loops": lambda op: False,
}
"""The stages of `lower-to-loops` in order, and the operations that each leaves none of."""


def check_order(name: str, module: ModuleOp) -> None:
    if name not in REMOVES or name in ("import-upstream", "differentiate"):
        return
    if any("low.signature" in op.attributes for op in module.ops):
        raise BadValue("the module is already lowered to loops", name)
    for earlier in list(REMOVES)[: list(REMOVES).index(name)]:
        for op in filter(REMOVES[earlier], module.body.walk()):
            message = f"the pass '{earlier}' must run before '{name}'; 'lower-to-loops' runs every stage in order"
            raise BadValue(message).at(named(op.location, op.name))
