"""The rows of the case table for complex numbers and Fourier transforms."""

import numpy as np
from helpers.operators.array_cases import M, row
from helpers.operators.case import Complexes

Z = Complexes(M)

CASES = [
    row("complex", lambda a, b: a + 1j * b, M, (4,)),
    *(row(name, getattr(np, name), Z) for name in ("real", "imag", "conj", "angle")),
]
