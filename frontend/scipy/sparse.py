"""`scipy.sparse`: a matrix of plain numbers times a traced array, or solved for one."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from ...dialects import graph
from ...dialects import tensor as tsr
from ..numpy.linalg import solved_by
from ..numpy.typing import ArrayLike, Tensor
from ..tracing import outside
from ..tracing.tracer import Tracer, as_tracer
from . import implements


def _entries(matrix: Any) -> sparse.coo_array:
    outside.before_unconverted(type(matrix).tocoo, (matrix,), {})  # so that a change of it is noticed
    return matrix.tocoo()


def _product(matrix: Any, x: Tracer, is_transposed: bool) -> Tensor:
    """With the first axis of `x`."""
    entries, order = _entries(matrix), slice(None, None, -1 if is_transposed else 1)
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


@implements(linalg.spsolve)
def spsolve(A: Any, b: ArrayLike, permc_spec: str | None = None, use_umfpack: bool = True) -> Tensor:
    """As a banded system, with the unknowns in an order that makes the band narrow."""
    if not sparse.issparse(A):
        return np.linalg.solve(as_tracer(A), as_tracer(b))
    entries, x = _entries(A), as_tracer(b)
    is_fit = A.shape[0] == A.shape[1] and x.ndim in (1, 2) and tsr.equal(x.value.shape[0], A.shape[0])
    tsr.require(is_fit, "cannot solve for the shapes {} and {}", A.shape, x.value.shape)
    order = csgraph.reverse_cuthill_mckee(sparse.csr_matrix(entries, dtype=bool))
    places = np.argsort(order)
    rows, columns = places[entries.row], places[entries.col]
    below, above = (int(np.max(offsets, initial=0)) for offsets in (rows - columns, columns - rows))
    bands = np.zeros((below + 1 + above, len(order)), entries.dtype)
    np.add.at(bands, (above + rows - columns, columns), entries.data)
    y = solved_by(graph.BandedSolveOp.of(below=below, above=above), bands, x[order])[places]
    return y[:, 0].copy() if x.value.static_shape[1:] == (1,) else y
