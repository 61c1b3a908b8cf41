"""NumPy on traced values. Importing this package fills the tracer's tables."""

from . import creation, elementwise, indexing, joining, products, reductions, shapes, sorting, ufuncs

__all__ = ["creation", "elementwise", "indexing", "joining", "products", "reductions", "shapes", "sorting", "ufuncs"]
