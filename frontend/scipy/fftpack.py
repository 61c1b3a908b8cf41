"""`scipy.fftpack`, the forerunner of `scipy.fft`. Its real Fourier transforms have another layout, and are left out."""

from __future__ import annotations

from functools import partial

import scipy.fftpack

from ..numpy import fourier
from ..numpy.fourier import Lengths, Transform
from ..numpy.typing import ArrayLike, Axes, Integer
from ..tracing.tracer import Tracer
from . import implements
from .fft import real_transform


def _of_one_axis(
    transform: Transform, x: ArrayLike, n: Integer | None = None, axis: int = -1, overwrite_x: bool = False
) -> Tracer:
    return transform(x, n, axis)


def _of_many_axes(
    transform: Transform, x: ArrayLike, shape: Lengths = None, axes: Axes = None, overwrite_x: bool = False
) -> Tracer:
    return fourier.over_axes(transform, transform, x, shape, axes)


def _of_two_axes(
    transform: Transform, x: ArrayLike, shape: Lengths = None, axes: Axes = (-2, -1), overwrite_x: bool = False
) -> Tracer:
    return _of_many_axes(transform, x, shape, axes)


def _real_transform(
    wave: str,
    inverse: bool,
    x: ArrayLike,
    type: int = 2,
    n: Integer | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
) -> Tracer:
    """Without a norm, its inverses do not scale."""
    return real_transform(wave, inverse, x, type, n, axis, norm or ("forward" if inverse else None))


for _transform in fourier.fft, fourier.ifft:
    for _suffix, _version in ("", _of_one_axis), ("2", _of_two_axes), ("n", _of_many_axes):
        implements(getattr(scipy.fftpack, _transform.__name__ + _suffix))(partial(_version, _transform))
for _name, _wave in ("dct", "cos"), ("dst", "sin"), ("idct", "cos"), ("idst", "sin"):
    implements(getattr(scipy.fftpack, _name))(partial(_real_transform, _wave, _name.startswith("i")))
