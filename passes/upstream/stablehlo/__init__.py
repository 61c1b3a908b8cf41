"""The meaning of StableHLO and `chlo`. Where the specification leaves a result open, it is XLA's."""

from . import control, elementwise, factorizations, fourier, indexing, products, reductions, shapes, sorting

__all__ = [
    "control",
    "elementwise",
    "factorizations",
    "fourier",
    "indexing",
    "products",
    "reductions",
    "shapes",
    "sorting",
]
