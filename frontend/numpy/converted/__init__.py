"""The Python that is converted, as the user's is, where one of these parts of NumPy meets a traced value.

For most that is NumPy's own. Read a function before you list it: a short cut that depends on the data, such as dropping
a coefficient that happens to be 0, gives the right value with a wrong gradient. The modules here have the rest.
"""

from __future__ import annotations

from collections.abc import Callable
from types import BuiltinFunctionType, FunctionType
from typing import Any, NamedTuple, cast

import numpy as np

from . import loops, operands, polynomials

_AS_NUMPY_WROTE = """
    apply_over_axes array_equal array_equiv common_type corrcoef cumulative_prod cumulative_sum diag_indices_from
    diagflat dsplit ediff1d extract fix geomspace histogram2d histogramdd insert intersect1d isneginf isposinf ix_
    logspace nanargmax nanargmin nancumprod nancumsum nanprod piecewise poly polyadd polyder polyfit polyint polymul
    polysub resize rollaxis setxor1d sort_complex tril_indices_from triu_indices_from union1d unique_all unique_counts
    unique_inverse unique_values unwrap vander
"""
_FOR_RARE_OPTIONS = "average cov cross pad polyval"
"""These have an implementation too, which is faster to trace, and is tried first."""
_IN_LINALG = """
    cross diagonal matmul matrix_norm matrix_transpose multi_dot outer tensordot tensorinv trace vecdot vector_norm
"""

SOURCES: dict[object, Callable[..., Any]] = {
    function: function._implementation
    for name in f"{_AS_NUMPY_WROTE} {_FOR_RARE_OPTIONS}".split()
    if (function := getattr(np, name, None))  # some are newer than NumPy 2.0
}
SOURCES |= {(f := getattr(np.linalg, name)): f._implementation for name in _IN_LINALG.split()}
SOURCES |= {
    np.apply_along_axis: loops.apply_along_axis,
    np.gcd: loops.gcd,
    np.lcm: loops.lcm,
    np.broadcast: operands.broadcast,
    np.delete: operands.delete,
    np.fromiter: operands.fromiter,
    np.ndenumerate: operands.ndenumerate,
    np.require: operands.require,
    np.poly1d: polynomials.poly1d,
    np.polydiv: polynomials.polydiv,
    np.roots: polynomials.roots,
}
_UFUNC_METHODS = {f.__name__: f for f in (loops.accumulate, loops.at, loops.reduce, loops.reduceat)}
_INTERNALS = {"_array_converter": operands.converter, "trimseq": polynomials.untrimmed, "polymulx": polynomials.times_x}
"""By name, since importing `np.polynomial` takes time."""


class Source(NamedTuple):
    function: FunctionType
    owner: tuple[object, ...] = ()
    """The first argument of a method."""


def source_of(f: object) -> Source | None:
    cls, found, owner = type(f), None, ()
    if isinstance(f, np.vectorize) and cls is np.vectorize:
        found, owner = loops.vectorized, (f,)
    elif isinstance(f, BuiltinFunctionType) and isinstance(f.__self__, np.ufunc):
        found, owner = _UFUNC_METHODS.get(f.__name__), (f.__self__,)
    elif cls in (FunctionType, BuiltinFunctionType, type, np.ufunc, type(np.sum)) and not (found := SOURCES.get(f)):
        module = str(getattr(f, "__module__", ""))
        if module.startswith("numpy."):
            found = _INTERNALS.get(getattr(f, "__name__", ""))
        if module.startswith("numpy.polynomial"):
            found = getattr(f, "_implementation", found)
    return Source(cast(FunctionType, found), owner) if found else None


def is_written_here(f: FunctionType) -> bool:
    return f.__globals__.get("__package__") in (__name__, __name__.replace(".numpy.", ".scipy."))
