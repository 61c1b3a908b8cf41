"""Writes operators.md from the operators' classes: `python docs/generate_operators.py`."""

import inspect
import json
import sys
from pathlib import Path

import numpy as np

from pullback.dialects.core.operators import OPERATIONS, Composite
from pullback.dialects.core.settings import REQUIRED, Text
from pullback.dialects.core.types import ELEMENT_TYPES
from pullback.frontend.tracing.tracer import FUNCTIONS, UFUNCS

PAGE = Path(__file__).with_name("operators.md")

INTRODUCTION = """\
# Operators

<!-- Written by docs/generate_operators.py from the classes. Edit their docstrings, and run it. -->

Every operator of the `graph` dialect is written `name operands {attributes} : type`:

```mlir
%y = graph.sum %x {axis = [1], keepdims = true} : (tensor<?x4xf32>) -> tensor<?x1xf32>
```

Any extent may be `?`. Element types are never promoted: use `cast`. A negative axis counts from the last. Each
operator has derivatives of every order in its float operands. It gets them from its expansion into `tsr` primitives,
unless it is marked † for a rule of its own. In the tables, an operand in brackets is optional, and an attribute
shows its default, if it has one.

The [last section](#numpy) lists what Python code can call. [relay.md](relay.md) lists the differences from Relay.
"""

NUMPY = """\
## NumPy

These functions work on traced arrays, as do Python's operators, the methods of the same names, basic and advanced
indexing, and `x[key] = value`. Element types follow NumPy 2. Any other function or argument is an error that names it
and the line.

- A result whose type NumPy would make other than float32, float64, int32, int64 or bool is an error.
- Slices, transposes, flips and splits are views, as in NumPy. `reshape` and `ravel` may or may not be, so once either
  array has been assigned to, reading the other is an error.
- A traced mask, traced slice bounds, `nonzero` and `bincount` give dynamic extents.
- `np.sort` and `np.argsort` are always stable. Ufuncs take `out=` and `dtype=`, and binary ones have `.outer`.
"""


def paragraph(text):
    return " ".join(text.split()).replace("|", "\\|")


def operands(cls):
    def spell(p):
        return f"{p.name}..." if p.kind is p.VAR_POSITIONAL else p.name if p.default is p.empty else f"[{p.name}]"

    return ", ".join(map(spell, list(inspect.signature(cls.expand).parameters.values())[1 + cls.takes_builder() :]))


def attribute(setting):
    default = setting.default
    if default is REQUIRED or default is None:
        text = f"`{setting.name}`" + " (optional)" * (default is None)
    else:
        literal = ELEMENT_TYPES[default] if isinstance(default, np.dtype) else json.dumps(default)
        text = f"`{setting.name} = {literal}`".replace("Infinity", "inf")
    others = [f'`"{choice}"`' for choice in setting.choices if choice != default] if isinstance(setting, Text) else []
    return f"{text} ({'' if default is REQUIRED else 'or '}{', '.join(others)})" if others else text


def section(module, classes):
    title = module.removeprefix("pullback.dialects.graph.").replace("nn.", "Networks: ").capitalize()
    lines = [f"## {title}", "", inspect.getdoc(sys.modules[module]), ""]
    lines += "| Operator | Operands | Attributes | Meaning |", "|---|---|---|---|"
    for cls in classes:
        name = f"`{cls.name.removeprefix('graph.')}`{' †' * cls.has_rule()}"
        attributes = ", ".join(map(attribute, cls.settings.values()))
        lines.append(f"| {name} | {operands(cls)} | {attributes} | {paragraph(inspect.getdoc(cls))} |")
    return "\n".join(lines) + "\n"


def numpy_name(function):
    if getattr(function, "__module__", None) in ("math", "builtins"):
        return None
    if isinstance(owner := getattr(function, "__self__", None), np.ufunc):
        return None if function.__name__ == "outer" else f"{owner.__name__}.{function.__name__}"
    if getattr(np.linalg, function.__name__, None) is function:
        return f"linalg.{function.__name__}"
    if getattr(np.ndarray, function.__name__, None) is function:
        return f"ndarray.{function.__name__}"
    return None if function.__name__ in ("getitem", "setitem") else function.__name__


def page():
    modules = {}
    for cls in OPERATIONS.values():
        if issubclass(cls, Composite) and cls.__module__.startswith("pullback.dialects.graph."):
            modules.setdefault(cls.__module__, []).append(cls)
    sections = [section(module, modules[module]) for module in sorted(modules, key=lambda m: (".nn." in m, m))]
    lists = [
        f"**{title}:** {', '.join(f'`{name}`' for name in sorted(set(filter(None, map(numpy_name, table)))))}.\n"
        for title, table in (("Ufuncs", [f for f in UFUNCS if isinstance(f, np.ufunc)]), ("Functions", FUNCTIONS))
    ]
    return "\n".join([INTRODUCTION, *sections, NUMPY, *lists])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
