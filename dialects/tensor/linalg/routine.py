"""What the routines of linear algebra share: batches, and complex numbers as pairs."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from ... import tensor as tsr
from ...core.access import AnyShape, Measured
from ...core.elements import I64, element_of, is_complex
from ...core.errors import BadMatrix
from ...core.lanes import Batch, Lanes
from ...core.operators import Routine, several
from ...core.settings import Ints, Text
from ...core.types import Array, DType
from ...core.value import Extent, Val
from .matrices import matrices


class Holds(Enum):
    """The elements of a result."""

    SAME = "As the operands."
    REAL = "Their real type."
    COMPLEX = "Their complex type."
    INTEGER = "i64."

    def dtype(self, given: DType) -> DType:
        complex_type = tsr.complex_dtype(given)
        return {Holds.SAME: given, Holds.REAL: element_of(given).real, Holds.COMPLEX: complex_type}.get(self, I64)


class Part(NamedTuple):
    """One result, for one matrix of the batch."""

    holds: Holds
    shape: AnyShape


STATUS = Part(Holds.INTEGER, ())
"""0 on success. The operator that uses the routine raises the error."""


class MatrixRoutine(Routine):
    """Its operands are batches of matrices, all of one batch shape and element type. A subclass describes one."""

    is_scalar_code = True
    squares: ClassVar[int] = 0
    """How many of the first operands must be square."""
    pairs = Text("none", ("none", "results", "all"))
    """Which complex tensors are real ones with a last axis of 2, as all are once nothing is left to differentiate."""
    unused = Ints(())
    """The results that need not be computed."""

    def has_plain_form(self) -> bool:
        return self.pairs == "none" and super().has_plain_form()

    def parts(self, *args: Any, **_: Any) -> Sequence[Part]:
        """`parts(*shapes)`: the results for matrices of these shapes."""
        raise NotImplementedError

    def require_fit(self, *args: Any, **_: Any) -> None:
        """`require_fit(*shapes)`: checks the matrices' shapes."""
        for shape in args[: self.squares]:
            tsr.require(tsr.equal(*shape), "expected square matrices, found the shape {}", shape, error=BadMatrix)

    def compute(self, *args: Any, **_: Any) -> Array | tuple[Array | int, ...]:
        """`compute(*matrices)`: the results by SciPy, for matrices that are not empty."""
        raise NotImplementedError

    def having(self, **changes: object) -> Self:
        return self.of(**{name: getattr(self, name) for name in self.settings} | changes)

    def is_paired(self, holds: Holds) -> bool:
        return (holds is Holds.SAME and self.pairs == "all") or (holds is Holds.COMPLEX and self.pairs != "none")

    def split(self, *shapes: AnyShape) -> tuple[AnyShape, list[AnyShape]]:
        """From the operands' shapes to that of the batch and those of the matrices."""
        end = len(shapes[0]) - self.is_paired(Holds.SAME)
        return tuple(shapes[0][: end - 2]), [tuple(shape[end - 2 : end]) for shape in shapes]

    def infer(self, *given: Val) -> tuple[DType, ...]:
        dtype, pair = tsr.require_kind("fc", *map(matrices, given)), (2,) * self.is_paired(Holds.SAME)
        tsr.require(given[0].ndim >= 2 + len(pair), "expected matrices of pairs")
        batch, shapes = self.split(*(x.shape for x in given))
        for x, shape in zip(given, shapes):
            tsr.same_shape(x.shape, (*batch, *shape, *pair), "found the shape {} for {}")  # pyright: ignore
        tsr.require(all(len(shape) == 2 for shape in shapes), "the batches differ in rank")
        self.require_fit(*shapes)
        return tuple(dtype if self.is_paired(part.holds) else part.holds.dtype(dtype) for part in self.parts(*shapes))

    def shapes(self, *operands: Measured) -> list[AnyShape]:
        batch, shapes = self.split(*(x.shape for x in operands))
        return [(*batch, *part.shape, *(2,) * self.is_paired(part.holds)) for part in self.parts(*shapes)]

    def batch(self, size: Extent, *operands: Lanes) -> Batch:
        return operands[0].value.builder.apply(self, [x.stacked(size) for x in operands])

    def fold(self, *operands: Val) -> tuple[Val, ...] | None:
        builder, dtype = operands[0].builder, operands[0].dtype
        holds = [part.holds for part in self.parts(*self.split(*(x.shape for x in operands))[1])]
        if self.pairs != "none" or builder.keeps_rules or not (is_complex(dtype) or Holds.COMPLEX in holds):
            return None
        op = self.having(pairs="all" if is_complex(dtype) else "results")
        results = builder.apply(op, [tsr.interleaved(x) if is_complex(dtype) else x for x in operands])
        return tuple(tsr.deinterleaved(y) if op.is_paired(it) else y for y, it in zip(results, holds))

    def note_unused(self) -> None:
        self.unused = tuple(i for i, result in enumerate(self.results) if result.first_use is None)

    def whole(self, results: Sequence[Val], *operands: Val) -> Sequence[Val]:
        """For a rule: all the results, also those that were left out."""
        return operands[0].builder.apply(self.having(unused=()), operands) if self.unused else results

    def evaluate(self, *arrays: Array) -> tuple[Array, ...]:
        batch, shapes = self.split(*(x.shape for x in arrays))
        if self.is_paired(Holds.SAME):
            arrays = tuple(np.ascontiguousarray(x).view(tsr.complex_dtype(x.dtype))[..., 0] for x in arrays)
        parts, dtype = self.parts(*shapes), arrays[0].dtype
        results = [np.zeros((*batch, *part.shape), part.holds.dtype(dtype)) for part in parts]  # pyright: ignore
        for index in np.ndindex(batch):  # pyright: ignore
            found = _of_nothing(parts) if 0 in sum(shapes, ()) else several(self.compute(*(x[index] for x in arrays)))
            for result, value in zip(results, found, strict=True):
                result[index] = value
        return tuple(
            np.stack([np.real(y), np.imag(y)], -1) if self.is_paired(p.holds) else y for y, p in zip(results, parts)
        )


def _of_nothing(parts: Sequence[Part]) -> list[Any]:
    """What is not empty among the results of an empty matrix is an identity."""
    return [(np.eye if len(shape) == 2 else np.arange)(*shape) if shape else 0 for _, shape in parts]  # pyright: ignore


def lapack(name: str, *operands: Array, **options: object) -> Any:
    """Calls SciPy's wrapper of a subroutine, named without its type's letter."""
    from scipy.linalg import get_lapack_funcs

    return get_lapack_funcs(name, operands)(*operands, **options)  # pyright: ignore[reportCallIssue]
