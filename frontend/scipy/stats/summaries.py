"""Statistics of samples. SciPy's own go through much code that asks for the values, to look for NaN."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special, stats

from ....dialects import tensor as tsr
from ...numpy.common import axes_of, axis_of, floating, only, static
from ...numpy.typing import ArrayLike, Axes, Tensor
from ...tracing.tracer import as_tracer, dispatch, promote
from .. import implements


class Sample:
    """The elements along some axes, but for those that are left out. What it computes keeps those axes."""

    def __init__(self, a: ArrayLike, axis: Axes, nan_policy: str, weights: ArrayLike | None = None) -> None:
        only("nan_policy", nan_policy, "propagate", "omit", "raise")
        self.values = np.atleast_1d(floating(a))
        self.axes, is_number = tuple(axes_of(axis, self.values.ndim)), self.values == self.values
        if nan_policy == "raise":
            tsr.require(as_tracer(np.all(is_number)).value, "the input contains NaN")
        self.kept = is_number if nan_policy == "omit" else None
        self.weights = None if weights is None else as_tracer(weights, self.values.dtype)
        is_plain = self.kept is None and weights is None
        self.count = (
            math.prod(self.values.shape[i] for i in self.axes) if is_plain else self.sum(np.ones_like(self.values))
        )

    def sum(self, terms: Tensor) -> Tensor:
        terms = terms if self.weights is None else terms * self.weights
        return np.sum(terms if self.kept is None else np.where(self.kept, terms, 0), self.axes, keepdims=True)

    def mean(self, terms: Tensor | None = None) -> Tensor:
        return self.sum(self.values if terms is None else terms) / self.count

    def moment(self, order: int, center: ArrayLike | None = None) -> Tensor:
        return self.mean((self.values - (self.mean() if center is None else center)) ** order)

    def deviation(self, ddof: int) -> Tensor:
        return np.sqrt(self.moment(2) * self.count / (self.count - ddof))

    def unless_constant(self, y: Tensor) -> Tensor:
        """NaN where the spread is only that of rounding."""
        return np.where(self.moment(2) <= (np.finfo(self.values.dtype).eps * self.mean()) ** 2, np.nan, y)

    def result(self, y: Tensor, keepdims: bool) -> Tensor:
        return y if keepdims else np.squeeze(y, self.axes)[()]


@implements(stats.zmap)
def zmap(scores: ArrayLike, compare: ArrayLike, axis: Axes = 0, ddof: int = 0, nan_policy: str = "propagate") -> Tensor:
    sample = Sample(compare, axis, nan_policy)
    z = (as_tracer(scores) - sample.mean()) / sample.deviation(ddof)
    return sample.unless_constant(z) if scores is compare else z


@implements(stats.zscore)
def zscore(a: ArrayLike, axis: Axes = 0, ddof: int = 0, nan_policy: str = "propagate") -> Tensor:
    return zmap(a, a, axis, ddof, nan_policy)


@implements(stats.sem)
def sem(
    a: ArrayLike, axis: Axes = 0, ddof: int = 1, nan_policy: str = "propagate", *, keepdims: bool = False
) -> Tensor:
    sample = Sample(a, axis, nan_policy)
    return sample.result(sample.deviation(ddof) / sample.count**0.5, keepdims)


@implements(stats.variation)
def variation(
    a: ArrayLike, axis: Axes = 0, nan_policy: str = "propagate", ddof: int = 0, *, keepdims: bool = False
) -> Tensor:
    sample = Sample(a, axis, nan_policy)
    return sample.result(sample.deviation(ddof) / sample.mean(), keepdims)


@implements(stats.moment)
def moment(
    a: ArrayLike,
    order: int | Sequence[int] = 1,
    axis: Axes = 0,
    nan_policy: str = "propagate",
    *,
    center: ArrayLike | None = None,
    keepdims: bool = False,
) -> Tensor:
    if isinstance(order, Sequence):
        return np.stack([moment(a, k, axis, nan_policy, center=center, keepdims=keepdims) for k in order])
    sample = Sample(a, axis, nan_policy)
    y = sample.moment(static(order, "the order"), center)
    return sample.result(y - y if order == 1 and center is None else y, keepdims)


@implements(stats.skew)
def skew(
    a: ArrayLike, axis: Axes = 0, bias: bool = True, nan_policy: str = "propagate", *, keepdims: bool = False
) -> Tensor:
    sample = Sample(a, axis, nan_policy)
    y, n = sample.moment(3) / sample.moment(2) ** 1.5, sample.count
    y = y if bias else np.where(n > 2, y * ((n - 1) * n) ** 0.5 / (n - 2), y)
    return sample.result(sample.unless_constant(y), keepdims)


@implements(stats.kurtosis)
def kurtosis(
    a: ArrayLike,
    axis: Axes = 0,
    fisher: bool = True,
    bias: bool = True,
    nan_policy: str = "propagate",
    *,
    keepdims: bool = False,
) -> Tensor:
    sample = Sample(a, axis, nan_policy)
    y, n = sample.moment(4) / sample.moment(2) ** 2, sample.count
    y = y if bias else np.where(n > 3, ((n * n - 1) * y - 3 * (n - 1) ** 2) / ((n - 2) * (n - 3)) + 3, y)
    return sample.result(sample.unless_constant(y - 3 if fisher else y), keepdims)


@implements(stats.gmean)
def gmean(
    a: ArrayLike,
    axis: Axes = 0,
    *,
    weights: ArrayLike | None = None,
    nan_policy: str = "propagate",
    keepdims: bool = False,
) -> Tensor:
    sample = Sample(a, axis, nan_policy, weights)
    return sample.result(np.exp(sample.mean(np.log(sample.values))), keepdims)


@implements(stats.hmean)
def hmean(
    a: ArrayLike,
    axis: Axes = 0,
    *,
    weights: ArrayLike | None = None,
    nan_policy: str = "propagate",
    keepdims: bool = False,
) -> Tensor:
    sample = Sample(a, axis, nan_policy, weights)
    return sample.result(1 / sample.mean(np.where(sample.values < 0, np.nan, 1 / sample.values)), keepdims)


@implements(stats.entropy)
def entropy(
    pk: ArrayLike, qk: ArrayLike | None = None, base: float | None = None, axis: Axes = 0, *, keepdims: bool = False
) -> Tensor:
    given = np.broadcast_arrays(*promote(pk, *[qk] * (qk is not None), to_float=True))
    shares = [x / np.sum(x, axis, keepdims=True) for x in given]
    y = np.sum(special.entr(*shares) if qk is None else special.rel_entr(*shares), axis, keepdims=keepdims)
    return y if base is None else y / as_tracer(np.log(base), y.dtype)


class Correlation(NamedTuple):
    statistic: Tensor
    pvalue: Tensor


@implements(stats.pearsonr)
def pearsonr(x: ArrayLike, y: ArrayLike, *, axis: int | None = 0) -> Correlation:
    sample = Sample(zscore(x, axis) * zscore(y, axis), axis, "propagate")
    r, half = np.clip(sample.result(sample.mean(), False), -1, 1), sample.count / 2 - 1
    return Correlation(r, np.where(half > 0, 2 * special.betainc(half, half, (1 - abs(r)) / 2), 1).astype(r.dtype)[()])


@implements(stats.boxcox)
def boxcox(x: ArrayLike, lmbda: ArrayLike) -> Tensor:
    return special.boxcox(as_tracer(x), lmbda)


@implements(stats.rankdata)
def rankdata(
    a: ArrayLike, method: str = "average", *, axis: int | None = None, nan_policy: str = "propagate"
) -> Tensor:
    """Each run of equal elements of the sorted array learns where it starts and ends. Then the order is undone."""
    only("method", method, "average", "min", "max", "dense", "ordinal")
    only("nan_policy", nan_policy, "propagate", "omit")
    a = as_tracer(a)
    x, axis = (a.reshape(-1), 0) if axis is None else (dispatch(np.moveaxis, a, axis, -1), axis_of(axis, a.ndim))
    order = np.argsort(x, -1, kind="stable")
    ascending, place = dispatch(np.take_along_axis, x, order, -1), np.cumsum(np.ones_like(order), -1)
    starts = (place == 1) | (ascending != np.roll(ascending, 1, -1))
    first = np.maximum.accumulate(np.where(starts, place, 0), -1)
    last = np.flip(np.minimum.accumulate(np.flip(np.where(np.roll(starts, -1, -1), place, x.shape[-1]), -1), -1), -1)
    ranks = {"average": (first + last) / 2, "min": first, "max": last, "dense": np.cumsum(starts, -1), "ordinal": place}
    y = np.take_along_axis(ranks[method], np.argsort(order, -1), -1)
    if method == "average":
        y = np.where(x != x if nan_policy == "omit" else np.any(x != x, -1, keepdims=True), np.nan, y)
    else:
        tsr.require(as_tracer(np.all(x == x)).value, "ranks that are integers cannot be NaN; use method='average'")
    return np.moveaxis(y, -1, axis)
