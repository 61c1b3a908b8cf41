"""ONNX's operators as traced NumPy code. Those that are missing here run as the functions that ONNX defines."""

from . import (
    control,
    detection,
    elementwise,
    images,
    indexing,
    layers,
    quantization,
    recurrent,
    reductions,
    resampling,
    shapes,
)

__all__ = [
    "control",
    "detection",
    "elementwise",
    "images",
    "indexing",
    "layers",
    "quantization",
    "recurrent",
    "reductions",
    "resampling",
    "shapes",
]
