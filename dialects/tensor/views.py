"""Reading and writing through an affine index.

One `view` is every transpose, broadcast, slice, flip, window and `x[i]`. Its adjoint is `add_at`.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any, ClassVar, Self

import numpy as np
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer

from .. import tensor as tsr
from ..core.access import FREE, Access, AnyExtent, AnyShape, Expression, Input, Measured, Store
from ..core.errors import BadIndex, BadType, BadValue
from ..core.lanes import Batch, Lanes, any_batched, with_lane_numbers
from ..core.operators import Cotangents, Primitive
from ..core.settings import IntRows, Ints
from ..core.types import Array, DType, estimate, layout_of
from ..core.value import Extent, Shape, Val
from ..syntax.indices import parse_index, parse_numbers, print_index, print_numbers
from ..syntax.operations import parse_signature, print_signature
from .affine import (
    DYNAMIC,
    Affine,
    Index,
    IndexFunction,
    affine,
    compose,
    from_rows,
    indices,
    is_,
    is_injective,
    merge_dynamic,
    split_static,
    to_rows,
)
from .elementwise import best_known, equal, is_filled_with, larger, require_kind, same_shape, smaller
from .extents import extent, require

LARGEST_RANK = 32
MOST_ELEMENTS = 2**56
LONGEST_MOVED_CHAIN = 8


def dynamic_numbers(operands: Sequence[Any], *lists: Sequence[int]) -> Iterator[Any]:
    """The operands that stand for the `DYNAMIC` entries of the lists, as extents or plain integers."""
    expected = sum(numbers.count(DYNAMIC) for numbers in lists)
    if len(operands) != expected:
        raise BadType(f"expected {expected} extents and indices, found {len(operands)}")
    return iter([number_of(n) for n in operands])


def number_of(scalar: object) -> AnyExtent:
    """An integer operand, in the form that suits whoever gave it."""
    if isinstance(scalar, Input):
        return scalar.reader.number(scalar.value)
    if isinstance(scalar, Lanes) and not scalar.batched:
        return extent(scalar.value)
    return extent(scalar) if isinstance(scalar, Val) else int(scalar) if isinstance(scalar, np.ndarray) else scalar


def checked_shape(shape: Sequence[Extent]) -> Shape:
    require(len(shape) <= LARGEST_RANK, "the rank {} exceeds the limit of {}", len(shape), LARGEST_RANK)
    for n in shape:
        require(n >= 0, "the shape {} has a negative extent", shape)
    require(
        math.prod(n for n in shape if isinstance(n, int) and n) <= MOST_ELEMENTS, "the shape {} is too large", shape
    )
    return tuple(shape)


def require_in_bounds(index: Index, shape: Shape, source: Shape) -> None:
    """Every point of `shape` must land inside `source`."""
    require(len(index) == len(source), "expected {} indices, found {}", len(source), len(index))
    for axis, (position, size) in enumerate(zip(index, source)):
        least = most = position.start
        empty: Val | bool = False
        for dim, step in position.steps.items():
            reach = step * (shape[dim] - 1)
            if isinstance(step, int):
                least, most = (least + reach, most) if step < 0 else (least, most + reach)
            else:
                least, most = least + smaller(reach, 0), most + larger(reach, 0)
        for bound, holds in ((least, least >= 0), (most, _is_just_below(most, size) or most < size)):
            if holds is not True and not (isinstance(holds, Val) and is_filled_with(holds, True)):
                for dim in position.steps or range(len(shape)):
                    empty = empty | equal(shape[dim], 0)
                message = "index {} is out of bounds for axis {} with size {}"
                require(holds | empty, message, bound, axis, size, error=BadIndex)


def _is_just_below(position: Extent, size: Extent) -> bool:
    """Whether the position is `size` less a constant, which cannot wrap around since a size is never negative."""
    if not (isinstance(position, Val) and isinstance(size, Val)):
        return False
    gap = size.builder.linear.of(size).plus(size.builder.linear.of(position), -1)
    return not gap.terms and gap.constant > 0


def _positions(index: Index, shape: Sequence[int]) -> tuple[Array, ...]:
    grid = np.indices(shape, sparse=True)
    return tuple(np.broadcast_to(position.at(grid), shape) for position in index)


def _tidy(index: Sequence[Any], shape: Shape) -> Index:
    """The canonical form: known numbers are integers, and an index that can only be 0 is left out."""
    found = []
    for position in map(affine, index):
        steps = {dim: extent(step) for dim, step in sorted(position.steps.items()) if not is_(shape[dim], 1)}
        found.append(Affine(extent(position.start), {dim: step for dim, step in steps.items() if not is_(step, 0)}))
    return tuple(found)


def _per_lane(index: Index) -> IndexFunction:
    return lambda lane, *i: [lane, *(position.at(i) for position in index)]


class Indexed(Primitive):
    index = IntRows()
    linear = True

    @property
    def moving_dims(self) -> list[list[int]]:
        """For each axis of the indexed tensor, the indices that move along it."""
        return [[dim for dim, step in enumerate(steps) if step] for _, *steps in self.index]

    def check_rows(self, rank: int) -> None:
        if any(len(row) != rank + 1 for row in self.index):
            raise BadValue(f"each row of 'index' must hold a start and {rank} steps")


def _decoded(
    rows: Sequence[Sequence[int]], shape: tuple[int, ...], numbers: Sequence[Any] = ()
) -> tuple[Index, tuple[Any, ...]]:
    given = dynamic_numbers(numbers, *rows, shape)
    return from_rows(rows, given), merge_dynamic(shape, given)


_decoded_static = lru_cache(maxsize=4096)(_decoded)


class ViewOp(Indexed):
    """`tsr.view %x[d1, 2 * d0 + 1] to [4, %n]`: the element at (d0, d1) is that element of `%x`."""

    name, access, cost = "tsr.view", Access.MOVE, FREE
    shape = Ints()

    def decode(self, numbers: Sequence[Any]) -> tuple[Index, tuple[Any, ...]]:
        """The index and the shape, given the operands after the first."""
        return _decoded(self.index, self.shape, numbers) if numbers else _decoded_static(self.index, self.shape)

    def infer(self, x: Val, *numbers: Val) -> DType:
        self.check_rows(len(self.shape))
        index, shape = self.decode(numbers)
        require_in_bounds(index, checked_shape(shape), x.shape)
        return x.dtype

    def shapes(self, x: Measured, *numbers: Measured) -> list[AnyShape]:
        return [merge_dynamic(self.shape, map(number_of, numbers[len(numbers) - self.shape.count(DYNAMIC) :]))]

    def element(self, index: Index, x: Input, *numbers: Input) -> Expression:
        return x[compose(self.decode(numbers)[0], index)]

    def reads_part(self) -> bool:
        source, result = (layout_of(x.type)[0] for x in (self.operands[0], self.results[0]))
        fixed = any(row[0] == DYNAMIC or not any(row[1:]) for row, n in zip(self.index, source) if n != 1)
        return fixed or estimate(*result) < estimate(*source)

    def fold(self, x: Val, *numbers: Val) -> Val | None:
        index, shape = self.decode(numbers)
        tidy = _tidy(index, shape)
        if shape == x.shape and tidy == _tidy(indices(x.ndim), shape):
            return x
        if (inner := x.made_by(ViewOp)) and not (inner[1][1:] and _was_updated(inner[1][0])):
            op, (source, *inner_numbers) = inner
            return view(source, shape, lambda *i: compose(op.decode(inner_numbers)[0], compose(index, i)))
        if (written := _read_back(x, index, shape)) is not None:
            return written
        if (part := tsr.piece_of_concatenation(x, index, shape)) is not None:
            return part
        if any(n.known is not None for n in numbers) or tidy != index:
            return view(x, shape, lambda *_: index)
        return None

    def evaluate(self, x: Array, *numbers: Array) -> Array:
        index, shape = self.decode(numbers)
        if 0 in shape:
            return np.empty(shape, x.dtype)
        corner = x[(*(slice(position.start, None) for position in index), ...)]
        strides = [sum(p.steps.get(d, 0) * stride for p, stride in zip(index, x.strides)) for d in range(len(shape))]
        return np.lib.stride_tricks.as_strided(corner, shape, strides, writeable=False)

    def vjp(self, g: Val, y: Val, x: Val, *numbers: Val) -> Cotangents:
        return add_at(tsr.zeros_like(x), lambda *_: self.decode(numbers)[0], g)

    def batch(self, size: Extent, x: Lanes, *numbers: Lanes) -> Batch:
        index, shape = self.decode(numbers)
        if not any_batched(*numbers):
            return view(x.value, (size, *shape), _per_lane(index))
        if any(isinstance(n, Lanes) for n in shape):
            return None
        points = x.points(index, size, shape)
        return tsr.gather(x.value, *(with_lane_numbers(points) if x.batched else points))

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        operands = [parser.parse_unresolved_operand()]
        index = parse_index(parser)
        parser.parse_keyword("to")
        shape = parse_numbers(parser)
        rows = _rows_of_parsed(parser, index, len(shape), operands)
        attributes = cls.encode_settings(index=rows, shape=split_static(shape, operands))
        resolved, result_types = parse_signature(parser, operands)
        return cls.create(operands=resolved, result_types=result_types, attributes=attributes)

    def print(self, printer: Printer) -> None:
        index, shape = self.decode(self.operands[1:])
        printer.print_string(" ")
        printer.print_ssa_value(self.operands[0])
        print_index(printer, index)
        printer.print_string(" to ")
        print_numbers(printer, shape)
        print_signature(printer, self)


def _was_updated(x: Val) -> bool:
    """If so, a new view of it would keep the update from working in place."""
    return any(isinstance(use.operation, Update) and use.index == 0 for use in islice(x.ssa.uses, 64))


def _read_back(x: Val, index: Index, shape: Shape) -> Val | None:
    """A view of an update that gives the element just written, or that undoes the transposition of what was updated."""
    if not (made := x.made_by(Update)):
        return None
    op, (base, update, *numbers) = made
    if not shape:
        return update if not op.combine and not update.ndim and op.decode(numbers) == index else None
    if not (turned := base.made_by(ViewOp)) or Counter(shape) != Counter(x.shape):
        return None
    source, turn = turned[1][0], turned[0].decode(turned[1][1:])[0]
    if source.shape != shape or _tidy(compose(turn, index), shape) != _tidy(indices(len(shape)), shape):
        return None
    return op.build(source, lambda *i: compose(turn, compose(op.decode(numbers), i)), update)


def _is_view_of(part: Val, base: Val, index: Index) -> bool:
    """Whether `part` is `base` at this index, if perhaps as a view of what `base` is a view of."""
    if not (made := part.made_by(ViewOp)):
        return False
    source, read = made[1][0], made[0].decode(made[1][1:])[0]
    if source is not base and (outer := base.made_by(ViewOp)) and outer[1][0] is source:
        return read == _tidy(compose(outer[0].decode(outer[1][1:])[0], index), part.shape)
    return source is base and read == index


def _rows_of_parsed(parser: Parser, index: Index, rank: int, operands: list[UnresolvedOperand]) -> object:
    if any(dim >= rank for position in index for dim in position.steps):
        parser.raise_error(f"there are only {rank} indices here, counted from d0")
    return to_rows(index, rank, operands)


class Update(Indexed):
    """A copy of the first operand, changed where the index points, for each point of the second."""

    access = Access.UPDATE
    sign: ClassVar[str]
    combine: ClassVar[str | None] = None

    def decode(self, numbers: Sequence[Any]) -> Index:
        return from_rows(self.index, dynamic_numbers(numbers, *self.index))

    def infer(self, base: Val, update: Val, *numbers: Val) -> DType:
        self.check_rows(update.ndim)
        require_in_bounds(self.decode(numbers), update.shape, base.shape)
        return require_kind("fci" if self.combine else "fcib", base, update)

    def store(self, point: Index, base: Input, update: Input, *numbers: Input) -> Store:
        return Store(compose(self.decode(numbers), point), self.combine)

    def fold(self, base: Val, update: Val, *numbers: Val) -> Val | None:
        index = self.decode(numbers)
        if 0 in update.shape:
            return base
        if (whole := _rearranged(update, index, base.shape)) is not None:
            return base + whole if self.combine else whole
        if any(n.known is not None for n in numbers) or _tidy(index, update.shape) != index:
            return self.build(base, lambda *_: index, update)
        return None

    def batch(self, size: Extent, base: Lanes, update: Lanes, *numbers: Lanes) -> Batch:
        if not any_batched(*numbers):
            return self.build(base.stacked(size), _per_lane(self.decode(numbers)), update.stacked(size))
        points = with_lane_numbers(base.points(self.decode(numbers), size, update.shape))
        return (tsr.scatter_add if self.combine else tsr.scatter)(base.stacked(size), update.stacked(size), *points)

    @classmethod
    def build(cls, base: Val, index: IndexFunction, update: Val) -> Val:
        numbers: list[Val] = []
        rows = to_rows(_tidy(index(*indices(update.ndim)), update.shape), update.ndim, numbers)
        return cls.of(index=rows)(base, update, *numbers)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        base, index = parser.parse_unresolved_operand(), parse_index(parser)
        for character in cls.sign:
            parser.parse_characters(character)
        operands = [base, parser.parse_unresolved_operand()]
        rows = _rows_of_parsed(parser, index, LARGEST_RANK, operands)
        resolved, result_types = parse_signature(parser, operands)
        rank = len(getattr(resolved[1].type, "shape", ()))
        _rows_of_parsed(parser, index, rank, [])
        attributes = cls.encode_settings(index=[row[: rank + 1] for row in rows])  # pyright: ignore
        return cls.create(operands=resolved, result_types=result_types, attributes=attributes)

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_ssa_value(self.operands[0])
        print_index(printer, self.decode(self.operands[2:]))
        printer.print_string(f" {self.sign} ")
        printer.print_ssa_value(self.operands[1])
        print_signature(printer, self)


def _rearranged(update: Val, index: Index, shape: Shape) -> Val | None:
    """The update as a view of the given shape, if the index only permutes and reverses its axes."""
    inverse: dict[int, tuple[int, int, Extent]] = {}
    for axis, (position, size) in enumerate(zip(index, shape)):
        if not position.steps and is_(size, 1):
            continue
        if len(position.steps) != 1:
            return None
        ((dim, step),) = position.steps.items()
        if dim in inverse or update.shape[dim] != size or not (is_(step, 1) or is_(step, -1)):
            return None
        inverse[dim] = axis, step, 0 if step == 1 else size - 1
    if any(dim not in inverse and not is_(n, 1) for dim, n in enumerate(update.shape)):
        return None
    moves = [inverse.get(dim) for dim in range(update.ndim)]
    return view(update, shape, lambda *i: [i[move[0]] * move[1] + move[2] if move else 0 for move in moves])


class AddAtOp(Update):
    """`tsr.add_at %base[d0 + d1] += %update`. Points that land on one element all add to it."""

    name, sign, combine, collides = "tsr.add_at", "+=", "add", True

    def fold(self, base: Val, update: Val, *numbers: Val) -> Val | None:
        index = self.decode(numbers)
        kept = sorted({dim for position in index for dim in position.steps})
        if any(dim not in kept and not is_(n, 1) for dim, n in enumerate(update.shape)):
            total = update.sum([dim for dim in range(update.ndim) if dim not in kept])
            if 0 not in update.shape:
                return add_at(base, lambda *i: compose(index, dict(zip(kept, i))), total)  # pyright: ignore[reportArgumentType]
        return super().fold(base, update, *numbers)

    def evaluate(self, base: Array, update: Array, *numbers: Array) -> Array:
        if not base.ndim:
            return base + update.sum()
        result = base.copy()
        np.add.at(result, _positions(self.decode(numbers), update.shape), update)
        return result

    def vjp(self, g: Val, y: Val, base: Val, update: Val, *numbers: Val) -> Cotangents:
        return g, view(g, update.shape, lambda *_: self.decode(numbers))


class SetAtOp(Update):
    """`tsr.set_at %base[%i, d0] = %update`. No two points may land on one element."""

    name, sign = "tsr.set_at", "="

    def infer(self, base: Val, update: Val, *numbers: Val) -> DType:
        result, index = super().infer(base, update, *numbers), self.decode(numbers)
        require(is_injective(index, update.shape), "the index may write one element twice")
        for step in (step for position in index for step in position.steps.values() if isinstance(step, Val)):
            require(tsr.ne(step, 0), "a step is zero")
        return result

    def fold(self, base: Val, update: Val, *numbers: Val) -> Val | None:
        """What is read, changed and written back is changed where it is, as in `x[i] += v` and `x[i][j] = v`."""
        index = self.decode(numbers)
        if (change := update.made_by(Update)) and _is_view_of(change[1][0], base, index):
            op, (_, part, *inner) = change
            return op.build(base, lambda *i: compose(index, compose(op.decode(inner), i)), part)
        if not update.ndim and (total := update.made_by(tsr.AddOp) or update.made_by(tsr.SubOp)):
            op, (old, term) = total
            if _is_view_of(old, base, index):
                return add_at(base, lambda: index, term if isinstance(op, tsr.AddOp) else -term)
        return super().fold(base, update, *numbers)

    def evaluate(self, base: Array, update: Array, *numbers: Array) -> Array:
        result = base.copy()
        if update.size:
            result[_positions(self.decode(numbers), update.shape)] = update if base.ndim else update.reshape(())
        return result

    def vjp(self, g: Val, y: Val, base: Val, update: Val, *numbers: Val) -> Cotangents:
        index = self.decode(numbers)
        written = view(g, update.shape, lambda *_: index)  # read first, so that `g` can then be cleared in place
        return set_at(g, lambda *_: index, tsr.zeros_like(update)), written


add_at, set_at = AddAtOp.build, SetAtOp.build


def view(x: Val, shape: Sequence[Extent], index: IndexFunction) -> Val:
    """The tensor of this shape whose element `i` is `x[index(*i)]`."""
    numbers: list[Val] = []
    shape = tuple(map(extent, shape))
    rows = to_rows(_tidy(index(*indices(len(shape))), shape), len(shape), numbers)
    return ViewOp.of(index=rows, shape=split_static(shape, numbers))(x, *numbers)


class Shaped(Primitive):
    """A primitive whose result's shape is an attribute. Each -1 in it stands for one of the last operands."""

    shape = Ints()

    def decode(self, numbers: Sequence[Any]) -> tuple[Any, ...]:
        shape = [DYNAMIC if n == -1 else n for n in self.shape]
        return merge_dynamic(shape, dynamic_numbers(numbers, shape))

    def shapes(self, *operands: Measured) -> list[AnyShape]:
        return [self.decode(operands[len(operands) - self.shape.count(-1) :])]

    @staticmethod
    def encode(shape: Sequence[Extent]) -> tuple[tuple[int, ...], list[Val]]:
        shape = checked_shape([extent(n) for n in shape])
        return tuple(n if isinstance(n, int) else -1 for n in shape), [n for n in shape if isinstance(n, Val)]

    @classmethod
    def build(cls, x: Val, shape: Sequence[Extent]) -> Val:
        static, numbers = cls.encode(shape)
        return cls.of(shape=static)(x, *numbers)


class Reshaping(Shaped):
    """The elements of its first operand, in that shape."""

    def batch(self, size: Extent, x: Lanes, *numbers: Lanes) -> Batch:
        return None if any_batched(*numbers) else self.build(x.value, (size, *self.decode(numbers)))


class Identity(Primitive):
    """Gives its first operand as it is."""

    access = Access.ALIAS
    pointwise = linear = True

    def infer(self, x: Val) -> DType:
        return x.dtype

    def evaluate(self, x: Array, *numbers: Array) -> Array:
        return x

    def vjp(self, g: Val, y: Val, x: Val, *numbers: Val) -> Cotangents:
        return g

    def batch(self, size: Extent, x: Lanes) -> Batch:
        return self(x.value)


class ShapeCastOp(Reshaping, Identity):
    """Its operand, checked to have the given shape and from here on known to. It also moves between `3` and `?`."""

    name, cost = "tsr.shape_cast", FREE

    def infer(self, x: Val, *numbers: Val) -> DType:
        same_shape(self.decode(numbers), x.shape, "expected the shape {}, found {}")
        return x.dtype

    def shapes(self, *operands: Measured) -> list[AnyShape]:
        return [best_known(self.decode(operands[1:]), operands[0].shape)]

    def fold(self, x: Val, *numbers: Val) -> Val | None:
        (shape,) = self.shapes(x, *numbers)
        if shape == x.shape:
            return x
        if (scalar := repeated_scalar(x)) is not None:
            return tsr.broadcast(scalar, shape)
        if inner := x.made_by(ShapeCastOp):
            return with_shape(inner[1][0], shape)
        return None if self.encode(shape) == (self.shape, list(numbers)) else with_shape(x, shape)


def with_shape(x: Val, shape: Sequence[Extent]) -> Val:
    return x if x.shape == tuple(shape) else ShapeCastOp.build(x, shape)


def repeated_scalar(x: Val) -> Val | None:
    """The scalar that fills `x`, if it is one or a broadcast of one."""
    if not x.ndim:
        return x
    inner = x.made_by(ViewOp)
    return inner[1][0] if inner and not inner[0].index else None


def accumulate_into(a: Val, b: Val) -> Val | None:
    """`a + b` as updates of one of them, if the other is only updates of zeros. Keeps a sparse cotangent sparse."""
    for total, sparse in ((a, b), (b, a)):
        chain: list[tuple[Primitive, list[Val]]] = []
        if reshaped := sparse.made_by(tsr.ReshapeOp):
            sparse = reshaped[1][0]
        while len(chain) < LONGEST_MOVED_CHAIN and (
            link := sparse.made_by(AddAtOp) or sparse.made_by(tsr.ScatterAddOp)
        ):
            chain.append(link)
            sparse = link[1][0]
        if chain and is_filled_with(sparse, 0):
            updated = tsr.reshape(total, sparse.shape) if reshaped else total
            for op, (_, *operands) in reversed(chain):
                updated = op(updated, *operands)
            return tsr.reshape(updated, total.shape) if reshaped else updated
    return None
