"""A product reads a frozen operand from panels, into which the scale of a normalisation after it is folded."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from xdsl.dialects import func
from xdsl.ir import Operation, SSAValue

from ...dialects import tensor as tsr
from ...dialects.core.builder import Builder
from ...dialects.core.errors import named
from ...dialects.core.types import F32, F64, DType, StaticShape, estimate, layout_of, shape_of
from ...dialects.core.value import Val
from ...dialects.tensor.affine import DYNAMIC
from ...dialects.tensor.kernel import ContiguousOp
from ...dialects.tensor.panels import ContractPanelsOp, in_panels
from ..rewriting.dead_code import eliminate
from ..rewriting.rebuild import Rebuilder
from .values import FrozenValues, bytes_of

PanelWidth = Callable[[DType, StaticShape, int, int], int]
"""From a product's element type, the extents of its rows, its columns and its depth to the width of its tile."""
FEWEST_ROWS_THAT_HIDE_PACKING = 512
BYTES_ALWAYS_PACKED = 1 << 20


class _Product(NamedTuple):
    op: tsr.ContractOp
    side: int
    """Which operand is the weight."""

    @property
    def weight(self) -> SSAValue:
        return self.op.operands[self.side]

    def extents(self, side: int, among: str, but: str = "") -> list[int | None]:
        letters = zip(self.op.terms[side], shape_of(self.op.operands[side]))
        return [n for letter, n in letters if letter in among and letter not in but]

    @property
    def rows(self) -> StaticShape:
        return tuple(self.extents(1 - self.side, self.op.terms[2], but=self.op.terms[self.side]))

    def gains_from_panels(self) -> bool:
        """It does if the weight alone has the columns. With many rows the gain is too small for a second copy."""
        column, own, other = self.op.terms[2][-1:], self.op.terms[self.side], self.op.terms[1 - self.side]
        dtypes = {layout_of(x.type)[1] for x in (*self.op.operands, *self.op.results)}
        if not column or column not in own or column in other or dtypes not in ({F32}, {F64}):
            return False
        has_few_rows = None in self.rows or estimate(*self.rows) < FEWEST_ROWS_THAT_HIDE_PACKING
        return has_few_rows or bytes_of(self.weight) <= BYTES_ALWAYS_PACKED


def read_from_panels(function: func.FuncOp, panel_width: PanelWidth) -> list[Operation]:
    """Gives the operations that make the panels."""
    frozen = FrozenValues(function)
    products = [
        _Product(op, side)
        for op in function.walk()
        if isinstance(op, tsr.ContractOp) and op.results[0] not in frozen
        for side in (0, 1)
        if op.operands[side] in frozen
    ]
    chosen = [product for product in _needing_one_copy(products, frozen) if product.gains_from_panels()]
    readers = Counter(product.weight for product in products)
    ends: dict[Operation, tuple[_Product, list[Operation]]] = {}
    for product in chosen:
        steps = _affine_steps(product.op.results[0], frozen) if readers[product.weight] == 1 else []
        ends[steps[-1] if steps else product.op] = product, steps
    if ends:
        _Packing(ends, panel_width).function(function)
        eliminate(function)
    panels = (op.operands[1].owner for op in function.walk() if isinstance(op, ContractPanelsOp))
    return [op for op in panels if isinstance(op, Operation)]


def _needing_one_copy(products: Sequence[_Product], frozen: FrozenValues) -> list[_Product]:
    """Not those whose panels would take more memory than the argument that they come from.

    That leaves out a weight that is widened, and one that a gradient reads transposed, as in fine-tuning.
    """
    source = {product: max(frozen.sources[product.weight], key=bytes_of) for product in products}
    copies = {(source[it], it.weight, it.op.terms[it.side].find(it.op.terms[2][-1:])) for it in products}
    copied = Counter[SSAValue]()
    for argument, weight, _ in copies:
        copied[argument] += bytes_of(weight)
    return [product for product in products if copied[source[product]] <= bytes_of(source[product])]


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

    def __init__(self, ends: dict[Operation, tuple[_Product, list[Operation]]], panel_width: PanelWidth) -> None:
        super().__init__(Builder())
        self.ends, self.panel_width = ends, panel_width

    def rebuild(self, op: Operation) -> Sequence[Val]:
        results = super().rebuild(op)
        if op not in self.ends:
            return results
        product, steps = self.ends[op]
        scale, shift = self.scale_and_shift(product.op.results[0], steps)
        self.builder.location = named(product.op.location, product.op.name)
        y = tsr.with_shape(self.multiplied(product, scale), results[0].shape)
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

    def multiplied(self, product: _Product, scale: Val | None) -> Val:
        """The depth of a panel is in the order of the other operand's."""
        op, side = product
        own, other, out = op.terms[side], op.terms[1 - side], op.terms[2]
        depth = [letter for letter in other if letter not in out]
        order = [*(letter for letter in out[:-1] if letter in own), *depth, out[-1]]
        weight = tsr.transpose(self.values[product.weight], [*map(own.index, order)])
        if scale is not None:
            weight = weight * tsr.spread(scale, [weight.ndim - 1], weight.shape)
        columns = estimate(weight.shape[-1])
        width = self.panel_width(weight.dtype, product.rows, columns, estimate(*product.extents(side, "".join(depth))))
        panels = ContiguousOp.of()(in_panels(weight, width))
        spec = f"{other},{''.join(order)}->{out}"
        return ContractPanelsOp.of(spec=spec, columns=columns)(self.values[op.operands[1 - side]], panels)


def _column(x: Val) -> Val:
    """One row of a tensor whose rows are all equal."""
    return tsr.view(x, x.shape[-1:], lambda column: [*[0] * (x.ndim - 1), column])
