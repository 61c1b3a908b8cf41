"""ONNX's element types."""

from __future__ import annotations

import onnx

from ....dialects.core.builder import LARGEST_FOLDED_CONSTANT
from ....dialects.core.errors import Unsupported
from ....dialects.core.types import ELEMENT_TYPES, Array, DType
from ...numpy.typing import Tensor
from ...tracing.trace import builder
from ...tracing.tracer import Tracer, as_tracer


def dtype_named(code: int) -> DType:
    """The meaning of a `TensorProto.DataType`."""
    if code not in onnx.helper.get_all_tensor_dtypes():
        raise Unsupported(f"there is no element type {code}")
    if (dtype := onnx.helper.tensor_dtype_to_np_dtype(code)) not in ELEMENT_TYPES:
        raise Unsupported(f"the element type {onnx.TensorProto.DataType.Name(code).lower()} is not supported")
    return dtype


def cast(x: Tensor, dtype: DType) -> Tracer:
    x = as_tracer(x)
    return Tracer((x if x.dtype == dtype else x.astype(dtype)).value)


def constant(array: Array) -> Tracer:
    """An array of the model's own. A small one is written into the program, where it folds."""
    dtype_named(onnx.helper.np_dtype_to_tensor_dtype(array.dtype))
    return Tracer(builder().constant(array)) if array.size <= LARGEST_FOLDED_CONSTANT else as_tracer(array)
