"""What the back end adds to the tensor dialect on the way to loops."""

from __future__ import annotations

from functools import cache
from typing import Self

import numpy as np
from xdsl.dialects.builtin import DictionaryAttr
from xdsl.ir import Block, SSAValue
from xdsl.irdl import traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import Pure

from .. import tensor as tsr
from ..core.access import FREE, Access, AnyExtent, AnyShape, Measured
from ..core.elements import is_half
from ..core.errors import BadType
from ..core.lanes import Lanes
from ..core.operators import Cotangents, Op, Primitive, Routine
from ..core.settings import Flag, Int, Ints, OptionalTable
from ..core.types import Array, DType, estimate, layout_of
from ..core.value import Extent, Val
from ..graph.control import check_region, parse_carried, parse_results, print_carried, print_region, print_results
from ..syntax.operations import print_settings


class KernelOp(Op):
    """`tsr.kernel (%a = %x, ...) : (types) -> types schedule {...} { ... }`: primitives that run as one loop nest.

    Only its operands and results are in memory, each in row-major order. Any part of the schedule may be left out.
    """

    name = "tsr.kernel"
    traits = traits_def(Pure())
    schedule = OptionalTable()

    @property
    def body(self) -> Block:
        return self.regions[0].block

    @property
    def yielded(self) -> list[SSAValue]:
        assert self.body.last_op is not None
        return list(self.body.last_op.operands)

    @property
    def anchor(self) -> Primitive | None:
        """Its product or routine, which decides its schedule."""
        primitives = (op for op in self.body.ops if isinstance(op, Primitive))
        return next((op for op in primitives if op.access in (Access.PRODUCT, Access.OPAQUE)), None)

    def updated_operand(self, result: int) -> SSAValue | None:
        """The operand of which this result is a changed copy."""
        if isinstance(update := self.yielded[result].owner, Primitive) and update.access is Access.UPDATE:
            return self.operands[self.body.args.index(update.operands[0])]
        return None

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        operands, arguments = parse_carried(parser)
        result_types = parse_results(parser)
        attributes = {"schedule": parser.parse_attribute()} if parser.parse_optional_keyword("schedule") else {}
        body = parser.parse_region(arguments)
        return cls.create(operands=operands, result_types=result_types, attributes=attributes, regions=[body])

    def print(self, printer: Printer) -> None:
        print_carried(printer, self.body.args, self.operands)
        print_results(printer, self.result_types)
        if isinstance(schedule := self.attributes.get("schedule"), DictionaryAttr):
            with printer.indented(2):
                printer.print_string("\nschedule" if schedule.data else "\nschedule {}")
            print_settings(printer, schedule.data)
        print_region(printer, self.regions[0])

    def check(self) -> None:
        if len(self.regions) != 1:
            raise BadType("expected one region")
        check_region(self.regions[0], "the body", self.operand_types, self.result_types)
        for op in self.body.ops:
            if isinstance(op, Primitive) and op.computes and any(is_half(layout_of(x)[1]) for x in op.operand_types):
                raise BadType(f"within a kernel, {op.name} cannot take f16 or bf16; cast them to f32, and back")


class ContiguousOp(tsr.Identity):
    """Its operand, which must be in memory in this very order of axes."""

    name = "tsr.contiguous"

    def batch(self, size: Extent, x: Lanes) -> Val:
        return x.value  # with one more axis, the order must be chosen anew


class BlankOp(tsr.Shaped):
    """A tensor that is about to be overwritten entirely. Its first operand gives only the element type."""

    name, cost = "tsr.blank", FREE

    def infer(self, like: Val, *numbers: Val) -> DType:
        tsr.checked_shape(self.decode(numbers))
        return like.dtype

    def evaluate(self, like: Array, *numbers: Array) -> Array:
        return np.zeros(self.decode(numbers), like.dtype)

    def vjp(self, g: Val, y: Val, like: Val, *numbers: Val) -> Cotangents:
        return None


MOST_WINOGRAD_CHANNELS = 1024
"""A chunk of transformed tiles must fit a thread's stack."""


@cache
def winograd_matrices(m: int) -> dict[str, Array]:
    """Those of F(m x m, 3 x 3), by evaluating at a few small points and at infinity."""
    points = {2: [0, 1, -1], 4: [0, 1, -1, 2, -2]}[m]

    def evaluation(terms: int) -> Array:
        return np.vstack([np.vander(points, terms, increasing=True), np.eye(terms)[-1]])

    b = np.linalg.inv(evaluation(m + 2)).T.round(12)
    scale = np.array([row[np.flatnonzero(row)[-1]] for row in b])[:, None]  # moves the fractions from B into G
    a, g = evaluation(m), evaluation(3) * scale
    return {"A": a, "A'": a.T, "G": g, "G'": g.T, "B": (b / scale).round(6)}


class Winograd(Routine):
    """A 3x3 convolution of stride 1 without padding, on [batch, height, width, channels], in square tiles."""

    tile = Int()
    flushes_subnormals = True

    def require_tiles(self, x: Val) -> None:
        tsr.require(self.tile in (2, 4) and x.ndim == 4, "expected tiles of 2 or 4, and an image of rank 4")
        sizes = x.static_shape[1:]
        whole = None not in sizes and all(n and n > 2 and (n - 2) % self.tile == 0 for n in sizes[:2])
        tsr.require(whole, "the image {} is not a static number of whole tiles", x.shape)
        tsr.require(
            0 < (sizes[2] or 0) <= MOST_WINOGRAD_CHANNELS, "the image {} has too many channels, or none", x.shape
        )

    @staticmethod
    def pixels(x: Measured) -> AnyShape:
        return x.shape[0], x.shape[1] - 2, x.shape[2] - 2

    def filters(self, other: Measured) -> AnyExtent:
        """Their number, from the second operand."""
        raise NotImplementedError

    def flops(self, x: Measured, other: Measured, *_: Measured) -> AnyExtent:
        """Those of the direct method."""
        return 18 * tsr.product([*self.pixels(x), x.shape[3], self.filters(other)])

    @staticmethod
    def windows(x: Array) -> Array:
        return np.lib.stride_tricks.sliding_window_view(x, (3, 3), (1, 2))


class WinogradOp(Winograd):
    """The weight is [filters, channels, 3, 3]; if `adjoint`, it is flipped and its first two axes swap roles.

    A third operand holds the transformed weight, in panels of filters: [panels, planes, channels, width].
    """

    name = "tsr.winograd"
    adjoint = Flag(False)

    def infer(self, x: Val, w: Val, transformed: Val | None = None) -> DType:
        self.require_tiles(x)
        fits = w.static_shape[2:] == (3, 3) and None not in w.static_shape and w.shape[not self.adjoint] == x.shape[3]
        tsr.require(fits, "the weight {} does not fit the image {}", w.shape, x.shape)
        if transformed is None:
            return tsr.require_kind("f", x, w)
        width = max(1, estimate(*transformed.static_shape[-1:]))
        shape = -(-self.filters(w) // width), (self.tile + 2) ** 2, x.shape[3], width
        tsr.require(transformed.shape == shape, "the transformed weight must be {}, not {}", shape, transformed.shape)
        return tsr.require_kind("f", x, w, transformed)

    def filters(self, other: Measured) -> AnyExtent:
        return other.shape[self.adjoint]

    def shapes(self, x: Measured, w: Measured, *_: Measured) -> list[AnyShape]:
        return [(*self.pixels(x), self.filters(w))]

    def evaluate(self, x: Array, w: Array, *_: Array) -> Array:
        weight = w[..., ::-1, ::-1].swapaxes(0, 1) if self.adjoint else w
        return np.einsum("nhwcrs,kcrs->nhwk", self.windows(x), weight, optimize=True)


class WinogradWeightGradOp(Winograd):
    """The adjoint of `tsr.winograd` in the weight, as [channels, 3, 3, filters] or with its `filters_first`."""

    name = "tsr.winograd_weight_grad"
    filters_first = Flag(False)
    spare = Ints((0, 0))
    """How many of the cotangent's last rows and columns are zeros that only fill up its tiles."""

    def infer(self, x: Val, dy: Val) -> DType:
        tsr.require(dy.ndim == 4 and dy.static_shape[3] is not None, "expected a static number of filters")
        self.require_tiles(x)
        fits = len(self.spare) == 2 and all(0 <= n < self.tile for n in self.spare)
        tsr.require(fits, "'spare' must hold two counts below the tile's side {}, not {}", self.tile, self.spare)
        tsr.same_shape(self.pixels(x), dy.shape[:3])
        return tsr.require_kind("f", x, dy)

    def filters(self, other: Measured) -> AnyExtent:
        return other.shape[3]

    def shapes(self, x: Measured, dy: Measured) -> list[AnyShape]:
        return [(dy.shape[3], x.shape[3], 3, 3) if self.filters_first else (x.shape[3], 3, 3, dy.shape[3])]

    def evaluate(self, x: Array, dy: Array) -> Array:
        real = np.s_[:, : dy.shape[1] - self.spare[0], : dy.shape[2] - self.spare[1]]
        order = "kcrs" if self.filters_first else "crsk"
        return np.einsum(f"nhwcrs,nhwk->{order}", self.windows(x)[real], dy[real], optimize=True)
