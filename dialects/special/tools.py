"""What the slopes share."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from .. import autodiff
from .. import tensor as tsr
from ..core.types import F64, I64
from ..core.value import Val
from ..graph.functions import lambda_

BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510)
"""Those of even index, from the second on."""
ASYMPTOTIC = 10
"""From here on, Stirling's series and Euler's and Maclaurin's, with those terms, are accurate to the last digit."""
_MOST_TRIPS = 2e6


def polynomial(x: Val, coefficients: Sequence[float]) -> Val:
    """The constant term comes first."""
    total = x.builder.constant(coefficients[-1], x.dtype)
    for coefficient in reversed(coefficients[:-1]):
        total = total * x + coefficient
    return total


def trips(needed: Val) -> Val:
    """For a loop over all elements at once: as many as any needs. One whose operands are not finite needs none."""
    return tsr.maximum(tsr.minimum(tsr.select(needed < math.inf, needed, 0), _MOST_TRIPS).max(), 0).astype(I64)


def slope_of(formula: Callable[..., Val], position: int, *operands: Val) -> Val:
    """The compiler's own derivative of an element-wise formula, which it evaluates in f64, by one of the operands."""
    builder, shape = operands[0].builder, tsr.broadcast_shape(*(x.shape for x in operands))
    wide = [tsr.broadcast(x.astype(F64), shape) for x in operands]

    def body(x: Val) -> list[Val]:
        return [formula(*wide[:position], tsr.with_shape(x, shape), *wide[position + 1 :])]

    closure = lambda_(builder, [wide[position].type], body)
    _, slope = autodiff.jvp(closure, [wide[position]], {0: builder.full(shape, 1, F64)})
    return tsr.with_shape(slope, shape).astype(operands[0].dtype)
