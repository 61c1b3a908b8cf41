"""Type parameters. A function is generic in the variables that its signature holds, and a call's types bind them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import TypeAlias, TypeVar, cast

from xdsl.dialects.builtin import ArrayAttr, TensorType
from xdsl.ir import Attribute, ParametrizedAttribute

from .errors import Unsupported
from .limits import LONGEST_INSTANCE
from .types import VarType

AttributeT = TypeVar("AttributeT", bound=Attribute)
Binding: TypeAlias = dict[Attribute, Attribute]


def parts(attribute: Attribute) -> tuple[Attribute, ...]:
    if isinstance(attribute, ArrayAttr):
        return attribute.data
    return attribute.parameters if isinstance(attribute, ParametrizedAttribute) else ()


def within(attribute: Attribute) -> Iterator[Attribute]:
    """The attribute and all that it holds, but for the insides of tensor types."""
    pending = [attribute]
    while pending:
        yield (found := pending.pop())
        pending += () if isinstance(found, TensorType) else reversed(parts(found))


def variables(type: Attribute) -> list[Attribute]:
    return list(dict.fromkeys(part for part in within(type) if isinstance(part, VarType)))


def rewritten(attribute: AttributeT, change: Callable[[Attribute], Attribute]) -> AttributeT:
    """With `change` applied to every part, innermost first."""
    old = parts(attribute)
    new = [rewritten(part, change) for part in old]
    if any(a is not b for a, b in zip(old, new)):
        whole = type(attribute).new(new) if isinstance(attribute, ParametrizedAttribute) else ArrayAttr(new)
        return cast(AttributeT, change(whole))
    return cast(AttributeT, change(attribute))


def substituted(type: AttributeT, binding: Mapping[Attribute, Attribute]) -> AttributeT:
    if any(len(str(argument)) > LONGEST_INSTANCE for argument in binding.values()):
        raise Unsupported("the type arguments grow without end; a recursive use must pass on those that it was given")
    return rewritten(type, lambda part: binding.get(part, part) if isinstance(part, VarType) else part)


def binding_for(generic: Attribute, instance: Attribute) -> Binding:
    """What each variable stands for where it first occurs. If the two types fit, it makes the first the second."""
    binding: Binding = {}
    pending = [(generic, instance)]
    while pending:
        a, b = pending.pop()
        if isinstance(a, VarType):
            binding.setdefault(a, b)
        elif type(a) is type(b) and not isinstance(a, TensorType):
            pending += reversed(list(zip(parts(a), parts(b))))
    return binding


def instantiated(generic: AttributeT, instance: Attribute) -> AttributeT:
    """The generic type, made as like the instance as its variables allow."""
    return generic if generic == instance else substituted(generic, binding_for(generic, instance))
