"""Finds the active values: those that depend on an input being differentiated, and on which a result depends."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from xdsl.dialects import func
from xdsl.ir import Block, Operation, SSAValue

from ....dialects import tensor as tsr
from ....dialects.autodiff import CheckpointOp, CustomVjpOp, ListedOp, StopGradientOp, with_floats
from ....dialects.core.errors import Unsupported, named
from ....dialects.core.operators import Operator
from ....dialects.core.types import is_float_tensor, layout_of
from ....dialects.graph.control import IfOp, yielded
from ....dialects.graph.functions import LambdaOp, free_values
from ....dialects.graph.loops import Loop
from ....dialects.graph.references import RefCreateOp, RefReadOp, RefWriteOp
from ..questions import lambda_of, uses_references
from .mirrors import Tangents

MEMORY = "memory"
"""Stands for the contents of all references, any of which may be any other."""


def _closure(edges: Mapping[Hashable, list[Hashable]], start: Iterable[Hashable]) -> set[Hashable]:
    found = set(start)
    pending = list(found)
    while pending:
        for node in edges.get(pending.pop(), ()):
            if node not in found:
                found.add(node)
                pending.append(node)
    return found


class Pattern(NamedTuple):
    """A callee, and which of its arguments and results are active at one call."""

    function: func.FuncOp
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    memory: bool


class Activity:
    """Of one function body, given its active arguments and results. It looks into regions, but not into callees."""

    def __init__(
        self, tangents: Tangents, body: Block, inputs: Iterable[int], outputs: Iterable[int], memory: bool = False
    ) -> None:
        self._tangents = tangents
        self._users: defaultdict[Hashable, list[Hashable]] = defaultdict(list)
        self._sources: defaultdict[Hashable, list[Hashable]] = defaultdict(list)
        self._referencing: set[Operation] = set()
        self._pointwise: defaultdict[Hashable, list[Hashable]] = defaultdict(list)
        self._chosen: list[SSAValue] = []
        self._mixed: set[SSAValue] = set()
        self._fragile: set[SSAValue] = set()
        self.listed: set[SSAValue] = set()
        """Tensors whose rows were values of their own, or may have no slope, and so must be unused one by one."""
        self._visit(body)
        self.masked = self._masked() - set(body.args)
        """The tensors whose cotangents keep a mask between blocks. For any other that is not worth its cost."""
        shared = [MEMORY] if memory else []
        varied = _closure(self._users, [*(body.args[i] for i in inputs), *shared])
        self.active = varied & _closure(self._sources, [*(yielded(body)[i] for i in outputs), *shared])
        self.memory = MEMORY in self.active
        """Whether any cotangent passes through a reference."""

    def among(self, values: Iterable[SSAValue]) -> list[int]:
        return [i for i, value in enumerate(values) if value in self.active]

    def changes_shadows(self, op: Operation) -> bool:
        return self.memory and op in self._referencing

    def involves(self, op: Operation) -> bool:
        return self.changes_shadows(op) or not self.active.isdisjoint(op.results)

    def pattern(self, call: func.CallOp) -> Pattern:
        inputs, outputs = tuple(self.among(call.operands)), tuple(self.among(call.results))
        return Pattern(self._tangents.symbols.callee(call), inputs, outputs, self.changes_shadows(call))

    def of_custom_rule(self, op: CustomVjpOp) -> list[int]:
        """The arguments that the rule gives gradients for. Nothing else that the function reads may be active."""
        covered = with_floats([x.type for x in op.arguments], self._tangents.symbols.ops)
        hidden = [*free_values(lambda_of(op.closures[0])), *(x for i, x in enumerate(op.arguments) if i not in covered)]
        if self.among(hidden) or self.changes_shadows(op):
            message = (
                "a function with a custom rule captures a value that is being differentiated; pass it as an argument"
            )
            raise Unsupported(message).at(named(op.location, op.name))
        return covered

    def _masked(self) -> set[Hashable]:
        """Those that are listed, or that reach one side of a `select` and have only element-wise uses."""
        edges = {x: sources for x, sources in self._pointwise.items() if x not in self._mixed}
        found = _closure(edges, self._chosen) - self._mixed | self.listed
        return {x for x in found if isinstance(x, SSAValue) and is_float_tensor(x.type) and layout_of(x.type)[0]}

    def _note_operator(self, op: Operator) -> None:
        if op.pointwise or isinstance(op, tsr.StretchOp):
            self._pointwise[op.results[0]] += op.operands
            self._chosen += op.operands[1:] if isinstance(op, tsr.SelectOp) else ()
        else:
            self._mixed.update(op.operands)
        of_rows = isinstance(op, tsr.ConcatenateOp) and all(layout_of(x.type)[0][op.axis] == 1 for x in op.operands)
        moves_rows = op.linear and not isinstance(op, tsr.Elementwise) and not self.listed.isdisjoint(op.operands)
        if of_rows or moves_rows or isinstance(op, ListedOp):
            self.listed.update(op.results)
        if op.has_no_slope or ((op.linear or op.pointwise) and not self._fragile.isdisjoint(op.operands)):
            self._fragile.update(op.results)
            self.listed.update(op.results)

    def _flow(self, sources: Iterable[Hashable], users: Iterable[Hashable]) -> None:
        """Each of the users depends on each of the sources."""
        has = self._tangents.has
        sources, users = ([x for x in xs if not isinstance(x, SSAValue) or has(x.type)] for xs in (sources, users))
        for source in sources:
            self._users[source] += users
        for user in users:
            self._sources[user] += sources

    def _pass(self, sources: Iterable[SSAValue], users: Iterable[SSAValue]) -> None:
        for source, user in zip(sources, users, strict=True):
            self._flow([source], [user])
            self._pointwise[user].append(source)

    def _visit(self, block: Block) -> bool:
        """Gives whether the block uses references."""
        referencing = [op for op in block.ops if self._visit_op(op)]
        self._referencing.update(referencing)
        return bool(referencing)

    def _visit_giving(self, block: Block, *receivers: Sequence[SSAValue]) -> bool:
        """What the block yields stays listed."""
        referencing = self._visit(block)
        self.listed.update(y for ys in receivers for x, y in zip(yielded(block), ys) if x in self.listed)
        return referencing

    def _visit_op(self, op: Operation) -> bool:
        symbols = self._tangents.symbols
        match op:
            case tsr.Flat() | tsr.DimOp() | StopGradientOp() | LambdaOp():
                pass
            case Operator():
                self._flow(op.operands, op.results)
                self._note_operator(op)
            case IfOp():
                for region in op.regions:
                    self._pass(yielded(region.block), op.results)
                return any([self._visit_giving(region.block, op.results) for region in op.regions])  # noqa: C419
            case Loop():
                carried = op.carried(op.body)
                self.listed.update(op.stacks)
                self._pass(op.initial, carried)
                self._pass(yielded(op.body), [*carried, *op.stacks])
                self._pass(carried, op.results[: len(carried)])
                return self._visit_giving(op.body, carried, op.results)
            case CheckpointOp():
                body = lambda_of(op.closures[0]).body
                self._pass(op.arguments, body.args)
                self._pass(yielded(body), op.results)
                return self._visit_giving(body, op.results)
            case CustomVjpOp():
                primal = lambda_of(op.closures[0])
                return self._opaque([*op.arguments, *free_values(primal)], op, uses_references(primal, symbols))
            case func.CallOp():
                return self._opaque(op.operands, op, uses_references(op, symbols))
            case RefReadOp():
                self._flow([MEMORY], op.results)
                return self._tangents.has(op.results[0].type)
            case RefCreateOp() | RefWriteOp():
                self._flow(op.operands[-1:], [MEMORY])
                return self._tangents.has(op.operands[-1].type)
            case _:
                self._flow([*op.operands, *free_values(op)], op.results)
        return False

    def _opaque(self, inputs: Iterable[SSAValue], op: Operation, referencing: bool) -> bool:
        memory = [MEMORY] if referencing else []
        self._flow([*inputs, *memory], [op])
        self._flow([op], [*op.results, *memory])
        return referencing
