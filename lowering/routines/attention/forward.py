"""A task takes a chunk of one head's queries past all their keys, and packs each block of keys once."""

from __future__ import annotations

import math
from functools import reduce

from ....dialects.core.types import estimate
from ....dialects.tensor.attention import BlockedAttentionOp
from ....dialects.tensor.splitmix import dropout_gain
from ...code import Code, Reg
from ...kernels.choices import Choices
from ...kernels.contraction import Scratch
from ...kernels.nest import Number, Strided, ceil_div
from ...kernels.tasks import Grid
from ...kernels.vectors import repeat
from .. import lower_routine
from .blocks import Matrix, in_pieces, in_workers, multiply, rounded_up
from .heads import Head, Problem, Window

MOST_BLOCKS_IN_A_CHUNK = 8


@lower_routine.register
def _attention(op: BlockedAttentionOp, code: Code, workspace: Scratch, choices: Choices, *tensors: Strided) -> None:
    query, key, value, *extras = tensors[:-3]
    problem = Problem(op, code, workspace, choices, (query, key, value), extras, blocks_of_keys=4)
    problem.skip_if_finite(value, *[key] * problem.adds_mask)
    results = [None if i in op.unused else y for i, y in enumerate(tensors[-3:])]
    size = choices.count("chunk", _blocks_in_a_chunk(problem), most=1024) * problem.rows
    tile, chunks = problem.tile_across(problem.outputs), ceil_div(problem.queries, size)
    tasks, width = Grid([*problem.heads, chunks]), rounded_up(problem.outputs, tile.width)

    def task(number: Number, *blocks: Matrix) -> None:
        *point, index = tasks.point(number)
        first = (chunks - 1 - index) * size  # the last chunk sees most, and so had better not be left to the end
        count = problem.queries if chunks == 1 else code.min(problem.queries - first, size)
        _Chunk(Head(problem, point), first, count, *blocks).run(*results)

    shapes = [(size, problem.features), (problem.features, problem.columns), (problem.columns, width)]
    shapes += [(problem.rows, problem.columns), (size, width), (size, problem.lanes), (size, 1), (problem.rows, 1)]
    in_workers(code, workspace, problem.dtype, tasks.size, problem.cycles, shapes, task)


def _blocks_in_a_chunk(problem: Problem) -> int:
    threads = problem.code.target.threads
    if not isinstance(problem.queries, int):
        return MOST_BLOCKS_IN_A_CHUNK // (1 if estimate(*problem.heads) >= 2 * threads else 4)
    blocks = ceil_div(problem.queries, problem.rows)
    for_threads = 1 if threads == 1 else ceil_div(2 * threads, estimate(*problem.heads))
    return ceil_div(blocks, max(ceil_div(blocks, MOST_BLOCKS_IN_A_CHUNK), for_threads))


class _Chunk:
    """For each query it holds the greatest score so far, and the sums of the weights and of the weighted values."""

    def __init__(self, head: Head, first: Number, count: Number, *blocks: Matrix) -> None:
        self.head, self.problem, self.code, self.first, self.count = head, head.problem, head.code, first, count
        self.queries, self.keys, self.values, self.scores, self.sums, self.totals, self.peaks, self.decays = blocks
        self.tile = self.problem.tile_across(self.problem.outputs)

    def run(self, y: Strided | None, shift: Strided | None, rest: Strided | None) -> None:
        head, problem, count = self.head, self.problem, self.count
        self.queries.take(head.of(problem.query).at(self.first), count, problem.features, problem.factor())
        self.sums.fill(0, count, rounded_up(problem.outputs, self.tile.width))
        self.totals.fill(0, count, problem.lanes)
        self.peaks.fill(-math.inf, count, 1)
        first, end, _ = head.union(self.first, count)
        in_pieces(self.code, first - first % problem.score_tile.width, end, problem.columns, self.meet_keys)
        self.finish(*(x and head.of(x).at(self.first) for x in (y, shift, rest)))

    def meet_keys(self, key: Number, columns: Number) -> None:
        head, problem = self.head, self.problem
        problem.pack(self.keys, head.of(problem.key).at(key).T, (problem.features, columns), problem.score_tile)
        problem.pack(self.values, head.of(problem.value).at(key), (columns, problem.outputs), self.tile)

        def some_queries(start: Number, rows: Number) -> None:
            head.if_visible(self.first + start, rows, key, columns, lambda window: self.add(window, start))

        in_pieces(self.code, 0, self.count, problem.rows, some_queries)

    def add(self, window: Window, start: Number) -> None:
        code, problem, scores, lanes = self.code, self.problem, self.scores, self.problem.lanes
        peaks, totals = self.peaks.at(start), self.totals.at(start)

        def greater(a: Reg, b: Reg) -> Reg:
            return code.select(a > b, a, b)  # it passes over a NaN, which the sum will find

        def raise_peak(row: Number) -> None:
            old = peaks.load(row)
            found = window.along_row(lambda column, peak: greater(scores.load(row, column, lanes), peak), old)
            peaks.store(peak := code.reduce_lanes("maximum", reduce(greater, found)), row)
            self.decays.store(problem.exp(old - self.finite(peak)), row)

        def weigh(row: Number) -> None:
            peak, drop = self.finite(peaks.load(row)), window.dropout(row)

            def some(column: Number, total: Reg) -> Reg:
                weights = problem.exp(scores.load(row, column, lanes) - peak)
                scores.store(drop(column, weights), row, column)
                return total + weights

            total = reduce(Reg.__add__, window.along_row(some, code.const(0, problem.dtype)))
            totals.store(decayed(row, totals.load(row, 0, lanes), total), row)

        def decayed(row: Number, old: Reg, new: Reg) -> Reg:
            return code.fma(old, self.decays.load(row), new)

        window.compute_scores(self.queries.at(start), self.keys, scores)
        repeat(code, 0, window.rows, raise_peak)
        repeat(code, 0, window.rows, weigh)
        shape = window.rows, window.columns, problem.outputs
        multiply(self.tile, scores, self.values.at(window.offset), self.sums.at(start), shape, decayed)

    def finite(self, peak: Reg) -> Reg:
        """0 for a query that has seen nothing."""
        return self.code.select(peak.eq(-math.inf), 0, peak)

    def finish(self, y: Matrix | None, shifts: Matrix | None, rests: Matrix | None) -> None:
        code, problem = self.code, self.problem

        def one_row(row: Number) -> None:
            total = code.reduce_lanes("add", self.totals.load(row, 0, problem.lanes))
            total, peak = code.select(total.eq(0), 1, total), self.finite(self.peaks.load(row))
            shift = code.primitive("floor", peak)
            if y:
                y.at(row).take(self.sums.at(row), 1, problem.outputs, dropout_gain(problem.op.dropout) / total)
            if shifts:
                shifts.store(shift, row)
            if rests:
                rests.store(code.primitive("log", total) + (peak - shift), row)

        repeat(code, 0, self.count, one_row)
