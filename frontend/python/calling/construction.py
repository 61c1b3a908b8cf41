"""Making an instance of the user's class step by step, so that all of the user's code that this runs is converted."""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from ...tracing import outside
from ...tracing.sources.origins import Origin, origin_of
from ..carrying.effects import new
from ..objects.assignment import set_attribute, store_attribute
from ..objects.methods import callee, is_written_out
from ..objects.protocols import attribute
from .harmless import only_holds


def runs_users_code(cls: object) -> bool:
    if not isinstance(cls, type) or type(cls).__call__ is not type.__call__:
        return False
    return origin_of(cls) is Origin.USER and not only_holds(cls)


def construct(cls: type[Any], /, *args: Any, **kwargs: Any) -> object:
    make: Callable[..., object] = outside.attribute(cls, "__new__")
    initialize = outside.member(cls, "__init__")
    if is_written_out(make):
        instance = callee(make)(cls, *args, **kwargs)
    else:
        instance = new(make(cls) if make is object.__new__ else make(cls, *args, **kwargs))
    if not isinstance(instance, cls) or initialize is object.__init__:
        return instance
    if dataclasses.is_dataclass(cls) and inspect.isfunction(initialize) and not is_written_out(initialize):
        _fill_fields(instance, args, kwargs)
    else:
        callee(initialize)(instance, *args, **kwargs)
    return instance


def _fill_fields(instance: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    """What the `__init__` that `dataclasses` generates does. It is shown a stand-in, which only takes notes."""
    cls, later = type(instance), list[tuple[Any, ...]]()
    given = inspect.signature(cls.__init__).bind_partial(instance, *args, **kwargs).arguments
    factories = {x.name: x.default_factory for x in dataclasses.fields(cls) if x.init and x.name not in given}
    made = {name: callee(factory)() for name, factory in factories.items() if factory is not dataclasses.MISSING}
    cls.__init__(notes := SimpleNamespace(__post_init__=lambda *rest: later.append(rest)), *args, **kwargs, **made)
    del notes.__post_init__
    for name, value in vars(notes).items():
        (store_attribute if cls.__dataclass_params__.frozen else set_attribute)(instance, name, value)
    for rest in later:
        callee(outside.member(cls, "__post_init__"))(instance, *rest)


def replace(instance: Any, /, **changes: Any) -> object:
    """`dataclasses.replace`."""
    kept = (x.name for x in dataclasses.fields(instance) if x.init and x.name not in changes)
    return callee(type(instance))(**{name: attribute(instance, name) for name in kept}, **changes)
