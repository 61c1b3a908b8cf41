"""What operators on images share: layouts spelled with letters, and attributes with one entry an axis."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from ... import tensor as tsr
from ...core.errors import BadValue
from ...core.operators import Composite
from ...core.value import Val


class Spatial(Composite):
    """An operator on a batch of images with `rank` axes of space."""

    rank: ClassVar[int]

    def per_axis(self, name: str, values: Sequence[int], least: int = 1) -> tuple[int, ...]:
        """One value stands for all axes."""
        if len(values) not in (1, self.rank) or min(values) < least:
            raise BadValue(f"'{name}' must be one integer or {self.rank}, none below {least}; found {list(values)}")
        return tuple(values) * (self.rank // len(values))

    def per_side(self, padding: Sequence[int]) -> tuple[int, ...]:
        """The low side of every axis, then the high sides. A shorter list pads both sides alike."""
        if len(padding) not in (1, self.rank, 2 * self.rank) or min(padding) < 0:
            raise BadValue(f"'padding' must pad each of {self.rank} axes, by 0 or more; found {list(padding)}")
        return tuple(padding) * (2 * self.rank // len(padding))

    def _letters(self, layout: str, leading: str) -> tuple[str, str]:
        standard = leading + "DHW"[-self.rank :]
        if layout and sorted(layout) != sorted(standard):
            raise BadValue(f'a layout must be a permutation of "{standard}", not "{layout}"')
        return layout or standard, standard

    def from_layout(self, x: Val, layout: str, leading: str = "NC") -> Val:
        """Puts the `leading` axes first and space last. An empty layout is that order already."""
        layout, standard = self._letters(layout, leading)
        tsr.require(x.ndim == len(layout), "expected the axes {}, found the shape {}", layout, x.shape)
        return tsr.transpose(x, [layout.index(letter) for letter in standard])

    def to_layout(self, x: Val, layout: str) -> Val:
        layout, standard = self._letters(layout, "NC")
        return tsr.transpose(x, [standard.index(letter) for letter in layout])


def along(values: Val, axis: int, x: Val) -> Val:
    """Repeats a vector, which has one value for each position on an axis of `x`, to the shape of `x`."""
    return tsr.spread(values, [tsr.normalize_axis(axis, x.ndim)], x.shape)


def take(x: Val, axis: int, positions: Val) -> Val:
    """Replaces one axis by those of `positions`."""
    found, count = tsr.gather(tsr.move_axis(x, axis, 0), positions), positions.ndim
    return tsr.transpose(found, [*range(count, count + axis), *range(count), *range(count + axis, found.ndim)])
