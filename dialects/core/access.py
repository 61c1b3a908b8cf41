"""How a primitive reads its operands and writes its result. Fusion, the memory plan and the lowerings ask only this."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias, cast

from xdsl.ir import Block, Operation, OpResult, SSAValue

from .types import DType, layout_of

if TYPE_CHECKING:
    from ..tensor.affine import Affine
    from .operators import Primitive

AnyExtent: TypeAlias = Any
"""An `int` where it is known. Otherwise whatever has arithmetic and stands for it in the pass that asks."""
AnyShape: TypeAlias = tuple[AnyExtent, ...]
Address: TypeAlias = "Sequence[Affine | Expression]"
"""An index into a tensor. Its first positions may be data, as those of a gather are."""

FREE, SIMPLE, DIVISION, COSTLY = 0, 1, 12, 16
"""Costs, in about as many instructions for each element of the result."""


class Access(Enum):
    """The first four kinds can give any `element` on demand. The next four walk operands, and `store` them."""

    MAP = "Each element is a function of the operands' elements at the same index."
    MOVE = "Each element is one of the first operand, at an affine index; or it is its own index."
    GATHER = "Each element comes from a few of the first operand, which may lie anywhere."
    SPLICE = "Each element is the first operand's, but in one box, where the second has a say."
    REDUCE = "Combines the elements of the first operand."
    SURROUND = "The first operand, in a frame that the second fills."
    STACK = "All the operands, which have one shape, each in places of its own."
    UPDATE = "The first operand, with the second written into it. It works in place if nothing else needs it."
    PRODUCT = "A contraction, which reads its operands many times."
    OPAQUE = "A routine, whose code is its own."
    ALIAS = "The very memory of the first operand."
    NONE = "No kernel holds it."


def access_of(op: Operation | Block) -> Access:
    return getattr(op, "access", Access.NONE)


def reads_in_step(op: Operation, operand: int) -> bool:
    """Whether the operation reads this operand only at the very point that a kernel has reached."""
    access = access_of(op)
    if access in (Access.UPDATE, Access.SPLICE):
        return (operand > 0) == (access is Access.UPDATE)
    return access in (Access.MAP, Access.REDUCE, Access.SURROUND, Access.STACK)


def iterated(root: SSAValue) -> SSAValue:
    """The tensor over whose elements a kernel loops in order to produce `root`."""
    if (access := access_of(root.owner)) in (Access.REDUCE, Access.SURROUND, Access.STACK, Access.UPDATE):
        return cast(Operation, root.owner).operands[1 if access is Access.UPDATE else 0]
    return root


@dataclass(frozen=True, eq=False)
class Expression:
    """One element of a tensor. The leaves are those of the `Reader`."""

    dtype: DType

    @property
    def parts(self) -> Sequence[Expression]:
        return ()


@dataclass(frozen=True, eq=False)
class Apply(Expression):
    function: str
    arguments: tuple[Expression, ...]
    cost: float = SIMPLE

    @property
    def parts(self) -> Sequence[Expression]:
        return self.arguments


class Store(NamedTuple):
    """Where in the result the element of one point goes."""

    place: Address
    combine: str | None = None
    """The element-wise primitive by which it joins what is there already."""
    identity: float | None = None
    """Given for a reduction, whose result starts as this."""
    frame: Sequence[tuple[AnyShape, AnyShape]] = ()
    """The corner and the extents of each box that no point reaches, and that the second operand fills."""


class Bounded(NamedTuple):
    """The condition that a position lies in a range."""

    position: Affine
    span: range


class Factor(NamedTuple):
    """Which element of a tensor belongs to one point of a sum of products."""

    place: Sequence[Affine]
    padded: Sequence[int] = ()
    """The axes on which the index may lie outside the tensor. A read there gives zero, and a write is dropped."""


class Products(NamedTuple):
    """`result += left * right` at every point of some named loops. Those that the result does not use come last."""

    loops: dict[str, AnyExtent]
    left: Factor
    right: Factor
    result: Factor


class SumOfProducts:
    """A primitive that multiplies elements of its first two operands, and adds up the products."""

    def products(self, *args: Any, **_: Any) -> Products:
        """`products(*operands)`, which may be any `Measured`."""
        raise NotImplementedError


class Measured(Protocol):
    """A `Val` or an `Input`."""

    @property
    def shape(self) -> AnyShape: ...


class Reader:
    """What a pass knows of values in the IR. It puts its questions to a primitive through `Input`s."""

    def shape(self, value: SSAValue) -> AnyShape:
        raise NotImplementedError

    def number(self, value: SSAValue) -> AnyExtent:
        """The value of an integer scalar."""
        raise NotImplementedError

    def element(self, value: SSAValue, place: Address) -> Expression:
        raise NotImplementedError

    def within(
        self, bounds: Sequence[Bounded], inside: Callable[[], Expression], outside: Callable[[], Expression]
    ) -> Expression:
        """The first element where all the bounds hold, and elsewhere the second."""
        raise NotImplementedError

    def step(self, extent: AnyExtent) -> AnyExtent:
        """0 for an extent that turns out to be 1, and otherwise 1."""
        raise NotImplementedError

    def inputs(self, op: Operation) -> list[Input]:
        return [Input(self, operand) for operand in op.operands]

    def result_shape(self, value: SSAValue) -> AnyShape:
        """That of a primitive's result."""
        if None not in (static := layout_of(value.type)[0]):
            return static
        op = cast("Primitive", value.owner)
        found = op.shapes(*self.inputs(op))[cast(OpResult, value).index]
        return tuple(n if m is None else m for m, n in zip(static, found))


@dataclass(frozen=True)
class Input:
    """An operand, as a `Reader` sees it."""

    reader: Reader
    value: SSAValue

    @property
    def shape(self) -> AnyShape:
        return self.reader.shape(self.value)

    def __getitem__(self, place: Address) -> Expression:
        return self.reader.element(self.value, place)
