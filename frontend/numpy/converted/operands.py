"""Ways of taking operands that NumPy has written in C, or that ask what tracing cannot tell."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator
from types import SimpleNamespace

import numpy as np
from numpy.typing import ArrayLike

from ....dialects.core.types import Array
from ..typing import DTypeLike


class _Operands(tuple[Array, ...]):
    def as_arrays(self, subok: bool = True) -> tuple[Array, ...]:
        return tuple(self)

    def wrap(self, result: Array, to_scalar: bool | None = None) -> Array:
        """NumPy would keep an operand's order of axes, so the result's is left unknown."""
        return np.copy(result, order="K")


def converter(array: ArrayLike) -> _Operands:
    return _Operands([np.array(array, order="C")])


def broadcast(*arrays: ArrayLike) -> SimpleNamespace:
    shape = np.broadcast_shapes(*[np.shape(x) for x in arrays])
    return SimpleNamespace(shape=shape, ndim=len(shape), nd=len(shape), size=math.prod(shape), numiter=len(arrays))


def delete(arr: ArrayLike, obj: Array | int | slice, axis: int | None = None) -> Array:
    """NumPy takes a short cut for one index, and the number of indices may be dynamic."""
    if isinstance(obj, slice) or not np.ndim(obj):
        return np.delete._implementation(arr, obj, axis)  # pyright: ignore[reportFunctionMemberAccess]
    x = np.ravel(arr) if axis is None else np.asarray(arr)
    is_kept = np.ones(x.shape[axis or 0], bool)
    is_kept[obj,] = False
    return np.compress(is_kept, x, axis)


def fromiter(iter: Iterable[ArrayLike], dtype: DTypeLike, count: int = -1) -> Array:
    items = list(iter if count < 0 else itertools.islice(iter, count))
    if len(items) < count:
        raise ValueError("the iterator is too short")
    return np.array(items, dtype)


def ndenumerate(arr: ArrayLike) -> Iterator[tuple[tuple[int, ...], Array]]:
    return zip(np.ndindex(np.shape(arr)), np.ravel(arr))


def require(a: ArrayLike, dtype: DTypeLike = None, requirements: Iterable[str] | None = None) -> Array:
    letters = {name[0].upper() for name in requirements or ()}
    order = "F" if "F" in letters else "C" if "C" in letters else "K"
    x = np.asarray(a, dtype, order)
    return x.copy(order) if "O" in letters or ("W" in letters and not x.flags.writeable) else x
