"""What programs mean. Importing this package registers every operation."""

from . import value  # isort: skip - first, because it and the primitives need each other
from . import control, graph, tensor

__all__ = ["control", "graph", "tensor", "value"]
