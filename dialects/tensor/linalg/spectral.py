"""Eigenvalues, singular values and orthogonal factors.

Vectors whose values are repeated can turn freely among themselves, so they have no derivative. The rules here leave
such pairs out, and `unsteady` then makes the gradient NaN if, and only if, one of those vectors is used.

The rules are written for conjugated cotangents, for which they read as they do in the real case.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import nan

import numpy as np

from ... import tensor as tsr
from ...core.access import AnyShape
from ...core.elements import BOOL, is_complex
from ...core.operators import Cotangents
from ...core.settings import Flag, Text
from ...core.types import Array
from ...core.value import Extent, Shape, Val
from ..complex_parts import conj, real
from .matrices import (
    adjoint,
    as_column,
    as_row,
    columns,
    diagonal,
    epsilon,
    folded,
    hermitian_from_lower,
    on_diagonal,
    product,
    shorter,
    size_of,
    transposed,
    triangle,
)
from .routine import STATUS, Holds, MatrixRoutine, Part, lapack
from .triangular import LuOp, solve_factored, solve_triangular

ROUNDINGS = 8
"""Values count as equal within so many roundings of the largest, times the square root of their number."""


class UnsteadyOp(tsr.Identity):
    """Its operand, with the slope NaN."""

    name, linear, has_no_slope = "tsr.unsteady", False, True

    def vjp(self, g: Val, y: Val, x: Val, *numbers: Val) -> Cotangents:
        return g * nan


def unsteady(vectors: Val, marked: Val) -> Val:
    """The columns as they are, but those that are marked have no derivative."""
    return tsr.select(as_row(marked), UnsteadyOp.of()(vectors), vectors)


def _noise(values: Val) -> Val:
    largest = size_of(values).max(-1, keepdims=True)
    return largest * (tsr.sqrt(values.builder.scalar(values.shape[-1], largest.dtype)) * (ROUNDINGS * epsilon(values)))


def _gaps(values: Val) -> tuple[Val, Val]:
    """`values[j] - values[i]`, and where that is only rounding."""
    gaps = as_row(values) - as_column(values)
    return gaps, size_of(gaps) <= as_row(_noise(values))


def repeated(values: Val) -> Val:
    gaps, is_close = _gaps(values)
    return (is_close & ~on_diagonal(gaps)).max(-1)


def _over(x: Val, divisor: Val, left_out: Val) -> Val:
    """By a product, so that the NaN of an unsteady vector's cotangent is not left out too."""
    return x * tsr.select(left_out, 0, 1 / divisor).astype(x.dtype)


def _scaled(vectors: Val, factors: Val) -> Val:
    return vectors * as_row(factors).astype(vectors.dtype)


def _skew(a: Val) -> Val:
    return a - adjoint(a)


def _with_diagonal(a: Val, values: Val) -> Val:
    return tsr.select(on_diagonal(a), as_row(values).astype(a.dtype), a)


def _is_zero(g: Val) -> bool:
    return tsr.is_filled_with(g, 0)


def _refused(a: Array, op: MatrixRoutine) -> tuple[int, ...] | None:
    """LAPACK may loop for ever on what is not finite."""
    return None if np.isfinite(a).all() else (1,) * len(op.parts(a.shape))


class EighOp(MatrixRoutine):
    """The ascending eigenvalues and the eigenvectors of a Hermitian matrix, from one triangle; and a status."""

    name = "tsr.eigh"
    lower = Flag(True)
    driver = Text("evd", ("evd", "evr"))
    """LAPACK's method, on which the vectors' signs depend. NumPy takes the first, and SciPy the second."""
    squares = 1

    def parts(self, a: AnyShape) -> Sequence[Part]:
        return Part(Holds.REAL, a[:1]), Part(Holds.SAME, a), STATUS

    def compute(self, a: Array) -> tuple[Array, Array, int]:
        values, vectors, *_, status = lapack(("he" if is_complex(a.dtype) else "sy") + self.driver, a, lower=self.lower)
        return values, vectors, status

    def vjp(self, g: Sequence[Val], y: Sequence[Val], a: Val) -> Cotangents:
        w, v, _ = self.whole(y, a)
        v = unsteady(v, repeated(w))
        if _is_zero(g[1]):
            return conj(folded(product(_scaled(v, g[0]), adjoint(v)), self.lower))
        turns = _over(_skew(product(adjoint(v), conj(g[1]))) / 2, *_gaps(w))
        return conj(folded(product(v, _with_diagonal(turns, g[0]), adjoint(v)), self.lower))


class EigOp(MatrixRoutine):
    """The complex eigenvalues, eigenvectors of length 1, and a status."""

    name = "tsr.eig"
    squares = 1

    def parts(self, a: AnyShape) -> Sequence[Part]:
        return Part(Holds.COMPLEX, a[:1]), Part(Holds.COMPLEX, a), STATUS

    def compute(self, a: Array) -> tuple[Array | int, ...]:
        from scipy.linalg import eig

        return _refused(a, self) or (*eig(a), 0)  # pyright: ignore[reportReturnType]

    def vjp(self, g: Sequence[Val], y: Sequence[Val], a: Val) -> Cotangents:
        w, v, _ = self.whole(y, a)
        v = unsteady(v, repeated(w))
        if _is_zero(g[1]):
            right = transposed(_scaled(v, g[0]))
        else:
            along = product(transposed(v), g[1])
            turns = along - _scaled(product(transposed(v), conj(v)), real(diagonal(along)))
            right = product(_with_diagonal(_over(turns, *_gaps(w)), g[0]), transposed(v))
        factors, _, order = a.builder.apply(LuOp.of(), [v])
        da = solve_factored(factors, order, right, transpose=True)
        return da if is_complex(a.dtype) else real(da)


def _leading(vectors: Val, g: Val, k: Extent) -> tuple[Val, Val, Val]:
    """The first `k` columns, their conjugated cotangent, and that with the pull of the other columns."""
    m, first, g = vectors.shape[-1], columns(vectors, 0, k), conj(g)
    own = columns(g, 0, k)
    if m == k:
        return first, own, own
    return first, own, own - product(columns(vectors, k, m), product(adjoint(columns(g, k, m)), first))


def completed(vectors: Val, k: Extent) -> Val:
    """Marks the columns beyond the first `k`, which only complete a basis. A single real one has no freedom in that."""
    if (m := vectors.shape[-1]) == k:
        return vectors
    can_turn = vectors.builder.scalar(m - k) > (0 if is_complex(vectors.dtype) else 1)
    return unsteady(vectors, (tsr.iota(vectors.builder, [m]) >= k) & can_turn)


def outside(vectors: Val, x: Val) -> Val:
    """The part of `x` that the columns do not span."""
    m, k = vectors.shape[-2:]
    if m == k:
        return tsr.zeros_like(x)
    return tsr.select(x.builder.scalar(m) > k, x - product(vectors, product(adjoint(vectors), x)), 0)


class SvdOp(MatrixRoutine):
    """`u`, descending `s` and `vh` for which `u * s @ vh` is `a`, and a status. With `full` both factors are square."""

    name = "tsr.svd"
    full = Flag(False)

    def parts(self, a: AnyShape) -> Sequence[Part]:
        (m, n), k = a, shorter(*a)
        u, vh = ((m, m), (n, n)) if self.full else ((m, k), (k, n))
        return Part(Holds.SAME, u), Part(Holds.REAL, (k,)), Part(Holds.SAME, vh), STATUS

    def compute(self, a: Array) -> tuple[Array | int, ...]:
        return _refused(a, self) or lapack("gesdd", a, full_matrices=self.full)

    def vjp(self, g: Sequence[Val], y: Sequence[Val], a: Val) -> Cotangents:
        u, s, vh, _ = self.whole(y, a)
        u, v, k = *(singular_vectors(x, s) for x in (u, adjoint(vh))), s.shape[-1]
        if _is_zero(g[0]) and _is_zero(g[2]):
            return conj(product(_scaled(columns(u, 0, k), g[1]), adjoint(columns(v, 0, k))))
        (u, g_u, pull_u), (v, g_v, pull_v) = _leading(u, g[0], k), _leading(v, adjoint(g[2]), k)
        (gaps, is_close), is_null = _gaps(s), as_row(s <= _noise(s))
        left, right = _skew(product(adjoint(u), g_u)), _skew(product(adjoint(v), g_v))
        turns = _over((left + right) / 2, gaps, is_close) + _over(
            (left - right) / 2, as_row(s) + as_column(s), is_close & is_null
        )
        inner = turns + _with_diagonal(tsr.zeros_like(turns), g[1])
        da = product(product(u, inner) + _over(outside(u, pull_u), as_row(s), is_null), adjoint(v))
        if v.shape[-2] != k:
            da += product(u, adjoint(_over(outside(v, pull_v), as_row(s), is_null)))
        return conj(da)


def singular_vectors(vectors: Val, s: Val) -> Val:
    """Marks the unsteady columns among those that have a value. One for 0 is as free as any that complete the basis."""
    *batch, k = s.shape
    spare = s.builder.full((*batch, vectors.shape[-1] - k), False, BOOL)
    has_room = s.builder.scalar(vectors.shape[-2] + is_complex(vectors.dtype)) > k
    return unsteady(vectors, tsr.concatenate([repeated(s) | ((s <= _noise(s)) & has_room), spare], -1))


class QrOp(MatrixRoutine):
    """Orthonormal columns `q` and the upper triangular `r` for which `q @ r` is `a`. With `full`, `q` is completed."""

    name = "tsr.qr"
    full = Flag(False)

    def parts(self, a: AnyShape) -> Sequence[Part]:
        (m, n), k = a, shorter(*a)
        return Part(Holds.SAME, (m, m if self.full else k)), Part(Holds.SAME, (k, n))

    def compute(self, a: Array) -> tuple[Array, Array]:
        from scipy.linalg import qr

        q, r = qr(a, mode="full" if self.full else "economic", check_finite=False)  # pyright: ignore
        return np.asarray(q), r[: min(a.shape)]

    def vjp(self, g: Sequence[Val], y: Sequence[Val], a: Val) -> Cotangents:
        """The leading columns are factored by themselves, and `q.H` turns any others into the rest of `r`."""
        (q, r), k, n = self.whole(y, a), shorter(*a.shape[-2:]), a.shape[-1]
        (q, _, g_q), g_r = _leading(q, g[0], k), triangle(conj(g[1]), lower=False)
        corner, g_rest = columns(r, 0, k), columns(g_r, k, n)
        g_q += product(columns(a, k, n), adjoint(g_rest))
        inner = hermitian_from_lower(product(corner, adjoint(columns(g_r, 0, k))) - product(adjoint(g_q), q))
        leading = adjoint(solve_triangular(corner, adjoint(g_q + product(q, inner)), lower=False))
        return conj(tsr.concatenate([leading, product(q, g_rest)], -1))


class SchurOp(MatrixRoutine):
    """`t` and unitary `z` for which `z @ t @ z.H` is `a`, and a status. A real `t` may have blocks of 2 by 2."""

    name = "tsr.schur"
    squares = 1

    def parts(self, a: AnyShape) -> Sequence[Part]:
        return Part(Holds.SAME, a), Part(Holds.SAME, a), STATUS

    def compute(self, a: Array) -> tuple[Array | int, ...]:
        from scipy.linalg import schur

        return _refused(a, self) or (*schur(a), 0)


class SchurSylvesterOp(MatrixRoutine):
    """The `x` for which `a @ x + x @ b` is `c`, where `a` and `b` are in Schur's form."""

    name, squares = "tsr.schur_sylvester", 2

    def require_fit(self, a: Shape, b: Shape, c: Shape) -> None:
        super().require_fit(a, b)
        tsr.same_shape((a[0], b[0]), c, "expected a right side of the shape {}, found {}")

    def parts(self, a: AnyShape, b: AnyShape, c: AnyShape) -> Sequence[Part]:
        return [Part(Holds.SAME, c)]

    def compute(self, a: Array, b: Array, c: Array) -> Array:
        x, scale, _ = lapack("trsyl", a, b, c)
        return x / scale
