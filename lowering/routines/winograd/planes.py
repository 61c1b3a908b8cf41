"""What the convolution and its weight's gradient share: chunks, panels, and the product of two planes."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ....dialects.core.types import estimate
from ....dialects.tensor.affine import is_
from ...code import I32, Code, Reg
from ...kernels.choices import Choices
from ...kernels.contraction import Scratch
from ...kernels.nest import Cursor, Number, Strided, ceil_div, is_static, static
from ...kernels.tasks import Grid, in_parallel, share
from ...kernels.tiles import LINE, Meanwhile, Tile, choose_tile, column_lanes, scheduled_tile, tile_sums
from ...kernels.vectors import lane_count, repeat
from .transforms import transform

MOST_FETCHED_AT_ONCE = STEPS_IN_A_TURN = 16


@dataclass(frozen=True)
class Planes:
    """A matrix for each plane. Rows hold whole vectors, and neither rows nor planes compete for a set of the cache."""

    code: Code
    m: int
    rows: int
    columns: int
    itemsize: int
    data: Reg | None = None
    are_adjacent: bool = False
    """They may be where each is only read, from end to end."""

    @property
    def row_stride(self) -> int:
        size = self.columns * self.itemsize
        size += -size % self.code.target.vector_bytes
        return (size + (0 if size % (8 * LINE) else LINE)) // self.itemsize

    @property
    def stride(self) -> int:
        if self.are_adjacent:
            return self.rows * self.row_stride
        return (ceil_div(self.rows * self.row_stride * self.itemsize, LINE) | 1) * LINE // self.itemsize

    @property
    def size(self) -> int:
        return (self.m + 2) ** 2 * self.stride

    @property
    def bytes(self) -> int:
        return self.size * self.itemsize

    def across(self, row: Number) -> Cursor:
        """One row of every plane, as a transform sees it."""
        start = Cursor(self.data, 0, ((self.m + 2) * self.stride, self.stride))
        return start.shifted(self.code, row * self.row_stride)

    def at(self, plane: Number, row: Number = 0, column: Number = 0) -> Reg:
        assert self.data is not None
        return self.code.offset(self.data, plane * self.stride + row * self.row_stride + column)


class Panel(NamedTuple):
    number: Number
    width: int


class Ahead(NamedTuple):
    """Memory that is wanted soon. Each step of a product asks for so many more elements of it."""

    data: Reg
    step: int


class Wanted(NamedTuple):
    """Pieces of an image that a transform will soon need. They are asked for in order, while planes are multiplied."""

    data: Reg
    pieces: int
    stride: int
    size: int


class PlaneRoutine:
    tile: Tile
    chunk: int
    """How many tiles a chunk holds."""

    def __init__(self, code: Code, m: int, x: Strided, y: Strided, workspace: Scratch, choices: Choices) -> None:
        """`y` is the result of the convolution, or its cotangent."""
        self.code, self.m, self.x, self.y, self.workspace = code, m, x, y, workspace
        self.dtype, self.channels, self.filters = x.data.dtype, static(x.shape[3]), static(y.shape[3])
        self.tiles, self.planes = Grid([x.shape[0], (x.shape[1] - 2) // m, (x.shape[2] - 2) // m]), (m + 2) ** 2
        self.typical, self.choices = estimate(*self.tiles.counts), choices
        self.spoilt = code.stack(I32, 1)
        """Any task that writes an infinity or a NaN sets this."""
        code.store(0, self.spoilt, 0)

    def if_spoilt(self, then: Callable[[], None]) -> None:
        self.code.if_(self.code.load(self.spoilt, 0).ne(0), then, unlikely=True)

    def choose_tile(self, rows: str, height: int, width: int = 0) -> None:
        def best(lanes: int) -> Tile:
            if width:
                return self.tallest_tile(lanes, width // lanes, height, width)
            vectors = ceil_div(self.filters, lanes)  # an odd number goes by threes, and a narrower panel ends it
            return self.tallest_tile(lanes, min(vectors, 3) if vectors % 2 else vectors, height)

        lanes = lane_count(self.code.target.vector_bytes, self.dtype.itemsize, self.filters)
        self.tile = scheduled_tile(self.choices, best, lanes, {rows: (0, height), "filters": (1, self.filters)})

    def tallest_tile(self, lanes: int, vectors: int, height: int, width: int = 0) -> Tile:
        """`bands` wastes no rows, so the tile is chosen as if every height divided theirs."""
        tile = choose_tile(self.code.target, lanes, {0: 5040}, vectors * lanes, self.channels, width=width)
        return replace(tile, box={0: min(tile.rows, height)})

    def shaped(self, rows: int, columns: int) -> Planes:
        return Planes(self.code, self.m, rows, columns, self.dtype.itemsize)

    def on_stack(self, planes: Planes) -> Planes:
        return replace(planes, data=self.code.stack(self.dtype, planes.size))

    def shared(self, planes: Planes, count: Number) -> Callable[[Number], Planes]:
        """So many of them, which all tasks can reach."""
        memory = self.workspace(self.dtype, count * planes.size)
        return lambda index: replace(planes, data=self.code.offset(memory, index * planes.size))

    @property
    def chunks(self) -> Number:
        return ceil_div(self.tiles.size, self.chunk)

    def length(self, chunk: Number) -> Number:
        total = self.tiles.size
        return self.chunk if is_(total % self.chunk, 0) else self.code.min(total - chunk * self.chunk, self.chunk)

    @property
    def panels(self) -> int:
        return ceil_div(self.filters, self.tile.width)

    def with_panel(self, number: Number, body: Callable[[Panel], None]) -> None:
        """A last panel that is narrower has code of its own, so that every width is known."""
        whole, rest = divmod(self.filters, self.tile.width)
        sides = lambda: body(Panel(number, self.tile.width)), lambda: body(Panel(whole, rest))
        self.code.if_(number < whole if whole and rest else bool(whole), *sides)

    def each_panel(self, first: Number, last: Number, body: Callable[[Panel], None]) -> None:
        repeat(self.code, first, last, lambda number: self.with_panel(number, body))

    def corner(self, image: Strided, chunk: Number, tile: Number) -> Number:
        n, i, j = self.tiles.point(chunk * self.chunk + tile)
        return n * image.strides[0] + i * (self.m * image.strides[1]) + j * (self.m * image.strides[2])

    def in_image(self, image: Strided, chunk: Number, tile: Number, panel: Number = 0) -> Cursor:
        start = self.corner(image, chunk, tile) + panel * self.tile.width
        return Cursor(image.data, 0, image.strides[1:3]).shifted(self.code, start)

    def transform_tile(self, chunk: Number, tile: Number, v: Planes) -> None:
        transform(self.code, self.m, "B", self.in_image(self.x, chunk, tile), v.across(tile), self.channels)

    def transform_image(self, chunk: Number, v: Planes) -> Planes:
        repeat(self.code, 0, self.length(chunk), lambda tile: self.transform_tile(chunk, tile, v))
        return v

    def share_image(self, v: Callable[[Number], Planes]) -> None:
        """Transforms every chunk, on all threads."""
        code, chunk, tasks = self.code, self.chunk, 2 * self.code.target.threads

        def one(number: Number) -> None:
            self.transform_tile(number // chunk, number % chunk, v(number // chunk))

        in_parallel(code, tasks, lambda task: repeat(code, *share(self.tiles.size, task, tasks), one))

    def pixels(self, image: Strided, chunk: Number, panel: Number | None = None) -> list[Wanted]:
        """About those that this chunk is the first to touch, as if tiles lay evenly along the image's memory."""
        _, rows, columns = self.tiles.counts
        if not is_static(*image.strides) or estimate(*image.shape) * self.dtype.itemsize <= self.code.target.l2:
            return []
        whole, row, pixel = map(static, image.strides[:3])
        if not 0 < pixel <= row <= whole:
            return []
        line, tiles = LINE // self.dtype.itemsize, static(rows * columns)
        count, halo = ceil_div(self.chunk * whole // pixel, tiles), 2 * row * (image is self.x)
        start = (chunk * self.chunk + columns) * (whole // pixel) // tiles * pixel + halo
        if panel is None or self.panels == 1:
            return [Wanted(self.code.offset(image.data, start), ceil_div(count * pixel, line), line, line)]
        return [Wanted(self.code.offset(image.data, start + panel * self.tile.width), count, pixel, self.tile.width)]

    def next_pixels(self, chunk: Number, panel: Panel) -> list[Wanted]:
        """This panel's share of the next chunk."""
        shares = [it._replace(pieces=ceil_div(it.pieces, self.panels)) for it in self.pixels(self.x, chunk + 1)]
        return [it._replace(data=self.code.offset(it.data, panel.number * (it.pieces * it.stride))) for it in shares]

    def fetch(self, wanted: Sequence[Wanted], turn: Number, turns: int) -> None:
        for it in wanted:
            count = min(ceil_div(it.pieces, turns), MOST_FETCHED_AT_ONCE)
            data = self.code.offset(it.data, turn * (count * it.stride))
            for piece, start in itertools.product(range(count), range(0, it.size, LINE // self.dtype.itemsize)):
                self.code.prefetch(data, piece * it.stride + start)

    def tile_for(self, panel: Panel, height: int) -> Tile:
        vectors = ceil_div(panel.width, self.tile.lanes)
        if vectors == self.tile.vectors:
            return self.tile
        return replace(self.tallest_tile(self.tile.lanes, vectors, height), vectors=vectors)

    def bands(self, tile: Tile, height: int, needed: Number, body: Callable[[Tile, Number, Number], None]) -> None:
        """`body(tile, number, row)` for register tiles of nearly equal heights, as far as the rows are `needed`."""
        for rows, number, row, count in _bands(height, tile.rows):
            band = replace(tile, box={0: rows})
            trips = count if is_(needed, height) else self.code.min(ceil_div(needed - row, rows), count)
            repeat(self.code, 0, trips, lambda i, band=band, n=number, row=row: body(band, n + i, row + i * band.rows))

    def multiply(
        self, tile: Tile, depth: Number, a: Reg, strides: tuple[int, int], b: Reg, into: Reg, ahead: Sequence[Ahead]
    ) -> None:
        """The strides are those of the rows and the depth of `a`. The two others are a panel wide."""
        code, width = self.code, self.shaped(1, self.tile.width).row_stride

        line, turns = (
            LINE // self.dtype.itemsize,
            ceil_div(depth if isinstance(depth, int) else self.chunk, STEPS_IN_A_TURN),
        )

        def fetch(turn: Number) -> None:
            for it in ahead:
                data = code.offset(it.data, turn * (STEPS_IN_A_TURN * it.step))
                for start in range(0, STEPS_IN_A_TURN * it.step, max(line, it.step)):
                    code.prefetch(data, start)

        rows = [Cursor(a, row * strides[0], (strides[1], 0)) for row in range(tile.rows)]
        operands = {0: depth}, rows, Cursor(b, 0, (width, 1)), column_lanes(tile, 1), self.dtype
        totals = tile_sums(
            code, tile.unrolled(code.target, 2), *operands, meanwhile=Meanwhile(turns, fetch) if ahead else None
        )
        for i, total in enumerate(totals):
            code.store(total, into, i // tile.vectors * width + i % tile.vectors * tile.lanes)


def _bands(height: int, most: int) -> Iterator[tuple[int, int, int, int]]:
    """For each of at most two heights: that, the first band's number and row, and how many bands have it."""
    count = ceil_div(height, most)
    rows, taller = divmod(height, count)
    if taller:
        yield rows + 1, 0, 0, taller
    yield rows, taller, taller * (rows + 1), count - taller
