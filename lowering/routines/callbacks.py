"""A call of Python: a table describes the arrays, and `runtime/callbacks.py` reads it."""

from __future__ import annotations

from ...dialects.core.types import I64
from ...dialects.graph.callbacks import CallPythonOp
from ..code import Code, Reg, scalar
from ..kernels.choices import Choices
from ..kernels.contraction import Scratch
from ..kernels.nest import Strided
from . import lower_routine


@lower_routine.register(CallPythonOp)
def call_python(op: CallPythonOp, code: Code, workspace: Scratch, choices: Choices, *tensors: Strided) -> None:
    *arrays, has_returned = tensors[op.count :]
    words: list[Reg | int] = [len(arrays) - op.count, op.count]
    for x in arrays:
        words += code.address(x.data), ord(x.data.dtype.char), len(x.shape), *x.shape, *x.strides
    table = code.stack(I64, len(words))
    for i, word in enumerate(words):
        code.store(word, table, i)
    (status,) = code.call_c(str(op.symbol), [table], [scalar(I64)])
    code.store(status.eq(0), has_returned.data, 0)
