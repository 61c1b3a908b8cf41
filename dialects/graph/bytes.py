"""Reading the bytes of a tensor as another element type. The least significant comes first."""

from __future__ import annotations

from .. import tensor as tsr
from ..core.elements import integer_like, is_complex
from ..core.errors import BadType
from ..core.operators import Composite
from ..core.settings import ElementType
from ..core.types import BOOL, DType
from ..core.value import Val


class BitcastOp(Composite):
    """The same bytes as another element type, as `ndarray.view`. If the widths differ, the last axis changes."""

    name = "graph.bitcast"
    dtype = ElementType()

    def expand(self, x: Val) -> Val:
        if is_complex(self.dtype) or is_complex(x.dtype):
            raise BadType("the bytes of complex numbers cannot be viewed; take the real and imaginary parts")
        old, new = (integer_like(dtype, signed=False) for dtype in (x.dtype, self.dtype))
        bits = x.astype(old) if x.dtype == BOOL else tsr.bitcast(x, old)
        if old != new:
            tsr.require(x.ndim > 0, "a scalar can be viewed only as a type of its own width")
            bits = _split(bits, new) if new.itemsize < old.itemsize else _joined(bits, new)
        return bits.astype(BOOL) if self.dtype == BOOL else tsr.bitcast(bits, self.dtype)


def _split(x: Val, dtype: DType) -> Val:
    shape = (*x.shape, x.dtype.itemsize // dtype.itemsize)
    shifts = (tsr.iota(x.builder, shape, x.ndim) * (8 * dtype.itemsize)).astype(x.dtype)
    parts = tsr.shr(tsr.expand_dims(x, [-1]), shifts).astype(dtype)
    return tsr.reshape(parts, [*shape[:-2], shape[-2] * shape[-1]])


def _joined(x: Val, dtype: DType) -> Val:
    (*outer, n), count = x.shape, dtype.itemsize // x.dtype.itemsize
    tsr.require(tsr.equal(n % count, 0), f"the last extent, {{}}, is not a multiple of {count}", n)
    parts = tsr.reshape(x, [*outer, n // count, count]).astype(dtype)
    return tsr.shl(parts, (tsr.iota(x.builder, parts.shape, x.ndim) * (8 * x.dtype.itemsize)).astype(dtype)).sum(-1)
