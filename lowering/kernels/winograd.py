"""3x3 convolution by Winograd's F(m x m, 3 x 3): y = A' ((G w G') * (B x B')) A on each tile.

With m = 4 the products in the middle take a quarter of the multiplications of the direct method. They are one matrix
product for each of the (m + 2)^2 *planes*, done by the same register tile as any other.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import numpy as np

from ...dialects.tensor.affine import is_
from ...dialects.types import Array
from ..code import Code, Reg
from .contraction import Workspace
from .nest import Cursor, Memory, Nest, Number, ceil_div, copying, cursor, estimate, filling, least, product, summing
from .sharing import call_shared
from .streaming import stream
from .tasks import Grid, in_parallel, share
from .tiles import Tile, choose_tile, column_lanes, multiply
from .vectors import Lanes, Point, lane_count, load, repeat, store, sweep

SKEW = 16
"""Added to each plane, so that planes do not compete for one set of the cache."""


@cache
def matrices(m: int) -> dict[str, Array]:
    """By evaluating at a few small points and at infinity."""
    points = {2: [0, 1, -1], 4: [0, 1, -1, 2, -2]}[m]

    def evaluation(terms: int) -> Array:
        return np.vstack([np.vander(points, terms, increasing=True), np.eye(terms)[-1]])

    b = np.linalg.inv(evaluation(m + 2)).T.round(12)
    scale = np.array([row[np.flatnonzero(row)[-1]] for row in b])[:, None]  # moves the fractions from B into G
    a, g = evaluation(m), evaluation(3) * scale
    return {"A": a, "A'": a.T, "G": g, "G'": g.T, "B": (b / scale).round(6)}


def _combinations(code: Code, matrix: Array, values: Sequence[Reg]) -> list[Reg]:
    """`matrix @ values`. The points come in pairs of opposite sign, whose rows or columns share most of the work."""

    def combine(factors: Sequence[float], terms: Sequence[Reg]) -> Reg:
        (factor, total), *rest = sorted(((float(c), x) for c, x in zip(factors, terms) if c), key=lambda t: t[0] != 1)
        total = total if factor == 1 else total * factor
        for factor, x in rest:
            if abs(factor) == 1:
                total = total + x if factor == 1 else total - x
            else:
                total = code.fma(code.const(factor, x.dtype, x.lanes), x, total)
        return total

    rows, columns = matrix.shape
    if rows < columns:
        pairs = range(1, columns - 1, 2)
        results = []
        for row in matrix:
            paired = [values[j] + values[j + 1] if row[j] == row[j + 1] else values[j] - values[j + 1] for j in pairs]
            results.append(combine([row[0], *(row[j] for j in pairs), row[-1]], [values[0], *paired, values[-1]]))
        return results
    results = [combine(matrix[0], values)]
    for i in range(1, rows - 1, 2):
        even, odd = (combine((matrix[i] + sign * matrix[i + 1]) / 2, values) for sign in (1, -1))
        results += [even + odd, even - odd]
    return [*results, combine(matrix[-1], values)]


def _transform(
    code: Code, m: int, which: str, source: Cursor, target: Cursor, count: Number, add: bool = False
) -> None:
    """`target = M source M'` for `count` adjacent channels. The cursors' strides are those of a tile's two axes."""
    assert source.data is not None and target.data is not None
    matrix, size = matrices(m)[which], len(matrices(m)[which][0])

    def generate(code: Code, _: Reg, arguments: Sequence[Memory]) -> None:
        def vector(point: Point) -> None:
            (origin, to), lanes = point.nest.cursors, point.lanes
            columns = (
                [load(code, origin.moved(code, 0, i).moved(code, 1, j), lanes) for i in range(size)]
                for j in range(size)
            )
            for i, row in enumerate(zip(*[_combinations(code, matrix, column) for column in columns])):
                for j, value in enumerate(_combinations(code, matrix, row)):
                    at = to.moved(code, 0, i).moved(code, 1, j)
                    store(code, value + load(code, at, lanes) if add else value, at, lanes)

        x = arguments[0]
        nest = Nest(x.shape, tuple(Cursor(memory.data, 0, memory.strides) for memory in arguments), ())
        sweep(code, nest, Lanes(2, lane_count(code.target.vector_bytes, x.data.dtype.itemsize, None)), vector)

    tiles = [
        Memory(code.offset(data, at.start), (1, 1, count), (*at.strides, 1))
        for data, at in ((source.data, source), (target.data, target))
    ]
    call_shared(code, code.null(), f"winograd{m}.{which}", (m, which, add), tiles, generate)


class _Tiling:
    """The tiles of a batch of images, in chunks, and the filters, in panels."""

    def __init__(self, code: Code, m: int, x: Memory, filters: int) -> None:
        self.code, self.m, self.x, self.filters = code, m, x, filters
        self.dtype, self.channels, self.planes = x.data.dtype, x.shape[3], (m + 2) ** 2
        self.grid = Grid([x.shape[0], (x.shape[1] - 2) // m, (x.shape[2] - 2) // m])
        self.typical = estimate(*self.grid.counts)

    def in_image(self, image: Memory, number: Number) -> Cursor:
        n, i, j = self.grid.point(number)
        start = n * image.strides[0] + i * (self.m * image.strides[1]) + j * (self.m * image.strides[2])
        return Cursor(image.data, 0, image.strides[1:3]).shifted(self.code, start)

    def in_planes(self, data: Reg, plane: int, start: Number) -> Cursor:
        return Cursor(data, 0, ((self.m + 2) * plane, plane)).shifted(self.code, start)

    def length(self, chunk: Number, size: int) -> Number:
        return size if is_(self.grid.size % size, 0) else least(self.code, self.grid.size - chunk * size, size)

    def width(self, panel: Number, tile: Tile) -> Number:
        even = self.filters % tile.width == 0
        return tile.width if even else least(self.code, self.filters - panel * tile.width, tile.width)

    def transform_inputs(self, chunk: Number, size: int, into: Reg) -> None:
        """[planes][size][channels]."""

        def one(t: Number) -> None:
            source, target = (
                self.in_image(self.x, chunk * size + t),
                self.in_planes(into, self.input_plane(size), t * self.channels),
            )
            _transform(self.code, self.m, "B", source, target, self.channels)

        repeat(self.code, 0, self.length(chunk, size), one)

    def input_plane(self, size: int) -> int:
        return size * self.channels + SKEW


def convolve(code: Code, m: int, x: Memory, w: Memory, y: Memory, adjoint: bool, workspace: Workspace) -> None:
    """Whichever is smaller, the transformed weights or the transformed images, is made once and shared."""
    tiling, target = _Tiling(code, m, x, y.shape[3]), code.unit.target
    dtype, channels, planes = tiling.dtype, tiling.channels, tiling.planes
    share_images = isinstance(tiling.grid.size, int) and tiling.typical < tiling.filters
    widest = target.l2 // (planes * channels * dtype.itemsize) if share_images else 1 << 30
    tile = choose_tile(target, dtype, {0: min(tiling.typical, 168)}, tiling.filters, channels, widest=widest)
    fitting = target.l2 // 4 // (planes * (channels + tile.width) * dtype.itemsize)
    size = tile.rows * ceil_div(min(max(fitting, 24), ceil_div(tiling.typical, target.threads)), tile.rows)
    chunks, panels = ceil_div(tiling.grid.size, size), ceil_div(tiling.filters, tile.width)
    v_plane, u_plane, m_plane = tiling.input_plane(size), channels * tile.width + SKEW, size * tile.width + SKEW

    taps = Cursor(w.data, 0, (w.strides[1], *w.strides[2:], w.strides[0]))
    if adjoint:
        taps = Cursor(w.data, 0, (w.strides[0], *w.strides[2:], w.strides[1]))

    def transform_weights(panel: Number, into: Reg) -> None:
        """[planes][channels][width]."""
        width, step = tiling.width(panel, tile), 16 if channels % 16 == 0 else 1
        block = cursor(
            code.stack(dtype, step * 9 * tile.width), 4, {0: 9 * tile.width, 1: 3 * tile.width, 2: tile.width, 3: 1}
        )
        if not is_(width, tile.width):
            code.fill(block.data, 0, step * 9 * tile.width * dtype.itemsize)
        source = (
            Cursor(block.data, 8 * tile.width, (-3 * tile.width, -tile.width))
            if adjoint
            else Cursor(block.data, 0, block.strides[1:3])
        )

        def some(index: Number) -> None:
            origin = taps.moved(code, 3, panel * tile.width).moved(code, 0, index * step)
            stream(code, copying(dtype, (step, 3, 3, width), origin, block), threaded=False)

            def one(c: Number) -> None:
                to = tiling.in_planes(into, u_plane, (index * step + c) * tile.width)
                _transform(code, m, "G", source.shifted(code, c * block.strides[0]), to, tile.width)

            repeat(code, 0, step, one)

        repeat(code, 0, channels // step, some)

    def finish(chunk: Number, panel: Number, v: Reg, u: Reg) -> None:
        products, length = code.stack(dtype, planes * m_plane), tiling.length(chunk, size)

        def plane(p: Number) -> None:
            def rows(i: Number) -> None:
                a = Cursor(v, 0, (1, 0)).shifted(code, p * v_plane + i * (tile.rows * channels))
                b = Cursor(u, 0, (tile.width, 1)).shifted(code, p * u_plane)
                into = code.offset(products, p * m_plane + i * (tile.rows * tile.width))
                multiply(
                    code,
                    tile,
                    {0: channels},
                    [a.shifted(code, r * channels) for r in range(tile.rows)],
                    b,
                    column_lanes(tile, 1),
                    into,
                )

            repeat(code, 0, ceil_div(length, tile.rows), rows)

        def output(t: Number) -> None:
            to = tiling.in_image(y, chunk * size + t).shifted(code, panel * tile.width)
            _transform(
                code, m, "A'", tiling.in_planes(products, m_plane, t * tile.width), to, tiling.width(panel, tile)
            )

        repeat(code, 0, planes, plane)
        repeat(code, 0, length, output)

    def transform_inputs(chunk: Number, into: Reg) -> None:
        if not is_(length := tiling.length(chunk, size), size):  # the rows that only fill up the last register tile
            spare = (ceil_div(length, tile.rows) * tile.rows - length) * (channels * dtype.itemsize)
            repeat(code, 0, planes, lambda p: code.fill(code.offset(into, p * v_plane + length * channels), 0, spare))
        tiling.transform_inputs(chunk, size, into)

    if share_images:
        images = workspace(dtype, chunks * planes * v_plane)
        in_parallel(
            code, chunks, lambda chunk: transform_inputs(chunk, code.offset(images, chunk * (planes * v_plane)))
        )

        def one_panel(panel: Number) -> None:
            transform_weights(panel, u := code.stack(dtype, planes * u_plane))
            repeat(
                code, 0, chunks, lambda chunk: finish(chunk, panel, code.offset(images, chunk * (planes * v_plane)), u)
            )

        in_parallel(code, panels, one_panel)
    else:
        weights = workspace(dtype, panels * planes * u_plane)
        in_parallel(
            code, panels, lambda panel: transform_weights(panel, code.offset(weights, panel * (planes * u_plane)))
        )

        def one_chunk(chunk: Number) -> None:
            transform_inputs(chunk, v := code.stack(dtype, planes * v_plane))
            repeat(
                code, 0, panels, lambda panel: finish(chunk, panel, v, code.offset(weights, panel * (planes * u_plane)))
            )

        in_parallel(code, chunks, one_chunk)


def weight_gradient(code: Code, m: int, x: Memory, dy: Memory, dw: Memory, workspace: Workspace) -> None:
    """dw = G' (sum over tiles of (B x B') * (A dy A')) G. Tasks split the tiles, or for large weights the filters."""
    tiling, target = _Tiling(code, m, x, dy.shape[3]), code.unit.target
    dtype, channels, planes, filters = tiling.dtype, tiling.channels, tiling.planes, tiling.filters
    tile = choose_tile(target, dtype, {0: channels}, filters, 64)
    fitting = target.l2 // 2 // (planes * (channels + tile.width) * dtype.itemsize)
    size = ceil_div(tiling.typical, ceil_div(tiling.typical, max(min(fitting, 128), 64)))
    chunks, panels, count = ceil_div(tiling.grid.size, size), ceil_div(filters, tile.width), product(dw.shape)
    many = ceil_div(tiling.typical, size)
    parts = (
        1
        if many < 2 * target.threads and panels >= target.threads
        else min(many, (4 if count < 50_000 else 1) * target.threads)
    )
    groups = min(panels, ceil_div(target.threads, parts))
    partials = dw.data if parts == 1 else workspace(dtype, parts * count)
    v_plane, z_plane, u_plane = tiling.input_plane(size), size * tile.width + SKEW, tile.rows * tile.width + SKEW

    def task(number: Number) -> None:
        part, group = Grid([parts, groups]).point(number)
        v, z, u = (code.stack(dtype, planes * plane) for plane in (v_plane, z_plane, u_plane))
        sums = Cursor(partials, 0, dw.strides).shifted(code, part * count)
        first, last = share(panels, group, groups)
        columns = least(code, last * tile.width, filters) - first * tile.width
        zeros = filling(dtype, (*dw.shape[:3], columns), 0, sums.moved(code, 3, first * tile.width))
        stream(code, zeros, threaded=False)
        if filters % tile.width:
            code.fill(z, 0, planes * z_plane * dtype.itemsize)

        def one_chunk(chunk: Number) -> None:
            length = tiling.length(chunk, size)
            tiling.transform_inputs(chunk, size, v)

            def one_panel(panel: Number) -> None:
                width = tiling.width(panel, tile)

                def cotangent(t: Number) -> None:
                    source = tiling.in_image(dy, chunk * size + t).shifted(code, panel * tile.width)
                    _transform(code, m, "A", source, tiling.in_planes(z, z_plane, t * tile.width), width)

                def rows(i: Number) -> None:
                    start = least(code, i * tile.rows, channels - tile.rows)

                    def plane(p: Number) -> None:
                        a = Cursor(v, 0, (channels, 0)).shifted(code, p * v_plane + start)
                        b = Cursor(z, 0, (tile.width, 1)).shifted(code, p * z_plane)
                        operands = [a.shifted(code, r) for r in range(tile.rows)]
                        multiply(
                            code, tile, {0: length}, operands, b, column_lanes(tile, 1), code.offset(u, p * u_plane)
                        )

                    def back(r: Number) -> None:
                        to = sums.moved(code, 0, start + r).moved(code, 3, panel * tile.width)
                        to = Cursor(to.data, to.start, dw.strides[1:3])
                        _transform(code, m, "G'", tiling.in_planes(u, u_plane, r * tile.width), to, width, add=True)

                    repeat(code, 0, planes, plane)
                    repeat(code, i * tile.rows - start, tile.rows, back)

                repeat(code, 0, length, cotangent)
                repeat(code, 0, ceil_div(channels, tile.rows), rows)

            repeat(code, first, last, one_panel)

        repeat(code, *share(chunks, part, parts), one_chunk)

    in_parallel(code, parts * groups, task)
    if parts > 1:
        stream(code, summing(dtype, parts, count, partials, dw.data))
