"""Blocks: small matrices in a worker's own memory, with room for whole register tiles beyond their edges."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from ....dialects.core.access import Apply, Expression
from ....dialects.core.types import I64, DType
from ....dialects.tensor.affine import is_
from ...code import Code, Reg
from ...kernels.contraction import Scratch
from ...kernels.nest import Cursor, Nest, Number, Output, Read, Uniform, ceil_div, filling
from ...kernels.streaming import stream
from ...kernels.tasks import in_parallel, task_count
from ...kernels.tiles import LINE, MOST_ROWS, Tile, choose_tile, column_lanes, tile_sums
from ...kernels.vectors import lane_count, repeat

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
        stream(self.data.code, filling(self.data.dtype, (rows, columns), value, self.cursor), threaded=False)

    def take(self, source: Matrix, rows: Number, columns: Number, factor: Reg | None = None, add: bool = False) -> None:
        """Copies or adds so much of the source, perhaps scaled."""
        dtype = self.data.dtype
        value: Expression = Read(dtype, 0)
        if factor is not None:
            value = Apply(dtype, "mul", (value, Uniform(dtype, factor)))
        output = Output(value, Read(dtype, 1), "add" if add else None)
        stream(self.data.code, Nest((rows, columns), (source.cursor, self.cursor), (output,)), threaded=False)


def rounded_up(n: Number, multiple: int) -> Number:
    return ceil_div(n, multiple) * multiple


def tile_for(code: Code, dtype: DType, rows: int, columns: Number, depth: int, most_vectors: int = 4) -> Tile:
    lanes = lane_count(code.target.vector_bytes, dtype.itemsize, columns)
    return choose_tile(code.target, lanes, {0: rows}, columns, depth, widest=most_vectors * lanes)


def multiply(
    tile: Tile, a: Matrix, b: Matrix, into: Matrix, shape: tuple[Number, Number, Number], join: Join | None = None
) -> None:
    """`a @ b` for a `shape` of rows, depth and columns. Only the depth is exact: the others go on to whole tiles."""
    code, (rows, depth, columns) = a.data.code, shape

    def one_panel(panel: Number) -> None:
        right = Cursor(b.at(0, panel * tile.width).data, 0, b.strides)

        def one_tile(index: Number) -> None:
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


def in_workers(
    code: Code,
    workspace: Scratch,
    dtype: DType,
    count: Number,
    cycles: Number,
    shapes: Sequence[tuple[Number, Number]],
    task: Callable[..., None],
) -> None:
    """`task(number, *blocks)` for each number below `count`, with a block for each shape.

    Masks make tasks unequal, so each thread takes the next that is free. No result depends on which one that is.
    """
    line = LINE // dtype.itemsize
    strides = [1 if is_(columns, 1) else (ceil_div(columns, line) | 1) * line for _, columns in shapes]  # odd lines
    sizes = [rounded_up((rows + MOST_ROWS) * stride, line) for (rows, _), stride in zip(shapes, strides)]
    workers, size = code.min(task_count(code, cycles, count), code.target.threads), sum(sizes)
    memory, taken = workspace(dtype, workers * size), code.stack(I64, 1)
    code.store(0, taken, 0)

    def work(worker: Number) -> None:
        starts = (worker * size + sum(sizes[:i]) for i in range(len(sizes)))
        blocks = [Matrix(code.offset(memory, start), (stride, 1)) for start, stride in zip(starts, strides)]
        if is_(workers, 1):
            repeat(code, 0, count, lambda number: task(number, *blocks))
            return
        following = partial(code.atomic, "add", taken, 0, 1)
        code.while_(lambda number: number < count, lambda number: task(number, *blocks) or following(), [following()])

    in_parallel(code, workers, work)
