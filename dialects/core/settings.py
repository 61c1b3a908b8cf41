"""Typed attributes: `strides = Ints((1, 1))` in an operator's class reads as a Python tuple on its instances."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import lru_cache
from numbers import Integral
from types import MappingProxyType
from typing import Any, Generic, Self, TypeVar, cast, overload

import numpy as np
from xdsl.dialects.builtin import ArrayAttr, BoolAttr, DictionaryAttr, FloatAttr, IntegerAttr, StringAttr, f64, i1, i64
from xdsl.ir import Attribute, Operation

from .errors import BadType, BadValue
from .types import DTYPES, DType, element_type

T = TypeVar("T")
REQUIRED: Any = object()
RECENT_VALUES = 1024
_integer = lru_cache(maxsize=4096)(IntegerAttr)


def encode(value: object) -> Attribute:
    match value:
        case bool():
            return BoolAttr.from_bool(value)
        case int() if not -(2**63) <= value < 2**63:
            raise BadValue(f"{value} does not fit in 64 bits")
        case int():
            return _integer(value, i64)
        case float():
            return FloatAttr(value, f64)
        case str():
            return StringAttr(value)
        case np.dtype():
            return element_type(value)
        case np.generic():
            return encode(value.item())
        case Mapping():
            return DictionaryAttr({_only(key, str): encode(item) for key, item in value.items()})
        case _:
            return ArrayAttr([encode(item) for item in cast(Iterable[object], value)])


def decode(attribute: Attribute) -> object:
    if isinstance(attribute, IntegerAttr):
        return bool(attribute.value.data) if attribute.type == i1 else attribute.value.data
    if isinstance(attribute, FloatAttr):
        return attribute.value.data
    if isinstance(attribute, StringAttr):
        return attribute.data
    if isinstance(attribute, ArrayAttr):
        return tuple(map(decode, attribute.data))
    if isinstance(attribute, DictionaryAttr):
        return MappingProxyType({key: decode(item) for key, item in attribute.data.items()})
    return DTYPES.get(attribute, attribute)


class Setting(Generic[T]):
    """One attribute of an operator. Without a default it is required."""

    expected: str

    def __init__(self, default: T = REQUIRED) -> None:
        self.default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self.name, self._key = name, f"_{name}"
        self._recent: dict[int, tuple[Attribute, T]] = {}

    def convert(self, value: Any) -> T:
        """Raises TypeError for a value of the wrong kind."""
        raise NotImplementedError

    def checked(self, value: object) -> T:
        try:
            return self.convert(value)
        except TypeError:
            raise BadType(f"'{self.name}' must be {self.expected}, not {value!r}") from None

    @overload
    def __get__(self, op: None, owner: type) -> Self: ...
    @overload
    def __get__(self, op: Operation, owner: type) -> T: ...
    def __get__(self, op: Operation | None, owner: type) -> T | Self:
        if op is None:
            return self
        attribute = op.attributes.get(self.name)
        if attribute is None:
            if self.default is REQUIRED:
                raise BadValue(f"the attribute '{self.name}' is missing")
            return self.default
        seen = op.__dict__.get(self._key)
        if seen is None or seen[0] is not attribute:
            seen = vars(op)[self._key] = self._decoded(attribute)
        return seen[1]

    def _decoded(self, attribute: Attribute) -> tuple[Attribute, T]:
        """Operations share their attributes with their prototype. By identity, because attributes hash slowly."""
        if (found := self._recent.get(id(attribute))) is None:
            if len(self._recent) >= RECENT_VALUES:
                self._recent.clear()
            found = self._recent[id(attribute)] = attribute, self.checked(decode(attribute))
        return found

    def __set__(self, op: Operation, value: T) -> None:
        if repr(value := self.checked(value)) == repr(self.default):
            op.attributes.pop(self.name, None)
        else:
            op.attributes[self.name] = encode(value)


def _only(value: Any, *kinds: type) -> Any:
    if not isinstance(value, kinds):
        raise TypeError
    return value


def _integers(value: Any) -> tuple[int, ...]:
    return tuple(int(_only(n, int, Integral)) for n in ([value] if isinstance(value, Integral) else value))


class Int(Setting[int]):
    expected = "an integer"

    def convert(self, value: Any) -> int:
        return int(_only(value, Integral))


class OptionalInt(Setting[int | None]):
    expected = "an integer"

    def __init__(self) -> None:
        super().__init__(None)

    def convert(self, value: Any) -> int | None:
        return None if value is None else int(_only(value, Integral))


class Ints(Setting[tuple[int, ...]]):
    """A lone integer counts as a list of one."""

    expected = "a list of integers"

    def convert(self, value: Any) -> tuple[int, ...]:
        return _integers(value)


class OptionalInts(Setting[tuple[int, ...] | None]):
    expected = "a list of integers"

    def __init__(self) -> None:
        super().__init__(None)

    def convert(self, value: Any) -> tuple[int, ...] | None:
        return None if value is None else _integers(value)


class IntRows(Setting[tuple[tuple[int, ...], ...]]):
    expected = "a list of lists of integers"

    def convert(self, value: Any) -> tuple[tuple[int, ...], ...]:
        return tuple(map(_integers, value))


class Float(Setting[float]):
    expected = "a number"

    def convert(self, value: Any) -> float:
        return float(_only(value, Integral, float, np.floating))


class OptionalFloat(Setting[float | None]):
    expected = "a number"

    def __init__(self) -> None:
        super().__init__(None)

    def convert(self, value: Any) -> float | None:
        return None if value is None else float(_only(value, Integral, float, np.floating))


class Floats(Setting[tuple[float, ...]]):
    expected = "a list of numbers"

    def convert(self, value: Any) -> tuple[float, ...]:
        return tuple(float(_only(number, Integral, float, np.floating)) for number in value)


class Flag(Setting[bool]):
    expected = "true or false"

    def convert(self, value: Any) -> bool:
        return bool(_only(value, Integral, np.bool_))


class Text(Setting[str]):
    """A string; one of `choices`, if there are any."""

    def __init__(self, default: str = REQUIRED, choices: Iterable[str] = ()) -> None:
        super().__init__(default)
        self.choices = tuple(choices)
        self.expected = " or ".join(f'"{choice}"' for choice in self.choices) or "a string"

    def convert(self, value: Any) -> str:
        if self.choices and value not in self.choices:
            raise TypeError
        return _only(value, str)


class ElementType(Setting[DType]):
    expected = "an element type such as f32"

    def convert(self, value: Any) -> DType:
        return np.dtype(_only(value, np.dtype, type, str))


class OptionalTable(Setting[Mapping[str, object] | None]):
    """It reads as a mapping that cannot be changed: assign a new one."""

    expected = "a dictionary of numbers, strings, lists and dictionaries"

    def __init__(self) -> None:
        super().__init__(None)

    def convert(self, value: Any) -> Mapping[str, object] | None:
        if value is None or isinstance(value, MappingProxyType):
            return value
        return cast(Mapping[str, object], decode(encode(_only(value, Mapping))))
