"""Sharing work between threads. What each task does depends only on the shapes, so results repeat bit for bit."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ...dialects.tensor.affine import is_
from ..code import Code
from .nest import Number, product

TASKS_PER_THREAD = 8
"""Several, so that a thread that is held up can leave some of its own to the others."""
CYCLES_PER_TASK = 8000
"""Less work than this is not worth handing to another core."""


def task_count(code: Code, cycles: Number, pieces: Number) -> Number:
    threads = code.unit.target.threads
    if threads == 1:
        return 1
    count = code.min(code.min(cycles // CYCLES_PER_TASK, pieces), threads * TASKS_PER_THREAD)
    return count - count % threads if isinstance(count, int) and count > threads else code.max(count, 1)


def in_parallel(code: Code, count: Number, task: Callable[[Number], object]) -> None:
    if is_(count, 1):
        task(0)
    else:
        code.parallel(count, task)


def share(total: Number, part: Number, parts: Number) -> tuple[Number, Number]:
    """The range of one of several nearly equal parts."""
    return (0, total) if is_(parts, 1) else (total * part // parts, total * (part + 1) // parts)


@dataclass(frozen=True)
class Grid:
    """Numbers the points of a box in row-major order."""

    counts: Sequence[Number]

    @property
    def size(self) -> Number:
        return product(self.counts)

    def point(self, number: Number) -> list[Number]:
        point: list[Number] = [0] * len(self.counts)
        moving = [axis for axis, count in enumerate(self.counts) if not is_(count, 1)]
        for axis in reversed(moving[1:]):
            number, point[axis] = number // self.counts[axis], number % self.counts[axis]
        if moving:
            point[moving[0]] = number
        return point
