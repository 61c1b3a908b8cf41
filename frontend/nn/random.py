"""Random numbers and dropout. A key is any integer, and the same key always gives the same numbers."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TypeVar, cast

import numpy as np

from ...dialects import graph
from ...dialects import tensor as tsr
from ...dialects.core.operators import Operator
from ..numpy.typing import DTypeLike, Tensor
from ..tracing.trace import is_tracing
from ..tracing.tracer import Tracer, apply, shape_operand, traceable
from .arguments import Sizes, floats

F = TypeVar("F", bound=Callable[..., object])


def keyed(f: F) -> F:
    """`traceable`, with the key an argument of the compiled code: as a constant, each key would compile anew."""
    compiled, comes_first = traceable(f), f.__code__.co_varnames[0] == "key"

    @functools.wraps(f)
    def call(*args: object, **kwargs: object) -> object:
        if not is_tracing() and kwargs.get("key") is not None:
            kwargs["key"] = np.asarray(kwargs["key"])
        elif not is_tracing() and comes_first and args:
            args = np.asarray(args[0]), *args[1:]
        return compiled(*args, **kwargs)

    return cast(F, call)


def _drawn(op: Operator, key: Tensor | int, shape: Sizes) -> Tracer:
    """The operator's type cannot tell which extents in its operand are static, so they are stated again."""
    extents = shape_operand(shape)
    return Tracer(tsr.with_shape(apply(op, key, extents).value, tsr.from_vector(extents.value)))


@keyed
def split_key(key: Tensor | int, num: int = 2) -> Tensor:
    """A vector of new, independent keys."""
    return _drawn(graph.RandomBitsOp.of(), key, num)


@keyed
def uniform(key: Tensor | int, shape: Sizes = (), dtype: DTypeLike = np.float32) -> Tensor:
    """Random numbers from [0, 1)."""
    return _drawn(graph.RandomUniformOp.of(dtype=dtype), key, shape)


@keyed
def normal(key: Tensor | int, shape: Sizes = (), dtype: DTypeLike = np.float32) -> Tensor:
    """Random numbers with the mean 0 and the variance 1."""
    return _drawn(graph.RandomNormalOp.of(dtype=dtype), key, shape)


@keyed
def dropout(input: Tensor, p: float = 0.5, training: bool = True, *, key: Tensor | int | None = None) -> Tensor:
    """Zeroes each element with the probability `p`, and divides the others by `1 - p`."""
    op, (x,) = graph.DropoutOp.of(rate=p), floats(input)
    if not training or op.rate == 0:
        return x
    tsr.require(key is not None, "dropout needs key=, an integer that differs from step to step")
    return apply(op, x, key)
