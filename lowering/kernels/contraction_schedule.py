"""The decisions that make a contraction's schedule. `contraction.py` explains its columns, rows and depth."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from ...dialects.core.types import DType, estimate
from ...dialects.tensor.affine import is_
from ..code.target import Target
from .describe import LEFT, RIGHT
from .nest import Cursor, Nest, ceil_div, is_static
from .tasks import CYCLES_PER_TASK
from .tiles import Tile, choose_tile

SLICE_DEPTH = 256
MOST_PARTIAL_BYTES = 8 << 20
FEWEST_ROWS_FOR_EACH_PACKING = 512


@dataclass(frozen=True)
class ContractionSchedule:
    tile: Tile
    rows: list[int]
    batch: list[int]
    """The other dimensions of the result, along which B moves too."""
    packed: bool
    """Whether a task first copies its share of B, so that it reads it in order."""
    panels: int
    """How many tiles wide that share is."""
    row_parts: int
    depth_parts: int
    """0 if a tile sums the whole depth at once. Else the depth goes by slices, into so many partial results."""


def in_memory_order(dims: list[int], operand: Cursor) -> list[int]:
    """The longest stride first. One that is not known counts as longest."""
    strides = [abs(stride) if isinstance(stride, int) else 1 << 62 for stride in operand.strides]
    return sorted(dims, key=lambda dim: -strides[dim])


class Scheduler:
    """Tasks divide the batch, then the depth, then the columns in groups of panels, and last the rows."""

    def __init__(self, target: Target, nest: Nest, dtype: DType, column: int) -> None:
        self.target, self.nest, self.dtype, self.column = target, nest, dtype, column
        self.a, self.b = nest.cursors[LEFT], nest.cursors[RIGHT]
        self.rows = in_memory_order([dim for dim in range(column) if is_(self.b.strides[dim], 0)], self.a)
        self.batch = [dim for dim in range(column) if dim not in self.rows]
        self.height, self.columns, self.depth, self.products = (
            estimate(*(nest.extents[dim] for dim in dims)) for dims in (self.rows, [column], nest.reduced, self.batch)
        )
        self.broadcasts_a, self.panel_bytes = is_(self.a.strides[column], 0), 5 * target.l2 // 8

    def schedule(self) -> ContractionSchedule:
        depth_parts = self.depth_parts(tasks := self.tasks_for_each_product())
        tasks = ceil_div(tasks, max(1, depth_parts))
        panels = ceil_div(self.panels, self.column_groups(tasks))
        row_parts = self.row_parts(tasks, groups=ceil_div(self.panels, panels))
        return ContractionSchedule(self.tile, self.rows, self.batch, self.packs_b(), panels, row_parts, depth_parts)

    @property
    def slices_depth(self) -> bool:
        """Whether a panel of only two vectors might not fit the cache."""
        known = is_static(*self.nest.extents[self.column + 1 :])
        return not known or 2 * self.depth * self.target.vector_bytes > self.panel_bytes

    @property
    def depth_at_once(self) -> int:
        return SLICE_DEPTH if self.slices_depth else max(1, self.depth)

    @cached_property
    def tile(self) -> Tile:
        rows = {dim: self.nest.extents[dim] for dim in self.rows}
        static_strides = is_static(*(self.a.strides[dim] for dim, n in rows.items() if is_static(n)))
        columns, depth = self.nest.extents[self.column], self.depth_at_once
        widest = self.panel_bytes // (depth * self.dtype.itemsize)
        return choose_tile(self.target, self.dtype, rows, columns, depth, static_strides, self.broadcasts_a, widest)

    @property
    def panels(self) -> int:
        return ceil_div(self.columns, self.tile.width)

    @property
    def cycles(self) -> int:
        return self.height * self.columns * self.depth * self.products // self.tile.lanes

    def packs_b(self) -> bool:
        """It must if B's columns are apart. It pays if the steps in depth are, and many tiles read the same panel."""
        step, near = self.b.strides[-1] if self.nest.reduced else 0, max(256 // self.dtype.itemsize, self.tile.width)
        pays = (not isinstance(step, int) or abs(step) > near) and self.height >= 8 * self.tile.rows
        return self.broadcasts_a and (pays or not is_(self.b.strides[self.column], 1))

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
        if not self.slices_depth:
            return 0
        room = MOST_PARTIAL_BYTES // (estimate(*self.nest.extents[: self.column + 1]) * self.dtype.itemsize)
        return max(1, min(ceil_div(tasks, self.groups_that_fit_l2()), room, ceil_div(self.depth, SLICE_DEPTH)))

    def column_groups(self, tasks: int) -> int:
        groups = self.groups_that_fit_l2()
        if self.height <= 4 * self.columns:  # reading A again costs less than packing B again
            groups = max(groups, tasks)
        if tasks > 1 and min(groups, self.panels) > 1:
            groups += -groups % self.target.threads
        return min(groups, self.panels)

    def row_parts(self, tasks: int, groups: int) -> int:
        parts, threads = ceil_div(tasks, groups), self.target.threads
        if self.packs_b():
            parts = min(parts, max(1, self.height // FEWEST_ROWS_FOR_EACH_PACKING))
        if tasks > 1 and groups < 8 * threads:  # so few tasks must divide evenly among the threads
            while groups * parts % threads and parts < threads:
                parts += 1
        if tasks > 1 and not (self.packs_b() or self.slices_depth) and self.cycles > 64 * CYCLES_PER_TASK * threads:
            parts *= 4  # they cost nothing then, and let a thread that is held up leave work to the others
        return min(parts, ceil_div(self.height, self.tile.rows))
