"""Sorting and searching. Sorts are stable, and NaN counts as greater than every number."""

from __future__ import annotations

from collections.abc import Sequence

from .. import tensor as tsr
from ..core.elements import element_of, is_complex
from ..core.lanes import AlongAxis
from ..core.operators import Composite
from ..core.settings import Flag, Int, Text
from ..core.types import I64
from ..core.value import Extent, Val
from ..tensor.sorting import OrderOp, precedes
from .gathering import along_axis


class Ordering(Composite):
    axis, is_ascend = Int(-1), Flag(True)


class ArgsortOp(Ordering, AlongAxis):
    """The positions along `axis` that sort `x`, as i64."""

    name = "graph.argsort"

    def expand(self, x: Val) -> Val:
        if is_complex(x.dtype):  # by the real parts, and among equals by the imaginary ones
            first = self(tsr.imag(x))
            second = self(tsr.gather(tsr.real(x), *along_axis(x, first, self.axis)))
            return tsr.gather(first, *along_axis(first, second, self.axis))
        x = tsr.move_axis(x.astype(element_of(x.dtype).compute), self.axis, -1)
        order = OrderOp.of(descending=not self.is_ascend)(tsr.reshape(x, [tsr.product(x.shape[:-1]), x.shape[-1]]))
        return tsr.move_axis(tsr.reshape(order, x.shape), -1, self.axis)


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
            beyond = ~precedes(values, probe) if self.right else precedes(probe, values)
            return [span - half, tsr.select(beyond, low + half, low)]

        return builder.while_(lambda span, _: span > 0, halve, [builder.scalar(n), builder.full(values.shape, 0, I64)])[
            1
        ]
