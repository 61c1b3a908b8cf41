"""pullback: a differentiating tensor compiler.

The names below are the public interface, with those that `dialects` and `passes` list; all else is internal. They load
on first use, because stock `xdsl-opt` imports this package at each start.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

_PUBLIC = {
    "dialects.core.errors": ["Error"],
    "dialects.syntax.text": ["load", "parse", "to_text"],
    "frontend.transforms.callbacks": ["pure_callback"],
    "frontend.transforms.checking": ["check_grad"],
    "frontend.transforms.control": ["cond", "fori_loop", "scan", "while_loop"],
    "frontend.transforms.derivatives": ["grad", "jvp", "stop_gradient", "value_and_grad", "vjp"],
    "frontend.transforms.export": ["export"],
    "frontend.transforms.freezing": ["freeze"],
    "frontend.transforms.jit": ["jit"],
    "frontend.importers.onnx": ["from_onnx", "save_onnx"],
    "frontend.transforms.profiling": ["profile"],
    "frontend.importers.pytorch": ["from_torch"],
    "frontend.tracing.compiling.staging": ["asarray"],
    "frontend.transforms.functions": ["checkpoint", "vmap"],
    "frontend.transforms.custom": ["custom_jvp", "custom_vjp"],
    "frontend.transforms.jacobians": ["hessian", "jacfwd", "jacobian", "jacrev"],
    "frontend.transforms.roots": ["custom_root"],
    "lowering.stages": ["Pipeline"],  # that of passes/manager, once the stages have their names
    "runtime.program": ["compile", "interpret"],
    "runtime.values": ["Data"],
}
_HOME = {name: module for module, names in _PUBLIC.items() for name in names}
_MODULES = {
    "dialects": "dialects",
    "distributed": "frontend.training.distributed",
    "extend": "frontend.extend",
    "nn": "frontend.nn",
    "optim": "frontend.training.optim",
    "passes": "passes",
    "tree": "frontend.tracing.tree",
}
__all__ = sorted([*_HOME, *_MODULES])  # pyright: ignore[reportUnsupportedDunderAll]

if TYPE_CHECKING:
    from . import dialects as dialects
    from . import passes as passes
    from .dialects.core.errors import Error as Error
    from .dialects.syntax.text import load as load
    from .dialects.syntax.text import parse as parse
    from .dialects.syntax.text import to_text as to_text
    from .frontend import extend as extend
    from .frontend import nn as nn
    from .frontend.importers.onnx import from_onnx as from_onnx
    from .frontend.importers.onnx import save_onnx as save_onnx
    from .frontend.importers.pytorch import from_torch as from_torch
    from .frontend.tracing import tree as tree
    from .frontend.tracing.compiling.staging import asarray as asarray
    from .frontend.training import distributed as distributed
    from .frontend.training import optim as optim
    from .frontend.transforms.callbacks import pure_callback as pure_callback
    from .frontend.transforms.checking import check_grad as check_grad
    from .frontend.transforms.control import cond as cond
    from .frontend.transforms.control import fori_loop as fori_loop
    from .frontend.transforms.control import scan as scan
    from .frontend.transforms.control import while_loop as while_loop
    from .frontend.transforms.custom import custom_jvp as custom_jvp
    from .frontend.transforms.custom import custom_vjp as custom_vjp
    from .frontend.transforms.derivatives import grad as grad
    from .frontend.transforms.derivatives import jvp as jvp
    from .frontend.transforms.derivatives import stop_gradient as stop_gradient
    from .frontend.transforms.derivatives import value_and_grad as value_and_grad
    from .frontend.transforms.derivatives import vjp as vjp
    from .frontend.transforms.export import export as export
    from .frontend.transforms.freezing import freeze as freeze
    from .frontend.transforms.functions import checkpoint as checkpoint
    from .frontend.transforms.functions import vmap as vmap
    from .frontend.transforms.jacobians import hessian as hessian
    from .frontend.transforms.jacobians import jacfwd as jacfwd
    from .frontend.transforms.jacobians import jacobian as jacobian
    from .frontend.transforms.jacobians import jacrev as jacrev
    from .frontend.transforms.jit import jit as jit
    from .frontend.transforms.profiling import profile as profile
    from .frontend.transforms.roots import custom_root as custom_root
    from .lowering.stages import Pipeline as Pipeline
    from .runtime.program import compile as compile
    from .runtime.program import interpret as interpret
    from .runtime.values import Data as Data


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        value = globals()[name] = import_module(f"{__name__}.{_MODULES[name]}")
        return value
    if name not in _HOME:
        raise AttributeError(f"module 'pullback' has no attribute '{name}'")
    if _HOME[name].startswith("frontend.transforms"):  # now, rather than during the first call
        import_module(f"{__name__}.runtime.compiler")
    value = globals()[name] = getattr(import_module(f"{__name__}.{_HOME[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
