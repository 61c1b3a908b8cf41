"""Bessel's I of the orders 0 and 1: a polynomial in x^2 up to 8, and then one in 1 / x."""

from __future__ import annotations

from functools import partial

from ..code import Code, Reg
from .coefficients import I0_FAR, I0_NEAR, I1_FAR, I1_NEAR
from .tools import patched, polynomial


def _bessel(code: Code, x: Reg, order: int, is_scaled: bool) -> Reg:
    size = code.primitive("abs", x)

    def far() -> Reg:
        scaled = polynomial(code, 1 / size - 1 / 16, (I0_FAR, I1_FAR)[order]) / code.primitive("sqrt", size)
        return scaled if is_scaled else scaled * code.primitive("exp", size)

    near = polynomial(code, x * x, (I0_NEAR, I1_NEAR)[order])
    near = near * size if order else near
    y = patched(code, near * code.primitive("exp", -size) if is_scaled else near, size > 8, far)
    return code.primitive("copysign", y, x) if order else y


FUNCTIONS = {f"i{n}{e}": partial(_bessel, order=n, is_scaled=bool(e)) for n in (0, 1) for e in ("", "e")}
