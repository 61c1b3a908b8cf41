"""Which arrays share memory where paths meet.

A variable that differs between the paths gets a memory of its own, though on one of them it may be an array that others
can see. Mostly nothing is assigned into either, so at first the two are only noted as twins. If that leaves a value
uncertain, the function is traced again, and then a number goes with the variable that says which array it is.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from xdsl.ir import Attribute

from ....dialects import tensor as tsr
from ....dialects.core.errors import BadValue
from ....dialects.core.types import I64, tensor_type
from ....dialects.core.value import Val
from ..trace import Scope, builder, current, here
from ..tracer import Tracer
from .memory import STALE, Memory, OneOf
from .plain import held

ArrayName = Hashable
"""Names an array among what control flow carries."""


@dataclass
class _Numbering:
    numbers: dict[Memory, int] = field(default_factory=dict)
    made: dict[Scope, list[Memory]] = field(default_factory=dict)

    def number(self, memory: Memory) -> int:
        return self.numbers.setdefault(memory, len(self.numbers) + 1)


@dataclass(frozen=True)
class Sharing:
    twins: frozenset[tuple[ArrayName, ArrayName | Memory]] = frozenset()
    """The arrays that may overlap each other, or others."""
    candidates: Mapping[ArrayName, frozenset[Memory]] = field(default_factory=dict)
    """The arrays from around the control flow that each may be."""
    ahead: frozenset[frozenset[ArrayName]] = frozenset()
    """The names of each array that may have been assigned into, so that it holds newer contents than its candidates."""
    made_inside: set[tuple[ArrayName, Memory]] = field(default_factory=set, compare=False)
    """Twins too. Known ones outlast the scope, but each trip makes new ones, which must not count as news."""
    ending: Scope | None = field(default=None, compare=False)
    """The scope at whose end one path found this. The two that follow are that path's too."""
    memories: Mapping[ArrayName, Memory] = field(default_factory=dict, compare=False)
    which: Mapping[ArrayName, Val] = field(default_factory=dict, compare=False)

    def including(self, items: Mapping[ArrayName, Any]) -> Sharing:
        new = {path: x.memory for path, item in items.items() if isinstance(x := held(item), Tracer) and x.is_array}
        if not new:
            return self
        ending, memories = self.ending, {**self.memories, **new}
        whole = {path: memory for path, memory in new.items() if current().choices.numbers_arrays and not memory.lens}
        candidates = {path: outer for path, memory in whole.items() if (outer := _outer(memory, ending))}
        twins, inside = set(self.twins), set(self.made_inside)
        for path, memory in new.items():
            near, followed = memory.overlapping(), {memory, *memory.candidates()} if path in whole else set()
            twins.update((path, other) for other, its in memories.items() if its.root in near and other != path)
            for other in near.union(*(candidate.overlapping() for candidate in candidates.get(path, ()))):
                if other.home is ending:
                    inside.add((path, other))
                elif other not in followed and other.home.open:
                    twins.add((path, other))
        newer = {whole[path] for path in candidates if whole[path].home is ending and whole[path].is_ahead}
        ahead = self.ahead.union(frozenset(path for path in candidates if whole[path] is memory) for memory in newer)
        which = {**self.which, **{path: _number(whole[path], ending) for path in candidates}}
        return Sharing(frozenset(twins), {**self.candidates, **candidates}, ahead, inside, ending, memories, which)

    def carries_two_names(self, varying: Collection[ArrayName]) -> bool:
        """Whether two of these may be one array."""
        return any(path in varying and other in varying for path, other in self.twins)

    def merge(self, other: Sharing) -> Sharing:
        """This very one, if it already holds both."""
        self.made_inside.update(other.made_inside)
        none = frozenset[Memory]()
        paths = {**self.candidates, **other.candidates}
        candidates = {path: self.candidates.get(path, none) | other.candidates.get(path, none) for path in paths}
        merged = replace(self, twins=self.twins | other.twins, candidates=candidates, ahead=self.ahead | other.ahead)
        return self if merged == self else merged

    def types(self, varying: Collection[ArrayName]) -> list[Attribute]:
        """Of the numbers that go with the arrays."""
        return [tensor_type((), I64) for path in self.candidates if path in varying]

    def values(self, varying: Collection[ArrayName], source: Sharing) -> list[Val]:
        none = current().builder.constant
        return [source.which[p] if p in source.which else none(0, I64) for p in self.candidates if p in varying]

    def install(self, made: Mapping[ArrayName, Memory], values: Iterator[Val]) -> None:
        """Links the new memories of the arrays that vary."""
        numbering = current().part(_Numbering)
        survivors = {(path, memory) for path, memory in self.made_inside if memory.home is current().scope}
        for path, other in self.twins | survivors:
            twin = other if isinstance(other, Memory) else made.get(other)
            if path in made and twin and twin.home.open:
                made[path].may_overlap({twin})
        for path, candidates in self.candidates.items():
            if path in made:
                among = {memory: numbering.number(memory) for memory in sorted(candidates, key=numbering.number)}
                made[path].may_be(
                    OneOf(next(values), among, made[path].read(), any(path in names for names in self.ahead))
                )
                numbering.made.setdefault(current().scope, []).append(made[path])
        for names in self.ahead:
            if names.isdisjoint(made):  # it has no single type, and what was assigned into it is lost
                for memory in self.candidates[next(iter(names))]:
                    memory.replace(STALE)


def _outer(memory: Memory, ending: Scope | None) -> frozenset[Memory]:
    """The arrays that outlast the scope, and that this one may be."""
    if memory.home is not ending:
        return frozenset([memory])
    return frozenset[Memory]().union(
        *(_outer(other, ending) for other in (memory.one_of.among if memory.one_of else ()))
    )


def _number(memory: Memory, ending: Scope | None) -> Val:
    """That of the array from outside the scope that this one is, or 0."""
    if memory.home is not ending:
        return builder().constant(current().part(_Numbering).number(memory), I64)
    if memory.one_of is None:
        return builder().constant(0, I64)
    found = which = memory.one_of.which
    for other, number in memory.one_of.among.items():
        if other.home is ending:
            found = tsr.select(tsr.eq(which, number), _number(other, ending), found)
    return found


def settle(scope: Scope, passed_on: Collection[Memory] = ()) -> None:
    """At the end of a scope, gives what was assigned into its variables to the arrays that they may be."""
    ahead = [m for m in current().part(_Numbering).made.get(scope, ()) if m not in passed_on and m.is_ahead]
    for memory in dict.fromkeys(other for m in ahead if m.one_of for other in m.one_of.among):
        try:
            memory.replace(memory.read())
        except BadValue:  # it is uncertain
            memory.replace(STALE)
        memory.assignments += 1


class TakenForTwo(set[Memory]):
    """The arrays that `is` has told apart. If they are the caller's, each call must check that."""


def is_same(a: Any, b: Any) -> bool | Tracer:
    """`a is b`."""
    a, b = held(a), held(b)
    if a is b or not all(isinstance(x, Tracer) and not x.memory.lens and not x.memory.origin for x in (a, b)):
        return a is b
    if a.memory in b.memory.twins:
        current().choices.has_met_twins = True
        raise BadValue("cannot tell whether these two arrays are the same one; keep a flag that says so").at(here())
    if {a.memory, *a.memory.candidates()}.isdisjoint({b.memory, *b.memory.candidates()}):
        current().part(TakenForTwo).update((a.memory, b.memory))
        return False
    return Tracer(tsr.eq(_identity(a.memory), _identity(b.memory)), weak=True)


def _identity(memory: Memory) -> Val:
    found = builder().constant(current().part(_Numbering).number(memory), I64)
    if one_of := memory.one_of:
        for other, number in one_of.among.items():
            found = tsr.select(tsr.eq(one_of.which, number), _identity(other), found)
    return found
