"""Generates a piece of code once, as a function, for all places whose shapes and strides are the same."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any
from weakref import WeakKeyDictionary

from ..code import BYTE, Code, Reg, Unit, buffer
from .nest import Strided, row_major

Argument = Strided | Reg | None
_NAMES: WeakKeyDictionary[Unit, dict[Hashable, str]] = WeakKeyDictionary()


def call_shared(
    code: Code,
    ctx: Reg,
    title: str,
    structure: Hashable,
    arguments: Sequence[Argument],
    generate: Callable[[Code, Reg, Sequence[Any]], None],
    optimize: bool = False,
) -> None:
    """Every register in the arguments becomes a parameter. Equal extents stay one, so that loops over them merge."""
    numbers: dict[Reg, int] = {}
    passed: list[Reg] = []

    def abstract(item: Any) -> Hashable:
        if isinstance(item, Strided):
            strides = None if item.strides == row_major(item.shape) else tuple(map(abstract, item.strides))
            return "memory", abstract(item.data), tuple(map(abstract, item.shape)), strides
        if not isinstance(item, Reg):
            return item
        if item.is_buffer or item not in numbers:
            numbers[item] = len(passed)
            passed.append(item)
        return item.kind, numbers[item]

    def concrete(item: Any, parameters: Sequence[Reg]) -> Any:
        if not isinstance(item, tuple):
            return item
        if item[0] != "memory":
            return parameters[item[1]]
        shape = tuple(concrete(n, parameters) for n in item[2])
        strides = row_major(shape) if item[3] is None else tuple(concrete(n, parameters) for n in item[3])
        return Strided(concrete(item[1], parameters), shape, strides)

    signature, names = tuple(map(abstract, arguments)), _NAMES.setdefault(code.unit, {})
    if (key := (structure, signature)) not in names:
        names[key] = f"kernel.{len(names)}.{title}"
        kinds = [buffer(BYTE), *(reg.kind for reg in passed)]
        with code.unit.function(names[key], kinds, [], optimize=optimize) as (inner, (inner_ctx, *parameters)):
            inner.location = code.location
            generate(inner, inner_ctx, [concrete(item, parameters) for item in signature])
    code.call(names[key], [ctx, *passed])
