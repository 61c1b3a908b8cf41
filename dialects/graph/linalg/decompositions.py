"""Matrices as products of simpler ones. The routines have the rules."""

from __future__ import annotations

from collections.abc import Sequence

from ... import tensor as tsr
from ...core.elements import is_complex
from ...core.lanes import Broadcasting
from ...core.settings import Flag, Text
from ...core.value import Val
from ...tensor.linalg import spectral, triangular
from ...tensor.linalg.matrices import adjoint, epsilon, matrices, numbering, require_success, shorter, square
from ...tensor.linalg.spectral import completed, repeated, singular_vectors, unsteady

__all__ = ["CholeskyOp", "EigOp", "EighOp", "LuOp", "QrOp", "SvdOp"]


class CholeskyOp(Broadcasting):
    """The lower triangular `l` for which `l @ l.H` is `a`. Only the lower triangle is read, and gets a gradient."""

    name = "graph.cholesky"

    def expand(self, a: Val) -> Val:
        factor, status = a.builder.apply(triangular.CholeskyOp.of(), [square(a)])
        require_success(status, "the matrix is not positive definite")
        return factor


class LuOp(Broadcasting):
    """`l` and `u` in one matrix, the row that each step swaps in, and the `order` for which `a[order]` is `l @ u`."""

    name = "graph.lu"

    def expand(self, a: Val) -> Sequence[Val]:
        return a.builder.apply(triangular.LuOp.of(), [matrices(a)])


def _phases(vectors: Val, anchors: Val) -> Val:
    """A row of ones, whose derivatives turn each complex vector so that its anchor stays real, as LAPACK has it."""
    anchor = tsr.select(anchors, vectors * tsr.sign(tsr.real(vectors)).astype(vectors.dtype), 0).sum(-2, keepdims=True)
    anchor = tsr.select(tsr.real(anchor) > epsilon(vectors) ** 0.5, anchor, 1)
    return tsr.conj(anchor) / tsr.sqrt(tsr.squared_magnitude(anchor)).astype(vectors.dtype)


class EighOp(Broadcasting):
    """The ascending eigenvalues of a Hermitian matrix, and its eigenvectors as columns. One triangle is read."""

    name = "graph.eigh"
    lower = Flag(True)
    driver = Text("evd", ("evd", "evr"))

    def expand(self, a: Val) -> Sequence[Val]:
        w, v, status = a.builder.apply(spectral.EighOp.of(lower=self.lower, driver=self.driver), [square(a)])
        require_success(status, "the eigenvalues did not converge")
        if is_complex(a.dtype):
            v *= _phases(v, tsr.eq(numbering(v)[0], 0 if self.lower else v.shape[-1] - 1))
        return w, unsteady(v, repeated(w))


class EigOp(Broadcasting):
    """The eigenvalues of a matrix, and eigenvectors of length 1 as columns. Both are complex."""

    name = "graph.eig"

    def expand(self, a: Val) -> Sequence[Val]:
        w, v, status = a.builder.apply(spectral.EigOp.of(), [square(a)])
        require_success(status, "the matrix is not finite, or its eigenvalues did not converge")
        size = tsr.select(tsr.eq(tsr.imag(v), 0), tsr.abs_(tsr.real(v)), 0)
        return w, unsteady(v * _phases(v, tsr.eq(size, size.max(-2, keepdims=True))), repeated(w))


class SvdOp(Broadcasting):
    """`u`, descending `s` and `vh` for which `u * s @ vh` is `a`. With `full`, both factors are square."""

    name = "graph.svd"
    full = Flag(False)

    def expand(self, a: Val) -> Sequence[Val]:
        u, s, vh, status = a.builder.apply(spectral.SvdOp.of(full=self.full), [matrices(a)])
        require_success(status, "the matrix is not finite, or its singular values did not converge")
        both = [u, adjoint(vh)]
        if is_complex(a.dtype):
            k, is_wide = s.shape[-1], a.builder.scalar(a.shape[-2]) < a.shape[-1]
            left, right = (tsr.narrow(_phases(x, tsr.eq(numbering(x)[0], 0)), -1, 0, k) for x in both)
            phases = tsr.select(is_wide, left, right)
            ones = (a.builder.full((*phases.shape[:-1], x.shape[-1] - k), 1, a.dtype) for x in both)
            both = [x * tsr.concatenate([phases, rest], -1) for x, rest in zip(both, ones)]
        u, v = (completed(singular_vectors(x, s), s.shape[-1]) for x in both)
        return u, s, adjoint(v)


class QrOp(Broadcasting):
    """Orthonormal columns `q` and an upper triangular `r` for which `q @ r` is `a`. With `full`, `q` is square."""

    name = "graph.qr"
    full = Flag(False)

    def expand(self, a: Val) -> Sequence[Val]:
        q, r = a.builder.apply(spectral.QrOp.of(full=self.full), [matrices(a)])
        k = shorter(*a.shape[-2:])
        zeros = a.builder.full(tsr.replaced(r.shape, r.ndim - 2, q.shape[-1] - k), 0, a.dtype)
        return completed(q, k), tsr.concatenate([r, zeros], -2)
