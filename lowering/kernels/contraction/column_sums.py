"""Sums over the rows of a product in its epilogue, such as a normalisation's moments and the gradient of a bias.

A tile adds up its own rows in registers. Each part of the rows has totals in f64, which are added up at the end.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ....dialects.core.access import Apply
from ....dialects.core.elements import is_floating
from ....dialects.core.types import F64
from ....dialects.tensor.affine import is_
from ...code import Code, Reg
from ..describe import RIGHT
from ..nest import Cursor, Nest, Number, Output, Read, cursor, static
from ..streaming import accumulate, stream
from ..vectors import Point, VectorSpan, store, sweep, walk
from .packing import Scratch

APART = 16
"""Parts start at multiples of this, so that threads share no cache line."""


def reductions_of(nest: Nest) -> list[Output]:
    return [output for output in nest.outputs if output.identity is not None]


def has_only_column_sums(nest: Nest, column: int) -> bool:
    """Whether each reduction of a contraction adds up all its rows, and there is no batch."""
    places = [nest.cursors[output.place.cursor] for output in reductions_of(nest)]
    are_sums = all(o.combine == "add" and is_floating(o.place.dtype) for o in reductions_of(nest))
    stand_still = all(is_(at.strides[dim], 0) for at in (*places, nest.cursors[RIGHT]) for dim in range(column))
    has_points = all(isinstance(n, int) and n for n in nest.extents[: column + 1])
    return are_sums and stand_still and has_points and all(is_(at.strides[column], 1) for at in places)


class ColumnSums:
    def __init__(self, code: Code, nest: Nest, column: int, parts: Number, workspace: Scratch) -> None:
        self.code, self.nest, self.column, self.parts = code, nest, column, parts
        self.totals: dict[Output, Reg] = {}
        for output in reductions_of(nest):
            self.totals[output] = workspace(F64, parts * self.size)
            code.fill(self.totals[output], 0, parts * (self.size * F64.itemsize))

    @property
    def size(self) -> int:
        columns = static(self.nest.extents[self.column])
        return columns + -columns % APART

    def into_part(self, nest: Nest, part: Number) -> Nest:
        for output, totals in self.totals.items():
            own = cursor(self.code.offset(totals, part * self.size), len(nest.extents), {self.column: 1})
            nest = nest.with_cursor(output.place.cursor, own)
        return nest

    def finish(self) -> None:
        code, extents = self.code, (self.parts, self.nest.extents[self.column])
        for output, totals in self.totals.items():
            dtype, result = output.place.dtype, self.nest.cursors[output.place.cursor]
            term = Read(F64, 0) if dtype == F64 else Apply(dtype, "cast", (Read(F64, 0),))
            cursors = Cursor(totals, 0, (self.size, 1)), result.along(2, {1: 1})
            total = Output(term, Read(dtype, 1), "add", 0)
            stream(code, Nest(extents, cursors, (total,), frozenset([0])), threaded=False)


def write_with_sums(code: Code, tile: Nest, rows: Sequence[int], lanes: VectorSpan) -> None:
    """The epilogue of one tile, in which each vector goes down all the rows."""
    sums = reductions_of(tile)

    def down(top: Point) -> None:
        start = [code.const(0, output.place.dtype, lanes.count) for output in sums]
        totals = walk(code, top.nest, rows, lambda at, *totals: accumulate(Point(code, at, top.lanes), totals), start)
        whole = replace(top.lanes, active=None)  # a part has room for that
        for output, total in zip(sums, totals):
            so_far = Point(code, top.nest, whole).value(output.place)
            store(code, so_far + code.cast(total, F64), top.nest.cursors[output.place.cursor], whole)

    sweep(code, tile, lanes, down)
