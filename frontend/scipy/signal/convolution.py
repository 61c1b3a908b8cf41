"""Convolutions and correlations in any number of dimensions."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import cast

import numpy as np
import scipy.fft
import scipy.signal

from ....dialects import tensor as tsr
from ....dialects.core.elements import has_tangent
from ....dialects.core.errors import BadValue
from ...numpy import fourier
from ...numpy.common import axes_of, fresh, static, strong
from ...numpy.complex_parts import conjugated
from ...numpy.joining import pad
from ...numpy.products import tensordot
from ...numpy.typing import ArrayLike, Axes, Scalar, Tensor
from ...tracing.tracer import Tracer, as_tracer
from .. import implements

_PAD_MODES = {"fill": "constant", "pad": "constant", "wrap": "wrap", "circular": "wrap"}
_PAD_MODES |= {"symm": "symmetric", "symmetric": "symmetric"}
Widths = Sequence[tuple[int, int]]


def _operands(in1: ArrayLike, in2: ArrayLike, mode: str, axes: Axes = None) -> tuple[Tracer, Tracer]:
    """The signal and the taps. For "valid", the signal is whichever holds the other."""
    if mode not in ("full", "same", "valid"):
        raise BadValue(f'the mode must be "full", "same" or "valid", not {mode!r}')
    a, b = strong(in1, in2)
    tsr.require(a.ndim == b.ndim, "the shapes {} and {} differ in rank", a.value.shape, b.value.shape)
    extents = [(a.shape[axis], b.shape[axis]) for axis in axes_of(axes, a.ndim)]
    known = [(m, n) for m, n in extents if isinstance(m, int) and isinstance(n, int)]
    if mode != "valid" or all(m >= n for m, n in known):
        return a, b
    message = 'for "valid", one of the shapes {} and {} must hold the other'
    tsr.require(all(m <= n for m, n in known), message, a.value.shape, b.value.shape)
    return b, a


def _widths(taps: Tracer, mode: str) -> Widths:
    """How far a convolution reads beyond each end of the signal."""
    counts = [static(n, "the extent of the second operand") for n in taps.shape]
    return [{"full": (n - 1, n - 1), "same": (n // 2, (n - 1) // 2), "valid": (0, 0)}[mode] for n in counts]


def _slid(padded: Tensor, taps: Tracer) -> Tracer:
    """The sum of products at each place where the taps fit."""
    return tensordot(np.lib.stride_tricks.sliding_window_view(padded, taps.shape), taps, taps.ndim)


@implements(scipy.signal.fftconvolve, scipy.signal.oaconvolve)
def fftconvolve(in1: ArrayLike, in2: ArrayLike, mode: str = "full", axes: Axes = None) -> Tracer:
    a, b = map(fourier.at_least_single, strong(in1, in2))
    chosen = [axis for axis in axes_of(axes, a.ndim) if 1 not in (x.value.static_shape[axis] for x in (a, b))]
    a, b = _operands(a, b, mode, chosen)
    lengths = [static(a.shape[axis] + b.shape[axis] - 1, "the length of a convolution") for axis in chosen]
    y = a * b if not chosen else _by_spectra(a, b, chosen, lengths)
    full = dict(enumerate(y.shape)) | dict(zip(chosen, lengths))
    kept = {"full": full, "same": dict(enumerate(a.shape)), "valid": dict(full)}[mode]
    kept |= {axis: a.shape[axis] - b.shape[axis] + 1 for axis in chosen if mode == "valid"}
    return fresh(y[tuple(slice((full[axis] - n) // 2, (full[axis] + n) // 2) for axis, n in kept.items())])


def _by_spectra(a: Tracer, b: Tracer, axes: Sequence[int], least: Sequence[int]) -> Tracer:
    """A circular convolution, which is so long that nothing wraps around."""
    lengths = [2 * cast(int, scipy.fft.next_fast_len(-(-n // 2), real=True)) for n in least]
    there, back = (fourier.fft, fourier.ifft) if np.iscomplexobj(a) else (fourier.rfft, fourier.irfft)
    first, second = (fourier.over_axes(fourier.fft, there, x, lengths, axes) for x in (a, b))
    return fourier.over_axes(fourier.ifft, back, first * second, lengths, axes)


def _is_faster_by_spectra(a: Tracer, b: Tracer, mode: str) -> bool:
    """SciPy's own choice, since the methods spread rounding errors and NaNs differently."""
    if None in (*a.value.static_shape, *b.value.static_shape):
        return False
    first, second = (np.broadcast_to(np.zeros((), x.dtype), x.shape) for x in (a, b))
    return scipy.signal.choose_conv_method(first, second, mode) == "fft"


@implements(scipy.signal.convolve)
def convolve(in1: ArrayLike, in2: ArrayLike, mode: str = "full", method: str = "auto") -> Tracer:
    if method not in ("auto", "direct", "fft"):
        raise BadValue(f'the method must be "auto", "direct" or "fft", not {method!r}')
    a, b = _operands(in1, in2, mode)
    if not a.ndim:
        return a * b
    if has_tangent(a.dtype) and (method == "fft" or (method == "auto" and _is_faster_by_spectra(a, b, mode))):
        return as_tracer(fftconvolve(a, b, mode), a.dtype)
    return _slid(np.pad(a, _widths(b, mode)), as_tracer(np.flip(b)))


@implements(scipy.signal.correlate)
def correlate(in1: ArrayLike, in2: ArrayLike, mode: str = "full", method: str = "auto") -> Tracer:
    return convolve(in1, np.flip(conjugated(fresh(in2))), mode, method)


def _in_two_dimensions(
    correlates: bool, in1: ArrayLike, in2: ArrayLike, mode: str = "full", boundary: str = "fill", fillvalue: Scalar = 0
) -> Tracer:
    if boundary not in _PAD_MODES:
        raise BadValue(f'the boundary must be "fill", "wrap" or "symm", not {boundary!r}')
    a, b = _operands(in1, np.flip(conjugated(fresh(in2))) if correlates else in2, mode)
    tsr.require(a.ndim == 2, "expected two matrices, found the shapes {} and {}", a.value.shape, b.value.shape)
    widths = [pair[::-1] if correlates else pair for pair in _widths(b, mode)]  # unlike `correlate`, for even extents
    filling = {"constant_values": fillvalue} if _PAD_MODES[boundary] == "constant" else {}
    y = _slid(pad(a, widths, _PAD_MODES[boundary], **filling), as_tracer(np.flip(b)))
    is_swapped = a.value.shape != as_tracer(in1).value.shape
    return conjugated(y) if correlates and is_swapped else y  # as SciPy has it, though not in `correlate`


implements(scipy.signal.convolve2d)(partial(_in_two_dimensions, False))
implements(scipy.signal.correlate2d)(partial(_in_two_dimensions, True))
