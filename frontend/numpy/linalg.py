"""`np.linalg` on traced values."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...dialects import graph
from ...dialects import tensor as tsr
from ...dialects.core.errors import BadMatrix
from ...dialects.core.operators import Operator
from ...dialects.tensor.linalg.matrices import epsilon, hermitian_from_lower, shorter, square
from ..tracing.trace import builder
from ..tracing.tracer import Tracer, apply, as_tracer, dispatch, implements, promote
from .common import floating, only
from .creation import arange, eye
from .indexing import take_along_axis
from .shapes import moveaxis
from .typing import ArrayLike, Tensor


class SlogdetResult(NamedTuple):
    sign: Tracer
    logabsdet: Tracer


class EigResult(NamedTuple):
    eigenvalues: Tracer
    eigenvectors: Tracer


class SVDResult(NamedTuple):
    U: Tensor
    S: Tensor
    Vh: Tensor


class QRResult(NamedTuple):
    Q: Tracer
    R: Tracer


def adjoint(a: Tensor) -> Tensor:
    return np.conj(a).mT


def from_lower(a: Tensor) -> Tracer:
    """The Hermitian matrix that has this lower triangle."""
    return Tracer(hermitian_from_lower(square(as_tracer(a).value)))


def for_columns(solve: Callable[[Tensor], Tensor], b: Tensor) -> Tensor:
    """Lets a solver for matrices take one vector too."""
    return solve(b[:, None])[..., 0] if b.ndim == 1 else solve(b)


def solved_by(op: Operator, a: ArrayLike, b: ArrayLike) -> Tensor:
    a, b = promote(a, b, to_float=True)
    return for_columns(lambda b: apply(op, a, b), b)


@implements(np.linalg.solve)
def solve(a: ArrayLike, b: ArrayLike) -> Tensor:
    return solved_by(graph.SolveOp.of(), a, b)


@implements(np.linalg.tensorsolve)
def tensorsolve(a: ArrayLike, b: ArrayLike, axes: Sequence[int] | None = None) -> Tensor:
    a, b = promote(a, b, to_float=True)
    moved = moveaxis(a, axes, range(-len(axes), 0)) if axes else a
    return solve(moved.reshape(b.size, -1), b.ravel()).reshape(moved.shape[b.ndim :])


@implements(np.linalg.inv)
def inv(a: ArrayLike) -> Tracer:
    return apply(graph.InverseOp.of(), floating(a))


@implements(np.linalg.det)
def det(a: ArrayLike) -> Tracer:
    return apply(graph.DetOp.of(), floating(a))


@implements(np.linalg.slogdet)
def slogdet(a: ArrayLike) -> SlogdetResult:
    return SlogdetResult(*apply(graph.SlogdetOp.of(), floating(a)))


@implements(np.linalg.cholesky)
def cholesky(a: ArrayLike, /, *, upper: bool = False) -> Tracer:
    a = floating(a)
    return apply(graph.CholeskyOp.of(), a.mT).mT if upper and a.ndim > 1 else apply(graph.CholeskyOp.of(), a)


@implements(np.linalg.eigh)
def eigh(a: ArrayLike, UPLO: str = "L") -> EigResult:
    tsr.require(UPLO.upper() in ("L", "U"), "UPLO must be 'L' or 'U', not {}", repr(UPLO))
    return EigResult(*apply(graph.EighOp.of(lower=UPLO.upper() == "L"), floating(a)))


@implements(np.linalg.eigvalsh)
def eigvalsh(a: ArrayLike, UPLO: str = "L") -> Tracer:
    return eigh(a, UPLO).eigenvalues


@implements(np.linalg.eig)
def eig(a: ArrayLike) -> EigResult:
    return EigResult(*apply(graph.EigOp.of(), floating(a)))


@implements(np.linalg.eigvals)
def eigvals(a: ArrayLike) -> Tracer:
    return eig(a).eigenvalues


@implements(np.linalg.svd)
def svd(
    a: ArrayLike, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> SVDResult | Tensor:
    if not hermitian:
        found = SVDResult(*apply(graph.SvdOp.of(full=bool(full_matrices and compute_uv)), floating(a)))
        return found if compute_uv else found.S
    w, v = eigh(a)
    order = np.argsort(abs(w), axis=-1)[..., ::-1]
    w, u = take_along_axis(w, order, -1), take_along_axis(v, order[..., None, :], -1)
    return SVDResult(u, abs(w), adjoint(np.where(w[..., None, :] < 0, -u, u))) if compute_uv else abs(w)


def _thin_svd(a: ArrayLike) -> SVDResult:
    return SVDResult(*apply(graph.SvdOp.of(), floating(a)))


@implements(np.linalg.svdvals)
def svdvals(x: ArrayLike, /) -> Tensor:
    return _thin_svd(x).S


@implements(np.linalg.qr)
def qr(a: ArrayLike, mode: str = "reduced") -> QRResult | Tracer:
    only("mode", mode, "reduced", "complete", "r")
    found = QRResult(*apply(graph.QrOp.of(full=mode == "complete"), floating(a)))
    return found.R if mode == "r" else found


def rounding(a: Tracer) -> Tensor:
    """The usual bound, relative to the largest singular value, on those that are only noise."""
    return epsilon(a.value) * (a.shape[-2] + a.shape[-1] - shorter(*a.shape[-2:]))


def rank_above(s: Tensor, relative: ArrayLike, absolute: ArrayLike = 0) -> Tensor:
    least = absolute + relative * np.max(s, axis=-1, initial=0)
    return np.sum(s > least[..., None], axis=-1)


def pseudo_solve(a: Tracer, rank: Tensor, b: Tracer | None = None, *, may_truncate: bool) -> Tracer:
    """`pinv(a) @ b`, from the largest `rank` singular values.

    The operators' rules hold if the others are noise. Where they are more, the gradient goes through the vectors.
    """
    u, s, vh = _thin_svd(a)

    def by_rule() -> Tracer:
        return apply(graph.PinvOp.of(), a, rank) if b is None else apply(graph.LstsqOp.of(), a, rank, b)

    def by_vectors() -> Tracer:
        is_kept = arange(s.shape[-1]) < rank[..., None]
        left, right = adjoint(np.where(is_kept[..., None], vh, 0)), adjoint(np.where(is_kept[..., None, :], u, 0))
        return as_tracer(left / np.where(is_kept, s, 1)[..., None, :] @ (right if b is None else right @ b))

    if not may_truncate:
        return by_rule()
    is_noise = np.all(rank >= rank_above(s, 16 * rounding(a)))
    (x,) = builder().if_(as_tracer(is_noise).value, lambda: [by_rule().value], lambda: [by_vectors().value])
    return Tracer(
        tsr.with_shape(
            x, (*a.value.shape[:-2], a.value.shape[-1], a.value.shape[-2] if b is None else b.value.shape[-1])
        )
    )


_UNSET: Any = object()
"""For `rtol`, since None means the array API's default."""


@implements(np.linalg.pinv)
def pinv(a: ArrayLike, rcond: ArrayLike | None = None, hermitian: bool = False, *, rtol: Tensor = _UNSET) -> Tracer:
    tsr.require(rcond is None or rtol is _UNSET, "rtol and rcond cannot both be set")
    a, given = floating(a), rcond if rtol is _UNSET else rtol
    a = from_lower(a) if hermitian else a
    s = svdvals(a)
    usual = 1e-15 if rtol is _UNSET else rounding(a)
    return pseudo_solve(a, rank_above(s, usual if given is None else given), may_truncate=given is not None)


@implements(np.linalg.lstsq)
def lstsq(a: ArrayLike, b: ArrayLike, rcond: Tensor | float | None = None) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    a, b = promote(a, b, to_float=True)
    fits = a.ndim == 2 and b.ndim in (1, 2) and tsr.equal(a.value.shape[0], b.value.shape[0])
    tsr.require(fits, "cannot solve for the shapes {} and {}", a.value.shape, b.value.shape, error=BadMatrix)
    s, right = svdvals(a), as_tracer(b[:, None] if b.ndim == 1 else b)
    rank = rank_above(s, rounding(a) if rcond is None else np.where(rcond < 0, epsilon(a.value) / 2, rcond))
    x = pseudo_solve(a, rank, right, may_truncate=rcond is not None)
    (m, n), misses = a.shape, right - a @ x
    residuals = np.sum(np.real(misses * np.conj(misses)), axis=0)
    count = 0 if isinstance(m - n, int) and m <= n else np.where((rank == n) & (m > n), right.shape[1], 0)
    return x[:, 0] if b.ndim == 1 else x, residuals[:count], rank.astype(np.int32), s


@implements(np.linalg.matrix_rank)
def matrix_rank(
    A: ArrayLike, tol: ArrayLike | None = None, hermitian: bool = False, *, rtol: ArrayLike | None = None
) -> Tensor:
    tsr.require(tol is None or rtol is None, "tol and rtol cannot both be set")
    if (a := floating(A)).ndim < 2:
        return as_tracer(np.any(a != 0), np.int64)
    s = abs(eigvalsh(a)) if hermitian else svdvals(a)
    return rank_above(s, rounding(a) if rtol is None else rtol) if tol is None else rank_above(s, 0, tol)


@implements(np.linalg.cond)
def cond(x: ArrayLike, p: float | str | None = None) -> Tensor:
    a = floating(x)
    tsr.require(a.value.size > 0, "an empty matrix has no condition number", error=BadMatrix)
    if p in (None, 2, -2):
        s = svdvals(a)
        ratio = s[..., -1] / s[..., 0] if p == -2 else s[..., 0] / s[..., -1]
        return np.where(np.isnan(ratio), math.inf, ratio)
    is_singular = np.equal(slogdet(a).sign, 0)
    inverse = inv(np.where(is_singular[..., None, None], eye(a.shape[-1], dtype=a.dtype), a))
    return np.where(is_singular, math.inf, math.prod(dispatch(np.linalg.norm, x, p, (-2, -1)) for x in (a, inverse)))


def spectral_norm(x: Tracer, ord: float | str, axes: Sequence[int], keepdims: bool) -> Tensor:
    s = svdvals(moveaxis(x, axes, (-2, -1)))
    found = np.sum(s, -1) if ord == "nuc" else np.max(s, -1, initial=0) if ord == 2 else np.min(s, -1)
    return np.expand_dims(found, tuple(axes)) if keepdims else found
