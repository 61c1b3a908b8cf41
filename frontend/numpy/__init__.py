"""NumPy on traced values. Importing this package fills the tracer's tables."""

# ruff: noqa: F401
from . import creation, elementwise, indexing, joining, linalg, products, reductions, shapes, sorting, ufuncs
