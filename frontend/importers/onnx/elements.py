"""ONNX's element types. An integer type that pullback lacks is carried in a wider one, and wraps as it would have."""

from __future__ import annotations

import numpy as np
import onnx

from ....dialects.core.builder import LARGEST_FOLDED_CONSTANT
from ....dialects.core.errors import Unsupported
from ....dialects.core.types import ELEMENT_TYPES, I32, I64, Array, DType
from ...numpy.typing import Tensor
from ...tracing.trace import builder
from ...tracing.tracer import Tracer, as_tracer

CARRIERS: dict[DType, DType] = {
    **{dtype: dtype for dtype in ELEMENT_TYPES},
    **dict.fromkeys(map(np.dtype, ("int8", "uint8", "int16", "uint16")), I32),
    np.dtype("uint32"): I64,
}


class Narrow(Tracer):
    """A tensor whose elements all lie in the range of `declared`."""

    __slots__ = ("declared",)

    def __init__(self, x: Tracer, declared: DType) -> None:
        super().__init__(x.value)
        self.declared = declared


def declared(x: Tensor | np.generic) -> DType:
    """The element type as ONNX sees it."""
    return x.declared if isinstance(x, Narrow) else x.dtype


def dtype_named(code: int) -> DType:
    """The meaning of a `TensorProto.DataType`."""
    if code not in onnx.helper.get_all_tensor_dtypes():
        raise Unsupported(f"there is no element type {code}")
    if (dtype := onnx.helper.tensor_dtype_to_np_dtype(code)) not in CARRIERS:
        raise Unsupported(f"the element type {onnx.TensorProto.DataType.Name(code).lower()} is not supported")
    return dtype


def cast(x: Tensor, dtype: DType) -> Tracer:
    x = as_tracer(x)
    if declared(x) == dtype:
        return Narrow(x, dtype) if isinstance(x, Narrow) else Tracer(x.value)
    if (carrier := CARRIERS[dtype]) == dtype:
        return Tracer(x.astype(dtype).value)
    least, most = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    return Narrow(((x.astype(carrier) - least) & (most - least)) + least, dtype)


def constant(array: Array) -> Tracer:
    """An array of the model's own. A small one is written into the program, where it folds."""
    dtype = dtype_named(onnx.helper.np_dtype_to_tensor_dtype(array.dtype))
    wide = array.astype(CARRIERS[dtype], copy=False)
    x = Tracer(builder().constant(wide)) if wide.size <= LARGEST_FOLDED_CONSTANT else as_tracer(wide)
    return x if x.dtype == dtype else Narrow(x, dtype)
