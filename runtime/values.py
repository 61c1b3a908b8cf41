"""Values of data types as Python sees them. They may be nested a million deep, so nothing here recurses."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any, TypeAlias

import numpy as np

Recursion: TypeAlias = Generator["Recursion", Any, Any]
"""A recursive function written as a generator, in which `yield f(x)` stands for the call `f(x)`."""

_LONGEST_REPR = 2000  # in parts: constructors, fields and punctuation


def unwind(call: Recursion) -> Any:
    """Runs a recursion with its frames on the heap."""
    frames, result = [call], None
    while frames:
        try:
            frames.append(frames[-1].send(result))
            result = None
        except StopIteration as returned:
            frames.pop()
            result = returned.value
    return result


class Data:
    """An immutable value of an algebraic data type: `Data("Cons", 1.0, Data("Nil"))`.

    Its fields are arrays, tuples and other `Data`. It can be matched: `case Data("Cons", (head, tail))`.
    """

    __slots__ = ("_constructor", "_fields")
    __match_args__ = ("constructor", "fields")

    def __init__(self, constructor: str, *fields: Any) -> None:
        self._constructor, self._fields = constructor, fields

    @property
    def constructor(self) -> str:
        return self._constructor

    @property
    def fields(self) -> tuple[Any, ...]:
        return self._fields

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Data):
            return NotImplemented
        pending: list[tuple[Any, Any]] = [(self, other)]
        seen: set[tuple[int, int]] = set()  # a value that shares its parts may be exponentially large as a tree
        while pending:
            a, b = pending.pop()
            if isinstance(a, Data) and isinstance(b, Data):
                if a.constructor != b.constructor:
                    return False
                if (id(a), id(b)) not in seen:
                    seen.add((id(a), id(b)))
                    pending.append((a.fields, b.fields))
            elif isinstance(a, tuple) and isinstance(b, tuple):
                if len(a) != len(b):
                    return False
                pending += zip(a, b)
            elif isinstance(a, Data | tuple) or isinstance(b, Data | tuple) or not np.array_equal(a, b):
                return False
        return True

    def __repr__(self) -> str:
        parts: list[str] = []

        def show(value: Any) -> Recursion:
            if not isinstance(value, Data | tuple):
                parts.append(repr(value))
                return
            items = (value.constructor, *value.fields) if isinstance(value, Data) else value
            parts.append("Data(" if isinstance(value, Data) else "(")
            for i, item in enumerate(items):
                parts.append(", " if i else "")
                if len(parts) > _LONGEST_REPR:
                    parts.append("...")
                    break
                yield show(item)
            parts.append(",)" if isinstance(value, tuple) and len(value) == 1 else ")")

        unwind(show(self))
        return "".join(parts)
