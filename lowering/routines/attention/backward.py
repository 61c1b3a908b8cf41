"""A task takes blocks of one head's keys past all the queries that they serve.

It alone adds to the cotangents of those keys. If heads are too few for the threads, several tasks share one, and each
has a cotangent of the queries to itself.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from ....dialects.tensor.affine import is_
from ....dialects.tensor.attention import BlockedAttentionGradOp
from ....dialects.tensor.splitmix import dropout_gain
from ...code import Code
from ...kernels.choices import Choices
from ...kernels.contraction import Scratch
from ...kernels.nest import Cursor, Nest, Number, Output, Read, Strided, ceil_div, filling, product
from ...kernels.streaming import stream
from ...kernels.tasks import Grid
from ...kernels.tiles import MOST_ROWS
from ...kernels.vectors import repeat
from .. import lower_routine
from .blocks import Matrix, adding, in_pieces, in_workers, multiply, rounded_up
from .heads import Head, Problem, Window

MOST_PARTS = 8


@lower_routine.register
def _gradient(op: BlockedAttentionGradOp, code: Code, workspace: Scratch, choices: Choices, *tensors: Strided) -> None:
    operands, results = tensors[: len(op.operands)], tensors[len(op.operands) :]
    problem = Problem(op, code, workspace, choices, operands[:3], operands[7:], blocks_of_keys=6)
    dq, dk, dv, dmask = (None if i in op.unused or i >= len(results) else results[i] for i in range(4))
    _Backward(problem, *operands[3:7], dq, dk, dv, dmask).run(choices)


class _Backward:
    def __init__(self, problem: Problem, g: Strided, mean: Strided, shift: Strided, rest: Strided, *results) -> None:
        self.problem, self.code = problem, problem.code
        self.g, self.columns = g, (mean, shift, rest)
        self.dq, self.dk, self.dv, self.dmask = results
        self.feature_tile, self.output_tile = map(problem.tile_across, (problem.features, problem.outputs))
        self.tallest_tile = max(self.feature_tile.rows, self.output_tile.rows)
        self.shared = [problem.key.shape[axis] for axis in problem.axes]
        self.members = [1 if m == n else n // self.code.max(m, 1) for m, n in zip(self.shared, problem.heads)]

    def run(self, choices: Choices) -> None:
        code, problem, dq = self.code, self.problem, self.dq
        problem.skip_if_finite(problem.query, problem.key, self.columns[0])  # the mean tells of `g` and the values
        threads, blocks = code.target.threads, ceil_div(problem.keys, problem.columns)
        wanted = 1 if threads == 1 else (2 * threads - 1) // code.max(product(self.shared), 1) + 1
        parts = choices.number("split_keys", code.max(code.min(code.min(wanted, blocks), MOST_PARTS), 1), most=64)
        size = product(dq.shape) if dq else 0
        partials = None if dq is None or is_(parts, 1) else problem.workspace(problem.dtype, (parts - 1) * size)
        if self.dmask:
            stream(code, filling(problem.dtype, [product(self.dmask.shape)], 0, Cursor(self.dmask.data, 0, (1,))))
        tasks = Grid([*self.shared, parts])

        def task(number: Number, *memory: Matrix) -> None:
            *group, part = tasks.point(number)
            own = dq
            if dq and partials is not None:
                other = code.offset(partials, (part - 1) * size)
                own = replace(dq, data=code.if_(code.reg(part).eq(0), lambda: dq.data, lambda: other)[0])
            work = _Task(self, group, own, *memory)
            if own:
                work.each_head(lambda head: head.of(own).fill(0, problem.queries, problem.features))

            def one_block(turn: Number) -> None:
                key = (turn * parts + part) * problem.columns
                work.run(key, problem.keys if is_(blocks, 1) else code.min(problem.keys - key, problem.columns))

            repeat(code, 0, (blocks - part + parts - 1) // parts, one_block)

        rows, columns = problem.rows, problem.columns
        features = rounded_up(problem.features, self.feature_tile.width)
        outputs = rounded_up(problem.outputs, self.output_tile.width)
        shapes = [(problem.features, columns), (problem.outputs, columns), *[(columns, features)] * 2]
        shapes += [(columns, outputs), *[(rows, features)] * 2, (rows, outputs), *[(rows, columns + MOST_ROWS)] * 2]
        in_workers(code, problem.workspace, problem.dtype, tasks.size, 3 * problem.cycles, shapes, task)
        if dq and partials is not None:
            output = Output(Read(problem.dtype, 0), Read(problem.dtype, 1), "add")

            def add(part: Number) -> None:
                cursors = Cursor(code.offset(partials, part * size), 0, (1,)), Cursor(dq.data, 0, (1,))
                stream(code, Nest((size,), cursors, (output,)))

            repeat(code, 0, parts - 1, add)


class _Task:
    def __init__(self, whole: _Backward, group: Sequence[Number], dq: Strided | None, *blocks: Matrix) -> None:
        self.whole, self.problem, self.code, self.group, self.dq = whole, whole.problem, whole.code, group, dq
        self.keys_across, self.values_across, self.keys, self.dkeys, self.dvalues = blocks[:5]
        self.queries, self.dqueries, self.g, self.weights, self.dscores = blocks[5:]

    def head(self, member: Sequence[Number]) -> Head:
        return Head(self.problem, [i * n + j for i, n, j in zip(self.group, self.whole.members, member)])

    def each_head(self, body: Callable[[Head], None]) -> None:
        members = Grid(self.whole.members)
        repeat(self.code, 0, members.size, lambda number: body(self.head(members.point(number))))

    def shared(self, x: Strided) -> Matrix:
        """Of a tensor that has the heads of the keys."""
        return self.problem.matrix(x, self.group, self.whole.shared)

    def run(self, key: Number, columns: Number) -> None:
        whole, problem = self.whole, self.problem
        features, outputs = problem.features, problem.outputs
        keys, values = (self.shared(x).at(key) for x in (problem.key, problem.value))
        problem.pack(self.keys, keys, (columns, features), whole.feature_tile)
        problem.pack(self.keys_across, self.keys.T, (features, columns), problem.score_tile)
        problem.pack(self.values_across, values.T, (outputs, columns), problem.score_tile)
        self.dkeys.fill(0, columns, rounded_up(features, whole.feature_tile.width))
        self.dvalues.fill(0, columns, rounded_up(outputs, whole.output_tile.width))

        def one_head(head: Head) -> None:
            def some_queries(query: Number, rows: Number) -> None:
                head.if_visible(query, rows, key, columns, self.add)

            in_pieces(self.code, 0, problem.queries, problem.rows, some_queries)

        self.each_head(one_head)
        for result, block, width in (whole.dk, self.dkeys, features), (whole.dv, self.dvalues, outputs):
            if result:
                self.shared(result).at(key).take(block, columns, width)

    def add(self, window: Window) -> None:
        whole, problem, head = self.whole, self.problem, window.head
        rows, columns, offset, features, outputs = (
            window.rows,
            window.columns,
            window.offset,
            problem.features,
            problem.outputs,
        )
        queries, factor = head.of(problem.query).at(window.query), problem.factor()
        problem.pack(self.queries, queries, (rows, features), whole.feature_tile, factor)
        problem.pack(self.g, head.of(whole.g).at(window.query), (rows, outputs), whole.output_tile)
        window.compute_scores(self.queries, self.keys_across, self.weights)
        multiply(window.tile, self.g, self.values_across.at(0, offset), self.dscores, (rows, outputs, columns))
        self.through_softmax(window)
        if whole.dv:
            multiply(
                whole.output_tile, self.weights.T, self.g, self.dvalues.at(offset), (columns, rows, outputs), adding
            )
        if whole.dk:
            shape = columns, rows, features
            multiply(whole.feature_tile, self.dscores.T, self.queries, self.dkeys.at(offset), shape, adding)
        if self.dq:
            multiply(whole.feature_tile, self.dscores, self.keys.at(offset), self.dqueries, (rows, columns, features))
            head.of(self.dq).at(window.query).take(self.dqueries, rows, features, factor, add=True)
        if whole.dmask:
            dmask = problem.rows_of(whole.dmask, head.point).at(window.query, window.key)
            repeat(self.code, 0, rows, lambda row: dmask.at(row).take(self.dscores.at(row), 1, columns, add=True))

    def through_softmax(self, window: Window) -> None:
        """From the scores and the cotangent of the weights, to the weights and the cotangent of the scores."""
        code, problem, lanes = self.code, self.problem, self.problem.lanes
        columns, rate = [window.head.of(x).at(window.query) for x in self.whole.columns], problem.op.dropout
        # Transposed, these columns are the spare rows of a last tile, which adds them to the next keys' cotangents.
        end, overrun = rounded_up(window.columns, window.tile.width), self.whole.tallest_tile - 1

        def one_row(row: Number) -> None:
            (mean, shift, rest), drop = (x.load(row) for x in columns), window.dropout(row)

            def some(column: Number) -> None:
                scores, dweights = (x.load(row, column, lanes) for x in (self.weights, self.dscores))
                kept = weights = problem.exp(scores - shift - rest)
                if rate:
                    kept, dweights = (drop(column, x * dropout_gain(rate)) for x in (weights, dweights))
                self.weights.store(kept, row, column)
                self.dscores.store(weights * code.select(scores.eq(-math.inf), 0, dweights - mean), row, column)

            window.along_row(some)
            for block, column in itertools.product((self.weights, self.dscores), range(0, overrun, lanes)):
                block.store(code.const(0, problem.dtype, lanes), row, end + column)

        repeat(code, 0, window.rows, one_row)
