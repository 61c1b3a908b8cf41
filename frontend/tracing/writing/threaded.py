"""The arrays that a recursive function assigns into. Their contents go through its calls as further values."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import Attribute

from ....dialects.core.value import Val
from ..arrays.memory import STALE, Memory, Unknown
from ..arrays.plain import held
from ..arrays.sharing import settle
from ..trace import current
from ..tracer import Tracer, as_tracer
from ..values.forms import Form
from .writes import refuse_uncertain


class Threaded:
    """What is assigned into is found by tracing the body, which must be traced again until `size` stays the same."""

    def __init__(self) -> None:
        self._around = current().scope.and_outer()
        self._outer: dict[Memory, Attribute] = {}
        """The arrays from around the function that it assigns into."""
        self._parameters: dict[int, Attribute] = {}
        """The same for its parameters, by their positions among the leaves that vary."""
        self._sources: set[Memory] = set()
        """The arrays from around it that its parameters may overlap."""
        self._stale: set[Memory] = set()
        self._given: dict[int, tuple[Tracer, Val]] = {}

    @property
    def size(self) -> int:
        shared = len(self._sources) if self._outer or self._parameters else 0
        return len(self._outer) + len(self._parameters) + len(self._stale) + shared

    @property
    def takes(self) -> list[Attribute]:
        return list(self._outer.values())

    @property
    def gives(self) -> list[Attribute]:
        return [*self._outer.values(), *self._parameters.values()]

    # Inside the function

    def enter(self, parameters: Sequence[Tracer], values: Sequence[Val]) -> None:
        current().scope.journal = {}
        for memory in self._stale | (self._sources if self._parameters else set()):  # a caller may have changed them
            memory.replace(STALE)
        for memory, value in zip(self._outer, values, strict=True):
            memory.replace(value)
        self._given = {i: (x, x.value) for i, x in enumerate(parameters) if x.is_array}
        for parameter, _ in self._given.values():
            parameter.memory.may_overlap(self._sources)

    def leave(self) -> list[Val]:
        settle(scope := current().scope)
        journal = [memory for memory, before in (scope.journal or {}).items() if memory.state is not before]
        for i, (parameter, before) in self._given.items():
            state = parameter.memory.state
            if isinstance(state, Unknown) and (parameter.memory.assignments or self._sources.isdisjoint(journal)):
                refuse_uncertain()
            if isinstance(state, Val) and state is not before:
                self._parameters[i] = state.type
        for memory in journal:
            if isinstance(memory.state, Val):
                self._outer[memory] = memory.state.type
            elif not (self._parameters and memory in self._sources):
                self._stale.add(memory)
        if not self._outer.keys().isdisjoint(self._stale | (self._sources if self._parameters else set())):
            refuse_uncertain()
        return [*map(_contents, self._outer), *(self._given[i][0].value for i in self._parameters)]

    # At a call

    def note(self, takes: Form, arguments: Form) -> None:
        for source in _sources(takes, arguments):
            near = source.memory.overlapping() if source is not None else ()
            self._sources.update(memory for memory in near if memory.home in self._around)

    def operands(self) -> list[Val]:
        return list(map(_contents, self._outer))

    def store(self, takes: Form, arguments: Form, results: Sequence[Val]) -> None:
        sources = _sources(takes, arguments)
        for memory, value in zip(self._outer, results):
            memory.replace(value)
            memory.assignments += 1
        for i, value in zip(self._parameters, results[len(self._outer) :]):
            if (source := sources[i]) is not None:
                others = (x.memory.root for j, x in enumerate(sources) if j != i and x is not None)
                if not source.memory.overlapping().isdisjoint(others):
                    refuse_uncertain()
                as_tracer(source).assign(Tracer(value))
        for memory in self._stale:
            memory.replace(STALE)


def _contents(memory: Memory) -> Val:
    content = memory.content
    return content if isinstance(content, Val) else memory.read()


def _sources(takes: Form, arguments: Form) -> list[Tracer | None]:
    """The array that a call gives for each parameter."""
    items = (held(given.item) for leaf, given in zip(takes.leaves, arguments.leaves) if leaf.varies)
    return [x if isinstance(x, Tracer) and x.is_array else None for x in items]
