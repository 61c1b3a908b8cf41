"""Matrices in memory, and the loop over a batch of them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from ....dialects.core.elements import is_floating
from ....dialects.tensor.affine import is_, plus, times
from ....dialects.tensor.linalg.routine import Holds, MatrixRoutine
from ...code import Code, Reg, RegLike
from ...code.control import Fragment
from ...kernels.nest import Number, Strided
from ...kernels.tasks import Grid, in_parallel, share, task_count

Place = tuple[Number, Number] | Number


@dataclass(frozen=True)
class Matrix:
    """A vector is one column, and a scalar one element. Indexing gives the real part."""

    code: Code
    data: Reg
    rows: Number
    columns: Number
    strides: tuple[Number, Number]
    to_imaginary: Number | None = None
    """How far the imaginary part lies from the real one, if there is one."""

    def _offset(self, place: Place) -> Number:
        i, j = place if isinstance(place, tuple) else (place, 0)
        return plus(times(i, self.strides[0]), times(j, self.strides[1]))

    def __getitem__(self, place: Place) -> Reg:
        return self.code.load(self.data, self._offset(place))

    def __setitem__(self, place: Place, value: RegLike) -> None:
        self.code.store(value, self.data, self._offset(place))

    @property
    def T(self) -> Matrix:
        return replace(self, rows=self.columns, columns=self.rows, strides=self.strides[::-1])

    @property
    def parts(self) -> list[Matrix]:
        """The real one, and any imaginary one."""
        offsets = [0] if self.to_imaginary is None else [0, self.to_imaginary]
        return [replace(self, data=self.code.offset(self.data, it), to_imaginary=None) for it in offsets]

    def block(self, row: Number, column: Number, rows: Number, columns: Number) -> Matrix:
        return replace(self, data=self.code.offset(self.data, self._offset((row, column))), rows=rows, columns=columns)

    def each(self, visit: Fragment) -> None:
        """`visit(i, j)` in the order of memory."""
        width = 1 if self.to_imaginary is None else 2
        if is_(self.strides[0], width) and not is_(self.strides[1], width):
            return self.T.each(lambda j, i: visit(i, j))
        self.code.for_(0, self.rows, 1, lambda i: self.code.for_(0, self.columns, 1, partial(visit, i)))

    def fill(self, element: Callable[[Reg, Reg], RegLike]) -> None:
        self.each(lambda i, j: self.__setitem__((i, j), element(i, j)))

    def assign(self, source: Matrix, where: Callable[[Reg, Reg], Reg | bool] = lambda i, j: True) -> None:
        """Copies the leading part of `source`, with zeros for the elements that are not chosen."""

        def copy(i: Reg, j: Reg) -> None:
            for mine, theirs in zip(self.parts, source.parts):
                mine[i, j] = self.code.select(where(i, j), theirs[i, j], 0)

        self.each(copy)

    def is_finite(self) -> Reg:
        code = self.code

        def add(j: Reg, i: Reg, so_far: Reg) -> Reg:
            for part in self.parts:
                so_far &= (part[i, j] * 0).eq(0)
            return so_far

        def column(j: Reg, so_far: Reg) -> list[Reg]:
            return code.for_(0, self.rows, 1, partial(add, j), [so_far])

        return code.for_(0, self.columns, 1, column, [True])[0]


class Batch:
    """The operands and then the results of a routine."""

    def __init__(self, op: MatrixRoutine, code: Code, *tensors: Strided) -> None:
        self.code, self._tensors, self._operand_count = code, tensors, len(op.operands)
        batch, shapes = op.split(*(x.shape for x in tensors[: self._operand_count]))
        self._grid, self._rank = Grid(batch), len(batch)  # pyright: ignore[reportArgumentType]
        holds = [*[Holds.SAME] * self._operand_count, *(part.holds for part in op.parts(*shapes))]
        self._paired = [op.is_paired(it) for it in holds]
        self.operands = self.at(0)[: self._operand_count]
        """The first matrices, for their shapes and strides."""

    def at(self, number: Number) -> list[Matrix]:
        point, found = self._grid.point(number) if not is_(number, 0) else [], list[Matrix]()
        for x, paired in zip(self._tensors, self._paired):
            own = slice(self._rank, len(x.shape) - paired)
            (rows, columns, *_), strides = (*x.shape[own], 1, 1), (*x.strides[own], 0, 0)[:2]
            data = self.code.offset(x.data, sum(map(times, point, x.strides)))
            found.append(Matrix(self.code, data, rows, columns, strides, x.strides[-1] if paired else None))  # pyright: ignore
        return found

    def each(self, body: Fragment, cycles: Number | None = None) -> None:
        """`body(*matrices)` for each of the batch. Given the `cycles` that one takes, threads may share them."""
        code, size = self.code, self._grid.size
        tasks = 1 if cycles is None or is_(size, 1) else task_count(code, size * cycles, size)

        def run(task: Number) -> None:
            code.for_(*share(size, task, tasks), 1, lambda number: body(*self.at(number)))

        in_parallel(code, tasks, run)

    def each_with_elements(self, body: Fragment) -> None:
        """As `each`, but what is not empty among the results of an empty matrix becomes an identity."""
        code, is_empty = self.code, self.code.reg(False)
        for x in self.operands:
            is_empty |= code.reg(x.rows).eq(0) | code.reg(x.columns).eq(0)

        def trivial(*matrices: Matrix) -> None:
            for y in matrices[self._operand_count :]:
                y.each(partial(_set_identity, y))

        code.if_(is_empty, lambda: self.each(trivial), lambda: self.each(body))


def _set_identity(y: Matrix, i: Reg, j: Reg) -> None:
    for part in y.parts:
        part[i, j] = 0
    y[i, j] = y.code.cast(i.eq(j), y.data.dtype) if is_floating(y.data.dtype) else i
