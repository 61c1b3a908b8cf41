"""Short last axes are unrolled: an N x 3 tensor becomes three *components* of N elements, and vectors run along N.

Slices, concatenations and sums along such an axis then only choose among components, so that everything done for one
item of a batch fuses into one kernel. What comes from memory is read with a stride, and what must go there is stacked.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import TypeAlias

from xdsl.dialects import func
from xdsl.ir import Operation, SSAValue

from ...dialects import tensor as tsr
from ...dialects.core.builder import Builder
from ...dialects.core.types import shape_of
from ...dialects.core.value import Extent, Val
from ...dialects.graph.control import yielded
from ...dialects.graph.loops import ForOp
from ...dialects.tensor.affine import Affine, Index, compose
from ...dialects.tensor.kernel import BlankOp, ContiguousOp
from ..rewriting.dead_code import eliminate
from ..rewriting.rebuild import Rebuilder
from .short_axes import Unrolling

Key: TypeAlias = Mapping[int, int]
"""Names a component, by its position on each unrolled axis."""


def unroll_short_axes(function: func.FuncOp) -> None:
    if (unrolling := Unrolling(function)).chosen:
        _Unroller(unrolling).function(function)
        eliminate(function)


def _point(rank: int, key: Key) -> Index:
    """The index into a tensor of each element of one component."""
    dims = itertools.count()
    return tuple(Affine(key[axis]) if axis in key else Affine(0, {next(dims): 1}) for axis in range(rank))


def _remaining(items: Sequence[Extent], key: Key) -> list[Extent]:
    return [item for axis, item in enumerate(items) if axis not in key]


class _Unroller(Rebuilder):
    def __init__(self, unrolling: Unrolling) -> None:
        super().__init__(Builder())
        self.unrolling = unrolling
        self.components: dict[SSAValue, dict[tuple[int, ...], Val]] = {}

    def keys(self, value: SSAValue) -> list[Key]:
        axes, shape = self.unrolling.axes(value), shape_of(value)
        return [dict(zip(axes, at)) for at in itertools.product(*(range(shape[axis] or 0) for axis in axes))]

    def component(self, value: SSAValue, key: Key) -> Val:
        if value in self.components:
            return self.components[value][tuple(key[axis] for axis in sorted(key))]
        whole = self.values[value]
        if not whole.ndim:
            return whole
        shape = _remaining(whole.shape, key)
        if whole.made_by(BlankOp):
            return self.builder.full(shape, 0, whole.dtype)
        if (view := whole.made_by(tsr.ViewOp)) and view[1][0].made_by(tsr.IotaOp) and len(view[1]) == 1:
            (position,) = compose(view[0].decode([])[0], _point(whole.ndim, key))
            if not position.steps:
                return self.builder.full(shape, position.start, whole.dtype)
        if whole.made_by(tsr.IotaOp) and key:
            return self.builder.constant(key[0], whole.dtype)
        return tsr.view(whole, shape, lambda *_: _point(whole.ndim, key))

    def define(self, value: SSAValue, parts: Sequence[Val]) -> Val:
        """Notes the components. Gives the whole tensor if anything needs it, and otherwise any value."""
        keys, shape = self.keys(value), shape_of(value)
        self.components[value] = {tuple(key.values()): part for key, part in zip(keys, parts, strict=True)}
        if not self.unrolling.is_needed_whole(value):
            return parts[0]
        axes, rest = list(keys[0]), [axis for axis in range(len(shape)) if axis not in keys[0]]
        stacked = tsr.StackOp.of()(*parts) if len(parts) > 1 else parts[0]
        stacked = tsr.reshape(stacked, [*parts[0].shape, *(shape[axis] or 0 for axis in axes)])
        return tsr.transpose(stacked, [(rest + axes).index(axis) for axis in range(len(shape))])

    def rebuild(self, op: Operation) -> Sequence[Val]:
        if isinstance(op, ForOp):
            return self.counted_loop(op)
        if op not in self.unrolling.unrolled:
            return super().rebuild(op)
        (result,) = op.results
        parts = self.updated(op) if isinstance(op, tsr.Update) else [self.part(op, key) for key in self.keys(result)]
        return [self.define(result, parts)]

    def part(self, op: Operation, key: Key) -> Val:
        x = op.operands[0]
        match op:
            case tsr.ViewOp():
                index, shape = op.decode([self.values[n] for n in op.operands[1:]])
                source, rest = self.located(x, compose(index, _point(len(shape), key)))
                return tsr.view(self.component(x, source), _remaining(shape, key), lambda *_: rest)
            case tsr.Reduction():
                kept = op.kept(len(shape_of(x)))
                terms = [k for k in self.keys(x) if all(k[kept[axis]] == at for axis, at in key.items())]
                total = reduce(op.combine.of(), (self.component(x, term) for term in terms))
                rest = _remaining(range(len(shape_of(x))), terms[0])
                return tsr.reduce(type(op), total, [i for i, axis in enumerate(rest) if axis not in kept])
            case tsr.GatherOp():
                table, rank, count = self.values[x], len(shape_of(op.operands[1])), len(op.operands) - 1
                column = {axis - rank + count: at for axis, at in key.items() if axis >= rank}
                table = tsr.view(table, _remaining(table.shape, column), lambda *_: _point(table.ndim, column))
                return op(table, *(self.component(i, {a: key[a] for a in key if a < rank}) for i in op.operands[1:]))
        assert isinstance(op, tsr.Elementwise | ContiguousOp)
        return op(*(self.component(y, key if shape_of(y) else {}) for y in op.operands))

    def located(self, value: SSAValue, index: Index) -> tuple[Key, list[Affine]]:
        """The component that an index stays in, and the index into that."""
        key = {axis: index[axis].start for axis in self.unrolling.axes(value)}
        return key, [position for axis, position in enumerate(index) if axis not in key]

    def updated(self, op: tsr.Update) -> list[Val]:
        base, update, *numbers = op.operands
        index = op.decode([self.values[n] for n in numbers])
        parts = {tuple(key.values()): self.component(base, key) for key in self.keys(base)}
        for key in self.keys(update):
            target, rest = self.located(base, compose(index, _point(len(shape_of(update)), key)))
            name = tuple(target.values())
            parts[name] = op.build(parts[name], lambda *_, rest=rest: rest, self.component(update, key))
        return list(parts.values())

    def counted_loop(self, op: ForOp) -> Sequence[Val]:
        """It carries and stacks components, where the body computes them."""

        def sent(values: Sequence[SSAValue], receivers: Sequence[SSAValue]) -> Iterator[Val]:
            for x, receiver in zip(values, receivers):
                is_split = receiver in self.unrolling.split
                yield from [self.component(x, key) for key in self.keys(x)] if is_split else [self.values[x]]

        def received(values: Sequence[SSAValue], flat: Sequence[Val]) -> Iterator[Val]:
            remaining = iter(flat)
            for x in values:
                count = len(self.keys(x)) if x in self.unrolling.split else 0
                yield self.define(x, list(itertools.islice(remaining, count))) if count else next(remaining)

        def body(i: Val, *carried: Val) -> list[Val]:
            self.block(op.body, [i, *received(op.carried(op.body), carried)])
            return list(sent(yielded(op.body), op.results))

        if self.unrolling.split.isdisjoint(op.results):
            return super().rebuild(op)
        start, stop = (self.values[x] for x in op.operands[:2])
        return list(received(op.results, self.builder.for_(start, stop, body, list(sent(op.initial, op.results)))))
