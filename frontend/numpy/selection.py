"""Choosing elements by other arrays, and arithmetic on indices."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ...dialects import tensor as tsr
from ...dialects.core.errors import BadValue
from ...dialects.core.types import BOOL, I64
from ..tracing.tracer import Tracer, as_tracer, implements, promote, target_of
from .common import along, axes_of, fresh, listed, only, require
from .creation import arange
from .indexing import take_along_axis
from .typing import ArrayLike, Axes, Integer, Tensor


def within(indices: ArrayLike, count: Integer, mode: str) -> Tensor:
    """Indices from 0 to `count - 1`, by one of NumPy's modes."""
    only("mode", mode, "raise", "wrap", "clip")
    x = as_tracer(indices)
    tsr.require_kind("ib", x.value)
    x = as_tracer(x, I64)
    if mode == "raise":
        require((x >= 0) & (x < count), "an index is out of bounds")
    return x % count if mode == "wrap" else np.clip(x, 0, count - 1) if mode == "clip" else x


@implements(np.choose, np.ndarray.choose)
def choose(a: ArrayLike, choices: Sequence[ArrayLike], *, mode: str = "raise") -> Tracer:
    which, *options = np.broadcast_arrays(as_tracer(a), *promote(*choices))
    return take_along_axis(np.stack(options), within(which, len(options), mode)[None], 0)[0].copy()


@implements(np.put, np.ndarray.put)
def put(a: Tracer, ind: ArrayLike, v: ArrayLike, mode: str = "raise") -> None:
    places, values = np.ravel(as_tracer(ind)), np.ravel(as_tracer(v, a.dtype))
    places = places if mode == "raise" else within(places, a.size, mode)
    target_of(a).flat[places] = values[arange(places.shape[0]) % values.shape[0]]


@implements(np.place)
def place(arr: Tracer, mask: ArrayLike, vals: ArrayLike) -> None:
    x, values = target_of(arr), np.ravel(as_tracer(vals, arr.dtype))
    chosen = as_tracer(mask, BOOL).reshape(x.shape)
    require((values.size > 0) | ~chosen, "there are no values to place")
    turns = (np.cumsum(chosen).reshape(x.shape) - 1) % np.maximum(values.size, 1)
    x[...] = np.where(chosen, np.pad(values, (0, 1))[turns], x)


@implements(np.trim_zeros)
def trim_zeros(filt: ArrayLike, trim: str = "fb", axis: Axes = None) -> Tracer:
    only("trim", trim.lower(), "fb", "bf", "f", "b")
    x = result = as_tracer(filt)
    for i in axes_of(axis, x.ndim):
        is_used, n = np.any(x, tuple(j for j in range(x.ndim) if j != i)), x.shape[i]
        start, stop = arange(n).min(where=is_used, initial=n), arange(n).max(where=is_used, initial=-1) + 1
        result = result[along(i, slice(start if "f" in trim.lower() else None, stop if "b" in trim.lower() else None))]
    return result


def _strides(shape: Sequence[Integer], order: str) -> list[Integer]:
    only("order", order, "C", "F")
    return [math.prod(shape[i + 1 :] if order == "C" else shape[:i]) for i in range(len(shape))]


@implements(np.unravel_index)
def unravel_index(indices: ArrayLike, shape: Integer | Sequence[Integer], order: str = "C") -> tuple[Tensor, ...]:
    extents = listed(shape)
    flat = within(indices, math.prod(extents), "raise")
    return tuple(flat // stride % n for stride, n in zip(_strides(extents, order), extents))


@implements(np.ravel_multi_index)
def ravel_multi_index(
    multi_index: Sequence[ArrayLike], dims: Sequence[Integer], mode: str | Sequence[str] = "raise", order: str = "C"
) -> Tensor:
    parts, extents = list(map(fresh, multi_index)), listed(dims)
    if len(parts) != len(extents):
        raise BadValue(f"expected {len(extents)} indices, found {len(parts)}")
    places = map(within, parts, extents, [mode] * len(parts) if isinstance(mode, str) else mode)
    return as_tracer(sum(place * stride for place, stride in zip(places, _strides(extents, order))))
