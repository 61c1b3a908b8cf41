"""The bodies of the `math` operations that are not instructions.

The common ones are polynomials, good to 2 ulp. Scalars use them too, so that a value has the same bits whichever
loop computes it: gradients of maxima compare values that were computed twice. The others call C, a lane at a time.
"""

from __future__ import annotations

from ..code import Code, Reg
from .functions import by_lane, cos, erf, exp, expm1, log, log1p, sin, tanh
from .power import powf

INLINED = {function.__name__: function for function in (exp, expm1, log, log1p, tanh, erf, sin, cos, powf)}
POLYNOMIALS = {*INLINED, "erf_plus_one"}
"""With the one that is no `math` operation."""

_TRIGONOMETRIC = ("tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "asinh", "acosh", "atanh")
IN_LIBM = {name: name for name in ("cbrt", "log2", "log10", *_TRIGONOMETRIC)}
"""C's names, for doubles."""


def build(name: str, code: Code, *arguments: Reg) -> Reg:
    if name in INLINED:
        return INLINED[name](code, *arguments)
    return by_lane(code, lambda *scalars: code.primitive(IN_LIBM[name], *scalars), *arguments)
