"""Values that differ from lane to lane."""

from __future__ import annotations

from typing import NamedTuple

from xdsl.ir import Attribute

from ....dialects import tensor as tsr
from ....dialects.core.value import Extent, Shape, Val
from ....dialects.graph.loops import stacked_type


class NoRule(Exception):
    """The operation has to run lane by lane. This never leaves the pass."""


class Lanes(NamedTuple):
    """A value of every lane: one that they share, or else one of each along a leading axis."""

    value: Val
    batched: bool

    @property
    def shape(self) -> Shape:
        """That of one lane."""
        return self.value.shape[self.batched :]

    def stacked(self, size: Extent) -> Val:
        return self.value if self.batched else tsr.broadcast(self.value, (size, *self.shape))

    def aligned(self, rank: int) -> Val:
        """Ready to broadcast against a batch of lanes of this rank."""
        return tsr.expand_dims(self.value, range(1, 1 + rank - len(self.shape))) if self.batched else self.value

    def at(self, lane: Val) -> Val:
        return tsr.pick(self.value, 0, lane) if self.batched else self.value


def batch_type(type: Attribute, size: Extent) -> Attribute:
    return stacked_type(type, size if isinstance(size, int) else None)


def with_size(x: Val, size: Extent) -> Val:
    return tsr.with_shape(x, (size, *x.shape[1:]))
