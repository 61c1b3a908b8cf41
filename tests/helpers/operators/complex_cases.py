"""The rows of the case table for complex numbers and Fourier transforms."""

import numpy as np
from helpers.operators.array_cases import M, row
from helpers.operators.case import Complexes

Z = Complexes(M)


def waves(*shape):
    """An array, whose extents stay static: code for a length that is not known takes seconds to compile."""
    return np.exp(np.arange(np.prod(shape)) * (0.05 + 2j)).reshape(shape)


def parts(z):
    return z.real, z.imag


CASES = [
    row("complex", lambda a, b: a + 1j * b, M, (4,)),
    *(row(name, getattr(np, name), Z) for name in ("real", "imag", "conj", "angle")),
    row("tsr.dft", lambda a, b: parts(np.fft.fft(a + 1j * b, axis=0)), (6, 2), (6, 2), axis=0),
    row("fft", lambda z: np.fft.ifft(z, norm="ortho"), waves(2, 5), inverse=True, norm="ortho"),
    row("rfft", lambda x: np.fft.rfft(x, axis=0, norm="forward"), waves(5, 2).real, axis=0, norm="forward"),
    row("rfft", np.fft.rfft, (6,)),
    row("irfft", lambda z: np.fft.irfft(z, 7), waves(4), n=7),
    row("irfft", np.fft.irfft, waves(2, 3)),
]
