"""Every pass by name, and the reading of such names."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable
from typing import TypeVar

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.transforms import get_all_passes
from xdsl.utils.arg_spec import ArgSpec, parse_pipeline
from xdsl.utils.exceptions import ArgSpecParseError

from ...dialects.core.errors import BadType, BadValue, suggest
from ..autodiff.vectorize import Vectorize
from ..normalize.defunctionalize import Defunctionalize
from ..normalize.expand import ExpandComposites
from ..normalize.partial_evaluate import PartialEvaluate
from ..normalize.simplify import DynamicToStatic, Simplify
from ..rewriting.dead_code import EliminateDeadCode

PassT = TypeVar("PassT", bound=type[ModulePass])

_OURS = Vectorize, PartialEvaluate, Defunctionalize, ExpandComposites, Simplify, DynamicToStatic, EliminateDeadCode
PASSES: dict[str, type[ModulePass]] = {cls.name: cls for cls in _OURS}
"""These run in any order. `lowering.stages` adds those that do not. A pass's docstring is its help."""

XDSL_PASSES = {
    "canonicalize": "Applies xDSL's canonical rewrites to upstream operations, and removes dead code.",
    "cse": "Merges equal pure operations.",
    "dce": "Removes pure operations whose results are unused.",
    "licm": "Moves pure operations that do not depend on an scf.for out of it.",
    "control-flow-hoist": "Moves the operations of a branch out of it, if all of them are pure.",
    "constant-fold-interp": "Folds upstream operations on constants, by running them.",
    "scf-for-loop-range-folding": "Folds sums and products with a loop's counter into its bounds.",
    "scf-for-loop-unroll": "Unrolls each scf.for whose bounds are constants, entirely.",
    "scf-parallel-loop-tiling": "Tiles each innermost scf.parallel.",
    "lower-affine": "Rewrites affine loops, loads and stores as scf and memref.",
    "linalg-generalize-named-ops": "Rewrites named linalg operations as linalg.generic.",
    "convert-linalg-to-loops": "Rewrites linalg.generic on memrefs as scf loops.",
    "reconcile-unrealized-casts": "Removes chains of unrealized_conversion_cast that end in the type they start with.",
    "apply-pdl": "Applies the PDL patterns of a file.",
}
"""Those that are for no particular hardware, with their help. Each is loaded when it is named."""
_RESERVED = "canonicalize", "cse", "dce"

PRECONDITIONS: dict[type[ModulePass], Callable[[ModuleOp], None]] = {}
"""For a pass that cannot take every module, a check that raises."""


def register_pass(cls: PassT) -> PassT:
    """A class decorator that makes a pass known, by its `name`, to `Pipeline.parse` and `pullback-opt`."""
    if not (isinstance(cls, type) and issubclass(cls, ModulePass) and isinstance(getattr(cls, "name", None), str)):
        raise BadType(f"expected a subclass of xdsl.passes.ModulePass that has a name, found {cls!r}")
    known = PASSES.get(cls.name)  # one's own may be defined again, as in a notebook
    if cls.name in _RESERVED or (known and known.__module__.startswith("pullback.")):
        raise BadValue(f"'{cls.name}' is the name of a built-in pass")
    PASSES[cls.name] = cls
    return cls


def pass_names() -> list[str]:
    return list(XDSL_PASSES | PASSES)


def pass_named(name: str) -> type[ModulePass]:
    if name not in pass_names():
        raise BadValue(f"there is no pass '{name}'{suggest(name, pass_names())}")
    return PASSES.get(name) or get_all_passes()[name]()


def is_xdsls(cls: type[ModulePass]) -> bool:
    return cls.__module__.startswith("xdsl.")


def read_passes(text: str) -> list[ModulePass]:
    # Every pass sees the whole module, so MLIR's anchors mean nothing. Nor do spaces, but between options.
    noise = r'("[^"]*")|(?:builtin\.module|func\.func|any)\s*\(|\)|(?<=[,{])\s+|\s+(?=[,{})])'
    try:
        specs = list(parse_pipeline(re.sub(noise, lambda match: match[1] or "", text).strip()))
    except ArgSpecParseError as error:
        raise BadValue(f"cannot read the pipeline {text!r}: {str(error).strip().splitlines()[-1].strip()}") from None
    return [_instantiate(spec) for spec in specs]


def _instantiate(spec: ArgSpec) -> ModulePass:
    cls = pass_named(spec.name)
    known = [field.name.replace("_", "-") for field in dataclasses.fields(cls) if field.init and field.name != "name"]
    for option in spec.parameters:
        if option.replace("_", "-") not in known:
            takes = f"; it takes {', '.join(known) or 'none'}"
            raise BadValue(f"there is no option '{option}'{suggest(option, known) or takes}", spec.name)
    try:
        return cls.from_spec(spec)
    except ValueError as error:
        raise BadValue(str(error), spec.name) from None
