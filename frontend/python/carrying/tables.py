"""Lists of numbers, and lists of such lists, that a loop indexes at traced positions.

The loop packs them into an array before it starts. If it assigns, as in `cost[i][j] = x`, it carries that array. Each
inner list then stays the object that it was, but holds only a `Live` row, so a change shows under all its names.
"""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn, cast

import numpy as np

from ....dialects import tensor as tsr
from ....dialects.core.errors import Unsupported
from ....dialects.core.value import Val
from ...tracing import outside
from ...tracing.trace import current, here
from ...tracing.tracer import NUMBERS, Tracer
from ...tracing.values import copies, rows
from ...tracing.values.rows import Live, Rows, RowType
from .effects import context
from .growth import Replan
from .places import MixedChanges, TailPlace
from .state import State

Lists = Sequence[list[object]]
MOST_PACKS = 12
"""Each makes its loop be traced again."""


def are_numbers(pieces: Sequence[object]) -> bool:
    others = (x for x in pieces if type(x) not in NUMBERS)
    return all(isinstance(x, np.generic) or _is_scalar(x) or _is_run_of_scalars(x) for x in others)


def _is_scalar(x: object) -> bool:
    return isinstance(x, Tracer) and not x.is_array


def _is_run_of_scalars(x: object) -> bool:
    if not isinstance(x, Rows):
        return False
    return isinstance(x.count, int) and x.row_type.structure.is_leaf() and x.columns[0].ndim == 1


def width(items: Sequence[object]) -> int:
    """Of a table: lists that each hold as many numbers. It is 0 for anything else."""
    lists = cast(Lists, items)
    if set(map(type, items)) != {list} or not all(map(are_numbers, lists)):
        return 0
    first, *others = set(map(rows.length, lists))
    return 0 if others else cast(int, first)


def pieces_of(lists: Lists) -> list[object]:
    return [piece for pieces in lists for piece in pieces]


def _matrix(whole: Rows, height: int) -> Val:
    return tsr.reshape(whole.columns[0].value, [height, whole.extent // height])


def _row(matrix: Val, position: Val | int, row_type: RowType) -> Rows:
    return Rows.of([tsr.pick(matrix, 0, position)], matrix.shape[1], row_type)


class _Table:
    """Lists whose numbers a loop carries as one array."""

    def __init__(self, holder: Tables, lists: Lists, row_type: RowType) -> None:
        self.holder, self.lists, self.row_type = holder, lists, row_type
        self.array = Tracer(_matrix(rows.packed(pieces_of(lists), row_type), len(lists)))

    def live(self, position: int | Tracer) -> Live:
        def place() -> Val | int:
            return position if isinstance(position, int) else position.value

        def write(column: Val, value: object) -> None:
            if (wider := RowType.common([value], self.row_type)) != self.row_type:
                self.holder.carry(self.lists, wider)
            number = tsr.pick(rows.packed([value], self.row_type).columns[0].value, 0, 0)
            self.array.memory.write(tsr.set_at(self.array.value, lambda: (place(), column), number))

        return Live(self.array.shape[1], lambda: _row(self.array.value, place(), self.row_type), write)


class _OpenLoops(list["Tables"]):
    """Those that are being traced, from the outermost."""


def _open() -> _OpenLoops:
    return current().part(_OpenLoops)


def _are_same(a: Sequence[object], b: Sequence[object]) -> bool:
    return len(a) == len(b) and all(map(operator.is_, a, b))


class Tables:
    """What one traced loop packs and carries."""

    def __init__(self) -> None:
        self._scope, self._stretch = current().scope, context().stretch
        self._packs: list[tuple[list[object], Rows | None]] = []
        self._wanted: dict[int, tuple[Lists, RowType]] = {}
        self.carried: list[_Table] = []
        self.failure: Exception | None = None
        """Why it can carry none."""

    @contextmanager
    def during_the_loop(self) -> Iterator[None]:
        self._packs = [(pieces, whole or rows.packed(pieces)) for pieces, whole in self._packs]
        self.carried = [_Table(self, *wanted) for wanted in self._wanted.values()]
        before = [(pieces, pieces.copy()) for table in self.carried for pieces in table.lists]
        for table in self.carried:
            for position, pieces in enumerate(table.lists):
                outside.changing(outside.used(pieces))
                pieces[:] = [table.live(position)]
        _open().append(self)
        try:
            yield
        finally:
            _open().pop()
            for pieces, old in before:
                pieces[:] = old
        for table in self.carried:
            for position, pieces in enumerate(table.lists):
                TailPlace(pieces, 0).store(_row(table.array.value, position, table.row_type))

    @contextmanager
    def on_trial(self) -> Iterator[None]:
        """If this fails, the loop is traced again without tables. An inner loop may still carry them."""
        try:
            yield
        except Exception as error:
            if not self.carried or isinstance(error, MixedChanges):
                raise
            self._wanted, self.failure = {}, error
            raise Replan(self) from None

    def require_rows_in_place(self, state: State) -> None:
        lists = [pieces for table in self.carried for pieces in table.lists]
        if lists and (state.has_lost_track or state.holds(Live) or any(map(copies.has_a_double, lists))):
            raise Unsupported("a loop that assigns into a list of lists cannot also rebind its rows").at(here())

    def carry(self, lists: Lists, row_type: RowType) -> NoReturn:
        self._wanted[id(lists[0])] = lists, row_type
        raise Replan(self)

    def may_carry(self, lists: Lists) -> bool:
        stretch, ids = context().stretch, set(map(id, lists))
        while stretch is not self._stretch:
            if stretch.outer is None or stretch.journal is None or not ids.isdisjoint(stretch.made):
                return False
            stretch = stretch.outer
        have_doubles = len(ids) < len(lists) or any(copies.has_a_double(pieces, self._scope) for pieces in lists)
        return not have_doubles and len(self._wanted) < MOST_PACKS

    def packed(self, pieces: list[object]) -> Rows | None:
        """None if this loop cannot pack them."""
        if found := next((whole for known, whole in self._packs if _are_same(known, pieces)), None):
            return found
        tracers = (x.columns[0] if isinstance(x, Rows) else x for x in pieces if isinstance(x, Tracer | Rows))
        if len(self._packs) >= MOST_PACKS or not {x.memory.home for x in tracers} <= set(self._scope.and_outer()):
            return None
        self._packs.append((pieces, None))
        raise Replan(self)


def packed(pieces: list[object]) -> Rows | None:
    """Numbers in one array, which was made before a loop. None if they are all younger."""
    return next(filter(None, (loop.packed(pieces) for loop in _open())), None)


def row_of(whole: Rows, lists: Lists, index: int | Tracer) -> list[object]:
    """A copy of one of the lists, whose numbers are all in `whole`."""
    row = _row(_matrix(whole, len(lists)), rows.position_of(list(lists), index), whole.row_type)
    return copies.picked([row], lists)


def carried_row(items: list[object], index: int | Tracer) -> list[object] | None:
    """None unless these are the rows of a table that a loop carries."""
    table = next((table for loop in _open() for table in loop.carried if _are_same(table.lists, items)), None)
    if table is None:
        return None
    return copies.picked([table.live(Tracer(rows.position_of(items, index)))], items)


def before_assigning(row: list[object], value: object) -> None:
    """To an item. If a traced index picks among this list and others, the outermost loop that can is to carry them."""
    lists = cast(Lists, copies.picked_among(row) if context().what else ())
    if not (lists and are_numbers([value]) and width(lists)):
        return
    able = [loop for loop in _open() if loop.may_carry(lists)]
    for loop in able:
        if loop.failure is None:
            loop.carry(lists, RowType.common([*pieces_of(lists), value]))
    if able:
        raise cast(Exception, able[-1].failure)
