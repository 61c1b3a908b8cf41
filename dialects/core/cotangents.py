"""Calls an operator's gradient rule, and checks what it gives."""

from __future__ import annotations

import math
from collections import UserList
from collections.abc import Iterable, Sequence

from .. import tensor as tsr
from .builder import recipe
from .errors import BadType, BadValue, Unsupported
from .operators import Composite, Operator
from .types import compatible
from .value import Val


class _OnDemand(UserList[object]):
    def __getitem__(self, i: int) -> object:  # pyright: ignore[reportIncompatibleMethodOverride]
        return given() if callable(given := self.data[i]) else given


def apply_rule(op: Operator, g: Sequence[Val], y: Sequence[Val], operands: Sequence[Val]) -> Sequence[object]:
    """What the rule gives for each operand. The list may stop short."""
    if not op.has_rule():
        raise Unsupported("this operator has no gradient rule")
    given = op.vjp(*((g[0], y[0]) if len(y) == 1 else (tuple(g), tuple(y))), *operands)
    cotangents: list[object] = list(given) if isinstance(given, Iterable) else [given]
    if len(cotangents) > len(operands):
        message = "the gradient rule gives {} cotangents, but must give one for each operand, and there are {}"
        raise BadValue(message.format(len(cotangents), len(operands)))
    return _OnDemand(cotangents)


def cotangent_of(op: Operator, operands: Sequence[Val], cotangents: Sequence[object], i: int) -> Val | None:
    """That of one operand, in its shape. A rule need not sum a tensor for a scalar, or repeat a scalar."""
    if i >= len(cotangents):
        raise Unsupported(f"the gradient rule gives nothing for operand {i}; give a cotangent, or None for zero")
    if (cotangent := cotangents[i]) is None:
        return None
    x = operands[i]
    if isinstance(cotangent, Val) and cotangent.dtype == x.dtype:
        if compatible(cotangent.type, x.type):
            if isinstance(op, Composite):
                message = f"the gradient rule gives the shape {{}} for operand {i}, whose own shape {{}} differs"
                tsr.same_shape(cotangent.shape, x.shape, message)
            return cotangent
        if not x.ndim:
            return cotangent.sum()
        if not cotangent.ndim and (cotangent.known is not None or x.size == 1 or _combines_elements(op, operands)):
            return tsr.broadcast(cotangent, x.shape)
    found = cotangent.type if isinstance(cotangent, Val) else repr(cotangent)
    raise BadType(f"the gradient rule gives {found} for operand {i}, but must give its type {x.type}, or None for zero")


def _combines_elements(op: Operator, operands: Sequence[Val]) -> bool:
    """Only then can all elements of an operand have one cotangent, as those of a sum do."""
    block = recipe(op, [x.type for x in operands])[0]
    return any(inner.regions or (isinstance(inner, Operator) and inner.cost == math.inf) for inner in block.ops)
