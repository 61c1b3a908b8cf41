"""The direct method, for results that Winograd's has made infinite or NaN.

The transforms mix a whole tile, so one such input, or an overflow in a transform, spoils outputs whose windows are
sound. The converse cannot happen: arithmetic never makes such a value finite again, so a finite output saw none.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ....dialects.core.types import BOOL, F64, I64, DType
from ...code import Code, Reg, buffer, scalar
from ...kernels.nest import Cursor, Nest, Number, ceil_div
from ...kernels.vectors import VectorSpan, lane_count, load, repeat, store, walk, widened

FILTERS, SUMMED = 3, (4, 5, 6)
RANK = 7


def is_spoilt(code: Code, x: Reg) -> Reg:
    """Whether any lane is infinite or NaN."""
    return code.reduce_lanes("or", (x - x).ne(0))


def repair(code: Code, result: Cursor, extents: Sequence[Number], a: Cursor, b: Cursor) -> None:
    """`result[i, j, k, filter]` is the sum of `a * b` over three more dimensions. Redoes each spoilt `result[i]`.

    All shapes share one function, so that it adds next to nothing to the time of compiling.
    """
    assert result.data is not None and a.data is not None and b.data is not None
    if not code.unit.has(name := f"winograd.repair.{result.data.dtype}"):
        _define(code, name, result.data.dtype)
    numbers = map(code.reg, (*extents, *a.strides, *b.strides, *result.strides))
    code.call(name, [result.data, code.offset(a.data, a.start), code.offset(b.data, b.start), *numbers], [])


def _define(outer: Code, name: str, dtype: DType) -> None:
    kinds = [*[buffer(dtype)] * 3, *[scalar(I64)] * (3 * RANK + FILTERS + 1)]
    with outer.unit.function(name, kinds, [], optimize=False) as (code, (result, a, b, *numbers)):
        extents, a_strides, b_strides = (tuple(numbers[i : i + RANK]) for i in range(0, 3 * RANK, RANK))
        cursors = (
            Cursor(result, 0, (*numbers[3 * RANK :], 0, 0, 0)),
            Cursor(a, 0, (*a_strides[:FILTERS], 0, *a_strides[FILTERS + 1 :])),
            Cursor(b, 0, (0, 0, 0, *b_strides[FILTERS:])),
        )

        def look(at: Nest, lanes: VectorSpan, spoilt: Reg) -> list[Reg]:
            return [spoilt | is_spoilt(code, load(code, at.cursors[0], lanes))]

        def redo(at: Nest, lanes: VectorSpan) -> None:
            store(code, code.cast(_dot(code, at, lanes), dtype), at.cursors[0], lanes)

        def part(at: Nest) -> None:
            (spoilt,) = _each_vector(code, at, look, [code.const(False, BOOL)])
            code.if_(spoilt, lambda: _each_vector(code, at, redo))

        walk(code, Nest(extents, cursors, ()), [0], part)
        code.ret()


def _each_vector(
    code: Code, nest: Nest, body: Callable[..., Sequence[Reg] | None], carried: Sequence[Reg] = ()
) -> Sequence[Reg]:
    """Unlike `sweep`, it masks every vector, and so builds the body only once."""
    count, filters = lane_count(code.target.vector_bytes, F64.itemsize, None), nest.extents[FILTERS]

    def pixel(at: Nest, *carried: Reg) -> Sequence[Reg]:
        def vector(i: Number, *carried: Reg) -> Sequence[Reg] | None:
            return body(at.moved(code, FILTERS, i * count), VectorSpan(FILTERS, count, filters - i * count), *carried)

        return repeat(code, 0, ceil_div(filters, count), vector, carried)

    return walk(code, nest, [1, 2], pixel, carried)


def _dot(code: Code, nest: Nest, lanes: VectorSpan) -> Reg:
    def term(at: Nest, total: Reg) -> list[Reg]:
        a, b = (widened(code, code.cast(load(code, operand, lanes), F64), lanes) for operand in at.cursors[1:])
        return [code.fma(a, b, total)]

    def row(at: Nest, total: Reg) -> Sequence[Reg]:
        """NaN stays NaN, so a training run that has diverged need not crawl."""
        undecided = code.reduce_lanes("or", total.eq(total))
        return code.if_(undecided, lambda: walk(code, at, SUMMED[-1:], term, [total]), lambda: [total])

    return walk(code, nest, SUMMED[:-1], row, [code.const(0, F64, lanes.count)])[0]
