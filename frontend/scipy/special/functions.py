"""The functions of `scipy.special` that are not ufuncs."""

from __future__ import annotations

import math

import numpy as np
from scipy import special

from ....dialects import autodiff, graph
from ....dialects import tensor as tsr
from ....dialects.core.types import F64
from ...numpy.common import axes_of, floating, only, static, strong
from ...numpy.typing import ArrayLike, Axes, Tensor
from ...tracing.tracer import Tracer, apply, as_tracer, dispatch, is_traced, promote
from .. import implements, members


@implements(special.logsumexp)
def logsumexp(
    a: ArrayLike, axis: Axes = None, b: ArrayLike | None = None, keepdims: bool = False, return_sign: bool = False
) -> Tensor | tuple[Tensor, Tensor]:
    if b is None:
        a = as_tracer(np.atleast_1d(floating(a)))
        y = apply(graph.LogsumexpOp.of(axis=axes_of(axis, a.ndim), keepdims=keepdims), a)
        return (y, np.where(y == y, y > -np.inf, y)[()]) if return_sign else y
    a, b = np.broadcast_arrays(*map(np.atleast_1d, promote(a, b, to_float=True)))
    axes = tuple(axes_of(axis, a.ndim))
    # A term whose weight is 0 takes no part in the shift, but has a slope by that weight unless it overflows.
    peak = apply(
        autodiff.StopGradientOp.of(), np.max(np.where(b == 0, -np.inf, a), axes, keepdims=True, initial=-np.inf)
    )
    shift = np.where(np.isfinite(peak), peak, 0)
    power = np.exp(a - shift)
    total = np.sum(b * np.where((b == 0) & ~np.isfinite(power), 0, power), axes, keepdims=keepdims)
    y = np.log(abs(total) if return_sign else total) + (shift if keepdims else np.squeeze(shift, axes))
    return (y, np.sign(total)) if return_sign else y


def _along(op: type[graph.SoftmaxOp | graph.LogSoftmaxOp], x: ArrayLike, axis: Axes) -> Tensor:
    """Several axes are merged into one."""
    x = floating(x)
    if len(axes := axes_of(axis, x.ndim)) == 1:
        return apply(op.of(axis=axes[0]), x)
    last = range(x.ndim - len(axes), x.ndim)
    moved = dispatch(np.moveaxis, x, axes, last)
    merged = moved.reshape(*moved.shape[: last.start], math.prod(moved.shape[last.start :]))
    return dispatch(np.moveaxis, apply(op.of(), merged).reshape(moved.shape), last, axes)


@implements(special.softmax)
def softmax(x: ArrayLike, axis: Axes = None) -> Tensor:
    return _along(graph.SoftmaxOp, x, axis)


@implements(special.log_softmax)
def log_softmax(x: ArrayLike, axis: Axes = None) -> Tensor:
    return _along(graph.LogSoftmaxOp, x, axis)


@implements(special.zeta)
def zeta(x: ArrayLike, q: ArrayLike | None = None) -> Tensor:
    ufuncs = special._ufuncs  # pyright: ignore[reportAttributeAccessIssue]
    return ufuncs._riemann_zeta(as_tracer(x)) if q is None else ufuncs._zeta(as_tracer(x), q)


@implements(special.polygamma)
def polygamma(n: ArrayLike, x: ArrayLike) -> Tensor:
    n, x = n if isinstance(n, Tracer) else np.asarray(n), as_tracer(x, F64)
    if is_traced(n) or n.ndim or n != 0:
        higher = (-1.0) ** (n + 1) * special.gamma(n + 1.0) * zeta(n + 1.0, x)
        return np.where(n == 0, special.psi(x), higher)
    return special.psi(x)


@implements(*members(special, "multigammaln"))
def multigammaln(a: ArrayLike, d: int) -> Tensor:
    a, d = floating(a), static(d, "d")
    tsr.require(as_tracer(~np.any(a <= (d - 1) / 2)).value, "expected a > (d - 1) / 2, where d is {}", d)
    halves = np.arange(d, dtype=a.dtype) / 2
    return np.sum(special.gammaln(a[..., None] - halves), -1) + np.float64(d * (d - 1) / 4 * math.log(math.pi))


@implements(special.factorial)
def factorial(n: ArrayLike, exact: bool = False, extend: str = "zero") -> Tensor:
    only("exact", exact, False)
    only("extend", extend, "zero")
    return np.where((n := as_tracer(n, F64)) < 0, 0, special.gamma(n + 1))[()]


@implements(special.comb)
def comb(N: ArrayLike, k: ArrayLike, *, exact: bool = False, repetition: bool = False) -> Tensor:
    only("exact", exact, False)
    n, k = strong(N, k)
    if repetition:
        return np.where((k == 0) & (n >= 0), 1, special.binom(n + k - 1, k))[()]
    return np.where((k <= n) & (k >= 0), special.binom(n, k), 0)[()]


@implements(special.perm)
def perm(N: ArrayLike, k: ArrayLike, exact: bool = False) -> Tensor:
    only("exact", exact, False)
    n, k = strong(N, k)
    return np.where((k <= n) & (k >= 0), special.poch(n - k + 1, k), 0)[()]
