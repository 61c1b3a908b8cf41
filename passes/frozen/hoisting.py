"""Moves the work that depends only on frozen arguments into a function of its own, whose results become arguments."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple, cast

from xdsl.dialects import func
from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, ModuleOp, TensorType
from xdsl.ir import Block, BlockArgument, Operation, OpResult, Region, SSAValue

from ...dialects import tensor as tsr
from ...dialects.core.access import Access, access_of
from ...dialects.core.operators import Operator
from ...dialects.core.settings import decode, encode
from ...dialects.core.types import layout_of
from ...dialects.tensor.kernel import BlankOp
from ..complex.signatures import INTERLEAVED
from ..rewriting.call_graph import functions_of, is_public, referenced_name
from ..rewriting.dead_code import eliminate
from .values import FROZEN, FrozenValues, bytes_of, inputs_of

PREPARES = "graph.prepares"
"""On the function that does the hoisted work."""
BYTES_ALWAYS_STORED = 64 << 10
MOST_GROWTH = 1.25
_CHEAP = {Access.MAP, Access.GATHER, Access.SPLICE, Access.SURROUND, Access.STACK, Access.UPDATE, Access.ALIAS}


class Prepared(NamedTuple):
    """A result of the hoisted work."""

    shape: Sequence[int | None]
    dtype: str
    sources: list[int]
    """The arguments of the entry that it depends on."""
    recipe: str
    """Equal for results that are computed alike from those, in whatever program."""


class Preparation(NamedTuple):
    """The function `name` takes these `arguments` of the entry. The entry takes its `results` after its own."""

    name: str
    arguments: list[int]
    results: list[Prepared]

    @staticmethod
    def from_json(plain: Sequence[Any]) -> Preparation:
        name, arguments, results = plain
        return Preparation(name, arguments, [Prepared(*result) for result in results])


def entries_to_hoist_from(module: ModuleOp) -> dict[str, func.FuncOp]:
    """Those with frozen arguments that can be given more, since nothing in the module calls them."""
    entries = {
        name: f
        for name, f in functions_of(module).items()
        if is_public(f) and any(FROZEN in named.data for named in f.arg_attrs or ()) and not f.is_declaration
    }
    called = set(map(referenced_name, module.walk())) if entries else ()
    plain = (name for name, f in entries.items() if all(isinstance(x.type, TensorType) for x in f.args))
    return {name: entries[name] for name in plain if name not in called}


def hoist(function: func.FuncOp, name: str, wanted: Collection[Operation]) -> Preparation | None:
    """Adds the function `name` to the module. The results of the `wanted` operations are stored whatever their size."""
    frozen, block = FrozenValues(function), function.body.block
    if not (stored := _stored(frozen, wanted)):
        return None
    checks = [op for op in frozen.ops if isinstance(op, tsr.CheckOp) and any(x in frozen for x in op.operands)]
    needed = _makers([*stored, *(x for op in checks for x in op.operands)]).union(checks)
    ops = [op for op in frozen.ops if op in needed]
    used = {x for op in ops for x in inputs_of(op)}
    arguments = [x for x in block.args if x in used]
    assert function.parent is not None
    function.parent.insert_op_before(_function_of(name, arguments, ops, stored), function)

    recipes, results = _recipes(ops), list[Prepared]()
    for x in stored:
        (shape, dtype), sources = layout_of(x.type), [y.index for y in arguments if y in frozen.sources[x]]
        results.append(Prepared(shape, dtype.name, sources, recipes[x]))
    _take_as_arguments(function, stored)
    for op in reversed(ops):
        if not any(result.uses for result in op.results):  # a check or a loop would count as an effect
            op.detach()
            op.erase()
    eliminate(function)
    return Preparation(name, [x.index for x in arguments], results)


def _stored(frozen: FrozenValues, wanted: Collection[Operation]) -> list[SSAValue]:
    """Where frozen work ends. What is cheap and larger than its inputs, like a widened weight, is not stored."""
    inputs: dict[SSAValue, frozenset[SSAValue]] = {x: frozenset([x]) for x in frozen.arguments}
    is_worth_storing: set[SSAValue] = set()
    for op in frozen.ops:
        own = frozenset[SSAValue]().union(*(inputs[x] for x in inputs_of(op)))
        for y in op.results:
            is_kept = op in wanted or not (access_of(op) in _CHEAP or _is_free(op))
            inputs[y] = frozenset([y]) if is_kept else own
            is_small = bytes_of(y) <= max(BYTES_ALWAYS_STORED, MOST_GROWTH * sum(map(bytes_of, own)))
            if y in frozen and (is_kept or (is_small and not _is_free(op))):
                is_worth_storing.add(y)
    early, stored = set(frozen.ops), list[SSAValue]()
    results = (x for op in frozen.ops for x in op.results)
    needed = set[SSAValue](x for x in results if any(not _within(use.operation, early) for use in x.uses))
    for op in reversed(frozen.ops):
        stored += (y for y in reversed(op.results) if y in needed and y in is_worth_storing)
        if any(y in needed and y not in is_worth_storing for y in op.results):
            needed.update(inputs_of(op))
    return stored[::-1]


def _is_free(op: Operation) -> bool:
    """Whether it only names memory, or a way to read it."""
    if access_of(op) is Access.ALIAS:
        return not isinstance(op.operands[0].owner, tsr.ViewOp)
    return access_of(op) is Access.MOVE or isinstance(op, tsr.ConstantOp | BlankOp)


def _within(op: Operation | None, ops: Collection[Operation]) -> bool:
    return op is not None and (op in ops or _within(op.parent_op(), ops))


def _makers(values: Iterable[SSAValue]) -> set[Operation]:
    found, pending = set[Operation](), list(values)
    while pending:
        if isinstance(x := pending.pop(), OpResult) and x.op not in found:
            found.add(x.op)
            pending += inputs_of(x.op)
    return found


def _function_of(
    name: str, arguments: list[BlockArgument], ops: list[Operation], results: list[SSAValue]
) -> func.FuncOp:
    block = Block(arg_types=[x.type for x in arguments])
    copies: dict[SSAValue, SSAValue] = dict(zip(arguments, block.args))
    block.add_ops(op.clone(copies) for op in ops)
    block.add_op(func.ReturnOp(*(copies[x] for x in results)))
    function = func.FuncOp(name, (block.arg_types, [x.type for x in results]), Region(block))
    function.location, function.attributes[PREPARES] = ops[-1].location, encode(True)
    return function


def _recipes(ops: list[Operation]) -> dict[SSAValue, str]:
    recipes: dict[SSAValue, str] = {}

    def recipe(x: SSAValue) -> str:
        return recipes.get(x) or f"{x.type} {x.index if isinstance(x, BlockArgument) else ''}"

    for top in ops:
        parts: list[object] = []
        for op in top.walk():
            what = op.prototype.attributes if isinstance(op, Operator) else op.attributes
            parts.append((op.name, repr(what), *map(recipe, op.operands), [len(r.block.ops) for r in op.regions]))
            recipes.update((x, f"{len(parts)}.{i} {x.type}") for i, x in enumerate(_defined_by(op)))
        digest = hashlib.sha256(repr(parts).encode()).hexdigest()[:32]
        recipes.update((y, f"{digest}.{y.index}") for y in top.results)
    return recipes


def _defined_by(op: Operation) -> list[SSAValue]:
    return [*op.results, *(x for region in op.regions for x in region.block.args)]


def _take_as_arguments(function: func.FuncOp, values: list[SSAValue]) -> None:
    """The marks go, since the work is done."""
    block, count = function.body.block, len(function.args)
    for value in values:
        value.replace_all_uses_with(block.insert_arg(value.type, len(block.args)))
    function.update_function_type()
    own = ({key: x for key, x in named.data.items() if key != FROZEN} for named in function.arg_attrs or ())
    function.arg_attrs = ArrayAttr([*map(DictionaryAttr, own), *[DictionaryAttr({})] * len(values)])
    if (marked := function.attributes.get(INTERLEAVED)) is not None:
        leaves = cast(Sequence[int], decode(marked))
        function.attributes[INTERLEAVED] = encode([i if i < count else i + len(values) for i in leaves])
