"""Linear algebra on batches of square matrices.

Each factorisation is a loop whose step updates the whole matrix under a mask, so its shapes never change and it
vectorises. No rule differentiates such a loop: each is a closed form in these same operators.
"""

from __future__ import annotations

from collections.abc import Sequence
from string import ascii_uppercase

from .. import tensor as tsr
from ..core.lanes import Broadcasting
from ..core.operators import Cotangents
from ..core.value import Shape, Val

__all__ = ["CholeskyOp", "DetOp", "InverseOp", "SlogdetOp", "SolveOp"]


def _square(a: Val) -> Val:
    tsr.require_kind("f", a)
    message = "expected square matrices, found the shape {}"
    tsr.require(a.ndim >= 2 and tsr.equal(*a.shape[-2:]), message, a.shape)
    return tsr.with_shape(a, tsr.same_shape(a.shape, _transposed(a).shape))


def _transposed(a: Val) -> Val:
    return tsr.move_axis(a, -1, -2)


def _product(a: Val, b: Val) -> Val:
    batch = ascii_uppercase[: a.ndim - 2]
    return tsr.contract(f"{batch}ik,{batch}kj->{batch}ij", a, b)


def _row(a: Val, k: Val) -> Val:
    return tsr.narrow(a, -2, k, 1)


def _column(a: Val, k: Val) -> Val:
    return tsr.narrow(a, -1, k, 1)


def _numbering(a: Val) -> tuple[Val, Val]:
    """The numbers of the rows as a column, and those of the columns as a row."""
    return tsr.iota(a.builder, [a.shape[-2], 1], 0), tsr.iota(a.builder, [1, a.shape[-1]], 1)


def _diagonal(a: Val) -> Val:
    return tsr.view(a, a.shape[:-1], lambda *i: (*i, i[-1]))


def _per_matrix(values: Val) -> Val:
    return tsr.expand_dims(values, [-2, -1])


def _eliminate(a: Val) -> tuple[Val, Val]:
    """Gaussian elimination with partial pivoting. Gives the upper triangle, above junk, and the permutation's sign."""
    b, n, (rows, _) = a.builder, a.shape[-2], _numbering(a)

    def step(k: Val, a: Val, sign: Val) -> Sequence[Val]:
        size = tsr.select(rows >= k, tsr.abs_(_column(a, k)), -1)
        is_greatest = tsr.eq(size, size.max(-2, keepdims=True)) | tsr.ne(size, size)
        chosen = tsr.select(is_greatest, rows, n).min(-2, keepdims=True)
        pivot_row = tsr.select(tsr.eq(rows, chosen), a, 0).sum(-2, keepdims=True)
        a = tsr.select(tsr.eq(rows, k), pivot_row, tsr.select(tsr.eq(rows, chosen), _row(a, k), a))
        pivot = _column(pivot_row, k)
        factors = _column(a, k) / tsr.select(tsr.eq(pivot, 0), 1, pivot)
        return tsr.select(rows > k, a - factors * pivot_row, a), tsr.select(tsr.eq(chosen, k), sign, -sign)

    upper, sign = b.for_(0, n, step, [a, b.full([*a.shape[:-2], 1, 1], 1, a.dtype)])
    return upper, sign.sum([-2, -1])


def _substitute_back(upper: Val, x: Val) -> Val:
    n, (rows, _) = x.shape[-2], _numbering(x)

    def step(i: Val, x: Val) -> Sequence[Val]:
        k = n - 1 - i
        solved = _row(x, k) / _row(_column(upper, k), k)
        return [tsr.select(rows < k, x - _column(upper, k) * solved, tsr.select(tsr.eq(rows, k), solved, x))]

    return x.builder.for_(0, n, step, [x])[0]


def _signs_product(x: Val) -> Val:
    """The product of the signs along the last axis: 0 with any zero, and NaN with any NaN."""
    is_odd = tsr.ne(tsr.fmod((x < 0).astype(x.dtype).sum(-1), 2), 0)
    size = tsr.minimum(tsr.abs_(tsr.sign(x)).min(-1), 1)
    return tsr.select(is_odd, 0 - size, size)


class SolveOp(Broadcasting):
    """The matrices `x` for which `a @ x` is `b`. The batches broadcast. A singular matrix is an error."""

    name = "graph.solve"

    @staticmethod
    def batched(a: Val, b: Val) -> list[Val]:
        a, message = _square(a), "cannot solve for the shapes {} and {}"
        tsr.require(b.ndim >= 2 and tsr.equal(a.shape[-1], b.shape[-2]), message, a.shape, b.shape)
        batch = tsr.broadcast_shape(a.shape[:-2], b.shape[:-2])
        return [tsr.broadcast_to(x, (*batch, a.shape[-1], x.shape[-1])) for x in (a, b)]

    def expand(self, a: Val, b: Val) -> Val:
        a, b = self.batched(a, b)
        both, n = _eliminate(tsr.concatenate([a, b], -1))[0], a.shape[-1]
        tsr.require(tsr.ne(_diagonal(both), 0).min(), "the matrix is singular")
        return _substitute_back(tsr.narrow(both, -1, 0, n), tsr.narrow(both, -1, n, b.shape[-1]))

    def shapes(self, a: Val, b: Val) -> list[Shape]:
        return [self.batched(a, b)[1].shape]

    def vjp(self, g: Val, y: Val, a: Val, b: Val) -> Cotangents:
        db = self(_transposed(a), g)
        return tsr.collapse(-_product(db, _transposed(y)), a.shape), tsr.collapse(db, b.shape)


class InverseOp(Broadcasting):
    """The inverse of each matrix. A singular matrix is an error."""

    name = "graph.inv"

    def expand(self, a: Val) -> Val:
        a = _square(a)
        return SolveOp.of()(a, tsr.eq(*_numbering(a)).astype(a.dtype))

    def shapes(self, a: Val) -> list[Shape]:
        return [_square(a).shape]

    def vjp(self, g: Val, y: Val, a: Val) -> Cotangents:
        return -_product(_transposed(y), _product(g, _transposed(y)))


class DetOp(Broadcasting):
    """The determinant of each matrix. Its gradient at a singular matrix is an error."""

    name = "graph.det"

    def expand(self, a: Val) -> Val:
        upper, sign = _eliminate(_square(a))
        pivots = _diagonal(upper)
        return a.builder.for_(0, a.shape[-1], lambda k, det: [det * tsr.pick(pivots, -1, k)], [sign])[0]

    def shapes(self, a: Val) -> list[Shape]:
        return [a.shape[:-2]]

    def vjp(self, g: Val, y: Val, a: Val) -> Cotangents:
        return _per_matrix(g * y) * _transposed(InverseOp.of()(a))


class SlogdetOp(Broadcasting):
    """The sign of each determinant, and the logarithm of its absolute value."""

    name = "graph.slogdet"

    def expand(self, a: Val) -> Sequence[Val]:
        upper, sign = _eliminate(_square(a))
        pivots = _diagonal(upper)
        return sign * _signs_product(pivots), tsr.log(tsr.abs_(pivots)).sum(-1)

    def shapes(self, a: Val) -> list[Shape]:
        return [a.shape[:-2]] * 2

    def vjp(self, g: Sequence[Val], y: Sequence[Val], a: Val) -> Cotangents:
        return _per_matrix(g[1]) * _transposed(InverseOp.of()(a))


class CholeskyOp(Broadcasting):
    """The lower triangular `l` for which `l @ l.T` is `a`. Only the lower triangle is read, and gets a gradient."""

    name = "graph.cholesky"

    def expand(self, a: Val) -> Val:
        a = _square(a)
        rows, columns = _numbering(a)

        def step(k: Val, a: Val) -> Sequence[Val]:
            pivot = _row(_column(a, k), k)
            tsr.require(~(pivot <= 0).max(), "the matrix is not positive definite")
            column = tsr.select(rows >= k, _column(a, k) / tsr.sqrt(pivot), 0)
            return [tsr.select(columns > k, a - column * _transposed(column), tsr.select(columns < k, a, column))]

        return a.builder.for_(0, a.shape[-1], step, [a])[0]

    def shapes(self, a: Val) -> list[Shape]:
        return [_square(a).shape]

    def vjp(self, g: Val, y: Val, a: Val) -> Cotangents:
        (rows, columns), upper, solve = _numbering(y), _transposed(y), SolveOp.of()

        def lower_half(x: Val) -> Val:
            return tsr.select(rows > columns, x, tsr.select(rows < columns, 0, x / 2))

        s = solve(upper, _transposed(solve(upper, lower_half(_product(upper, g)))))
        return lower_half(s + _transposed(s))
