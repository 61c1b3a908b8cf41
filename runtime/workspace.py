"""The memory that one native call runs in: a stack, a context with its heap, and the slots.

Workspaces belong to the process, not to a function, so that all functions share one warm heap for each thread that
calls at the same time.
"""

from __future__ import annotations

import contextlib
import ctypes
import mmap
import os
import sys
import weakref

import numpy as np

from ..dialects.core.errors import KINDS, BadValue, Error, OutOfMemory
from ..dialects.core.types import I64
from ..dialects.tensor.extents import fill_in
from ..lowering.native.context import STACK_MARGIN, WORD, Word
from ..lowering.native.platform import usable_memory
from .library import Runtime
from .positions import Positions

STACK_SIZES = 1 << 30, 1 << 28, 1 << 26  # the smaller ones are for a limited address space; pages cost once touched
STACK_KEPT = 4 << 20
SLOT_WORDS = 1 << 21
_NO_RESERVE = 0x4000 if sys.platform == "linux" else 0


class Workspace:
    def __init__(self, runtime: Runtime) -> None:
        self._memory, self._stack_bytes = _map_stack()
        self.context = np.frombuffer(self._memory, I64, offset=self._stack_bytes)
        self.slots = self.context[Word.END :]
        self.address: int = self.context.ctypes.data
        self.context[Word.STACK_LIMIT] = self.address - self._stack_bytes + STACK_MARGIN
        self.context[Word.STACK_REACHED] = self.address
        self.context[Word.MEMORY_LIMIT] = _memory_limit()
        self._runtime = runtime
        # The array keeps the context mapped until its heap is gone. At exit, another thread may still be in a call.
        weakref.finalize(self, lambda context: runtime.clear_heap(context.ctypes.data), self.context).atexit = False

    def failure(self, positions: Positions) -> Error:
        """What native code has recorded."""
        address, parts = int(self.context[Word.FAILURE]), list[str]()
        for _ in range(3):
            text = ctypes.string_at(address)
            parts.append(text.decode())
            address += len(text) + 1
        kind, source, message = map(positions.restore, parts)
        return KINDS[kind](fill_in(message, self.context[Word.VALUES :][: message.count("{}")].tolist()), source)

    def shrink_stack(self) -> None:
        """Gives back the pages that a deep recursion touched."""
        if self.context[Word.STACK_REACHED] < self.address - STACK_KEPT:
            self._memory.madvise(mmap.MADV_DONTNEED, 0, self._stack_bytes - STACK_KEPT)
            self.context[Word.STACK_REACHED] = self.address

    def forget(self, caller: int) -> None:
        """Gives back the heap, if it is as large as it is for the sake of this caller."""
        if self.context[Word.NEEDED_BY] == caller:
            self._runtime.clear_heap(self.address)


idle: list[Workspace] = []
"""A call pops one and appends it afterwards. Both are atomic, so there is no lock to wait for or to lose in a fork."""


def acquire(runtime: Runtime) -> Workspace:
    try:
        return idle.pop()
    except IndexError:
        return Workspace(runtime)


def forget(caller: int) -> None:
    taken: list[Workspace] = []
    with contextlib.suppress(IndexError):
        while any(workspace.context[Word.NEEDED_BY] == caller for workspace in idle):
            taken.append(idle.pop())
            taken[-1].forget(caller)
    idle.extend(reversed(taken))


def _map_stack() -> tuple[mmap.mmap, int]:
    for size in STACK_SIZES:
        with contextlib.suppress(OSError):
            return mmap.mmap(-1, size + (Word.END + SLOT_WORDS) * WORD, mmap.MAP_PRIVATE | _NO_RESERVE), size
    raise OutOfMemory("cannot allocate a stack for compiled code")


def _memory_limit() -> int:
    """The system grants more memory than it has, and kills the process that uses it. An error is more useful."""
    if not (text := os.environ.get("PULLBACK_MEMORY_LIMIT")):
        return usable_memory() * 4 // 5
    if not text.isdecimal() or int(text) >= 2**63:
        raise BadValue(f"PULLBACK_MEMORY_LIMIT must be a number of bytes, not {text!r}")
    return int(text)
