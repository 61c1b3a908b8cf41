"""The default pipeline, from any program down to loop nests."""

from __future__ import annotations

import gc
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import Any

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.passes import ModulePass

from ..dialects.core.errors import BadValue
from ..dialects.syntax.text import to_text
from ..passes.autodiff.differentiate import Differentiate
from ..passes.normalize.core_form import first_order
from ..passes.optimize.convolutions import LowerConvolutions
from ..passes.optimize.fuse import Fuse
from ..passes.optimize.layouts import AssignLayouts
from ..passes.rewriting.call_graph import functions_of, remove_unreachable
from ..passes.upstream.importer import import_upstream
from .code.target import Target
from .memory.functions import lower_functions


@dataclass(frozen=True)
class Options:
    winograd: bool = True
    """Whether f32 3x3 convolutions may use Winograd's method, which rounds a little more."""
    profile: bool = False


@dataclass(frozen=True)
class FirstOrder(ModulePass):
    """Leaves only primitives, branches, loops, direct calls, references and sum types."""

    name = "first-order"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        first_order(op)


@dataclass(frozen=True)
class EmitLoops(ModulePass):
    """Gives tensors their memory, and schedules each kernel as vectorised, threaded loops for this machine."""

    name = "emit-loops"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        lower_functions(op, Target.host())


@dataclass(frozen=True)
class LowerToLoops(ModulePass):
    """Runs import-upstream, differentiate, first-order, lower-convolutions, assign-layouts, fuse and emit-loops."""

    name = "lower-to-loops"
    winograd: bool = True

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        lower(op, None, Target.host(), Options(self.winograd))


def stages(entries: Collection[str] | None, target: Target, options: Options) -> dict[str, Callable[[ModuleOp], None]]:
    context = Context()
    return {
        "import-upstream": import_upstream,
        Differentiate.name: partial(Differentiate().apply, context),
        FirstOrder.name: lambda module: first_order(module, entries),
        LowerConvolutions.name: partial(LowerConvolutions(options.winograd).apply, context),
        AssignLayouts.name: partial(AssignLayouts().apply, context),
        Fuse.name: partial(Fuse().apply, context),
        EmitLoops.name: lambda module: lower_functions(module, target, options.profile),
    }


def lower(
    module: ModuleOp, entries: Collection[str] | None, target: Target, options: Options, until: str = EmitLoops.name
) -> None:
    """Lowers what the entries reach, in place; by default every function that can be called from outside."""
    steps = stages(entries, target, options)
    if until not in steps:
        raise BadValue(f"there is no stage '{until}'; there are {', '.join(steps)}")
    if is_lowered(module):
        return
    if entries is not None:
        for name, function in functions_of(module).items():
            function.sym_visibility = None if name in entries else StringAttr("private")
        remove_unreachable(module)
    for name, step in steps.items():
        if name == EmitLoops.name:
            gc.collect(0)  # loop code can then reuse the memory of earlier stages, which Python would never give back
        step(module)
        if name == until:
            return


def text_after(module: ModuleOp, entry: str, stage: str, locations: bool = False, **options: Any) -> str:
    lower(module := module.clone(), [entry], Target.host(), Options(**options), stage)
    return to_text(module, locations=locations)


def is_lowered(module: ModuleOp) -> bool:
    return any("low.signature" in function.attributes for function in functions_of(module).values())
