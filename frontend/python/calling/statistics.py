"""The standard library's `statistics`, on traced floats."""

from __future__ import annotations

import functools
import statistics
from collections.abc import Callable
from typing import Any

import numpy as np

from ....dialects.core.elements import is_floating
from ....dialects.core.types import F64
from ...tracing.tracer import Tracer, as_tracer, holds_tracer, is_weak
from .libraries import call_library

_AS_NUMPYS: dict[Callable[..., Any], Callable[[Tracer], Any]] = {
    statistics.fmean: np.mean,
    statistics.mean: np.mean,
    statistics.pvariance: np.var,
    statistics.pstdev: np.std,
    statistics.variance: functools.partial(np.var, ddof=1),
    statistics.stdev: functools.partial(np.std, ddof=1),
}
_GIVE_FLOATS = {statistics.fmean, statistics.pstdev, statistics.stdev}
"""The others give the type of the data."""


def _statistic(f: Callable[..., Any], data: Any, *others: Any, **options: Any) -> Any:
    """What is left to Python is refused if it needs a traced value."""
    items = data if isinstance(data, Tracer) else list(data)
    if others or options or not holds_tracer(items) or len(items) < 2:
        return call_library(f, (items, *others), options, is_users=False)
    vector, gives_a_float = as_tracer(items), f in _GIVE_FLOATS
    if vector.ndim != 1 or not (gives_a_float or is_floating(vector.dtype)):
        return f(items)
    found = as_tracer(_AS_NUMPYS[f](as_tracer(vector, F64)), F64 if gives_a_float else vector.dtype)
    return Tracer(found.value, weak=gives_a_float or (isinstance(items, list) and all(map(is_weak, items))))


STATISTICS = {f: functools.partial(_statistic, f) for f in _AS_NUMPYS}
