"""Elementary functions of scalars and vectors: reduce the argument, sum a polynomial, undo the reduction.

They hold their accuracy without a fused multiply-add, and ordinary arguments meet no denormal numbers on the way.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ...dialects.core.types import F32, F64, I32, I64, DType
from ..code import Code, Reg
from .coefficients import COS, ERF, EXP, EXP2, LOG, LOG2_ERFC, LOG_ERFC, SIN, TANH


class _Format(NamedTuple):
    integer: DType
    mantissa: int
    bias: int
    ln2: tuple[float, float]
    """In two parts, of which the first is short enough that its product with any exponent is exact."""
    erf_is_one: float

    @property
    def rounder(self) -> float:
        """Adding this rounds to an integer, which then lies in the low bits of the sum."""
        return 1.5 * 2.0**self.mantissa


FORMATS = {
    F32: _Format(I32, 23, 127, (0.693145751953125, 1.428606765330187e-06), 4),
    F64: _Format(I64, 52, 1023, (0.6931471805601177, -1.7239444525614835e-13), 6),
}
_LN2 = math.log(2)
_HALF_PI = 1.5707963267923333, 2.5633441515839558e-12, 1.0562999066987428e-23
_LARGEST_ANGLE = 1e5
"""Below 2^16 quarter turns, products with the first two parts of `_HALF_PI`, of 37 bits each, are exact."""


def by_lane(code: Code, function: Callable[..., Reg], *arguments: Reg) -> Reg:
    def lane(i: Reg, result: Reg) -> Reg:
        return code.insert(result, i, function(*(code.extract(x, i) for x in arguments)))

    return code.for_(0, arguments[0].lanes, 1, lane, arguments[:1])[0] if arguments[0].lanes else function(*arguments)


def polynomial(code: Code, x: Reg, table: Mapping[DType, Sequence[float]]) -> Reg:
    def horner(x: Reg, coefficients: Sequence[float]) -> Reg:
        total = code.as_kind(coefficients[-1], x.kind)
        for coefficient in reversed(coefficients[:-1]):
            total = code.fma(total, x, coefficient)
        return total

    first, *rest = coefficients = table[x.dtype]
    if len(coefficients) < 8:
        return horner(x, coefficients)
    # Even and odd powers side by side halve the latency. The largest term still comes last.
    return code.fma(code.fma(horner(x * x, rest[1::2]), x, horner(x * x, rest[::2])), x, first)


def clamp(code: Code, x: Reg, least: float, most: float) -> Reg:
    return code.primitive("minimum", code.primitive("maximum", x, least), most)


def nearest_multiple(code: Code, x: Reg, unit: float, bias: int = 0) -> tuple[Reg, Reg]:
    """`x / unit` rounded to `n`: as a float, and as an integer whose low bits are those of `n + bias`."""
    format = FORMATS[x.dtype]
    shifted = code.fma(x, 1 / unit, format.rounder + bias)
    return shifted - (format.rounder + bias), code.bitcast(shifted, format.integer)


def power_of_two(code: Code, biased_exponent: Reg, dtype: DType) -> Reg:
    return code.bitcast(biased_exponent << FORMATS[dtype].mantissa, dtype)


def _reduced_exp(code: Code, x: Reg, bias: int) -> tuple[Reg, Reg]:
    """`y` near 1 and `n + bias`, where exp(x) = y 2^n."""
    high, low = FORMATS[x.dtype].ln2
    n, exponent = nearest_multiple(code, x, _LN2, bias)
    r = code.fma(n, -low, code.fma(n, -high, x))
    return code.fma(code.fma(polynomial(code, r, EXP), r, 1), r, 1), exponent


def moderate_exp(code: Code, x: Reg) -> Reg:
    """For results that are far from overflow and underflow."""
    y, exponent = _reduced_exp(code, x, FORMATS[x.dtype].bias)
    return y * power_of_two(code, exponent, x.dtype)


def exp(code: Code, x: Reg) -> Reg:
    format = FORMATS[x.dtype]
    least, most = -(format.bias + format.mantissa + 0.5) * _LN2, (format.bias + 1.25) * _LN2
    y, exponent = _reduced_exp(code, clamp(code, x, least, most), 2 * format.bias)
    return scaled(code, y, exponent, x < least)


def scaled(code: Code, y: Reg, exponent: Reg, vanishes: Reg) -> Reg:
    """y 2^n, given n with twice the bias."""
    # 2^n comes in two factors, since it may be out of range itself. A zero factor spares masked logits the underflow.
    half = code.shift_right_unsigned(exponent, 1)
    first, second = (power_of_two(code, part, y.dtype) for part in (half, exponent - half))
    return y * first * code.select(vanishes, 0, second)


def expm1(code: Code, x: Reg) -> Reg:
    format = FORMATS[x.dtype]
    clamped = clamp(code, x, -(format.mantissa + 4) * _LN2, (format.bias + 1.25) * _LN2)
    n, exponent = nearest_multiple(code, clamped, _LN2, format.bias - 1)
    head, rest = code.fma(n, -format.ln2[0], clamped), n * -format.ln2[1]
    r = head + rest
    tail = code.fma(r * r, polynomial(code, r, EXP), rest)
    # Half of 2^n (1 + head + tail) - 1, from the largest terms down so that they cancel exactly.
    scale = power_of_two(code, exponent, x.dtype)
    half = code.fma(scale, tail, code.fma(scale, head, scale - 0.5))
    return code.select(code.primitive("abs", x) < 2.0 ** -(format.mantissa + 1), x, half + half)


def normalized(code: Code, x: Reg) -> tuple[Reg, Reg]:
    """`x 2^n`, which is not denormal, and `n`."""
    format = FORMATS[x.dtype]
    is_denormal = x < 2.0 ** (1 - format.bias)
    normal = code.select(is_denormal, x * 2.0**format.mantissa, x)
    return normal, code.select(is_denormal, code.const(format.mantissa, x.dtype), 0)


def near_one(code: Code, normal: Reg, scaled_by: Reg | int) -> tuple[Reg, Reg]:
    """`f` and `k`, where normal = (1 + f) 2^(k + scaled_by) and 1 + f lies between sqrt(1/2) and sqrt(2)."""
    dtype, format = normal.dtype, FORMATS[normal.dtype]
    carry = round((2 - math.sqrt(2)) * 2**format.mantissa)  # adding this makes k the exponent field
    bits = code.bitcast(normal, format.integer) + carry
    f = code.bitcast((bits & (2**format.mantissa - 1)) + ((format.bias << format.mantissa) - carry), dtype) - 1
    # Few machines convert vectors of 64-bit integers, so the field becomes the low bits of a float instead.
    field = code.shift_right_unsigned(bits, format.mantissa) | (format.bias + format.mantissa) << format.mantissa
    return f, code.bitcast(field, dtype) - (2**format.mantissa + format.bias) - scaled_by


def _log(code: Code, x: Reg, f: Reg, k: Reg, correction: Reg | None = None) -> Reg:
    """`log(x) + correction`, given x = (1 + f) 2^k. The method is fdlibm's."""
    format = FORMATS[x.dtype]
    s, half_square = f / (f + 2), f * f * 0.5
    small = k * format.ln2[1] if correction is None else code.fma(k, format.ln2[1], correction)
    small = code.fma(s, code.fma(s * s, polynomial(code, s * s, LOG), half_square), small)
    result = code.fma(k, format.ln2[0], f - (half_square - small))
    return code.select(
        x > 0, code.select(x < math.inf, result, x), code.select(x.eq(0), code.as_kind(-math.inf, x.kind), math.nan)
    )


def log(code: Code, x: Reg) -> Reg:
    return _log(code, x, *near_one(code, *normalized(code, x)))


def log1p(code: Code, x: Reg) -> Reg:
    rounded = x + 1
    result = _log(code, rounded, *near_one(code, rounded, 0), (x - (rounded - 1)) / rounded)
    return code.select(x.eq(0), x, result)


def tanh(code: Code, x: Reg) -> Reg:
    size = code.primitive("minimum", code.primitive("abs", x), 20)
    square = size * size
    small = code.fma(size, square * polynomial(code, square, TANH), size)
    large = 1 - 2 / (moderate_exp(code, size + size) + 1)
    return code.primitive("copysign", code.select(size < 0.625, small, large), x)


def erf_plus_one(code: Code, x: Reg) -> Reg:
    """For f32, to within 2^-22. One formula serves every argument, since only the absolute error counts."""
    format = FORMATS[x.dtype]
    size, offset = code.primitive("minimum", code.primitive("abs", x), format.erf_is_one), format.rounder + format.bias
    slope = polynomial(code, size, LOG2_ERFC)
    shifted = code.fma(size, slope, offset)
    r, scale = (
        code.fma(size, slope, offset - shifted),
        power_of_two(code, code.bitcast(shifted, format.integer), x.dtype),
    )
    return code.primitive("copysign", code.fma(code.fma(polynomial(code, r, EXP2), r, 1), -scale, 1), x) + 1


def erf(code: Code, x: Reg) -> Reg:
    size = code.primitive("minimum", code.primitive("abs", x), FORMATS[x.dtype].erf_is_one)
    small = code.fma(size, polynomial(code, size * size, ERF), size)
    large = 1 - moderate_exp(code, polynomial(code, size - 1, LOG_ERFC))
    return code.primitive("copysign", code.select(size < 1, small, large), x)


def _reduced_sin(code: Code, r: Reg) -> Reg:
    return code.fma(r, r * r * polynomial(code, r * r, SIN), r)


def _reduced_cos(code: Code, r: Reg) -> Reg:
    return code.fma(r * r, polynomial(code, r * r, COS), 1)


def _quarter_turns(code: Code, x: Reg) -> tuple[Reg, Reg]:
    """`r`, rounded only once, and the low bits of `n`, where x = r + n pi / 2. Both formats work in doubles."""
    wide = code.cast(x, F64)
    n, turns = nearest_multiple(code, wide, math.pi / 2)
    first, second = code.fma(n, -_HALF_PI[0], wide), n * _HALF_PI[1]
    r = first - second
    if x.dtype == F64:
        r += code.fma(n, -_HALF_PI[2], (first - r) - second)
    return code.cast(r, x.dtype), code.cast(turns, FORMATS[x.dtype].integer)


def _sinusoid(code: Code, x: Reg, name: str) -> Reg:
    is_cos, size = name == "cos", code.primitive("abs", x)

    def anywhere() -> list[Reg]:
        r, turns = _quarter_turns(code, x)
        turns += int(is_cos)
        y = code.select((turns & 1).eq(0), _reduced_sin(code, r), _reduced_cos(code, r))
        y, is_huge = code.select((turns & 2).eq(0), y, -y), size > _LARGEST_ANGLE

        def from_libm() -> Reg:
            return code.select(is_huge, by_lane(code, lambda it: code.intrinsic(name, [it], [it.kind])[0], x), y)

        return code.if_(code.reduce_lanes("or", is_huge), from_libm, lambda: y, unlikely=True)

    # A scalar is mostly a link in a chain, where skipping the reduction pays. It changes no bit.
    is_reduced = False if x.lanes else size < 0.785
    return code.if_(is_reduced, lambda: (_reduced_cos if is_cos else _reduced_sin)(code, x), anywhere)[0]


def sin(code: Code, x: Reg) -> Reg:
    return code.select(x.eq(0), x, _sinusoid(code, x, "sin"))


def cos(code: Code, x: Reg) -> Reg:
    return _sinusoid(code, x, "cos")
