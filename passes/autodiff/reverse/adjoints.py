"""The running totals of cotangents in one backward block. A value that has none has a symbolic zero."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Block, SSAValue

from ....dialects import tensor as tsr
from ....dialects.autodiff import SHADOWS
from ....dialects.core.value import Val

if TYPE_CHECKING:
    from .sweep import Sweep


def uncast(value: SSAValue) -> SSAValue:
    """A value and its shape casts have one total, so that a sparse cotangent is added straight to it."""
    while isinstance(value.owner, tsr.ShapeCastOp):
        value = value.owner.operands[0]
    return value


class Adjoints:
    """Cotangents by source value."""

    def __init__(self, sweep: Sweep, shadows: Val | None) -> None:
        self.sweep = sweep
        self.shadows = shadows
        """The table that holds the cotangents of references, if any matter."""
        self.threaded: dict[SSAValue, Val] = {}
        """The block arguments that bring in the totals of values from outside."""
        self._totals: dict[SSAValue, Val] = {}
        self._block: Block | None = None

    @classmethod
    def threading(cls, sweep: Sweep) -> Self:
        """For a nested block. It adds into the totals from outside, which is what keeps `x[i]` in a loop linear."""
        adjoints = cls(sweep, sweep.builder.argument(SHADOWS) if sweep.activity.memory else None)
        adjoints._block = sweep.builder.block
        return adjoints

    def has(self, value: SSAValue) -> bool:
        return uncast(value) in self._totals

    def take(self, value: SSAValue) -> Val | None:
        """Removes the total so far."""
        key = uncast(value)
        if self._block is not None and key not in self.sweep.local and key not in self.threaded:
            argument = self._block.insert_arg(self.sweep.tangents.of(key.type), len(self._block.args))
            self._totals[key] = self.threaded[key] = self.sweep.builder.wrap(argument)
        return self._totals.pop(key, None)

    def take_dense(self, value: SSAValue) -> Val:
        """Removes the total so far, and gives it even if it is zero."""
        total = self.take(value)
        return self.sweep.tangents.zero_like(self.sweep.values[value]) if total is None else total

    def take_shaped(self, value: SSAValue) -> Val:
        """As `take_dense`, with the very extents of the forward value."""
        total, primal = self.take_dense(value), self.sweep.values[value]
        return tsr.with_shape(total, primal.shape) if isinstance(primal.type, TensorType) else total

    def add(self, value: SSAValue, cotangent: Val) -> None:
        if value in self.sweep.activity.active:
            total = self.take(value)
            self._totals[uncast(value)] = cotangent if total is None else self.sweep.tangents.add(total, cotangent)

    def move(self, source: SSAValue, target: SSAValue) -> None:
        if (total := self.take(source)) is not None:
            self.add(target, total)
