"""The stages from any program down to loop code. Importing this gives them their names in `Pipeline`."""

from __future__ import annotations

import gc
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from ..dialects import autodiff
from ..dialects import tensor as tsr
from ..dialects.core.errors import BadType, BadValue, named
from ..dialects.core.operators import Composite
from ..dialects.graph.data import ConstructOp, DataOp
from ..dialects.graph.functions import Calling, FunctionOp, LambdaOp
from ..dialects.graph.loops import ScanOp
from ..dialects.graph.patterns import MatchOp
from ..dialects.syntax.text import to_text
from ..dialects.tensor.kernel import KernelOp
from ..passes.autodiff.differentiate import Differentiate
from ..passes.complex.split import SplitComplex, defines_complex
from ..passes.frozen.hoisting import Preparation, entries_to_hoist_from, hoist
from ..passes.frozen.panels import read_from_panels
from ..passes.manager.pipeline import PassGroup
from ..passes.manager.pipeline import Pipeline as Pipeline
from ..passes.manager.registry import PRECONDITIONS, register_pass
from ..passes.normalize.core_form import FirstOrder
from ..passes.normalize.specialize import Specialize, is_unspecialized
from ..passes.optimize.convolutions import LowerConvolutions
from ..passes.optimize.fuse import Fuse
from ..passes.optimize.layouts import AssignLayouts
from ..passes.optimize.products import FindProducts
from ..passes.optimize.storage import is_fusable
from ..passes.raising.raise_loops import RaiseLoops
from ..passes.rewriting.call_graph import fresh_name, functions_of, is_public, remove_unreachable
from ..passes.upstream.importer import ImportUpstream, is_foreign, is_lowered
from .memrefs.interface import holds_memrefs
from .scf.loops import TileLoops, UnrollLoops

if TYPE_CHECKING:
    from .code.target import Target


@dataclass(frozen=True)
class Schedule(ModulePass):
    """Writes on each kernel its tile, packing, order and parallel split for this machine, where it has none."""

    name = "schedule"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        from .code.target import Target  # only now, since it loads LLVM
        from .memory.functions import schedule_kernels

        schedule_kernels(op, Target.host())


@dataclass(frozen=True)
class HoistFrozen(ModulePass):
    """Moves an entry's work on its `graph.frozen` arguments into `@entry.prepare`, whose results it then takes too."""

    name = "hoist-frozen"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        _hoist_frozen(op, None)


@dataclass(frozen=True)
class EmitLoops(ModulePass):
    """Gives tensors their memory, and each kernel the loops of its schedule. It decides what a schedule leaves out."""

    name = "emit-loops"
    reorder_sums: bool = True

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        _emit_loops(op, None, Options(reorder_sums=self.reorder_sums))


def _any(*kinds: type[Operation]) -> Callable[[Operation], bool]:
    return lambda op: isinstance(op, kinds)


STAGES: dict[type[ModulePass], Callable[[Operation], bool]] = {
    Specialize: is_unspecialized,
    ImportUpstream: is_foreign,
    RaiseLoops: _any(),
    Differentiate: _any(autodiff.Derivative, autodiff.VmapOp),
    FirstOrder: _any(Composite, Calling, LambdaOp, FunctionOp, ConstructOp, MatchOp, ScanOp),
    SplitComplex: defines_complex,
    FindProducts: _any(),
    LowerConvolutions: _any(tsr.Convolving),
    AssignLayouts: _any(tsr.ConcatenateOp),
    Fuse: lambda op: is_fusable(op) and not isinstance(op.parent_op(), KernelOp),
    Schedule: _any(),
    EmitLoops: lambda op: op.dialect_name() in ("graph", "tsr") and not isinstance(op, DataOp),
}
"""The stages in order, each with the operations that it removes. No later stage at the tensor level brings one back."""


@dataclass(frozen=True)
class LowerToLoops(PassGroup):
    """Runs every stage, from specialize to emit-loops. If a kernel has a schedule, it starts at schedule."""

    name = "lower-to-loops"
    winograd: bool = True
    reorder_sums: bool = True

    def members(self, module: ModuleOp) -> list[ModulePass]:
        if is_lowered(module):
            return []
        if holds_memrefs(module):
            return [LowerMemrefs()]
        if any(type(op) is KernelOp and op.schedule is not None for op in module.walk()):
            _require_earlier_stages(Schedule, module, "that would regroup the kernels, so remove the schedules first")
            return [Schedule(), EmitLoops(self.reorder_sums)]
        stages = [stage for stage in STAGES if self.reorder_sums or stage is not RaiseLoops]
        chosen = {LowerConvolutions: LowerConvolutions(self.winograd), EmitLoops: EmitLoops(self.reorder_sums)}
        chosen[Fuse] = Fuse(column_sums=True)
        return [chosen.get(stage) or stage() for stage in stages]


@dataclass(frozen=True)
class EmitNests(ModulePass):
    """The last step of lower-to-scf: gives tensors their memrefs, and kernels their scalar loops."""

    name = "emit-nests"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        from .scf.functions import lower_to_nests  # only now, since it loads LLVM
        from .scf.routines import replace_routines

        replace_routines(ctx, op)
        lower_to_nests(op)


@dataclass(frozen=True)
class LowerToScf(PassGroup):
    """Lowers a tensor program to plain loop nests on shaped memrefs, in upstream dialects only."""

    name = "lower-to-scf"

    def members(self, module: ModuleOp) -> list[ModulePass]:
        if is_lowered(module):
            raise BadValue("the module is already lowered to this machine's loops", self.name)
        if holds_memrefs(module):
            return []
        is_fused = any(isinstance(op, KernelOp) for op in module.walk())
        stages = [] if is_fused else [stage for stage in STAGES if stage not in _ONLY_FOR_SPEED]
        return [stage() for stage in (*stages, EmitNests)]


_ONLY_FOR_SPEED = RaiseLoops, FindProducts, LowerConvolutions, AssignLayouts, Schedule, EmitLoops


@dataclass(frozen=True)
class LowerMemrefs(ModulePass):
    """Rewrites functions on memrefs as loop code that checks every index."""

    name = "lower-memrefs"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        _lower_memrefs(op, [name for name, f in functions_of(op).items() if is_public(f) and not f.is_declaration])


def _require_earlier_stages(
    stage: type[ModulePass], module: ModuleOp, advice: str = "'lower-to-loops' runs every stage in order"
) -> None:
    if is_lowered(module):
        raise BadValue("the module is already lowered to loops", stage.name)
    if holds_memrefs(module):
        raise BadValue("the module holds functions on memrefs, and this pass is for tensor programs", stage.name)
    for earlier in list(STAGES)[: list(STAGES).index(stage)]:
        for op in filter(STAGES[earlier], module.body.walk()):
            message = f"the pass '{earlier.name}' must run before '{stage.name}'; {advice}"
            raise BadValue(message).at(named(op.location, op.name))


for _stage in *STAGES, LowerToLoops:
    register_pass(_stage)
    if _stage not in (Specialize, ImportUpstream, RaiseLoops, Differentiate, LowerToLoops):  # these begin by importing
        PRECONDITIONS[_stage] = partial(_require_earlier_stages, _stage)
PRECONDITIONS[HoistFrozen] = partial(_require_earlier_stages, Fuse)
for _stage in HoistFrozen, LowerToScf, TileLoops, UnrollLoops:
    register_pass(_stage)


@dataclass(frozen=True)
class Options:
    winograd: bool = True
    """Whether f32 3x3 convolutions may use Winograd's method, which rounds a little more."""
    reorder_sums: bool = True
    """Whether a loop may add up its terms in any order, as it must to become array operations."""
    profile: bool = False
    """Only for the profiler, since such code needs a table to count in."""

    @staticmethod
    def given(options: Mapping[str, bool]) -> Options:
        if unknown := options.keys() - {"winograd", "reorder_sums"}:
            raise BadType(f"there is no option '{min(unknown)}'; there are only winograd and reorder_sums")
        return Options(**options)


def lower(
    module: ModuleOp,
    entries: Collection[str],
    target: Target | None,
    options: Options,
    until: str = EmitLoops.name,
    hoists: bool = False,
) -> dict[str, Preparation]:
    """Lowers what the entries reach, in place, for the target or else for this machine.

    If it `hoists` frozen work, it tells for each entry that has lost some how that must now be called.
    """
    hoisted: dict[str, Preparation] = {}
    if options.profile and (is_lowered(module) or holds_memrefs(module)):
        raise BadValue("loops have no kernels left to time; profile the program as it is before it is lowered")
    if is_lowered(module):
        return hoisted
    if holds_memrefs(module):
        _lower_memrefs(module, entries, target)
        return hoisted
    for name, function in functions_of(module).items():
        function.sym_visibility = None if name in entries else StringAttr("private")
    remove_unreachable(module)
    names = [stage.name for stage in STAGES]
    for stage in LowerToLoops(options.winograd, options.reorder_sums).members(module):
        if names.index(stage.name) > names.index(until):
            break
        if hoists and isinstance(stage, Fuse):
            hoisted = _hoist_frozen(module, target)
        if isinstance(stage, EmitLoops):
            _emit_loops(module, target, options)
        elif not isinstance(stage, Schedule) or until == Schedule.name:  # emit-loops decides the same by itself
            stage.apply(Context(), module)
    return hoisted


def _hoist_frozen(module: ModuleOp, target: Target | None) -> dict[str, Preparation]:
    if not (entries := entries_to_hoist_from(module)):
        return {}
    from .code.target import Target  # only now, since it loads LLVM
    from .kernels.tiles import panel_width

    width, hoisted = partial(panel_width, target or Target.host()), dict[str, Preparation]()
    for name, entry in entries.items():
        panels = read_from_panels(entry, width)
        if preparation := hoist(entry, fresh_name(f"{name}.prepare", functions_of(module)), set(panels)):
            hoisted[name] = preparation
    return hoisted


def _emit_loops(module: ModuleOp, target: Target | None, options: Options) -> None:
    from .code.target import Target  # only now, since it loads LLVM
    from .memory.functions import lower_functions

    gc.collect(0)  # loop code can then reuse the memory of earlier stages, which Python would never give back
    lower_functions(module, target or Target.host(), options.profile, options.reorder_sums)


def _lower_memrefs(module: ModuleOp, entries: Collection[str], target: Target | None = None) -> None:
    from .code.target import Target
    from .memrefs.module import lower_memrefs

    lower_memrefs(module, entries, target or Target.host())


LISTINGS = "llvm", "asm"
"""What comes after loop code: the optimised LLVM IR, and the assembly."""


def text_after(module: ModuleOp, entries: Collection[str], stage: str, locations: bool = False, **options: bool) -> str:
    """What the entries are after one of the stages, or as one of the listings. The module does not change."""
    if stage not in (names := [*(stage.name for stage in STAGES), *LISTINGS]):
        raise BadValue(f"there is no stage '{stage}'; there are {', '.join(names)}")
    until = EmitLoops.name if stage in LISTINGS else stage
    lower(module := module.clone(), entries, None, Options.given(options), until, hoists=True)
    if stage not in LISTINGS:
        return to_text(module, locations=locations)
    from .code.target import Target
    from .emit import emit

    with emit(module, target := Target.host()) as compiled:
        return str(compiled) if stage == "llvm" else target.machine().emit_assembly(compiled)
