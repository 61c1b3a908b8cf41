"""The operands as both passes see them, and the sizes of their blocks."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from ....dialects.core.types import BOOL, estimate
from ....dialects.tensor.affine import is_
from ....dialects.tensor.attention import Attention
from ...code import Code, Reg
from ...kernels.choices import Choices
from ...kernels.contraction import Scratch
from ...kernels.nest import Number, Strided, ceil_div, product, static
from ...kernels.vectors import repeat
from .blocks import Ahead, Matrix, rounded_up, tile_for
from .spans import Span, are_finite, spans_of_mask

MOST_QUERIES = 60
COMMON_TILE_ROWS = 12
"""The good register tiles have numbers of rows that divide this."""
FEWEST_KEYS, MOST_KEYS = 64, 512
FEWEST_SCORES_TO_UNROLL = 1 << 18
BLOCKS_OF_KEYS = 4
"""So many blocks with a row for each key are to fit half of the L2 cache."""


def _even_pieces(total: Number, most: int) -> int:
    return ceil_div(total, ceil_div(total, most)) if isinstance(total, int) else most


def _better_known(m: Number, n: Number) -> Number:
    return m if isinstance(m, int) else n


class Problem:
    """A block of scores has `rows` queries and `columns` keys."""

    def __init__(
        self, op: Attention, code: Code, workspace: Scratch, choices: Choices, operands: Sequence[Strided]
    ) -> None:
        self.op, self.code, self.workspace, self.dtype = op, code, workspace, operands[0].data.dtype
        self.query, self.key, self.value, *extras = operands
        self.mask, self.counters = op.split(extras)
        query, key, value = (x.shape for x in operands[:3])
        self.head_axes = [axis for axis in range(len(query) - 1) if axis != op.axis % len(query)]
        self.heads, self.queries, self.outputs = [query[axis] for axis in self.head_axes], query[op.axis], value[-1]
        self.keys, self.features = _better_known(key[op.axis], value[op.axis]), _better_known(key[-1], query[-1])
        rows = rounded_up(_even_pieces(self.queries, MOST_QUERIES), COMMON_TILE_ROWS)
        self.rows = choices.count("queries", static(rows), most=1024)
        columns = choices.count("keys", _even_pieces(self.keys, self._keys_that_fit()), most=4096)
        is_large = estimate(*self.heads, self.queries, self.keys) >= FEWEST_SCORES_TO_UNROLL
        tile = partial(tile_for, code, self.dtype, self.rows, unroll=4 if is_large else 1)
        self.score_tile = tile(columns, estimate(self.features), most_vectors=2)
        self.columns = static(rounded_up(columns, self.score_tile.width))
        self.feature_tile, self.output_tile = (tile(n, self.columns) for n in (self.features, self.outputs))
        self.spans, mask_hides = spans_of_mask(code, workspace, self.mask) if self.mask else (None, False)
        self.hides: Reg | bool = op.is_causal or mask_hides
        """Whether some span leaves out a key."""
        self.may_skip = code.reg(False)

    def _keys_that_fit(self) -> int:
        row_bytes = max(estimate(self.features), estimate(self.outputs)) * self.dtype.itemsize
        return min(max(self.code.target.l2 // 2 // (BLOCKS_OF_KEYS * row_bytes), FEWEST_KEYS), MOST_KEYS)

    def skip_if_finite(self, *tensors: Strided) -> None:
        (self.may_skip,) = self.code.if_(self.hides, lambda: are_finite(self.code, tensors), lambda: True)

    @property
    def adds_mask(self) -> bool:
        return self.mask is not None and self.mask.data.dtype != BOOL

    @property
    def cycles(self) -> Number:
        """Of the forward pass, at two vectors a cycle."""
        pairs = product([*self.heads, self.queries, self.keys])
        return pairs * (self.features + self.outputs) // (2 * self.score_tile.lanes)

    def factor(self) -> Reg:
        if self.op.scale is not None:
            return self.code.const(self.op.scale, self.dtype)
        return 1 / self.code.primitive("sqrt", self.code.cast(self.features, self.dtype))

    def group_sizes(self, x: Strided) -> list[Number]:
        """Along each axis, how many heads of the query share one of this tensor's."""
        own = (x.shape[axis] for axis in self.head_axes)
        return [1 if m == n else n // self.code.max(m, 1) for m, n in zip(own, self.heads)]


class Head:
    """One of the query's, with the one that its thread will probably take next."""

    def __init__(self, problem: Problem, point: Sequence[Number], likely_next: Sequence[Number]) -> None:
        self.problem, self.code, self.point, self.likely_next = problem, problem.code, point, likely_next
        self.mask, self.spans = (x and self.for_each_query(x) for x in (problem.mask, problem.spans))
        self.counters = problem.counters and self.of(problem.counters)

    def of(self, x: Strided) -> Matrix:
        return self._at(self.point, x)

    def _at(self, point: Sequence[Number], x: Strided) -> Matrix:
        code, problem, start = self.code, self.problem, 0
        for axis, i, members in zip(problem.head_axes, point, problem.group_sizes(x)):
            if not is_(x.shape[axis], 1):
                start += i // code.max(members, 1) * x.strides[axis]
        return Matrix(code.offset(x.data, start), (x.strides[problem.op.axis], x.strides[-1]))

    def for_each_query(self, x: Strided) -> Matrix:
        """As `of`, for a tensor that may have one row for them all."""
        matrix, rows = self.of(x), x.shape[self.problem.op.axis]
        stride, step = matrix.strides
        stride = self.code.select(rows.eq(1), 0, stride) if isinstance(rows, Reg) else 0 if rows == 1 else stride
        return Matrix(matrix.data, (stride, step))

    def ahead(self, x: Strided, row: Number) -> Ahead:
        """A block from this row on. Past the last row come those of the next head."""
        own, rows = self.of(x), x.shape[self.problem.op.axis]
        (data,) = self.code.if_(
            row < rows, lambda: own.at(row).data, lambda: self._at(self.likely_next, x).at(row - rows).data
        )
        return Ahead(Matrix(data, own.strides), self.problem.rows, x.shape[-1])

    def span(self, query: Number) -> Span:
        code, problem = self.code, self.problem
        limit = code.min(query + 1, problem.keys) if problem.op.is_causal else problem.keys
        if self.spans is None:
            return Span(0, limit)
        first, end, is_uneven = (self.spans.load(query, i) for i in range(3))
        end = code.min(end, limit)
        if not problem.adds_mask:
            return Span(first, end, is_uneven.ne(0))
        is_whole = (first >= end) | ~problem.may_skip  # if all keys are hidden, the least hidden ones count
        return Span(code.select(is_whole, 0, first), code.select(is_whole, limit, end), is_whole | is_uneven.ne(0))

    def needed_keys(self, query: Number, count: Number) -> tuple[Number, Number]:
        """The range for which so many queries need scores."""
        code, problem = self.code, self.problem

        def widen(i: Number, first: Reg, end: Reg) -> list[Reg]:
            own = self.span(query + i)
            return [code.min(first, own.first), code.max(end, own.end)]

        if self.spans is not None:
            first, end = repeat(code, 0, count, widen, [code.reg(problem.keys), code.reg(0)])
            return code.select(problem.may_skip, first, 0), code.select(problem.may_skip, end, problem.keys)
        if problem.op.is_causal:
            return 0, code.select(problem.may_skip, self.span(query + count - 1).end, problem.keys)
        return 0, problem.keys
