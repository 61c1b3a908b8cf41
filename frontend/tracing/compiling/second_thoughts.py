"""Second thoughts: a trace that fails after rolling a loop by choice is made again with that loop unrolled.

One that fails for not knowing whether two arrays are one is made again with the arrays numbered.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field


@dataclass
class SecondThoughts:
    """Of all the traces for one call."""

    unrolled: dict[Hashable, str] = field(default_factory=dict)
    """The loops that must not be rolled, and the failures that came of it."""
    doubts: dict[Hashable, int] = field(default_factory=dict)
    """The rolled loops that a failure may come of, and how many operations each would be unrolled to."""
    numbers_arrays: bool = False
    """Whether control flow carries, with each array, a number that says which array it is."""
    has_met_twins: bool = False
    """Whether it has mattered that two arrays may be one."""
    shared: dict[int, object] = field(default_factory=dict)
    """By id, the arrays from outside whose views are captured as parts of them, since assignments show in several."""
    has_new_shared: bool = False

    @property
    def may_reconsider(self) -> bool:
        return self.has_new_shared or (self.has_met_twins and not self.numbers_arrays) or bool(self.doubts)

    def reconsider(self, failure: Exception) -> bool:
        """Tells whether another trace may fare better."""
        doubts, self.doubts = self.doubts, {}
        if self.has_new_shared:
            self.has_new_shared = False
            return True
        if self.has_met_twins and not self.numbers_arrays:
            self.numbers_arrays = True
            return True
        if doubts:
            self.unrolled[min(doubts, key=doubts.__getitem__)] = f"with it rolled, {failure}"
        return bool(doubts)
