"""Where ONNX and PyTorch agree with C, and not with NumPy: a quotient of integers is rounded towards zero."""

from __future__ import annotations

import numpy as np

from ...dialects.core.elements import is_integer
from ..numpy.typing import Tensor


def truncated_quotient(a: Tensor, b: Tensor) -> Tensor:
    return (a - np.fmod(a, b)) // b


def truncated_power(base: Tensor, exponent: Tensor) -> Tensor:
    """A negative power of an integer is 0, unless the base is 1 or -1."""
    if not is_integer(np.result_type(base, exponent)) or (isinstance(exponent, int) and exponent >= 0):
        return base**exponent
    return np.where((exponent < 0) & (abs(base) != 1), 0, base ** abs(exponent))
