"""The meaning of upstream `tensor` in primitives."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from xdsl.dialects import tensor
from xdsl.dialects.builtin import DYNAMIC_INDEX, DenseArrayBase, IntegerType
from xdsl.ir import Operation

from ...dialects import tensor as tsr
from ...dialects.core.builder import Builder
from ...dialects.core.errors import BadValue, Unsupported
from ...dialects.core.types import DType, layout_of
from ...dialects.core.value import Extent, Val


def tensor_operation(builder: Builder, op: Operation, operands: Sequence[Val]) -> Val | None:
    """The result of a `tensor` operation, or None if it is no such operation that we know."""
    rest = iter(operands[1:])
    match op:
        case tensor.CastOp():
            return operands[0]
        case tensor.DimOp():
            if operands[1].known is None:
                return tsr.pick(tsr.to_vector(builder, operands[0].shape), 0, operands[1])
            tsr.require(operands[1] >= 0, "the axis {} is negative", operands[1])
            return tsr.DimOp.of(axis=int(operands[1].known))(operands[0])
        case tensor.EmptyOp():
            return builder.full(_result_shape(op, iter(operands)), 0, _result_dtype(op))
        case tensor.SplatOp():
            return tsr.broadcast(operands[0], _result_shape(op, rest))
        case tensor.FromElementsOp() if operands:
            return tsr.reshape(tsr.concatenate([tsr.broadcast(x, [1]) for x in operands]), _result_shape(op, iter(())))
        case tensor.ExtractOp() if any(index.ndim for index in operands[1:]):  # in the body of a linalg.generic
            shape = next(index.shape for index in operands[1:] if index.ndim)
            tsr.require(len(operands) - 1 == operands[0].ndim, "expected an index for each axis")
            return tsr.gather(operands[0], *(tsr.broadcast(index, shape) for index in rest))
        case tensor.ExtractOp():
            return tsr.view(operands[0], [], lambda: operands[1:])
        case tensor.InsertOp():
            return tsr.set_at(operands[1], lambda: operands[2:], operands[0])
        case tensor.ExtractSliceOp():
            sizes, index = _slice(op, rest)
            return tsr.reshape(tsr.view(operands[0], sizes, index), _without_ones(sizes, op))
        case tensor.InsertSliceOp():
            base = next(rest)
            sizes, index = _slice(op, rest)
            return tsr.set_at(base, index, tsr.reshape(operands[0], sizes))
        case tensor.ConcatOp():
            return tsr.concatenate(operands, op.dim.value.data)
        case tensor.ReshapeOp():
            return tsr.reshape(operands[0], tsr.from_vector(operands[1]))
        case tensor.CollapseShapeOp():
            x, groups = operands[0], [[axis.value.data for axis in group] for group in op.reassociation]
            tsr.normalize_axes([axis for group in groups for axis in group], x.ndim)
            return tsr.reshape(x, [tsr.product([x.shape[axis] for axis in group]) for group in groups])
        case tensor.ExpandShapeOp():
            return tsr.reshape(operands[0], _mixed(op.static_output_shape, rest))
    return None


def padded(op: tensor.PadOp, operands: Sequence[Val], fill: Val) -> Val:
    x, rest = operands[0], iter(operands[1:])
    low, high = _mixed(op.static_low, rest), _mixed(op.static_high, rest)
    tsr.require(len(low) == len(high) == x.ndim, "expected {} widths on each side", x.ndim)
    if any(argument.uses for argument in op.region.block.args):
        raise Unsupported("the padding value may not depend on the position")
    if all(isinstance(n, int) for n in (*low, *high)):
        return tsr.pad(x, low, high, fill)  # pyright: ignore[reportArgumentType]
    base = tsr.broadcast(fill, [a + n + b for a, n, b in zip(low, x.shape, high)])
    return tsr.set_at(base, lambda *i: [j + start for j, start in zip(i, low)], x)


def _given(operands: Iterator[Val]) -> Extent:
    if (operand := next(operands, None)) is None:
        raise BadValue("expected an operand for each dynamic number")
    return tsr.extent(operand)


def _mixed(numbers: DenseArrayBase[IntegerType], operands: Iterator[Val]) -> list[Extent]:
    return [_given(operands) if n == DYNAMIC_INDEX else int(n) for n in numbers.get_values()]


def _result_shape(op: Operation, operands: Iterator[Val]) -> list[Extent]:
    return [_given(operands) if n is None else n for n in layout_of(op.results[0].type)[0]]


def _result_dtype(op: Operation) -> DType:
    return layout_of(op.results[0].type)[1]


def _slice(
    op: tensor.ExtractSliceOp | tensor.InsertSliceOp, operands: Iterator[Val]
) -> tuple[list[Extent], tsr.IndexFunction]:
    starts, sizes, steps = (_mixed(n, operands) for n in (op.static_offsets, op.static_sizes, op.static_strides))
    return sizes, lambda *i: [j * step + start for j, step, start in zip(i, steps, starts)]


def _without_ones(sizes: Sequence[Extent], op: tensor.ExtractSliceOp) -> list[Extent]:
    """A slice may drop axes whose size it states as 1."""
    wanted, kept = layout_of(op.result.type)[0], []
    for size, stated in zip(sizes, op.static_sizes.get_values()):
        if stated != 1 or wanted[len(kept) : len(kept) + 1] == (1,):
            kept.append(size)
    return kept
