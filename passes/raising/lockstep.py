"""Runs many trips of a loop as the lanes of a batch.

It goes beyond `vmap` in three ways. An index that is linear in the counter gives a view and not a gather. All lanes
change one copy of each shared value. And where they disagree at a branch, both arms run, each under a mask.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Sequence

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Operation, OpResult, SSAValue

from ...dialects import tensor as tsr
from ...dialects.autodiff import CheckpointOp, CustomVjpOp, listed
from ...dialects.core.builder import Builder
from ...dialects.core.extents import ONE
from ...dialects.core.lanes import Lanes
from ...dialects.core.operators import Operator
from ...dialects.core.types import is_dynamic, layout_of
from ...dialects.core.value import Extent, Val
from ...dialects.graph.control import IfOp, yielded
from ...dialects.graph.loops import INDEX, ForOp, Loop
from ...dialects.tensor.affine import Affine, affine
from ..autodiff.batching.batcher import Batcher, NoRule, closures_of
from ..rewriting.symbols import SymbolTable
from .dependence import addressed, span
from .plan import Plan
from .slices import in_scope, may_fail

LARGEST_WRITTEN_OUT_PRODUCT = 256


def is_small_product(op: Operation) -> bool:
    """If so, it is written as a sum, which fuses with its neighbours."""
    if not isinstance(op, tsr.ContractOp) or any(map(is_dynamic, op.operand_types)):
        return False
    extents = {c: n or 0 for term, x in zip(op.terms, op.operands) for c, n in zip(term, layout_of(x.type)[0])}
    return math.prod(extents.values()) <= LARGEST_WRITTEN_OUT_PRODUCT


class Lockstep(Batcher):
    def __init__(
        self, builder: Builder, symbols: SymbolTable, plan: Plan, size: Extent, partly_used: Collection[SSAValue]
    ) -> None:
        """The cotangent of a value that is `partly_used` has a mask, which must not get lost."""
        super().__init__(builder, symbols, size, in_scope(builder, plan.loop))
        self.body, self.shared, self.partly_used = plan.body, plan.versions, partly_used
        self.lines: dict[SSAValue, Affine] = {}
        """The integers that are linear in the lane's number."""
        self.mask: Val | None = None
        """The lanes that are in the present arm."""
        self.is_checked = False
        """Whether a check has been passed that only those lanes had to."""

    def begin(self, first: Extent, carried: Sequence[Val], given: Sequence[SSAValue]) -> None:
        """For the trips from `first` on. The `given` carries have a value in each lane, which the caller supplies."""
        counter = self.body.args[0]
        self.lines[counter] = Affine(first, {0: 1})
        self.values.update(zip(self.body.args, [tsr.iota(self.builder, [self.size]) + first, *carried]))
        self.mark([counter, *given])
        self._propagate(self.body)

    def run_part(self, part: Collection[Operation]) -> None:
        self.operations(op for op in self.body.ops if op in part)

    def mark(self, values: Iterable[SSAValue]) -> None:
        super().mark(x for x in values if x not in self.shared)

    def rebuild(self, op: Operation) -> Sequence[Val]:
        results = zip(op.results, self._in_lanes(op), strict=True)
        return [listed(x) if y in self.partly_used and self._leaves_its_block(y) else x for y, x in results]

    def _leaves_its_block(self, value: OpResult) -> bool:
        """In the new code, where the arms on which lanes disagree are no longer blocks."""

        def is_beyond(user: Operation | None) -> bool:
            if user is None or (user.parent is value.op.parent and user.next_op):
                return False
            around = user.parent_op()
            if around is self.body.parent_op():
                return False
            is_flattened = isinstance(around, IfOp) and around.operands[0] in self.batched
            return not is_flattened or (user.parent is not value.op.parent and is_beyond(around))

        users = (use.operation for use in value.uses)
        return value in self.batched and any(isinstance(x, Loop | CheckpointOp) or is_beyond(x) for x in users)

    def _in_lanes(self, op: Operation) -> Sequence[Val]:
        changes_shared = any(y in self.shared for y in op.results)
        if isinstance(op, IfOp) and op.operands[0] in self.batched:
            return self._both_arms(op)
        if op.regions and (changes_shared or self.mask is not None):
            if not isinstance(op, IfOp | ForOp) and not (isinstance(op, Loop) and self.mask is None):
                raise NoRule
            return self._batched(op)
        if isinstance(op, tsr.CheckOp) and self.mask is not None:
            return self._check(op)
        if isinstance(op, tsr.ViewOp | tsr.Update) and (results := self._indexed(op)) is not None:
            return [results]
        if changes_shared and not isinstance(op, tsr.ShapeCastOp):
            return [self._joined(op)]
        if self.is_checked and isinstance(op, Operator) and op.may_fail():
            raise NoRule
        if self.mask is not None and (may_fail(op) or not isinstance(op, Operator | tsr.ConstantOp)):
            raise NoRule
        self._note_line(op)
        return super().rebuild(op)

    def _copied(self, op: Operation, replaced: dict[SSAValue, Val]) -> Sequence[Val]:
        """A custom rule need not be linear, so it must get each trip's cotangent and not their sum."""
        if any(isinstance(inner, CustomVjpOp) for part in (op, *closures_of(op)) for inner in part.walk()):
            raise NoRule
        return super()._copied(op, replaced)

    def _can_stack(self, op: Operation) -> bool:
        return False  # a loop over the lanes is what there was before

    def _operator(self, op: Operator) -> Sequence[Val]:
        if not is_small_product(op):
            return super()._operator(op)
        assert isinstance(op, tsr.ContractOp)
        factors = self.lanes(op.operands)
        loops = op.products(*factors).loops
        shape, axis = (self.size, *loops.values()), {letter: i for i, letter in enumerate(loops, 1)}
        a, b = (
            tsr.spread(x.value, [0] * x.batched + [axis[c] for c in term], shape) for x, term in zip(factors, op.terms)
        )
        return [(a * b).sum(range(1 + len(op.terms[2]), len(shape)))]

    # Indices

    def _line(self, value: SSAValue) -> Affine | None:
        return self.lines.get(value) if value in self.batched else Affine(tsr.extent(self.values[value]))

    def _note_line(self, op: Operation) -> None:
        if not isinstance(op, tsr.AddOp | tsr.SubOp | tsr.MulOp) or op.results[0].type != INDEX:
            return
        a, b = map(self._line, op.operands)
        if a is None or b is None or op.results[0] not in self.batched:
            return
        if not isinstance(op, tsr.MulOp):
            self.lines[op.results[0]] = a + b if isinstance(op, tsr.AddOp) else a - b
        elif not (a.steps and b.steps):
            self.lines[op.results[0]] = a * b.start if a.steps else b * a.start

    def _indexed(self, op: tsr.ViewOp | tsr.Update) -> Val | None:
        """None if `vmap`'s rule will do."""
        count = 1 if isinstance(op, tsr.ViewOp) else 2
        (x, *update), numbers = self.lanes(op.operands[:count]), op.operands[count:]
        is_shared = op.results[0] in self.shared
        if self.is_checked and not self._is_in_bounds(op):
            return self._where_active(op, x, update, numbers)
        if not is_shared and self.batched.isdisjoint(numbers):
            return None
        if None in (lines := [self._line(n) if n in self.batched else self.values[n] for n in numbers]):
            return self._scattered(op, x, update[0], self.lanes(numbers)) if is_shared else None
        index, shape = op.decode(lines) if isinstance(op, tsr.ViewOp) else (op.decode(lines), ())
        if any(isinstance(n, Affine) for n in (*shape, *(step for p in index for step in p.steps.values()))):
            raise NoRule
        has_lanes = x.batched if isinstance(op, tsr.ViewOp) else not is_shared

        def positions(lane: Affine, *i: Affine) -> list[Affine]:
            return [*[lane] * has_lanes, *(affine(p.start).at([lane]) + Affine(0, p.steps).at(i) for p in index)]

        if isinstance(op, tsr.ViewOp):
            return tsr.view(x.value, (self.size, *shape), positions)
        values = update[0].stacked(self.size)
        if not is_shared:
            return op.build(x.stacked(self.size), positions, values)
        if self.mask is not None and not op.combine:
            return op.build(x.value, positions, self._masked(values, tsr.view(x.value, values.shape, positions)))
        return op.build(x.value, positions, self._masked(values, 0))

    def _scattered(self, op: Operation, base: Lanes, update: Lanes, numbers: Sequence[Lanes]) -> Val:
        if not isinstance(op, tsr.AddAtOp):
            raise NoRule
        points = base.points(op.decode(numbers), self.size, update.shape)
        return tsr.scatter_add(base.value, self._masked(update.stacked(self.size), 0), *points)

    def _is_in_bounds(self, op: Operation) -> bool:
        """Whether that is so in every trip, whichever arm it takes."""
        linear = self.builder.linear
        if (found := addressed(self.builder, op)) is None:
            return False
        for position, n in zip(found[0], self.builder.wrap(op.operands[0]).static_shape):
            reach = span(self.builder, position, found[1])
            if n is None or not reach or linear.least(reach.low) < 0 or linear.most(reach.high.plus(ONE)) > n:
                return False
        return True

    def _where_active(self, op: Operator, x: Lanes, update: Sequence[Lanes], numbers: Sequence[SSAValue]) -> Val:
        """Lanes outside the arm go to position 0."""
        found = addressed(self.builder, op)
        if found is None or any(map(is_dynamic, (*op.operand_types, *op.result_types))) or 0 in x.shape:
            raise NoRule
        if sum(isinstance(p.start, Val) and not p.steps for p in found[0]) != len(numbers):
            raise NoRule
        indices = list(map(self._index, numbers))
        if op.results[0] in self.shared:
            return self._scattered(op, x, update[0], indices)
        if op.results[0] not in self.batched:
            return op(*(y.value for y in (x, *update, *indices)))
        if not isinstance(result := op.prototype.batch(self.size, x, *update, *indices), Val):
            raise NoRule
        return result

    def _index(self, number: SSAValue) -> Lanes:
        (n,) = self.lanes([number])
        return n if self.mask is None else n._replace(value=tsr.select(self._active(n), n.value, 0))

    def _active(self, x: Lanes) -> Val:
        assert self.mask is not None
        return self.mask if x.batched else self.mask.max()

    # Shared values

    def _masked(self, x: Val, otherwise: Val | float) -> Val:
        return x if self.mask is None else tsr.select(Lanes(self.mask, True).aligned(x.ndim - 1), x, otherwise)

    def _joined(self, op: Operation) -> Val:
        """What all lanes have to add to a shared value, or to join with it in some other way."""
        position = list(op.operands).index(self.shared[op.results[0]])
        total = self.values[op.operands[position]]
        if isinstance(op, tsr.ScatterAddOp):
            if self.is_checked:
                raise NoRule
            update, *points = (x.stacked(self.size) for x in self.lanes(op.operands[1:]))
            return tsr.scatter_add(total, self._masked(update, 0), *points)
        assert isinstance(op, tsr.Binary)
        terms = self.lanes(op.operands)[1 - position].stacked(self.size)
        reduction = _REDUCTIONS[type(op)]
        return op(total, tsr.reduce(reduction, self._masked(terms, reduction.identity(terms.dtype)), 0))

    # Branches and checks

    def _both_arms(self, op: IfOp) -> list[Val]:
        if not all(y in self.shared or (isinstance(y.type, TensorType) and not is_dynamic(y.type)) for y in op.results):
            raise NoRule
        condition, outer, arms = self.values[op.operands[0]], (self.mask, self.is_checked), []
        before = {self.shared[y]: self.values[self.shared[y]] for y in op.results if y in self.shared}
        for region, taken in zip(op.regions, (condition, ~condition)):
            self.mask, self.is_checked = taken if outer[0] is None else outer[0] & taken, outer[1]
            self.block(region.block)
            arms.append(self.lanes(yielded(region.block)))
            self.values.update({self.shared[y]: x.value for y, x in zip(op.results, arms[-1]) if y in self.shared})
        self.mask, self.is_checked = outer
        self.values.update(before)
        choice = Lanes(condition, True)
        return [
            b.value
            if y in self.shared
            else tsr.select(choice.aligned(len(a.shape)), a.stacked(self.size), b.stacked(self.size))
            for y, a, b in zip(op.results, *arms)
        ]

    def _check(self, op: tsr.CheckOp) -> list[Val]:
        self.is_checked = self.mask is not None
        if op.error == "index" and self._check_one_index(op):
            return []
        (holds, *values), mask = self.lanes(op.operands), self.mask
        self._check_lanes(op, holds if mask is None else Lanes(holds.stacked(self.size) | ~mask, True), *values)
        return []

    def _check_one_index(self, op: tsr.CheckOp) -> bool:
        """A bound on an index needs checking only in the lane that comes closest to it."""
        test, wrap, linear = op.operands[0].owner, self.builder.wrap, self.builder.linear
        if not isinstance(test, tsr.LtOp | tsr.LeOp) or test.operands[0].type != INDEX:
            return False
        if len(sides := [x for x in test.operands if x in self.batched]) != 1:
            return False
        (index,), is_upper = sides, test.operands[0] in self.batched
        bound = self.values[test.operands[is_upper]]
        offsets = [linear.of(wrap(x)).plus(linear.of(wrap(index)), -1) for x in op.operands[1:]]
        if any(offset.terms and x in self.batched for offset, x in zip(offsets, op.operands[1:])):
            return False

        def holds(n: Val) -> Val:
            return test(n, bound) if is_upper else test(bound, n)

        if self.mask is not None and not holds(self.builder.scalar(0)).known:
            return False
        if self.mask is None and (line := self.lines.get(index)) and isinstance(step := line.steps.get(0, 0), int):
            worst = self.builder.scalar(line.start)
            if step and (step > 0) == is_upper:  # the first lane that fails, or else the last
                room = (bound - worst if is_upper else worst - bound) - int(isinstance(test, tsr.LtOp))
                worst += tsr.minimum(tsr.maximum(room // abs(step) + 1, 0), self.size - 1) * step
        else:
            worst = self._index(index).value.max() if is_upper else self._index(index).value.min()
        values = [
            worst + offset.constant if x in self.batched else self.values[x]
            for offset, x in zip(offsets, op.operands[1:])
        ]
        self.copy(op, [holds(worst), *values])
        return True


_REDUCTIONS: dict[type[Operation], type[tsr.Reduction]] = {
    tsr.AddOp: tsr.SumOp,
    tsr.SubOp: tsr.SumOp,
    tsr.MaximumOp: tsr.MaxOp,
    tsr.OrOp: tsr.MaxOp,
    tsr.MinimumOp: tsr.MinOp,
    tsr.AndOp: tsr.MinOp,
}
