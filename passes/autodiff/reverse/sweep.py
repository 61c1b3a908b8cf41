"""The two sweeps over a block: forward, which copies it, and backward, which adds up cotangents."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from xdsl.dialects import func
from xdsl.dialects.builtin import LocationAttr, NameLoc, StringAttr
from xdsl.ir import Block, Operation, SSAValue

from ....dialects.autodiff import CheckpointOp, CustomVjpOp
from ....dialects.core.builder import Builder
from ....dialects.core.errors import Unsupported
from ....dialects.core.operators import Operator
from ....dialects.core.types import is_dynamic
from ....dialects.core.value import Val
from ....dialects.graph.control import IfOp
from ....dialects.graph.data import PackOp, UnpackOp
from ....dialects.graph.loops import Loop
from ....dialects.graph.references import RefCreateOp, RefReadOp, RefWriteOp
from ....dialects.tensor import ShapeCastOp
from ...rewriting.rebuild import Rebuilder
from ..tangents.activity import Activity
from ..tangents.differentiation import Differentiation
from . import branches, calls, directives, loops, operators, structures
from .adjoints import Adjoints

Backward: TypeAlias = Callable[[Adjoints], None]
Reversal: TypeAlias = tuple[Sequence[Val], Backward | None]
"""An operation's forward results, and what moves their cotangents on to its operands."""

REVERSALS: dict[type[Operation], Callable[[Sweep, Any], Reversal]] = {
    Operator: operators.reverse_operator,
    ShapeCastOp: operators.reverse_cast,
    IfOp: branches.reverse_if,
    Loop: loops.reverse_loop,
    func.CallOp: calls.reverse_call,
    PackOp: structures.reverse_pack,
    UnpackOp: structures.reverse_unpack,
    RefReadOp: structures.reverse_read,
    RefCreateOp: structures.reverse_store,
    RefWriteOp: structures.reverse_store,
    CheckpointOp: directives.reverse_checkpoint,
    CustomVjpOp: directives.reverse_custom,
}


def backward_location(location: LocationAttr) -> LocationAttr:
    """A backward operation has its forward operation's position, under the name "gradient of graph.conv2d"."""
    if not isinstance(location, NameLoc):
        return location
    return NameLoc(StringAttr(f"gradient of {location.desc.data}"), location.location)  # pyright: ignore[reportArgumentType]


def sweep_of(
    program: Differentiation,
    outer: Rebuilder,
    body: Block,
    inputs: Iterable[int],
    outputs: Iterable[int],
    memory: bool = False,
) -> Sweep:
    """For a function body with these active arguments and results. `outer` knows the values that it captures."""
    return Sweep(outer.builder, outer.values, program, program.activity(body, inputs, outputs, memory))


class Sweep(Rebuilder):
    """Copies one block, and remembers how to reverse each of its active operations."""

    def __init__(
        self, builder: Builder, values: dict[SSAValue, Val], program: Differentiation, activity: Activity
    ) -> None:
        super().__init__(builder)
        self.program, self.activity, self.tangents = program, activity, program.tangents
        self.plain = Rebuilder(builder)
        """Copies what is not differentiated."""
        self.values = self.plain.values = values
        self.local: set[SSAValue] = set()
        """The source values that the block defines."""
        self.recomputing = False
        """Whether the block is that of a checkpoint, run for the second time."""
        self._steps: list[tuple[Operation, LocationAttr, Backward]] = []

    def nested(self) -> Sweep:
        sweep = Sweep(self.builder, self.values, self.program, self.activity)
        sweep.recomputing = self.recomputing
        return sweep

    def block(self, block: Block, arguments: Sequence[Val] = ()) -> list[Val]:
        self._define(block.args, arguments)
        return super().block(block, arguments)

    def rebuild(self, op: Operation) -> Sequence[Val]:
        if self.activity.involves(op):
            reverse = next((REVERSALS[cls] for cls in type(op).__mro__ if cls in REVERSALS), None)
            if reverse is None:
                raise Unsupported("this operation has no gradient").at(self.builder.location)
            results, backward = reverse(self, op)
            if backward is not None:
                self._steps.append((op, self.builder.location, backward))
        else:
            results = self.plain.rebuild(op)
        if self.recomputing and isinstance(op, UnpackOp):  # a barrier cannot stand before data
            results = list(map(directives.set_apart, results))
        self._define(op.results, results)
        return results

    def reverse(self, adjoints: Adjoints) -> None:
        """Builds the backward pass, from the cotangents of the block's results that `adjoints` holds."""
        outer = self.builder.location
        for op, location, backward in reversed(self._steps):
            if self.activity.changes_shadows(op) or any(map(adjoints.has, op.results)):
                self.builder.location = backward_location(location)
                backward(adjoints)
        self.builder.location = outer

    def _define(self, sources: Iterable[SSAValue], values: Sequence[Val]) -> None:
        self.local.update(sources)
        for value in values:
            if is_dynamic(value.type):
                _ = value.shape  # measured now, so that the backward pass keeps no tensor just for its extents
