"""Memory for the arrays that compiled code writes."""

from __future__ import annotations

import ctypes
import math
import mmap
import weakref
from collections import deque
from dataclasses import dataclass

import numpy as np

from ..dialects.core.types import Array, DType

ALIGNMENT = 64
LARGE_BYTES = 16 << 10
GENERATIONS = 2  # in `x = step(x)`, one result is alive while the next is written


@dataclass(eq=False, slots=True)
class _Loan:
    memory: memoryview
    array: weakref.ref[Array]


class Recycler:
    """Hands out aligned arrays for one result, reusing the memory of those that have died.

    Fresh memory costs a page fault for each 4 KiB, which can take longer than computing what goes in it.
    """

    def __init__(self, generations: int = GENERATIONS) -> None:
        self._loans: deque[_Loan] = deque(maxlen=generations)

    def empty(self, shape: tuple[int, ...], dtype: DType) -> Array:
        count = math.prod(shape)
        if count * dtype.itemsize < LARGE_BYTES:
            return np.empty(shape, dtype)
        memory = self._memory(count * dtype.itemsize)
        flat = np.frombuffer(memory, dtype, count)  # every view of the result has it as its base, and keeps it alive
        self._loans.append(_Loan(memory, weakref.ref(flat)))
        return flat.reshape(shape)

    def _memory(self, size: int) -> memoryview:
        for loan in tuple(self._loans):
            if loan.array() is None and size <= loan.memory.nbytes <= 2 * size:
                try:
                    self._loans.remove(loan)
                except ValueError:  # another thread has taken it
                    continue
                return loan.memory
        return _aligned_memory(size)


def _aligned_memory(size: int) -> memoryview:
    owner = np.empty(size + ALIGNMENT, np.uint8)
    return owner[-owner.ctypes.data % ALIGNMENT :][:size].data


def aligned_empty(shape: tuple[int, ...], dtype: DType) -> Array:
    return np.frombuffer(_aligned_memory(math.prod(shape) * dtype.itemsize), dtype).reshape(shape)


def guarded(array: Array) -> Array:
    """A copy that ends at an inaccessible page, so that any access beyond it kills the process."""
    accessible = -(-array.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, accessible + mmap.PAGESIZE, mmap.MAP_PRIVATE), np.uint8)
    ctypes.CDLL(None).mprotect(ctypes.c_void_p(memory.ctypes.data + accessible), ctypes.c_size_t(mmap.PAGESIZE), 0)
    copy = np.ndarray(array.shape, array.dtype, memory, accessible - array.nbytes)
    copy[...] = array
    return copy
