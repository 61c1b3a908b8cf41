"""Whose code a function or class is, which decides whether it is converted and how it is guarded."""

from __future__ import annotations

import functools
import os
import re
import sys
import sysconfig
from enum import IntEnum, auto
from importlib.machinery import EXTENSION_SUFFIXES
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType

_ROOT = os.path.abspath(os.path.join(__file__, *[os.pardir] * 4))
_OURS = tuple(os.path.join(_ROOT, layer, "") for layer in ("frontend", "runtime", "lowering", "passes", "dialects"))
_OURS += ("<pullback>",)
_STANDARD = ("<frozen", os.path.join(sysconfig.get_path("stdlib"), ""))
_FOUNDATIONS = {"numpy": "STANDARD", "optree": "STANDARD", "xdsl": "OURS"}
_NUMPYS_ARRAY_CODE = re.compile(
    r"polynomial|_core.(fromnumeric|function_base|numeric|shape_base)\.py|lib._(array(pad|setops|_utils)|function_base|"
    r"histograms|index_tricks|nanfunctions|polynomial|shape_base|stride_tricks|twodim_base|type_check|ufunclike)_impl"
)
_PURE_PACKAGES = {"builtins", "math", "cmath", "_operator", "operator", "itertools", "functools", "_functools", "copy"}
_PURE_PACKAGES |= {"typing", "dataclasses", "collections", "_collections", "contextlib", "enum", "numbers", "abc"}
_PURE_PACKAGES |= {"fractions", "decimal", "statistics", "bisect", "_bisect", "heapq", "_heapq", "re", "types"}
_PURE_PACKAGES |= {"numpy", "scipy", "optree", __name__.partition(".")[0]}
_IMPURE_NAMES = {"print", "input", "open", "breakpoint", "id", "eval", "exec", "globals", "__import__", "seterr"}
_IMPURE_NAMES |= {"save", "savez", "savetxt", "load", "loadtxt", "genfromtxt", "fromfile", "tofile", "loadmat"}


class Origin(IntEnum):
    OURS = auto()
    STANDARD = auto()
    """Python's own library, and NumPy but for its Python that computes with arrays. These are never converted."""
    EXTENSION = auto()
    """An installed package with compiled parts, such as SciPy. Its objects keep state where Python cannot see it."""
    INSTALLED = auto()
    USER = auto()


WRITTEN_IN_PYTHON = (Origin.USER, Origin.INSTALLED)


@functools.cache
def origin_of_file(file: str) -> Origin:
    if file.startswith(_OURS):
        return Origin.OURS
    parts = file.split(os.sep)
    if not (found := [i for i, part in enumerate(parts[:-1]) if part in ("site-packages", "dist-packages")]):
        return Origin.STANDARD if file.startswith(_STANDARD) else Origin.USER
    package, *inside = parts[found[-1] + 1 :]
    if package == "numpy" and _NUMPYS_ARRAY_CODE.match(os.sep.join(inside)):
        return Origin.EXTENSION
    if package in _FOUNDATIONS:
        return Origin[_FOUNDATIONS[package]]
    return Origin.EXTENSION if _has_compiled_parts(os.sep.join(parts[: found[-1] + 2])) else Origin.INSTALLED


@functools.cache
def _has_compiled_parts(package: str) -> bool:
    suffixes = tuple(EXTENSION_SUFFIXES)
    return package.endswith(suffixes) or any(
        name.endswith(suffixes) for *_, names in os.walk(package) for name in names
    )


def origin_of(x: FunctionType | ModuleType | type) -> Origin:
    if isinstance(x, FunctionType):
        return origin_of_file(x.__code__.co_filename)
    return _origin_of_module(x if isinstance(x, ModuleType) else sys.modules.get(x.__module__))


@functools.lru_cache(maxsize=1024)
def _origin_of_module(module: ModuleType | None) -> Origin:
    if module is None or module.__name__ == "__main__":
        return Origin.USER
    if file := vars(module).get("__file__"):
        return origin_of_file(file)
    return Origin.STANDARD if module.__name__.partition(".")[0] in sys.stdlib_module_names else Origin.USER


def is_ours(f: object) -> bool:
    """Of anything that can be called."""
    f = f.__func__ if isinstance(f, MethodType) else f
    return origin_of(f if isinstance(f, FunctionType | type) else type(f)) is Origin.OURS


def is_pure(f: object) -> bool:
    """Whether a library's function deals only with what it is handed: not with the clock, files or the screen."""
    owner = getattr(f, "__self__", None)
    home = f if owner is None or isinstance(owner, ModuleType) else owner
    is_named = isinstance(home, type | FunctionType | BuiltinFunctionType)  # a wrapper copies its function's module
    module = (is_named and home.__module__) or type(home).__module__
    is_listed = module.partition(".")[0] in _PURE_PACKAGES and not module.startswith("numpy.random")
    return is_listed and getattr(f, "__name__", "") not in _IMPURE_NAMES
