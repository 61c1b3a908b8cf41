"""`graph.scan` as a `graph.while` that counts from 0 and updates its stacked results in place."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Block, Region

from ...dialects import tensor as tsr
from ...dialects.core.builder import Builder
from ...dialects.core.types import tensor_type
from ...dialects.core.value import Extent, Shape, Val
from ...dialects.graph.control import WhileOp
from ...dialects.graph.loops import INDEX


def scan_as_while(
    builder: Builder,
    body: Callable[[Sequence[Val]], Sequence[Val]],
    initial: Sequence[Val],
    xs: Sequence[Val],
    length: Extent,
    reverse: bool,
) -> list[Val]:
    """`body` goes from the carried values and slices to the same. Gives the last carried values, then the stacks."""
    tsr.require(length >= 0, "the length {} is negative", length)
    for x in xs:
        tsr.require(tsr.equal(x.shape[0], length), "cannot scan {} steps over the shape {}", length, x.shape)
    first = [builder.scalar(0), *initial]
    shapes = [value.shape if isinstance(value.type, TensorType) else None for value in initial]
    step = Block(arg_types=[value.type for value in first])
    with builder.inside(step) as (i, *carried):
        position = length - 1 - i if reverse else i
        results = body([*_pinned(carried, shapes), *(tsr.pick(x, 0, position) for x in xs)])
        following, ys = [i + 1, *_pinned(results[: len(initial)], shapes)], results[len(initial) :]
        inner_shapes = [y.shape for y in ys]

    # Only now are the slices' shapes known, so the body is finished in a second visit.
    for y, inner_shape in zip(ys, inner_shapes):
        outer_shape = [_hoisted(n, step) for n in inner_shape]
        known = [0 if n is None else n for n in outer_shape]
        zeros, invariant = builder.full([length, *known], 0, y.dtype), None not in outer_shape
        shapes.append(zeros.shape if invariant else None)
        type = zeros.type if invariant else tensor_type((zeros.static_shape[0], *y.static_shape), y.dtype)
        first.append(builder.coerce(zeros, type))
        with builder.inside(step):
            stack, shape = builder.argument(type), (length, *(known if invariant else inner_shape))
            if not invariant:
                stack = _sized_on_first_trip(i, stack, shape)
            stack, update = tsr.with_shape(stack, shape), tsr.with_shape(y, shape[1:])
            following.append(tsr.set_at(stack, lambda *j: (position, *j), update))

    types = [value.type for value in first]
    test = Block(arg_types=[INDEX, *types[1:]])
    with builder.inside(step):
        builder.yield_(following, types)
    with builder.inside(test) as (i, *_):
        builder.yield_([i < length])
    loop = WhileOp.create(operands=[x.ssa for x in first], result_types=types, regions=[Region(test), Region(step)])
    return _pinned(builder.insert(loop)[1:], shapes)


def _pinned(values: Sequence[Val], shapes: Sequence[Shape | None]) -> list[Val]:
    return [x if shape is None else tsr.with_shape(x, shape) for x, shape in zip(values, shapes, strict=True)]


def _sized_on_first_trip(trip: Val, stack: Val, shape: Shape) -> Val:
    builder = trip.builder
    return builder.if_(tsr.eq(trip, 0), lambda: [builder.full(shape, 0, stack.dtype)], lambda: [stack])[0]


def _hoisted(n: Extent, loop: Block) -> Extent | None:
    """An extent computed again before the loop, if it is plain arithmetic on what is known there."""
    if isinstance(n, int) or loop not in (n.ssa.owner, n.ssa.owner.parent):
        return n
    if n.known is not None:
        return n.builder.constant(n.known)
    if not (made := n.made_by(tsr.Elementwise) or n.made_by(tsr.DimOp)):
        return None
    op, operands = made
    hoisted = [None if x.ndim and loop in (x.ssa.owner, x.ssa.owner.parent) else _hoisted(x, loop) for x in operands]
    return None if None in hoisted else op(*hoisted)  # pyright: ignore[reportArgumentType]
