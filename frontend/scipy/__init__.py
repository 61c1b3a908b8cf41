"""SciPy on traced values.

Each module here is named after one of SciPy's subpackages, and marks our versions of its functions with `implements`.
It is imported when a function of that subpackage first meets a traced value. A function with no version is traced
through, as those of any installed package are.
"""

from __future__ import annotations

import functools
import importlib
import importlib.util
import inspect
import sys
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from ...dialects.core.errors import Error, Unsupported, named
from ..tracing.sources.location import public_name
from ..tracing.trace import ACTIVE, builder, current, here
from ..tracing.tracer import UFUNCS

Function = Callable[..., Any]
F = TypeVar("F", bound=Function)
VERSIONS: dict[object, Function] = {}
"""By SciPy's function, class or unbound method. Its ufuncs are with NumPy's, in `UFUNCS`."""


def implements(*functions: object) -> Callable[[F], F]:
    """Registers what to call in place of these, if a traced value can be reached from the arguments.

    Arrays arrive as tracers or as plain arrays. A version that gives `NotImplemented` leaves the call to SciPy's code.
    """

    def register(version: F) -> F:
        for function in functions:
            if isinstance(function, np.ufunc):
                UFUNCS[function] = version
            else:
                VERSIONS[function] = _standing_for(function, version)
        return version

    return register


def members(owner: object, *names: str) -> list[Any]:
    """Those that this release of SciPy has. Its private names come and go."""
    return [getattr(owner, name) for name in names if hasattr(owner, name)]


def _standing_for(function: Any, version: Function) -> Function:
    name = public_name(function.__module__, getattr(function, "__qualname__", function.__name__))

    def call(*args: Any, **kwargs: Any) -> Any:
        builder()
        try:
            inspect.signature(version).bind(*args, **kwargs)
        except TypeError as error:
            raise Unsupported(f"on traced values, {name} {error}").at(here()) from None
        try:
            return version(*args, **kwargs)
        except Error as error:
            raise error.at(named(here(), name)) from None

    return call


def is_scipys(f: object) -> bool:
    module = getattr(f, "__module__", None)
    return type(module) is str and module.startswith("scipy.") and type(f).__hash__ is not None


def version_of(f: Function) -> Function | None:
    _load(f.__module__.split(".")[1])
    return VERSIONS.get(f)


def version_of_ufunc(ufunc: np.ufunc) -> Function | None:
    """A ufunc does not say whose it is, but all of SciPy's are in `scipy.special`."""
    if "scipy.special" in sys.modules:
        _load("special")
    return UFUNCS.get(ufunc)


@functools.cache
def _load(subpackage: str) -> None:
    if importlib.util.find_spec(name := f"{__name__}.{subpackage}") is None:
        return
    births, token = current().births, ACTIVE.set(None)  # the module's arrays outlive this trace
    try:
        with births.at(None):  # pyright: ignore[reportArgumentType]
            importlib.import_module(name)
    finally:
        ACTIVE.reset(token)
