"""Writes operators.md and primitives.md from the operators' classes: `python docs/generate_operators.py`."""

import inspect
import json
import re
import sys
from pathlib import Path

import numpy as np

from pullback.dialects.core.operators import OPERATIONS, Composite, Operator
from pullback.dialects.core.settings import REQUIRED, Text
from pullback.dialects.core.types import ELEMENT_TYPES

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

[functions.md](functions.md) lists what Python code can call. [relay.md](relay.md) lists the differences from Relay.
[primitives.md](primitives.md) has the dialects `tsr` and `low`.
"""

PRIMITIVES = """\
# Primitives and loop code

<!-- Written by docs/generate_operators.py from the classes. Edit their docstrings, and run it. -->

[Operators](operators.md) expand into the primitives of `tsr`, which are written as they are, and whose tables read
the same way. The operands of an element-wise primitive have one shape, or are scalars. The operands `numbers` are
i64 scalars, which give the extents and offsets that the attributes leave to the run.

The dialect `low` is in the [last section](#low). Its tables give the kinds of the operands and results.
"""


def paragraph(text):
    return " ".join(text.split()).replace("|", "\\|")


def operands(cls):
    def spell(p):
        return f"{p.name}..." if p.kind is p.VAR_POSITIONAL else p.name if p.default is p.empty else f"[{p.name}]"

    if not issubclass(cls, Operator):
        return getattr(cls, "signature", "").replace("->", "→")
    return ", ".join(map(spell, cls.operand_parameters()))


def meaning(cls):
    """An element-wise primitive may leave that to the NumPy function that defines it."""
    function = getattr(cls, "function", None)
    if cls.__doc__ or getattr(np, name := getattr(function, "__name__", ""), ...) is not function:
        return paragraph(cls.__doc__ or "")
    return f"`np.{name}`."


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
    title = re.sub(r"pullback\.dialects\.(graph\.|tensor\.)?", "", module).replace("nn.", "Networks: ").capitalize()
    lines = [f"## {title}", "", inspect.getdoc(sys.modules[module]), ""]
    lines += "| Operator | Operands | Attributes | Meaning |", "|---|---|---|---|"
    for cls in classes:
        name = f"`{cls.name.removeprefix('graph.')}`{' †' * (issubclass(cls, Composite) and cls.has_rule())}"
        attributes = ", ".join(map(attribute, cls.settings.values()))
        lines.append(f"| {name} | {operands(cls)} | {attributes} | {meaning(cls)} |")
    return "\n".join(lines) + "\n"


def documented(*dialects):
    """Control flow and data are the language's, and have their own page."""
    ours = (cls for cls in OPERATIONS.values() if cls.__module__.startswith("pullback."))
    return [
        cls
        for cls in ours
        if cls.dialect_name() in dialects and (cls.dialect_name() != "graph" or issubclass(cls, Composite))
    ]


def sections(*dialects):
    modules = {}
    for cls in documented(*dialects):
        modules.setdefault(cls.__module__, []).append(cls)
    return [
        section(module, modules[module]) for module in sorted(modules, key=lambda m: (".nn." in m or ".low" in m, m))
    ]


def pages():
    parts = {
        "operators.md": [INTRODUCTION, *sections("graph")],
        "primitives.md": [PRIMITIVES, *sections("tsr", "low")],
    }
    return {Path(__file__).with_name(name): "\n".join(texts) for name, texts in parts.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
