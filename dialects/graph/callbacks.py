"""The one way in which a program calls Python. An operation names its function by a symbol of this process."""

from __future__ import annotations

import secrets
import weakref
from collections.abc import Callable, Sequence
from typing import NoReturn

import numpy as np

from .. import tensor as tsr
from ..core.access import AnyShape, Measured
from ..core.errors import BadValue, Unsupported
from ..core.lanes import Batch, Lanes
from ..core.operators import Composite, Routine
from ..core.settings import Int, Text
from ..core.types import BOOL, Array, DType
from ..core.value import Extent, Val

PREFIX = "python.callback."
BATCHINGS = "sequential", "expand_dims", "broadcast_all"
Filler = Callable[[Sequence[Array], Sequence[Array]], None]
"""Takes the arguments, and fills the results."""


class Callback(str):
    """The symbol of a function. The function lives for as long as some program holds this very string."""

    fill: Filler
    _living: weakref.WeakValueDictionary[str, Callback] = weakref.WeakValueDictionary()

    @classmethod
    def of(cls, fill: Filler) -> Callback:
        callback = cls(symbol := PREFIX + secrets.token_hex(8))
        callback.fill, cls._living[symbol] = fill, callback
        return callback

    @classmethod
    def named(cls, symbol: str) -> Callback:
        if (found := cls._living.get(str(symbol))) is None:
            raise BadValue("a program with a callback runs only in the process that traced it, while that trace lives")
        return found


class CallPythonOp(Routine):
    """Gives results like its first `count` operands, and whether the function has returned. It gets the others."""

    name, loops_over_lanes, folds_constants = "tsr.call_python", True, False
    symbol, count = Text(), Int(1)

    def infer(self, *tensors: Val) -> tuple[DType, ...]:
        tsr.require(0 <= self.count <= len(tensors), "expected at least {} operands", self.count)
        return (*(x.dtype for x in tensors[: self.count]), BOOL)

    def shapes(self, *tensors: Measured) -> list[AnyShape]:
        return [*(x.shape for x in tensors[: self.count]), ()]

    def evaluate(self, *tensors: Array) -> tuple[Array, ...]:
        results = [np.empty_like(x) for x in tensors[: self.count]]
        Callback.named(self.symbol).fill(tensors[self.count :], results)
        return (*results, np.asarray(True))


class CallbackOp(Composite):
    """What a Python function gives for the operands after the first `count`, which show its results' types."""

    name, loops_over_lanes = "graph.callback", True
    symbol, count, batching = Text(), Int(1), Text(BATCHINGS[0], BATCHINGS)

    def expand(self, first: Val, *others: Val) -> Sequence[Val]:
        call = CallPythonOp.of(symbol=self.symbol, count=self.count)
        *results, has_returned = first.builder.apply(call, [first, *others])
        tsr.require(has_returned, "the callback has raised an exception")
        return results

    def vjp(self, g: object, y: object, *operands: Val) -> NoReturn:
        raise Unsupported("a callback has no derivative; give it one with pb.custom_jvp or pb.custom_vjp")

    def batch(self, size: Extent, *operands: Lanes) -> Batch:
        if self.batching == "sequential":
            return None
        likes, arguments = operands[: self.count], operands[self.count :]
        shared = size if self.batching == "broadcast_all" else 1
        given = [*(x.stacked(size) for x in likes), *(x.stacked(shared) for x in arguments)]
        return given[0].builder.apply(self, given)
