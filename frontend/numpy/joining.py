"""Joining, splitting, rolling and padding."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from ...dialects import graph
from ...dialects import tensor as tsr
from ...dialects.core.errors import BadType, BadValue
from ...dialects.core.types import I64, Array
from ..tracing.arrays.operands import leaves
from ..tracing.tracer import Tracer, apply, as_tracer, holds_tracer, implements, promote
from .common import along, apply_dynamic, axis_of, fresh, listed, only, static, strong
from .shapes import moveaxis
from .typing import ArrayLike, Axes, DTypeLike, Integer, Scalar, Tensor


def _parts(arrays: Iterable[ArrayLike], dtype: DTypeLike) -> list[Tracer]:
    if not (parts := list(arrays)):
        raise BadValue("expected at least one array")
    return strong(*parts) if dtype is None else [as_tracer(x, dtype) for x in parts]


@implements(np.concatenate)
def concatenate(arrays: Iterable[ArrayLike], /, axis: Axes = 0, *, dtype: DTypeLike = None) -> Tracer:
    if axis is None:
        return concatenate([np.ravel(as_tracer(x)) for x in arrays], dtype=dtype)
    return apply(graph.ConcatenateOp.of(axis=static(axis, "the axis")), *_parts(arrays, dtype))


@implements(np.stack)
def stack(arrays: Iterable[ArrayLike], axis: int = 0, *, dtype: DTypeLike = None) -> Tracer:
    # Lists of tracers and numbers come here too, and in them Python's numbers stay weak.
    parts = list(arrays)
    parts = promote(*parts) if parts and dtype is None else _parts(parts, dtype)
    return apply(graph.StackOp.of(axis=static(axis, "the axis")), *parts)


@implements(np.vstack)
def vstack(tup: Iterable[ArrayLike], *, dtype: DTypeLike = None) -> Tracer:
    return concatenate([np.atleast_2d(x) for x in _parts(tup, dtype)], 0)


@implements(np.hstack)
def hstack(tup: Iterable[ArrayLike], *, dtype: DTypeLike = None) -> Tracer:
    parts = [np.atleast_1d(x) for x in _parts(tup, dtype)]
    return concatenate(parts, 0 if parts[0].ndim == 1 else 1)


@implements(np.dstack)
def dstack(tup: Iterable[ArrayLike]) -> Tracer:
    return concatenate([np.atleast_3d(x) for x in _parts(tup, None)], 2)


@implements(np.column_stack)
def column_stack(tup: Iterable[ArrayLike]) -> Tracer:
    return concatenate([np.atleast_2d(x).T if x.ndim < 2 else x for x in _parts(tup, None)], 1)


def _depth(blocks: object) -> int:
    if isinstance(blocks, tuple):
        raise BadType("only lists can arrange blocks, not tuples")
    if not isinstance(blocks, list):
        return 0
    if len(depths := set(map(_depth, blocks))) != 1:
        raise BadValue("the lists of blocks must be equally deep, and none can be empty")
    return 1 + depths.pop()


@implements(np.block)
def block(arrays: Any) -> Tracer:
    depth = _depth(arrays)
    rank = max([depth, *map(np.ndim, leaves(arrays))])

    def joined(blocks: Any, axis: int) -> Tracer:
        if axis:
            return concatenate([joined(part, axis + 1) for part in blocks], axis)
        return fresh(fresh(blocks)[(None,) * (rank - np.ndim(blocks))])

    return joined(arrays, -depth)


@implements(np.append)
def append(arr: ArrayLike, values: ArrayLike, axis: Axes = None) -> Tracer:
    return concatenate([arr, values], axis)


def _cut(x: Tracer, places: Sequence[Integer], axis: int) -> list[Tracer]:
    return [x[along(axis, slice(start, stop))] for start, stop in pairwise([None, *places, None])]


def _is_count(indices_or_sections: Any) -> bool:
    return not isinstance(indices_or_sections, list | tuple) and np.ndim(indices_or_sections) == 0


def _sections(count: int) -> int:
    tsr.require(static(count, "the number of sections") > 0, "expected at least one section, found {}", count)
    return int(count)


@implements(np.split)
def split(ary: ArrayLike, indices_or_sections: Any, axis: int = 0) -> list[Tracer]:
    x = as_tracer(ary)
    axis = axis_of(axis, x.ndim)
    if not _is_count(indices_or_sections):
        return _cut(x, list(indices_or_sections), axis)
    count = _sections(indices_or_sections)

    def pieces(base: Tracer) -> Sequence[Tracer]:
        return apply(graph.SplitOp.of(sizes=[-1] * count, axis=axis), base) if count > 1 else [base]

    def read(i: int, base: Tracer) -> Tracer:
        return pieces(base)[i]

    def write(i: int, base: Tracer, new: Tracer) -> Tracer:
        return concatenate(tsr.replaced(pieces(base), i, new), axis)

    return [x.viewed(partial(read, i), partial(write, i)) for i in range(count)]


@implements(np.array_split)
def array_split(ary: ArrayLike, indices_or_sections: Any, axis: int = 0) -> list[Tracer]:
    if not _is_count(indices_or_sections):
        return split(ary, indices_or_sections, axis)
    x, count = as_tracer(ary), _sections(indices_or_sections)
    axis = axis_of(axis, x.ndim)
    each, extra = divmod(x.shape[axis], count)
    return _cut(x, [i * each + np.minimum(i, extra) for i in range(1, count)], axis)


@implements(np.vsplit)
def vsplit(ary: ArrayLike, indices_or_sections: Any) -> list[Tracer]:
    return split(ary, indices_or_sections, 0)


@implements(np.hsplit)
def hsplit(ary: Tensor, indices_or_sections: Any) -> list[Tracer]:
    return split(ary, indices_or_sections, 1 if np.ndim(ary) > 1 else 0)


def unstack(x: ArrayLike, /, *, axis: int = 0) -> tuple[Tracer, ...]:
    return tuple(moveaxis(x, axis, 0))


if hasattr(np, "unstack"):  # new in NumPy 2.1
    implements(np.unstack)(unstack)


@implements(np.roll)
def roll(a: ArrayLike, shift: Any, axis: Axes = None) -> Tracer:
    x = fresh(a)
    if axis is None:
        return apply(graph.ReshapeLikeOp.of(), roll(x.ravel(), shift, 0), x)
    shifts, axes = listed(shift), listed(axis)
    count = tsr.broadcast_shape((len(shifts),), (len(axes),))[0]
    for i in range(static(count, "the number of shifts")):
        x = apply(graph.RollOp.of(axis=axis_of(axes[i % len(axes)], x.ndim)), x, shifts[i % len(shifts)])
    return x


def _pairs(given: Any, rank: int) -> Array:
    try:
        return np.broadcast_to(given, (rank, 2))
    except ValueError:
        raise BadValue(f"expected a number, a pair, or a pair for each of {rank} axes; found {given}") from None


@implements(np.pad)
def pad(
    array: ArrayLike, pad_width: Any, mode: str = "constant", *, constant_values: Scalar | Tensor | Sequence[float] = 0
) -> Tracer:
    only("mode", mode, *graph.PAD_MODES)
    x = fresh(array)
    if not isinstance(constant_values, list | tuple) and np.ndim(constant_values) == 0:
        return _pad(x, pad_width, mode, constant_values)
    widths, fills = _pairs(pad_width, x.ndim), _pairs(constant_values, x.ndim)
    for axis, side in np.ndindex(x.ndim, 2):
        x = _pad(x, widths * np.outer(np.arange(x.ndim) == axis, np.arange(2) == side), mode, fills[axis, side])
    return x


def _pad(x: Tracer, pad_width: Any, mode: str, fill: ArrayLike) -> Tracer:
    fill = as_tracer(fill, x.dtype)
    if holds_tracer(pad_width):
        widths = as_tracer(np.broadcast_to(as_tracer(pad_width), (x.ndim, 2)), I64)
        tsr.require(widths.value.min() >= 0, "a width is negative")
        return apply_dynamic(graph.DynPadOp.of(pad_mode=mode), x, widths, fill)
    pairs = _pairs(pad_width, x.ndim)
    tsr.require(bool(np.all(pairs >= 0)), "a width is negative")
    return apply(graph.PadOp.of(pad_width=pairs.tolist(), pad_mode=mode), x, fill)
