"""The half of partial evaluation that needs no knowledge of callees: every value becomes the list of its leaves."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import cast

from xdsl.dialects.builtin import TensorType, TupleType
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...dialects import tensor as tsr
from ...dialects.core.builder import Builder
from ...dialects.core.errors import Error, named
from ...dialects.core.types import RefType, leaves
from ...dialects.core.value import Val
from ...dialects.graph import data, references
from ...dialects.graph.loops import ScanOp, scan
from ...dialects.graph.patterns import TUPLE, Chosen, FieldPath, Inspection, MatchOp
from .simplify import Simplifier

Environment = dict[SSAValue, Sequence[Val]]


def width(type: Attribute) -> int:
    return 1 if type.name == TensorType.name else len(leaves(type))


def grouped(types: Iterable[Attribute], flat: Iterable[Val]) -> list[list[Val]]:
    """The leaves of each of the types."""
    remaining = iter(flat)
    return [list(islice(remaining, width(type))) for type in types]


def dissolve(value: Val) -> list[Val]:
    if not isinstance(value.type, TupleType):
        return [value]
    return [leaf for i in range(len(value.type.types)) for leaf in dissolve(data.tuple_get(value, i))]


def assemble(builder: Builder, type: Attribute, flat: Iterator[Val]) -> Val:
    """The inverse of `dissolve`."""
    if not isinstance(type, TupleType):
        return builder.coerce(next(flat), type)
    return data.tuple_(builder, [assemble(builder, field, flat) for field in type.types])


class Flattener(Simplifier):
    """Dissolves tuples, and writes matches and scans in core form. All lists of `Val`s here are leaves."""

    def __init__(self, builder: Builder, symbols: data.Symbols) -> None:
        super().__init__(builder)
        self.symbols = symbols
        self.environment: Environment = {}
        self.depth = 0
        """How many blocks are being rebuilt, one inside the other."""

    def leaves_of(self, values: Iterable[SSAValue]) -> list[Val]:
        return [leaf for value in values for leaf in self.environment[value]]

    def operands(self, op: Operation) -> list[Val]:
        return self.leaves_of(op.operands)

    def types(self, values: Sequence[SSAValue]) -> Sequence[Attribute]:
        return leaves(*(value.type for value in values))

    def bind(self, values: Sequence[SSAValue], flat: Sequence[Val]) -> None:
        if len(values) == 1:
            self.environment[values[0]] = flat
        else:
            self.environment.update(zip(values, grouped((value.type for value in values), flat)))

    def block(self, block: Block, arguments: Sequence[Val] = ()) -> list[Val]:
        self.bind(block.args, arguments)
        outer = self.builder.location
        *body, terminator = block.ops
        self.depth += 1
        try:
            for op in body:
                self.builder.location = named(op.location, op.name)
                self.bind(op.results, self.rebuild(op))
        except Error as error:
            raise error.at(self.builder.location) from None
        self.depth -= 1
        self.builder.location = outer
        return self.operands(terminator)

    def rebuild(self, op: Operation) -> Sequence[Val]:
        builder, operands = self.builder, self.operands(op)
        match op:
            case data.TupleOp():
                return operands
            case data.TupleGetOp():
                return grouped(cast(TupleType, op.operands[0].type).types, operands)[op.index]
            case data.ConstructOp():
                return [data.pack(builder, op.result_types[0], op.constructor, operands, leaves(*op.operand_types))]
            case data.PackOp():
                return [data.pack(builder, op.sum_type, op.variant, operands, op.fields)]
            case data.IsOp():
                return [data.is_(operands[0], op.variant)]
            case data.UnpackOp():
                return data.unpack(operands[0], op.variant, op.fields)
            case MatchOp():
                return self._match(op, op.tests(self.symbols), {(): operands})
            case references.RefCreateOp():
                cells = cast(list[RefType], leaves(*op.result_types))
                return [references.ref_create(x, cell.content) for x, cell in zip(operands, cells)]
            case references.RefReadOp():
                return [references.ref_read(ref) for ref in operands]
            case references.RefWriteOp():
                for ref, value in zip(*grouped(op.operand_types, operands)):
                    references.ref_write(ref, value)
                return []
            case ScanOp():
                count = len(op.body.args)
                initial, xs = self.leaves_of(op.operands[: op.carried]), self.leaves_of(op.operands[op.carried : count])
                length = tsr.extent(operands[-1]) if len(op.operands) > count else xs[0].shape[0]
                results = scan(builder, lambda *flat: self.block(op.body, flat), initial, xs, length, op.reverse)
                return list(map(builder.refine, results, self.types(op.results)))
        return self.copy(op, operands)

    def _match(self, op: MatchOp, step: Inspection | Chosen, parts: dict[FieldPath, Sequence[Val]]) -> list[Val]:
        if isinstance(step, Chosen):
            return self.block(op.block(step.case), [leaf for path in step.bound for leaf in parts[path]])
        value = parts[step.path]

        def arm(head: str) -> list[Val]:
            types, then = step.arms[head]
            fields = value if step.of_tuple else data.unpack(value[0], head, leaves(*types))
            return self._match(op, then, parts | {(*step.path, i): xs for i, xs in enumerate(grouped(types, fields))})

        return arm(TUPLE) if step.of_tuple else data.switch(value[0], list(step.arms), arm)
