"""The element-wise primitives of the tensor dialect, with NumPy's meaning on every input. None of them traps."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
from xdsl.dialects import math
from xdsl.ir import Operation

from ...dialects import low
from ...dialects.core.elements import F16, U64, element_of, is_floating, is_half, is_integer, is_unsigned
from ...dialects.core.errors import Unsupported
from ...dialects.core.types import BOOL, F32, F64, DType
from ...dialects.tensor.elementwise import CastOp, integer_on_the_way, lowest
from .arithmetic import Arithmetic
from .blocks import settings
from .kinds import scalar
from .reg import Reg, RegLike

_MATH: dict[str, type[Operation]] = {op.name.removeprefix("math."): op for op in math.Math.operations}
_MATH["rint"] = math.RoundEvenOp
_INFINITY = float("inf")
_SHORT_POWERS: dict[float, Callable[[Reg, Callable[[Reg], Reg]], Reg]] = {
    -2: lambda x, sqrt: (1 / x) / x,
    -1.5: lambda x, sqrt: (1 / sqrt(x)) / x,
    -1: lambda x, sqrt: 1 / x,
    -0.5: lambda x, sqrt: 1 / sqrt(x),
    0.5: lambda x, sqrt: sqrt(x),
    1.5: lambda x, sqrt: sqrt(x) * x,
    2: lambda x, sqrt: x * x,
    3: lambda x, sqrt: x * x * x,
    4: lambda x, sqrt: (x * x) * (x * x),
}
"""The powers that take at most three roundings, and overflow no sooner than their results."""
_WHOLE_POWERS = frozenset(range(-128, 129)) - {0, 1}


class ElementFunctions(Arithmetic):
    def primitive(self, name: str, *operands: RegLike) -> Reg:
        """`tsr.<name>` on scalars or vectors."""
        if name == "select":
            return self.select(self.reg(operands[0]), *operands[1:])
        regs = self.alike(*operands)
        if is_half(half := regs[0].dtype):
            result = self.primitive(name, *(self.cast(x, F32) for x in regs))
            return result if result.dtype == BOOL else self.cast(result, half)
        if name in _RULES:
            return _RULES[name](self, *regs)
        if name not in _MATH:
            raise Unsupported(f"there is no code for the primitive '{name}'")
        return self._pure(_MATH[name], tuple(regs), regs[0].kind)

    def element_function(self, name: str, dtype: DType, *operands: Reg) -> Reg:
        """What an `Apply` calls `name`, with a result of this type."""
        if name in ("cast", "bitcast"):
            return getattr(self, name)(*operands, dtype)
        return self.fma(*operands) if name == "fma" else self.primitive(name, *operands)

    def cast(self, x: RegLike, dtype: DType) -> Reg:
        """`tsr.cast`."""
        x = self.reg(x)
        if x.dtype == dtype:
            return x
        source, target = element_of(x.dtype), element_of(dtype)
        if x.known is not None:
            with np.errstate(all="ignore"):
                return self.const(CastOp.of(dtype=dtype).evaluate(np.array(x.known, x.dtype)).item(), dtype, x.lanes)
        if is_half(x.dtype):
            return self.cast(self.convert("extf", x, F32), dtype)
        match source.kind, target.kind:
            case _, "b":
                return x.ne(0)
            case "b", _:
                return self.select(x, self.const(1, dtype), 0)
            case "i", "i" if source.bits == target.bits:
                return self.bitcast(x, dtype)
            case "i", "i" if source.bits > target.bits:
                return self.convert("trunci", x, dtype)
            case "i", "i":
                return self.convert("extsi" if source.is_signed else "extui", x, dtype)
            case "f", "f":
                return self.convert("extf" if source.bits < target.bits else "truncf", x, dtype)
            case "i", "f" if is_half(dtype):  # f32 is exact as far as f16 goes
                return self.cast(self.cast(x, F32 if dtype == F16 or source.bits < 32 else F64), dtype)
            case "i", "f":
                return self.convert("sitofp" if source.is_signed else "uitofp", x, dtype)
        least = lowest(way := integer_on_the_way(dtype))
        if dtype == U64:
            x = self.select(x >= -least, x + 2 * least, x)
        return self.cast(self.select(self.primitive("abs", x) < -least, self.convert("fptosi", x, way), least), dtype)

    def reduce_lanes(self, name: str, x: Reg) -> Reg:
        """Combines the lanes with a binary primitive, half against half."""
        if x.lanes and x.dtype == BOOL and name in _ANY_OR_ALL:
            return self._pure(low.IntrinsicOp, (x,), scalar(BOOL), settings(symbol=_ANY_OR_ALL[name]), name)
        assert not x.lanes & (x.lanes - 1), "lanes come in powers of two"
        while x.lanes > 2:
            halves = range(x.lanes // 2), range(x.lanes // 2, x.lanes)
            x = self.primitive(name, *(self.shuffle(x, x, half) for half in halves))
        if x.lanes == 2:
            return self.primitive(name, self.extract(x, 0), self.extract(x, 1))
        return self.extract(x, 0) if x.lanes else x

    def _abs(self, x: Reg) -> Reg:
        if is_floating(x.dtype):
            return self._pure(math.AbsFOp, (x,), x.kind)
        return x if is_unsigned(x.dtype) else self.max(x, -x)

    def _sign(self, x: Reg) -> Reg:
        if not is_floating(x.dtype):
            return self.min(x if is_unsigned(x.dtype) else self.max(x, -1), 1)
        return self.select(x > 0, 1, self.select(x < 0, -1, x + 0))  # the sum keeps NaN and clears the sign of zero

    def _extremum(self, a: Reg, b: Reg, largest: bool) -> Reg:
        if a.dtype == BOOL:
            return a | b if largest else a & b
        if is_integer(a.dtype):
            return self.max(a, b) if largest else self.min(a, b)
        if b.known is not None:
            a, b = b, a
        # This select is x86's own maximum, which passes on a NaN in `b` only. For a constant `a` the second one folds.
        result = self.select(a > b if largest else a < b, a, b)
        return self.select(a.ne(a), a, result)

    def _pow(self, x: Reg, exponent: Reg) -> Reg:
        if exponent.known not in _SHORT_POWERS:
            if exponent.known in _WHOLE_POWERS and self.target.has_fma:
                return self._whole_power(x, int(exponent.known))
            return self._pure(math.PowFOp, (x, exponent), x.kind)
        if exponent.known % 1:  # unlike a square root, a power ignores the signs of zero and infinity
            x = self.select(x.eq(-_INFINITY), _INFINITY, x + 0)
        return _SHORT_POWERS[exponent.known](x, partial(self.primitive, "sqrt"))

    def _whole_power(self, x: Reg, n: int) -> Reg:
        """By squaring. What each product rounds off is carried beside it, or the error would grow with `n`."""

        def times(a: Reg, a_low: Reg | None, b: Reg, b_low: Reg | None) -> tuple[Reg, Reg]:
            low = self.fma(a, b, -(a * b))
            for factor, lost in (a, b_low), (b, a_low):
                low = low if lost is None else self.fma(factor, lost, low)
            return a * b, low

        high, low = base = (x, None) if n > 0 else (1 / x, (1 / x) * self.fma(-x, 1 / x, 1))
        for bit in f"{abs(n):b}"[1:]:
            high, low = times(high, low, high, low)
            high, low = times(high, low, *base) if bit == "1" else (high, low)
        assert low is not None
        return self.select(self.primitive("abs", low) < self.primitive("abs", high), high + low, high)

    def _divmod(self, a: Reg, b: Reg, wants_quotient: bool) -> Reg:
        if b.known is not None and b.known > 0 and b.known.bit_count() == 1:
            return a >> (b.known.bit_length() - 1) if wants_quotient else a & (b - 1)
        if is_unsigned(a.dtype):
            divisor = self.max(b, 1) if not b.known else b
            return self.select(b.eq(0), 0, a // divisor) if wants_quotient else a % divisor
        traps = self.below(b + 1, 2)  # 0, and -1 under the least integer
        divisor = self.select(traps, 1, b)
        quotient = a // divisor
        remainder = a - quotient * divisor
        rounded_up = remainder.ne(0) & ((remainder ^ b) < 0)
        if wants_quotient:
            return self.select(traps, a * b, self.select(rounded_up, quotient - 1, quotient))
        return self.select(rounded_up, remainder + b, remainder)

    def _shl(self, x: Reg, count: Reg) -> Reg:
        return self.select(self.below(count, 8 * x.dtype.itemsize), x << count, 0)

    def _shr(self, x: Reg, count: Reg) -> Reg:
        if is_unsigned(x.dtype):
            return self.select(count < 8 * x.dtype.itemsize, x >> count, 0)
        return x >> self.binary("min_unsigned", count, 8 * x.dtype.itemsize - 1)


def _binary(name: str) -> Callable[..., Reg]:
    return lambda code, a, b: code.binary(name, a, b)


def _comparison(name: str) -> Callable[..., Reg]:
    return lambda code, a, b: code.compare(name, a, b)


_ANY_OR_ALL = dict.fromkeys(("or", "maximum"), "vector.reduce.or") | dict.fromkeys(
    ("and", "minimum"), "vector.reduce.and"
)
_RULES: dict[str, Callable[..., Reg]] = {
    **{name: _binary(name) for name in ("add", "sub", "mul", "div", "and", "or", "xor")},
    **{name: _comparison(name) for name in ("eq", "ne", "lt", "le")},
    "fmod": _binary("remainder"),
    "pow": ElementFunctions._pow,
    "neg": ElementFunctions.negate,
    "abs": ElementFunctions._abs,
    "sign": ElementFunctions._sign,
    "maximum": partial(ElementFunctions._extremum, largest=True),
    "minimum": partial(ElementFunctions._extremum, largest=False),
    "floor_div": partial(ElementFunctions._divmod, wants_quotient=True),
    "mod": partial(ElementFunctions._divmod, wants_quotient=False),
    "shl": ElementFunctions._shl,
    "shr": ElementFunctions._shr,
}
