"""The running totals of cotangents in one backward block. A value that has none is known to be unused."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

from xdsl.ir import Block, SSAValue

from ....dialects import tensor as tsr
from ....dialects.autodiff import SHADOWS
from ....dialects.core.value import Val
from ..tangents.presence import Parcel, Partial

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
        self.threaded: dict[SSAValue, Parcel] = {}
        """The block arguments that bring in the totals of values from outside."""
        self._totals: dict[SSAValue, Partial] = {}
        self._block: Block | None = None

    @classmethod
    def threading(cls, sweep: Sweep) -> Self:
        """For a nested block. It adds into the totals from outside, which is what keeps `x[i]` in a loop linear."""
        adjoints = cls(sweep, sweep.builder.argument(SHADOWS) if sweep.activity.memory else None)
        adjoints._block = sweep.builder.block
        return adjoints

    def has(self, value: SSAValue) -> bool:
        return uncast(value) in self._totals

    def take(self, value: SSAValue) -> Partial | None:
        """Removes the total so far."""
        key, sweep = uncast(value), self.sweep
        if self._block is not None and key not in sweep.local and key not in self.threaded:
            types = sweep.tangents.parcel_types(key.type, key in sweep.activity.masked)
            self.threaded[key] = [sweep.builder.wrap(self._block.insert_arg(t, len(self._block.args))) for t in types]
            self._totals[key] = Partial.received(self.threaded[key])
        return self._totals.pop(key, None)

    def take_value(self, value: SSAValue) -> Val | None:
        """For a place where absence cannot follow: a reference, or the user."""
        return None if (total := self.take(value)) is None else total.cleaned().value

    def take_dense(self, value: SSAValue) -> Partial:
        """Removes the total so far, and gives zeros if it is absent."""
        return self.take(value) or Partial.absent(self.sweep.tangents.zero_like(self.sweep.values[value]))

    def take_shaped(self, value: SSAValue) -> Partial:
        """As `take_dense`, for a tensor, with the very extents of the forward value."""
        return self.take_dense(value).shaped(self.sweep.values[value].shape)

    def send(self, value: SSAValue, with_counts: bool | None = None) -> list[Val]:
        """Removes the total so far, for another block to go on with."""
        masked = uncast(value) in self.sweep.activity.masked
        return self.take_dense(value).parcel(masked if with_counts is None else with_counts)

    def receive(self, value: SSAValue, parcel: Parcel) -> None:
        self.add(value, Partial.received(parcel))

    def add(self, value: SSAValue, cotangent: Partial) -> None:
        if value in self.sweep.activity.active and not cotangent.is_absent():
            total = self.take(value)
            self._totals[uncast(value)] = cotangent if total is None else total.plus(cotangent, self.sweep.tangents.add)

    def move(self, source: SSAValue, target: SSAValue) -> None:
        if (total := self.take(source)) is not None:
            self.add(target, total)
