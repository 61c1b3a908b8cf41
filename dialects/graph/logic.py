"""Comparisons, logic, bits and selection."""

from __future__ import annotations

import math
from collections.abc import Callable

from .. import tensor as tsr
from ..core.elements import is_complex
from ..core.operators import Composite
from ..core.types import BOOL
from ..core.value import Val
from .arithmetic import BinaryOp, UnaryOp


def _on_truth(function: Callable[..., Val]) -> Callable[..., Val]:
    return lambda *operands: function(*(x.astype(BOOL) for x in operands))


def _of_parts(x: Val, test: Callable[[Val], Val], combine: Callable[[Val, Val], Val]) -> Val:
    return combine(test(tsr.real(x)), test(tsr.imag(x))) if is_complex(x.dtype) else test(x)


def _ordered(compare: Callable[[Val, Val], Val]) -> Callable[[Val, Val], Val]:
    """As in NumPy, complex numbers are in the order of their real parts, and then of their imaginary ones."""

    def ordered(a: Val, b: Val) -> Val:
        if not is_complex(tsr.require_kind("fcib", a, b)):
            return compare(a, b)
        (x, y), (u, v) = ((tsr.real(z), tsr.imag(z)) for z in (a, b))
        return tsr.select(tsr.eq(x, u), compare(y, v), compare(x, u) & tsr.eq(y, y) & tsr.eq(v, v))

    return ordered


class EqualOp(BinaryOp):
    """`a == b`."""

    name, function = "graph.equal", tsr.eq


class NotEqualOp(BinaryOp):
    """`a != b`."""

    name, function = "graph.not_equal", tsr.ne


class LessOp(BinaryOp):
    """`a < b`."""

    name, function = "graph.less", _ordered(tsr.lt)


class LessEqualOp(BinaryOp):
    """`a <= b`."""

    name, function = "graph.less_equal", _ordered(tsr.le)


class GreaterOp(BinaryOp):
    """`a > b`."""

    name, function = "graph.greater", _ordered(Val.__gt__)


class GreaterEqualOp(BinaryOp):
    """`a >= b`."""

    name, function = "graph.greater_equal", _ordered(Val.__ge__)


class LogicalAndOp(BinaryOp):
    """Whether both are other than zero."""

    name, function = "graph.logical_and", _on_truth(tsr.and_)


class LogicalOrOp(BinaryOp):
    """Whether either is other than zero."""

    name, function = "graph.logical_or", _on_truth(tsr.or_)


class LogicalXorOp(BinaryOp):
    """Whether just one is other than zero."""

    name, function = "graph.logical_xor", _on_truth(tsr.xor)


class LogicalNotOp(UnaryOp):
    """Whether `x` is zero."""

    name, function = "graph.logical_not", _on_truth(Val.__invert__)


class BitwiseAndOp(BinaryOp):
    """`a & b`."""

    name, function = "graph.bitwise_and", tsr.and_


class BitwiseOrOp(BinaryOp):
    """`a | b`."""

    name, function = "graph.bitwise_or", tsr.or_


class BitwiseXorOp(BinaryOp):
    """`a ^ b`."""

    name, function = "graph.bitwise_xor", tsr.xor


class BitwiseNotOp(UnaryOp):
    """`~x`."""

    name, function = "graph.bitwise_not", Val.__invert__


class LeftShiftOp(BinaryOp):
    """`a << b`."""

    name, function = "graph.left_shift", tsr.shl


class RightShiftOp(BinaryOp):
    """`a >> b`, which keeps the sign."""

    name, function = "graph.right_shift", tsr.shr


class IsnanOp(Composite):
    """Whether `x` is NaN."""

    name = "graph.isnan"

    def expand(self, x: Val) -> Val:
        return tsr.ne(x, x)


class IsinfOp(Composite):
    """Whether the float `x` is infinite."""

    name = "graph.isinf"

    def expand(self, x: Val) -> Val:
        return _of_parts(x, lambda part: tsr.eq(tsr.abs_(part), math.inf), tsr.or_)


class IsfiniteOp(Composite):
    """Whether the float `x` is neither infinite nor NaN."""

    name = "graph.isfinite"

    def expand(self, x: Val) -> Val:
        return _of_parts(x, lambda part: tsr.abs_(part) < math.inf, tsr.and_)


class WhereOp(Composite):
    """`a` where the condition is other than zero, and `b` elsewhere."""

    name = "graph.where"

    def expand(self, condition: Val, a: Val, b: Val) -> Val:
        tsr.require_kind("bi", condition)
        return tsr.select(*tsr.broadcast_together(condition.astype(BOOL), a, b))
