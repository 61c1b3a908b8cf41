"""Tensors that are put together inside a kernel. `assign-layouts` writes these where they save passes over memory."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from xdsl.ir import SSAValue

from .. import tensor as tsr
from ..core.access import FREE, SIMPLE, Access, AnyShape, Apply, Bounded, Expression, Input, Measured, Store
from ..core.lanes import Batch, Lanes
from ..core.operators import Cotangents, Primitive
from ..core.settings import Flag, Ints
from ..core.types import Array, DType, layout_of
from ..core.value import Extent, Val
from .affine import Affine, Index


class StackOp(Primitive):
    """Its operands, side by side along a new last axis."""

    name, access, cost = "tsr.stack", Access.STACK, SIMPLE
    linear = True

    def infer(self, first: Val, *others: Val) -> DType:
        for x in others:
            tsr.same_shape(first.shape, x.shape)
        return tsr.require_kind("fib", first, *others)

    def shapes(self, *parts: Measured) -> list[AnyShape]:
        return [(*tsr.best_known(*(x.shape for x in parts)), len(parts))]

    def stores(self, point: Index, *parts: Input) -> list[tuple[SSAValue, Store]]:
        return [(part.value, Store((*point, Affine(i)))) for i, part in enumerate(parts)]

    def evaluate(self, *parts: Array) -> Array:
        return np.stack(parts, -1)

    def vjp(self, g: Val, y: Val, *parts: Val) -> Cotangents:
        return [tsr.pick(g, -1, i) for i in range(len(parts))]

    def batch(self, size: Extent, *parts: Lanes) -> Batch:
        return self(*(x.stacked(size) for x in parts))


class SpliceOp(Primitive):
    """`base`, with `part` written from `corner` on, or added if it `adds`. It fills any `?` axis."""

    name, access, cost = "tsr.splice", Access.SPLICE, FREE
    corner = Ints()
    adds = Flag(False)
    linear = True

    def infer(self, base: Val, part: Val) -> DType:
        message = "the shape {} does not fit into {} at {}"
        tsr.require(len(self.corner) == base.ndim == part.ndim > 0, message, part.shape, base.shape, self.corner)
        for start, m, n in zip(self.corner, part.shape, base.shape):
            is_static = isinstance(m, int) and isinstance(n, int)
            fits = 0 <= start <= n - m if is_static else start == 0 and tsr.equal(m, n)
            tsr.require(fits, message, part.shape, base.shape, self.corner)
        return tsr.require_kind("fi" if self.adds else "fib", base, part)

    @property
    def box(self) -> dict[int, range]:
        """What the part covers of each axis that it does not fill."""
        whole, part = (layout_of(x.type)[0] for x in self.operands)
        sizes = enumerate(zip(self.corner, part, whole))
        return {axis: range(start, start + m) for axis, (start, m, n) in sizes if m is not None and n not in (None, m)}

    def element(self, index: Index, base: Input, part: Input) -> Expression:
        def inside() -> Expression:
            x = part[[i - start for i, start in zip(index, self.corner)]]
            return Apply(x.dtype, "add", (base[index], x)) if self.adds else x

        bounds = [Bounded(index[axis], span) for axis, span in self.box.items()]
        return base.reader.within(bounds, inside, lambda: base[index])

    def evaluate(self, base: Array, part: Array) -> Array:
        result, box = base.copy(), tuple(slice(start, start + n) for start, n in zip(self.corner, part.shape))
        result[box] = base[box] + part if self.adds else part
        return result

    def vjp(self, g: Val, y: Val, base: Val, part: Val) -> Cotangents:
        return g if self.adds else self(g, tsr.zeros_like(part)), tsr.view(g, part.shape, self._shifted)

    def batch(self, size: Extent, base: Lanes, part: Lanes) -> Batch:
        return self.of(corner=(0, *self.corner), adds=self.adds)(base.stacked(size), part.stacked(size))

    def _shifted(self, *index: Affine) -> Sequence[Affine]:
        return [i + start for i, start in zip(index, self.corner)]
