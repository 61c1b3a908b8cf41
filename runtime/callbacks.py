"""The Python half of a callback. An exception cannot pass through native code, so it waits here until that returns."""

from __future__ import annotations

import ctypes
import itertools
import re
import threading
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..dialects.core.types import Array
from ..dialects.graph.callbacks import PREFIX, Callback

_SYMBOL = re.compile(re.escape(PREFIX).encode() + rb"[0-9a-f]{16}(?=\0)")
_Entrance = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.POINTER(ctypes.c_int64))


class _Waiting(threading.local):
    exception: BaseException | None = None


_waiting = _Waiting()


def entrances_of(object_code: bytes) -> dict[str, Any]:
    """A C function for each callback that the code names. Whoever runs the code must keep them."""
    return {symbol: _entrance(Callback.named(symbol)) for symbol in map(bytes.decode, _SYMBOL.findall(object_code))}


def raise_what_waits() -> None:
    exception, _waiting.exception = _waiting.exception, None
    if exception is not None:
        raise exception


def _entrance(callback: Callback) -> Any:
    def call(table: Any) -> int:
        try:
            if _waiting.exception is None:  # under `vmap`, the other lanes come before the check
                words = map(table.__getitem__, itertools.count())
                counts = next(words), next(words)
                callback.fill(*([_array(words) for _ in range(count)] for count in counts))
        except BaseException as exception:
            _waiting.exception = exception
        return _waiting.exception is not None

    return _Entrance(call)


def _array(words: Iterator[int]) -> Array:
    """On the program's own memory."""
    address, dtype, rank = next(words), np.dtype(chr(next(words))), next(words)
    shape, strides = (tuple(itertools.islice(words, rank)) for _ in range(2))
    if 0 in shape:
        return np.empty(shape, dtype)
    strides = tuple(n * dtype.itemsize for n in strides)
    interface = {"version": 3, "data": (address, False), "typestr": dtype.str, "shape": shape, "strides": strides}
    return np.asarray(SimpleNamespace(__array_interface__=interface))
