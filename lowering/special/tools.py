"""What the functions share."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ...dialects.core.types import F64
from ..code import Code, Reg
from ..elementary.functions import polynomial as polynomial_by_type


def polynomial(code: Code, x: Reg, coefficients: Sequence[float]) -> Reg:
    return polynomial_by_type(code, x, {F64: coefficients})


def rational(code: Code, x: Reg, coefficients: tuple[Sequence[float], Sequence[float]]) -> Reg:
    return polynomial(code, x, coefficients[0]) / polynomial(code, x, coefficients[1])


def patched(code: Code, usual: Reg, condition: Reg, other: Callable[[], Reg]) -> Reg:
    """`other()` in the lanes where the condition holds. It is computed only if there are any."""
    return code.if_(code.reduce_lanes("or", condition), lambda: code.select(condition, other(), usual), lambda: usual)[
        0
    ]
