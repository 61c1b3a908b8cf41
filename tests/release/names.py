"""Every public name with its parameters, every flag, every pass with its options, and every operator."""

import inspect
import re

from helpers.commands import run
from xdsl.ir import Operation

import pullback as pb

COMMANDS = ["pullback-opt", *(f"pullback {name}" for name in ("run", "compile", "check-grad", "profile", "draw"))]


def parameters(function):
    """Each as its name, its kind, and its default if that is a plain value."""

    def default(value):
        plain = isinstance(value, int | float | str | tuple | None)
        return "required" if value is inspect.Parameter.empty else repr(value) if plain else "optional"

    return [f"{p.name} {p.kind.name} {default(p.default)}" for p in inspect.signature(function).parameters.values()]


def functions():
    found = {name: getattr(pb, name) for name in pb.__all__}
    for prefix, module in [(name, value) for name, value in found.items() if inspect.ismodule(value)]:
        found |= {f"{prefix}.{name}": getattr(module, name) for name in module.__all__}
    primitives = inspect.getmembers(pb.extend.tsr, lambda f: inspect.isfunction(inspect.unwrap(f)))
    found |= {
        f"extend.tsr.{name}": f for name, f in primitives if f.__module__.startswith("pullback") and name[0] != "_"
    }
    found |= {"Pipeline.parse": pb.Pipeline.parse, "Pipeline.__call__": pb.Pipeline.__call__}
    return {name: parameters(value) for name, value in found.items() if callable(value)}


def flags():
    """Those of `pullback-opt` include the passes, and their options as `pass{option}`."""
    found = {}
    for command in COMMANDS:
        help = run(*command.split(), "--help").out
        found[command] = sorted(set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", help.partition("\npasses (")[0])))
        for name, text in re.findall(r"(?m)^  --([\w-]+)\n((?:      .*\n)*)", help.partition("\npasses (")[2]):
            found[command] += [name, *(f"{name}{{{option}}}" for option in re.findall(r"(?m)^ {8}([\w-]+):", text))]
    return found


def operators():
    """With the names of their attributes."""
    pb.parse("")  # loads the dialects
    classes, found = [Operation], {}
    while classes:
        classes += (cls := classes.pop()).__subclasses__()
        if cls.__module__.startswith("pullback.") and isinstance(name := getattr(cls, "name", None), str):
            found[name] = sorted(getattr(cls, "settings", ()))
    return dict(sorted(found.items()))
