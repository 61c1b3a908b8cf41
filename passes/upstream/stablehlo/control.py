"""Loops, branches and calls."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from xdsl.dialects import func
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, SymbolRefAttr
from xdsl.ir import Block, Operation, SSAValue

from ....dialects import tensor as tsr
from ....dialects.core.elements import U64, is_integer
from ....dialects.core.errors import BadType, BadValue
from ....dialects.core.value import Val
from ....dialects.syntax.verbatim import word
from ..control import switch
from ..elements import Holder, array_of, as_tensor_type
from ..site import Site, means


@means("stablehlo", "case")
def _case(site: Site, index: Val) -> list[Val]:
    *regions, default = site.op.regions
    return switch(site, index, list(enumerate(regions)), default)


@means("stablehlo", "optimization_barrier")
def _barrier(site: Site, *operands: Val) -> Sequence[Val]:
    return operands


@means("stablehlo", "composite")
def _composite(site: Site, *operands: Val) -> Sequence[Val]:
    name = site.setting("decomposition", SymbolRefAttr).string_value()
    body, types = site.importer.bodies.get(name), site.op.result_types
    if body is None or body.last_op is None:
        raise BadValue(f"there is no function @{name}")
    if body.arg_types != site.op.operand_types or body.last_op.operand_types != types:
        raise BadType(f"@{name} does not have the type of the operation that it stands for")
    given = [site.builder.coerce(x, as_tensor_type(type)).ssa for x, type in zip(operands, body.arg_types)]
    return site.builder.insert(func.CallOp(name, given, list(map(as_tensor_type, types))))


def _yielded(block: Block) -> Sequence[SSAValue]:
    assert block.last_op is not None
    return block.last_op.operands


def _made_by(value: SSAValue, name: str) -> Operation | None:
    return value.owner if isinstance(value.owner, Operation) and value.owner.name == f"stablehlo.{name}" else None


def _is_one(value: SSAValue) -> bool:
    literal = op.get_attr_or_prop("value") if (op := _made_by(value, "constant")) else None
    return isinstance(literal, DenseIntOrFPElementsAttr) and array_of(literal).tolist() == 1


def _counter(test: Block, body: Block, varying: Collection[int]) -> tuple[int, SSAValue] | None:
    """The position of `i` and the bound, if the loop tests `i < bound`, adds 1 to `i`, and leaves the bound alone."""
    compare = _made_by(_yielded(test)[0], "compare")
    changing: set[SSAValue] = {test.args[i] for i in varying}
    direction = compare.get_attr_or_prop("comparison_direction") if compare else None
    if compare is None or direction is None or word(direction) != "LT":
        return None
    counter, bound = compare.operands
    dtype = Holder.of(counter.type).dtype
    if counter not in changing or not is_integer(dtype) or dtype == U64:
        return None
    i = test.args.index(counter)
    for op in test.ops:
        if any(operand in changing for inner in op.walk() for operand in inner.operands):
            changing.update(op.results)
    terms = step.operands if (step := _made_by(_yielded(body)[i], "add")) else ()
    return (i, bound) if body.args[i] in terms and any(map(_is_one, terms)) and bound not in changing else None


@means("stablehlo", "while")
def _while(site: Site, *initial: Val) -> Sequence[Val]:
    """JAX carries all that a loop reads. What does not change is read from outside instead."""
    (test, body), run = (region.block for region in site.op.regions), site.importer.block
    if not test.arg_types == body.arg_types == site.op.operand_types == tuple(x.type for x in _yielded(body)):
        raise BadType("the values that its regions take and give do not match")
    varying = [i for i, (given, taken) in enumerate(zip(_yielded(body), body.args)) if given is not taken]

    def state(carried: Sequence[Val], known: dict[int, Val]) -> list[Val]:
        return list((dict(enumerate(initial)) | dict(zip(varying, carried)) | known).values())

    def trip(carried: Sequence[Val], known: dict[int, Val]) -> list[Val]:
        following = run(body, state(carried, known))
        return [following[i] for i in varying]

    if (counted := _counter(test, body, varying)) is None:
        first = [initial[i] for i in varying]
        return state(site.builder.while_(lambda *x: run(test, state(x, {}))[0], lambda *x: trip(x, {}), first), {})
    i, bound = counted
    run(test, initial)
    start, stop = initial[i], site.importer.values[bound]
    varying.remove(i)
    first, bounds = [initial[j] for j in varying], (tsr.extent(start), tsr.extent(stop))
    last = site.builder.for_(*bounds, lambda count, *x: trip(x, {i: count.astype(start.dtype)}), first)
    return state(last, {i: tsr.maximum(start, stop)})
