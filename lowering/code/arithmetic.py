"""The machine's arithmetic on scalars and vectors. Integer constants fold."""

from __future__ import annotations

import builtins
import operator
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, cast, overload

import numpy as np
from xdsl.dialects import arith, math
from xdsl.dialects import vector as vector_dialect
from xdsl.dialects.builtin import DYNAMIC_INDEX, BytesAttr, DenseArrayBase, DenseIntOrFPElementsAttr, i64
from xdsl.ir import Operation

from ...dialects import low
from ...dialects.core.elements import element_of, is_floating, is_unsigned
from ...dialects.core.types import BOOL, I64, DType
from .blocks import Attributes, Blocks, settings
from .kinds import INDEX, WORD, RegType, scalar, signless, vector
from .reg import Reg, RegLike


def _quotient(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1) if b else 0


class _Instructions(NamedTuple):
    on_integers: type[Operation] | None
    on_floats: type[Operation] | None = None
    fold: Callable[[int, int], int] | None = None
    identity: int | None = None
    """As the second operand, it leaves an integer as it is."""
    absorbing: int | None = None
    """As the second operand, it is the result."""
    commutes: bool = False


_BINARY = {
    "add": _Instructions(arith.AddiOp, arith.AddfOp, operator.add, 0, commutes=True),
    "sub": _Instructions(arith.SubiOp, arith.SubfOp, operator.sub, 0),
    "mul": _Instructions(arith.MuliOp, arith.MulfOp, operator.mul, 1, 0, commutes=True),
    "div": _Instructions(None, arith.DivfOp),
    "quotient": _Instructions(arith.DivSIOp, None, _quotient, 1),
    "quotient_unsigned": _Instructions(arith.DivUIOp, identity=1),
    "remainder": _Instructions(arith.RemSIOp, low.RemainderOp, lambda a, b: a - b * _quotient(a, b)),
    "and": _Instructions(arith.AndIOp, None, operator.and_, -1, 0, commutes=True),
    "or": _Instructions(arith.OrIOp, None, operator.or_, 0, -1, commutes=True),
    "xor": _Instructions(arith.XOrIOp, None, operator.xor, 0, commutes=True),
    "shl": _Instructions(arith.ShLIOp, None, lambda a, b: a << b % 64, 0),
    "shr": _Instructions(arith.ShRSIOp, None, lambda a, b: a >> b % 64, 0),
    "shr_unsigned": _Instructions(arith.ShRUIOp, identity=0),
    "min": _Instructions(arith.MinSIOp, None, min, commutes=True),
    "max": _Instructions(arith.MaxSIOp, None, max, commutes=True),
    "min_unsigned": _Instructions(arith.MinUIOp, None, lambda a, b: min(a % 2**64, b % 2**64), commutes=True),
    "max_unsigned": _Instructions(arith.MaxUIOp, commutes=True),
    "remainder_unsigned": _Instructions(arith.RemUIOp),
}

_COMPARISONS: dict[str, tuple[str, str, str, Callable[[Any, Any], bool]]] = {
    "eq": ("oeq", "eq", "eq", operator.eq),
    "ne": ("une", "ne", "ne", operator.ne),
    "lt": ("olt", "slt", "ult", operator.lt),
    "le": ("ole", "sle", "ule", operator.le),
    "below": ("", "ult", "ult", lambda a, b: a % 2**64 < b % 2**64),
}
"""The predicates for floats, for signed integers and for the others."""

_SCALAR_CONVERSIONS = {op.name.removeprefix("arith."): op for op in arith.Arith.operations}


@lru_cache(maxsize=4096)
def _positions(name: str, positions: tuple[int, ...]) -> Attributes:
    return {name: DenseArrayBase.from_list(i64, positions)}


class Arithmetic(Blocks):
    def binary(self, name: str, a: RegLike, b: RegLike) -> Reg:
        a, b = self.alike(a, b)
        rule, kind = _BINARY[name], a.kind
        if is_unsigned(kind.dtype):
            rule = _BINARY.get(f"{name}_unsigned", rule)
        is_float = is_floating(kind.dtype)
        cls = rule.on_floats if is_float else rule.on_integers
        if cls is None or kind.is_buffer:
            raise TypeError(f"there is no '{name}' of {kind}")
        if not is_float:
            if a.known is not None:
                if b.known is not None and rule.fold:
                    return self._const(rule.fold(a.known, b.known), kind)
                if rule.commutes:
                    a, b = b, a
            if b.known is not None:
                bits = -1 if b.known is True else b.known
                if bits == rule.identity:
                    return a
                if bits == rule.absorbing:
                    return b
        return self._pure(cls, (a, b), kind)

    def negate(self, x: Reg) -> Reg:
        return self._pure(arith.NegfOp, (x,), x.kind) if is_floating(x.dtype) else 0 - x

    def compare(self, name: str, a: RegLike, b: RegLike) -> Reg:
        a, b = self.alike(a, b)
        if a.is_buffer:
            a, b = (self._pure(low.AddressOp, (x,), INDEX) for x in (a, b))
        (on_floats, on_signed, on_others, fold), element = _COMPARISONS[name], element_of(a.dtype)
        is_float, kind = element.kind == "f", vector(BOOL, a.lanes)
        predicate = on_floats if is_float else on_signed if element.is_signed else on_others
        if a.known is not None and b.known is not None:
            return self._const(fold(a.known, b.known), kind)
        if a.lanes:
            return self._pure(low.CompareOp, (a, b), kind, settings(predicate=predicate), predicate)
        cls, numbering = (arith.CmpfOp, low.FLOAT_PREDICATES) if is_float else (arith.CmpiOp, low.INTEGER_PREDICATES)
        return self._pure(cls, (a, b), kind, settings(predicate=numbering.index(predicate)), predicate)

    def below(self, a: RegLike, b: RegLike) -> Reg:
        """Unsigned `<`, which for `b >= 0` is `0 <= a < b`."""
        return self.compare("below", a, b)

    def shift_right_unsigned(self, x: RegLike, count: RegLike) -> Reg:
        return self.binary("shr_unsigned", x, count)

    @overload
    def min(self, a: int, b: int) -> int: ...
    @overload
    def min(self, a: Reg, b: Reg | int) -> Reg: ...
    @overload
    def min(self, a: Reg | int, b: Reg) -> Reg: ...
    def min(self, a: Reg | int, b: Reg | int) -> Reg | int:
        return self.binary("min", a, b) if isinstance(a, Reg) or isinstance(b, Reg) else builtins.min(a, b)

    @overload
    def max(self, a: int, b: int) -> int: ...
    @overload
    def max(self, a: Reg, b: Reg | int) -> Reg: ...
    @overload
    def max(self, a: Reg | int, b: Reg) -> Reg: ...
    def max(self, a: Reg | int, b: Reg | int) -> Reg | int:
        return self.binary("max", a, b) if isinstance(a, Reg) or isinstance(b, Reg) else builtins.max(a, b)

    def select(self, condition: Reg | bool, a: RegLike, b: RegLike) -> Reg:
        condition = self.reg(condition)
        a, b = self.alike(a, b)
        if condition.dtype != BOOL:
            raise TypeError(f"expected a condition, found {condition.kind}")
        if condition.lanes:
            a, b = self.splat(a, condition.lanes), self.splat(b, condition.lanes)
        if a is b or condition.known is not None:
            return a if condition.known else b
        return self._pure(low.SelectOp if condition.lanes else arith.SelectOp, (condition, a, b), a.kind)

    def fma(self, a: RegLike, b: RegLike, c: RegLike) -> Reg:
        """`a * b + c`, rounded once if the machine can."""
        a, b, c = self.alike(a, b, c)
        if not is_floating(a.dtype) or not self.target.has_fma:
            return a * b + c
        return self._pure(vector_dialect.FMAOp if a.lanes else math.FmaOp, (a, b, c), a.kind)

    def convert(self, how: str, x: Reg, dtype: DType) -> Reg:
        """The conversion that `arith` calls `how`, undefined where that is."""
        if x.lanes:
            return self._pure(low.ConvertOp, (x,), vector(dtype, x.lanes), settings(how=how), how)
        return self._unword(self._pure(_SCALAR_CONVERSIONS[how], (self._word(x),), self._stored(dtype)))

    def bitcast(self, x: Reg, dtype: DType) -> Reg:
        if x.dtype.itemsize != dtype.itemsize or BOOL in (x.dtype, dtype):
            raise TypeError(f"cannot view {x.kind} as {dtype}")
        if x.dtype == dtype:
            return x
        if signless(x.dtype) != signless(dtype):
            return self.convert("bitcast", x, dtype)
        x = self._word(x)
        return self._unword(Reg(x.code, x.value, vector(dtype, x.lanes) if x.lanes else self._stored(dtype)))

    @staticmethod
    def _stored(dtype: DType) -> RegType:
        return WORD if dtype == I64 else scalar(dtype)

    def integers(self, values: Iterable[int], dtype: DType = I64) -> Reg:
        """A constant vector of integers or booleans."""
        array = np.array(list(values), dtype)
        kind, data = vector(dtype, len(array)), array.tobytes()
        if (array == array[0]).all():
            return self._const(array[0].item(), kind)
        if (data, kind) not in self._constants:
            literal = DenseIntOrFPElementsAttr(cast(Any, kind.type), BytesAttr(data))
            self._constant((data, kind), arith.ConstantOp, (), kind, {"value": literal})
        return self._constants[data, kind]

    def iota(self, lanes: int, dtype: DType = I64) -> Reg:
        return self.integers(range(lanes), dtype)

    def first_lanes(self, count: Reg | int, lanes: int) -> Reg:
        """The mask of the lanes before `count`, which may be any integer."""
        count = self.as_kind(count, INDEX)
        if count.known is not None:
            return self.integers((lane < count.known for lane in range(lanes)), BOOL)
        return self._pure(vector_dialect.CreateMaskOp, (count,), vector(BOOL, lanes))

    def shuffle(self, a: Reg, b: RegLike, positions: Sequence[int]) -> Reg:
        """Picks from the lanes of `a` followed by those of `b`."""
        positions, kind = tuple(map(int, positions)), vector(a.dtype, len(positions))
        operands = a, self.as_kind(b, a.kind)
        return self._pure(vector_dialect.ShuffleOp, operands, kind, _positions("mask", positions), positions)

    def extract(self, x: Reg, lane: Reg | int) -> Reg:
        if x.known is not None:
            return self.const(x.known, x.dtype)
        dynamic, position, detail = self._lane(lane)
        return self._unword(
            self._pure(vector_dialect.ExtractOp, (x, *dynamic), self._stored(x.dtype), position, detail)
        )

    def insert(self, x: Reg, lane: Reg | int, element: RegLike) -> Reg:
        dynamic, position, detail = self._lane(lane)
        element = self._word(self.as_kind(element, scalar(x.dtype)))
        return self._pure(vector_dialect.InsertOp, (element, x, *dynamic), x.kind, position, detail)

    def _lane(self, lane: Reg | int) -> tuple[tuple[Reg, ...], Attributes, int]:
        known = lane.known if isinstance(lane, Reg) else int(lane)
        static = DYNAMIC_INDEX if known is None else known
        return (self.as_kind(lane, INDEX),) if known is None else (), _positions("static_position", (static,)), static
