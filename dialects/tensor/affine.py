"""Index functions: for each axis of a tensor, a position that is affine in the indices of a loop nest."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeAlias

DYNAMIC = -(2**63)
"""Stands in an attribute for a number that an operand gives."""


@dataclass(frozen=True)
class Affine:
    """`start + sum(step * index[dim] for dim, step in steps.items())`.

    A start or step is an integer, or a run-time value of any class that has arithmetic.
    """

    start: Any = 0
    steps: Mapping[int, Any] = field(default_factory=dict)

    def __add__(self, other: Any) -> Affine:
        if not isinstance(other, Affine):
            return Affine(plus(self.start, other), self.steps)
        steps = {dim: plus(self.steps.get(dim, 0), other.steps.get(dim, 0)) for dim in {**self.steps, **other.steps}}
        return Affine(plus(self.start, other.start), {dim: step for dim, step in steps.items() if not is_(step, 0)})

    def __mul__(self, factor: Any) -> Affine:
        if is_(factor, 0):
            return Affine()
        return Affine(times(self.start, factor), {dim: times(step, factor) for dim, step in self.steps.items()})

    def __sub__(self, other: Any) -> Affine:
        return self + other * -1

    def __rsub__(self, other: Any) -> Affine:
        return self * -1 + other

    __radd__, __rmul__ = __add__, __mul__

    def __hash__(self) -> int:
        return hash((self.start, frozenset(self.steps.items())))

    def at(self, point: Sequence[Any]) -> Any:
        """Substitutes numbers, arrays or other `Affine`s for the indices."""
        position = self.start
        for dim, step in self.steps.items():
            position = plus(times(point[dim], step), position)
        return position


Index: TypeAlias = tuple[Affine, ...]
IndexFunction: TypeAlias = Callable[..., Sequence[Any]]
"""Maps the indices of a view, as `Affine`s, to positions in its source: `lambda i, j: (j, 2 * i + 1)`."""


def is_(number: object, value: int) -> bool:
    return isinstance(number, int) and number == value


def plus(a: Any, b: Any) -> Any:
    return b if is_(a, 0) else a if is_(b, 0) else a + b


def times(a: Any, b: Any) -> Any:
    return 0 if is_(a, 0) or is_(b, 0) else b if is_(a, 1) else a if is_(b, 1) else a * b


def affine(position: Any) -> Affine:
    return position if isinstance(position, Affine) else Affine(position)


@cache
def indices(rank: int) -> Index:
    return tuple(Affine(0, {dim: 1}) for dim in range(rank))


def compose(index: Index, point: Sequence[Any]) -> Index:
    return tuple(affine(position.at(point)) for position in index)


def crossing(start: int, step: int, edge: int) -> int:
    """The first `i` at which `start + step * i` has passed between `edge - 1` and `edge`."""
    return -((start - edge) // step) if step > 0 else (start - edge) // -step + 1


def split_static(numbers: Sequence[Any], operands: list[Any]) -> tuple[int, ...]:
    """The numbers for an attribute. Those that are not integers are appended to `operands`."""
    operands += (n for n in numbers if not isinstance(n, int))
    return tuple(n if isinstance(n, int) else DYNAMIC for n in numbers)


def merge_dynamic(numbers: Sequence[int], operands: Iterator[Any]) -> tuple[Any, ...]:
    """The inverse of `split_static`."""
    return tuple(next(operands) if n == DYNAMIC else n for n in numbers)


def to_rows(index: Index, rank: int, operands: list[Any]) -> tuple[tuple[int, ...], ...]:
    """An index as an attribute: for each position, its start and then a step for each of `rank` indices."""
    return tuple(split_static([p.start, *(p.steps.get(dim, 0) for dim in range(rank))], operands) for p in index)


def from_rows(rows: Sequence[Sequence[int]], operands: Iterator[Any]) -> Index:
    merged = [merge_dynamic(row, operands) for row in rows]
    return tuple(
        Affine(start, {d: step for d, step in enumerate(steps) if not is_(step, 0)}) for start, *steps in merged
    )


def is_injective(index: Index, shape: Sequence[Any]) -> bool:
    """Whether distinct points certainly have distinct positions. A run-time step is taken to be other than 0."""
    separated: set[int] = set()
    for position in index:
        steps = [(step, dim) for dim, step in position.steps.items() if not is_(shape[dim], 1)]
        if len(steps) == 1:
            separated.add(steps[0][1])
        elif all(isinstance(step, int) for step, _ in steps):
            reach: float = 0
            for step, dim in sorted((abs(step), dim) for step, dim in steps):
                if step <= reach:
                    break
                reach += step * (shape[dim] - 1) if isinstance(shape[dim], int) else float("inf")
            else:
                separated.update(dim for _, dim in steps)
    return all(dim in separated or is_(n, 1) or is_(n, 0) for dim, n in enumerate(shape))
