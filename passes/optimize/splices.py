"""Fusion through slices. An update of most of a tensor becomes a `tsr.splice`, which a kernel can read through.

Such a kernel is cut into boxes, in each of which every splice gives only its base or only its part. So
`x * concatenate([a, y[:-1]])` is one loop and one odd element, with no copy and no test.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import TypeAlias

from xdsl.dialects import func
from xdsl.ir import Block, Operation, SSAValue

from ...dialects import tensor as tsr
from ...dialects.core.access import Access, access_of
from ...dialects.core.types import estimate, shape_of
from ...dialects.core.value import Val
from ...dialects.tensor.affine import DYNAMIC, crossing
from ...dialects.tensor.kernel import BlankOp
from ..rewriting.rebuild import replace_operations

Cuts: TypeAlias = frozenset[tuple[int, int]]
"""The axes and positions at which a tensor's elements begin to come from elsewhere."""
MOST_BOXES = 27
"""Each is code of its own."""
SHORTEST_CUT_ROW = 16
FEWEST_IN_TWO_HALVES = 1 << 14


def splice_updates(function: func.FuncOp) -> None:
    chains: dict[Operation | Block, list[Operation]] = {}
    for op in function.walk():
        if _edges(op) is not None:
            base = op.operands[0]
            continues = isinstance(op, tsr.Update) and base.has_one_use() and base.owner.parent is op.parent
            chains[op] = [*(chains.pop(base.owner, ()) if continues else ()), op]
    replace_operations(
        function, {op for chain in filter(_is_worth_splicing, chains.values()) for op in chain}, _spliced
    )


def _edges(op: Operation) -> Cuts | None:
    """Those of the box that the operation writes, if it is one that could be a splice."""
    if isinstance(op, tsr.PadOp) and all(_reads_plainly(use.operation) for use in op.results[0].uses):
        box = list(zip(op.low, shape_of(op.operands[0])))
    elif isinstance(op, tsr.Update) and op.index and len(op.operands) == 2 and _is_shift(op):
        box = [(start, shape_of(op.operands[1])[steps.index(1)] if any(steps) else 1) for start, *steps in op.index]
    else:
        return None
    whole = shape_of(op.results[0])
    if isinstance(op, tsr.PadOp) and any(n is None and low + high for n, low, high in zip(whole, op.low, op.high)):
        return None
    if any((m is None) != (n is None) or (n is None and start) for (start, m), n in zip(box, whole)):
        return None
    ends = ((axis, end) for axis, (start, m) in enumerate(box) if m is not None for end in (start, start + m))
    return _inside(frozenset(ends), whole)


def _is_shift(op: tsr.Update) -> bool:
    """Whether each axis of the update runs along one of the base, in the same order."""
    moves = [(axis, dim, step) for axis, row in enumerate(op.index) for dim, step in enumerate(row[1:]) if step]
    in_order = [dim for _, dim, _ in moves] == [dim for dim, n in enumerate(shape_of(op.operands[1])) if n != 1]
    return in_order and all(step == 1 for *_, step in moves) and len({axis for axis, *_ in moves}) == len(moves)


def _reads_plainly(op: Operation) -> bool:
    """Whether it takes slices or single elements, rather than windows or the memory itself."""
    if isinstance(op, tsr.ViewOp):
        plain = all(len(dims) <= 1 for dims in op.moving_dims)
        return plain and all(access_of(use.operation) is Access.MAP for use in op.results[0].uses)
    return access_of(op) is Access.MAP


def _is_worth_splicing(chain: Sequence[Operation]) -> bool:
    """A splice passes over the whole tensor, where an update in place costs only what it touches."""
    sizes = [estimate(*shape_of(op.operands[isinstance(op, tsr.Update)])) for op in chain]
    whole = estimate(*shape_of(chain[0].results[0]))
    is_two_halves = sizes == [whole / 2] * 2 and whole >= FEWEST_IN_TWO_HALVES  # as in a rotary embedding
    is_most = is_two_halves or 2 * max(sizes) > whole > 0
    shape, cuts = shape_of(chain[0].results[0]), frozenset().union(*(_edges(op) or () for op in chain))
    cuts_short_rows = any(estimate(*shape[axis:]) < SHORTEST_CUT_ROW <= estimate(*shape[:axis]) for axis, _ in cuts)
    return is_most and has_few_boxes(cuts) and not cuts_short_rows


def _spliced(op: Operation, operands: Sequence[Val], result: Val) -> Val:
    if isinstance(op, tsr.PadOp):
        return tsr.SpliceOp.of(corner=op.low)(tsr.broadcast(operands[1], result.shape), operands[0])
    assert isinstance(op, tsr.Update)
    (base, update), index = operands, op.decode([])
    axes = {dim: axis for axis, position in enumerate(index) for dim in position.steps}
    shape = [next((update.shape[dim] for dim in position.steps), 1) for position in index]
    if any(m != n and Val in (type(m), type(n)) for m, n in zip(shape, base.shape)):
        return result
    part = tsr.view(update, shape, lambda *i: [i[axes[dim]] if dim in axes else 0 for dim in range(update.ndim)])
    base = tsr.zeros_like(base) if base.made_by(BlankOp) else base
    return tsr.SpliceOp.of(corner=tuple(at.start for at in index), adds=op.combine is not None)(base, part)


def has_few_boxes(cuts: Cuts) -> bool:
    return math.prod(count + 1 for count in Counter(axis for axis, _ in cuts).values()) <= MOST_BOXES


def _inside(cuts: Cuts, shape: Sequence[int | None]) -> Cuts:
    return frozenset((axis, at) for axis, at in cuts if 0 < at < (shape[axis] or 0))


def cuts_through(op: Operation, cuts_of: Callable[[SSAValue], Cuts]) -> Cuts | None:
    """The cuts of the points that an operation computes, given those of its operands. None if it cannot be cut so."""
    first, *others = map(cuts_of, op.operands)
    cuts = first.union(*others)
    match op:
        case tsr.SpliceOp():
            edges = {(axis, end) for axis, span in op.box.items() for end in (span.start, span.stop)}
            cuts = first.union(edges, ((axis, at + op.corner[axis]) for axis, at in others[0]))
            cuts = _inside(cuts, shape_of(op.results[0]))
        case _ if not cuts:
            return cuts
        case tsr.ViewOp():
            return _seen_through(op, first)
        case tsr.Reduction(access=Access.GATHER):
            kept = op.kept(len(shape_of(op.operands[0])))
            cuts = frozenset((kept.index(axis), at) for axis, at in first if axis in kept)
        case _ if access_of(op) not in (Access.MAP, Access.STACK, Access.SURROUND) and not isinstance(op, tsr.SetAtOp):
            return None
    return cuts if has_few_boxes(cuts) else None


def _seen_through(view: tsr.ViewOp, cuts: Cuts) -> Cuts | None:
    found, shape = set[tuple[int, int]](), shape_of(view.results[0])
    for axis, at in cuts:
        start, *steps = view.index[axis]
        moving = [(dim, step) for dim, step in enumerate(steps) if step]
        if DYNAMIC in view.index[axis] or len(moving) > 1 or any(shape[dim] is None for dim, _ in moving):
            return None
        found.update((dim, crossing(start, step, at)) for dim, step in moving)
    return _inside(frozenset(found), shape)
