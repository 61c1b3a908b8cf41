"""What a function under a transformation stores in objects that outlive it.

Its values end with its scope. So those that it keeps are further results, with which their tracers then live on.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from optree import PyTreeSpec

from ....dialects.core.value import Val
from .. import outside, tree
from ..arrays.plain import held
from ..numbers.integers import TracedInteger
from ..numbers.wide import Wide
from ..outside.changes import Copies, stored_outside
from ..outside.record import Record
from ..outside.values import are_constants, container_type, is_instance_of_users, parts_of
from ..trace import Scope, current
from ..tracer import Tracer
from ..values.rows import Rows


class Kept:
    def __init__(self, given: Any) -> None:
        """The function gets copies of the containers that it is `given`."""
        self._given = given
        self._copies: Copies | None = None
        self._originals: dict[int, Any] = {}
        self.tracers: list[Tracer] = []

    def enter(self, structure: PyTreeSpec, copy: Any) -> None:
        self._copies = Copies(*zip(*tree.parts(structure, copy)))
        self._originals = {id(x): own for x, (own, _) in zip(self._copies.parts, tree.parts(structure, self._given))}

    def leave(self, scope: Scope) -> list[Val]:
        """Changes the containers as their copies were changed, and gives the values that are kept."""
        record, stored = current().part(Record), []
        for change in self._copies.changes() if self._copies else ():
            target = self._originals[id(change.target)]
            outside.changing(target, *change.key)
            stored.append(self._original(change.new) if change.key else self._with_originals(change.new))
            change.store(target, *change.key, stored[-1])
        found = _tracers_in([*stored, *stored_outside(record)], record)
        self.tracers = [x for x in found if not x.is_known and x.memory.home is scope]
        return [x.value for x in self.tracers]

    def revive(self, values: Sequence[Val]) -> None:
        for x, value in zip(self.tracers, values, strict=True):
            if isinstance(x, TracedInteger):
                x.__init__(Wide.holding(value))
            else:
                x.memory.start_anew(value)

    def _original(self, x: Any) -> Any:
        return self._originals.get(id(x), x)

    def _with_originals(self, contents: Any) -> Any:
        if isinstance(contents, dict):
            return {key: self._original(x) for key, x in contents.items()}
        return list(map(self._original, contents))


def _tracers_in(pending: list[Any], record: Record) -> Iterator[Tracer]:
    visited: dict[int, Any] = {}
    while pending:
        if not record.find(x := pending.pop()) and id(x := held(x)) not in visited:
            visited[id(x)] = x
            if isinstance(x, Tracer):
                yield x
            elif isinstance(x, Rows):
                pending += x.count, *x.columns
            elif (container_type(x) or is_instance_of_users(x)) and not are_constants(parts := parts_of(x)):
                pending += parts
