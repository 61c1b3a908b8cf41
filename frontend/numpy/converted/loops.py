"""The parts of NumPy that are loops."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ....dialects.core.types import Array
from ..typing import Axes, DTypeLike


def _assembled(results: Sequence[Any], shape: Sequence[int], dtype: DTypeLike = None) -> Array:
    """As in NumPy, the first result decides the element type."""
    first = np.asarray(results[0])
    return np.array(results).astype(dtype or first.dtype).reshape(*shape, *first.shape)


def apply_along_axis(func1d: Callable[..., ArrayLike], axis: int, arr: ArrayLike, *args: Any, **kwargs: Any) -> Array:
    lines = np.moveaxis(np.asarray(arr), axis, -1)
    outer, start = lines.shape[:-1], axis % lines.ndim
    results = [np.asarray(func1d(line, *args, **kwargs)) for line in lines.reshape(math.prod(outer), lines.shape[-1])]
    whole = _assembled(results, outer)
    return np.moveaxis(whole, range(len(outer), whole.ndim), range(start, start + whole.ndim - len(outer)))


def _core_ranks(signature: str) -> list[int]:
    return [len(names.split(",")) if names else 0 for names in re.findall(r"\((.*?)\)", signature.split("->")[0])]


def vectorized(self: np.vectorize, /, *args: Any, **kwargs: Any) -> Array | tuple[Array, ...]:
    given = {**dict(enumerate(args)), **kwargs}
    names = [name for name in given if name not in self.excluded]
    arrays = [np.asarray(given[name]) for name in names]
    ranks = _core_ranks(self.signature.replace(" ", "")) if self.signature else [0] * len(names)
    cores = [x.shape[x.ndim - rank :] for x, rank in zip(arrays, ranks, strict=True)]
    shape = np.broadcast_shapes(*[x.shape[: x.ndim - rank] for x, rank in zip(arrays, ranks)])
    columns = [np.broadcast_to(x, shape + core).reshape(math.prod(shape), *core) for x, core in zip(arrays, cores)]

    def call(i: int) -> Any:
        items = {**given, **{name: x[i] if self.signature else x[i].item() for name, x in zip(names, columns)}}
        return self.pyfunc(*[items[place] for place in range(len(args))], **{name: items[name] for name in kwargs})

    results = [call(i) for i in range(math.prod(shape))]
    if not isinstance(results[0], tuple):
        return _assembled(results, shape, self.otypes and self.otypes[0])
    types = self.otypes or [None] * len(results[0])
    return tuple([_assembled([parts[k] for parts in results], shape, dtype) for k, dtype in enumerate(types)])


# The methods of any ufunc


def _in_result_type(ufunc: np.ufunc, array: ArrayLike, dtype: DTypeLike) -> Array:
    x = np.asarray(array, dtype)
    return x.astype(ufunc.resolve_dtypes((None, x.dtype, None), reduction=True)[0] if dtype is None else dtype)


def accumulate(ufunc: np.ufunc, /, array: ArrayLike, axis: int = 0, dtype: DTypeLike = None) -> Array:
    totals = np.moveaxis(_in_result_type(ufunc, array, dtype), axis, 0).copy()
    for i in range(1, len(totals)):
        totals[i] = ufunc(totals[i - 1], totals[i])
    return np.moveaxis(totals, 0, axis)


def reduce(
    ufunc: np.ufunc,
    /,
    array: ArrayLike,
    axis: Axes = 0,
    dtype: DTypeLike = None,
    *,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    x = _in_result_type(ufunc, array, dtype)
    axes = np.lib.array_utils.normalize_axis_tuple(range(x.ndim) if axis is None else axis, x.ndim)
    kept = [n for i, n in enumerate(x.shape) if i not in axes]
    shape = math.prod([x.shape[i] for i in axes]), *kept
    rows, masks = [np.moveaxis(np.broadcast_to(y, x.shape), axes, range(len(axes))).reshape(shape) for y in (x, where)]
    start = ufunc.identity if initial is None else initial
    if start is None and (where is not True or not len(rows)):
        raise ValueError(f"{ufunc.__name__} has no identity, so a mask or an empty array needs an initial value")
    total = rows[0] if start is None else np.full(kept, np.asarray(start).astype(x.dtype))[()]
    for i in range(int(start is None), len(rows)):
        total = ufunc(total, rows[i]) if where is True else np.where(masks[i], ufunc(total, rows[i]), total)[()]
    return np.expand_dims(total, axes).copy() if keepdims else total.copy()


def reduceat(ufunc: np.ufunc, /, array: ArrayLike, indices: ArrayLike, axis: int = 0, dtype: DTypeLike = None) -> Array:
    rows, starts = np.moveaxis(_in_result_type(ufunc, array, dtype), axis, 0), np.asarray(indices, np.int64)
    if np.any((starts < 0) | (starts >= len(rows))):
        raise IndexError("an index of reduceat is out of bounds")
    stops = np.append(starts[1:], len(rows))
    totals = np.zeros((len(starts), *rows.shape[1:]), rows.dtype)
    for i in range(len(starts)):
        total = rows[starts[i]]
        for j in range(starts[i] + 1, stops[i]):
            total = ufunc(total, rows[j])
        totals[i] = total
    return np.moveaxis(totals, 0, axis)


def at(ufunc: np.ufunc, a: Array, indices: Any, /, *others: ArrayLike) -> None:
    places, elements = np.arange(a.size).reshape(a.shape)[indices], a.flatten()
    operands = [np.broadcast_to(x, places.shape).ravel() for x in others]
    for i, place in enumerate(places.ravel()):
        elements[place] = ufunc(elements[place], *[x[i] for x in operands])
    a[...] = elements.reshape(a.shape)


# Euclid's algorithm


def gcd(x1: Array, x2: Array, /) -> Array:
    if not np.issubdtype(dtype := np.result_type(x1, x2), np.integer):
        raise TypeError(f"expected integers, found {dtype}")
    a, b = [abs(x.astype(dtype)) for x in np.broadcast_arrays(x1, x2)]
    while np.any(b):
        a, b = np.where(b, b, a)[()], np.where(b, a % b, b)[()]
    return a


def lcm(x1: Array, x2: Array, /) -> Array:
    return abs(x1 // np.maximum(np.gcd(x1, x2), 1) * x2)
