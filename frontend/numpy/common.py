"""What the implementations of NumPy's functions share."""

from __future__ import annotations

from numbers import Integral
from typing import Any

import numpy as np
from xdsl.ir import Block

from ...dialects import tensor as tsr
from ...dialects.core.errors import BadType, BadValue, Error, Unsupported
from ...dialects.core.operators import Composite
from ...dialects.core.value import Val
from ..tracing.arrays.plain import concrete
from ..tracing.trace import builder
from ..tracing.tracer import Tracer, apply, as_tracer, promote


def apply_dynamic(op: Composite, *operands: Any) -> Tracer:
    """`apply`, for an operator whose result's shape depends on its operands' values. What is static stays static."""
    result = apply(op, *operands).value
    if None not in result.static_shape:
        return Tracer(result)
    values, scratch = [as_tracer(x).value for x in operands], Block()
    with result.builder.inside(scratch):
        expansion = op.expand(*values)
    assert isinstance(expansion, Val)
    scratch.drop_all_references()
    return Tracer(builder().refine(result, expansion.type))


def fresh(x: Any) -> Tracer:
    """A copy, which later assignments to either do not affect."""
    return Tracer(as_tracer(x).value)


def floating(x: Any) -> Tracer:
    return promote(x, to_float=True)[0]


def strong(*operands: Any) -> list[Tracer]:
    """Promotes as do the functions that first make arrays of their arguments, Python's numbers included."""
    return promote(*map(fresh, operands))


def listed(items: Any) -> list[Any]:
    """The entries of a shape or of a list of axes, where a lone one counts as a list."""
    items = concrete(items)
    return [items] if isinstance(items, Integral) or getattr(items, "ndim", None) == 0 else list(items)


def static(number: Any, what: str) -> int:
    number = concrete(number)
    number = number[()] if isinstance(number, np.ndarray) else number
    if not isinstance(number, Integral):
        found = "a traced value" if isinstance(number, Tracer) else repr(number)
        raise BadType(f"{what} must be a Python integer, not {found}")
    return int(number)


def axis_of(axis: Any, rank: int) -> int:
    return tsr.normalize_axis(static(axis, "an axis"), rank)


def axes_of(axes: Any, rank: int) -> list[int]:
    """In the order given, and not negative. None means all."""
    found = list(range(rank)) if axes is None else [axis_of(axis, rank) for axis in listed(axes)]
    tsr.normalize_axes(found, rank)
    return found


def along(axis: int, item: Any) -> tuple[Any, ...]:
    """The index that applies `item` to one axis."""
    return (*[slice(None)] * axis, item)


def only(name: str, value: object, *supported: object) -> None:
    if value not in supported:
        raise Unsupported(f"{name}={value!r} is not supported on traced values")


def require(holds: Any, message: str, error: type[Error] = BadValue) -> None:
    """That all of these booleans are true, checked at run time if need be."""
    tsr.require(as_tracer(holds).value.min(), message, error=error)
