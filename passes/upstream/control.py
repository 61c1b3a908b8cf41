"""The meaning of `scf` and `cf.assert`."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects import scf
from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Region

from ...dialects import tensor as tsr
from ...dialects.core.builder import trip_count
from ...dialects.core.errors import BadType, BadValue
from ...dialects.core.value import Val
from ...dialects.graph.control import CONDITION
from ..rewriting.rebuild import placeholder
from .elements import as_tensor_type
from .site import Site, means


def arm(site: Site, region: Region) -> list[Val]:
    return site.importer.block(region.block) if region.blocks else []


@means("scf", "if")
@means("stablehlo", "if")
def branch(site: Site, condition: Val) -> list[Val]:
    then, otherwise = site.op.regions
    return site.builder.if_(condition, lambda: arm(site, then), lambda: arm(site, otherwise))


@means("scf", "execute_region")
def _execute(site: Site) -> list[Val]:
    return arm(site, site.op.regions[0])


def switch(site: Site, key: Val, cases: Sequence[tuple[int, Region]], default: Region) -> list[Val]:
    if not cases:
        return arm(site, default)
    (value, region), *rest = cases
    return site.builder.if_(tsr.eq(key, value), lambda: arm(site, region), lambda: switch(site, key, rest, default))


@means("scf", "index_switch")
def _index_switch(site: Site, key: Val) -> list[Val]:
    default, *regions = site.op.regions
    return switch(site, key, list(zip(site.integers("cases"), regions, strict=True)), default)


@means("scf", "for")
def counted_loop(site: Site, start: Val, stop: Val, step: Val, *initial: Val) -> list[Val]:
    tsr.require(step > 0, "the step must be positive, not {}", step)

    def body(trip: Val, *carried: Val) -> list[Val]:
        return site.importer.block(site.body, [start + trip.astype(start.dtype) * step, *carried])

    trips = (trip_count(start, stop) - 1) // tsr.extent(step) + 1
    return site.builder.for_(0, trips, body, initial, list(map(as_tensor_type, site.op.result_types)))


@means("scf", "while")
def _while(site: Site, *initial: Val) -> Sequence[Val]:
    op, builder, run = site.op, site.builder, site.importer.block
    before, after = (region.block for region in op.regions)
    test = before.last_op
    types, results = ([as_tensor_type(type) for type in types] for types in (op.operand_types, op.result_types))
    if not isinstance(test, scf.ConditionOp) or not isinstance(after.last_op, scf.YieldOp):
        raise BadType("its regions must end in scf.condition and scf.yield")
    takes = before.arg_types == op.operand_types == after.last_op.operand_types
    if not takes or not after.arg_types == op.result_types == test.args.types:
        raise BadType("the values that its regions take and give do not match")
    if tuple(test.args) == before.args:
        return builder.while_(lambda *now: run(before, now)[0], lambda *now: run(after, now), initial, types)

    def step(_: Val, *carried: Val) -> list[Val]:
        """The first region computes more than the condition, so the loop also carries what it last gave."""
        state = carried[: len(types)]
        again, *given = run(before, state)
        return [again, *builder.if_(again, lambda: run(after, given), lambda: state), *given]

    first = [builder.constant(True), *initial, *(placeholder(builder, type) for type in results)]
    return builder.while_(lambda again, *_: again, step, first, [CONDITION, *types, *results])[1 + len(types) :]


@means("cf", "assert", pointwise=True)
def _assert(site: Site, holds: Val) -> list[Val]:
    def fail() -> list[Val]:
        """A check that cannot pass is an effect, where any other is dropped if nothing depends on it."""
        message = site.setting("msg", StringAttr).data.replace("{}", "{ }")
        tsr.check_later(site.builder.constant(False), message, [], BadValue)
        return []

    return site.builder.if_(holds.min(), list, fail)
