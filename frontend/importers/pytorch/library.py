"""PyTorch itself, which is loaded on first use."""

from __future__ import annotations

from collections.abc import Callable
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


def opaque_operator(name: str, schema: str, example_of_result: Callable[..., Any]) -> Any:
    """Defines one that PyTorch puts into graphs, and can neither see through nor run. Its row is "pullback.name"."""
    library, qualified = pytorch().library, f"pullback::{name}"
    library.define(qualified, schema)
    library.register_fake(qualified, example_of_result)
    library.register_autograd(qualified, lambda context, cotangent: None)
    return getattr(pytorch().ops.pullback, name).default
