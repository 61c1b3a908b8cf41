"""Calls into installed packages: when they are converted, and how their failures read."""

from __future__ import annotations

import builtins
import functools
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FunctionType, MethodType, ModuleType, NoneType
from typing import Any

import numpy as np

from ....dialects.core.errors import BadIndex, BadType, BadValue, Error, Unsupported, named
from ...tracing.arrays.plain import held
from ...tracing.outside.values import are_constants, attributes, container_type, own_attribute, parts_of
from ...tracing.sources.location import public_name
from ...tracing.sources.origins import Origin, origin_of
from ...tracing.trace import here
from ...tracing.tracer import NeedsValue, Tracer, is_traced
from ..carrying.effects import context

DEEPEST_SEARCH = 6
_ON_NUMBERS = {"math", "cmath", "statistics", "bisect", "heapq", "fractions", "decimal"}
_OTHERWISE = "write this step with NumPy, or have Python run it through pb.pure_callback"


def needs_conversion(origin: Origin, arguments: Any) -> bool:
    """A call that has nothing to do with traced values runs as it is, which is faster and cannot be refused.

    A package with compiled parts also gets plain arrays so. In one without, they are treated as the user's are.
    """
    if origin is Origin.INSTALLED and context().what:
        return True
    level, visited = [arguments], set[int]()
    for _ in range(DEEPEST_SEARCH):
        if any(is_traced(held(x)) or (origin is Origin.INSTALLED and isinstance(held(x), Tracer)) for x in level):
            return True
        fresh = {id(x): x for x in level if id(x) not in visited}
        visited.update(fresh)
        level = [part for x in fresh.values() for part in _inside(x)]
    return False


def _inside(x: Any) -> Any:
    if isinstance(x, FunctionType):
        cells = [own_attribute(cell, "cell_contents") for cell in x.__closure__ or ()]
        return [*cells, *(x.__defaults__ or ())] if origin_of(x) is Origin.USER else ()
    if isinstance(x, slice):
        return x.start, x.stop, x.step
    if isinstance(x, MethodType):
        return x.__self__, x.__func__
    if isinstance(x, functools.partial):
        return x.func, *x.args, *x.keywords.values()
    if container_type(x):
        return () if are_constants(parts := parts_of(x)) else parts
    is_instance = not isinstance(x, type | ModuleType) and origin_of(type(x)) not in (Origin.OURS, Origin.STANDARD)
    return attributes(x).values() if is_instance or isinstance(x, np.poly1d | np.vectorize) else ()


@contextmanager
def blaming(f: Any) -> Iterator[None]:
    """Around a call of a library. The user cannot change what it does, and so needs other advice than for their own."""
    try:
        yield
    except (NeedsValue, Unsupported) as error:
        error.message = f"{error.message.partition('; ')[0]}; {_advice(f)}"
        raise
    except Error as error:
        if error.message.endswith(_OTHERWISE):  # the advice was about a function that the library has called
            error.message = f"{error.message.rpartition('; ')[0]}; {_advice(f)}"
        elif isinstance(error, BadType) and " on all paths " in error.message:
            error.message = f"{error.message}; {_advice(f)}"
        raise
    except Exception as error:
        is_librarys_own = type(error).__module__ != "builtins"
        if not (is_librarys_own or isinstance(error, TypeError | ValueError | AttributeError | SystemError)):
            raise
        is_deliberate = "_raised_at" in vars(error) or context().handlers
        if is_deliberate and "Tracer" not in str(error):
            raise
        kind = BadValue if isinstance(error, ValueError) else BadType
        raise kind(f"on traced values, it fails ({error}); {_advice(f)}").at(named(here(), _name(f))) from error


@contextmanager
def failing_as_ours(f: Any) -> Iterator[None]:
    """What NumPy's Python raises of its arguments reads as if we had implemented the function."""
    try:
        yield
    except (TypeError, ValueError, IndexError) as error:
        if "_raised_at" not in vars(error) or context().handlers:
            raise
        kind = BadIndex if isinstance(error, IndexError) else BadValue if isinstance(error, ValueError) else BadType
        raise kind(str(error)).at(named(here(), _name(f))) from None


def is_foreign(f: Any) -> bool:
    """Whether it belongs to an installed package, or to one of Python's own that compute with its numbers."""
    owner = type(getattr(f, "__self__", None))
    if owner.__module__ == "builtins" and owner.__name__[0].isupper() and owner is not NoneType:
        return not hasattr(builtins, owner.__name__)  # a class written in C that does not name its module
    if (module := sys.modules.get(getattr(f, "__module__", None) or type(f).__module__)) is None:
        return False
    return module.__name__.lstrip("_") in _ON_NUMBERS or origin_of(module) in (Origin.INSTALLED, Origin.EXTENSION)


def _name(f: Any) -> str:
    name = getattr(f, "__qualname__", None) or getattr(f, "__name__", type(f).__name__)
    return public_name(getattr(f, "__module__", None), name)


def _advice(f: Any) -> str:
    return f"call {_name(f)} before the traced function and pass in its result, {_OTHERWISE}"
