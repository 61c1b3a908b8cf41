"""Fourier transforms. ONNX holds a complex number along a last axis of 2, and a real one along a last axis of 1."""

from __future__ import annotations

import numpy as np

from .....dialects import tensor as tsr
from ....numpy import fourier
from ....numpy.common import axis_of, static
from ....numpy.complex_parts import from_parts
from ....numpy.typing import Tensor
from ....tracing.tracer import Tracer, as_tracer
from ..extents import known, scalar
from ..registry import operator


def _numbers(x: Tensor) -> Tracer:
    parts = static(x.shape[-1], "the last extent")
    tsr.require(parts in (1, 2), "the last extent must be 1 or 2, not {}", parts)
    return from_parts(x[..., 0], x[..., 1]) if parts == 2 else as_tracer(x[..., 0])


def _parts(z: Tracer, like: Tensor) -> Tensor:
    return np.stack([z.real, z.imag] if np.iscomplexobj(z) else [z], -1).astype(like.dtype)


@operator("DFT")
def dft(
    x: Tensor,
    dft_length: Tensor | None = None,
    axis: Tensor | int | None = None,
    *,
    inverse: int = 0,
    onesided: int = 0,
    opset: int,
) -> Tensor:
    axis = axis_of((1 if opset < 20 else -2) if axis is None else known(axis, "the axis")[0], x.ndim)
    transform = [[fourier.fft, fourier.rfft], [fourier.ifft, fourier.irfft]][bool(inverse)][bool(onesided)]
    return _parts(transform(_numbers(x), None if dft_length is None else scalar(dft_length), axis), x)


@operator("STFT")
def stft(
    signal: Tensor, step: Tensor, window: Tensor | None = None, length: Tensor | None = None, *, onesided: int = 1
) -> Tensor:
    z = _numbers(signal)
    size = (
        window.shape[0]
        if window is not None
        else z.shape[-1]
        if length is None
        else known(length, "a frame's length")[0]
    )
    frames = np.lib.stride_tricks.sliding_window_view(z, static(size, "the frame's length"), -1)[:, :: scalar(step)]
    return _parts((fourier.rfft if onesided else fourier.fft)(frames if window is None else frames * window), signal)
