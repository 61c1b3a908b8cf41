"""The generator of kernels that pass over memory once: maps, updates and reductions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from ...dialects.core.types import F32, F64, estimate
from ...dialects.tensor.affine import is_
from ..code import Code, Reg
from .choices import Choices
from .guards import guard_of, row_unless_idle, vector_unless_idle, without_one_hot_sum
from .nest import Cursor, Nest, Number, Output, Read, ceil_div, cursor, filling, is_static, row_major, static
from .prefetching import far_cursors, fetch_ahead
from .streaming_schedule import (
    MOST_TOTALS_IN_REGISTERS,
    Split,
    grid_of,
    most_partials,
    partial_size,
    slabs_of,
    split_of,
    sweep_of,
    transposed_reads,
)
from .tasks import in_parallel, share
from .vectors import Point, Trip, VectorSpan, repeat, store, sweep, transpose_block, walk, widened, with_bases

LONGEST_RUN = 256


def stream(code: Code, nest: Nest, choices: Choices | None = None, threaded: bool = True) -> None:
    nest, choices = without_one_hot_sum(nest.simplified()), choices or Choices()
    if not nest.reduced:  # a reduction of one element
        nest = replace(nest, outputs=tuple(o if o.identity is None else Output(o.value, o.place) for o in nest.outputs))
    split = split_of(code, nest, choices) if threaded and nest.extents else Split({}, 1)
    if not is_(split.partials, 0):
        _reduce_in_parts(code, nest, split, choices)
    elif split.tile or not is_(split.tasks, 1):
        _in_tasks(code, nest, split, choices)
    else:
        _serial(code, nest, nest, choices)


def unrolled(code: Code, nest: Nest) -> None:
    """Scalar loops, for a kernel so small that LLVM does best to keep all of it in registers."""
    nest = _started(code, nest.simplified(), lambda start: unrolled(code, start))
    walk(code, nest, nest.dims, lambda at: Point(code, at, VectorSpan(0, 0)).write(at.outputs))


def _in_tasks(code: Code, nest: Nest, split: Split, choices: Choices) -> None:
    grid = grid_of(nest, split.tile)

    def piece(number: Number) -> None:
        part = nest
        for (dim, size), index in zip(split.tile.items(), grid.point(number)):
            extent = nest.extents[dim]
            even = size == 1 or (isinstance(extent, int) and extent % size == 0)
            part = part.moved(code, dim, index * size, size if even else code.min(extent - index * size, size))
        _serial(code, part.simplified(renames=False), nest, choices)

    in_parallel(code, split.tasks, lambda task: repeat(code, *share(grid.size, task, split.tasks), piece))


def _reduce_in_parts(code: Code, nest: Nest, split: Split, choices: Choices) -> None:
    cut, kept = min(nest.reduced), {dim: n for dim, n in enumerate(nest.extents) if dim not in nest.reduced}
    parts, size, (thickness, slabs) = split.partials, partial_size(nest), slabs_of(nest)
    strides = dict(zip(kept, row_major(list(kept.values()))))
    reductions, count = _split_outputs(nest)[0], (parts if isinstance(parts, int) else most_partials(nest)) * size
    partials = [cursor(code.stack(output.place.dtype, count), len(nest.extents), strides) for output in reductions]

    def task(part: Number) -> None:
        first, last = (n * thickness for n in share(slabs, part, parts))
        slab = nest.moved(code, cut, first, code.min(last, nest.extents[cut]) - first)
        for output, partial in zip(reductions, partials):
            slab = slab.with_cursor(output.place.cursor, partial.shifted(code, part * size))
        _serial(code, slab, nest, choices)

    in_parallel(code, split.tasks, lambda number: repeat(code, *share(parts, number, split.tasks), task))
    extents = tuple(parts if dim == cut else kept.get(dim, 1) for dim in nest.dims)
    for output, partial in zip(reductions, partials):
        cursors = partial.along(len(extents), {**strides, cut: size}), nest.cursors[output.place.cursor]
        total = replace(output, value=Read(output.place.dtype, 0), place=Read(output.place.dtype, 1))
        stream(code, Nest(extents, cursors, (total,), frozenset([cut])).simplified([cut, *kept]), threaded=False)


def _serial(code: Code, nest: Nest, whole: Nest, choices: Choices) -> None:
    if not nest.extents:
        return Point(code, nest, VectorSpan(0, 0)).write(nest.outputs)
    plan = sweep_of(code, nest, whole.names, choices)
    outer, lanes = plan.outer, plan.lanes
    if choices.is_dry_run:
        return
    far = far_cursors(code, whole, nest, lanes.dim, outer[-1] if outer else None) if lanes.count else ()
    nest = replace(nest, guard=guard_of(nest, lanes), far=far)
    if plan.totals_in_registers:
        (_reduce_along_lanes if lanes.dim in nest.reduced else _reduce_across_lanes)(code, nest, outer, lanes)
    elif plan.transposes:
        walk(code, nest, outer[:-1], lambda at: _transposing(code, at, lanes, outer[-1]))
    else:
        nest = _started(code, nest, lambda start: stream(code, start, threaded=False))
        walk(code, nest, outer, lambda row: _write_row(code, row, lanes))


def _write_row(code: Code, row: Nest, lanes: VectorSpan) -> None:
    def write(point: Point) -> Sequence[Reg]:
        fetch_ahead(code, point.nest)
        return vector_unless_idle(point, lambda: point.write(row.outputs) or ())

    row_unless_idle(code, row, lanes.dim, lambda: sweep(code, with_bases(code, row, lanes.dim), lanes, write))


def _started(code: Code, nest: Nest, run: Callable[[Nest], None]) -> Nest:
    """Sets each reduction's place to its identity, after which the nest can accumulate in memory."""
    extents = [1 if dim in nest.reduced else n for dim, n in enumerate(nest.extents)]
    for output in nest.outputs:
        if output.identity is not None:
            run(filling(output.place.dtype, extents, output.identity, nest.cursors[output.place.cursor]))
    return nest


def _split_outputs(nest: Nest) -> tuple[list[Output], list[Output]]:
    return [o for o in nest.outputs if o.identity is not None], [o for o in nest.outputs if o.identity is None]


def accumulate(point: Point, totals: Sequence[Reg]) -> list[Reg]:
    reductions, others = _split_outputs(point.nest)

    def add() -> list[Reg]:
        joined = [point.joined(output, total) for output, total in zip(reductions, totals)]
        point.write(others)
        return joined

    return list(vector_unless_idle(point, add, totals))


def _over_reduced_rows(
    code: Code, nest: Nest, outer: Sequence[int], lanes: VectorSpan, add: Trip, start: Sequence[Reg]
) -> Sequence[Reg]:
    def step(row: Nest, *totals: Reg) -> Sequence[Reg]:
        return row_unless_idle(code, row, lanes.dim, lambda: add(row, *totals) or (), totals)

    return walk(code, nest, [dim for dim in outer if dim in nest.reduced], step, start)


def _reduce_along_lanes(code: Code, nest: Nest, outer: Sequence[int], lanes: VectorSpan) -> None:
    reductions, extent = _split_outputs(nest)[0], nest.extents[lanes.dim]
    width = len(reductions)
    # Independent totals hide the latency of an addition.
    registers = width * ceil_div(lanes.count * reductions[0].place.dtype.itemsize, code.target.vector_bytes)
    copies = 1 if estimate(extent) < 8 * lanes.count or len(list(nest.expressions())) > 12 else max(1, 4 // registers)

    def several(row: Nest, index: Number, totals: Sequence[Reg]) -> list[Reg]:
        points = [
            Point(code, row.moved(code, lanes.dim, (index * copies + j) * lanes.count), lanes) for j in range(copies)
        ]
        return [t for j, point in enumerate(points) for t in accumulate(point, totals[j * width : (j + 1) * width])]

    def single(point: Point, *totals: Reg) -> list[Reg]:
        joined, mask = accumulate(point, totals), point.lanes.mask(code)
        return joined if mask is None else [code.select(mask, new, old) for new, old in zip(joined, totals)]

    start = [code.const(o.identity or 0, o.place.dtype, lanes.count) for o in reductions] * copies

    def along(row: Nest, *totals: Reg) -> list[Reg]:
        row = with_bases(code, row, lanes.dim)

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
        totals = _over_reduced_rows(code, at, outer, lanes, along, start)
        for i, output in enumerate(reductions):
            assert output.combine is not None
            total = totals[i]
            for other in totals[i + width :: width]:
                total = code.primitive(output.combine, total, other)
            store(code, code.reduce_lanes(output.combine, total), at.cursors[output.place.cursor], VectorSpan(0, 0))

    walk(code, nest, [dim for dim in outer if dim not in nest.reduced], result)


def _reduce_across_lanes(code: Code, nest: Nest, outer: Sequence[int], lanes: VectorSpan) -> None:
    reductions, extent = _split_outputs(nest)[0], nest.extents[lanes.dim]
    width, starts = len(reductions), range(0, static(extent), lanes.count)
    if len(starts) * width > MOST_TOTALS_IN_REGISTERS:  # so they go a strip at a time
        strip = ceil_div(len(starts), ceil_div(len(starts), MOST_TOTALS_IN_REGISTERS // width)) * lanes.count
        count, rest = divmod(static(extent), strip)

        def reduce_strip(index: Number, size: int = strip) -> None:
            _reduce_across_lanes(code, nest.moved(code, lanes.dim, index * strip, size), outer, lanes)

        repeat(code, 0, count, reduce_strip)
        return reduce_strip(count, rest) if rest else None

    def points(at: Nest) -> list[Point]:
        actives = [extent - start if extent - start < lanes.count else None for start in starts]
        return [Point(code, at.moved(code, lanes.dim, s), replace(lanes, active=a)) for s, a in zip(starts, actives)]

    def row(at: Nest, *totals: Reg) -> list[Reg]:
        for start in starts[::2]:
            fetch_ahead(code, at.moved(code, lanes.dim, start))
        return [t for j, point in enumerate(points(at)) for t in accumulate(point, totals[j * width : (j + 1) * width])]

    def result(at: Nest) -> None:
        start = [code.const(o.identity or 0, o.place.dtype, lanes.count) for o in reductions] * len(starts)
        totals = iter(_over_reduced_rows(code, at, outer, lanes, row, start))
        for point in points(at):
            for output in reductions:
                store(code, widened(code, next(totals), lanes), point.nest.cursors[output.place.cursor], point.lanes)

    walk(code, nest, [dim for dim in outer if dim not in nest.reduced], result)


def _transposing(code: Code, nest: Nest, lanes: VectorSpan, across: int) -> None:
    """Square blocks: such inputs are transposed in registers, rather than gathered."""
    side, along, rank = lanes.count, lanes.dim, len(nest.extents)
    sources: dict[int, Cursor] = {number: nest.cursors[number] for number in transposed_reads(nest, along, across)}
    blocks = {
        number: code.stack(source.data.dtype, side * side)
        for number, source in sources.items()
        if source.data is not None
    }

    def strip(index: Number, height: Number = side) -> None:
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

    if isinstance(extent := nest.extents[across], Reg):
        repeat(code, 0, ceil_div(extent, side), lambda index: strip(index, code.min(extent - index * side, side)))
    else:
        repeat(code, 0, extent // side, strip)
        if extent % side:
            strip(extent // side, extent % side)
