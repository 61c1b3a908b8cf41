"""The slopes of the functions of `tsr.special`. They are imported when a program first holds one.

Each is written with these same functions, so that it has slopes in turn.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ..core.value import Val
from . import bessel, errors, gamma, incomplete, others

SLOPES: dict[str, Sequence[Callable[..., Val] | None]] = {
    **gamma.SLOPES,
    **errors.SLOPES,
    **bessel.SLOPES,
    **incomplete.SLOPES,
    **others.SLOPES,
}
"""By function, then by operand: `slope(result, *operands)`, or None if there is no rule."""
