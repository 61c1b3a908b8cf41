"""A task takes a chunk of one head's queries past all their keys, and packs each block of keys once."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ....dialects.core.types import estimate
from ....dialects.tensor.affine import is_
from ....dialects.tensor.attention import BlockedAttentionOp
from ....dialects.tensor.splitmix import dropout_gain
from ...code import Code, Reg
from ...kernels.choices import Choices
from ...kernels.contraction import Scratch
from ...kernels.nest import Number, Strided, ceil_div, product
from ...kernels.tasks import Grid
from ...kernels.vectors import repeat
from .. import lower_routine
from .blocks import Blocks, in_pieces, in_workers, multiply, rounded_up, tasks_for_each
from .problem import Head, Problem
from .windows import Window, if_visible, weight

MOST_BLOCKS_IN_A_CHUNK = 8


@lower_routine.register
def _attention(op: BlockedAttentionOp, code: Code, workspace: Scratch, choices: Choices, *tensors: Strided) -> None:
    problem = Problem(op, code, workspace, choices, tensors[:-3])
    problem.skip_if_finite(problem.value, *[problem.key] * problem.adds_mask)
    results = [None if i in op.unused else y for i, y in enumerate(tensors[-3:])]
    size = choices.number("chunk", _blocks_in_a_chunk(problem), most=1024) * problem.rows
    chunks = (problem.queries + size - 1) // size
    tasks, width = Grid([*problem.heads, chunks]), rounded_up(problem.outputs, problem.output_tile.width)
    shapes = {
        "queries": (size, problem.features),
        "keys_across": (problem.features, problem.columns),
        "values": (problem.columns, width),
        "scores": (problem.rows, problem.columns),
        "decays": (problem.rows, 1),
        "peaks": (size, 1),
        "totals": (size, problem.score_tile.width),
        "sums": (size, width),
    }

    def task(number: Number, likely_next: Number, blocks: Blocks) -> None:
        *point, index = tasks.point(number)
        first = (chunks - 1 - index) * size  # the last chunk sees most, and so had better not be left to the end
        count = problem.queries if is_(chunks, 1) else code.min(problem.queries - first, size)
        _Chunk(Head(problem, point, tasks.point(likely_next)[:-1]), first, count, blocks, results).run()

    in_workers(code, workspace, problem.dtype, tasks.size, problem.cycles, shapes, task)


def _blocks_in_a_chunk(problem: Problem) -> Number:
    """Chunks are even, and if the heads are few there are enough of them for the threads."""
    code, blocks = problem.code, ceil_div(problem.queries, problem.rows)
    chunks = code.max(ceil_div(blocks, MOST_BLOCKS_IN_A_CHUNK), tasks_for_each(code, product(problem.heads)))
    return code.max((blocks + chunks - 1) // chunks, 1)


class _Chunk:
    """For each query it keeps the greatest score so far, and the sums of the weights and of the weighted values."""

    def __init__(
        self, head: Head, first: Number, count: Number, blocks: Blocks, results: Sequence[Strided | None]
    ) -> None:
        self.head, self.problem, self.code = head, head.problem, head.code
        self.first, self.count, self.blocks, self.results = first, count, blocks, results

    def run(self) -> None:
        head, problem, count, blocks = self.head, self.problem, self.count, self.blocks
        blocks["queries"].take(head.of(problem.query).at(self.first), count, problem.features, problem.factor())
        blocks["peaks"].fill(-math.inf, count, 1)
        blocks["totals"].fill(0, count, problem.score_tile.width)
        blocks["sums"].fill(0, count, rounded_up(problem.outputs, problem.output_tile.width))
        first, end = head.needed_keys(self.first, count)
        in_pieces(self.code, first - first % problem.score_tile.width, end, problem.columns, self.meet_keys)
        repeat(self.code, 0, count, self.finish)

    def meet_keys(self, key: Number, columns: Number) -> None:
        head, problem = self.head, self.problem
        self.blocks["keys_across"].pack_transposed(
            head.of(problem.key).at(key), columns, problem.features, problem.score_tile
        )
        self.blocks["values"].pack(head.of(problem.value).at(key), columns, problem.outputs, problem.output_tile)

        def some_queries(start: Number, rows: Number) -> None:
            if_visible(head, self.first + start, rows, key, columns, lambda it: self.add(it, start, key + columns))

        in_pieces(self.code, 0, self.count, problem.rows, some_queries)

    def add(self, window: Window, start: Number, next_key: Number) -> None:
        code, head, problem, blocks, lanes = self.code, self.head, self.problem, self.blocks, window.lanes
        scores, decays = blocks["scores"], blocks["decays"]
        queries, peaks, totals, sums = (blocks[name].at(start) for name in ("queries", "peaks", "totals", "sums"))

        def raise_peak(row: Number) -> None:
            def greater(column: Number, peak: Reg) -> list[Reg]:
                score = scores.load(row, column, lanes)
                return [code.select(score > peak, score, peak)]  # it passes over a NaN, which the total will find

            peak = code.reduce_lanes("maximum", *window.along_row(greater, old := peaks.load(row)))
            peaks.store(peak, row)
            decays.store(weight(code, old - _zero_if_blind(peak)), row)

        def weigh(row: Number) -> None:
            peak, drop = _zero_if_blind(peaks.load(row)), window.dropout(row)

            def some(column: Number, total: Reg) -> list[Reg]:
                weights = weight(code, scores.load(row, column, lanes) - peak)
                scores.store(drop(column, weights), row, column)
                return [total + weights]

            (total,) = window.along_row(some, code.const(0, problem.dtype))
            totals.store(decayed(row, totals.load(row, 0, lanes), total), row)

        def decayed(row: Number, old: Reg, new: Reg) -> Reg:
            return code.fma(old, decays.load(row), new)

        ahead = [head.ahead(x, next_key + code.min(start, problem.columns)) for x in (problem.key, problem.value)]
        window.multiply(queries, blocks["keys_across"], problem.features, scores, ahead + window.mask_ahead())
        window.hide(scores)
        repeat(code, 0, window.rows, raise_peak)
        repeat(code, 0, window.rows, weigh)
        is_short = estimate(problem.queries) <= MOST_BLOCKS_IN_A_CHUNK * problem.rows  # or the wait does not show
        ahead = [head.ahead(problem.query, window.query + self.count)] * is_short
        ahead += [head.ahead(y, window.query) for y in self.results[:is_short] if y]
        shape = window.rows, window.columns, problem.outputs
        multiply(problem.output_tile, scores, blocks["values"].at(window.offset), sums, shape, decayed, ahead)

    def finish(self, row: Number) -> None:
        code, problem = self.code, self.problem
        y, shifts, rests = (x and self.head.of(x).at(self.first + row) for x in self.results)
        total = code.reduce_lanes("add", self.blocks["totals"].load(row, 0, problem.score_tile.width))
        total, peak = code.select(total.eq(0), 1, total), _zero_if_blind(self.blocks["peaks"].load(row))
        shift = code.primitive("floor", peak)
        if y:
            y.take(self.blocks["sums"].at(row), 1, problem.outputs, dropout_gain(problem.op.dropout) / total)
        if shifts:
            shifts.store(shift, 0)
        if rests:
            rests.store(code.primitive("log", total) + (peak - shift), 0)


def _zero_if_blind(peak: Reg) -> Reg:
    return peak.code.select(peak.eq(-math.inf), 0, peak)
