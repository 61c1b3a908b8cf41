"""Asking early for the memory that a streaming kernel walks.

The processor does that well for a light loop. With more work at each point, too few loads are under way at once.
"""

from __future__ import annotations

from ...dialects.core.access import Apply
from ...dialects.core.types import estimate
from ...dialects.tensor.affine import is_
from ..code import Code
from .nest import Cursor, Nest, is_static

FEWEST_OPERATIONS = 4
MOST_STREAMS = 8
BYTES_AHEAD = 1024
NEIGHBOURS = 4
"""A cursor that is at most so many steps behind another finds its elements in the cache."""


def far_cursors(code: Code, whole: Nest, piece: Nest, along: int, rows: int | None) -> tuple[int, ...]:
    """The cursors to fetch ahead of in a piece of a kernel, whose innermost loops are `rows` and `along`."""
    work = sum(isinstance(x, Apply) for x in whole.expressions()) + sum(bool(o.combine) for o in whole.outputs)
    if work < FEWEST_OPERATIONS:
        return ()

    def is_far(cursor: Cursor) -> bool:
        walked = estimate(*(n for n, stride in zip(whole.extents, cursor.strides) if not is_(stride, 0)))
        return cursor.data is not None and walked * cursor.data.dtype.itemsize > code.target.l2

    def leads(first: Cursor, second: Cursor) -> bool:
        step = 1 if rows is None else second.strides[rows]
        if first.data is not second.data or not is_static(first.start, second.start, step):
            return False
        return any(first.start - second.start == k * size for k in range(NEIGHBOURS + 1) for size in (1, step))

    found: list[int] = []
    for number, cursor in enumerate(piece.cursors):
        is_stream = is_(cursor.strides[along], 1) and is_far(whole.cursors[number])
        if is_stream and not any(leads(piece.cursors[other], cursor) for other in found):
            found = [*(other for other in found if not leads(cursor, piece.cursors[other])), number]
    return tuple(found) if len(found) <= MOST_STREAMS else ()


def fetch_ahead(code: Code, nest: Nest) -> None:
    for number in nest.far:
        cursor = nest.cursors[number]
        assert cursor.data is not None
        code.prefetch(cursor.data, cursor.start + BYTES_AHEAD // cursor.data.dtype.itemsize)
