"""The reverse of a call. Its callee is split in two, once for each pattern of active arguments and results.

f_forward(arguments) -> results, tape
f_backward(tape, [shadows], cotangents of results, totals of arguments) -> totals of arguments

Each cotangent and total comes with the flag that says whether it is present.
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
from ..tangents.differentiation import Differentiation
from ..tangents.presence import Parcel, pairs
from .adjoints import Adjoints
from .residuals import Halves

if TYPE_CHECKING:
    from .sweep import Reversal, Sweep

SAVED = "Saved"


def _signatures(
    program: Differentiation, pattern: Pattern
) -> tuple[tuple[str, FunctionType], tuple[str, FunctionType]]:
    """The name and type of each half."""
    (forward, backward, tape), type = program.splits[pattern], pattern.function.function_type
    takes, gives = type.inputs.data, type.outputs.data
    seeds = [t for i in pattern.outputs for t in program.tangents.parcel_types(gives[i], False)]
    totals = [t for i in pattern.inputs for t in program.tangents.parcel_types(takes[i], False)]
    backward_type = FunctionType.from_lists([tape, *[SHADOWS] * pattern.memory, *seeds, *totals], totals)
    return (forward, FunctionType.from_lists(takes, [*gives, tape])), (backward, backward_type)


def _split(caller: Sweep, pattern: Pattern) -> None:
    (function, inputs, outputs, memory), program = pattern, caller.program
    body, tape_type, symbols = function.body.block, program.splits[pattern][2], program.symbols
    sweep = type(caller)(Builder(expand=Expand.UNRULED), {}, program, program.activity(body, inputs, outputs, memory))
    halves = Halves(sweep, body, dict.fromkeys(outputs, False))
    fields = [x.type for x in halves.saved]
    symbols.define_type(tape_type, {SAVED: fields})

    def forward(builder: Builder, *_: Val) -> list[Val]:
        results, saved = ([builder.wrap(x.ssa) for x in xs] for xs in (halves.results, halves.saved))
        return [*results, pack(builder, tape_type, SAVED, saved)]

    def backward(builder: Builder, tape: Val, *given: Val) -> list[Val]:
        shadows, given = (given[0], given[1:]) if memory else (None, given)
        loaded = dict(zip(halves.saved, unpack(tape, SAVED, fields)))
        parcels = pairs(given)
        totals = dict[SSAValue, Parcel](zip((body.args[i] for i in inputs), parcels[len(outputs) :]))
        return list(chain(*halves.backward(builder, loaded, shadows, parcels[: len(outputs)], totals)[1].values()))

    first, second = _signatures(program, pattern)
    symbols.define_function(*first, function.location, forward, halves.forward)
    symbols.define_function(*second, function.location, backward)


def reverse_call(sweep: Sweep, op: func.CallOp) -> Reversal:
    builder, program, pattern = sweep.builder, sweep.program, sweep.activity.pattern(op)
    inputs, outputs, symbols, name = pattern.inputs, pattern.outputs, program.symbols, pattern.function.sym_name.data
    if pattern not in program.splits:
        tape_type = symbols.reserve_type(f"{name}_tape")
        program.splits[pattern] = symbols.reserve(f"{name}_forward"), symbols.reserve(f"{name}_backward"), tape_type
        program.undefined.append(lambda: _split(sweep, pattern))
    first, second = _signatures(program, pattern)
    *results, tape = call(builder, *first, sweep.operands(op))

    def backward(adjoints: Adjoints) -> None:
        shadows = [adjoints.shadows] if pattern.memory and adjoints.shadows is not None else []
        sources = [*(op.results[i] for i in outputs), *(op.operands[i] for i in inputs)]
        given = [x for source in sources for x in adjoints.send(source, with_counts=False)]
        for i, total in zip(inputs, pairs(call(builder, *second, [tape, *shadows, *given]))):
            adjoints.receive(op.operands[i], total)

    return results, backward
