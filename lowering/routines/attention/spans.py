"""Which keys a query sees. Scores outside those *spans* are never computed."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ....dialects.core.access import Apply
from ....dialects.core.elements import float_info
from ....dialects.core.types import BOOL, I64, estimate
from ....dialects.tensor.affine import is_
from ...code import Code, Reg
from ...kernels.contraction import Scratch
from ...kernels.nest import Cursor, Nest, Number, Output, Read, Strided, Uniform, row_major
from ...kernels.streaming import stream
from ...kernels.tasks import Grid, in_parallel, share, task_count
from ...kernels.vectors import VectorSpan, lane_count, load, repeat
from .blocks import Matrix


class Span(NamedTuple):
    first: Number
    end: Number
    is_uneven: Reg | bool = False
    """Whether the mask does anything between the two."""


def spans_of_mask(code: Code, workspace: Scratch, mask: Strided) -> tuple[Strided, Reg]:
    """The `Span` of each row, along a last axis of 3, and whether any leaves out a key.

    Rows that are one in memory are read once.
    """
    counts = [1 if is_(stride, 0) else n for n, stride in zip(mask.shape[:-1], mask.strides)]
    order = sorted(range(len(counts)), key=lambda axis: -abs(estimate(mask.strides[axis])))
    rows, keys, dtype = Grid([counts[axis] for axis in order]), mask.shape[-1], mask.data.dtype
    table, narrowed = workspace(I64, 3 * rows.size), code.stack(I64, 1)
    code.store(0, narrowed, 0)

    def is_hidden(x: Reg) -> Reg:
        """Beside any score that is not hidden, one with the lowest float added has the weight 0, as with -inf."""
        return ~x if dtype == BOOL else x <= float(float_info(dtype).min) / 2

    def one_row(number: Number) -> None:
        start = sum(i * mask.strides[axis] for i, axis in zip(rows.point(number), order))
        row = Cursor(mask.data, 0, mask.strides[-1:]).shifted(code, start)
        backwards = Cursor(row.data, row.start, (-row.strides[0],)).moved(code, 0, 1 - keys)
        first = _run(code, row, keys, is_hidden)
        end = keys - _run(code, backwards, keys - first, is_hidden)
        clear = _run(code, row.moved(code, 0, first), end - first, lambda x: x if dtype == BOOL else x.eq(0))
        for i, entry in enumerate((first, end, code.cast(first + clear < end, I64))):
            code.store(entry, table, 3 * number + i)
        code.if_((end - first < keys) & code.load(narrowed, 0).eq(0), lambda: code.store(1, narrowed, 0))

    tasks = task_count(code, rows.size * keys // 4, rows.size)
    in_parallel(code, tasks, lambda task: repeat(code, *share(rows.size, task, tasks), one_row))
    strides = dict(zip(order, row_major((*rows.counts, 3))))
    return Strided(table, (*counts, 3), (*map(strides.__getitem__, range(len(counts))), 1)), code.load(narrowed, 0).ne(
        0
    )


def _run(code: Code, row: Cursor, length: Number, holds: Callable[[Reg], Reg]) -> Reg:
    """For how many of its first elements it holds."""
    assert row.data is not None
    position = code.const(0, I64)
    for lanes in lane_count(2 * code.target.vector_bytes, row.data.dtype.itemsize, None), 0:
        step = lanes or 1

        def goes_on(at: Reg, lanes: int = lanes, step: int = step) -> Reg:
            def test() -> Reg:
                return code.reduce_lanes("and", holds(load(code, row.moved(code, 0, at), VectorSpan(0, lanes))))

            return code.if_(at + step <= length, test, lambda: False)[0]

        (position,) = code.while_(goes_on, lambda at, step=step: at + step, [position])
    return position


def are_finite(code: Code, tensors: Sequence[Strided]) -> Reg:
    """Zero times anything else is NaN, which a hidden key then passes on in the plain formula."""
    dtype = tensors[0].data.dtype
    total, found = code.stack(dtype, 1), code.const(0, dtype)
    zero = Output(Apply(dtype, "mul", (Read(dtype, 0), Uniform(dtype, 0))), Read(dtype, 1), "add", 0)
    for x in tensors:
        cursors = Cursor(x.data, 0, x.strides), Cursor(total, 0, (0,) * len(x.shape))
        code.store(0, total, 0)
        stream(code, Nest(x.shape, cursors, (zero,), frozenset(range(len(x.shape)))))
        found += code.load(total, 0)
    return found.eq(0)


def masking(mask: Matrix, scores: Matrix, count: Number) -> Nest:
    """Applies so many elements of a mask's row."""
    dtype = scores.data.dtype
    entry, score = Read(mask.data.dtype, 0), Read(dtype, 1)
    chosen = Apply(dtype, "select", (entry, score, Uniform(dtype, -math.inf)))
    value = chosen if entry.dtype == BOOL else Apply(dtype, "add", (score, entry))
    return Nest((1, count), (mask.cursor, scores.cursor), (Output(value, score),))
