"""`scipy.sparse`: a matrix of plain numbers times a traced array, at the cost of its nonzeros."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse

from ...dialects import tensor as tsr
from ..numpy.typing import ArrayLike, Tensor
from ..tracing import outside
from ..tracing.tracer import Tracer, as_tracer
from . import implements


def _product(matrix: Any, x: Tracer, is_transposed: bool) -> Tensor:
    """With the first axis of `x`."""
    outside.before_unconverted(type(matrix).tocoo, (matrix,), {})  # so that a change of it is noticed
    entries = matrix.tocoo()
    order = slice(None, None, -1 if is_transposed else 1)
    (rows, columns), (height, width) = (entries.row, entries.col)[order], matrix.shape[order]
    tsr.require(tsr.equal(x.value.shape[0], width), "cannot multiply the shapes {} and {}", matrix.shape, x.value.shape)
    dtype, b = np.result_type(matrix.dtype, x.dtype), x.value.builder
    picked = Tracer(tsr.gather(x.astype(dtype).value, b.constant(columns, np.dtype(np.int64))))
    terms = Tracer(b.constant(entries.data, dtype)).reshape(-1, *[1] * (x.ndim - 1)) * picked
    zeros = b.full((height, *x.value.shape[1:]), 0, dtype)
    return Tracer(tsr.scatter_add(zeros, terms.value, b.constant(rows, np.dtype(np.int64))))


@implements(sparse.csr_array.__matmul__, sparse.csr_array.dot)
def matmul(matrix: Any, other: ArrayLike) -> Tensor:
    x = as_tracer(other)
    return _product(matrix, x, is_transposed=False) if matrix.ndim == 2 and x.ndim in (1, 2) else NotImplemented


@implements(sparse.csr_array.__rmatmul__)
def rmatmul(matrix: Any, other: ArrayLike) -> Tensor:
    x = as_tracer(other)
    return _product(matrix, x.T, is_transposed=True).T if matrix.ndim == 2 and x.ndim in (1, 2) else NotImplemented


implements(sparse.csr_matrix.__mul__)(matmul)
implements(sparse.csr_matrix.__rmul__)(rmatmul)
