"""The operations that give another memref for the same memory."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import cast

from xdsl.dialects import memref
from xdsl.dialects.builtin import DenseArrayBase, IntegerType
from xdsl.ir import Operation

from ...dialects.core.errors import BadType
from ...dialects.core.types import StaticShape
from ...dialects.tensor.affine import merge_dynamic, times
from ..code import Reg
from ..kernels.nest import Number, product, row_major
from .descriptors import Descriptor, Descriptors, Layout


def view(memory: Descriptors, op: Operation, source: Descriptor, numbers: Iterator[Reg]) -> Descriptor:
    """`numbers` are the operands after the first."""
    code, layout = memory.code, Layout.of(op.results[0].type)

    def listed(*names: str) -> list[tuple[Number, ...]]:
        return [
            merge_dynamic(cast(DenseArrayBase[IntegerType], op.properties[name]).get_values(), numbers)
            for name in names
        ]

    match op:
        case memref.SubviewOp():
            held = _subview(memory, source, *listed("static_offsets", "static_sizes", "static_strides"))
            kept = _kept_axes(op.static_sizes.get_values(), layout.shape)
            held = replace(held, shape=tuple(held.shape[i] for i in kept), strides=tuple(held.strides[i] for i in kept))
        case memref.ReinterpretCastOp():
            (offset,), shape, strides = listed("static_offsets", "static_sizes", "static_strides")
            held = replace(source, offset=offset, shape=shape, strides=strides)
        case memref.ViewOp():
            shift, size = next(numbers), source.shape[0]
            memory.require_index(shift, 0, size + 1)
            shape = tuple(next(numbers) if n is None else n for n in layout.shape)
            data, capacity = code.view(source.data, shift, layout.dtype), (size - shift) // layout.dtype.itemsize
            held = replace(source, data=data, capacity=capacity, shape=shape, strides=row_major(shape))
        case memref.CollapseShapeOp():
            groups = _groups(op)
            shape = tuple(product([source.shape[axis] for axis in group]) for group in groups)
            held = replace(source, shape=shape, strides=tuple(_joined_stride(memory, source, it) for it in groups))
        case memref.ExpandShapeOp():
            (shape,), strides = listed("static_output_shape"), list[Number]()
            for group, n, stride in zip(_groups(op), source.shape, source.strides):
                parts = [shape[axis] for axis in group]
                memory.require(code.reg(n).eq(product(parts)), "cannot expand {} to {} elements", n, product(parts))
                strides += (times(stride, step) for step in row_major(parts))
            held = replace(source, shape=shape, strides=tuple(strides) or (1,) * len(shape))
        case _:
            return memory.conformed(source, op.results[0].type)
    return memory.inside_memory(memory.conformed(held, op.results[0].type))


def _subview(
    memory: Descriptors, source: Descriptor, starts: Sequence[Number], shape: Sequence[Number], steps: Sequence[Number]
) -> Descriptor:
    if not len(starts) == len(shape) == len(steps) == len(source.shape):
        raise BadType(f"expected {len(source.shape)} offsets, sizes and strides")
    for axis, (start, n, step, size) in enumerate(zip(starts, shape, steps, source.shape)):
        for index in start, start + (n - 1) * step:
            memory.require_index(index, axis, size, unless=memory.code.reg(n) <= 0)
    strides = tuple(map(times, steps, source.strides))
    return replace(source, offset=memory.position(source, starts), shape=tuple(shape), strides=strides)


def _kept_axes(sizes: Sequence[int], result: StaticShape) -> list[int]:
    """A subview may drop axes of size 1."""
    kept: list[int] = []
    for axis, n in enumerate(sizes):
        if n != 1 or len(sizes) - axis == len(result) - len(kept) or result[len(kept) :][:1] == (1,):
            kept.append(axis)
    return kept


def _groups(op: memref.AlterShapeOperation) -> list[list[int]]:
    return [[axis.value.data for axis in group] for group in op.reassociation]


def _joined_stride(memory: Descriptors, source: Descriptor, group: Sequence[int]) -> Number:
    """That of the last axis that is longer than 1. The others must continue it."""
    code, stride, count = memory.code, memory.code.reg(1), memory.code.reg(1)
    for axis in reversed(group):
        n, own = code.reg(source.shape[axis]), source.strides[axis]
        stride = code.select(count.eq(1), own, stride)
        follows = (stride * count).eq(own) | n.eq(1) | memory.is_empty(source.shape)
        memory.require(follows, f"axis {axis} does not continue the next in memory, so they cannot collapse")
        count *= n
    return stride
