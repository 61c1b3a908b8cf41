"""Factors, eigenvalues and singular values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.linalg

from ....dialects import graph
from ....dialects import tensor as tsr
from ....dialects.graph.linalg.matrix_functions import schur as schur_form
from ....dialects.tensor.linalg.matrices import shorter
from ...numpy import linalg
from ...numpy.common import floating, only, static
from ...numpy.creation import arange
from ...numpy.linalg import adjoint, rank_above, rounding
from ...numpy.typing import ArrayLike, Tensor
from ...tracing.tracer import Tracer, apply, as_tracer
from .. import implements
from .common import OneOrMore, checked, identity, mirrored
from .systems import triangular


@implements(scipy.linalg.cholesky)
def cholesky(a: ArrayLike, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True) -> Tracer:
    return linalg.cholesky(np.atleast_2d(*checked(check_finite, a)), upper=not lower)


@implements(scipy.linalg.cho_factor)
def cho_factor(
    a: ArrayLike, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[Tensor, bool]:
    """The other triangle keeps what it held."""
    (a,) = checked(check_finite, a)
    factor = cholesky(a, lower, check_finite=False)
    row, column = (Tracer(tsr.iota(a.value.builder, factor.value.shape[-2:], axis)) for axis in (0, 1))
    return np.where(row >= column if lower else row <= column, factor, a), lower


@implements(scipy.linalg.lu_factor)
def lu_factor(a: ArrayLike, overwrite_a: bool = False, check_finite: bool = True) -> tuple[Tracer, Tracer]:
    factors, swaps, _ = apply(graph.LuOp.of(), *checked(check_finite, a))
    return factors, swaps.astype(np.int32)


@implements(scipy.linalg.lu)
def lu(
    a: ArrayLike, permute_l: bool = False, overwrite_a: bool = False, check_finite: bool = True, p_indices: bool = False
) -> tuple[Tensor, ...]:
    factors, _, order = apply(graph.LuOp.of(), *checked(check_finite, a))
    k, places = shorter(*factors.shape[-2:]), np.argsort(order, axis=-1)
    lower, upper = np.tril(factors[..., :k], -1) + identity(factors[..., :k]), np.triu(factors[..., :k, :])
    if permute_l:
        return np.take_along_axis(lower, places[..., None], -2), upper
    is_placed = places[..., None] == arange(order.shape[-1])
    return places.astype(np.int32) if p_indices else is_placed.astype(np.real(factors).dtype), lower, upper


@implements(scipy.linalg.qr)
def qr(
    a: ArrayLike,
    overwrite_a: bool = False,
    lwork: int | None = None,
    mode: str = "full",
    pivoting: bool = False,
    check_finite: bool = True,
) -> tuple[Tracer, ...]:
    only("mode", mode, "full", "economic", "r")
    only("pivoting", pivoting, False)
    q, r = apply(graph.QrOp.of(full=mode != "economic"), *checked(check_finite, a))
    return (r,) if mode == "r" else (q, r)


@implements(scipy.linalg.qr_multiply)
def qr_multiply(
    a: ArrayLike,
    c: ArrayLike,
    mode: str = "right",
    pivoting: bool = False,
    conjugate: bool = False,
    overwrite_a: bool = False,
    overwrite_c: bool = False,
) -> tuple[Tensor, Tracer]:
    only("mode", mode, "left", "right")
    q, r = qr(a, mode="full" if overwrite_c and mode == "left" else "economic", pivoting=pivoting)
    q = np.conj(q) if conjugate else q
    return q @ c if mode == "left" else c @ q, r[..., : shorter(*r.shape[-2:]), :]


@implements(scipy.linalg.svd)
def svd(
    a: ArrayLike,
    full_matrices: bool = True,
    compute_uv: bool = True,
    overwrite_a: bool = False,
    check_finite: bool = True,
    lapack_driver: str = "gesdd",
) -> OneOrMore:
    only("lapack_driver", lapack_driver, "gesdd", *["gesvd"] * (not compute_uv))
    found = linalg.svd(checked(check_finite, a)[0], full_matrices, compute_uv)
    return tuple(found) if compute_uv else found


@implements(scipy.linalg.svdvals)
def svdvals(a: ArrayLike, overwrite_a: bool = False, check_finite: bool = True) -> Tensor:
    return linalg.svdvals(*checked(check_finite, a))


@implements(scipy.linalg.polar)
def polar(a: ArrayLike, side: str = "right") -> tuple[Tracer, Tensor]:
    only("side", side, "left", "right")
    (a,) = checked(True, a)
    u = apply(graph.PolarOp.of(), a)
    return u, adjoint(u) @ a if side == "right" else a @ adjoint(u)


@implements(scipy.linalg.orthogonal_procrustes)
def orthogonal_procrustes(A: ArrayLike, B: ArrayLike, check_finite: bool = True) -> tuple[Tracer, Tensor]:
    a, b = checked(check_finite, A, B)
    tsr.same_shape(a.value.shape, b.value.shape)
    return apply(graph.PolarOp.of(), overlap := adjoint(a) @ b), linalg.svdvals(overlap).sum(-1)


@implements(scipy.linalg.eigh)
def eigh(
    a: ArrayLike,
    b: ArrayLike | None = None,
    *,
    lower: bool = True,
    eigvals_only: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    type: int = 1,
    check_finite: bool = True,
    subset_by_index: Sequence[int] | None = None,
    subset_by_value: Sequence[float] | None = None,
    driver: str | None = None,
) -> OneOrMore:
    only("type", type, 1)
    only("subset_by_value", subset_by_value, None)
    if b is None:
        method = "evr" if driver in (None, "evr") else "evd"
        w, v = apply(graph.EighOp.of(lower=bool(lower), driver=method), *checked(check_finite, a))
    else:
        a, b = checked(check_finite, a, b)
        factor = linalg.cholesky(mirrored(b, lower))
        reduced = triangular(factor, adjoint(triangular(factor, mirrored(a, lower), lower=True)), lower=True)
        w, v = linalg.eigh(reduced, "L" if lower else "U")
        v = triangular(adjoint(factor), v, lower=False)
    if subset_by_index is not None:
        first, last = (static(i, "an index of the subset") for i in subset_by_index)
        fits = 0 <= first <= last and last < w.value.shape[-1]
        tsr.require(fits, "there are no eigenvalues {} to {} among {}", first, last, w.value.shape[-1])
        w, v = w[..., first : last + 1], v[..., first : last + 1]
    return w if eigvals_only else (w, v)


@implements(scipy.linalg.eigh_tridiagonal)
def eigh_tridiagonal(
    d: ArrayLike,
    e: ArrayLike,
    eigvals_only: bool = False,
    select: str = "a",
    select_range: Sequence[int] | None = None,
    check_finite: bool = True,
    tol: float = 0.0,
    lapack_driver: str = "auto",
) -> OneOrMore:
    only("select", select, "a", "i")
    d, e = checked(check_finite, d, e)
    subset = select_range if select == "i" else None
    whole = np.diag(d) + np.diag(e, -1)
    return eigh(whole, eigvals_only=eigvals_only, check_finite=False, subset_by_index=subset, driver="evd")


@implements(scipy.linalg.eig)
def eig(
    a: ArrayLike,
    b: ArrayLike | None = None,
    left: bool = False,
    right: bool = True,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    homogeneous_eigvals: bool = False,
) -> OneOrMore:
    only("left", left, False)
    only("homogeneous_eigvals", homogeneous_eigvals, False)
    only("b", "a matrix" if b is not None else None, None)
    found = linalg.eig(*checked(check_finite, a))
    return tuple(found) if right else found.eigenvalues


@implements(scipy.linalg.eigvals)
def eigvals(a: ArrayLike, b: ArrayLike | None = None, **options: Any) -> OneOrMore:
    return eig(a, b, right=False, **options)


@implements(scipy.linalg.eigvalsh)
def eigvalsh(a: ArrayLike, b: ArrayLike | None = None, **options: Any) -> OneOrMore:
    return eigh(a, b, eigvals_only=True, **options)


@implements(scipy.linalg.eigvalsh_tridiagonal)
def eigvalsh_tridiagonal(d: ArrayLike, e: ArrayLike, *selection: Any, **options: Any) -> OneOrMore:
    return eigh_tridiagonal(d, e, True, *selection, **options)


@implements(scipy.linalg.null_space)
def null_space(
    A: ArrayLike, rcond: float | None = None, *, overwrite_a: bool = False, check_finite: bool = True
) -> Tensor:
    _, s, vh = svd(a := floating(A), check_finite=check_finite)
    return adjoint(vh[rank_above(s, rounding(a) if rcond is None else rcond) :])


@implements(scipy.linalg.orth)
def orth(A: ArrayLike, rcond: float | None = None) -> Tensor:
    u, s, _ = svd(a := floating(A), full_matrices=False)
    return u[:, : rank_above(s, rounding(a) if rcond is None else rcond)]


@implements(scipy.linalg.schur)
def schur(
    a: ArrayLike,
    output: str = "real",
    lwork: int | None = None,
    overwrite_a: bool = False,
    sort: object = None,
    check_finite: bool = True,
) -> tuple[Tracer, ...]:
    only("output", output, "real", "r", "complex", "c")
    only("sort", sort, None)
    (a,) = checked(check_finite, a)
    a = a.astype(np.result_type(a.dtype, np.complex64)) if output.startswith("c") else a
    return tuple(map(Tracer, schur_form(as_tracer(a).value)))
