"""What programs mean. Importing this package registers every operation."""

from .core import value as value  # isort: skip - first, because it and the primitives need each other
from . import autodiff, graph, low, tensor
from .core.operators import class_names
from .tensor import kernel

# Kernels need the graph dialect, which needs the rest of `tensor`, so their classes join it only now.
for _module in kernel, graph.callbacks:
    for _name in vars(_module).keys() & class_names("tsr"):
        setattr(tensor, _name, getattr(_module, _name))
tensor.__all__, low.__all__ = class_names("tsr"), class_names("low")  # pyright: ignore[reportAttributeAccessIssue]
tsr = tensor

__all__ = ["autodiff", "graph", "low", "tensor", "tsr"]
