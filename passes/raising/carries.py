"""What a counted loop does with each value that it carries, and so whether its trips can run side by side."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from xdsl.dialects.builtin import TensorType
from xdsl.ir import Block, Operation, SSAValue

from ...dialects import tensor as tsr
from ...dialects.core.elements import BOOL, element_of, has_tangent
from ...dialects.core.types import estimate, is_dynamic, layout_of
from ...dialects.graph.control import IfOp, yielded
from ...dialects.graph.loops import ForOp, Loop
from .slices import checking, depending_on, inputs, statements

LARGEST_SCRATCH = 4096
READ, SET, ADD = "read", "set", "add"


class Touch(NamedTuple):
    """One operation on a shared value."""

    op: Operation
    effect: str
    """It reads, sets, or else joins with what is there by the function of this name."""
    inner_loop: Operation | None
    """The outermost one around it."""


class Lineage:
    """The versions of a carried value, if each is only read in part and then changed into the next.

    All trips can then share one such value, as they would an array in memory.
    """

    def __init__(self, body: Block, first: SSAValue, last: SSAValue) -> None:
        self.earlier: dict[SSAValue, SSAValue] = {first: first}
        """For each version, the one that it is made from."""
        self.touches: list[Touch] = []
        self._explained: set[tuple[Operation | None, int]] = set()
        self._hand_on(body, self._follow(body, first, None))
        uses = ((use.operation, use.index) for version in self.earlier for use in version.uses)
        self.is_single = self._latest is last and all(use in self._explained for use in uses)

    def _hand_on(self, block: Block, version: SSAValue) -> int | None:
        """Where the block yields the version."""
        self._latest = version
        position = next((i for i, x in enumerate(yielded(block)) if x is version), None)
        if position is not None:
            self._explained.add((block.last_op, position))
        return position

    def _follow(self, block: Block, version: SSAValue, loop: Operation | None) -> SSAValue:
        for op in statements(block):
            if version in inputs(op) and (following := self._step(op, version, loop)) is not version:
                self.earlier[following], version = version, following
        return version

    def _step(self, op: Operation, version: SSAValue, loop: Operation | None) -> SSAValue:
        if isinstance(op, IfOp):
            ends = [self._follow(region.block, version, loop) for region in op.regions]
            if ends == [version, version]:
                return version
            first, second = (self._hand_on(region.block, end) for region, end in zip(op.regions, ends))
            return self._broken(version) if first is None or first != second else op.results[first]
        if isinstance(op, Loop):
            return self._through_loop(op, version, loop or op)
        if op.regions or not (effect := _effect(op, position := list(op.operands).index(version))):
            return version
        self._explained.add((op, position))
        if not isinstance(op, tsr.DimOp | tsr.ShapeCastOp):
            self.touches.append(Touch(op, effect, loop))
        return version if effect == READ else op.results[0]

    def _through_loop(self, op: Loop, version: SSAValue, loop: Operation) -> SSAValue:
        if version not in op.initial:
            return version if self._follow(op.body, version, loop) is version else self._broken(version)
        position = list(op.initial).index(version)
        self._explained.add((op, op.bounds + position))
        self.earlier.update({op.carried(region.block)[position]: version for region in op.regions})
        end = self._follow(op.body, op.carried(op.body)[position], loop)
        return op.results[position] if self._hand_on(op.body, end) == position else self._broken(version)

    def _broken(self, version: SSAValue) -> SSAValue:
        self._explained.clear()
        return version


def _effect(op: Operation, position: int) -> str | None:
    """What the operation does to that operand, if many lanes can do it at once."""
    if not op.results or not isinstance(type := op.operands[position].type, TensorType):
        return None
    dtype, is_first = layout_of(type)[1], position == 0
    # Sums in half precision depend on their order, and so does how extremes of floats share a gradient at ties.
    is_summable = element_of(dtype).compute == dtype
    match op:
        case tsr.ViewOp() | tsr.DimOp() if is_first:
            return READ
        case tsr.SetAtOp() | tsr.ShapeCastOp() if is_first:
            return SET
        case tsr.AddAtOp() | tsr.ScatterAddOp() if is_first and is_summable:
            return ADD
        case _ if op.results[0].type != type:
            return None
        case tsr.AddOp() | tsr.SubOp() if is_summable and (is_first or isinstance(op, tsr.AddOp)):
            return ADD
        case tsr.MaximumOp() | tsr.MinimumOp() if not has_tangent(dtype):
            return op.short_name()
        case tsr.AndOp() | tsr.OrOp() if dtype == BOOL:
            return op.short_name()
    return None


class Search(NamedTuple):
    """Carries that change only in a trip whose key beats the best so far, as in `if d < best: best, at = d, i`."""

    key: SSAValue
    wants_least: bool
    last_tie_wins: bool
    positions: list[int]


def _search(loop: ForOp, position: int) -> Search | None:
    carried, following = loop.carried(loop.body), yielded(loop.body)
    best, choice = carried[position], _choice(following[position])
    if choice is None or choice.otherwise is not best or layout_of(best.type)[0]:
        return None
    test, key = choice.condition.owner, choice.then
    if not isinstance(test, tsr.LtOp | tsr.LeOp) or {*test.operands} != {key, best} or key is best:
        return None
    choices = {i: c for i, x in enumerate(carried) if (c := _choice(following[i])) and c.otherwise is x}
    choices = {i: c for i, c in choices.items() if c.condition is choice.condition}
    derived = depending_on(loop.body, [carried[i] for i in choices])
    ops = {op for op in statements(loop.body) if not derived.isdisjoint(inputs(op))}
    results = {y for op in ops for y in op.results} - {choice.condition}
    leaving = [*(c.then for c in choices.values()), *(x for i, x in enumerate(following) if i not in choices)]
    if results != {following[i] for i in choices} or not derived.isdisjoint(leaving) or ops & checking(loop.body):
        return None
    return Search(key, test.operands[0] is key, isinstance(test, tsr.LeOp), list(choices))


class _Choice(NamedTuple):
    condition: SSAValue
    then: SSAValue
    otherwise: SSAValue


def _choice(value: SSAValue) -> _Choice | None:
    if isinstance(op := value.owner, tsr.SelectOp):
        return _Choice(*op.operands)
    if isinstance(op, IfOp):
        position = list[SSAValue](op.results).index(value)
        return _Choice(op.operands[0], *(yielded(region.block)[position] for region in op.regions))
    return None


def _is_overwritten(version: SSAValue, body: Block) -> bool:
    """Whether nothing reads what it held when the trip began."""
    if version.first_use is None:
        return True
    if not isinstance(version.type, TensorType) or is_dynamic(version.type):
        return False
    if estimate(*(shape := layout_of(version.type)[0])) > LARGEST_SCRATCH:
        return False
    written = np.zeros([n or 0 for n in shape], bool)
    while not written.all():
        users = [use.operation for use in version.uses]
        reads = [op for op in users if isinstance(op, tsr.ViewOp) and len(op.operands) == 1]
        others = [op for op in users if op not in reads]
        if len(others) != 1 or not all(op.evaluate(written).all() for op in reads):
            return False
        op = others[0]
        if not isinstance(op, tsr.SetAtOp) or op.parent is not body or len(op.operands) != 2:
            return False
        if op.operands[0] is not version or is_dynamic(op.operands[1].type):
            return False
        written = op.evaluate(written, np.ones([n or 0 for n in layout_of(op.operands[1].type)[0]], bool))
        version = op.results[0]
    return True


@dataclass
class Roles:
    """The carries, by their positions."""

    overwritten: list[int] = field(default_factory=list)
    """Only the last trip decides these."""
    shared: dict[int, Lineage] = field(default_factory=dict)
    searches: list[Search] = field(default_factory=list)
    recurrent: list[int] = field(default_factory=list)
    """Each trip must wait for the one before."""

    @staticmethod
    def of(loop: ForOp) -> Roles:
        roles, carried = Roles(), loop.carried(loop.body)
        roles.searches = [search for i, x in enumerate(carried) if _is_tensor(x) and (search := _search(loop, i))]
        searched = {i for search in roles.searches for i in search.positions}
        for i, (first, last) in enumerate(zip(carried, yielded(loop.body))):
            if i in searched:
                continue
            if _is_overwritten(first, loop.body):
                roles.overwritten.append(i)
            elif _is_tensor(first) and (lineage := Lineage(loop.body, first, last)).is_single:
                roles.shared[i] = lineage
            else:
                roles.recurrent.append(i)
        return roles


def _is_tensor(value: SSAValue) -> bool:
    return isinstance(value.type, TensorType)
