"""The reverse of a call. Its callee is split in two, once for each pattern of active arguments and results.

f_forward(arguments) -> results, tape
f_backward(tape, [shadows], cotangents of results, totals of arguments, some arguments) -> totals of arguments

Each cotangent and total comes with the flag that says whether it is present. An argument that recursion passes on
unchanged is not on the tape: if the backward half needs it, the caller gives it again.
"""

from __future__ import annotations

from itertools import chain
from typing import TYPE_CHECKING

from xdsl.dialects import func
from xdsl.dialects.builtin import FunctionType
from xdsl.ir import SSAValue

from ....dialects.autodiff import SHADOWS
from ....dialects.core.builder import Builder, Expand
from ....dialects.core.value import Val
from ....dialects.graph.data import pack, unpack
from ....dialects.graph.functions import call
from ..tangents.activity import Pattern
from ..tangents.differentiation import Differentiation, Split
from ..tangents.presence import Parcel, pairs
from .adjoints import Adjoints, uncast
from .residuals import Halves

if TYPE_CHECKING:
    from .sweep import Reversal, Sweep

SAVED = "Saved"
DEEPEST_SPLITTING = 8
"""Beyond so many callees within one another, the next is split later, to spare Python's stack."""


def _signatures(
    program: Differentiation, pattern: Pattern
) -> tuple[tuple[str, FunctionType], tuple[str, FunctionType]]:
    """The name and type of each half."""
    split, type = program.splits[pattern], pattern.function.function_type
    takes, gives = type.inputs.data, type.outputs.data
    seeds = [t for i in pattern.outputs for t in program.tangents.parcel_types(gives[i], False)]
    totals = [t for i in pattern.inputs for t in program.tangents.parcel_types(takes[i], False)]
    given = [split.tape, *[SHADOWS] * pattern.memory, *seeds, *totals, *(takes[i] for i in split.repeated)]
    forward_type = FunctionType.from_lists(takes, [*gives, split.tape])
    return (split.forward, forward_type), (split.backward, FunctionType.from_lists(given, totals))


def _calls_of(name: str, function: func.FuncOp) -> list[func.CallOp]:
    return [op for op in function.walk() if isinstance(op, func.CallOp) and op.callee.string_value() == name]


def _unchanging(function: func.FuncOp) -> list[int]:
    """The arguments that the function passes on to itself in each call."""
    calls = _calls_of(function.sym_name.data, function)
    return [i for i, x in enumerate(function.args) if all(uncast(op.operands[i]) is x for op in calls)]


def _split(caller: Sweep, pattern: Pattern) -> None:
    (function, inputs, outputs, memory), program = pattern, caller.program
    body, split, symbols = function.body.block, program.splits[pattern], program.symbols
    sweep = type(caller)(Builder(expand=Expand.UNRULED), {}, program, program.activity(body, inputs, outputs, memory))
    program.splitting.append(split)
    halves = Halves(sweep, body, dict.fromkeys(outputs, False))
    program.splitting.pop()
    split.repeated = [i for i in _unchanging(function) if split.may_repeat and halves.arguments[i] in halves.saved]
    repeated = [halves.arguments[i] for i in split.repeated]
    saved = [x for x in halves.saved if x not in repeated]
    fields = [x.type for x in saved]
    symbols.define_type(split.tape, {SAVED: fields}, tape=True)

    def forward(builder: Builder, *_: Val) -> list[Val]:
        results, kept = ([builder.wrap(x.ssa) for x in xs] for xs in (halves.results, saved))
        return [*results, pack(builder, split.tape, SAVED, kept)]

    def backward(builder: Builder, tape: Val, *given: Val) -> list[Val]:
        shadows, given = (given[0], given[1:]) if memory else (None, given)
        parcels, again = pairs(given[: len(given) - len(repeated)]), given[len(given) - len(repeated) :]
        loaded = dict(zip([*saved, *repeated], [*unpack(tape, SAVED, fields), *again]))
        totals = dict[SSAValue, Parcel](zip((body.args[i] for i in inputs), parcels[len(outputs) :]))
        return list(chain(*halves.backward(builder, loaded, shadows, parcels[: len(outputs)], totals)[1].values()))

    first, second = _signatures(program, pattern)
    symbols.define_function(*first, function.location, forward, halves.forward)
    defined = symbols.define_function(*second, function.location, backward)
    for op in _calls_of(split.backward, defined):  # they were built before the repeated arguments were known
        op.operands = [*op.operands, *defined.args[len(op.operands) :]]


def reverse_call(sweep: Sweep, op: func.CallOp) -> Reversal:
    builder, program, pattern = sweep.builder, sweep.program, sweep.activity.pattern(op)
    inputs, outputs, symbols, name = pattern.inputs, pattern.outputs, program.symbols, pattern.function.sym_name.data
    if pattern not in program.splits:
        tape_type = symbols.reserve_type(f"{name}_tape")
        program.splits[pattern] = Split(
            symbols.reserve(f"{name}_forward"), symbols.reserve(f"{name}_backward"), tape_type
        )
        if len(program.splitting) < DEEPEST_SPLITTING:
            _split(sweep, pattern)
        else:
            program.splits[pattern].may_repeat = False
            program.undefined.append(lambda: _split(sweep, pattern))
    if (split := program.splits[pattern]) in program.splitting[:-1]:
        split.may_repeat = False
    first, second = _signatures(program, pattern)
    *results, tape = call(builder, *first, operands := sweep.operands(op))
    repeated = [operands[i] for i in split.repeated]

    def backward(adjoints: Adjoints) -> None:
        shadows = [adjoints.shadows] if pattern.memory and adjoints.shadows is not None else []
        sources = [*(op.results[i] for i in outputs), *(op.operands[i] for i in inputs)]
        given = [x for source in sources for x in adjoints.send(source, with_counts=False)]
        for i, total in zip(inputs, pairs(call(builder, *second, [tape, *shadows, *given, *repeated]))):
            adjoints.receive(op.operands[i], total)

    return results, backward
