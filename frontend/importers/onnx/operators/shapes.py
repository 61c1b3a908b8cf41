"""Operators that make tensors, or move their elements."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from .....dialects import tensor as tsr
from .....dialects.core.elements import is_floating
from .....dialects.core.errors import BadValue
from .....dialects.core.types import F64, I64, Array
from .....dialects.tensor.affine import is_
from ....numpy import joining
from ....numpy.common import axes_of, axis_of
from ....numpy.creation import arange, eye, full
from ....numpy.typing import Integer, Scalar, Tensor
from ....tracing.tracer import Tracer, as_tracer, shape_operand
from ..elements import cast, constant, dtype_named
from ..extents import Listed, entries, extent, is_extent, known, scalar
from ..registry import choice, operator, operators

operators(
    Concat=lambda *parts, axis=1: np.concatenate(parts, axis),
    Shape=lambda x, start=0, end=None: shape_operand(x.shape[start:end]),
    Size=lambda x: as_tracer(x.size, I64),
    Tile=lambda x, repeats: np.tile(x, entries(repeats)),
    Transpose=lambda x, perm=None: np.transpose(x, perm),
    Unsqueeze=lambda x, axes: np.expand_dims(x, known(axes, "the axes")),
)


@operator("Constant")
def literal(
    *,
    value: Array | None = None,
    value_float: float | None = None,
    value_floats: list[float] | None = None,
    value_int: int | None = None,
    value_ints: list[int] | None = None,
) -> Tensor:
    forms = (value, None), (value_float, "f4"), (value_floats, "f4"), (value_int, I64), (value_ints, I64)
    for given, dtype in forms:
        if given is not None:
            return constant(np.asarray(given, dtype))
    raise BadValue("expected a value")


@operator("ConstantOfShape")
def constant_of_shape(shape: Tensor, *, value: Array | None = None) -> Tensor:
    fill = constant(np.zeros((), np.float32) if value is None else value.reshape(()))
    return full(entries(shape), fill)


@operator("Range", settings=[0, 1, 2])
def range_(start: Tensor, limit: Tensor, delta: Tensor, *, stash_type: int = 1) -> Tensor:
    first, last, step = map(scalar, (start, limit, delta))
    if is_floating(start.dtype):  # ONNX Runtime counts in f64
        count = scalar(np.maximum(np.ceil((limit.astype(F64) - start) / delta), 0).astype(I64))
        return first + arange(count, dtype=start.dtype) * step
    return arange(first, last, step, start.dtype)


@operator("EyeLike")
def eye_like(x: Tensor, *, dtype: int | None = None, k: int = 0) -> Tensor:
    rows, columns = x.shape
    return cast(eye(rows, columns, k, bool), x.dtype if dtype is None else dtype_named(dtype))


@operator("Trilu")
def trilu(x: Tensor, k: Tensor | None = None, *, upper: int = 1) -> Tensor:
    diagonals, first = arange(x.shape[-1]) - arange(x.shape[-2])[:, None], 0 if k is None else scalar(k)
    return np.where(diagonals >= first if upper else diagonals <= first, x, x.dtype.type(0))


@operator("Reshape")
def reshape(x: Tensor, shape: Tensor, *, allowzero: int = 0) -> Tensor:
    def resolved(axis: int, n: Integer) -> Integer:
        """A zero copies an extent. An entry that is itself an extent is taken at its word, so that it stays equal."""
        if allowzero or axis >= x.ndim or (isinstance(n, Tracer) and is_extent(n)):
            return n
        return extent(np.where(n == 0, x.shape[axis], n))

    return x.reshape([resolved(axis, n) for axis, n in enumerate(entries(shape))])


@operator("Flatten")
def flatten(x: Tensor, *, axis: int = 1) -> Tensor:
    tsr.require(-x.ndim <= axis <= x.ndim, "axis {} is out of range for rank {}", axis, x.ndim)
    return x.reshape(math.prod(x.shape[:axis]), math.prod(x.shape[axis:]))


@operator("Squeeze")
def squeeze(x: Tensor, axes: Listed | None = None) -> Tensor:
    if axes is not None and (chosen := known(axes, "the axes")):
        return np.squeeze(x, chosen)
    known(x.shape, "without a list of axes, the shape")
    return np.squeeze(x)


@operator("Expand")
def expand(x: Tracer, shape: Tensor) -> Tensor:
    common = tsr.broadcast_shape(x.value.shape, tsr.from_vector(shape_operand(entries(shape)).value))
    return Tracer(tsr.broadcast_to(x.value, common))


def pieces(x: Tracer, sizes: Sequence[Integer], axis: int) -> list[Tensor]:
    axis = axis_of(axis, x.ndim)
    *lengths, whole = tsr.from_vector(shape_operand([*sizes, x.shape[axis]]).value)
    fits = tsr.equal(sum(lengths), whole)
    for n in lengths:
        fits &= n >= 0
    tsr.require(fits, "cannot split the extent {} into {}", whole, lengths)
    return [Tracer(tsr.narrow(x.value, axis, start, n)) for start, n in zip(accumulate([0, *lengths]), lengths)]


@operator("Split")
def split(
    x: Tracer, split: Listed | None = None, *, axis: int = 0, num_outputs: int = 0, outputs: int
) -> tuple[Tensor, ...]:
    if split is not None:
        return tuple(pieces(x, entries(split), axis))
    whole = x.shape[axis_of(axis, x.ndim)]
    each = (whole + outputs - 1) // outputs
    return tuple(pieces(x, [each] * (outputs - 1) + [whole - each * (outputs - 1)], axis))


@operator("Slice")
def slice_(x: Tracer, starts: Listed, ends: Listed, axes: Listed | None = None, steps: Listed | None = None) -> Tensor:
    starts, key = entries(starts), [slice(None)] * x.ndim
    axes = range(len(starts)) if axes is None else axes_of(known(axes, "the axes"), x.ndim)
    steps = [1] * len(starts) if steps is None else entries(steps)
    for axis, start, end, step in zip(axes, starts, entries(ends), steps, strict=True):
        if is_(start, 0) and is_(step, 1) and isinstance(end, Tracer) and is_extent(end):
            x = Tracer(tsr.narrow(x.value, axis, 0, tsr.smaller(end.value, x.value.shape[axis])))
            continue  # this keeps the extent in a form that `aligned` sees through
        if not isinstance(step, int) or step < 0:  # going backwards from before the first element, ONNX still takes it
            start = extent(np.maximum(start, -x.shape[axis]))
        key[axis] = slice(start, end, step)
    return x[tuple(key)]


@operator("Pad")
def pad(
    x: Tensor, pads: Listed, value: Scalar | None = None, axes: Listed | None = None, *, mode: str = "constant"
) -> Tensor:
    axes = range(x.ndim) if axes is None else axes_of(known(axes, "the axes"), x.ndim)
    amounts, widths, kept = entries(pads), [[extent(0)] * 2] * x.ndim, [slice(None)] * x.ndim
    for axis, low, high in zip(axes, amounts[: len(axes)], amounts[len(axes) :], strict=True):
        widths[axis] = [extent(np.maximum(n, 0)) for n in (low, high)]
        cut_low, cut_high = (extent(np.maximum(-n, 0)) for n in (low, high))
        if not (is_(cut_low, 0) and is_(cut_high, 0)):
            kept[axis] = slice(cut_low, extent(np.where(cut_high > 0, -cut_high, tsr.MOST_ELEMENTS)))
    if mode != "constant":  # what is cut off is not repeated
        return joining.pad(x[tuple(kept)], widths, mode)
    fill = value.reshape(()) if isinstance(value, Tracer) else value or 0
    return joining.pad(x, widths, constant_values=fill)[tuple(kept)]


@operator("DepthToSpace")
def depth_to_space(x: Tensor, *, blocksize: int, mode: str = "DCR") -> Tensor:
    (n, c, h, w), b = x.shape, blocksize
    if choice("mode", mode, {"DCR": True, "CRD": False}):
        cells = x.reshape(n, b, b, c // b**2, h, w).transpose(0, 3, 4, 1, 5, 2)
    else:
        cells = x.reshape(n, c // b**2, b, b, h, w).transpose(0, 1, 4, 2, 5, 3)
    return cells.reshape(n, c // b**2, h * b, w * b)


@operator("SpaceToDepth")
def space_to_depth(x: Tensor, *, blocksize: int, mode: str = "DCR") -> Tensor:
    (n, c, h, w), b = x.shape, blocksize
    order = choice("mode", mode, {"DCR": (0, 3, 5, 1, 2, 4), "CRD": (0, 1, 3, 5, 2, 4)})
    return x.reshape(n, c, h // b, b, w // b, b).transpose(order).reshape(n, c * b**2, h // b, w // b)
