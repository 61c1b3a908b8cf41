"""Whether raising a loop pays, and how many trips to run at once. Times are in about as many cycles."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Block, Operation, SSAValue

from ...dialects import tensor as tsr
from ...dialects.core.access import COSTLY, Access, access_of
from ...dialects.core.builder import Builder, hoisted
from ...dialects.core.operators import Operator
from ...dialects.core.types import TYPICAL_EXTENT, estimate, is_dynamic, is_float_tensor, layout_of
from ...dialects.core.value import Extent, Val
from ...dialects.graph.control import IfOp
from ...dialects.graph.loops import ForOp, Loop
from .plan import Plan
from .slices import inputs, statements

VECTOR = 4
CALL, DYNAMIC_CALL, GATHER, SCATTER, STACKING = 40, 400, 8, 8, 3
LEAST_GAIN = 1.5
MANY_TRIPS = 4096
SMALL = 16
"""A loop keeps a tensor of so many elements in registers, and calls a kernel for a larger one."""
CACHED = 2**15
"""The elements of a strip's widest value, and of what its inner loops save."""
FEWEST_POINTS, MOST_SAVED = 256, 2**22
FEWEST_IN_A_LOOP, MOST_POINTS_IN_A_LOOP = 64, 512
MOST_GUARDED = 2048
"""All lanes do the work of an arm, and nothing tells how few trips would have. So it must not be much."""


def volume(value: SSAValue) -> int:
    return estimate(*layout_of(value.type)[0]) if isinstance(value.type, TensorType) else 1


def typical_trips(builder: Builder, loop: Operation, is_repeated: bool = True) -> float:
    """Half way between the fewest and the most, where those are known."""
    if not isinstance(loop, ForOp):
        return TYPICAL_EXTENT
    start, stop = (builder.linear.of(builder.wrap(x)) for x in loop.deciding)
    fewest, most = builder.linear.least(count := stop.plus(start, -1)), builder.linear.most(count)
    if math.isfinite(most):
        return (max(fewest, 0) + max(most, 0)) / 2
    # A loop that data bound, inside another, is often tiny: think of the rows of a sparse matrix.
    return MANY_TRIPS if math.isfinite(fewest) or not is_repeated else TYPICAL_EXTENT


@dataclass
class Estimate:
    """For one trip."""

    builder: Builder
    plan: Plan
    looped: float = 0
    raised: float = 0
    costly: float = 0
    """The part of that in functions such as `exp`."""
    guarded: float = 0
    """The work in arms on which lanes may disagree."""
    calls: float = 1
    """Of kernels, which all lanes share."""
    saved: float = 0
    """The elements that a gradient keeps of inner loops."""
    has_loops: bool = False
    temporaries: list[SSAValue] = field(default_factory=list)
    """The values that may need memory in each lane."""

    def __post_init__(self) -> None:
        plan = self.plan
        sources = [x for x in plan.body.args if x not in plan.versions]
        self._by_lane = _by_lane(plan.body, sources) - plan.versions.keys()
        self._add((op for op in statements(plan.body) if op in plan.rest or op in plan.ahead), 1, 1)
        self.raised += STACKING * sum(map(volume, (*plan.stacked, *plan.prepared)))
        self.temporaries += (*plan.stacked, *plan.loop.rows)
        self.calls += 2 * len(plan.searches)

    def _add(self, ops: Iterable[Operation], repeats: float, share: float) -> None:
        """A loop would run them in only a `share` of its trips."""
        for op in ops:
            if op.regions:
                self.has_loops |= isinstance(op, Loop)
                trips = typical_trips(self.builder, op) if isinstance(op, Loop) else 1
                is_masked = isinstance(op, IfOp) and op.operands[0] in self._by_lane
                for region in op.regions:
                    self._add(statements(region.block), repeats * trips, share / 2 if is_masked else share)
            elif isinstance(op, Operator):
                self._operator(op, repeats, share)

    def _operator(self, op: Operator, repeats: float, share: float) -> None:
        access, result = access_of(op), op.results[0]
        is_update = access is Access.UPDATE
        points = volume(op.operands[1]) if is_update else max(map(volume, op.results))
        if isinstance(op, tsr.Reduction | tsr.ContractOp):
            points = max(*map(volume, op.operands), _products(op))
        work = points * max(1, min(op.cost, 2 * COSTLY) if math.isfinite(op.cost) else 1)
        # The adjoint of a read is an update.
        is_kernel = isinstance(op, tsr.Indexed) or result in self.plan.versions or not math.isfinite(op.cost)
        self.looped += repeats * share * (work if points <= SMALL else work / VECTOR + CALL * is_kernel)
        self.calls += repeats * is_kernel
        if share < 1 and not isinstance(op, tsr.ViewOp):
            self.guarded += repeats * work
        if result not in self._by_lane and result not in self.plan.versions:
            return
        is_shared_product = isinstance(op, tsr.ContractOp) and not self._by_lane.issuperset(op.operands)
        self.raised += repeats * work / (4 * VECTOR if is_shared_product else VECTOR)
        self.costly += repeats * work / VECTOR * (COSTLY <= op.cost < math.inf and op.pointwise)
        if isinstance(op, tsr.Indexed) and not all(map(self._is_linear, op.operands[1 + is_update :])):
            self.raised += repeats * points * (SCATTER if is_update else GATHER)
        if result in self._by_lane and not _is_virtual(op):
            self.temporaries += op.results
        if repeats > 1 and not op.linear:
            self.saved += repeats * sum(volume(x) for x in op.operands if self._is_saved(x))

    def _is_linear(self, index: SSAValue) -> bool:
        terms = self.builder.linear.of(self.builder.wrap(index)).terms
        return all(x.ssa is self.plan.body.args[0] or x.ssa not in self._by_lane for x in terms)

    def _is_saved(self, x: SSAValue) -> bool:
        block = x.owner if isinstance(x.owner, Block) else x.owner.parent
        is_inner = block is not self.plan.body and not isinstance(x.owner, tsr.ViewOp)
        return is_inner and x in self._by_lane and is_float_tensor(x.type)

    @property
    def widest(self) -> int:
        return max([1, *map(volume, self.temporaries)])

    def most_lanes(self) -> int:
        fitting = int(CACHED // (self.widest + self.saved))
        needed = min(FEWEST_POINTS // self.widest, int(MOST_SAVED // (self.saved + 1)))
        limit = max(FEWEST_IN_A_LOOP, MOST_POINTS_IN_A_LOOP // self.widest) if self.has_loops else fitting
        return max(min(fitting, limit), needed)

    def may_waste_much(self) -> bool:
        return self.guarded > MOST_GUARDED

    def pays(self, is_repeated: bool) -> bool:
        """`is_repeated` says that the loop stands in another."""
        lanes = min(typical_trips(self.builder, self.plan.loop, is_repeated), self.most_lanes())
        if self.plan.recurrent and not self.costly:  # cheap work hides in the time that a recurrence waits
            return False
        call = DYNAMIC_CALL if self.plan.loop.trips is None and not self.has_loops else CALL
        return lanes >= VECTOR and self.looped > self.raised + LEAST_GAIN * call * self.calls / lanes

    def strip_width(self, trips: Extent) -> Extent | None:
        """None if all trips can run at once, which takes no more memory than the arrays that they walk through."""
        if any(is_dynamic(x.type) for x in self.temporaries):
            return self._run_time_width()
        most, is_flat = self.most_lanes(), not self.has_loops and not self.plan.recurrent
        walked = [op.operands[0] for op in self.plan.rest if isinstance(op, tsr.Indexed) and self._walks(op)]
        if isinstance(trips, Val):
            return None if is_flat and walked and self.widest == 1 else most
        if trips <= 2 * most or (is_flat and trips * self.widest <= max(map(volume, walked), default=0)):
            return None
        # With a divisor, no shorter strip at the end needs code of its own.
        divisors = [n for n in range(most // 3 + 1, 2 * most) if trips % n == 0 and (n > 64 or n % VECTOR == 0)]
        return min(divisors, key=lambda n: abs(math.log(n / most)), default=most - most % VECTOR)

    def _walks(self, op: tsr.Indexed) -> bool:
        numbers = op.operands[1 if isinstance(op, tsr.ViewOp) else 2 :]
        return any(x in self._by_lane and self._is_linear(x) for x in numbers)

    def _run_time_width(self) -> Extent:
        widest: Extent = self.widest
        for x in self.temporaries:
            if is_dynamic(x.type) and isinstance(x.owner, Operator):
                extents = [hoisted(n, self.plan.body) for n in self.builder.wrap(x).shape]
                known = [n for n in extents if n is not None]
                if len(known) < len(extents):
                    return 1
                widest = tsr.larger(widest, tsr.product(known))
        return tsr.larger(CACHED // widest, 1)

    def is_better_recomputed(self) -> bool:
        """Whether a gradient should run each strip again, so that what it needs of it is still in the cache.

        Not if a strip reads a shared array, all of which it would have to keep; nor if most work is only a search;
        nor if it is costly functions, and there is room for their values.
        """
        reads = (touch for lineage in self.plan.shared.values() for touch in lineage.touches)
        if self.plan.recurrent or self.plan.searches or any(isinstance(x.op, tsr.ViewOp) for x in reads):
            return False
        kept = typical_trips(self.builder, self.plan.loop) * (self.widest + self.saved)
        if 2 * self.costly > self.raised and self.plan.loop.trips is not None and kept <= MOST_SAVED:
            return False
        active = set(self.plan.following(self.plan.shared)).union(self.plan.loop.rows)
        for op in reversed(list(self.plan.body.walk())):
            is_inner_end = op.next_op is None and op.parent is not self.plan.body
            if is_inner_end or (not isinstance(op, tsr.Flat) and not active.isdisjoint(op.results)):
                active.update(x for x in op.operands if is_float_tensor(x.type))
        return 4 * max((volume(x) for x in self.temporaries if x in active), default=0) > self.widest


def _by_lane(block: Block, sources: Iterable[SSAValue]) -> set[SSAValue]:
    """What differs between lanes, which the counters of inner loops do not."""
    found = set(sources)
    for op in block.ops:
        if not isinstance(op, tsr.DimOp) and not found.isdisjoint(inputs(op)):
            found.update(op.results)
            for inner in (region.block for region in op.regions):
                carried = op.carried(inner) if isinstance(op, Loop) else inner.args
                found = _by_lane(inner, found.union(x for x in carried if is_float_tensor(x.type)))
    return found


def _products(op: Operation) -> int:
    if not isinstance(op, tsr.ContractOp):
        return 0
    extents = {c: n for term, x in zip(op.terms, op.operands) for c, n in zip(term, layout_of(x.type)[0])}
    return estimate(*extents.values())


def _is_virtual(op: Operation) -> bool:
    """Whether neither it nor its cotangent is ever stored: a view, or the terms of a sum of products of views."""
    product = op.operands[0].owner if isinstance(op, tsr.NegOp) else op
    if isinstance(product, tsr.MulOp) and all(isinstance(x.owner, tsr.ViewOp) for x in product.operands):
        return all(isinstance(use.operation, tsr.SumOp | tsr.NegOp) for use in op.results[0].uses)
    return isinstance(op, tsr.ViewOp)
