"""What a function takes and gives, and the conversion of Python's values to exactly that."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias, cast

import numpy as np
from xdsl.dialects import func
from xdsl.dialects.builtin import FunctionType, IntegerAttr, LocationAttr, ModuleOp, TensorType, TupleType
from xdsl.ir import Attribute, TypeAttribute

from ..dialects.core.elements import is_complex, is_floating, is_integer, number_kind
from ..dialects.core.errors import BadType, BadValue, Error, OutOfMemory, Unsupported, named
from ..dialects.core.types import I32, I64, Array, DType, StaticShape, layout_of, spell
from ..dialects.graph.data import DataOp
from ..lowering.memrefs.aliases import Flow
from ..lowering.memrefs.interface import as_tensors, holds_memrefs
from ..passes.complex.signatures import INTERLEAVED, seen_by_callers
from .process import collector_paused
from .values import Data, Recursion, unwind


@dataclass(frozen=True, eq=False)
class PlainTensor:
    type: Attribute
    shape: StaticShape
    dtype: DType

    def admits(self, shape: tuple[int, ...]) -> bool:
        return shape == self.shape or (
            len(shape) == len(self.shape) and all(n in (None, m) for n, m in zip(self.shape, shape))
        )


@dataclass(frozen=True, eq=False)
class PlainSum:
    type: Attribute
    constructors: dict[str, tuple[PlainType, ...]] = field(default_factory=dict, repr=False)


PlainType: TypeAlias = "PlainTensor | PlainSum | tuple[PlainType, ...]"
"""A type in plain Python, which is many times faster to look at than an attribute. A tuple type is a tuple."""


class PlainSignature:
    """It keeps nothing of the module but types, so it does not hold a dropped program's IR alive."""

    def __init__(self, module: ModuleOp, function: func.FuncOp) -> None:
        self.name = function.sym_name.data
        self.location = named(function.location, f"@{self.name}")
        stated = function.attributes.get("low.signature")  # on an entry that is lowered already
        self.type = stated if isinstance(stated, FunctionType) else function.function_type
        self.written = [n.value.data for n in cast(Iterable[IntegerAttr], function.attributes.get("low.written", ()))]
        """The arguments that a function on memrefs may write."""
        if stated is None and holds_memrefs(module):
            self.type, self.written = as_tensors(function), Flow(module).written_arguments(function)
        self.is_split = INTERLEAVED in function.attributes
        """Whether the function itself has real tensors in place of the complex ones."""
        self.type = seen_by_callers(function, self.type)
        self.sums: dict[Attribute, PlainSum] = {}
        declarations: dict[Attribute, DataOp] = {op.type: op for op in module.ops if isinstance(op, DataOp)}
        unfilled: list[PlainSum] = []

        def form(type: Attribute) -> PlainType:
            if isinstance(type, TensorType):
                return PlainTensor(type, *layout_of(type))
            if isinstance(type, TupleType):
                return tuple(map(form, type.types))
            if type not in declarations:
                raise Unsupported(f"a value of type {type} cannot pass to or from Python").at(self.location)
            if type not in self.sums:
                unfilled.append(self.sums.setdefault(type, PlainSum(type)))
            return self.sums[type]

        self.inputs, self.outputs = tuple(map(form, self.type.inputs)), tuple(map(form, self.type.outputs))
        for sum in unfilled:
            for name, types in declarations[sum.type].constructors.items():
                sum.constructors[name] = tuple(map(form, types))

    def written_at(self, location: LocationAttr) -> PlainSignature:
        moved = copy.copy(self)
        moved.location = named(location, f"@{self.name}")
        return moved

    def with_forms(self, name: str, inputs: Sequence[PlainType], outputs: Sequence[PlainType]) -> PlainSignature:
        """That of a function which the compiler has derived from this one."""
        other = copy.copy(self)
        other.name, other.inputs, other.outputs = name, tuple(inputs), tuple(outputs)
        other.type = FunctionType.from_lists([*map(_type_of, inputs)], [*map(_type_of, outputs)])
        return other

    def __str__(self) -> str:
        return f"@{self.name}{spell(self.type.inputs.data)} -> {spell(self.type.outputs.data)}"

    def convert(self, arguments: Sequence[Any]) -> list[Any]:
        """The arguments, checked, with each tensor as a plain, dense, aligned array of its element type."""
        if len(arguments) != len(self.inputs):
            raise BadType(f"expected {_count(self.inputs, 'argument')}, found {len(arguments)}").at(self.location)
        converted: list[Any] = []
        for value, form in zip(arguments, self.inputs):
            try:
                if len(converted) in self.written:
                    _require_writable(value, cast(PlainTensor, form))
                converted.append(map_tensors(_as_tensor, value, form))
            except Error as error:
                raise type(error)(f"argument {len(converted)}: {error.message}").at(self.location) from None
        return converted


def _type_of(form: PlainType) -> Attribute:
    return TupleType(tuple(cast(TypeAttribute, _type_of(x)) for x in form)) if isinstance(form, tuple) else form.type


def map_tensors(replace: Callable[[Any, PlainTensor], Array], value: Any, form: PlainType) -> Any:
    """Checks the structure of a value and replaces its tensors. Parts that were shared still are."""
    if isinstance(form, PlainTensor):
        return replace(value, form)
    shared: dict[tuple[int, PlainSum], Data] = {}

    def visit(value: Any, form: PlainSum | tuple[PlainType, ...]) -> Recursion:
        if isinstance(form, PlainSum) and (id(value), form) in shared:
            return shared[id(value), form]
        fields: list[Any] = []
        for item, part in _parts(value, form):
            fields.append(replace(item, part) if isinstance(part, PlainTensor) else (yield visit(item, part)))
        if isinstance(form, tuple):
            return tuple(fields)
        return shared.setdefault((id(value), form), Data(value.constructor, *fields))

    with collector_paused():
        result = unwind(visit(value, form))
    shared.clear()  # `visit` is in a cycle with itself, which must not hold the arrays
    return result


def _parts(value: Any, form: PlainSum | tuple[PlainType, ...]) -> Iterator[tuple[Any, PlainType]]:
    if isinstance(form, tuple):
        if not isinstance(value, tuple) or len(value) != len(form):
            raise BadType(f"expected a tuple of {len(form)}, found {_describe(value)}")
        return zip(value, form)
    if not isinstance(value, Data):
        raise BadType(f"expected a pullback.Data of type {form.type}, found {_describe(value)}")
    name, fields = value.constructor, value.fields
    if not isinstance(name, str) or name not in form.constructors:
        raise BadValue(f"{form.type} has no constructor {name!r}; it has {', '.join(form.constructors)}")
    if len(forms := form.constructors[name]) != len(fields):
        raise BadType(f"{name} has {_count(forms, 'field')}, found {len(fields)}")
    return zip(fields, forms)


def flatten(values: Sequence[Any]) -> list[Any]:
    """Values or forms with every tuple dissolved."""
    return [leaf for value in values for leaf in (flatten(value) if isinstance(value, tuple) else (value,))]


def nest(leaves: Iterator[Any], forms: Sequence[PlainType]) -> tuple[Any, ...]:
    """The inverse of `flatten`."""
    return tuple([nest(leaves, form) if isinstance(form, tuple) else next(leaves) for form in forms])


def _as_tensor(value: Any, form: PlainTensor) -> Array:
    dtype, weak = form.dtype, type(value) in (bool, int, float, complex, list)
    try:
        plain = weak or type(value) is np.ndarray or not isinstance(value, Data | tuple | np.ma.MaskedArray)
        array = np.asarray(value) if plain else None
    except (TypeError, ValueError):
        array = None
    if array is None or not (_holds(dtype, array) if weak else _converts(array, dtype)):
        raise BadType(f"expected {form.type}, found {_describe(value)}")
    if not form.admits(array.shape):
        raise BadValue(f"expected {form.type}, found {_describe(array)}")
    try:
        array = np.asarray(array, dtype, order="C")
        if not array.flags.aligned:
            array = array.copy()
    except MemoryError:
        raise OutOfMemory(f"cannot allocate a dense copy of {_describe(array)}") from None
    return array if array.dtype is dtype else array.view(dtype)


def _require_writable(value: Any, form: PlainTensor) -> None:
    if not (isinstance(value, np.ndarray) and value.dtype == form.dtype and value.flags.writeable):
        found = "a read-only array" if isinstance(value, np.ndarray) and not value.flags.writeable else _describe(value)
        raise BadType(f"the function writes it, so it must be a writable array of {form.dtype}; found {found}")


def widens(source: DType, target: DType) -> bool:
    if source is target:
        return True
    return number_kind(source) == number_kind(target) and np.can_cast(source, target, "safe")


def _converts(array: Array, dtype: DType) -> bool:
    """For integers that are unsigned or under 32 bits, any others will do whose values fit."""
    may_narrow = is_integer(array.dtype) and is_integer(dtype) and dtype not in (I32, I64)
    return widens(array.dtype, dtype) or (may_narrow and _holds(dtype, array))


def _holds(dtype: DType, numbers: Array) -> bool:
    """Whether Python's numbers, which have no precision of their own, are in this element type's range."""
    kind = number_kind(numbers.dtype)
    if numbers.dtype is dtype or numbers.size == 0 or kind == "b":
        return True
    if (is_floating(dtype) and kind in "if") or (is_complex(dtype) and kind in "ifc"):
        with np.errstate(over="ignore"):
            return bool((np.isinf(numbers.astype(dtype)) == np.isinf(numbers)).all())
    return is_integer(dtype) and kind == "i" and bool((numbers.astype(dtype) == numbers).all())


def _describe(value: Any) -> str:
    if isinstance(value, np.ndarray | np.generic) and not isinstance(value, np.ma.MaskedArray):
        return f"an array of {value.dtype.name} with shape {value.shape}"
    if isinstance(value, tuple):
        return f"a tuple of {len(value)}"
    if isinstance(value, float | complex) or (isinstance(value, int) and value.bit_length() < 256):
        return f"the {type(value).__name__} {value}"
    return f"a value of type {type(value).__name__}"


def _count(things: Sequence[object], noun: str) -> str:
    return f"{len(things)} {noun}{'s' * (len(things) != 1)}"
