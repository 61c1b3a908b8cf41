"""The tensor dialect: a small set of primitives, closed under differentiation, and functions that build them.

Its prefix in text is `tsr`, since upstream MLIR owns `tensor`.
"""

# ruff: noqa: F403
from .complex_parts import *
from .convolution import *
from .elementary import *
from .elementwise import *
from .extents import *
from .indexing import *
from .pieces import *
from .reductions import *
from .shapes import *
from .special_functions import *
from .views import *
