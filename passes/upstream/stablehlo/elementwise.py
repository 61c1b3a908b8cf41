"""Element-wise operations. Most are one of `arith` or `math`, chosen by the element type."""

from __future__ import annotations

import math
from collections.abc import Callable

from ....dialects import graph
from ....dialects import tensor as tsr
from ....dialects.autodiff import StopGradientOp
from ....dialects.core.elements import element_of, float_info, integer_like, is_complex, is_floating
from ....dialects.core.errors import BadType, Unsupported
from ....dialects.core.types import BOOL, I32
from ....dialects.core.value import Val
from ....dialects.graph.nn.activations import SigmoidOp
from ....dialects.syntax.verbatim import word
from .. import scalars
from ..elements import Holder
from ..site import Site, means

BY_TYPE = {  # for floats, signed integers, unsigned integers and booleans; the last that is given serves the rest
    "add": "addf addi addi ori",
    "subtract": "subf subi",
    "multiply": "mulf muli muli andi",
    "divide": "divf divsi divui",
    "remainder": "remf remsi remui",
    "maximum": "maximumf maxsi maxui ori",
    "minimum": "minimumf minsi minui andi",
    "power": "powf ipowi",
    "abs": "absf absi",
    "and": "andi",
    "or": "ori",
    "xor": "xori",
    "shift_left": "shli",
    "shift_right_arithmetic": "shrsi",
    "shift_right_logical": "shrui",
    "popcnt": "ctpop",
    "count_leading_zeros": "ctlz",
    "exponential": "exp",
    "exponential_minus_one": "expm1",
    "log_plus_one": "log1p",
    "sine": "sin",
    "cosine": "cos",
    "round_nearest_afz": "round",
    "round_nearest_even": "roundeven",
    "is_finite": "isfinite",
    "is_inf": "isinf",
}
_SAME_NAME = "acos acosh asin asinh atan atan2 atanh cbrt ceil cosh erf erfc floor log rsqrt select sinh sqrt tan tanh"
BY_TYPE |= {name: name for name in _SAME_NAME.split()}


@means("chlo", "next_after", pointwise=True)
def _next_after(site: Site, x: Val, target: Val) -> Val:
    """It follows `x`, and so has the slope 1."""
    pattern = tsr.bitcast(x, integer_like(x.dtype, signed=True))
    away = tsr.bitcast(tsr.select(tsr.eq(x < target, x > 0), pattern + 1, pattern - 1), x.dtype)
    moved = tsr.select(tsr.eq(x, 0), tsr.copysign(float(float_info(x.dtype).smallest_subnormal), target), away)
    moved = StopGradientOp.of()(tsr.select((x < target) | (target < x), moved, tsr.maximum(x, target)))
    return tsr.select(tsr.abs_(x) < math.inf, moved - (StopGradientOp.of()(x) - x), moved)


def _digamma(x: Val) -> Val:
    return tsr.select(tsr.eq(x, 0), math.nan, tsr.special("psi", x))


FORMULAS: dict[str, Callable[..., Val]] = {
    "negate": tsr.neg,
    "real": tsr.real,
    "imag": tsr.imag,
    "conj": tsr.conj,
    "complex": tsr.complex_,
    "not": lambda x: ~x,
    "square": lambda x: x * x,
    "sign": lambda x: tsr.copysign(tsr.sign(x), x) if is_floating(x.dtype) else tsr.sign(x),
    "logistic": lambda x: SigmoidOp.of()(x),
    "is_pos_inf": lambda x: tsr.eq(x, math.inf),
    "is_neg_inf": lambda x: tsr.eq(x, -math.inf),
    "erf_inv": lambda x: tsr.special("erfinv", x),
    "lgamma": lambda x: tsr.special("gammaln", tsr.select(tsr.eq(x, -math.inf), math.inf, x)),
    "digamma": _digamma,
}


ON_COMPLEX: dict[str, Callable[..., Val]] = {
    "abs": graph.magnitude,
    "sign": graph.sign,
    "power": graph.power,
    "rsqrt": lambda z: 1 / tsr.sqrt(z),
    "logistic": lambda z: 1 / (1 + tsr.exp(-z)),
}
"""Where the meaning for floats does not serve."""


def apply(name: str, holder: Holder, *operands: Val) -> Val:
    choices = BY_TYPE[name].split()
    kind = 0 if holder.is_float else 3 if holder.dtype == BOOL else 2 if holder.is_unsigned else 1
    result = scalars.apply(choices[min(kind, len(choices) - 1)], holder, *operands)
    if name in ("divide", "remainder") and not holder.is_float:
        by_zero = operands[0] if name == "remainder" else holder.wrap(result.builder.scalar(-1))
        return tsr.select(tsr.eq(operands[1], 0), by_zero, result)
    return result


@means("stablehlo", BY_TYPE | FORMULAS, pointwise=True)
@means("chlo", BY_TYPE | FORMULAS, pointwise=True)
def _function(site: Site, *operands: Val) -> Val:
    if site.name in ON_COMPLEX and is_complex(operands[0].dtype):
        return ON_COMPLEX[site.name](*operands)
    if site.name in FORMULAS:
        return site.result.wrap(scalars.in_f32(FORMULAS[site.name], *operands))
    return apply(site.name, site.operand, *operands)


@means("chlo", "polygamma", pointwise=True)
def _polygamma(site: Site, order: Val, x: Val) -> Val:
    n = tsr.repeated_scalar(order)
    if n is None or n.known is None or float(n.known) not in range(9):
        raise Unsupported("the order must be one constant from 0 to 8")
    factor = (-1) ** int(n.known + 1) * math.factorial(int(n.known))
    return factor * tsr.special("zeta", int(n.known) + 1, x) if n.known else _digamma(x)


@means("stablehlo", "clamp", pointwise=True)
def _clamp(site: Site, low: Val, x: Val, high: Val) -> Val:
    return apply("minimum", site.operand, apply("maximum", site.operand, x, low), high)


@means("stablehlo", "convert", pointwise=True)
def _convert(site: Site, x: Val) -> Val:
    source, target = site.operand, site.result
    if target.dtype == BOOL:
        return x.astype(BOOL)
    if not source.is_float or target.is_float:
        return scalars.convert(x, source, target, source.is_unsigned or source.dtype == BOOL)
    end = 2 ** (target.bits - (not target.is_unsigned))  # a float that does not fit saturates, and NaN becomes 0
    x = tsr.real(x.astype(element_of(x.dtype).compute))
    x = tsr.select(tsr.eq(x, x), tsr.maximum(x, 0.0 if target.is_unsigned else -float(end)), 0)
    return tsr.select(x >= float(end), end - 1, scalars.convert(x, source, target, target.is_unsigned))


@means("stablehlo", "reduce_precision", pointwise=True)
def _reduce_precision(site: Site, x: Val) -> Val:
    own, exponent, mantissa = float_info(x.dtype), site.integer("exponent_bits"), site.integer("mantissa_bits")
    if exponent < own.nexp or mantissa < own.nmant:
        raise Unsupported(f"floats of {exponent} and {mantissa} bits are not supported; convert to f16 or bf16")
    return x


def rank_among_equals(x: Val) -> Val:
    """In the total order, NaNs lie beyond the infinity of their sign, and -0.0 before 0.0."""
    return tsr.select(tsr.eq(x, x), 1, x.builder.constant(2, I32)) * (1 - 2 * (tsr.copysign(1.0, x) < 0).astype(I32))


def _in_total_order(relation: str, a: Val, b: Val) -> Val:
    holds = scalars.RELATIONS[relation]
    return tsr.select((a < b) | (b < a), holds(a, b), holds(rank_among_equals(a), rank_among_equals(b)))


@means("stablehlo", "compare", pointwise=True)
def _compare(site: Site, a: Val, b: Val) -> Val:
    relation, holder = word(site.setting("comparison_direction")).lower(), site.operand
    if relation not in scalars.RELATIONS:
        raise BadType(f"there is no comparison {relation.upper()}")
    if holder.is_float and site.has("compare_type") and word(site.setting("compare_type")) == "TOTALORDER":
        return _in_total_order(relation, a, b)
    return scalars.RELATIONS[relation](a, b)
