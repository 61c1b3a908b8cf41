"""A row of the case table: an operator, an independent reference, and the operands to try them on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from pullback.dialects.core.operators import Operator

N = "n"
"""An extent that the harness varies, from 0 up. It is the same in all operands of a case."""


@dataclass(frozen=True)
class Floats:
    """Uniform in [low, high), and well apart, so that finite differences meet no tie. A bare shape means this too."""

    shape: tuple
    low: float = -2.0
    high: float = 2.0


class Complexes(Floats):
    """Each part is as `Floats`."""


@dataclass(frozen=True)
class Integers:
    """Uniform in [low, high)."""

    shape: tuple
    low: int = -9
    high: int = 10
    dtype: type = np.int64


@dataclass(frozen=True)
class Booleans:
    shape: tuple


Operand = tuple | Floats | Integers | Booleans | np.ndarray
"""An array is passed as it is, at run time, and its type stays static when the others' extents become `?`."""


@dataclass(frozen=True, eq=False)
class Case:
    """`Case(SumOp.of(axis=1), lambda x: x.sum(1), [(N, 3)])`. The reference gives an array or a tuple of arrays."""

    op: Operator
    reference: Callable
    operands: Sequence[Operand]
    smooth: bool = True
    """False for operands at which finite differences mean nothing, such as NaN or a kink."""


@dataclass(frozen=True)
class Refusal:
    """Operands that the operator must reject: when it is built if their extents are static, or else when it runs."""

    op: Operator
    operands: Sequence[Operand]
    error: type[Exception]
    message: str
    """A regular expression."""
