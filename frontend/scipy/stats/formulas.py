"""The formulas of particular distributions, where SciPy's would not do.

Some of those pick elements out, or call C. Others treat one value apart, or pass it through `abs`, and so have the
right result there but not the right slopes.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import special, stats
from scipy.stats import _continuous_distns

from ....dialects.core.types import F64
from ...numpy.typing import Tensor
from ...python.calling.calls import as_written
from ...tracing.tracer import Tracer, as_tracer
from ...transforms.derivatives import stop_gradient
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


def _size(x: Tensor) -> Tensor:
    """`abs(x)`, with the slope 1 at 0. An even function of it is then smooth there."""
    return np.where(x < 0, -x, x)


def _log_logistic_density(x: Tracer, c: Tracer | float = 1.0) -> Tensor:
    return np.log(c) + np.where(x < 0, c * x, -x) - (c + 1) * np.log1p(np.exp(-_size(x)))


_replace(stats.cauchy, logpdf=_log_cauchy_density)
_replace(stats.logistic, logpdf=_log_logistic_density)
_replace(stats.genlogistic, logpdf=_log_logistic_density)
_replace(stats.bernoulli, logpmf=lambda k, p: np.where(k == 0, np.log1p(-p), np.log(p)))
_replace(stats.bernoulli, pmf=lambda k, p: np.where(k == 0, 1 - p, p))
_replace(stats.erlang, argcheck=lambda a: a > 0)  # SciPy also warns if it is not whole
_replace(
    stats.skewnorm,
    pdf=lambda x, a: 2 * np.exp(_log_normal_density(x)) * special.ndtr(np.where(np.isinf(x), x, a * x)),
    logpdf=lambda x, a: math.log(2) + _log_normal_density(x) + special.log_ndtr(np.where(np.isinf(x), x, a * x)),
    cdf=lambda x, a: special.ndtr(x) - 2 * special.owens_t(x, a),
)


# Distributions that mirror one of the positive numbers


def _mirrored(family: stats.rv_continuous, tail: Formula, inverse: Formula, density_at_zero: Formula) -> None:
    """`tail(r, shape)` is the probability of `|x| > r`. At 0 its steps may have no slopes, though it has one itself."""

    def cdf(x: Tensor, shape: Tensor) -> Tensor:
        half, slope = tail(_size(x), shape) / 2, density_at_zero(shape)
        return np.where((x == 0) & (slope < np.inf), 0.5 + x * slope, np.where(x < 0, half, 1 - half))

    def ppf(q: Tensor, shape: Tensor) -> Tensor:
        size, slope = inverse(2 * np.where(q < 0.5, q, 1 - q), shape), density_at_zero(shape)
        return np.where((q == 0.5) & (slope > 0), (q - 0.5) / slope, np.where(q < 0.5, -size, size))

    _replace(family, cdf=cdf, ppf=ppf, sf=lambda x, shape: cdf(-x, shape), isf=lambda q, shape: -ppf(q, shape))


def _power_at_zero(shape: Tensor) -> Tensor:
    return np.where(shape < 1, np.inf, np.where(shape > 1, 0, 0.5))


_mirrored(stats.dweibull, lambda r, c: np.exp(-(r**c)), lambda q, c: (-np.log(q)) ** (1 / c), _power_at_zero)
_mirrored(stats.dgamma, lambda r, a: special.gammaincc(a, r), lambda q, a: special.gammainccinv(a, q), _power_at_zero)
_mirrored(
    stats.gennorm,
    lambda r, beta: special.gammaincc(1 / beta, r**beta),
    lambda q, beta: special.gammainccinv(1 / beta, q) ** (1 / beta),
    lambda beta: special.rgamma(1 + 1 / beta) / 2,
)
_replace(
    stats.gennorm,
    logpdf=lambda x, beta: -math.log(2) - special.gammaln(1 + 1 / beta) - np.where(beta > 1, _size(x), abs(x)) ** beta,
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


def _log_kappa_cdf(x: Tracer, h: Tracer, k: Tracer) -> Tensor:
    return log1p_over(h, -np.exp(log1p_over(k, -x)))


def _log_kappa_density(x: Tracer, h: Tracer, k: Tracer) -> Tensor:
    factors = (1 - k, log1p_over(k, -x)), (1 - h, _log_kappa_cdf(x, h, k))
    first, second = (power * np.where((power == 0) & np.isinf(log), 0, log) for power, log in factors)
    return first + second


_replace(
    stats.kappa4,
    logpdf=_log_kappa_density,
    logcdf=_log_kappa_cdf,
    ppf=lambda q, h, k: -expm1_over(k, np.log(-expm1_over(h, np.log(q)))),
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


@implements(type(stats.truncnorm)._stats)
def _truncated_moments(family: stats.rv_continuous, a: Tensor, b: Tensor, moments: str = "mv") -> tuple[Tensor, ...]:
    """Integration by parts gives each moment from the one before the last, and the densities at the ends."""
    log_mass = _log_mass(a, b)

    def at_end(x: Tensor, power: int) -> Tensor:
        return np.where(np.isinf(x), 0, x**power * np.exp(_log_normal_density(x) - log_mass))

    raw: list[Tensor | float] = [0.0, 1.0]
    for k in range(4):
        raw.append(k * raw[-2] + at_end(a, k) - at_end(b, k))
    m1, m2, m3, m4 = map(as_tracer, raw[2:])
    variance, third = m2 - m1 * m1, m3 + m1 * (2 * m1 * m1 - 3 * m2)
    fourth = m4 + m1 * (3 * m1 * (2 * m2 - m1 * m1) - 4 * m3)
    return m1, variance, third / variance**1.5, fourth / variance**2 - 3


_replace(
    stats.truncnorm,
    logcdf=lambda x, a, b: _log_share(_log_mass(a, x), _log_mass(x, b), _log_mass(a, b)),
    logsf=lambda x, a, b: _log_share(_log_mass(x, b), _log_mass(a, x), _log_mass(a, b)),
    ppf=lambda q, a, b: _truncated_quantile(np.log(q), np.log1p(-q), a, b),
    isf=lambda q, a, b: -_truncated_quantile(np.log(q), np.log1p(-q), -b, -a),
)


# Where SciPy takes a limit for all shapes near 0


def _without_slopes_near_zero(family: stats.rv_continuous, width: float, *methods: str) -> None:
    """Its slope by the shape would be 0 there. The root of a difference that is 0 makes that infinite instead."""

    def version(method: Formula, _: object, *operands: Tensor) -> object:
        shape, result = as_tracer(operands[-1], F64), as_written(method)(family, *operands)
        zero = np.where(abs(shape) < width, np.sqrt(shape - stop_gradient(shape)), 0)
        return tuple(y + zero for y in result) if isinstance(result, tuple) else result + zero

    for method in members(type(family), *methods):
        implements(method)(partial(version, method))


_without_slopes_near_zero(stats.genextreme, 1e-4, "_stats")
_without_slopes_near_zero(stats.pearson3, 1.6e-5, "_logpdf", "_cdf", "_sf", "_ppf")
