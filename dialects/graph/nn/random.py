"""Counter-based random numbers: each element is a hash of a key and of its own position, so nothing has state.

A key is any integer scalar. Its hash seeds SplitMix64, whose outputs fill the tensor in row-major order.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from ... import tensor as tsr
from ...core.elements import element_of, float_info, is_floating, is_integer
from ...core.errors import BadType
from ...core.operators import Composite
from ...core.settings import ElementType, Float
from ...core.types import F32, I32, I64, DType
from ...core.value import Extent, Val
from ...tensor.splitmix import INCREMENT, dropout_gain, is_dropped, mix, without_last_bits


def counters_of(key: Val, shape: Sequence[Extent], step: Extent = 1) -> Val:
    """The generator's states for every `step`-th of its outputs."""
    if key.ndim or not is_integer(key.dtype):
        raise BadType(f"a key must be an integer scalar, not {key.type}")
    state = tsr.broadcast(mix(key.astype(I64) + INCREMENT) + INCREMENT, shape)
    for axis, n in enumerate(shape):
        steps = tsr.iota(key.builder, [n]) * tsr.product([*shape[axis + 1 :], step]) * INCREMENT
        state += tsr.spread(steps, [axis], shape)
    return state


def _bits(key: Val, shape: Sequence[Extent]) -> Val:
    return mix(counters_of(key, shape))


def _fraction(bits: Val, dtype: DType) -> Val:
    """The leading bits as a number in [0, 1): as many as the type holds exactly."""
    if not is_floating(dtype):
        raise BadType(f"expected a type of floats, found {dtype}")
    digits = float_info(dtype).nmant + 1
    return without_last_bits(bits, 64 - digits).astype(I32 if digits < 32 else I64).astype(dtype) * 2.0**-digits


class RandomBitsOp(Composite):
    """Random 64-bit integers of a given shape. They also serve as new keys."""

    name = "graph.random_bits"

    def expand(self, key: Val, shape: Val) -> Val:
        return _bits(key, tsr.from_vector(shape))


class RandomUniformOp(Composite):
    """Random numbers from [0, 1)."""

    name = "graph.random_uniform"
    dtype = ElementType(F32)

    def expand(self, key: Val, shape: Val) -> Val:
        return _fraction(_bits(key, tsr.from_vector(shape)), self.dtype)


class RandomNormalOp(Composite):
    """Standard normal random numbers, by the Box-Muller transform."""

    name = "graph.random_normal"
    dtype = ElementType(F32)

    def expand(self, key: Val, shape: Val) -> Val:
        bits, dtype = _bits(key, tsr.from_vector(shape)), element_of(self.dtype).compute
        radius = tsr.sqrt(tsr.log(1 - _fraction(bits, dtype)) * -2)
        return (radius * tsr.cos(_fraction(mix(bits + INCREMENT), dtype) * math.tau)).astype(self.dtype)


class DropoutOp(Composite):
    """Zeroes the elements at which `random_uniform` of the key is below `rate`, and scales up the others."""

    name = "graph.dropout"
    rate = Float(0.5)

    def expand(self, x: Val, key: Val) -> Val:
        gain = dropout_gain(self.rate)
        return tsr.select(is_dropped(counters_of(key, x.shape), self.rate), 0, x * gain)
