"""The ufuncs that are formulas in others. In a special case, the slopes are still those of the limit."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import special

from ....dialects import graph
from ....dialects.special.tools import polynomial
from ...numpy.common import only, static
from ...numpy.typing import ArrayLike, Tensor
from ...tracing.tracer import Tracer, apply, as_tracer, promote
from .. import implements
from .ufuncs import Formula, define


def _times_log(x: Tracer, log: Tensor, y: Tracer) -> Tensor:
    """0 where `x` is, unless `y` is NaN. Only a logarithm that is not finite is replaced, since it is the slope."""
    return x * np.where((x == 0) & (~np.isfinite(log) & (y == y)), 0, log)


def _entr(x: Tracer) -> Tensor:
    return np.where(x < 0, -np.inf, -special.xlogy(x, x))


def _rel_entr(x: Tracer, y: Tracer) -> Tensor:
    ratio = x / y
    is_near, is_finite = (ratio > 0.5) & (ratio < 2), (ratio > np.finfo(x.dtype).tiny) & (ratio < np.inf)
    log = np.where(is_near, np.log1p((x - y) / y), np.where(is_finite, np.log(ratio), np.log(x) - np.log(y)))
    edge = np.where((x != x) | (y != y), np.nan, np.where((x == 0) & (y >= 0), 0, np.inf))
    return np.where((x > 0) & (y > 0), x * log, edge.astype(x.dtype))


def _quotient(function: Formula, series: list[float], rate: Tracer, x: Tensor) -> Tensor:
    """`function(rate * x) / rate`, also at the rate 0. The series is that of `function(z) / z`."""
    z = as_tracer(np.where((rate == 0) & np.isinf(x), 0, rate * x))
    return np.where(abs(z) < 0.02, x * Tracer(polynomial(z.value, series)), function(z) / rate)


expm1_over = partial(_quotient, np.expm1, [1 / math.factorial(k + 1) for k in range(9)])
log1p_over = partial(_quotient, np.log1p, [(-1) ** k / (k + 1) for k in range(12)])


def _huber(delta: Tracer, r: Tracer) -> Tensor:
    return np.where(delta < 0, np.inf, np.where(abs(r) <= delta, r * r / 2, delta * (abs(r) - delta / 2)))


def _pseudo_huber(delta: Tracer, r: Tracer) -> Tensor:
    return np.where(delta < 0, np.inf, np.where(delta == 0, 0, r * (r / (1 + np.hypot(1, r / delta)))))


def _riemann_zeta(s: Tracer) -> Tensor:
    return special.zetac(s) + 1


_FORMULAS: dict[str, Formula] = {
    "erf": lambda x: apply(graph.ErfOp.of(), x),
    "expit": lambda x: apply(graph.SigmoidOp.of(), x),
    "log_expit": lambda x: -apply(graph.SoftplusOp.of(), -x),
    "_log1mexp": lambda x: np.where(x < -1, np.log1p(-np.exp(x)), np.log(-np.expm1(x))),
    "log1p": np.log1p,
    "expm1": np.expm1,
    "exp2": np.exp2,
    "exp10": lambda x: 10.0**x,
    "cbrt": np.cbrt,
    "round": np.rint,
    "cosm1": lambda x: -2 * np.sin(x / 2) ** 2,
    "powm1": lambda x, y: np.where((x > 0) & np.isfinite(x * y), np.expm1(y * np.log(x)), x**y - 1),
    "xlogy": lambda x, y: _times_log(x, np.log(y), y),
    "xlog1py": lambda x, y: _times_log(x, np.log1p(y), y),
    "entr": _entr,
    "rel_entr": _rel_entr,
    "kl_div": lambda x, y: _rel_entr(x, y) + (y - x),
    "boxcox": lambda x, rate: expm1_over(rate, np.log(x)),
    "boxcox1p": lambda x, rate: expm1_over(rate, np.log1p(x)),
    "inv_boxcox": lambda y, rate: np.exp(log1p_over(rate, y)),
    "inv_boxcox1p": lambda y, rate: np.expm1(log1p_over(rate, y)),
    "huber": _huber,
    "pseudo_huber": _pseudo_huber,
    "_riemann_zeta": _riemann_zeta,
    "kn": lambda n, x: special.kv(np.trunc(n), x),
    "yn": lambda n, x: special.yv(np.trunc(n), x),
}
for _name, _formula in _FORMULAS.items():
    define(_name, _formula)


# Orthogonal polynomials

Step = Callable[[int, Tracer, Tensor, Tensor], Tensor]
"""From a degree `k`, `x`, and the polynomials of the degrees `k` and `k - 1`, to that of `k + 1`."""


def _by_recurrence(step: Step, n: ArrayLike, x: ArrayLike) -> Tensor:
    x, degree = promote(x, to_float=True)[0], static(n, "the degree")
    only("the degree", degree, abs(degree))
    before, now = np.zeros_like(x), np.ones_like(x)
    for k in range(degree):
        before, now = now, step(k, x, now, before)
    return now


_STEPS: dict[np.ufunc, Step] = {
    special.eval_legendre: lambda k, x, now, before: ((2 * k + 1) * x * now - k * before) / (k + 1),
    special.eval_chebyt: lambda k, x, now, before: min(k + 1, 2) * x * now - before,
    special.eval_chebyu: lambda k, x, now, before: 2 * x * now - before,
    special.eval_hermite: lambda k, x, now, before: 2 * (x * now - k * before),
    special.eval_hermitenorm: lambda k, x, now, before: x * now - k * before,
    special.eval_laguerre: lambda k, x, now, before: ((2 * k + 1 - x) * now - k * before) / (k + 1),
}
for _ufunc, _step in _STEPS.items():
    implements(_ufunc)(partial(_by_recurrence, _step))
