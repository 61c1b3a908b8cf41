"""What programs mean. Importing this package registers every operation."""

from . import value  # isort: skip - first, because it and the primitives need each other
from . import autodiff, control, graph, kernel, low, tensor

__all__ = ["autodiff", "control", "graph", "kernel", "low", "tensor", "value"]
