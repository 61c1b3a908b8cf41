"""The logarithm of the gamma function and its derivatives: a rational function up to 10, and then Stirling's series."""

from __future__ import annotations

import math

from ...dialects.special.tools import ASYMPTOTIC, BERNOULLI
from ..code import Code, Reg
from .coefficients import DIGAMMA, GAMMALN
from .tools import patched, polynomial, rational

_ROOT_OF_PSI = 1.4616321449683622, 9.549995429965697e-17
_STIRLING = [b / ((2 * k + 2) * (2 * k + 1)) for k, b in enumerate(BERNOULLI[:-1])]


def _stirling(code: Code, x: Reg) -> Reg:
    """What the series adds to its leading terms."""
    inverse = 1 / x
    return inverse * polynomial(code, inverse * inverse, _STIRLING)


def _from_nearest_integer(code: Code, x: Reg) -> Reg:
    return x - code.primitive("rint", x)


def _gammaln_from_zero(code: Code, x: Reg) -> Reg:
    t = code.select(x < 1, x, x - 1)
    near = t * (t - 1) * rational(code, t, GAMMALN) + 0  # which makes a zero positive

    def with_logarithm() -> Reg:
        log = code.primitive("log", x)
        far = code.fma(x - 0.5, log - 1, _stirling(code, x) + (math.log(2 * math.pi) - 1) / 2)
        return code.select(x < 1, near - log, far)

    return patched(code, near, (x < 1) | (x >= ASYMPTOTIC), with_logarithm)


def gammaln(code: Code, x: Reg) -> Reg:
    size = code.primitive("abs", x)

    def reflected() -> Reg:
        sine = code.primitive("abs", code.primitive("sin", math.pi * _from_nearest_integer(code, x)))
        value = -code.primitive("log", sine / math.pi) - code.primitive("log", size) - y
        return code.select(size < math.inf, value, x)

    y = _gammaln_from_zero(code, size)
    return patched(code, y, x < 0, reflected)


def psi(code: Code, x: Reg) -> Reg:
    z = code.select(x < 0, 1 - x, x)
    inverse, t = 1 / z, code.select(z < 1, z, z - 1)
    near = ((t - (_ROOT_OF_PSI[0] - 1)) - _ROOT_OF_PSI[1]) * rational(code, t, DIGAMMA) - code.select(z < 1, inverse, 0)

    def far() -> Reg:
        series = polynomial(code, inverse * inverse, [b / (2 * k + 2) for k, b in enumerate(BERNOULLI[:-1])])
        return code.primitive("log", z) - inverse * code.fma(inverse, series, 0.5)

    def reflected() -> Reg:
        angle = math.pi * _from_nearest_integer(code, x)
        cotangent = code.primitive("cos", angle) / code.primitive("sin", angle)
        return code.select(angle.eq(0), math.nan, y - math.pi * cotangent)

    y = patched(code, near, z >= ASYMPTOTIC, far)
    return patched(code, y, x < 0, reflected)


def betaln(code: Code, a: Reg, b: Reg) -> Reg:
    p, q = code.primitive("minimum", a, b), code.primitive("maximum", a, b)

    def drop_by_series() -> Reg:
        """`gammaln(q) - gammaln(p + q)`, whose leading terms cancel."""
        leading = p * (1 - code.primitive("log", p + q)) - (q - 0.5) * code.primitive("log1p", p / q)
        return code.select(q < math.inf, leading + (_stirling(code, q) - _stirling(code, p + q)), -q)

    def drop() -> Reg:
        return code.primitive("special.gammaln", q) - code.primitive("special.gammaln", p + q)

    is_far = (q >= ASYMPTOTIC) & (p + q >= ASYMPTOTIC)
    return code.primitive("special.gammaln", p) + patched(code, patched(code, p, is_far, drop_by_series), ~is_far, drop)


def _zeta_from_zero(code: Code, q: Reg, s: Reg | int) -> Reg:
    """Ten terms, and the formula of Euler and Maclaurin for the rest."""

    def power(base: Reg) -> Reg:
        if isinstance(s, Reg):
            return code.primitive("pow", base, -s)
        return math.prod([inverse := 1 / base] * (s - 1), start=inverse)

    z = q + ASYMPTOTIC
    step, series = 1 / (z * z), code.as_kind(0, q.kind)
    for k in range(len(BERNOULLI), 0, -1):
        series = code.fma(series, (s + (2 * k - 1)) * (s + 2 * k) * step, BERNOULLI[k - 1] / math.factorial(2 * k))
    rest = code.select((last := power(z)).eq(0), 0, last * (z / (s - 1) + 0.5 + series * s / z))
    return code.for_(ASYMPTOTIC - 1, -1, -1, lambda k, total: total + power(q + code.cast(k, q.dtype)), [rest])[0]


def zeta(code: Code, q: Reg, s: Reg | int) -> Reg:
    """Hurwitz's. For a negative `q` the exponent must be whole, and the terms left of 0 are a difference of sums."""
    fraction, exponent = q - code.primitive("floor", q), code.as_kind(s, q.kind)
    y = _zeta_from_zero(code, code.select(q < 0, fraction, q), s)

    def continued() -> Reg:
        left = _zeta_from_zero(code, 1 - fraction, s) - _zeta_from_zero(code, 1 - q, s)
        sign = 1 - 4 * code.primitive("abs", _from_nearest_integer(code, exponent / 2))
        value = code.select(_from_nearest_integer(code, exponent).eq(0), y + sign * left, math.nan)
        return code.select(fraction.eq(0), math.inf, value)

    return code.select(
        exponent.eq(1), math.inf, code.select(exponent < 1, math.nan, patched(code, y, q <= 0, continued))
    )


FUNCTIONS = {"gammaln": gammaln, "psi": psi, "betaln": betaln}
