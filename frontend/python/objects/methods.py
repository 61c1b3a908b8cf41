"""The special methods that Python calls unasked. The user's are converted, as any other function is."""

from __future__ import annotations

import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any

from ...tracing import outside
from ...tracing.sources.origins import WRITTEN_IN_PYTHON, Origin, origin_of


def member(x: object, name: str) -> Any:
    """What the class of `x` holds under this name."""
    return outside.member(type(x), name)


def is_written_out(f: object) -> bool:
    """Whether it is a function that is converted: neither a library's, nor one that `dataclasses` has generated."""
    is_ours_or_standard = not isinstance(f, FunctionType) or origin_of(f) in (Origin.OURS, Origin.STANDARD)
    return not is_ours_or_standard and getattr(f, "__code__").co_filename != "<string>"  # noqa: B009


def callee(f: object) -> Callable[..., Any]:
    from ..calling import calls  # which converts the code that calls this

    return calls.callee(f)


def special(x: object, name: str) -> Callable[..., Any] | None:
    """A method of the user's, bound and converted."""
    if type(x).__module__ == "builtins" or not is_written_out(method := member(x, name)):
        return None
    return functools.partial(callee(method), x)


def is_plain_object(x: object) -> bool:
    """Whether it is of the user's class, and all that it holds is in its `__dict__`."""
    classes = type(x).__mro__[:-1]
    is_users = all(origin_of(cls) in WRITTEN_IN_PYTHON or cls.__module__ in ("abc", "typing") for cls in classes)
    has_more = any(vars(cls).get("__slots__") or "__new__" in vars(cls) or "__del__" in vars(cls) for cls in classes)
    return is_users and not has_more and hasattr(x, "__dict__")
