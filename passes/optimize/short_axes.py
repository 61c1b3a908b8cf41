"""Which axes of a function's tensors are unrolled into components, and which operations then work on those."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from xdsl.dialects import func
from xdsl.ir import Block, Operation, SSAValue
from xdsl.utils.disjoint_set import DisjointSet

from ...dialects import tensor as tsr
from ...dialects.core.types import TYPICAL_EXTENT, estimate, shape_of
from ...dialects.graph.control import yielded
from ...dialects.graph.loops import ForOp, Loop
from ...dialects.tensor.affine import DYNAMIC
from ...dialects.tensor.kernel import BlankOp, ContiguousOp

Axis: TypeAlias = tuple[SSAValue, int]
SHORT = range(2, 16)
SHORTEST_VECTOR_AXIS = 8
LEAST_WORK = 1 << 14
"""In elements, over all trips. Less is not worth more code."""
MOST_COMPONENTS = 64
MOST_ADDED_OPERATIONS = 3000


class _Obstacle(NamedTuple):
    """A tensor that an operation sums, slices or assembles along short axes, so that its loops cannot be made one."""

    value: SSAValue
    axes: list[int]
    work: int


class Unrolling:
    """Axes that operations pair with each other form a *family*, which is unrolled everywhere or nowhere."""

    def __init__(self, function: func.FuncOp) -> None:
        self.families = DisjointSet[Axis]()
        self.known: set[Axis] = set()
        self.chosen: set[Axis] = set()
        self.unrolled: set[Operation] = set()
        self.split: set[SSAValue] = set()
        """The tensors that are computed as components."""
        obstacles = [x for x in _obstacles(function) if x.work >= LEAST_WORK]
        if not any(_is_last(x.value, axis, ()) for x in obstacles for axis in x.axes):
            return
        self.ops = list(function.walk())
        for a, b in (pair for op in self.ops for pair in _pairs(op)):
            self.families.union(self.family(*a), self.family(*b))
        self.choose(sorted(obstacles, key=lambda x: -x.work))
        self.leading_apart, self.constants = _leading_apart(self.ops), _constants(self.ops)
        while self.chosen:
            self.mark(function.body.block)
            if not (losing := self.losing_families(obstacles)):
                return
            self.chosen -= losing
            self.unrolled, self.split = set(), set()

    def family(self, value: SSAValue, axis: int) -> Axis:
        if (value, axis) not in self.known:
            self.known.add((value, axis))
            self.families.add((value, axis))
        return self.families.find((value, axis))

    def axes(self, value: SSAValue) -> list[int]:
        """Those that its components lack. An extent of 1 goes too, or it would keep kernels from merging."""
        return [axis for axis, n in enumerate(shape_of(value)) if n == 1 or self.family(value, axis) in self.chosen]

    def choose(self, obstacles: Sequence[_Obstacle]) -> None:
        """From the last axis inwards, for as long as the code stays small."""
        refused = {self.family(*axis) for axis in list(self.known) if not _may_be_unrolled(*axis)}
        refused |= {self.family(*axis) for op in self.ops for axis in _addressed_freely(op)}
        results: list[SSAValue] = [y for op in self.ops if isinstance(op, tsr.Primitive) for y in op.results]
        members: dict[Axis, list[Axis]] = defaultdict(list)
        for y in results:
            for axis in range(len(shape_of(y))):
                members[self.family(y, axis)].append((y, axis))
        counts = dict.fromkeys(results, 1)
        while found := next(self.candidates(obstacles, refused), None):
            grown = dict(counts)
            for y, axis in members[found]:
                grown[y] *= estimate(shape_of(y)[axis])
            if max(grown.values()) <= MOST_COMPONENTS and sum(grown.values()) - len(grown) <= MOST_ADDED_OPERATIONS:
                counts = grown
                self.chosen.add(found)
            refused.add(found)

    def candidates(self, obstacles: Sequence[_Obstacle], refused: set[Axis]) -> Iterator[Axis]:
        """An obstacle's own axis, or a short one that is last once that is gone."""
        for value, axes, _ in obstacles:
            gone = self.axes(value)
            for axis in range(len(shape_of(value))) if set(axes) & set(gone) else axes:
                if self.family(value, axis) not in refused and _is_last(value, axis, gone):
                    yield self.family(value, axis)

    def losing_families(self, obstacles: Sequence[_Obstacle]) -> set[Axis]:
        """Those for which stacking components, or running along their short rows, is more work than they save."""
        balance = dict.fromkeys(self.chosen, 0)
        stacked = [(x, -_work(x)) for x in self.split if self.is_needed_whole(x) or self.keeps_short_rows(x)]
        for value, work in [*((x.value, x.work) for x in obstacles), *stacked]:
            for family in self.chosen.intersection(self.family(value, axis) for axis in self.axes(value)):
                balance[family] += work
        return {family for family, gain in balance.items() if gain < 0}

    def keeps_short_rows(self, value: SSAValue) -> bool:
        return len(shape := shape_of(value)) - 1 not in self.axes(value) and bool(shape) and shape[-1] in SHORT

    def mark(self, block: Block) -> None:
        for op in block.ops:
            if self.works_on_components(op) and (op in self.constants or _is_heavy(op)):
                self.unrolled.add(op)
                self.split.add(op.results[0])
            elif isinstance(op, ForOp) and not op.resizing:
                # A carried tensor that each trip computes afresh can also be stacked on each trip, if need be.
                for argument, following, result in zip(op.carried(op.body), yielded(op.body), op.results):
                    is_fresh = isinstance(following.owner, tsr.Elementwise) and following.owner.parent is op.body
                    if is_fresh and self.axes(result):
                        self.split.update((argument, result))
                self.mark(op.body)
                rows = zip(op.rows, op.stacks)
                self.split.update(y for row, y in rows if row in self.split and self.has_rows_like(y, row))
            else:
                for region in op.regions:
                    self.mark(region.block)

    def has_rows_like(self, stack: SSAValue, row: SSAValue) -> bool:
        return bool(axes := self.axes(row)) and self.axes(stack) == [axis + 1 for axis in axes]

    def works_on_components(self, op: Operation) -> bool:
        match op:
            case tsr.Elementwise() | tsr.GatherOp():
                is_wanted = op in self.leading_apart or not self.split.isdisjoint(op.operands)
                return is_wanted and bool(self.axes(op.results[0])) and _agree_in_type(op)
            case tsr.Reduction():
                return bool(self.axes(op.operands[0]))
            case ContiguousOp():  # of a tape, which need not be put together only to be read by components again
                return op.operands[0] in self.split and _is_stack(op.operands[0])
            case tsr.ViewOp():
                return op.operands[0] in self.split and self.stays_in_components(op, op.operands[0], op.results[0])
            case tsr.Update():
                base, update = op.operands[:2]
                count = math.prod(shape_of(base)[axis] or 0 for axis in self.axes(base))
                is_free = base in self.split or _is_fresh(base)
                is_large = estimate(*shape_of(update)) * count >= estimate(*shape_of(base))
                return (is_free or is_large) and count > 1 and self.stays_in_components(op, base, update)
        return False

    def stays_in_components(self, op: tsr.Indexed, indexed: SSAValue, points: SSAValue) -> bool:
        """Whether each component of the points lies in one component of the indexed tensor."""
        fixed, moving = set(self.axes(points)), op.moving_dims
        return all(DYNAMIC not in op.index[axis] and fixed.issuperset(moving[axis]) for axis in self.axes(indexed))

    def is_needed_whole(self, value: SSAValue) -> bool:
        return not self.axes(value) or not all(self.takes_components(use.operation, use.index) for use in value.uses)

    def takes_components(self, op: Operation, operand: int) -> bool:
        if isinstance(op, ForOp):
            return operand >= op.bounds and op.results[operand - op.bounds] in self.split
        if isinstance(loop := op.parent_op(), ForOp) and op.next_op is None:
            return loop.results[operand] in self.split
        return op in self.unrolled and not (isinstance(op, tsr.GatherOp) and operand == 0)


def _leading_apart(ops: Sequence[Operation]) -> set[Operation]:
    """Those that may take a tensor apart, and the element-wise ones that lead there."""
    found: set[Operation] = set()
    for op in reversed(ops):
        if isinstance(op, tsr.Elementwise | tsr.GatherOp):
            found.update([op] if any(use.operation in found for use in op.results[0].uses) else [])
        elif isinstance(op, tsr.Reduction | tsr.Indexed) or (op.next_op is None and isinstance(op.parent_op(), ForOp)):
            found.add(op)
    return found


def _constants(ops: Sequence[Operation]) -> set[Operation | Block]:
    """Those that depend on no argument, such as the masks of a Jacobian's rows. Their components fold away."""
    found: set[Operation | Block] = set()
    for op in ops:
        if isinstance(op, tsr.ConstantOp | tsr.Primitive) and all(x.owner in found for x in op.operands):
            found.add(op)
    return found


def _is_heavy(op: Operation) -> bool:
    walked = op.operands[0] if isinstance(op, tsr.Reduction) else op.results[0]
    return 8 * _trips(op) * estimate(*shape_of(walked)) >= LEAST_WORK


def _is_stack(value: SSAValue) -> bool:
    return _is_stack(op.operands[0]) if isinstance(op := value.owner, tsr.ViewOp) else isinstance(op, ForOp)


def _is_fresh(base: SSAValue) -> bool:
    return isinstance(base.owner, BlankOp) or (isinstance(base.owner, tsr.ViewOp) and not base.owner.index)


def _agree_in_type(op: Operation) -> bool:
    """Whether no operand has a `?` where the result has 1."""
    shapes = [shape_of(x) for x in op.operands[isinstance(op, tsr.GatherOp) :]]
    return all((m == 1) == (n == 1) for shape in shapes for m, n in zip(shape, shape_of(op.results[0])))


def _may_be_unrolled(value: SSAValue, axis: int) -> bool:
    return shape_of(value)[axis] in range(1, SHORT.stop)


def _is_last(value: SSAValue, axis: int, gone: Iterable[int]) -> bool:
    """Whether vectors would run along this short axis, though a much longer one lies before it."""
    *before, last = [(a, n) for a, n in enumerate(shape_of(value)) if n != 1 and a not in gone] or [(-1, 0)]
    extents, n = [estimate(n) for _, n in before] or [0], estimate(last[1])
    leaves_shorter_rows = extents[-1] < n and extents[-1] * n > MOST_COMPONENTS
    return (
        last[0] == axis
        and n in SHORT
        and max(extents) >= max(SHORTEST_VECTOR_AXIS, 2.5 * n)
        and not leaves_shorter_rows
    )


def _trips(place: Operation | Block) -> int:
    """About how often it runs."""
    if (outer := place.parent_op()) is None:
        return 1
    return _trips(outer) * ((outer.trips or TYPICAL_EXTENT) if isinstance(outer, Loop) else 1)


def _work(value: SSAValue) -> int:
    return _trips(value.owner) * estimate(*shape_of(value))


def _obstacles(function: func.FuncOp) -> Iterator[_Obstacle]:
    for op in function.walk():
        if isinstance(op, tsr.Reduction):
            walked = value = op.operands[0]
            kept = [axis for axis in op.kept(len(shape_of(value))) if estimate(shape_of(value)[axis]) > 1]
            axes = list(op.axes) if kept and min(op.axes, default=0) > kept[0] else []
        elif isinstance(op, tsr.Indexed):
            value, walked = op.operands[0], op.operands[1] if isinstance(op, tsr.Update) else op.results[0]
            covered = [math.prod(estimate(shape_of(walked)[dim]) for dim in dims) for dims in op.moving_dims]
            axes = [axis for axis, n in enumerate(shape_of(value)) if covered[axis] < estimate(n)]
            if estimate(*shape_of(walked)) < SHORTEST_VECTOR_AXIS or any(shape_of(value)[a] not in SHORT for a in axes):
                continue
        else:
            continue
        if short := [axis for axis in axes if shape_of(value)[axis] in SHORT]:
            yield _Obstacle(value, short, _trips(op) * max(estimate(*shape_of(x)) for x in (value, walked)))


def _pairs(op: Operation) -> Iterator[tuple[Axis, Axis]]:
    """The axes that must be unrolled together."""

    def alike(a: SSAValue, b: SSAValue, offset: int = 0) -> Iterator[tuple[Axis, Axis]]:
        return (((a, axis), (b, axis + offset)) for axis in range(len(shape_of(a))))

    match op:
        case tsr.Elementwise() | tsr.GatherOp() | ContiguousOp():
            for x in op.operands[isinstance(op, tsr.GatherOp) :]:
                yield from alike(x, op.results[0])
        case tsr.Reduction():
            (x,) = op.operands
            yield from (((x, axis), (op.results[0], i)) for i, axis in enumerate(op.kept(len(shape_of(x)))))
        case tsr.Indexed():
            x, points = op.operands[0], op.operands[1] if isinstance(op, tsr.Update) else op.results[0]
            for axis, dims in enumerate(op.moving_dims):
                if shape_of(x)[axis] in SHORT and len(dims) == 1:
                    yield (x, axis), (points, dims[0])
            yield from alike(x, op.results[0]) if isinstance(op, tsr.Update) else ()
        case ForOp():
            for *values, result in zip(op.initial, op.carried(op.body), yielded(op.body), op.results):
                yield from (pair for x in values for pair in alike(x, result))
            for row, stack in zip(op.rows, op.stacks):
                yield from alike(row, stack, 1)


def _addressed_freely(op: Operation) -> Iterator[Axis]:
    """The axes of an update that say at run time which element is meant, or that form a window."""
    for axis, (row, dims) in enumerate(zip(op.index, op.moving_dims)) if isinstance(op, tsr.Update) else ():
        if DYNAMIC in row:
            yield op.operands[0], axis
        if len(dims) > 1:
            yield from ((op.operands[1], dim) for dim in dims)
