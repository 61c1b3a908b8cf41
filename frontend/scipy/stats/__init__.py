"""`scipy.stats`. Importing this package fills the tables."""

# ruff: noqa: F401
from . import fallbacks, formulas, multivariate, summaries, univariate
