"""pullback: a differentiating tensor compiler.

The names below are the public interface; every sub-package is internal. They load on first use, because stock
`xdsl-opt` imports this package at each start.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

_PUBLIC = {
    "dialects.errors": ["Error"],
    "dialects.text": ["load", "parse", "to_text"],
    "frontend.checking": ["check_grad"],
    "frontend.control": ["cond", "fori_loop", "scan", "while_loop"],
    "frontend.derivatives": ["grad", "hessian", "jacobian", "jvp", "stop_gradient", "value_and_grad", "vjp"],
    "frontend.export": ["export"],
    "frontend.jit": ["jit"],
    "frontend.onnx": ["from_onnx", "save_onnx"],
    "frontend.profiling": ["profile"],
    "frontend.pytorch": ["from_torch"],
    "frontend.staging": ["asarray"],
    "frontend.transforms": ["checkpoint", "custom_vjp", "vmap"],
    "lowering.registry": ["Pipeline"],
    "runtime.program": ["compile", "interpret"],
    "runtime.values": ["Data"],
}
_HOME = {name: module for module, names in _PUBLIC.items() for name in names}
_MODULES = {
    "distributed": "frontend.distributed",
    "extend": "frontend.extend",
    "nn": "frontend.nn",
    "optim": "frontend.optim",
    "tree": "frontend.tree",
}
__all__ = sorted([*_HOME, *_MODULES])  # pyright: ignore[reportUnsupportedDunderAll]

if TYPE_CHECKING:
    from .dialects.errors import Error as Error
    from .dialects.text import load as load
    from .dialects.text import parse as parse
    from .dialects.text import to_text as to_text
    from .frontend import distributed as distributed
    from .frontend import extend as extend
    from .frontend import nn as nn
    from .frontend import optim as optim
    from .frontend import tree as tree
    from .frontend.checking import check_grad as check_grad
    from .frontend.control import cond as cond
    from .frontend.control import fori_loop as fori_loop
    from .frontend.control import scan as scan
    from .frontend.control import while_loop as while_loop
    from .frontend.derivatives import grad as grad
    from .frontend.derivatives import hessian as hessian
    from .frontend.derivatives import jacobian as jacobian
    from .frontend.derivatives import jvp as jvp
    from .frontend.derivatives import stop_gradient as stop_gradient
    from .frontend.derivatives import value_and_grad as value_and_grad
    from .frontend.derivatives import vjp as vjp
    from .frontend.export import export as export
    from .frontend.jit import jit as jit
    from .frontend.onnx import from_onnx as from_onnx
    from .frontend.onnx import save_onnx as save_onnx
    from .frontend.profiling import profile as profile
    from .frontend.pytorch import from_torch as from_torch
    from .frontend.staging import asarray as asarray
    from .frontend.transforms import checkpoint as checkpoint
    from .frontend.transforms import custom_vjp as custom_vjp
    from .frontend.transforms import vmap as vmap
    from .lowering.registry import Pipeline as Pipeline
    from .runtime.program import compile as compile
    from .runtime.program import interpret as interpret
    from .runtime.values import Data as Data


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        value = globals()[name] = import_module(f"{__name__}.{_MODULES[name]}")
        return value
    if name not in _HOME:
        raise AttributeError(f"module 'pullback' has no attribute '{name}'")
    value = globals()[name] = getattr(import_module(f"{__name__}.{_HOME[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
