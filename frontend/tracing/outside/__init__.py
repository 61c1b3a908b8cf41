"""What a trace reads and changes outside itself: globals, closures, and the objects that they and arguments lead to.

Converted code tells `hooks` and `stores`, and `inspection` finds out for code that is not converted. They fill the
`record`. From it, `guards` writes the check that lets a later call use the trace, and `changes` the stores that such a
call repeats.
"""

from .hooks import (
    attribute,
    compared,
    contains,
    entered,
    inspected,
    item,
    lacks,
    length,
    member,
    operands,
    tested,
    unpacked,
    used,
    variable,
)
from .libraries import before_call, before_unconverted
from .stores import appending, changing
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
    "operands",
    "tested",
    "unpacked",
    "used",
    "variable",
]
