"""How upstream's element types are held in ours."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from xdsl.dialects.builtin import (
    DenseIntOrFPElementsAttr,
    IndexType,
    IntegerType,
    Signedness,
    TensorType,
)
from xdsl.ir import Attribute

from ...dialects import tensor as tsr
from ...dialects.core import elements
from ...dialects.core.elements import has_tangent, integer_like, is_unsigned
from ...dialects.core.errors import Unsupported
from ...dialects.core.types import BOOL, DTYPES, ELEMENT_TYPES, I32, I64, Array, DType, tensor_type
from ...dialects.core.value import Val
from ...dialects.upstream.operations import element_of


@dataclass(frozen=True)
class Holder:
    """Our element type for one of theirs. An integer of an unusual width is held in a wider one."""

    dtype: DType
    bits: int
    is_unsigned: bool = False

    @staticmethod
    def of(type: Attribute) -> Holder:
        element = element_of(type)
        if element in DTYPES:
            return Holder(dtype := DTYPES[element], elements.element_of(dtype).bits, is_unsigned(dtype))
        if isinstance(element, IntegerType) and 1 < element.bitwidth <= 64:
            bits, unsigned = element.bitwidth, element.signedness.data is Signedness.UNSIGNED
            return Holder(I32 if bits + unsigned <= 32 else I64, bits, unsigned)
        if isinstance(element, IndexType):
            return Holder(I64, 64)
        raise Unsupported(
            f"the type {type} is not supported; elements are integers, floats or complex numbers of the usual widths"
        )

    @property
    def is_float(self) -> bool:
        """Complex numbers count too, since each operation means the same for them as for floats."""
        return has_tangent(self.dtype)

    @property
    def spare_bits(self) -> int:
        return 8 * self.dtype.itemsize - self.bits

    def wrap(self, x: Val) -> Val:
        """The low bits of any integer, as a value of this type."""
        if self.dtype == BOOL:
            return x if x.dtype == BOOL else tsr.ne(x & 1, 0)
        x = x.astype(self.dtype)
        return x & (2**self.bits - 1) if self.is_unsigned and self.spare_bits else self._extended(x)

    def signed(self, x: Val) -> Val:
        """The bits read as a signed number, as which the i1 `true` is -1."""
        if self.dtype == BOOL:
            return -x.astype(I32)
        return self._extended(x.astype(integer_like(self.dtype, signed=True))) if self.is_unsigned else x

    def unsigned(self, x: Val) -> Val:
        """The bits read as an unsigned number."""
        x = x.astype(integer_like(self.dtype, signed=False))
        return x & (2**self.bits - 1)

    def _extended(self, x: Val) -> Val:
        return tsr.shr(tsr.shl(x, self.spare_bits), self.spare_bits) if self.spare_bits else x


def as_tensor_type(type: Attribute) -> Attribute:
    """A scalar becomes a tensor of rank 0, and each element type one of ours."""
    if isinstance(type, TensorType):
        return TensorType(ELEMENT_TYPES[Holder.of(type).dtype], type.shape)
    if type.name in ("tuple", "fun") or type.name.startswith(("graph.", "autodiff.")):
        return type
    if element_of(type) is not type:
        raise Unsupported(f"the type {type} is not supported; only tensors and scalars are imported")
    return tensor_type((), Holder.of(type).dtype)


def array_of(literal: DenseIntOrFPElementsAttr) -> Array:
    holder, size = Holder.of(literal.type), literal.type.element_type.compile_time_size
    is_odd = holder.spare_bits > 0
    stored = np.frombuffer(literal.data.data, f"{'u' if holder.is_unsigned else 'i'}{size}" if is_odd else holder.dtype)
    return stored.astype(holder.dtype).reshape(literal.type.get_shape())
