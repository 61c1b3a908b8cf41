"""`Tracer`, the array that a function sees while it is traced, with the ways to make one and to compute with it."""

from .array import NUMBERS, SAME_AS_FUNCTION, FlatElements, NeedsValue, Tracer, holds_tracer, is_traced, is_weak
from .conversion import (
    apply,
    as_operand,
    as_tracer,
    common_dtype,
    dtype_of,
    from_foreign,
    promote,
    require_plain_class,
    shape_operand,
)
from .dispatching import FUNCTIONS, ON_NUMBERS, UFUNCS, dispatch, implements, target_of, traceable

__all__ = [
    "FUNCTIONS",
    "NUMBERS",
    "ON_NUMBERS",
    "SAME_AS_FUNCTION",
    "UFUNCS",
    "FlatElements",
    "NeedsValue",
    "Tracer",
    "apply",
    "as_operand",
    "as_tracer",
    "common_dtype",
    "dispatch",
    "dtype_of",
    "from_foreign",
    "holds_tracer",
    "implements",
    "is_traced",
    "is_weak",
    "promote",
    "require_plain_class",
    "shape_operand",
    "target_of",
    "traceable",
]
