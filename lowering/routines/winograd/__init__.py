"""3x3 convolution by Winograd's F(m x m, 3 x 3): y = A' ((G w G') * (B x B')) A on each tile.

With m = 4 the products in the middle take a quarter of the multiplications of the direct method. They are one matrix
product for each of the (m + 2)^2 *planes*, done by the same register tile as any other. Tiles go in *chunks* and
filters in *panels*, so that what one task transforms is still near when it is multiplied.
"""

from __future__ import annotations

from ....dialects.tensor.kernel import WinogradOp, WinogradWeightGradOp
from ...code import Code
from ...kernels.choices import Choices
from ...kernels.contraction import Scratch
from ...kernels.nest import Cursor, Strided
from .. import lower_routine
from .image import ImageRoutine
from .repair import repair
from .weight import WeightRoutine


@lower_routine.register
def _convolution(
    op: WinogradOp, code: Code, workspace: Scratch, choices: Choices, x: Strided, w: Strided, *others: Strided
) -> None:
    *transformed, y = others
    (routine := ImageRoutine(code, op.tile, x, y, workspace, choices)).run(w, op.adjoint, *transformed)
    filters, channels, rows, columns = w.strides
    weight = Cursor(w.data, 0, (0, 0, 0, filters, rows, columns, channels))
    if op.adjoint:
        weight = Cursor(w.data, 2 * (rows + columns), (0, 0, 0, channels, -rows, -columns, filters))
    windows = Cursor(x.data, 0, (*x.strides[:3], 0, *x.strides[1:]))
    result = Cursor(y.data, 0, y.strides)
    routine.if_spoilt(lambda: repair(code, result, (*y.shape, 3, 3, x.shape[3]), windows, weight))


@lower_routine.register
def _gradient(
    op: WinogradWeightGradOp, code: Code, workspace: Scratch, choices: Choices, x: Strided, dy: Strided, dw: Strided
) -> None:
    result = Cursor(dw.data, 0, (*dw.strides[1:], dw.strides[0]) if op.filters_first else dw.strides)
    (routine := WeightRoutine(code, op.tile, x, dy, workspace, choices)).run(result)
    extents = x.shape[3], 3, 3, dy.shape[3], dy.shape[0], dy.shape[1] - op.spare[0], dy.shape[2] - op.spare[1]
    windows = Cursor(x.data, 0, (x.strides[3], *x.strides[1:3], 0, *x.strides[:3]))
    cotangent = Cursor(dy.data, 0, (0, 0, 0, dy.strides[3], *dy.strides[:3]))
    routine.if_spoilt(lambda: repair(code, result, extents, windows, cotangent))
