"""The schedule of kernels that pass over memory once: maps, updates and reductions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from ...dialects.core.access import SIMPLE, Apply, Expression
from ...dialects.core.types import BOOL, F32, F64, estimate
from ...dialects.tensor.affine import is_
from ..code import Code, Reg
from .nest import (
    Cursor,
    Nest,
    Number,
    Output,
    Read,
    ceil_div,
    cursor,
    filling,
    is_static,
    product,
    row_major,
    static,
)
from .tasks import Grid, in_parallel, share, task_count
from .vectors import Point, VectorSpan, lane_count, repeat, store, sweep, transpose_block, walk, widened

BLOCK = 1024
"""Elements of a long row that go to one task together."""
LONGEST_RUN = 256
UNROLL = 4
MOST_TOTALS_IN_REGISTERS = 12
MOST_PARTIAL_RESULTS = 1 << 16
POINTS_PER_PARTIAL_RESULT = 1 << 14


def stream(code: Code, nest: Nest, threaded: bool = True) -> None:
    nest = nest.simplified()
    if not nest.reduced:  # a reduction of one element
        nest = replace(nest, outputs=tuple(o if o.identity is None else Output(o.value, o.place) for o in nest.outputs))
    if not nest.extents:
        Point(code, nest, VectorSpan(0, 0)).write(nest.outputs)
    elif not threaded:
        _serial(code, nest)
    elif _needs_partial_results(nest):
        _reduce_in_parts(code, nest)
    else:
        _in_tasks(code, nest)


def unrolled(code: Code, nest: Nest) -> None:
    """Scalar loops, for a kernel so small that LLVM does best to keep all of it in registers."""
    nest = _started(code, nest.simplified(), lambda start: unrolled(code, start))
    walk(code, nest, nest.dims, lambda at: Point(code, at, VectorSpan(0, 0)).write(at.outputs))


def _cycles(nest: Nest) -> Number:
    cost = sum(int(part.cost) if isinstance(part, Apply) else 4 for part in nest.expressions()) + 4 * len(nest.outputs)
    return product(nest.extents) * cost // 16


def _in_tasks(code: Code, nest: Nest) -> None:
    """Splits the leading dimensions that are free to run in any order."""
    free = [dim for dim in nest.dims if dim not in nest.reduced | nest.ordered]
    last, across = nest.dims[-1], _transposed_dim(nest, _vector_dim(nest))
    enough = 64 * code.unit.target.threads
    sizes: dict[int, int] = {}
    for dim in free:
        pieces = estimate(*(ceil_div(nest.extents[d], size) for d, size in sizes.items()))
        if pieces >= enough or (dim == last and (pieces >= enough // 8 or nest.ordered)):
            break
        inner = estimate(*nest.extents[dim + 1 :])
        tiled = dim in (across, _vector_dim(nest))
        sizes[dim] = (
            (64 if nest.reduced or across is not None else BLOCK) if tiled else max(1, BLOCK // 4 // max(1, inner))
        )
    grid = Grid([ceil_div(nest.extents[dim], size) for dim, size in sizes.items()])
    tasks = task_count(code, _cycles(nest), grid.size)
    if is_(tasks, 1):
        return _serial(code, nest)

    def piece(number: Number) -> None:
        part = nest
        for (dim, size), index in zip(sizes.items(), grid.point(number)):
            extent = nest.extents[dim]
            even = size == 1 or (isinstance(extent, int) and extent % size == 0)
            part = part.moved(code, dim, index * size, size if even else code.min(extent - index * size, size))
        stream(code, part, threaded=False)

    in_parallel(code, tasks, lambda task: repeat(code, *share(grid.size, task, tasks), piece))


def _needs_partial_results(nest: Nest) -> bool:
    """Whether the reduction itself must be split: to feed the threads, or to keep a long sum accurate."""
    kept = [n for dim, n in enumerate(nest.extents) if dim not in nest.reduced]
    summed = [nest.extents[dim] for dim in nest.reduced]
    if not summed or not is_static(*kept) or 2 * estimate(*kept) > MOST_PARTIAL_RESULTS:
        return False
    if not is_static(*summed):
        return 0 in nest.reduced or estimate(*kept) <= 64
    return estimate(*(nest.extents if 0 in nest.reduced else summed)) >= 2 * POINTS_PER_PARTIAL_RESULT


def _reduce_in_parts(code: Code, nest: Nest) -> None:
    split, kept = min(nest.reduced), {dim: n for dim, n in enumerate(nest.extents) if dim not in nest.reduced}
    size, unit = estimate(*kept.values()), BLOCK if split == nest.dims[-1] else 1
    points = max(POINTS_PER_PARTIAL_RESULT, 64 * size)
    size += -size % 16  # tasks must not share a cache line
    room, pieces = MOST_PARTIAL_RESULTS // max(16, size), ceil_div(nest.extents[split], unit)
    parts = code.min(code.min(ceil_div(product(nest.extents), points), pieces), room)
    strides = dict(zip(kept, row_major(list(kept.values()))))
    reductions, count = _split_outputs(nest)[0], (parts if isinstance(parts, int) else room) * size
    partials = [cursor(code.stack(output.place.dtype, count), len(nest.extents), strides) for output in reductions]

    def task(part: Number) -> None:
        first, last = share(pieces, part, parts)
        slab = nest.moved(code, split, first * unit, code.min(last * unit, nest.extents[split]) - first * unit)
        for output, partial in zip(reductions, partials):
            slab = slab.with_cursor(output.place.cursor, partial.shifted(code, part * size))
        _serial(code, slab)

    tasks = task_count(code, _cycles(nest), parts)
    in_parallel(code, tasks, lambda number: repeat(code, *share(parts, number, tasks), task))
    extents = tuple(parts if dim == split else kept.get(dim, 1) for dim in nest.dims)
    for output, partial in zip(reductions, partials):
        cursors = partial.along(len(extents), {**strides, split: size}), nest.cursors[output.place.cursor]
        total = replace(output, value=Read(output.place.dtype, 0), place=Read(output.place.dtype, 1))
        stream(code, Nest(extents, cursors, (total,), frozenset([split])).simplified([split, *kept]), threaded=False)


def _vector_dim(nest: Nest) -> int:
    """The last dimension, unless it is so short that strided accesses along a longer one cost less."""

    def cost(dim: int) -> float:
        count = min(8, estimate(nest.extents[dim]))
        accesses = sum(1 if is_(c.strides[dim], 0) or is_(c.strides[dim], 1) else 1.5 * count for c in nest.cursors)
        return (accesses + work) / max(1, count)

    last = nest.dims[-1]
    if nest.reduced or nest.ordered:
        return last
    if estimate(nest.extents[last]) >= 6:
        written = nest.cursors[nest.outputs[0].place.cursor]
        return next((dim for dim in reversed(nest.dims) if is_(written.strides[dim], 1)), last)
    work = sum(part.cost for part in nest.expressions() if isinstance(part, Apply)) + 2
    return min(reversed(nest.dims), key=cost)


def lanes_for(code: Code, nest: Nest, dim: int) -> VectorSpan:
    for output in nest.outputs:
        stride = nest.cursors[output.place.cursor].strides[dim]
        if dim in nest.ordered and (output.place.jumps or not isinstance(stride, int) or stride == 0):
            return VectorSpan(dim, 0)  # two lanes could meet
    itemsize = max(part.dtype.itemsize for part in nest.expressions())
    return VectorSpan(dim, lane_count(code.unit.target.vector_bytes, itemsize, nest.extents[dim]))


def _serial(code: Code, nest: Nest) -> None:
    lanes = lanes_for(code, nest, _vector_dim(nest))
    outer = [dim for dim in nest.dims if dim != lanes.dim]
    if nest.reduced:
        extent, count = nest.extents[lanes.dim], sum(output.identity is not None for output in nest.outputs)
        if lanes.dim in nest.reduced:
            return _reduce_along_lanes(code, nest, lanes)
        if isinstance(extent, int) and ceil_div(extent, lanes.count) * count <= MOST_TOTALS_IN_REGISTERS:
            return _reduce_across_lanes(code, nest, lanes)
        nest = _started(code, nest, lambda start: stream(code, start, threaded=False))
    elif (across := _transposed_dim(nest, lanes.dim)) is not None and lanes.count >= 4:
        outer.remove(across)
        walk(code, nest, outer, lambda at: _transposing(code, at, lanes, across))
        return
    if _is_mostly_loop(code, nest, lanes):
        lanes = replace(lanes, count=UNROLL * lanes.count)
    walk(code, nest, outer, lambda at: sweep(code, at, lanes, lambda point: point.write(nest.outputs)))


def _is_mostly_loop(code: Code, nest: Nest, lanes: VectorSpan) -> bool:
    """Whether a trip is so light, and its data so near, that counting and branching would set the pace."""
    parts, extent = list(nest.expressions()), nest.extents[lanes.dim]
    light = len(parts) <= 8 and all(_is_cheap(part) and part.dtype != BOOL for part in parts)
    contiguous = all(is_(lanes.stride(c), 0) or is_(lanes.stride(c), 1) for c in nest.cursors)
    near = is_static(*nest.extents) and estimate(*nest.extents) <= code.target.l2 // 16
    return light and contiguous and near and static(extent) >= 2 * UNROLL * lanes.count


def _is_cheap(part: Expression) -> bool:
    return part.cost <= SIMPLE if isinstance(part, Apply) else not part.parts


def _started(code: Code, nest: Nest, run: Callable[[Nest], None]) -> Nest:
    """Sets each reduction's place to its identity, after which the nest can accumulate in memory."""
    extents = [1 if dim in nest.reduced else n for dim, n in enumerate(nest.extents)]
    for output in nest.outputs:
        if output.identity is not None:
            run(filling(output.place.dtype, extents, output.identity, nest.cursors[output.place.cursor]))
    return nest


def _split_outputs(nest: Nest) -> tuple[list[Output], list[Output]]:
    return [o for o in nest.outputs if o.identity is not None], [o for o in nest.outputs if o.identity is None]


def _accumulate(point: Point, totals: Sequence[Reg]) -> list[Reg]:
    reductions, others = _split_outputs(point.nest)
    joined = [point.joined(output, total) for output, total in zip(reductions, totals)]
    point.write(others)
    return joined


def _reduce_along_lanes(code: Code, nest: Nest, lanes: VectorSpan) -> None:
    reductions, extent = _split_outputs(nest)[0], nest.extents[lanes.dim]
    width = len(reductions)
    # Independent totals hide the latency of an addition.
    copies = 1 if estimate(extent) < 8 * lanes.count or len(list(nest.expressions())) > 12 else max(1, 4 // width)

    def several(row: Nest, index: Number, totals: Sequence[Reg]) -> list[Reg]:
        points = [
            Point(code, row.moved(code, lanes.dim, (index * copies + j) * lanes.count), lanes) for j in range(copies)
        ]
        return [t for j, point in enumerate(points) for t in _accumulate(point, totals[j * width : (j + 1) * width])]

    def single(point: Point, *totals: Reg) -> list[Reg]:
        joined, mask = _accumulate(point, totals), point.lanes.mask(code)
        return joined if mask is None else [code.select(mask, new, old) for new, old in zip(joined, totals)]

    start = [code.const(o.identity or 0, o.place.dtype, lanes.count) for o in reductions] * copies

    def along(row: Nest, *totals: Reg) -> list[Reg]:
        def run(first: Number, last: Number, totals: Sequence[Reg]) -> Sequence[Reg]:
            return repeat(code, first, last, lambda index, *totals: several(row, index, totals), totals)

        def stretch(index: Number, *totals: Reg) -> list[Reg]:
            parts = run(index * LONGEST_RUN, code.min((index + 1) * LONGEST_RUN, groups), start)
            joined = zip(reductions * copies, totals, parts)
            return [code.primitive(o.combine or "", total, code.cast(part, total.dtype)) for o, total, part in joined]

        groups = extent // (copies * lanes.count)
        if is_static(groups) and groups <= 4 * LONGEST_RUN:
            totals = tuple(run(0, groups, totals))
        else:  # short runs, added up in f64, lose fewer digits
            wide = [code.cast(total, F64) if total.dtype == F32 else total for total in totals]
            wide = repeat(code, 0, ceil_div(groups, LONGEST_RUN), stretch, wide)
            totals = tuple(code.cast(total, old.dtype) for total, old in zip(wide, totals))
        return [*sweep(code, row, lanes, single, totals[:width], groups * copies), *totals[width:]]

    def result(at: Nest) -> None:
        totals = walk(code, at, sorted(nest.reduced - {lanes.dim}), along, start)
        for i, output in enumerate(reductions):
            assert output.combine is not None
            total = totals[i]
            for other in totals[i + width :: width]:
                total = code.primitive(output.combine, total, other)
            store(code, code.reduce_lanes(output.combine, total), at.cursors[output.place.cursor], VectorSpan(0, 0))

    walk(code, nest, [dim for dim in nest.dims if dim not in nest.reduced], result)


def _reduce_across_lanes(code: Code, nest: Nest, lanes: VectorSpan) -> None:
    reductions, extent = _split_outputs(nest)[0], nest.extents[lanes.dim]
    width, starts = len(reductions), range(0, static(extent), lanes.count)

    def points(at: Nest) -> list[Point]:
        actives = [extent - start if extent - start < lanes.count else None for start in starts]
        return [Point(code, at.moved(code, lanes.dim, s), replace(lanes, active=a)) for s, a in zip(starts, actives)]

    def row(at: Nest, *totals: Reg) -> list[Reg]:
        return [
            t for j, point in enumerate(points(at)) for t in _accumulate(point, totals[j * width : (j + 1) * width])
        ]

    def result(at: Nest) -> None:
        start = [code.const(o.identity or 0, o.place.dtype, lanes.count) for o in reductions] * len(starts)
        totals = iter(walk(code, at, sorted(nest.reduced), row, start))
        for point in points(at):
            for output in reductions:
                store(code, widened(code, next(totals), lanes), point.nest.cursors[output.place.cursor], point.lanes)

    walk(code, nest, [dim for dim in nest.dims if dim not in nest.reduced and dim != lanes.dim], result)


def _transposed_reads(nest: Nest, along: int, across: int) -> list[int]:
    found = []
    for read in nest.expressions():
        if isinstance(read, Read) and not read.jumps and read.dtype != BOOL:
            source = nest.cursors[read.cursor]
            strided = not is_(source.strides[along], 0) and not is_(source.strides[along], 1)
            if source.data is not None and strided and is_(source.strides[across], 1):
                found.append(read.cursor)
    return found


def _transposed_dim(nest: Nest, along: int) -> int | None:
    """A dimension along which an input is contiguous, though the output is not."""
    if nest.reduced or nest.ordered or estimate(nest.extents[along]) < 4:
        return None
    wide = (dim for dim in nest.dims if dim != along and estimate(nest.extents[dim]) >= 4)
    return next((dim for dim in wide if _transposed_reads(nest, along, dim)), None)


def _transposing(code: Code, nest: Nest, lanes: VectorSpan, across: int) -> None:
    """Square blocks: such inputs are transposed in registers, rather than gathered."""
    side, along, rank = lanes.count, lanes.dim, len(nest.extents)
    sources: dict[int, Cursor] = {number: nest.cursors[number] for number in _transposed_reads(nest, along, across)}
    blocks = {
        number: code.stack(source.data.dtype, side * side)
        for number, source in sources.items()
        if source.data is not None
    }

    def strip(index: Number) -> None:
        even = is_(nest.extents[across] % side, 0)
        height = side if even else code.min(nest.extents[across] - index * side, side)

        def block(point: Point) -> None:
            at, width = point.nest, side if point.lanes.active is None else point.lanes.active
            for number, data in blocks.items():
                source = at.cursors[number]
                assert source.data is not None
                transpose_block(
                    code, data, code.offset(source.data, source.start), source.strides[along], width, height, side
                )
                at = at.with_cursor(number, cursor(data, rank, {across: side, along: 1}))
            walk(code, at, [across], lambda row: Point(code, row, point.lanes).write(nest.outputs))

        sweep(code, nest.moved(code, across, index * side, height), lanes, block)

    repeat(code, 0, ceil_div(nest.extents[across], side), strip)
