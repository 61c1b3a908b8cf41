"""The register tile at the heart of every contraction, and the choice of its shape."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from ...dialects.core.types import DType, StaticShape, estimate
from ...dialects.tensor.affine import is_
from ..code import Code, Reg
from ..code.target import Target
from .choices import Choices
from .describe import LEFT
from .nest import Cursor, Nest, Number, ceil_div, is_static
from .tasks import Grid, share
from .vectors import LANES, VectorSpan, lane_count, load, repeat, widened

FEWEST_ACCUMULATORS = 9
"""Two units with a latency of four cycles need eight, and one more lets them catch up after a late load."""
PRODUCTS_PER_LOAD = 1.15
"""What a load costs at least. A tile that is one vector wide has one for each product, and waits for those."""
MOST_ACCUMULATORS = 64
MOST_ROWS = 16
MOST_ROWS_WITH_OWN_POINTERS = 6
MOST_UNROLLED_PRODUCTS = 130
STEPS_AHEAD = 16
LINE = 64
LONG_ROW = 1024
"""Bytes. The processor fetches ahead by itself along such rows, and several of them compete for the same cache sets."""


@dataclass(frozen=True)
class Tile:
    """`rows` x `vectors` accumulators. The rows are a box: so many points along each of some dimensions."""

    box: dict[int, int]
    vectors: int
    lanes: int
    unroll: int = 1
    """The steps in depth that one trip of the innermost loop takes."""

    @property
    def rows(self) -> int:
        return math.prod(self.box.values())

    @property
    def width(self) -> int:
        return self.vectors * self.lanes

    def unrolled(self, target: Target, most: int = 4) -> Tile:
        """Counting and branching take slots from the arithmetic, above all on a core that two threads share.

        But in a longer trip LLVM spills accumulators on Arm, without a fused multiply-add, or with few registers left.
        """
        count = self.rows * self.vectors
        has_room = target.architecture == "x86_64" and target.has_fma and count <= target.registers - 4
        return replace(self, unroll=min(most, 4 if count <= 16 else 2) if has_room else 1)

    def points(self) -> list[dict[int, int]]:
        return [dict(zip(self.box, point)) for point in itertools.product(*map(range, self.box.values()))]


@dataclass(frozen=True)
class RowTiles:
    """How tiles cover the rows. So that all have one shape, the last one starts early, or else repeats its last row."""

    tile: Tile
    dims: Sequence[int]
    extents: tuple[Number, ...]
    """Of the whole contraction."""
    strip: Number | None = None
    """If A is packed, the elements from one tile's rows to the next's."""

    @property
    def grid(self) -> Grid:
        return Grid([ceil_div(self.extents[dim], self.tile.box.get(dim, 1)) for dim in self.dims])

    @property
    def count(self) -> Number:
        return self.grid.size

    def at(self, code: Code, nest: Nest, number: Number) -> tuple[Nest, Sequence[Number], dict[int, Number]]:
        """The nest at one tile, each row's offset in A, and how many rows an earlier tile has finished."""
        tile, skipped, last = self.tile, {}, {}
        for dim, index in zip(self.dims, self.grid.point(number)):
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
        a = nest.cursors[LEFT]
        if self.strip is not None:
            return nest.with_cursor(LEFT, a.shifted(code, number * self.strip)), range(tile.rows), skipped
        offsets = [
            sum((code.min(last[dim], i) if dim in last and i else i) * a.strides[dim] for dim, i in point.items() if i)
            for point in tile.points()
        ]
        return nest, offsets, skipped


class Meanwhile(NamedTuple):
    """Other work, which a tile does in so many turns, evenly spread over its depth."""

    turns: int
    take: Callable[[Number], None]


def scheduled_tile(
    choices: Choices, best: Callable[[int], Tile], lanes: int, loops: Mapping[str, tuple[int, Number]]
) -> Tile:
    """The schedule's tile, or else the `best` for its lanes. `loops` has each row's and the column's dim and extent."""
    *rows, column = loops
    tile = best(lanes := choices.one_of("lanes", lanes, LANES))
    if (given := choices.tile(loops, "the loops of a register tile")) is not None:
        width = given.get(column, tile.width)
        choices.require(width % lanes == 0, "tile", f"{column} must be a multiple of the {lanes} lanes")
        tile = Tile({loops[name][0]: given[name] for name in rows if name in given}, width // lanes, lanes)
        for name, size in given.items():
            extent, spare = loops[name][1], lanes - 1 if name == column else 0
            choices.require(not is_static(extent) or size <= extent + spare, "tile", f"{name} has {extent} points")
        count = tile.rows * tile.vectors
        choices.require(count <= MOST_ACCUMULATORS, "tile", f"that is {count} vectors; the most is {MOST_ACCUMULATORS}")
    sizes = {name: tile.box[dim] for name, (dim, _) in loops.items() if dim in tile.box}
    choices.note("tile", {**sizes, column: tile.width})
    return tile


def choose_tile(
    target: Target,
    lanes: int,
    rows: dict[int, Number],
    columns: Number,
    depth: int,
    static_strides: bool = True,
    broadcasts: bool = True,
    widest: int = 1 << 30,
    width: int = 0,
    tallest: int = MOST_ROWS,
) -> Tile:
    """The shape that takes fewest cycles, remainders included. `rows` lists the outermost dimension first."""

    def boxes(dims: Sequence[int], budget: int) -> list[dict[int, int]]:
        if not dims or budget == 1:
            return [{}]
        *outer, dim = dims
        extent, limit = rows[dim], budget if static_strides else min(budget, MOST_ROWS_WITH_OWN_POINTERS)
        if not isinstance(extent, int):
            return [{dim: min(limit, MOST_ROWS_WITH_OWN_POINTERS)}]
        sizes = {ceil_div(extent, ceil_div(extent, size)) for size in range(1, limit + 1)}
        static = [d for d in outer if is_static(rows[d])]
        wider = [{**box, dim: extent} for box in boxes(static, limit // extent)] if extent <= limit else []
        return [{dim: size} for size in sorted(sizes)] + wider

    def cycles(tile: Tile) -> float:
        count = ceil_div(estimate(columns), tile.width) * math.prod(
            ceil_div(n, tile.box.get(dim, 1)) if isinstance(n, int) else estimate(n) / tile.box.get(dim, 1)
            for dim, n in rows.items()
        )
        products = tile.rows * tile.vectors
        loads = tile.vectors + (tile.rows if broadcasts else products)
        step = max(products, FEWEST_ACCUMULATORS, PRODUCTS_PER_LOAD * loads) + 0.3 * loads + 1
        return count * (depth * step + 3 * products + 2 * tile.rows + 40)

    candidates = []
    lanes, most = math.gcd(lanes, width), max(1, min(4, ceil_div(estimate(columns), lanes), widest // lanes))
    for vectors in [width // lanes] if width else range(1, 1 + most):
        budget = (target.registers - vectors - 1 - (not target.has_fma)) // vectors
        candidates += [Tile(box, vectors, lanes) for box in boxes(list(rows), max(1, min(budget, tallest)))]
    return min(candidates, key=cycles)


def panel_width(target: Target, dtype: DType, rows: StaticShape, columns: int, depth: int) -> int:
    """That of the best tile, for an operand that is packed before the kernel is scheduled."""
    lanes = lane_count(target.vector_bytes, dtype.itemsize, columns)
    widest = max(2 * lanes, target.l2 // 2 // (max(1, depth) * dtype.itemsize))
    return choose_tile(target, lanes, {0: estimate(*rows)}, columns, depth, None not in rows, widest=widest).width


def multiply(
    code: Code,
    tile: Tile,
    depth: dict[int, Number],
    rows: Sequence[Cursor],
    b: Cursor,
    columns: Sequence[VectorSpan],
    into: Reg,
    prefetch: bool = False,
    meanwhile: Meanwhile | None = None,
) -> None:
    """Stores `tile_sums` row by row."""
    for i, total in enumerate(tile_sums(code, tile, depth, rows, b, columns, into.dtype, prefetch, meanwhile)):
        code.store(total, into, i * tile.lanes)


def tile_sums(
    code: Code,
    tile: Tile,
    depth: dict[int, Number],
    rows: Sequence[Cursor],
    b: Cursor,
    columns: Sequence[VectorSpan],
    dtype: DType,
    prefetch: bool = False,
    meanwhile: Meanwhile | None = None,
) -> Sequence[Reg]:
    """Sums `rows[i] * b` over the dimensions of `depth` in registers, and gives the tile's vectors row by row.

    An operand that does not move along the lanes is broadcast. Loads are shared by address, which is all that
    overlapping windows need.
    """
    looped, unrolled = list(depth), {}
    while looped and is_static(n := depth[looped[-1]]):
        if n * math.prod(unrolled.values()) * tile.rows * tile.vectors > MOST_UNROLLED_PRODUCTS:
            break
        unrolled = {looped.pop(): n, **unrolled}

    def steps(box: dict[int, int], operands: Sequence[Cursor], totals: Sequence[Reg]) -> list[Reg]:
        loaded: dict[object, Reg] = {}
        totals = list(totals)

        def fetch(at: Cursor, vector: int) -> Reg:
            lanes = columns[vector]
            at = at.moved(code, lanes.dim, vector * tile.lanes)
            key = at.data, at.start, None if is_(lanes.stride(at), 0) else (vector, lanes.stride(at))
            if key not in loaded:
                loaded[key] = widened(code, load(code, at, lanes), lanes)
            return loaded[key]

        for point in itertools.product(*map(range, box.values())):
            moved = list(operands)
            for dim, index in zip(box, point):
                moved = [at.moved(code, dim, index) for at in moved]
            if is_(moved[0].strides[columns[0].dim], 0):
                loaded.clear()  # a broadcast is cheaper to repeat than to hold in a register
                if any(point):
                    code.barrier(*totals)  # or the loads of two steps would push accumulators out of registers
            for i, (row, vector) in enumerate(itertools.product(moved[:-1], range(tile.vectors))):
                right = fetch(moved[-1], vector)
                totals[i] = code.fma(fetch(row, vector), right, totals[i])
        return totals

    def innermost(dim: int, operands: Sequence[Cursor], totals: Sequence[Reg]) -> Sequence[Reg]:
        unroll = 1 if unrolled else tile.unroll
        trips = depth[dim] // unroll

        def trip(size: int, index: Number, *totals: Reg) -> Sequence[Reg]:
            moved = [at.moved(code, dim, index * size) for at in operands]
            if prefetch and not unrolled and size == unroll:
                _prefetch(code, tile, moved[0], moved[-1], dim, columns[0].dim, index)
            return steps({dim: size, **unrolled}, moved, totals)

        def turn(number: Number, *totals: Reg) -> Sequence[Reg]:
            inside.take(number)
            return repeat(code, *share(trips, number, inside.turns), partial(trip, unroll), totals)

        totals = repeat(code, 0, inside.turns, turn, totals)
        return totals if unroll == 1 else repeat(code, trips * unroll, depth[dim], partial(trip, 1), totals)

    def loops(dims: Sequence[int], operands: Sequence[Cursor], totals: Sequence[Reg]) -> Sequence[Reg]:
        if len(dims) <= 1:
            return innermost(dims[0], operands, totals) if dims else steps(unrolled, operands, totals)

        def step(index: Number, *totals: Reg) -> Sequence[Reg]:
            return loops(dims[1:], [at.moved(code, dims[0], index) for at in operands], totals)

        return repeat(code, 0, depth[dims[0]], step, totals)

    inside = meanwhile if meanwhile and len(looped) == 1 else Meanwhile(1, lambda _: None)
    if meanwhile and meanwhile is not inside:
        repeat(code, 0, meanwhile.turns, meanwhile.take)
    code.vacate_vector_registers()  # LLVM would rather spill an accumulator than a constant of the epilogue
    return loops(looped, [*rows, b], [code.const(0, dtype, tile.lanes)] * (len(rows) * tile.vectors))


def _prefetch(code: Code, tile: Tile, a: Cursor, b: Cursor, depth: int, column: int, trip: Number) -> None:
    """Asks early for what the processor cannot foresee: a strided operand's later steps, and the next tile's rows."""
    for at in (a, b):
        if at.data is not None and isinstance(stride := at.strides[depth], int) and abs(stride) > tile.width:
            if stride * at.data.dtype.itemsize % (2 * LONG_ROW) == 0:
                continue  # the lines on their way would evict each other
            lines = range(0, 1 if is_(at.strides[column], 0) else tile.width, LINE // at.data.dtype.itemsize)
            for step, start in itertools.product(range(tile.unroll), lines):
                code.prefetch(at.data, at.start + start + (STEPS_AHEAD + step) * stride)
    if a.data is not None and is_(a.strides[depth], 1) and len(tile.box) == 1:
        stride = a.strides[next(iter(tile.box))]
        if is_static(stride) and stride * a.data.dtype.itemsize < LONG_ROW:
            count = ceil_div(tile.unroll, 2)  # in turn, and so that each is asked for in the steps of one line
            first = tile.rows + (trip * count & ((1 << (tile.rows - 1).bit_length()) - 1))
            for row in range(count):
                code.prefetch(code.offset(a.data, first * stride), a.start + row * stride)


def column_lanes(tile: Tile, dim: int, valid: Number | None = None) -> list[VectorSpan]:
    """The tile's vectors. If only so many columns are `valid`, none reads beyond them."""
    whole = VectorSpan(dim, tile.lanes)
    actives = [None if valid is None else valid - vector * tile.lanes for vector in range(tile.vectors)]
    return [whole if n is None or (is_static(n) and n >= tile.lanes) else replace(whole, active=n) for n in actives]
