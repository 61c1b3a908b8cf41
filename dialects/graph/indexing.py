"""NumPy's indexing. Integers, slices and new axes make one affine view; only arrays of indices gather.

The attribute `at` is what NumPy has between the brackets, with a `?` for each further operand, as in
`"?, 1:?, None, ..., ::-1"`. By default it is a `?` for each.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from types import EllipsisType
from typing import Any, TypeAlias

from .. import tensor as tsr
from ..core.errors import BadIndex, BadValue
from ..core.operators import Composite
from ..core.settings import Ints, OptionalInts, Text
from ..core.types import BOOL, I64
from ..core.value import Extent, Shape, Val
from ..tensor.affine import Affine, compose, is_
from .reductions import CumsumOp

Item: TypeAlias = "int | Val | slice | EllipsisType | None"


def wrapped(x: Val, axis: int, index: Extent) -> Val:
    """Checks an index or an array of them, and counts the negative ones from the end."""
    if isinstance(index, Val):
        tsr.require_kind("i", index)
    index, n = x.builder.scalar(index), x.shape[axis]
    position = tsr.select(index < 0, index + n, index)
    tsr.require_indices(position, axis, n, wrapped=True)
    return position


def _at_least_zero(n: Extent) -> Extent:
    """`max(n, 0)`. Looks through an earlier one, so that `x[1:][1:]` and `x[2:]` have the very same extent."""
    if isinstance(n, Val) and (form := n.builder.linear.of(n)).constant <= 0 and list(form.terms.values()) == [1]:
        inner = next(iter(form.terms)).made_by(tsr.MaximumOp)
        if inner and tsr.is_filled_with(inner[1][1], 0):
            n = inner[1][0] + form.constant
    return tsr.larger(n, 0)


def resolve_slice(piece: slice, n: Extent) -> tuple[Extent, Extent, Extent]:
    """The first position, the count and the step. The position means nothing if the count is 0."""
    start, stop, step = (None if x is None else tsr.extent(x) for x in (piece.start, piece.stop, piece.step))
    step = 1 if step is None else step
    tsr.require(tsr.equal(step, 0) ^ True, "the step of a slice is zero")
    forward = step > 0

    def place(bound: Extent | None, upper: Val | bool) -> Extent:
        """Each end is clamped only on the side where it could add elements."""
        least, most = tsr.choose(forward, 0, -1), tsr.choose(forward, n, n - 1)
        if bound is None:
            return tsr.choose(upper, most, least)
        bound = tsr.larger(tsr.smaller(bound, tsr.MOST_ELEMENTS), -tsr.MOST_ELEMENTS)  # so that nothing overflows
        from_end = tsr.choose(upper, n + bound, tsr.larger(n + bound, least))
        return tsr.choose(bound < 0, from_end, tsr.choose(upper, tsr.smaller(bound, most), bound))

    first, end = place(start, forward ^ True), place(stop, forward)
    span = _at_least_zero(tsr.choose(forward, end - first, first - end))
    stride = tsr.choose(forward, step, -step)
    return first, span if is_(stride, 1) else tsr.extent((span - 1) // stride + 1), step


def nonzero(x: Val) -> list[Val]:
    """For each axis, the indices of the elements that are not zero, in row-major order."""
    hits = tsr.reshape(x, [x.size]).astype(BOOL).astype(I64)
    count = hits.sum()
    slots = tsr.select(tsr.eq(hits, 1), CumsumOp.of(exclusive=True)(hits), count)  # all misses share a spare slot
    flat = tsr.scatter(x.builder.full([count + 1], 0, I64), tsr.iota(x.builder, hits.shape), slots)
    flat = tsr.narrow(flat, 0, 0, count)
    return [flat // tsr.product(x.shape[axis + 1 :]) % n for axis, n in enumerate(x.shape)]


def require_mask_fits(mask: Shape, shape: Shape, axis: int) -> None:
    for m, n in zip(mask, shape[axis:]):
        message = "a mask of the shape {} does not fit the shape {} at axis {}"
        tsr.require(tsr.equal(m, n), message, mask, shape, axis, error=BadIndex)


def _is_mask(item: Item) -> bool:
    return isinstance(item, Val) and item.dtype == BOOL


def _is_array(item: Item) -> bool:
    return isinstance(item, Val) and (item.ndim > 0 or item.dtype == BOOL)


def _axes_taken(item: Item) -> int:
    return 0 if item is None or item is ... else item.ndim if isinstance(item, Val) and _is_mask(item) else 1


@dataclass(frozen=True)
class Region:
    """An affine part of a tensor. Its leading axes are those that `arrays` index further, if there are any."""

    shape: Shape
    index: tuple[Affine, ...]
    arrays: Sequence[Val]
    place: int
    """Where the axes of the arrays stand in the result."""

    def position(self, *i: Any) -> Sequence[Affine]:
        return compose(self.index, i)

    def order(self) -> list[int]:
        """NumPy's order for the axes of a gather."""
        count = self.arrays[0].ndim
        others = range(count, count + len(self.shape) - len(self.arrays))
        return [*others[: self.place], *range(count), *others[self.place :]]


def _locate(x: Val, key: Sequence[Item]) -> Region:
    taken, shape = sum(map(_axes_taken, key)), x.shape
    tsr.require(taken <= x.ndim, "the shape {} cannot take {} indices", shape, taken, error=BadIndex)
    tsr.require(key.count(...) <= 1, "an index can hold only one ellipsis", error=BadIndex)
    sliced: list[Extent] = []
    indexed: list[Extent] = []
    arrays: list[Val] = []
    index: list[Affine] = []
    lead = sum(max(_axes_taken(item), 1) for item in key if _is_array(item))

    def add_slice(piece: slice) -> None:
        start, count, step = resolve_slice(piece, shape[len(index)])
        index.append(Affine(start, {lead + len(sliced): step}))
        sliced.append(count)

    def add_array(array: Val) -> None:
        indexed.append(shape[len(index)])
        index.append(Affine(0, {len(arrays): 1}))
        arrays.append(array)

    places: dict[int, int] = {}  # for each integer or array in the key, how many sliced axes come before it
    for turn, item in enumerate(key if ... in key else [*key, ...]):
        if item is None:
            sliced.append(1)
        elif item is ... or isinstance(item, slice):
            for piece in [slice(None)] * (x.ndim - taken) if item is ... else [item]:
                add_slice(piece)
        else:
            places[turn], axis = len(sliced), len(index)
            if not isinstance(item, Val) or not _is_array(item):
                index.append(Affine(tsr.extent(wrapped(x, axis, item))))
            elif not _is_mask(item):
                add_array(wrapped(x, axis, item))
            elif item.ndim:
                require_mask_fits(item.shape, shape, axis)
                for array in nonzero(item):
                    add_array(array)
            else:  # a lone boolean indexes a new axis, once or not at all
                indexed.append(1)
                arrays.append(x.builder.full([item.astype(I64)], 0, I64))
    adjacent = arrays and max(places) - min(places) < len(places)
    arrays = tsr.broadcast_together(*arrays) if arrays else []
    return Region((*indexed, *sliced), tuple(index), arrays, min(places.values()) if adjacent else 0)


def read(x: Val, key: Sequence[Item]) -> Val:
    """`x[key]`."""
    region = _locate(x, key)
    part = tsr.view(x, region.shape, region.position)
    return tsr.transpose(tsr.gather(part, *region.arrays), region.order()) if region.arrays else part


def _fitted(update: Val, shape: Sequence[Extent]) -> Val:
    """Broadcasts as an assignment does, which also drops leading axes of extent 1."""
    while update.ndim > len(shape):
        tsr.require(tsr.equal(update.shape[0], 1), tsr.MISMATCH, update.shape, shape)
        update = tsr.pick(update, 0, 0)
    return tsr.broadcast_to(update, shape)


def write(x: Val, key: Sequence[Item], update: Val, add: bool = False) -> Val:
    """`x` after `x[key] = update`, or after `np.add.at(x, key, update)`."""
    tsr.require_kind("fcib", x, update)
    if (
        len(key) == 1
        and isinstance(mask := key[0], Val)
        and _is_mask(mask)
        and mask.shape == x.shape
        and not update.ndim
    ):
        return tsr.select(mask, x + update if add else update, x)
    region = _locate(x, key)
    if not region.arrays:
        return (tsr.add_at if add else tsr.set_at)(x, region.position, _fitted(update, region.shape))
    order, shape = region.order(), region.arrays[0].shape + region.shape[len(region.arrays) :]
    update = tsr.spread(_fitted(update, [shape[axis] for axis in order]), order, shape)
    part = (tsr.scatter_add if add else tsr.scatter)(tsr.view(x, region.shape, region.position), update, *region.arrays)
    return tsr.set_at(x, region.position, part)


def _parse_item(text: str, operands: Iterator[Val]) -> Item:
    if text in ("None", "..."):
        return None if text == "None" else ...
    if not text or not re.fullmatch(r"(\?|-?\d+)?(:(\?|-?\d+)?){0,2}", text):
        raise BadValue(f'expected an integer, a slice, "?", "None" or "...", found "{text}"')
    parts = [next(operands) if part == "?" else int(part) if part else None for part in text.split(":")]
    return slice(*parts) if len(parts) > 1 else parts[0]


class Indexing(Composite):
    at = Text("")

    def key(self, indices: Sequence[Val]) -> list[Item]:
        if not self.at:
            return list(indices)
        count, operands = self.at.count("?"), iter(indices)
        tsr.require(count == len(indices), '"{}" takes {} indices, found {}', self.at, count, len(indices))
        return [_parse_item(text.strip(), operands) for text in self.at.split(",")]


class GetitemOp(Indexing):
    """`x[at]`. An index may be negative; one that is out of range is an error."""

    name = "graph.getitem"

    def expand(self, x: Val, *indices: Val) -> Val:
        return read(x, self.key(indices))


class SetitemOp(Indexing):
    """A copy of `x` after `x[at] = update`. Among duplicate indices the last wins, and alone gets a gradient."""

    name = "graph.setitem"

    def expand(self, x: Val, update: Val, *indices: Val) -> Val:
        return write(x, self.key(indices), update)


class AdditemOp(Indexing):
    """A copy of `x` after `np.add.at(x, at, update)`: every duplicate index contributes."""

    name = "graph.additem"

    def expand(self, x: Val, update: Val, *indices: Val) -> Val:
        return write(x, self.key(indices), update, add=True)


class ArgwhereOp(Composite):
    """The indices of the elements that are not zero, a row for each."""

    name = "graph.argwhere"

    def expand(self, x: Val) -> Val:
        if not x.ndim:
            return x.builder.full([x.astype(BOOL).astype(I64), 0], 0, I64)
        return tsr.concatenate([tsr.expand_dims(column, [1]) for column in nonzero(x)], 1)


def strided_key(
    x: Val,
    begin: Sequence[Extent],
    end: Sequence[Extent],
    strides: Sequence[Extent],
    slice_mode: str,
    axes: Sequence[int] | None = None,
) -> list[slice]:
    longest = max(len(begin), len(end), len(strides))
    axes = range(min(longest, x.ndim)) if axes is None else axes
    tsr.normalize_axes(axes, x.ndim)
    tsr.require(longest <= len(axes), "expected at most {} bounds and strides, found {}", len(axes), longest)
    key = [slice(None)] * x.ndim
    for i, axis in enumerate(axes):
        start, stop, step = (numbers[i] if i < len(numbers) else None for numbers in (begin, end, strides))
        if slice_mode == "size":
            start, step = resolve_slice(slice(start, None), x.shape[axis])[0], 1
            stop = (
                None if stop is None else tsr.choose(stop < 0, x.shape[axis], start + tsr.smaller(stop, x.shape[axis]))
            )
        key[axis] = slice(start, stop, step)
    return key


class StridedSlicing(Composite):
    begin, end, strides = Ints(), Ints(), Ints(())
    slice_mode = Text("end", ["end", "size"])
    axes = OptionalInts()

    def key(self, x: Val) -> list[slice]:
        return strided_key(x, self.begin, self.end, self.strides, self.slice_mode, self.axes)


class StridedSliceOp(StridedSlicing):
    """NumPy's `begin:end:stride` on each of `axes`, by default the leading ones.

    With `slice_mode = "size"`, `end` holds lengths, and a negative one means all that is left.
    """

    name = "graph.strided_slice"

    def expand(self, x: Val) -> Val:
        return read(x, self.key(x))


class StridedSetOp(StridedSlicing):
    """A copy of `x` with `update` in place of that `strided_slice`."""

    name = "graph.strided_set"

    def expand(self, x: Val, update: Val) -> Val:
        return write(x, self.key(x), update)
