"""NumPy's universal functions. NumPy itself says which element types each works in."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from ...dialects import autodiff, graph
from ...dialects import tensor as tsr
from ...dialects.core.elements import C128, U64, is_complex, is_half, is_integer, number_kind
from ...dialects.core.errors import BadType
from ...dialects.core.operators import Operator
from ...dialects.core.types import ELEMENT_TYPES, F32, F64, I64, DType
from ..tracing import tree
from ..tracing.numbers.integers import span_of
from ..tracing.tracer import NUMBERS, Tracer, apply, as_tracer, dtype_of, implements, is_weak
from .common import fresh
from .complex_parts import conjugated
from .typing import Tensor

Formula = Callable[..., Any]
_COMPARISONS = np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal


@cache
def _loop(ufunc: np.ufunc, types: tuple[Any, ...]) -> tuple[DType, ...]:
    spelt = " and ".join(np.dtype(type).name for type in types)
    try:
        loop = ufunc.resolve_dtypes((*types, *[None] * ufunc.nout))
    except TypeError:
        raise BadType(f"is not defined for {spelt}") from None
    if foreign := [dtype for dtype in loop if dtype not in ELEMENT_TYPES]:
        raise BadType(f"for {spelt} NumPy computes in {foreign[0]}, which is not supported; convert with astype")
    return loop


def converted(ufunc: np.ufunc, operands: tuple[Any, ...], dtype: Any = None) -> list[Tracer]:
    """The operands with the element types in which NumPy would compute."""
    typed = [x if type(x) in NUMBERS or isinstance(x, np.ndarray | np.generic) else as_tracer(x) for x in operands]
    types: list[Any] = list(map(dtype_of, typed))
    if not all(map(is_weak, typed)):
        types = [
            {I64: int, F64: float, C128: complex}.get(type, type) if is_weak(x) else type
            for x, type in zip(typed, types)
        ]
    loop = _loop(ufunc, tuple(types))
    if dtype is not None and loop[-1] != dtype:
        if not np.can_cast(loop[0], dtype, "same_kind") or loop[-1] != loop[0]:
            raise BadType(f"cannot compute a result of {np.dtype(dtype)} from {loop[0]}")
        loop = _loop(ufunc, (np.dtype(dtype),) * ufunc.nin)
    if ufunc in _COMPARISONS and is_integer(loop[0]) and not all(map(_surely_fits, typed, loop)):
        loop = tuple(U64 if _needs_uint64(x) else I64 for x in typed)  # a comparison of any integers is exact
    return [as_tracer(x, type) for x, type in zip(typed, loop)]


def _surely_fits(x: Any, dtype: DType) -> bool:
    if isinstance(x, Tracer) and x.weak:
        return dtype == I64 or span_of(x).within(int(tsr.lowest(dtype)), int(tsr.highest(dtype)))
    return not is_weak(x) or tsr.lowest(dtype) <= x <= tsr.highest(dtype)


def _needs_uint64(x: Any) -> bool:
    return dtype_of(x) == U64 or (type(x) is int and x >= 2**63)


def _across_signs(comparison: np.ufunc, a: Tracer, b: Tracer) -> Tensor:
    """Of a uint64 and an int64, in either order."""
    signed, if_negative = (a, comparison(-1, 0)) if a.dtype == I64 else (b, comparison(0, -1))
    return np.where(signed < 0, if_negative, comparison(a.astype(U64), b.astype(U64)))[()]


def _rounded_once(formula: Formula, *operands: Tracer) -> Any:
    """NumPy too computes with f16 and bf16 in f32."""
    if not is_half(half := operands[0].dtype):
        return formula(*operands)
    results = formula(*(x.astype(F32) if x.dtype == half else x for x in operands))
    return tree.map(lambda y: y.astype(half) if y.dtype == F32 else y, results)


def _define(ufunc: np.ufunc, meaning: type[Operator] | Formula, **by_kind: type[Operator] | Formula) -> None:
    """`by_kind` has other meanings for operands that are booleans (`b`), integers (`i`) or complex (`c`)."""

    @implements(ufunc)
    def call(*operands: Any, dtype: Any = None) -> Any:
        tracers = converted(ufunc, operands, dtype)
        if ufunc in _COMPARISONS and tracers[0].dtype != tracers[1].dtype:
            return _across_signs(ufunc, *tracers)
        chosen: Any = by_kind.get(number_kind(tracers[0].dtype), meaning)
        return apply(chosen.of(), *tracers) if isinstance(chosen, type) else _rounded_once(chosen, *tracers)

    if ufunc.nin == 2:
        implements(ufunc.outer)(partial(_outer, call))


def _outer(function: Formula, a: Any, b: Any, /, dtype: Any = None) -> Any:
    a, b = fresh(a), fresh(b)
    return function(a[(..., *[None] * b.ndim)], b, dtype=dtype)


def _always(truth: bool) -> Formula:
    return lambda x: np.full_like(x, truth, bool)


def _cbrt(x: Tracer) -> Tensor:
    """A step of Newton's method makes the root of a cube exact, which libm's often is not."""
    root = Tracer(tsr.cbrt(x.value))
    error = apply(autodiff.StopGradientOp.of(), (root - x / (root * root)) / 3)
    return np.where(np.isfinite(error), root - error, root)


def _logaddexp2(a: Tracer, b: Tracer) -> Tensor:
    """The whole part of the greater is taken out, so that changing the base cannot round it."""
    peak = np.rint(np.maximum(a, b))
    whole = np.where(np.isfinite(peak), peak, 0)
    return whole + np.logaddexp((a - whole) * math.log(2), (b - whole) * math.log(2)) / math.log(2)


def _square(x: Tracer) -> Tensor:
    """That of `abs(z)` takes no root, and so has all its derivatives at 0."""
    made = x.value.made_by(graph.AbsOp)
    if not (made and is_complex((z := Tracer(made[1][0])).dtype)):
        return x * x
    return z.real * z.real + z.imag * z.imag


def _power(base: Tracer, exponent: Tracer) -> Tensor:
    is_square = base.value.made_by(graph.AbsOp) and not exponent.ndim and exponent.value.known == 2
    return _square(base) if is_square else apply(graph.PowerOp.of(), base, exponent)


def _modf(x: Tracer) -> tuple[Tensor, Tensor]:
    side = np.copysign(1, x)  # which a fraction of zero has too
    return side * np.where(np.isinf(x), 0, side * x - np.trunc(side * x)), np.trunc(x)


def _unless_nan(wins: np.ufunc) -> Formula:
    """As in PyTorch, the first of two equals gets the whole gradient."""
    return lambda a, b: np.where(wins(a, b) | np.isnan(b), a, b)


_OPERATORS: dict[np.ufunc, type[Operator]] = {
    np.subtract: graph.SubtractOp,
    np.divide: graph.DivideOp,
    np.floor_divide: graph.FloorDivideOp,
    np.remainder: graph.FloorModOp,
    np.fmod: graph.ModOp,
    np.float_power: graph.PowerOp,
    np.copysign: graph.CopysignOp,
    np.negative: graph.NegativeOp,
    np.fabs: graph.AbsOp,
    np.sign: graph.SignOp,
    np.rint: graph.RoundOp,
    np.exp: graph.ExpOp,
    np.expm1: graph.Expm1Op,
    np.log: graph.LogOp,
    np.log2: graph.Log2Op,
    np.log10: graph.Log10Op,
    np.log1p: graph.Log1pOp,
    np.sqrt: graph.SqrtOp,
    np.sin: graph.SinOp,
    np.cos: graph.CosOp,
    np.tan: graph.TanOp,
    np.arcsin: graph.AsinOp,
    np.arccos: graph.AcosOp,
    np.arctan: graph.AtanOp,
    np.sinh: graph.SinhOp,
    np.cosh: graph.CoshOp,
    np.tanh: graph.TanhOp,
    np.arcsinh: graph.AsinhOp,
    np.arccosh: graph.AcoshOp,
    np.arctanh: graph.AtanhOp,
    np.arctan2: graph.Atan2Op,
    np.hypot: graph.HypotOp,
    np.logaddexp: graph.LogaddexpOp,
    np.equal: graph.EqualOp,
    np.not_equal: graph.NotEqualOp,
    np.less: graph.LessOp,
    np.less_equal: graph.LessEqualOp,
    np.greater: graph.GreaterOp,
    np.greater_equal: graph.GreaterEqualOp,
    np.logical_and: graph.LogicalAndOp,
    np.logical_or: graph.LogicalOrOp,
    np.logical_xor: graph.LogicalXorOp,
    np.logical_not: graph.LogicalNotOp,
    np.bitwise_and: graph.BitwiseAndOp,
    np.bitwise_or: graph.BitwiseOrOp,
    np.bitwise_xor: graph.BitwiseXorOp,
    np.invert: graph.BitwiseNotOp,
    np.left_shift: graph.LeftShiftOp,
    np.right_shift: graph.RightShiftOp,
    np.isnan: graph.IsnanOp,
}
_FORMULAS: dict[np.ufunc, Formula] = {
    np.positive: fresh,
    np.conjugate: lambda x: fresh(conjugated(x)),
    np.power: _power,
    np.square: _square,
    np.exp2: lambda x: 2.0**x,
    np.cbrt: _cbrt,
    np.deg2rad: lambda x: x * (math.pi / 180),
    np.radians: lambda x: x * (math.pi / 180),
    np.rad2deg: lambda x: x * (180 / math.pi),
    np.degrees: lambda x: x * (180 / math.pi),
    np.logaddexp2: _logaddexp2,
    np.fmax: _unless_nan(np.greater_equal),
    np.fmin: _unless_nan(np.less_equal),
    np.signbit: lambda x: np.copysign(1, x) < 0,
    np.heaviside: lambda x, at_zero: np.where(x == 0, at_zero, np.maximum(np.sign(x), 0)),
    np.divmod: lambda a, b: (a // b, a % b),
    np.modf: _modf,
}

for _ufunc, _meaning in (_OPERATORS | _FORMULAS).items():
    _define(_ufunc, _meaning)
_define(np.add, graph.AddOp, b=graph.LogicalOrOp)
_define(np.multiply, graph.MultiplyOp, b=graph.LogicalAndOp)
_define(np.maximum, graph.MaximumOp, c=lambda a, b: np.where((a >= b) | np.isnan(a), a, b))
_define(np.minimum, graph.MinimumOp, c=lambda a, b: np.where((a <= b) | np.isnan(a), a, b))
_define(np.absolute, graph.AbsOp, b=fresh)
_define(np.floor, graph.FloorOp, b=fresh, i=fresh)
_define(np.ceil, graph.CeilOp, b=fresh, i=fresh)
_define(np.trunc, graph.TruncOp, b=fresh, i=fresh)
_define(np.reciprocal, lambda x: 1 / x, i=lambda x: (1 / x).astype(x.dtype))
_define(np.isinf, graph.IsinfOp, b=_always(False), i=_always(False))
_define(np.isfinite, graph.IsfiniteOp, b=_always(True), i=_always(True))
