"""The convolution itself, which is also the gradient of its image."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from ...kernels.nest import Cursor, Number, Strided, ceil_div, copying, is_static, row_major, static
from ...kernels.streaming import stream
from ...kernels.tasks import in_parallel, share
from ...kernels.tiles import LINE, Tile
from ...kernels.vectors import repeat
from .planes import Ahead, Panel, PlaneRoutine, Planes
from .transforms import transform

FEWEST_TILES_IN_A_CHUNK = 24
"""Each chunk reads the whole transformed weight."""
TASKS_PER_THREAD = 16
STAGED_CHANNELS = 16


class ImageRoutine(PlaneRoutine):
    """Whichever is smaller, the transformed weight or the transformed image, is made once and shared."""

    def schedule(self, width: int) -> bool:
        """Sets the tile and the chunk, and tells whether it is the image that is shared. A `width` is the tile's."""
        target, channels, choices = self.code.target, self.channels, self.choices
        is_smaller = is_static(self.tiles.size) and self.typical < self.filters
        shares_image = choices.one_of("pack", "image" if is_smaller else "weight", ("image", "weight")) == "image"
        self.choose_tile("tiles", min(self.typical, 168), width)
        tile_bytes = self.planes * self.dtype.itemsize * (self.tile.width + (0 if shares_image else channels))
        wanted = max(target.l2 // (1 if shares_image else 4) // tile_bytes, FEWEST_TILES_IN_A_CHUNK)
        chunks = ceil_div(self.typical, wanted)
        chunks += 0 if shares_image else -chunks % target.threads
        bands = choices.count("chunk", ceil_div(self.typical, chunks * self.tile.rows))
        self.chunk = min(bands * self.tile.rows, self.typical) if is_static(self.tiles.size) else bands * self.tile.rows
        own = self.shaped(channels, self.tile.width) if shares_image else self.shaped(self.chunk, channels)
        choices.require_room("chunk", 2 * (own.bytes + self.shaped(self.chunk, self.tile.width).bytes))
        return shares_image

    def run(self, w: Strided, adjoint: bool, transformed: Strided | None = None) -> None:
        shares_image, code = self.schedule(static(transformed.shape[-1]) if transformed else 0), self.code
        v, u = self.shaped(self.chunk, self.channels), self.shaped(self.channels, self.tile.width)
        given = transformed and self.panels_of(transformed)
        shared = self.shared(v, self.chunks) if shares_image else given or self.shared(u, self.panels)
        tasks = code.min(self.chunks, TASKS_PER_THREAD * code.target.threads)

        def one_panel(panel: Panel) -> None:
            own = given(panel.number) if given else self.transform_weight(w, adjoint, panel, self.on_stack(u))
            repeat(code, 0, self.chunks, lambda chunk: self.finish(chunk, panel, shared(chunk), own, True))

        def one_chunk(chunk: Number) -> None:
            own = self.transform_image(chunk, self.on_stack(v))
            self.each_panel(0, self.panels, lambda panel: self.finish(chunk, panel, own, shared(panel.number), False))

        def share_weight(panel: Panel) -> None:
            self.transform_weight(w, adjoint, panel, shared(panel.number))

        if shares_image:
            self.share_image(shared)
            in_parallel(code, self.panels, lambda number: self.with_panel(number, one_panel))
        else:
            if not given:
                in_parallel(code, self.panels, lambda number: self.with_panel(number, share_weight))
            in_parallel(code, tasks, lambda task: repeat(code, *share(self.chunks, task, tasks), one_chunk))

    def panels_of(self, transformed: Strided) -> Callable[[Number], Planes]:
        u = replace(self.shaped(self.channels, self.tile.width), are_adjacent=True)
        fits = transformed.strides == (u.size, u.stride, u.row_stride, 1)
        self.choices.require(fits, "tile", "it must be whole vectors, and as wide as the transformed weight's panels")
        return lambda number: replace(u, data=self.code.offset(transformed.data, number * u.size))

    def transform_weight(self, w: Strided, adjoint: bool, panel: Panel, u: Planes) -> Planes:
        """A few channels at a time are first copied so that their filters lie side by side."""
        code, step = self.code, STAGED_CHANNELS if self.channels % STAGED_CHANNELS == 0 else 1
        filter_stride, channel_stride = w.strides[1::-1] if adjoint else w.strides[:2]
        taps = Cursor(w.data, 0, (channel_stride, *w.strides[2:], filter_stride))
        taps = taps.moved(code, 3, panel.number * self.tile.width)
        strides = row_major((step, 3, 3, self.tile.width))
        staged = Cursor(code.stack(self.dtype, static(step * strides[0])), 0, strides)
        source = Cursor(staged.data, 0, strides[1:3])
        if adjoint:
            source = Cursor(staged.data, 8 * strides[2], (-strides[1], -strides[2]))

        def fetch(at: Cursor, c: Number) -> None:
            """A share of the next channels' taps, which lie in runs too short for the processor to foresee."""
            runs, dim, length = (1, 0, 9 * panel.width) if adjoint else (ceil_div(panel.width, step), 3, 9 * step)
            for run in range(runs if step > 1 else 0):
                row = at.moved(code, dim, c * runs + run)
                assert row.data is not None
                for start in range(0, length + 1, LINE // self.dtype.itemsize):
                    code.prefetch(row.data, row.start + start)

        def some(index: Number) -> None:
            def one(c: Number) -> None:
                fetch(taps.moved(code, 0, (index + 1) * step), c)
                transform(
                    code, self.m, "G", source.shifted(code, c * strides[0]), u.across(index * step + c), panel.width
                )

            copy = copying(self.dtype, (step, 3, 3, panel.width), taps.moved(code, 0, index * step), staged)
            stream(code, copy, threaded=False)
            repeat(code, 0, step, one)

        repeat(code, 0, self.channels // step, some)
        return u

    def finish(self, chunk: Number, panel: Panel, v: Planes, u: Planes, shares_image: bool) -> None:
        code, length, tile = self.code, self.length(chunk), self.tile_for(panel, self.chunk)
        products, far = self.on_stack(self.shaped(self.chunk, self.tile.width)), code.target.l2 // 2
        wanted = self.pixels(self.y, chunk, panel.number)
        wanted += [] if shares_image else self.next_pixels(chunk, panel)

        def one_plane(p: Number) -> None:
            def band(band: Tile, number: Number, row: Number) -> None:
                ahead, bands = list[Ahead](), ceil_div(self.chunk, tile.rows)
                if u.bytes * self.panels > far:
                    step = ceil_div(u.row_stride, bands)
                    ahead.append(Ahead(u.at(p + 1, 0, number * (step * self.channels)), step))
                if shares_image or v.bytes > far:
                    ahead.append(Ahead(v.at(p, row + band.rows), band.rows + 1))
                self.fetch(wanted, p * bands + number, self.planes * bands)
                self.multiply(band, self.channels, v.at(p, row), (v.row_stride, 1), u.at(p), products.at(p, row), ahead)

            self.bands(tile, self.chunk, length, band)

        def output(t: Number) -> None:
            tile = self.in_image(self.y, chunk, t, panel.number)
            transform(code, self.m, "A'", products.across(t), tile, panel.width, spoilt=self.spoilt)

        repeat(code, 0, self.planes, one_plane)
        repeat(code, 0, length, output)
