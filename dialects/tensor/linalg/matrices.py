"""The words in which rules on batches of matrices are written. A matrix is the last two axes."""

from __future__ import annotations

from string import ascii_uppercase
from typing import Any, TypeVar

import numpy as np

from ... import tensor as tsr
from ...core.elements import element_of, is_complex
from ...core.errors import BadMatrix
from ...core.value import Extent, Val
from ..complex_parts import conj, real

N = TypeVar("N", bound=Any)


def shorter(m: N, n: N) -> N:
    """The lesser extent, by arithmetic alone, as `shapes` needs it. The quotient is 1 if `m > n`, and else 0."""
    return m if m is n else m - (m - n) * (2 * m // (m + n + 1))


def matrices(a: Val) -> Val:
    tsr.require_kind("fc", a)
    tsr.require(a.ndim >= 2, "expected matrices, found the shape {}", a.shape, error=BadMatrix)
    return a


def square(a: Val) -> Val:
    """With one extent for its rows and its columns."""
    tsr.require_kind("fc", a)
    message = "expected square matrices, found the shape {}"
    tsr.require(a.ndim >= 2 and tsr.equal(*a.shape[-2:]), message, a.shape, error=BadMatrix)
    (n,) = tsr.best_known(a.shape[-1:], a.shape[-2:-1])
    return tsr.with_shape(a, (*a.shape[:-2], n, n))  # pyright: ignore[reportArgumentType]


def size_of(x: Val) -> Val:
    """Within a factor of 1.5 of the absolute value, and cheaper for a complex number."""
    return tsr.abs_(tsr.real(x)) + tsr.abs_(tsr.imag(x)) if is_complex(x.dtype) else tsr.abs_(x)


def epsilon(x: Val) -> float:
    return float(np.finfo(element_of(element_of(x.dtype).compute).real).eps)


def transposed(a: Val) -> Val:
    return tsr.move_axis(a, -1, -2)


def adjoint(a: Val) -> Val:
    return transposed(conj(a))


def product(*factors: Val) -> Val:
    """From the left. The batches are alike."""
    total, *others = factors
    batch = ascii_uppercase[: total.ndim - 2]
    for factor in others:
        total = tsr.contract(f"{batch}ik,{batch}kj->{batch}ij", total, factor)
    return total


def rows(a: Val, start: Extent, stop: Extent) -> Val:
    return tsr.narrow(a, -2, start, stop - start)


def columns(a: Val, start: Extent, stop: Extent) -> Val:
    return tsr.narrow(a, -1, start, stop - start)


def as_row(vectors: Val) -> Val:
    return tsr.expand_dims(vectors, [-2])


def as_column(vectors: Val) -> Val:
    return tsr.expand_dims(vectors, [-1])


def per_matrix(scalars: Val) -> Val:
    return tsr.expand_dims(scalars, [-2, -1])


def numbering(a: Val) -> tuple[Val, Val]:
    """The numbers of the rows as a column, and those of the columns as a row."""
    return tsr.iota(a.builder, [a.shape[-2], 1], 0), tsr.iota(a.builder, [1, a.shape[-1]], 1)


def on_diagonal(a: Val) -> Val:
    return tsr.eq(*numbering(a))


def identity_like(a: Val) -> Val:
    return tsr.broadcast(on_diagonal(a).astype(a.dtype), a.shape)


def diagonal(a: Val) -> Val:
    return tsr.view(a, (*a.shape[:-2], shorter(*a.shape[-2:])), lambda *i: (*i, i[-1]))


def triangle(a: Val, lower: bool, strict: bool = False) -> Val:
    """With zeros elsewhere."""
    near, far = numbering(a) if lower else reversed(numbering(a))
    return tsr.select(near > far if strict else near >= far, a, 0)


def hermitian_from_lower(a: Val) -> Val:
    row, column = numbering(a)
    return tsr.select(row > column, a, tsr.select(row < column, adjoint(a), real(a).astype(a.dtype)))


def folded(g: Val, lower: bool) -> Val:
    """The cotangent of a matrix of which one triangle is read, from that of the Hermitian matrix that it stands for."""
    return triangle(tsr.select(on_diagonal(g), real(g).astype(g.dtype), g + adjoint(g)), lower)


def _places(order: Val) -> list[Val]:
    return [*(tsr.iota(order.builder, order.shape, axis) for axis in range(order.ndim - 1)), order]


def rows_in_order(a: Val, order: Val) -> Val:
    """Row `i` is row `order[i]` of `a`."""
    return tsr.gather(a, *_places(order))


def rows_put_back(a: Val, order: Val) -> Val:
    """Undoes `rows_in_order`."""
    return tsr.scatter_add(tsr.zeros_like(a), a, *_places(order))


def require_success(status: Val, message: str) -> None:
    tsr.require(tsr.eq(status, 0).min(), message, error=BadMatrix)
