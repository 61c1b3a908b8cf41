"""The meaning of upstream `linalg` on tensors: a scalar body, run at each point of a loop nest.

The body is built once, on whole tensors: views of the operands that have an axis for each loop.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from string import ascii_letters
from typing import Any

from xdsl.dialects.linalg import abstract_ops, ops
from xdsl.ir import Block, BlockArgument, Operation, SSAValue
from xdsl.ir.affine import AffineBinaryOpExpr, AffineBinaryOpKind, AffineConstantExpr, AffineDimExpr, AffineExpr

from ...dialects import tensor as tsr
from ...dialects.core.errors import BadValue, Unsupported
from ...dialects.core.value import Extent, Val
from ...dialects.tensor.affine import Affine, Index, compose, indices

RunBody = Callable[[Block, Sequence[Val], Callable[[int], Val], Sequence[SSAValue]], list[Val]]
"""Builds a body on these arguments, given what `linalg.index` is, and returns the values asked for."""

REDUCTIONS: dict[str, type[tsr.Reduction]] = {
    **dict.fromkeys(["arith.addf", "arith.addi"], tsr.SumOp),
    **dict.fromkeys(["arith.maximumf", "arith.maxsi"], tsr.MaxOp),
    **dict.fromkeys(["arith.minimumf", "arith.minsi"], tsr.MinOp),
}
CONVOLUTIONS = {
    "linalg.conv_2d_nchw_fchw": ("nchw", "fchw"),
    "linalg.conv_2d_nhwc_hwcf": ("nhwc", "hwcf"),
    "linalg.conv_2d_nhwc_fhwc": ("nhwc", "fhwc"),
}


def linalg_operation(op: Operation, operands: Sequence[Val], run: RunBody) -> list[Val] | None:
    """The results of a `linalg` operation, or None if it is no such operation that we know."""
    if not op.results:
        return None
    match op:
        case ops.BroadcastOp():
            x, shape = operands[0], operands[1].shape
            return [tsr.spread(x, [a for a in range(len(shape)) if a not in op.dimensions.get_values()], shape)]
        case ops.ReduceOp():
            every = indices(operands[0].ndim)
            maps = [every, tuple(i for axis, i in enumerate(every) if axis not in op.dimensions.get_values())]
            return LinalgNest(op, operands, maps, len(every), run).results()
        case abstract_ops.LinalgStructuredOperation():
            given = [map.data for map in op.get_indexing_maps()]
            maps = [tuple(_linear(position) for position in map.results) for map in given]
            nest = LinalgNest(op, operands, maps, max((map.num_dims for map in given), default=0), run)
            if isinstance(op, ops.PoolingNchwMaxOp):  # the body that xDSL gives it compares with the wrong operand
                windows = nest.read(operands[0], maps[0], range(6))
                return [tsr.maximum(operands[-1], windows.max((4, 5)))]
            if isinstance(op, abstract_ops.ConvOperation) and op.name in CONVOLUTIONS and operands[0].dtype.kind == "f":
                for x, index in zip(operands, maps):
                    tsr.require_in_bounds(index, tuple(nest.extents), x.shape)
                return [_convolution(op, *operands)]
            return nest.results()
    return None


def _linear(position: AffineExpr) -> Affine:
    match position:
        case AffineDimExpr():
            return Affine(0, {position.position: 1})
        case AffineConstantExpr():
            return Affine(position.value)
        case AffineBinaryOpExpr(kind=AffineBinaryOpKind.Add):
            return _linear(position.lhs) + _linear(position.rhs)
        case AffineBinaryOpExpr(kind=AffineBinaryOpKind.Mul, rhs=AffineConstantExpr(value=factor)):
            return _linear(position.lhs) * factor
    raise Unsupported(f"an index must be a sum of loop indices times constants, not {position}")


def _convolution(op: abstract_ops.ConvOperation, x: Val, w: Val, initial: Val) -> Val:
    image, weight = CONVOLUTIONS[op.name]
    conv = tsr.ConvOp.of(strides=op.strides.get_values(), dilation=op.dilations.get_values(), padding=(0,) * 4)
    x, w = tsr.transpose(x, [*map(image.index, "nchw")]), tsr.transpose(w, [*map(weight.index, "fchw")])
    y = tsr.transpose(conv(x.astype(initial.dtype), w.astype(initial.dtype)), [*map("nchw".index, image)])
    return initial + tsr.view(y, initial.shape, lambda *i: i)  # the image may be larger than the output needs


def _loops_of(index: Index) -> list[int]:
    return sorted({loop for position in index for loop in position.steps})


class LinalgNest:
    """The last operands are the outputs. A loop that does not index them is a reduction."""

    def __init__(self, op: Operation, operands: Sequence[Val], maps: Sequence[Index], depth: int, run: RunBody) -> None:
        self.builder, self.body, self.run = operands[0].builder, op.regions[0].block, run
        if not len(op.results) <= len(operands) == len(maps) == len(self.body.args):
            raise BadValue("expected an indexing map and a block argument for each operand")
        assert self.body.last_op is not None
        self.yielded = self.body.last_op.operands
        if len(self.yielded) != len(op.results):
            raise BadValue(f"the body yields {len(self.yielded)} values for {len(op.results)} results")
        pairs = list(zip(operands, maps))
        self.inputs, self.outputs = pairs[: -len(op.results)], pairs[-len(op.results) :]
        self.extents = _extents(pairs, depth)
        self.parallel = _loops_of(maps[-1])
        self.reduced = [loop for loop in range(depth) if loop not in self.parallel]
        if any(_loops_of(index) != self.parallel for _, index in self.outputs):
            raise Unsupported("all outputs must be indexed by the same loops")

    def shape(self, loops: Sequence[int]) -> list[Extent]:
        return [self.extents[loop] for loop in loops]

    def index(self, index: Index, loops: Sequence[int], fixed: Mapping[int, Val] | None = None) -> tsr.IndexFunction:
        return lambda *i: compose(index, {**dict(zip(loops, i)), **(fixed or {})})  # pyright: ignore[reportArgumentType]

    def read(self, x: Val, index: Index, loops: Sequence[int], fixed: Mapping[int, Val] | None = None) -> Val:
        """The operand with an axis for each of these loops, where the others stand at `fixed`."""
        return tsr.view(x, self.shape(loops), self.index(index, loops, fixed))

    def evaluate(
        self, wanted: Sequence[SSAValue], current: Sequence[Val], loops: Sequence[int], fixed: Mapping[int, Val]
    ) -> list[Val]:
        """Values of the body, for all of `loops` at once."""

        def loop_index(loop: int) -> Val:
            tsr.require(loop in fixed or loop in loops, "there is no loop {}", loop)
            return fixed[loop] if loop in fixed else tsr.iota(self.builder, self.shape(loops), loops.index(loop))

        arguments = [*(self.read(x, index, loops, fixed) for x, index in self.inputs), *current]
        return [tsr.broadcast(x, self.shape(loops)) for x in self.run(self.body, arguments, loop_index, wanted)]

    def results(self) -> list[Val]:
        initial = [self.read(x, index, self.parallel) for x, index in self.outputs]
        final = self.reduce_at_once(initial) or self.reduce_in_order(initial, {})
        return [tsr.set_at(x, self.index(index, self.parallel), y) for (x, index), y in zip(self.outputs, final)]

    def reduce_in_order(self, current: Sequence[Val], fixed: dict[int, Val]) -> Sequence[Val]:
        if len(fixed) == len(self.reduced):
            return self.evaluate(self.yielded, current, self.parallel, fixed)
        loop = self.reduced[len(fixed)]
        return self.builder.for_(
            0, self.extents[loop], lambda i, *carried: self.reduce_in_order(carried, {**fixed, loop: i}), current
        )

    def reduce_at_once(self, initial: Sequence[Val]) -> list[Val] | None:
        """A sum, maximum or minimum of terms that do not depend on the running value needs no loop."""
        found = [_accumulation(y, running) for y, running in zip(self.yielded, self.body.args[len(self.inputs) :])]
        accumulations = [accumulation for accumulation in found if accumulation is not None]
        if not self.reduced or len(accumulations) < len(found):
            return None
        results, loops = [], self.parallel + self.reduced
        for start, (reduction, term) in zip(initial, accumulations):
            total = self.contraction(term) if reduction is tsr.SumOp else None
            if total is None:
                unread = [self.builder.constant(0, x.dtype) for x in initial]
                (terms,) = self.evaluate([term], unread, loops, {})
                total = tsr.reduce(reduction, terms, range(len(self.parallel), len(loops)))
            results.append(reduction.combine.build(start, total))
        return results

    def contraction(self, term: SSAValue) -> Val | None:
        product = term.owner
        if not isinstance(product, Operation) or product.name not in ("arith.mulf", "arith.muli"):
            return None
        factors = [
            self.inputs[x.index] for x in product.operands if isinstance(x, BlockArgument) and x.block is self.body
        ]
        terms = [*(_loops_of(index) for _, index in factors), self.parallel]
        if len(factors) != 2 or any(sum(loop in t for t in terms) < 2 for loop in range(len(self.extents))):
            return None
        spec = "{},{}->{}".format(*("".join(ascii_letters[loop] for loop in loops) for loops in terms))
        return tsr.contract(spec, *(self.read(x, index, loops) for (x, index), loops in zip(factors, terms)))


def _accumulation(yielded: SSAValue, running: SSAValue) -> tuple[type[tsr.Reduction], SSAValue] | None:
    """The reduction and the term, if `yielded = running + term` is the only use of either."""
    step = yielded.owner
    if not (isinstance(step, Operation) and step.name in REDUCTIONS and running in step.operands):
        return None
    if not (running.has_one_use() and yielded.has_one_use()) or str(running.type) == "i1":
        return None
    return REDUCTIONS[step.name], step.operands[step.operands[0] is running]


def _extents(operands: Sequence[tuple[Val, Index]], depth: int) -> list[Extent]:
    """A loop is as long as each axis that it alone indexes."""
    found: dict[int, list[Any]] = {loop: [] for loop in range(depth)}
    for x, index in operands:
        tsr.require(len(index) == x.ndim, "a map of {} indices does not fit the shape {}", len(index), x.shape)
        for position, n in zip(index, x.shape):
            if position.start == 0 and list(position.steps.values()) == [1]:
                found[next(iter(position.steps))].append((n,))
    for loop, extents in found.items():
        tsr.require(bool(extents), "no operand gives the extent of the loop d{}", loop)
    message = "the operands disagree on the extent of a loop: {} and {}"
    return [reduce(lambda a, b: tsr.same_shape(a, b, message), extents)[0] for extents in found.values()]
