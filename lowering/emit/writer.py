"""The state of one LLVM function as it is written, and the table of rules that write it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import TYPE_CHECKING, Any, TypeVar

from xdsl.ir import Operation, SSAValue

from ..code import RegType
from .spelling import returned, type_of

if TYPE_CHECKING:
    from .module import Partition

RuleT = TypeVar("RuleT", bound=Callable[..., str | None])
RULES: dict[type[Operation], Callable[[Any, Any], str | None]] = {}
"""A rule writes an operation's instructions. It returns the operand for the result, or binds the results itself."""


def rule(*classes: type[Operation]) -> Callable[[RuleT], RuleT]:
    def register(function: RuleT) -> RuleT:
        RULES.update(dict.fromkeys(classes, function))
        return function

    return register


class Writer:
    def __init__(self, part: Partition) -> None:
        self.part = part
        self.lines: list[str] = []
        self.prologue: list[str] = []
        self.operands: dict[SSAValue, str] = {}
        """A register such as `%v1`, or the text of a constant."""
        self.block = "entry"
        self.restrictions: list[str] = []
        """The alias scopes of the `low.restrict`s that hold here."""
        self.scopes: dict[SSAValue, tuple[str, ...]] = {}
        """For a pointer, those of the `low.restrict`s that it comes from."""
        self._numbers = count()

    def kind(self, value: SSAValue) -> RegType:
        return self.part.kind(value.type)

    def type(self, value: SSAValue) -> str:
        return type_of(self.part.kind(value.type))

    def typed(self, value: SSAValue) -> str:
        return f"{type_of(self.part.kind(value.type))} {self.operands[value]}"

    def fresh(self, stem: str = "%v") -> str:
        return f"{stem}{next(self._numbers)}"

    def compute(self, instruction: str) -> str:
        name = f"%v{next(self._numbers)}"
        self.lines.append(f"{name} = {instruction}")
        return name

    def allocate(self, type: str) -> str:
        self.prologue.append(f"{(name := self.fresh())} = alloca {type}, align 64")
        return name

    def start(self, block: str) -> None:
        self.lines.append(f"{block}:")
        self.block = block

    def bind(self, values: Iterable[SSAValue], operands: Iterable[str]) -> None:
        self.operands.update(zip(values, operands))

    def call(self, callee: str, arguments: Sequence[SSAValue], results: Sequence[SSAValue]) -> None:
        type = returned([self.type(result) for result in results])
        instruction = f"call {type} {callee}({', '.join(map(self.typed, arguments))})"
        if not results:
            self.lines.append(instruction)
        elif len(results) == 1:
            self.operands[results[0]] = self.compute(instruction)
        else:
            packed = self.compute(instruction)
            self.bind(results, (self.compute(f"extractvalue {type} {packed}, {i}") for i in range(len(results))))
