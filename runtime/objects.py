"""Copies values of data types, and tensors of unknown size, to and from the native heap."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from ..dialects.core.errors import OutOfMemory
from ..dialects.core.types import Array, DType
from ..lowering.native.context import WORD
from ..lowering.native.heap import TAG_SHIFT, Header, RecordLayout, is_small
from .library import Runtime
from .process import collector_paused
from .shim import DATA
from .signature import PlainSum, PlainTensor, PlainType, flatten, nest
from .values import Data, Recursion, unwind

_word = ctypes.c_int64.from_address
_COUNT, _SHAPE = Header.COUNT * WORD, Header.SHAPE * WORD
_UNREAD_FAILURE = 1  # any address: the error is raised here, not read from the context


class VariantRecord:
    """The record of one constructor."""

    def __init__(self, name: str, tag: int, forms: tuple[PlainType, ...]) -> None:
        leaves: list[PlainTensor | PlainSum] = flatten(forms)
        record = RecordLayout([leaf.type for leaf in leaves])
        self.name, self.forms, self.size, self.shape = name, forms, record.size, tag << TAG_SHIFT | record.pointers
        self.flat = tuple(leaves) == forms
        self.leaves = [(leaf, it.offset, it.extents, is_small(leaf.type)) for leaf, it in zip(leaves, record.fields)]


VariantRecords = dict[tuple[PlainSum, str | int], VariantRecord]
"""By data type and then by name or by tag."""


def lay_out(sums: Iterable[PlainSum]) -> VariantRecords:
    variants: VariantRecords = {}
    for sum in sums:
        for tag, (name, forms) in enumerate(sum.constructors.items()):
            variants[sum, name] = variants[sum, tag] = VariantRecord(name, tag, forms)
    return variants


class Heap:
    """Python's access to a context's heap, for the length of one call. Parts that values share stay shared."""

    def __init__(self, runtime: Runtime, context: int, variants: VariantRecords) -> None:
        self._runtime, self._context, self._variants = runtime, context, variants
        self._objects: dict[int, int] = {}
        self._values: dict[int, Data] = {}

    def write(self, value: Data, sum: PlainSum) -> int:
        """An owned object for a value that the signature has converted."""
        with collector_paused():
            return unwind(self._write(value, sum))

    def read(self, object: int, sum: PlainSum) -> Data:
        with collector_paused():
            return unwind(self._read(object, sum))

    def retain(self, object: int) -> int:
        _word(object + _COUNT).value += 1
        return object

    def release(self, object: int) -> None:
        count = _word(object + _COUNT)
        count.value -= 1
        if count.value == 0:
            self._runtime.free(self._context, object)

    def _write(self, value: Data, sum: PlainSum) -> Recursion:
        if (object := self._objects.get(id(value))) is not None:
            return self.retain(object)
        variant = self._variants[sum, value.constructor]
        object = self._objects[id(value)] = self._allocate(variant.size, variant.shape)
        fields = value.fields if variant.flat else flatten(value.fields)
        for (form, offset, extents, small), field in zip(variant.leaves, fields):
            if isinstance(form, PlainSum):
                _word(object + offset).value = yield self._write(field, form)
            elif small:
                ctypes.memmove(object + offset, _elements(field), field.nbytes)
            else:
                _word(object + offset).value = elements = self._allocate(field.nbytes, 0)
                ctypes.memmove(elements, _elements(field), field.nbytes)
                for i, extent in enumerate(n for n, known in zip(field.shape, form.shape) if known is None):
                    _word(object + extents + i * WORD).value = extent
        return object

    def _read(self, object: int, sum: PlainSum) -> Recursion:
        if object in self._values:
            return self._values[object]
        variant = self._variants[sum, _word(object + _SHAPE).value >> TAG_SHIFT]
        fields: list[Any] = []
        for form, offset, extents, small in variant.leaves:
            address = object + offset if small else _word(object + offset).value
            if isinstance(form, PlainSum):
                fields.append((yield self._read(address, form)))
            else:
                fields.append(read_tensor(address, object + extents, form))
        value = Data(variant.name, *(fields if variant.flat else nest(iter(fields), variant.forms)))
        return self._values.setdefault(object, value)

    def _allocate(self, size: int, shape: int) -> int:
        if not (object := self._runtime.allocate(self._context, size, shape, _UNREAD_FAILURE)):
            raise OutOfMemory(f"cannot allocate {size} bytes")
        return object


def read_tensor(
    elements: int, extents: int, form: PlainTensor, empty: Callable[[Any, DType], Array] = np.empty
) -> Array:
    """A copy of the tensor whose elements and whose `?` extents are at these addresses."""
    shape = form.shape
    if None in shape:
        unknown = iter((ctypes.c_int64 * len(shape)).from_address(extents))
        shape = tuple([next(unknown) if n is None else n for n in shape])
    try:
        array = empty(shape, form.dtype)
    except (MemoryError, ValueError):  # NumPy refuses huge extents even where another is 0
        raise OutOfMemory(f"cannot allocate a result of shape {shape}") from None
    ctypes.memmove(_elements(array), elements, array.nbytes)
    return array


def _elements(array: Array) -> int:
    """`array.ctypes.data`, in a tenth of the time."""
    return _word(id(array) + DATA * WORD).value
