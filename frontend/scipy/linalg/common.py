"""What the versions of `scipy.linalg` do with their arguments."""

from __future__ import annotations

import numpy as np

from ....dialects import tensor as tsr
from ...numpy.creation import eye
from ...numpy.linalg import adjoint, from_lower
from ...numpy.typing import ArrayLike, Tensor
from ...tracing.tracer import Tracer, as_tracer, promote

OneOrMore = Tensor | tuple[Tensor, ...]
"""The result of a function whose options decide how much it gives."""


def checked(check_finite: bool, *arrays: ArrayLike) -> list[Tracer]:
    """With one type of floats."""
    found = promote(*arrays, to_float=True)
    for x in found if check_finite else ():
        tsr.require(as_tracer(np.isfinite(x).all()).value, "array must not contain infs or NaNs")
    return found


def mirrored(a: Tensor, lower: bool, conjugate: bool = True) -> Tensor:
    """The whole matrix that one triangle stands for."""
    if conjugate:
        return from_lower(a if lower else adjoint(a))
    return np.tril(a) + np.tril(a, -1).mT if lower else mirrored(a.mT, True, False)


def identity(a: Tensor) -> Tensor:
    return eye(a.shape[-2], a.shape[-1], dtype=a.dtype)
