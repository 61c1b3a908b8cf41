"""Python functions written as text, for the checks of every call: flat code is many times faster than a walk."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

from ....runtime.frozen import SERIALS


class FlatFunction:
    def __init__(self, *parameters: str) -> None:
        self.lines: list[str] = []
        self._parameters, self._counter = parameters, itertools.count()
        self._names: dict[int, str] = {}
        self._constants: dict[str, Any] = {}

    def constant(self, value: object) -> str:
        """The name under which the function sees this very object."""
        name = self._names.setdefault(id(value), f"c{len(self._names)}")
        self._constants[name] = value
        return name

    def call(self, f: Callable[..., Any], *arguments: str) -> str:
        return f"{self.constant(f)}({', '.join(arguments)})"

    def variable(self) -> str:
        return f"v{next(self._counter)}"

    def let(self, expression: str) -> str:
        self.lines.append(f"{(name := self.variable())} = {expression}")
        return name

    def function(self, on_error: str = "raise") -> Callable[..., Any]:
        body = "".join(f"  {line}\n" for line in self.lines)
        text = f"def generated({', '.join(self._parameters)}):\n try:\n{body} except Exception:\n  {on_error}"
        exec(compile(text, "<pullback>", "exec"), self._constants)
        return self._constants.pop("generated")


def any_is_frozen(code: FlatFunction, names: list[str]) -> list[str]:
    """The test, unless there are no names. Code for other arrays would be right for frozen ones, but slower."""
    serials = code.constant(SERIALS)
    return [f"{serials} and ({' or '.join(f'id({name}) in {serials}' for name in names)})"] if names else []
