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

INCREMENT, FIRST_FACTOR, SECOND_FACTOR = (
    n - 2**64 for n in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
)


def _without_last_bits(x: Val, count: int) -> Val:
    return tsr.shr(x, count) & (2 ** (64 - count) - 1)


def _mix(x: Val) -> Val:
    x = (x ^ _without_last_bits(x, 30)) * FIRST_FACTOR
    x = (x ^ _without_last_bits(x, 27)) * SECOND_FACTOR
    return x ^ _without_last_bits(x, 31)


def _bits(key: Val, shape: Sequence[Extent]) -> Val:
    if key.ndim or not is_integer(key.dtype):
        raise BadType(f"a key must be an integer scalar, not {key.type}")
    state = tsr.broadcast(_mix(key.astype(I64) + INCREMENT) + INCREMENT, shape)
    for axis, n in enumerate(shape):
        steps = tsr.iota(key.builder, [n]) * tsr.product(shape[axis + 1 :]) * INCREMENT
        state += tsr.spread(steps, [axis], shape)
    return _mix(state)


def _fraction(bits: Val, dtype: DType) -> Val:
    """The leading bits as a number in [0, 1): as many as the type holds exactly."""
    if not is_floating(dtype):
        raise BadType(f"expected a type of floats, found {dtype}")
    digits = float_info(dtype).nmant + 1
    return _without_last_bits(bits, 64 - digits).astype(I32 if digits < 32 else I64).astype(dtype) * 2.0**-digits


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
        return (radius * tsr.cos(_fraction(_mix(bits + INCREMENT), dtype) * math.tau)).astype(self.dtype)


class DropoutOp(Composite):
    """Zeroes the elements at which `random_uniform` of the key is below `rate`, and scales up the others."""

    name = "graph.dropout"
    rate = Float(0.5)

    def expand(self, x: Val, key: Val) -> Val:
        tsr.require(0 <= self.rate <= 1, "the rate must lie in [0, 1], not {}", self.rate)
        dropped = _fraction(_bits(key, x.shape), F32) < self.rate
        return tsr.select(dropped, 0, x * (1 / (1 - self.rate) if self.rate < 1 else 1.0))
