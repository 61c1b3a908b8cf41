"""An object file that holds a module's functions and all the runtime they need, and its C header."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any, NamedTuple

import llvmlite.binding as llvm
from xdsl.dialects.builtin import ModuleOp

from ..dialects.core.errors import BadValue, Unsupported
from ..dialects.core.verify import verify
from ..dialects.graph import callbacks
from ..lowering.code import Unit
from ..lowering.code.borrowed import LAPACK, SPECIAL
from ..lowering.code.target import CPUS, Target
from ..lowering.emit import emit
from ..lowering.export import calls, contexts
from ..lowering.export.header import header
from ..lowering.export.interface import Interface, identifier
from ..lowering.memrefs.interface import holds_memrefs
from ..lowering.native import allocator, pool
from ..lowering.native.platform import require_support
from ..lowering.stages import Options, lower
from ..passes.rewriting.call_graph import functions_of
from . import shim
from .compiler import as_json, room_to_compile

BASELINE_CPUS = {"x86_64": "x86-64", "aarch64": "generic"}
MOST_THREADS = 1024


class Exported(NamedTuple):
    object_code: bytes
    header: str


def default_prefix(path: str) -> str:
    return re.sub(r"^(?![A-Za-z])", "pb_", identifier(PurePath(path).stem))


def target_for(triple: str | None, cpu: str | None, threads: int) -> Target:
    """By default this machine; for a triple alone, the oldest CPU of its architecture."""
    if not isinstance(threads, int) or not 1 <= threads <= MOST_THREADS:
        raise BadValue(f"the number of threads must be from 1 to {MOST_THREADS}, not {threads!r}")
    if triple is None:
        target = Target.host() if cpu is None else Target.named(cpu)
        require_support(target.architecture, "name a target, such as x86_64-linux-gnu, to compile for another machine")
        return replace(target, threads=threads)
    if not (parts := re.fullmatch(r"(x86_64|aarch64|arm64)(?:(?:-unknown|-pc)?-linux(?:-(gnu|musl))?)?", triple)):
        raise Unsupported(f"cannot compile for '{triple}'; the targets are x86_64-linux-gnu and aarch64-linux-gnu")
    architecture = parts[1].replace("arm64", "aarch64")
    target = Target.named(cpu or BASELINE_CPUS[architecture])
    if target.architecture != architecture:
        suitable = (name for name, vectors in CPUS.items() if vectors.architecture == architecture)
        raise BadValue(f"'{cpu}' is no {architecture} CPU; those are {', '.join(suitable)}")
    return replace(target, triple=f"{architecture}-unknown-linux-{parts[2] or 'gnu'}", threads=threads)


def export(module: ModuleOp, interface: Interface, target: Target, options: Mapping[str, Any]) -> Exported:
    """Compiles the interface's entries. The module does not change."""
    if holds_memrefs(module):
        raise Unsupported("functions on memrefs cannot be exported; export the program as it is before lower-to-scf")
    target = replace(target, stands_alone=True)
    with room_to_compile(interface.entries[0].location):
        verify(module)
        lower(module := module.clone(), [entry.name for entry in interface.entries], target, Options.given(options))
        modules = [module, _surroundings(module, interface, target)]
        code, needs_lapack = _link(modules, interface.symbols, target)
    return Exported(code, header(interface, target, needs_lapack))


def _surroundings(module: ModuleOp, interface: Interface, target: Target) -> ModuleOp:
    """The runtime and the C functions. They are a module of their own, so that the user's names cannot meet theirs."""
    unit, lowered = Unit(target), functions_of(module)
    for part in allocator, pool, shim:
        part.define(unit)
    notes = [lowered[entry.name].attributes for entry in interface.entries]
    contexts.define(unit, interface, recursive=any("low.recursive" in note for note in notes))
    for entry, note in zip(interface.entries, notes):
        scratch = as_json(note["low.scratch"]) if "low.scratch" in note else []
        calls.define(unit, entry, dict(as_json(note["low.aliases"])), scratch)
    return unit.module


def _link(modules: Sequence[ModuleOp], symbols: Sequence[str], target: Target) -> tuple[bytes, bool]:
    """The object, and whether it needs LAPACK.

    Only `symbols` stay visible, so any number of objects link together. What they do not reach is dropped.
    """
    machine, context = target.machine(), llvm.create_context()

    def compiled(module: ModuleOp) -> llvm.ModuleRef:
        with emit(module, target) as own:
            return llvm.parse_bitcode(own.as_bitcode(), context)

    with compiled(modules[0]) as linked:
        for module in modules[1:]:
            linked.link_in(compiled(module))
        for value in (*linked.functions, *linked.global_variables):
            if not value.is_declaration and not value.name.startswith(contexts.PROVISIONAL):
                value.linkage = llvm.Linkage.internal
        passes = llvm.create_new_module_pass_manager()
        passes.add_global_dead_code_eliminate_pass()
        passes.run(linked, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
        for symbol in symbols:
            function = linked.get_function(contexts.PROVISIONAL + symbol)
            function.name = symbol
            if function.name != symbol:  # LLVM has made it unique
                raise BadValue(f"the runtime needs the name {symbol} itself; choose another prefix")
        needs_lapack = _replace_scipy(linked)
        return machine.emit_object(linked), needs_lapack


def _replace_scipy(linked: llvm.ModuleRef) -> bool:
    """Gives LAPACK's functions their ordinary symbols, and says whether there are any. SciPy's own have none."""
    imports = [function for function in linked.functions if function.is_declaration]
    for function in imports:
        if function.name.startswith(callbacks.PREFIX):
            raise Unsupported("a callback runs Python, so it cannot be exported")
        if function.name.startswith(SPECIAL):
            raise Unsupported(f"{function.name.rpartition('.')[0]} runs SciPy's own code, so it cannot be exported")
    subroutines = [function for function in imports if function.name.startswith(LAPACK)]
    for function in subroutines:
        function.name = function.name.removeprefix(LAPACK) + "_"
    return bool(subroutines)
