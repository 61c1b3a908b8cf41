"""Memory for the arrays that compiled code writes."""

from __future__ import annotations

import ctypes
import math
import mmap
import sys

import numpy as np

from ..dialects.core.types import Array, DType

ALIGNMENT = 64
LARGE_BYTES = 16 << 10
GENERATIONS = 2  # in `x = step(x)`, one result is alive while the next is written


class Recycler:
    """Hands out aligned arrays for one result, reusing the memory of those that have died.

    Fresh memory costs a page fault for each 4 KiB, which can take longer than computing what goes in it. Whatever views
    an array's memory holds a reference to its owner, so the owner's reference count tells when nothing does.
    """

    def __init__(self) -> None:
        self._owners: list[tuple[Array, int]] = []

    def empty(self, shape: tuple[int, ...], dtype: DType) -> Array:
        size = math.prod(shape) * dtype.itemsize
        if size < LARGE_BYTES:
            return np.empty(shape, dtype)
        for owner, offset in self._owners:
            # A thread that gets here first makes the owner look taken to all others.
            if sys.getrefcount(owner) == _UNVIEWED and size <= owner.size - ALIGNMENT <= 2 * size:
                return np.ndarray(shape, dtype, owner, offset)
        owner = np.empty(size + ALIGNMENT, np.uint8)
        offset = -owner.ctypes.data % ALIGNMENT
        self._owners = [*self._owners, (owner, offset)][-GENERATIONS:]
        return np.ndarray(shape, dtype, owner, offset)


def _count_of_unviewed_owner() -> int:
    for owner, _ in [(np.empty(1), 0)].copy():
        return sys.getrefcount(owner)
    raise AssertionError


_UNVIEWED = _count_of_unviewed_owner()


def guarded(array: Array) -> Array:
    """A copy that ends at an inaccessible page, so that any access beyond it kills the process."""
    accessible = -(-array.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, accessible + mmap.PAGESIZE, mmap.MAP_PRIVATE), np.uint8)
    ctypes.CDLL(None).mprotect(ctypes.c_void_p(memory.ctypes.data + accessible), ctypes.c_size_t(mmap.PAGESIZE), 0)
    copy = np.ndarray(array.shape, array.dtype, memory, accessible - array.nbytes)
    copy[...] = array
    return copy
