"""Emits a kernel: in place if it is tiny, and otherwise as a function that equal kernels share."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any, cast

from xdsl.ir import SSAValue

from ...dialects.core.access import iterated
from ...dialects.core.operators import Op, Operator, Routine
from ...dialects.core.types import DType, estimate, layout_of
from ...dialects.tensor.kernel import KernelOp
from ..code import Code, Reg
from ..native import context, heap
from ..routines import lower_routine
from .contraction import contract
from .describe import Description, dtype_of
from .nest import Cursor, Number, Strided, copying, is_static, product, row_major
from .sharing import Argument, call_shared
from .streaming import stream, unrolled

MOST_UNROLLED_POINTS = 16
LONGEST_PLAIN_COPY = 1 << 18


def launch(
    code: Code, ctx: Reg, kernel: KernelOp, operands: Sequence[Argument], results: Sequence[Strided | None], hot: bool
) -> None:
    """`hot` says that the kernel stands in a loop, where it pays to keep small tensors in registers."""
    anchor, domain = kernel.anchor, layout_of(iterated(kernel.yielded[0]).type)[0]
    if not anchor and None not in domain and estimate(*domain) <= (MOST_UNROLLED_POINTS if hot else 1):
        return _generate(code, ctx, kernel, operands, results, unrolled)

    def generate(inner: Code, inner_ctx: Reg, arguments: Sequence[Any]) -> None:
        _generate(inner, inner_ctx, kernel, arguments[: len(operands)], arguments[len(operands) :], stream)

    title = cast(Op, anchor or kernel.yielded[0].owner).short_name()
    call_shared(code, ctx, title, _structure(kernel), [*operands, *results], generate)
    if anchor:
        context.propagate(code, ctx)


def copy_tensor(code: Code, target: Strided, source: Strided) -> None:
    dtype = target.data.dtype
    size = product([*target.shape, dtype.itemsize])
    plain = all(memory.strides == row_major(memory.shape) for memory in (target, source))
    if plain and (not is_static(size) or size <= LONGEST_PLAIN_COPY):
        return code.copy(target.data, source.data, size)

    def generate(inner: Code, _: Reg, arguments: Sequence[Any]) -> None:
        cursors = (Cursor(memory.data, 0, memory.strides) for memory in arguments)
        stream(inner, copying(dtype, arguments[0].shape, *cursors))

    call_shared(code, code.null(), "copy", (), [source, target], generate)


def _generate(
    code: Code,
    ctx: Reg,
    kernel: KernelOp,
    operands: Sequence[Argument],
    results: Sequence[Strided | None],
    schedule: Callable[..., None],
) -> None:
    description, borrowed = Description(code, dict(zip(kernel.body.args, operands))), list[Reg]()

    def workspace(dtype: DType, count: Number) -> Reg:
        borrowed.append(heap.allocate(code, ctx, count * dtype.itemsize, kernel.location))
        return code.view(borrowed[-1], 0, dtype)

    if isinstance(anchor := kernel.anchor, Routine):
        lower_routine(anchor, code, workspace, *map(description.memory, anchor.operands), *filter(None, results))
    else:
        for root, memory in zip(kernel.yielded, results):
            for border in description.borders(root, memory) if memory else ():
                schedule(code, border)
        nest = description.nest(kernel, results)
        if anchor:
            contract(code, nest, dtype_of(anchor.results[0]), workspace)
        else:
            schedule(code, nest)
    for object in borrowed:
        heap.release(code, ctx, object)


def _structure(kernel: KernelOp) -> Hashable:
    numbers: dict[SSAValue, int] = {argument: i for i, argument in enumerate(kernel.body.args)}
    parts: list[Hashable] = []
    for op in kernel.body.ops:
        what = op.prototype if isinstance(op, Operator) else tuple(op.attributes.values())
        parts.append((what, *(numbers[operand] for operand in op.operands)))
        numbers.update((result, len(numbers)) for result in op.results)
    return tuple(parts)
