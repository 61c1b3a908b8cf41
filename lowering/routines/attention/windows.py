"""A window is the part of a block of scores that is not hidden."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from ....dialects.tensor.affine import is_
from ....dialects.tensor.splitmix import INCREMENT, is_dropped
from ...code import Code, Reg
from ...elementary.functions import FORMATS, moderate_exp
from ...kernels.nest import Number, ceil_div
from ...kernels.streaming import stream
from ...kernels.vectors import repeat
from .blocks import Ahead, Matrix, multiply
from .problem import Head
from .spans import masking


def weight(code: Code, x: Reg) -> Reg:
    """`exp(x)`, for x that is not large. It is 0 rather than subnormal."""
    return code.select(x < (2 - FORMATS[x.dtype].bias) * math.log(2), 0, moderate_exp(code, x))


def if_visible(
    head: Head, query: Number, rows: Number, key: Number, columns: Number, then: Callable[[Window], None]
) -> None:
    """Calls `then` with the window of the block that starts at this query and this key, if it has one."""
    code, problem = head.code, head.problem
    if problem.hides is False:
        return then(Window(head, query, rows, key, 0, columns))
    first, end = head.needed_keys(query, rows)
    start, stop = code.max(first - key, 0), code.reg(code.min(end - key, columns))
    offset = start - start % problem.score_tile.width
    code.if_(start < stop, lambda: then(Window(head, query, rows, key + offset, offset, stop - offset)))


class Window:
    """So many `rows` from a `query` on, by so many `columns` from a `key` on, which lies `offset` into its block.

    A vector here is as wide as a register tile. LLVM then interleaves its registers, which hides their latency.
    """

    def __init__(self, head: Head, query: Number, rows: Number, key: Number, offset: Number, columns: Number) -> None:
        self.head, self.problem, self.code = head, head.problem, head.code
        self.query, self.rows, self.key, self.offset, self.columns = query, rows, key, offset, columns
        self.lanes = self.problem.score_tile.width
        self.vectors = ceil_div(columns, self.lanes)

    def multiply(self, a: Matrix, across: Matrix, depth: Number, into: Matrix, ahead: Sequence[Ahead]) -> None:
        """The product of a block of the queries' rows, and a transposed one of the keys'."""
        shape = self.rows, depth, self.columns
        multiply(self.problem.score_tile, a, across.at(0, self.offset), into, shape, ahead=ahead)

    def mask_ahead(self) -> list[Ahead]:
        """If the first row has no need of the mask, the others probably have none."""
        if (mask := self.head.mask) is None or is_(mask.strides[0], 0):
            return []
        rows = self.code.select(self.head.span(self.query).is_uneven, self.code.reg(self.rows), 1)
        return [Ahead(mask.at(self.query, self.key), rows, self.problem.columns)]

    def hide(self, scores: Matrix) -> None:
        """Applies the mask. What is hidden, or only fills up a vector, gets -inf."""
        code, head, lanes = self.code, self.head, self.lanes

        def one_row(row: Number) -> None:
            span = head.span(self.query + row)
            first, end = (code.min(code.max(j - self.key, 0), self.columns) for j in (span.first, span.end))

            def apply_mask(mask: Matrix) -> None:
                entries, own = mask.at(self.query + row, self.key + first), scores.at(row, first)
                stream(code, masking(entries, own, end - first), threaded=False)

            def clear(vector: Number, edge: Number, is_start: bool) -> None:
                column = vector * lanes
                is_before, old = code.first_lanes(edge - column, lanes), scores.load(row, column, lanes)
                scores.store(code.select(~is_before if is_start else is_before, old, -math.inf), row, column)

            if (mask := head.mask) is not None:
                code.if_(code.reg(span.is_uneven) & (first < end), lambda: apply_mask(mask))
                repeat(code, 0, ceil_div(first, lanes), lambda i: clear(i, first, is_start=True))
            repeat(code, end // lanes, self.vectors, lambda i: clear(i, end, is_start=False))

        if self.problem.hides is not False or not is_(self.problem.keys % lanes, 0):
            repeat(code, 0, self.rows, one_row)

    def along_row(self, body: Callable[..., Sequence[Reg] | None], *start: Reg) -> Sequence[Reg]:
        """`totals = body(column, *totals)` for each vector of a row."""
        totals = [self.code.splat(x, self.lanes) for x in start]
        return repeat(self.code, 0, self.vectors, lambda i, *totals: body(i * self.lanes, *totals), totals)

    def dropout(self, row: Number) -> Callable[[Number, Reg], Reg]:
        """What zeroes the dropped lanes of a vector of this row, given its column."""
        code, counters = self.code, self.head.counters
        if counters is None:
            return lambda column, x: x
        first = counters.load(self.query + row) + code.reg(self.key) * INCREMENT
        steps = code.integers((lane * INCREMENT + 2**63) % 2**64 - 2**63 for lane in range(self.lanes))

        def drop(column: Number, x: Reg) -> Reg:
            states = steps + (first + code.reg(column) * INCREMENT)
            return code.select(is_dropped(states, self.problem.op.dropout, code.shift_right_unsigned), 0, x)

        return drop
