"""Everything that converted code calls."""

# ruff: noqa: F401
import numpy as np

from ..tracing.outside import compared, inspected, tested, unpacked, used, variable
from ..tracing.text import formatted
from .assignment import AttributeOf, ItemOf, augment, in_place, operate
from .branches import BREAK, CONTINUE, and_, branch, choose, not_, or_, result, returns, then, truth
from .calls import callee
from .comprehensions import Generated, Give, Over, When, listed
from .effects import new
from .exceptions import OURS, Managed, catching, raised
from .iteration import consumed, destructured, matched, shown
from .loops import after_loop, for_, while_
from .places import Variables, assigns_global, assigns_nonlocal, defined, shares
from .protocols import attribute, chain, compare, subscript, unary
from .reads import before_class
from .sequences import iterating

index = np.s_
