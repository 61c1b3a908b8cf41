"""What an operator's `batch` works with. A *lane* is one position along the axis that `vmap` maps."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from .. import tensor as tsr
from .operators import Composite, Operator
from .value import Extent, Shape, Val

if TYPE_CHECKING:
    from ..tensor.affine import Index

Batch: TypeAlias = "Val | Sequence[Val] | None"
"""The results of all lanes, along axis 0; or None if there is no rule for these operands."""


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

    def axes(self, axes: int | Sequence[int]) -> int | tuple[int, ...]:
        """The axes of one lane, as axes of the batch."""
        shifted = tuple(axis + 1 for axis in tsr.normalize_axes(axes, len(self.shape)))
        return shifted[0] if isinstance(axes, int) else shifted

    def points(self, index: Index, size: Extent, shape: Shape) -> list[Val]:
        """An index into this, with numbers that differ between lanes, as the indices of a gather or a scatter.

        There is one for each axis of a lane, but for the last axes if it takes them whole.
        """
        builder, rank = self.value.builder, len(shape)
        while rank and index[-1] == tsr.indices(rank)[-1] and shape[rank - 1] == self.shape[len(index) - 1]:
            if any(rank - 1 in position.steps for position in index[:-1]):
                break
            index, rank = index[:-1], rank - 1

        def number(n: Extent | Lanes) -> Extent:
            return n.aligned(rank) if isinstance(n, Lanes) else n

        grid = (size, *shape[:rank])
        point = [tsr.iota(builder, grid, 1 + dim) for dim in range(rank)]
        positions = (tsr.Affine(number(p.start), {dim: number(step) for dim, step in p.steps.items()}) for p in index)
        return [tsr.broadcast(builder.scalar(position.at(point)), grid) for position in positions]


def any_batched(*operands: Lanes) -> bool:
    return any(x.batched for x in operands)


def with_lane_numbers(points: Sequence[Val]) -> list[Val]:
    """The indices of a gather or a scatter, for a tensor that has a lane axis too."""
    return [tsr.iota(points[0].builder, points[0].shape), *points]


class Broadcasting(Composite):
    """An operator to which more leading axes make no difference."""

    def batch(self, size: Extent, *operands: Lanes) -> Batch:
        rank = max(len(x.shape) for x in operands)
        return operands[0].value.builder.apply(self, [x.aligned(rank) for x in operands])


class AlongAxis(Operator):
    """An operator that treats alike all axes but those of its attribute `axis`."""

    def batch(self, size: Extent, *operands: Lanes) -> Batch:
        settings = {name: getattr(self, name) for name in self.settings}
        if settings["axis"] is None:
            return None
        return self.of(**settings | {"axis": operands[0].axes(settings["axis"])})(*(x.stacked(size) for x in operands))
