"""Linear algebra on batches of matrices. A failure is a `BadMatrix`."""

# ruff: noqa: F403
from .decompositions import *
from .matrix_functions import *
from .systems import *
