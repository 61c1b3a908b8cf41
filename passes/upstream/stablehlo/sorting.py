"""`sort` with any comparator, and `top_k`."""

from __future__ import annotations

from ....dialects import tensor as tsr
from ....dialects.core.types import I32, I64
from ....dialects.core.value import Val
from ....dialects.graph.gathering import along_axis
from ....dialects.graph.sorting import TopkOp
from ..site import Site, means
from .reductions import step_of
from .shapes import static_shape


def _bitonic_masks(n: int) -> list[int]:
    """In each round of the network, the position `i` is compared with `i ^ mask`, and the lower gets the lesser."""
    return [
        mask for k in range((n - 1).bit_length()) for mask in (2 ** (k + 1) - 1, *(2**j for j in reversed(range(k))))
    ]


@means("stablehlo", "sort")
def _sort(site: Site, *inputs: Val) -> list[Val]:
    """Only positions go through the network, so no derivative has to. They also break ties, which makes it stable."""
    builder, shape, compare = site.builder, static_shape(inputs[0]), step_of(site, site.body)
    axis = tsr.normalize_axis(site.integer("dimension", -1), len(shape))
    if shape[axis] < 2 or 0 in shape:
        return list(inputs)
    masks, position = builder.constant(_bitonic_masks(shape[axis]), I64), tsr.iota(builder, shape, axis)

    def take(x: Val, order: Val) -> Val:
        return tsr.gather(x, *along_axis(x, order, axis))

    def is_less(a: Val, b: Val) -> Val:
        return compare(*(take(x, order) for x in inputs for order in (a, b)))[0]

    def round_(i: Val, own: Val) -> list[Val]:
        partner = position ^ tsr.pick(masks, 0, i)
        other = take(own, tsr.select(partner < shape[axis], partner, position))
        less, greater = is_less(own, other), is_less(other, own)
        precedes = tsr.select(less ^ greater, less, own < other)
        return [tsr.select(precedes ^ (position < partner), other, own)]

    (order,) = builder.for_(0, masks.shape[0], round_, [position])
    return [take(x, order) for x in inputs]


@means("chlo", "top_k")
def _top_k(site: Site, x: Val) -> list[Val]:
    values, positions = site.builder.apply(TopkOp.of(k=site.integer("k")), [x])
    return [values, positions.astype(I32)]
