"""What a later call must know about the arrays that compiled functions have returned."""

from __future__ import annotations

import weakref

import numpy as np

from ....dialects.core.types import Array

_SHARED = weakref.WeakValueDictionary[int, Array]()
"""By id, the memory that a result has in common with an argument or with another result."""


def for_scalar(result: Array, is_lent: bool) -> Array:
    """An array of rank 0 for one of Python's numbers. Passed back in, it is a number again, which `+=` cannot change.

    Its mark is to be a writable view of a read-only array, which nothing else has a reason to be.
    The result `is_lent` if it may be an argument's memory.
    """
    view = (base := result.copy() if is_lent or result.base is not None else result)[...]
    base.setflags(write=False)
    return view


def is_for_scalar(x: Array) -> bool:
    return (
        type(base := x.base) is np.ndarray and not (x.ndim or base.ndim or base.flags.writeable) and x.flags.writeable
    )


def _whole(x: Array) -> Array:
    return x.base if isinstance(x.base, np.ndarray) else x


def shared(x: Array) -> Array:
    if isinstance(x, np.ndarray):
        _SHARED.setdefault(id(whole := _whole(x)), whole)
    return x


def to_donate(inputs: list[Array], places: tuple[int, ...]) -> list[Array]:
    """To give up one name of an array is not to give up the others, so such an array is copied."""
    inputs = inputs.copy()
    for i in places if _SHARED else ():
        if isinstance(x := inputs[i], np.ndarray) and id(_whole(x)) in _SHARED:
            inputs[i] = x.copy()
    return inputs
