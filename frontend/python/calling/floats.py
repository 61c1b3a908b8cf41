"""Python's functions of floats, where they are not NumPy's."""

from __future__ import annotations

import math

import numpy as np

from ....dialects.core.types import F32, F64
from ...numpy.common import static
from ...numpy.typing import Tensor
from ...tracing.tracer import Tracer

LARGEST_SQUARABLE = 2.0**480
RESCALING = 2.0**720
"""Brings any larger float, or any below the inverse of that, to a size whose square is a normal float."""


def hypot(*sides: Tracer) -> Tensor:
    """Of any number of sides. Scaling by a power of two rounds nothing, so that a whole length is exact."""
    if len(sides) == 2:
        return np.hypot(sides[0], sides[1])
    vector = np.stack(sides)
    long = abs(vector).max()
    scale = np.where(long > LARGEST_SQUARABLE, 1 / RESCALING, np.where(long < 1 / LARGEST_SQUARABLE, RESCALING, 1))
    return np.where(np.isinf(vector).any(), math.inf, np.linalg.norm(vector * scale) / scale)


def rounded(x: Tracer, digits: int) -> Tensor:
    """Python judges `x`, and NumPy its product: the float 1.115 is a little less, but 100 times it is 111.5."""
    unit = 10.0 ** abs(static(digits, "the number of digits"))
    scaled = x * unit if digits >= 0 else x / unit
    if digits >= 0:  # up to 10 digits, neither part of x has so many bits that its product is rounded
        head = x.astype(F32).astype(F64)
        lost = (head * unit - scaled) + (x - head) * unit
    else:
        lost = x - scaled * unit
    is_false_tie = (abs(scaled - np.rint(scaled)) == 0.5) & (lost != 0)
    count = np.rint(np.where(is_false_tie, scaled + np.sign(lost) / 2, scaled))
    return np.where(abs(scaled) < 2.0**53, count / unit if digits >= 0 else count * unit, x)
