"""Tiling and unrolling of `scf.for` loops, which are chosen by the names of their induction variables."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ...dialects.core.errors import BadValue

LARGEST_FACTOR = 1024


@dataclass(frozen=True)
class TileLoops(ModulePass):
    """Tiles nested scf.for loops: those that have the given names, or else the outermost of each nest."""

    name = "tile-loops"
    sizes: tuple[int, ...] = (32,)
    loops: tuple[str, ...] = ()

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        from .tiling import tile_loops  # only now, since it loads xDSL's dialects

        if min(self.sizes, default=0) < 1 or len(self.loops) not in (0, len(self.sizes)):
            raise BadValue("expected one positive size for each loop, as in {loops=i,j sizes=8,4}", self.name)
        tile_loops(op, self.sizes, self.loops)


@dataclass(frozen=True)
class UnrollLoops(ModulePass):
    """Unrolls scf.for loops by a factor: those that have one of the given names, or else the innermost."""

    name = "unroll-loops"
    factor: int = 4
    loops: tuple[str, ...] = ()

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        from .unrolling import unroll_loops

        if not 0 < self.factor <= LARGEST_FACTOR:
            raise BadValue(f"the factor must be from 1 to {LARGEST_FACTOR}, not {self.factor}", self.name)
        unroll_loops(op, self.factor, self.loops)
