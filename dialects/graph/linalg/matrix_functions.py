"""Functions of whole matrices. Those that come from a decomposition have rules that hold at repeated values too."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from math import comb, factorial

import numpy as np

from ... import tensor as tsr
from ...core.elements import F64, I64, element_of, is_complex
from ...core.errors import BadMatrix
from ...core.lanes import Broadcasting
from ...core.operators import Composite, Cotangents
from ...core.value import Shape, Val
from ...tensor.complex_parts import conj
from ...tensor.linalg import spectral
from ...tensor.linalg.matrices import (
    adjoint,
    as_column,
    as_row,
    epsilon,
    identity_like,
    matrices,
    numbering,
    on_diagonal,
    per_matrix,
    product,
    require_success,
    size_of,
    square,
    transposed,
)
from ...tensor.linalg.spectral import outside
from ...tensor.linalg.triangular import solve_triangular
from ..elementary import SqrtOp
from .decompositions import SvdOp
from .systems import SolveOp

__all__ = ["ExpmOp", "LogmOp", "LstsqOp", "PinvOp", "PolarOp", "SqrtmOp", "SylvesterOp"]


def _svd(a: Val) -> list[Val]:
    return a.builder.apply(SvdOp.of(), [a])


def _inverted_svd(a: Val, rank: Val) -> tuple[Val, Val]:
    """Two factors of the pseudo-inverse."""
    u, s, vh = _svd(a)
    tsr.same_shape(rank.shape, a.shape[:-2], "found ranks of the shape {} for the batch {}")
    is_kept = tsr.iota(a.builder, s.shape[-1:]) < as_column(rank)
    return adjoint(vh) * as_row(tsr.select(is_kept, 1 / s, 0)).astype(a.dtype), adjoint(u)


class PinvOp(Composite):
    """The pseudo-inverse, from the largest `rank` singular values. The gradient takes the others for zeros."""

    name = "graph.pinv"

    def expand(self, a: Val, rank: Val) -> Val:
        return product(*_inverted_svd(a, rank))

    def shapes(self, a: Val, rank: Val) -> list[Shape]:
        return [transposed(a).shape]

    def vjp(self, g: Val, y: Val, a: Val, rank: Val) -> Cotangents:
        if isinstance(m := a.shape[-2], int) and isinstance(n := a.shape[-1], int) and m < n:  # for smaller products
            return transposed(_pinv_cotangent(transposed(g), transposed(y), transposed(a)))
        return _pinv_cotangent(g, y, a)


def _pinv_cotangent(g: Val, y: Val, a: Val) -> Val:
    """No product here is square in the rows of `a`."""
    g_h, y_h = transposed(g), adjoint(y)
    unreached = g_h - product(a, product(y, g_h))
    unseen = product(y, g_h)
    unseen -= product(unseen, product(y, a))
    return conj(product(unreached, product(y, y_h)) + product(y_h, unseen - product(conj(g), y_h)))


class LstsqOp(Composite):
    """`pinv(a, rank) @ b`, with less rounding: the shortest `x` that brings `a @ x` nearest to `b`."""

    name = "graph.lstsq"

    def expand(self, a: Val, rank: Val, b: Val) -> Val:
        left, right = _inverted_svd(a, rank)
        return product(left, product(right, matrices(b)))

    def shapes(self, a: Val, rank: Val, b: Val) -> list[Shape]:
        return [(*a.shape[:-2], a.shape[-1], b.shape[-1])]

    def vjp(self, g: Val, x: Val, a: Val, rank: Val, b: Val) -> Cotangents:
        g, inverse = conj(g), PinvOp.of()(a, rank)
        db = product(adjoint(inverse), g)
        unreached = product(b - product(a, x), adjoint(product(inverse, db)))
        unseen = product(product(adjoint(inverse), x), adjoint(g - product(adjoint(a), db)))
        return conj(unreached + unseen - product(db, adjoint(x))), None, conj(db)


class PolarOp(Broadcasting):
    """The nearest matrix with orthonormal rows or columns: `u @ vh` of `svd`."""

    name = "graph.polar"

    def expand(self, a: Val) -> Val:
        u, _, vh = _svd(a)
        return product(u, vh)

    def shapes(self, a: Val) -> list[Shape]:
        return [a.shape]

    def vjp(self, g: Val, y: Val, a: Val) -> Cotangents:
        (u, s, vh), g = _svd(a), conj(g)
        v, s = adjoint(vh), s.astype(a.dtype)
        along = product(adjoint(u), g, v)
        turns = along - adjoint(along)
        sums = as_row(s) + as_column(s)
        turns /= sums if is_complex(a.dtype) else tsr.select(on_diagonal(sums), 1, sums)
        left = product(u, turns) + outside(u, product(g, v) / as_row(s))
        return conj(product(left, vh) + product(u, adjoint(outside(v, product(adjoint(g), u) / as_row(s)))))


class ExpmOp(Broadcasting):
    """The exponential: Padé's approximation for a fraction of the matrix, squared back up (Higham, 2005)."""

    name = "graph.expm"

    def expand(self, a: Val) -> Val:
        a, real = square(a), element_of(a.dtype).real
        degree, reach = (13, 5.371920351148152) if real == F64 else (7, 3.925724783138660)
        length = size_of(a).sum(-2).max(-1)
        squarings = per_matrix(tsr.maximum(tsr.ceil(tsr.log2(length / reach)).astype(I64), 0))
        a *= tsr.pow_(2, -squarings.astype(real)).astype(a.dtype)
        powers = [identity_like(a), product(a, a)]
        powers += [fourth := product(powers[1], powers[1]), product(fourth, powers[1])]
        weights = [comb(degree, k) * factorial(2 * degree - k) / factorial(2 * degree) for k in range(degree + 1)]
        even, odd = _polynomial(powers, weights[::2]), product(a, _polynomial(powers, weights[1::2]))

        def squared(k: Val, x: Val) -> list[Val]:
            is_due = k < squarings
            factor = tsr.select(is_due, x, 0) if a.ndim > 2 else x  # a square that is dropped must not overflow
            return [tsr.select(is_due, product(factor, factor), x)]

        return a.builder.for_(0, squarings.max(), squared, [SolveOp.of()(even - odd, even + odd)])[0]


def _polynomial(powers: Sequence[Val], weights: Sequence[float]) -> Val:
    """Weights beyond the `powers` go to multiples of the last."""

    def combined(powers: Sequence[Val], weights: Sequence[float]) -> Val:
        return reduce(tsr.add, (power * weight for power, weight in zip(powers, weights)))

    low, rest = combined(powers, weights), weights[len(powers) :]
    return low + product(powers[-1], combined(powers[1:], rest)) if rest else low


def schur(a: Val) -> tuple[Val, Val]:
    t, z, status = a.builder.apply(spectral.SchurOp.of(), [square(a)])
    require_success(status, "the matrix is not finite, or its Schur form was not found")
    return t, z


class SylvesterOp(Composite):
    """The `x` for which `a @ x + x @ b` is `c`."""

    name = "graph.sylvester"

    def expand(self, a: Val, b: Val, c: Val) -> Val:
        (s, u), (t, v) = schur(a), schur(b)
        return product(u, spectral.SchurSylvesterOp.of()(s, t, product(adjoint(u), matrices(c), v)), adjoint(v))

    def shapes(self, a: Val, b: Val, c: Val) -> list[Shape]:
        return [c.shape]

    def vjp(self, g: Val, x: Val, a: Val, b: Val, c: Val) -> Cotangents:
        dc = transposed(self(b, a, transposed(g)))
        return product(-dc, transposed(x)), product(transposed(x), -dc), dc


class SqrtmOp(Broadcasting):
    """The principal square root. That of a real matrix must be real."""

    name = "graph.sqrtm"

    def expand(self, a: Val) -> Val:
        t, z = schur(square(a).astype(tsr.complex_dtype(a.dtype)))
        root = product(z, _root_of_triangle(t), adjoint(z))
        if is_complex(a.dtype):
            return root
        allowed = size_of(root).sum(-1).max(-1) * (8 * epsilon(a) ** 0.5)  # the root of a rounding below zero
        message = "the square root is not real; give the matrix a complex type"
        tsr.require(
            ~(tsr.abs_(tsr.imag(root)).astype(allowed.dtype) > per_matrix(allowed)).max(), message, error=BadMatrix
        )
        return tsr.real(root).astype(a.dtype)

    def shapes(self, a: Val) -> list[Shape]:
        return [square(a).shape]

    def vjp(self, g: Val, y: Val, a: Val) -> Cotangents:
        return transposed(SylvesterOp.of()(y, y, transposed(g)))


def _root_of_triangle(t: Val) -> Val:
    """Each column is a triangular solution by those before it."""
    row, column = numbering(t)

    def step(k: Val, root: Val) -> list[Val]:
        given = tsr.narrow(t, -1, k, 1)
        last = SqrtOp.of()(tsr.narrow(given, -2, k, 1))
        shifted = tsr.select(on_diagonal(root), root + last, root)
        shifted = tsr.select(on_diagonal(root) & tsr.eq(shifted, 0), epsilon(t) ** 2, shifted)  # 0 / 0 is to be 0
        above = solve_triangular(shifted, tsr.select(row < k, given, 0), lower=False)
        return [tsr.select(tsr.eq(column, k), tsr.select(tsr.eq(row, k), last, above), root)]

    return t.builder.for_(0, t.shape[-1], step, [tsr.zeros_like(t)])[0]


class LogmOp(Broadcasting):
    """The principal logarithm: roots bring the matrix near the identity, where a quadrature gives it."""

    name = "graph.logm"
    REACH, NODES, MOST_ROOTS = 0.25, 7, 64

    def expand(self, a: Val) -> Val:
        a, one = square(a), identity_like(square(a))

        def is_far(x: Val) -> Val:
            return per_matrix(size_of(x - one).sum(-2).max(-1) > self.REACH)

        def root(x: Val, count: Val) -> list[Val]:
            tsr.require(count.max() < self.MOST_ROOTS, "the matrix is singular", error=BadMatrix)
            return [tsr.select(is_far(x), SqrtmOp.of()(x), x), count + is_far(x).astype(I64)]

        none = per_matrix(a.builder.full(a.shape[:-2], 0, I64))
        near, count = a.builder.while_(lambda x, _: is_far(x).max(), root, [a, none])
        nodes, weights = (
            a.builder.constant(x.reshape(-1, *[1] * a.ndim), a.dtype)
            for x in np.polynomial.legendre.leggauss(self.NODES)
        )
        terms = SolveOp.of()(one + (nodes + 1) / 2 * (near - one), near - one) * weights
        return terms.sum(0) * tsr.pow_(2, (count - 1).astype(element_of(a.dtype).real)).astype(a.dtype)
