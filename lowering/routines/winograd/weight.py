"""The weight's gradient: G' (the sum over tiles of (B x B') * (A dy A')) G."""

from __future__ import annotations

from ...code import Reg
from ...kernels.contraction.schedule import MOST_DEPTH_PARTS
from ...kernels.nest import Cursor, Number, ceil_div, copying, is_static, row_major, summing
from ...kernels.streaming import stream
from ...kernels.tasks import Grid, in_parallel, share
from ...kernels.tiles import Tile
from ...kernels.vectors import repeat
from .planes import Ahead, Panel, PlaneRoutine, Planes
from .transforms import transform

MOST_CHANNELS_AT_ONCE = 64
FEWEST_TILES_IN_A_CHUNK, MOST_TILES_IN_A_CHUNK = 64, 128
"""Each chunk transforms its whole product back."""


class WeightRoutine(PlaneRoutine):
    """Tasks share the chunks, and add up their results afterwards. If tiles are few, they share the panels instead."""

    def schedule(self) -> tuple[int, int]:
        """Sets the tile and the chunk, and gives the number of partial results and of groups of filters."""
        target, choices = self.code.target, self.choices
        self.choose_tile("channels", self.channels)
        fit = target.l2 // 2 // (self.planes * (self.channels + self.tile.width) * self.dtype.itemsize)
        most = MOST_TILES_IN_A_CHUNK if self.has_few_tiles else max(fit, FEWEST_TILES_IN_A_CHUNK)
        chunks = ceil_div(self.typical, min(most, MOST_TILES_IN_A_CHUNK))
        chunks += 0 if self.has_few_tiles or chunks == 1 else -chunks % target.threads
        self.chunk = choices.count("slice", ceil_div(self.typical, chunks))
        v, z = self.shaped(self.chunk, self.channels), self.shaped(self.chunk, self.tile.width)
        choices.require_room("slice", v.bytes + 2 * z.bytes + 2 * self.panel_size * self.dtype.itemsize)
        is_small = self.panels * self.panel_size * self.dtype.itemsize < target.l2 // 4
        parts = 1 if self.has_few_tiles else min(chunks, (4 if is_small else 1) * target.threads)
        parts = choices.count("split_depth", min(parts, MOST_DEPTH_PARTS), most=MOST_DEPTH_PARTS)
        groups = self.panels if self.has_few_tiles else min(self.panels, ceil_div(target.threads, parts))
        return parts, min(choices.count("split_columns", groups), self.panels)

    @property
    def has_few_tiles(self) -> bool:
        return is_static(self.tiles.size) and self.typical < self.filters

    @property
    def panel_size(self) -> int:
        """The elements of one panel's sums, which lie as [channels, 3, 3, filters]."""
        return 9 * self.channels * self.shaped(1, self.tile.width).row_stride

    def run(self, dw: Cursor) -> None:
        """The strides of `dw` are those of the channels, the taps and the filters."""
        parts, groups = self.schedule()
        if parts == 1 and self.has_few_tiles:
            self.panel_by_panel(dw, groups)
        else:
            self.chunk_by_chunk(dw, parts, groups)

    def panel_by_panel(self, dw: Cursor, groups: int) -> None:
        code, v = self.code, self.shared(self.shaped(self.chunk, self.channels), self.chunks)

        def one_panel(panel: Panel) -> None:
            sums, adds = code.stack(self.dtype, self.panel_size), self.typical > self.chunk
            if adds:
                code.fill(sums, 0, self.panel_size * self.dtype.itemsize)
            repeat(code, 0, self.chunks, lambda chunk: self.accumulate(sums, chunk, panel, v(chunk), True, adds))
            self.hand_over(sums, panel, dw)

        self.share_image(v)
        in_parallel(code, groups, lambda group: self.each_panel(*share(self.panels, group, groups), one_panel))

    def chunk_by_chunk(self, dw: Cursor, parts: int, groups: int) -> None:
        code, size = self.code, self.panel_size
        partials = self.workspace(self.dtype, self.panels * parts * size)

        def sums(panel: Number, part: Number = 0) -> Reg:
            return code.offset(partials, (panel * parts + part) * size)

        def task(number: Number) -> None:
            part, group = Grid([parts, groups]).point(number)
            panels, v = share(self.panels, group, groups), self.on_stack(self.shaped(self.chunk, self.channels))

            def one_chunk(chunk: Number) -> None:
                self.transform_image(chunk, v)
                self.each_panel(*panels, lambda it: self.accumulate(sums(it.number, part), chunk, it, v, False, True))

            repeat(code, *panels, lambda panel: code.fill(sums(panel, part), 0, size * self.dtype.itemsize))
            repeat(code, *share(self.chunks, part, parts), one_chunk)

        def total(number: Number) -> None:
            if parts > 1:
                stream(code, summing(self.dtype, parts, size, sums(number), sums(number)), threaded=False)
            self.with_panel(number, lambda panel: self.hand_over(sums(number), panel, dw))

        in_parallel(code, parts * groups, task)
        in_parallel(code, self.panels, total)

    def taps(self, sums: Reg) -> Cursor:
        return Cursor(sums, 0, row_major((self.channels, 3, 3, self.panel_size // (9 * self.channels))))

    def hand_over(self, sums: Reg, panel: Panel, dw: Cursor) -> None:
        target = dw.moved(self.code, 3, panel.number * self.tile.width)
        copy = copying(self.dtype, (self.channels, 3, 3, panel.width), self.taps(sums), target)
        stream(self.code, copy, threaded=False)

    def accumulate(self, sums: Reg, chunk: Number, panel: Panel, v: Planes, shares_image: bool, adds: bool) -> None:
        code, length, width = self.code, self.length(chunk), self.tile.width
        tile = self.tile_for(panel, self.channels)
        height = min(self.channels, MOST_CHANNELS_AT_ONCE)
        height = next((n for n in range(height, height // 2, -1) if self.channels % n == 0), height)
        blocks, bands = ceil_div(self.channels, height), ceil_div(height, tile.rows)
        z, products = self.on_stack(self.shaped(self.chunk, width)), self.on_stack(self.shaped(height, width))
        if shares_image:  # the chunks of one panel follow each other
            turn = panel.number * self.chunks + chunk + 1
            wanted = self.pixels(self.y, turn % self.chunks, turn // self.chunks)
        else:
            turn = chunk * self.panels + panel.number + 1
            wanted = self.pixels(self.y, turn // self.panels, turn % self.panels)
            wanted += self.next_pixels(chunk, panel)

        def cotangent(t: Number) -> None:
            transform(code, self.m, "A", self.in_image(self.y, chunk, t, panel.number), z.across(t), panel.width)

        def one_block(block: Number) -> None:
            first = code.min(block * height, self.channels - height)  # the last one starts early

            def one_plane(p: Number) -> None:
                def band(band: Tile, number: Number, row: Number) -> None:
                    ahead = list[Ahead]()
                    if shares_image or v.bytes + z.bytes > 3 * code.target.l2 // 4:
                        step = ceil_div(z.row_stride, bands)
                        ahead.append(Ahead(v.at(p + 1, 0, first + row), v.row_stride))
                        ahead.append(Ahead(z.at(p + 1, 0, number * (step * self.chunk)), step))
                    self.fetch(wanted, (block * self.planes + p) * bands + number, blocks * self.planes * bands)
                    a = v.at(p, 0, first + row)
                    self.multiply(band, length, a, (1, v.row_stride), z.at(p), products.at(p, row), ahead)

                self.bands(tile, height, height, band)

            def back(row: Number) -> None:
                taps = self.taps(sums).moved(code, 0, first + row)
                target = Cursor(taps.data, taps.start, taps.strides[1:3])
                transform(code, self.m, "G'", products.across(row), target, panel.width, adds, self.spoilt)

            repeat(code, 0, self.planes, one_plane)
            repeat(code, 0 if self.channels % height == 0 else block * height - first, height, back)

        repeat(code, 0, length, cotangent)
        repeat(code, 0, blocks, one_block)
