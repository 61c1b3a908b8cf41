"""Python's own control flow on traced values."""

from collections.abc import Callable
from typing import Any


def converted(f: Callable[..., Any]) -> Callable[..., Any]:
    return f
