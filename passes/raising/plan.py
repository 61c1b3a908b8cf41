"""Which operations of a loop run for many trips at once, and which stay in a loop."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Block, Operation, SSAValue

from ...dialects import tensor as tsr
from ...dialects.core.access import COSTLY
from ...dialects.core.builder import Builder
from ...dialects.core.operators import Operator
from ...dialects.core.types import is_dynamic
from ...dialects.graph.control import yielded
from ...dialects.graph.loops import ForOp
from .carries import Lineage, Roles, Search
from .dependence import Dependences
from .slices import checking, depending_on, inputs, needed_for, statements, varying_in


def _is_costly(op: Operation) -> bool:
    return isinstance(op, Operator) and op.pointwise and op.cost >= COSTLY


@dataclass
class Plan:
    """The lanes go through the operations `ahead`. Then a loop runs the `serial` ones, and the lanes do the `rest`.

    In most plans there is only the rest.
    """

    loop: ForOp
    varying: set[SSAValue]
    """What may differ between trips."""
    overwritten: list[int]
    shared: dict[int, Lineage]
    searches: list[Search]
    recurrent: list[int]

    @staticmethod
    def of(builder: Builder, loop: ForOp, roles: Roles) -> Plan:
        body, carried, following = loop.body, loop.carried(loop.body), yielded(loop.body)
        varying = varying_in(loop)
        dependences = Dependences(builder.wrap(body.args[0]), varying)
        waiting = {
            *roles.recurrent,
            *(i for i, x in roles.shared.items() if not dependences.allow_lock_step(x.touches)),
        }
        # What one trip decides is computed again from that trip alone, so it must read no other carry.
        groups = [[i] for i in roles.overwritten] + [search.positions for search in roles.searches]
        for group in groups:
            others = [x for i, x in enumerate(carried) if i not in group and i not in roles.overwritten]
            if not depending_on(body, others).isdisjoint(following[i] for i in group):
                waiting.update(group)
        count = 0
        while count != (count := len(waiting)):
            read = {x for op in needed_for(body, (following[i] for i in waiting)) for x in inputs(op)}
            read.update(following[i] for i in waiting)
            waiting.update(i for i, x in enumerate(carried) if x in read and i not in roles.overwritten)
            waiting.update(i for group in groups if waiting.intersection(group) for i in group)
        return Plan(
            loop,
            varying,
            [i for i in roles.overwritten if i not in waiting],
            {i: lineage for i, lineage in roles.shared.items() if i not in waiting},
            [search for search in roles.searches if search.positions[0] not in waiting],
            sorted(waiting),
        )

    @property
    def body(self) -> Block:
        return self.loop.body

    def following(self, positions: Iterable[int]) -> list[SSAValue]:
        return [yielded(self.body)[i] for i in positions]

    @cached_property
    def versions(self) -> dict[SSAValue, SSAValue]:
        """Of all shared values, each with the one before."""
        return {x: earlier for lineage in self.shared.values() for x, earlier in lineage.earlier.items()}

    @cached_property
    def state(self) -> set[SSAValue]:
        """What depends on a recurrence."""
        return depending_on(self.body, [self.loop.carried(self.body)[i] for i in self.recurrent])

    @cached_property
    def _recurrence(self) -> set[Operation]:
        """All that the recurrent carries need, and the reads of parts of them."""
        if not self.recurrent:
            return set()
        found = needed_for(self.body, self.following(self.recurrent))
        known = {*self.body.args, *(y for op in found for y in op.results)}
        reads = (op for op in statements(self.body) if isinstance(op, tsr.ViewOp) and op.reads_part())
        parts = {op for op in reads if op.operands[0] in self.state and op.operands[0] in known}
        checks = {op for op in checking(self.body) if isinstance(op, tsr.CheckOp)}
        return needed_for(self.body, (), found | parts | checks)

    @cached_property
    def ahead(self) -> set[Operation]:
        """The costly functions that a recurrence needs, and that do not need it."""
        costly = (op for op in self._recurrence if _is_costly(op) and op.results[0] in self.varying)
        return needed_for(self.body, (), {op for op in costly if op.results[0] not in self.state})

    @cached_property
    def serial(self) -> set[Operation]:
        """It computes again what is cheap."""
        costly, checks = set(filter(_is_costly, self.ahead)), {op for op in self._recurrence if not op.results}
        return needed_for(self.body, [*self.following(self.recurrent), *self.stacked], checks, known=costly)

    @cached_property
    def rest(self) -> set[Operation]:
        wanted = [*self.following(self.shared), *(search.key for search in self.searches), *self.loop.rows]
        done = {op for op in self._recurrence if not self.state.isdisjoint(op.results)}
        return needed_for(self.body, wanted, checking(self.body) - self._recurrence, known=done | self.ahead)

    @cached_property
    def stacked(self) -> list[SSAValue]:
        """What the serial loop hands to the lanes."""
        return [x for x in self._read_by(self.rest, self.loop.rows) if x in self.state and x.owner not in self.rest]

    @cached_property
    def prepared(self) -> list[SSAValue]:
        """What the lanes hand to the serial loop."""
        read = self._read_by(self.serial, self.following(self.recurrent))
        return [x for x in read if x.owner in self.ahead and x.owner not in self.serial]

    def _read_by(self, ops: set[Operation], others: Iterable[SSAValue]) -> Iterable[SSAValue]:
        return dict.fromkeys([*(x for op in statements(self.body) if op in ops for x in inputs(op)), *others])

    def can_be_split(self) -> bool:
        """Whether all that passes between the serial loop and the lanes fits in a stack.

        A shared value does not: the serial loop would find it without the changes of earlier trips.
        """
        if not self.versions.keys().isdisjoint(self._read_by(self.serial, ())):
            return False
        passed = (x.type for x in (*self.stacked, *self.prepared))
        return all(isinstance(type, TensorType) and not is_dynamic(type) for type in passed)
