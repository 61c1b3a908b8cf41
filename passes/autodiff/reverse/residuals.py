"""Splits a block into a forward and a backward half, and decides what the first must save for the second.

The backward half is built as a template that uses forward values as if they were in scope. Those that it uses are the
residuals. Once the caller has stored them somewhere, the template is copied with each one replaced by its load.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ....dialects import tensor as tsr
from ....dialects.core.access import DIVISION, SIMPLE
from ....dialects.core.builder import Builder
from ....dialects.core.operators import Operator
from ....dialects.core.types import estimate, is_dynamic, is_float_tensor, layout_of
from ....dialects.core.value import Val
from ....dialects.core.xdsl_internals import withdraw_uses
from ....dialects.graph.loops import Loop
from ...rewriting.rebuild import Rebuilder
from ..questions import block_of
from ..tangents.mirrors import Tangents
from ..tangents.presence import Parcel, regrouped
from .adjoints import Adjoints

if TYPE_CHECKING:
    from .sweep import Sweep

LARGEST_STACKED = 4096
"""Bytes. A tape holds a static tensor up to this size by value, and anything else by reference."""
GUESSED_TRIPS = 16


def weight(type: Attribute) -> int:
    """About how many bytes it takes to keep a value of this type."""
    if not isinstance(type, TensorType):
        return 8
    shape, dtype = layout_of(type)
    return dtype.itemsize * estimate(*shape)


def is_stackable(type: Attribute) -> bool:
    return isinstance(type, TensorType) and not is_dynamic(type) and weight(type) <= LARGEST_STACKED


def is_cheap(op: Operation) -> bool:
    """Whether running the operation again costs about as little as storing and loading its result."""
    type = op.results[0].type
    quickly_loaded = is_float_tensor(type) and is_stackable(type)  # an integer mostly follows from a counter
    return isinstance(op, Operator) and op.cost <= (SIMPLE if quickly_loaded else DIVISION)


class Halves:
    """The two halves of `source`, a block that runs out of step with its backward half.

    `forward` is left without a terminator, for the caller to append the code that stores `saved`.
    """

    def __init__(
        self,
        outer: Sweep,
        source: Block,
        seeded: Mapping[int, bool],
        carried: Sequence[SSAValue] = (),
        counters: Collection[int] | None = None,
    ) -> None:
        """The backward half takes cotangents for the results listed in `seeded`, which says if they have counts.

        The body of a loop also gives those of its `carried` arguments, and need not save the `counters`.
        """
        builder, sweep = outer.builder, outer.nested()
        self.forward, self._backward = Block(arg_types=source.arg_types), Block()
        self._tangents, self._taped = sweep.tangents, sweep.program.taped
        trips = (loop.trips or GUESSED_TRIPS) if isinstance(loop := source.parent_op(), Loop) else 1
        self._taped[self.forward] = self._taped.get(builder.block, 1) * trips
        assert source.last_op is not None
        with builder.inside(self.forward) as self.arguments:
            self.results = sweep.block(source, self.arguments)
            sweep.local.difference_update(source.args if counters is None else ())
            with builder.inside(self._backward):
                adjoints = Adjoints.threading(sweep)
                self._seeds: list[Parcel] = []
                for i, with_counts in seeded.items():
                    value = source.last_op.operands[i]
                    self._seeds.append(
                        list(map(builder.argument, sweep.tangents.parcel_types(value.type, with_counts)))
                    )
                    adjoints.receive(value, self._seeds[-1])
                sweep.reverse(adjoints)
                self._given = list(map(adjoints.send, carried))
                builder.yield_(list(chain(*self._given, *map(adjoints.send, adjoints.threaded))))
        self._shadows, self._totals = adjoints.shadows, adjoints.threaded
        _prune(self._backward)
        needed = {operand for op in self._backward.walk() for operand in op.operands}
        # The template must not keep forward values alive. It can still be read.
        for op in self._backward.walk():
            withdraw_uses(op)
        counting = {self.forward.args[i] for i in counters or ()}
        self._recomputed = self._plan(needed, counting, repeated=counters is not None)
        defined = [*self.forward.args, *(result for op in self.forward.ops for result in op.results)]
        kept = [value for value in defined if value in needed and value.owner not in self._recomputed]
        self.saved = [builder.wrap(value) for value in kept if value not in counting]
        self.counters = [i for i in counters or () if self.forward.args[i] in needed]
        """Those that the backward half reads."""
        with builder.inside(self.forward):
            self._shapes = {x.ssa: x.shape for x in self.saved if is_dynamic(x.type)}

    @property
    def threaded(self) -> list[SSAValue]:
        """The source values from outside the block to whose cotangents the backward half adds."""
        return list(self._totals)

    def _plan(self, needed: set[SSAValue], counters: Collection[SSAValue], repeated: bool) -> set[Operation]:
        """Chooses the operations to run again, and adds their operands to `needed`.

        A value is recomputed if that is cheap, and if what must be saved instead weighs less than the value does.
        """
        price: dict[SSAValue, frozenset[SSAValue]] = dict.fromkeys(counters, frozenset())
        varying: set[SSAValue] = set(self.forward.args)
        candidates: list[Operation] = []
        paid = set(needed)
        for op in self.forward.ops:
            pure = isinstance(op, Operator | tsr.ConstantOp) and len(op.results) == 1
            if not pure or not varying.isdisjoint(op.operands):
                varying.update(op.results)
            if not pure:
                continue
            (result,) = op.results
            if isinstance(op, tsr.ConstantOp) or is_cheap(op) or (repeated and result not in varying):
                unpaid = [x for x in op.operands if x not in paid and not self._is_free(x, weight(result.type))]
                inputs = frozenset[SSAValue]().union(*(price.get(x, {x}) for x in unpaid)) - paid
                # A large carried tensor wins a near tie: it is kept without a copy, and more may follow from it.
                is_carried = repeated and all(x.owner is self.forward and not is_stackable(x.type) for x in inputs)
                if sum(weight(x.type) for x in inputs) < max(weight(result.type), 1) * (1.125 if is_carried else 1):
                    price[result] = inputs
                    candidates.append(op)
                    paid.update(inputs if result in paid else ())
        chosen: set[Operation] = set()
        for op in reversed(candidates):
            if op.results[0] in needed:
                chosen.add(op)
                needed.update(op.operands)
        return chosen

    def _is_free(self, value: SSAValue, spared: int) -> bool:
        """Whether to use a value from outside, which an enclosing tape may have to hold, to spare bytes in each run."""
        if (block := block_of(value)) is self.forward:
            return False
        if block is None or block not in self._taped or isinstance(value.owner, tsr.ConstantOp):
            return True
        runs = self._taped[self.forward] // self._taped[block]
        return runs > 1 and is_stackable(value.type) and weight(value.type) <= 2 * runs * spared

    def backward(
        self,
        builder: Builder,
        loaded: Mapping[Val, Val],
        shadows: Val | None,
        seeds: Sequence[Parcel],
        totals: Mapping[SSAValue, Parcel],
    ) -> tuple[Sequence[Parcel], dict[SSAValue, Parcel]]:
        """Builds the backward half. Gives the cotangents of the carried arguments, and `totals` brought up to date."""
        copier = _Copier(builder, self._tangents)
        copier.values.update({value.ssa: load for value, load in loaded.items()})
        location = builder.location
        for op in self.forward.ops:
            if op in self._recomputed:
                builder.location = op.location
                copier.values.update(zip(op.results, copier.rebuild(op)))
            for result in op.results:
                if result in self._shapes:
                    copier.values[result] = self._shaped(copier, result)
        builder.location = location
        arguments, parcels = (
            chain(*self._seeds, *self._totals.values()),
            chain(*seeds, *(totals[x] for x in self._totals)),
        )
        given = {argument.ssa: x for argument, x in zip(arguments, parcels, strict=True)}
        if self._shadows is not None and shadows is not None:
            given[self._shadows.ssa] = shadows
        results = copier.block(self._backward, [given[argument] for argument in self._backward.args])
        results, count = regrouped(results, [*self._given, *self._totals.values()]), len(self._given)
        return results[:count], {**totals, **dict(zip(self._totals, results[count:]))}

    def _shaped(self, copier: Rebuilder, saved: SSAValue) -> Val:
        """A loaded tensor with those of its symbolic extents that are at hand, so that its users can be fused."""
        load, shape = copier.values[saved], []
        for n, own in zip(self._shapes[saved], load.shape):
            at_hand = isinstance(n, Val) and (n.ssa in copier.values or block_of(n.ssa) not in self._taped)
            shape.append(copier.values[n.ssa] if isinstance(n, Val) and at_hand else own)
        return tsr.with_shape(load, shape)


class _Values(dict[SSAValue, Val]):
    """A value that the template neither defines nor loads is still in scope."""

    def __init__(self, builder: Builder) -> None:
        self.builder = builder

    def __missing__(self, value: SSAValue) -> Val:
        return self.builder.wrap(value)


class _Copier(Rebuilder):
    def __init__(self, builder: Builder, tangents: Tangents) -> None:
        super().__init__(builder)
        self.values, self.tangents = _Values(builder), tangents

    def rebuild(self, op: Operation) -> Sequence[Val]:
        # A total may now turn out to be zero. The builder sees that for tensors, but not for scalars or data.
        return [self.tangents.add(*self.operands(op))] if self.tangents.is_sum(op) else super().rebuild(op)


def _prune(block: Block) -> None:
    """Rules give every operand's cotangent, wanted or not."""
    for op in list(block.walk(reverse=True)):
        if isinstance(op, Operator | tsr.ConstantOp) and all(result.first_use is None for result in op.results):
            op.detach()
            op.erase()
