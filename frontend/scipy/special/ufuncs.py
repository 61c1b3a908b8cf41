"""How one of SciPy's ufuncs gets its meaning, and those that are `tsr.special`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import special

from ....dialects import tensor as tsr
from ....dialects.core.elements import is_complex
from ....dialects.core.errors import Unsupported
from ....dialects.special import SLOPES
from ...numpy.common import fresh
from ...numpy.typing import ArrayLike, DTypeLike, Tensor
from ...numpy.ufuncs import converted
from ...tracing.trace import current
from ...tracing.tracer import Tracer, as_tracer
from .. import implements, members

Formula = Callable[..., Tensor]


def define(names: str, formula: Formula) -> None:
    """The formula gets tracers of the float type that SciPy would give. Private names may be missing from a release."""
    for name in names.split():
        for ufunc in members(special._ufuncs, name):  # pyright: ignore[reportAttributeAccessIssue]
            implements(ufunc)(partial(_call, ufunc, formula))


def _call(ufunc: np.ufunc, formula: Formula, *operands: ArrayLike, dtype: DTypeLike = None) -> Tracer:
    tracers = converted(ufunc, operands, dtype)
    if is_complex(result_type := tracers[-1].dtype):
        raise Unsupported("complex arguments are not supported on traced values")
    return fresh(as_tracer(formula(*(as_tracer(x, result_type) for x in tracers)), result_type))


def primitive(name: str, *operands: Tracer) -> Tracer:
    if name not in tsr.VECTORIZED and current().is_in_prelude:
        raise Unsupported("a guard on the operands is cheaper than a call of SciPy for each element")
    return Tracer(tsr.special(name, *tsr.broadcast_together(*(x.value for x in operands))))


for _name in SLOPES:
    define({"zeta": "_zeta"}.get(_name, _name), partial(primitive, _name))
