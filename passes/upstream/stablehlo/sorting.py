"""`sort` with any comparator, and `top_k`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import cast

from xdsl.ir import Block, Operation, OpResult, SSAValue

from ....dialects import tensor as tsr
from ....dialects.core.elements import is_floating
from ....dialects.core.types import I32, I64
from ....dialects.core.value import Val
from ....dialects.graph.gathering import along_axis
from ....dialects.graph.sorting import ArgsortOp, TopkOp
from ....dialects.syntax.verbatim import word
from ..site import Site, means
from .elementwise import rank_among_equals
from .reductions import step_of
from .shapes import static_shape


def _bitonic_masks(n: int) -> list[int]:
    """In each round of the network, the position `i` is compared with `i ^ mask`, and the lower gets the lesser."""
    return [
        mask for k in range((n - 1).bit_length()) for mask in (2 ** (k + 1) - 1, *(2**j for j in reversed(range(k))))
    ]


def _take(x: Val, order: Val, axis: int) -> Val:
    return tsr.gather(x, *along_axis(x, order, axis))


@means("stablehlo", "sort")
def _sort(site: Site, *inputs: Val) -> list[Val]:
    shape = static_shape(inputs[0])
    axis = tsr.normalize_axis(site.integer("dimension", -1), len(shape))
    if shape[axis] < 2 or 0 in shape:
        return list(inputs)
    order = _order_by_key(site, inputs, axis)
    order = _order_by_network(site, inputs, axis) if order is None else order
    return [_take(x, order, axis) for x in inputs]


def _are_mirrored(left: SSAValue, right: SSAValue, body: Block) -> bool:
    """Whether one function gives `left` from a comparator's first element, and `right` from its second."""
    if not (isinstance(left, OpResult) and isinstance(right, OpResult)):
        return any(a is left and b is right for a, b in zip(body.args[::2], body.args[1::2]))
    a, b = ((x.op.name, x.op.attributes, x.op.properties, x.index, x.type, len(x.op.operands)) for x in (left, right))
    return a == b and all(_are_mirrored(*pair, body) for pair in zip(left.op.operands, right.op.operands))


def _order_by_key(site: Site, inputs: Sequence[Val], axis: int) -> Val | None:
    """If the comparator is `key(a) < key(b)` or `key(a) > key(b)`."""
    body = site.op.regions[0].clone().block
    end = cast(Operation, body.last_op)
    test = end.operands[0].owner
    if not (isinstance(test, Operation) and test.name == "stablehlo.compare"):
        return None
    comparison = Site(test, site.importer)
    direction = word(comparison.setting("comparison_direction"))
    kind = word(comparison.setting("compare_type")) if comparison.has("compare_type") else ""
    is_plain = direction in ("LT", "GT") and not comparison.operand.is_unsigned
    if not (is_plain and _are_mirrored(test.operands[0], test.operands[1], body)):
        return None
    end.operands = test.operands[:1]
    (key,) = step_of(site, body)(*(x for x in inputs for _ in "ab"))
    argsort = ArgsortOp.of(axis=axis, is_ascend=direction == "LT")
    if not (kind == "TOTALORDER" and is_floating(key.dtype)):
        return argsort(key)
    by_rank = argsort(rank := rank_among_equals(key))
    return _take(by_rank, argsort(_take(tsr.select(rank < -1, -math.inf, key), by_rank, axis)), axis)


def _order_by_network(site: Site, inputs: Sequence[Val], axis: int) -> Val:
    """Only positions go through the network, so no derivative has to. They also break ties, which makes it stable."""
    builder, shape, compare = site.builder, static_shape(inputs[0]), step_of(site, site.body)
    masks, position = builder.constant(_bitonic_masks(shape[axis]), I64), tsr.iota(builder, shape, axis)

    def is_less(a: Val, b: Val) -> Val:
        return compare(*(_take(x, order, axis) for x in inputs for order in (a, b)))[0]

    def round_(i: Val, own: Val) -> list[Val]:
        partner = position ^ tsr.pick(masks, 0, i)
        other = _take(own, tsr.select(partner < shape[axis], partner, position), axis)
        less, greater = is_less(own, other), is_less(other, own)
        precedes = tsr.select(less ^ greater, less, own < other)
        return [tsr.select(precedes ^ (position < partner), other, own)]

    return builder.for_(0, masks.shape[0], round_, [position])[0]


@means("chlo", "top_k")
def _top_k(site: Site, x: Val) -> list[Val]:
    values, positions = site.builder.apply(TopkOp.of(k=site.integer("k")), [x])
    return [values, positions.astype(I32)]
