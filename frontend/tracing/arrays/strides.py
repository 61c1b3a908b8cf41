"""A view that NumPy made of a plain array, as operations on that array's value in the IR."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ....dialects import graph
from ....dialects.core.errors import Unsupported
from ....dialects.core.operators import Operator
from ....dialects.core.types import Array
from ....dialects.core.value import Val
from .births import address


@dataclass(frozen=True)
class Selection:
    """The view is `base.reshape(frame)[at].transpose(axes).reshape(shape)`, and `at` may take an array of indices."""

    frame: tuple[int, ...]
    at: str
    axes: tuple[int, ...]
    extents: tuple[int, ...]
    """Before the last reshape."""
    shape: tuple[int, ...]
    indices: Array | None = None

    def read(self, base: Val, constant: Callable[[Array], Val]) -> Val:
        part = _apply(graph.GetitemOp.of(at=self.at), _reshaped(base, self.frame), *self._operands(constant))
        return _reshaped(_transposed(part, self.axes), self.shape)

    def write(self, base: Val, new: Val, constant: Callable[[Array], Val]) -> Val:
        part = _transposed(_reshaped(new, self.extents), tuple(map(self.axes.index, range(len(self.axes)))))
        whole = _apply(graph.SetitemOp.of(at=self.at), _reshaped(base, self.frame), part, *self._operands(constant))
        return _reshaped(whole, tuple(n or 0 for n in base.static_shape))

    def _operands(self, constant: Callable[[Array], Val]) -> list[Val]:
        return [] if self.indices is None else [constant(self.indices)]


def _apply(op: Operator, x: Val, *others: Val) -> Val:
    return x.builder.apply(op, [x, *others])[0]


def _reshaped(x: Val, shape: tuple[int, ...]) -> Val:
    return x if x.static_shape == shape else _apply(graph.ReshapeOp.of(newshape=list(shape)), x)


def _transposed(x: Val, axes: tuple[int, ...]) -> Val:
    return x if list(axes) == sorted(axes) else _apply(graph.TransposeOp.of(axes=list(axes)), x)


def selection(base: Array, view: Array) -> Selection:
    """Slices where they can express the view, since they cost only what they touch, and otherwise indices."""
    if view.dtype != base.dtype:
        raise Unsupported(f"a traced array of {base.dtype} cannot be viewed as {view.dtype}; use astype")
    offset = address(view) - address(base)
    for frame in [base, base.reshape(-1)] if base.flags.c_contiguous else [base]:
        for run in [view, view.reshape(-1)] if view.flags.c_contiguous else [view]:
            if found := _slices(frame, run, offset):
                return Selection(frame.shape, *found, tuple(n for n in run.shape if n > 1), view.shape)
    places, wanted = _offsets(base).ravel(), _offsets(view) + offset
    order = np.argsort(places)
    indices = order[np.minimum(np.searchsorted(places, wanted, sorter=order), base.size - 1)]
    if not np.array_equal(places[indices], wanted):
        raise Unsupported("this view reaches memory outside the array that it was made from")
    return Selection((base.size,), "?", tuple(range(view.ndim)), view.shape, view.shape, np.asarray(indices))


def same_view(base: Array, view: Array) -> Callable[[Array], Array]:
    """Takes this view of any array that is laid out as the base is, which owns its memory."""
    shape, dtype, offset, strides = view.shape, view.dtype, address(view) - address(base), view.strides
    return lambda other: np.ndarray(shape, dtype, other.ravel("K"), offset, strides)


def _offsets(array: Array) -> Array:
    """How many bytes each element lies past the first."""
    steps = (i * stride for i, stride in zip(np.indices(array.shape, sparse=True), array.strides))
    return sum(steps, np.zeros(array.shape, np.int64))


def _slices(base: Array, view: Array, offset: int) -> tuple[str, tuple[int, ...]] | None:
    """The index and the order of axes, if each axis of the view walks along one axis of the base."""
    by_stride = sorted((i for i in range(base.ndim) if base.shape[i] > 1), key=lambda i: -base.strides[i])
    if any(base.strides[i] <= 0 for i in by_stride):
        return None
    starts = [0] * base.ndim
    for i in by_stride:
        starts[i], offset = divmod(offset, base.strides[i])
    if offset or not all(0 <= start < n for start, n in zip(starts, base.shape)):
        return None
    key, walked = list(map(str, starts)), list[int]()
    for length, stride in zip(view.shape, view.strides):
        if length == 1:
            continue
        axis = next((i for i in by_stride if stride % base.strides[i] == 0), None)
        if axis is None or axis in walked or not stride:
            return None
        step = stride // base.strides[axis]
        if not 0 <= (last := starts[axis] + (length - 1) * step) < base.shape[axis]:
            return None
        stop = last + (1 if step > 0 else -1)
        key[axis] = f"{starts[axis]}:{stop if stop >= 0 else ''}{f':{step}' * (step != 1)}"
        walked.append(axis)
    return ", ".join(key) or "...", tuple(map(sorted(walked).index, walked))
