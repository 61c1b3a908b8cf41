"""What programs mean. Importing this package registers every operation."""

from .core import value as value  # isort: skip - first, because it and the primitives need each other
from . import autodiff, graph, low, tensor
from .core.operators import OPERATIONS, class_names
from .tensor import kernel as kernel
from .tensor import panels as panels

# Kernels and routines need the graph dialect, which needs the rest of `tensor`, so their classes join it only now.
for _class in OPERATIONS.values():
    if _class.dialect_name() == "tsr":
        setattr(tensor, _class.__name__, _class)
tensor.__all__, low.__all__ = class_names("tsr"), class_names("low")  # pyright: ignore[reportAttributeAccessIssue]
tsr = tensor

__all__ = ["autodiff", "graph", "low", "tensor", "tsr"]
