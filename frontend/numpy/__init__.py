"""NumPy on traced values. Importing this package fills the tracer's tables."""

# ruff: noqa: F401
from . import (
    complex_parts,
    creation,
    elementwise,
    indexing,
    joining,
    linalg,
    products,
    reductions,
    shapes,
    sorting,
    ufuncs,
)
