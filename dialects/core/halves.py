"""f16 and bf16 are only stored: an operator that computes with them does so in f32, and rounds each result once.

The builder applies this to every operator, so no expansion, gradient rule or generator of code sees such arithmetic.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import repeat

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Attribute

from .elements import F32, F64, has_tangent, is_half
from .errors import Error
from .operators import Operator, Primitive
from .types import layout_of, tensor_type
from .value import Val


def computed_in_f32(op: Operator, operands: Sequence[Val]) -> list[Val] | None:
    """The results, or None if the operator takes these operands as they are."""
    dtypes = {x.dtype for x in operands if isinstance(x.type, TensorType)}
    if not any(map(is_half, dtypes)):
        return None
    half, *others = filter(has_tangent, dtypes)
    if others or not op.computes:
        return None
    wide = tuple(tensor_type(x.static_shape, F64) if x.dtype == half else x.type for x in operands)
    if isinstance(op, Primitive):
        following = repeat(True)
    elif (following := _results_that_follow(op, wide)) is None:
        return None
    results = operands[0].builder.apply(op, [x.astype(F32) if x.dtype == half else x for x in operands])
    return [y.astype(half) if follows and y.dtype == F32 else y for y, follows in zip(results, following)]


@lru_cache(maxsize=4096)
def _results_that_follow(op: Operator, types: tuple[Attribute, ...]) -> list[bool] | None:
    """Which results of a composite are f64 if its floats are. None if it only moves them, as an assignment does."""
    from .builder import recipe

    try:
        block, results = recipe(op, types)
    except Error:  # which is better reported with the types that were given
        return None
    primitives = (inner for inner in block.walk() if isinstance(inner, Primitive) and inner.computes)
    has_arithmetic = any(layout_of(type)[1] == F64 for inner in primitives for type in inner.operand_types)
    return [y.dtype == F64 for y in results] if has_arithmetic else None
