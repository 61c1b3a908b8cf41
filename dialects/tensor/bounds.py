"""What is known of an integer tensor's elements without reading them, such as that an argmin lies on its axis."""

from __future__ import annotations

from typing import NamedTuple

from .. import tensor as tsr
from ..core.elements import I64
from ..core.value import Val

DEEPEST = 8


class Bounds(NamedTuple):
    least: int
    most: int


def known_bounds(x: Val, depth: int = DEEPEST) -> Bounds | None:
    if x.dtype != I64 or not depth or 0 in x.static_shape:
        return None
    if x.known is not None:
        return Bounds(int(x.known.min()), int(x.known.max()))
    if x.made_by(tsr.IotaOp):
        return None if (n := x.static_shape[0]) is None else Bounds(0, n - 1)
    if made := x.made_by(tsr.ViewOp) or x.made_by(tsr.Identity) or x.made_by(tsr.Extreme):
        source = made[1][0]
        return None if None in source.static_shape else known_bounds(source, depth - 1)
    if made := x.made_by(tsr.SelectOp) or x.made_by(tsr.AddOp):
        a, b = (known_bounds(y, depth - 1) for y in made[1][-2:])
        if a is None or b is None:
            return None
        if isinstance(made[0], tsr.SelectOp):
            return Bounds(min(a.least, b.least), max(a.most, b.most))
        total = Bounds(a.least + b.least, a.most + b.most)
        return total if max(map(abs, total)) < 2**63 else None
    return None
