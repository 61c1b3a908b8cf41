"""Every pass by name, and the reading of such names."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable
from typing import TypeVar

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.transforms.canonicalize import CanonicalizePass
from xdsl.transforms.common_subexpression_elimination import CommonSubexpressionElimination
from xdsl.transforms.dead_code_elimination import DeadCodeElimination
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

_XDSLS = CanonicalizePass, CommonSubexpressionElimination, DeadCodeElimination
_OURS = Vectorize, PartialEvaluate, Defunctionalize, ExpandComposites, Simplify, DynamicToStatic, EliminateDeadCode
PASSES: dict[str, type[ModulePass]] = {cls.name: cls for cls in (*_XDSLS, *_OURS)}
"""These run in any order. `lowering.stages` adds those that do not. A pass's docstring is its help."""

PRECONDITIONS: dict[type[ModulePass], Callable[[ModuleOp], None]] = {}
"""For a pass that cannot take every module, a check that raises."""


def register_pass(cls: PassT) -> PassT:
    """A class decorator that makes a pass known, by its `name`, to `Pipeline.parse` and `pullback-opt`."""
    if not (isinstance(cls, type) and issubclass(cls, ModulePass) and isinstance(getattr(cls, "name", None), str)):
        raise BadType(f"expected a subclass of xdsl.passes.ModulePass that has a name, found {cls!r}")
    known = PASSES.get(cls.name)  # one's own may be defined again, as in a notebook
    if known and (known in _XDSLS or known.__module__.startswith("pullback.")):
        raise BadValue(f"'{cls.name}' is the name of a built-in pass")
    PASSES[cls.name] = cls
    return cls


def pass_named(name: str) -> type[ModulePass]:
    if name not in PASSES:
        raise BadValue(f"there is no pass '{name}'{suggest(name, PASSES)}")
    return PASSES[name]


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
