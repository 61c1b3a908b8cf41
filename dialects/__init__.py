"""What programs mean. Importing this package registers every operation."""

from .core import value as value  # isort: skip - first, because it and the primitives need each other
from . import autodiff, graph, low, tensor
from .tensor import kernel as kernel

__all__ = ["autodiff", "graph", "low", "tensor"]
