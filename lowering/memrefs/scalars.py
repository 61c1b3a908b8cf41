"""`arith` and `math` on scalars. Where MLIR leaves a result undefined it is some number, or else an error."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import cast

from xdsl.dialects.builtin import FloatAttr, IntegerAttr
from xdsl.ir import Operation

from ...dialects import low
from ...dialects.core.elements import U64, integer_like, is_half, is_integer
from ...dialects.core.types import BOOL, F32, I32, I64, DType
from .. import elementary
from ..code import BYTE, Code, Reg, kind_of

DIVISIONS = ("divsi", "divui", "remsi", "remui", "floordivsi", "ceildivsi", "ceildivui")
"""Their caller must refuse a divisor of zero."""


def compute(code: Code, op: Operation, operands: list[Reg]) -> Reg | None:
    """None for an operation that is not known here."""
    name, dtype = op.name.partition(".")[2], kind_of(op.results[0].type).dtype
    if name == "constant":
        literal = op.properties["value"]
        return code.const(literal.value.data, dtype) if isinstance(literal, IntegerAttr | FloatAttr) else None
    if name not in ("select", *_CONVERSIONS) and any(is_half(x.dtype) for x in operands):
        wide = _computed(code, op, name, F32, [code.cast(x, F32) if is_half(x.dtype) else x for x in operands])
        return None if wide is None else code.cast(wide, dtype)
    return _computed(code, op, name, dtype, operands)


def _computed(code: Code, op: Operation, name: str, dtype: DType, operands: list[Reg]) -> Reg | None:
    if name in ("cmpi", "cmpf"):
        predicates = low.INTEGER_PREDICATES if name == "cmpi" else low.FLOAT_PREDICATES
        predicate = predicates[cast(IntegerAttr, op.properties["predicate"]).value.data]
        return (_compare_integers if name == "cmpi" else _compare_floats)(code, predicate, *operands)
    if name in _CONVERSIONS:
        return _CONVERSIONS[name](code, operands[0], dtype)
    if name not in _FUNCTIONS:
        return None
    if dtype == BOOL and name not in ("select", "andi", "ori", "xori") and not name.startswith("is"):
        return _truncated(code, _FUNCTIONS[name](code, *(_signed(code, x, I32) for x in operands)), BOOL)
    return _FUNCTIONS[name](code, *operands)


def _truncated(code: Code, x: Reg, dtype: DType) -> Reg:
    return (x & 1).ne(0) if dtype == BOOL else code.cast(x, dtype)


def _signed(code: Code, x: Reg, dtype: DType) -> Reg:
    return code.select(x, code.const(-1, dtype), 0) if x.dtype == BOOL else _truncated(code, x, dtype)


def _unsigned(code: Code, x: Reg, dtype: DType) -> Reg:
    if x.dtype == BOOL or (is_integer(dtype) and dtype.itemsize <= x.dtype.itemsize) or dtype == BOOL:
        return x if x.dtype == dtype else _truncated(code, x, dtype)
    return code.cast(code.bitcast(x, integer_like(x.dtype, signed=False)), dtype)


def _to_unsigned(code: Code, x: Reg, dtype: DType) -> Reg:
    return _truncated(code, code.cast(code.cast(x, U64), I64), dtype)


def _compare_integers(code: Code, predicate: str, a: Reg, b: Reg) -> Reg:
    if a.dtype == BOOL:
        a, b = _signed(code, a, BYTE), _signed(code, b, BYTE)
    if predicate in ("eq", "ne"):
        return code.compare(predicate, a, b)
    a, b = (b, a) if predicate[1] == "g" else (a, b)
    less = code.below if predicate[0] == "u" else partial(code.compare, "lt")
    return less(a, b) if predicate[2] == "t" else ~less(b, a)


def _compare_floats(code: Code, predicate: str, a: Reg, b: Reg) -> Reg:
    """One that starts with `u` also holds if either is NaN."""
    match predicate:
        case "false" | "true":
            return code.reg(predicate == "true")
        case "uno":
            return a.ne(a) | b.ne(b)
        case "ord":
            return a.eq(a) & b.eq(b)
        case "une":
            return a.ne(b)
        case "one":
            return (a < b) | (b < a)
        case "ogt" | "oge":
            return code.compare(f"l{predicate[2]}", b, a)
        case "oeq" | "olt" | "ole":
            return code.compare(predicate[1:], a, b)
    return _compare_floats(code, f"o{predicate[1:]}", a, b) | _compare_floats(code, "uno", a, b)


def _quotient(code: Code, a: Reg, b: Reg) -> Reg:
    """The machine would trap on the least integer over -1."""
    return code.select(b.eq(-1), -a, a // code.select(b.eq(-1), 1, b))


def _ceiling(code: Code, a: Reg, b: Reg) -> Reg:
    return code.primitive("floor_div", a, b) + code.cast(code.primitive("mod", a, b).ne(0), a.dtype)


def _unsigned_ceiling(code: Code, a: Reg, b: Reg) -> Reg:
    return code.binary("quotient_unsigned", a, b) + code.cast(code.binary("remainder_unsigned", a, b).ne(0), a.dtype)


def _intrinsic(name: str, *flags: bool) -> Callable[..., Reg]:
    return lambda code, *operands: code.intrinsic(name, [*operands, *flags], [operands[0].kind])[0]


def _primitive(name: str) -> Callable[..., Reg]:
    return lambda code, *operands: code.primitive(name, *operands)


_CONVERSIONS: dict[str, Callable[[Code, Reg, DType], Reg]] = {
    **dict.fromkeys(("index_cast", "extsi", "trunci", "sitofp"), _signed),
    **dict.fromkeys(("index_castui", "extui", "uitofp"), _unsigned),
    **dict.fromkeys(("extf", "truncf", "fptosi"), Code.cast),
    "fptoui": _to_unsigned,
    "bitcast": Code.bitcast,
}
_PRIMITIVES = {
    **{name + kind: name for name in ("add", "sub", "mul", "abs") for kind in "if"},
    **{name + "i": name for name in ("and", "or", "xor", "shl")},
    **{name: name for name in ("select", "sqrt", "copysign", "floor", "ceil", "trunc")},
    **{name: name for name in (*elementary.INLINED, *elementary.IN_LIBM)},
    **{"divf": "div", "remf": "fmod", "negf": "neg", "shrsi": "shr", "floordivsi": "floor_div", "roundeven": "rint"},
    **{"maxsi": "maximum", "minsi": "minimum"},
}
_INTRINSICS = {
    **{name: name for name in ("fma", "round", "exp2", "ctpop")},
    **{name + "f": name for name in ("maximum", "minimum")},
    **{"maxnumf": "maximumnum", "minnumf": "minimumnum", "maxui": "umax", "minui": "umin"},
}
_FUNCTIONS: dict[str, Callable[..., Reg]] = {
    **{name: _primitive(primitive) for name, primitive in _PRIMITIVES.items()},
    **{name: _intrinsic(intrinsic) for name, intrinsic in _INTRINSICS.items()},
    **{name: _intrinsic(name, False) for name in ("ctlz", "cttz")},
    "divsi": _quotient,
    "remsi": lambda code, a, b: a - _quotient(code, a, b) * b,
    "ceildivsi": _ceiling,
    "divui": lambda code, a, b: code.binary("quotient_unsigned", a, b),
    "remui": lambda code, a, b: code.binary("remainder_unsigned", a, b),
    "ceildivui": _unsigned_ceiling,
    "shrui": lambda code, a, b: code.shift_right_unsigned(a, b & (8 * a.dtype.itemsize - 1)),
    "rsqrt": lambda code, x: 1 / code.primitive("sqrt", x),
    "fpowi": lambda code, x, n: code.primitive("pow", x, code.cast(n, x.dtype)),
    "isnan": lambda code, x: x.ne(x),
    "isinf": lambda code, x: code.primitive("abs", x).eq(float("inf")),
    "isfinite": lambda code, x: code.primitive("abs", x) < float("inf"),
}
