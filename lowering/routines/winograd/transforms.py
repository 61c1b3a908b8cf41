"""Code that applies one of Winograd's matrices to both sides of a tile."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

from ....dialects.core.types import Array
from ....dialects.tensor.kernel import winograd_matrices
from ...code import Code, Reg
from ...kernels.nest import Cursor, Nest, Number, Strided
from ...kernels.sharing import call_shared
from ...kernels.vectors import Point, VectorSpan, lane_count, load, store, sweep
from .repair import is_spoilt


def _combinations(code: Code, matrix: Array, values: Sequence[Reg]) -> list[Reg]:
    """`matrix @ values`. The points come in pairs of opposite sign, whose rows or columns share most of the work."""

    def combine(factors: Sequence[float], terms: Sequence[Reg]) -> Reg:
        (factor, total), *rest = sorted(((float(c), x) for c, x in zip(factors, terms) if c), key=lambda t: t[0] != 1)
        total = total if factor == 1 else total * factor
        for factor, x in rest:
            if abs(factor) == 1:
                total = total + x if factor == 1 else total - x
            else:
                total = code.fma(code.const(factor, x.dtype, x.lanes), x, total)
        return total

    rows, columns = matrix.shape
    if rows < columns:
        pairs = range(1, columns - 1, 2)
        results = []
        for row in matrix:
            paired = [values[j] + values[j + 1] if row[j] == row[j + 1] else values[j] - values[j + 1] for j in pairs]
            results.append(combine([row[0], *(row[j] for j in pairs), row[-1]], [values[0], *paired, values[-1]]))
        return results
    results = [combine(matrix[0], values)]
    for i in range(1, rows - 1, 2):
        even, factors = combine((matrix[i] + matrix[i + 1]) / 2, values), (matrix[i] - matrix[i + 1]) / 2
        scale = next(c for c in factors[::-1] if c)
        odd = combine(factors / scale, values)
        results += [combine([1, sign * scale], [even, odd]) for sign in (1, -1)]
    return [*results, combine(matrix[-1], values)]


def transform(
    code: Code,
    m: int,
    which: str,
    source: Cursor,
    target: Cursor,
    count: Number,
    add: bool = False,
    spoilt: Reg | None = None,
) -> None:
    """`target = M source M'` for `count` adjacent channels. The cursors' strides are those of a tile's two axes.

    It sets the flag `spoilt` if what it writes may not be finite. Every target but the image has whole vectors.
    """
    assert source.data is not None and target.data is not None
    matrix, size = winograd_matrices(m)[which], len(winograd_matrices(m)[which][0])

    def generate(code: Code, _: Reg, arguments: Sequence[Any]) -> None:
        *tiles, flag = arguments

        def vector(point: Point) -> None:
            (origin, to), lanes = point.nest.cursors, point.lanes
            columns = (
                [load(code, origin.moved(code, 0, i).moved(code, 1, j), lanes) for i in range(size)]
                for j in range(size)
            )
            written, sums = lanes if which == "A'" else replace(lanes, active=None), []
            for i, row in enumerate(zip(*[_combinations(code, matrix, column) for column in columns])):
                values = _combinations(code, matrix, row)
                for j, value in enumerate(values):
                    at = to.moved(code, 0, i).moved(code, 1, j)
                    values[j] = value + load(code, at, written) if add else value
                    store(code, values[j], at, written)
                sums += [] if flag is None else [reduce(operator.add, values)]
            if sums:
                code.if_(is_spoilt(code, reduce(operator.add, sums)), lambda: code.store(1, flag, 0), unlikely=True)

        x = tiles[0]
        nest = Nest(x.shape, tuple(Cursor(memory.data, 0, memory.strides) for memory in tiles), ())
        sweep(code, nest, VectorSpan(2, lane_count(code.target.vector_bytes, x.data.dtype.itemsize, None)), vector)

    tiles = [
        Strided(code.offset(data, at.start), (1, 1, count), (*at.strides, 1))
        for data, at in ((source.data, source), (target.data, target))
    ]
    call_shared(code, code.null(), f"winograd{m}.{which}", (m, which, add), [*tiles, spoilt], generate)
