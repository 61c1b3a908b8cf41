"""Every pass by name, and `Pipeline`, which reads such names."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterable
from importlib import import_module

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.utils.arg_spec import ArgSpec, parse_pipeline
from xdsl.utils.exceptions import ArgSpecParseError

from ..dialects.core.errors import BadValue, suggest
from ..passes.manager.pipeline import PassSequence
from .order import check_order

# A pass is a frozen dataclass, whose docstring is its help. A string is "module:class", imported on first use.
PASSES: dict[str, str | type[ModulePass]] = {
    "canonicalize": "xdsl.transforms.canonicalize:CanonicalizePass",
    "cse": "xdsl.transforms.common_subexpression_elimination:CommonSubexpressionElimination",
    "dce": "xdsl.transforms.dead_code_elimination:DeadCodeElimination",
    # Ours, in the order in which they run, as in "name": "..passes.file:Class",
    "import-upstream": "..passes.upstream.importer:ImportUpstream",
    "differentiate": "..passes.autodiff.differentiate:Differentiate",
    "vectorize": "..passes.autodiff.vectorize:Vectorize",
    "partial-evaluate": "..passes.normalize.partial_evaluate:PartialEvaluate",
    "defunctionalize": "..passes.normalize.defunctionalize:Defunctionalize",
    "expand": "..passes.normalize.expand:ExpandComposites",
    "simplify": "..passes.normalize.simplify:Simplify",
    "dynamic-to-static": "..passes.normalize.simplify:DynamicToStatic",
    "eliminate-dead-code": "..passes.rewriting.dead_code:EliminateDeadCode",
    "first-order": "..lowering.stages:FirstOrder",
    "lower-convolutions": "..passes.optimize.convolutions:LowerConvolutions",
    "assign-layouts": "..passes.optimize.layouts:AssignLayouts",
    "fuse": "..passes.optimize.fuse:Fuse",
    "emit-loops": "..lowering.stages:EmitLoops",
    "lower-to-loops": "..lowering.stages:LowerToLoops",
}


def pass_named(name: str) -> type[ModulePass]:
    if name not in PASSES:
        raise BadValue(f"there is no pass '{name}'{suggest(name, PASSES)}")
    if not isinstance(home := PASSES[name], str):
        return home
    module, _, cls = home.partition(":")
    return getattr(import_module(module, __package__), cls)


def options_of(cls: type[ModulePass]) -> list[str]:
    return [field.name.replace("_", "-") for field in dataclasses.fields(cls) if field.init and field.name != "name"]


class Pipeline(PassSequence):
    """Passes to run in order: `Pipeline.parse("differentiate,cse") + [MyPass()]`. Calling it gives a new module."""

    def __init__(self, passes: str | Iterable[ModulePass | str] = ()) -> None:
        items = [passes] if isinstance(passes, str | ModulePass) else passes
        super().__init__(step for item in items for step in (_read(item) if isinstance(item, str) else [item]))

    @classmethod
    def parse(cls, text: str) -> Pipeline:
        """Reads `name{option=value ...},name`, which may be wrapped in `builtin.module(...)` as for `mlir-opt`."""
        return cls(text)

    def apply(self, step: ModulePass, context: Context, module: ModuleOp) -> None:
        check_order(step.name, module)
        super().apply(step, context, module)


def _read(text: str) -> list[ModulePass]:
    # Every pass sees the whole module, so MLIR's anchors mean nothing. Nor do spaces, but between options.
    noise = r'("[^"]*")|(?:builtin\.module|func\.func|any)\s*\(|\)|(?<=[,{])\s+|\s+(?=[,{})])'
    try:
        specs = list(parse_pipeline(re.sub(noise, lambda match: match[1] or "", text).strip()))
    except ArgSpecParseError as error:
        raise BadValue(f"cannot read the pipeline {text!r}: {str(error).strip().splitlines()[-1].strip()}") from None
    return [_instantiate(spec) for spec in specs]


def _instantiate(spec: ArgSpec) -> ModulePass:
    cls = pass_named(spec.name)
    for option in spec.parameters:
        if option.replace("_", "-") not in (known := options_of(cls)):
            takes = f"; it takes {', '.join(known) or 'none'}"
            raise BadValue(f"there is no option '{option}'{suggest(option, known) or takes}", spec.name)
    try:
        return cls.from_spec(spec)
    except ValueError as error:
        raise BadValue(str(error), spec.name) from None
