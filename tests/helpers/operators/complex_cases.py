"""The rows of the case table for complex numbers and Fourier transforms."""

import numpy as np
from helpers.operators.array_cases import M, row
from helpers.operators.case import Complexes, N

Z = Complexes(M)

CASES = [
    row("complex", lambda a, b: a + 1j * b, M, (4,)),
    *(row(name, getattr(np, name), Z) for name in ("real", "imag", "conj", "angle")),
    row("fft", lambda z: np.fft.fft(z, axis=0), Complexes((6, N)), axis=0),
    row("fft", lambda z: np.fft.ifft(z, norm="ortho"), Complexes((37,)), inverse=True, norm="ortho"),
    row("rfft", lambda x: np.fft.rfft(x, norm="forward"), (N, 5), norm="forward"),
    row("rfft", np.fft.rfft, (34,)),
    row("irfft", lambda z: np.fft.irfft(z, 7), Z, n=7),
    row("irfft", np.fft.irfft, Complexes((18,))),
]
