"""3x3 convolution by Winograd's F(m x m, 3 x 3): y = A' ((G w G') * (B x B')) A on each tile.

With m = 4 the products in the middle take a quarter of the multiplications of the direct method. They are one matrix
product for each of the (m + 2)^2 *planes*, done by the same register tile as any other. Tiles go in *chunks* and
filters in *panels*, so that what one task transforms is still in its cache when it is multiplied.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable

from ...dialects.core.types import estimate
from ...dialects.tensor.affine import is_
from ...dialects.tensor.kernel import WinogradOp, WinogradWeightGradOp
from ..code import I32, Code, Reg
from ..kernels.choices import Choices
from ..kernels.contraction import Scratch
from ..kernels.contraction_schedule import MOST_DEPTH_PARTS
from ..kernels.nest import (
    Cursor,
    Number,
    Strided,
    ceil_div,
    copying,
    filling,
    product,
    row_major,
    static,
    summing,
)
from ..kernels.streaming import stream
from ..kernels.tasks import Grid, in_parallel, share
from ..kernels.tiles import LINE, Tile, choose_tile, column_lanes, multiply, scheduled_tile
from ..kernels.vectors import lane_count, repeat
from . import lower_routine
from .winograd_repair import repair
from .winograd_transforms import transform

SKEW = 16
"""Added to each plane, so that planes do not compete for one set of the cache."""


@lower_routine.register
def _convolution(
    op: WinogradOp, code: Code, workspace: Scratch, choices: Choices, x: Strided, w: Strided, y: Strided
) -> None:
    (routine := _ImageRoutine(code, op.tile, x, y.shape[3], workspace, choices)).run(w, y, op.adjoint)
    filters, channels, rows, columns = w.strides
    weight = Cursor(w.data, 0, (0, 0, 0, filters, rows, columns, channels))
    if op.adjoint:
        weight = Cursor(w.data, 2 * (rows + columns), (0, 0, 0, channels, -rows, -columns, filters))
    windows = Cursor(x.data, 0, (*x.strides[:3], 0, *x.strides[1:]))
    routine.if_spoilt(lambda: repair(code, y.data, (*y.shape, 3, 3, x.shape[3]), windows, weight))


@lower_routine.register
def _gradient(
    op: WinogradWeightGradOp, code: Code, workspace: Scratch, choices: Choices, x: Strided, dy: Strided, dw: Strided
) -> None:
    (routine := _WeightRoutine(code, op.tile, x, dw.shape[3], workspace, choices)).run(dy, dw)
    pixels = dy.shape[0], dy.shape[1] - op.spare[0], dy.shape[2] - op.spare[1]
    windows = Cursor(x.data, 0, (x.strides[3], *x.strides[1:3], 0, *x.strides[:3]))
    cotangent = Cursor(dy.data, 0, (0, 0, 0, dy.strides[3], *dy.strides[:3]))
    routine.if_spoilt(lambda: repair(code, dw.data, (*dw.shape, *pixels), windows, cotangent))


class _Planes:
    """A matrix for each plane."""

    def __init__(self, code: Code, m: int, data: Reg, rows: int, columns: int) -> None:
        self.code, self.m, self.data, self.columns, self.stride = code, m, data, columns, rows * columns + SKEW

    @staticmethod
    def size(m: int, rows: int, columns: int) -> int:
        return (m + 2) ** 2 * (rows * columns + SKEW)

    def across(self, row: Number) -> Cursor:
        """One row of every plane, as a transform sees it."""
        return Cursor(self.data, 0, ((self.m + 2) * self.stride, self.stride)).shifted(self.code, row * self.columns)

    def matrix(self, plane: Number, row: Number = 0) -> Reg:
        return self.code.offset(self.data, plane * self.stride + row * self.columns)


class _WinogradRoutine:
    tile: Tile
    chunk: int
    """How many tiles a chunk holds."""

    def __init__(self, code: Code, m: int, x: Strided, filters: Number, workspace: Scratch, choices: Choices) -> None:
        self.code, self.m, self.x, self.filters, self.workspace = code, m, x, static(filters), workspace
        self.dtype, self.channels, self.planes = x.data.dtype, static(x.shape[3]), (m + 2) ** 2
        self.tiles = Grid([x.shape[0], (x.shape[1] - 2) // m, (x.shape[2] - 2) // m])
        self.typical, self.choices = estimate(*self.tiles.counts), choices
        self.spoilt = code.stack(I32, 1)
        """Any task that writes an infinity or a NaN sets this."""
        code.store(0, self.spoilt, 0)

    def choose_tile(self, rows: str, height: int, depth: int, widest: int = 1 << 30) -> None:
        target, loops = self.code.target, {rows: (0, height), "filters": (1, self.filters)}

        def best(lanes: int) -> Tile:
            return choose_tile(target, lanes, {0: height}, self.filters, depth, widest=widest)

        lanes = lane_count(target.vector_bytes, self.dtype.itemsize, self.filters)
        self.tile = scheduled_tile(self.choices, best, lanes, loops)

    def require_room(self, key: str, *matrices: tuple[int, int]) -> None:
        self.choices.require_room(key, sum(_Planes.size(self.m, *shape) for shape in matrices) * self.dtype.itemsize)

    def if_spoilt(self, then: Callable[[], None]) -> None:
        self.code.if_(self.code.load(self.spoilt, 0).ne(0), then, unlikely=True)

    @property
    def chunks(self) -> Number:
        return ceil_div(self.tiles.size, self.chunk)

    @property
    def panels(self) -> int:
        return ceil_div(self.filters, self.tile.width)

    def length(self, chunk: Number) -> Number:
        return _piece(self.code, self.tiles.size, self.chunk, chunk)

    def width(self, panel: Number) -> Number:
        return _piece(self.code, self.filters, self.tile.width, panel)

    def tiles_that_fit(self, cache_bytes: int) -> int:
        return cache_bytes // (self.planes * (self.channels + self.tile.width) * self.dtype.itemsize)

    def scratch(self, rows: int, columns: int) -> _Planes:
        return _Planes(
            self.code, self.m, self.code.stack(self.dtype, _Planes.size(self.m, rows, columns)), rows, columns
        )

    def in_image(self, image: Strided, chunk: Number, tile: Number, panel: Number = 0) -> Cursor:
        n, i, j = self.tiles.point(chunk * self.chunk + tile)
        start = n * image.strides[0] + i * (self.m * image.strides[1]) + j * (self.m * image.strides[2])
        return Cursor(image.data, 0, image.strides[1:3]).shifted(self.code, start + panel * self.tile.width)

    def transform_image(self, chunk: Number, v: _Planes) -> _Planes:
        def one(t: Number) -> None:
            transform(self.code, self.m, "B", self.in_image(self.x, chunk, t), v.across(t), self.channels)

        repeat(self.code, 0, self.length(chunk), one)
        return v

    def prefetch(
        self, image: Strided, chunk: Number, turn: Number, turns: int, start: Number, width: int, halo: int = 0
    ) -> None:
        """A share of a chunk's pixels. Spread over the products, their loading overlaps with arithmetic."""
        code, line = self.code, LINE // self.dtype.itemsize

        def one_tile(t: Number) -> None:
            corner = self.in_image(image, chunk, t).shifted(code, start)

            def one_row(i: Number) -> None:
                row = corner.moved(code, 0, i)
                assert row.data is not None
                for j, channel in itertools.product(range(halo, halo + self.m), range(0, width, line)):
                    code.prefetch(row.data, row.start + j * row.strides[1] + channel)

            repeat(code, halo, halo + self.m, one_row)

        if estimate(*image.shape) * self.dtype.itemsize > code.target.l2 and width <= 8 * line:
            repeat(code, *share(self.chunk, turn, turns), one_tile)

    def multiply(self, a: Reg, row_stride: int, depth: Number, depth_stride: int, b: Reg, into: Reg) -> None:
        rows = [Cursor(a, row * row_stride, (depth_stride, 0)) for row in range(self.tile.rows)]
        panel = Cursor(b, 0, (self.tile.width, 1))
        multiply(self.code, self.tile, {0: depth}, rows, panel, column_lanes(self.tile, 1), into)


def _piece(code: Code, total: Number, size: int, index: Number) -> Number:
    return size if is_(total % size, 0) else code.min(total - index * size, size)


class _ImageRoutine(_WinogradRoutine):
    """Whichever is smaller, the transformed weight or the transformed image, is made once and shared."""

    def schedule(self) -> bool:
        """Sets the tile and the chunk, and tells whether it is the image that is shared."""
        target, channels, choices = self.code.target, self.channels, self.choices
        is_smaller = isinstance(self.tiles.size, int) and self.typical < self.filters
        shares_image = choices.one_of("pack", "image" if is_smaller else "weight", ("image", "weight")) == "image"
        widest = target.l2 // (self.planes * channels * self.dtype.itemsize) if shares_image else self.filters * 2
        self.choose_tile("tiles", min(self.typical, 168), channels, widest)
        wanted = min(max(self.tiles_that_fit(target.l2 // 4), 24), ceil_div(self.typical, target.threads))
        self.chunk = choices.count("chunk", ceil_div(wanted, self.tile.rows)) * self.tile.rows
        own = (channels, self.tile.width) if shares_image else (self.chunk, channels)
        self.require_room("chunk", own, (self.chunk, self.tile.width))
        return shares_image

    def run(self, w: Strided, y: Strided, adjoint: bool) -> None:
        shares_image = self.schedule()
        code, channels, tile = self.code, self.channels, self.tile
        count, *shape = (self.chunks, self.chunk, channels) if shares_image else (self.panels, channels, tile.width)
        size = _Planes.size(self.m, *shape)
        memory = self.workspace(self.dtype, count * size)

        def shared(index: Number) -> _Planes:
            return _Planes(code, self.m, code.offset(memory, index * size), *shape)

        def one_panel(panel: Number) -> None:
            u = self.transform_weight(w, adjoint, panel, self.scratch(channels, tile.width))
            repeat(code, 0, self.chunks, lambda chunk: self.finish(y, chunk, panel, shared(chunk), u))

        def one_chunk(chunk: Number) -> None:
            v = self.transform_image(chunk, self.scratch(self.chunk, channels))
            repeat(code, 0, self.panels, lambda panel: self.finish(y, chunk, panel, v, shared(panel)))

        if shares_image:
            in_parallel(code, self.chunks, lambda chunk: self.transform_image(chunk, shared(chunk)))
            in_parallel(code, self.panels, one_panel)
        else:
            in_parallel(code, self.panels, lambda panel: self.transform_weight(w, adjoint, panel, shared(panel)))
            in_parallel(code, self.chunks, one_chunk)

    def transform_image(self, chunk: Number, v: _Planes) -> _Planes:
        """Also clears the rows that only fill up the last register tile, whose stale bits could be slow denormals."""
        code, length = self.code, self.length(chunk)
        if not is_(length, self.chunk):
            spare = (ceil_div(length, self.tile.rows) * self.tile.rows - length) * (self.channels * self.dtype.itemsize)
            repeat(code, 0, self.planes, lambda plane: code.fill(v.matrix(plane, length), 0, spare))
        return super().transform_image(chunk, v)

    def transform_weight(self, w: Strided, adjoint: bool, panel: Number, u: _Planes) -> _Planes:
        """A few channels at a time are first copied so that their filters lie side by side."""
        code, width, step = self.code, self.width(panel), 16 if self.channels % 16 == 0 else 1
        filter_stride, channel_stride = w.strides[1::-1] if adjoint else w.strides[:2]
        taps = Cursor(w.data, 0, (channel_stride, *w.strides[2:], filter_stride)).moved(
            code, 3, panel * self.tile.width
        )
        strides = row_major((step, 3, 3, self.tile.width))
        staged = code.stack(self.dtype, static(step * strides[0]))
        if not is_(width, self.tile.width):
            code.fill(staged, 0, step * strides[0] * self.dtype.itemsize)
        source = (
            Cursor(staged, 8 * strides[2], (-strides[1], -strides[2])) if adjoint else Cursor(staged, 0, strides[1:3])
        )

        def some(index: Number) -> None:
            def one(c: Number) -> None:
                transform(
                    code, self.m, "G", source.shifted(code, c * strides[0]), u.across(index * step + c), u.columns
                )

            origin = taps.moved(code, 0, index * step)
            stream(code, copying(self.dtype, (step, 3, 3, width), origin, Cursor(staged, 0, strides)), threaded=False)
            repeat(code, 0, step, one)

        repeat(code, 0, self.channels // step, some)
        return u

    def finish(self, y: Strided, chunk: Number, panel: Number, v: _Planes, u: _Planes) -> None:
        code, rows, length = self.code, self.tile.rows, self.length(chunk)
        products = self.scratch(self.chunk, self.tile.width)

        def one_plane(p: Number) -> None:
            def some_rows(i: Number) -> None:
                self.multiply(v.matrix(p, i * rows), v.columns, v.columns, 1, u.matrix(p), products.matrix(p, i * rows))

            self.prefetch(y, chunk, p, self.planes, panel * self.tile.width, self.tile.width)
            self.prefetch(self.x, chunk + 1, panel * self.planes + p, self.panels * self.planes, 0, self.channels, 2)
            repeat(code, 0, ceil_div(length, rows), some_rows)

        def output(t: Number) -> None:
            tile = self.in_image(y, chunk, t, panel)
            transform(code, self.m, "A'", products.across(t), tile, self.width(panel), spoilt=self.spoilt)

        repeat(code, 0, self.planes, one_plane)
        repeat(code, 0, length, output)


class _WeightRoutine(_WinogradRoutine):
    """dw = G' (the sum over tiles of (B x B') * (A dy A')) G. Tasks split the tiles, or if they are few the filters."""

    def schedule(self, size: int) -> tuple[int, int]:
        """Sets the tile and the chunk, and gives the number of partial results and of groups of filters."""
        target, choices = self.code.target, self.choices
        self.choose_tile("channels", self.channels, 64)
        chunks = ceil_div(self.typical, max(min(self.tiles_that_fit(target.l2 // 2), 128), 64))
        self.chunk = choices.count("slice", ceil_div(self.typical, chunks))
        self.require_room("slice", (self.chunk, self.channels), (self.chunk + self.tile.rows, self.tile.width))
        few = chunks < 2 * target.threads and self.panels >= target.threads
        parts = 1 if few else min(chunks, (4 if size * self.dtype.itemsize < target.l2 // 4 else 1) * target.threads)
        parts = choices.count("split_depth", min(parts, MOST_DEPTH_PARTS), most=MOST_DEPTH_PARTS)
        groups = choices.count("split_columns", min(self.panels, ceil_div(target.threads, parts)))
        return parts, min(groups, self.panels)

    def run(self, dy: Strided, dw: Strided) -> None:
        code, size = self.code, static(product(dw.shape))
        parts, groups = self.schedule(size)
        partials = dw.data if parts == 1 else self.workspace(self.dtype, parts * size)

        def task(number: Number) -> None:
            part, group = Grid([parts, groups]).point(number)
            sums, (first, last) = (
                Cursor(partials, 0, dw.strides).shifted(code, part * size),
                share(self.panels, group, groups),
            )
            columns = code.min(last * self.tile.width, self.filters) - first * self.tile.width
            own = sums.moved(code, 3, first * self.tile.width)
            stream(code, filling(self.dtype, (*dw.shape[:3], columns), 0, own), threaded=False)
            v, z = self.scratch(self.chunk, self.channels), self.scratch(self.chunk, self.tile.width)
            if self.filters % self.tile.width:
                code.fill(z.data, 0, self.planes * z.stride * self.dtype.itemsize)

            def one_chunk(chunk: Number) -> None:
                self.transform_image(chunk, v)
                repeat(code, first, last, lambda panel: self.accumulate(dy, sums, chunk, panel, v, z))

            repeat(code, *share(self.chunks, part, parts), one_chunk)

        in_parallel(code, parts * groups, task)
        if parts > 1:
            stream(code, summing(self.dtype, parts, size, partials, dw.data))

    def accumulate(self, dy: Strided, sums: Cursor, chunk: Number, panel: Number, v: _Planes, z: _Planes) -> None:
        code, rows, length, width = self.code, self.tile.rows, self.length(chunk), self.width(panel)
        products, sums = self.scratch(rows, self.tile.width), sums.moved(code, 3, panel * self.tile.width)

        def some_channels(i: Number) -> None:
            start = code.min(i * rows, self.channels - rows)  # the last register tile starts early

            def one_plane(p: Number) -> None:
                turn, turns = i * self.planes + p, ceil_div(self.channels, rows) * self.planes
                self.prefetch(dy, chunk + 1, turn, turns, panel * self.tile.width, self.tile.width)
                self.prefetch(self.x, chunk + 1, panel * turns + turn, self.panels * turns, 0, self.channels, 2)
                self.multiply(code.offset(v.matrix(p), start), 1, length, v.columns, z.matrix(p), products.matrix(p))

            def back(row: Number) -> None:
                taps = sums.moved(code, 0, start + row)
                target = Cursor(taps.data, taps.start, taps.strides[1:3])
                transform(code, self.m, "G'", products.across(row), target, width, add=True, spoilt=self.spoilt)

            repeat(code, 0, self.planes, one_plane)
            repeat(code, i * rows - start, rows, back)

        repeat(
            code,
            0,
            length,
            lambda t: transform(code, self.m, "A", self.in_image(dy, chunk, t, panel), z.across(t), width),
        )
        repeat(code, 0, ceil_div(self.channels, rows), some_channels)
