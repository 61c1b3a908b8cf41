"""Adaptive integration. A derivative is that of the rule, with the panels that the value needed."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ....dialects.core.errors import NoConvergence
from ...numpy.common import require
from ...numpy.typing import Scalar, Tensor
from ...transforms.derivatives import stop_gradient

Panel = Callable[[Tensor, Tensor], Tensor]
"""From the start and the width of a panel to the integral over it, and the error of that."""


def integrate(panel: Panel, atol: float, rtol: float, most: int) -> tuple[Scalar, Scalar]:
    """Over the unit interval, halving the panel with the largest error. Gives the integral and its error."""
    starts, widths, found = np.zeros(most), np.ones(most), np.zeros((most, 2))
    found[0, 1], count = np.inf, np.int64(1)
    while found[:, 1].sum() > np.maximum(atol, rtol * abs(found[:, 0].sum())):
        require(count < most, "the integral does not converge within the limit of panels", NoConvergence)
        worst = np.argmax(found[:, 1])
        half = widths[worst] / 2
        starts[count], widths[count], widths[worst] = starts[worst] + half, half, half
        found[worst] = stop_gradient(panel(starts[worst], half))
        found[count] = stop_gradient(panel(starts[count], half))
        count = count + 1
    total = np.float64(0)
    for i in range(count):
        total = total + panel(starts[i], widths[i])[0]
    return total, found[:, 1].sum()
