"""PyTorch itself, which is loaded on first use."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from ....dialects.core.errors import Unsupported


def pytorch() -> Any:
    try:
        return import_module("torch")
    except ImportError as error:
        raise Unsupported("pb.from_torch needs PyTorch: pip install 'pullback[torch]'") from error


def name_of(target: Any) -> str:
    """Such as "relu" or "add.Tensor"."""
    name = str(target) if hasattr(target, "namespace") else target.__name__
    return name.removeprefix("aten.").removesuffix(".default")
