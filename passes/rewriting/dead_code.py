"""Dead-code elimination: mark what results and effects need, and sweep the rest.

Writes to references stay, and so does whatever may fail, so that a program fails alike after any passes. Of a loop or
branch that stays only for its checks, nothing remains but what they need.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp, TensorType
from xdsl.ir import Attribute, Block, Operation, OpResult, SSAValue
from xdsl.passes import ModulePass
from xdsl.traits import is_side_effect_free

from ...dialects import tensor as tsr
from ...dialects.autodiff import ShadowOp, ShadowsOp
from ...dialects.core.operators import Composite, Operator
from ...dialects.graph.control import IfOp, yielded
from ...dialects.graph.functions import Calling, LambdaOp
from ...dialects.graph.loops import Loop, WhileOp, WithBody
from ...dialects.graph.patterns import MatchOp
from ...dialects.graph.references import RefCreateOp, RefReadOp, RefWriteOp
from .call_graph import CallGraph, functions_of, referenced_name, remove_unreachable


@dataclass(frozen=True)
class EliminateDeadCode(ModulePass):
    """Removes unused operations, results, loop carries, references and private functions. Effects stay."""

    name = "eliminate-dead-code"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        eliminate_in(op, functions_of(op).values(), rebuilt=False)


def eliminate(op: Operation) -> None:
    """Cleans a module, or the regions of one operation, for which any call counts as an effect."""
    if isinstance(op, ModuleOp):
        eliminate_in(op, functions_of(op).values())
    else:
        _clean(op, Effects())


def eliminate_in(
    module: ModuleOp, functions: Iterable[func.FuncOp], keep: Collection[str] = (), rebuilt: bool = True
) -> bool:
    """Cleans some functions of a module. Tells whether a loop's body can now see a value that is worth folding."""
    effects = Effects(module, rebuilt)
    exposed = [_clean(function, effects) for function in functions]
    remove_unreachable(module, keep)
    return any(exposed)


def _clean(op: Operation, effects: Effects) -> bool:
    loops = [inner for inner in op.walk(region_first=True) if inner.regions and isinstance(inner, Loop)]
    bypassed = [value for loop in loops for value in _bypass_invariant_carries(loop)]
    live = _Liveness(effects, op)
    for region in op.regions:
        for block in region.blocks:
            _sweep(block, live)
    return any(not isinstance(x.type, TensorType) or isinstance(x.owner, tsr.ConstantOp) for x in bypassed)


class Effects:
    """Whether an operation must run even if nothing uses its results."""

    def __init__(self, module: ModuleOp | None = None, rebuilt: bool = True) -> None:
        """In code that was `rebuilt`, each primitive's checks are operations of their own."""
        self._functions: dict[str | None, bool] = {}
        self._blocks: dict[Block, bool] = {}
        self._checking = Composite if rebuilt else Operator
        if module is None or sum(isinstance(op, func.FuncOp) for op in module.ops) < 2:
            return
        graph = CallGraph(module)
        for group in graph.components():
            self._functions.update(dict.fromkeys(group, False))
            bodies = [graph.functions[name].body for name in group]
            self._functions.update(dict.fromkeys(group, any(not b.blocks or self.within(b.block) for b in bodies)))
            self._blocks.clear()  # they assumed that the group's own calls do nothing

    def within(self, block: Block) -> bool:
        if block not in self._blocks:
            self._blocks[block] = any(self.must_run(op) for op in block.ops if op.next_op)
        return self._blocks[block]

    def must_run(self, op: Operation) -> bool:
        match op:
            case Operator():
                return isinstance(op, self._checking) and op.may_fail()
            case tsr.ConstantOp() | RefCreateOp() | RefReadOp() | ShadowsOp() | ShadowOp():
                return False
            case RefWriteOp():
                return not _is_write_only(op.operands[0])
            case IfOp() | MatchOp() | WithBody():
                return any(self.within(region.block) for region in op.regions)
            case Calling() if not op.symbol:
                return any(not isinstance(f := x.owner, LambdaOp) or self.within(f.body) for x in op.closures)
            case func.CallOp() | Calling():
                return self._functions.get(referenced_name(op), True)
        return not is_side_effect_free(op)


def _is_write_only(ref: SSAValue) -> bool:
    writes = (isinstance(use.operation, RefWriteOp) and use.index == 0 for use in ref.uses)
    return isinstance(ref.owner, RefCreateOp) and all(writes)


def _bypass_invariant_carries(loop: Loop) -> list[SSAValue]:
    """Makes the users of a carry that never changes use its first value. Gives those values."""
    bypassed = []
    for i, (first, last) in enumerate(zip(loop.initial, yielded(loop.body))):
        while isinstance(last.owner, tsr.ShapeCastOp) and last is not first:
            last = last.owner.operands[0]
        if last is first or last is loop.carried(loop.body)[i]:
            bypassed.append(first)
            for value in (*(loop.carried(region.block)[i] for region in loop.regions), loop.results[i]):
                value.replace_all_uses_with(first)
    return bypassed


class _Liveness:
    def __init__(self, effects: Effects, root: Operation) -> None:
        self.effects = effects
        self.ops: set[Operation] = set()
        self.values: set[SSAValue] = set()
        self._pending: list[SSAValue] = []
        self._enter(root)
        while self._pending:
            if (value := self._pending.pop()) not in self.values:
                self.values.add(value)
                self._need(value)

    def _need(self, value: SSAValue) -> None:
        owner, i = value.owner, value.index  # pyright: ignore[reportAttributeAccessIssue]
        op = owner.parent_op() if isinstance(owner, Block) else owner
        if op is not None and isinstance(value, OpResult):
            self._run(op)
        if type(op) is IfOp:
            self._pending += (yielded(region.block)[i] for region in op.regions)
        elif isinstance(op, Loop) and isinstance(value, OpResult):
            self._pending += (yielded(op.body)[i], *op.initial[i : i + 1])
        elif isinstance(op, Loop) and isinstance(owner, Block) and value in (carried := op.carried(owner)):
            self._pending.append(op.results[carried.index(value)])

    def _run(self, op: Operation) -> None:
        if op not in self.ops:
            self.ops.add(op)
            self._pending += op.deciding if op.regions and isinstance(op, Loop) else op.operands
            if op.regions:
                self._enter(op, by_position=isinstance(op, IfOp | Loop))

    def _enter(self, op: Operation, by_position: bool = False) -> None:
        for block in (block for region in op.regions for block in region.blocks):
            if not by_position:
                self._pending += yielded(block)
            for inner in block.ops:
                if inner.next_op is not None and self.effects.must_run(inner):
                    self._run(inner)


def _sweep(block: Block, live: _Liveness) -> None:
    for op in list(block.ops)[-2::-1]:
        if op not in live.ops:
            op.detach()
            op.drop_all_references()
        elif op.regions:
            if isinstance(op, IfOp | Loop) and not live.values.issuperset(op.results):
                op = _keep_results(op, [i for i, result in enumerate(op.results) if result in live.values])
            for region in op.regions:
                _sweep(region.block, live)


def _keep_results(op: Operation, kept: Sequence[int]) -> Operation:
    for region in op.regions[isinstance(op, WhileOp) :]:
        end = region.block.last_op
        assert end is not None
        end.operands = [end.operands[i] for i in kept]
    if isinstance(op, Loop):
        dropped = set(range(len(op.initial))).difference(kept)
        for region in op.regions:
            for argument in [x for i, x in enumerate(op.carried(region.block)) if i in dropped]:
                region.block.erase_arg(argument, safe_erase=False)
        op.operands = [x for i, x in enumerate(op.operands, -op.bounds) if i not in dropped]
    return with_results(op, [op.results[i] for i in kept])


def with_results(op: Operation, results: Sequence[SSAValue | Attribute]) -> Operation:
    """Replaces an operation by one with the same operands and regions. Each result is an old one, or else a type."""
    new = op.create(
        operands=op.operands,
        result_types=[x.type if isinstance(x, SSAValue) else x for x in results],
        attributes=op.attributes,
        regions=[op.detach_region(region) for region in op.regions],
    )
    new.location = op.location
    assert op.parent is not None
    op.parent.insert_op_before(new, op)
    for old, result in zip(results, new.results):
        if isinstance(old, SSAValue):
            old.replace_all_uses_with(result)
    op.detach()
    op.drop_all_references()
    return new
