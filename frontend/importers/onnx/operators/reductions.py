"""Reductions, running totals and products of matrices."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from .....dialects import tensor as tsr
from ....numpy.common import along, axes_of, axis_of, floating
from ....numpy.creation import full
from ....numpy.reductions import vector_norm
from ....numpy.typing import Tensor
from ..extents import Listed, entries, is_short_vector, known
from ..registry import operator, operators

Reducer = Callable[..., Tensor]


def _product(x: Tensor, axes: tuple[int, ...], keepdims: bool) -> Tensor:
    if axes and is_short_vector(x):  # the size of a shape
        return full((1,) * keepdims, math.prod(entries(x)), x.dtype)
    return np.prod(x, axes, keepdims=keepdims)


def _reduce(
    f: Reducer, x: Tensor, axes: Listed | None = None, *, keepdims: int = 1, noop_with_empty_axes: int = 0
) -> Tensor:
    listed = [] if axes is None else known(axes, "the axes")
    chosen = axes_of(listed if listed or noop_with_empty_axes else None, x.ndim)
    return f(x, tuple(chosen), keepdims=bool(keepdims)).astype(x.dtype)


_REDUCERS: dict[str, Reducer] = {
    "ReduceL1": lambda x, axes, keepdims: np.sum(abs(x), axes, keepdims=keepdims),
    "ReduceL2": lambda x, axes, keepdims: vector_norm(floating(x), 2, axes, keepdims),
    "ReduceLogSum": lambda x, axes, keepdims: np.log(np.sum(x, axes, keepdims=keepdims)),
    "ReduceLogSumExp": lambda x, axes, keepdims: np.logaddexp.reduce(x, axes, keepdims=keepdims),
    "ReduceMax": lambda x, axes, keepdims: np.max(x, axes, keepdims=keepdims, initial=tsr.lowest(x.dtype)),
    "ReduceMean": np.mean,
    "ReduceMin": lambda x, axes, keepdims: np.min(x, axes, keepdims=keepdims, initial=tsr.highest(x.dtype)),
    "ReduceProd": _product,
    "ReduceSum": np.sum,
    "ReduceSumSquare": lambda x, axes, keepdims: np.sum(x * x, axes, keepdims=keepdims),
}


def _position(f: Reducer, x: Tensor, *, axis: int = 0, keepdims: int = 1, select_last_index: int = 0) -> Tensor:
    if select_last_index:
        return x.shape[axis_of(axis, x.ndim)] - 1 - f(np.flip(x, axis), axis, keepdims=bool(keepdims))
    return f(x, axis, keepdims=bool(keepdims))


def _running(f: Reducer, identity: int, x: Tensor, axis: Tensor, *, exclusive: int = 0, reverse: int = 0) -> Tensor:
    a = axis_of(known(axis, "the axis")[0], x.ndim)
    x = np.flip(x, a) if reverse else x
    if exclusive:
        x = np.pad(x, [(int(i == a), 0) for i in range(x.ndim)], constant_values=identity)[along(a, slice(-1))]
    totals = f(x, a, dtype=x.dtype)
    return np.flip(totals, a) if reverse else totals


operators(
    **{name: partial(_reduce, f) for name, f in _REDUCERS.items()},
    ArgMax=partial(_position, np.argmax),
    ArgMin=partial(_position, np.argmin),
    CumProd=partial(_running, np.cumprod, 1),
    CumSum=partial(_running, np.cumsum, 0),
    Det=lambda x: np.linalg.det(x),
    Einsum=lambda *operands, equation: np.einsum(equation.replace(" ", ""), *operands),
    MatMul=lambda a, b: a @ b,
)


@operator("Gemm")
def gemm(
    a: Tensor,
    b: Tensor,
    c: Tensor | None = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    transA: int = 0,
    transB: int = 0,
) -> Tensor:
    def scaled(x: Tensor, factor: float) -> Tensor:
        return x if factor == 1 else x * factor

    product = scaled((a.mT if transA and a.ndim > 1 else a) @ (b.mT if transB else b), alpha)
    return (product if c is None or beta == 0 else product + scaled(c, beta)).astype(a.dtype)
