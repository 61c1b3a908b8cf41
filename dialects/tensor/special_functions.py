"""The special functions, as one primitive. SciPy defines them, and `dialects/special` has their slopes."""

from __future__ import annotations

from functools import partial

import numpy as np

from ..core.access import COSTLY
from ..core.errors import BadType, BadValue, Unsupported, suggest
from ..core.operators import Cotangents
from ..core.settings import Text
from ..core.types import F64, Array, DType
from ..core.value import Operand, Val
from .elementwise import Elementwise, require_kind
from .shapes import align

VECTORIZED = {"gammaln", "psi", "zeta", "betaln", "logit", "i0", "i0e", "i1", "i1e"}
VECTORIZED |= {"erfc", "erfcx", "erfinv", "erfcinv", "ndtr", "log_ndtr", "ndtri"}
"""These have code of our own. For the others, compiled code calls SciPy's, an element at a time."""


class SpecialOp(Elementwise):
    """`scipy.special.<function>` of real operands, computed in f64."""

    name, gains_from_constants = "tsr.special", True
    function: Text = Text()  # pyright: ignore[reportIncompatibleVariableOverride, reportIncompatibleMethodOverride]

    @property
    def cost(self) -> float:  # pyright: ignore[reportIncompatibleVariableOverride]
        return COSTLY * (3 if self.function in VECTORIZED else 50)

    def short_name(self) -> str:  # pyright: ignore[reportIncompatibleMethodOverride]
        return f"special.{self.function}"

    def infer(self, x: Val, *others: Val) -> DType:
        from ..special import SLOPES  # which are written with this class

        if self.function not in SLOPES:
            raise BadValue(f"there is no special function '{self.function}'{suggest(self.function, SLOPES)}")
        if (count := len(SLOPES[self.function])) != 1 + len(others):
            raise BadType(f"expected {count} operand{'s' * (count > 1)}, found {1 + len(others)}")
        self.require_one_shape(x, *others)
        return require_kind("f", x, *others)

    def evaluate(self, *arrays: Array) -> Array:
        import scipy.special

        return np.asarray(getattr(scipy.special, self.function)(*(x.astype(F64) for x in arrays)), arrays[0].dtype)

    def vjp(self, g: Val, y: Val, *operands: Val) -> Cotangents:
        from ..special import SLOPES

        def cotangent(i: int) -> Val:
            if (slope := SLOPES[self.function][i]) is None:
                raise Unsupported(f"{self.function} cannot be differentiated with respect to its argument {i + 1}")
            return g * slope(y, *operands)

        return [partial(cotangent, i) for i in range(len(operands))]


def special(function: str, /, *operands: Operand) -> Val:
    like = next(x for x in operands if isinstance(x, Val))
    values = (x if isinstance(x, Val) else like.builder.constant(x, like.dtype) for x in operands)
    return SpecialOp.of(function=function)(*align(*values))
