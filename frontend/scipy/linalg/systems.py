"""Solvers, inverses and determinants."""

from __future__ import annotations

import numpy as np
import scipy.linalg

from ....dialects import graph
from ....dialects import tensor as tsr
from ....dialects.core.errors import BadMatrix
from ....dialects.core.value import Val
from ....dialects.tensor.linalg.matrices import epsilon, rows_in_order, rows_put_back
from ...numpy import linalg
from ...numpy.common import only, static
from ...numpy.linalg import adjoint, for_columns, pseudo_solve, rank_above, rounding, solved_by
from ...numpy.shapes import broadcast_shapes
from ...numpy.typing import ArrayLike, Tensor
from ...tracing.tracer import Tracer, as_tracer
from .. import implements
from .common import OneOrMore, checked, identity, mirrored

_TRANSPOSES = {0: "N", 1: "T", 2: "C", "N": "N", "T": "T", "C": "C"}


def triangular(a: Tensor, b: Tensor, lower: bool, unit: bool = False) -> Tensor:
    return solved_by(graph.TriangularSolveOp.of(lower=bool(lower), unit=bool(unit)), a, b)


def _require_diagonal(a: Tensor) -> None:
    tsr.require(a.ndim >= 2, "expected square matrices", error=BadMatrix)
    is_regular = np.all(np.diagonal(a, 0, -2, -1) != 0)
    tsr.require(as_tracer(is_regular).value, "the matrix is singular", error=BadMatrix)


def _turned(a: Tensor, trans: int | str) -> tuple[Tensor, bool]:
    """The matrix that `trans` asks for, and whether it is transposed."""
    only("trans", trans, *_TRANSPOSES)
    how = _TRANSPOSES[trans]
    return a if how == "N" else a.mT if how == "T" else adjoint(a), how != "N"


@implements(scipy.linalg.solve_triangular)
def solve_triangular(
    a: ArrayLike,
    b: ArrayLike,
    trans: int | str = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Tensor:
    a, b = checked(check_finite, a, b)
    if not unit_diagonal:
        _require_diagonal(a)
    turned, is_transposed = _turned(a, trans)
    return triangular(turned, b, bool(lower) != is_transposed, unit_diagonal)


@implements(scipy.linalg.cho_solve)
def cho_solve(
    c_and_lower: tuple[ArrayLike, bool], b: ArrayLike, overwrite_b: bool = False, check_finite: bool = True
) -> Tensor:
    c, b = checked(check_finite, c_and_lower[0], b)
    factor = c if c_and_lower[1] else adjoint(c)
    return for_columns(lambda b: triangular(adjoint(factor), triangular(factor, b, lower=True), lower=False), b)


def _order_after(swaps: Val) -> Val:
    """Where the rows are after each has changed places with that in `swaps`."""
    swaps = swaps.astype(np.dtype(np.int64))
    batch = [tsr.iota(swaps.builder, swaps.shape[:-1], axis) for axis in range(swaps.ndim - 1)]

    def swap(k: Val, order: Val) -> list[Val]:
        mine, other = (*batch, tsr.broadcast(k, swaps.shape[:-1])), (*batch, tsr.pick(swaps, -1, k))
        first, second = tsr.gather(order, *mine), tsr.gather(order, *other)
        return [tsr.scatter(tsr.scatter(order, second, *mine), first, *other)]

    return swaps.builder.for_(0, swaps.shape[-1], swap, [tsr.iota(swaps.builder, swaps.shape, swaps.ndim - 1)])[0]


@implements(scipy.linalg.lu_solve)
def lu_solve(
    lu_and_piv: tuple[ArrayLike, ArrayLike],
    b: ArrayLike,
    trans: int = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Tensor:
    factors, b = checked(False, lu_and_piv[0], *checked(check_finite, b))
    (factors, is_transposed), order = _turned(factors, trans), _order_after(as_tracer(lu_and_piv[1]).value)

    def solve(b: Tensor) -> Tensor:
        shape = (*broadcast_shapes(factors.shape[:-2], b.shape[:-2]), *b.shape[-2:])
        b = as_tracer(np.broadcast_to(b, shape))
        places = tsr.broadcast_to(order, b.value.shape[:-1])
        if is_transposed:
            solved = triangular(factors, triangular(factors, b, True), False, unit=True)
            return Tracer(rows_put_back(as_tracer(solved).value, places))
        return triangular(factors, triangular(factors, Tracer(rows_in_order(b.value, places)), True, True), False)

    return for_columns(solve, b)


def _as_assumed(a: Tensor, assume_a: str | None, lower: bool) -> Tensor:
    """With only the elements that SciPy reads."""
    match assume_a:
        case "sym" | "symmetric" | "her" | "hermitian" | "pos" | "positive definite":
            return mirrored(a, lower, conjugate=not assume_a.startswith("sym"))
        case "diagonal" | "tridiagonal":
            width = int(assume_a == "tridiagonal")
            return np.triu(np.tril(a, width), -width)
        case "lower triangular" | "upper triangular":
            return np.tril(a) if assume_a.startswith("lower") else np.triu(a)
    only("assume_a", assume_a, None, "gen", "general", "banded")
    return a


@implements(scipy.linalg.solve)
def solve(
    a: ArrayLike,
    b: ArrayLike,
    lower: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    assume_a: str | None = None,
    transposed: bool = False,
) -> Tensor:
    a, b = checked(check_finite, a, b)
    a, b = _as_assumed(np.atleast_2d(a), assume_a, lower), np.atleast_1d(b)
    a = a.mT if transposed else a
    if assume_a in ("pos", "positive definite"):
        return cho_solve((linalg.cholesky(a), True), b, check_finite=False)
    return linalg.solve(a, b)


@implements(scipy.linalg.inv)
def inv(
    a: ArrayLike,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    assume_a: str | None = None,
    lower: bool = False,
) -> Tensor:
    (a,) = checked(check_finite, a)
    if assume_a in ("pos", "positive definite"):
        return solve(a, identity(a), lower, check_finite=False, assume_a=assume_a)
    return linalg.inv(_as_assumed(a, assume_a, lower))


@implements(scipy.linalg.det)
def det(a: ArrayLike, overwrite_a: bool = False, check_finite: bool = True) -> Tensor:
    found = linalg.det(*checked(check_finite, a))
    return found.astype(np.result_type(found.dtype, np.float64))


@implements(scipy.linalg.solve_banded)
def solve_banded(
    l_and_u: tuple[int, int],
    ab: ArrayLike,
    b: ArrayLike,
    overwrite_ab: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Tensor:
    below, above = (static(count, "the number of diagonals") for count in l_and_u)
    return solved_by(graph.BandedSolveOp.of(below=below, above=above), *checked(check_finite, ab, b))


@implements(scipy.linalg.lstsq)
def lstsq(
    a: ArrayLike,
    b: ArrayLike,
    cond: float | None = None,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    lapack_driver: str | None = None,
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    only("lapack_driver", lapack_driver, None, "gelsd", "gelss")
    a, b = checked(check_finite, a, b)
    x, residues, rank, s = linalg.lstsq(a, b, epsilon(a.value) if cond is None else cond)
    if b.ndim == 1 and a.shape[0] > a.shape[1]:  # a scalar, where SciPy's is not empty
        residues = np.sum(abs(b - a @ x) ** 2)
    return x, residues, rank, s


@implements(scipy.linalg.pinv)
def pinv(
    a: ArrayLike,
    *,
    atol: float | None = None,
    rtol: float | None = None,
    return_rank: bool = False,
    check_finite: bool = True,
) -> OneOrMore:
    (a,) = checked(check_finite, a)
    rank = rank_above(linalg.svdvals(a), rounding(a) if rtol is None else rtol, 0 if atol is None else atol)
    inverse = pseudo_solve(a, rank, may_truncate=atol is not None or rtol is not None)
    return (inverse, rank) if return_rank else inverse


@implements(scipy.linalg.pinvh)
def pinvh(
    a: ArrayLike,
    atol: float | None = None,
    rtol: float | None = None,
    lower: bool = True,
    return_rank: bool = False,
    check_finite: bool = True,
) -> OneOrMore:
    whole = mirrored(checked(check_finite, a)[0], lower)
    return pinv(whole, atol=atol, rtol=rtol, return_rank=return_rank, check_finite=False)


@implements(scipy.linalg.norm)
def norm(
    a: ArrayLike,
    ord: float | str | None = None,
    axis: int | tuple[int, int] | None = None,
    keepdims: bool = False,
    check_finite: bool = True,
) -> Tensor:
    return np.linalg.norm(*checked(check_finite, a), ord, axis, keepdims)  # pyright: ignore
