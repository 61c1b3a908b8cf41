"""`np.linalg`'s factorisations and solvers on traced values."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...dialects import graph
from ..tracing.tracer import Tracer, apply, implements, promote
from .typing import ArrayLike


class SlogdetResult(NamedTuple):
    sign: Tracer
    logabsdet: Tracer


@implements(np.linalg.solve)
def solve(a: ArrayLike, b: ArrayLike) -> Tracer:
    a, b = promote(a, b, to_float=True)
    return apply(graph.SolveOp.of(), a, b[:, None])[..., 0] if b.ndim == 1 else apply(graph.SolveOp.of(), a, b)


@implements(np.linalg.inv)
def inv(a: ArrayLike) -> Tracer:
    return apply(graph.InverseOp.of(), *promote(a, to_float=True))


@implements(np.linalg.det)
def det(a: ArrayLike) -> Tracer:
    return apply(graph.DetOp.of(), *promote(a, to_float=True))


@implements(np.linalg.slogdet)
def slogdet(a: ArrayLike) -> SlogdetResult:
    return SlogdetResult(*apply(graph.SlogdetOp.of(), *promote(a, to_float=True)))


@implements(np.linalg.cholesky)
def cholesky(a: ArrayLike, /, *, upper: bool = False) -> Tracer:
    (a,) = promote(a, to_float=True)
    return apply(graph.CholeskyOp.of(), a.mT).mT if upper else apply(graph.CholeskyOp.of(), a)
