"""The helpers with which SciPy's own Python chooses a formula for each element.

They pick the elements out, which would give arrays of dynamic size. Here each formula gets all, and `where` chooses.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from scipy._lib import _util, array_api_extra

from ..numpy.typing import Tensor
from ..python.calling.calls import converted
from . import implements, members

Formula = Callable[..., Tensor]
Operand = Tensor | float


def _chosen(condition: Operand, then: Callable[[], Operand], otherwise: Callable[[], Operand]) -> Operand:
    if isinstance(condition, bool | np.bool_ | np.ndarray) and not np.ndim(condition):
        return then() if condition else otherwise()
    return np.where(condition, then(), otherwise())


@implements(*members(array_api_extra, "apply_where"))
def apply_where(
    cond: Operand,
    args: Operand | tuple[Operand, ...],
    f1: Formula,
    f2: Formula | None = None,
    /,
    *,
    fill_value: Operand = np.nan,
    xp: object = None,
) -> Tensor:
    operands = args if isinstance(args, tuple) else (args,)
    y = _chosen(cond, lambda: converted(f1)(*operands), lambda: converted(f2)(*operands) if f2 else fill_value)
    return np.broadcast_arrays(y, cond, *operands)[0].copy()


@implements(*members(_util, "_lazywhere"))
def lazywhere(
    cond: Operand, arrays: Sequence[Operand], f: Formula, fillvalue: Operand = np.nan, f2: Formula | None = None
) -> Tensor:
    return apply_where(cond, tuple(arrays), f, f2, fill_value=fillvalue)


@implements(*members(_util, "_lazyselect"))
def lazyselect(
    condlist: Sequence[Operand], choicelist: Sequence[Formula], arrays: Sequence[Operand], default: Operand = 0
) -> Operand:
    for condition, formula in zip(condlist, choicelist):  # the last that holds wins
        default = apply_where(condition, tuple(arrays), formula, fill_value=default)
    return default
