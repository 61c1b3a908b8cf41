"""Batching rules for operators, by family. At least one operand is batched, and so is every result."""

from __future__ import annotations

from collections.abc import Sequence
from functools import singledispatch
from string import ascii_letters
from typing import Any

from ....dialects import graph
from ....dialects import tensor as tsr
from ....dialects.autodiff import Identity
from ....dialects.core.operators import Operator
from ....dialects.core.value import Extent, Shape, Val
from ....dialects.graph.nn import activations, normalization, pooling
from ....dialects.tensor.affine import Affine, Index, IndexFunction
from .lanes import Lanes, NoRule


@singledispatch
def batch(op: Operator, size: Extent, *operands: Lanes) -> Val | Sequence[Val]:
    raise NoRule


def _shared(operands: Sequence[Lanes]) -> list[Val]:
    """Operands that must be the same in every lane, as extents must."""
    if any(x.batched for x in operands):
        raise NoRule
    return [x.value for x in operands]


def _with(op: Operator, **changes: object) -> Operator:
    return op.of(**{name: getattr(op, name) for name in op.settings} | changes)


def _shifted(axes: int | Sequence[int], x: Lanes) -> Any:
    """The axes of one lane, as axes of the batch."""
    rank = len(x.shape)
    return tsr.normalize_axis(axes, rank) + 1 if isinstance(axes, int) else tuple(_shifted(a, x) for a in axes)


# Operators to which one more leading axis makes no difference


@batch.register
def _elementwise(op: tsr.Elementwise, size: Extent, *operands: Lanes) -> Val:
    shape = (size, *max((x.shape for x in operands), key=len))
    aligned = (x.aligned(len(shape) - 1) for x in operands)
    return op(*(tsr.broadcast(x, shape) if x.ndim else x for x in aligned))


@batch.register(Identity)
@batch.register(activations.ReluOp)
@batch.register(activations.HardtanhOp)
@batch.register(activations.SigmoidOp)
@batch.register(activations.SoftplusOp)
@batch.register(graph.HypotOp)
@batch.register(graph.LogaddexpOp)
@batch.register(graph.SolveOp)
@batch.register(graph.InverseOp)
@batch.register(graph.DetOp)
@batch.register(graph.SlogdetOp)
@batch.register(graph.CholeskyOp)
def _broadcasting(op: Operator, size: Extent, *operands: Lanes) -> Sequence[Val]:
    rank = max(len(x.shape) for x in operands)
    return operands[0].value.builder.apply(op, [x.aligned(rank) for x in operands])


@batch.register
def _shaped(op: tsr.ReshapeOp | tsr.StretchOp | tsr.ShapeCastOp, size: Extent, x: Lanes, *numbers: Lanes) -> Val:
    shape = op.decode(_shared(numbers))
    return op.build(x.value, (size, *shape))


@batch.register
def _pad(op: tsr.PadOp, size: Extent, x: Lanes, fill: Lanes) -> Val:
    return tsr.pad(x.value, (0, *op.low), (0, *op.high), *_shared([fill]))


# Operators that name their axes


@batch.register(activations.SoftmaxOp)
@batch.register(activations.LogSoftmaxOp)
@batch.register(normalization.StandardizeOp)
@batch.register(graph.ArgsortOp)
@batch.register(tsr.ConcatenateOp)
def _along_axis(op: Any, size: Extent, *operands: Lanes) -> Val:
    return _with(op, axis=_shifted(op.axis, operands[0]))(*(x.stacked(size) for x in operands))


@batch.register
def _cumsum(op: graph.CumsumOp, size: Extent, x: Lanes) -> Val | Sequence[Val]:
    if op.axis is None:
        return _with(op, axis=1)(tsr.reshape(x.value, (size, tsr.product(x.shape))))
    return _along_axis(op, size, x)


@batch.register
def _logsumexp(op: graph.LogsumexpOp, size: Extent, x: Lanes) -> Val:
    axes = op.axes(x.value.builder.full(x.shape, 0, x.value.dtype))
    return _with(op, axis=_shifted(axes, x), exclude=False)(x.value)


@batch.register
def _reduction(op: tsr.Reduction, size: Extent, x: Lanes) -> Val:
    return op.of(axes=_shifted(op.axes, x))(x.value)


@batch.register
def _contract(op: tsr.ContractOp, size: Extent, a: Lanes, b: Lanes) -> Val:
    (left, right, out), lane = op.terms, next(letter for letter in ascii_letters if letter not in op.spec)
    return tsr.contract(f"{lane * a.batched}{left},{lane * b.batched}{right}->{lane}{out}", a.value, b.value)


# Operators that have a batch axis of their own, into which the lanes merge


def _merged(x: Lanes, size: Extent) -> Val:
    return tsr.reshape(x.value, (size * x.shape[0], *x.shape[1:]))


def _parted(y: Val, size: Extent, x: Lanes) -> Val:
    return tsr.reshape(y, (size, x.shape[0], *y.shape[1:]))


@batch.register
def _images(op: tsr.ConvOp | pooling.MaxPool, size: Extent, x: Lanes, *others: Lanes) -> Val:
    shared = _shared(others)
    return _parted(op(_merged(x, size), *shared), size, x)


@batch.register
def _conv_input_grad(op: tsr.ConvInputGradOp, size: Extent, dy: Lanes, *others: Lanes) -> Val:
    w, *numbers = _shared(others)
    images = _merged(dy, size)
    return _parted(op.like(op, images, w, (images.shape[0], *op.decode(numbers)[1:])), size, dy)


# Indexing. An affine index that differs between lanes becomes a gather or a scatter.


def _per_lane(index: Index) -> IndexFunction:
    return lambda lane, *i: [lane, *(position.at(i) for position in index)]


def _points(index: Index, size: Extent, shape: Shape, source: Lanes) -> list[Val]:
    """An index as one tensor for each axis of `source`, but for the last axes if it takes them whole."""
    builder, rank = source.value.builder, len(shape)
    while rank and index[-1] == Affine(0, {rank - 1: 1}) and shape[rank - 1] == source.shape[len(index) - 1]:
        if any(rank - 1 in position.steps for position in index[:-1]):
            break
        index, rank = index[:-1], rank - 1

    def number(n: Extent | Lanes) -> Extent:
        return n.aligned(rank) if isinstance(n, Lanes) else n

    grid = (size, *shape[:rank])
    point = [tsr.iota(builder, grid, 1 + dim) for dim in range(rank)]
    positions = (Affine(number(p.start), {dim: number(step) for dim, step in p.steps.items()}) for p in index)
    return [tsr.broadcast(builder.scalar(position.at(point)), grid) for position in positions]


def _lane_numbers(like: Val) -> Val:
    return tsr.iota(like.builder, like.shape)


def _decoded(op: tsr.ViewOp | tsr.Update, numbers: Sequence[Lanes]) -> Any:
    """The operator's index, with `Lanes` for the numbers that are batched."""
    return op.decode([x if x.batched else x.value for x in numbers])


@batch.register
def _view(op: tsr.ViewOp, size: Extent, x: Lanes, *numbers: Lanes) -> Val:
    index, shape = _decoded(op, numbers)
    if any(isinstance(n, Lanes) for n in shape):
        raise NoRule
    if not any(n.batched for n in numbers):
        return tsr.view(x.value, (size, *shape), _per_lane(index))
    points = _points(index, size, shape, x)
    return tsr.gather(x.value, *[_lane_numbers(points[0])] * x.batched, *points)


@batch.register
def _update(op: tsr.Update, size: Extent, base: Lanes, update: Lanes, *numbers: Lanes) -> Val:
    index = _decoded(op, numbers)
    if not any(n.batched for n in numbers):
        return op.build(base.stacked(size), _per_lane(index), update.stacked(size))
    points = _points(index, size, update.shape, base)
    scatter = tsr.scatter if isinstance(op, tsr.SetAtOp) else tsr.scatter_add
    return scatter(base.stacked(size), update.stacked(size), _lane_numbers(points[0]), *points)


@batch.register
def _gather(op: tsr.GatherOp, size: Extent, x: Lanes, *indices: Lanes) -> Val:
    points = [index.stacked(size) for index in indices]
    return op(x.value, *[_lane_numbers(points[0])] * x.batched, *points)


@batch.register
def _scatter(op: tsr.Scatter, size: Extent, *operands: Lanes) -> Val:
    base, update, *points = (x.stacked(size) for x in operands)
    return op(base, update, _lane_numbers(points[0]), *points)
