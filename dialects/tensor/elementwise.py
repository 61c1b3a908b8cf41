"""Element-wise primitives. Their operands have one shape, except that any may be a scalar."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np

from .. import tensor as tsr
from ..core.access import COSTLY, DIVISION, SIMPLE, Access, Address, AnyShape, Apply, Input, Measured
from ..core.elements import U64, element_of, has_tangent, is_complex, is_floating, is_integer, is_unsigned, number_kind
from ..core.errors import BadType
from ..core.lanes import Batch, Lanes
from ..core.operators import Cotangents, Primitive
from ..core.settings import ElementType
from ..core.types import BOOL, ELEMENT_TYPES, I32, I64, Array, DType, element_type, layout_of
from ..core.value import Extent, Operand, Shape, Val
from .extents import extent, require

KIND_NAMES = {"f": "floats", "c": "complex numbers", "i": "integers", "b": "booleans"}


def require_kind(kinds: str, *operands: Val) -> DType:
    """The one element type of the operands, which must be of one of `kinds`, as `Element` spells them."""
    dtype = operands[0].dtype
    for other in operands[1:]:
        if other.dtype != dtype:
            raise BadType(f"element types differ: {ELEMENT_TYPES[dtype]} and {ELEMENT_TYPES[other.dtype]}")
    if number_kind(dtype) not in kinds:
        expected = " or ".join(KIND_NAMES[kind] for kind in kinds.replace("fc", "f"))
        raise BadType(f"expected {expected}, found {ELEMENT_TYPES[dtype]}")
    return dtype


def equal(a: Extent, b: Extent) -> Val | bool:
    return a == b or ((isinstance(a, Val) or isinstance(b, Val)) and eq(a, b))


def choose(condition: Val | bool, a: Extent, b: Extent) -> Extent:
    """`a if condition else b`, for extents."""
    if not isinstance(condition, Val):
        return a if condition else b
    return extent(select(condition, condition.builder.scalar(a), b))


def larger(a: Extent, b: Extent) -> Extent:
    return max(a, b) if isinstance(a, int) and isinstance(b, int) else extent(maximum(a, b))


def smaller(a: Extent, b: Extent) -> Extent:
    return min(a, b) if isinstance(a, int) and isinstance(b, int) else extent(minimum(a, b))


def same_shape(a: Sequence[Extent], b: Sequence[Extent], message: str = "shapes {} and {} differ") -> Shape:
    """Requires two shapes to be equal, and gives the better known of each pair of extents."""
    require(len(a) == len(b), message, a, b)
    for m, n in zip(a, b):
        require(equal(m, n), message, a, b)
    return best_known(a, b)


def best_known(*shapes: Sequence[Extent]) -> AnyShape:
    """One for shapes that are equal: each extent is an integer if any of them has one there."""
    if len(shapes) == 1:
        return tuple(shapes[0])
    return tuple(next((n for n in extents if isinstance(n, int)), extents[0]) for extents in zip(*shapes))


class Elementwise(Primitive):
    access, cost = Access.MAP, SIMPLE
    kinds: ClassVar[str] = "f"
    pointwise = computes = True
    function: ClassVar[Callable[..., Any]]

    def require_one_shape(self, *operands: Val) -> None:
        shape: Shape = ()
        for x in operands:
            if x.ndim and x.shape != shape:
                shape = same_shape(shape, x.shape) if shape else x.shape

    def shapes(self, *operands: Measured) -> list[AnyShape]:
        return [best_known(*{shape: None for x in operands if (shape := x.shape)})]

    def element(self, index: Address, *operands: Input) -> Apply:
        return Apply(
            layout_of(self.results[0].type)[1], self.short_name(), tuple(x[index] for x in operands), self.cost
        )

    def batch(self, size: Extent, *operands: Lanes) -> Batch:
        shape = (size, *max((x.shape for x in operands), key=len))
        aligned = (x.aligned(len(shape) - 1) for x in operands)
        return self(*(tsr.broadcast(x, shape) if x.ndim else x for x in aligned))

    def fold(self, *operands: Val) -> Val | None:
        """Works on the scalar behind an operand that only repeats it."""
        if (simpler := self.simplify(*operands)) is None:
            compact = [scalar if (scalar := tsr.repeated_scalar(x)) is not None else x for x in operands]
            simpler = self(*compact) if compact != list(operands) else None
        if simpler is None or simpler.ndim:
            return simpler
        return tsr.broadcast(simpler, *self.shapes(*operands))

    def simplify(self, *args: Any, **_: Any) -> Val | None:
        """`simplify(*operands)`: an algebraic identity that holds for NaN and infinities too."""
        return None

    def evaluate(self, *arrays: Array) -> Array:
        return type(self).function(*arrays)

    @classmethod
    def build(cls, *operands: Operand) -> Val:
        """Python numbers become constants, and missing axes and static 1s are broadcast."""
        like = next(x for x in operands if isinstance(x, Val))
        return cls.of()(*tsr.align(*(_as_value(x, like) for x in operands)))


def _as_value(x: Operand, like: Val) -> Val:
    if isinstance(x, Val):
        return x
    if isinstance(x, float) and not has_tangent(like.dtype):
        raise BadType(f"expected floats, found {ELEMENT_TYPES[like.dtype]}")
    return like.builder.constant(x, like.dtype)


def is_filled_with(x: Val, number: float) -> bool:
    scalar = tsr.repeated_scalar(x)
    return scalar is not None and scalar.known is not None and bool(scalar.known == number)


def _without_identity(a: Val, b: Val, identity: float) -> Val | None:
    return a if is_filled_with(b, identity) else b if is_filled_with(a, identity) else None


class Unary(Elementwise):
    def infer(self, x: Val) -> DType:
        return require_kind(self.kinds, x)


class Binary(Elementwise):
    def infer(self, a: Val, b: Val) -> DType:
        self.require_one_shape(a, b)
        return require_kind(self.kinds, a, b)


class Flat(Elementwise):
    """A function whose slope is zero wherever it has one."""

    def vjp(self, g: Val, y: Val, *operands: Val) -> Cotangents:
        return [None] * len(operands)


class NegOp(Unary):
    name, function, kinds = "tsr.neg", np.negative, "fci"
    linear = True

    def simplify(self, x: Val) -> Val | None:
        return inner[1][0] if (inner := x.made_by(NegOp)) else None

    def vjp(self, g: Val, y: Val, x: Val) -> Cotangents:
        return -g


class AbsOp(Unary):
    name, function, kinds = "tsr.abs", np.abs, "fi"

    def vjp(self, g: Val, y: Val, x: Val) -> Cotangents:
        return g * SignOp.build(x)


class SignOp(Unary, Flat):
    name, function, kinds = "tsr.sign", np.sign, "fi"


class FloorOp(Unary, Flat):
    name, function = "tsr.floor", np.floor


class CeilOp(Unary, Flat):
    name, function = "tsr.ceil", np.ceil


class TruncOp(Unary, Flat):
    name, function = "tsr.trunc", np.trunc


class RintOp(Unary, Flat):
    """Rounds to the nearest integer, and halves to the even one."""

    name, function, kinds = "tsr.rint", np.rint, "fc"


class AddOp(Binary):
    name, function, kinds = "tsr.add", np.add, "fci"
    linear = True

    def simplify(self, a: Val, b: Val) -> Val | None:
        for x, other in ((a, b), (b, a)):
            # A lone 0.0 stays, since it turns -0.0 into 0.0. A tensor of zeros is an accumulator.
            if is_filled_with(other, 0) and (other.ndim or is_integer(other.dtype)):
                return x
            if type(op := x.ssa.owner) is tsr.ErfOp and is_filled_with(other, 1):
                return tsr.ErfPlusOneOp.build(x.builder.wrap(op.operands[0]))
        return tsr.accumulate_into(a, b) if a.ndim and b.ndim else None

    def vjp(self, g: Val, y: Val, a: Val, b: Val) -> Cotangents:
        return g, g


class SubOp(Binary):
    name, function, kinds = "tsr.sub", np.subtract, "fci"
    linear = True

    def simplify(self, a: Val, b: Val) -> Val | None:
        return a if is_integer(a.dtype) and is_filled_with(b, 0) else None

    def vjp(self, g: Val, y: Val, a: Val, b: Val) -> Cotangents:
        return g, -g


class MulOp(Binary):
    name, function, kinds = "tsr.mul", np.multiply, "fci"

    def simplify(self, a: Val, b: Val) -> Val | None:
        return _without_identity(a, b, 1)

    def vjp(self, g: Val, y: Val, a: Val, b: Val) -> Cotangents:
        return g * b, g * a


class DivOp(Binary):
    name, function, kinds, cost = "tsr.div", np.divide, "fc", DIVISION

    def simplify(self, a: Val, b: Val) -> Val | None:
        return a if is_filled_with(b, 1) else None

    def vjp(self, g: Val, y: Val, a: Val, b: Val) -> Cotangents:
        return g / b, -(g / b) * y


class FloorDivOp(Binary, Flat):
    """Rounds down. As in NumPy, dividing by zero gives zero."""

    name, function, kinds, cost = "tsr.floor_div", np.floor_divide, "i", DIVISION

    def simplify(self, a: Val, b: Val) -> Val | None:
        return a if is_filled_with(b, 1) else None


class ModOp(Binary, Flat):
    """The remainder of `floor_div`, with the divisor's sign."""

    name, function, kinds, cost = "tsr.mod", np.mod, "i", DIVISION


class FmodOp(Binary):
    """The remainder with the dividend's sign."""

    name, function, cost = "tsr.fmod", np.fmod, COSTLY

    def vjp(self, g: Val, y: Val, a: Val, b: Val) -> Cotangents:
        return g, -g * RintOp.build((a - y) / b)


class CopysignOp(Binary):
    name, function = "tsr.copysign", np.copysign

    def vjp(self, g: Val, y: Val, a: Val, b: Val) -> Cotangents:
        return g * SignOp.build(a) * CopysignOp.build(1.0, b), None


class Extremum(Binary):
    """NaN wins, and a tie shares the gradient."""

    kinds, gains_from_constants = "fib", True

    def simplify(self, a: Val, b: Val) -> Val | None:
        return a if a is b else None

    def vjp(self, g: Val, y: Val, a: Val, b: Val) -> Cotangents:
        share = select(eq(a, b), g / 2, g)
        first, second = (a < b, b < a) if isinstance(self, MaximumOp) else (b < a, a < b)
        return select(first, 0, share), select(second, 0, share)


class MaximumOp(Extremum):
    name, function = "tsr.maximum", np.maximum


class MinimumOp(Extremum):
    name, function = "tsr.minimum", np.minimum


class AndOp(Binary, Flat):
    name, function, kinds = "tsr.and", np.bitwise_and, "ib"

    def simplify(self, a: Val, b: Val) -> Val | None:
        absorbing = next((x for x in (a, b) if is_filled_with(x, 0)), None)
        return absorbing if absorbing is not None else _without_identity(a, b, all_ones(a.dtype))


class OrOp(Binary, Flat):
    name, function, kinds = "tsr.or", np.bitwise_or, "ib"

    def simplify(self, a: Val, b: Val) -> Val | None:
        absorbing = next((x for x in (a, b) if is_filled_with(x, all_ones(a.dtype))), None)
        return absorbing if absorbing is not None else _without_identity(a, b, 0)


class XorOp(Binary, Flat):
    name, function, kinds = "tsr.xor", np.bitwise_xor, "ib"


class ShlOp(Binary, Flat):
    """As in NumPy, a count outside the width shifts everything out."""

    name, function, kinds = "tsr.shl", np.left_shift, "i"


class ShrOp(Binary, Flat):
    """Keeps the sign, if the type has one."""

    name, function, kinds = "tsr.shr", np.right_shift, "i"


class Comparison(Binary, Flat):
    kinds = "fib"

    def infer(self, a: Val, b: Val) -> DType:
        super().infer(a, b)
        return BOOL


class EqOp(Comparison):
    name, function, kinds = "tsr.eq", np.equal, "fcib"


class NeOp(Comparison):
    name, function, kinds = "tsr.ne", np.not_equal, "fcib"


class LtOp(Comparison):
    name, function = "tsr.lt", np.less

    def simplify(self, a: Val, b: Val) -> Val | None:
        cast = b.made_by(CastOp)  # as when the counts of a mask are tested
        return cast[1][0] if cast and cast[1][0].dtype == BOOL and is_filled_with(a, 0) else None


class LeOp(Comparison):
    name, function = "tsr.le", np.less_equal


class SelectOp(Elementwise):
    name, function = "tsr.select", staticmethod(np.where)
    computes = False

    def infer(self, condition: Val, a: Val, b: Val) -> DType:
        require_kind("b", condition)
        self.require_one_shape(condition, a, b)
        return require_kind("fcib", a, b)

    def simplify(self, condition: Val, a: Val, b: Val) -> Val | None:
        return a if a is b or is_filled_with(condition, True) else b if is_filled_with(condition, False) else None

    def vjp(self, g: Val, y: Val, condition: Val, a: Val, b: Val) -> Cotangents:
        return None, select(condition, g, 0), select(condition, 0, g)


def select(condition: Val, a: Operand, b: Operand) -> Val:
    """At least one of `a` and `b` is a `Val`."""
    like = a if isinstance(a, Val) else b
    assert isinstance(like, Val)
    return SelectOp.of()(*tsr.align(condition, _as_value(a, like), _as_value(b, like)))


class CastOp(Elementwise):
    """Integers wrap. A float goes to an integer type by way of i32, or of i64 if that type has values beyond i32.

    If it lies outside both that and the type, or is NaN, it becomes the least i32 or i64 on the way.
    A complex number becomes a real one by losing its imaginary part.
    """

    name = "tsr.cast"
    dtype = ElementType()
    linear, computes = True, False

    def infer(self, x: Val) -> DType:
        element_type(self.dtype)
        return self.dtype

    def simplify(self, x: Val) -> Val | None:
        return x if x.dtype == self.dtype else None

    def evaluate(self, x: Array) -> Array:  # pyright: ignore[reportIncompatibleMethodOverride]
        if is_complex(x.dtype) and number_kind(self.dtype) in "fi":
            x = x.real
        x = x.astype(element_of(x.dtype).compute, copy=False)
        if is_floating(x.dtype) and is_integer(self.dtype):
            least = float(lowest(way := integer_on_the_way(self.dtype)))
            x = np.where((x >= -least) & (self.dtype == U64), x + 2 * least, x)
            x = np.where(np.abs(x) < -least, x, least).astype(way)
        return x.astype(self.dtype)

    def vjp(self, g: Val, y: Val, x: Val) -> Cotangents:
        return g.astype(x.dtype) if has_tangent(x.dtype) else None


class BitcastOp(Flat):
    """The same bits as another type of the same width, of which one holds integers."""

    name, computes = "tsr.bitcast", False
    dtype = ElementType()

    def infer(self, x: Val) -> DType:
        kinds = {number_kind(x.dtype), number_kind(self.dtype)}
        if x.dtype.itemsize != self.dtype.itemsize or kinds - {"f"} != {"i"}:
            raise BadType(f"cannot read the bits of {ELEMENT_TYPES[x.dtype]} as {element_type(self.dtype)}")
        return self.dtype

    def simplify(self, x: Val) -> Val | None:
        return x.astype(self.dtype) if is_integer(x.dtype) and is_integer(self.dtype) else None

    def evaluate(self, x: Array) -> Array:  # pyright: ignore[reportIncompatibleMethodOverride]
        return x.view(self.dtype)


def bitcast(x: Val, dtype: DType) -> Val:
    return x if x.dtype == dtype else BitcastOp.of(dtype=dtype)(x)


def integer_on_the_way(dtype: DType) -> DType:
    """What a float is truncated to, before it wraps to this integer type."""
    return I32 if highest(dtype) < 2**31 else I64


def all_ones(dtype: DType) -> int:
    return True if dtype == BOOL else 2 ** element_of(dtype).bits - 1 if is_unsigned(dtype) else -1


def lowest(dtype: DType) -> float:
    return -math.inf if is_floating(dtype) else False if dtype == BOOL else int(np.iinfo(dtype).min)


def highest(dtype: DType) -> float:
    return math.inf if is_floating(dtype) else True if dtype == BOOL else int(np.iinfo(dtype).max)


neg, abs_, sign, floor, ceil, trunc, rint = (
    op.build for op in (NegOp, AbsOp, SignOp, FloorOp, CeilOp, TruncOp, RintOp)
)
add, sub, mul, div, floor_div, mod, fmod = (op.build for op in (AddOp, SubOp, MulOp, DivOp, FloorDivOp, ModOp, FmodOp))
copysign, maximum, minimum = (op.build for op in (CopysignOp, MaximumOp, MinimumOp))
and_, or_, xor, shl, shr = (op.build for op in (AndOp, OrOp, XorOp, ShlOp, ShrOp))
eq, ne, lt, le = (op.build for op in (EqOp, NeOp, LtOp, LeOp))
