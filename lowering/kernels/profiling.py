"""Optional clocks around kernels. The counts go to a table whose address the caller leaves in the context."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from xdsl.ir import Attribute, SSAValue

from ...dialects import tensor as tsr
from ...dialects.core.errors import describe
from ...dialects.core.settings import encode
from ...dialects.core.types import I64, layout_of
from ...dialects.tensor.kernel import PRODUCTS, KernelOp, Winograd, is_unrolled, iterated
from ..code import I32, Code, Reg, scalar
from ..native.context import Word, Words, words_at
from .describe import short_name
from .nest import Number, least, product

NANOSECONDS, CALLS, FLOPS, BYTES = range(WORDS_PER_KERNEL := 4)
CLOCK_REALTIME = 0
"""The one clock that has the same number on every system."""


class Profiler:
    def __init__(self) -> None:
        self._kernels: list[tuple[str, str]] = []

    def table(self) -> Attribute:
        """Each kernel's description and source."""
        return encode(self._kernels)

    @contextmanager
    def timing(
        self, code: Code, ctx: Reg, op: KernelOp, shape: Callable[[SSAValue], Sequence[Number]]
    ) -> Iterator[None]:
        row = len(self._kernels) * WORDS_PER_KERNEL
        self._kernels.append((_title(op), describe(op.location)))
        start, tensors = _now(code), (*op.operands, *op.results)
        yield
        elapsed, table = _now(code) - start, words_at(code, Words(code, ctx)[Word.PROFILE])
        moved = sum(_touched(code, op, product(shape(x))) * layout_of(x.type)[1].itemsize for x in tensors)
        for column, amount in ((NANOSECONDS, elapsed), (CALLS, 1), (FLOPS, _flops(op)), (BYTES, moved)):
            table[row + column] += amount


def _now(code: Code) -> Reg:
    time = code.stack(I64, 2)
    code.call_c("clock_gettime", [code.const(CLOCK_REALTIME, I32), time], [scalar(I32)])
    return code.load(time, 0) * 10**9 + code.load(time, 1)


def _touched(code: Code, kernel: KernelOp, elements: Number) -> Number:
    """A kernel that reads a slice, or updates one in place, leaves the rest of that tensor alone."""
    domain = layout_of(iterated(kernel.yielded[0]).type)[0]
    if None in domain or any(isinstance(op, PRODUCTS) or is_unrolled(op) for op in kernel.body.ops):
        return elements
    return least(code, elements, product(domain))


def _title(kernel: KernelOp) -> str:
    names = dict.fromkeys(short_name(op) for op in kernel.body.ops if isinstance(op, tsr.Primitive))
    shape = "x".join("?" if n is None else str(n) for n in layout_of(kernel.result_types[0])[0])
    return f"{' '.join(name for name in names if name != 'view') or 'copy'} [{shape}]"


def _flops(kernel: KernelOp) -> int:
    """Of a product with static shapes, counted as for the direct method; else 0."""
    for op in kernel.body.ops:
        shapes = [[n or 0 for n in layout_of(x.type)[0]] for x in op.operands]
        if isinstance(op, tsr.ContractOp):
            return 2 * math.prod(dict(zip(op.terms[0] + op.terms[1], shapes[0] + shapes[1])).values())
        if isinstance(op, Winograd):
            (batch, height, width, channels), result = shapes[0], layout_of(op.results[0].type)[0]
            return 18 * batch * (height - 2) * (width - 2) * channels * (result[-1] or 0)
    return 0
