"""Sorting. It is stable, and NaN counts as greater than every number."""

from __future__ import annotations

import numpy as np

from .. import tensor as tsr
from ..core.elements import is_floating
from ..core.lanes import Batch, Lanes
from ..core.operators import Cotangents, Routine
from ..core.settings import Flag
from ..core.types import I64, Array, DType
from ..core.value import Extent, Val


def precedes(a: Val, b: Val) -> Val:
    return (a < b) | (tsr.ne(b, b) & tsr.eq(a, a)) if is_floating(a.dtype) else a < b


class OrderOp(Routine):
    """The positions that sort each row of a matrix."""

    name = "tsr.order"
    descending = Flag(False)

    def infer(self, x: Val) -> DType:
        tsr.require(x.ndim == 2, "expected a matrix, found the shape {}", x.shape)
        tsr.require_kind("bif", x)
        return I64

    def evaluate(self, x: Array) -> Array:
        if self.descending:
            return x.shape[1] - 1 - np.argsort(x[:, ::-1], stable=True)[:, ::-1]
        return np.argsort(x, stable=True)

    def vjp(self, g: Val, y: Val, x: Val) -> Cotangents:
        return None

    def batch(self, size: Extent, x: Lanes) -> Batch:
        rows, n = x.shape
        return tsr.reshape(self(tsr.reshape(x.value, [size * rows, n])), [size, rows, n])

    def plain(self, x: Val) -> Val:
        """A merge sort. Each round merges neighbouring sorted runs of `width` elements."""
        builder, (rows, n) = x.builder, x.shape

        def element(matrix: Val, *position: Val) -> Val:
            return tsr.view(matrix, (), lambda: position)

        def round_(width: Val, keys: Val, order: Val) -> list[Val]:
            pairs = (n + 2 * width - 1) // (2 * width)

            def merge(task: Val, *merged: Val) -> list[Val]:
                row, start = task // pairs, task % pairs * (2 * width)
                middle, end = tsr.minimum(start + width, n), tsr.minimum(start + 2 * width, n)

                def step(k: Val, left: Val, *merged: Val) -> list[Val]:
                    right = middle + (k - left)
                    a, b = (element(keys, row, tsr.minimum(i, end - 1)) for i in (left, right))
                    is_ahead = precedes(a, b) if self.descending else precedes(b, a)
                    overtakes = (left >= middle) | ((right < end) & is_ahead)
                    taken = tsr.select(overtakes, b, a), element(order, row, tsr.select(overtakes, right, left))
                    written = [tsr.set_at(into, lambda: (row, k), value) for into, value in zip(merged, taken)]
                    return [tsr.select(overtakes, left, left + 1), *written]

                return builder.for_(start, end, step, [start, *merged])[1:]

            return [2 * width, *builder.for_(0, rows * pairs, merge, [tsr.zeros_like(keys), tsr.zeros_like(order)])]

        unsorted = [builder.constant(1, I64), x, tsr.iota(builder, x.shape, 1)]
        return builder.while_(lambda width, *_: width < n, round_, unsorted)[2]
