"""pullback: a differentiating tensor compiler.

The names below are the public interface; every sub-package is internal. They load on first use, because stock
`xdsl-opt` imports this package at each start.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

_PUBLIC = {
    "dialects.errors": ["Error"],
    "dialects.text": ["load", "parse", "to_text"],
    "lowering.registry": ["Pipeline"],
    "runtime.program": ["compile", "interpret"],
    "runtime.values": ["Data"],
}
_HOME = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = sorted(_HOME)  # pyright: ignore[reportUnsupportedDunderAll]

if TYPE_CHECKING:
    from .dialects.errors import Error as Error
    from .dialects.text import load as load
    from .dialects.text import parse as parse
    from .dialects.text import to_text as to_text
    from .lowering.registry import Pipeline as Pipeline
    from .runtime.program import compile as compile
    from .runtime.program import interpret as interpret
    from .runtime.values import Data as Data


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module 'pullback' has no attribute '{name}'")
    value = globals()[name] = getattr(import_module(f"{__name__}.{_HOME[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
