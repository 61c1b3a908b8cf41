"""`Val`: an SSA value that knows its symbolic shape, and builds primitives with Python's operators."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NoReturn, TypeAlias, TypeVar

from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from .types import Array, DType, StaticShape, layout_of

if TYPE_CHECKING:
    from .builder import Builder

Extent: TypeAlias = "int | Val"
"""An integer, or an i64 scalar. The builder shares equal values, so extents known to be equal compare equal."""
Shape: TypeAlias = "tuple[Extent, ...]"
Operand: TypeAlias = "Val | float"
Axes: TypeAlias = "int | Sequence[int] | None"
OpT = TypeVar("OpT", bound=Operation)


def _binary(primitive: str, swap: bool = False) -> Callable[[Val, Operand], Val]:
    def method(self: Val, other: Operand) -> Val:
        if not isinstance(other, Val | int | float):
            return NotImplemented
        return getattr(tsr, primitive)(*((other, self) if swap else (self, other)))

    return method


class Val:
    """A value under construction.

    Operators broadcast only what the types show: a missing axis or a static 1. A `?` must equal its partner, which
    is checked at run time. A Python number takes the other operand's element type. `==` is identity.
    """

    __slots__ = ("_shape", "builder", "known", "ssa")
    __array_ufunc__ = None

    def __init__(self, builder: Builder, ssa: SSAValue, shape: Shape | None = None, known: Array | None = None) -> None:
        self.builder, self.ssa, self._shape = builder, ssa, shape
        self.known = known
        """The value, if it is a constant."""

    @property
    def type(self) -> Attribute:
        return self.ssa.type

    @property
    def static_shape(self) -> StaticShape:
        return layout_of(self.ssa.type)[0]

    @property
    def dtype(self) -> DType:
        return layout_of(self.ssa.type)[1]

    @property
    def ndim(self) -> int:
        return len(self.static_shape if self._shape is None else self._shape)

    @property
    def shape(self) -> Shape:
        if self._shape is not None:
            return self._shape
        # Not remembered: a `dim` built here is out of scope once the current block ends.
        return tuple(self.builder.dim(self, axis) if n is None else n for axis, n in enumerate(self.static_shape))

    @property
    def size(self) -> Extent:
        return math.prod(self.shape)  # pyright: ignore

    def made_by(self, cls: type[OpT]) -> tuple[OpT, list[Val]] | None:
        """The defining operation and its operands, if it is a `cls`."""
        if isinstance(self.ssa, OpResult) and isinstance(op := self.ssa.op, cls):
            return op, [self.builder.wrap(operand) for operand in op.operands]
        return None

    __add__, __radd__ = _binary("add"), _binary("add", swap=True)
    __sub__, __rsub__ = _binary("sub"), _binary("sub", swap=True)
    __mul__, __rmul__ = _binary("mul"), _binary("mul", swap=True)
    __truediv__, __rtruediv__ = _binary("div"), _binary("div", swap=True)
    __floordiv__, __rfloordiv__ = _binary("floor_div"), _binary("floor_div", swap=True)
    __mod__, __rmod__ = _binary("mod"), _binary("mod", swap=True)
    __and__, __rand__ = _binary("and_"), _binary("and_", swap=True)
    __or__, __ror__ = _binary("or_"), _binary("or_", swap=True)
    __xor__, __rxor__ = _binary("xor"), _binary("xor", swap=True)
    __lt__, __gt__ = _binary("lt"), _binary("lt", swap=True)
    __le__, __ge__ = _binary("le"), _binary("le", swap=True)

    def __neg__(self) -> Val:
        return tsr.neg(self)

    def __invert__(self) -> Val:
        return self ^ tsr.all_ones(self.dtype)

    def __bool__(self) -> NoReturn:
        raise TypeError("a Val has no truth value while the program is being built")

    def astype(self, dtype: DType) -> Val:
        return self if dtype is self.dtype else tsr.CastOp.of(dtype=dtype)(self)

    def sum(self, axes: Axes = None, keepdims: bool = False) -> Val:
        return tsr.reduce(tsr.SumOp, self, axes, keepdims)

    def max(self, axes: Axes = None, keepdims: bool = False) -> Val:
        return tsr.reduce(tsr.MaxOp, self, axes, keepdims)

    def min(self, axes: Axes = None, keepdims: bool = False) -> Val:
        return tsr.reduce(tsr.MinOp, self, axes, keepdims)

    def mean(self, axes: Axes = None, keepdims: bool = False) -> Val:
        count = math.prod(self.shape[axis] for axis in tsr.normalize_axes(axes, self.ndim))  # pyright: ignore
        return self.sum(axes, keepdims) / self.builder.scalar(count, self.dtype)

    def __repr__(self) -> str:
        return f"Val({self.type})"


from .. import tensor as tsr  # noqa: E402 - the primitives are written in terms of Val
