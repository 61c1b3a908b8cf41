"""Shapes that a graph computes as tensors, taken apart again into Python's integers and single traced extents.

Exporters spell `x.view(b, n, -1)` as Shape, Gather, Unsqueeze, Concat and Reshape. Following each element of the
vector back through such a chain finds either a constant or the very extent that it came from.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ....dialects import tensor as tsr
from ....dialects.core.errors import Unsupported
from ....dialects.core.types import I64
from ....dialects.core.value import Extent, Val
from ...numpy.typing import Integer, Tensor
from ...tracing.tracer import Tracer, holds_tracer

LONGEST_SHAPE = 32
Listed = Tensor | Sequence[int]
"""Integers that are an input in later opsets, and an attribute in earlier ones."""


class NeedsConstant(Unsupported):
    """Something that decides a rank or a structure is known only at run time."""


def _element(x: Val, index: tuple[int, ...]) -> Val:
    def find() -> Val:
        found = _followed(x, index)
        return tsr.view(x, (), lambda: index) if found is None else found

    return x.builder.shared((_element, x, index), find)


def _followed(x: Val, index: tuple[int, ...]) -> Val | None:
    """`x[index]` in terms of the elements that it is made from."""
    if x.known is not None:
        return x.builder.constant(x.known[index], x.dtype)
    if (made := x.made_by(tsr.Primitive)) is None or None in x.static_shape:
        return None
    op, operands = made
    match op:
        case tsr.Elementwise():
            return op(*(_element(operand, index if operand.ndim else ()) for operand in operands))
        case tsr.ViewOp() if len(operands) == 1:
            return _element(operands[0], tuple(position.at(index) for position in op.decode([])[0]))
        case tsr.IotaOp():
            return x.builder.constant(index[0], I64)
        case tsr.ReshapeOp() if None not in (source := operands[0].static_shape):
            flat = np.ravel_multi_index(index, x.static_shape) if index else 0  # pyright: ignore
            return _element(operands[0], tuple(map(int, np.unravel_index(flat, source))))  # pyright: ignore
        case tsr.GatherOp():
            source, *lines = operands
            rank = lines[0].ndim
            place = [tsr.extent(_element(line, index[:rank])) for line in lines]
            if all(isinstance(i, int) for i in place):
                return _element(source, (*place, *index[rank:]))  # pyright: ignore[reportArgumentType]
        case tsr.ConcatenateOp():
            i = index[op.axis]
            for part in operands:
                if i < (n := part.static_shape[op.axis] or 0):
                    return _element(part, tuple(tsr.replaced(index, op.axis, i)))
                i -= n
    return None


def _number(x: Val) -> Any:
    return Tracer(x, weak=x.dtype == I64) if x.known is None else x.known.item()


def entries(x: object) -> list[Any]:
    """The elements of a small tensor or of an attribute: Python's numbers where they are known, and else scalars."""
    if not isinstance(x, Tracer):
        return [extent(n) if isinstance(n, Tracer) else n for n in (x if isinstance(x, Sequence) else [x])]
    if None in (shape := x.value.static_shape):
        raise NeedsConstant(f"the length of a shape or of a list of positions must be static, but it is {x.value.type}")
    return [_number(_element(x.value, index)) for index in np.ndindex(*shape)]  # pyright: ignore


def scalar(x: object) -> Any:
    """The only element."""
    return entries(x.reshape(()) if isinstance(x, Tracer) else x)[0]


def extent(n: Tensor | np.integer | float) -> Integer:
    """An integer, or a traced one if it is not known."""
    return _number(_element(n.value.astype(I64), ())) if isinstance(n, Tracer) else int(n)


def known(x: object, what: str) -> list[Any]:
    if holds_tracer(found := entries(x)):
        raise NeedsConstant(f"{what} must be constant, but is known only at run time")
    return found


def is_short_vector(x: Tensor) -> bool:
    return x.ndim == 1 and x.dtype == I64 and isinstance(n := x.shape[0], int) and n <= LONGEST_SHAPE


def is_extent(n: Tracer) -> bool:
    """Whether it is an extent of some tensor, or a sum or product of such, and so cannot be negative."""

    def holds(x: Val) -> bool:
        made = x.made_by(tsr.MulOp) or x.made_by(tsr.AddOp) or x.made_by(tsr.MinimumOp)
        return bool((x >= 0).known) or (made is not None and all(map(holds, made[1])))

    return holds(n.value)


def _unclamped(n: Extent) -> Extent:
    """Looks through the clamps that neither give 1 for another number nor another number for 1."""
    for cls, harmless in ((tsr.MinimumOp, np.greater), (tsr.MaximumOp, np.less)):
        if isinstance(n, Val) and (made := n.made_by(cls)):
            free = [x for x in made[1] if x.known is None or not harmless(x.known, 1)]
            return _unclamped(free[0]) if len(free) == 1 else n
    return n


def aligned(*operands: Tracer) -> list[Tracer]:
    """The operands of a broadcast, with the extents made identical that have to be equal.

    `table[:n]` has the extent `min(n, limit)`. That is 1 only where `n` is, so it cannot stretch to meet an `n`.
    """
    shapes = [x.value.shape[::-1] for x in operands]

    def settled(n: Extent, axis: int) -> Extent:
        whole = _unclamped(n)
        return whole if any(shape[axis : axis + 1] == (whole,) for shape in shapes) else n

    wanted = ([settled(n, axis) for axis, n in enumerate(shape)][::-1] for shape in shapes)
    return [Tracer(tsr.with_shape(x.value, shape)) for x, shape in zip(operands, wanted)]
