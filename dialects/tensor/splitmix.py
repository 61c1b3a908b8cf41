"""SplitMix64, for tensors and for the registers of loop code. Its state is a counter, and its output a hash of that."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Protocol, Self, TypeVar

import numpy as np

from .. import tensor as tsr
from ..core.value import Val

INCREMENT, FIRST_FACTOR, SECOND_FACTOR = (
    n - 2**64 for n in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
)


class Bits(Protocol):
    def __xor__(self, other: Self, /) -> Self: ...
    def __mul__(self, other: int, /) -> Self: ...
    def __lt__(self, other: int, /) -> Self: ...


B = TypeVar("B", bound=Bits)


def without_last_bits(x: Val, count: int) -> Val:
    return tsr.shr(x, count) & (2 ** (64 - count) - 1)


def mix(x: B, shifted: Callable[[B, int], B] = without_last_bits) -> B:
    x = (x ^ shifted(x, 30)) * FIRST_FACTOR
    x = (x ^ shifted(x, 27)) * SECOND_FACTOR
    return x ^ shifted(x, 31)


def is_dropped(counter: B, rate: float, shifted: Callable[[B, int], B] = without_last_bits) -> B:
    """Whether the leading 24 bits of the output, as a fraction in f32, are below the rate."""
    return shifted(mix(counter, shifted), 40) < math.ceil(float(np.float32(rate)) * 2**24)


def dropout_gain(rate: float) -> float:
    """The factor for what is kept."""
    tsr.require(0 <= rate <= 1, "the rate must lie in [0, 1], not {}", rate)
    return 1 / (1 - rate) if rate < 1 else 1.0
