"""`tsr.dft`: Stockham's algorithm, with one transform in each lane of a vector.

A *panel* of neighbouring transforms is copied to scratch memory, where a *cell* is a vector of real parts and then one
of imaginary parts. Each pass goes from one half of that memory to the other and removes one factor of the length. All
lanes turn by the same root, so no pass shuffles, and the same few functions serve every length and layout.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from ...dialects.core.elements import F64, I64
from ...dialects.tensor.affine import is_, plus, times
from ...dialects.tensor.fourier import DftOp, known_roots
from ..code import Code, Reg, RegLike
from ..kernels.choices import Choices
from ..kernels.contraction import Scratch
from ..kernels.nest import Cursor, Number, Strided, ceil_div, product
from ..kernels.tasks import Grid, in_parallel, share, task_count
from ..kernels.vectors import VectorSpan, load, transposed
from . import lower_routine

LARGEST_UNROLLED_RADIX = 13
RADICES_OF_ANY_LENGTH = 4, 2, 3, 5
"""Those that are unrolled where the length is not known."""
ROWS_AT_ONCE, BYTES_AT_ONCE = 16, 128
"""What is copied together from a transform that is spread so far that a line may not stay in the cache."""
CYCLES_PER_ELEMENT = 12


class _Cell(NamedTuple):
    """A complex number in each lane."""

    re: Reg
    im: Reg

    def plus(self, other: _Cell) -> _Cell:
        return _Cell(self.re + other.re, self.im + other.im)

    def minus(self, other: _Cell) -> _Cell:
        return _Cell(self.re - other.re, self.im - other.im)

    def times(self, other: _Cell) -> _Cell:
        fma = self.re.code.fma
        return _Cell(fma(self.re, other.re, -(self.im * other.im)), fma(self.re, other.im, self.im * other.re))

    def plus_scaled(self, other: _Cell, factor: RegLike) -> _Cell:
        return _Cell(*(own.code.fma(part, factor, own) for own, part in zip(self, other)))

    def plus_and_minus_i(self, other: _Cell) -> tuple[_Cell, _Cell]:
        return _Cell(self.re - other.im, self.im + other.re), _Cell(self.re + other.im, self.im - other.re)


def _lanes(data: Reg) -> int:
    return data.code.target.vector_bytes // data.dtype.itemsize


def _read(cells: Reg, i: Number) -> _Cell:
    lanes = _lanes(cells)
    return _Cell(*(cells.code.load(cells.code.offset(cells, i * (2 * lanes)), at, lanes) for at in (0, lanes)))


def _write(cell: _Cell, cells: Reg, i: Number) -> None:
    lanes = _lanes(cells)
    for part, at in zip(cell, (0, lanes)):
        cells.code.store(part, cells.code.offset(cells, i * (2 * lanes)), at)


def _root(roots: Reg, i: Number) -> _Cell:
    return _Cell(*(roots.code.splat(roots.code.load(roots, 2 * i + part), _lanes(roots)) for part in (0, 1)))


def _call(name: str, body: Callable[..., object], data: Reg, *others: Number) -> None:
    """`body(code, data, *others)`, as a function that the whole program shares."""
    code, name = data.code, f"dft.{name}.{data.dtype}"
    arguments = [data, *map(code.reg, others)]
    if not code.unit.has(name):
        with code.unit.function(name, [x.kind for x in arguments], optimize=False) as (inner, parameters):
            body(inner, *parameters)
    code.call(name, arguments)


# Passes


def _butterfly(x: Sequence[_Cell]) -> list[_Cell]:
    """The transform of 2, 4 or an odd number of cells."""
    if (radix := len(x)) == 2:
        return [x[0].plus(x[1]), x[0].minus(x[1])]
    if radix == 4:
        (even, odd), (first, second) = _butterfly(x[::2]), _butterfly(x[1::2])
        last, next_ = odd.plus_and_minus_i(second)
        return [even.plus(first), next_, even.minus(first), last]
    half, roots = range(1, radix // 2 + 1), known_roots(np.arange(radix), radix).tolist()
    sums, differences = [x[j].plus(x[-j]) for j in half], [x[j].minus(x[-j]) for j in half]
    y = [reduce(_Cell.plus, sums, x[0])] * radix
    for k in half:
        even, odd = x[0], _Cell(*(part * roots[k].imag for part in differences[0]))
        for j, total, difference in zip(half, sums, differences):
            even = even.plus_scaled(total, roots[j * k % radix].real)
            odd = odd.plus_scaled(difference, roots[j * k % radix].imag) if j > 1 else odd
        y[k], y[-k] = even.plus_and_minus_i(odd)
    return y


def _unrolled_pass(
    radix: int, is_last: bool, code: Code, source: Reg, target: Reg, roots: Reg, rest: Reg, done: Reg, width: Reg
) -> None:
    """The length is `rest * radix * done`, and `width` cells lie side by side. The last pass turns nothing."""
    run = done * width

    def butterflies(k: Reg) -> None:
        turns = [] if is_last else [_root(roots, k * done * j) for j in range(1, radix)]

        def butterfly(q: Reg) -> None:
            first, *others = _butterfly([_read(source, (k + rest * j) * run + q) for j in range(radix)])
            for j, y in enumerate([first, *(others if is_last else map(_Cell.times, others, turns))]):
                _write(y, target, (k * radix + j) * run + q)

        code.for_(0, run, 1, butterfly)

    code.for_(0, rest, 1, butterflies)


def _odd_pass(code: Code, source: Reg, target: Reg, roots: Reg, rest: Reg, done: Reg, width: Reg, radix: Reg) -> None:
    """The same for any odd radix, by loops."""
    run, zero = done * width, code.const(0, source.dtype, _lanes(source))

    def outputs(k: Reg, q: Reg, out: Reg) -> None:
        """Those at `out` and at `-out`, which share their products."""

        def add(j: Reg, exponent: Reg, *parts: Reg) -> list[Reg]:
            a, b = (_read(source, (k + rest * i) * run + q) for i in (j, radix - j))
            root = _root(roots, exponent * rest * done)
            even, odd = _Cell(*parts[:2]).plus_scaled(a.plus(b), root.re), _Cell(*parts[2:])
            following = code.select(exponent + out < radix, exponent + out, exponent + out - radix)
            return [following, *even, *odd.plus_scaled(a.minus(b), root.im)]

        _, *parts = code.for_(1, radix // 2 + 1, 1, add, [out, *_read(source, k * run + q), zero, zero])
        mirror = code.select(out.eq(0), 0, radix - out)
        for j, y in zip((out, mirror), _Cell(*parts[:2]).plus_and_minus_i(_Cell(*parts[2:]))):
            _write(y.times(_root(roots, k * done * j)), target, (k * radix + j) * run + q)

    def butterflies(k: Reg) -> None:
        code.for_(0, run, 1, lambda q: code.for_(0, radix // 2 + 1, 1, partial(outputs, k, q)))

    code.for_(0, rest, 1, butterflies)


def _factors(n: int) -> list[int]:
    found: list[int] = []
    for radix in 4, 2, *range(3, math.isqrt(n) + 1, 2):
        while n % radix == 0:
            found.append(radix)
            n //= radix
    return found + [n] * (n > 1)


def _passes(source: Reg, target: Reg, roots: Reg, n: Number, width: int) -> Reg:
    """Gives the half that holds the result."""
    code = source.code

    def run(radix: Number, source: Reg, target: Reg, done: Number) -> tuple[Reg, Reg, Number]:
        rest = n // (done * radix)
        if isinstance(radix, int) and radix <= LARGEST_UNROLLED_RADIX:
            is_last = is_(rest, 1)
            body = partial(_unrolled_pass, radix, is_last)
            _call(f"{'last' if is_last else 'pass'}{radix}", body, source, target, roots, rest, done, width)
        else:
            _call("pass", _odd_pass, source, target, roots, rest, done, width, radix)
        return target, source, done * radix

    def remove(radix: Number, *state: Reg) -> list[Reg]:
        return code.while_(lambda _, __, done: (n // done % radix).eq(0), partial(run, radix), state)

    if isinstance(n, int):
        return reduce(lambda state, radix: run(radix, *state), _factors(n), (source, target, 1))[0]
    state = reduce(lambda state, radix: remove(radix, *state), RADICES_OF_ANY_LENGTH, [source, target, code.reg(1)])
    return code.while_(lambda *now: now[-1] < n, lambda odd, *now: [odd + 2, *remove(odd, *now)], [7, *state])[1]


# Copies


def _load(data: Reg, start: Number, spacing: int) -> Reg:
    return load(data.code, Cursor(data, start, (spacing,)), VectorSpan(0, _lanes(data)))


def _copy_rows(
    is_inward: bool, spacing: int, code: Code, cells: Reg, data: Reg, starts: Reg, n: Reg, stride: Reg, width: Reg
) -> None:
    """One part of a panel, between its cells and a tensor in which its transforms are `spacing` apart."""
    lanes, corner = _lanes(cells), code.offset(data, code.load(starts, 0))

    def vector(j: Reg, group: Reg) -> None:
        place, cell = j * stride + group * (lanes * spacing), (j * width + group) * (2 * lanes)
        if is_inward:
            code.store(_load(corner, place, spacing), cells, cell)
        else:
            code.store(code.load(cells, cell, lanes), corner, place)

    code.for_(0, n, 1, lambda j: code.for_(0, width, 1, partial(vector, j)))


def _copy_columns(
    is_inward: bool, spacing: int, code: Code, cells: Reg, data: Reg, starts: Reg, n: Reg, stride: Reg, width: Reg
) -> None:
    """The same for transforms that begin anywhere. If `spacing` is the stride, and not 0, it goes by square blocks."""
    lanes = _lanes(cells)

    def copy(group: Reg) -> None:
        columns = [code.offset(data, code.load(starts, group * lanes + lane)) for lane in range(lanes)]

        def cell(j: Reg) -> Reg:
            return (j * width + group) * (2 * lanes)

        def block(j: Reg) -> None:
            if is_inward:
                for k, vector in enumerate(transposed(code, [_load(it, j * spacing, spacing) for it in columns])):
                    code.store(vector, cells, cell(j + k))
            else:
                vectors = transposed(code, [code.load(cells, cell(j + k), lanes) for k in range(lanes)])
                for vector, column in zip(vectors, columns):
                    code.store(vector, column, j)

        def row(j: Reg) -> None:
            if is_inward:
                vector = code.const(0, cells.dtype, lanes)
                for lane, column in enumerate(columns):
                    vector = code.insert(vector, lane, code.load(column, j * stride))
                code.store(vector, cells, cell(j))
            else:
                vector = code.load(cells, cell(j), lanes)
                for lane, column in enumerate(columns):
                    code.store(code.extract(vector, lane), column, j * stride)

        in_blocks = n & -lanes if spacing else 0
        if spacing:
            code.for_(0, in_blocks, lanes, block)
        code.for_(in_blocks, n, 1, row)

    code.for_(0, width, 1, copy)


def _spacing(stride: Number, is_inward: bool) -> int:
    """The stride if vectors can follow it, and otherwise 0. That of one part of interleaved numbers is 2."""
    return stride if isinstance(stride, int) and stride in (1, 1 + is_inward) else 0


def _table_of_roots(like: Reg, workspace: Scratch, n: Number) -> Reg:
    """All `n` of them, each with its two parts side by side."""
    code, dtype = like.code, like.dtype
    if isinstance(n, int):
        return code.global_(code.unit.constant_data(known_roots(np.arange(n), n).view(F64).astype(dtype)), dtype)

    def fill(code: Code, table: Reg, n: Reg) -> None:
        def root(k: Reg) -> None:
            angle = code.cast(code.select(2 * k > n, k - n, k), F64) / code.cast(n, F64) * (-2 * math.pi)
            for part, function in enumerate(("cos", "sin")):
                code.store(code.cast(code.primitive(function, angle), dtype), table, 2 * k + part)

        code.for_(0, n, 1, root)

    _call("roots", fill, table := workspace(dtype, 2 * n), n)
    return table


def _outgrows_the_cache(tensor: Strided, axis: int) -> bool:
    reach = times(tensor.shape[axis], tensor.strides[axis])
    return isinstance(reach, int) and 2 * abs(reach) * tensor.data.dtype.itemsize > tensor.data.code.target.l2


@lower_routine.register(DftOp)
def dft(op: DftOp, code: Code, workspace: Scratch, choices: Choices, *tensors: Strided) -> None:
    like, shape = tensors[2].data, tensors[2].shape
    axes = [axis for axis, extent in enumerate(shape) if axis != op.axis and not is_(extent, 1)]
    n, transforms, size = shape[op.axis], Grid([shape[axis] for axis in axes]), product(shape)
    is_spread = any(_outgrows_the_cache(tensor, op.axis) for tensor in tensors)
    width = choices.count("vectors", max(1, BYTES_AT_ONCE // code.target.vector_bytes) if is_spread else 1, most=16)
    lanes = width * _lanes(like)
    panels = ceil_div(transforms.size, lanes)
    tasks = choices.number("tasks", task_count(code, size * CYCLES_PER_ELEMENT, panels), most=1024)
    if choices.is_dry_run or is_(size, 0):
        return
    half = 2 * lanes * n
    roots, scratch = _table_of_roots(like, workspace, n), workspace(like.dtype, 2 * half * tasks)

    def task(number: Number) -> None:
        cells = code.offset(scratch, 2 * half * number)
        layouts = {tensor.strides: code.stack(I64, lanes) for tensor in tensors}

        def find(first: Number, lane: Reg) -> None:
            """A last panel that is not full repeats its last transform."""
            point = transforms.point(code.min(first + lane, transforms.size - 1))
            for strides, starts in layouts.items():
                code.store(reduce(plus, (times(i, strides[axis]) for i, axis in zip(point, axes)), 0), starts, lane)

        def copy_part(is_inward: bool, first: Reg, cells: Reg, tensor: Strided, row: Number, count: Number) -> None:
            stride, across = tensor.strides[op.axis], _spacing(tensor.strides[axes[-1]], is_inward) if axes else 0
            arguments = code.offset(tensor.data, row * stride), layouts[tensor.strides], count, stride, width

            def call(body: Callable[..., None], spacing: int) -> None:
                name = f"{body.__name__.strip('_')}.{'in' if is_inward else 'out'}{spacing}"
                _call(name, partial(body, is_inward, spacing), code.offset(cells, row * 2 * lanes), *arguments)

            by_columns = partial(call, _copy_columns, _spacing(stride, is_inward))
            is_in_one_row = first % shape[axes[-1]] + lanes <= shape[axes[-1]] if across else False
            code.if_(is_in_one_row, partial(call, _copy_rows, across), by_columns)

        def copy(is_inward: bool, first: Reg, cells: Reg, parts: Sequence[Strided]) -> None:
            def some_rows(row: Number, count: Number) -> None:
                for i, tensor in enumerate(parts):
                    copy_part(is_inward, first, code.offset(cells, i * _lanes(like)), tensor, row, count)

            if is_spread:
                code.for_(0, n, ROWS_AT_ONCE, lambda row: some_rows(row, code.min(n - row, ROWS_AT_ONCE)))
            else:
                some_rows(0, n)

        def panel(index: Reg) -> None:
            code.for_(0, lanes, 1, partial(find, index * lanes))
            copy(True, index * lanes, cells, tensors[:2])
            copy(False, index * lanes, _passes(cells, code.offset(cells, half), roots, n, width), tensors[2:])

        code.for_(*share(panels, number, tasks), 1, panel)

    in_parallel(code, tasks, task)
