"""The error function and its kin, the normal distribution function, and their inverses."""

from __future__ import annotations

import math

from .. import tensor as tsr
from ..core.value import Val
from ..tensor import special
from .tools import polynomial

ROOT_PI, ROOT_TWO_PI = math.sqrt(math.pi), math.sqrt(2 * math.pi)
_ODD_FACTORIALS = [math.prod(range(1, 2 * k + 2, 2)) for k in range(12)]
_FAR = 12
"""From here on, a slope that is the small difference of two terms comes from its asymptotic series."""


def normal_density(x: Val) -> Val:
    return tsr.exp(x * x * -0.5) / ROOT_TWO_PI


def _tail(u: Val) -> Val:
    """`u + 3 u^2 + 15 u^3 + ...`"""
    return u * polynomial(u, _ODD_FACTORIALS)


def _erfcx(y: Val, x: Val) -> Val:
    return tsr.select(x > _FAR, _tail(-0.5 / (x * x)), x * y * ROOT_PI - 1) * (2 / ROOT_PI)


def _log_ndtr(x: Val) -> Val:
    """The density over the distribution function, in a form in which neither underflows."""
    scaled, bell = special("erfcx", tsr.select(x < 0, -x, x) * math.sqrt(0.5)), tsr.exp(x * x * -0.5)
    return tsr.select(x < 0, 1, bell) / tsr.select(x < 0, scaled, 2 - bell * scaled) * (2 / ROOT_TWO_PI)


SLOPES = {
    "erfc": [lambda y, x: tsr.exp(-(x * x)) * (-2 / ROOT_PI)],
    "erfcx": [_erfcx],
    "erfi": [lambda y, x: tsr.exp(x * x) * (2 / ROOT_PI)],
    "dawsn": [lambda y, x: tsr.select(tsr.abs_(x) > _FAR, -_tail(0.5 / (x * x)), 1 - 2 * x * y)],
    "erfinv": [lambda y, x: tsr.exp(y * y) * (ROOT_PI / 2)],
    "erfcinv": [lambda y, x: tsr.exp(y * y) * (-ROOT_PI / 2)],
    "ndtr": [lambda y, x: normal_density(x)],
    "log_ndtr": [lambda y, x: _log_ndtr(x)],
    "ndtri": [lambda y, p: tsr.exp(y * y * 0.5) * ROOT_TWO_PI],
    "ndtri_exp": [lambda y, x: 1 / _log_ndtr(y)],
    "owens_t": [
        lambda y, h, a: normal_density(h) * tsr.erf(a * h * math.sqrt(0.5)) * -0.5,
        lambda y, h, a: tsr.exp(h * h * (1 + a * a) * -0.5) / ((1 + a * a) * (2 * math.pi)),
    ],
}
