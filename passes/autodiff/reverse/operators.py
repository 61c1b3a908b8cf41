"""The reverse of an operator: its own rule, and what every rule may leave to the driver."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeAlias

from ....dialects import tensor as tsr
from ....dialects.core.cotangents import apply_rule, cotangent_of
from ....dialects.core.errors import Error
from ....dialects.core.operators import Operator, Primitive
from ....dialects.core.value import Val
from ..questions import block_of
from ..tangents.presence import Condition, Partial, flags, masks, present_with
from .adjoints import Adjoints

if TYPE_CHECKING:
    from .sweep import Reversal, Sweep


Rule: TypeAlias = Callable[[Sequence[Val]], dict[int, Val]]
"""From the cotangents of the results to those of the active operands."""


class _Opaque(Val):
    """A value whose definition the builder cannot see, and so cannot fold into its users."""

    __slots__ = ()

    def made_by(self, cls: type) -> None:
        return None


def _sealed(x: Val) -> Val:
    """A rule that takes a view of `x[i]` must not come to use `x` itself, all of which would then be saved."""
    view = x.made_by(tsr.ViewOp)
    return _Opaque(x.builder, x.ssa, x.shape) if view and view[0].index else x


def reverse_cast(sweep: Sweep, op: tsr.ShapeCastOp) -> Reversal:
    """There is nothing to reverse: a cast and its operand have one total."""
    (cast,) = sweep.plain.rebuild(op)
    if block_of(source := op.operands[0]) is op.parent:
        sweep.values[source] = cast  # so that zeros for a loop's carry need no extents from the tape
    return [cast], None


def reverse_operator(sweep: Sweep, op: Operator) -> Reversal:
    builder, operands = sweep.builder, sweep.operands(op)
    try:
        results = [builder.refine(y, type) for y, type in zip(builder.apply(op, operands), op.result_types)]
    except Error:  # the operands' values show that it fails if it is reached, so nothing comes back through it
        return sweep.plain.rebuild(op), None
    taped = builder.block in sweep.program.taped

    wanted = sweep.activity.among(op.operands)
    pointwise = op.pointwise and (
        isinstance(op, Primitive) or all(operands[i].shape == results[0].shape for i in wanted)
    )

    def rule(g: Sequence[Val]) -> dict[int, Val]:
        given = apply_rule(op, g, results, list(map(_sealed, operands)) if taped else operands)
        # The cotangent of a scalar that is repeated must be masked before it is summed.
        repeated = [i for i in wanted if pointwise and operands[i].ndim < g[0].ndim]
        found = {i: given[i] if i in repeated else cotangent_of(op, operands, given, i) for i in wanted}
        return {i: x for i, x in found.items() if isinstance(x, Val)}

    def backward(adjoints: Adjoints) -> None:
        taken = list(map(adjoints.take_shaped, op.results))
        try:
            if isinstance(op, tsr.SelectOp):
                found = {i: taken[0].where(Condition(operands[0], i == 1))._replace(clean=False) for i in wanted}
            elif pointwise:
                found = _pointwise(rule, taken[0], op.linear)
            elif op.linear:
                found = _moved(rule, taken[0], any(op.operands[i] in sweep.activity.listed for i in wanted))
            elif isinstance(op, tsr.Extreme):
                shared = _mixed(rule, taken)[0]
                winners = Condition(op.winners(results[0], operands[0]))
                found = {0: shared._replace(clean=not shared.conditions).where(winners)}
            else:
                found = _mixed(rule, taken)
                if op.spreads_masks() and (mask := taken[0].mask()) is not None:
                    found = {i: g.where(Condition(op.spread_mask(mask, operands[i]))) for i, g in found.items()}
        except Error as error:
            raise error.at(builder.location) from None
        for i, g in found.items():
            adjoints.add(op.operands[i], g.summed() if g.value.ndim and not operands[i].ndim else g)

    return results, backward


def _pointwise(rule: Rule, g: Partial, linear: bool) -> dict[int, Partial]:
    return {i: Partial(value, g.conditions, g.clean and linear) for i, value in rule([g.value]).items()}


def _moved(rule: Rule, g: Partial, counted: bool) -> dict[int, Partial]:
    """The rule of an operator that only moves elements also says where their counts go."""
    values, counts = rule([g.cleaned().value]), rule([g.counts()]) if counted or masks(g.conditions) else {}
    found = {i: Partial(value, flags(g.conditions)) for i, value in values.items()}
    return found | {i: found[i].where(Condition(count)) for i, count in counts.items()}


def _mixed(rule: Rule, taken: Sequence[Partial]) -> dict[int, Partial]:
    given = [taken[0].unmasked()] if len(taken) == 1 else [g.cleaned() for g in taken]
    return {i: present_with(taken, value) for i, value in rule([g.value for g in given]).items()}
