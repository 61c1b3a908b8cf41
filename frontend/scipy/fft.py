"""`scipy.fft`: NumPy's transforms under SciPy's signatures, and the cosine and sine transforms."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import scipy.fft

from ...dialects import tensor as tsr
from ...dialects.core.errors import BadValue
from ...dialects.graph.fourier import OPPOSITE_NORM
from ..numpy import fourier
from ..numpy.common import axis_of, fresh, only
from ..numpy.complex_parts import from_parts
from ..numpy.creation import arange
from ..numpy.fourier import Lengths, Transform, fft, hfft, ifft, ihfft, irfft, rfft
from ..numpy.shapes import moveaxis
from ..numpy.typing import ArrayLike, Axes, Integer
from ..tracing.tracer import Tracer, as_tracer
from . import implements


def _of_one_axis(transform: Transform) -> Callable[..., Tracer]:
    def call(
        x: ArrayLike,
        n: Integer | None = None,
        axis: int = -1,
        norm: str | None = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        *,
        plan: None = None,
    ) -> Tracer:
        only("plan", plan, None)
        return transform(x, n, axis, norm)

    return call


def _of_many_axes(others: Transform, last: Transform, usual_axes: Axes) -> Callable[..., Tracer]:
    def call(
        x: ArrayLike,
        s: Lengths = None,
        axes: Axes = usual_axes,
        norm: str | None = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        *,
        plan: None = None,
    ) -> Tracer:
        only("plan", plan, None)
        return fourier.over_axes(others, last, x, s, axes, norm)

    return call


for _others, _last in (fft, fft), (ifft, ifft), (fft, rfft), (ifft, irfft), (fft, hfft), (ifft, ihfft):
    implements(getattr(scipy.fft, _last.__name__))(_of_one_axis(_last))
    implements(getattr(scipy.fft, f"{_last.__name__}2"))(_of_many_axes(_others, _last, (-2, -1)))
    implements(getattr(scipy.fft, f"{_last.__name__}n"))(_of_many_axes(_others, _last, None))

implements(scipy.fft.fftshift)(fourier.fftshift)
implements(scipy.fft.ifftshift)(fourier.ifftshift)
implements(scipy.fft.fftfreq)(fourier.fftfreq)
implements(scipy.fft.rfftfreq)(fourier.rfftfreq)


# Cosine and sine transforms

_OFFSETS = {
    "cos": {1: (0, 0, -1), 2: (0.5, 0, 0), 3: (0, 0.5, 0), 4: (0.5, 0.5, 0)},
    "sin": {1: (1, 1, 1), 2: (0.5, 1, 0), 3: (1, 0.5, 0), 4: (0.5, 0.5, 0)},
}
"""For each type, the `a`, `b` and `c` of `y[k] = 2 Σ x[j] wave(π (j + a) (k + b) / (n + c))`."""


def _sum_of_waves(wave: str, type: int, x: Tracer, norm: str, orthogonalize: bool) -> Tracer:
    """Along the last axis, by a Fourier transform of the whole period. A point on a mirror counts half."""
    (a, b, c), n = _OFFSETS[wave][type], x.shape[-1]
    k, half = np.arange(n) if isinstance(n, int) else arange(n), n + c
    turning = tsr.complex_dtype(x.dtype)

    def on_mirrors(offset: float, factor: float) -> Tracer:
        return as_tracer(np.where((k + offset == 0) | (k + offset == half), factor, 1.0), x.dtype)

    x = x * on_mirrors(a, math.sqrt(0.5) if orthogonalize else 0.5) if a != 0.5 else x
    if b == 0.5:
        spectrum = fft(x * as_tracer(np.exp(-0.5j * np.pi * k / half), turning), 2 * half)[..., :n]
    else:
        spectrum = rfft(x, 2 * half)[..., b : b + n]
    y = spectrum * as_tracer(np.exp(-1j * np.pi * a * (k + b) / half), turning) if a else spectrum
    y = y.real if wave == "cos" else -y.imag
    scale = 2 / (2 * half) ** {"backward": 0, "ortho": 0.5, "forward": 1}[norm]
    return y * scale * on_mirrors(b, math.sqrt(0.5)) if orthogonalize else y * scale


def real_transform(
    wave: str,
    inverse: bool,
    x: ArrayLike,
    type: int = 2,
    n: Integer | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Tracer:
    if type not in _OFFSETS[wave]:
        raise BadValue(f"the type must be 1, 2, 3 or 4, not {type!r}")
    x, norm = fourier.at_least_single(x), fourier.checked_norm(norm)
    if inverse:
        type, norm = {2: 3, 3: 2}.get(type, type), OPPOSITE_NORM[norm]
    x = moveaxis(fourier.resized(x, n, axis := axis_of(axis, x.ndim)), axis, -1)
    options = norm, norm == "ortho" if orthogonalize is None else orthogonalize
    if np.iscomplexobj(x):
        y = from_parts(*(_sum_of_waves(wave, type, part, *options) for part in (x.real, x.imag)))
    else:
        y = _sum_of_waves(wave, type, x, *options)
    return fresh(moveaxis(y, -1, axis))


def real_transforms(
    wave: str,
    inverse: bool,
    x: ArrayLike,
    type: int = 2,
    s: Lengths = None,
    axes: Axes = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Tracer:
    y = fresh(x)
    for n, axis in fourier.lengths_and_axes(y, s, axes):
        y = real_transform(wave, inverse, y, type, n, axis, norm, orthogonalize=orthogonalize)
    return y


for _name, _wave in ("dct", "cos"), ("dst", "sin"), ("idct", "cos"), ("idst", "sin"):
    implements(getattr(scipy.fft, _name))(partial(real_transform, _wave, _name.startswith("i")))
    implements(getattr(scipy.fft, f"{_name}n"))(partial(real_transforms, _wave, _name.startswith("i")))
