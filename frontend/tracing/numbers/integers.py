"""Python's numbers on traced values: what its operators do to them, and its integers, which never wrap."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from typing import Any, TypeAlias

import numpy as np

from ....dialects import tensor as tsr
from ....dialects.core.elements import U64, is_complex, is_floating, number_kind
from ....dialects.core.errors import BadType
from ....dialects.core.types import BOOL, F64, I64, DType
from ....dialects.core.value import Val
from ..trace import builder, here, located
from ..tracer import ON_NUMBERS, Tracer, as_tracer, dispatch, dtype_of, implements, is_weak
from .spans import GREATEST, LEAST, MOST_TRIPS, Span
from .wide import Wide, comparable, factorial, gcd, modular_power, selected

Number: TypeAlias = Tracer | int | float


class TracedInteger(Tracer):
    """One of Python's integers. To whatever does not know better it is an i64, which is checked when it is read."""

    __slots__ = ("_integer",)

    def __init__(self, integer: Wide) -> None:
        super().__init__(integer.bits, weak=True)
        self._integer = integer

    @property
    def integer(self) -> Wide:
        self.memory.read()  # which fails once its scope has closed
        return self._integer

    @property
    def value(self) -> Val:
        return self.integer.checked().bits

    def value_as(self, dtype: DType) -> Val:
        if dtype == U64 and not self._integer.span.fits:
            return self.integer.as_unsigned()
        if self._integer.span.fits or number_kind(dtype) == "i":
            return super().value_as(dtype)
        return self.integer.as_float().astype(dtype)

    @property
    def shape(self) -> tuple[()]:
        return ()

    @property
    def dtype(self) -> DType:
        return I64

    @property
    def ndim(self) -> int:
        return 0

    def __copy__(self, _: object = None) -> Tracer:
        return TracedInteger(self.integer)

    __deepcopy__ = __copy__


def is_integer(x: object) -> bool:
    """Whether it is an `int` or a `bool`, or stands for one."""
    return is_weak(x) and dtype_of(x).kind in "ib"


def integer_of(x: Number) -> Wide:
    """From any scalar of integers or booleans."""
    if isinstance(x, TracedInteger):
        return x.integer
    return Wide.holding(x.value) if isinstance(x, Tracer) else Wide.constant(int(x))


def span_of(x: Number) -> Span:
    return integer_of(x).span if isinstance(x, Tracer) else Span.around([int(x)])


def as_integer(x: Tracer, rounding: Callable[[Val], Val] = tsr.trunc) -> Tracer:
    """`int(x)`, `math.floor(x)` and the like, of a scalar."""
    builder()
    return TracedInteger(Wide.rounded(rounding(x.value_as(F64))) if is_floating(x.dtype) else integer_of(x))


def bounded(value: Val, span: Span) -> Tracer:
    """An i64 that is known to lie in this span."""
    return TracedInteger(Wide(value, span))


def position(counter: Val, length: Number) -> Tracer:
    """The counter of a loop that makes `length` trips."""
    return bounded(counter, between(0, length))


def between(start: Number, stop: Number) -> Span:
    """Of the counter of a loop from `start` to `stop`."""
    first, end = (span_of(bound).clipped(LEAST, GREATEST) for bound in (start, stop))
    return Span.around((first.low, max(first.low, min(end.high, first.high + MOST_TRIPS) - 1)), first, end)


def range_item(start: Number, stop: Number, step: Number, position: Number) -> Number:
    """`range(start, stop, step)[position]`, which lies between the ends whatever its parts might add up to."""
    item = position if isinstance(step, int) and step == 1 else position * step
    item = item if isinstance(start, int) and start == 0 else start + item
    if not isinstance(item, TracedInteger):
        return item
    first, end, stride = span_of(start), span_of(stop), span_of(step)
    low = first.low if stride.low > 0 else min(first.low, end.low + 1)
    high = first.high if stride.high < 0 else max(first.high, end.high - 1)
    integer = item.integer
    span = replace(integer.span.clipped(low, max(low, high)), sure_bits=integer.span.sure_bits)
    return bounded(integer.bits, span) if span.fits else item


def either(condition: Tracer, a: Number, b: Number) -> Tracer:
    """`a if condition else b`, of two scalars that are both computed."""
    if all(is_weak(x) and dtype_of(x) == I64 for x in (a, b)):
        builder()
        return TracedInteger(selected(condition.value, integer_of(a), integer_of(b)))
    return Tracer(dispatch(np.where, condition, a, b).value, is_weak(a) and is_weak(b))


@implements(math.factorial)
def _factorial(n: Number, /) -> Tracer:
    return TracedInteger(factorial(_only_integer(n)))


@implements(math.gcd)
def _gcd(*integers: Number) -> Tracer:
    return TracedInteger(abs(reduce(gcd, map(_only_integer, integers))))


def power(base: Number, exp: Number, mod: Number | None = None) -> Number:
    """The builtin `pow`, which with a modulus would ask only the base."""
    if mod is None:
        return base**exp
    with located():
        builder()
        return TracedInteger(modular_power(*map(_only_integer, (base, exp, mod))))


def _only_integer(x: Number) -> Wide:
    if np.ndim(x) or is_floating(dtype_of(x)):
        raise BadType(f"expected an integer, not {as_tracer(x).value.type}")
    return integer_of(x)


# Operators


def _in_numpy(ufunc: np.ufunc, *operands: Number) -> Any:
    result = dispatch(ufunc, *operands)
    return tuple(Tracer(x.value, True) for x in result) if ufunc.nout > 1 else Tracer(result.value, True)


def _arithmetic(ufunc: np.ufunc, function: Callable[..., Any], *operands: Number) -> Any:
    if not all(map(is_integer, operands)):
        return _in_numpy(ufunc, *operands)
    with located():
        builder()
        result = function(*map(integer_of, operands))
    return tuple(map(TracedInteger, result)) if ufunc.nout > 1 else TracedInteger(result)


def _logic(ufunc: np.ufunc, function: Callable[..., Any], a: Number, b: Number) -> Tracer:
    return _in_numpy(ufunc, a, b) if dtype_of(a) == dtype_of(b) == BOOL else _arithmetic(ufunc, function, a, b)


def _comparison(ufunc: np.ufunc, a: Number, b: Number) -> Tracer:
    if ufunc not in (np.equal, np.not_equal) and (is_complex(dtype_of(a)) or is_complex(dtype_of(b))):
        raise BadType("Python's complex numbers have no order; compare their .real or abs()").at(here())
    if is_integer(a) and is_integer(b):
        with located():
            builder()
            a, b = map(Tracer, comparable(integer_of(a), integer_of(b)))
    return _in_numpy(ufunc, a, b)


def _is_half(x: Number) -> bool:
    return dtype_of(x) == F64 and bool((x.value.known if isinstance(x, Tracer) else x) == 0.5)


def _power(base: Number, exponent: Number, modulus: Number | None = None) -> Number:
    if modulus is not None:
        return power(base, exponent, modulus)
    if not is_integer(base) and dtype_of(base) == F64 and _is_half(exponent):  # NumPy takes a root, and C does not
        base = either(as_tracer(base == -math.inf), math.inf, base)
    is_fraction = is_integer(exponent) and (span := span_of(exponent)).low < 0 and span.high <= 0
    return _arithmetic(np.power, operator.pow, base, exponent * 1.0 if is_fraction else exponent)


def _quotient(a: Number, b: Number) -> Tracer:
    """`1 / n` is 0 in Python even if `n` is too large for a float."""
    if is_integer(a) and span_of(a).magnitude <= 1 and isinstance(b, TracedInteger) and not b.integer.span.fits:
        builder()
        b = Tracer(b.integer.sized())
    return _in_numpy(np.true_divide, *(x if is_complex(dtype_of(x)) else as_tracer(x, F64) for x in (a, b)))


_ARITHMETIC: dict[np.ufunc, Callable[..., Any]] = {
    np.add: operator.add,
    np.subtract: operator.sub,
    np.multiply: operator.mul,
    np.floor_divide: operator.floordiv,
    np.remainder: operator.mod,
    np.divmod: divmod,
    np.left_shift: operator.lshift,
    np.right_shift: operator.rshift,
    np.negative: operator.neg,
    np.positive: operator.pos,
    np.absolute: abs,
    np.invert: operator.invert,
}
_LOGIC = {np.bitwise_and: operator.and_, np.bitwise_or: operator.or_, np.bitwise_xor: operator.xor}
_COMPARISONS = (np.less, np.less_equal, np.greater, np.greater_equal, np.equal, np.not_equal)

ON_NUMBERS.update({ufunc: partial(_arithmetic, ufunc, function) for ufunc, function in _ARITHMETIC.items()})
ON_NUMBERS.update({ufunc: partial(_logic, ufunc, function) for ufunc, function in _LOGIC.items()})
ON_NUMBERS.update({ufunc: partial(_comparison, ufunc) for ufunc in _COMPARISONS})
ON_NUMBERS.update({np.power: _power, np.true_divide: _quotient, np.matmul: partial(_in_numpy, np.matmul)})
