"""A task takes blocks of one head's keys past all the queries that they serve.

It alone adds to the cotangents of those keys. If heads are too few for the threads, several tasks share one, and each
has a cotangent of the queries to itself.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ....dialects.tensor.affine import is_
from ....dialects.tensor.attention import BlockedAttentionGradOp
from ....dialects.tensor.splitmix import dropout_gain
from ...code import Code, Reg
from ...kernels.choices import Choices
from ...kernels.contraction import Scratch
from ...kernels.nest import Cursor, Nest, Number, Output, Read, Strided, ceil_div, filling, product
from ...kernels.streaming import stream
from ...kernels.tasks import Grid
from ...kernels.tiles import MOST_ROWS
from ...kernels.vectors import repeat
from .. import lower_routine
from .blocks import Ahead, Blocks, adding, in_pieces, in_workers, multiply, rounded_up, tasks_for_each
from .problem import Head, Problem
from .windows import Window, if_visible, weight

MOST_PARTS = 8


class _Tensors(NamedTuple):
    """Those that the forward pass lacks. A result that nothing uses is None."""

    g: Strided
    mean: Strided
    shift: Strided
    rest: Strided
    dq: Strided | None
    dk: Strided | None
    dv: Strided | None
    dmask: Strided | None = None


@lower_routine.register
def _gradient(op: BlockedAttentionGradOp, code: Code, workspace: Scratch, choices: Choices, *given: Strided) -> None:
    operands, results = given[: len(op.operands)], given[len(op.operands) :]
    problem = Problem(op, code, workspace, choices, (*operands[:3], *operands[7:]))
    tensors = _Tensors(*operands[3:7], *(None if i in op.unused else y for i, y in enumerate(results)))
    problem.skip_if_finite(problem.query, problem.key, tensors.mean)  # the mean tells of `g` and of the values
    groups, blocks = [problem.key.shape[axis] for axis in problem.head_axes], ceil_div(problem.keys, problem.columns)
    parts = code.min(tasks_for_each(code, product(groups)), code.min(code.max(blocks, 1), MOST_PARTS))
    parts = choices.number("split_keys", parts, most=64)
    tasks, dq, dtype = Grid([*groups, parts]), tensors.dq, problem.dtype
    size = product(dq.shape) if dq else 0
    partials = workspace(dtype, (parts - 1) * size) if dq and not is_(parts, 1) else None
    if dmask := tensors.dmask:
        zeros = filling(dtype, [product(dmask.shape)], 0, Cursor(dmask.data, 0, (1,)))
        code.if_(_adds_to_dmask(problem, dmask), lambda: stream(code, zeros))

    def task(number: Number, likely_next: Number, memory: Blocks) -> None:
        *group, part = tasks.point(number)
        own = tensors
        if dq and partials is not None:
            whole, partial = dq.data, code.offset(partials, (part - 1) * size)
            (data,) = code.if_(code.reg(part).eq(0), lambda: whole, lambda: partial)
            own = tensors._replace(dq=replace(dq, data=data))
        work = _Group(problem, own, group, tasks.point(likely_next)[:-1], memory)
        work.clear_dq()

        def one_block(turn: Number) -> None:
            key = (turn * parts + part) * problem.columns  # in turns, since a causal mask leaves later keys less to do
            work.meet_queries(key, problem.keys if is_(blocks, 1) else code.min(problem.keys - key, problem.columns))

        repeat(code, 0, (blocks - part + parts - 1) // parts, one_block)

    in_workers(code, workspace, dtype, tasks.size, 3 * problem.cycles, _shapes(problem), task)
    if dq and partials is not None:
        output = Output(Read(dtype, 0), Read(dtype, 1), "add")

        def add(part: Number) -> None:
            cursors = Cursor(partials, 0, (1,)).shifted(code, part * size), Cursor(dq.data, 0, (1,))
            stream(code, Nest((size,), cursors, (output,)))

        repeat(code, 0, parts - 1, add)


def _adds_to_dmask(problem: Problem, dmask: Strided) -> Reg:
    """Otherwise each element is written exactly once."""
    return problem.code.reg(dmask.shape[problem.op.axis]).ne(problem.queries) | problem.hides


def _shapes(problem: Problem) -> dict[str, tuple[Number, Number]]:
    rows, columns = problem.rows, problem.columns
    features = rounded_up(problem.features, problem.feature_tile.width)
    outputs = rounded_up(problem.outputs, problem.output_tile.width)
    return {
        "keys_across": (problem.features, columns),
        "values_across": (problem.outputs, columns),
        "keys": (columns, features),
        "dkeys": (columns, features),
        "dvalues": (columns, outputs),
        "queries": (rows, features),
        "dqueries": (rows, features),
        "g": (rows, outputs),
        "weights": (rows, columns + MOST_ROWS),
        "dscores": (rows, columns + MOST_ROWS),
    }


class _Group:
    """One head of the keys, and the heads of the queries that it serves."""

    def __init__(
        self,
        problem: Problem,
        tensors: _Tensors,
        point: Sequence[Number],
        likely_next: Sequence[Number],
        blocks: Blocks,
    ) -> None:
        self.problem, self.code, self.tensors, self.blocks = problem, problem.code, tensors, blocks
        self.members = Grid(problem.group_sizes(problem.key))
        sizes = [self.code.max(n, 1) for n in self.members.counts]
        self.first = Head(problem, *([i * n for i, n in zip(group, sizes)] for group in (point, likely_next)))

    def each_head(self, body: Callable[[Head], None]) -> None:
        def one(number: Number) -> None:
            point = [i + j for i, j in zip(self.first.point, self.members.point(number))]
            body(Head(self.problem, point, self.first.likely_next))

        repeat(self.code, 0, self.members.size, one)

    def clear_dq(self) -> None:
        if dq := self.tensors.dq:
            self.each_head(lambda head: head.of(dq).fill(0, self.problem.queries, self.problem.features))

    def meet_queries(self, key: Number, columns: Number) -> None:
        problem, blocks, features, outputs = self.problem, self.blocks, self.problem.features, self.problem.outputs
        blocks["keys"].pack(self.first.of(problem.key).at(key), columns, features, problem.feature_tile)
        blocks["keys_across"].pack_transposed(blocks["keys"], columns, features, problem.score_tile)
        blocks["values_across"].pack_transposed(
            self.first.of(problem.value).at(key), columns, outputs, problem.score_tile
        )
        blocks["dkeys"].fill(0, columns, rounded_up(features, problem.feature_tile.width))
        blocks["dvalues"].fill(0, columns, rounded_up(outputs, problem.output_tile.width))

        def one_head(head: Head) -> None:
            def some_queries(query: Number, rows: Number) -> None:
                if_visible(head, query, rows, key, columns, lambda window: self.add(window, key, columns))

            in_pieces(self.code, 0, problem.queries, problem.rows, some_queries)

        self.each_head(one_head)
        for result, name in (self.tensors.dk, "dkeys"), (self.tensors.dv, "dvalues"):
            if result:
                self.first.of(result).at(key).take(blocks[name], columns, result.shape[-1])

    def add(self, window: Window, key: Number, count: Number) -> None:
        """The window lies in the block of so many keys from this one on."""
        problem, tensors, blocks, head = self.problem, self.tensors, self.blocks, window.head
        query, rows, columns = window.query, window.rows, window.columns
        queries, g, weights, dscores = (blocks[name] for name in ("queries", "g", "weights", "dscores"))
        keys, dkeys, dvalues = (blocks[name].at(window.offset) for name in ("keys", "dkeys", "dvalues"))
        queries.pack(head.of(problem.query).at(query), rows, problem.features, problem.feature_tile, problem.factor())
        g.pack(head.of(tensors.g).at(query), rows, problem.outputs, problem.output_tile)

        def ahead(row: Number, *wanted: Strided | None) -> list[Ahead]:
            return [head.ahead(x, row) for x in wanted if x]

        next_queries, share = ahead(query + rows, problem.query, tensors.g), key + self.code.min(query, problem.columns)
        window.multiply(queries, blocks["keys_across"], problem.features, weights, next_queries)
        window.multiply(
            g, blocks["values_across"], problem.outputs, dscores, ahead(query, tensors.dq) + window.mask_ahead()
        )
        window.hide(weights)
        repeat(self.code, 0, rows, lambda row: self.through_softmax(window, row))
        if tensors.dv:
            next_keys = ahead(share + count, problem.key, problem.value)
            multiply(problem.output_tile, weights.T, g, dvalues, (columns, rows, problem.outputs), adding, next_keys)
        if tensors.dk:
            places = ahead(share, tensors.dk, tensors.dv)
            multiply(problem.feature_tile, dscores.T, queries, dkeys, (columns, rows, problem.features), adding, places)
        dmask = tensors.dmask and head.for_each_query(tensors.dmask).at(query, window.key)
        if tensors.dq:
            shape, places = (rows, columns, problem.features), [Ahead(dmask, rows, problem.columns)] if dmask else []
            multiply(problem.feature_tile, dscores, keys, blocks["dqueries"], shape, ahead=places)
            head.of(tensors.dq).at(query).take(blocks["dqueries"], rows, problem.features, problem.factor(), add=True)
        if dmask and tensors.dmask:

            def write(add: bool) -> None:
                repeat(self.code, 0, rows, lambda row: dmask.at(row).take(dscores.at(row), 1, columns, add=add))

            self.code.if_(_adds_to_dmask(problem, tensors.dmask), lambda: write(True), lambda: write(False))

    def through_softmax(self, window: Window, row: Number) -> None:
        """From the scores and the cotangent of the weights, to the weights and the cotangent of the scores."""
        code, problem, tensors, lanes = self.code, self.problem, self.tensors, window.lanes
        mean, shift, rest = (
            window.head.of(x).load(window.query + row) for x in (tensors.mean, tensors.shift, tensors.rest)
        )
        blocks, drop, rate = (self.blocks["weights"], self.blocks["dscores"]), window.dropout(row), problem.op.dropout

        def some(column: Number) -> None:
            scores, dweights = (block.load(row, column, lanes) for block in blocks)
            kept = weights = weight(code, scores - shift - rest)
            if rate:
                kept, dweights = (drop(column, x * dropout_gain(rate)) for x in (weights, dweights))
            blocks[0].store(kept, row, column)
            blocks[1].store(weights * code.select(scores.eq(-math.inf), 0, dweights - mean), row, column)

        window.along_row(some)
        # Transposed, the next columns are the spare rows of a last tile, which adds them to other keys' cotangents.
        spare, step = max(problem.feature_tile.rows, problem.output_tile.rows) - 1, problem.score_tile.lanes
        for block, column in itertools.product(blocks, range(0, spare, step)):
            block.store(code.const(0, problem.dtype, step), row, window.vectors * lanes + column)
