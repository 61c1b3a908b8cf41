"""The table of meanings, and what a meaning is told about the operation that it translates."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias, TypeVar, cast

from xdsl.dialects.builtin import DYNAMIC_INDEX, DenseArrayBase, DenseIntOrFPElementsAttr, IntegerAttr, IntegerType
from xdsl.ir import Attribute, Block, Operation

from ...dialects import tensor as tsr
from ...dialects.core.builder import Builder
from ...dialects.core.errors import BadValue
from ...dialects.core.types import layout_of
from ...dialects.core.value import Extent, Val
from .elements import Holder, array_of, as_tensor_type

if TYPE_CHECKING:
    from .functions import Importer

Meaning: TypeAlias = Callable[..., "Val | Sequence[Val]"]
"""Takes a `Site` and the operands, and builds the results."""
MEANINGS: dict[str, Meaning] = {}
POINTWISE: set[str] = set()
"""The operations whose meaning on scalars also holds for whole tensors of them."""
MeaningT = TypeVar("MeaningT", bound=Meaning)
AttributeT = TypeVar("AttributeT", bound=Attribute)


def means(dialect: str, names: str | Iterable[str], pointwise: bool = False) -> Callable[[MeaningT], MeaningT]:
    def register(meaning: MeaningT) -> MeaningT:
        listed = [f"{dialect}.{name}" for name in (names.split() if isinstance(names, str) else names)]
        MEANINGS.update(dict.fromkeys(listed, meaning))
        POINTWISE.update(listed if pointwise else ())
        return meaning

    return register


@dataclass(frozen=True)
class Site:
    """An operation as its generic form shows it, whichever class holds it."""

    op: Operation
    importer: Importer

    @property
    def name(self) -> str:
        return self.op.name.partition(".")[2]

    @property
    def builder(self) -> Builder:
        return self.importer.builder

    @property
    def body(self) -> Block:
        return self.op.regions[0].block

    @property
    def operand(self) -> Holder:
        """Of the first."""
        return Holder.of(self.op.operand_types[0])

    @property
    def result(self) -> Holder:
        return Holder.of(self.op.result_types[0])

    def has(self, key: str) -> bool:
        return self.op.get_attr_or_prop(key) is not None

    def setting(self, key: str, kind: type[AttributeT] = Attribute) -> AttributeT:
        if not isinstance(found := self.op.get_attr_or_prop(key), kind):
            raise BadValue(f"expected the attribute '{key}'" if found is None else f"'{key}' cannot be {found}")
        return found

    def integer(self, key: str, default: int | None = None) -> int:
        return self.setting(key, IntegerAttr).value.data if default is None or self.has(key) else default

    def integers(self, key: str, default: Sequence[int] | None = None) -> list[int]:
        if default is not None and not self.has(key):
            return list(default)
        if isinstance(found := self.setting(key), DenseIntOrFPElementsAttr):
            return array_of(found).ravel().tolist()
        return list(cast("DenseArrayBase[IntegerType]", self.setting(key, DenseArrayBase)).get_values())

    def extents(self, key: str, operands: Iterator[Val]) -> list[Extent]:
        """A list of numbers, of which operands give those that are dynamic."""
        return [_given(operands) if n == DYNAMIC_INDEX else n for n in self.integers(key)]

    def shape(self, *dynamic: Val) -> list[Extent]:
        """That of the result, given what its type leaves open."""
        given, (shape, _) = iter(dynamic), layout_of(as_tensor_type(self.op.result_types[0]))
        return [_given(given) if n is None else n for n in shape]


def _given(operands: Iterator[Val]) -> Extent:
    if (operand := next(operands, None)) is None:
        raise BadValue("expected an operand for each dynamic number")
    return tsr.extent(operand)
