"""The gamma function and its kin, and the zeta function."""

from __future__ import annotations

import math
from functools import partial

from .. import tensor as tsr
from ..core.value import Val
from ..tensor import special
from .tools import ASYMPTOTIC, BERNOULLI, slope_of

psi = partial(special, "psi")


def _rgamma(y: Val, x: Val) -> Val:
    """By reflection on the left, where the function's zeros meet the poles of `psi`."""
    angle = math.pi * (x - 2 * tsr.rint(x / 2))
    mirrored = special("gamma", 1 - x) * (tsr.cos(angle) - tsr.sin(angle) / math.pi * psi(1 - x))
    return tsr.select(x < 0.5, mirrored, -y * psi(x))


def _euler_maclaurin(s: Val, q: Val) -> Val:
    z, series = q + ASYMPTOTIC, s.builder.constant(0, s.dtype)
    for k in range(len(BERNOULLI), 0, -1):
        series = series * ((s + (2 * k - 1)) * (s + 2 * k) / (z * z)) + BERNOULLI[k - 1] / math.factorial(2 * k)
    rest = tsr.exp(-s * tsr.log(z)) * (z / (s - 1) + 0.5 + series * s / z)
    return s.builder.for_(
        0, ASYMPTOTIC, lambda k, total: [total + tsr.exp(-s * tsr.log(q + k.astype(q.dtype)))], [rest]
    )[0]


def _zeta_by_exponent(s: Val, q: Val) -> Val:
    """Further left the terms cancel."""
    return slope_of(_euler_maclaurin, 0, s, q) * tsr.select(s > -4, s.builder.constant(1, s.dtype), math.nan)


SLOPES = {
    "gammaln": [lambda y, x: psi(x)],
    "loggamma": [lambda y, x: psi(x)],
    "gamma": [lambda y, x: y * psi(x)],
    "rgamma": [_rgamma],
    "gammasgn": [lambda y, x: tsr.zeros_like(x)],
    "psi": [lambda y, x: special("zeta", 2, x)],
    "betaln": [lambda y, a, b: psi(a) - psi(a + b), lambda y, a, b: psi(b) - psi(a + b)],
    "beta": [lambda y, a, b: y * (psi(a) - psi(a + b)), lambda y, a, b: y * (psi(b) - psi(a + b))],
    "poch": [lambda y, x, m: y * (psi(x + m) - psi(x)), lambda y, x, m: y * psi(x + m)],
    "binom": [lambda y, n, k: y * (psi(n + 1) - psi(n - k + 1)), lambda y, n, k: y * (psi(n - k + 1) - psi(k + 1))],
    "zeta": [lambda y, s, q: _zeta_by_exponent(s, q), lambda y, s, q: -s * special("zeta", s + 1, q)],
    "zetac": [lambda y, s: _zeta_by_exponent(s, s.builder.constant(2, s.dtype))],
}
