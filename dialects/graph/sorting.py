"""Sorting and searching. Sorts are stable, and NaN counts as greater than every number."""

from __future__ import annotations

from collections.abc import Sequence

from .. import tensor as tsr
from ..core.elements import is_floating
from ..core.lanes import AlongAxis
from ..core.operators import Composite, Cotangents
from ..core.settings import Flag, Int, Text
from ..core.types import I64
from ..core.value import Extent, Shape, Val
from .gathering import along_axis


def _precedes(a: Val, b: Val) -> Val:
    return (a < b) | (tsr.ne(b, b) & tsr.eq(a, a)) if is_floating(a.dtype) else a < b


def _element(x: Val, *position: Val) -> Val:
    return tsr.view(x, (), lambda: position)


def _merge_sort(keys: Val, ascending: bool) -> Val:
    """The order of each row of a matrix. Each round merges neighbouring sorted runs of `width` elements."""
    builder, (rows, n) = keys.builder, keys.shape

    def round_(width: Val, keys: Val, order: Val) -> list[Val]:
        pairs = (n + 2 * width - 1) // (2 * width)

        def merge(task: Val, *merged: Val) -> list[Val]:
            row, start = task // pairs, task % pairs * (2 * width)
            middle, end = tsr.minimum(start + width, n), tsr.minimum(start + 2 * width, n)

            def step(k: Val, left: Val, *merged: Val) -> list[Val]:
                right = middle + (k - left)
                a, b = (_element(keys, row, tsr.minimum(i, end - 1)) for i in (left, right))
                overtakes = (left >= middle) | ((right < end) & (_precedes(b, a) if ascending else _precedes(a, b)))
                taken = tsr.select(overtakes, b, a), _element(order, row, tsr.select(overtakes, right, left))
                written = [tsr.set_at(into, lambda: (row, k), value) for into, value in zip(merged, taken)]
                return [tsr.select(overtakes, left, left + 1), *written]

            return builder.for_(start, end, step, [start, *merged])[1:]

        return [2 * width, *builder.for_(0, rows * pairs, merge, [tsr.zeros_like(keys), tsr.zeros_like(order)])]

    unsorted = [builder.constant(1, I64), keys, tsr.iota(builder, keys.shape, 1)]
    return builder.while_(lambda width, *_: width < n, round_, unsorted)[2]


class Ordering(Composite):
    axis, is_ascend = Int(-1), Flag(True)


class ArgsortOp(Ordering, AlongAxis):
    """The positions along `axis` that sort `x`, as i64. Takes O(n log n) time."""

    name = "graph.argsort"

    def expand(self, x: Val) -> Val:
        x = tsr.move_axis(x, self.axis, -1)
        order = _merge_sort(tsr.reshape(x, [tsr.product(x.shape[:-1]), x.shape[-1]]), self.is_ascend)
        return tsr.move_axis(tsr.reshape(order, x.shape), -1, self.axis)

    def shapes(self, x: Val) -> list[Shape]:
        return [x.shape]

    def vjp(self, g: Val, y: Val, x: Val) -> Cotangents:
        return None  # stated, so that differentiation need not look into the loops


class SortOp(Ordering):
    """The elements in order along `axis`."""

    name = "graph.sort"

    def expand(self, x: Val) -> Val:
        order = ArgsortOp.of(axis=self.axis, is_ascend=self.is_ascend)(x)
        return tsr.gather(x, *along_axis(x, order, self.axis))


class Top(Ordering):
    is_ascend = Flag(False)
    ret_type = Text("both", ["both", "values", "indices"])

    def top(self, x: Val, k: Extent) -> Sequence[Val]:
        n = x.shape[tsr.normalize_axis(self.axis, x.ndim)]
        tsr.require((k >= 0) & (k <= n), "cannot take {} elements of {}", k, n)
        indices = tsr.narrow(ArgsortOp.of(axis=self.axis, is_ascend=self.is_ascend)(x), self.axis, 0, k)
        values = tsr.gather(x, *along_axis(x, indices, self.axis))
        return {"both": [values, indices], "values": [values], "indices": [indices]}[self.ret_type]


class TopkOp(Top):
    """The `k` greatest elements along `axis` in order, or with `is_ascend` the least, and their positions."""

    name = "graph.topk"
    k = Int(1)

    def expand(self, x: Val) -> Sequence[Val]:
        return self.top(x, self.k)


class SearchsortedOp(Composite):
    """For each of `values`, the first place in a sorted vector that would keep it sorted, or with `right` the last."""

    name = "graph.searchsorted"
    right = Flag(False)

    def expand(self, sequence: Val, values: Val) -> Val:
        tsr.require(sequence.ndim == 1, "expected a sorted vector, found the shape {}", sequence.shape)
        builder, (n,) = sequence.builder, sequence.shape

        def halve(span: Val, low: Val) -> list[Val]:
            """The place is one of `low` to `low + span`."""
            half = (span + 1) // 2
            probe = tsr.gather(sequence, low + (half - 1))
            beyond = ~_precedes(values, probe) if self.right else _precedes(probe, values)
            return [span - half, tsr.select(beyond, low + half, low)]

        return builder.while_(lambda span, _: span > 0, halve, [builder.scalar(n), builder.full(values.shape, 0, I64)])[
            1
        ]
