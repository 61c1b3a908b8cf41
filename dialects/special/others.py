"""Exponential and elliptic integrals, hypergeometric functions, and the rest."""

from __future__ import annotations

import math

from .. import tensor as tsr
from ..core.value import Val
from ..tensor import special


def _expn(y: Val, n: Val, x: Val) -> Val:
    return -tsr.select(n < 1, y * (1 + 1 / x), special("expn", n - 1, x))


SLOPES = {
    "logit": [lambda y, p: 1 / (p * (1 - p))],
    "exp1": [lambda y, x: -tsr.exp(-x) / x],
    "expi": [lambda y, x: tsr.exp(x) / x],
    "expn": [None, _expn],
    "exprel": [lambda y, x: special("hyp1f1", 2, 3, x) / 2],
    "spence": [lambda y, x: -1 / special("exprel", tsr.log(x))],
    "wrightomega": [lambda y, x: y / (1 + y)],
    "ellipk": [lambda y, m: special("hyp2f1", 1.5, 1.5, 2, m) * (math.pi / 8)],
    "ellipe": [lambda y, m: special("hyp2f1", 0.5, 1.5, 2, m) * (-math.pi / 8)],
    "hyp0f1": [None, lambda y, b, x: special("hyp0f1", b + 1, x) / b],
    "hyp1f1": [None, None, lambda y, a, b, x: special("hyp1f1", a + 1, b + 1, x) * (a / b)],
    "hyp2f1": [None, None, None, lambda y, a, b, c, x: special("hyp2f1", a + 1, b + 1, c + 1, x) * (a * b / c)],
    "hyperu": [None, None, lambda y, a, b, x: special("hyperu", a + 1, b + 1, x) * -a],
}
