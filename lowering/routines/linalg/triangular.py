"""Cholesky, LU and their solvers.

Small matrices take the loops here, which LLVM unrolls and inlines. So do all in an exported object, which then needs no
LAPACK. The innermost loops run along rows, so that they vectorise.
"""

from __future__ import annotations

from collections.abc import Callable

from ....dialects.tensor.affine import is_
from ....dialects.tensor.linalg.triangular import BandedSolveOp, CholeskyOp, LuOp, TriangularSolveOp
from ...code import I64, Code, Reg
from ...kernels.choices import Choices
from ...kernels.contraction import Scratch
from ...kernels.nest import Number, Strided, static
from .. import lower_routine
from .lapack import Lapack
from .matrices import Batch, Matrix

LARGEST_SMALL = 16
FEW_COLUMNS = 4


def _is_small(a: Matrix, choices: Choices) -> Reg:
    code = a.code
    if a.to_imaginary is not None or code.target.stands_alone:
        return code.reg(a.to_imaginary is None)
    return code.reg(code.min(a.rows, a.columns)) <= choices.count("inline_up_to", LARGEST_SMALL, 0)


def _cycles(a: Matrix, columns: Number) -> Number:
    return a.rows * (a.columns * columns // 2 + 20)


def _subtract(row: Matrix, factor: Reg, other: Matrix, start: Number, stop: Number) -> None:
    def step(j: Reg) -> None:
        row[0, j] = row.code.fma(-factor, other[0, j], row[0, j])

    row.code.for_(start, stop, 1, step)


def _row(a: Matrix, i: Number) -> Matrix:
    return a.block(i, 0, 1, a.columns)


def _swap(a: Matrix, i: Number, j: Number) -> None:
    def step(column: Reg) -> None:
        a[i, column], a[j, column] = a[j, column], a[i, column]

    a.code.for_(0, a.columns, 1, step)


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
    """While column `k` is in use, a copy of it lies in row `k`, above the diagonal."""
    code, n = a.code, a.rows

    def step(k: Reg, failures: Reg) -> Reg:
        pivot = factor[k, k]
        factor[k, k] = root = code.primitive("sqrt", pivot)

        def update(i: Reg) -> None:
            factor[i, k] = factor[k, i] = scaled = factor[i, k] / root
            _subtract(_row(factor, i), scaled, _row(factor, k), k + 1, i + 1)

        code.for_(k + 1, n, 1, update)
        return failures + code.cast(pivot <= 0, I64)

    factor.assign(a)
    (status[0],) = code.for_(0, n, 1, step, [0])
    factor.assign(factor, lambda i, j: i >= j)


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

    def step(k: Reg) -> None:
        def compare(i: Reg, best: Reg, greatest: Reg) -> tuple[Reg, Reg]:
            size = code.primitive("abs", factors[i, k])
            wins = (size > greatest) | size.ne(size)
            return code.select(wins, i, best), code.select(wins, size, greatest)

        def eliminate(i: Reg) -> None:
            factors[i, k] = factor = factors[i, k] / divisor
            _subtract(_row(factors, i), factor, _row(factors, k), k + 1, a.columns)

        swaps[k] = best = code.for_(k + 1, a.rows, 1, compare, [k, code.primitive("abs", factors[k, k])])[0]
        _swap(factors, k, best)
        pivot = factors[k, k]
        divisor = code.select(pivot.eq(0), 1, pivot)
        code.for_(k + 1, a.rows, 1, eliminate)

    factors.assign(a)
    code.for_(0, swaps.rows, 1, step)
    _replay(swaps, order)


def _replay(swaps: Matrix, order: Matrix) -> None:
    order.fill(lambda i, _: i)
    order.code.for_(0, swaps.rows, 1, lambda k: _swap(order, k, swaps[k]))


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

    def small(a: Matrix, b: Matrix, x: Matrix) -> None:
        is_narrow = isinstance(x.columns, int) and x.columns <= FEW_COLUMNS
        (_substitute_columns if is_narrow else _substitute_rows)(op, a, b, x)

    code.if_(is_small, lambda: batch.each(small, _cycles(first, right.columns)), lambda: batch.each(large))


def _in_order(op: TriangularSolveOp, a: Matrix, step: Callable[[Reg, Number, Number], object]) -> None:
    """`step(i, start, stop)` for each row, with the range of those that are solved before it."""
    n = a.rows
    a.code.for_(0, n, 1, lambda i: step(i, 0, i) if op.lower else step(n - 1 - i, n - i, n))


def _substitute_rows(op: TriangularSolveOp, a: Matrix, b: Matrix, x: Matrix) -> None:
    def step(i: Reg, start: Number, stop: Number) -> None:
        row, pivot = _row(x, i), a[i, i]
        a.code.for_(start, stop, 1, lambda k: _subtract(row, a[i, k], _row(x, k), 0, x.columns))
        if not op.unit:
            row.fill(lambda _, j: row[0, j] / pivot)

    x.assign(b)
    _in_order(op, a, step)


def _substitute_columns(op: TriangularSolveOp, a: Matrix, b: Matrix, x: Matrix) -> None:
    """With so few columns, the sums of a row stay in registers."""
    code, columns = a.code, range(static(x.columns))

    def step(i: Reg, start: Number, stop: Number) -> None:
        def subtract(k: Reg, *sums: Reg) -> list[Reg]:
            return [code.fma(-a[i, k], x[k, j], total) for j, total in enumerate(sums)]

        for j, total in enumerate(code.for_(start, stop, 1, subtract, [b[i, j] for j in columns])):
            x[i, j] = total if op.unit else total / a[i, i]

    _in_order(op, a, step)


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
