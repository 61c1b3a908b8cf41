"""The tangents of an operator's results. No operator has a forward rule: each follows from what the class says already.

A linear operator is applied to the tangents. The gradient rule of a pointwise one multiplies by the slope, and so
serves in either direction. Any other rule is linear in its cotangent, and its own gradient is the forward rule.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import reduce

from ....dialects import autodiff
from ....dialects import tensor as tsr
from ....dialects.core.access import Access, access_of
from ....dialects.core.cotangents import apply_rule, cotangent_of
from ....dialects.core.operators import Operator, Primitive
from ....dialects.core.types import is_float_tensor
from ....dialects.core.value import Val
from ....dialects.graph.functions import apply, lambda_
from ...rewriting.symbols import SymbolTable
from ..tangents.presence import Condition, Partial, masks, present_with


def push_operator(
    op: Operator, operands: Sequence[Val], results: Sequence[Val], given: Mapping[int, Partial], symbols: SymbolTable
) -> dict[int, Partial]:
    """From the tangents of some operands to those of the results, each by its position."""
    y, floats = results[0], [i for i, x in enumerate(operands) if is_float_tensor(x.type)]
    if isinstance(op, tsr.SelectOp) and any(t.conditions for t in given.values()):
        sides = [_repeated(t, y).cleaned().where(Condition(operands[0], i == 1)) for i, t in given.items()]
        return _sum([side._replace(clean=False) for side in sides])
    if isinstance(op, tsr.SelectOp):
        chosen = Partial(_applied(op, operands, {i: t.value for i, t in given.items()}))
        return {0: chosen if len(given) == 2 else chosen.where(Condition(operands[0], 1 in given))}
    if isinstance(op, tsr.ComplexOp):  # it is not holomorphic, so its rule does not serve in this direction
        return _sum([_repeated(t._replace(value=_applied(op, operands, {i: t.value})), y) for i, t in given.items()])
    if op.linear and op.pointwise and len(floats) == 1:
        return {0: given[0]._replace(value=_applied(op, operands, {0: given[0].value}))}
    if op.pointwise and (isinstance(op, Primitive) or all(operands[i].shape == y.shape for i in given)):
        return _sum([term for i, t in given.items() for term in _times_slope(op, operands, y, i, _repeated(t, y))])
    if op.linear:
        return {0: _moved(op, operands, given, every_operand=len(given) == len(floats))}

    def rule(seeds: Sequence[Val]) -> list[Val | None]:
        remaining = iter(seeds)
        g = [next(remaining) if is_float_tensor(y.type) else tsr.zeros_like(y) for y in results]
        cotangents = apply_rule(op, g, results, operands)
        return [cotangent_of(op, operands, cotangents, i) for i in given]

    wanted = [i for i, y in enumerate(results) if is_float_tensor(y.type)]
    values = transposed(rule, [results[i] for i in wanted], [t.cleaned().value for t in given.values()], symbols)
    return {i: present_with(list(given.values()), value) for i, value in zip(wanted, values)}


def transposed(
    rule: Callable[[Sequence[Val]], Sequence[Val | None]],
    zeros_like: Sequence[Val],
    tangents: Sequence[Val],
    symbols: SymbolTable,
) -> list[Val]:
    """The transpose of a linear `rule`, applied to the tangents. It is left as a `vjp` for the driver's next round."""
    builder, passed = tangents[0].builder, list[Val]()

    def body(*seeds: Val) -> list[Val]:
        found = rule([tsr.with_shape(g, y.shape) if is_float_tensor(y.type) else g for g, y in zip(seeds, zeros_like)])
        passed.extend(t for t, g in zip(tangents, found) if g is not None)
        return [g for g in found if g is not None]

    linear = lambda_(builder, [y.type for y in zeros_like], body)
    origin = [tsr.zeros_like(y) if is_float_tensor(y.type) else y for y in zeros_like]
    pullback = autodiff.vjp(linear, origin, range(len(origin)), symbols.ops)[-1]
    values = apply(pullback, passed)
    return [tsr.with_shape(t, y.shape) if is_float_tensor(y.type) else t for t, y in zip(values, zeros_like)]


def _repeated(t: Partial, y: Val) -> Partial:
    return t if t.value.ndim == y.ndim else t._replace(value=tsr.broadcast(t.value, y.shape))


def _sum(terms: Sequence[Partial]) -> dict[int, Partial]:
    return {0: reduce(lambda a, b: a.plus(b, tsr.add), terms)} if terms else {}


def _times_slope(op: Operator, operands: Sequence[Val], y: Val, i: int, t: Partial) -> list[Partial]:
    given = apply_rule(op, [t.value], [y], operands)
    value = given[i] if operands[i].ndim < y.ndim else cotangent_of(op, operands, given, i)
    return [_repeated(Partial(value, t.conditions, t.clean and op.linear), y)] if isinstance(value, Val) else []


def _applied(op: Operator, operands: Sequence[Val], floats: Mapping[int, Val]) -> Val:
    """The operator with these in place of some of its floats, and zeros in place of the others."""
    return op(*(_stand_in(x, floats.get(i)) for i, x in enumerate(operands)))


def _stand_in(x: Val, tangent: Val | None) -> Val:
    return tangent if tangent is not None else tsr.zeros_like(x) if is_float_tensor(x.type) else x


def _moved(op: Operator, operands: Sequence[Val], given: Mapping[int, Partial], every_operand: bool) -> Partial:
    """The operator moves the counts as it moves the elements, unless that would copy what it updates in place."""
    tangents = list(given.values())
    value = _applied(op, operands, {i: t.cleaned().value for i, t in given.items()})
    moved = present_with(tangents, value)._replace(clean=True)
    uneven = not every_operand or any(masks(t.conditions) or t.conditions != tangents[0].conditions for t in tangents)
    in_place = access_of(op) is Access.UPDATE and 0 in given and not masks(given[0].conditions)
    if in_place or not uneven:
        return moved
    return moved.where(Condition(_applied(op, operands, {i: t.counts() for i, t in given.items()})))
