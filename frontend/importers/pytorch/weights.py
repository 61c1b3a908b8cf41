"""The values that a module's tensors had at the import."""

from __future__ import annotations

import weakref
import zlib
from typing import Any

import numpy as np

from ....dialects.core.errors import BadValue
from ....dialects.core.types import Array
from ....runtime.arrays import aligned_empty
from ....runtime.dlpack import view_of
from ....runtime.frozen import frozen
from ...tracing.trace import current


def copy_of(tensor: Any) -> Array:
    return _copy(view_of(tensor.cpu()))


def constant_of(tensor: Any) -> Array:
    return frozen(copy_of(tensor))


def _copy(array: Array) -> Array:
    copy = aligned_empty(array.shape, array.dtype)
    copy[...] = array
    return copy


def _checksum(array: Array) -> int:
    return zlib.crc32(array.reshape(-1).view(np.uint8).data)


class Weight:
    """Most weights are always passed, so one gets a copy of its own only when it is first left out.

    Until then it is the array that the user was given. If they have changed or donated that, the module may serve.
    """

    def __init__(self, name: str, parameter: Any) -> None:
        self.name, self.array, self._parameter = name, copy_of(parameter), weakref.ref(parameter)
        self._checksum, self._is_shared = _checksum(self.array), True

    def frozen(self) -> Array:
        if self._is_shared:
            with current().births.at(None):  # pyright: ignore[reportArgumentType] - it outlives the trace
                self.array, self._is_shared = frozen(self._original()), False
        return self.array

    def _original(self) -> Array:
        if _checksum(self.array) == self._checksum:
            return _copy(self.array)
        if (parameter := self._parameter()) is not None and _checksum(copy := copy_of(parameter)) == self._checksum:
            return copy
        raise BadValue(
            f"'{self.name}' is left out of params, but its first value is lost, since its array was changed in place "
            "or donated; pass the weight, or train a copy of it"
        )
