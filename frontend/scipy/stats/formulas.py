"""The formulas of particular distributions, where SciPy's would not do.

Some of those pick elements out, or call C. Others treat one value apart, or pass it through `abs`, and so have the
right result there but not the right slopes.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from scipy import special, stats
from scipy.stats import _continuous_distns

from ....dialects.core.types import F64
from ...numpy.typing import Tensor
from ...tracing.tracer import Tracer, as_tracer
from .. import implements, members
from ..special.formulas import expm1_over, log1p_over

Formula = Callable[..., Tensor]


def _replace(family: stats.rv_continuous | stats.rv_discrete, **formulas: Formula) -> None:
    """Each formula gets tracers of f64. The method must be the family's own, and not one that it shares."""
    for name, formula in formulas.items():
        if method := vars(type(family)).get(f"_{name}"):
            implements(method)(lambda _, *operands, f=formula: f(*(as_tracer(x, F64) for x in operands)))


def _log_normal_density(x: Tensor) -> Tensor:
    return x * x * -0.5 - math.log(2 * math.pi) / 2


def _log_cauchy_density(x: Tracer) -> Tensor:
    is_huge = abs(x) > 1e150
    return -math.log(math.pi) - np.log1p(np.where(is_huge, abs(x), x * x)) * np.where(is_huge, 2.0, 1.0)


def _log_logistic_density(x: Tracer) -> Tensor:
    left = np.where(x < 0, x, -x)
    return left - 2 * np.log1p(np.exp(left))


_replace(stats.cauchy, logpdf=_log_cauchy_density)
_replace(stats.logistic, logpdf=_log_logistic_density)
_replace(
    stats.skewnorm,
    pdf=lambda x, a: 2 * np.exp(_log_normal_density(x)) * special.ndtr(a * x),
    logpdf=lambda x, a: math.log(2) + _log_normal_density(x) + special.log_ndtr(a * x),
    cdf=lambda x, a: special.ndtr(x) - 2 * special.owens_t(x, a),
)


# Extreme values, whose shape 0 is a limit


def _log_extreme_density(x: Tracer, c: Tracer) -> Tensor:
    log = log1p_over(c, -x)
    return np.where(np.isinf(log), np.where((c == 1) & (x == 1), 0, -np.inf), (1 - c) * log - np.exp(log))


def _log_pareto_density(x: Tracer, c: Tracer) -> Tensor:
    log = log1p_over(c, x)
    return -(1 + c) * np.where((c == -1) & np.isinf(log), 0, log)


_replace(stats.genpareto, logpdf=_log_pareto_density, logsf=lambda x, c: -log1p_over(c, x))
_replace(
    stats.genextreme,
    loglogcdf=lambda x, c: log1p_over(c, -x),
    logpdf=_log_extreme_density,
    ppf=lambda q, c: -expm1_over(c, np.log(-np.log(q))),
    isf=lambda q, c: -expm1_over(c, np.log(-np.log1p(-q))),
)


# The truncated normal distribution


@implements(*members(_continuous_distns, "_log_gauss_mass"))
def _log_mass(a: Tensor, b: Tensor) -> Tensor:
    """Of the standard normal distribution from `a` to `b`. An interval on the right is mirrored."""
    a, b = np.where(a > 0, -b, a), np.where(a > 0, -a, b)
    log_a, log_b = np.where(a == -np.inf, -np.inf, special.log_ndtr(a)), special.log_ndtr(b)
    outside = np.exp(log_a) + np.where(b == np.inf, 0, special.ndtr(-b))
    return np.where(b <= 0, log_b + np.log(-np.expm1(log_a - log_b)), np.log1p(-outside))


def _log_share(part: Tensor, rest: Tensor, whole: Tensor) -> Tensor:
    return np.where(part - whole > -0.1, np.log1p(-np.exp(rest - whole)), part - whole)


def _truncated_quantile(log_below: Tensor, log_above: Tensor, a: Tensor, b: Tensor) -> Tensor:
    """From the nearer end, in whose tail the probabilities are exact."""
    is_left = a < 0
    end, log_share = np.where(is_left, a, -b), np.where(is_left, log_below, log_above)
    log_end = np.where(end == -np.inf, -np.inf, special.log_ndtr(end))
    return np.where(is_left, 1.0, -1.0) * special.ndtri_exp(np.logaddexp(log_end, log_share + _log_mass(a, b)))


_replace(
    stats.truncnorm,
    logcdf=lambda x, a, b: _log_share(_log_mass(a, x), _log_mass(x, b), _log_mass(a, b)),
    logsf=lambda x, a, b: _log_share(_log_mass(x, b), _log_mass(a, x), _log_mass(a, b)),
    ppf=lambda q, a, b: _truncated_quantile(np.log(q), np.log1p(-q), a, b),
    isf=lambda q, a, b: -_truncated_quantile(np.log(q), np.log1p(-q), -b, -a),
)
