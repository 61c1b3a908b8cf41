"""The reverse of `graph.if`: the same branch again, on what the arm that ran has saved."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING

from xdsl.ir import Attribute, Region

from ....dialects.core.value import Val
from ....dialects.graph.control import IfOp
from ....dialects.graph.data import pack, unpack
from ...rewriting.rebuild import placeholder
from ..tangents.presence import regrouped
from .adjoints import Adjoints
from .residuals import Halves, is_stackable

if TYPE_CHECKING:
    from .sweep import Reversal, Sweep

ARMS = ("Then", "Else")


def _slots(saved: Sequence[Val]) -> dict[tuple[Attribute, int], Val]:
    """Numbers the values of each type, so that the arms can share results."""
    counts: Counter[Attribute] = Counter()
    slots: dict[tuple[Attribute, int], Val] = {}
    for x in saved:
        counts[x.type] += 1
        slots[x.type, counts[x.type]] = x
    return slots


def reverse_if(sweep: Sweep, op: IfOp) -> Reversal:
    builder, condition, count = sweep.builder, sweep.values[op.operands[0]], len(op.results)
    symbols, activity = sweep.program.symbols, sweep.activity
    seeded = {i: op.results[i] in activity.masked for i in activity.among(op.results)}
    arms = [Halves(sweep, region.block, seeded) for region in op.regions]
    # Small residuals leave as extra results, with zeros from the other arm. Any other needs a record.
    boxed = not all(is_stackable(x.type) for arm in arms for x in arm.saved)
    slots = [] if boxed else list({slot: None for arm in arms for slot in _slots(arm.saved)})
    extra = [type for type, _ in slots]
    if boxed:
        fields = {name: [x.type for x in arm.saved] for name, arm in zip(ARMS, arms)}
        extra = [symbols.define_type(symbols.reserve_type("BranchTape"), fields, tape=True)]
    types = [*op.result_types, *extra]
    for name, arm in zip(ARMS, arms):
        with builder.inside(arm.forward):
            own = _slots(arm.saved)
            tape = [own[slot] if slot in own else placeholder(builder, slot[0]) for slot in slots]
            builder.yield_([*arm.results, *([pack(builder, extra[0], name, arm.saved)] if boxed else tape)], types)
    regions = [Region(arm.forward) for arm in arms]
    results = builder.insert(IfOp.create(operands=[condition.ssa], result_types=types, regions=regions))

    def backward(adjoints: Adjoints) -> None:
        seeds = [adjoints.send(op.results[i]) for i in seeded]
        totals = {value: adjoints.send(value) for value in dict.fromkeys(arms[0].threaded + arms[1].threaded)}

        def run(name: str, arm: Halves) -> list[Val]:
            if boxed:
                loaded = unpack(results[count], name, [x.type for x in arm.saved])
            else:
                loaded = [results[count + slots.index(slot)] for slot in _slots(arm.saved)]
            _, updated = arm.backward(builder, dict(zip(arm.saved, loaded)), adjoints.shadows, seeds, totals)
            return list(chain(*updated.values()))

        updated = builder.if_(condition, lambda: run(ARMS[0], arms[0]), lambda: run(ARMS[1], arms[1]))
        for value, total in zip(totals, regrouped(updated, totals.values())):
            adjoints.receive(value, total)

    return results[:count], backward
