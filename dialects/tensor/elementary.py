"""Elementary functions. Each stays a primitive because composing it from the others would lose accuracy."""

from __future__ import annotations

import math

import numpy as np

from ..core.access import COSTLY
from ..core.operators import Cotangents
from ..core.value import Val
from .complex_parts import real
from .elementwise import Binary, Unary, eq, is_filled_with, select


class Elementary(Unary):
    cost = COSTLY

    def slope(self, x: Val, y: Val) -> Val:
        raise NotImplementedError

    def vjp(self, g: Val, y: Val, x: Val) -> Cotangents:
        return g * self.slope(x, y)


class Inverse(Elementary):
    """A function whose slope is best written as 1 over something."""

    def run(self, x: Val, y: Val) -> Val:
        raise NotImplementedError

    def vjp(self, g: Val, y: Val, x: Val) -> Cotangents:
        return g / self.run(x, y)


class SqrtOp(Inverse):
    name, function, kinds = "tsr.sqrt", np.sqrt, "fc"

    def run(self, x: Val, y: Val) -> Val:
        return 2 * y


class CbrtOp(Inverse):
    name, function = "tsr.cbrt", np.cbrt

    def run(self, x: Val, y: Val) -> Val:
        return 3 * y * y


class ExpOp(Elementary):
    name, function, kinds = "tsr.exp", np.exp, "fc"

    def slope(self, x: Val, y: Val) -> Val:
        return y


class Expm1Op(Elementary):
    name, function, kinds = "tsr.expm1", np.expm1, "fc"

    def slope(self, x: Val, y: Val) -> Val:
        return exp(x)


class LogOp(Inverse):
    name, function, kinds = "tsr.log", np.log, "fc"

    def run(self, x: Val, y: Val) -> Val:
        return x


class Log2Op(Inverse):
    name, function, kinds = "tsr.log2", np.log2, "fc"

    def run(self, x: Val, y: Val) -> Val:
        return x * math.log(2)


class Log10Op(Inverse):
    name, function, kinds = "tsr.log10", np.log10, "fc"

    def run(self, x: Val, y: Val) -> Val:
        return x * math.log(10)


class Log1pOp(Inverse):
    name, function, kinds = "tsr.log1p", np.log1p, "fc"

    def run(self, x: Val, y: Val) -> Val:
        return 1 + x


class SinOp(Elementary):
    name, function, kinds = "tsr.sin", np.sin, "fc"

    def slope(self, x: Val, y: Val) -> Val:
        return cos(x)


class CosOp(Elementary):
    name, function, kinds = "tsr.cos", np.cos, "fc"

    def slope(self, x: Val, y: Val) -> Val:
        return -sin(x)


class TanOp(Elementary):
    name, function, kinds = "tsr.tan", np.tan, "fc"

    def slope(self, x: Val, y: Val) -> Val:
        return 1 + y * y


class AsinOp(Inverse):
    name, function, kinds = "tsr.asin", np.arcsin, "fc"

    def run(self, x: Val, y: Val) -> Val:
        return sqrt((1 - x) * (1 + x))


class AcosOp(Inverse):
    name, function, kinds = "tsr.acos", np.arccos, "fc"

    def run(self, x: Val, y: Val) -> Val:
        return -sqrt((1 - x) * (1 + x))


class AtanOp(Inverse):
    name, function, kinds = "tsr.atan", np.arctan, "fc"

    def run(self, x: Val, y: Val) -> Val:
        return 1 + x * x


class SinhOp(Elementary):
    name, function, kinds = "tsr.sinh", np.sinh, "fc"

    def slope(self, x: Val, y: Val) -> Val:
        return cosh(x)


class CoshOp(Elementary):
    name, function, kinds = "tsr.cosh", np.cosh, "fc"

    def slope(self, x: Val, y: Val) -> Val:
        return sinh(x)


class TanhOp(Elementary):
    name, function, kinds = "tsr.tanh", np.tanh, "fc"

    def slope(self, x: Val, y: Val) -> Val:
        return 1 - y * y


class AsinhOp(Inverse):
    name, function, kinds = "tsr.asinh", np.arcsinh, "fc"

    def run(self, x: Val, y: Val) -> Val:
        return cosh(y)


class AcoshOp(Inverse):
    name, function, kinds = "tsr.acosh", np.arccosh, "fc"

    def run(self, x: Val, y: Val) -> Val:
        return sqrt(x - 1) * sqrt(x + 1)


class AtanhOp(Inverse):
    name, function, kinds = "tsr.atanh", np.arctanh, "fc"

    def run(self, x: Val, y: Val) -> Val:
        return (1 - x) * (1 + x)


class ErfOp(Elementary):
    """The error function."""

    name, function = "tsr.erf", np.vectorize(math.erf, otypes=[float])

    def slope(self, x: Val, y: Val) -> Val:
        return exp(-(x * x)) * (2 / math.sqrt(math.pi))


class ErfPlusOneOp(ErfOp):
    """The heart of a GELU. It is cheaper than `erf`, whose last digits near 0 the sum would round away."""

    name, function = "tsr.erf_plus_one", np.vectorize(lambda x: math.erf(x) + 1, otypes=[float])


class PowOp(Binary):
    name, function, cost, gains_from_constants = "tsr.pow", np.power, COSTLY, True
    kinds = "fc"

    def simplify(self, a: Val, b: Val) -> Val | None:
        if is_filled_with(b, 0):
            return a.builder.constant(1, a.dtype)
        return a if is_filled_with(b, 1) else a * a if is_filled_with(b, 2) else None

    def vjp(self, g: Val, y: Val, a: Val, b: Val) -> Cotangents:
        # x^0 is flat even at x = 0, and 0^y is flat for y >= 0. The guards act on the operands rather than on
        # the results, so that the next derivative meets no 0 * inf either.
        flat = eq(b, 0) if b.known is not None else eq(b, 0) & eq(a, 0)
        lowered = select(flat, 0, b - 1)
        return g * b * pow_(a, lowered), g * y * log(select(eq(a, 0) & (real(b) >= 0), 1, a))


class Atan2Op(Binary):
    name, function, cost = "tsr.atan2", np.arctan2, COSTLY

    def vjp(self, g: Val, y: Val, a: Val, b: Val) -> Cotangents:
        scaled = g / select(eq(a, 0) & eq(b, 0), 1, a * a + b * b)  # as in PyTorch, the origin is flat
        return scaled * b, -scaled * a


sqrt, exp, expm1, erf, pow_, atan2 = (op.build for op in (SqrtOp, ExpOp, Expm1Op, ErfOp, PowOp, Atan2Op))
log, log2, log10, log1p, cbrt = (op.build for op in (LogOp, Log2Op, Log10Op, Log1pOp, CbrtOp))
sin, cos, tan, asin, acos, atan = (op.build for op in (SinOp, CosOp, TanOp, AsinOp, AcosOp, AtanOp))
sinh, cosh, tanh, asinh, acosh, atanh = (op.build for op in (SinhOp, CoshOp, TanhOp, AsinhOp, AcoshOp, AtanhOp))
