"""Everything that converted code calls."""

# ruff: noqa: F401
import numpy as np

from ..tracing.outside import compared, inspected, tested, unpacked, used, variable
from ..tracing.values.text import formatted
from .calling.calls import callee
from .carrying.effects import new
from .carrying.places import Variables, assigns_global, assigns_nonlocal, defined, rebind, shares, unbind
from .control.branches import BREAK, CONTINUE, and_, branch, choose, not_, or_, result, returns, then, truth
from .control.comprehensions import Generated, Give, Over, When, listed
from .control.exceptions import OURS, Managed, catching, raised
from .control.loops import after_loop, for_, while_
from .control.sequences import iterating
from .objects.assignment import AttributeOf, ItemOf, augment, in_place, operate
from .objects.iteration import consumed, destructured, matched, shown
from .objects.protocols import attribute, chain, compare, subscript, unary
from .rewriting.reads import before_class

index = np.s_
