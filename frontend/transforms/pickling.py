"""How transformed functions are pickled and copied."""

from __future__ import annotations

import functools
import sys


def global_name(f: object) -> str | None:
    """The name that a decorated function has in its module. Under that name lies `f`, and not what it wraps."""
    name: str = getattr(f, "__qualname__", "")
    module = sys.modules.get(getattr(f, "__module__", ""))
    found = functools.reduce(lambda owner, part: getattr(owner, part, None), name.split("."), module)
    return name if found is f else None
