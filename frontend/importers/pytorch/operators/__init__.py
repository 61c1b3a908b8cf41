"""ATen's operators as traced NumPy. PyTorch decomposes those that are not named here into those that are.

A name without an overload means the default one. Every result is cast to the element type that the graph records.
"""

from . import linalg
from .arithmetic import ARITHMETIC, COMPARISONS, SCALARS
from .arrays import ARRAYS, CREATION
from .attention import ATTENTION
from .layers import LAYERS
from .random import DRAWS, RANDOM
from .rows import table
from .searching import SEARCHING
from .signals import SIGNALS

OPERATORS = ARITHMETIC | COMPARISONS | CREATION | ARRAYS | LAYERS | ATTENTION | RANDOM | SCALARS
OPERATORS |= SEARCHING | SIGNALS | table(linalg.ROWS)

TAKE_DTYPE = frozenset(CREATION | DRAWS)

ALONG_AN_AXIS = frozenset(
    "index_select gather scatter.value scatter.src scatter_add sort sort.stable topk max.dim min.dim cumsum cumprod "  # noqa: SIM905
    "flip _softmax _log_softmax scatter_reduce.two cummax cummin logcumsumexp kthvalue median.dim".split()
)
"""These take a scalar as a vector of one element."""


FIRST_RESULT_ONLY = [name for name in LAYERS if name.startswith(("adaptive_max_pool", "native_", "_embedding"))]
"""These give no indices, nor what only PyTorch's backward pass needs, so a graph that reads those is refused."""
