"""Copies of a contraction's operands, in the order in which its tiles read them.

B is copied into *panels*, which are one tile wide, and A into *strips*, which are one tile high. Each holds its steps
in depth one after another.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from ....dialects.core.types import DType
from ....dialects.tensor.affine import is_
from ...code import Code, Reg
from ..nest import Cursor, Nest, Number, ceil_div, copying, cursor, product, row_major
from ..streaming import stream
from ..tasks import in_parallel, share
from ..tiles import LINE, RowTiles
from ..vectors import Point, VectorSpan, load, repeat, store, walk, widened

Scratch = Callable[[DType, Number], Reg]
"""Gives memory for so many elements, until the kernel ends."""
STEPS_COPIED_TOGETHER = 8
"""As many lines as one set of the L1 cache holds, since that is where a long stride puts them all."""


def pack_panels(
    code: Code, b: Cursor, box: dict[int, Number], width: int, panels: int, deepest: int, even: bool
) -> Cursor:
    """Copies a box of B, whose last dimension is the column, to the stack. Unless `even`, a panel may be narrow."""
    assert b.data is not None
    (*depth, column), (*extents, columns) = box, box.values()
    dtype, size, is_contiguous = b.data.dtype, deepest * width, is_(b.strides[column], 1)
    data, steps = code.stack(dtype, panels * size), [n * width for n in row_major(extents)]
    source = Cursor(b.data, b.start, (*(b.strides[dim] for dim in depth), width * b.strides[column], b.strides[column]))
    target, panel = Cursor(data, 0, (*steps, size, 1)), len(depth)

    def copy(first: Number, count: Number, columns: Number) -> None:
        nest = copying(dtype, [*extents, count, columns], *(at.moved(code, panel, first) for at in (source, target)))
        if is_contiguous and is_(columns, width):
            row = VectorSpan(panel + 1, width)
            walk(code, nest, range(panel + 1), lambda at: Point(code, at, row).write(nest.outputs))
        else:
            stream(code, nest.simplified([panel, *range(panel), panel + 1]), threaded=False)

    def copy_narrow_panel() -> None:
        code.fill(code.offset(data, whole * size), 0, size * dtype.itemsize)  # stale bits could be slow subnormals
        copy(whole, 1, columns % width)

    if not is_(whole := columns // width, 0):
        copy(0, whole, width)
    if not even:
        code.if_(code.reg(columns % width).ne(0), copy_narrow_panel)
    return cursor(data, len(b.strides), {**dict(zip(depth, steps)), column: 1})


def pack_strips(
    code: Code, a: Cursor, tiles: RowTiles, batch: Sequence[int], depth: Sequence[int], tasks: int, workspace: Scratch
) -> tuple[Cursor, RowTiles]:
    """Copies all of A. Gives the copy, and how the tiles find their rows in it."""
    assert a.data is not None
    dtype, extents, rank, height = a.data.dtype, tiles.extents, len(a.strides), tiles.tile.rows
    along, run = next(reversed(tiles.tile.box.items()), (0, 1))
    whole = VectorSpan(along, 0 if run == 1 else 1 << (run - 1).bit_length())
    batch = [dim for dim in batch if not is_(a.strides[dim], 0)]
    counts, steps = ([extents[dim] for dim in dims] for dims in (batch, depth))
    line = LINE // dtype.itemsize
    strip = ceil_div(product(steps) * height + whole.count, line) * line  # a vector may overhang; the next covers that
    size = tiles.count * strip
    strides = {dim: n * size for dim, n in zip(batch, row_major(counts))}
    strides |= {dim: n * height for dim, n in zip(depth, row_major(steps))}
    packed = cursor(workspace(dtype, product(counts) * size), rank, strides)
    *outer, last = depth

    def copy_tile(part: Nest, number: Number) -> None:
        at, offsets, _ = tiles.at(code, part, number)
        valid = whole if run == 1 or is_(at.extents[along], whole.count) else replace(whole, active=at.extents[along])

        def step(here: Nest) -> None:
            target, source = here.cursors
            for row in range(0, height, run):
                rows = widened(code, load(code, source.shifted(code, offsets[row]), valid), valid)
                store(code, rows, target.along(rank, {along: 1}), whole, row)

        walk(code, at.with_cursor(0, at.cursors[0].shifted(code, number * strip)), [last], step)

    def copy_tiles(task: Number, at: Nest) -> None:
        def some_steps(index: Number) -> None:
            first = index * STEPS_COPIED_TOGETHER
            part = at.moved(code, last, first, code.min(extents[last] - first, STEPS_COPIED_TOGETHER))
            repeat(code, *share(tiles.count, task, tasks), partial(copy_tile, part))

        repeat(code, 0, ceil_div(extents[last], STEPS_COPIED_TOGETHER), some_steps)

    both = Nest(extents, (packed, a), ())
    in_parallel(code, tasks, lambda task: walk(code, both, [*batch, *outer], partial(copy_tiles, task)))
    return packed, replace(tiles, strip=strip)
