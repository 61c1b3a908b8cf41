"""Cholesky, LU and their solvers.

Small matrices take the loops here, which LLVM unrolls and inlines. So do all in an exported object, which then needs no
LAPACK. The innermost loops run along rows, so that they vectorise.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ....dialects.tensor.affine import is_
from ....dialects.tensor.linalg.triangular import BandedSolveOp, CholeskyOp, LuOp, TriangularSolveOp
from ...code import I64, Code, Reg
from ...kernels.choices import Choices
from ...kernels.contraction import Scratch
from ...kernels.nest import Number, Strided, is_static, static
from .. import lower_routine
from .lapack import Lapack
from .matrices import Batch, Matrix

LARGEST_TINY, LARGEST_SMALL = 4, 32
MOST_SUMS = 4


def _is_small(a: Matrix, choices: Choices) -> Reg:
    code = a.code
    if a.to_imaginary is not None or code.target.stands_alone:
        return code.reg(a.to_imaginary is None)
    return code.reg(code.min(a.rows, a.columns)) <= choices.count("inline_up_to", LARGEST_SMALL, 0)


def _cycles(a: Matrix, columns: Number) -> Number:
    return a.rows * (a.columns * columns // 2 + 20)


def _is_tiny(a: Matrix) -> bool:
    return isinstance(a.rows, int) and isinstance(a.columns, int) and max(a.rows, a.columns) <= LARGEST_TINY


def _steps(a: Matrix, count: Number, step: Callable[[Number], None]) -> None:
    """Written out for a tiny matrix, so that every index is known and the matrix can stay in registers."""
    if _is_tiny(a) and isinstance(count, int):
        for k in range(count):
            step(k)
    else:
        a.code.for_(0, count, 1, step)


def _swap(a: Matrix, k: Number, later: Reg) -> None:
    code = a.code

    def by_index(j: Number) -> None:
        a[k, j], a[later, j] = a[later, j], a[k, j]

    def by_choice(j: Number) -> None:
        for i in range(static(k) + 1, static(a.rows)):
            a[k, j], a[i, j] = code.select(later.eq(i), a[i, j], a[k, j]), code.select(later.eq(i), a[k, j], a[i, j])

    _steps(a, a.columns, by_choice if _is_tiny(a) and is_static(k) else by_index)


@lower_routine.register(CholeskyOp)
def cholesky(op: CholeskyOp, code: Code, workspace: Scratch, choices: Choices, *tensors: Strided) -> None:
    batch = Batch(op, code, *tensors)
    lapack, (first,) = Lapack(workspace, batch), batch.operands

    def large(a: Matrix, factor: Matrix, status: Matrix) -> None:
        factor.assign(a, lambda i, j: i >= j)
        status[0] = lapack.call("potrf", "U", a.rows, factor.T)

    cycles = _cycles(first, first.rows)
    code.if_(_is_small(first, choices), lambda: batch.each(_cholesky, cycles), lambda: batch.each(large))


def _cholesky(a: Matrix, factor: Matrix, status: Matrix) -> None:
    code, n = a.code, a.rows
    is_short = isinstance(n, int) and n <= LARGEST_SMALL
    lanes = 0 if is_short else code.target.vector_bytes // a.data.dtype.itemsize

    def remainder(i: Reg, k: Reg) -> Reg:
        """What the columns before `k` leave of an element."""

        def subtract(lanes: int, j: Reg, total: Reg) -> Reg:
            return code.fma(-code.load(factor.data, i * n + j, lanes), code.load(factor.data, k * n + j, lanes), total)

        done, total = 0, a[i, k]
        if lanes:
            done, zeros = k - k % lanes, code.const(0, total.dtype, lanes)
            total += code.reduce_lanes("add", *code.for_(0, done, lanes, partial(subtract, lanes), [zeros]))
        return code.for_(done, k, 1, partial(subtract, 0), [total])[0]

    def column(k: Reg, failures: Reg) -> Reg:
        pivot = remainder(k, k)
        factor[k, k] = root = code.primitive("sqrt", pivot)

        def below(i: Reg) -> None:
            factor[i, k], factor[k, i] = remainder(i, k) / root, 0

        code.for_(k + 1, n, 1, below)
        return failures + code.cast(pivot <= 0, I64)

    (status[0],) = code.for_(0, n, 1, column, [0])


@lower_routine.register(LuOp)
def lu(op: LuOp, code: Code, workspace: Scratch, choices: Choices, *tensors: Strided) -> None:
    batch = Batch(op, code, *tensors)
    first, _, steps, _ = batch.at(0)
    lapack, is_small, cycles = Lapack(workspace, batch), _is_small(first, choices), _cycles(first, steps.rows)
    if is_small.known:
        return batch.each(_lu, cycles)
    copy, numbers = lapack.matrix(first.rows, first.columns), lapack.integers(steps.rows)

    def large(a: Matrix, factors: Matrix, swaps: Matrix, order: Matrix) -> None:
        copy.assign(a)
        lapack.call("getrf", a.rows, a.columns, copy, numbers)
        factors.assign(copy)
        swaps.fill(lambda k, _: code.cast(code.load(numbers, k), I64) - 1)
        _replay(swaps, order)

    code.if_(is_small, lambda: batch.each(_lu, cycles), lambda: batch.each(large))


def _lu(a: Matrix, factors: Matrix, swaps: Matrix, order: Matrix) -> None:
    code = a.code

    def step(k: Number) -> None:
        def compare(i: Reg, best: Reg, greatest: Reg) -> tuple[Reg, Reg]:
            size = code.primitive("abs", factors[i, k])
            wins = (size > greatest) | size.ne(size)
            return code.select(wins, i, best), code.select(wins, size, greatest)

        def eliminate(i: Reg) -> None:
            factors[i, k] = factor = factors[i, k] / divisor

            def update(j: Reg) -> None:
                factors[i, j] = code.fma(-factor, factors[k, j], factors[i, j])

            code.for_(k + 1, a.columns, 1, update)

        swaps[k] = best = code.for_(k + 1, a.rows, 1, compare, [k, code.primitive("abs", factors[k, k])])[0]
        _swap(factors, k, best)
        pivot = factors[k, k]
        divisor = code.select(pivot.eq(0), 1, pivot)
        code.for_(k + 1, a.rows, 1, eliminate)

    factors.assign(a)
    _steps(a, swaps.rows, step)
    _replay(swaps, order)


def _replay(swaps: Matrix, order: Matrix) -> None:
    order.fill(lambda i, _: i)
    _steps(order, swaps.rows, lambda k: _swap(order, k, swaps[k]))


@lower_routine.register(TriangularSolveOp)
def triangular_solve(
    op: TriangularSolveOp, code: Code, workspace: Scratch, choices: Choices, *tensors: Strided
) -> None:
    batch = Batch(op, code, *tensors)
    lapack, (first, right) = Lapack(workspace, batch), batch.operands
    is_small = _is_small(first, choices)
    is_readable = is_small.known or lapack.takes(first) or lapack.takes(first.T)
    copy = None if is_readable else lapack.matrix(first.rows, first.rows)

    def large(a: Matrix, b: Matrix, x: Matrix) -> None:
        """To BLAS our `x` is its transpose, so the triangle stands on the right."""
        if copy is not None:
            copy.assign(a)
        by_rows = copy is None and not lapack.takes(a)
        stored, half, diagonal = copy or (a.T if by_rows else a), "UL"[op.lower != by_rows], "NU"[op.unit]
        x.assign(b)
        if is_(x.columns, 1):
            return lapack.run("trsv", half, "NT"[by_rows], diagonal, x.rows, stored, x.data, 1)
        lapack.run("trsm", "R", half, "TN"[by_rows], diagonal, x.columns, x.rows, lapack.one(), stored, x.T)

    small, cycles = partial(_substitute, op), _cycles(first, right.columns)
    code.if_(is_small, lambda: batch.each(small, cycles), lambda: batch.each(large))


def _substitute(op: TriangularSolveOp, a: Matrix, b: Matrix, x: Matrix) -> None:
    """By strips of columns, from several vectors wide down to scalars. A strip's sums for one row stay in registers."""
    code, n, done = a.code, a.rows, 0

    def strip(first: Number, lanes: int, count: int) -> None:
        def places(i: Reg) -> list[Number]:
            return [i * x.columns + first + part * (lanes or 1) for part in range(count)]

        def solve(i: Reg, start: Number, stop: Number) -> None:
            def subtract(k: Reg, *sums: Reg) -> list[Reg]:
                return [code.fma(-a[i, k], code.load(x.data, at, lanes), it) for at, it in zip(places(k), sums)]

            sums = code.for_(start, stop, 1, subtract, [code.load(x.data, at, lanes) for at in places(i)])
            for at, total in zip(places(i), sums):
                code.store(total if op.unit else total / a[i, i], x.data, at)

        code.for_(0, n, 1, lambda i: solve(i, 0, i) if op.lower else solve(n - 1 - i, n - i, n))

    x.assign(b)
    lanes = code.target.vector_bytes // x.data.dtype.itemsize
    for size in lanes, 0:
        for count in range(MOST_SUMS, 0, -1) if is_static(x.columns) else (MOST_SUMS, 1) if size else (1,):
            width = count * (size or 1)
            stop = done + (x.columns - done) // width * width
            code.for_(done, stop, width, partial(strip, lanes=size, count=count))
            done = stop


@lower_routine.register(BandedSolveOp)
def banded_solve(op: BandedSolveOp, code: Code, workspace: Scratch, choices: Choices, *tensors: Strided) -> None:
    batch = Batch(op, code, *tensors)
    right = batch.operands[1]
    lapack, n, count = Lapack(workspace, batch), right.rows, op.below + 1 + op.above
    solution, swaps = lapack.matrix(n, right.columns), lapack.integers(n)
    is_tridiagonal = op.below == op.above == 1
    room = lapack.matrix(n, count).T if is_tridiagonal else lapack.matrix(op.below + count, n)

    def solve(bands: Matrix, b: Matrix, x: Matrix, status: Matrix) -> None:
        room.block(0 if is_tridiagonal else op.below, 0, count, n).assign(bands)
        solution.assign(b)
        if is_tridiagonal:
            diagonals = (room.block(i, j, 1, n).data for i, j in ((2, 0), (1, 0), (0, 1)))
            status[0] = lapack.call("gtsv", n, b.columns, *diagonals, solution)
        else:
            status[0] = lapack.call("gbsv", n, op.below, op.above, b.columns, room, swaps, solution)
        x.assign(solution)

    batch.each_with_elements(solve)
