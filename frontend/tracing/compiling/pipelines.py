"""The user's own passes on traced code: `jit(f, pipeline=...)`."""

from __future__ import annotations

from itertools import starmap

from xdsl.dialects.builtin import ModuleOp

from ....dialects.core.errors import BadType, BadValue
from ....dialects.core.types import compatible
from ....lowering.memrefs.interface import holds_memrefs
from ....lowering.stages import Pipeline
from ....passes.rewriting.call_graph import functions_of, is_public
from ....passes.upstream.importer import imported
from ....runtime.signature import PlainSignature


def rewritten_by(pipeline: Pipeline | None, module: ModuleOp, name: str) -> ModuleOp:
    """What the passes make of a copy. They may change anything but what the entry takes and gives."""
    if pipeline is None:
        return module
    from ....runtime.compiler import room_to_compile  # which loads LLVM

    before = functions_of(module)[name].function_type
    with room_to_compile(module.location):
        module = pipeline(module)
    module = module if holds_memrefs(module) else imported(module)
    if (entry := functions_of(module).get(name)) is None or not is_public(entry):
        raise BadValue(f"the pipeline must leave the public function @{name}, which is the one to be called")
    after = PlainSignature(module, entry).type
    pairs = list(zip(before.outputs, after.outputs))
    if (
        before.inputs != after.inputs
        or len(before.outputs) != len(after.outputs)
        or not all(starmap(compatible, pairs))
    ):
        raise BadType(f"the pipeline must leave @{name} its type {before}, but makes it {after}")
    return module
