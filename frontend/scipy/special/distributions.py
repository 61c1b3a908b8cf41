"""The ufuncs of particular distributions. The private ones are what `scipy.stats` calls."""

from __future__ import annotations

import numpy as np
from scipy import special

from ....dialects import tensor as tsr
from ....dialects.special.bessel import noncentral_chi2_density
from ...numpy.typing import Tensor
from ...tracing.tracer import Tracer
from .ufuncs import Formula, define


def _binomial_mass(k: Tracer, n: Tracer, p: Tracer) -> Tensor:
    """At the ends it is a product of powers, which unlike a sum of logarithms has a slope there."""
    log_count = -np.log1p(n) - special.betaln(k + 1, n - k + 1)
    inside = np.exp(log_count + k * np.log(p) + (n - k) * np.log1p(-p))
    missing = np.where(p < 0.5, k, n - k)
    return np.where((p > 0) & (p < 1), inside, np.where(missing < 3, np.exp(log_count) * p**k * (1 - p) ** (n - k), 0))


def _negative_binomial_mass(k: Tracer, n: Tracer, p: Tracer) -> Tensor:
    return _binomial_mass(n, n + k, p) * (n / (n + k))


def _beta_density(x: Tracer, a: Tracer, b: Tracer) -> Tensor:
    return np.exp(special.xlogy(a - 1, x) + special.xlog1py(b - 1, -x) - special.betaln(a, b))


def _binomial_tail(tail: np.ufunc, at_the_end: int) -> Formula:
    return lambda k, n, p: np.where(k == n, at_the_end, tail(np.floor(k) + 1, n - np.floor(k), p))


def _fisher_quantile(m: Tracer, n: Tracer, q: Tracer) -> Tensor:
    return n * special.betaincinv(m / 2, n / 2, q) / (m * special.betainccinv(n / 2, m / 2, q))


def _cauchy_quantile(q: Tracer) -> Tensor:
    """From the distance to the nearest of 0, 1/2 and 1, which is exact."""
    return np.where(abs(q - 0.5) < 0.25, np.tan(np.pi * (q - 0.5)), -1 / np.tan(np.pi * (q - np.rint(q))))


def _noncentral_density(*operands: Tracer) -> Tracer:
    return Tracer(noncentral_chi2_density(*tsr.broadcast_together(*(x.value for x in operands))))


_FORMULAS: dict[str, Formula] = {
    "chdtr": lambda df, x: special.gammainc(df / 2, x / 2),
    "chdtrc": lambda df, x: special.gammaincc(df / 2, x / 2),
    "chdtri": lambda df, q: 2 * special.gammainccinv(df / 2, q),
    "gdtr": lambda rate, a, x: special.gammainc(a, rate * x),
    "gdtrc": lambda rate, a, x: special.gammaincc(a, rate * x),
    "pdtr": lambda k, mean: special.gammaincc(np.floor(k) + 1, mean),
    "pdtrc": lambda k, mean: special.gammainc(np.floor(k) + 1, mean),
    "fdtr": lambda m, n, x: special.betainc(m / 2, n / 2, 1 / (1 + n / (m * x))),
    "fdtrc": lambda m, n, x: special.betainc(n / 2, m / 2, n / (n + m * x)),
    "fdtri": _fisher_quantile,
    "bdtr _binom_cdf": _binomial_tail(special.betaincc, 1),
    "bdtrc _binom_sf": _binomial_tail(special.betainc, 0),
    "_binom_pmf": _binomial_mass,
    "_nbinom_pmf": _negative_binomial_mass,
    "_nbinom_cdf": lambda k, n, p: special.betainc(n, k + 1, p),
    "_nbinom_sf": lambda k, n, p: special.betaincc(n, k + 1, p),
    "_nbinom_mean": lambda n, p: n * (1 - p) / p,
    "_nbinom_variance": lambda n, p: n * (1 - p) / (p * p),
    "_nbinom_skewness": lambda n, p: (2 - p) / np.sqrt(n * (1 - p)),
    "_nbinom_kurtosis_excess": lambda n, p: 6 / n + p * p / (n * (1 - p)),
    "_beta_pdf": _beta_density,
    "_beta_ppf": lambda q, a, b: special.betaincinv(a, b, q),
    "_cauchy_ppf": lambda q, loc, scale: loc + scale * _cauchy_quantile(q),
    "_cauchy_isf": lambda q, loc, scale: loc - scale * _cauchy_quantile(q),
    "_ncx2_pdf": _noncentral_density,
    "_ncx2_sf": lambda x, df, nc: 1 - special.chndtr(x, df, nc),
}
for _names, _formula in _FORMULAS.items():
    define(_names, _formula)
