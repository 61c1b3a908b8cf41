"""From loop code to an optimised LLVM module, by way of LLVM's text, which is the fastest way in from Python."""

from __future__ import annotations

import weakref

import llvmlite.binding as llvm
from xdsl.dialects.builtin import ModuleOp

from ..code.target import Target
from .module import Linkage, Partition
from .spelling import PREFIX

__all__ = ["PREFIX", "emit"]


def emit(module: ModuleOp, target: Target) -> llvm.ModuleRef:
    """Kernels are scheduled already, and LLVM's passes would double their compile time for nothing.

    So they form a part of their own, which joins the other after that is optimised.
    """
    machine, context, symbols = target.machine(), llvm.create_context(), Linkage(module)
    optimized, kernels = Partition(symbols, target, optimize=True), Partition(symbols, target, optimize=False)
    shared = symbols.share(optimized, kernels)
    result, rest = (_compile(part, shared, machine, context) for part in (optimized, kernels))
    result.link_in(rest)
    for value in (*result.functions, *result.global_variables):
        if value.name in symbols.private and not value.is_declaration:
            value.linkage = llvm.Linkage.internal
    return result


def _compile(
    part: Partition, shared: set[str], machine: llvm.TargetMachine, context: llvm.ContextRef
) -> llvm.ModuleRef:
    header = f'target datalayout = "{machine.target_data}"\ntarget triple = "{part.target.triple}"\n'
    module = llvm.parse_assembly(header + part.text(shared), context)
    weakref.finalize(module, id, context)  # Held from outside, the context outlives a module that dies in a cycle.
    module.verify()
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=2))
    if part.optimize:
        passes = builder.getModulePassManager()
    else:
        passes = llvm.create_new_module_pass_manager()
        passes.add_always_inliner_pass()
    passes.run(module, builder)
    llvm.NewPassManager._dispose(passes)  # `close` resolves to a base class's method, which frees nothing
    passes.detach()
    return module
