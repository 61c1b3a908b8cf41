"""The names and parameters of a C interface, on which its header and its code agree."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from xdsl.dialects import func
from xdsl.dialects.builtin import TensorType, TupleType
from xdsl.ir import Attribute

from ...dialects.core.elements import is_complex
from ...dialects.core.errors import BadValue, Unsupported, named
from ...dialects.core.types import DType, StaticShape, layout_of

STATUS = {
    kind: number for number, kind in enumerate(["type", "value", "index", "memory", "recursion", "unsupported"], 1)
}
"""What a call returns for each kind of failure. Success is 0, and any other kind counts as "value"."""

CONTEXT_FUNCTIONS = "create", "destroy", "error", "interrupt", "limit_memory"


@dataclass(frozen=True)
class Port:
    """A tensor that crosses the interface."""

    name: str
    """Of its C parameter. It is never the user's, which could be a keyword or a macro."""
    label: str
    """What the user calls it: any text."""
    type: Attribute

    @cached_property
    def shape(self) -> StaticShape:
        return layout_of(self.type)[0]

    @cached_property
    def dtype(self) -> DType:
        return layout_of(self.type)[1]

    @property
    def is_in_memory(self) -> bool:
        """Whether an argument is passed by its address, and not by its value."""
        return bool(self.shape) or is_complex(self.dtype)

    @cached_property
    def extents(self) -> list[str]:
        """The parameters that stand for its `?`s."""
        return [f"{self.name}_dim{axis}" for axis, n in enumerate(self.shape) if n is None]


@dataclass(frozen=True)
class ExportedFunction:
    name: str
    symbol: str
    location: Attribute
    arguments: list[Port]
    results: list[Port]


class Interface:
    def __init__(self, prefix: str) -> None:
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", prefix):
            raise BadValue(f"the prefix must be a C identifier that starts with a letter, not {prefix!r}")
        self.prefix, self.context = prefix, f"{prefix}_context"
        self.entries: list[ExportedFunction] = []

    @property
    def symbols(self) -> list[str]:
        """All that the object shows to the linker."""
        return [*map(self.context_function, CONTEXT_FUNCTIONS), *(entry.symbol for entry in self.entries)]

    def context_function(self, name: str) -> str:
        return f"{self.context}_{name}"

    def add(self, function: func.FuncOp, arguments: Sequence[str] = (), results: Sequence[str] = ()) -> None:
        """`arguments` and `results` are labels. By default an argument has its name in the IR."""
        name, type = function.sym_name.data, function.function_type
        symbol, location = f"{self.prefix}_{identifier(name)}", named(function.location, f"@{name}")
        if "low.signature" in function.attributes:
            raise Unsupported("it is lowered already, and perhaps for another machine: export its source").at(location)
        if symbol in (self.context, *self.symbols):
            raise BadValue(f"its name in C would be {symbol}, which is taken").at(location)

        def ports(stem: str, types: Sequence[Attribute], labels: Sequence[str]) -> list[Port]:
            leaves = [leaf for type, label in zip(types, labels) for leaf in _labelled_leaves(type, label)]
            for type, _ in leaves:
                if not isinstance(type, TensorType):
                    raise Unsupported(f"a value of type {type} cannot pass to or from C").at(location)
            return [Port(f"{stem}{i}", label, type) for i, (type, label) in enumerate(leaves)]

        takes = ports("arg", type.inputs.data, arguments or [value.name_hint or "" for value in function.args])
        gives = ports("result", type.outputs.data, results or [""] * len(type.outputs))
        self.entries.append(ExportedFunction(name, symbol, location, takes, gives))


def identifier(name: str) -> str:
    """The name with an underscore for each run of what C does not allow."""
    return "_".join(re.findall(r"[A-Za-z0-9_]+", name)) or "function"


def _labelled_leaves(type: Attribute, label: str) -> Iterator[tuple[Attribute, str]]:
    if isinstance(type, TupleType):
        for i, field in enumerate(type.types):
            yield from _labelled_leaves(field, f"{label}[{i}]")
    else:
        yield type, label
