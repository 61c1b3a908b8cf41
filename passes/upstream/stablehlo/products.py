"""`dot_general` and `convolution`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from string import ascii_letters

from ....dialects import tensor as tsr
from ....dialects.core.errors import BadValue
from ....dialects.core.types import BOOL, I32
from ....dialects.core.value import Val
from ....dialects.syntax.verbatim import fields
from ..site import Site, means
from .shapes import padded, static_shape


def _contract(site: Site, a: Val, b: Val, batch: Sequence[tuple[int, int]], summed: Sequence[tuple[int, int]]) -> Val:
    left, right = list(ascii_letters[: a.ndim]), list(ascii_letters[a.ndim : a.ndim + b.ndim])
    for i, j in (*batch, *summed):
        right[j] = left[i]
    result = [*(left[i] for i, _ in batch), *(c for c in left + right if (left + right).count(c) == 1)]
    spec, dtype = "{},{}->{}".format(*map("".join, (left, right, result))), site.result.dtype
    if dtype == BOOL:
        return tsr.contract(spec, a.astype(I32), b.astype(I32)) > 0
    return site.result.wrap(tsr.contract(spec, a.astype(dtype), b.astype(dtype)))


@means("stablehlo", "dot_general")
def _dot_general(site: Site, a: Val, b: Val) -> Val:
    axes = fields(site.setting("dot_dimension_numbers"))
    batch, summed = (
        list(zip(axes.get(f"lhs_{kind}_dimensions", ()), axes.get(f"rhs_{kind}_dimensions", ()), strict=True))
        for kind in ("batching", "contracting")
    )
    return _contract(site, a, b, batch, summed)


@means("stablehlo", "dot")
def _dot(site: Site, a: Val, b: Val) -> Val:
    return _contract(site, a, b, [], [(a.ndim - 1, 0)])


def _layouts(site: Site, rank: int) -> list[list[int]]:
    """For the image, the weight and the result, its axes in the order that `tsr.conv` has them."""
    listed = [re.findall(r"\w+", part) for part in re.findall(r"\[(.*?)\]", str(site.setting("dimension_numbers")))]
    wanted = [[*letters, *map(str, range(rank))] for letters in ("bf", "oi", "bf")]
    if list(map(sorted, listed)) != list(map(sorted, wanted)):
        raise BadValue(f"expected three layouts of {rank + 2} axes, such as [b, f, 0]x[o, i, 0]->[b, f, 0]")
    return [[layout.index(name) for name in names] for layout, names in zip(listed, wanted)]


@means("stablehlo", "convolution")
def _convolution(site: Site, x: Val, w: Val) -> Val:
    rank, dtype = x.ndim - 2, site.result.dtype
    image, weight, result = _layouts(site, rank)
    x, w = tsr.transpose(x.astype(dtype), image), tsr.transpose(w.astype(dtype), weight)
    strides, steps, dilation = (
        site.integers(key, [1] * rank) for key in ("window_strides", "lhs_dilation", "rhs_dilation")
    )
    widths, groups = site.integers("padding", [0, 0] * rank), site.integer("feature_group_count", 1)
    low, high = widths[::2], widths[1::2]
    w = tsr.flip(w, [2 + axis for axis, flips in enumerate(site.integers("window_reversal", ())) if flips])
    if (batches := site.integer("batch_group_count", 1)) > 1:  # groups of the batch become groups of channels
        n, channels, *space = static_shape(x)
        x = tsr.move_axis(tsr.reshape(x, [batches, n // batches, channels, *space]), 0, 1)
        x, groups = tsr.reshape(x, [n // batches, batches * channels, *space]), batches
    if 0 in (*x.shape, *site.shape()):
        return site.builder.full(site.shape(), 0, dtype)
    zero = site.builder.constant(0, dtype)
    if max(steps, default=1) > 1:
        reach = [(taps - 1) * gap for taps, gap in zip(static_shape(w)[2:], dilation)]
        y = _transposed(x, w, steps, dilation, reach, groups)
        y = padded(y, zero, *([0, 0, *(n - r for n, r in zip(side, reach))] for side in (low, high)))
        shape = [site.shape()[axis] for axis in result]
        y = tsr.view(y, shape, lambda *i: [j * stride for j, stride in zip(i, [1, 1, *strides])])
    else:
        x = padded(x, zero, *([0, 0, *(min(n, 0) for n in side)] for side in (low, high)))
        padding = tuple(max(n, 0) for n in (*low, *high))
        y = tsr.ConvOp.of(strides=tuple(strides), padding=padding, dilation=tuple(dilation), groups=groups)(x, w)
    return tsr.transpose(y, [result.index(axis) for axis in range(y.ndim)])


def _transposed(
    x: Val, w: Val, steps: Sequence[int], dilation: Sequence[int], reach: Sequence[int], groups: int
) -> Val:
    """The convolution of an image with zeros between its elements and `reach` around them, which skips the zeros."""
    (n, channels, *space), (filters, per_group, *taps) = static_shape(x), static_shape(w)
    w = tsr.move_axis(tsr.reshape(w, [groups, filters // groups, per_group, *taps]), 1, 2)
    w = tsr.flip(tsr.reshape(w, [channels, filters // groups, *taps]), range(2, x.ndim))
    conv = tsr.ConvOp.of(strides=tuple(steps), padding=(0, 0) * len(steps), dilation=tuple(dilation), groups=groups)
    shape = [n, filters, *((size - 1) * step + r + 1 for size, step, r in zip(space, steps, reach))]
    return tsr.ConvInputGradOp.like(conv, x, w, shape)
