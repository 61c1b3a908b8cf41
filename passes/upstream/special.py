"""The special functions of `math` and `chlo` that no primitive gives.

Each branch gets a harmless argument where it is not taken, so that the formulas can be differentiated as they are.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.polynomial import chebyshev

from ...dialects import tensor as tsr
from ...dialects.autodiff import StopGradientOp
from ...dialects.core.errors import Unsupported
from ...dialects.core.types import F32, F64
from ...dialects.core.value import Val

BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510)
"""Those of even index, from the second on."""
SHIFT = 10
"""From here on, Stirling's series with those terms is accurate to the last digit."""
TAIL_START, TAIL_END = 0.5, 26.5


def _polynomial(x: Val, coefficients: Sequence[float]) -> Val:
    """The constant term comes first."""
    total = x.builder.constant(coefficients[-1], x.dtype)
    for coefficient in reversed(coefficients[:-1]):
        total = total * x + coefficient
    return total


@cache
def _tail_of_erfc(degree: int) -> tuple[float, float, list[float]]:
    """`(1 + 2x) exp(x^2) erfc(x)` hardly varies. Gives it as a polynomial in `scale / (x + 4) + offset`."""
    near, far = 1 / (TAIL_START + 4), 1 / (TAIL_END + 4)
    scale, offset = 2 / (near - far), -(near + far) / (near - far)
    nodes = scale / (chebyshev.chebpts1(degree + 1) - offset) - 4
    nodes = np.round(nodes * 2**20) / 2**20  # so that their squares are exact
    values = [(1 + 2 * x) * math.exp(x * x) * math.erfc(x) for x in nodes]
    return scale, offset, chebyshev.cheb2poly(chebyshev.chebfit(scale / (nodes + 4) + offset, values, degree)).tolist()


def erfc(x: Val) -> Val:
    scale, offset, coefficients = _tail_of_erfc(9 if x.dtype == F32 else 22)
    is_far = x > TAIL_START
    far = tsr.select(is_far, tsr.minimum(x, TAIL_END + 2), 1)
    tail = tsr.exp(-far * far) * (_polynomial(scale / (far + 4) + offset, coefficients) / (1 + 2 * far))
    return tsr.select(is_far, tail, 1 - tsr.erf(x))


def erf_inv(x: Val) -> Val:
    """Halley's method from Winitzki's approximation. Its derivatives converge with it."""
    sign = tsr.copysign(1.0, x)
    is_end = tsr.eq(x * sign, 1)
    size = tsr.select(is_end, 0, x * sign)
    w = -tsr.log1p(-size) - tsr.log1p(size)
    middle = 2 / (math.pi * 0.147) - w / 2
    y = StopGradientOp.of()(tsr.sqrt(tsr.abs_(tsr.sqrt(middle * middle + w / 0.147) - middle)))
    for _ in range(2 if x.dtype == F32 else 3):
        excess = tsr.select(size < 0.5, tsr.erf(y) - size, (1 - size) - erfc(y))
        step = excess * tsr.exp(y * y) * (math.sqrt(math.pi) / 2)
        y = y - step / (1 + y * step)
    return tsr.select(is_end, math.inf, y) * sign


def _mirrored(x: Val) -> tuple[Val, Val, Val]:
    """Where the reflection formula is needed, the argument for the series, and an angle like `pi * x`."""
    mirrors = x < 0
    return mirrors, tsr.select(mirrors, 1 - x, x), math.pi * tsr.select(mirrors, x - tsr.rint(x), 0.5)


def lgamma(argument: Val) -> Val:
    """In f64, since the terms cancel near the zeros at 1 and 2."""
    mirrors, x, angle = _mirrored(argument.astype(F64))
    is_small = x < SHIFT
    small, z = tsr.select(is_small, x, 1), tsr.select(is_small, x + SHIFT, x)
    rising = tsr.select(is_small, math.prod((small + i for i in range(1, SHIFT)), start=small), 1)
    series = _polynomial(1 / (z * z), [b / ((2 * k + 2) * (2 * k + 1)) for k, b in enumerate(BERNOULLI)]) / z
    y = (z - 0.5) * (tsr.log(z) - 1) + (math.log(2 * math.pi) - 1) / 2 + series - tsr.log(rising)
    y = tsr.select(mirrors, tsr.log(math.pi / tsr.abs_(tsr.sin(angle))) - y, y)
    return tsr.select(tsr.eq(tsr.abs_(argument), math.inf), math.inf, y.astype(argument.dtype))


def polygamma(n: int, argument: Val) -> Val:
    """The derivative of order `n + 1` of `lgamma`."""
    mirrors, x, angle = _mirrored(argument.astype(F64))
    z = x + SHIFT

    def inverse_power(base: Val, exponent: int) -> Val:
        return math.prod([1 / base] * (exponent - 1), start=1 / base)

    terms = [b * math.factorial(2 * k + n + 1) / math.factorial(2 * k + 2) for k, b in enumerate(BERNOULLI)]
    y = inverse_power(z, n) * math.factorial(n - 1) if n else -tsr.log(z)
    y += inverse_power(z, n + 1) * (math.factorial(n) / 2 + _polynomial(1 / (z * z), terms) / z)
    for i in range(SHIFT):
        y += math.factorial(n) * inverse_power(x + i, n + 1)
    y = y if n % 2 else -y
    if n > 1:
        tsr.require(~mirrors.max(), "from the order 2 on, the argument may not be negative", error=Unsupported)
    elif n:
        y = tsr.select(mirrors, inverse_power(tsr.sin(angle) / math.pi, 2) - y, y)
    else:
        y = tsr.select(mirrors, y - math.pi / tsr.tan(angle), y)
        y = tsr.select((argument <= 0) & tsr.eq(argument, tsr.rint(argument)), math.nan, y)
    return y.astype(argument.dtype)
