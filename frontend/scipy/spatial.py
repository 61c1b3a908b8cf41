"""`scipy.spatial`: the distances between sets of points, and rotations."""

from __future__ import annotations

import functools
import inspect
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.spatial import distance, transform

from ...dialects import tensor as tsr
from ...dialects.core.errors import Unsupported
from ..numpy.typing import ArrayLike, Tensor
from ..python.calling.calls import converted
from ..tracing.tracer import Tracer, as_tracer
from ..transforms.functions import vmap
from . import implements, members

Pairing = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]
"""From two sets of points to arrays that broadcast to all the pairs, with the coordinates first."""
_ORDERS = {"euclidean": 2, "cityblock": 1, "chebyshev": math.inf, "minkowski": 2}


def _points(x: ArrayLike) -> Tracer:
    x = as_tracer(x, np.float64)
    tsr.require(x.ndim == 2, "expected a matrix with a point in each row, found the shape {}", x.value.shape)
    return x


def _distances(
    a: Tensor,
    b: Tensor,
    pairs: Pairing,
    metric: str,
    *,
    p: float | None = None,
    w: ArrayLike | None = None,
    V: ArrayLike | None = None,
    VI: ArrayLike | None = None,
) -> Tensor:
    def everyone() -> Tensor:
        return a if a is b else np.concatenate([a, b])

    def differences(scale: Tensor | None = None) -> Tensor:
        return np.subtract(*(pairs(a, b) if scale is None else pairs(a * scale, b * scale)))

    w = None if w is None else as_tracer(w, np.float64)
    if metric in _ORDERS:
        order = _ORDERS[metric] if p is None else p
        scale = None if w is None else w > 0 if math.isinf(order) else w ** (1 / order)
        return np.linalg.norm(differences(scale), order, axis=0)
    match metric:
        case "sqeuclidean":
            squares = differences() ** 2
            return np.sum(squares if w is None else squares * np.expand_dims(w, tuple(range(1, squares.ndim))), 0)
        case "seuclidean":
            variances = np.var(everyone(), axis=0, ddof=1) if V is None else as_tracer(V, np.float64)
            return np.linalg.norm(differences(variances**-0.5), axis=0)
        case "mahalanobis":
            precision = np.linalg.inv(np.atleast_2d(np.cov(everyone().T))) if VI is None else as_tracer(VI, np.float64)
            squares = np.sum(differences() * np.subtract(*pairs(a @ precision, b @ precision)), 0)
            return np.where(squares == 0, 0, np.sqrt(squares))
        case "cosine" | "correlation":
            if metric == "correlation":
                a, b = (x - np.average(x, 1, w, keepdims=True) for x in (a, b))
            a, b = (x if w is None else x * np.sqrt(w) for x in (a, b))
            return 1 - np.sum(np.multiply(*pairs(*(x / np.linalg.norm(x, axis=1, keepdims=True) for x in (a, b)))), 0)
        case "canberra" | "braycurtis" if w is None:
            u, v = pairs(a, b)
            if metric == "braycurtis":
                return np.sum(abs(u - v), 0) / np.sum(abs(u + v), 0)
            return np.sum(np.where((u == 0) & (v == 0), 0, abs(u - v) / (abs(u) + abs(v))), 0)
    raise Unsupported(f"the metric {metric!r} with these options is not supported on traced values; pass a function")


@implements(distance.cdist)
def cdist(XA: ArrayLike, XB: ArrayLike, metric: str | Callable[..., Tensor] = "euclidean", **options: Any) -> Tensor:
    a, b = _points(XA), _points(XB)
    tsr.same_shape(a.value.shape[1:], b.value.shape[1:], "the points have {} and {} coordinates")
    if callable(metric):
        return vmap(lambda u: vmap(lambda v: converted(metric)(u, v, **options))(b))(a)
    return _distances(a, b, lambda a, b: (a.T[:, :, None], b.T[:, None, :]), metric.lower(), **options)


@implements(distance.pdist)
def pdist(X: ArrayLike, metric: str | Callable[..., Tensor] = "euclidean", **options: Any) -> Tensor:
    x = _points(X)
    first, second = _upper_pairs(x.shape[0])
    if callable(metric):
        return vmap(lambda u, v: converted(metric)(u, v, **options))(x[first], x[second])
    return _distances(x, x, lambda a, b: (a.T[:, first], b.T[:, second]), metric.lower(), **options)


def _upper_pairs(n: Tensor | int) -> tuple[Tensor, Tensor]:
    """`np.triu_indices(n, 1)`, computed when the code runs, so that it is no constant of the program."""
    count = as_tracer(n * (n - 1) // 2).value
    place = Tracer(tsr.iota(count.builder, [tsr.extent(count)]))
    row = n - 2 - ((np.sqrt(4 * n * (n - 1) - 7 - 8 * place) - 1) / 2).astype(np.int64)
    return row, place - _place_of(row, 0, n)


def _place_of(row: Tensor, column: Tensor | int, n: Tensor | int) -> Tensor:
    """Of a pair with `row < column`, in the condensed vector."""
    return row * (2 * n - row - 3) // 2 + column - 1


@implements(distance.squareform)
def squareform(X: ArrayLike, force: str = "no", checks: bool = True) -> Tensor:
    x = as_tracer(X)
    ranks = {"tomatrix": [1], "tovector": [2]}.get(force.lower(), [1, 2])
    tsr.require(x.ndim in ranks, "expected a rank among {}, found the shape {}", ranks, x.value.shape)
    if x.ndim == 2:
        tsr.same_shape(x.value.shape, x.value.shape[::-1], "expected a square matrix, found {} and its transpose {}")
        if checks:
            is_valid = np.all(x == x.T) & np.all(np.diagonal(x) == 0)
            tsr.require(as_tracer(is_valid).value, "a matrix of distances must be symmetric, with a diagonal of zeros")
        return x[_upper_pairs(x.shape[0])]
    count = x.shape[0]
    n = (1 + math.isqrt(1 + 8 * count)) // 2 if isinstance(count, int) else (1 + np.sqrt(2 * count)).astype(np.int64)
    tsr.require(as_tracer(n * (n - 1) // 2 == count).value, "{} is not a number of pairs", x.value.shape[0])
    size = tsr.extent(as_tracer(n).value)
    row, column = (Tracer(tsr.iota(x.value.builder, [size, size], axis)) for axis in (0, 1))
    places = np.where(row == column, count, _place_of(np.minimum(row, column), np.maximum(row, column), n))
    return np.append(x, x.dtype.type(0))[places]


def _through(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    return converted(function)(*args, **kwargs)


# Since 1.17, SciPy has the arithmetic of rotations twice: compiled, and in Python for other kinds of array.
for _backend, _compiled in zip(members(transform, "_rotation_xp"), members(transform, "_rotation_cy")):
    for _name, _function in inspect.getmembers(_backend, inspect.isfunction):
        if _function.__module__ == _backend.__name__:
            implements(*members(_compiled, _name))(functools.partial(_through, _function))
