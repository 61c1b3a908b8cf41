"""The types of what traced NumPy code takes and gives."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import numpy.typing as npt

from ...dialects.core.types import Array
from ..tracing.tracer import Tracer

Tensor: TypeAlias = Tracer | Array
"""An array, or its stand-in while a function is traced. NumPy's own annotations call both an `ndarray`."""
Scalar: TypeAlias = Tracer | float
ArrayLike: TypeAlias = Tensor | np.generic | float | Sequence["ArrayLike"]
DTypeLike: TypeAlias = npt.DTypeLike | None
Integer: TypeAlias = Tracer | int
Axes: TypeAlias = int | Sequence[int] | None
"""None means all."""
