"""Arrays as sets. The extent of a set is known only at run time."""

from __future__ import annotations

import math

import numpy as np

from ...dialects.core.types import BOOL, I64
from ..tracing.tracer import Tracer, as_tracer, implements
from .common import fresh, strong
from .creation import zeros
from .shapes import moveaxis
from .sorting import argsort, lexsort, searchsorted, sort
from .typing import ArrayLike, Tensor

MOST_COMPARED = 32
"""A larger set is sorted and searched."""


@implements(np.unique)
def unique(
    ar: ArrayLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Tensor | tuple[Tensor, ...]:
    """The first of equal elements gets the gradient."""
    x = fresh(ar)
    items = x.ravel() if axis is None else moveaxis(x, axis, 0)
    n = items.shape[0]
    rows = items.reshape(n, math.prod(items.shape[1:]))
    order = argsort(items) if items.ndim == 1 else lexsort(rows.T[::-1])
    later, earlier = rows[order[1:]], rows[order[:-1]]
    differs = (later != earlier) & (earlier == earlier) if equal_nan and items.ndim == 1 else later != earlier
    is_first = np.concatenate([np.ones_like(order[:1], BOOL), np.any(differs, 1)])
    starts = np.flatnonzero(is_first)
    results = [items[order[starts]] if axis is None else moveaxis(items[order[starts]], 0, axis)]
    if return_index:
        results.append(order[starts])
    if return_inverse:
        inverse = zeros(n, I64)
        inverse[order] = np.cumsum(is_first) - 1
        results.append(inverse.reshape(x.shape) if axis is None else inverse)
    if return_counts:
        results.append(np.diff(starts, append=n))
    return tuple(results) if len(results) > 1 else results[0]


@implements(np.isin)
def isin(
    element: ArrayLike,
    test_elements: ArrayLike,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: str | None = None,
) -> Tensor:
    x, members = strong(element, test_elements)
    members = members.ravel()
    if isinstance(count := members.shape[0], int) and count <= MOST_COMPARED:
        found = (members[(..., *[None] * x.ndim)] == x).any(0)
    else:
        members = sort(members)
        found = (searchsorted(members, x) < searchsorted(members, x, "right")) & (x == x)
    return ~found if invert else found


@implements(np.setdiff1d)
def setdiff1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Tracer:
    x = as_tracer(fresh(ar1).ravel() if assume_unique else unique(ar1))
    return x[isin(x, ar2, invert=True)]
