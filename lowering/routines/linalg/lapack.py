"""Calls of LAPACK on matrices, with the memory that they need."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum

from ....dialects.tensor.affine import is_, times
from ...code import F32, I32, I64, Reg
from ...code.borrowed import call_lapack
from ...kernels.contraction import Scratch
from ...kernels.nest import Number
from .matrices import Batch, Matrix


class Work(Enum):
    """Stands for a workspace and its length, which the subroutine is first asked for."""

    SAME, REAL, INTEGER = range(3)


Argument = Matrix | Work | Reg | int | str
"""A matrix stands for its address and its leading dimension, and is stored by columns."""
_COMPLEX_NAMES = {"syevd": "heevd", "syevr": "heevr", "orgqr": "ungqr"}


class Lapack:
    """For one element type. What it lends lasts for the whole batch, so ask for it before the loop."""

    def __init__(self, workspace: Scratch, batch: Batch) -> None:
        self.code, like = batch.code, batch.operands[0]
        self._workspace, self._real, self._width = workspace, like.data.dtype, len(like.parts)
        self.is_complex = self._width == 2

    def matrix(self, rows: Number, columns: Number = 1) -> Matrix:
        step = self._width * self.code.max(rows, 1)
        data = self._workspace(self._real, step * columns)
        return Matrix(self.code, data, rows, columns, (self._width, step), 1 if self.is_complex else None)

    def reals(self, count: Number) -> Matrix:
        return Matrix(self.code, self._workspace(self._real, count), count, 1, (1, 0))

    def integers(self, count: Number) -> Reg:
        return self._workspace(I32, count)

    def one(self) -> Reg:
        place = self.code.stack(self._real, 2)
        self.code.store(1, place, 0)
        self.code.store(0, place, 1)
        return place

    def takes(self, a: Matrix) -> bool:
        """Whether it can read the matrix where it is."""
        step, least = a.strides[1], times(a.rows, self._width)
        is_roomy = isinstance(step, int) and isinstance(least, int) and step >= least and not step % self._width
        is_paired = a.to_imaginary is None or is_(a.to_imaginary, 1)
        return is_(a.strides[0], self._width) and is_paired and (is_roomy or step is least)

    def run(self, name: str, *arguments: Argument) -> None:
        """For BLAS, whose subroutines have no status."""
        letter = ("cz" if self.is_complex else "sd")[self._real != F32]
        name = _COMPLEX_NAMES.get(name, name) if self.is_complex else name
        call_lapack(self.code, letter + name, *(it for x in arguments for it in self._spelled(x)))

    def call(self, name: str, *arguments: Argument) -> Reg:
        """Gives the status."""
        self.run(name, *arguments, status := self.code.stack(I32, 1))
        return self.code.cast(self.code.load(status, 0), I64)

    def prepare(self, name: str, *arguments: Argument) -> Callable[[], Reg]:
        """Finds room for each `Work`, and gives what builds the call."""
        code = self.code

        def having(room: dict[Work, tuple[Reg, Number]]) -> Reg:
            return self.call(name, *(it for x in arguments for it in (room[x] if isinstance(x, Work) else [x])))

        def lend(work: Work, answer: Reg) -> tuple[Reg, Number]:
            count = code.cast(code.load(answer, 0), I64)
            count += (count >> 20) + 1  # an f32 may have rounded it down
            return self._workspace(answer.dtype, count * (self._width if work is Work.SAME else 1)), count

        answers = {x: code.stack(I32 if x is Work.INTEGER else self._real, 2) for x in Work if x in arguments}
        for answer in answers.values():
            code.store(0, answer, 0)
        having({work: (answer, -1) for work, answer in answers.items()})
        room = {work: lend(work, answer) for work, answer in answers.items()}
        return lambda: having(room)

    def _spelled(self, argument: Argument) -> list[Reg | int | str]:
        assert not isinstance(argument, Work)
        if not isinstance(argument, Matrix):
            return [argument]
        return [argument.data, self.code.max(argument.strides[1] // self._width, self.code.max(argument.rows, 1))]
