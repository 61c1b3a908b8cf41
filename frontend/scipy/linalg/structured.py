"""Matrices with a pattern, from the vectors that fill it."""

from __future__ import annotations

import numpy as np
import scipy.linalg

from ....dialects import tensor as tsr
from ...numpy.common import floating, only, strong
from ...numpy.typing import ArrayLike, Tensor
from ...tracing.tracer import Tracer, as_tracer
from .. import implements


def _joined(first: ArrayLike, second: ArrayLike) -> Tensor:
    """Two batches of vectors, end to end."""
    parts = strong(first, second)
    batch = np.broadcast_shapes(*(x.shape[:-1] for x in parts))
    return np.concatenate([np.broadcast_to(x, (*batch, x.shape[-1])) for x in parts], -1)


def _antidiagonals(elements: Tensor, rows: Tensor) -> Tracer:
    """The matrix with `elements[i + j]` in row `i` and column `j`."""
    x, m = as_tracer(elements).value, tsr.extent(as_tracer(rows).value)
    return Tracer(tsr.view(x, (*x.shape[:-1], m, x.shape[-1] + 1 - m), lambda *i: (*i[:-2], i[-2] + i[-1])))


def _vector(x: ArrayLike, batched_from: str = "0.0.0") -> Tensor:
    """Before that version, SciPy flattens more axes."""
    return (np.atleast_1d if np.lib.NumpyVersion(scipy.__version__) >= batched_from else np.ravel)(as_tracer(x))


@implements(scipy.linalg.hankel)
def hankel(c: ArrayLike, r: ArrayLike | None = None) -> Tracer:
    c, r = (x if x is None else _vector(x, batched_from="1.19.0") for x in (c, r))
    return _antidiagonals(_joined(c, (np.zeros_like(c) if r is None else r)[..., 1:]), c.shape[-1])


@implements(scipy.linalg.toeplitz)
def toeplitz(c: ArrayLike, r: ArrayLike | None = None) -> Tensor:
    c, r = (x if x is None else _vector(x, batched_from="1.17.0") for x in (c, r))
    elements = _joined((np.conj(c) if r is None else r)[..., :0:-1], c)
    return _antidiagonals(elements, c.shape[-1])[..., ::-1].copy()


@implements(scipy.linalg.circulant)
def circulant(c: ArrayLike) -> Tensor:
    c = _vector(c)
    return toeplitz(c, np.roll(c[..., ::-1], 1, -1))


@implements(scipy.linalg.solve_toeplitz)
def solve_toeplitz(c_or_cr: ArrayLike | tuple[ArrayLike, ArrayLike], b: ArrayLike, check_finite: bool = True) -> Tensor:
    return np.linalg.solve(toeplitz(*c_or_cr) if isinstance(c_or_cr, tuple) else toeplitz(c_or_cr), b)


@implements(scipy.linalg.convolution_matrix)
def convolution_matrix(a: ArrayLike, n: int, mode: str = "full") -> Tensor:
    only("mode", mode, "full", "valid", "same")
    a = _vector(a)
    full = _antidiagonals(np.pad(a, [(0, 0)] * (a.ndim - 1) + [(n - 1, n - 1)]), a.shape[-1] + n - 1)[..., ::-1]
    least, most = sorted((a.shape[-1], n))
    rows = {
        "full": slice(None),
        "valid": slice(least - 1, most),
        "same": slice((least - 1) // 2, (least - 1) // 2 + most),
    }
    return full[..., rows[mode], :].copy()


@implements(scipy.linalg.block_diag)
def block_diag(*arrs: ArrayLike) -> Tensor:
    blocks = [np.atleast_2d(x) for x in strong(*arrs)]
    batch = np.broadcast_shapes(*(x.shape[:-2] for x in blocks))
    whole = as_tracer(np.zeros((*batch, *(sum(x.shape[axis] for x in blocks) for axis in (-2, -1))), blocks[0].dtype))
    whole, row, column = Tracer(whole.value), 0, 0
    for x in blocks:
        whole[..., row : row + x.shape[-2], column : column + x.shape[-1]] = x
        row, column = row + x.shape[-2], column + x.shape[-1]
    return whole


@implements(scipy.linalg.leslie)
def leslie(f: ArrayLike, s: ArrayLike) -> Tensor:
    f, s = map(_vector, strong(f, s))
    n = f.shape[-1]
    tsr.require(tsr.equal(f.value.shape[-1], s.value.shape[-1] + 1), "s must be one shorter than f")
    below = np.where(np.eye(n - 1, n, dtype=bool), s[..., None], 0)
    return _joined(f[..., None], below.mT).mT.copy()


@implements(scipy.linalg.companion)
def companion(a: ArrayLike) -> Tensor:
    a = _vector(floating(a))
    tsr.require(a.value.shape[-1] >= 2, "expected at least two coefficients")
    tsr.require(as_tracer(np.all(a[..., 0] != 0)).value, "the first coefficient must not be zero")
    return leslie(-a[..., 1:] / a[..., :1], np.ones_like(a[..., 2:]))


@implements(scipy.linalg.fiedler)
def fiedler(a: ArrayLike) -> Tensor:
    a = _vector(a)
    return abs(a[..., None] - a[..., None, :])


@implements(scipy.linalg.khatri_rao)
def khatri_rao(a: ArrayLike, b: ArrayLike) -> Tensor:
    a, b = strong(a, b)
    products = a[..., None, :] * b[..., None, :, :]
    return products.reshape((*products.shape[:-3], a.shape[-2] * b.shape[-2], products.shape[-1]))
