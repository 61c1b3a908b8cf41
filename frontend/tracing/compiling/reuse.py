"""Compiled traces, and the choice among them: a call takes one whose guard holds, or else traces again."""

from __future__ import annotations

import contextlib
import functools
import os
import warnings
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import FunctionType
from typing import Any, NamedTuple, TypeVar, cast

from ....dialects.core.errors import Error
from ....dialects.core.types import Array
from ....runtime.function import ProgramFunction
from .. import tree
from ..outside.guards import guard_of
from ..outside.libraries import entrusted
from ..outside.record import Numbers
from ..sources.location import file_and_line
from ..trace import here, is_tracing, located
from .signatures import Signature, Unpack, code_of, is_traceable, kind_of, static_key
from .staging import Staged, call_flat, name_of, stage

F = TypeVar("F", bound=Callable[..., Any])
MOST_TRACES = 256
BYTES_OF_A_TRACE = 1 << 18
"""A trace that keeps copies of large arrays for its guard counts as several."""


class FrozenDrawWarning(UserWarning):
    pass


class Compiled:
    """A trace, with what a call does before and after its native code."""

    __slots__ = ("attempt", "extra", "function", "guard", "rebuild", "replay", "structure", "weight", "writes")

    def __init__(self, staged: Staged, function: ProgramFunction) -> None:
        record, repeater = staged.record, staged.repeater
        self.function, self.writes, self.rebuild = function, staged.writes, staged.rebuilder()
        self.attempt = functools.partial(self.writes.try_call, function.try_call) if self.writes else function.try_call
        self.guard = guard_of(record, staged.captured, repeater.wanted, repeater.written)
        self.replay, self.structure = repeater.function(), staged.arguments if repeater.needs_arguments else None
        self.weight = 1 + record.snapshot_bytes() // BYTES_OF_A_TRACE
        self.extra: Any = None
        """For its maker."""

    def repeat(self, objects: list[Any], arguments: tuple[Any, Any], results: Sequence[Array]) -> None:
        """Makes the changes that the function makes."""
        parts = [] if self.structure is None else [x for x, _ in tree.parts(self.structure, arguments)]
        if self.replay:
            with located():
                self.replay(objects, parts, results)


@dataclass(eq=False)
class Family:
    """The traces for one signature, the last used first."""

    traces: list[Compiled] = field(default_factory=list)
    numbers: Numbers = field(default_factory=Numbers)
    unpack: Unpack | None = None
    needs_foreign_arrays: bool = False
    """Whether the function cannot be traced with NumPy's arrays in their place."""


@dataclass(frozen=True, slots=True)
class Call:
    """A call of `f`, with the leaves of its arguments."""

    f: Callable[..., Any]
    arguments: tuple[Any, Any]
    items: list[Any]
    signature: Signature

    def with_foreign_arrays_static(self) -> Call:
        return replace(self, signature=self.signature.with_foreign_arrays_static(self.items))

    def run(self, compiled: Compiled, captured: list[Array], objects: list[Any]) -> Any:
        results = call_flat(compiled.function, self.signature.traced(self.items) + captured, compiled.writes)
        if compiled.replay:
            compiled.repeat(objects, self.arguments, results)
        return compiled.rebuild(results)


Found = tuple[Compiled, list[Array], list[Any]]


class Choice(NamedTuple):
    """The trace for a call. If it is new, this has what was staged, and what had changed since the last."""

    call: Call
    family: Family
    found: Found
    staged: Staged | None = None
    changed: str = ""


class Traces:
    """With `is_jit`, what only Python can do, such as printing or drawing random numbers, is done once and for all.
    Otherwise a trace that does so is not used again."""

    def __init__(self, is_jit: bool, options: Mapping[str, Any]) -> None:
        self._is_jit, self._options = is_jit, options
        self._families: dict[Hashable, Family] = {}

    def choose(self, call: Call, trace: Callable[[Call, Numbers], Staged], kind: Hashable = None) -> Choice:
        """Calls of another `kind` have traces of their own."""
        key = kind, call.signature
        family = self._families[key] = self._families.pop(key, None) or Family()
        if family.needs_foreign_arrays:
            return self.choose(call.with_foreign_arrays_static(), trace, kind)
        if not isinstance(changed := self._find(family, call), str):
            return Choice(call, family, changed)
        try:
            staged, found = self._make(family, functools.partial(trace, call))
        except Exception:
            if (other := call.with_foreign_arrays_static()).signature != call.signature:
                with contextlib.suppress(Exception):
                    choice, family.needs_foreign_arrays = self.choose(other, trace, kind), True
                    return choice
            raise
        return Choice(call, family, found, staged, changed)

    def _find(self, family: Family, call: Call) -> Found | str:
        """A trace that holds, or else the name of what has changed since the last."""
        changed = ""
        for compiled in (traces := family.traces):
            if not isinstance(found := compiled.guard(call.f, call.items), str):
                if compiled is not traces[0]:
                    family.traces = [compiled, *(other for other in traces if other is not compiled)]
                return compiled, *found
            changed = changed or found
        return changed

    def _make(self, family: Family, trace: Callable[[Numbers], Staged]) -> tuple[Staged, Found]:
        numbers = family.numbers.on_trial()
        try:
            staged = trace(numbers)
            function = staged.compile(**self._options)
        except Exception:
            if not numbers.stood_in:
                raise
            function = staged = None
        if staged is None or function is None:  # the fault may be that Python's own numbers were needed
            family.numbers.fixed |= numbers.stood_in
            return self._make(family, trace)
        record, compiled = staged.record, Compiled(staged, function)
        for location in record.draws if self._is_jit else ():
            file, line = file_and_line(location)
            message = "these random numbers are drawn once, and every compiled call gets the same; pass them in"
            warnings.warn_explicit(message, FrozenDrawWarning, file, line)
        if not record.unrepeatable and (self._is_jit or not (record.meets_the_world or record.draws)):
            family.numbers.note(record)
            family.traces = [compiled, *family.traces]
        self._forget(compiled)
        return staged, (compiled, staged.captured, [outer.value for outer in staged.repeater.wanted])

    def _forget(self, spared: Compiled) -> None:
        """Drops what has gone longest without use, beyond the limit."""
        room = MOST_TRACES
        for key, family in reversed(list(self._families.items())):
            kept = []
            for compiled in family.traces:
                room -= compiled.weight
                kept += [compiled] * (room >= 0 or compiled is spared)
            family.traces, room = kept, room - (not kept)
            if room < 0 and not kept:
                self._families.pop(key, None)


_OUTSIDE_JIT = Traces(False, {})
_SETTINGS = ("PULLBACK_INTERPRET", "PULLBACK_CPU", "PULLBACK_NUM_THREADS", "PULLBACK_GUARD_PAGES")
"""Those that decide which code runs."""


def outside_jit(f: FunctionType, key: Hashable, args: Any, kwargs: Any) -> tuple[Call, Found, Staged | None]:
    """Arrays and floats are traced, so that new values find the same code. Integers stay Python's."""
    items, structure, orders = tree.flatten_whole((args, kwargs))
    leaves = (kind_of(x) if is_traceable(x) and not isinstance(x, int) else static_key(x) for x in items)
    call = Call(f, (args, kwargs), items, Signature(structure, tuple(leaves), tuple(orders)))

    def body(*args: Any, **kwargs: Any) -> Any:
        entrusted(f)
        return f(*args, **kwargs)

    def trace(call: Call, numbers: Numbers) -> Staged:
        return stage(body, name_of(f), call.signature.form(items), (), f, numbers)

    choice = _OUTSIDE_JIT.choose(call, trace, (f.__code__, key, *map(os.environ.get, _SETTINGS)))
    return choice.call, choice.found, choice.staged


def call_compiled(f: FunctionType, of: object, args: Any, kwargs: Any) -> Any:
    """Outside any trace, runs `f` compiled. It is a transformation `of` a function, or else of its arguments."""
    try:
        if is_tracing():
            return f(*args, **kwargs)
        call, found, _ = outside_jit(f, code_of(of), args, kwargs)
        return call.run(*found)
    except Error as error:
        raise error.at(here()) from None


def compiled_outside_jit(f: F) -> F:
    return cast(F, functools.wraps(f)(lambda *args, **kwargs: call_compiled(cast(FunctionType, f), None, args, kwargs)))
