"""Running passes one after another, with the instruments that `mlir-opt` has."""

from __future__ import annotations

import sys
import time
from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self, TextIO

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ...dialects.core.errors import BadType, Error, TooDeep, Unsupported
from ...dialects.core.verify import verify
from ...dialects.syntax.text import new_context, to_text
from ..autodiff.differentiate import Differentiate
from ..normalize.expand import ExpandComposites
from .registry import PRECONDITIONS, is_xdsls, read_passes


@dataclass(frozen=True)
class Instruments:
    """What to check and report around each pass. `print_before` and `print_after` take pass names, or True for all."""

    verify_each: bool = True
    print_before: Collection[str] | bool = False
    print_after: Collection[str] | bool = False
    timing: bool = False
    generic: bool = False
    locations: bool = False
    stream: TextIO | None = None
    """Standard error, unless given."""

    def dump(self, when: str, chosen: Collection[str] | bool, step: ModulePass, module: ModuleOp) -> None:
        if chosen is True or (chosen and step.name in ([chosen] if isinstance(chosen, str) else chosen)):
            text = to_text(module, self.generic, self.locations)
            print(f"// -----// IR Dump {when} {step.name} //----- //\n{text}", file=self.stream or sys.stderr)

    def report(self, times: list[tuple[str, float]]) -> None:
        total = sum(seconds for _, seconds in times)
        rows = [f"{s:10.4f} ({100 * s / (total or 1):5.1f}%)  {name}" for name, s in [*times, ("Total", total)]]
        print("  ----Wall Time----  ----Name----", *rows, sep="\n", file=self.stream or sys.stderr)


class PassGroup(ModulePass):
    """A pass that is a sequence of others. In a pipeline, the instruments see each of them."""

    @abstractmethod
    def members(self, module: ModuleOp) -> list[ModulePass]: ...

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for member in self.members(op):
            member.apply(ctx, op)


class Pipeline:
    """Passes to run in order: `Pipeline.parse("differentiate,cse") + [MyPass()]`. Calling it gives a new module."""

    def __init__(self, passes: str | Iterable[ModulePass | str] = ()) -> None:
        items = passes if isinstance(passes, Iterable) and not isinstance(passes, str) else [passes]
        self.passes = tuple(step for item in items for step in (read_passes(item) if isinstance(item, str) else [item]))
        for step in self.passes:
            if not isinstance(step, ModulePass):
                hint = f"; write {step.__name__}()" if isinstance(step, type) else ""
                raise BadType(f"expected an instance of xdsl.passes.ModulePass, found {step!r}{hint}")

    @classmethod
    def parse(cls, text: str) -> Self:
        """Reads `name{option=value ...},name`, which may be wrapped in `builtin.module(...)` as for `mlir-opt`."""
        return cls(text)

    def __iter__(self) -> Iterator[ModulePass]:
        return iter(self.passes)

    def __add__(self, other: Iterable[ModulePass]) -> Self:
        return type(self)([*self, *type(self)(other)])

    def __radd__(self, other: Iterable[ModulePass]) -> Self:
        return type(self)(other) + self

    def __str__(self) -> str:
        return ",".join(map(str, self))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self)!r})"

    def __call__(
        self,
        module: ModuleOp,
        *,
        verify_each: bool = True,
        print_before: Collection[str] | bool = False,
        print_after: Collection[str] | bool = False,
        timing: bool = False,
        stream: TextIO | None = None,
    ) -> ModuleOp:
        """A transformed copy of the module. See `Instruments` for the options."""
        if not isinstance(module, ModuleOp):
            raise BadType(f"expected a module from pb.load or pb.parse, found {type(module).__name__}")
        copy = module.clone()
        self.run(copy, Instruments(verify_each, print_before, print_after, timing, stream=stream))
        return copy

    def run(self, module: ModuleOp, instruments: Instruments | None = None) -> None:
        """Transforms the module in place."""
        instruments, context = instruments or Instruments(), new_context()
        times: list[tuple[str, float]] = []

        def observe(step: ModulePass) -> None:
            instruments.dump("Before", instruments.print_before, step, module)
            if isinstance(step, PassGroup):
                for member in step.members(module):
                    observe(member)
            else:
                start = time.perf_counter()
                self.apply(step, context, module)
                times.append((step.name, time.perf_counter() - start))
            instruments.dump("After", instruments.print_after, step, module)
            if instruments.verify_each and not isinstance(step, PassGroup):
                _verify_after(step, module)

        for step in _keeping_rules(self.passes):
            if check := PRECONDITIONS.get(type(step)):
                check(module)
            observe(step)
        if instruments.timing:
            instruments.report(times)

    def apply(self, step: ModulePass, context: Context, module: ModuleOp) -> None:
        try:
            step.apply(context, module)
        except Error:
            raise
        except RecursionError:
            raise TooDeep("the program is nested too deeply", step.name) from None
        except Exception as error:
            if not is_xdsls(type(step)):  # its author wants the traceback
                raise
            reason = str(error).strip().partition("\n")[0] or type(error).__name__
            raise Unsupported(f"xDSL's pass fails on this module: {reason}", step.name) from error


def _keeping_rules(passes: Sequence[ModulePass]) -> Iterator[ModulePass]:
    """A derivative that a later pass adds is not in the module yet, so `expand` must be told of it."""
    for i, step in enumerate(passes):
        is_needed = any(isinstance(later, Differentiate) and later.func for later in passes[i:])
        yield ExpandComposites(keep_rules=True) if is_needed and type(step) is ExpandComposites else step


def _verify_after(step: ModulePass, module: ModuleOp) -> None:
    try:
        verify(module)
    except Error as error:
        error.message += f" (after the pass '{step.name}')"
        raise
