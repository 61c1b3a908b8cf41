"""Whether a trip whose value goes unused would still give nothing to the gradient, whatever its slopes.

In a loop, that is a flag for each trip. Among lanes it is a mask, which only some operations can pass on.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from enum import IntEnum

from xdsl.ir import Block, Operation, OpResult, SSAValue

from ...dialects import tensor as tsr
from ...dialects.autodiff import CheckpointOp, GradOp, VjpOp
from ...dialects.core.operators import Operator
from ...dialects.core.types import is_float_tensor, layout_of
from ...dialects.graph.control import IfOp, yielded
from ...dialects.graph.functions import free_values
from ...dialects.graph.loops import Loop
from ..autodiff.questions import lambda_of
from ..rewriting.symbols import SymbolTable
from .carries import Lineage
from .lockstep import is_small_product
from .plan import Plan
from .slices import statements


def reverses_twice(functions: Iterable[Operation], symbols: SymbolTable) -> bool:
    """If so, cotangents pass through the tapes of the first reversal, which may hold no masks."""
    outer = (op for function in functions for op in function.walk() if isinstance(op, GradOp | VjpOp))
    return any(isinstance(x, GradOp | VjpOp) for op in outer for x in symbols.reached(lambda_of(op.closures[0])))


class Presence(IntEnum):
    """Which lanes have a cotangent for a value. Of several uses, the greatest decides."""

    NONE = 0
    ALL_OR_NONE = 1
    SOME = 2
    ALL = 3

    def perhaps(self) -> Presence:
        """Past a choice on which the lanes agree."""
        return Presence.ALL_OR_NONE if self is Presence.ALL else self


class Absences:
    """Goes backwards through the body, and looks for an operation that would get a mask and drop it."""

    def __init__(self, plan: Plan, has_tapes_between: bool) -> None:
        self.plan, self.has_tapes_between = plan, has_tapes_between
        self.presence = defaultdict[SSAValue, Presence](lambda: Presence.NONE)
        self.presence.update({x: self._at_its_place(x) for x in plan.versions if is_float_tensor(x.type)})
        self._give([*plan.loop.rows, *plan.prepared], Presence.SOME)

    def are_kept(self) -> bool:
        return self._passes(op for op in statements(self.plan.body) if op in self.plan.rest or op in self.plan.ahead)

    def masked(self) -> set[SSAValue]:
        """The values whose masks matter, once it is known that they `are_kept`."""
        return {x for x, presence in self.presence.items() if presence is Presence.SOME and self._has_slopes(x)}

    def _give(self, values: Iterable[SSAValue], presence: Presence) -> None:
        for x in values:
            if is_float_tensor(x.type) and x not in self.plan.versions:
                self.presence[x] = max(self.presence[x], presence)

    def _at_its_place(self, version: SSAValue) -> Presence:
        """A shared value always has a cotangent, but only the lanes that come by take part in changing it."""
        presence, op = Presence.ALL, version.owner.parent_op()
        while op is not None and op is not self.plan.loop:
            presence = self._chosen(presence, op.operands[0]) if isinstance(op, IfOp) else presence.perhaps()
            op = op.parent_op()
        return presence

    def _passes(self, ops: Iterable[Operation]) -> bool:
        return all(map(self._passes_one, reversed(list(ops))))

    def _passes_one(self, op: Operation) -> bool:
        found = {self.presence[y] for y in op.results if y in self.plan.varying}
        if not any(found) or isinstance(op, tsr.Flat):
            return True
        if Presence.SOME in found and self._drops_masks(op):
            return False
        if isinstance(op, IfOp):
            return all(self._passes_block(op, region.block, op.operands[0]) for region in op.regions)
        if isinstance(op, Loop):
            return self._passes_loop(op) and not any(map(self._loses_its_mask, free_values(op)))
        if isinstance(op, CheckpointOp):
            passes = self._passes_block(op, (closure := lambda_of(op.closures[0])).body)
            for x, parameter in zip(op.arguments, closure.body.args):
                self._give([x], self.presence[parameter])
            return passes and not any(map(self._loses_its_mask, [*op.arguments, *free_values(closure)]))
        condition = op.operands[0] if isinstance(op, tsr.SelectOp) else None
        self._give(op.operands, self._chosen(Presence.SOME if Presence.SOME in found else max(found), condition))
        return True

    def _chosen(self, presence: Presence, condition: SSAValue | None) -> Presence:
        if condition is None or not presence:
            return presence
        return Presence.SOME if condition in self.plan.varying else presence.perhaps()

    def _passes_block(self, op: Operation, block: Block, condition: SSAValue | None = None) -> bool:
        for x, y in zip(yielded(block), op.results):
            self._give([x], self._chosen(self.presence[y], condition))
        return self._passes(statements(block))

    def _passes_loop(self, op: Loop) -> bool:
        """A carry gets its cotangent from the result or from the next trip. For a total, those are the same."""
        carries = zip(op.carried(op.body), yielded(op.body))
        others = [(first, last) for first, last in carries if not Lineage(op.body, first, last).is_single]
        for x, y in zip(yielded(op.body), op.results):
            self._give([x], self.presence[y].perhaps())
        before = None
        while before != (before := [self.presence[x] for x in yielded(op.body)]):
            if not self._passes(statements(op.body)):
                return False
            for first, last in others:
                self._give([last], self.presence[first].perhaps())
        for x, last in zip(op.initial, yielded(op.body)):
            self._give([x], self.presence[last].perhaps())
        return True

    def _loses_its_mask(self, captured: SSAValue) -> bool:
        """The cotangent of an array leaves a nested block without one, which matters if it has slopes yet to meet."""
        is_masked_array = self.presence[captured] is Presence.SOME and bool(layout_of(captured.type)[0])
        return is_masked_array and self._has_slopes(captured)

    def _has_slopes(self, x: SSAValue) -> bool:
        """Whether a trip computes it by more than moving and adding. Nested blocks answer for their own arguments."""
        pending, seen = [x], {x}
        while pending:
            if (y := pending.pop()) in self.plan.varying and is_float_tensor(y.type) and isinstance(y, OpResult):
                if not (isinstance(y.op, Operator) and y.op.linear):
                    return True
                pending += set(y.op.operands) - seen
                seen.update(y.op.operands)
        return False

    def _drops_masks(self, op: Operation) -> bool:
        if isinstance(op, Loop):
            own = (y for y in op.results if y not in self.plan.versions and is_float_tensor(y.type))
            return any(layout_of(y.type)[0] for y in own)
        if isinstance(op, Operator) and not (op.linear or isinstance(op, tsr.SelectOp)):
            return self.has_tapes_between or not (op.pointwise or op.spreads_masks() or is_small_product(op))
        return not isinstance(op, IfOp | Operator)
