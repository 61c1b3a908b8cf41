"""The parts of complex numbers.

As in JAX, a cotangent `g` meets a tangent `t` as the real part of `g * t`, with no conjugate. So the rule of a
holomorphic function is that of its real twin, and only these four, which are not holomorphic, need their own.
"""

from __future__ import annotations

import numpy as np

from ..core.elements import C64, C128, F32, element_of, is_complex
from ..core.operators import Cotangents
from ..core.types import Array, DType
from ..core.value import Operand, Val
from .elementwise import Binary, CastOp, Unary
from .shapes import concatenate, expand_dims, pick, zeros_like
from .views import ViewOp


def complex_dtype(real: DType) -> DType:
    """The narrowest that holds a float of this type."""
    return C64 if element_of(element_of(real).real).compute == F32 else C128


class Part(Unary):
    kinds, linear = "c", True

    def infer(self, x: Val) -> DType:
        return element_of(super().infer(x)).real


class RealOp(Part):
    name, function = "tsr.real", staticmethod(np.real)

    def simplify(self, x: Val) -> Val | None:
        if (made := x.made_by(CastOp)) and not is_complex(made[1][0].dtype):
            return made[1][0].astype(element_of(x.dtype).real)
        return made[1][0] if (made := x.made_by(ComplexOp)) else None

    def vjp(self, g: Val, y: Val, x: Val) -> Cotangents:
        return g.astype(x.dtype)


class ImagOp(Part):
    name, function = "tsr.imag", staticmethod(np.imag)

    def simplify(self, x: Val) -> Val | None:
        return made[1][1] if (made := x.made_by(ComplexOp)) else None

    def vjp(self, g: Val, y: Val, x: Val) -> Cotangents:
        return complex_(0.0, -g)


class ConjOp(Unary):
    name, function, kinds = "tsr.conj", np.conjugate, "c"
    linear = True

    def simplify(self, x: Val) -> Val | None:
        return made[1][0] if (made := x.made_by(ConjOp)) else None

    def vjp(self, g: Val, y: Val, x: Val) -> Cotangents:
        return conj(g)


class ComplexOp(Binary):
    """The number with the real part `a` and the imaginary part `b`."""

    name = "tsr.complex"
    linear = True

    def infer(self, a: Val, b: Val) -> DType:
        return complex_dtype(super().infer(a, b))

    def evaluate(self, a: Array, b: Array) -> Array:  # pyright: ignore[reportIncompatibleMethodOverride]
        z = np.empty(np.broadcast_shapes(a.shape, b.shape), complex_dtype(a.dtype))
        z.real, z.imag = a, b
        return z

    def vjp(self, g: Val, y: Val, a: Val, b: Val) -> Cotangents:
        return real(g).astype(a.dtype), -imag(g).astype(a.dtype)


def real(x: Val) -> Val:
    """It takes real numbers too, as `imag` and `conj` do."""
    return RealOp.build(x) if is_complex(x.dtype) else x


def imag(x: Val) -> Val:
    return ImagOp.build(x) if is_complex(x.dtype) else zeros_like(x)


def conj(x: Val) -> Val:
    return ConjOp.build(x) if is_complex(x.dtype) else x


def complex_(re: Operand, im: Operand) -> Val:
    return ComplexOp.build(re, im)


def squared_magnitude(x: Val) -> Val:
    """Unlike the square of `abs`, it is smooth at 0."""
    return real(x) * real(x) + imag(x) * imag(x) if is_complex(x.dtype) else x * x


def side_by_side(re: Val, im: Val) -> Val:
    """Two tensors along a new last axis."""
    whole = made[1][0] if (made := re.made_by(ViewOp)) else re
    if whole.shape == (*re.shape, 2) and pick(whole, -1, 0) is re and pick(whole, -1, 1) is im:
        return whole
    return concatenate([expand_dims(re, [-1]), expand_dims(im, [-1])], re.ndim)


def interleaved(z: Val) -> Val:
    """The real tensor that lies in memory as NumPy and LAPACK lay out `z`: it has a further, last axis of 2."""
    return side_by_side(real(z), imag(z))


def deinterleaved(x: Val) -> Val:
    return complex_(pick(x, -1, 0), pick(x, -1, 1))
