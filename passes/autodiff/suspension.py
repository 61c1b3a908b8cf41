"""A forward and a backward pass that the caller runs at different times, as PyTorch's autograd does.

They are built as one function, which stops at an `autodiff.suspend` to ask for its cotangents. So layouts and fusion
see both passes, and decide what is saved just as in a whole training step. Only then is the function cut in two.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from xdsl.dialects import func
from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, FunctionType, ModuleOp, StringAttr, TensorType
from xdsl.ir import Attribute, Block, Operation, OpResult, Region, SSAValue

from ...dialects import autodiff, graph
from ...dialects import tensor as tsr
from ...dialects.core.access import Access, access_of
from ...dialects.core.builder import Builder
from ...dialects.core.types import is_dynamic
from ...dialects.core.value import Val
from ...dialects.graph.loops import INDEX
from ...dialects.tensor.kernel import BlankOp, ContiguousOp
from ..rewriting.call_graph import functions_of
from ..rewriting.rebuild import Rebuilder
from ..rewriting.symbols import SymbolTable

SAVED = "Saved"
Cotangents = Callable[[Sequence[Val], Sequence[Val]], Sequence[Val]]
"""From a function's results and any further arguments to the cotangents."""


def suspending_pullback(module: ModuleOp, name: str, wrt: Sequence[int], seeded: Sequence[int]) -> ModuleOp:
    """A copy whose function hands out its results, receives cotangents for the `seeded` ones, and gives gradients."""

    def ask(results: Sequence[Val], _: Sequence[Val]) -> list[Val]:
        return graph.emit(results[0].builder, autodiff.SuspendOp, results, [results[i].type for i in seeded])

    return _with_pullback(module, name, wrt, seeded, [], ask)


def plain_pullback(module: ModuleOp, name: str, wrt: Sequence[int], seeded: Sequence[int]) -> ModuleOp:
    """A copy whose function also takes cotangents for the `seeded` results, and gives gradients."""
    gives = functions_of(module)[name].function_type.outputs.data
    return _with_pullback(module, name, wrt, seeded, [gives[i] for i in seeded], lambda _, further: further)


def _with_pullback(
    module: ModuleOp,
    name: str,
    wrt: Sequence[int],
    seeded: Sequence[int],
    further: Sequence[Attribute],
    cotangents: Cotangents,
) -> ModuleOp:
    symbols, primal = SymbolTable(module := module.clone()), functions_of(module)[name]
    primal.sym_name, primal.sym_visibility = StringAttr(symbols.reserve(name)), StringAttr("private")
    type, attributes = primal.function_type, primal.properties.pop("arg_attrs", None)
    takes = type.inputs.data

    def body(builder: Builder, *given: Val) -> list[Val]:
        def call(*arguments: Val) -> list[Val]:
            results = graph.call(builder, primal.sym_name.data, type, arguments)
            return [x if i in seeded else autodiff.stop_gradient(x) for i, x in enumerate(results)]

        *results, pullback = autodiff.vjp(graph.lambda_(builder, takes, call), given[: len(takes)], wrt)
        received = dict(zip(seeded, cotangents(results, given[len(takes) :])))
        seeds = [
            _like(received[i], results[i]) if i in received else tsr.zeros_like(results[i])
            for i in autodiff.with_floats(type.outputs.data, symbols.ops)
        ]
        return graph.apply(pullback, seeds)

    signature = FunctionType.from_lists([*takes, *further], [takes[i] for i in wrt])
    function = symbols.define_function(name, signature, primal.location, body)
    function.sym_visibility = None
    if isinstance(attributes, ArrayAttr):
        function.arg_attrs = ArrayAttr([*attributes.data, *[DictionaryAttr({})] * len(further)])
    return module


def _like(cotangent: Val, result: Val) -> Val:
    tsr.same_shape(result.shape, cotangent.shape, "a cotangent must have the shape {}, not {}")
    return tsr.with_shape(cotangent, result.shape)


def save_padded_only(function: func.FuncOp) -> None:
    """What is read after the suspension both as it is and padded, as between convolutions, is then saved once."""
    block = function.body.block
    ops = list(block.ops)
    at = _suspension_among(ops)
    later = set(ops[at + 1 :])

    def is_read_later(x: SSAValue) -> bool:
        users = (use.operation for use in x.uses)
        return any(op in later or (isinstance(op, tsr.ViewOp) and is_read_later(op.results[0])) for op in users)

    for stored in ops[:at]:
        if not (isinstance(stored, ContiguousOp) and isinstance(pad := stored.operands[0].owner, tsr.PadOp)):
            continue
        uses = [use for use in pad.operands[0].uses if use.operation in later]
        if uses and isinstance(pad.operands[0], OpResult) and is_read_later(stored.results[0]):
            builder = Builder()
            builder.location, padded, inner = (
                pad.location,
                builder.wrap(stored.results[0]),
                builder.wrap(pad.operands[0]),
            )
            middle = tsr.view(padded, inner.shape, lambda *i, low=pad.low: [*map(operator.add, i, low)])
            block.insert_ops_after([*map(builder.block.detach_op, list(builder.block.ops))], stored)
            for use in uses:
                use.operation.operands[use.index] = middle.ssa


def _suspension_among(ops: Sequence[Operation]) -> int:
    return next(i for i, op in enumerate(ops) if isinstance(op, autodiff.SuspendOp))


@dataclass(frozen=True)
class Cut:
    """Each half has the name of the whole, in a module of its own."""

    first: ModuleOp
    """It gives what the function hands out, and then one record of all that the second half needs."""
    second: ModuleOp
    """It takes the record, the arguments that it reads, and what the function receives."""
    reads: list[int]


def cut_at_suspension(module: ModuleOp, name: str) -> Cut:
    """Takes the module apart. Arguments are not saved in the record, since the caller still has them."""
    function, symbols = functions_of(module)[name], SymbolTable(module)
    block = function.body.block
    ops = list(block.ops)
    at = _suspension_among(ops)
    before, suspension, after = ops[:at], ops[at], ops[at + 1 :]

    needed = {x for op in after for inner in op.walk() for x in inner.operands}
    repeated: list[Operation] = []
    for op in reversed(before):
        if _is_free_to_repeat(op) and op.results[0] in needed:
            needed.remove(op.results[0])
            needed.update(op.operands)
            repeated.insert(0, op)
    saved = [x for op in before for x in op.results if x in needed]
    reads = [x for x in block.args if x in needed]
    record = symbols.define_type(symbols.reserve_type(f"{name}_saved"), {SAVED: [x.type for x in saved]})
    variant = graph.PackOp.encode_settings(variant=SAVED)

    second = Block(arg_types=[record, *(x.type for x in (*reads, *suspension.results))])
    unpack = graph.UnpackOp.create(operands=second.args[:1], result_types=[x.type for x in saved], attributes=variant)
    renamed: dict[SSAValue, SSAValue] = dict(
        zip([*saved, *reads, *suspension.results], [*unpack.results, *second.args[1:]])
    )
    second.add_op(unpack)
    renamed |= _with_shared_extents({x: renamed[x] for x in (*saved, *reads)}, before, Builder(second))
    second.add_ops([op.clone(renamed) for op in (*repeated, *after)])
    resuming = func.FuncOp(name, (second.arg_types, function.function_type.outputs.data), Region(second))

    pack = graph.PackOp.create(operands=saved, result_types=[record], attributes=variant)
    pack.location = unpack.location = resuming.location = function.location
    block.add_ops([pack, func.ReturnOp(*suspension.operands, pack)])
    for op in reversed(ops[at:]):
        block.erase_op(op)
    for op in reversed(repeated):
        if op.results[0].first_use is None:
            block.erase_op(op)
    function.update_function_type()
    others = [op.clone() for op in module.ops if op is not function]
    return Cut(module, ModuleOp([*others, resuming]), [x.index for x in reads])


def _with_shared_extents(
    loads: Mapping[SSAValue, SSAValue], before: Sequence[Operation], builder: Builder
) -> dict[SSAValue, SSAValue]:
    """Each load has `?`s of its own. Kernels merge their loops only over those that they know to be equal."""
    if not (dynamic := [x for x in loads if isinstance(x.type, TensorType) and is_dynamic(x.type)]) or not before:
        return {}
    measured, whole = Rebuilder(Builder()), before[0].parent
    assert whole is not None
    measured.values.update({x: measured.builder.argument(x.type) for x in whole.args})
    measured.operations(before)
    extents = {measured.values[x]: builder.wrap(load) for x, load in loads.items() if x.type == INDEX}
    casts: dict[SSAValue, SSAValue] = {}
    for x in dynamic:
        load = builder.wrap(loads[x])
        pairs = zip(measured.values[x].shape, load.shape)
        shape = [extents.setdefault(n, own) if isinstance(n, Val) and isinstance(own, Val) else own for n, own in pairs]
        static, numbers = tsr.Shaped.encode(shape)
        casts[x] = graph.emit(builder, tsr.ShapeCastOp, [load, *numbers], [x.type], shape=static)[0].ssa
    return casts


def _is_free_to_repeat(op: Operation) -> bool:
    return isinstance(op, tsr.ConstantOp | BlankOp) or access_of(op) is Access.ALIAS
