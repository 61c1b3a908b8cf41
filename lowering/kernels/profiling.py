"""Optional clocks around kernels. The counts go to a table whose address the caller leaves in the context."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from xdsl.ir import Attribute, SSAValue

from ...dialects.core.access import Access, Reader, iterated
from ...dialects.core.errors import describe
from ...dialects.core.operators import Primitive
from ...dialects.core.settings import encode
from ...dialects.core.types import I64, estimate, layout_of
from ...dialects.tensor.kernel import KernelOp
from ..code import I32, Code, Reg, scalar
from ..native.context import Word, Words, words_at
from .nest import Number, product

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
        self._kernels.append((_title(op), describe((op.anchor or op).location)))
        start, tensors = _now(code), (*op.operands, *op.results)
        yield
        elapsed, table = _now(code) - start, words_at(code, Words(code, ctx)[Word.PROFILE])
        moved = sum(_touched(code, op, product(shape(x))) * layout_of(x.type)[1].itemsize for x in tensors)
        flops = op.anchor.flops(*_Static().inputs(op.anchor)) if op.anchor else 0
        for column, amount in ((NANOSECONDS, elapsed), (CALLS, 1), (FLOPS, flops), (BYTES, moved)):
            table[row + column] += amount


def _now(code: Code) -> Reg:
    time = code.stack(I64, 2)
    code.call_c("clock_gettime", [code.const(CLOCK_REALTIME, I32), time], [scalar(I32)])
    return code.load(time, 0) * 10**9 + code.load(time, 1)


def _touched(code: Code, kernel: KernelOp, elements: Number) -> Number:
    """A kernel that reads a slice, or updates one in place, leaves the rest of that tensor alone."""
    domain = layout_of(iterated(kernel.yielded[0]).type)[0]
    primitives = (op for op in kernel.body.ops if isinstance(op, Primitive))
    if None in domain or kernel.anchor or any(op.access is Access.GATHER and not op.reads_part() for op in primitives):
        return elements
    return code.min(elements, estimate(*domain))


def _title(kernel: KernelOp) -> str:
    names = dict.fromkeys(op.short_name() for op in kernel.body.ops if isinstance(op, Primitive))
    shape = "x".join("?" if n is None else str(n) for n in layout_of(kernel.result_types[0])[0])
    return f"{' '.join(name for name in names if name != 'view') or 'copy'} [{shape}]"


class _Static(Reader):
    """Arithmetic is counted only where the shapes are static."""

    def shape(self, value: SSAValue) -> tuple[int, ...]:
        return tuple(n or 0 for n in layout_of(value.type)[0])

    def number(self, value: SSAValue) -> int:
        return 0
