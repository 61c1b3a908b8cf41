"""Changes of shape: the common views by name, and the few primitives that are not affine."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import numpy as np

from ..core.access import FREE, SIMPLE, Access, AnyShape, Expression, Input, Measured, Store
from ..core.elements import is_integer
from ..core.errors import BadType, BadValue
from ..core.lanes import AlongAxis, Batch, Lanes
from ..core.operators import Cotangents, Primitive
from ..core.settings import Int, Ints
from ..core.types import BOOL, F64, I64, Array, DType
from ..core.value import Axes, Extent, Operand, Shape, Val
from .affine import Affine, Index, is_
from .elementwise import best_known, choose, equal, require_kind, same_shape, select
from .extents import extent, normalize_axes, normalize_axis, require
from .views import MOST_ELEMENTS, Reshaping, checked_shape, number_of, repeated_scalar, view

if TYPE_CHECKING:
    from ..core.builder import Builder

MISMATCH = "shapes {} and {} do not broadcast"


def product(extents: Sequence[Extent]) -> Extent:
    return math.prod(extents)  # pyright: ignore


def zeros_like(x: Val) -> Val:
    return x.builder.full(x.shape, 0, x.dtype)


def transpose(x: Val, axes: Sequence[int]) -> Val:
    order = [normalize_axis(axis, x.ndim) for axis in axes]
    require(sorted(order) == list(range(x.ndim)), "{} is not a permutation of {} axes", list(axes), x.ndim)
    return view(x, [x.shape[axis] for axis in order], lambda *i: [i[order.index(axis)] for axis in range(x.ndim)])


def move_axis(x: Val, source: int, destination: int) -> Val:
    order = list(range(x.ndim))
    order.insert(normalize_axis(destination, x.ndim), order.pop(normalize_axis(source, x.ndim)))
    return transpose(x, order)


def expand_dims(x: Val, axes: Sequence[int]) -> Val:
    """Axes of extent 1 at these places of the result."""
    rank = x.ndim + len(axes)
    kept = [axis for axis in range(rank) if axis not in normalize_axes(axes, rank)]
    return spread(x, kept, [x.shape[kept.index(axis)] if axis in kept else 1 for axis in range(rank)])


def spread(x: Val, axes: Sequence[int], shape: Sequence[Extent]) -> Val:
    """Repeats `x` to fill `shape`, in which its own axes are those listed."""
    same_shape([shape[axis] for axis in axes], x.shape, "expected the shape {}, found {}")
    return view(x, shape, lambda *i: [i[axis] for axis in axes])


def narrow(x: Val, axis: int, start: Extent, count: Extent, step: Extent = 1) -> Val:
    """`count` elements along one axis."""
    shape = replaced(x.shape, axis, count)
    return view(x, shape, lambda *i: replaced(i, axis, i[axis] * step + start))


def pick(x: Val, axis: int, position: Extent) -> Val:
    """One position along an axis, which the result lacks."""
    axis = normalize_axis(axis, x.ndim)
    return view(x, x.shape[:axis] + x.shape[axis + 1 :], lambda *i: (*i[:axis], position, *i[axis:]))


def flip(x: Val, axes: Axes) -> Val:
    flipped = normalize_axes(axes, x.ndim)
    return view(x, x.shape, lambda *i: [n - 1 - i[a] if a in flipped else i[a] for a, n in enumerate(x.shape)])


def replaced(items: Sequence[Any], axis: int, item: Any) -> tuple[Any, ...]:
    axis = normalize_axis(axis, len(items))
    return (*items[:axis], item, *items[axis + 1 :])


def broadcast(x: Val, shape: Sequence[Extent]) -> Val:
    """Repeats missing axes and static 1s. Any other extent must already be right."""
    if x.static_shape == tuple(shape):
        return x
    extra, own = len(shape) - x.ndim, x.shape
    require(extra >= 0, MISMATCH, own, shape)
    for m, n in zip(own, shape[extra:]):
        require(is_(m, 1) or equal(m, n), MISMATCH, own, shape)
    return view(x, shape, lambda *i: [0 if is_(m, 1) else j for m, j in zip(own, i[extra:])])


def align(*operands: Val) -> Sequence[Val]:
    """Broadcasts the operands as far as their types show the need. Scalars stay as they are."""
    shapes = [x.shape for x in operands if x.ndim]
    if len(set(shapes)) <= 1:
        return operands
    shape = _common_shape(shapes, False)
    return [broadcast(x, shape) if x.ndim else x for x in operands]


def broadcast_shape(*shapes: Shape) -> Shape:
    """NumPy's rule, by which a `?` may also turn out to be 1."""
    return _common_shape(shapes, True)


def _common_shape(shapes: Sequence[Shape], stretching: bool) -> Shape:
    common = shapes[0]
    for shape in shapes[1:]:
        rank, merged = max(len(common), len(shape)), []
        for m, n in zip((1,) * (rank - len(common)) + common, (1,) * (rank - len(shape)) + shape):
            if is_(m, 1) or is_(n, 1) or m == n:
                merged.append(n if is_(m, 1) else m)
                continue
            require(equal(m, n) | (stretching and equal(m, 1) | equal(n, 1)), MISMATCH, common, shape)
            unknown = isinstance(m, Val) and isinstance(n, Val) and stretching
            merged.append(choose(equal(m, 1), n, m) if unknown else n if isinstance(n, int) else m)
        common = tuple(merged)
    return common


class StretchOp(Reshaping):
    """Repeats each axis whose extent turns out to be 1, so that the result has the given shape."""

    name, access, cost = "tsr.stretch", Access.MOVE, SIMPLE
    linear = True

    def infer(self, x: Val, *numbers: Val) -> DType:
        shape = checked_shape(self.decode(numbers))
        require(len(shape) == x.ndim, MISMATCH, x.shape, shape)
        for m, n in zip(x.shape, shape):
            require(equal(m, n) | equal(m, 1), MISMATCH, x.shape, shape)
        return x.dtype

    def element(self, index: Index, x: Input, *numbers: Input) -> Expression:
        sizes = zip(index, x.shape, self.decode(numbers))
        return x[tuple(i if m == n else i * x.reader.step(m) for i, m, n in sizes)]

    def fold(self, x: Val, *numbers: Val) -> Val | None:
        shape = self.decode(numbers)
        if (scalar := repeated_scalar(x)) is not None:
            return broadcast(scalar, shape)
        if all(isinstance(m, int) or m == n for m, n in zip(x.shape, shape)):
            return broadcast(x, shape)
        return self.build(x, shape) if any(n.known is not None for n in numbers) else None

    def evaluate(self, x: Array, *numbers: Array) -> Array:
        return np.broadcast_to(x, self.decode(numbers))

    def vjp(self, g: Val, y: Val, x: Val, *numbers: Val) -> Cotangents:
        return collapse(g, x.shape)


def broadcast_to(x: Val, shape: Sequence[Extent]) -> Val:
    """NumPy's `broadcast_to`."""
    if x.static_shape == tuple(shape):
        return x
    require(len(shape) >= x.ndim, MISMATCH, x.shape, shape)
    return broadcast(StretchOp.build(x, shape[len(shape) - x.ndim :]), shape)


def broadcast_together(*operands: Val) -> list[Val]:
    """NumPy's `broadcast_arrays`, but scalars stay as they are."""
    shape = broadcast_shape(*(x.shape for x in operands))
    return [broadcast_to(x, shape) if x.ndim else x for x in operands]


def collapse(x: Val, shape: Sequence[Extent]) -> Val:
    """The adjoint of `broadcast_to`: sums `x` down to a shape that broadcasts to its own."""
    extra = x.ndim - len(shape)
    require(extra >= 0, MISMATCH, shape, x.shape)
    repeats: dict[int, Extent] = dict(enumerate(x.shape[:extra]))
    for axis, (m, n) in enumerate(zip(shape, x.shape[extra:]), extra):
        require(equal(m, n) | equal(m, 1), MISMATCH, shape, x.shape)
        if m != n:
            repeats[axis] = n if is_(m, 1) else choose(equal(m, n), 1, n)

    def source(*i: Any) -> list[Any]:
        # An axis is either kept or summed, so one of its two indices is always 0.
        kept, summed = (0,) * extra + i[: len(shape)], dict(zip(repeats, i[len(shape) :]))
        return [kept[axis] + summed.get(axis, 0) for axis in range(x.ndim)]

    return view(x, [*shape, *repeats.values()], source).sum(range(len(shape), len(shape) + len(repeats)))


class ReshapeOp(Reshaping):
    """The same elements in row-major order, in another shape."""

    name, access, cost = "tsr.reshape", Access.ALIAS, FREE
    linear = True

    def infer(self, x: Val, *numbers: Val) -> DType:
        shape, message = checked_shape(self.decode(numbers)), "cannot reshape {} to {}"
        fresh = [n for n in shape if isinstance(n, Val) and n not in x.shape]
        if fresh:  # a product that wraps around could match by accident
            size = product([fresh[0].builder.scalar(n, F64) for n in shape])
            require(size <= float(MOST_ELEMENTS), message, x.shape, shape)
        require(equal(product(x.shape), product(shape)), message, x.shape, shape)
        return x.dtype

    def fold(self, x: Val, *numbers: Val) -> Val | None:
        shape = self.decode(numbers)
        if inner := x.made_by(ReshapeOp):
            return reshape(inner[1][0], shape)
        if (scalar := repeated_scalar(x)) is not None:
            return broadcast(scalar, shape)
        before, after = ([axis for axis, n in enumerate(s) if not is_(n, 1)] for s in (x.shape, shape))
        if [x.shape[axis] for axis in before] == [shape[axis] for axis in after]:
            moved = dict(zip(before, after))
            return view(x, shape, lambda *i: [i[moved[axis]] if axis in moved else 0 for axis in range(x.ndim)])
        return self.build(x, shape) if any(n.known is not None for n in numbers) else None

    def evaluate(self, x: Array, *numbers: Array) -> Array:
        return x.reshape(self.decode(numbers))

    def vjp(self, g: Val, y: Val, x: Val, *numbers: Val) -> Cotangents:
        return reshape(g, x.shape)


reshape = ReshapeOp.build


class IotaOp(Primitive):
    """0, 1, ..., n - 1."""

    name, access, cost = "tsr.iota", Access.MOVE, SIMPLE

    def infer(self, n: Val) -> DType:
        checked_shape([extent(n)])
        return I64

    def shapes(self, n: Measured) -> list[AnyShape]:
        return [(number_of(n),)]

    def element(self, index: Index, n: Input) -> Affine:
        return index[0]

    def evaluate(self, n: Array) -> Array:
        return np.arange(int(n))

    def vjp(self, g: Val, y: Val, n: Val) -> Cotangents:
        return None


def iota(builder: Builder, shape: Sequence[Extent], axis: int = 0) -> Val:
    """Each element is its own index along the axis."""
    return spread(IotaOp.of()(builder.scalar(shape[axis])), [axis], shape)


class PadOp(Primitive):
    """Surrounds its first operand with the second, a scalar: `low` elements before each axis and `high` after."""

    name, access, cost, gains_from_constants = "tsr.pad", Access.SURROUND, SIMPLE, True
    low, high = Ints(), Ints()
    linear = True

    def infer(self, x: Val, fill: Val) -> DType:
        if len(self.low) != x.ndim or len(self.high) != x.ndim or min(self.low + self.high, default=0) < 0:
            raise BadValue(f"expected {x.ndim} widths on each side, none negative")
        if fill.ndim:
            raise BadType(f"the value to pad with must be a scalar, not {fill.type}")
        checked_shape(*self.shapes(x, fill))
        return require_kind("fcib", x, fill)

    def shapes(self, x: Measured, fill: Measured) -> list[AnyShape]:
        return [tuple(n + (low + high) for n, low, high in zip(x.shape, self.low, self.high))]

    def store(self, point: Index, x: Input, fill: Input) -> Store:
        (whole,), inner = self.shapes(x, fill), x.shape
        frame = [
            ((*self.low[:axis], start), (*inner[:axis], width, *whole[axis + 1 :]))
            for axis, (low, high) in enumerate(zip(self.low, self.high))
            for start, width in ((0, low), (inner[axis] + low, high))
            if width
        ]
        return Store([i + low for i, low in zip(point, self.low)], frame=frame)

    def permuted(self, order: Sequence[int]) -> Primitive:
        return self.of(low=tuple(self.low[axis] for axis in order), high=tuple(self.high[axis] for axis in order))

    def fold(self, x: Val, fill: Val) -> Val | None:
        return None if any(self.low + self.high) else x

    def evaluate(self, x: Array, fill: Array) -> Array:
        return np.pad(x, list(zip(self.low, self.high)), constant_values=fill) if x.ndim else x

    def border(self, builder: Builder, shape: Shape) -> Val:
        return self(builder.full(shape, False, BOOL), builder.constant(True))

    def batch(self, size: Extent, x: Lanes, fill: Lanes) -> Batch:
        padded = pad(x.stacked(size), (0, *self.low), (0, *self.high), 0 if fill.batched else fill.value)
        return (
            select(self.border(padded.builder, x.shape), fill.aligned(len(x.shape)), padded) if fill.batched else padded
        )

    def vjp(self, g: Val, y: Val, x: Val, fill: Val) -> Cotangents:
        inside = view(g, x.shape, lambda *i: [j + low for j, low in zip(i, self.low)])
        return inside, select(self.border(x.builder, x.shape), g, 0).sum()


def pad(x: Val, low: Sequence[int], high: Sequence[int], fill: Operand = 0) -> Val:
    return PadOp.of(low=tuple(low), high=tuple(high))(x, x.builder.scalar(fill, x.dtype))


class ConcatenateOp(Primitive, AlongAxis):
    """Its operands, one after another along `axis`."""

    name, cost = "tsr.concatenate", SIMPLE
    axis = Int()
    linear = True

    def infer(self, first: Val, *others: Val) -> DType:
        for x in others:
            require(x.ndim == first.ndim, "cannot concatenate the shapes {} and {}", first.shape, x.shape)
            for axis, (m, n) in enumerate(zip(first.shape, x.shape)):
                fits = axis == normalize_axis(self.axis, x.ndim) or equal(m, n)
                require(fits, "cannot concatenate the shapes {} and {}", first.shape, x.shape)
        normalize_axis(self.axis, first.ndim)
        return require_kind("fcib", first, *others)

    def shapes(self, *parts: Measured) -> list[AnyShape]:
        return [replaced(best_known(*(x.shape for x in parts)), self.axis, sum(x.shape[self.axis] for x in parts))]

    def starts(self, parts: Sequence[Val]) -> list[Extent]:
        return list(accumulate((x.shape[self.axis] for x in parts[:-1]), initial=0))

    def fold(self, *parts: Val) -> Val | None:
        filled = [x for x in parts if not is_(x.shape[self.axis], 0)] or parts[:1]
        return filled[0] if len(filled) == 1 else self(*filled) if len(filled) < len(parts) else None

    def evaluate(self, *parts: Array) -> Array:
        return np.concatenate(parts, self.axis)

    def vjp(self, g: Val, y: Val, *parts: Val) -> Cotangents:
        return [narrow(g, self.axis, start, x.shape[self.axis]) for x, start in zip(parts, self.starts(parts))]


def concatenate(parts: Sequence[Val], axis: int = 0) -> Val:
    return ConcatenateOp.of(axis=axis)(*parts)


def piece_of_concatenation(x: Val, index: Index, shape: Shape) -> Val | None:
    """A view of `x` as a view of one of its parts, if it is a concatenation and the view stays in that part."""
    if not (inner := x.made_by(ConcatenateOp)):
        return None
    op, parts = inner
    position, start = index[op.axis], 0
    reaches = [step * (shape[dim] - 1) for dim, step in position.steps.items()]
    if not all(isinstance(n, int) for n in (position.start, *reaches)) or 0 in shape:
        return None
    least, most = (position.start + sum(bound(reach, 0) for reach in reaches) for bound in (min, max))
    for part in parts:
        size = part.static_shape[op.axis]
        if size is None or least < start:
            return None
        if most < start + size:
            moved = replaced(index, op.axis, position - start)
            return view(part, shape, lambda *_, moved=moved: moved)
        start += size
    return None


def to_vector(builder: Builder, extents: Sequence[Extent]) -> Val:
    """A shape as a tensor. `from_vector` gives back the very same extents."""
    if all(isinstance(n, int) for n in extents):
        return builder.constant(np.array(extents, I64))
    return concatenate([broadcast(builder.scalar(n), [1]) for n in extents])


def from_vector(vector: Val) -> Shape:
    if not is_integer(vector.dtype) or vector.ndim != 1 or vector.static_shape[0] is None:
        raise BadType(f"expected a vector of integers with a static length, found {vector.type}")
    return tuple(extent(pick(vector, 0, i)) for i in range(vector.static_shape[0]))
