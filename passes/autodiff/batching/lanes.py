"""Values that differ from lane to lane, and the loop over lanes that serves whatever has no better rule."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from xdsl.ir import Attribute, Block, Region

from ....dialects import tensor as tsr
from ....dialects.core.builder import Builder
from ....dialects.core.types import I64, tensor_type
from ....dialects.core.value import Extent, Shape, Val
from ....dialects.graph.control import WhileOp
from ....dialects.graph.loops import stacked_type


class NoRule(Exception):
    """The operation has to run lane by lane. This never leaves the pass."""


class Lanes(NamedTuple):
    """A value of every lane: one that they share, or else one of each along a leading axis."""

    value: Val
    batched: bool

    @property
    def shape(self) -> Shape:
        """That of one lane."""
        return self.value.shape[self.batched :]

    def stacked(self, size: Extent) -> Val:
        return self.value if self.batched else tsr.broadcast(self.value, (size, *self.shape))

    def aligned(self, rank: int) -> Val:
        """Ready to broadcast against a batch of lanes of this rank."""
        return tsr.expand_dims(self.value, range(1, 1 + rank - len(self.shape))) if self.batched else self.value

    def at(self, lane: Val) -> Val:
        return tsr.pick(self.value, 0, lane) if self.batched else self.value


def batch_type(type: Attribute, size: Extent) -> Attribute:
    return stacked_type(type, size if isinstance(size, int) else None)


def with_size(x: Val, size: Extent) -> Val:
    return tsr.with_shape(x, (size, *x.shape[1:]))


def lane_by_lane(
    builder: Builder, size: Extent, types: Sequence[Attribute], body: Callable[[Val], Sequence[Val]]
) -> list[Val]:
    """Stacks `body(lane)`, which gives tensors of these types, over all lanes."""
    carried = [tensor_type((), I64), *(batch_type(type, size) for type in types)]
    test, step = Block(arg_types=carried), Block(arg_types=carried)
    with builder.inside(test) as (lane, *_):
        builder.yield_([lane < size])
    shapes: list[list[Extent | None]] = []
    with builder.inside(step) as (lane, *stacks):
        for i, (y, type) in enumerate(zip(body(lane), types, strict=True)):
            y, stack = builder.refine(y, type), stacks[i]
            shapes.append([n if isinstance(n, int) or not step.is_ancestor(n.ssa.owner) else None for n in y.shape])
            if None in shapes[i]:
                stack = _sized_by_first_lane(stack, size, lane, y)
            y = tsr.with_shape(y, stack.shape[1:]) if None in shapes[i] else y
            stacks[i] = tsr.set_at(stack, lambda *index, lane=lane: (lane, *index), y)
        builder.yield_([lane + 1, *stacks], carried)
    empty = [builder.full([size, *(0 if n is None else n for n in s)], 0, x.dtype) for s, x in zip(shapes, stacks)]
    operands = [builder.coerce(x, type).ssa for x, type in zip([builder.scalar(0), *empty], carried)]
    loop = WhileOp.create(operands=operands, result_types=carried, regions=[Region(test), Region(step)])
    return [
        tsr.with_shape(x, [size, *(own if n is None else n for n, own in zip(shape, x.shape[1:]))])
        for x, shape in zip(builder.insert(loop)[1:], shapes)
    ]


def _sized_by_first_lane(stack: Val, size: Extent, lane: Val, y: Val) -> Val:
    builder = stack.builder
    return builder.if_(tsr.eq(lane, 0), lambda: [builder.full([size, *y.shape], 0, y.dtype)], lambda: [stack])[0]
