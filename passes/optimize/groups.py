"""The operations that `fuse` has grouped, and a last saving, which shows only once it is known what each group reads.

Memory is slower than a few instructions. So a kernel computes a large input again if it reads that input's sources
anyway, as the gradient of a normalisation does with the result of the `relu` after it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from xdsl.ir import Block, Operation, OpResult, SSAValue

from ...dialects import tensor as tsr
from ...dialects.core.access import Access, AnyShape, access_of
from ...dialects.core.operators import Primitive
from .splices import Cuts
from .storage import MOST_FUSED, is_fusable, volume

FEWEST_ELEMENTS, MOST_COST = 1 << 17, 10


@dataclass(eq=False)
class Group:
    """The operations of a kernel to be."""

    place: Operation
    """It runs just before this operation."""
    domain: AnyShape
    roots: list[Primitive]
    cuts: Cuts
    body: dict[Operation, None] = field(default_factory=dict)
    """In an order of definitions before uses."""
    inputs: dict[SSAValue, bool] = field(default_factory=dict)
    """For each, whether it is read only at the point being computed."""
    sweeps: list[Hashable] = field(default_factory=list)
    """Each tensor that it reads through a view, with that view's steps. Kernels that share one read the same lines."""
    first_use: float = float("inf")


class _Derivation(NamedTuple):
    """How a group could compute one of its inputs."""

    body: dict[Operation, None]
    inputs: dict[SSAValue, bool]


def read_fewer_tensors(
    block: Block, groups: Sequence[Group], producer: Mapping[SSAValue, Group], position: Mapping[Operation, int]
) -> None:
    """A group may also trade an input for one other, if the first then need not be stored at all."""
    readers = Counter(x for group in groups for x in group.inputs)
    readers.update(x for op in block.ops if not is_fusable(op) for inner in op.walk() for x in inner.operands)
    updates = [position[op] for op in block.ops if access_of(op) is Access.UPDATE or op.regions]
    for group in sorted(groups, key=lambda group: position[group.place]):
        for value in [x for x, in_step in group.inputs.items() if in_step and volume(x) >= FEWEST_ELEMENTS]:
            if (source := producer.get(value)) is None or (found := _derivation(value, source, group)) is None:
                continue
            large = [x for x in found.inputs if 4 * volume(x) > volume(value)]
            is_undisturbed = not any(position[source.place] <= at < position[group.place] for at in updates)
            is_fair_trade = readers[value] == 1 and is_undisturbed and all(x.type == value.type for x in large)
            if len(large) <= (1 if is_fair_trade else 0):
                del group.inputs[value]
                readers.subtract([value])
                readers.update(list(found.inputs))
                group.body, group.inputs = _in_order(group.body | found.body), group.inputs | found.inputs


def _derivation(value: SSAValue, source: Group, group: Group) -> _Derivation | None:
    """From what the group has, and from the inputs of the value's own group; None if that is not cheap."""
    if source.cuts or group.cuts or group.roots[0].access is Access.OPAQUE:
        return None
    found, pending = _Derivation({}, {}), [value]
    while pending:
        x = pending.pop()
        if x is not value and x in group.inputs:
            if group.inputs[x] and not source.inputs.get(x, True):
                return None  # the group could no longer write over it
        elif x in source.inputs:
            found.inputs[x] = source.inputs[x]
        elif isinstance(x, OpResult) and x.op not in found.body and x.op not in group.body:
            if access_of(x.op) not in (Access.MAP, Access.MOVE) and not isinstance(x.op, tsr.ConstantOp):
                return None
            found.body[x.op] = None
            pending += x.op.operands
    is_computed_there = any(x.owner in group.body for x in found.inputs)
    cost = sum(op.cost for op in found.body if isinstance(op, Primitive))
    fits = len(found.body) + len(group.body) <= MOST_FUSED
    return found if cost <= MOST_COST and fits and not is_computed_there else None


def _in_order(body: dict[Operation, None]) -> dict[Operation, None]:
    ordered: dict[Operation, None] = {}

    def visit(op: Operation | Block) -> None:
        if isinstance(op, Operation) and op in body and op not in ordered:
            for x in op.operands:
                visit(x.owner)
            ordered[op] = None

    for op in body:
        visit(op)
    return ordered
