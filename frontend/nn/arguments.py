"""Reading the arguments of `pb.nn`'s functions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias, overload

from ...dialects import tensor as tsr
from ...dialects.core.errors import BadValue, Error
from ...dialects.core.value import Extent
from ..numpy.typing import Tensor
from ..tracing.tracer import Tracer, as_tracer, promote

Sizes: TypeAlias = int | Sequence[int]
"""One integer for all axes of space, or one for each."""


@overload
def floats(*operands: Tensor) -> list[Tracer]: ...
@overload
def floats(*operands: Tensor | None) -> list[Any]: ...
def floats(*operands: Tensor | None) -> Sequence[Tracer | None]:
    """The operands promoted to one type of floats. A None stays."""
    promoted = iter(promote(*(x for x in operands if x is not None), to_float=True))
    return [None if x is None else next(promoted) for x in operands]


def given(*operands: Tensor | None) -> list[Tensor]:
    return [x for x in operands if x is not None]


def as_batch(image: Tensor, rank: int) -> tuple[Tracer, bool]:
    """The image with a batch axis, and whether it had one."""
    x = as_tracer(image)
    if x.ndim not in (rank + 1, rank + 2):
        raise BadValue(f"expected an input of rank {rank + 2}, or {rank + 1} without a batch; found {x.value.type}")
    return (x, True) if x.ndim == rank + 2 else (x[None], False)


def one_of(name: str, value: object, *choices: object) -> None:
    if value not in choices:
        raise BadValue(f"'{name}' must be {' or '.join(map(repr, choices))}, not {value!r}")


def require_all(holds: Tensor | bool, message: str, *values: Extent, error: type[Error] = BadValue) -> None:
    """Checks the data when the code runs."""
    tsr.require(as_tracer(holds).all().value, message, *values, error=error)
