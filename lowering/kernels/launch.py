"""Emits a kernel: in place if it is tiny, and otherwise as a function that equal kernels share."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any

from xdsl.ir import SSAValue

from ...dialects import tensor as tsr
from ...dialects.core.operators import Operator
from ...dialects.core.types import DType, layout_of
from ...dialects.tensor.kernel import PRODUCTS, KernelOp, Winograd, WinogradOp, iterated
from ..code import Code, Reg
from ..native import context, heap
from . import winograd
from .contraction import contract
from .describe import Description, dtype_of, short_name
from .nest import Cursor, Number, Strided, copying, is_static, product, row_major
from .sharing import Argument, call_shared
from .streaming import stream, unrolled

MOST_UNROLLED_POINTS = 16
LONGEST_PLAIN_COPY = 1 << 18


def launch(
    code: Code, ctx: Reg, kernel: KernelOp, operands: Sequence[Argument], results: Sequence[Strided | None], hot: bool
) -> None:
    """`hot` says that the kernel stands in a loop, where it pays to keep small tensors in registers."""
    product_op = next((op for op in kernel.body.ops if isinstance(op, PRODUCTS)), None)
    domain = layout_of(iterated(kernel.yielded[0]).type)[0]
    if not product_op and None not in domain and product(domain) <= (MOST_UNROLLED_POINTS if hot else 1):
        return _generate(code, ctx, kernel, operands, results, unrolled)

    def generate(inner: Code, inner_ctx: Reg, arguments: Sequence[Any]) -> None:
        _generate(inner, inner_ctx, kernel, arguments[: len(operands)], arguments[len(operands) :], stream)

    title = short_name(product_op or kernel.yielded[0].owner)  # pyright: ignore[reportArgumentType]
    call_shared(code, ctx, title, _structure(kernel), [*operands, *results], generate)
    if product_op:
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

    first, result = kernel.yielded[0].owner, results[0]
    if isinstance(first, Winograd) and result is not None:
        a, b = map(description.memory, first.operands)
        if isinstance(first, WinogradOp):
            winograd.Convolution(code, first.tile, a, result.shape[3], workspace).run(b, result, first.adjoint)
        else:
            winograd.WeightGradient(code, first.tile, a, result.shape[3], workspace).run(b, result)
    else:
        for root, memory in zip(kernel.yielded, results):
            if isinstance(root.owner, tsr.PadOp) and memory is not None:
                for border in description.borders(root.owner, memory):
                    schedule(code, border)
        nest = description.nest(kernel, results)
        if contraction := next((op for op in kernel.body.ops if isinstance(op, tsr.ContractOp)), None):
            contract(code, nest, dtype_of(contraction.results[0]), workspace)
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
