"""Distributions of several variables. These are the few steps of SciPy's code that cannot be traced through."""

from __future__ import annotations

from functools import partial

import numpy as np
from scipy import linalg, special, stats
from scipy.stats import _multivariate as families

from ....dialects import tensor as tsr
from ....dialects.core.types import F64, I64
from ...numpy.typing import ArrayLike, Tensor
from ...python.calling.calls import converted
from ...tracing.tracer import Tracer, as_tracer, is_traced
from .. import implements, members
from .univariate import ask, assembled, operand

Normal = families.multivariate_normal_gen
_SINGULAR = 1e6 * np.finfo(F64).eps
"""SciPy drops a direction whose variance is this much less than the greatest."""


def _factor(cov: Tensor, may_be_singular: bool) -> Tensor:
    """Cholesky's, in place of SciPy's eigenvectors: it is faster, and has slopes where eigenvalues are equal."""
    factor = np.linalg.cholesky(cov)
    if may_be_singular:
        is_regular = np.min(np.diagonal(factor)) ** 2 > _SINGULAR * np.max(np.diagonal(cov))
        tsr.require(as_tracer(is_regular).value, "a singular covariance is not supported on traced values")
    return factor


@implements(*members(Normal, "_process_parameters"))
def _normal_parameters(
    family: Normal, mean: ArrayLike | None, cov: ArrayLike | stats.Covariance, allow_singular: bool = True
) -> tuple[int, Tensor, stats.Covariance]:
    if isinstance(cov, stats.Covariance):
        return NotImplemented
    size, centre, matrix = ask(family, "_process_parameters_psd", None, mean, cov)
    if allow_singular and not is_traced(matrix):
        return NotImplemented
    return size, centre, converted(stats.Covariance.from_cholesky)(_factor(matrix, allow_singular))


@implements(*members(families, "_PSD"))
def _decomposition(matrix: Tensor, *, allow_singular: bool = True) -> object:
    """What the other families whiten with."""
    factor, size = _factor(matrix, allow_singular), matrix.shape[0]
    root = converted(linalg.solve_triangular)(factor, np.eye(size), lower=True).T
    log_determinant = 2 * np.sum(np.log(np.diagonal(factor)))
    return assembled(families._PSD, U=root, rank=size, log_pdet=log_determinant, _M=matrix, _pinv=root @ root.T)  # pyright: ignore[reportAttributeAccessIssue]


@implements(Normal.__call__)
def _freeze_normal(
    family: Normal,
    mean: ArrayLike | None = None,
    cov: ArrayLike | stats.Covariance = 1,
    allow_singular: bool = False,
    seed: object = None,
) -> families.multivariate_normal_frozen:
    size, mean, covariance = ask(family, "_process_parameters", mean, cov, allow_singular)
    attributes = {"dim": size, "mean": mean, "cov_object": covariance, "allow_singular": allow_singular}
    return assembled(families.multivariate_normal_frozen, _dist=family, **attributes)


@implements(families.multivariate_t_gen.__call__)
def _freeze_student(
    family: families.multivariate_t_gen,
    loc: ArrayLike | None = None,
    shape: ArrayLike = 1,
    df: ArrayLike = 1,
    allow_singular: bool = False,
    seed: object = None,
) -> families.multivariate_t_frozen:
    """SciPy gives another class for an infinite `df`, and so cannot ask a traced one."""
    size, loc, shape, df = ask(family, "_process_parameters", loc, shape, df)
    attributes = {"dim": size, "loc": loc, "shape": shape, "df": df}
    attributes["shape_info"] = ask(families, "_PSD", shape, allow_singular=allow_singular)
    return assembled(families.multivariate_t_frozen, _dist=family, **attributes)


@implements(*members(families, "_squeeze_output"))
def _squeezed(x: Tensor) -> Tensor:
    """The rank must be known, so a dynamic extent may not turn out to be 1."""
    for n in x.shape:
        if isinstance(n, Tracer):
            tsr.require(as_tracer(n != 1).value, "SciPy drops an axis of length 1, which a dynamic one cannot be")
    return np.squeeze(x, tuple(i for i, n in enumerate(x.shape) if isinstance(n, int) and n == 1))[()]


@implements(families.dirichlet_gen.__call__)
def _freeze_dirichlet(
    family: families.dirichlet_gen, alpha: ArrayLike, seed: object = None
) -> families.dirichlet_frozen:
    return assembled(families.dirichlet_frozen, _dist=family, alpha=operand(alpha))


@implements(families.multinomial_gen.__call__)
def _freeze_multinomial(
    family: families.multinomial_gen, n: ArrayLike, p: ArrayLike, seed: object = None
) -> families.multinomial_frozen:
    return assembled(families.multinomial_frozen, _dist=family, n=operand(n), p=operand(p))


@implements(*members(families.multinomial_gen, "_process_parameters"))
def _multinomial_parameters(family: families.multinomial_gen, n: Tensor, p: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """As SciPy does, but for its warning: where the probabilities do not add up to 1, the last makes up for it."""
    tolerance = 10 * np.finfo(np.result_type(as_tracer(p).dtype, np.float32)).eps
    n, p = operand(n).astype(I64), operand(p).astype(F64)
    is_off = abs(1 - p.sum(-1, keepdims=True)) > tolerance
    p = np.concatenate([p[..., :-1], np.where(is_off, 1 - p[..., :-1].sum(-1, keepdims=True), p[..., -1:])], -1)
    return n, p, (n < 0) | np.any((p < 0) | (p > 1), -1)


@implements(*members(families.multinomial_gen, "_checkresult"))
def _unless(family: families.multinomial_gen, result: Tensor, cond: Tensor, bad_value: float) -> Tensor:
    return np.where(np.reshape(cond, np.shape(cond) + (1,) * (np.ndim(result) - np.ndim(cond))), bad_value, result)[()]


@implements(*members(families.invwishart_gen, "_logpdf"))
def _inverse_wishart(
    family: families.invwishart_gen, x: Tensor, size: int, df: Tensor, log_determinant: Tensor, root: Tensor
) -> Tensor:
    """The matrices lie along the last axis of `x`, and `root` is the scale's factor."""
    factors = np.linalg.cholesky(x.transpose(2, 0, 1))
    trace = np.sum(np.linalg.solve(factors, root) ** 2, (1, 2))
    powers = df / 2 * (log_determinant - size * np.log(2)) - (df + size + 1) * np.log(
        np.diagonal(factors, 0, 1, 2)
    ).sum(1)
    return powers - trace / 2 - ask(special, "multigammaln", df / 2, size)


def _kernel_estimate(is_log: bool, kde: stats.gaussian_kde, points: ArrayLike) -> Tensor:
    data, weights, factor = (converted(getattr)(kde, name) for name in ("dataset", "weights", "cho_cov"))
    points, size = np.atleast_2d(operand(points)), data.shape[0]
    points = points.T if points.shape == (1, size) else points
    tsr.require(points.shape[0] == size, "the points have dimension {}, and the data {}", points.shape[0], size)
    white_points, white_data = (converted(linalg.solve_triangular)(factor, x, lower=True) for x in (points, data))
    energy = np.sum((white_points[:, :, None] - white_data[:, None, :]) ** 2, 0) / 2
    volume = np.prod(np.diagonal(factor)) * (2 * np.pi) ** (size / 2)
    if is_log:
        return converted(special.logsumexp)(-energy, 1, weights) - np.log(volume)
    return np.sum(np.exp(-energy) * weights, 1) / volume


implements(stats.gaussian_kde.evaluate)(partial(_kernel_estimate, False))
implements(stats.gaussian_kde.logpdf)(lambda kde, x: _kernel_estimate(True, kde, x))
