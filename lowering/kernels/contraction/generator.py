"""A contraction's loops: its tasks, their slices of the depth, and the tiles of each block."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ....dialects.core.access import SIMPLE, Apply
from ....dialects.core.types import DType, estimate
from ....dialects.tensor.affine import is_
from ...code import Code, Reg
from ..choices import Choices
from ..describe import LEFT, PRODUCT, RIGHT
from ..nest import (
    Cursor,
    Nest,
    Number,
    Output,
    Read,
    ceil_div,
    cursor,
    is_static,
    product,
    row_major,
    static,
    summing,
)
from ..streaming import stream
from ..tasks import Grid, in_parallel, share
from ..tiles import RowTiles, column_lanes, tile_sums
from ..vectors import VectorSpan, repeat, sweep, walk
from .column_sums import ColumnSums, has_only_column_sums, reductions_of, write_with_sums
from .fetching import Fetcher, together
from .packing import Scratch, pack_panels, pack_strips
from .schedule import ContractionSchedule, Scheduler, in_memory_order

ROWS_THAT_FETCH = 32
"""Where the rows are not known, so many fetch all the next share of B. Only with few does the wait for it show."""


def contract(
    code: Code, nest: Nest, dtype: DType, workspace: Scratch, choices: Choices | None = None, panel: int = 0
) -> None:
    """If B lies in panels already, `panel` is their width, and its cursor leads to the first column of each."""
    if not reductions_of(nest) and any(is_(n, 0) for dim, n in enumerate(nest.extents) if dim not in nest.reduced):
        return
    choices, given, (nest, is_swapped) = choices or Choices(), nest, _normalized(nest)
    pack_a, pack_b = ("pack_right", "pack_left") if is_swapped else ("pack_left", "pack_right")
    column = max(dim for dim in nest.dims if dim not in nest.reduced)
    if reductions_of(nest) and not has_only_column_sums(nest, column):  # then the epilogue is a pass of its own
        result = _in_memory(given, dtype, workspace)
        stored = Output(Read(dtype, PRODUCT), Read(dtype, 3))
        alone = replace(given, cursors=(*given.cursors[:3], result), outputs=(stored,))
        contract(code, alone, dtype, workspace, choices, panel)
        return stream(code, _epilogue(given.with_cursor(PRODUCT, result)))
    schedule = Scheduler(code.target, nest, dtype, column, choices, pack_a, panel).schedule(pack_b)
    if choices.is_dry_run:
        return
    if not schedule.has_partials:
        return _Generator(code, nest, dtype, column, schedule).run(workspace)
    shape, parts = nest.extents[: column + 1], schedule.depth_parts
    size, rank = product(shape), len(nest.extents)
    partials = workspace(dtype, size * parts)
    result = cursor(partials, rank, dict(enumerate(row_major(shape))))
    code.fill(partials, 0, size * (parts * dtype.itemsize))
    adding = Output(Read(dtype, PRODUCT), Read(dtype, 3), "add")
    into_partials = replace(nest, cursors=(*nest.cursors[:3], result), outputs=(adding,))
    _Generator(code, into_partials, dtype, column, schedule).run(workspace)
    if parts > 1:
        stream(code, summing(dtype, parts, size, partials, partials))
    stream(code, _epilogue(nest.with_cursor(PRODUCT, result)))


def _in_memory(nest: Nest, dtype: DType, workspace: Scratch) -> Cursor:
    kept = {dim: n for dim, n in enumerate(nest.extents) if dim not in nest.reduced}
    shape = list(kept.values())
    return cursor(workspace(dtype, product(shape)), len(nest.extents), dict(zip(kept, row_major(shape))))


def _epilogue(nest: Nest) -> Nest:
    still = Cursor(None, 0, (0,) * len(nest.extents))
    extents = tuple(1 if dim in nest.reduced else n for dim, n in enumerate(nest.extents))
    places = [nest.cursors[output.place.cursor] for output in reductions_of(nest)]
    reduced = frozenset(dim for at in places for dim in nest.dims if is_(at.strides[dim], 0))
    return replace(nest.with_cursor(LEFT, still).with_cursor(RIGHT, still), extents=extents, reduced=reduced)


def _gains_from_whole_rows(epilogue: Nest, column: int) -> bool:
    """It does if a loop over a row's vectors would cost as much as their work, or if that is a long chain or two."""
    parts, steps = list(epilogue.expressions()), [at.strides[column] for at in epilogue.cursors]
    others = [part for part in parts if (part.cost > SIMPLE if isinstance(part, Apply) else part.parts)]
    names = sorted(part.function if isinstance(part, Apply) else "gather" for part in others)
    chains = [name for name in names if name != "div"]
    are_chains = 0 < len(chains) <= 2 and {*chains} <= {"erf", "erf_plus_one", "exp", "tanh"}
    return len(parts) <= (24 * len(chains) if are_chains else 0 if others else 8) and all(
        is_(n, 0) or is_(n, 1) for n in steps
    )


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


def _stored(code: Code, vectors: Sequence[Reg], into: Reg | None = None) -> Reg:
    into = code.stack(vectors[0].dtype, len(vectors) * vectors[0].lanes) if into is None else into
    for i, vector in enumerate(vectors):
        code.store(vector, into, i * vector.lanes)
    return into


class _RunningSums(NamedTuple):
    """Those of all the tiles of a task, at one of its slices. Only the last slice goes on to the epilogue."""

    data: Reg
    is_first: Reg
    is_last: Reg

    def add(self, code: Code, tile: Number, totals: Sequence[Reg]) -> Reg:
        """Gives where the tile's sums are. If this is the only slice, all tiles share one place."""
        lanes = totals[0].lanes
        sums = code.offset(self.data, code.select(self.is_first & self.is_last, 0, tile * (len(totals) * lanes)))

        def continued() -> list[Reg]:
            return [total + code.load(sums, i * lanes, lanes) for i, total in enumerate(totals)]

        return _stored(code, code.if_(self.is_first, lambda: totals, continued), sums)


class _Generator:
    def __init__(self, code: Code, nest: Nest, dtype: DType, column: int, schedule: ContractionSchedule) -> None:
        self.code, self.nest, self.dtype, self.column, self.schedule = code, nest, dtype, column, schedule
        self.tile, self.rank = schedule.tile, len(nest.extents)
        self.depth, self.span = schedule.depth, schedule.panels * self.tile.width
        self.row_tiles = RowTiles(self.tile, schedule.rows, nest.extents)
        count = self.row_tiles.count
        fewest = ceil_div(count, schedule.kept_tiles) if schedule.kept_tiles else 1
        self.row_parts = code.max(schedule.row_parts, fewest)
        few = ceil_div(ROWS_THAT_FETCH, self.tile.rows)
        tiles = ceil_div(count, static(self.row_parts)) if isinstance(count, int) else few
        self.tiles_of_a_task = tiles * schedule.panels

    def run(self, workspace: Scratch) -> None:
        code, schedule, span = self.code, self.schedule, self.span
        if schedule.packs_a:
            a, threads = self.nest.cursors[LEFT], code.target.threads if schedule.parallel else 1
            a, self.row_tiles = pack_strips(code, a, self.row_tiles, schedule.batch, self.depth, threads, workspace)
            self.nest = self.nest.with_cursor(LEFT, a)
        nest = self.nest
        batch = [nest.extents[dim] for dim in schedule.batch]
        groups = ceil_div(nest.extents[self.column], span * schedule.column_parts)
        tasks = Grid([schedule.depth_parts, *batch, schedule.column_parts, groups, self.row_parts])
        sums = ColumnSums(code, nest, self.column, self.row_parts, workspace)

        def task(number: Number) -> None:
            depth_part, *point, column_part, group, row_part = tasks.point(number)
            part = sums.into_part(nest, row_part).moved(code, self.column, *self.columns_of(column_part, group))
            for dim, index in zip(schedule.batch, point):
                part = part.moved(code, dim, index)
            if schedule.has_partials:
                size = product(nest.extents[: self.column + 1])
                part = part.with_cursor(3, part.cursors[3].shifted(code, depth_part * size))
            if schedule.slice:
                self.slices(part, depth_part, row_part)
            else:
                deepest = estimate(*(nest.extents[dim] for dim in self.depth))
                self.block(part, row_part, deepest, part.moved(code, self.column, span))

        if schedule.parallel:
            in_parallel(code, tasks.size, task)
        else:
            repeat(code, 0, tasks.size, task)
        sums.finish()

    def columns_of(self, part: Number, group: Number) -> tuple[Number, Number]:
        """The first column of a group of panels, and how many it has. The last group of a part may have none."""
        columns, width, parts = self.nest.extents[self.column], self.tile.width, self.schedule.column_parts
        first, end = (n * width for n in share(ceil_div(columns, width), part, parts))
        first, end = first + group * self.span, columns if parts == 1 else self.code.min(end, columns)
        return first, self.span if is_(columns % (self.span * parts), 0) else self.code.min(end - first, self.span)

    def slices(self, nest: Nest, part: Number, row_part: Number) -> None:
        """Cuts the depth into slices: its inner dimensions whole, the next in steps, and the others point by point."""
        code, outer, inner, most = self.code, list(self.depth), 1, self.schedule.slice
        while len(outer) > 1 and isinstance(n := nest.extents[outer[-1]], int) and 0 < inner * n <= most:
            inner *= static(nest.extents[outer.pop()])
        extent, step = nest.extents[outer[-1]], most // inner
        if isinstance(extent, int) and extent:
            step = ceil_div(extent, ceil_div(extent, step))
        is_even = is_(extent % step, 0) and not is_(extent, 0)
        grid = Grid([*(nest.extents[dim] for dim in outer[:-1]), code.max(ceil_div(extent, step), 1)])

        first, end = share(grid.size, part, self.schedule.depth_parts)
        sums, kept = None, self.schedule.kept_tiles * self.schedule.panels
        if kept:
            tiles = self.tiles_of_a_task if is_static(self.row_tiles.count) else kept
            sums = code.stack(self.dtype, tiles * self.tile.rows * self.tile.width)

        def piece(number: Number) -> Nest:
            *point, index = grid.point(number)
            length = step if is_even else code.min(extent - index * step, step)
            piece = nest.moved(code, outer[-1], index * step, length)
            for dim, i in zip(outer, point):
                piece = piece.moved(code, dim, i)
            return piece

        def one(number: Number) -> None:
            is_last = code.reg(number + 1).eq(end)
            following = piece(code.select(is_last, first, number + 1)).moved(code, outer[-1], 0, step)
            following = following.moved(code, self.column, code.select(is_last, self.span, 0))
            running = None if sums is None else _RunningSums(sums, code.reg(number).eq(first), is_last)
            self.block(piece(number), row_part, inner * step, following, running)

        repeat(code, first, end, one)

    def block(
        self, nest: Nest, row_part: Number, deepest: int, following: Nest, running: _RunningSums | None = None
    ) -> None:
        """Some rows of some panels, summed over at most `deepest` points. The `following` block is as large."""
        code, tile, column, schedule = self.code, self.tile, self.column, self.schedule
        columns, depth = nest.extents[column], {dim: nest.extents[dim] for dim in self.depth}
        steps = {dim: n for dim, n in depth.items() if not is_(n, 1)}
        even, panels = is_(self.nest.extents[column] % tile.width, 0), ceil_div(columns, tile.width)

        def panel(at: Nest, index: Number) -> Nest:
            left = columns if is_(panels, 1) else code.min(columns - index * tile.width, tile.width)
            width = tile.width if even else left
            return at.moved(code, column, index * tile.width, width)

        fetcher = Fetcher(code, self.nest, self.dtype, column, schedule, self.tiles_of_a_task)
        packed, ahead = None, fetcher.next_block(following, depth, deepest)
        if schedule.packed:
            box = {**depth, column: columns}
            packed = pack_panels(code, nest.cursors[RIGHT], box, tile.width, schedule.panels, deepest, even)
        is_far = (
            not (schedule.packs_a or schedule.streams_a) and fetcher.reach(nest.cursors[LEFT]) > code.target.l2 // 2
        )
        finishes = running.is_last if running else True

        def one_tile(
            number: Number, index: Number, at: Nest, offsets: Sequence[Number], skipped: dict[int, Number]
        ) -> None:
            here, place = panel(at, index), (number - row_tiles[0]) * schedule.panels + index
            if schedule.in_panels:
                b = here.cursors[RIGHT]
                b, lanes = b.along(self.rank, {**dict(enumerate(b.strides)), column: 1}), column_lanes(tile, column)
            elif packed is None:
                b, lanes = here.cursors[RIGHT], column_lanes(tile, column, here.extents[column])
            else:
                b, lanes = packed.shifted(code, index * (deepest * tile.width)), column_lanes(tile, column)
            rows = [here.cursors[LEFT].shifted(code, offset) for offset in offsets]
            code.if_(finishes, lambda: fetcher.epilogue(here))
            fetcher.next_rows(rows, index)
            meanwhile = together([fetch(place) for fetch in ahead if fetch])
            totals = tile_sums(code, tile, steps, rows, b, lanes, self.dtype, is_far, meanwhile)
            results = running.add(code, place, totals) if running else _stored(code, totals)
            code.if_(finishes, lambda: self.finish(here, results, skipped))

        def along_rows(number: Number) -> None:
            rows = self.row_tiles.at(code, nest, number)
            repeat(code, 0, panels, lambda index: one_tile(number, index, *rows))

        def along_panel(index: Number) -> None:
            repeat(code, *row_tiles, lambda number: one_tile(number, index, *self.row_tiles.at(code, nest, number)))

        row_tiles = share(self.row_tiles.count, row_part, self.row_parts)
        if schedule.columns_first:
            repeat(code, 0, panels, along_panel)
        else:
            repeat(code, *row_tiles, along_rows)

    def finish(self, nest: Nest, results: Reg, skipped: dict[int, Number]) -> None:
        code, tile = self.code, self.tile
        strides = {dim: n * tile.width for dim, n in zip(tile.box, row_major(list(tile.box.values())))}
        nest = _epilogue(nest.with_cursor(PRODUCT, cursor(results, self.rank, {**strides, self.column: 1})))
        for dim, count in skipped.items():
            nest = nest.moved(code, dim, count, nest.extents[dim] - count)
        is_whole = tile.unroll > 1 and _gains_from_whole_rows(nest, self.column)
        lanes = VectorSpan(self.column, tile.width if is_whole else tile.lanes)

        def write(width: Number) -> None:
            at = nest.moved(code, self.column, 0, width)
            if reductions_of(at):
                return write_with_sums(code, at, list(tile.box), VectorSpan(self.column, tile.lanes))
            walk(code, at, list(tile.box), lambda row: sweep(code, row, lanes, lambda point: point.write(nest.outputs)))

        width, columns = nest.extents[self.column], self.nest.extents[self.column]
        if isinstance(width, Reg) and isinstance(columns, int):  # one of two, and known remainders are stored faster
            code.if_(width.eq(tile.width), lambda: write(tile.width), lambda: write(columns % tile.width))
        else:
            write(width)
