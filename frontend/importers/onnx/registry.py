"""The table of operators.

An implementation takes a node's inputs by position, None for one that is left out, and its attributes by name. So
one parameter serves an attribute that a later opset made an input. An attribute without a parameter is refused, never
ignored. A parameter called `opset` gets the version in force, and one called `outputs` the number of outputs.
One that gives `NotImplemented` leaves the node to the function that ONNX defines for it.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from typing import Any, TypeVar

from ....dialects.core.errors import BadValue, Unsupported

F = TypeVar("F", bound=Callable[..., object])
K = TypeVar("K")
V = TypeVar("V")


class Implementation:
    def __init__(self, function: Callable[..., object], settings: Sequence[int], groups: Mapping[str, type]) -> None:
        self.function, self.signature = function, inspect.signature(function)
        self.settings = settings
        """The positions of float inputs that decide shapes or modes. An initializer there is not a weight."""
        self.groups = groups
        """The parameters that take several attributes at once, and the dataclasses that hold them."""

    def __call__(self, inputs: Sequence[object], attributes: Mapping[str, object], **context: int) -> Any:
        parameters, attributes = self.signature.parameters, dict(attributes)
        for name, cls in self.groups.items():
            attributes[name] = cls(**{f.name: attributes.pop(f.name) for f in fields(cls) if f.name in attributes})
        if unknown := sorted(set(attributes) - set(parameters)):
            raise Unsupported(f"the attribute '{unknown[0]}' is not supported")
        keywords = {**attributes, **{name: value for name, value in context.items() if name in parameters}}
        try:
            self.signature.bind(*inputs, **keywords)
        except TypeError as error:
            raise BadValue(str(error)) from None
        return self.function(*inputs, **keywords)


OPERATORS: dict[str, Implementation] = {}


def operator(*names: str, settings: Sequence[int] = (), groups: Mapping[str, type] | None = None) -> Callable[[F], F]:
    def register(function: F) -> F:
        OPERATORS.update(dict.fromkeys(names, Implementation(function, settings, groups or {})))
        return function

    return register


def operators(**table: Callable[..., object]) -> None:
    for name, function in table.items():
        operator(name)(function)


def choice(what: str, key: K, table: Mapping[K, V]) -> V:
    if key not in table:
        raise Unsupported(f"{what}={key!r} is not supported")
    return table[key]
