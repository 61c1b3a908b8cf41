"""`torch.compile(model, backend="pullback")`. Only PyTorch imports this package, through its entry point."""

from .partition import compile_graph as compile_graph
