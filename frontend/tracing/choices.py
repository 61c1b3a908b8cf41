"""Second thoughts: a trace that fails after rolling a loop by choice is made again with that loop unrolled."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field


@dataclass
class Choices:
    """Of all the traces for one call."""

    unrolled: dict[Hashable, str] = field(default_factory=dict)
    """The loops that must not be rolled, and the failures that came of it."""
    doubts: dict[Hashable, int] = field(default_factory=dict)
    """The rolled loops that a failure may come of, and how many operations each would be unrolled to."""

    def reconsider(self, failure: Exception) -> bool:
        """Tells whether another trace may fare better."""
        doubts, self.doubts = self.doubts, {}
        if doubts:
            self.unrolled[min(doubts, key=doubts.__getitem__)] = f"with it rolled, {failure}"
        return bool(doubts)
