"""Triangular factors, and the systems that they solve.

Each `plain` form is a loop whose step updates the whole matrix under a mask, so that its shapes never change.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ... import tensor as tsr
from ...core.access import AnyShape
from ...core.elements import I64
from ...core.lanes import Batch, Lanes
from ...core.operators import Cotangents
from ...core.settings import Flag, Int
from ...core.types import Array
from ...core.value import Extent, Shape, Val
from ..complex_parts import conj
from .matrices import (
    adjoint,
    columns,
    folded,
    hermitian_from_lower,
    numbering,
    on_diagonal,
    per_matrix,
    product,
    require_success,
    rows,
    rows_in_order,
    rows_put_back,
    shorter,
    transposed,
    triangle,
)
from .routine import STATUS, Holds, MatrixRoutine, Part, lapack


def _row(a: Val, k: Val) -> Val:
    return tsr.narrow(a, -2, k, 1)


def _column(a: Val, k: Val) -> Val:
    return tsr.narrow(a, -1, k, 1)


class CholeskyOp(MatrixRoutine):
    """The lower triangular `l` for which `l @ l.H` is `a`, from the lower triangle of `a`; and a status."""

    name = "tsr.cholesky"
    squares = 1

    def parts(self, a: AnyShape) -> Sequence[Part]:
        return Part(Holds.SAME, a), STATUS

    def compute(self, a: Array) -> tuple[Array, int]:
        return lapack("potrf", a, lower=True)

    def plain(self, a: Val) -> tuple[Val, Val]:
        row, column = numbering(a)

        def step(k: Val, a: Val, failed: Val) -> Sequence[Val]:
            pivot = _row(_column(a, k), k)
            new = tsr.select(row >= k, _column(a, k) / tsr.sqrt(pivot), 0)
            a = tsr.select(column > k, a - new * transposed(new), tsr.select(column < k, a, new))
            return a, failed + (pivot <= 0).astype(I64).sum([-2, -1])

        factor, failed = a.builder.for_(0, a.shape[-1], step, [a, a.builder.full(a.shape[:-2], 0, I64)])
        return factor, failed

    def vjp(self, g: Sequence[Val], y: Sequence[Val], a: Val) -> Cotangents:
        upper = adjoint(y[0])
        half = solve_triangular(upper, hermitian_from_lower(product(upper, triangle(conj(g[0]), True))), lower=False)
        return conj(folded(solve_triangular(upper, adjoint(half), lower=False) / 2, lower=True))


class LuOp(MatrixRoutine):
    """`l` and `u` in one matrix, the row that each step swaps in, and the `order` for which `a[order]` is `l @ u`."""

    name = "tsr.lu"

    def parts(self, a: AnyShape) -> Sequence[Part]:
        return Part(Holds.SAME, a), Part(Holds.INTEGER, (shorter(*a),)), Part(Holds.INTEGER, a[:1])

    def compute(self, a: Array) -> tuple[Array, Array, Array]:
        (factors, swaps, _), order = lapack("getrf", a), np.arange(len(a))
        for i, j in enumerate(swaps):
            order[[i, j]] = order[[j, i]]
        return factors, swaps, order

    def plain(self, a: Val) -> tuple[Val, Val, Val]:
        (*batch, m, n), (row, column) = a.shape, numbering(a)

        def step(k: Val, a: Val, swaps: Val, order: Val) -> Sequence[Val]:
            size = tsr.select(row >= k, tsr.abs_(_column(a, k)), -1)
            is_greatest = tsr.eq(size, size.max(-2, keepdims=True)) | tsr.ne(size, size)
            chosen = tsr.select(is_greatest, row, m).min(-2, keepdims=True)

            def swapped(x: Val) -> Val:
                best = tsr.select(tsr.eq(row, chosen), x, 0).sum(-2, keepdims=True)
                return tsr.select(tsr.eq(row, k), best, tsr.select(tsr.eq(row, chosen), _row(x, k), x))

            a = swapped(a)
            pivot = _row(_column(a, k), k)
            factors = _column(a, k) / tsr.select(tsr.eq(pivot, 0), 1, pivot)
            below = tsr.select(column > k, a - factors * _row(a, k), tsr.select(column < k, a, factors))
            return tsr.select(row > k, below, a), tsr.select(tsr.eq(row, k), chosen, swaps), swapped(order)

        numbers = tsr.broadcast(row, (*batch, m, 1))
        factors, swaps, order = a.builder.for_(0, shorter(m, n), step, [a, numbers, numbers])
        return factors, tsr.pick(rows(swaps, 0, shorter(m, n)), -1, 0), tsr.pick(order, -1, 0)

    def vjp(self, g: Sequence[Val], y: Sequence[Val], a: Val) -> Cotangents:
        """The leading square is factored by itself. What lies beside or below it is a triangular solution."""
        (m, n), k = a.shape[-2:], shorter(*a.shape[-2:])

        def blocks(x: Val) -> list[Val]:
            return [columns(rows(x, *i), *j) for i in ((0, k), (k, m)) for j in ((0, k), (k, n))]

        (corner, beside, below, _), (g_corner, g_beside, g_below, nothing) = blocks(y[0]), blocks(g[0])

        def under_l(x: Val) -> Val:
            return solve_triangular(transposed(corner), x, lower=False, unit=True)

        def over_u(x: Val) -> Val:
            return transposed(solve_triangular(corner, transposed(x), lower=False))

        g_beside, g_below = under_l(g_beside), over_u(g_below)
        g_l = triangle(g_corner - product(g_beside, transposed(beside)), lower=True, strict=True)
        g_u = triangle(g_corner - product(transposed(below), g_below), lower=False)
        l_t, u_t = transposed(unit_lower(corner)), transposed(triangle(corner, lower=False))
        inner = triangle(product(l_t, g_l), lower=True, strict=True) + triangle(product(g_u, u_t), lower=False)
        halves = [over_u(under_l(inner)), g_beside], [g_below, nothing]
        return rows_put_back(tsr.concatenate([tsr.concatenate(half, -1) for half in halves], -2), y[2])


def unit_lower(factors: Val) -> Val:
    return tsr.select(on_diagonal(factors), 1, triangle(factors, lower=True))


class TriangularSolveOp(MatrixRoutine):
    """The `x` for which `a @ x` is `b`. It reads one triangle of `a`, and with `unit` takes ones for its diagonal."""

    name, squares = "tsr.triangular_solve", 1
    lower, unit = Flag(False), Flag(False)

    def require_fit(self, a: Shape, b: Shape) -> None:
        super().require_fit(a, b)
        tsr.require(tsr.equal(a[1], b[0]), "cannot solve for the shapes {} and {}", a, b)

    def parts(self, a: AnyShape, b: AnyShape) -> Sequence[Part]:
        return [Part(Holds.SAME, b)]

    def compute(self, a: Array, b: Array) -> Array:
        from scipy.linalg import get_blas_funcs

        return get_blas_funcs("trsm", (a, b))(1, a, b, lower=self.lower, diag=self.unit)  # pyright: ignore

    def plain(self, a: Val, b: Val) -> Val:
        n, (row, _) = b.shape[-2], numbering(b)

        def step(i: Val, x: Val) -> Sequence[Val]:
            k = i if self.lower else n - 1 - i
            solved = _row(x, k) if self.unit else _row(x, k) / _row(_column(a, k), k)
            is_left = row > k if self.lower else row < k
            return [tsr.select(is_left, x - _column(a, k) * solved, tsr.select(tsr.eq(row, k), solved, x))]

        return b.builder.for_(0, n, step, [b])[0]

    def batch(self, size: Extent, *operands: Lanes) -> Batch:
        a, b = operands
        if a.batched or self.pairs != "none":
            return super().batch(size, a, b)
        return as_more_columns(lambda b: self(a.value, b), b.value, 1)

    def vjp(self, g: Val, y: Val, a: Val, b: Val) -> Cotangents:
        db = solve_triangular(transposed(a), g, not self.lower, self.unit)
        return triangle(product(-db, transposed(y)), self.lower, self.unit), db


def solve_triangular(a: Val, b: Val, lower: bool, unit: bool = False) -> Val:
    return TriangularSolveOp.of(lower=lower, unit=unit)(a, b)


def solve_factored(factors: Val, order: Val, b: Val, transpose: bool = False) -> Val:
    """The `x` for which `a @ x`, or `a.T @ x`, is `b`, given what `LuOp` makes of `a`."""
    if transpose:
        half = solve_triangular(transposed(factors), b, lower=True)
        return rows_put_back(solve_triangular(transposed(factors), half, lower=False, unit=True), order)
    half = solve_triangular(factors, rows_in_order(b, order), lower=True, unit=True)
    return solve_triangular(factors, half, lower=False)


def as_more_columns(solve: Callable[[Val], Val], b: Val, count: int) -> Val:
    """Solves once for the first `count` axes of `b`, which all meet the same matrices."""
    if not count:
        return solve(b)
    moved = tsr.transpose(b, [*range(count, b.ndim - 1), *range(count), b.ndim - 1])
    kept = moved.shape[: -count - 1]
    x = tsr.reshape(solve(tsr.reshape(moved, (*kept, tsr.product(moved.shape[len(kept) :])))), moved.shape)
    return tsr.transpose(x, [*range(len(kept), b.ndim - 1), *range(len(kept)), b.ndim - 1])


class BandedSolveOp(MatrixRoutine):
    """The `x` for which `a @ x` is `b`, where `a[i, j]` is `bands[above + i - j, j]`; and a status."""

    name = "tsr.banded_solve"
    below, above = Int(), Int()

    def require_fit(self, bands: Shape, b: Shape) -> None:
        tsr.require(min(self.below, self.above) >= 0, "the numbers of diagonals cannot be negative")
        count = self.below + 1 + self.above
        tsr.require(tsr.equal(bands[0], count), "expected {} diagonals, found {}", count, bands[0])
        tsr.require(tsr.equal(bands[1], b[0]), "cannot solve for the shapes {} and {}", bands, b)

    def parts(self, bands: AnyShape, b: AnyShape) -> Sequence[Part]:
        return Part(Holds.SAME, b), STATUS

    def compute(self, bands: Array, b: Array) -> tuple[Array, int]:
        from scipy.linalg import get_lapack_funcs

        roomy = np.pad(bands, [(self.below, 0), (0, 0)])
        return get_lapack_funcs("gbsv", (bands, b))(self.below, self.above, roomy, b)[2:]  # pyright: ignore

    def vjp(self, g: Sequence[Val], y: Sequence[Val], bands: Val, b: Val) -> Cotangents:
        last, batch = self.below + self.above, [0] * (b.ndim - 2)
        wide = tsr.pad(bands, [*batch, 0, self.below], [*batch, 0, self.above])
        mirrored = tsr.view(wide, bands.shape, lambda *i: (*i[:-2], last - i[-2], i[-1] + i[-2]))
        db = solve_banded(mirrored, g[0], self.above, self.below)
        tall = tsr.pad(db, [*batch, self.above, 0], [*batch, self.below, 0])
        shifted = tsr.view(tall, (*bands.shape, b.shape[-1]), lambda *i: (*i[:-3], i[-3] + i[-2], i[-1]))
        return -(shifted * tsr.expand_dims(y[0], [-3])).sum(-1), db


def solve_banded(bands: Val, b: Val, below: int, above: int) -> Val:
    x, status = b.builder.apply(BandedSolveOp.of(below=below, above=above), [bands, b])
    require_success(status, "the matrix is singular")
    return x


def adjugate_of_upper(u: Val) -> Val:
    """Column by column, without a division, so that it holds for a matrix of any rank."""
    row, column = numbering(u)

    def step(k: Val, adjugate: Val, det: Val) -> Sequence[Val]:
        pivot = _row(_column(u, k), k)
        new = tsr.select(tsr.eq(row, k), det, -product(adjugate, tsr.select(row < k, _column(u, k), 0)))
        return tsr.select(tsr.eq(column, k), new, adjugate * pivot), det * pivot

    one = per_matrix(u.builder.full(u.shape[:-2], 1, u.dtype))
    return u.builder.for_(0, u.shape[-1], step, [tsr.zeros_like(u), one])[0]
