"""The error functions and the normal distribution, which all rest on `erfcx`, and the inverses of sigmoid curves."""

from __future__ import annotations

import math

from ...dialects.core.types import F32, F64
from ..code import Code, Reg
from .coefficients import ERFCX, QUANTILE_MIDDLE, QUANTILE_TAIL
from .tools import patched, rational

_ROOT_HALF = math.sqrt(0.5)


def _erfcx_from_zero(code: Code, x: Reg) -> Reg:
    y = rational(code, x, ERFCX)
    return patched(code, y, x > 1e8, lambda: 1 / math.sqrt(math.pi) / x)


def _bell(code: Code, size: Reg, factor: float) -> Reg:
    """`exp(factor size^2)`. The square's rounding would be amplified, so it is split into an exact part and a rest."""
    size = code.primitive("minimum", size, 40)
    short = code.cast(code.cast(size, F32), F64)
    rest = (size - short) * (size + short) * factor
    correction = code.fma(code.fma(code.fma(rest, 1 / 6, 0.5), rest, 1), rest, 1)
    return code.primitive("exp", short * short * factor) * correction


def erfcx(code: Code, x: Reg) -> Reg:
    y = _erfcx_from_zero(code, size := code.primitive("abs", x))
    return patched(code, y, x < 0, lambda: 2 * _bell(code, size, 1) - y)


def erfc(code: Code, x: Reg) -> Reg:
    tail = _erfcx_from_zero(code, size := code.primitive("abs", x)) * _bell(code, size, -1)
    return code.select(x < 0, 2 - tail, tail)


def _scaled_tail(code: Code, x: Reg) -> tuple[Reg, Reg]:
    """`ndtr(-|x|)`, as two factors of which only the second underflows."""
    size = code.primitive("abs", x)
    return _erfcx_from_zero(code, size * _ROOT_HALF) * 0.5, _bell(code, size, -0.5)


def ndtr(code: Code, x: Reg) -> Reg:
    scaled, bell = _scaled_tail(code, x)
    return code.select(x < 0, scaled * bell, 1 - scaled * bell)


def log_ndtr(code: Code, x: Reg) -> Reg:
    """One logarithm serves both sides. On the right, it is corrected for the rounding of its argument."""
    scaled, bell = _scaled_tail(code, x)
    rounded = 1 - scaled * bell
    log = code.primitive("log", code.select(x < 0, scaled, rounded))
    return log + code.select(x < 0, x * -0.5 * x, ((1 - rounded) - scaled * bell) / rounded)


def _quantile(code: Code, offset: Reg, tail: Reg) -> Reg:
    """`ndtri(1/2 + offset)`, given also the smaller of the two tails, which is more exact when it is small."""

    def far() -> Reg:
        root = code.primitive("sqrt", -code.primitive("log", tail))
        size = code.select(tail.eq(0), math.inf, rational(code, root - 1.5, QUANTILE_TAIL))
        return code.primitive("copysign", size, offset)

    middle = offset * rational(code, 3 / 16 - offset * offset, QUANTILE_MIDDLE)
    return patched(code, middle, tail < 0.075, far)


def ndtri(code: Code, p: Reg) -> Reg:
    return _quantile(code, p - 0.5, code.select(p < 0.5, p, 1 - p))


def erfinv(code: Code, x: Reg) -> Reg:
    return _quantile(code, x * 0.5, (1 - code.primitive("abs", x)) * 0.5) * _ROOT_HALF


def erfcinv(code: Code, x: Reg) -> Reg:
    return _quantile(code, (1 - x) * 0.5, code.select(x < 1, x, 2 - x) * 0.5) * _ROOT_HALF


def logit(code: Code, p: Reg) -> Reg:
    """Near 1/2, the odds are near 1 and their rounding would show."""
    odds = p / (1 - p)
    correction = ((2 * p - 1) / (1 - p) - (odds - 1)) / odds
    return code.primitive("log", odds) + code.select(code.primitive("abs", p - 0.5) < 0.25, correction, 0)


FUNCTIONS = {f.__name__: f for f in (erfc, erfcx, ndtr, log_ndtr, ndtri, erfinv, erfcinv, logit)}
