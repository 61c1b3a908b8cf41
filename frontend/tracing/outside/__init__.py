"""What a trace reads and changes outside itself: globals, closures, and the objects that they and arguments lead to.

`hooks` is told by converted code, and `inspection` finds out for code that is not. Both fill the `record`, from which
`guards` writes the check that lets a later call use the trace, and `changes` the stores that such a call repeats.
"""

from .hooks import (
    appending,
    attribute,
    changing,
    compared,
    contains,
    entered,
    inspected,
    item,
    lacks,
    length,
    member,
    tested,
    unpacked,
    used,
    variable,
)
from .libraries import before_call, before_unconverted
from .values import WHOLE

__all__ = [
    "WHOLE",
    "appending",
    "attribute",
    "before_call",
    "before_unconverted",
    "changing",
    "compared",
    "contains",
    "entered",
    "inspected",
    "item",
    "lacks",
    "length",
    "member",
    "tested",
    "unpacked",
    "used",
    "variable",
]
