"""What the back end adds to the tensor dialect on the way to loops."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from xdsl.ir import Block, Operation, SSAValue
from xdsl.irdl import traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import Pure

from .. import tensor as tsr
from ..core.errors import BadType
from ..core.operators import Cotangents, Op, Primitive
from ..core.settings import Flag, Int
from ..core.types import Array, DType, layout_of
from ..core.value import Shape, Val
from ..graph.control import check_region, parse_carried, parse_results, print_carried, print_region, print_results


class KernelOp(Op):
    """`tsr.kernel (%a = %x, ...) : (types) -> types { ... }`: primitives that run as one loop nest.

    Only its operands and results are in memory, each in row-major order.
    """

    name = "tsr.kernel"
    traits = traits_def(Pure())

    @property
    def body(self) -> Block:
        return self.regions[0].block

    @property
    def yielded(self) -> list[SSAValue]:
        assert self.body.last_op is not None
        return list(self.body.last_op.operands)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        operands, arguments = parse_carried(parser)
        result_types = parse_results(parser)
        return cls.create(operands=operands, result_types=result_types, regions=[parser.parse_region(arguments)])

    def print(self, printer: Printer) -> None:
        print_carried(printer, self.body.args, self.operands)
        print_results(printer, self.result_types)
        print_region(printer, self.regions[0])

    def check(self) -> None:
        if len(self.regions) != 1:
            raise BadType("expected one region")
        check_region(self.regions[0], "the body", self.operand_types, self.result_types)


class ContiguousOp(Primitive):
    """Its operand, which must be in memory in this very order of axes."""

    name = "tsr.contiguous"

    def infer(self, x: Val) -> tuple[Shape, DType]:
        return x.shape, x.dtype

    def evaluate(self, x: Array) -> Array:
        return x

    def vjp(self, g: Val, y: Val, x: Val) -> Cotangents:
        return g


class BlankOp(tsr.Shaped):
    """A tensor that is about to be overwritten entirely. Its first operand gives only the element type."""

    name = "tsr.blank"

    def infer(self, like: Val, *numbers: Val) -> tuple[Shape, DType]:
        return tsr.checked_shape(self.decode(numbers)), like.dtype

    def evaluate(self, like: Array, *numbers: Array) -> Array:
        return np.zeros(self.decode(numbers), like.dtype)

    def vjp(self, g: Val, y: Val, like: Val, *numbers: Val) -> Cotangents:
        return None


MOST_WINOGRAD_CHANNELS = 1024
"""A chunk of transformed tiles must fit a thread's stack."""


class Winograd(Primitive):
    """A 3x3 convolution of stride 1 without padding, on [batch, height, width, channels], in square tiles."""

    tile = Int()

    def tiled_shape(self, x: Val) -> Shape:
        tsr.require(self.tile in (2, 4) and x.ndim == 4, "expected tiles of 2 or 4, and an image of rank 4")
        sizes = x.static_shape[1:]
        whole = None not in sizes and all(n and n > 2 and (n - 2) % self.tile == 0 for n in sizes[:2])
        tsr.require(whole, "the image {} is not a static number of whole tiles", x.shape)
        tsr.require(
            0 < (sizes[2] or 0) <= MOST_WINOGRAD_CHANNELS, "the image {} has too many channels, or none", x.shape
        )
        return x.shape[0], x.shape[1] - 2, x.shape[2] - 2

    @staticmethod
    def windows(x: Array) -> Array:
        return np.lib.stride_tricks.sliding_window_view(x, (3, 3), (1, 2))


class WinogradOp(Winograd):
    """The weight is [filters, channels, 3, 3]; if `adjoint`, it is flipped and its first two axes swap roles."""

    name = "tsr.winograd"
    adjoint = Flag(False)

    def infer(self, x: Val, w: Val) -> tuple[Shape, DType]:
        shape = self.tiled_shape(x)
        fits = w.static_shape[2:] == (3, 3) and None not in w.static_shape and w.shape[not self.adjoint] == x.shape[3]
        tsr.require(fits, "the weight {} does not fit the image {}", w.shape, x.shape)
        return (*shape, w.shape[self.adjoint]), tsr.require_kind("f", x, w)

    def evaluate(self, x: Array, w: Array) -> Array:
        weight = w[..., ::-1, ::-1].swapaxes(0, 1) if self.adjoint else w
        return np.einsum("nhwcrs,kcrs->nhwk", self.windows(x), weight, optimize=True)


class WinogradWeightGradOp(Winograd):
    """The adjoint of `tsr.winograd` in the weight, as [channels, 3, 3, filters]."""

    name = "tsr.winograd_weight_grad"

    def infer(self, x: Val, dy: Val) -> tuple[Shape, DType]:
        tsr.require(dy.ndim == 4 and dy.static_shape[3] is not None, "expected a static number of filters")
        tsr.same_shape(self.tiled_shape(x), dy.shape[:3])
        return (x.shape[3], 3, 3, dy.shape[3]), tsr.require_kind("f", x, dy)

    def evaluate(self, x: Array, dy: Array) -> Array:
        return np.einsum("nhwcrs,nhwk->crsk", self.windows(x), dy, optimize=True)


PRODUCTS = (tsr.ContractOp, Winograd)
"""Primitives that read their operands many times, and so need them in memory."""
UPDATES = (tsr.Update, tsr.Scatter)
"""Primitives whose result is their first operand, changed. They work in place if nothing else needs it."""
ALIASES = (tsr.ReshapeOp, tsr.ShapeCastOp, ContiguousOp)
"""Primitives whose result is the memory of their first operand."""


def result_shape(op: Operation, shape: Callable[[SSAValue], Sequence[Any]], number: Callable[[SSAValue], Any]) -> Any:
    """The shape of a primitive's result, in whatever the caller uses for run-time numbers."""
    static, operands = layout_of(op.results[0].type)[0], op.operands
    if None not in static:
        return static
    match op:
        case tsr.ViewOp():
            found = op.decode([number(n) for n in operands[1:]])[1]
        case tsr.Shaped():
            found = op.decode([number(n) for n in operands[len(operands) - op.shape.count(-1) :]])
        case tsr.IotaOp():
            found = [number(operands[0])]
        case tsr.Reduction():
            found = [shape(operands[0])[axis] for axis in op.kept(len(shape(operands[0])))]
        case tsr.ContractOp():
            extents = dict(zip(op.terms[0] + op.terms[1], [*shape(operands[0]), *shape(operands[1])]))
            found = [extents[letter] for letter in op.terms[2]]
        case tsr.PadOp():
            found = [n + (low + high) for n, low, high in zip(shape(operands[0]), op.low, op.high)]
        case tsr.GatherOp():
            found = [*shape(operands[1]), *shape(operands[0])[len(operands) - 1 :]]
        case _:
            found = next(shape(x) for x in operands if shape(x))
    return tuple(n if m is None else m for m, n in zip(static, found))


def iterated(root: SSAValue) -> SSAValue:
    """The tensor over whose elements a kernel loops in order to produce `root`."""
    op = root.owner
    if isinstance(op, tsr.PadOp | tsr.Reduction) and not is_unrolled(op):
        return op.operands[0]
    return op.operands[1] if isinstance(op, UPDATES) else root


LONGEST_UNROLLED_REDUCTION = 9


def is_unrolled(op: Operation) -> bool:
    """A short reduction, such as a pooling window, is written out, and so fuses like an element-wise function."""
    if not isinstance(op, tsr.Reduction):
        return False
    shape, count = layout_of(op.operands[0].type)[0], 1
    for axis in op.axes:
        count *= shape[axis] or LONGEST_UNROLLED_REDUCTION + 1
    return count <= LONGEST_UNROLLED_REDUCTION
