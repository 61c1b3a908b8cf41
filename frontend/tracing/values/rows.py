"""Lists that traced control flow has filled.

Such a list is still Python's own. Among its pieces, a `Rows` stands for many items, whose number may be traced.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, TypeVar, cast

import numpy as np
from optree import PyTreeSpec

from ....dialects import tensor as tsr
from ....dialects.core.errors import BadIndex, Unsupported
from ....dialects.core.types import ELEMENT_TYPES, Array
from ....dialects.core.value import Extent, Shape, Val
from .. import tree
from ..numbers.integers import is_integer, span_of
from ..trace import ACTIVE, builder, current, here
from ..tracer import NUMBERS, Tracer, as_tracer, dispatch, dtype_of
from .copies import copied, picked
from .forms import Kind, Mismatch, require_one_order
from .promotion import promoted

T = TypeVar("T")
MOST_SEPARATE_ITEMS = 64


@dataclass(frozen=True, repr=False)
class RowType:
    """What the items of a list have in common: their structure, and for each leaf its type, or the string it is."""

    structure: PyTreeSpec
    leaves: tuple[Kind | str, ...]
    key_orders: tree.KeyOrders = ()

    @staticmethod
    def of(piece: object) -> RowType:
        if isinstance(piece, Rows):
            return piece.row_type
        leaves, structure = tree.flatten(piece)
        orders = () if structure.is_leaf() else tree.key_orders(piece)
        row_type = RowType(structure, tuple(x if isinstance(x, str) else _kind(x) for x in leaves), orders)
        if not row_type.kinds:
            _refuse(repr(piece))
        return row_type

    @staticmethod
    def all_of(pieces: Iterable[object]) -> list[RowType]:
        return list(dict.fromkeys(map(RowType.of, _examples(pieces))))

    @staticmethod
    def common(pieces: Iterable[object], *others: RowType) -> RowType:
        return functools.reduce(RowType.join, [*RowType.all_of(pieces), *others])

    @staticmethod
    def is_uniform(pieces: Iterable[object]) -> bool:
        try:
            return len(RowType.all_of(pieces)) <= 1
        except Unsupported:
            return False

    def join(self, other: RowType) -> RowType:
        if self == other:
            return self
        try:
            if self.structure != other.structure:
                raise Mismatch(f"{tree.spell(self.structure)} and {tree.spell(other.structure)}")
            require_one_order(self.key_orders, other.key_orders)
            return RowType(self.structure, tuple(map(_joined, self.leaves, other.leaves)), self.key_orders)
        except Mismatch as mismatch:
            _refuse(mismatch.message)

    def __repr__(self) -> str:
        return ", ".join(map(str, self.leaves))

    @property
    def kinds(self) -> list[Kind]:
        return [leaf for leaf in self.leaves if isinstance(leaf, Kind)]

    def fill(self, parts: Iterable[object]) -> object:
        given = iter(parts)
        return self.structure.unflatten([leaf if isinstance(leaf, str) else next(given) for leaf in self.leaves])


def _examples(pieces: Iterable[object]) -> Iterable[object]:
    return {type(x) if type(x) in NUMBERS else id(x): x for x in pieces}.values()


def _refuse(found: str) -> NoReturn:
    message = "a list that traced control flow fills or indexes holds numbers or arrays of one type and fixed shape"
    raise Unsupported(f"{message}; found {found}").at(here())


def _kind(x: object) -> Kind:
    if isinstance(x, Past):
        x.reveal(None)
    if (kind := Kind.of(x)) is None or None in kind.shape or kind.dtype not in ELEMENT_TYPES:
        _refuse(str(kind or f"a {type(x).__name__}"))
    return Kind(kind.shape, kind.dtype, kind.weak)


def _joined(a: Kind | str, b: Kind | str) -> Kind | str:
    if isinstance(a, Kind) and isinstance(b, Kind):
        both = a.join(b)
        for kind in a, b:
            promoted(kind.dtype, both.dtype)
        return both
    if a != b:
        raise Mismatch(f"{a} and {b}")
    return a


@dataclass(frozen=True, eq=False)
class Rows:
    """`count` items of a list: for each of their leaves, the first rows of a column. A traced count may leave room."""

    columns: tuple[Tracer, ...]
    count: int | Tracer
    row_type: RowType

    def __post_init__(self) -> None:
        if trace := ACTIVE.get():
            trace.has_rows = True

    @staticmethod
    def of(columns: Iterable[Val], count: Extent, row_type: RowType, sources: Sequence[Rows] = ()) -> Rows:
        count = tsr.extent(count)
        if isinstance(count, int):
            columns = (x if x.static_shape[0] == count else tsr.narrow(x, 0, 0, count) for x in columns)
        return Rows.holding(columns, count if isinstance(count, int) else Tracer(count), row_type, sources)

    @staticmethod
    def holding(columns: Iterable[Val], count: int | Tracer, row_type: RowType, sources: Sequence[Rows]) -> Rows:
        """In Python the items are the very arrays of the `sources`, so to assign into one makes the rows stale."""
        made = Rows(tuple(map(Tracer, columns)), count, row_type)
        for source in sources:
            for column, other in zip(made.columns, source.columns):
                if twins := other.memory.overlapping() - {other.memory.root}:
                    column.memory.may_overlap(twins)
        return made

    @property
    def extent(self) -> Extent:
        return self.count if isinstance(self.count, int) else tsr.extent(self.count.value)

    @property
    def capacity(self) -> Extent:
        return self.columns[0].value.shape[0]

    def values(self, row_type: RowType) -> list[Val]:
        return [column.value.astype(kind.dtype) for column, kind in zip(self.columns, row_type.kinds)]

    def filled(self) -> list[Val]:
        """The columns without their room."""
        return [tsr.narrow(column.value, 0, 0, self.extent) for column in self.columns]

    def item(self, position: Extent) -> object:
        def leaf(column: Tracer, kind: Kind) -> Tracer:
            if kind.shape:
                return column.viewed(lambda whole: Tracer(tsr.pick(whole.value, 0, position)))
            return Tracer(tsr.pick(column.value, 0, position), kind.weak)

        builder()
        return copied(self.row_type.fill(map(leaf, self.columns, self.row_type.kinds)))


class Past:
    """In a trip of a loop, the earlier items of a list, which the loop does not carry unless it is asked for them.

    `reveal(n)` asks for their number and the last `n` of them, and `reveal(None)` for all.
    """

    def __init__(self, reveal: Callable[[int | None], NoReturn], count: Extent | None) -> None:
        self.reveal, self.count, current().has_rows = reveal, count, True


class Live(Past):
    """All the items of a list, while they are a row of an array that a loop assigns into."""

    def __init__(self, count: Extent, read: Callable[[], Rows], write: Callable[[Val, object], None]) -> None:
        super().__init__(self._refuse, count)
        self.read, self.write = read, write

    @staticmethod
    def _refuse(_: int | None) -> NoReturn:
        message = "a loop that assigns into a list of lists cannot grow, move or pass on its rows; use an array"
        raise Unsupported(message).at(here())


def live(pieces: list[object]) -> Live | None:
    return pieces[0] if pieces and isinstance(pieces[0], Live) else None


def has_rows(x: object) -> bool:
    """Whether it is a list that Python must not be left to count or index."""
    trace = ACTIVE.get()
    return isinstance(x, list) and bool(trace and trace.has_rows) and not {Rows, Past, Live}.isdisjoint(map(type, x))


def revealed(pieces: list[object]) -> list[object]:
    """What to read in place of a list."""
    if row := live(pieces):
        return [row.read()]
    if pieces and isinstance(pieces[0], Past):
        pieces[0].reveal(None)
    return pieces


def _count(piece: object) -> Extent:
    if isinstance(piece, Past):
        return piece.reveal(0) if piece.count is None else piece.count
    return piece.extent if isinstance(piece, Rows) else 1


def length(pieces: list[object]) -> int | Tracer:
    if not has_rows(pieces):
        return len(pieces)
    builder()
    count = tsr.extent(sum(map(_count, pieces)))
    return count if isinstance(count, int) else Tracer(count, weak=True)


# Packing


def _runs(pieces: Iterable[object], row_type: RowType) -> Iterator[Rows]:
    for is_packed, group in itertools.groupby(pieces, lambda piece: isinstance(piece, Rows)):
        if is_packed:
            yield from cast(Iterator[Rows], group)
        else:
            flatten: Callable[[Any], list[Any]] = row_type.structure.flatten_up_to
            leaves = [[x for x in flatten(item) if not isinstance(x, str)] for item in group]
            yield Rows(tuple(map(_column, zip(*leaves), row_type.kinds)), len(leaves), row_type)


def _column(items: Sequence[object], kind: Kind) -> Tracer:
    if current().tentative:
        for x in filter(is_integer, {id(x): x for x in items}.values()):
            promoted(dtype_of(x), kind.dtype, span_of(cast(Tracer, x)))
    parts: list[Val] = []
    for key, group in itertools.groupby(items, lambda x: type(x) in NUMBERS or isinstance(x, np.generic) or id(x)):
        alike = list(group)
        if key is True:
            parts.append(as_tracer(alike, kind.dtype).value)
        else:
            parts.append(tsr.broadcast(as_tracer(alike[0], kind.dtype).value, [len(alike), *cast(Shape, kind.shape)]))
    column = Tracer(tsr.concatenate(parts))
    for x in _examples(items) if kind.shape else ():
        column.memory.may_overlap(as_tracer(x).memory.overlapping())
    return column


def blank(row_type: RowType, capacity: Extent) -> list[Val]:
    return [builder().full([capacity, *cast(Shape, kind.shape)], 0, kind.dtype) for kind in row_type.kinds]


def written(columns: Iterable[Val], start: Extent, parts: Iterable[Val]) -> list[Val]:
    return [tsr.set_at(column, lambda i, *rest: (i + start, *rest), part) for column, part in zip(columns, parts)]


def enlarged(columns: Sequence[Val], row_type: RowType, room: Extent) -> list[Val]:
    return [tsr.concatenate(pair) for pair in zip(columns, blank(row_type, room))] if room != 0 else list(columns)


def packed(pieces: Sequence[object], row_type: RowType | None = None, is_kept: bool = True) -> Rows:
    """Pieces as one, which if it `is_kept` stands for them from now on."""
    row_type = row_type or RowType.common(pieces)
    builder()
    runs = list(_runs(pieces, row_type))
    if is_kept and not row_type.structure.is_leaf():
        copied(tuple(piece for piece in pieces if not isinstance(piece, Rows)))
    if runs and all(isinstance(run.count, int) for run in runs[:-1]):
        columns = list(map(tsr.concatenate, zip(*(run.values(row_type) for run in runs))))
    else:
        columns = blank(row_type, sum(run.capacity for run in runs))
        for run, start in zip(runs, itertools.accumulate(map(_count, runs), initial=0)):
            columns = written(columns, start, run.values(row_type))  # over the room of the run before
    return Rows.of(columns, sum(map(_count, runs)), row_type, runs)


# Items


def locate(pieces: list[object], index: int) -> tuple[int, Extent] | None:
    """Which piece holds an item, and at which of its rows, if no traced count lies in the way."""
    places, left = (range(len(pieces)), index) if index >= 0 else (reversed(range(len(pieces))), -index - 1)
    for place in places:
        if isinstance(piece := pieces[place], Past):
            piece.reveal(left + 1 if index < 0 else None)
        if not isinstance(count := _count(piece), int):
            return None
        if left < count:
            return place, left if index >= 0 else count - 1 - left
        left -= count
    raise IndexError("list index out of range")


def position_of(pieces: list[object], index: int | Tracer) -> Val:
    count = sum(map(_count, pieces))
    given = builder().scalar(index if isinstance(index, int) else tsr.extent(index.value))
    message = "the index {} is out of range for a list of {} items"
    tsr.require((given < count) & (given + count >= 0), message, given, count, error=BadIndex)
    return tsr.select(given < 0, given + count, given)


def item(pieces: list[object], index: int | Tracer) -> object:
    pieces = revealed(pieces) if live(pieces) else pieces
    if isinstance(index, int) and (found := locate(pieces, index)):
        return piece.item(found[1]) if isinstance(piece := pieces[found[0]], Rows) else piece
    if not pieces:
        raise IndexError("list index out of range")
    row_type = RowType.common(pieces)
    runs, position = list(_runs(pieces, row_type)), position_of(pieces, index)
    if len(runs) > 3:
        runs = [packed(runs, row_type)]

    def pick(runs: Sequence[Rows], position: Val) -> list[Val]:
        def first() -> list[Val]:
            return [tsr.pick(x.value, 0, position).astype(k.dtype) for x, k in zip(runs[0].columns, row_type.kinds)]

        count = runs[0].extent
        return builder().if_(len(runs) == 1 or position < count, first, lambda: pick(runs[1:], position - count))

    leaves = [Tracer(value, kind.weak) for value, kind in zip(pick(runs, position), row_type.kinds)]
    for run in runs:
        for leaf, column in zip(leaves, run.columns):
            if leaf.ndim:
                leaf.memory.may_overlap(column.memory.overlapping())
    return picked(row_type.fill(leaves), pieces)


def sliced(pieces: list[object], part: slice) -> list[object]:
    count, bounds = length(pieces := revealed(pieces)), (part.start, part.stop, part.step)
    if isinstance(count, int) and not any(isinstance(bound, Tracer) for bound in bounds):
        positions = range(count)[part]
        if positions.step == 1:
            starts = itertools.accumulate((cast(int, _count(piece)) for piece in pieces), initial=0)
            return [kept for piece, start in zip(pieces, starts) for kept in _within(piece, start, positions)]
    whole = packed(pieces)
    columns = [Tracer(column)[part].value for column in whole.filled()]
    return [Rows.of(columns, columns[0].shape[0], whole.row_type, [whole])]


def _within(piece: object, start: int, wanted: range) -> list[object]:
    first, stop = max(wanted.start - start, 0), min(wanted.stop - start, cast(int, _count(piece)))
    if first >= stop or not isinstance(piece, Rows):
        return [piece] * (first < stop)
    columns = [tsr.narrow(column.value, 0, first, stop - first) for column in piece.columns]
    return [Rows.of(columns, stop - first, piece.row_type, [piece])]


def assigned(pieces: list[object], index: int | Tracer, value: object) -> Rows:
    """All the items, with one replaced."""
    row_type = RowType.common([*pieces, value])
    whole, row = packed(pieces, row_type), packed([value], row_type)
    columns = written(whole.values(row_type), position_of(pieces, index), row.values(row_type))
    return Rows.holding(columns, whole.count, row_type, [whole, row])


# For code that knows nothing of rows


def items(pieces: list[object]) -> list[object]:
    """Each item by itself, which takes an operation for each."""
    found: list[object] = []
    for piece in revealed(pieces):
        if not isinstance(count := _count(piece), int):
            uses = "index it, loop over it, or give it to len, sum, min, max or NumPy"
            raise Unsupported(f"the length of this list is known only at run time; {uses}").at(here())
        found += map(piece.item, range(count)) if isinstance(piece, Rows) else [piece]
    return found


def plain(x: T) -> T:
    """A nested value whose lists hold their items one by one. They stay the same lists wherever that can be."""
    if not (trace := ACTIVE.get()) or not trace.has_rows or not any(map(has_rows, tree.leaves(x, has_rows))):
        return x
    lists = list(filter(has_rows, tree.leaves(x, has_rows)))
    for row in filter(None, map(live, lists)):
        row.reveal(None)  # a change to a copy would be lost
    runs = (piece for pieces in lists for piece in revealed(pieces) if isinstance(piece, Rows))
    if not all(run.columns[0].memory.home is trace.scope for run in runs):
        return tree.map(lambda leaf: plain(items(leaf)) if has_rows(leaf) else leaf, x, is_leaf=has_rows)
    for pieces in lists:
        pieces[:] = items(pieces)
    return plain(x)


def canonical(x: T) -> T:
    """A nested value in which lists of one length have one structure, however they were filled."""

    def normal(pieces: list[object]) -> list[object]:
        if isinstance(pieces[0], Past) or not isinstance(count := length(pieces), int):
            return pieces
        if count <= MOST_SEPARATE_ITEMS:
            return items(pieces)
        return [packed(pieces, is_kept=False)] if RowType.is_uniform(pieces) else pieces

    if not current().has_rows or not any(map(has_rows, tree.leaves(x, has_rows))):
        return x
    return tree.map(lambda leaf: normal(leaf) if has_rows(leaf) else leaf, x, is_leaf=has_rows)


def stacked(pieces: list[object]) -> Tracer:
    """`np.array(pieces)`."""
    whole = packed(revealed(pieces), is_kept=False)
    return _stacked(whole.row_type.fill(map(Tracer, whole.filled())))


def _stacked(columns: object) -> Tracer:
    if isinstance(columns, list | tuple):
        return dispatch(np.stack, list(map(_stacked, columns)), axis=1)
    return as_tracer(columns)


# As results


@dataclass(frozen=True)
class _Result:
    """A list with rows, which a function returns. When compiled code has filled them, it is rebuilt item by item."""

    pieces: list[object]


def as_results(x: object) -> object:
    if not current().has_rows:
        return x
    return tree.map(lambda leaf: _Result([*map(as_results, leaf)]) if has_rows(leaf) else leaf, x, is_leaf=has_rows)


def _rebuilt(_: object, pieces: Iterable[object]) -> list[object]:
    found: list[object] = []
    for piece in pieces:
        if isinstance(piece, Rows) and not isinstance(piece.columns[0], Tracer):
            columns, positions = cast(tuple[Array], piece.columns), range(piece.count)
            found += (piece.row_type.fill(column[i, ...] for column in columns) for i in positions)
        else:
            found.append(piece)
    return found


def computed(row_type: RowType, count: int, *columns: Array) -> Iterator[object]:
    """The items, as Python would have made them, from the columns that compiled code has filled."""
    leaves = (column[:count].tolist() if kind.weak else column[:count] for column, kind in zip(columns, row_type.kinds))
    return map(row_type.fill, zip(*leaves))


def _parts(rows: Rows) -> tuple[list[object], object]:
    """A count that is known belongs to the structure."""
    is_known = isinstance(rows.count, int)
    return [*rows.columns, None if is_known else rows.count], (rows.row_type, rows.count if is_known else None)


def _whole(fixed: object, parts: Iterable[object]) -> Rows:
    (row_type, known), (*columns, count) = cast(tuple[RowType, int | None], fixed), cast(Iterable[Tracer], parts)
    return Rows(tuple(columns), count if known is None else known, row_type)


tree.register(Rows, _parts, _whole)
tree.register(_Result, lambda result: (result.pieces, None), _rebuilt)
