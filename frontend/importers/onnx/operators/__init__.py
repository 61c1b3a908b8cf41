"""ONNX's operators as traced NumPy code. Those that are missing here run as the functions that ONNX defines."""

# ruff: noqa: F401
from . import (
    attention,
    control,
    detection,
    elementwise,
    fourier,
    images,
    indexing,
    layers,
    quantization,
    recurrent,
    reductions,
    resampling,
    shapes,
)
