"""Blocks: small matrices in a worker's own memory, with room for whole register tiles beyond their edges."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from ....dialects.core.access import Apply, Expression
from ....dialects.core.types import I64, DType, estimate
from ....dialects.tensor.affine import is_
from ...code import Code, Reg
from ...kernels.contraction import Scratch
from ...kernels.nest import Cursor, Nest, Number, Output, Read, Uniform, ceil_div, filling, static
from ...kernels.streaming import stream
from ...kernels.tasks import in_parallel, task_count
from ...kernels.tiles import LINE, MOST_ROWS, Tile, choose_tile, column_lanes, tile_sums
from ...kernels.vectors import Point, VectorSpan, lane_count, repeat, transposed, walk

MOST_UNROLLED_VECTORS = 16
MOST_PREFETCHED_LINES = 16

Join = Callable[[Number, Reg, Reg], Reg]
"""From the number of a row, what a block holds there, and a new sum, to what it is to hold."""


@dataclass(frozen=True)
class Matrix:
    data: Reg
    strides: tuple[Number, Number]

    @property
    def cursor(self) -> Cursor:
        return Cursor(self.data, 0, self.strides)

    @property
    def T(self) -> Matrix:
        return Matrix(self.data, (self.strides[1], self.strides[0]))

    def at(self, row: Number, column: Number = 0) -> Matrix:
        """The part that starts there."""
        return Matrix(self.data.code.offset(self.data, row * self.strides[0] + column * self.strides[1]), self.strides)

    def load(self, row: Number, column: Number = 0, lanes: int = 0) -> Reg:
        return self.data.code.load(self.at(row, column).data, 0, lanes)

    def store(self, value: Reg, row: Number, column: Number = 0) -> None:
        self.data.code.store(value, self.at(row, column).data, 0)

    def fill(self, value: float, rows: Number, columns: Number) -> None:
        _by_rows(self.data.code, filling(self.data.dtype, (rows, columns), value, self.cursor), self.data.dtype)

    def take(self, source: Matrix, rows: Number, columns: Number, factor: Reg | None = None, add: bool = False) -> None:
        """Copies or adds so much of the source, perhaps scaled."""
        dtype = self.data.dtype
        value: Expression = Read(dtype, 0)
        if factor is not None:
            value = Apply(dtype, "mul", (value, Uniform(dtype, factor)))
        output = Output(value, Read(dtype, 1), "add" if add else None)
        _by_rows(self.data.code, Nest((rows, columns), (source.cursor, self.cursor), (output,)), dtype)

    def pack(self, source: Matrix, rows: Number, columns: Number, tile: Tile, factor: Reg | None = None) -> None:
        """`take`. It also clears the columns that only fill up a tile, whose stale bits could be slow subnormals."""
        code, spare = self.data.code, columns % tile.width
        code.if_(code.reg(spare).ne(0), lambda: self.at(0, columns - spare).fill(0, rows, tile.width))
        self.take(source, rows, columns, factor)

    def pack_transposed(self, source: Matrix, rows: Number, columns: Number, tile: Tile) -> None:
        """`pack` of the transpose of so much of the source. Square pieces go through registers, if they can."""
        code, side = self.data.code, tile.lanes
        if not (is_(source.strides[1], 1) and is_(columns % side, 0)):
            return self.pack(source.T, columns, rows, tile)

        def strip(i: Number) -> None:
            sources = [source.at(code.min(i * side + row, rows - 1)) for row in range(side)]  # the last fills the tile

            def square(j: Number) -> None:
                corner = self.at(j * side, i * side)
                for row, vector in enumerate(transposed(code, [x.load(0, j * side, side) for x in sources])):
                    corner.store(vector, row)

            repeat(code, 0, columns // side, square)

        repeat(code, 0, rounded_up(rows, tile.width) // side, strip)


Blocks = Mapping[str, Matrix]


def _by_rows(code: Code, nest: Nest, dtype: DType) -> None:
    """A short row has no loop of its own, so that the loads of many rows are under way at once."""
    columns = nest.extents[1]
    lanes = lane_count(code.target.vector_bytes, dtype.itemsize, columns)
    is_short = isinstance(columns, int) and lanes <= columns <= MOST_UNROLLED_VECTORS * lanes and columns % lanes == 0
    if not is_short or not all(is_(cursor.strides[1], 1) for cursor in nest.cursors):
        return stream(code, nest, threaded=False)

    def one_row(row: Nest) -> None:
        for start in range(0, static(columns), lanes):
            Point(code, row.moved(code, 1, start), VectorSpan(1, lanes)).write(nest.outputs)

    walk(code, nest, [0], one_row)


class Ahead(NamedTuple):
    """Rows that will soon be needed. The processor would not foresee them, since those of a head lie far apart."""

    matrix: Matrix
    rows: Number
    columns: Number

    def prefetch(self, turn: Number, turns: int) -> None:
        """The share of one of about so many turns. A row may start within a line, and then reaches into one more."""
        code, line = self.matrix.data.code, LINE // self.matrix.data.dtype.itemsize
        count, width = ceil_div(estimate(self.rows), turns), min(estimate(self.columns), MOST_PREFETCHED_LINES * line)

        def one_row(row: Number) -> None:
            for column in *range(0, width, line), width - 1:
                code.prefetch(self.matrix.at(row).data, column)

        if is_(self.matrix.strides[1], 1):
            repeat(code, turn * count, code.min((turn + 1) * count, self.rows), one_row)


def rounded_up(n: Number, multiple: int) -> Number:
    return ceil_div(n, multiple) * multiple


def tile_for(
    code: Code, dtype: DType, rows: int, columns: Number, depth: int, unroll: int, most_vectors: int = 4
) -> Tile:
    """Its rows divide those of a block, so that no tile reaches into the next block's sums."""
    lanes = lane_count(code.target.vector_bytes, dtype.itemsize, columns)
    best = choose_tile(code.target, lanes, {0: rows}, columns, depth, widest=most_vectors * lanes)
    return replace(best, box={0: max(n for n in range(1, best.rows + 1) if rows % n == 0)}).unrolled(
        code.target, unroll
    )


def multiply(
    tile: Tile,
    a: Matrix,
    b: Matrix,
    into: Matrix,
    shape: tuple[Number, Number, Number],
    join: Join | None = None,
    ahead: Sequence[Ahead] = (),
) -> None:
    """`a @ b` for a `shape` of rows, depth and columns. Only the depth is exact: the others go on to whole tiles.

    With each tile, some more of what lies `ahead` is asked for.
    """
    code, (rows, depth, columns) = a.data.code, shape
    tiles = ceil_div(estimate(rows), tile.rows) * ceil_div(estimate(columns), tile.width)

    def one_panel(panel: Number) -> None:
        right = Cursor(b.at(0, panel * tile.width).data, 0, b.strides)

        def one_tile(index: Number) -> None:
            for wanted in ahead:
                wanted.prefetch(panel * ceil_div(rows, tile.rows) + index, tiles)
            first = index * tile.rows
            left, corner = a.at(first), into.at(first, panel * tile.width)
            lefts = [Cursor(left.data, 0, (a.strides[1], 0)).shifted(code, i * a.strides[0]) for i in range(tile.rows)]
            sums = tile_sums(code, tile, {0: depth}, lefts, right, column_lanes(tile, 1), into.data.dtype)
            for i, total in enumerate(sums):
                row, column = i // tile.vectors, i % tile.vectors * tile.lanes
                joined = join(first + row, corner.load(row, column, tile.lanes), total) if join else total
                corner.store(joined, row, column)

        repeat(code, 0, ceil_div(rows, tile.rows), one_tile)

    repeat(code, 0, ceil_div(columns, tile.width), one_panel)


def adding(row: Number, old: Reg, new: Reg) -> Reg:
    return old + new


def in_pieces(code: Code, start: Number, stop: Number, size: int, body: Callable[[Number, Number], object]) -> None:
    """`body(first, count)` for each piece of the range."""
    total = stop - start

    def piece(index: Number) -> None:
        count = total if isinstance(total, int) and total <= size else code.min(total - index * size, size)
        body(start + index * size, size if is_(total % size, 0) else count)

    repeat(code, 0, ceil_div(total, size), piece)


def tasks_for_each(code: Code, heads: Number) -> Number:
    """Into how many to cut each of so many heads, for every thread to have two."""
    threads = code.target.threads
    return 1 if threads == 1 else (2 * threads - 1) // code.max(heads, 1) + 1


def _stride(columns: Number, line: int) -> Number:
    """With an odd number of cache lines in a row, a column does not crowd into a few sets of the cache."""
    return 1 if is_(columns, 1) else (ceil_div(columns, line) | 1) * line


def in_workers(
    code: Code,
    workspace: Scratch,
    dtype: DType,
    count: Number,
    cycles: Number,
    shapes: Mapping[str, tuple[Number, Number]],
    task: Callable[[Number, Number, Blocks], None],
) -> None:
    """`task(number, likely_next, blocks)` for each number below `count`, with a block for each shape.

    Masks make tasks unequal, so each thread takes the next that is free. No result depends on which one that is.
    """
    line = LINE // dtype.itemsize
    strides = [_stride(columns, line) for _, columns in shapes.values()]
    sizes = [rounded_up((rows + MOST_ROWS) * stride, line) for (rows, _), stride in zip(shapes.values(), strides)]
    workers, size = code.min(task_count(code, cycles, count), code.target.threads), sum(sizes)
    memory, taken = workspace(dtype, workers * size), code.stack(I64, 1)
    code.store(0, taken, 0)

    def work(worker: Number) -> None:
        starts = (worker * size + sum(sizes[:i]) for i in range(len(sizes)))
        blocks = {name: Matrix(code.offset(memory, at), (n, 1)) for name, at, n in zip(shapes, starts, strides)}
        following = partial(code.atomic, "add", taken, 0, 1)

        def one(number: Reg) -> Reg:
            task(number, code.min(number + workers, count - 1), blocks)
            return following()

        code.while_(lambda number: number < count, one, [following()])

    in_parallel(code, workers, work)
