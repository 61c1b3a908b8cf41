"""Bessel's functions. The slopes come from the neighbouring orders, which unlike a quotient is also right at 0."""

from __future__ import annotations

from .. import tensor as tsr
from ..core.value import Operand, Val
from ..tensor import special


def _mean(function: str, order: Operand, x: Val, sign: int = 1) -> Val:
    below = special(function[0] + "0" + function[2:], x) if order == 1 else special(function, order - 1, x)
    return (below + sign * special(function, order + 1, x)) / 2


SLOPES = {
    "i0": [lambda y, x: special("i1", x)],
    "i1": [lambda y, x: _mean("iv", 1, x)],
    "iv": [None, lambda y, v, x: _mean("iv", v, x)],
    "i0e": [lambda y, x: special("i1e", x) - tsr.sign(x) * y],
    "i1e": [lambda y, x: _mean("ive", 1, x) - tsr.sign(x) * y],
    "ive": [None, lambda y, v, x: _mean("ive", v, x) - tsr.sign(x) * y],
    "k0": [lambda y, x: -special("k1", x)],
    "k1": [lambda y, x: -special("k0", x) - y / x],
    "kv": [None, lambda y, v, x: -_mean("kv", v, x)],
    "k0e": [lambda y, x: y - special("k1e", x)],
    "k1e": [lambda y, x: y - special("k0e", x) - y / x],
    "kve": [None, lambda y, v, x: y - _mean("kve", v, x)],
    "j0": [lambda y, x: -special("j1", x)],
    "j1": [lambda y, x: _mean("jv", 1, x, -1)],
    "jv": [None, lambda y, v, x: _mean("jv", v, x, -1)],
    "y0": [lambda y, x: -special("y1", x)],
    "y1": [lambda y, x: special("y0", x) - y / x],
    "yv": [None, lambda y, v, x: _mean("yv", v, x, -1)],
}
