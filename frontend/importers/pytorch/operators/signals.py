"""Complex numbers, Fourier transforms and windows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

import numpy as np

from .....dialects.core.types import F64
from ....numpy.creation import arange
from ....numpy.typing import Integer, Tensor
from .rows import table

FORWARD_NORMS: Final = "backward", "ortho", "forward"
INVERSE_NORMS: Final = "forward", "ortho", "backward"
"""ATen divides by nothing, by the root of the size, or by the size, whichever way it transforms."""


def _complex(real: Tensor, imaginary: Tensor) -> Tensor:
    pairs = np.stack(np.broadcast_arrays(real, imaginary), -1)
    return pairs.view(np.result_type(pairs.dtype, np.complex64))[..., 0]


def _of_complex(x: Tensor, dims: Sequence[int], norm: int, forward: bool) -> Tensor:
    if forward:
        return np.fft.fftn(x, axes=dims, norm=FORWARD_NORMS[norm])
    return np.fft.ifftn(x, axes=dims, norm=INVERSE_NORMS[norm])


def _of_real(x: Tensor, dims: Sequence[int], norm: int, onesided: bool) -> Tensor:
    return (np.fft.rfftn if onesided else np.fft.fftn)(x, axes=dims, norm=FORWARD_NORMS[norm])


def _to_real(x: Tensor, dims: Sequence[int], norm: int, last: Integer) -> Tensor:
    return np.fft.irfftn(x, [*(x.shape[dim] for dim in dims[:-1]), last], dims, INVERSE_NORMS[norm])  # pyright: ignore


def _cosines(n: Integer, periodic: bool, *factors: float) -> Tensor:
    turn = arange(n, dtype=F64) * (2 * np.pi / np.maximum(n - 1 + periodic, 1))
    return np.where(n == 1, 1, sum(factor * np.cos(k * turn) for k, factor in enumerate(factors)))


def _frequencies(n: Integer, d: float = 1.0) -> Tensor:
    return ((arange(n) + n // 2) % n - n // 2) / (n * d)


SIGNALS = table(
    {
        "complex": _complex,
        "polar": lambda size, angle: _complex(size * np.cos(angle), size * np.sin(angle)),
        "view_as_complex": lambda x: _complex(x[..., 0], x[..., 1]),
        "view_as_real": lambda z: np.stack([z.real, z.imag], -1),
        "_conj _conj_physical": np.conj,
        "_neg_view": np.negative,
        "angle": np.angle,
        "_fft_c2c": _of_complex,
        "_fft_r2c": _of_real,
        "_fft_c2r": _to_real,
        "fft_fftfreq": _frequencies,
        "fft_rfftfreq": lambda n, d=1.0: arange(n // 2 + 1) / (n * d),
        "hamming_window hamming_window.periodic hamming_window.periodic_alpha hamming_window.periodic_alpha_beta": (
            lambda n, periodic=True, alpha=0.54, beta=0.46: _cosines(n, periodic, alpha, -beta)
        ),
        "blackman_window blackman_window.periodic": lambda n, periodic=True: _cosines(n, periodic, 0.42, -0.5, 0.08),
    }
)
