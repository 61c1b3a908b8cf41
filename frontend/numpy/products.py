"""Products of vectors, matrices and tensors."""

from __future__ import annotations

from string import ascii_letters
from typing import Any

import numpy as np

from ...dialects import graph
from ...dialects import tensor as tsr
from ...dialects.core.elements import is_half
from ...dialects.core.errors import Unsupported
from ...dialects.core.operators import Operator
from ...dialects.core.types import BOOL, F64, I64
from ..tracing.tracer import Tracer, apply, as_tracer, implements
from .common import axes_of, fresh, listed, only, static, strong
from .complex_parts import conjugated
from .creation import eye
from .shapes import moveaxis
from .typing import ArrayLike, DTypeLike, Tensor


def _product(op: Operator, *operands: ArrayLike, dtype: DTypeLike = None) -> Tracer:
    factors = strong(*operands) if dtype is None else [as_tracer(x, dtype) for x in operands]
    if factors[0].dtype == BOOL:
        return apply(op, *(as_tracer(x, I64) for x in factors)) != 0
    return apply(op, *factors)


def matmul(a: ArrayLike, b: ArrayLike, /, *, dtype: DTypeLike = None) -> Tracer:
    return _product(graph.MatmulOp.of(), a, b, dtype=dtype)


@implements(np.matmul)
def _matmul(a: ArrayLike, b: ArrayLike, /, *, dtype: DTypeLike = None) -> Tracer:
    """NumPy has no loop for bfloat16 here, unlike in `np.dot`, and so gives float32."""
    a, b = as_tracer(a), as_tracer(b)
    if dtype is None and (is_half(a.dtype) or is_half(b.dtype)):
        dtype = np.matmul.resolve_dtypes((a.dtype, b.dtype, None))[-1]
    return matmul(a, b, dtype=dtype)


def _from_sublists(*given: Any) -> tuple[str, tuple[ArrayLike, ...]]:
    """For `einsum(a, [0, 1], b, [1], [0])`."""
    letters, count = sorted(ascii_letters), len(given) // 2 * 2
    *inputs, output = (
        "".join("..." if label is ... else letters[static(label, "a label")] for label in listed(labels))
        for labels in (*given[1:count:2], given[count] if given[count:] else ())
    )
    return ",".join(inputs) + f"->{output}" * (len(given) % 2), given[:count:2]


@implements(np.einsum)
def einsum(
    subscripts: str | ArrayLike, /, *operands: ArrayLike, dtype: DTypeLike = None, optimize: object = False
) -> Tracer:
    if not isinstance(subscripts, str):
        subscripts, operands = _from_sublists(subscripts, *operands)
    result = _product(graph.EinsumOp.of(equation=subscripts), *operands, dtype=dtype)
    return as_tracer(operands[0]).maybe_view(result) if len(operands) == 1 and result.ndim else result


@implements(np.tensordot)
def tensordot(a: ArrayLike, b: ArrayLike, axes: Any = 2) -> Tracer:
    a, b = as_tracer(a), as_tracer(b)
    mine, theirs = (range(-axes, 0), range(axes)) if isinstance(axes, int | np.integer) else axes
    mine, theirs = axes_of(mine, a.ndim), axes_of(theirs, b.ndim)
    summed = [a.value.shape[i] for i in mine], [b.value.shape[j] for j in theirs]
    tsr.same_shape(*summed, "cannot sum over the extents {} and {} together")
    left = ascii_letters[: a.ndim]
    right = "".join(left[mine[theirs.index(j)]] if j in theirs else ascii_letters[a.ndim + j] for j in range(b.ndim))
    return einsum(f"{left},{right}->{''.join(c for c in left + right if (c in left) != (c in right))}", a, b)


@implements(np.dot)
def dot(a: ArrayLike, b: ArrayLike) -> Tracer:
    a, b = fresh(a), fresh(b)
    if not (a.ndim and b.ndim):
        return a * b
    return matmul(a, b) if b.ndim <= 2 else tensordot(a, b, (-1, -2))


@implements(np.inner)
def inner(a: ArrayLike, b: ArrayLike, /) -> Tracer:
    a, b = fresh(a), fresh(b)
    return tensordot(a, b, (-1, -1)) if a.ndim and b.ndim else a * b


@implements(np.vdot)
def vdot(a: ArrayLike, b: ArrayLike, /) -> Tracer:
    return matmul(conjugated(as_tracer(a)).flatten(), as_tracer(b).flatten())


@implements(np.vecdot)
def vecdot(a: ArrayLike, b: ArrayLike, /, *, axis: int = -1) -> Tracer:
    a, b = (moveaxis(x, axis, -1) for x in (a, b))
    return matmul(conjugated(a)[..., None, :], b[..., None])[..., 0, 0]


def matvec(a: ArrayLike, x: ArrayLike, /) -> Tracer:
    return matmul(as_tracer(a)[..., :, :], as_tracer(x)[..., :, None])[..., 0]


def vecmat(x: ArrayLike, a: ArrayLike, /) -> Tracer:
    return matvec(as_tracer(a).mT, conjugated(as_tracer(x)))


if hasattr(np, "matvec"):  # new in NumPy 2.2
    implements(np.matvec)(matvec)
    implements(np.vecmat)(vecmat)


@implements(np.outer)
def outer(a: ArrayLike, b: ArrayLike) -> Tracer:
    return fresh(a).ravel()[:, None] * fresh(b).ravel()


@implements(np.kron)
def kron(a: ArrayLike, b: ArrayLike) -> Tensor:
    a, b = fresh(a), fresh(b)
    rank = max(a.ndim, b.ndim)
    a, b = a[(None,) * (rank - a.ndim)], b[(None,) * (rank - b.ndim)]
    blocks = a[(slice(None), None) * rank] * b[(None, slice(None)) * rank]
    return blocks.reshape([m * n for m, n in zip(a.shape, b.shape)])


@implements(np.cross)
def cross(a: ArrayLike, b: ArrayLike, *, axis: int = -1) -> Tensor:
    u, v = (moveaxis(x, axis, -1) for x in strong(a, b))
    for x in (u, v):
        if isinstance(n := x.value.shape[-1], int) and n == 2:
            raise Unsupported("vectors of 2 elements are left to NumPy's own code")
        tsr.require(tsr.equal(n, 3), "expected vectors of 3 elements, found {}", n)
    return np.stack([u[..., i] * v[..., j] - u[..., j] * v[..., i] for i, j in ((1, 2), (2, 0), (0, 1))], axis)


@implements(np.linalg.matrix_power)
def matrix_power(a: Tensor, n: int) -> Tensor:
    x = as_tracer(a) if static(n, "the exponent") >= 0 else np.linalg.inv(a)
    shape = as_tracer(x).value.shape
    tsr.require(x.ndim >= 2 and tsr.equal(shape[-1], shape[-2]), "expected square matrices, found the shape {}", shape)
    if abs(n) <= 1:
        return x if n else fresh(np.broadcast_to(eye(x.shape[-1], dtype=x.dtype), x.shape))
    even = matrix_power(matmul(x, x), abs(n) // 2)
    return matmul(even, x) if n % 2 else even


@implements(np.cov)
def cov(
    m: ArrayLike, y: ArrayLike | None = None, rowvar: bool = True, bias: bool = False, ddof: float | None = None
) -> Tensor:
    given = [as_tracer(x, np.result_type(as_tracer(x), F64)) for x in (m, y) if x is not None]
    tsr.require(all(x.ndim in (1, 2) for x in given), "expected vectors or matrices")
    rows: Any = np.concatenate([x[None] if x.ndim == 1 else x if rowvar else x.T for x in given])
    centred = rows - rows.mean(1, keepdims=True)
    result = centred @ conjugated(centred).T / np.maximum(rows.shape[1] - (int(not bias) if ddof is None else ddof), 0)
    return result[0, 0] if as_tracer(result).value.static_shape == (1, 1) else result


@implements(np.trace)
def trace(a: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: DTypeLike = None) -> Tensor:
    return np.diagonal(a, offset, axis1, axis2).sum(-1, dtype)


@implements(np.correlate)
def correlate(a: ArrayLike, v: ArrayLike, mode: str = "valid") -> Tensor:
    only("mode", mode, "valid", "same", "full")
    a, v = map(np.atleast_1d, strong(a, v))
    tsr.require(a.ndim == v.ndim == 1, "expected two vectors")
    taps = static(v.shape[0], "the length of the second vector")
    if isinstance(a.shape[0], int) and a.shape[0] < taps:
        return conjugated(as_tracer(correlate(v, a, mode)))[::-1]
    n = as_tracer(a).value.shape[0]
    tsr.require(taps > 0 and n >= taps, "the second vector must have 1 to {} elements, not {}", n, taps)
    widths = {"valid": 0, "same": (taps // 2, (taps - 1) // 2), "full": taps - 1}[mode]
    return matmul(np.lib.stride_tricks.sliding_window_view(np.pad(a, widths), taps), conjugated(as_tracer(v)))


@implements(np.convolve)
def convolve(a: ArrayLike, v: ArrayLike, mode: str = "full") -> Tensor:
    a, v = map(np.atleast_1d, strong(a, v))
    if not isinstance(v.shape[0], int) or (isinstance(a.shape[0], int) and a.shape[0] < v.shape[0]):
        a, v = v, a
    return correlate(a, conjugated(as_tracer(v))[::-1], mode)
