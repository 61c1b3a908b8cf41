"""What a function takes and gives, and the conversion of Python's values to exactly that."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp, TensorType, TupleType
from xdsl.ir import Attribute

from ..dialects.errors import BadType, BadValue, Error, OutOfMemory, Unsupported, named
from ..dialects.graph.data import Constructors, DataOp
from ..dialects.types import Array, DType, layout_of, spell
from .values import Data, Recursion, unwind


class Signature:
    """It keeps nothing of the module but types, so it does not hold a dropped program's IR alive."""

    def __init__(self, module: ModuleOp, function: func.FuncOp) -> None:
        self.name = function.sym_name.data
        self.location = named(function.location, f"@{self.name}")
        self.inputs, self.outputs = function.function_type.inputs.data, function.function_type.outputs.data
        self.data_types: dict[Attribute, Constructors] = {}
        pending = [type for type in (*self.inputs, *self.outputs) if not isinstance(type, TensorType)]
        declared = {op.type: op.constructors for op in module.ops if isinstance(op, DataOp)}
        while pending:
            type = pending.pop()
            if isinstance(type, TupleType):
                pending += type.types
            elif type in declared and type not in self.data_types:
                self.data_types[type] = declared[type]
                pending += (field for fields in declared[type].values() for field in fields)
            elif not isinstance(type, TensorType) and type not in declared:
                raise Unsupported(f"a value of type {type} cannot pass to or from Python").at(self.location)

    def __str__(self) -> str:
        return f"@{self.name}{spell(self.inputs)} -> {spell(self.outputs)}"

    def convert(self, arguments: Sequence[Any]) -> list[Any]:
        """The arguments, checked, with each tensor as a plain, dense, aligned array of its element type."""
        if len(arguments) != len(self.inputs):
            expected = f"{len(self.inputs)} argument{'s' * (len(self.inputs) != 1)}"
            raise BadType(f"expected {expected}, found {len(arguments)}").at(self.location)
        converted: list[Any] = []
        for value, type in zip(arguments, self.inputs):
            try:
                converted.append(self.map(as_tensor, value, type))
            except Error as error:
                raise error.__class__(f"argument {len(converted)}: {error.message}").at(self.location) from None
        return converted

    def map(self, tensor: Callable[[Any, Attribute], Array], value: Any, type: Attribute) -> Any:
        """Checks the structure of a value and replaces its tensors. Parts that were shared still are."""
        shared: dict[tuple[int, int], Data] = {}

        def visit(value: Any, type: Attribute) -> Recursion:
            if (key := (id(value), id(type))) in shared:
                return shared[key]
            types = self._fields_of(value, type)
            fields: list[Any] = []
            for item, field in zip(value if isinstance(value, tuple) else value.fields, types):
                fields.append(tensor(item, field) if isinstance(field, TensorType) else (yield visit(item, field)))
            if isinstance(value, tuple):
                return tuple(fields)
            shared[key] = Data(value.constructor, *fields)
            return shared[key]

        return tensor(value, type) if isinstance(type, TensorType) else unwind(visit(value, type))

    def _fields_of(self, value: Any, type: Attribute) -> Sequence[Attribute]:
        if isinstance(type, TupleType):
            if not isinstance(value, tuple) or len(value) != len(type.types):
                raise BadType(f"expected a tuple of {len(type.types)}, found {_describe(value)}")
            return type.types.data
        constructors = self.data_types[type]
        if not isinstance(value, Data):
            raise BadType(f"expected a pullback.Data of type {type}, found {_describe(value)}")
        if not isinstance(value.constructor, str) or value.constructor not in constructors:
            raise BadValue(f"{type} has no constructor {value.constructor!r}; it has {', '.join(constructors)}")
        types = constructors[value.constructor]
        if len(types) != len(value.fields):
            raise BadType(
                f"{value.constructor} has {len(types)} field{'s' * (len(types) != 1)}, found {len(value.fields)}"
            )
        return types


def flatten(values: Sequence[Any]) -> list[Any]:
    """The values with every tuple dissolved, as `types.leaves` does for their types."""
    return [leaf for value in values for leaf in (flatten(value) if isinstance(value, tuple) else (value,))]


def nest(leaves: Iterator[Any], types: Sequence[Attribute]) -> tuple[Any, ...]:
    """The inverse of `flatten`."""
    return tuple([nest(leaves, type.types.data) if isinstance(type, TupleType) else next(leaves) for type in types])


def as_tensor(value: Any, type: Attribute) -> Array:
    shape, dtype = layout_of(type)
    try:
        if isinstance(value, Data | tuple | np.ma.MaskedArray):
            raise TypeError
        array = np.asarray(value)
    except (TypeError, ValueError):
        raise BadType(f"expected {type}, found {_describe(value)}") from None
    weak = value.__class__ in (bool, int, float, list)
    if not (_holds(dtype, array) if weak else _widens(array.dtype, dtype)):
        raise BadType(f"expected {type}, found {_describe(value)}")
    if array.shape != shape and (
        array.ndim != len(shape) or any(n not in (None, m) for n, m in zip(shape, array.shape))
    ):
        raise BadValue(f"expected {type}, found {_describe(array)}")
    try:
        array = np.asarray(array, dtype, order="C")
        if not array.flags.aligned:
            array = array.copy()
    except MemoryError:
        raise OutOfMemory(f"cannot allocate a dense copy of {_describe(array)}") from None
    return array if array.dtype is dtype else array.view(dtype)


def _widens(source: DType, target: DType) -> bool:
    if source is target:
        return True
    return source.kind.replace("u", "i") == target.kind and np.can_cast(source, target, "safe")


def _holds(dtype: DType, numbers: Array) -> bool:
    """Whether Python's numbers, which have no precision of their own, are in this element type's range."""
    kind = numbers.dtype.kind
    if numbers.dtype is dtype or numbers.size == 0 or kind == "b":
        return True
    if dtype.kind == "f" and kind in "iuf":
        with np.errstate(over="ignore"):
            return bool((np.isinf(numbers.astype(dtype)) == np.isinf(numbers)).all())
    return dtype.kind == "i" and kind in "iu" and bool((numbers.astype(dtype) == numbers).all())


def _describe(value: Any) -> str:
    if isinstance(value, np.ndarray | np.generic) and not isinstance(value, np.ma.MaskedArray):
        return f"an array of {value.dtype.name} with shape {value.shape}"
    if isinstance(value, tuple):
        return f"a tuple of {len(value)}"
    if isinstance(value, float | complex) or (isinstance(value, int) and value.bit_length() < 256):
        return f"the {type(value).__name__} {value}"
    return f"a value of type {type(value).__name__}"
