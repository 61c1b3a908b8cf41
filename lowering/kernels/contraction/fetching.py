"""Asking for a contraction's memory ahead of time, so that it arrives while tiles are being multiplied."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from functools import partial

from ....dialects.core.types import DType, estimate
from ....dialects.tensor import replaced
from ....dialects.tensor.affine import is_
from ...code import Code
from ..describe import LEFT, RIGHT
from ..nest import Cursor, Nest, Number, ceil_div, is_static, static
from ..tasks import Grid
from ..tiles import LINE, LONG_ROW, Meanwhile
from ..vectors import repeat, walk
from .schedule import ContractionSchedule

Fetch = Callable[[Number], Meanwhile]
"""Gives each tile, by its number, its part in fetching."""
MOST_LINES_IN_A_TRIP, MOST_LINES_IN_A_TURN = 8, 16
"""Asking for more lines at once than the core can wait for would hold up the arithmetic."""
PRODUCTS_IN_A_WAIT = 1536
"""Of vectors, in the time that memory may take to answer."""
LINES_THAT_START_A_ROW = 4
"""After so many, the processor fetches the rest by itself."""


class Fetcher:
    def __init__(
        self, code: Code, nest: Nest, dtype: DType, column: int, schedule: ContractionSchedule, tiles_of_a_task: int
    ) -> None:
        self.code, self.nest, self.dtype, self.column, self.schedule = code, nest, dtype, column, schedule
        self.tile, self.depth, self.tiles_of_a_task = schedule.tile, schedule.depth, tiles_of_a_task
        self.span = schedule.panels * self.tile.width

    def next_block(self, block: Nest, depth: dict[int, Number], deepest: int) -> list[Fetch | None]:
        code, width, column, b = self.code, self.tile.width, self.column, block.cursors[RIGHT]
        if not self.schedule.looks_ahead:
            return []
        if self.schedule.streams_a:
            extents = replaced(block.extents, column, min(self.span, estimate(self.nest.extents[column])))
            return [look_at_all(code, at, extents, self.tiles_of_a_task) for at in (block.cursors[LEFT], b)]
        box: dict[int, Number] = {**depth, column: self.span}
        if self.schedule.in_panels:  # each of which is one run
            b = b.along(len(b.strides), {0: b.strides[column] * width, 1: 1})
            box = {0: self.schedule.panels, 1: deepest * width}
        return [look_ahead(code, b, box, deepest * self.span, self.tiles_of_a_task)]

    def reach(self, operand: Cursor) -> int:
        """About how many bytes lie between its first element and its last."""
        spans = (estimate(n) * abs(estimate(stride)) for n, stride in zip(self.nest.extents, operand.strides))
        return max(spans) * self.dtype.itemsize

    def next_rows(self, rows: Sequence[Cursor], panel: Number) -> None:
        """The long rows of an A that comes from memory would each begin with a wait."""
        code, a, line = self.code, self.nest.cursors[LEFT], LINE // self.dtype.itemsize
        is_in_memory = self.reach(a) > 8 * code.target.l2
        if not (is_in_memory and len(self.tile.box) == 1 and self.depth and is_(a.strides[-1], 1)):
            return
        (dim,) = self.tile.box
        if estimate(a.strides[dim]) * self.dtype.itemsize >= LONG_ROW:
            for row, i in itertools.product(rows, range(LINES_THAT_START_A_ROW)):
                at = row.moved(code, dim, len(rows)).shifted(code, panel * (LINES_THAT_START_A_ROW * line))
                assert at.data is not None
                code.prefetch(at.data, at.start + i * line, level=2)

    def epilogue(self, nest: Nest) -> None:
        """What the epilogue reads and writes then arrives while the tile is being multiplied."""
        code, tile = self.code, self.tile
        streams = [c for c in nest.cursors[RIGHT + 1 :] if c.data is not None and is_(c.strides[self.column], 1)]
        streams = [c for c in streams if self.reach(c) > code.target.l2 // 2]
        streams = [c for c in streams if any(not is_(c.strides[dim], 0) for dim in tile.box)]
        if self.schedule.has_partials or not streams:
            return

        products = max(1, estimate(*(self.nest.extents[dim] for dim in self.depth)) * tile.rows * tile.vectors)
        if products < PRODUCTS_IN_A_WAIT:  # it would come too late, so a later tile's is asked for
            dim, side = next(reversed(tile.box.items()))
            tiles = min(ceil_div(PRODUCTS_IN_A_WAIT, products * self.schedule.panels), 4)
            streams = [c.moved(code, dim, tiles * side) for c in streams]

        def row(at: Nest) -> None:
            for c in at.cursors:
                assert c.data is not None
                for line in range(0, tile.width, LINE // c.data.dtype.itemsize):
                    code.prefetch(c.data, c.start + line)

        walk(code, Nest(nest.extents, tuple(dict.fromkeys(streams)), ()), list(tile.box), row)


def look_at_all(code: Code, operand: Cursor, extents: Sequence[Number], tiles: int) -> Fetch | None:
    """`look_ahead` for all that a cursor reaches. Where its steps touch or overlap, as windows do, they are one run."""
    moves = [(stride, n) for stride, n in zip(operand.strides, extents) if not is_(stride, 0) and not is_(n, 1)]
    if not all(is_static(stride, n) and stride > 0 for stride, n in moves):
        return None
    run, apart = 1, list[tuple[int, int]]()
    for stride, n in sorted((static(stride), static(n)) for stride, n in moves):
        if stride <= run + run // 8 and not apart:
            run += (n - 1) * stride
        else:
            apart.insert(0, (stride, n))
    strides, counts = zip(*apart, (1, run))
    return look_ahead(
        code, Cursor(operand.data, operand.start, strides), dict(enumerate(counts)), math.prod(counts), tiles
    )


def together(works: Sequence[Meanwhile]) -> Meanwhile | None:
    """A turn beyond the last of a work only fetches what a later tile would."""
    if len(works) <= 1:
        return next(iter(works), None)
    turns = max(work.turns for work in works)

    def take(turn: Number) -> None:
        for work in works:
            work.take(turn)

    return Meanwhile(turns, take)


def look_ahead(code: Code, b: Cursor, box: dict[int, Number], size: int, tiles: int) -> Fetch | None:
    """For each of so many tiles, its part in fetching a box of about `size` elements. None if they lie apart."""
    along = next((dim for dim in box if is_(b.strides[dim], 1)), None)
    if b.data is None or along is None or not size:
        return None
    line, across = LINE // b.data.dtype.itemsize, {dim: n for dim, n in box.items() if dim != along}
    run = n if isinstance(n := box[along], int) else max(1, size // max(1, estimate(*across.values())))
    lines = ceil_div(run, line) + (1 if run < 16 * line else 0)  # a short run is seldom aligned
    pieces = ceil_div(lines, MOST_LINES_IN_A_TRIP)
    lines, grid = ceil_div(lines, pieces), Grid([*across.values(), pieces])
    for_each_tile = ceil_div(ceil_div(size, run) * pieces, max(1, tiles))
    turns = ceil_div(for_each_tile * lines, MOST_LINES_IN_A_TURN)
    for_each_turn = ceil_div(for_each_tile, turns)

    def fetch(number: Number) -> None:
        *point, piece = grid.point(number)
        at = b.moved(code, along, piece * (lines * line))
        for dim, index in zip(across, point):
            at = at.moved(code, dim, index)
        assert at.data is not None
        for i in range(lines):
            code.prefetch(at.data, at.start + i * line, level=2)

    def take(tile: Number, turn: Number) -> None:
        first = (tile * turns + turn) * for_each_turn
        repeat(code, first, code.min(first + for_each_turn, grid.size), fetch)

    return lambda tile: Meanwhile(turns, partial(take, tile))
