"""What both passes do: find the matrices of one head, and compute a block of its scores."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from ....dialects.core.types import BOOL, estimate
from ....dialects.tensor import best_known
from ....dialects.tensor.affine import is_
from ....dialects.tensor.attention import Attention
from ....dialects.tensor.splitmix import INCREMENT, is_dropped
from ...code import Code, Reg
from ...elementary.functions import FORMATS, moderate_exp
from ...kernels.choices import Choices
from ...kernels.contraction import Scratch
from ...kernels.nest import Cursor, Number, Strided, ceil_div, product, static
from ...kernels.streaming import stream
from ...kernels.tiles import Tile
from ...kernels.vectors import repeat
from .blocks import Matrix, multiply, rounded_up, tile_for
from .spans import Span, are_finite, masking, spans_of_mask

BLOCK_ROWS = 48
"""Every good register tile has a number of rows that divides this."""


class Problem:
    """The operands and the sizes of the blocks. A block has `rows` queries and `columns` keys."""

    def __init__(
        self,
        op: Attention,
        code: Code,
        workspace: Scratch,
        choices: Choices,
        operands: Sequence[Strided],
        extras: Sequence[Strided],
        blocks_of_keys: int,
    ) -> None:
        """So many blocks with a row or a column for each key are to stay in the cache."""
        self.op, self.code, self.workspace, self.dtype = op, code, workspace, operands[0].data.dtype
        self.query, self.key, self.value = query, key, value = operands
        self.mask, self.counters = op.split(extras)
        self.axes = [axis for axis in range(len(query.shape) - 1) if axis != op.axis % len(query.shape)]
        self.heads = [query.shape[axis] for axis in self.axes]
        self.queries = query.shape[op.axis]
        self.keys, self.features = best_known(
            (key.shape[op.axis], key.shape[-1]), (value.shape[op.axis], query.shape[-1])
        )
        self.outputs = value.shape[-1]
        self.rows = choices.count("queries", min(BLOCK_ROWS, self.at_most(self.queries)), most=1024)
        key_bytes = blocks_of_keys * max(estimate(self.features), estimate(self.outputs), 64) * self.dtype.itemsize
        most = min(max(code.target.l2 // 2 // key_bytes, 64), 512)
        columns = ceil_div(self.keys, ceil_div(self.keys, most)) if isinstance(self.keys, int) else most
        columns = choices.count("keys", columns, most=4096)
        self.score_tile = tile_for(code, self.dtype, self.rows, columns, estimate(self.features), most_vectors=2)
        self.columns = static(rounded_up(columns, self.score_tile.width))
        self.lanes = self.score_tile.lanes
        self.spans = self.mask and spans_of_mask(code, workspace, self.mask)
        self.may_skip: Reg | bool = False

    @staticmethod
    def at_most(n: Number) -> int:
        return n if isinstance(n, int) else 1 << 30

    @property
    def adds_mask(self) -> bool:
        return self.mask is not None and self.mask.data.dtype != BOOL

    @property
    def cycles(self) -> Number:
        return product([*self.heads, self.queries, self.keys, self.features + self.outputs + 16]) // (2 * self.lanes)

    def skip_if_finite(self, *tensors: Strided) -> None:
        if self.mask or self.op.is_causal:
            self.may_skip = are_finite(self.code, tensors)

    def tile_across(self, features: Number) -> Tile:
        return tile_for(self.code, self.dtype, self.rows, features, self.columns)

    def factor(self) -> Reg:
        if self.op.scale is not None:
            return self.code.const(self.op.scale, self.dtype)
        return 1 / self.code.primitive("sqrt", self.code.cast(self.features, self.dtype))

    def matrix(self, x: Strided, head: Sequence[Number], among: Sequence[Number] | None = None) -> Matrix:
        """The one that serves this head, which is by default among those of the query."""
        start = 0
        for axis, i, n in zip(self.axes, head, among or self.heads):
            if not is_(m := x.shape[axis], 1):
                start += (i if m == n else i // (n // m)) * x.strides[axis]
        return Matrix(self.code.offset(x.data, start), (x.strides[self.op.axis], x.strides[-1]))

    def rows_of(self, x: Strided, head: Sequence[Number]) -> Matrix:
        """As `matrix`, for a tensor that may have one row for all queries."""
        matrix, rows = self.matrix(x, head), x.shape[self.op.axis]
        if isinstance(rows, Reg):
            return Matrix(matrix.data, (self.code.select(rows.eq(1), 0, matrix.strides[0]), matrix.strides[1]))
        return Matrix(matrix.data, (0, matrix.strides[1])) if rows == 1 else matrix

    def pack(self, block: Matrix, source: Matrix, shape: tuple[Number, Number], tile: Tile, factor: Reg | None = None):
        """Also clears the columns that only fill up a tile, whose stale bits could be slow subnormals."""
        code, (rows, columns) = self.code, shape
        if not is_(spare := columns % tile.width, 0):
            code.if_(code.reg(spare).ne(0), lambda: block.at(0, columns - spare).fill(0, rows, tile.width))
        block.take(source, rows, columns, factor)

    def exp(self, x: Reg) -> Reg:
        """For x that is not large. It is 0 rather than subnormal."""
        return self.code.select(x < (2 - FORMATS[self.dtype].bias) * math.log(2), 0, moderate_exp(self.code, x))


class Head:
    def __init__(self, problem: Problem, point: Sequence[Number]) -> None:
        self.problem, self.code, self.point = problem, problem.code, point
        self.mask, self.spans = (x and problem.rows_of(x, point) for x in (problem.mask, problem.spans))
        self.counters = problem.counters and problem.matrix(problem.counters, point)

    def of(self, x: Strided) -> Matrix:
        return self.problem.matrix(x, self.point)

    def span(self, query: Number) -> Span:
        code, problem = self.code, self.problem
        limit = code.min(query + 1, problem.keys) if problem.op.is_causal else problem.keys
        if self.spans is None:
            return Span(0, limit)
        first, end, is_uneven = (self.spans.load(query, i) for i in range(3))
        end = code.min(end, limit)
        if not problem.adds_mask:
            return Span(first, end, is_uneven.ne(0))
        is_whole = (first >= end) | ~code.reg(problem.may_skip)  # if all is hidden, the least hidden keys count
        return Span(code.select(is_whole, 0, first), code.select(is_whole, limit, end), is_whole | is_uneven.ne(0))

    def union(self, query: Number, count: Number) -> Span:
        """The keys for which so many queries need scores."""
        code, problem = self.code, self.problem

        def widen(i: Number, first: Reg, end: Reg) -> list[Reg]:
            own = self.span(query + i)
            return [code.min(first, own.first), code.max(end, own.end)]

        if self.spans is not None:
            first, end = repeat(code, 0, count, widen, [code.reg(problem.keys), code.reg(0)])
            return Span(code.select(problem.may_skip, first, 0), code.select(problem.may_skip, end, problem.keys))
        if problem.op.is_causal:
            return Span(0, code.select(problem.may_skip, self.span(query + count - 1).end, problem.keys))
        return Span(0, problem.keys)

    def if_visible(self, query: Number, rows: Number, key: Number, columns: Number, then: Callable[[Window], None]):
        """Calls `then` with the part of a block that is not hidden, if there is one."""
        code, width = self.code, self.problem.score_tile.width
        if self.spans is None and not self.problem.op.is_causal:
            return then(Window(self, query, rows, key, 0, columns))
        first, end, _ = self.union(query, rows)
        start, stop = code.max(first - key, 0), code.min(end - key, columns)
        start -= start % width
        is_visible = code.reg(start < stop) & (first < key + columns)
        code.if_(is_visible, lambda: then(Window(self, query, rows, key + start, start, stop - start)))


class Window:
    """So many `rows` from a `query` on, by so many `columns` from a `key` on, which lies `offset` into its block."""

    def __init__(self, head: Head, query: Number, rows: Number, key: Number, offset: Number, columns: Number) -> None:
        self.head, self.problem, self.code = head, head.problem, head.code
        self.query, self.rows, self.key, self.offset, self.columns = query, rows, key, offset, columns
        self.tile = self.problem.score_tile

    def compute_scores(self, queries: Matrix, keys: Matrix, scores: Matrix) -> None:
        """`keys` is the transposed block. What is hidden, or only fills up a tile, gets -inf."""
        code, head, problem = self.code, self.head, self.problem
        multiply(self.tile, queries, keys.at(0, self.offset), scores, (self.rows, problem.features, self.columns))
        width = rounded_up(self.columns, self.tile.width)

        def hide(row: Number) -> None:
            span = head.span(self.query + row)
            first, end = (code.min(code.max(j - self.key, 0), self.columns) for j in span[:2])
            if (mask := head.mask) is not None:

                def apply_mask() -> None:
                    sources = mask.at(self.query + row, self.key + first), scores.at(row, first)
                    cursors = (Cursor(x.data, 0, x.strides[1:]) for x in sources)
                    stream(code, masking(*cursors, end - first), threaded=False)

                code.if_(code.reg(span.is_uneven) & (first < end), apply_mask)
                repeat(code, 0, ceil_div(first, problem.lanes), lambda i: clear(row, i, first, before=True))
            repeat(code, end // problem.lanes, width // problem.lanes, lambda i: clear(row, i, end, before=False))

        def clear(row: Number, vector: Number, edge: Number, before: bool) -> None:
            column = vector * problem.lanes
            sides = scores.load(row, column, problem.lanes), -math.inf
            is_before = code.first_lanes(edge - column, problem.lanes)
            scores.store(code.select(is_before, *(sides[::-1] if before else sides)), row, column)

        if head.mask is not None or problem.op.is_causal or not is_(problem.keys % self.tile.width, 0):
            repeat(code, 0, self.rows, hide)

    def along_row(self, body: Callable[..., Reg | None], start: Reg | None = None) -> Sequence[Reg]:
        """`total = body(column, total)` for each vector of a row. There are several totals, to hide their latency."""
        tile = self.tile

        def step(panel: Number, *totals: Reg) -> list[Reg]:
            columns = (panel * tile.width + i * tile.lanes for i in range(tile.vectors))
            results = [body(column, *totals[i : i + 1]) for i, column in enumerate(columns)]
            return [total for total in results if total is not None]

        totals = [] if start is None else [self.code.splat(start, tile.lanes)] * tile.vectors
        return repeat(self.code, 0, ceil_div(self.columns, tile.width), step, totals)

    def dropout(self, row: Number) -> Callable[[Number, Reg], Reg]:
        """What zeroes the dropped lanes of a vector, given its column."""
        code, counters = self.code, self.head.counters
        if counters is None:
            return lambda column, x: x
        firsts = counters.load(self.query + row) + (code.iota(self.tile.lanes) + self.key) * INCREMENT

        def drop(column: Number, x: Reg) -> Reg:
            counter = firsts + code.reg(column) * INCREMENT
            return code.select(is_dropped(counter, self.problem.op.dropout, code.shift_right_unsigned), 0, x)

        return drop
