"""`scipy.special`. Importing this package fills the tables."""

# ruff: noqa: F401
from . import distributions, formulas, functions, ufuncs
