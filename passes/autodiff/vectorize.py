"""The pass `vectorize`."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ...dialects.autodiff import VmapOp
from ..normalize.specialize import specialize
from .driver import rewrite_transforms


@dataclass(frozen=True)
class Vectorize(ModulePass):
    """Rewrites `autodiff.vmap` away, and with it any `grad` or `vjp` that the mapped function needs."""

    name = "vectorize"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        specialize(op)
        rewrite_transforms(op, (VmapOp,))
