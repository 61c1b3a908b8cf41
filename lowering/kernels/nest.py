"""A kernel as data: a box of points, cursors that walk memory along it, and expressions over what they read."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, TypeAlias, overload

from ...dialects.core.access import Apply, Expression
from ...dialects.core.types import DType
from ...dialects.tensor.affine import is_, plus, times
from ..code import Code, Reg
from ..elementary.power import Base

Number: TypeAlias = int | Reg
"""An `int` where it is known, and otherwise a `Reg`."""


def is_static(*numbers: Number) -> bool:
    return all(isinstance(n, int) for n in numbers)


def static(number: Number | None) -> int:
    assert isinstance(number, int)
    return number


def product(numbers: Sequence[Number]) -> Number:
    """Multiplied from the right, so that the strides of one tensor are built from each other."""
    return reduce(lambda total, n: times(n, total), reversed(numbers), 1)


def row_major(shape: Sequence[Number]) -> tuple[Number, ...]:
    return tuple(product(shape[axis + 1 :]) for axis in range(len(shape)))


@overload
def ceil_div(a: int, b: int) -> int: ...
@overload
def ceil_div(a: Number, b: int) -> Number: ...
def ceil_div(a: Number, b: int) -> Number:
    return a if b == 1 else (a + (b - 1)) // b


@dataclass(frozen=True)
class Strided:
    """A tensor in memory. Strides count elements."""

    data: Reg
    shape: tuple[Number, ...]
    strides: tuple[Number, ...]


@dataclass(frozen=True)
class Cursor:
    """The element `start + sum(index * stride)` of `data`. Without data, it is that number itself."""

    data: Reg | None
    start: Number
    strides: tuple[Number, ...]

    def moved(self, code: Code, dim: int, index: Number) -> Cursor:
        return self.shifted(code, times(index, self.strides[dim]))

    def shifted(self, code: Code, distance: Number) -> Cursor:
        if is_(distance, 0):
            return self
        if self.data is None or isinstance(distance, int):
            return Cursor(self.data, plus(self.start, distance), self.strides)
        return Cursor(code.offset(self.data, distance), self.start, self.strides)

    def along(self, rank: int, strides: dict[int, Number]) -> Cursor:
        return Cursor(self.data, self.start, tuple(strides.get(dim, 0) for dim in range(rank)))


def cursor(data: Reg, rank: int, strides: dict[int, Number]) -> Cursor:
    return Cursor(data, 0, ()).along(rank, strides)


@dataclass(frozen=True, eq=False)
class Uniform(Expression):
    value: Any


@dataclass(frozen=True, eq=False)
class Read(Expression):
    cursor: int
    jumps: tuple[tuple[Expression, Number], ...] = ()
    """Indices that are data, with their strides."""

    @property
    def parts(self) -> Sequence[Expression]:
        return [index for index, _ in self.jumps]


@dataclass(frozen=True)
class Output:
    value: Expression
    place: Read
    combine: str | None = None
    """How the value joins what is there already."""
    identity: float | None = None
    """Given for a reduction, whose place starts as this."""


@dataclass(frozen=True)
class Nest:
    extents: tuple[Number, ...]
    cursors: tuple[Cursor, ...]
    outputs: tuple[Output, ...]
    reduced: frozenset[int] = field(default_factory=frozenset)
    ordered: frozenset[int] = field(default_factory=frozenset)
    """Dimensions whose points may write one place, and so must run one after the other."""
    names: tuple[str, ...] = ()
    """What a schedule calls the dimensions. By default they are d0, d1, ..."""
    bases: Mapping[Expression, Base] = field(default_factory=dict)
    """For each power whose base is the same at all points, the work on that."""
    guard: Expression | None = None
    """A condition that is tested first, since points at which it fails add nothing."""
    far: tuple[int, ...] = ()
    """The cursors whose memory is asked for ahead of them."""

    @property
    def dims(self) -> range:
        return range(len(self.extents))

    def expressions(self) -> Iterator[Expression]:
        return parts_of([part for output in self.outputs for part in (output.value, *output.place.parts)])

    def varies(self, expression: Expression, dim: int) -> bool:
        reads = (part for part in parts_of([expression]) if isinstance(part, Read))
        return not all(is_(self.cursors[read.cursor].strides[dim], 0) for read in reads)

    def moved(self, code: Code, dim: int, index: Number, extent: Number = 1) -> Nest:
        """The slab that starts at this index."""
        cursors = tuple(cursor.moved(code, dim, index) for cursor in self.cursors)
        extents = (*self.extents[:dim], extent, *self.extents[dim + 1 :])
        hints = self.bases, self.guard, self.far
        return Nest(extents, cursors, self.outputs, self.reduced, self.ordered, self.names, *hints)

    def with_cursor(self, number: int, cursor: Cursor) -> Nest:
        return replace(self, cursors=(*self.cursors[:number], cursor, *self.cursors[number + 1 :]))

    def simplified(self, order: Sequence[int] | None = None, renames: bool = True) -> Nest:
        """Without dimensions of extent 1, and with neighbours that every cursor walks as one made one.

        That one has all their names joined if this `renames`, and otherwise the name of the last.
        """
        names = self.names or [f"d{dim}" for dim in self.dims]
        runs: list[list[int]] = []
        for dim in self.dims if order is None else order:
            if is_(self.extents[dim], 1):
                continue
            if runs and self._continues(runs[-1][-1], dim):
                runs[-1].append(dim)
            else:
                runs.append([dim])
        return Nest(
            tuple(product([self.extents[dim] for dim in run]) for run in runs),
            tuple(Cursor(c.data, c.start, tuple(c.strides[run[-1]] for run in runs)) for c in self.cursors),
            self.outputs,
            frozenset(i for i, run in enumerate(runs) if run[0] in self.reduced),
            frozenset(i for i, run in enumerate(runs) if run[0] in self.ordered),
            tuple("".join(names[dim] for dim in run) if renames else names[run[-1]] for run in runs),
        )

    def _continues(self, outer: int, inner: int) -> bool:
        alike = all((outer in dims) == (inner in dims) for dims in (self.reduced, self.ordered))
        return alike and all(c.strides[outer] == times(self.extents[inner], c.strides[inner]) for c in self.cursors)


def parts_of(expressions: Sequence[Expression]) -> Iterator[Expression]:
    """These and all that they are made of, each once."""
    seen, pending = set[Expression](), list(expressions)
    while pending:
        if (expression := pending.pop()) not in seen:
            seen.add(expression)
            pending += expression.parts
            yield expression


def copying(dtype: DType, extents: Sequence[Number], source: Cursor, target: Cursor) -> Nest:
    return Nest(tuple(extents), (source, target), (Output(Read(dtype, 0), Read(dtype, 1)),))


def filling(dtype: DType, extents: Sequence[Number], value: Any, target: Cursor) -> Nest:
    return Nest(tuple(extents), (target,), (Output(Uniform(dtype, value), Read(dtype, 0)),))


def summing(dtype: DType, parts: int, size: Number, partials: Reg, total: Reg) -> Nest:
    """Adds up partial results that lie one after another, in a fixed order. The total may be the first of them."""
    cursors = [Cursor(total, 0, (1,)), *(Cursor(partials, times(part, size), (1,)) for part in range(parts))]
    terms: list[Expression] = [Read(dtype, part + 1) for part in range(parts)]
    return Nest(
        (size,), tuple(cursors), (Output(reduce(lambda a, b: Apply(dtype, "add", (a, b)), terms), Read(dtype, 0)),)
    )
