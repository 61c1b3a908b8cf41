"""The decisions that make a contraction's schedule. The package explains its columns, rows and depth."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass, replace

from ....dialects.core.types import DType, estimate
from ....dialects.tensor.affine import is_
from ...code.target import Target
from ..choices import MOST_STACK_BYTES, Choices
from ..describe import LEFT, RIGHT
from ..nest import Cursor, Nest, ceil_div, is_static
from ..tasks import CYCLES_PER_TASK
from ..tiles import LONG_ROW, MOST_ROWS, Tile, choose_tile, scheduled_tile
from ..vectors import lane_count

PAGE = 4096
SLICE_DEPTH = 256
SHALLOW_SLICE_DEPTH, DEPTH_OF_A_PART = 64, 1024
MOST_PARTIAL_BYTES = 8 << 20
MOST_KEPT_BYTES = 1 << 20
FEWEST_COLUMNS_TO_PACK_A = 128
FEW_ROWS = 256
MOST_DEPTH_PARTS = 128
FEWEST_ROWS_FOR_EACH_PACKING = 512
FEWEST_CYCLES_TO_UNROLL = 1 << 18


@dataclass(frozen=True)
class ContractionSchedule:
    tile: Tile
    rows: list[int]
    batch: list[int]
    """The other dimensions of the result, along which B moves too."""
    depth: list[int]
    columns_first: bool
    """Whether a task finishes each panel before the next, rather than each tile of rows."""
    packs_a: bool
    """Whether A is first copied as a whole, in the order in which the tiles read it."""
    packed: bool
    """Whether a task first copies its share of B, so that it reads it in order."""
    in_panels: bool
    """Whether B is given in panels as wide as the tile."""
    looks_ahead: bool
    """Whether the share of B that comes next is fetched while this one is multiplied."""
    streams_a: bool
    """Whether the same then goes for the next slice of A."""
    panels: int
    """How many tiles wide that share is."""
    column_parts: int
    """The panels are first dealt out in so many equal parts, each of which may end in a narrower share."""
    row_parts: int
    slice: int
    """0 if a tile sums the whole depth at once. Else the depth goes by slices of at most so many points."""
    depth_parts: int
    """How many partial results the slices go into."""
    kept_tiles: int
    """If not 0, a task keeps its sums from slice to slice, and takes at most so many tiles of rows."""
    parallel: bool

    @property
    def has_partials(self) -> bool:
        """Whether slices are summed in memory, and the epilogue follows in a pass of its own."""
        return self.slice > 0 and not self.kept_tiles


def in_memory_order(dims: list[int], operand: Cursor) -> list[int]:
    """The longest stride first. One that is not known counts as longest."""
    strides = [abs(stride) if isinstance(stride, int) else 1 << 62 for stride in operand.strides]
    return sorted(dims, key=lambda dim: -strides[dim])


class Scheduler:
    """Tasks divide the batch, then the depth, then the columns in groups of panels, and last the rows."""

    def __init__(
        self, target: Target, nest: Nest, dtype: DType, column: int, choices: Choices, pack_a: str, panel: int = 0
    ) -> None:
        self.given_width = panel
        self.target, self.nest, self.dtype, self.column, self.choices = target, nest, dtype, column, choices
        self.a, self.b = nest.cursors[LEFT], nest.cursors[RIGHT]
        self.rows = in_memory_order([dim for dim in range(column) if is_(self.b.strides[dim], 0)], self.a)
        self.batch = [dim for dim in range(column) if dim not in self.rows]
        self.height, self.columns, self.depth, self.products = (
            estimate(*(nest.extents[dim] for dim in dims)) for dims in (self.rows, [column], nest.reduced, self.batch)
        )
        self.broadcasts_a, self.panel_bytes = is_(self.a.strides[column], 0), 5 * target.l2 // 8
        self.share_bytes = 5 * target.l2 // 16
        """What a task's share of B may take of the cache. The next one, and A, need room beside it."""
        self.knows_depth = is_static(*nest.extents[column + 1 :])
        self.knows_height = is_static(*(nest.extents[dim] for dim in self.rows))
        self.packs_a = self.choose_packing_of_a(pack_a)
        self.is_long_sum = not self.packs_a and self.is_sum_of_outer_products()
        self.order = self.choose_order()
        self.slice = choices.count("slice", self.slice_depth(), least=0)
        choices.require(nest.reduced or not self.slice, "slice", "this product sums over nothing")
        self.depth_at_once = self.slice or max(1, self.depth)
        self.tile = self.choose_tile()

    def schedule(self, pack_b: str) -> ContractionSchedule:
        """`pack_b` is the entry that speaks of B, which may be either operand."""
        choices, tasks = self.choices, self.tasks_for_each_product()
        depth_parts = choices.count("split_depth", self.depth_parts(tasks), most=MOST_DEPTH_PARTS)
        choices.require(self.slice or depth_parts == 1, "split_depth", "tasks share the depth by slices; set slice too")
        tasks = ceil_div(tasks, depth_parts)
        panels = choices.count("panels", ceil_div(self.panels, self.column_groups(tasks)))
        panels = min(panels, self.panels) if is_static(self.nest.extents[self.column]) else panels
        packed = self.choose_packing(pack_b, panels)
        column_parts = self.column_parts(panels) if depth_parts == 1 and tasks > 1 else 1
        groups = column_parts * ceil_div(self.panels, column_parts * panels)
        row_parts = choices.count("split_rows", self.row_parts(tasks, groups, packed))
        is_split = any(choices.given.get(key, 1) != 1 for key in ("split_rows", "split_depth"))
        parallel = choices.flag("parallel", is_split or self.is_worth_threads())
        rows, batch, depth = (self.in_order(dims) for dims in (self.rows, self.batch, self.nest.reduced))
        columns_first = bool(rows) and self.in_order([rows[0], self.column])[0] == self.column
        looks_ahead = choices.flag("prefetch", self.waits_for_b())
        return ContractionSchedule(
            self.tile,
            rows,
            batch,
            depth,
            columns_first,
            packs_a=self.packs_a,
            packed=packed,
            in_panels=self.given_width > 0,
            looks_ahead=looks_ahead,
            streams_a=looks_ahead and self.is_long_sum,
            panels=panels,
            column_parts=column_parts,
            row_parts=row_parts,
            slice=self.slice,
            depth_parts=depth_parts,
            kept_tiles=self.kept_tiles(panels) if self.slice and depth_parts == 1 else 0,
            parallel=parallel,
        )

    def in_order(self, dims: Collection[int]) -> list[int]:
        return [dim for dim in self.order if dim in dims]

    def choose_order(self) -> list[int]:
        names, column, depth = self.nest.names, [self.column], sorted(self.nest.reduced)
        order = [*self.batch, *self.rows, *column, *depth]
        if given := self.choices.order([names[dim] for dim in order]):
            order = list(map(names.index, given))
            batch, rows, depth = ([dim for dim in order if dim in dims] for dims in (self.batch, self.rows, depth))
            parts = {"batch": batch, "rows": rows, "column": column, "depth": depth}
            listed = "; ".join(f"{part} {' '.join(names[dim] for dim in dims)}" for part, dims in parts.items() if dims)
            reason = f"the batch comes first, the depth last, and the column before or after all rows ({listed})"
            self.choices.require(
                order in (batch + rows + column + depth, batch + column + rows + depth), "order", reason
            )
        self.choices.note("order", tuple(names[dim] for dim in order))
        return order

    def is_sum_of_outer_products(self) -> bool:
        """Whether a small result sums many rows of both operands, as a weight's gradient does over pixels."""
        if self.given_width or not self.nest.reduced or not is_(self.b.strides[self.column], 1):
            return False
        is_across = any(is_(stride, 1) for stride in self.a.strides[: self.column + 1])
        is_large = self.depth * (self.height + self.columns) * self.dtype.itemsize > self.target.l2
        return is_across and is_large and self.depth >= 2 * max(self.height, self.columns)

    def slice_depth(self) -> int:
        """A tile's rows should meet two panels while they are in the cache, so a deep product is sliced if it is wide.

        With few rows the time goes to fetching B, which a share that is shallow and wide gets in longer runs.
        """
        if self.sweeps_rows_of_b():
            return 8 if self.height <= 8 else 16
        if self.is_long_sum:  # each line of A serves several tiles, and must stay in the first cache until then
            return SHALLOW_SLICE_DEPTH
        deepest = self.share_bytes // (6 * self.target.vector_bytes)
        is_wide = self.broadcasts_a and self.columns * self.dtype.itemsize >= 12 * self.target.vector_bytes
        reads_a_in_order = self.packs_a or is_(self.a.strides[-1], 1)
        has_few_rows = self.height <= FEW_ROWS and self.knows_height
        is_deep = self.depth > deepest or not self.knows_depth
        if is_wide and reads_a_in_order and is_deep:
            return deepest // 2 if has_few_rows and is_(self.b.strides[self.column], 1) else deepest
        return SLICE_DEPTH if self.needs_slices() else 0

    def sweeps_rows_of_b(self) -> bool:
        """Whether too few rows share a large B to pay for packing. It is then read a few long rows at a time."""
        is_long = is_(self.b.strides[self.column], 1) and self.columns * self.dtype.itemsize >= LONG_ROW
        is_large = self.columns * self.depth * self.dtype.itemsize > self.target.l2
        return self.broadcasts_a and self.height <= 24 and is_long and is_large and self.depth > SHALLOW_SLICE_DEPTH

    def kept_tiles(self, panels: int) -> int:
        """For how many tiles of rows a task has room to keep sums. 0 if there may be no last slice to finish them."""
        if len(self.nest.reduced) > 1 and not (self.knows_depth and self.depth):
            return 0
        room = MOST_KEPT_BYTES // (1 if self.knows_height else 4)  # every call touches the stack that is set aside
        return room // (self.tile.rows * panels * self.tile.width * self.dtype.itemsize)

    def waits_for_b(self) -> bool:
        """A large B is often a weight, which nothing has read since the last call."""
        is_streamed = self.given_width > 0 and self.height <= self.tile.rows  # once and in order, which needs no help
        is_large = self.columns * self.depth * self.dtype.itemsize > self.share_bytes
        return self.is_long_sum or (self.broadcasts_a and is_large and not is_streamed)

    def needs_slices(self) -> bool:
        """Whether a panel of only two vectors might not fit the cache."""
        return not self.knows_depth or 2 * self.depth * self.target.vector_bytes > self.panel_bytes

    def choose_tile(self) -> Tile:
        nest, depth = self.nest, self.depth_at_once
        rows, columns = {dim: nest.extents[dim] for dim in self.in_order(self.rows)}, nest.extents[self.column]
        static_strides = self.packs_a or is_static(*(self.a.strides[dim] for dim, n in rows.items() if is_static(n)))
        widest = self.panel_bytes // (depth * self.dtype.itemsize)

        def best(lanes: int) -> Tile:
            limits = widest, self.given_width, self.rows_that_stay_in_l1()
            return choose_tile(self.target, lanes, rows, columns, depth, static_strides, self.broadcasts_a, *limits)

        loops = {nest.names[dim]: (dim, nest.extents[dim]) for dim in (*rows, self.column)}
        lanes = lane_count(self.target.vector_bytes, self.dtype.itemsize, columns)
        tile = scheduled_tile(self.choices, best, lanes, loops)
        return replace(tile, unroll=self.choices.one_of("unroll", self.unroll(tile), (1, 2, 4, 8)))

    def rows_that_stay_in_l1(self) -> int:
        """Rows of A that lie a multiple of a page apart all fall into one set of the cache, which has 8 lines or 12."""
        step = self.a.strides[self.rows[-1]] if self.rows and not self.packs_a else None
        if not isinstance(step, int) or not step:
            return MOST_ROWS
        sets = PAGE // math.gcd(step * self.dtype.itemsize, PAGE)
        return min(sets * (self.target.l1 // PAGE - 2), MOST_ROWS)

    def unroll(self, tile: Tile) -> int:
        """For a small product it would cost more to compile than it saves."""
        is_large = estimate(*self.nest.extents) // tile.lanes >= FEWEST_CYCLES_TO_UNROLL
        return tile.unrolled(self.target).unroll if is_large else 1

    @property
    def panels(self) -> int:
        return ceil_div(self.columns, self.tile.width)

    @property
    def cycles(self) -> int:
        return self.height * self.columns * self.depth * self.products // self.tile.lanes

    def choose_packing_of_a(self, key: str) -> bool:
        is_possible = self.broadcasts_a and bool(self.nest.reduced)
        if packs := self.choices.flag(key, is_possible and self.gains_from_packing_a()):
            self.choices.require(is_possible, key, "that operand moves along the column, or nothing is summed")
        return packs

    def gains_from_packing_a(self) -> bool:
        """It does if each step in depth would miss the cache, and enough columns share A to pay for a copy."""
        moves = [(estimate(n), abs(estimate(stride))) for n, stride in zip(self.nest.extents, self.a.strides)]
        size, span = math.prod(n for n, stride in moves if stride), max(n * stride for n, stride in moves)
        step, windows_overlap = moves[-1][1] * self.dtype.itemsize, size > 2 * span
        if step < LONG_ROW // 2 or windows_overlap or self.height < 16 or size * self.dtype.itemsize <= self.target.l1:
            return False
        if self.is_sum_of_outer_products() and self.height * self.columns * self.dtype.itemsize <= self.target.l2:
            return False
        shares_few_sets = step % (2 * LONG_ROW) == 0
        return self.columns >= FEWEST_COLUMNS_TO_PACK_A // (4 if shares_few_sets else 1)

    def choose_packing(self, key: str, panels: int) -> bool:
        if width := self.given_width:
            self.choices.require(self.tile.width == width, "tile", f"it must be as wide as the panels, {width}")
            return False
        size = panels * self.depth_at_once * self.tile.width * self.dtype.itemsize
        has_bound = self.knows_depth or self.slice > 0
        if packed := self.choices.flag(key, self.gains_from_packing() and has_bound and size <= MOST_STACK_BYTES):
            reason = f"both operands move along {self.nest.names[self.column]}, so no panel is read twice"
            self.choices.require(self.broadcasts_a, key, reason)
            self.choices.require(has_bound, key, "the depth is dynamic, so a panel needs a slice")
            self.choices.require_room(key, size)
        return packed

    def gains_from_packing(self) -> bool:
        """It does if B's columns are apart, or if the steps in depth are and many tiles read the same panel."""
        step, near = self.b.strides[-1] if self.nest.reduced else 0, max(256 // self.dtype.itemsize, self.tile.width)
        is_masked = self.tile.vectors > 1 and self.columns % self.tile.width > 0  # and the masks would take registers
        pays = (is_masked or not isinstance(step, int) or abs(step) > near) and self.height >= 8 * self.tile.rows
        return self.broadcasts_a and (pays or not is_(self.b.strides[self.column], 1))

    def is_worth_threads(self) -> bool:
        return self.target.threads > 1 and estimate(*self.nest.extents) // self.tile.lanes >= 2 * CYCLES_PER_TASK

    def tasks_for_each_product(self) -> int:
        """Up to four for each thread in all, while each is worth handing over."""
        tasks = 1 if self.target.threads == 1 else min(4 * self.target.threads, self.cycles // CYCLES_PER_TASK)
        return ceil_div(max(1, tasks), max(1, self.products))

    def groups_that_fit_l2(self) -> int:
        """The fewest groups of panels of which each fits the cache."""
        panel_bytes = self.depth_at_once * self.tile.width * self.dtype.itemsize
        return ceil_div(self.panels, max(1, self.share_bytes // panel_bytes))

    def depth_parts(self, tasks: int) -> int:
        """The tasks that the groups do not give, as far as there are slices and room for their partial results."""
        if not self.slice or not (self.needs_slices() or self.is_long_sum):
            return 1
        room = MOST_PARTIAL_BYTES // (estimate(*self.nest.extents[: self.column + 1]) * self.dtype.itemsize)
        most = min(room, ceil_div(self.depth, self.slice), MOST_DEPTH_PARTS)
        if self.is_long_sum:  # whose slices are so shallow that a partial result would cost as much as several
            most = min(most, self.target.threads * ceil_div(self.depth, self.target.threads * DEPTH_OF_A_PART))
        return max(1, min(ceil_div(tasks, self.groups_that_fit_l2()), most))

    def column_groups(self, tasks: int) -> int:
        groups = self.groups_that_fit_l2()
        if self.height <= 4 * self.columns:  # reading A again costs less than packing B again
            groups = max(groups, tasks)
        if tasks > 1 and min(groups, self.panels) > 1:
            groups += -groups % self.target.threads
        return min(groups, self.panels)

    def column_parts(self, panels: int) -> int:
        """One for each thread, or the thread with the last share, which is narrow, would end early."""
        is_static_and_wide = is_static(self.nest.extents[self.column]) and self.panels >= panels * self.target.threads
        return self.target.threads if is_static_and_wide and self.products == 1 else 1

    def row_parts(self, tasks: int, groups: int, packed: bool) -> int:
        parts, threads = ceil_div(tasks, groups), self.target.threads
        if packed:
            parts = min(parts, max(1, self.height // FEWEST_ROWS_FOR_EACH_PACKING))
        if tasks > 1 and groups < 8 * threads:  # so few tasks must divide evenly among the threads
            while groups * parts % threads and parts < threads:
                parts += 1
        if tasks > 1 and not (packed or self.slice) and self.cycles > 64 * CYCLES_PER_TASK * threads:
            parts *= 4  # they cost nothing then, and let a thread that is held up leave work to the others
        return min(parts, ceil_div(self.height, self.tile.rows))
