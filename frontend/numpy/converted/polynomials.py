"""Where NumPy drops leading coefficients that are 0. Traced ones stay, since they still have gradients."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ....dialects.core.types import Array
from ..elementwise import poly1d_of


def untrimmed(coefficients: Array) -> Array:
    return coefficients


def times_x(c: ArrayLike) -> Array:
    return np.pad(_vector(c) + 0.0, (1, 0))


def _vector(coefficients: np.poly1d | ArrayLike) -> Array:
    vector = np.atleast_1d(coefficients.coeffs if isinstance(coefficients, np.poly1d) else coefficients)
    if vector.ndim > 1:
        raise ValueError("the coefficients of a polynomial must be a vector")
    return vector


def poly1d(c_or_r: np.poly1d | ArrayLike, r: bool = False, variable: str | None = None) -> np.poly1d:
    if isinstance(c_or_r, np.poly1d):
        return poly1d_of(c_or_r.coeffs, variable or c_or_r.variable)
    return poly1d_of(_vector(np.poly(c_or_r) if r else c_or_r), variable)


def polydiv(u: np.poly1d | ArrayLike, v: np.poly1d | ArrayLike) -> tuple[Array | np.poly1d, Array | np.poly1d]:
    rest, divisor = _vector(u) + 0.0, _vector(v) + 0.0
    rest, steps = rest.astype(np.result_type(rest, divisor)), max(len(rest) - len(divisor) + 1, 0)
    quotient = np.zeros(max(steps, 1), rest.dtype)
    for k in range(steps):
        quotient[k] = rest[k] / divisor[0]
        rest[k : k + len(divisor)] -= quotient[k] * divisor
    rest = rest[min(steps, len(rest) - 1) :]
    gives_objects = isinstance(u, np.poly1d) or isinstance(v, np.poly1d)
    return (np.poly1d(quotient), np.poly1d(rest)) if gives_objects else (quotient, rest)


def roots(p: np.poly1d | ArrayLike) -> Array:
    coefficients = _vector(p) + 0.0
    if coefficients[0] == 0:
        raise ValueError("the leading coefficient of a traced polynomial cannot be 0")
    companion = np.eye(len(coefficients) - 1, k=-1, dtype=coefficients.dtype)
    companion[:1] = -coefficients[1:] / coefficients[0]
    return np.linalg.eigvals(companion)
