"""The reverse of a call. Its callee is split in two, once for each pattern of active arguments and results.

f_forward(arguments) -> results, tape
f_backward(tape, [shadows], cotangents of results, totals of arguments) -> totals of arguments

Each cotangent and total comes with the flag that says whether it is present.
"""

from __future__ import annotations

from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from xdsl.dialects import func
from xdsl.dialects.builtin import FunctionType
from xdsl.ir import SSAValue

from ....dialects.autodiff import SHADOWS
from ....dialects.core.builder import Builder, Expand
from ....dialects.core.value import Val
from ....dialects.graph.data import pack, unpack
from ....dialects.graph.functions import call
from ...rewriting.rebuild import rebuilder
from .adjoints import Adjoints
from .presence import Parcel, pairs
from .residuals import Halves

if TYPE_CHECKING:
    from .sweep import Differentiation, Reversal, Sweep

SAVED = "Saved"


class Pattern(NamedTuple):
    function: func.FuncOp
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    memory: bool


class Split:
    """The names and types come first, which is all that a call needs, recursive or not."""

    def __init__(self, program: Differentiation, pattern: Pattern) -> None:
        symbols, name = program.symbols, pattern.function.sym_name.data
        takes, gives = pattern.function.function_type.inputs.data, pattern.function.function_type.outputs.data
        self.program, self.pattern = program, pattern
        self.tape = symbols.reserve_type(f"{name}_tape")
        seeds = [t for i in pattern.outputs for t in program.tangents.parcel_types(gives[i], False)]
        totals = [t for i in pattern.inputs for t in program.tangents.parcel_types(takes[i], False)]
        self.forward = symbols.reserve(f"{name}_forward"), FunctionType.from_lists(takes, [*gives, self.tape])
        inputs = [self.tape, *[SHADOWS] * pattern.memory, *seeds, *totals]
        self.backward = symbols.reserve(f"{name}_backward"), FunctionType.from_lists(inputs, totals)

    def define(self) -> None:
        (function, inputs, outputs, memory), symbols = self.pattern, self.program.symbols
        body = function.body.block
        sweep = self.program.sweep(rebuilder(Expand.UNRULED), body, inputs, outputs, memory)
        halves = Halves(sweep, body, dict.fromkeys(outputs, False))
        fields = [x.type for x in halves.saved]
        symbols.define_type(self.tape, {SAVED: fields})

        def forward(builder: Builder, *_: Val) -> list[Val]:
            results, saved = ([builder.wrap(x.ssa) for x in xs] for xs in (halves.results, halves.saved))
            return [*results, pack(builder, self.tape, SAVED, saved)]

        def backward(builder: Builder, tape: Val, *given: Val) -> list[Val]:
            shadows, given = (given[0], given[1:]) if memory else (None, given)
            loaded = dict(zip(halves.saved, unpack(tape, SAVED, fields)))
            parcels = pairs(given)
            totals = dict[SSAValue, Parcel](zip((body.args[i] for i in inputs), parcels[len(outputs) :]))
            return list(chain(*halves.backward(builder, loaded, shadows, parcels[: len(outputs)], totals)[1].values()))

        symbols.define_function(*self.forward, function.location, forward, halves.forward)
        symbols.define_function(*self.backward, function.location, backward)


def reverse_call(sweep: Sweep, op: func.CallOp) -> Reversal:
    builder, program, activity = sweep.builder, sweep.program, sweep.activity
    inputs, outputs = tuple(activity.among(op.operands)), tuple(activity.among(op.results))
    pattern = Pattern(program.symbols.callee(op), inputs, outputs, activity.changes_shadows(op))
    if pattern not in program.splits:
        program.splits[pattern] = Split(program, pattern)
        program.undefined.append(program.splits[pattern])
    split = program.splits[pattern]
    *results, tape = call(builder, *split.forward, sweep.operands(op))

    def backward(adjoints: Adjoints) -> None:
        shadows = [adjoints.shadows] if pattern.memory and adjoints.shadows is not None else []
        sources = [*(op.results[i] for i in outputs), *(op.operands[i] for i in inputs)]
        given = [x for source in sources for x in adjoints.send(source, with_counts=False)]
        for i, total in zip(inputs, pairs(call(builder, *split.backward, [tape, *shadows, *given]))):
            adjoints.receive(op.operands[i], total)

    return results, backward
