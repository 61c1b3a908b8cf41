"""Layout assignment. Tensors in memory are row-major, so a layout is an order of axes, chosen by moving transposes.

Each operation works in the order in which its operands already lie, and transposes its result back with a view that
the next operation absorbs. So the channels-last order of a convolution spreads through the network around it.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_letters
from typing import Any, cast

from xdsl.context import Context
from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import BlockArgument, Operation
from xdsl.passes import ModulePass

from ...dialects import tensor as tsr
from ...dialects.autodiff import StopGradientOp
from ...dialects.core.access import Access, access_of
from ...dialects.core.builder import Builder
from ...dialects.core.operators import Primitive
from ...dialects.core.types import estimate, layout_of
from ...dialects.core.value import Val
from ...dialects.tensor.affine import Affine, Index, compose, indices, is_, is_injective
from ...dialects.tensor.attention import Attention
from ...dialects.tensor.kernel import BlankOp, ContiguousOp
from ..rewriting.dead_code import eliminate
from ..rewriting.rebuild import Rebuilder
from .accumulators import multiply_after_loops
from .components import unroll_short_axes
from .packing import pack_repeated_views
from .short_axes import LEAST_WORK
from .splices import splice_updates

SMALLEST_TILED_CONTRACTION = 512
LARGEST_UNROLLED_PRODUCT = 64
"""In a long batch of products, those of so few terms go side by side in vectors."""


@dataclass(frozen=True)
class AssignLayouts(ModulePass):
    """Chooses the order of every tensor's axes in memory, and leaves only primitives that kernels are made of."""

    name = "assign-layouts"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in op.ops:
            if isinstance(function, func.FuncOp):
                multiply_after_loops(function)
                _Assignment(Builder()).function(function)
                eliminate(function)
                unroll_short_axes(function)
                pack_repeated_views(function)
                splice_updates(function)


class _Assignment(Rebuilder):
    def rebuild(self, op: Operation) -> Sequence[Val]:
        operands = self.operands(op)
        if isinstance(op, StopGradientOp):
            return operands
        if isinstance(op, Attention) and (order := _order_of_heads(*operands[:3])):
            results = self.builder.apply(op.permuted(order), [tsr.transpose(x, order) for x in operands])
            return [y if i in op.unused else _restored(y, order) for i, y in enumerate(results)]
        if _stays_row_major(op, operands):
            return self.copy(op, operands)
        if isinstance(op, tsr.Elementwise) and _is_static(op) and (arranged := _arranged(op, operands, ())) is not None:
            return [arranged]  # a copy would have had nothing to state
        (*results,) = self.copy(op, operands)
        if longer := _summed_product(op):
            operands = self.operands(cast(Operation, op.operands[0].owner))
            op, results = longer, [longer(*operands)]
        if isinstance(op, Primitive) and (made := results[0].made_by(type(op))) and results[0] not in operands:
            # The copy has stated its checks and its shape. If there is a better form, it is now dead.
            better = self.builder.shared(("layout", results[0]), lambda: _arranged(*made, results[0].shape))
            if better is not None:
                return [tsr.with_shape(better, results[0].shape)]
        return results


def _is_static(op: Operation) -> bool:
    return all(None not in layout_of(type)[0] for type in op.operand_types)


def _summed_product(op: Operation) -> tsr.ContractOp | None:
    """A batch of products that is only added up, as a shared weight's gradients are, is one longer product."""
    if not (isinstance(op, tsr.SumOp) and isinstance(inner := op.operands[0].owner, tsr.ContractOp)):
        return None
    left, right, out = inner.terms
    kept = "".join(out[axis] for axis in op.kept(len(out)))
    only_batches = set(out) - set(kept) <= set(left) & set(right)
    return inner.of(spec=f"{left},{right}->{kept}") if only_batches and op.operands[0].has_one_use() else None


def _stays_row_major(op: Operation, operands: Sequence[Val]) -> bool:
    if access_of(op) is Access.SURROUND:
        return any(isinstance(use.operation, ContiguousOp) for use in op.results[0].uses)
    if isinstance(op, tsr.ReshapeOp):  # as a view, it would be copied for each element that is written through it
        neighbours = op.operands[0].owner, *(use.operation for use in op.results[0].uses)
        return any(isinstance(it, tsr.Update) and not layout_of(it.operands[1].type)[0] for it in neighbours)
    if access_of(op) is not Access.MAP:
        return False
    # What is computed from an argument, as a new weight is, tends to be returned, and could then take its memory.
    return any(x.ndim and isinstance(x.ssa, BlockArgument) for x in operands) or _order(*operands) is None


def _arranged(op: Primitive, operands: Sequence[Val], shape: Sequence[Any]) -> Val | None:
    """A better form, if there is one. Any other primitive works in row-major order."""
    x = operands[0]
    match op:
        case _ if op.access in (Access.MAP, Access.SURROUND) and (order := _order(*operands)):
            return _restored(op.permuted(order)(*(tsr.transpose(x, order) if x.ndim else x for x in operands)), order)
        case tsr.Reduction():
            return _reduced(type(op), x, op.axes)
        case tsr.ContractOp():
            return _contracted(op, *operands)
        case tsr.Update():
            return _updated(type(op), x, op.decode(operands[2:]), operands[1])
        case tsr.ConcatenateOp():
            whole = BlankOp.build(x.builder.constant(0, x.dtype), shape)
            for part, start in zip(operands, op.starts(operands)):
                index = tsr.replaced(indices(x.ndim), op.axis, indices(x.ndim)[op.axis] + start)
                whole = _updated(tsr.SetAtOp, whole, index, part)
            return whole
        case tsr.ReshapeOp():
            return _split(x, shape)
    return None


def _strides(x: Val) -> list[float]:
    """How far apart in memory the neighbours along each axis are."""
    source, index = x, indices(x.ndim)
    if made := x.made_by(tsr.ViewOp):
        source, index = made[1][0], made[0].decode(made[1][1:])[0]
    strides = [0.0] * x.ndim
    for axis, position in enumerate(index):
        for dim, step in position.steps.items():
            strides[dim] += (abs(step) if isinstance(step, int) else 2) * estimate(*source.static_shape[axis + 1 :])
    return strides


def _order(*operands: Val) -> list[int] | None:
    """The axes from outermost to innermost, as the largest operands have them; None if that is row-major."""
    shaped = [(x, _strides(x)) for x in operands if x.ndim > 1]
    moving = [[axis for axis, n in enumerate(x.static_shape) if n != 1 and strides[axis]] for x, strides in shaped]
    for (x, strides), axes in zip(shaped, moving):
        ranked = sorted(axes, key=lambda axis: -strides[axis])
        if ranked != axes and len(axes) == max(map(len, moving)):
            units = [axis for axis, n in enumerate(x.static_shape) if n == 1]
            return [*units, *ranked[:-1], *(axis for axis in range(x.ndim) if axis not in axes + units), ranked[-1]]
    return None


def _order_of_heads(query: Val, key: Val, value: Val) -> list[int] | None:
    """The value is the likeliest to lie as the result is wanted. The features must stay last."""
    order = _order(value) or _order(query)
    return order if order and order[-1] == value.ndim - 1 else None


def _restored(x: Val, order: Sequence[int]) -> Val:
    return tsr.transpose(x, sorted(range(len(order)), key=lambda axis: order[axis]))


def _reduced(kind: type[tsr.Reduction], x: Val, axes: Sequence[int]) -> Val:
    order, axes = _order(x) or list(range(x.ndim)), tsr.normalize_axes(axes, x.ndim)
    result = tsr.reduce(kind, tsr.transpose(x, order), [order.index(axis) for axis in axes])
    return _restored(result, [axis for axis in order if axis not in axes])


def _contracted(op: tsr.ContractOp, a: Val, b: Val) -> Val:
    """Axes of extent 1 are dropped. What a register tile cannot speed up becomes a plain sum of products."""
    extents = op.extents(a, b)
    left, right, out = ("".join(c for c in term if not is_(extents[c], 1)) for term in op.terms)

    def relabeled(x: Val, term: str, wanted: str) -> Val:
        shape = [extents[letter] for letter in wanted]
        return tsr.view(x, shape, lambda *i: [i[wanted.index(c)] if c in wanted else 0 for c in term])

    a, b = relabeled(a, op.terms[0], left), relabeled(b, op.terms[1], right)
    free = [[letter for letter in term if letter not in other] for term, other in ((left, right), (right, left))]
    work = estimate(*extents.values())
    along_batch = bool(out) and all(
        out[-1] in t and _strides(x)[t.index(out[-1])] == 1 for x, t in ((a, left), (b, right))
    )
    stencil = along_batch and estimate(*(extents[c] for c in left if c not in out)) <= tsr.LONGEST_UNROLLED_REDUCTION
    each = [n for c, n in extents.items() if not (c in left and c in right and c in out)]
    is_many_tiny = work >= LEAST_WORK and estimate(*each) <= LARGEST_UNROLLED_PRODUCT and not along_batch
    has_tiles = all(free) or (any(free) and along_batch and not stencil)
    if work >= SMALLEST_TILED_CONTRACTION and has_tiles and not is_many_tiny:
        # Vectors run along the result's last axis, so that should be a long one that only one operand has.
        last = out[-1] if along_batch else max(free[0] + free[1], key=lambda c: (_length(extents[c]), out.index(c)))
        order = out.replace(last, "") + last
        units = op.terms[2][
            : op.terms[2].index(out[0])
        ]  # a batch of one stays, so that what follows can be an epilogue
        y = tsr.contract(f"{units}{left},{right}->{units}{order}", relabeled(a, left, units + left), b)
        return relabeled(y, units + order, op.terms[2])
    larger, term = max((a, left), (b, right), key=lambda pair: len(pair[1]))
    strides = dict(zip(term, _strides(larger)))
    letters = "".join(sorted(set(left + right), key=lambda c: (-strides.get(c, math.inf), ascii_letters.index(c))))
    products = relabeled(a, left, letters) * relabeled(b, right, letters)
    total = products.sum([axis for axis, letter in enumerate(letters) if letter not in out])
    return relabeled(total, "".join(letter for letter in letters if letter in out), op.terms[2])


def _length(n: Any) -> int:
    """Any extent of 4 or more fills enough of a vector."""
    return min(estimate(n), 4)


def _updated(kind: type[tsr.Update], base: Val, index: Index, update: Val) -> Val:
    inner = [dim for dim in _order(update) or range(update.ndim) if not is_(update.shape[dim], 1)]
    if len(inner) > 1:  # as in a product, whose epilogue this may be
        inner[:0] = range(min(inner))
    moved = [Affine(0, {inner.index(dim): 1}) if dim in inner else Affine() for dim in range(update.ndim)]
    update, index = tsr.view(update, [update.shape[dim] for dim in inner], lambda *_: moved), compose(index, moved)
    scalar, blank = tsr.repeated_scalar(base), base.made_by(BlankOp)
    if scalar is None and not blank:
        outer = _order(base) or list(range(base.ndim))
        base = tsr.transpose(base, outer)
    else:  # a fresh tensor can take the update's order
        outer = list(range(base.ndim))
        moving = [axis for axis in outer if index[axis].steps]
        for place, axis in zip(moving, sorted(moving, key=lambda axis: max(index[axis].steps))):
            outer[place] = axis
        shape = [base.shape[axis] for axis in outer]
        overwrites = kind is tsr.SetAtOp or (tsr.is_filled_with(base, 0) and _is_static_injection(index, update))
        kind = tsr.SetAtOp if overwrites else kind
        if scalar is None or (overwrites and _volume(update) == _volume(base)):
            base = BlankOp.build(base.builder.constant(0, base.dtype), shape)
        else:
            base = tsr.broadcast(scalar, shape)
    return _restored(kind.build(base, lambda *_: [index[axis] for axis in outer], update), outer)


def _is_static_injection(index: Index, update: Val) -> bool:
    static = all(isinstance(step, int) for position in index for step in position.steps.values())
    return static and is_injective(index, update.shape)


def _volume(x: Val) -> tuple[int, Counter[Val]]:
    return math.prod(n for n in x.shape if isinstance(n, int)), Counter(n for n in x.shape if isinstance(n, Val))


def _split(x: Val, shape: Sequence[Any]) -> Val | None:
    """A reshape that only splits axes, as a view."""
    dims, index = [dim for dim, n in enumerate(shape) if not is_(n, 1)], []
    for size in reversed(x.shape):
        steps: dict[int, int] = {}
        covered: Any = 1
        while covered != size:
            if not dims or isinstance(covered, Val) or (isinstance(shape[dims[-1]], Val) and covered != 1):
                return None
            steps[dims[-1]] = covered
            covered = shape[dims.pop()] if covered == 1 else covered * shape[dims.pop()]
        index.append(Affine(0, steps))
    return None if dims else tsr.view(x, shape, lambda *_: index[::-1])
