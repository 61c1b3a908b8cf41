"""Conversions to and from f16 and bf16. Where there is no instruction, LLVM would call routines that libc lacks.

So it sees such floats as 16-bit integers, and these functions stand for `arith.extf` and `arith.truncf`.
"""

from __future__ import annotations

from ...dialects.core.elements import F16, F32, F64, I16, I32, DType
from ..code import Code, Reg

_MAGNITUDE, _INFINITY = 0x7FFFFFFF, 0x7F800000
_REBIAS = (127 - 15) << 23
_LEAST_NORMAL = _REBIAS + (1 << 23)
"""That of f16, in the bits of an f32."""


def converted(dtype: DType, code: Code, x: Reg) -> Reg:
    if x.dtype == F64:
        return code.convert("truncf", _rounded_to_odd(code, x), dtype)
    if dtype == F64:
        return code.cast(code.convert("extf", x, F32), F64)
    if dtype == F32:
        bits = code.convert("extui", code.bitcast(x, I16), I32)
        return code.bitcast(_from_f16(code, bits) if x.dtype == F16 else bits << 16, F32)
    bits = _to_f16(code, code.bitcast(x, I32)) if dtype == F16 else _to_bf16(code, x)
    return code.bitcast(code.cast(bits, I16), dtype)


def _rounded_to_odd(code: Code, x: Reg) -> Reg:
    """An f32 that rounds to fewer digits as `x` does: cut short, with its last bit set if anything was lost."""
    nearest = code.cast(x, F32)
    size, rounded = code.primitive("abs", x), code.primitive("abs", code.cast(nearest, F64))
    bits = code.bitcast(nearest, I32)
    return code.bitcast(code.select(rounded > size, bits - 1, bits) | code.cast(rounded.ne(size), I32), F32)


def _to_bf16(code: Code, x: Reg) -> Reg:
    bits = code.bitcast(x, I32)
    return code.select(x.ne(x), bits | 1 << 22, bits + ((bits >> 16) & 1) + 0x7FFF) >> 16


def _from_f16(code: Code, bits: Reg) -> Reg:
    magnitude = ((bits & 0x7FFF) << 13) + _REBIAS
    tiny = code.bitcast(code.bitcast(magnitude + (1 << 23), F32) - 2.0**-14, I32)
    large = code.select(magnitude < _REBIAS + (31 << 23), magnitude, magnitude | _INFINITY)
    return code.select(magnitude < _LEAST_NORMAL, tiny, large) | (bits & 0x8000) << 16


def _to_f16(code: Code, bits: Reg) -> Reg:
    magnitude = bits & _MAGNITUDE
    tiny = code.bitcast(code.bitcast(magnitude, F32) + 0.5, I32) & 0x7FF  # the last bit of that sum is worth 2^-24
    normal = code.min((magnitude + ((magnitude >> 13) & 1) + (0xFFF - _REBIAS)) >> 13, 0x7C00)
    number = code.select(magnitude < _LEAST_NORMAL, tiny, normal)
    return code.select(magnitude > _INFINITY, 0x7E00, number) | (bits >> 16) & 0x8000
