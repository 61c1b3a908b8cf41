"""Products whose right operand is laid out beforehand as a register tile reads it."""

from __future__ import annotations

import math

import numpy as np

from .. import tensor as tsr
from ..core.access import Access, AnyExtent, AnyShape, Measured
from ..core.operators import Primitive
from ..core.settings import Int, Text
from ..core.types import Array, DType, estimate
from ..core.value import Val


def in_panels(x: Val, width: int) -> Val:
    """[panels, ..., width], from [..., columns]. Zeros fill up the last panel."""
    *others, columns = x.shape
    padded = tsr.pad(x, [0] * x.ndim, [*[0] * len(others), -estimate(columns) % width])
    return tsr.view(padded, [padded.shape[-1] // width, *others, width], lambda p, *i: [*i[:-1], p * width + i[-1]])


class ContractPanelsOp(Primitive):
    """`tsr.contract`, whose right operand is cut along its last axis into panels, which lie one after another.

    That axis has so many `columns`, and is the result's last too. The operand is [panels, ..., width].
    """

    name, access, addressed = "tsr.contract_panels", Access.PRODUCT, slice(None)
    spec, columns = Text(), Int()
    computes = flushes_subnormals = True

    @property
    def terms(self) -> tuple[str, str, str]:
        return tsr.ContractOp.of(spec=self.spec).terms

    def extents(self, a: Measured, panels: Measured) -> dict[str, AnyExtent]:
        return dict(zip(self.terms[0], a.shape)) | dict(zip(self.terms[1], (*panels.shape[1:-1], self.columns)))

    def infer(self, a: Val, panels: Val) -> DType:
        (left, right, out), shape = self.terms, [n or 0 for n in panels.static_shape]
        tsr.require(right[-1:] == out[-1:] and right[-1:] not in left, "only the panels may have the last letter")
        is_static = len(shape) > 1 and all(shape) and self.columns > 1
        covers = is_static and 0 <= shape[0] * shape[-1] - self.columns < shape[-1]
        tsr.require(covers, "{} is not a static number of panels for {} columns", panels.shape, self.columns)
        return tsr.ContractOp.of(spec=self.spec).infer(a, a.builder.full((*shape[1:-1], self.columns), 0, panels.dtype))

    def shapes(self, a: Measured, panels: Measured) -> list[AnyShape]:
        return [tuple(map(self.extents(a, panels).get, self.terms[2]))]

    def flops(self, a: Measured, panels: Measured) -> AnyExtent:
        return 2 * math.prod(self.extents(a, panels).values())

    def evaluate(self, a: Array, panels: Array) -> Array:
        return np.einsum(self.spec, a, np.concatenate(list(panels), -1)[..., : self.columns], optimize=True)
