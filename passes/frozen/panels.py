"""A product reads a frozen operand from panels, into which the scale of a normalisation after it is folded."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from xdsl.dialects import func
from xdsl.ir import Operation, SSAValue

from ...dialects import tensor as tsr
from ...dialects.core.builder import Builder
from ...dialects.core.errors import named
from ...dialects.core.types import F32, F64, DType, StaticShape, estimate, layout_of, shape_of
from ...dialects.core.value import Val
from ...dialects.tensor.affine import DYNAMIC
from ...dialects.tensor.kernel import ContiguousOp, WinogradOp, winograd_matrices
from ...dialects.tensor.panels import ContractPanelsOp, in_panels
from ..rewriting.dead_code import eliminate
from ..rewriting.rebuild import Rebuilder
from .values import FrozenValues, bytes_of

PanelWidth = Callable[[DType, StaticShape, int, int], int]
"""From a product's element type, the extents of its rows, its columns and its depth to the width of its tile."""
FEWEST_ROWS_THAT_HIDE_PACKING = 512
BYTES_ALWAYS_PACKED = 1 << 20


class _Reading(NamedTuple):
    """A product's use of a frozen operand."""

    op: tsr.ContractOp | WinogradOp
    weight: SSAValue
    column_axis: int
    """The weight's axis along which vectors run, or -1 if it does not have that to itself."""
    rows: StaticShape

    def gains_from_panels(self) -> bool:
        """With many rows the gain is too small for a second copy."""
        dtypes = {layout_of(x.type)[1] for x in (*self.op.operands, *self.op.results)}
        has_few_rows = None in self.rows or estimate(*self.rows) < FEWEST_ROWS_THAT_HIDE_PACKING
        is_small = bytes_of(self.weight) <= BYTES_ALWAYS_PACKED
        return self.column_axis >= 0 and dtypes in ({F32}, {F64}) and (has_few_rows or is_small)


def read_from_panels(function: func.FuncOp, panel_width: PanelWidth) -> list[Operation]:
    """Gives the operations that make the panels."""
    frozen = FrozenValues(function)
    readings = [reading for op in function.walk() for reading in _readings(op, frozen)]
    readers = Counter(reading.weight for reading in readings)
    ends: dict[Operation, tuple[_Reading, list[Operation]]] = {}
    for reading in filter(_Reading.gains_from_panels, _needing_one_copy(readings, frozen)):
        # Winograd's routine needs the plain weight too, so a scaled one would be a further copy.
        may_fold = isinstance(reading.op, tsr.ContractOp) and readers[reading.weight] == 1
        steps = _affine_steps(reading.op.results[0], frozen) if may_fold else []
        ends[steps[-1] if steps else reading.op] = reading, steps
    if not ends:
        return []
    (packing := _Packing(ends, panel_width)).function(function)
    eliminate(function)
    return [op for panels in packing.made if isinstance(op := panels.ssa.owner, Operation)]


def _readings(op: Operation, frozen: FrozenValues) -> Iterator[_Reading]:
    if isinstance(op, WinogradOp) and len(op.operands) == 2:
        (x, weight), (batch, height, width, _) = op.operands, shape_of(op.results[0])
        if weight in frozen and x not in frozen.sources:
            yield _Reading(op, weight, int(op.adjoint), (batch, estimate(height, width) // op.tile**2))
    if isinstance(op, tsr.ContractOp):
        (*terms, out), sides = op.terms, zip(op.operands, reversed(op.operands))
        for (weight, x), own, other in zip(sides, terms, reversed(terms)):
            if weight in frozen and x not in frozen.sources:
                rows = tuple(n for letter, n in zip(other, shape_of(x)) if letter not in own)
                yield _Reading(op, weight, -1 if out[-1:] in other else own.find(out[-1]), rows)


def _needing_one_copy(readings: Sequence[_Reading], frozen: FrozenValues) -> list[_Reading]:
    """Not those whose panels would hold more than the argument that they come from.

    That leaves out a weight that is widened, and one that a gradient reads transposed, as in fine-tuning.
    """
    source = {it.weight: max(frozen.sources[it.weight], key=bytes_of) for it in readings}
    copied = Counter[SSAValue]()
    for weight, _ in {(it.weight, it.column_axis) for it in readings}:
        copied[source[weight]] += bytes_of(weight)
    return [it for it in readings if copied[source[it.weight]] <= bytes_of(source[it.weight])]


def _affine_steps(y: SSAValue, frozen: FrozenValues) -> list[Operation]:
    """The operations that only scale and shift each column of `y` by a frozen amount, one after the other."""
    steps: list[Operation] = []
    while isinstance(op := y.get_user_of_unique_use(), tsr.AddOp | tsr.SubOp | tsr.MulOp):
        is_first = op.operands[0] is y
        if op.parent is not y.owner.parent or not _is_per_column(op.operands[is_first], frozen):
            break
        if isinstance(op, tsr.SubOp) and not is_first:
            break
        steps.append(op)
        y = op.results[0]
    return steps


def _is_per_column(x: SSAValue, frozen: FrozenValues) -> bool:
    if not isinstance(view := x.owner, tsr.ViewOp) or view.operands[0] not in frozen.sources:
        return False
    is_static = not any(DYNAMIC in row for row in view.index)
    return is_static and {dim for dims in view.moving_dims for dim in dims} <= {len(view.shape) - 1}


class _Packing(Rebuilder):
    """A product is built anew at the last of its steps, where all their operands are known."""

    def __init__(self, ends: dict[Operation, tuple[_Reading, list[Operation]]], panel_width: PanelWidth) -> None:
        super().__init__(Builder())
        self.ends, self.panel_width, self.made = ends, panel_width, list[Val]()

    def rebuild(self, op: Operation) -> Sequence[Val]:
        results = super().rebuild(op)
        if op not in self.ends:
            return results
        reading, steps = self.ends[op]
        if isinstance(reading.op, WinogradOp):
            return [self.convolved(reading.op, reading.rows)]
        scale, shift = self.scale_and_shift(reading.op.results[0], steps)
        self.builder.location = named(reading.op.location, reading.op.name)
        y = tsr.with_shape(self.multiplied(reading.op, reading, scale), results[0].shape)
        return [y if shift is None else y + tsr.spread(shift, [y.ndim - 1], y.shape)]

    def scale_and_shift(self, y: SSAValue, steps: Sequence[Operation]) -> tuple[Val | None, Val | None]:
        scale = shift = None
        for op in steps:
            amount = _column(self.values[op.operands[op.operands[0] is y]])
            if isinstance(op, tsr.MulOp):
                scale, shift = amount if scale is None else scale * amount, None if shift is None else shift * amount
            else:
                amount = -amount if isinstance(op, tsr.SubOp) else amount
                shift = amount if shift is None else shift + amount
            y = op.results[0]
        return scale, shift

    def multiplied(self, op: tsr.ContractOp, reading: _Reading, scale: Val | None) -> Val:
        """The depth of a panel is in the order of the other operand's."""
        side = op.operands.index(reading.weight)
        own, other, out = op.terms[side], op.terms[1 - side], op.terms[2]
        batch, depth = [c for c in out[:-1] if c in own], [c for c in other if c not in out]
        order = "".join([*batch, *depth, out[-1]])
        weight = tsr.transpose(self.values[reading.weight], [*map(own.index, order)])
        if scale is not None:
            weight = weight * tsr.spread(scale, [weight.ndim - 1], weight.shape)
        columns = estimate(weight.shape[-1])
        width = self.panel_width(weight.dtype, reading.rows, columns, estimate(*weight.shape[len(batch) : -1]))
        self.made.append(panels := ContiguousOp.of()(in_panels(weight, width)))
        product = ContractPanelsOp.of(spec=f"{other},{order}->{out}", columns=columns)
        return product(self.values[op.operands[1 - side]], panels)

    def convolved(self, op: WinogradOp, tiles: StaticShape) -> Val:
        x, weight = self.operands(op)
        taps = (
            tsr.transpose(tsr.flip(weight, [2, 3]), [2, 3, 0, 1]) if op.adjoint else tsr.transpose(weight, [2, 3, 1, 0])
        )
        channels, filters = map(estimate, taps.shape[2:])
        panels = ContiguousOp.of()(in_panels(taps, self.panel_width(x.dtype, tiles, filters, channels)))
        g = winograd_matrices(op.tile)["G"]
        both_sides = self.builder.constant(np.kron(g, g).reshape(-1, 3, 3).astype(x.dtype))
        self.made.append(transformed := tsr.contract("trs,prscw->ptcw", both_sides, panels))
        return op.prototype(x, weight, transformed)


def _column(x: Val) -> Val:
    """One row of a tensor whose rows are all equal."""
    return tsr.view(x, x.shape[-1:], lambda column: [*[0] * (x.ndim - 1), column])
