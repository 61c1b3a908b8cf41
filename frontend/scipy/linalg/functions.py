"""Functions of matrices, and equations whose unknown is a matrix."""

from __future__ import annotations

import numpy as np
import scipy.linalg

from ....dialects import graph
from ...numpy import linalg
from ...numpy.common import floating
from ...numpy.linalg import adjoint
from ...numpy.typing import ArrayLike, Scalar, Tensor
from ...tracing.tracer import Tracer, apply
from .. import implements
from .common import OneOrMore, checked, identity


@implements(scipy.linalg.expm)
def expm(A: ArrayLike) -> Tracer:
    return apply(graph.ExpmOp.of(), np.atleast_2d(floating(A)))


@implements(scipy.linalg.expm_frechet)
def expm_frechet(
    A: ArrayLike, E: ArrayLike, method: str | None = None, compute_expm: bool = True, check_finite: bool = True
) -> OneOrMore:
    a, e = checked(check_finite, A, E)
    n, halves = a.shape[-1], ([a, e], [np.zeros_like(a), a])
    both = expm(np.concatenate([np.concatenate(half, -1) for half in halves], -2))
    return (both[..., :n, :n], both[..., :n, n:]) if compute_expm else both[..., :n, n:]


@implements(scipy.linalg.sqrtm)
def sqrtm(A: ArrayLike) -> Tracer:
    return apply(graph.SqrtmOp.of(), np.atleast_2d(floating(A)))


@implements(scipy.linalg.logm)
def logm(A: ArrayLike) -> Tracer:
    return apply(graph.LogmOp.of(), np.atleast_2d(floating(A)))


@implements(scipy.linalg.fractional_matrix_power)
def fractional_matrix_power(A: ArrayLike, t: Scalar) -> Tensor:
    if isinstance(t, int | float) and t == int(t):
        return np.linalg.matrix_power(floating(A), int(t))
    return expm(t * logm(A))


@implements(scipy.linalg.solve_sylvester)
def solve_sylvester(a: ArrayLike, b: ArrayLike, q: ArrayLike) -> Tracer:
    return apply(graph.SylvesterOp.of(), *checked(True, a, b, q))


@implements(scipy.linalg.solve_continuous_lyapunov)
def solve_continuous_lyapunov(a: ArrayLike, q: ArrayLike) -> Tracer:
    a, q = map(np.atleast_2d, checked(False, a, q))
    return solve_sylvester(a, adjoint(a), q)


@implements(scipy.linalg.solve_discrete_lyapunov)
def solve_discrete_lyapunov(a: ArrayLike, q: ArrayLike, method: str | None = None) -> Tracer:
    """Cayley's transform turns it into the continuous equation."""
    a, q = map(np.atleast_2d, checked(False, a, q))
    inverse = linalg.inv(a + identity(a))
    return solve_continuous_lyapunov(inverse @ (a - identity(a)), -2 * inverse @ q @ adjoint(inverse))
