"""`torch.linalg`, where it differs from `np.linalg`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from .....dialects import graph
from ....numpy import linalg
from ....numpy.linalg import adjoint
from ....numpy.typing import Tensor
from ....tracing.tracer import Tracer, apply, as_tracer
from ....transforms.derivatives import stop_gradient


def _as_hermitian(a: Tensor) -> Tensor:
    """The same matrix. PyTorch reads one triangle of it, but shares the gradient between the two."""
    mean = (a + adjoint(a)) / 2
    return stop_gradient(a) + np.where(np.isfinite(mean), mean - stop_gradient(mean), 0)


def _solve(a: Tensor, b: Tensor, left: bool = True) -> Tensor:
    if not left:
        return linalg.solve(a.mT, b.mT).mT
    are_vectors = b.ndim == a.ndim - 1 and as_tracer(b).value.shape == as_tracer(a).value.shape[:-1]
    return linalg.solve(a, b[..., None])[..., 0] if are_vectors else linalg.solve(a, b)


def _solve_triangular(a: Tensor, b: Tensor, upper: bool, left: bool = True, unitriangular: bool = False) -> Tensor:
    op = graph.TriangularSolveOp.of(lower=upper != left, unit=unitriangular)
    return apply(op, a, b) if left else apply(op, a.mT, b.mT).mT


def _cholesky_solve(b: Tensor, factor: Tensor, upper: bool = False) -> Tensor:
    lower = adjoint(factor) if upper else factor
    return _solve_triangular(adjoint(lower), _solve_triangular(lower, b, upper=False), upper=True)


def _logdet(a: Tensor) -> Tensor:
    sign, size = linalg.slogdet(a)
    return np.log(sign) + size if np.iscomplexobj(a) else np.where(sign < 0, np.nan, size)


def _pinv(
    a: Tracer, atol: Tensor | float | None = None, rtol: Tensor | float | None = None, hermitian: bool = False
) -> Tensor:
    a, least = linalg.from_lower(_as_hermitian(a)) if hermitian else a, 0 if atol is None else atol
    s, relative = linalg.svdvals(a), np.where(least > 0, 0, linalg.rounding(a)) if rtol is None else rtol
    rank = np.minimum(linalg.rank_above(s, relative), linalg.rank_above(s, 0, least))
    return linalg.pseudo_solve(a, rank, may_truncate=atol is not None or rtol is not None)


def _cdist(a: Tensor, b: Tensor, p: float = 2, compute_mode: int | None = None) -> Tensor:
    return np.linalg.norm(a[..., :, None, :] - b[..., None, :, :], p, -1)


def _pdist(x: Tensor, p: float = 2) -> Tensor:
    first, second = np.triu_indices(x.shape[0], 1)
    return np.linalg.norm(x[first] - x[second], p, -1)


ROWS: dict[str, Callable[..., Any]] = {
    "linalg_cholesky": lambda a, upper=False: linalg.cholesky(_as_hermitian(a), upper=upper),
    "linalg_solve": _solve,
    "linalg_solve_triangular": _solve_triangular,
    "cholesky_solve": _cholesky_solve,
    "linalg_inv inverse": linalg.inv,
    "linalg_det det": linalg.det,
    "linalg_slogdet slogdet": linalg.slogdet,
    "logdet": _logdet,
    "linalg_eigh": lambda a, UPLO="L": linalg.eigh(_as_hermitian(a), UPLO),
    "linalg_eigvalsh": lambda a, UPLO="L": linalg.eigvalsh(_as_hermitian(a), UPLO),
    "_linalg_svd": lambda a, full=False, vectors=True, driver=None: linalg.svd(a, full and vectors),
    "linalg_qr": lambda a, mode="reduced": linalg.qr(a, "reduced" if mode == "r" else mode),
    "linalg_pinv.atol_rtol_tensor": _pinv,
    "linalg_matrix_exp": lambda a: apply(graph.ExpmOp.of(), a),
    "cdist _cdist_forward": _cdist,
    "_pdist_forward": _pdist,
    "cholesky_inverse": lambda a, upper=False: _cholesky_solve(
        np.zeros_like(a) + np.eye(a.shape[-1], dtype=a.dtype), a, upper
    ),
}
