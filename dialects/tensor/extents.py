"""Constants, extents and the checks on them. The helpers take plain integers and `Val`s alike."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr
from xdsl.ir import Attribute
from xdsl.irdl import traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import Pure

from ..core.access import FREE, AnyShape, Measured
from ..core.elements import is_integer
from ..core.errors import KINDS, BadType, BadValue, Error, kind_of
from ..core.operators import Cotangents, Op, Primitive
from ..core.settings import Int, Text
from ..core.types import BOOL, I64, Array, DType, spell, tensor_type
from ..core.value import Axes, Extent, Val
from ..syntax.operations import from_dense, spell_dense, to_dense

MOST_REPORTED_VALUES = 64


class ConstantOp(Op):
    """`graph.constant dense<...> : type`."""

    name = "graph.constant"
    traits = traits_def(Pure())

    def __init__(self, value: ArrayLike | DenseIntOrFPElementsAttr, dtype: DTypeLike | None = None) -> None:
        literal = value if isinstance(value, DenseIntOrFPElementsAttr) else to_dense(np.asarray(value, dtype))
        super().__init__(attributes={"value": literal})

    def infer_results(self) -> Sequence[Attribute]:
        return [self.literal.type]

    @classmethod
    def holding(cls, array: Array) -> Self:
        literal = to_dense(array)
        return cls.create(result_types=[literal.type], attributes={"value": literal})

    @property
    def literal(self) -> DenseIntOrFPElementsAttr:
        literal = self.attributes.get("value")
        if not isinstance(literal, DenseIntOrFPElementsAttr):
            raise BadType("expected a dense literal")
        return literal

    @cached_property
    def array(self) -> Array:
        return from_dense(self.literal)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        start, literal = parser.pos, parser.parse_attribute()
        if not isinstance(literal, DenseIntOrFPElementsAttr):
            parser.raise_error("expected a literal such as dense<1.0> : tensor<f32>", start)
        return cls.create(result_types=[literal.type], attributes={"value": literal})

    def print(self, printer: Printer) -> None:
        printer.print_string(f" {spell_dense(self.literal)}")

    def check(self) -> None:
        if self.operands or self.result_types != (tensor_type(self.array.shape, self.array.dtype),):
            raise BadType(f"expected no operands and one result of type {self.literal.type}")


class DimOp(Primitive):
    """The extent of one axis."""

    name, cost = "tsr.dim", FREE
    axis = Int()

    def infer(self, x: Val) -> DType:
        normalize_axis(self.axis, x.ndim)
        return I64

    def shapes(self, x: Measured) -> list[AnyShape]:
        return [()]

    def fold(self, x: Val) -> Val:
        return x.builder.scalar(x.shape[self.axis])

    def evaluate(self, x: Array) -> Array:
        return np.asarray(x.shape[self.axis])

    def vjp(self, g: Val, y: Val, x: Val) -> Cotangents:
        return None


class CheckOp(Op):
    """Raises an error unless its first operand is true. The other operands fill the `{}`s of the message."""

    name = "tsr.check"
    message = Text()
    error = Text("value", KINDS)

    def check(self) -> None:
        count = self.message.count("{}")
        expected = (tensor_type((), BOOL), *[tensor_type((), I64)] * count)
        if self.operand_types != expected or self.results or count > MOST_REPORTED_VALUES:
            raise BadType(f"expected the operands {spell(expected)} and no result")


def fill_in(message: str, values: Sequence[object]) -> str:
    return "".join(text + str(value) for text, value in zip(message.split("{}"), [*values, ""]))


def require(holds: Val | bool, message: str, *values: object, error: type[Error] = BadValue) -> None:
    """Raises now if the condition is known to fail, and at run time if it turns out to.

    Extents and shapes among `values` fill the message's `{}`s with what they are then.
    """
    if isinstance(holds, Val) and holds.known is not None:
        holds = bool(holds.known)
    if not isinstance(holds, Val) and holds:
        return
    unknown: list[Val] = []

    def show(value: object) -> str:
        if isinstance(value, tuple | list):
            return f"[{', '.join(map(show, value))}]"
        if not isinstance(value, Val) or value.known is not None:
            return str(value.known if isinstance(value, Val) else value)
        if not isinstance(holds, Val) or len(unknown) == MOST_REPORTED_VALUES:
            return "?"
        unknown.append(value.astype(I64))
        return "{}"

    text = fill_in(message, [show(value) for value in values])
    if not isinstance(holds, Val):
        raise error(text)
    check_later(holds, text, unknown, error)


def check_later(holds: Val, message: str, values: Sequence[Val], error: type[Error]) -> None:
    def build() -> object:
        attributes = CheckOp.encode_settings(message=message, error=kind_of(error))
        return holds.builder.insert(CheckOp.create(operands=[v.ssa for v in (holds, *values)], attributes=attributes))

    holds.builder.shared((CheckOp, holds), build)


def extent(n: Extent) -> Extent:
    """An integer if the value is known, or else an i64 scalar."""
    if not isinstance(n, Val):
        return int(n)
    if n.ndim or not is_integer(n.dtype):
        raise BadType(f"an extent or index must be an integer scalar, not {n.type}")
    return int(n.known) if n.known is not None else n if n.dtype == I64 else n.astype(I64)


def normalize_axis(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise BadValue(f"axis {axis} is out of range for rank {rank}")
    return axis % rank


def normalize_axes(axes: Axes, rank: int) -> tuple[int, ...]:
    """Sorted and not negative; None means all."""
    listed = range(rank) if axes is None else [axes] if isinstance(axes, int) else axes
    found = sorted(normalize_axis(axis, rank) for axis in listed)
    if len(set(found)) != len(found):
        raise BadValue(f"the axes {list(listed)} repeat")
    return tuple(found)
