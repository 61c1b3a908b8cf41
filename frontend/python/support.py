"""Everything that converted code calls."""

# ruff: noqa: F401
import numpy as np

from ...dialects.core.errors import Error
from ..tracing.outside import compared, inspected, unpacked, used, variable
from .branches import BREAK, CONTINUE, and_, branch, choose, not_, or_, result, returns, then, truth
from .calls import callee
from .effects import Place, Variables, assigns_outer, catching, changed, consumed, defined, matched_by_type, new
from .loops import after_loop, for_, iterating, while_
from .protocols import Field, attribute, augment, binary, chain, compare, subscript, unary
from .state import raised

index = np.s_
