"""Rewrites of programs. Each pass is an xDSL `ModulePass` whose fields are its options: `Differentiate(func="f")`.

Like the package's root, this is a front for all layers, so its names load on first use.
"""

from typing import TYPE_CHECKING

__all__ = [
    "AssignLayouts",
    "Defunctionalize",
    "Differentiate",
    "DynamicToStatic",
    "EliminateDeadCode",
    "EmitLoops",
    "ExpandComposites",
    "FindProducts",
    "FirstOrder",
    "Fuse",
    "HoistFrozen",
    "ImportUpstream",
    "LowerConvolutions",
    "LowerToLoops",
    "LowerToScf",
    "PartialEvaluate",
    "RaiseLoops",
    "Schedule",
    "Simplify",
    "Specialize",
    "SplitComplex",
    "TileLoops",
    "UnrollLoops",
    "Vectorize",
]

if TYPE_CHECKING:
    from ..lowering.scf.loops import TileLoops, UnrollLoops
    from ..lowering.stages import EmitLoops, HoistFrozen, LowerToLoops, LowerToScf, Schedule
    from .autodiff.differentiate import Differentiate
    from .autodiff.vectorize import Vectorize
    from .complex.split import SplitComplex
    from .normalize.core_form import FirstOrder
    from .normalize.defunctionalize import Defunctionalize
    from .normalize.expand import ExpandComposites
    from .normalize.partial_evaluate import PartialEvaluate
    from .normalize.simplify import DynamicToStatic, Simplify
    from .normalize.specialize import Specialize
    from .optimize.convolutions import LowerConvolutions
    from .optimize.fuse import Fuse
    from .optimize.layouts import AssignLayouts
    from .optimize.products import FindProducts
    from .raising.raise_loops import RaiseLoops
    from .rewriting.dead_code import EliminateDeadCode
    from .upstream.importer import ImportUpstream


def __getattr__(name: str) -> type:
    if name not in __all__:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    from ..lowering import stages  # noqa: F401 - it registers them
    from .manager.registry import PASSES

    return next(cls for cls in PASSES.values() if cls.__name__ == name)


def __dir__() -> list[str]:
    return __all__
