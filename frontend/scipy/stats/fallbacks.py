"""What a distribution falls back on where it has no formula of its own."""

from __future__ import annotations

from functools import partial
from typing import NoReturn

import numpy as np
from scipy import stats
from scipy.stats import rv_continuous, rv_discrete

from ....dialects.core.errors import Unsupported
from ....dialects.core.types import F64, I64
from ...numpy.typing import Tensor
from ...tracing.tracer import Tracer, as_tracer
from ...transforms.control import fori_loop, while_loop
from ...transforms.derivatives import stop_gradient
from .. import implements, members
from .univariate import Distribution, Generic, ask


def _log_of_tail(method: str, complement: str, family: Distribution, *operands: Tensor) -> Tensor:
    """SciPy compares with the median, which may have no formula."""
    tail = ask(family, method, *operands)
    return np.where(tail < 0.5, np.log(tail), np.log1p(-ask(family, complement, *operands)))


implements(*members(rv_continuous, "_logcdf"), type(stats.nbinom)._logcdf)(partial(_log_of_tail, "_cdf", "_sf"))
implements(*members(rv_continuous, "_logsf"))(partial(_log_of_tail, "_sf", "_cdf"))


@implements(*members(rv_discrete, "_cdf"))
def _sum_of_masses(family: rv_discrete, k: Tensor, *shapes: Tensor) -> Tensor:
    low, high = ask(family, "_get_support", *shapes)
    last = as_tracer(np.where((k >= low) & (k < high), np.floor(k), low), F64)

    def step(i: Tracer, total: Tensor) -> Tensor:
        point = as_tracer(low + i, F64)
        return total + np.where(point <= last, ask(family, "_pmf", point, *shapes), 0)

    count = np.max(last - low + 1, initial=0).astype(I64)
    return fori_loop(0, count, step, np.zeros_like(np.broadcast_arrays(last, *shapes)[0]))


def _search(method: str, family: rv_discrete, q: Tensor, *shapes: Tensor) -> Tensor:
    """The least integer at which `_cdf` has risen to `q`, or `_sf` has fallen to it: by doubling, then by halving."""
    q, shapes = stop_gradient(as_tracer(q)), tuple(stop_gradient(x) if isinstance(x, Tracer) else x for x in shapes)
    low, high = ask(family, "_get_support", *shapes)

    def between(short: Tensor, reached: Tensor) -> Tensor:
        outwards = np.where(
            short > -np.inf, short + 1 + abs(short), np.where(reached < np.inf, reached - 1 - abs(reached), 0)
        )
        return np.where(np.isfinite(reached - short), np.floor((short + reached) / 2), outwards)

    def is_open(bounds: tuple[Tensor, Tensor]) -> Tensor:
        return (bounds[0] < between(*bounds)) & (between(*bounds) < bounds[1])

    def step(bounds: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        middle = between(*bounds)
        probability = ask(family, method, middle, *shapes)
        is_short = probability < q if method == "_cdf" else probability > q
        return np.where(is_short & is_open(bounds), middle, bounds[0]), np.where(
            ~is_short & is_open(bounds), middle, bounds[1]
        )

    first = np.broadcast_arrays(as_tracer(low - 1, F64), as_tracer(high, F64), q, *shapes)[:2]
    return while_loop(lambda bounds: np.any(is_open(bounds)), step, tuple(map(np.copy, first)))[1]


_SEARCHED_NATIVELY = [type(stats.binom), type(stats.nbinom)]
implements(*(cls._ppf for cls in (*_SEARCHED_NATIVELY, type(stats.poisson))))(partial(_search, "_cdf"))
implements(*(cls._isf for cls in _SEARCHED_NATIVELY))(partial(_search, "_sf"))


def _refuse(what: str, family: Distribution, *_: Tensor) -> NoReturn:
    raise Unsupported(f"SciPy has no formula for the {what} of {family.name}, so it is not supported on traced values")


@implements(*members(Generic, "_ppf"))
def _quantile(family: Distribution, q: Tensor, *shapes: Tensor) -> Tensor:
    return _search("_cdf", family, q, *shapes) if isinstance(family, rv_discrete) else _refuse("quantiles", family)


implements(*members(rv_continuous, "_cdf"))(partial(_refuse, "distribution function"))
implements(*members(rv_continuous, "_entropy"), *members(rv_discrete, "_entropy"))(partial(_refuse, "entropy"))
implements(*members(Generic, "_munp"))(partial(_refuse, "moments"))
