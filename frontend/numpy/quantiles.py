"""Medians and quantiles."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from ...dialects import graph
from ...dialects.core.elements import is_floating
from ...dialects.core.types import I64
from ..tracing.tracer import Tracer, as_tracer, implements
from .common import axes_of, floating, fresh, only, require
from .creation import arange
from .sorting import sort
from .typing import ArrayLike, Axes, Integer, Tensor

Place = Callable[[Integer, Tracer], Tensor]
"""Where a quantile lies among so many sorted elements."""


def _continuous(alpha: float, beta: float) -> Place:
    return lambda n, q: n * q + (alpha + q * (1 - alpha - beta)) - 1


def _halfway(place: Tensor) -> Tensor:
    return (np.floor(place) + np.ceil(place)) / 2


_AT_AN_ELEMENT: dict[str, Place] = {
    "lower": lambda n, q: np.floor((n - 1) * q),
    "higher": lambda n, q: np.ceil((n - 1) * q),
    "nearest": lambda n, q: np.rint((n - 1) * q),
    "inverted_cdf": lambda n, q: np.ceil(n * q - 1),
    "closest_observation": lambda n, q: np.rint(n * q) - 1,
}
_BETWEEN_ELEMENTS: dict[str, Place] = {
    "linear": lambda n, q: (n - 1) * q,
    "midpoint": lambda n, q: _halfway((n - 1) * q),
    "averaged_inverted_cdf": lambda n, q: _halfway(n * q) - 0.5,
    "interpolated_inverted_cdf": _continuous(0, 1),
    "hazen": _continuous(0.5, 0.5),
    "weibull": _continuous(0, 0),
    "median_unbiased": _continuous(1 / 3, 1 / 3),
    "normal_unbiased": _continuous(3 / 8, 3 / 8),
}


class _Samples:
    """The elements in order along axis 0, where NaNs come last."""

    def __init__(self, x: Tracer, axis: Axes, skips_nan: bool) -> None:
        self.axes, self.skips_nan = sorted(axes_of(axis, x.ndim)), skips_nan
        self.rows = sort(Tracer(graph.merged_first(x.value, tuple(self.axes))), 0)
        if (
            skips_nan and is_floating(x.dtype) and not self.rows.value.static_shape[0]
        ):  # so that there is a NaN to give for no elements
            widths = [(0, 1), *[(0, 0)] * (self.rows.ndim - 1)]
            self.rows = as_tracer(np.pad(self.rows, widths, constant_values=np.nan))
        self.count: Integer = as_tracer(self.rows == self.rows).sum(0) if skips_nan else self.rows.shape[0]

    def at(self, place: Tensor) -> Tracer:
        lanes = self.rows.shape[1:]
        return self.rows[(place, *(arange(n)[(..., *[None] * (len(lanes) - 1 - i))] for i, n in enumerate(lanes)))]

    def result(self, found: Tensor, keepdims: bool) -> Tensor:
        if is_floating(self.rows.dtype) and not self.skips_nan:
            found = np.where(np.isnan(self.rows[-1:]).any(0), np.nan, found)[()]
        return np.expand_dims(found, [found.ndim - self.rows.ndim + 1 + i for i in self.axes]) if keepdims else found


def _quantile(
    skips_nan: bool,
    whole: int,
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes = None,
    *,
    method: str = "linear",
    keepdims: bool = False,
) -> Tensor:
    only("method", method, *_AT_AN_ELEMENT, *_BETWEEN_ELEMENTS)
    shares = as_tracer(as_tracer(q) / whole)
    require((shares >= 0) & (shares <= 1), f"q must lie between 0 and {whole}")
    takes_ends = method == "linear" and whole == 1 and not is_floating(as_tracer(q).dtype)  # as they are, in NumPy
    is_element = method in _AT_AN_ELEMENT or takes_ends
    samples = _Samples(fresh(a) if is_element else floating(fresh(a)), axis, skips_nan)
    last = np.maximum(samples.count - 1, 0)
    place = (_AT_AN_ELEMENT | _BETWEEN_ELEMENTS)[method](
        samples.count, shares[(..., *[None] * (samples.rows.ndim - 1))]
    )
    place = np.where(place < 0, 0, np.where(place > last, last, place))
    below = as_tracer(np.floor(place), I64)
    if is_element:
        return samples.result(samples.at(below), keepdims)
    low, high = samples.at(below), samples.at(np.minimum(below + 1, last))
    t = as_tracer(place - below, np.result_type(low, shares))
    from_the_nearer = np.where(t < 0.5, low, high) + (high - low) * np.where(t < 0.5, t, t - 1)
    return samples.result(from_the_nearer, keepdims)


quantile = implements(np.quantile)(partial(_quantile, False, 1))
implements(np.percentile)(partial(_quantile, False, 100))
implements(np.nanquantile)(partial(_quantile, True, 1))
implements(np.nanpercentile)(partial(_quantile, True, 100))


def _median(skips_nan: bool, a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    samples = _Samples(floating(fresh(a)), axis, skips_nan)
    rows, n = samples.rows, samples.count
    if not skips_nan:
        return samples.result(rows[(n - 1) // 2 : n // 2 + 1].mean(0), keepdims)
    low, high = samples.at(as_tracer((n - 1) // 2)), samples.at(as_tracer(n // 2))
    return samples.result(np.where(n % 2, low, (low + high) / 2)[()], keepdims)


median = implements(np.median)(partial(_median, False))
implements(np.nanmedian)(partial(_median, True))
