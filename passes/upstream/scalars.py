"""The meaning of upstream `arith` and `math` in primitives. All are element-wise, so they serve tensors as well."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from xdsl.dialects import arith
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, FloatAttr, IndexType, IntegerAttr, TensorType
from xdsl.ir import Attribute, Operation

from ...dialects import tensor as tsr
from ...dialects.core.builder import Builder
from ...dialects.core.errors import Unsupported
from ...dialects.core.types import BOOL, DTYPES, I32, I64, DType, layout_of, tensor_type
from ...dialects.core.value import Val
from ...dialects.syntax.operations import from_dense


def as_tensor_type(type: Attribute) -> Attribute:
    """A scalar becomes a tensor of rank 0, and `index` becomes i64."""
    if type in DTYPES or isinstance(type, IndexType):
        return tensor_type((), DTYPES.get(type, I64))
    if isinstance(type, TensorType) or type.name in ("tuple", "fun") or "." in type.name:
        return type
    raise Unsupported(f"the type {type} is not supported; scalars are f32, f64, i32, i64, i1 or index")


def _signed(x: Val) -> Val:
    """As a signed number, the i1 `true` is -1."""
    return -x.astype(I32) if x.dtype == BOOL else x


def _in_unsigned_order(x: Val) -> Val:
    return x if x.dtype == BOOL else x ^ int(tsr.lowest(x.dtype))


def _unsigned(x: Val) -> Val:
    """The bits read as an unsigned number, in an i64."""
    if x.dtype == I64:
        tsr.require(x.min() >= 0, "unsigned numbers from 2^63 on are not supported", error=Unsupported)
    return x.astype(I64) & 0xFFFFFFFF if x.dtype == I32 else x.astype(I64)


def _divide_up(a: Val, b: Val) -> Val:
    return a // b + tsr.ne(a % b, 0).astype(a.dtype)


def _divide_towards_zero(a: Val, b: Val) -> Val:
    return tsr.select((a < 0) ^ (b < 0), _divide_up(a, b), a // b)


def _on_unsigned(function: Callable[[Val, Val], Val]) -> Callable[[Val, Val], Val]:
    return lambda a, b: function(_unsigned(a), _unsigned(b)).astype(a.dtype)


def _ignoring_nan(extremum: Callable[[Val, Val], Val]) -> Callable[[Val, Val], Val]:
    return lambda a, b: tsr.select(tsr.ne(a, a), b, tsr.select(tsr.ne(b, b), a, extremum(a, b)))


def _round_half_away(x: Val) -> Val:
    whole = tsr.trunc(x)
    return tsr.select(tsr.abs_(x - whole) >= 0.5, whole + tsr.sign(x), whole)


_SAME_NAME = "acos acosh asin asinh atan atan2 atanh ceil copysign cos cosh erf exp expm1 floor log log10 log1p log2"
_SAME_NAME += " cbrt sin sinh sqrt tan tanh trunc"

FUNCTIONS: dict[str, Callable[..., Val]] = {
    **{f"math.{name}": getattr(tsr, name) for name in _SAME_NAME.split()},
    **{f"arith.{name}{kind}": getattr(tsr, name) for name in ("add", "sub", "mul") for kind in "fi"},
    "math.absf": tsr.abs_,
    "math.absi": tsr.abs_,
    "math.exp2": lambda x: tsr.PowOp.build(2.0, x),
    "math.fma": lambda a, b, c: a * b + c,
    "math.fpowi": lambda x, n: tsr.PowOp.build(x, n.astype(x.dtype)),
    "math.powf": tsr.PowOp.build,
    "math.round": _round_half_away,
    "math.roundeven": tsr.rint,
    "math.rsqrt": lambda x: 1.0 / tsr.sqrt(x),
    "arith.negf": tsr.neg,
    "arith.divf": tsr.div,
    "arith.divsi": _divide_towards_zero,
    "arith.floordivsi": tsr.floor_div,
    "arith.ceildivsi": _divide_up,
    "arith.remsi": lambda a, b: a - b * _divide_towards_zero(a, b),
    "arith.divui": _on_unsigned(tsr.floor_div),
    "arith.ceildivui": _on_unsigned(_divide_up),
    "arith.remui": _on_unsigned(tsr.mod),
    "arith.maximumf": tsr.maximum,
    "arith.minimumf": tsr.minimum,
    "arith.maxnumf": _ignoring_nan(tsr.maximum),
    "arith.minnumf": _ignoring_nan(tsr.minimum),
    "arith.maxsi": lambda a, b: tsr.maximum(_signed(a), _signed(b)).astype(a.dtype),
    "arith.minsi": lambda a, b: tsr.minimum(_signed(a), _signed(b)).astype(a.dtype),
    "arith.maxui": lambda a, b: tsr.select(_in_unsigned_order(a) < _in_unsigned_order(b), b, a),
    "arith.minui": lambda a, b: tsr.select(_in_unsigned_order(a) < _in_unsigned_order(b), a, b),
    "arith.andi": tsr.and_,
    "arith.ori": tsr.or_,
    "arith.xori": tsr.xor,
    "arith.shli": tsr.shl,
    "arith.shrsi": tsr.shr,
    "arith.shrui": lambda a, b: tsr.shr(a, b) & ~tsr.shl(-1, 8 * a.dtype.itemsize - b),
    "arith.select": tsr.select,
}

CASTS: dict[str, Callable[[Val, DType], Val]] = {
    **dict.fromkeys(["arith.extf", "arith.truncf"], Val.astype),
    **dict.fromkeys(["arith.extsi", "arith.sitofp"], lambda x, dtype: _signed(x).astype(dtype)),
    **dict.fromkeys(["arith.extui", "arith.uitofp"], lambda x, dtype: _unsigned(x).astype(dtype)),
    **dict.fromkeys(
        ["arith.trunci", "arith.index_cast"], lambda x, dtype: (x & 1 if dtype == BOOL else _signed(x)).astype(dtype)
    ),
    "arith.fptosi": Val.astype,
    "arith.fptoui": lambda x, dtype: _unsigned(x.astype(I64)).astype(dtype),
}

_RELATIONS: dict[str, Callable[[Val, Val], Val]] = {
    "eq": tsr.eq,
    "ne": tsr.ne,
    "lt": tsr.lt,
    "le": tsr.le,
    "gt": lambda a, b: b < a,
    "ge": lambda a, b: b <= a,
}


def _compare_integers(predicate: str, a: Val, b: Val) -> Val:
    order = _in_unsigned_order if predicate.startswith("u") else _signed
    return _RELATIONS[predicate[-2:]](order(a), order(b))


def _compare_floats(predicate: str, a: Val, b: Val) -> Val:
    """A predicate that starts with "o" is false if either operand is NaN, and one that starts with "u" is true."""
    match predicate:
        case "true" | "false":
            return a.builder.full(tsr.align(a, b)[0].shape, predicate == "true", BOOL)
        case "ord":
            return tsr.eq(a, a) & tsr.eq(b, b)
        case "uno":
            return tsr.ne(a, a) | tsr.ne(b, b)
        case "one":
            return (a < b) | (b < a)
    holds = _RELATIONS[predicate[1:]](a, b)
    return holds if predicate[0] == "o" or predicate == "une" else holds | _compare_floats("uno", a, b)


def pointwise(builder: Builder, op: Operation, operands: Sequence[Val]) -> Val | None:
    """The result of an `arith` or `math` operation, or None if it is no such operation that we know."""
    if op.name in FUNCTIONS:
        return FUNCTIONS[op.name](*operands)
    if op.name in CASTS:
        return CASTS[op.name](operands[0], _result_dtype(op))
    match op:
        case arith.ConstantOp(value=DenseIntOrFPElementsAttr() as literal):
            return builder.constant(from_dense(literal))
        case arith.ConstantOp(value=IntegerAttr() | FloatAttr() as number):
            return builder.constant(number.value.data, _result_dtype(op))
        case arith.CmpiOp() if 0 <= (index := op.predicate.value.data) < len(arith.CMPI_COMPARISON_OPERATIONS):
            return _compare_integers(arith.CMPI_COMPARISON_OPERATIONS[index], *operands)
        case arith.CmpfOp() if 0 <= (index := op.predicate.value.data) < len(arith.CMPF_COMPARISON_OPERATIONS):
            return _compare_floats(arith.CMPF_COMPARISON_OPERATIONS[index], *operands)
    return None


def _result_dtype(op: Operation) -> DType:
    return layout_of(as_tensor_type(op.results[0].type))[1]
