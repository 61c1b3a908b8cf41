"""The incomplete gamma and beta functions, Student's distribution function, and their inverses.

A slope by a parameter has no closed form. The logarithm of the smaller tail is a continued fraction, which the compiler
differentiates, and that relative slope times the tail itself is accurate however small the tail is.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial

from .. import tensor as tsr
from ..core.value import Val
from ..tensor import special
from .tools import slope_of, trips

Slope = Callable[..., Val]


def _fraction(terms: Callable[[Val], tuple[Val, Val]], size: Val, deviation: Val) -> Val:
    """`b0 + a0 / (b1 + a1 / ...)`, where `terms(n)` gives `bn` and `an`.

    It takes longest near the mean of a distribution with large parameters: `deviation` is in standard deviations.
    """
    count = 36 + trips(tsr.minimum(15 * tsr.exp(tsr.log(size) / 3), 400 / (deviation * deviation)))

    def step(i: Val, rest: Val) -> list[Val]:
        b, a = terms((count - 1 - i).astype(size.dtype))
        return [b + a / rest]

    return size.builder.for_(0, count, step, [terms(count.astype(size.dtype))[0]])[0]


def _times_log(power: Val, log: Val) -> Val:
    """For the logarithm of `x^power`, which is 0 also at `0^0`."""
    return power * tsr.select(tsr.eq(power, 0) & tsr.eq(log, -math.inf), 0, log)


def _by_tail(is_upper: Val, lower: Val, upper: Val, relative: Val) -> Val:
    tail = tsr.select(is_upper, -upper, lower)
    return tsr.select(tsr.eq(tail, 0), 0, tail * relative)


# Gamma


def _gamma_by_x(a: Val, x: Val) -> Val:
    return tsr.select(tsr.eq(x, math.inf), 0, tsr.exp(_times_log(a - 1, tsr.log(x)) - x - special("gammaln", a)))


def _is_upper_gamma(a: Val, x: Val) -> Val:
    return x > tsr.maximum(a, 3)


def _log_gamma_tail(a: Val, x: Val) -> Val:
    """The lower one is its first term plus the tail for `a + 1`, whose fraction does not cancel for a small `a`."""
    is_upper = _is_upper_gamma(a, x)

    def terms(n: Val) -> tuple[Val, Val]:
        b = tsr.select(is_upper, x - a + 2 * n, a - x + n) + 1
        return b, (n + 1) * tsr.select(is_upper, a - (n + 1), x)

    fraction = _fraction(terms, a, (x - a) / tsr.sqrt(tsr.maximum(a, x)))
    rest = tsr.select(is_upper, -tsr.log(fraction), tsr.log1p(x / fraction))
    return a * tsr.log(x) - x - special("gammaln", tsr.select(is_upper, a, a + 1)) + rest


def _gamma_by_a(a: Val, x: Val) -> Val:
    tails = special("gammainc", a, x), special("gammaincc", a, x)
    return _by_tail(_is_upper_gamma(a, x), *tails, slope_of(_log_gamma_tail, 0, a, x))


# Beta


def _beta_by_x(a: Val, b: Val, x: Val) -> Val:
    return tsr.exp(_times_log(a - 1, tsr.log(x)) + _times_log(b - 1, tsr.log1p(-x)) - special("betaln", a, b))


def _is_upper_beta(a: Val, b: Val, x: Val) -> Val:
    return x * (a + b + 6) > a + 3


def _log_beta_tail(a: Val, b: Val, x: Val) -> Val:
    """The fraction is DiDonato's and Morris's. The upper tail is the lower one of the mirror image."""
    is_upper = _is_upper_beta(a, b, x)
    p, q, u = (tsr.select(is_upper, *pair) for pair in ((b, a), (a, b), (1 - x, x)))
    v, gap = tsr.select(is_upper, x, 1 - x), tsr.select(is_upper, b * x - a * (1 - x), a * (1 - x) - b * x)

    def terms(n: Val) -> tuple[Val, Val]:
        before, after = tsr.select(n < 1, 1, p + (2 * n - 1)), p + (2 * n + 1)
        denominator = n + n * (q - n) * u / before + (p + n) * (gap + 1 + n * (1 + v)) / after
        return denominator, (p + n) * (p + q + n) * (n + 1) * (q - (n + 1)) * (u / after) * (u / after)

    size = a * b / (a + b)
    fraction = _fraction(terms, size, gap / tsr.sqrt(size + tsr.abs_(gap)))
    return a * tsr.log(x) + b * tsr.log1p(-x) - special("betaln", a, b) - tsr.log(fraction)


def _beta_by(position: int, a: Val, b: Val, x: Val) -> Val:
    tails = special("betainc", a, b, x), special("betaincc", a, b, x)
    return _by_tail(_is_upper_beta(a, b, x), *tails, slope_of(_log_beta_tail, position, a, b, x))


# Student


def _student_by_t(df: Val, t: Val) -> Val:
    density = tsr.exp(-(df + 1) / 2 * tsr.log1p(t * t / df) - special("betaln", df / 2, 0.5)) / tsr.sqrt(df)
    return tsr.select(tsr.eq(df, math.inf), tsr.exp(t * t * -0.5) / math.sqrt(2 * math.pi), density)


def _student_by_df(df: Val, t: Val) -> Val:
    """Both tails together are `betainc(df / 2, 1 / 2, x)`, whose `x` depends only on `t^2 / df`."""
    half, is_central = df.builder.constant(0.5, df.dtype), t * t < df
    a, b, x = (tsr.select(is_central, *pair) for pair in ((half, df / 2), (df / 2, half), (t * t, df)))
    x = x / (df + t * t)  # the lesser of it and its complement
    by_half = tsr.select(is_central, _beta_by(1, a, b, x), -_beta_by(0, a, b, x))
    return tsr.sign(t) * by_half / 4 - tsr.select(tsr.eq(tsr.abs_(t), math.inf), 0, _student_by_t(df, t) * t / (2 * df))


# A distribution function gives the slopes of its complement, and of the inverses of both.


def _shared(slope: Slope, *operands: Val) -> Val:
    """The builder shares operators by itself, but not loops."""
    return operands[0].builder.shared((slope, *operands), lambda: slope(*operands))


def _direct(slopes: Sequence[Slope], sign: int) -> list[Slope]:
    return [lambda y, *operands, slope=slope: sign * _shared(slope, *operands) for slope in slopes]


def _inverse(slopes: Sequence[Slope], sign: int) -> list[Slope]:
    *by_parameters, density = slopes

    def by_parameter(slope: Slope, x: Val, *operands: Val) -> Val:
        shift = _shared(slope, *operands[:-1], x)
        is_end = tsr.eq(operands[-1], 0) | tsr.eq(operands[-1], 1)
        return tsr.select(is_end, 0, -shift / density(*operands[:-1], x))

    return [*(partial(by_parameter, slope) for slope in by_parameters), lambda x, *rest: sign / density(*rest[:-1], x)]


_GAMMA = _gamma_by_a, _gamma_by_x
_BETA = partial(_beta_by, 0), partial(_beta_by, 1), _beta_by_x
_STUDENT = _student_by_df, _student_by_t
SLOPES = {
    "gammainc": _direct(_GAMMA, 1),
    "gammaincc": _direct(_GAMMA, -1),
    "gammaincinv": _inverse(_GAMMA, 1),
    "gammainccinv": _inverse(_GAMMA, -1),
    "betainc": _direct(_BETA, 1),
    "betaincc": _direct(_BETA, -1),
    "betaincinv": _inverse(_BETA, 1),
    "betainccinv": _inverse(_BETA, -1),
    "stdtr": _direct(_STUDENT, 1),
    "stdtrit": _inverse(_STUDENT, 1),
}
