"""The one generator of matrix products, convolutions and both their adjoints.

They differ only in their cursors' strides. The result's last dimension gives the *columns*, along which vectors run.
B is the operand that moves along them. The *rows* are the dimensions along which B stands still, and the *depth* is
what is summed. Each finished tile goes through the rest of the kernel, the *epilogue*, while it is still in the cache.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from ...dialects.core.types import DType, estimate
from ...dialects.tensor.affine import is_
from ..code import Code, Reg
from .choices import Choices
from .contraction_schedule import ContractionSchedule, Scheduler, in_memory_order
from .describe import LEFT, PRODUCT, RIGHT
from .nest import (
    Cursor,
    Nest,
    Number,
    Output,
    Read,
    ceil_div,
    copying,
    cursor,
    is_static,
    product,
    row_major,
    static,
    summing,
)
from .streaming import stream
from .tasks import Grid, in_parallel, share
from .tiles import LINE, LONG_ROW, column_lanes, multiply
from .vectors import VectorSpan, repeat, sweep, walk

Scratch = Callable[[DType, Number], Reg]
"""Gives memory for so many elements, until the kernel ends."""
FEWEST_COLUMNS_TO_COPY_A = 256


def contract(
    code: Code, nest: Nest, dtype: DType, workspace: Scratch, choices: Choices | None = None, panel: int = 0
) -> None:
    """If B lies in panels already, `panel` is their width, and its cursor leads to the first column of each."""
    if any(is_(n, 0) for dim, n in enumerate(nest.extents) if dim not in nest.reduced):
        return
    choices, (nest, is_swapped) = choices or Choices(), _normalized(nest)
    pack_a, pack_b = ("pack_right", "pack_left") if is_swapped else ("pack_left", "pack_right")
    column = max(dim for dim in nest.dims if dim not in nest.reduced)
    if choices.flag(pack_a, _is_worth_transposing_a(code, nest, dtype, column)):
        nest = _with_a_transposed(code, nest, dtype, workspace)
    schedule = Scheduler(code.target, nest, dtype, column, choices, panel).schedule(pack_b)
    if choices.is_dry_run:
        return
    if not schedule.slice:
        return _Generator(code, nest, dtype, column, schedule).run()
    shape, parts = nest.extents[: column + 1], schedule.depth_parts
    size, rank = product(shape), len(nest.extents)
    partials = workspace(dtype, size * parts)
    result = cursor(partials, rank, dict(enumerate(row_major(shape))))
    code.fill(partials, 0, size * (parts * dtype.itemsize))
    adding = Output(Read(dtype, PRODUCT), Read(dtype, 3), "add")
    _Generator(
        code, replace(nest, cursors=(*nest.cursors[:3], result), outputs=(adding,)), dtype, column, schedule
    ).run()
    if parts > 1:
        stream(code, summing(dtype, parts, size, partials, partials))
    stream(code, _epilogue(nest.with_cursor(PRODUCT, result)))


def _epilogue(nest: Nest) -> Nest:
    still = Cursor(None, 0, (0,) * len(nest.extents))
    extents = tuple(1 if dim in nest.reduced else n for dim, n in enumerate(nest.extents))
    return replace(nest.with_cursor(LEFT, still).with_cursor(RIGHT, still), extents=extents, reduced=frozenset())


def _normalized(nest: Nest) -> tuple[Nest, bool]:
    """With B as the right operand, and the depth last, as A lies in memory. Also tells whether B was the left."""
    kept = [dim for dim in nest.dims if dim not in nest.reduced]
    column = next((dim for dim in reversed(kept) if not is_(nest.extents[dim], 1)), None)

    def fitness_as_b(operand: Cursor) -> tuple[bool, int]:
        still = [nest.extents[dim] for dim in kept if is_(operand.strides[dim], 0)]
        return column is not None and not is_(operand.strides[column], 0), estimate(*still)

    a, b = sorted(nest.cursors[LEFT : RIGHT + 1], key=fitness_as_b)
    depth, is_swapped = in_memory_order(list(nest.reduced), a), b is nest.cursors[LEFT]
    nest = nest.with_cursor(LEFT, a).with_cursor(RIGHT, b).simplified(kept + depth)
    if column is None:
        cursors = tuple(Cursor(c.data, c.start, (0, *c.strides)) for c in nest.cursors)
        reduced = frozenset(dim + 1 for dim in nest.reduced)
        nest = Nest((1, *nest.extents), cursors, nest.outputs, reduced, names=("_", *nest.names))
    return nest, is_swapped


def _is_worth_transposing_a(code: Code, nest: Nest, dtype: DType, column: int) -> bool:
    """Whether each step in depth would miss the cache, and enough columns share A to pay for a copy."""
    a = nest.cursors[LEFT]
    if not nest.reduced or not is_(a.strides[column], 0) or estimate(nest.extents[column]) < FEWEST_COLUMNS_TO_COPY_A:
        return False
    size = estimate(*(n for n, stride in zip(nest.extents, a.strides) if not is_(stride, 0)))
    span = max(estimate(n) * abs(estimate(stride)) for n, stride in zip(nest.extents, a.strides))
    step, windows_overlap = abs(estimate(a.strides[-1])), size > 2 * span
    return step * dtype.itemsize >= LONG_ROW and span * dtype.itemsize > code.target.l2 and not windows_overlap


def _with_a_transposed(code: Code, nest: Nest, dtype: DType, workspace: Scratch) -> Nest:
    a = nest.cursors[LEFT]
    extents = [1 if is_(stride, 0) else n for n, stride in zip(nest.extents, a.strides)]
    strides = {dim: n for dim, n in enumerate(row_major(extents)) if not is_(a.strides[dim], 0)}
    copy = cursor(workspace(dtype, product(extents)), len(extents), strides)
    stream(code, copying(dtype, extents, a, copy))
    return nest.with_cursor(LEFT, copy)


class _Generator:
    def __init__(self, code: Code, nest: Nest, dtype: DType, column: int, schedule: ContractionSchedule) -> None:
        self.code, self.nest, self.dtype, self.column, self.schedule = code, nest, dtype, column, schedule
        self.tile, self.rank = schedule.tile, len(nest.extents)
        self.depth = schedule.depth
        self.row_tiles = Grid([ceil_div(nest.extents[dim], self.tile.box.get(dim, 1)) for dim in schedule.rows])

    def run(self) -> None:
        code, nest, schedule = self.code, self.nest, self.schedule
        columns, span = nest.extents[self.column], schedule.panels * self.tile.width
        batch = [nest.extents[dim] for dim in schedule.batch]
        tasks = Grid([schedule.depth_parts, *batch, ceil_div(columns, span), schedule.row_parts])

        def task(number: Number) -> None:
            depth_part, *point, group, row_part = tasks.point(number)
            even = is_(columns % span, 0)
            part = nest.moved(code, self.column, group * span, span if even else code.min(columns - group * span, span))
            for dim, index in zip(schedule.batch, point):
                part = part.moved(code, dim, index)
            if schedule.slice:
                size = product(nest.extents[: self.column + 1])
                self.slices(part.with_cursor(3, part.cursors[3].shifted(code, depth_part * size)), depth_part, row_part)
            else:
                self.block(part, row_part, estimate(*(nest.extents[dim] for dim in self.depth)))

        if schedule.parallel:
            in_parallel(code, tasks.size, task)
        else:
            repeat(code, 0, tasks.size, task)

    def slices(self, nest: Nest, part: Number, row_part: Number) -> None:
        """Cuts the depth into slices: its inner dimensions whole, the next in steps, and the others point by point."""
        code, outer, inner, most = self.code, list(self.depth), 1, self.schedule.slice
        while len(outer) > 1 and isinstance(n := nest.extents[outer[-1]], int) and 0 < inner * n <= most:
            inner *= static(nest.extents[outer.pop()])
        extent, step = nest.extents[outer[-1]], most // inner
        if isinstance(extent, int) and extent:
            step = ceil_div(extent, ceil_div(extent, step))
        grid = Grid([*(nest.extents[dim] for dim in outer[:-1]), ceil_div(extent, step)])

        def one(number: Number) -> None:
            *point, index = grid.point(number)
            length = step if is_(extent % step, 0) else code.min(extent - index * step, step)
            piece = nest.moved(code, outer[-1], index * step, length)
            for dim, i in zip(outer, point):
                piece = piece.moved(code, dim, i)
            self.block(piece, row_part, inner * step)

        repeat(code, *share(grid.size, part, self.schedule.depth_parts), one)

    def block(self, nest: Nest, row_part: Number, deepest: int) -> None:
        """Some rows of some panels, summed over a depth of at most `deepest` points."""
        code, tile, column = self.code, self.tile, self.column
        columns, depth = nest.extents[column], {dim: nest.extents[dim] for dim in self.depth}
        even, panels = is_(self.nest.extents[column] % tile.width, 0), ceil_div(columns, tile.width)
        results = code.stack(self.dtype, tile.rows * tile.width)

        def panel(at: Nest, index: Number) -> Nest:
            left = columns if is_(panels, 1) else code.min(columns - index * tile.width, tile.width)
            width = tile.width if even else left
            return at.moved(code, column, index * tile.width, width)

        packed = None
        if self.schedule.packed:
            strides = {dim: n * tile.width for dim, n in zip(depth, row_major(list(depth.values())))}
            packed = cursor(
                code.stack(self.dtype, self.schedule.panels * deepest * tile.width), self.rank, {**strides, column: 1}
            )
            repeat(
                code,
                0,
                panels,
                lambda i: self.pack(panel(nest, i), packed.shifted(code, i * (deepest * tile.width)), deepest),
            )

        def one_tile(index: Number, at: Nest, offsets: list[Number], skipped: dict[int, Number]) -> None:
            here = panel(at, index)
            if self.schedule.in_panels:
                b = here.cursors[RIGHT]
                b, lanes = b.along(self.rank, {**dict(enumerate(b.strides)), column: 1}), column_lanes(tile, column)
            elif packed is None:
                b, lanes = here.cursors[RIGHT], column_lanes(tile, column, here.extents[column])
            else:
                b, lanes = packed.shifted(code, index * (deepest * tile.width)), column_lanes(tile, column)
            self.prefetch_epilogue(here)
            rows = [here.cursors[LEFT].shifted(code, offset) for offset in offsets]
            multiply(code, tile, depth, rows, b, lanes, results, self.exceeds_cache(nest.cursors[LEFT]))
            self.finish(here, results, skipped)

        def along_rows(number: Number) -> None:
            rows = self.rows(nest, number)
            repeat(code, 0, panels, lambda index: one_tile(index, *rows))

        def along_panel(index: Number) -> None:
            repeat(code, *row_tiles, lambda number: one_tile(index, *self.rows(nest, number)))

        row_tiles = share(self.row_tiles.size, row_part, self.schedule.row_parts)
        if self.schedule.columns_first:
            repeat(code, 0, panels, along_panel)
        else:
            repeat(code, *row_tiles, along_rows)

    def pack(self, nest: Nest, target: Cursor, deepest: int) -> None:
        code, width = self.code, self.tile.width
        if not is_(nest.extents[self.column], width):  # stale bits in the unused lanes could be slow denormals
            assert target.data is not None
            code.fill(code.offset(target.data, target.start), 0, deepest * width * self.dtype.itemsize)
        copy = copying(self.dtype, nest.extents, nest.cursors[RIGHT], target)
        stream(code, copy.simplified([*self.depth, self.column]), threaded=False)

    def rows(self, nest: Nest, number: Number) -> tuple[Nest, list[Number], dict[int, Number]]:
        """The nest at one tile of rows, each row's offset in A, and how many rows an earlier tile has finished.

        So that there is only one shape of tile, the last one starts early, or else repeats its last row.
        """
        code, tile, skipped, last = self.code, self.tile, {}, {}
        for dim, index in zip(self.schedule.rows, self.row_tiles.point(number)):
            extent, size = nest.extents[dim], tile.box.get(dim, 1)
            start = index * size
            if size == 1 or is_(extent % size, 0):
                nest = nest.moved(code, dim, start, size)
            elif is_static(extent):
                skipped[dim] = code.max(start - (extent - size), 0)
                nest = nest.moved(code, dim, start - skipped[dim], size)
            else:
                nest = nest.moved(code, dim, start, code.min(extent - start, size))
                last[dim] = nest.extents[dim] - 1
        strides = nest.cursors[LEFT].strides
        offsets = [
            sum((code.min(last[dim], i) if dim in last and i else i) * strides[dim] for dim, i in point.items() if i)
            for point in tile.points()
        ]
        return nest, offsets, skipped

    def exceeds_cache(self, operand: Cursor) -> bool:
        spans = (estimate(n) * abs(estimate(stride)) for n, stride in zip(self.nest.extents, operand.strides))
        return max(spans) * self.dtype.itemsize > self.code.target.l2 // 2

    def prefetch_epilogue(self, nest: Nest) -> None:
        """What the epilogue reads and writes then arrives while the tile is being multiplied."""
        code, tile = self.code, self.tile
        streams = [c for c in nest.cursors[RIGHT + 1 :] if c.data is not None and is_(c.strides[self.column], 1)]
        streams = [c for c in streams if self.exceeds_cache(c) and any(not is_(c.strides[dim], 0) for dim in tile.box)]
        if self.schedule.slice or not streams:
            return

        def row(at: Nest) -> None:
            for c in at.cursors:
                assert c.data is not None
                for line in range(0, tile.width, LINE // c.data.dtype.itemsize):
                    code.prefetch(c.data, c.start + line)

        walk(code, Nest(nest.extents, tuple(dict.fromkeys(streams)), ()), list(tile.box), row)

    def finish(self, nest: Nest, results: Reg, skipped: dict[int, Number]) -> None:
        code, tile = self.code, self.tile
        strides = {dim: n * tile.width for dim, n in zip(tile.box, row_major(list(tile.box.values())))}
        nest = _epilogue(nest.with_cursor(PRODUCT, cursor(results, self.rank, {**strides, self.column: 1})))
        for dim, count in skipped.items():
            nest = nest.moved(code, dim, count, nest.extents[dim] - count)
        lanes = VectorSpan(self.column, tile.lanes)
        walk(code, nest, list(tile.box), lambda row: sweep(code, row, lanes, lambda point: point.write(nest.outputs)))
