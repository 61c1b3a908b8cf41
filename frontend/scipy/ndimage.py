"""`scipy.ndimage`: filters over a window. The Gaussian and its like reach them through SciPy's own code."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy import ndimage

from ...dialects import tensor as tsr
from ...dialects.core.errors import BadValue, Unsupported
from ..numpy.common import axes_of, axis_of, fresh, listed, only, static
from ..numpy.joining import pad
from ..numpy.products import tensordot
from ..numpy.typing import ArrayLike, Axes, DTypeLike, Scalar, Tensor
from ..tracing.arrays.plain import concrete, held
from ..tracing.tracer import Tracer, as_tracer, holds_tracer
from . import implements

Output = Tensor | DTypeLike
PerAxis = int | Sequence[int]
_PAD_MODES = {"reflect": "symmetric", "mirror": "reflect", "nearest": "edge", "wrap": "wrap", "constant": "constant"}
_PAD_MODES |= {"grid-mirror": "symmetric", "grid-wrap": "wrap", "grid-constant": "constant"}


def _for_each(axes: Sequence[int], given: PerAxis, what: str) -> list[int]:
    items = [static(n, what) for n in listed(given)]
    if np.ndim(given) and len(items) != len(axes):
        raise BadValue(f"expected {what} for each of {len(axes)} axes, found {len(items)}")
    return items if np.ndim(given) else items * len(axes)


def _windows(x: Tracer, sizes: Sequence[int], axes: Sequence[int], origin: PerAxis, mode: str, cval: Scalar) -> Tensor:
    """The neighbours of each element, along further axes."""
    only("mode", mode, *_PAD_MODES)
    tsr.require(len(sizes) == len(axes), "the window has {} axes, but {} are filtered", len(sizes), len(axes))
    widths = [(0, 0)] * x.ndim
    for axis, size, shift in zip(axes, sizes, _for_each(axes, origin, "an origin")):
        widths[axis] = size // 2 + shift, (size - 1) // 2 - shift
        tsr.require(min(widths[axis]) >= 0, "the origin {} lies outside a window of {}", shift, size)
    filling = {"constant_values": cval} if _PAD_MODES[mode] == "constant" else {}
    return np.lib.stride_tricks.sliding_window_view(pad(x, widths, _PAD_MODES[mode], **filling), sizes, tuple(axes))


def _wide(x: ArrayLike) -> Tracer:
    return as_tracer(fresh(x), np.complex128 if np.iscomplexobj(as_tracer(x)) else np.float64)


def _delivered(y: Tensor, input: ArrayLike, output: Output) -> Tensor:
    """`output` is an array to fill, or an element type. Integers are truncated, and wrap around."""
    is_array = isinstance(output, Tracer | np.ndarray)
    dtype = np.dtype(as_tracer(input).dtype if output is None else output.dtype if is_array else output)
    dtype = np.result_type(dtype, np.complex64) if np.iscomplexobj(y) else dtype
    y = (y.astype(np.int64) if dtype.kind in "iu" else y).astype(dtype)
    if not is_array:
        return y
    tsr.same_shape(as_tracer(output).value.shape, as_tracer(y).value.shape)
    held(output)[...] = y
    return held(output)


def _weighted(
    convolves: bool,
    input: ArrayLike,
    weights: ArrayLike,
    output: Output = None,
    mode: str = "reflect",
    cval: Scalar = 0.0,
    origin: PerAxis = 0,
    *,
    axes: Axes = None,
) -> Tensor:
    x, taps = _wide(input), _wide(weights)
    if None in taps.value.static_shape:
        raise Unsupported("the size of a filter cannot depend on a traced value; convolve with weights of a fixed size")
    axes, sizes = _in_order(axes, x), taps.shape
    if convolves:
        origin = [n % 2 - 1 - shift for n, shift in zip(sizes, _for_each(axes, origin, "an origin"))]
    windows = _windows(x, sizes, axes, origin, mode, cval)
    return _delivered(tensordot(windows, np.flip(taps) if convolves else taps.conj(), taps.ndim), input, output)


def _in_order(axes: Axes, x: Tracer) -> list[int]:
    if (found := axes_of(axes, x.ndim)) != sorted(found):
        raise Unsupported("on traced values the axes must be in rising order")
    return found


def _weighted_along(
    convolves: bool,
    input: ArrayLike,
    weights: ArrayLike,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: Scalar = 0.0,
    origin: int = 0,
) -> Tensor:
    return _weighted(convolves, input, weights, output, mode, cval, origin, axes=axis)


def _reduced_along(
    reduce: Callable[..., Tensor],
    input: ArrayLike,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: Scalar = 0.0,
    origin: int = 0,
) -> Tensor:
    x = _wide(input)
    windows = _windows(x, [static(size, "the size")], [axis_of(axis, x.ndim)], origin, mode, cval)
    return _delivered(reduce(windows, -1), input, output)


def _reduced(
    reduce: Callable[..., Tensor],
    input: ArrayLike,
    size: PerAxis | None = None,
    footprint: ArrayLike | None = None,
    output: Output = None,
    mode: str = "reflect",
    cval: Scalar = 0.0,
    origin: PerAxis = 0,
    *,
    axes: Axes = None,
) -> Tensor:
    x, footprint = _wide(input), concrete(footprint)
    axes = _in_order(axes, x)
    if holds_tracer(footprint) or (footprint is None and size is None):
        raise BadValue("expected a size, or a footprint that is not traced")
    chosen: Any = np.ones(_for_each(axes, size or 0, "a size")) if footprint is None else np.asarray(footprint)
    windows = _windows(x, chosen.shape, axes, origin, mode, cval)
    members = windows.reshape(*x.shape, math.prod(chosen.shape))
    return _delivered(reduce(members if chosen.all() else members[..., np.flatnonzero(chosen)], -1), input, output)


def _upper_median(x: Tensor, axis: int) -> Tensor:
    return np.take(np.sort(x, axis), x.shape[axis] // 2, axis)


implements(ndimage.correlate)(partial(_weighted, False))
implements(ndimage.convolve)(partial(_weighted, True))
implements(ndimage.correlate1d)(partial(_weighted_along, False))
implements(ndimage.convolve1d)(partial(_weighted_along, True))
implements(ndimage.uniform_filter1d)(partial(_reduced_along, np.mean))
implements(ndimage.minimum_filter1d)(partial(_reduced_along, np.min))
implements(ndimage.maximum_filter1d)(partial(_reduced_along, np.max))
implements(ndimage.minimum_filter)(partial(_reduced, np.min))
implements(ndimage.maximum_filter)(partial(_reduced, np.max))
implements(ndimage.median_filter)(partial(_reduced, _upper_median))
