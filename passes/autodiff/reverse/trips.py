"""Recognises the counters of a `graph.while`, and how many trips it will make."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import SSAValue

from ....dialects import tensor as tsr
from ....dialects.core.types import I32, I64, tensor_type
from ....dialects.core.value import Extent, Val
from ....dialects.graph.control import WhileOp
from ...rewriting.rebuild import Rebuilder

INDEX_TYPES = (tensor_type((), I64), tensor_type((), I32))


def counter_steps(op: WhileOp) -> dict[int, int]:
    """For each carried integer that changes by a constant on every trip, that constant."""
    assert op.body.last_op is not None
    steps: dict[int, int] = {}
    for i, (argument, following) in enumerate(zip(op.body.args, op.body.last_op.operands)):
        if argument.type in INDEX_TYPES and isinstance(change := following.owner, tsr.AddOp | tsr.SubOp):
            a, b = change.operands
            if b is argument and isinstance(change, tsr.AddOp):
                a, b = b, a
            if a is argument and isinstance(b.owner, tsr.ConstantOp):
                steps[i] = int(b.owner.array) * (1 if isinstance(change, tsr.AddOp) else -1)
    return steps


def trip_count(rebuilder: Rebuilder, op: WhileOp, initial: Sequence[Val]) -> Extent | None:
    """The number of trips, built ahead of the loop, if the test compares a counter with a bound that stays put."""
    assert op.test.last_op is not None
    test, steps = op.test.last_op.operands[0].owner, counter_steps(op)
    if not isinstance(test, tsr.LtOp | tsr.LeOp):
        return None
    for i, step in steps.items():
        counter, limit = test.operands if step > 0 else reversed(test.operands)
        if step and counter is op.test.args[i] and (bound := _hoisted(rebuilder, op, limit)) is not None:
            low, high = (x.astype(I64) for x in ((initial[i], bound) if step > 0 else (bound, initial[i])))
            inclusive = int(isinstance(test, tsr.LeOp))
            # Clamped before subtracting, which could wrap around.
            gap = tsr.maximum(high + inclusive, low) - low
            return tsr.extent((gap + (abs(step) - 1)) // abs(step))
    return None


def _hoisted(rebuilder: Rebuilder, op: WhileOp, value: SSAValue) -> Val | None:
    """A value of the loop's test, built ahead of the loop if it is the same on every trip."""
    source = value.owner
    if not op.is_ancestor(source):
        return rebuilder.values[value]
    if not isinstance(source, tsr.Elementwise | tsr.ConstantOp | tsr.DimOp | tsr.ViewOp):
        return None
    operands = [x for operand in source.operands if (x := _hoisted(rebuilder, op, operand)) is not None]
    return rebuilder.copy(source, operands)[0] if len(operands) == len(source.operands) else None
