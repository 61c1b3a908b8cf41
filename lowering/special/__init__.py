"""The code of `tsr.special`, on scalars and vectors.

The common functions are ours. Each is defined once in a unit, since a kernel holds several copies of its body.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from ...dialects.core.types import F64
from ..code import Code, Reg
from ..code.borrowed import call_special
from ..elementary.functions import by_lane
from . import bessel, errors, gamma

OURS: dict[str, Callable[..., Reg]] = gamma.FUNCTIONS | errors.FUNCTIONS | bessel.FUNCTIONS


def _chosen(name: str, operands: Sequence[Reg]) -> tuple[str, Callable[..., Reg], Sequence[Reg]]:
    """The name of a function of f64, its body, and what it takes."""
    if name == "zeta" and operands[0].known in range(2, 12):  # the derivatives of `psi`
        return f"zeta{int(operands[0].known)}", partial(gamma.zeta, s=int(operands[0].known)), operands[1:]
    if name == "zeta":
        return name, lambda code, s, q: gamma.zeta(code, q, s), operands
    return name, OURS.get(name) or partial(_from_scipy, name), operands


def _from_scipy(name: str, code: Code, *operands: Reg) -> Reg:
    return by_lane(code, partial(call_special, code, name), *operands)


def inline(code: Code, name: str, operands: Sequence[Reg]) -> Reg:
    _, body, operands = _chosen(name, operands)
    return code.cast(body(code, *(code.cast(x, F64) for x in operands)), operands[0].dtype)


def call(code: Code, name: str, operands: Sequence[Reg]) -> Reg:
    kind, (title, body, operands) = operands[0].kind, _chosen(name, operands)
    if not code.unit.has(symbol := f"special.{title}.{kind.lanes}x{kind.dtype}"):
        with code.unit.function(symbol, [kind] * len(operands), [kind], optimize=False) as (inner, arguments):
            inner.ret(inner.cast(body(inner, *(inner.cast(x, F64) for x in arguments)), kind.dtype))
    return code.call(symbol, operands, [kind])[0]
