"""NumPy on traced values. Importing this package fills the tracer's tables."""

# ruff: noqa: F401
from . import (
    attributes,
    bits,
    complex_parts,
    creation,
    differences,
    elementwise,
    fourier,
    histograms,
    indexing,
    joining,
    linalg,
    products,
    quantiles,
    reductions,
    selection,
    sets,
    shapes,
    sorting,
    ufuncs,
)
