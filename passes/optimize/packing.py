"""A view that repeats elements which lie apart reads a compact copy of them instead, so that vectors can load them."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects import func
from xdsl.ir import Operation

from ...dialects import tensor as tsr
from ...dialects.core.access import Access, access_of
from ...dialects.core.types import estimate, shape_of
from ...dialects.core.value import Val
from ...dialects.tensor.affine import Affine, compose
from ...dialects.tensor.kernel import ContiguousOp
from ..rewriting.rebuild import replace_operations

FEWEST_REPEATS = SHORTEST_PACKED_ROW = 8


def pack_repeated_views(function: func.FuncOp) -> None:
    replace_operations(function, set(filter(_gains_from_packing, function.walk())), _packed)


def _gains_from_packing(op: Operation) -> bool:
    if not isinstance(op, tsr.ViewOp) or not op.index:
        return False
    source, shape = shape_of(op.operands[0]), shape_of(op.results[0])
    last = max((dim for dim, n in enumerate(shape) if n != 1), default=None)
    if last is None or estimate(shape[last]) < SHORTEST_PACKED_ROW or any(len(dims) > 1 for dims in op.moving_dims):
        return False
    stride = sum(row[last + 1] * estimate(*source[axis + 1 :]) for axis, row in enumerate(op.index))
    repeats = estimate(*(n for dim, n in enumerate(shape) if [dim] not in op.moving_dims))
    is_streamed = all(access_of(use.operation) is Access.MAP for use in op.results[0].uses)
    return stride not in (0, 1) and repeats >= FEWEST_REPEATS and is_streamed


def _packed(op: Operation, operands: Sequence[Val], result: Val) -> Val:
    assert isinstance(op, tsr.ViewOp)
    index, shape = op.decode(operands[1:])
    dims = sorted({dim for position in index for dim in position.steps})
    point = [Affine(0, {dims.index(dim): 1} if dim in dims else {}) for dim in range(len(shape))]
    compact = tsr.view(operands[0], [shape[dim] for dim in dims], lambda *_: compose(index, point))
    return tsr.spread(ContiguousOp.of()(compact), dims, shape)
