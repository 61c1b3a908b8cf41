"""Element-wise operators. Their operands broadcast as in NumPy, and have one element type."""

from __future__ import annotations

from collections.abc import Callable
from typing import ClassVar

from .. import tensor as tsr
from ..base import Composite
from ..value import Val


class UnaryOp(Composite):
    function: ClassVar[Callable[..., Val]]

    def expand(self, x: Val) -> Val:
        return type(self).function(x)


class BinaryOp(Composite):
    function: ClassVar[Callable[..., Val]]

    def expand(self, a: Val, b: Val) -> Val:
        return type(self).function(*tsr.broadcast_together(a, b))


class AddOp(BinaryOp):
    """`a + b`."""

    name, function = "graph.add", tsr.add


class SubtractOp(BinaryOp):
    """`a - b`."""

    name, function = "graph.subtract", tsr.sub


class MultiplyOp(BinaryOp):
    """`a * b`."""

    name, function = "graph.multiply", tsr.mul


class LessOp(BinaryOp):
    """`a < b`."""

    name, function = "graph.less", tsr.lt


class LessEqualOp(BinaryOp):
    """`a <= b`."""

    name, function = "graph.less_equal", tsr.le


class ExpOp(UnaryOp):
    """e to the power of `x`."""

    name, function = "graph.exp", tsr.exp
