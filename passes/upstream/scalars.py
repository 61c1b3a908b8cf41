"""The meaning of `arith` and `math` in primitives. All are element-wise, so they serve tensors as well."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, FloatAttr, IntegerAttr

from ...dialects import tensor as tsr
from ...dialects.core.elements import U64, float_info, integer_like, is_half
from ...dialects.core.errors import BadValue, Unsupported
from ...dialects.core.types import BOOL, F32
from ...dialects.core.value import Val
from ...dialects.upstream.arith import PREDICATES
from . import bits
from .elements import Holder, array_of
from .site import Site, means


def _add(a: Val, b: Val) -> Val:
    """A tensor of zeros would be taken for an accumulator and dropped, though it turns -0.0 into 0.0."""
    a, b = tsr.align(a, b)
    return tsr.broadcast(_compact(a) + _compact(b), a.shape or b.shape)


def _compact(x: Val) -> Val:
    return x if (scalar := tsr.repeated_scalar(x)) is None else scalar


def with_sign_of_zero(extreme: Val, sign: Val, is_maximum: bool) -> Val:
    """To MLIR, -0.0 is less than 0.0. `sign` is the same extreme of the operands' signs."""
    return _add(extreme, tsr.copysign(0.0, sign)) if is_maximum else -_add(-extreme, tsr.copysign(0.0, -sign))


def _extremum(function: Callable[[Val, Val], Val], is_maximum: bool) -> Callable[[Val, Val], Val]:
    def build(a: Val, b: Val) -> Val:
        known = [x for x in (_compact(a).known, _compact(b).known) if x is not None]
        if any(x.all() for x in known):
            return function(a, b)
        decisive = [x for x in known if not x.ndim and np.signbit(x) != is_maximum]
        sign = a.builder.constant(decisive[0]) if decisive else function(tsr.copysign(1.0, a), tsr.copysign(1.0, b))
        return with_sign_of_zero(function(a, b), sign, is_maximum)

    return build


def _ignoring_nan(extremum: Callable[[Val, Val], Val]) -> Callable[[Val, Val], Val]:
    return lambda a, b: tsr.select(tsr.ne(a, a), b, tsr.select(tsr.ne(b, b), a, extremum(a, b)))


def _round_half_away(x: Val) -> Val:
    whole = tsr.trunc(x)
    return tsr.select(tsr.abs_(x - whole) >= 0.5, whole + tsr.sign(x), whole)


def _divide_up(a: Val, b: Val) -> Val:
    return a // b + tsr.ne(a % b, 0).astype(a.dtype)


def _divide_towards_zero(a: Val, b: Val) -> Val:
    return tsr.select((a < 0) ^ (b < 0), _divide_up(a, b), a // b)


def _integer_power(base: Val, exponent: Val) -> Val:
    """By squaring. A negative power is rounded towards zero."""

    def step(bit: Val, total: Val, square: Val) -> list[Val]:
        return [
            tsr.select(tsr.ne(tsr.shr(exponent, bit.astype(base.dtype)) & 1, 0), total * square, total),
            square * square,
        ]

    ones = base.builder.full(base.shape or exponent.shape, 1, base.dtype)
    power = base.builder.for_(0, 8 * base.dtype.itemsize - 1, step, [ones, base])[0]
    return tsr.select((exponent < 0) & tsr.ne(tsr.abs_(base), 1), 0, power)


_SAME_NAME = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf exp expm1 floor log log10 log1p"
_SAME_NAME += " log2 sin sinh sqrt tan tanh trunc"
_MAXIMUM, _MINIMUM = _extremum(tsr.maximum, True), _extremum(tsr.minimum, False)

ON_VALUES: dict[str, Callable[..., Val]] = {
    **{name: getattr(tsr, name) for name in _SAME_NAME.split()},
    "absf": tsr.abs_,
    "erfc": lambda x: tsr.special("erfc", x),
    "exp2": lambda x: tsr.PowOp.build(2.0, x),
    "fma": lambda a, b, c: _add(a * b, c),
    "fpowi": lambda x, n: tsr.PowOp.build(x, n.astype(x.dtype)),
    "powf": tsr.PowOp.build,
    "round": _round_half_away,
    "roundeven": tsr.rint,
    "rsqrt": lambda x: 1.0 / tsr.sqrt(x),
    "isnan": lambda x: tsr.ne(x, x),
    "isinf": lambda x: tsr.eq(tsr.abs_(x), math.inf),
    "isfinite": lambda x: tsr.abs_(x) < math.inf,
    "isnormal": lambda x: (tsr.abs_(x) < math.inf) & (tsr.abs_(x) >= float(float_info(x.dtype).smallest_normal)),
    "addf": _add,
    "subf": tsr.sub,
    "mulf": tsr.mul,
    "divf": tsr.div,
    "remf": tsr.fmod,
    "negf": tsr.neg,
    "maximumf": _MAXIMUM,
    "minimumf": _MINIMUM,
    "maxnumf": _ignoring_nan(_MAXIMUM),
    "minnumf": _ignoring_nan(_MINIMUM),
    "andi": tsr.and_,
    "ori": tsr.or_,
    "xori": tsr.xor,
    "select": tsr.select,
}
ON_LOW_BITS: dict[str, Callable[..., Val]] = {"addi": tsr.add, "subi": tsr.sub, "muli": tsr.mul, "shli": tsr.shl}
ON_SIGNED: dict[str, Callable[..., Val]] = {
    "absi": tsr.abs_,
    "divsi": _divide_towards_zero,
    "floordivsi": tsr.floor_div,
    "ceildivsi": _divide_up,
    "remsi": lambda a, b: a - b * _divide_towards_zero(a, b),
    "maxsi": tsr.maximum,
    "minsi": tsr.minimum,
    "shrsi": tsr.shr,
    "ipowi": _integer_power,
}


ON_UNSIGNED: dict[str, Callable[..., Val]] = {  # they also take the width
    "divui": lambda width, a, b: a // b,
    "ceildivui": lambda width, a, b: _divide_up(a, b),
    "remui": lambda width, a, b: a - b * (a // b),
    "maxui": lambda width, a, b: tsr.maximum(a, b),
    "minui": lambda width, a, b: tsr.minimum(a, b),
    "shrui": lambda width, a, b: tsr.shr(a, b),
    "ctpop": lambda width, x: bits.count_ones(x),
    "ctlz": lambda width, x: width - bits.length(x),
    "cttz": lambda width, x: tsr.minimum(bits.count_ones((x & -x) - 1), width),
}


def in_f32(formula: Callable[..., Val], *operands: Val) -> Val:
    """An operation on f16 or bf16 rounds once, however many primitives it takes."""
    if not is_half(half := operands[0].dtype):
        return formula(*operands)
    result = formula(*(x.astype(F32) if x.dtype == half else x for x in operands))
    return result.astype(half) if result.dtype == F32 else result


def apply(name: str, holder: Holder, *operands: Val) -> Val:
    """The function of `arith` or `math` with this name, on values of the holder's type."""
    if name in ON_VALUES:
        return ON_VALUES[name](*operands) if name in ("select", "isnormal") else in_f32(ON_VALUES[name], *operands)
    if name in ON_UNSIGNED:
        return holder.wrap(ON_UNSIGNED[name](holder.bits, *map(holder.unsigned, operands)))
    as_they_are = name in ON_LOW_BITS and holder.dtype != BOOL
    return holder.wrap((ON_LOW_BITS | ON_SIGNED)[name](*(operands if as_they_are else map(holder.signed, operands))))


@means("arith", ON_VALUES | ON_LOW_BITS | ON_SIGNED | ON_UNSIGNED, pointwise=True)
@means("math", ON_VALUES | ON_SIGNED | ON_UNSIGNED, pointwise=True)
def _function(site: Site, *operands: Val) -> Val:
    return apply(site.name, site.operand, *operands)


@means("arith", "addui_extended", pointwise=True)
def _add_extended(site: Site, a: Val, b: Val) -> list[Val]:
    total = apply("addi", site.operand, a, b)
    return [total, compare_integers("ult", site.operand, total, a)]


@means("arith", "mului_extended mulsi_extended", pointwise=True)
def _multiply_extended(site: Site, a: Val, b: Val) -> list[Val]:
    holder, is_signed = site.operand, site.name == "mulsi_extended"
    a, b = ((holder.signed if is_signed else holder.unsigned)(x).astype(U64) for x in (a, b))
    high = bits.high_product(a, b) - ((tsr.shr(a, 63) * b + tsr.shr(b, 63) * a) if is_signed else 0)
    return [holder.wrap(a * b), holder.wrap(tsr.shl(high, 64 - holder.bits) | tsr.shr(a * b, holder.bits))]


def convert(x: Val, source: Holder, target: Holder, as_unsigned: bool) -> Val:
    if not source.is_float:
        return target.wrap(source.unsigned(x) if as_unsigned else source.signed(x))
    return target.wrap(x if target.is_float else x.astype(integer_like(target.dtype, signed=not as_unsigned)))


@means("arith", "extf truncf extsi extui trunci index_cast index_castui sitofp uitofp fptosi fptoui", pointwise=True)
def _cast(site: Site, x: Val) -> Val:
    if site.integer("roundingmode", 0):
        raise Unsupported("floats can only be rounded to the nearest even one")
    return convert(x, site.operand, site.result, "ui" in site.name)


@means("arith", "bitcast", pointwise=True)
@means("tensor", "bitcast")
@means("stablehlo", "bitcast_convert", pointwise=True)
def _bitcast(site: Site, x: Val) -> Val:
    source, target = site.operand, site.result
    if source.bits != target.bits:
        raise Unsupported(f"both types must be as wide, but they have {source.bits} and {target.bits} bits")
    if not (source.is_float or target.is_float):
        return target.wrap(x)
    return tsr.bitcast(
        x if source.dtype == target.dtype else tsr.bitcast(x, integer_like(x.dtype, signed=True)), target.dtype
    )


RELATIONS: dict[str, Callable[[Val, Val], Val]] = {
    "eq": tsr.eq,
    "ne": tsr.ne,
    "lt": tsr.lt,
    "le": tsr.le,
    "gt": lambda a, b: b < a,
    "ge": lambda a, b: b <= a,
}


def compare_integers(predicate: str, holder: Holder, *operands: Val) -> Val:
    return RELATIONS[predicate[-2:]](*map(holder.unsigned if predicate[0] == "u" else holder.signed, operands))


def _compare_floats(predicate: str, a: Val, b: Val) -> Val:
    """A predicate that starts with "o" is false if either operand is NaN, and one that starts with "u" is true."""
    match predicate:
        case "true" | "false":
            return a.builder.full(a.shape or b.shape, predicate == "true", BOOL)
        case "ord":
            return tsr.eq(a, a) & tsr.eq(b, b)
        case "uno":
            return tsr.ne(a, a) | tsr.ne(b, b)
        case "one":
            return (a < b) | (b < a)
    holds = RELATIONS[predicate[1:]](a, b)
    return holds if predicate[0] == "o" or predicate == "une" else holds | _compare_floats("uno", a, b)


@means("arith", "cmpi cmpf", pointwise=True)
def _compare(site: Site, a: Val, b: Val) -> Val:
    predicates, index = PREDICATES[site.op.name], site.integer("predicate")
    if not 0 <= index < len(predicates):
        raise BadValue(f"there is no predicate {index}")
    if site.name == "cmpf":
        return _compare_floats(predicates[index], a, b)
    return compare_integers(predicates[index], site.operand, a, b)


@means("arith", "constant", pointwise=True)
@means("stablehlo", "constant", pointwise=True)
@means("chlo", "constant", pointwise=True)
def _constant(site: Site) -> Val:
    if isinstance(value := site.setting("value"), IntegerAttr | FloatAttr):
        return site.builder.constant(value.value.data, site.result.dtype)
    return site.builder.constant(array_of(site.setting("value", DenseIntOrFPElementsAttr)))
