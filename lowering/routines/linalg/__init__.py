"""The code of the factorisations and solvers: loops of our own for small matrices, and LAPACK for the others."""

from . import spectral, triangular  # noqa: F401
