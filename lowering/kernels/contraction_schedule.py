"""The decisions that make a contraction's schedule. `contraction.py` explains its columns, rows and depth."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from ...dialects.core.types import DType, estimate
from ...dialects.tensor.affine import is_
from ..code.target import Target
from .choices import MOST_STACK_BYTES, Choices
from .describe import LEFT, RIGHT
from .nest import Cursor, Nest, ceil_div, is_static
from .tasks import CYCLES_PER_TASK
from .tiles import Tile, choose_tile, scheduled_tile
from .vectors import lane_count

SLICE_DEPTH = 256
MOST_PARTIAL_BYTES = 8 << 20
MOST_DEPTH_PARTS = 128
FEWEST_ROWS_FOR_EACH_PACKING = 512


@dataclass(frozen=True)
class ContractionSchedule:
    tile: Tile
    rows: list[int]
    batch: list[int]
    """The other dimensions of the result, along which B moves too."""
    depth: list[int]
    columns_first: bool
    """Whether a task finishes each panel before the next, rather than each tile of rows."""
    packed: bool
    """Whether a task first copies its share of B, so that it reads it in order."""
    panels: int
    """How many tiles wide that share is."""
    row_parts: int
    slice: int
    """0 if a tile sums the whole depth at once. Else the depth goes by slices of at most so many points."""
    depth_parts: int
    """How many partial results the slices go into."""
    parallel: bool
    in_panels: bool = False
    """Whether B is given in panels as wide as the tile."""


def in_memory_order(dims: list[int], operand: Cursor) -> list[int]:
    """The longest stride first. One that is not known counts as longest."""
    strides = [abs(stride) if isinstance(stride, int) else 1 << 62 for stride in operand.strides]
    return sorted(dims, key=lambda dim: -strides[dim])


class Scheduler:
    """Tasks divide the batch, then the depth, then the columns in groups of panels, and last the rows."""

    def __init__(self, target: Target, nest: Nest, dtype: DType, column: int, choices: Choices, panel: int = 0) -> None:
        self.given_width = panel
        self.target, self.nest, self.dtype, self.column, self.choices = target, nest, dtype, column, choices
        self.a, self.b = nest.cursors[LEFT], nest.cursors[RIGHT]
        self.rows = in_memory_order([dim for dim in range(column) if is_(self.b.strides[dim], 0)], self.a)
        self.batch = [dim for dim in range(column) if dim not in self.rows]
        self.height, self.columns, self.depth, self.products = (
            estimate(*(nest.extents[dim] for dim in dims)) for dims in (self.rows, [column], nest.reduced, self.batch)
        )
        self.broadcasts_a, self.panel_bytes = is_(self.a.strides[column], 0), 5 * target.l2 // 8
        self.knows_depth = is_static(*nest.extents[column + 1 :])
        self.order = self.choose_order()
        self.slice = choices.count("slice", SLICE_DEPTH if self.needs_slices() else 0, least=0)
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
        row_parts = choices.count("split_rows", self.row_parts(tasks, ceil_div(self.panels, panels), packed))
        is_split = any(choices.given.get(key, 1) != 1 for key in ("split_rows", "split_depth"))
        parallel = choices.flag("parallel", is_split or self.is_worth_threads())
        rows, batch, depth = (self.in_order(dims) for dims in (self.rows, self.batch, self.nest.reduced))
        columns_first = bool(rows) and self.in_order([rows[0], self.column])[0] == self.column
        return ContractionSchedule(
            self.tile,
            rows,
            batch,
            depth,
            columns_first,
            packed,
            panels,
            row_parts,
            self.slice,
            depth_parts,
            parallel,
            self.given_width > 0,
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

    def needs_slices(self) -> bool:
        """Whether a panel of only two vectors might not fit the cache."""
        return not self.knows_depth or 2 * self.depth * self.target.vector_bytes > self.panel_bytes

    def choose_tile(self) -> Tile:
        nest, depth = self.nest, self.depth_at_once
        rows, columns = {dim: nest.extents[dim] for dim in self.in_order(self.rows)}, nest.extents[self.column]
        static_strides = is_static(*(self.a.strides[dim] for dim, n in rows.items() if is_static(n)))
        widest = self.panel_bytes // (depth * self.dtype.itemsize)

        def best(lanes: int) -> Tile:
            return choose_tile(
                self.target, lanes, rows, columns, depth, static_strides, self.broadcasts_a, widest, self.given_width
            )

        loops = {nest.names[dim]: (dim, nest.extents[dim]) for dim in (*rows, self.column)}
        return scheduled_tile(
            self.choices, best, lane_count(self.target.vector_bytes, self.dtype.itemsize, columns), loops
        )

    @property
    def panels(self) -> int:
        return ceil_div(self.columns, self.tile.width)

    @property
    def cycles(self) -> int:
        return self.height * self.columns * self.depth * self.products // self.tile.lanes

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
        pays = (not isinstance(step, int) or abs(step) > near) and self.height >= 8 * self.tile.rows
        return self.broadcasts_a and (pays or not is_(self.b.strides[self.column], 1))

    def is_worth_threads(self) -> bool:
        return self.target.threads > 1 and estimate(*self.nest.extents) // self.tile.lanes >= 2 * CYCLES_PER_TASK

    def tasks_for_each_product(self) -> int:
        """Up to four for each thread in all, while each is worth handing over."""
        tasks = 1 if self.target.threads == 1 else min(4 * self.target.threads, self.cycles // CYCLES_PER_TASK)
        return ceil_div(max(1, tasks), max(1, self.products))

    def groups_that_fit_l2(self) -> int:
        """The fewest groups of panels of which each takes at most a quarter of the cache."""
        panel_bytes = self.depth_at_once * self.tile.width * self.dtype.itemsize
        return ceil_div(self.panels, max(1, self.target.l2 // 4 // panel_bytes))

    def depth_parts(self, tasks: int) -> int:
        """The tasks that the groups do not give, as far as there are slices and room for their partial results."""
        if not self.slice:
            return 1
        room = MOST_PARTIAL_BYTES // (estimate(*self.nest.extents[: self.column + 1]) * self.dtype.itemsize)
        most = min(room, ceil_div(self.depth, self.slice), MOST_DEPTH_PARTS)
        return max(1, min(ceil_div(tasks, self.groups_that_fit_l2()), most))

    def column_groups(self, tasks: int) -> int:
        groups = self.groups_that_fit_l2()
        if self.height <= 4 * self.columns:  # reading A again costs less than packing B again
            groups = max(groups, tasks)
        if tasks > 1 and min(groups, self.panels) > 1:
            groups += -groups % self.target.threads
        return min(groups, self.panels)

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
