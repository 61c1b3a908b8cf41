"""Bessel's functions.

The slopes by the argument come from the neighbouring orders, which unlike a quotient is also right at 0. Those of I and
K by the order come from a sum of positive terms, which the compiler differentiates.
"""

from __future__ import annotations

import math
from collections.abc import Callable

from .. import tensor as tsr
from ..autodiff import StopGradientOp
from ..core.value import Operand, Val
from ..tensor import special
from .tools import slope_of, trips


def _mean(function: str, order: Operand, x: Val, sign: int = 1) -> Val:
    below = special(function[0] + "0" + function[2:], x) if order == 1 else special(function, order - 1, x)
    return (below + sign * special(function, order + 1, x)) / 2


def _log_of_sum(log_term: Callable[[Val], Val], peak: Val, start: Val, stop: Val, step: Val) -> Val:
    """Of terms that rise to a peak and fall again, but for a constant."""
    peak, start, stop, step = map(StopGradientOp.of(), (peak, start, stop, step))
    shift = StopGradientOp.of()(log_term(peak))

    def add(i: Val, total: Val) -> list[Val]:
        node = start + step * i.astype(step.dtype)
        return [total + tsr.select(node > stop, 0, tsr.exp(log_term(tsr.minimum(node, stop)) - shift))]

    return tsr.log(peak.builder.for_(0, trips((stop - start) / step + 1), add, [tsr.zeros_like(shift)])[0])


def _log_i(v: Val, x: Val) -> Val:
    """The power series. Where its terms vary slowly, evenly spaced samples of them have the same mean."""
    root = tsr.sqrt(v * v + x * x)
    peak = (root - v) / 2
    width = tsr.sqrt(peak * (peak + v) / root)
    start = tsr.maximum(tsr.floor(peak - 10 * width), 0)
    step = tsr.select(start > 0, tsr.floor(width / 2), 1)

    def log_term(k: Val) -> Val:
        return (2 * k + v) * tsr.log(x / 2) - special("gammaln", k + 1) - special("gammaln", k + v + 1)

    return _log_of_sum(log_term, peak, start, peak + 10 * width + 20, step) * tsr.select(v > -1, v * 0 + 1, math.nan)


def _log_k(v: Val, x: Val) -> Val:
    """The trapezoid rule for the integral of `exp(v t - x cosh(t))`."""
    peak, curvature = tsr.asinh(v / x), tsr.sqrt(v * v + x * x)
    reach = tsr.minimum(tsr.abs_(peak) + tsr.acosh(1 + 40 / x), 40 / curvature + tsr.sqrt(80 / curvature))
    step = 0.5 / tsr.sqrt(curvature + 6)
    return _log_of_sum(
        lambda t: v * t - 2 * x * tsr.sinh(t / 2) * tsr.sinh(t / 2), peak, peak - reach, peak + reach, step
    )


def _by_order(log: Callable[[Val, Val], Val]) -> Callable[..., Val]:
    return lambda y, v, x: tsr.select(tsr.eq(y, 0) & (v >= 0), 0, y * slope_of(log, 0, v, x))


def noncentral_chi2_density(x: Val, df: Val, nc: Val) -> Val:
    order, gap = df / 2 - 1, tsr.sqrt(x) - tsr.sqrt(nc)
    return tsr.exp((order * tsr.log(x / nc) - gap * gap) / 2) * special("ive", order, tsr.sqrt(nc * x)) / 2


SLOPES = {
    "chndtr": [
        lambda y, x, df, nc: noncentral_chi2_density(x, df, nc),
        None,
        lambda y, x, df, nc: -noncentral_chi2_density(x, df + 2, nc),
    ],
    "i0": [lambda y, x: special("i1", x)],
    "i1": [lambda y, x: _mean("iv", 1, x)],
    "iv": [_by_order(_log_i), lambda y, v, x: _mean("iv", v, x)],
    "i0e": [lambda y, x: special("i1e", x) - tsr.sign(x) * y],
    "i1e": [lambda y, x: _mean("ive", 1, x) - tsr.sign(x) * y],
    "ive": [_by_order(_log_i), lambda y, v, x: _mean("ive", v, x) - tsr.sign(x) * y],
    "k0": [lambda y, x: -special("k1", x)],
    "k1": [lambda y, x: -special("k0", x) - y / x],
    "kv": [_by_order(_log_k), lambda y, v, x: -_mean("kv", v, x)],
    "k0e": [lambda y, x: y - special("k1e", x)],
    "k1e": [lambda y, x: y - special("k0e", x) - y / x],
    "kve": [_by_order(_log_k), lambda y, v, x: y - _mean("kve", v, x)],
    "j0": [lambda y, x: -special("j1", x)],
    "j1": [lambda y, x: _mean("jv", 1, x, -1)],
    "jv": [None, lambda y, v, x: _mean("jv", v, x, -1)],
    "y0": [lambda y, x: -special("y1", x)],
    "y1": [lambda y, x: special("y0", x) - y / x],
    "yv": [None, lambda y, v, x: _mean("yv", v, x, -1)],
}
