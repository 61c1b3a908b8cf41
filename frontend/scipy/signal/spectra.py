"""Welch's method. `welch`, `periodogram` and `coherence` reach it through SciPy's own code."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import scipy.signal

from ....dialects import tensor as tsr
from ....dialects.core.errors import BadValue
from ...numpy import fourier
from ...numpy.common import fresh, static
from ...numpy.complex_parts import from_parts
from ...numpy.shapes import moveaxis
from ...numpy.typing import ArrayLike, Scalar, Tensor
from ...python.calling.calls import converted
from ...tracing.tracer import Tracer, as_tracer, promote
from .. import implements
from .filters import detrend as detrended

USUAL_SEGMENT = 256


def _window(window: str | tuple[object, ...] | ArrayLike, nperseg: int | None, n: int) -> Tracer:
    if isinstance(window, str | tuple):
        return as_tracer(scipy.signal.get_window(window, min(int(USUAL_SEGMENT if nperseg is None else nperseg), n)))
    given = as_tracer(window)
    tsr.require(nperseg in (None, len(given)), "nperseg is {}, but the window has {} points", nperseg, len(given))
    return given


def _averaged(spectra: Tracer, average: str) -> Tensor:
    """Over the segments, which lie along the last axis but one."""
    if average == "mean":
        return spectra.mean(-2)
    if average != "median":
        raise BadValue(f'the average must be "mean" or "median", not {average!r}')
    bias = sum((-1) ** k / (k + 1) for k in range((spectra.shape[-2] - 1) // 2 * 2 + 1))
    re, im = (np.median(part, -2) / bias for part in (spectra.real, spectra.imag))
    return from_parts(re, im) if np.iscomplexobj(spectra) else re


@implements(scipy.signal.csd)
def csd(
    x: ArrayLike,
    y: ArrayLike,
    fs: Scalar = 1.0,
    window: str | tuple[object, ...] | ArrayLike = "hann",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: str | bool | Callable[[Tensor], Tensor] = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    average: str = "mean",
) -> tuple[Tensor, Tensor]:
    if scaling not in ("density", "spectrum"):
        raise BadValue(f'the scaling must be "density" or "spectrum", not {scaling!r}')
    signals = [moveaxis(it, axis, -1) for it in promote(*map(fourier.at_least_single, [x] if x is y else [x, y]))]
    n = max(static(it.shape[-1], "the length of a signal") for it in signals)
    taper = as_tracer(_window(window, nperseg, n), signals[0].real.dtype)
    overlap, nfft = len(taper) // 2 if noverlap is None else int(noverlap), len(taper) if nfft is None else int(nfft)
    tsr.require(overlap < len(taper) <= nfft, "noverlap must be less than nperseg, and nfft no less")
    is_onesided = return_onesided and not np.iscomplexobj(signals[0])

    def transformed(signal: Tracer) -> Tracer:
        windows = np.lib.stride_tricks.sliding_window_view(fourier.resized(signal, n, -1), len(taper), -1)
        segments = fresh(windows[..., :: len(taper) - overlap, :])
        if detrend:
            segments = detrended(segments, type=detrend) if isinstance(detrend, str) else converted(detrend)(segments)
        return (fourier.rfft if is_onesided else fourier.fft)(segments * taper, nfft)

    first, *second = map(transformed, signals)
    power = _averaged(first.conj() * second[0] if second else abs(first) ** 2, average)
    power = power / as_tracer(fs * (taper * taper).sum() if scaling == "density" else taper.sum() ** 2, taper.dtype)
    k = np.arange(power.shape[-1])
    if is_onesided:
        power = power * np.where(2 * k % nfft == 0, 1, 2).astype(taper.dtype)
    return np.where(is_onesided | (2 * k < nfft), k, k - nfft) * (1 / (nfft * (1 / fs))), moveaxis(power, -1, axis)
