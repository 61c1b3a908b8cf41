"""Matrices with a pattern, from the vectors that fill it."""

from __future__ import annotations

import numpy as np
import scipy.linalg

from ....dialects import tensor as tsr
from ...numpy.common import floating, only, strong
from ...numpy.creation import eye, zeros
from ...numpy.linalg import solve
from ...numpy.shapes import broadcast_shapes
from ...numpy.typing import ArrayLike, Tensor
from ...tracing.tracer import Tracer, as_tracer
from .. import implements


def _joined(first: ArrayLike, second: ArrayLike) -> Tensor:
    """Two batches of vectors, end to end."""
    parts = strong(first, second)
    batch = broadcast_shapes(*(x.shape[:-1] for x in parts))
    return np.concatenate([np.broadcast_to(x, (*batch, x.shape[-1])) for x in parts], -1)


def _antidiagonals(elements: Tensor, rows: Tensor) -> Tracer:
    """The matrix with `elements[i + j]` in row `i` and column `j`."""
    x, m = as_tracer(elements).value, tsr.extent(as_tracer(rows).value)
    return Tracer(tsr.view(x, (*x.shape[:-1], m, x.shape[-1] + 1 - m), lambda *i: (*i[:-2], i[-2] + i[-1])))


def _vector(x: ArrayLike, batched_from: str = "0.0.0") -> Tracer:
    """Before that version, SciPy flattens more axes."""
    x = as_tracer(x)
    return x if x.ndim and np.lib.NumpyVersion(scipy.__version__) >= batched_from else x.reshape(-1)


@implements(scipy.linalg.hankel)
def hankel(c: ArrayLike, r: ArrayLike | None = None) -> Tracer:
    first = _vector(c, batched_from="1.19.0")
    last = np.zeros_like(first) if r is None else _vector(r, batched_from="1.19.0")
    return _antidiagonals(_joined(first, last[..., 1:]), first.shape[-1])


@implements(scipy.linalg.toeplitz)
def toeplitz(c: ArrayLike, r: ArrayLike | None = None) -> Tensor:
    column = _vector(c, batched_from="1.17.0")
    row = np.conj(column) if r is None else _vector(r, batched_from="1.17.0")
    return _antidiagonals(_joined(row[..., :0:-1], column), column.shape[-1])[..., ::-1].copy()


@implements(scipy.linalg.circulant)
def circulant(c: ArrayLike) -> Tensor:
    c = _vector(c)
    return toeplitz(c, np.roll(c[..., ::-1], 1, -1))


@implements(scipy.linalg.solve_toeplitz)
def solve_toeplitz(c_or_cr: ArrayLike | tuple[ArrayLike, ArrayLike], b: ArrayLike, check_finite: bool = True) -> Tensor:
    return solve(toeplitz(*c_or_cr) if isinstance(c_or_cr, tuple) else toeplitz(c_or_cr), b)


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
    batch = broadcast_shapes(*(x.shape[:-2] for x in blocks))
    whole = zeros((*batch, *(sum(x.shape[axis] for x in blocks) for axis in (-2, -1))), blocks[0].dtype)
    row = column = 0
    for x in blocks:
        whole[..., row : row + x.shape[-2], column : column + x.shape[-1]] = x
        row, column = row + x.shape[-2], column + x.shape[-1]
    return whole


@implements(scipy.linalg.leslie)
def leslie(f: ArrayLike, s: ArrayLike) -> Tensor:
    f, s = map(_vector, strong(f, s))
    n = f.shape[-1]
    tsr.require(tsr.equal(f.value.shape[-1], s.value.shape[-1] + 1), "s must be one shorter than f")
    below = np.where(eye(n - 1, n, dtype=bool), s[..., None], 0)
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
