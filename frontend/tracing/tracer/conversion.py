"""Arrays, numbers and lists as tracers, and NumPy's promotion among them."""

from __future__ import annotations

from typing import Any, cast

import numpy as np

from ....dialects import tensor as tsr
from ....dialects.core.builder import LARGEST_FOLDED_CONSTANT
from ....dialects.core.elements import C128, has_tangent, is_floating
from ....dialects.core.errors import BadType, BadValue, Overflow
from ....dialects.core.operators import Operator
from ....dialects.core.types import ELEMENT_TYPES, F64, I64, DType, element_type
from ....runtime.dlpack import is_foreign_array
from ..arrays.memory import constant, memory_of
from ..arrays.operands import leaves, mapped
from ..trace import builder, current, here
from .array import NUMBERS, Tracer, is_weak, require_no_lost_part

_CHANGE_NO_RESULT = {
    f"__{name}__"
    for name in "new init doc module dict weakref slots repr str format reduce reduce_ex setstate class_getitem "  # noqa: SIM905
    "array_finalize array_priority array_wrap".split()
}


def require_plain_class(x: Any) -> None:
    """Refuses an array of a subclass that overrides anything that computes."""
    classes = (cls for cls in type(x).__mro__ if cls not in (np.memmap, np.ndarray, object))
    if isinstance(x, np.ndarray) and any(
        hasattr(np.ndarray, n) for c in classes for n in vars(c).keys() - _CHANGE_NO_RESULT
    ):
        raise BadType(f"a {type(x).__name__} does not compute as an array does; convert it with np.asarray").at(here())


def from_foreign(x: Any) -> Any:
    """Another library's array as one of NumPy's. Anything else stays as it is."""
    return current().array_for(x) if is_foreign_array(x) else x


def as_operand(x: Any, may_be_size: bool = True) -> Any:
    """For our own functions: a known tracer's plain value, unless the tracer would follow an array from outside."""
    if not (isinstance(x, Tracer) and x.is_known):
        return x
    follows = (x.memory.root.is_outside or x.memory.sources) and x.dtype in ELEMENT_TYPES
    return x if follows and not (may_be_size and not x.ndim and not is_floating(x.dtype)) else x.concrete()


def as_tracer(x: Any, dtype: Any = None) -> Tracer:
    """A tracer, an array, a number or nested lists of them as a tracer; strong, if `dtype` is given."""
    if type(x) is Tracer and (dtype is None or (dtype is x.dtype and not x.weak)):  # as most are
        return x
    x, dtype = from_foreign(x), None if dtype is None else np.dtype(dtype)
    if isinstance(x, np.ndarray):
        require_plain_class(x)
        memory = memory_of(x)
        x = Tracer.over(memory.alias()) if x.dtype in ELEMENT_TYPES else memory.consume()
    elif isinstance(x, Tracer) and x.is_known:
        x = x.as_traced() if x.dtype in ELEMENT_TYPES else x.concrete()
    if isinstance(x, Tracer):
        if dtype is None or (dtype == x.dtype and not x.weak):
            return x
        return Tracer(x.value_as(dtype))
    if dtype is not None and isinstance(x, complex | np.complexfloating):
        require_no_lost_part(C128, dtype)
    if type(x) in NUMBERS:
        value = current().builder.constant(cast(complex, x), NUMBERS[type(x)] if dtype is None else dtype)
        return Tracer(value, dtype is None)
    if isinstance(x, list | tuple) and any(isinstance(leaf, Tracer) for leaf in leaves(x)):
        items = [item if type(item) in NUMBERS else as_tracer(item, dtype) for item in x]
        dtype = np.result_type(*map(dtype_of, items)) if dtype is None else dtype  # in an array no number is weak
        return as_tracer(np.stack([as_tracer(item, dtype) for item in items]))
    if not isinstance(x, np.ndarray | np.generic | list | tuple | range | int | float | complex):
        raise BadType(f"expected an array or a number, found {type(x).__name__}").at(here())
    try:
        array = np.asarray(x, dtype)
    except OverflowError:
        raise Overflow(f"an integer here does not fit in {dtype}; make it a float").at(here()) from None
    element_type(array.dtype)
    return Tracer(builder().constant(array) if array.size <= LARGEST_FOLDED_CONSTANT else constant(array))


def dtype_of(x: Any) -> DType:
    return x.dtype if type(x) not in NUMBERS else NUMBERS[type(x)]  # noqa: SIM401 - numbers have no dtype


def common_dtype(*operands: Any) -> DType:
    """NumPy 2's promotion of tracers, arrays and numbers."""
    return np.result_type(*(dtype_of(x).type(0).item() if is_weak(x) else x.dtype for x in operands))


def promote(*operands: Any, to_float: bool = False) -> list[Tracer]:
    """The operands with one element type, which with `to_float` is f64 in place of integers and booleans."""
    typed = [x if type(x) in NUMBERS or isinstance(x, np.ndarray | np.generic) else as_tracer(x) for x in operands]
    dtype = common_dtype(*typed)
    return [as_tracer(x, F64 if to_float and not has_tangent(dtype) else dtype) for x in typed]


def apply(prototype: Operator, *operands: Any) -> Any:
    """Builds an operator at the user's line, without promotion. Gives a tracer, or a tuple of several."""
    results = builder().apply(prototype, [as_tracer(x).value for x in operands])
    return Tracer(results[0]) if len(results) == 1 else tuple(map(Tracer, results))


def shape_operand(shape: Any) -> Tracer:
    """Integers and traced extents as a vector, from which `tsr.from_vector` gets the static ones back."""
    shape = mapped(lambda n: n.concrete() if isinstance(n, Tracer) else n, shape)
    if isinstance(shape, Tracer) and shape.ndim:
        return as_tracer(shape, I64)
    extents = shape if isinstance(shape, list | tuple | np.ndarray) else [shape]
    if not all(isinstance(n, Tracer | int | np.integer) for n in extents):
        raise BadValue(f"a shape holds integers, not {shape}").at(here())
    return Tracer(tsr.to_vector(builder(), [tsr.extent(n.value if isinstance(n, Tracer) else int(n)) for n in extents]))
