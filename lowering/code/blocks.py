"""Places operations in blocks, sharing constants and pure operations."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from xdsl.dialects import arith, func
from xdsl.dialects import vector as vector_dialect
from xdsl.dialects.builtin import FloatAttr, IntegerAttr, LocationAttr, UnknownLoc
from xdsl.ir import Attribute, Block, Operation, Region
from xdsl.irdl import IRDLOperation

from ...dialects.core.elements import is_floating, is_unsigned
from ...dialects.core.settings import encode
from ...dialects.core.types import BOOL, F64, I64, DType
from ...dialects.core.xdsl_internals import append_new
from .kinds import INDEX, WORD, RegType, scalar, vector
from .reg import Reg, RegLike

if TYPE_CHECKING:
    from .control import Code
    from .unit import Unit

Attributes = Mapping[str, Attribute]
NONE: Attributes = {}


@lru_cache(maxsize=4096)
def settings(**values: Hashable) -> Attributes:
    return {name: encode(value) for name, value in values.items()}


@cache
def _default_properties(cls: type[Operation]) -> Attributes | None:
    """None for our own operations, which have attributes instead."""
    if not issubclass(cls, IRDLOperation):
        return None
    properties = cls.get_irdl_definition().properties
    return {name: it.default_value for name, it in properties.items() if it.default_value is not None}


def _held_as(value: Any, dtype: DType) -> float:
    """The Python number that this type holds for `value`: floats round and integers wrap."""
    if is_floating(dtype):
        with np.errstate(over="ignore"):
            return float(dtype.type(value))
    if dtype == BOOL:
        return bool(value)
    if value != int(value):
        raise TypeError(f"{value} is not an {dtype}")
    count = 1 << 8 * dtype.itemsize
    least = 0 if is_unsigned(dtype) else -count // 2
    return (int(value) - least) % count + least


@lru_cache(maxsize=16384)
def _literal(spelling: str, value: float, kind: RegType) -> Attributes:
    """`spelling` keeps 0.0 and -0.0 apart in the cache."""
    type = cast(Any, kind.type)
    return {"value": FloatAttr(value, type) if is_floating(kind.dtype) else IntegerAttr(int(value), type)}


class Blocks:
    def __init__(self, unit: Unit, function: func.FuncOp, location: LocationAttr | None) -> None:
        self.unit, self.target, self.function = unit, unit.target, function
        self.location: LocationAttr = location or UnknownLoc()
        self._entry = self._block = function.body.block
        self._constants: dict[Hashable, Reg] = {}
        self._shared: dict[Hashable, Reg] = {}

    def _add(
        self,
        cls: type[Operation],
        operands: Sequence[Reg] = (),
        kinds: Sequence[RegType] = (),
        attributes: Attributes = NONE,
        regions: Sequence[Block] = (),
    ) -> list[Reg]:
        code = cast("Code", self)
        for operand in operands:
            assert operand.code is code, f"{operand} belongs to another function"
        op = append_new(self._block, cls, [operand.value for operand in operands], [kind.type for kind in kinds])
        defaults = _default_properties(cls)
        op.properties, op.attributes = ({}, {**attributes}) if defaults is None else ({**defaults, **attributes}, {})
        op.location = self.location
        for body in regions:
            op.add_region(Region(body))
        return [Reg(code, result, kind) for result, kind in zip(op.results, kinds)]

    def _pure(
        self,
        cls: type[Operation],
        operands: tuple[Reg, ...],
        kind: RegType,
        attributes: Attributes = NONE,
        detail: Hashable = None,
    ) -> Reg:
        """The result of an equal operation in scope, or of a new one. `detail` stands for the attributes."""
        key = cls, operands, kind, detail
        found = self._shared.get(key)
        if found is None:
            found = self._shared[key] = self._add(cls, operands, (kind,), attributes)[0]
        return found

    def _arguments(self, block: Block, kinds: Sequence[RegType]) -> list[Reg]:
        return [Reg(cast("Code", self), argument, kind) for argument, kind in zip(block.args, kinds)]

    @contextmanager
    def _inside(self, block: Block) -> Iterator[None]:
        outer, visible = self._block, len(self._shared)
        self._block = block
        try:
            yield
        finally:
            self._block = outer
            while len(self._shared) > visible:
                self._shared.popitem()

    def _constant(
        self, key: Hashable, cls: type[Operation], operands: Sequence[Reg], kind: RegType, attributes: Attributes = NONE
    ) -> Reg:
        """Constants go to the function's own block. What is open inside it is appended only once complete."""
        block, self._block = self._block, self._entry
        self._constants[key] = result = self._add(cls, operands, (kind,), attributes)[0]
        self._block = block
        return result

    def _const(self, value: Any, kind: RegType) -> Reg:
        given = (value if type(value) is int else repr(value)), kind
        found = self._constants.get(given)
        if found is None:
            assert not kind.is_buffer, f"expected a buffer, found {value}"
            value = _held_as(value, kind.dtype)
            found = self._constants.get(key := (repr(value), kind))
            if found is None and kind.lanes:
                element = self._word(self._const(value, scalar(kind.dtype)))
                found = self._constant(key, vector_dialect.BroadcastOp, (element,), kind)
            elif found is None:
                found = self._constant(key, arith.ConstantOp, (), kind, _literal(repr(value), value, kind))
            self._constants[given], found.known = found, value
        return found

    def _word(self, x: Reg) -> Reg:
        if x.kind is not INDEX:
            return x
        return self._pure(arith.IndexCastOp, (x,), WORD) if x.known is None else self._const(x.known, WORD)

    def _unword(self, x: Reg) -> Reg:
        return self._pure(arith.IndexCastOp, (x,), INDEX) if x.kind is WORD else x

    def const(self, value: float, dtype: DType, lanes: int = 0) -> Reg:
        return self._const(value, vector(dtype, lanes))

    def later(self) -> tuple[Reg, Callable[[int], None]]:
        """An integer constant, and the function by which to say what it is once that is known."""
        (reg,) = self._add(arith.ConstantOp, (), (INDEX,), _literal("0", 0, INDEX))
        return reg, lambda value: cast(Operation, reg.value.owner).properties.update(
            _literal(repr(value), value, INDEX)
        )

    def reg(self, x: RegLike) -> Reg:
        """A Python int becomes an I64, and a float an F64."""
        if isinstance(x, Reg):
            return x
        if isinstance(x, np.generic):
            return self.const(x.item(), x.dtype)
        return self.const(x, BOOL if isinstance(x, bool) else I64 if isinstance(x, int) else F64)

    def as_kind(self, x: RegLike, kind: RegType) -> Reg:
        """Makes a constant of a Python number and a vector of a scalar, but converts nothing."""
        if not isinstance(x, Reg):
            return self._const(x, kind)
        if x.kind is kind:
            return x
        if not kind.lanes or x.kind is not scalar(kind.dtype):
            raise TypeError(f"expected {kind}, found {x.kind}")
        if x.known is not None:
            return self._const(x.known, kind)
        return self._pure(vector_dialect.BroadcastOp, (self._word(x),), kind)

    def splat(self, x: RegLike, lanes: int) -> Reg:
        """`x` itself if it has these lanes already."""
        x = self.reg(x)
        return self.as_kind(x, vector(x.dtype, lanes))

    def alike(self, *numbers: RegLike) -> list[Reg]:
        """The numbers as values of one kind."""
        kind = None
        for x in numbers:
            if isinstance(x, Reg) and (kind is None or x.kind.lanes):
                kind = x.kind
        if kind is None:
            kind = self.reg(next((x for x in numbers if isinstance(x, float)), numbers[0])).kind
        return [self.as_kind(x, kind) for x in numbers]
