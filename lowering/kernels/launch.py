"""Emits a kernel: in place if it is tiny, and otherwise as a function that equal kernels share."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from typing import Any, cast

from xdsl.ir import Block, Operation, SSAValue

from ...dialects import tensor as tsr
from ...dialects.core.access import iterated
from ...dialects.core.errors import Error, named
from ...dialects.core.operators import Op, Operator, Routine
from ...dialects.core.types import F32, F64, DType, estimate, layout_of
from ...dialects.tensor.kernel import KernelOp
from ...dialects.tensor.panels import ContractPanelsOp
from ..code import Code, Reg
from ..native import context, heap
from .choices import Choices
from .contraction import contract
from .describe import Description, dtype_of
from .nest import Cursor, Number, Strided, copying, is_static, product, row_major, static
from .sharing import Argument, call_shared
from .streaming import stream, unrolled

MOST_UNROLLED_POINTS = 16
MOST_INLINE_POINTS = 1024
SHORTEST_EDGE_FOR_VECTORS = 4
LONGEST_PLAIN_COPY = 1 << 18
FEWEST_FLOPS_TO_FLUSH = 1 << 17
"""Changing the processor's mode and back would show in the time of a smaller product."""


def launch(
    code: Code,
    ctx: Reg,
    kernel: KernelOp,
    operands: Sequence[Argument],
    results: Sequence[Strided | None],
    hot: bool,
    choices: Choices,
) -> None:
    """`hot` says that the kernel stands in a loop, where it pays to keep small tensors in registers."""

    def generate(inner: Code, inner_ctx: Reg, arguments: Sequence[Any]) -> None:
        _generate(inner, inner_ctx, kernel, arguments[: len(operands)], arguments[len(operands) :], choices, is_inline)
        choices.close()

    try:
        if is_inline := _is_inline(kernel, hot, choices):
            return generate(code, ctx, [*operands, *results])
        title = cast(Op, kernel.anchor or kernel.yielded[0].owner).short_name()
        structure = kernel if choices.is_dry_run else _structure(kernel)  # each kernel needs its own answers
        optimize = isinstance(kernel.anchor, Routine) and kernel.anchor.is_scalar_code
        call_shared(code, ctx, title, structure, [*operands, *results], generate, optimize)
    except Error as error:
        raise error.at(named(kernel.location, kernel.name)) from None
    if kernel.anchor:
        context.propagate(code, ctx)


def _is_inline(kernel: KernelOp, hot: bool, choices: Choices) -> bool:
    domain = layout_of(iterated(kernel.yielded[0]).type)[0]
    points = math.inf if kernel.anchor or None in domain else estimate(*domain)
    is_tiny = points <= (MOST_UNROLLED_POINTS if hot else 1)
    if not is_tiny and "inline" not in choices.given:
        return False
    is_inline = choices.flag("inline", not choices.given)
    reason = f"it is for at most {MOST_INLINE_POINTS} points of a static shape, and not for a product or a routine"
    choices.require(not is_inline or points <= MOST_INLINE_POINTS, "inline", reason)
    return is_inline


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
    choices: Choices,
    is_inline: bool,
) -> None:
    description, borrowed = Description(code, dict(zip(kernel.body.args, operands))), list[Reg]()

    def workspace(dtype: DType, count: Number) -> Reg:
        borrowed.append(heap.allocate(code, ctx, count * dtype.itemsize, kernel.location))
        return code.view(borrowed[-1], 0, dtype)

    if isinstance(anchor := kernel.anchor, Routine):
        from ..routines import lower_routine  # only now, since it loads every routine

        tensors = *map(description.memory, anchor.operands), *filter(None, results)
        with code.flushing_subnormals(_flushes_subnormals(kernel, description)):
            lower_routine(anchor, code, workspace, choices, *tensors)
    else:
        for root, memory in zip(kernel.yielded, results):
            for border in description.borders(root, memory) if memory else ():
                (unrolled if is_inline else stream)(code, border)
        nests = description.nests(kernel, results, column_sums=True)
        nest, *edges = sorted(nests, key=lambda nest: -estimate(*nest.extents))
        if anchor:
            with code.flushing_subnormals(_flushes_subnormals(kernel, description)):
                panel = description.shape(anchor.operands[1])[-1] if isinstance(anchor, ContractPanelsOp) else 0
                contract(code, nest, dtype_of(anchor.results[0]), workspace, choices, static(panel))
        elif is_inline:
            unrolled(code, nest)
        else:
            stream(code, nest, choices)
        for edge in () if choices.is_dry_run else edges:
            (unrolled if is_inline or estimate(*edge.extents[-1:]) < SHORTEST_EDGE_FOR_VECTORS else stream)(code, edge)
    for object in borrowed:
        heap.release(code, ctx, object)


def _flushes_subnormals(kernel: KernelOp, description: Description) -> Reg | bool:
    """A subnormal can make a multiplication a hundred times slower, and a product uses each operand many times."""
    anchor, dtypes = kernel.anchor, {dtype_of(x) for op in kernel.body.ops for x in op.results if not _is_moment(op)}
    if not (anchor and anchor.flushes_subnormals) or dtype_of(anchor.results[0]) != F32 or F64 in dtypes:
        return False
    return anchor.flops(*description.inputs(anchor)) >= FEWEST_FLOPS_TO_FLUSH


def _is_moment(op: Operation | Block) -> bool:
    """Whether it only widens f32, or multiplies two such values, or adds those up. None of that is subnormal in f64."""
    if isinstance(op, tsr.CastOp):
        return dtype_of(op.operands[0]) == F32
    if isinstance(op, tsr.MulOp):
        return all(isinstance(x.owner, tsr.CastOp) and _is_moment(x.owner) for x in op.operands)
    return isinstance(op, tsr.SumOp) and _is_moment(op.operands[0].owner)


def _structure(kernel: KernelOp) -> Hashable:
    numbers: dict[SSAValue, int] = {argument: i for i, argument in enumerate(kernel.body.args)}
    parts: list[Hashable] = [repr(kernel.schedule)]
    for op in kernel.body.ops:
        what = op.prototype if isinstance(op, Operator) else tuple(op.attributes.values())
        parts.append((what, *(numbers[operand] for operand in op.operands)))
        numbers.update((result, len(numbers)) for result in op.results)
    return tuple(parts)
