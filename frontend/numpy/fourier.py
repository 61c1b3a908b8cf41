"""`np.fft`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

import numpy as np

from ...dialects import graph
from ...dialects import tensor as tsr
from ...dialects.core.elements import F32, is_complex
from ...dialects.core.errors import BadType, BadValue
from ...dialects.core.value import Extent
from ...dialects.graph.fourier import OPPOSITE_NORM
from ..tracing.arrays.plain import concrete
from ..tracing.tracer import Tracer, apply, as_tracer, implements
from .common import along, axes_of, axis_of, floating, fresh, listed
from .complex_parts import as_complex, conjugated
from .creation import arange
from .typing import ArrayLike, Axes, Integer, Scalar, Tensor

Lengths: TypeAlias = Sequence[Integer | None] | None
Transform: TypeAlias = Callable[..., Tracer]


def checked_norm(norm: str | None) -> str:
    if norm not in (None, *OPPOSITE_NORM):
        raise BadValue(f'norm must be "backward", "ortho" or "forward", not {norm!r}')
    return norm or "backward"


def checked_length(n: Integer) -> Extent:
    if not isinstance(n := concrete(n), Tracer | int | np.integer):
        raise BadType(f"the number of points must be an integer, not {n!r}")
    length = tsr.extent(n.value if isinstance(n, Tracer) else int(n))
    tsr.require(length > 0, "the number of points must be at least 1, not {}", length)
    return length


def resized(x: Tracer, n: Integer | None, axis: int) -> Tracer:
    """Cropped, or with zeros at its end."""
    if n is None:
        return x
    widths = tsr.replaced([(0, 0)] * x.ndim, axis, (0, checked_length(n) - x.value.shape[axis]))
    return Tracer(graph.pad(x.value, widths))


def at_least_single(a: ArrayLike) -> Tracer:
    return as_tracer(x := floating(a), np.promote_types(x.dtype, F32))


@implements(np.fft.fft)
def fft(a: ArrayLike, n: Integer | None = None, axis: int = -1, norm: str | None = None) -> Tracer:
    """Of real numbers, it computes half and mirrors that, so that the result is exactly symmetric."""
    axis = axis_of(axis, (x := floating(a)).ndim)
    n = (x := resized(x, n, axis)).shape[axis]
    if is_complex(x.dtype) or not isinstance(n, int) or n < 3:
        return apply(graph.FftOp.of(axis=axis, norm=checked_norm(norm)), as_complex(x))
    half = rfft(x, None, axis, norm)
    return as_tracer(np.concatenate([half, conjugated(half[along(axis, slice((n - 1) // 2, 0, -1))])], axis))


@implements(np.fft.ifft)
def ifft(a: ArrayLike, n: Integer | None = None, axis: int = -1, norm: str | None = None) -> Tracer:
    axis = axis_of(axis, (z := as_complex(a)).ndim)
    return apply(graph.FftOp.of(axis=axis, norm=checked_norm(norm), inverse=True), resized(z, n, axis))


@implements(np.fft.rfft)
def rfft(a: ArrayLike, n: Integer | None = None, axis: int = -1, norm: str | None = None) -> Tracer:
    axis = axis_of(axis, (x := at_least_single(a)).ndim)
    if is_complex(x.dtype):
        raise BadType("expected real numbers; take the .real, or use fft")
    return apply(graph.RfftOp.of(axis=axis, norm=checked_norm(norm)), resized(x, n, axis))


@implements(np.fft.irfft)
def irfft(a: ArrayLike, n: Integer | None = None, axis: int = -1, norm: str | None = None) -> Tracer:
    axis = axis_of(axis, (z := as_complex(a)).ndim)
    count = 2 * z.shape[axis] - 2 if n is None else n
    length = checked_length(count)
    return Tracer(graph.fourier.irfft(resized(z, count // 2 + 1, axis).value, length, axis, checked_norm(norm)))


@implements(np.fft.hfft)
def hfft(a: ArrayLike, n: Integer | None = None, axis: int = -1, norm: str | None = None) -> Tracer:
    return irfft(conjugated(as_tracer(a)), n, axis, OPPOSITE_NORM[checked_norm(norm)])


@implements(np.fft.ihfft)
def ihfft(a: ArrayLike, n: Integer | None = None, axis: int = -1, norm: str | None = None) -> Tracer:
    return conjugated(rfft(a, n, axis, OPPOSITE_NORM[checked_norm(norm)]))


def lengths_and_axes(x: Tracer, s: Lengths, axes: Axes) -> list[tuple[Integer | None, int]]:
    """Without `axes`, they are the last ones. A length of -1 is that of the axis."""
    lengths = None if s is None else listed(s)
    chosen = listed(axes) if axes is not None else range(x.ndim) if lengths is None else range(-len(lengths), 0)
    if lengths is not None and len(lengths) != len(chosen):
        raise BadValue(f"found {len(lengths)} lengths for {len(chosen)} axes")
    pairs = zip(lengths or [None] * len(chosen), (axis_of(axis, x.ndim) for axis in chosen))
    return [(x.shape[axis] if not isinstance(n, Tracer) and n == -1 else n, axis) for n, axis in pairs]


def over_axes(
    others: Transform, last: Transform, a: ArrayLike, s: Lengths = None, axes: Axes = None, norm: str | None = None
) -> Tracer:
    """The last axis has its own transform, which comes first unless it gives real numbers."""
    x = fresh(a)
    steps = [(others, n, axis) for n, axis in lengths_and_axes(x, s, axes)]
    tsr.require(bool(steps) or last is others, "expected at least one axis")
    steps[-1:] = [(last, *step[1:]) for step in steps[-1:]]
    for transform, n, axis in steps if last in (irfft, hfft) else steps[::-1]:
        x = transform(x, n, axis, norm)
    return x


def over_two_axes(
    others: Transform, last: Transform, a: ArrayLike, s: Lengths = None, axes: Axes = (-2, -1), norm: str | None = None
) -> Tracer:
    return over_axes(others, last, a, s, axes, norm)


for _others, _last in (fft, fft), (ifft, ifft), (fft, rfft), (ifft, irfft):
    implements(getattr(np.fft, f"{_last.__name__}n"))(partial(over_axes, _others, _last))
    implements(getattr(np.fft, f"{_last.__name__}2"))(partial(over_two_axes, _others, _last))


def _shifted(direction: int, x: ArrayLike, axes: Axes = None) -> Tensor:
    shifted = fresh(x)
    for axis in axes_of(axes, shifted.ndim):
        shifted = np.roll(shifted, direction * (shifted.shape[axis] // 2), axis)
    return shifted


fftshift = implements(np.fft.fftshift)(partial(_shifted, 1))
ifftshift = implements(np.fft.ifftshift)(partial(_shifted, -1))


@implements(np.fft.fftfreq)
def fftfreq(n: Integer, d: Scalar = 1.0, device: None = None) -> Tensor:
    k = arange(n)
    return np.where(2 * k < n, k, k - n) * (1.0 / (n * d))


@implements(np.fft.rfftfreq)
def rfftfreq(n: Integer, d: Scalar = 1.0, device: None = None) -> Tensor:
    return arange(n // 2 + 1) * (1.0 / (n * d))
