"""Whether a trip whose value goes unused would still give nothing to the gradient, whatever its slopes.

In a loop, that is a flag for each trip. Among lanes it is a mask, which only some operations can pass on.
"""

from __future__ import annotations

from collections.abc import Iterable

from xdsl.ir import Block, Operation

from ...dialects import tensor as tsr
from ...dialects.autodiff import GradOp, VjpOp
from ...dialects.core.operators import Operator
from ...dialects.core.types import is_float_tensor, layout_of
from ...dialects.graph.control import IfOp, yielded
from ...dialects.graph.functions import LambdaOp
from ...dialects.graph.loops import Loop
from ..autodiff.questions import lambda_of
from ..rewriting.symbols import SymbolTable
from .lockstep import is_small_product
from .plan import Plan
from .slices import inputs, statements


def reverses_twice(functions: Iterable[Operation], symbols: SymbolTable) -> bool:
    """If so, cotangents pass through the tapes of the first reversal, which may hold no masks."""
    outer = (op for function in functions for op in function.walk() if isinstance(op, GradOp | VjpOp))
    return any(isinstance(x, GradOp | VjpOp) for op in outer for x in symbols.reached(lambda_of(op.closures[0])))


class Absences:
    """Goes backwards through the values that have a cotangent in some trips, and those that surely have one in all."""

    def __init__(self, plan: Plan, has_tapes_between: bool) -> None:
        self.plan, self.has_tapes_between = plan, has_tapes_between
        self.sure = set(plan.following(plan.shared))
        self.reached = {*self.sure, *plan.loop.rows, *plan.prepared}

    def are_kept(self) -> bool:
        return self._passes_masks(self.plan.body, self.plan.rest | self.plan.ahead)

    def _passes_masks(self, block: Block, ops: set[Operation]) -> bool:
        varying, versions = self.plan.varying, self.plan.versions
        for op in reversed(statements(block)):
            results = [y for y in op.results if y in self.reached and y in varying]
            if op not in ops or not results or isinstance(op, tsr.Flat):
                continue
            is_sure = self.sure.issuperset(results)
            if not is_sure and self._drops_masks(op):
                return False
            is_choice = isinstance(op, IfOp | tsr.SelectOp) and op.operands[0] in varying
            nested = [region.block for region in op.regions] if isinstance(op, IfOp | Loop) else []
            sources = [*(op.operands if nested else inputs(op)), *(x for inner in nested for x in yielded(inner))]
            self.reached.update(x for x in sources if is_float_tensor(x.type) or isinstance(x.owner, LambdaOp))
            self.sure.update(x for x in sources if x in versions or (is_sure and not is_choice))
            if not all(self._passes_masks(inner, set(inner.ops)) for inner in nested):
                return False
        return True

    def _drops_masks(self, op: Operation) -> bool:
        if isinstance(op, Loop):
            own = (y for y in op.results if y not in self.plan.versions and is_float_tensor(y.type))
            return any(layout_of(y.type)[0] for y in own)
        if isinstance(op, Operator) and not (op.linear or isinstance(op, tsr.SelectOp)):
            return self.has_tapes_between or not (op.pointwise or op.spreads_masks() or is_small_product(op))
        return not isinstance(op, IfOp | Operator)
