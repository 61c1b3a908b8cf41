"""What programs mean. Importing this package registers every operation."""

from .core import value as value  # isort: skip - first, because it and the primitives need each other
from . import autodiff, graph, low, tensor
from .core.operators import class_names
from .tensor import kernel

# Kernels need the graph dialect, which needs the rest of `tensor`, so their classes join it only now.
vars(tensor).update({name: vars(kernel)[name] for name in class_names("tsr") if name in vars(kernel)})
tensor.__all__, low.__all__ = class_names("tsr"), class_names("low")  # pyright: ignore[reportAttributeAccessIssue]
tsr = tensor

__all__ = ["autodiff", "graph", "low", "tensor", "tsr"]
