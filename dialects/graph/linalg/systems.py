"""Linear systems, inverses and determinants."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ... import tensor as tsr
from ...core.elements import I64, is_complex
from ...core.errors import BadMatrix
from ...core.lanes import Batch, Broadcasting, Lanes, any_batched
from ...core.operators import Composite, Cotangents
from ...core.settings import Flag, Int
from ...core.value import Extent, Shape, Val
from ...tensor.linalg import triangular
from ...tensor.linalg.matrices import (
    diagonal,
    identity_like,
    matrices,
    per_matrix,
    product,
    rows_put_back,
    square,
    transposed,
)
from ...tensor.linalg.triangular import adjugate_of_upper, as_more_columns, solve_factored, solve_triangular
from ..arithmetic import AbsOp

__all__ = [
    "BandedSolveOp",
    "CofactorsOp",
    "DetOp",
    "FactoredSolveOp",
    "InverseOp",
    "SlogdetOp",
    "SolveOp",
    "TriangularSolveOp",
]


def _solved_for(solve: Callable[..., Val], b: Val, a: Val, *more: Val) -> Val:
    """`solve(a, *more, b)`, with the batches broadcast. What is `more` has the batch of `a`."""
    message = "cannot solve for the shapes {} and {}"
    tsr.require(b.ndim >= 2 and tsr.equal(a.shape[-1], b.shape[-2]), message, a.shape, b.shape)
    extra = max(b.ndim - a.ndim, 0)
    batch = tsr.broadcast_shape(a.shape[:-2], b.shape[extra:-2])
    given = [tsr.broadcast_to(x, (*batch, *x.shape[a.ndim - 2 :])) for x in (a, *more)]
    b = tsr.with_shape(b, tsr.replaced(b.shape, b.ndim - 2, a.shape[-1]))
    b = tsr.broadcast_to(b, (*b.shape[:extra], *batch, *b.shape[-2:]))
    return as_more_columns(lambda b: solve(*given, b), b, extra)


def _lu(a: Val) -> list[Val]:
    return a.builder.apply(triangular.LuOp.of(), [square(a)])


def _is_regular(factors: Val) -> Val:
    return tsr.ne(diagonal(factors), 0).min()


def _sign(swaps: Val, like: Val) -> Val:
    count = tsr.ne(swaps, tsr.iota(swaps.builder, swaps.shape[-1:])).astype(I64).sum(-1)
    return (1 - 2 * (count & 1)).astype(like.dtype)


def _times_all(first: Val, others: Val) -> Val:
    return first.builder.for_(0, others.shape[-1], lambda k, so_far: [so_far * tsr.pick(others, -1, k)], [first])[0]


class TriangularSolveOp(Broadcasting):
    """As `solve`, from one triangle of `a`. With `unit` its diagonal counts as ones. A zero there is no error."""

    name = "graph.triangular_solve"
    lower, unit = Flag(False), Flag(False)

    def expand(self, a: Val, b: Val) -> Val:
        return _solved_for(triangular.TriangularSolveOp.of(lower=self.lower, unit=self.unit), b, square(a))


class BandedSolveOp(Broadcasting):
    """As `solve`, for the matrix whose element `i, j` is `bands[above + i - j, j]`."""

    name = "graph.banded_solve"
    below, above = Int(), Int()

    def expand(self, bands: Val, b: Val) -> Val:
        return _solved_for(
            lambda bands, b: triangular.solve_banded(bands, b, self.below, self.above), b, matrices(bands)
        )


class SolveOp(Broadcasting):
    """The matrices `x` for which `a @ x` is `b`. The batches broadcast. A singular matrix is an error."""

    name = "graph.solve"

    def expand(self, a: Val, b: Val) -> Val:
        factors, _, order = _lu(a)
        tsr.require(_is_regular(factors), "the matrix is singular", error=BadMatrix)
        return _solved_for(FactoredSolveOp.of(), b, square(a), factors, order)


class FactoredSolveOp(Composite):
    """As `solve`, for `a` or its transpose, given what `lu` makes of it. The gradient goes to `a`, by those factors."""

    name = "graph.factored_solve"
    transpose = Flag(False)

    def expand(self, a: Val, factors: Val, order: Val, b: Val) -> Val:
        tsr.require_kind("fc", a, matrices(factors), matrices(b))
        tsr.same_shape(a.shape, factors.shape)
        tsr.same_shape(order.shape, b.shape[:-1])
        return solve_factored(factors, order, b, self.transpose)

    def shapes(self, a: Val, factors: Val, order: Val, b: Val) -> list[Shape]:
        return [b.shape]

    def batch(self, size: Extent, *operands: Lanes) -> Batch:
        *given, b = operands
        if any_batched(*given):
            return self(*(x.stacked(size) for x in operands))
        return as_more_columns(lambda b: self(*(x.value for x in given), b), b.value, 1)

    def vjp(self, g: Val, y: Val, a: Val, factors: Val, order: Val, b: Val) -> Cotangents:
        db = self.of(transpose=not self.transpose)(a, factors, order, g)
        return product(y, transposed(-db)) if self.transpose else product(-db, transposed(y)), None, None, db


class InverseOp(Broadcasting):
    """The inverse of each matrix. A singular matrix is an error."""

    name = "graph.inv"

    def expand(self, a: Val) -> Val:
        return SolveOp.of()(a, identity_like(square(a)))

    def shapes(self, a: Val) -> list[Shape]:
        return [square(a).shape]

    def vjp(self, g: Val, y: Val, a: Val) -> Cotangents:
        return -product(transposed(y), g, transposed(y))


class DetOp(Broadcasting):
    """The determinant of each matrix."""

    name = "graph.det"

    def expand(self, a: Val) -> Val:
        factors, swaps, _ = _lu(a)
        return _times_all(_sign(swaps, a), diagonal(factors))

    def shapes(self, a: Val) -> list[Shape]:
        return [a.shape[:-2]]

    def vjp(self, g: Val, y: Val, a: Val) -> Cotangents:
        a = square(a)
        return per_matrix(g) * (_minors(a) if a.shape[-1] in (1, 2, 3) else CofactorsOp.of()(a))


def _minors(a: Val) -> Val:
    """The cofactors of the smallest matrices as polynomials, which have every derivative everywhere."""
    if a.shape[-1] == 1:
        return a.builder.full(a.shape, 1, a.dtype)
    if a.shape[-1] == 2:
        return tsr.flip(a, [-2, -1]) * a.builder.constant(np.array([[1, -1], [-1, 1]]), a.dtype)
    tiled = tsr.concatenate([tsr.concatenate([a, a], -1)] * 2, -2)

    def rolled(down: int, right: int) -> Val:
        return tsr.narrow(tsr.narrow(tiled, -2, down, 3), -1, right, 3)

    return rolled(1, 1) * rolled(2, 2) - rolled(1, 2) * rolled(2, 1)


class CofactorsOp(Broadcasting):
    """The gradient of `det`, also at a singular matrix. There its own gradient is an error."""

    name = "graph.cofactors"

    def expand(self, a: Val) -> Val:
        factors, swaps, order = _lu(a)

        def by_inverse() -> list[Val]:
            inverse = solve_factored(factors, order, identity_like(factors))
            return [per_matrix(DetOp.of()(a)) * transposed(inverse)]

        def by_products() -> list[Val]:
            solved = solve_triangular(transposed(factors), transposed(adjugate_of_upper(factors)), False, unit=True)
            return [per_matrix(_sign(swaps, a)) * rows_put_back(solved, order)]

        return tsr.with_shape(a.builder.if_(_is_regular(factors), by_inverse, by_products)[0], factors.shape)

    def shapes(self, a: Val) -> list[Shape]:
        return [square(a).shape]

    def vjp(self, g: Val, y: Val, a: Val) -> Cotangents:
        inverse = transposed(InverseOp.of()(a))
        return (g * y).sum([-2, -1], keepdims=True) * inverse - product(inverse, transposed(g), y)


class SlogdetOp(Broadcasting):
    """The sign of each determinant, and the logarithm of its absolute value."""

    name = "graph.slogdet"

    def expand(self, a: Val) -> Sequence[Val]:
        factors, swaps, _ = _lu(a)
        pivots = diagonal(factors)
        sizes = AbsOp.of()(pivots)
        signs = pivots / tsr.select(sizes > 0, sizes, 1).astype(a.dtype) if is_complex(a.dtype) else tsr.sign(pivots)
        return _times_all(_sign(swaps, a), signs) + 0, tsr.log(sizes).sum(-1)  # the sum clears the sign of a zero

    def shapes(self, a: Val) -> list[Shape]:
        return [a.shape[:-2]] * 2

    def vjp(self, g: Sequence[Val], y: Sequence[Val], a: Val) -> Cotangents:
        of_logarithm = tsr.complex_(g[1], tsr.imag(g[0] * y[0])) if is_complex(a.dtype) else g[1]
        return per_matrix(of_logarithm) * transposed(InverseOp.of()(a))
