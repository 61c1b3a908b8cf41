"""Python's settings for the whole process, which several threads may need changed at the same time."""

from __future__ import annotations

import ctypes
import gc
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager


def fork_safe_lock() -> AbstractContextManager[bool]:
    """A reentrant lock that a fork waits for, so that the child has neither a held lock nor half-done work."""
    lock = threading.RLock()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)
    return lock


class _SharedSetting:
    """It has the highest value that anyone wants, and the program's own again when the last of them is done."""

    def __init__(self, read: Callable[[], int], write: Callable[[int], None]) -> None:
        self._read, self._write, self._lock = read, write, fork_safe_lock()
        self._own = self._written = read()
        self._wanted: list[int] = []

    @contextmanager
    def at_least(self, value: int) -> Iterator[None]:
        try:
            self._update(self._wanted.append, value)
            yield
        finally:
            self._update(self._wanted.remove, value)

    def _update(self, change: Callable[[int], None], value: int) -> None:
        with self._lock:
            change(value)
            if self._read() != self._written:  # the program has set it
                self._own = self._read()
            self._write(highest := max([self._own, *self._wanted]))
            self._written = highest


recursion_limit = _SharedSetting(sys.getrecursionlimit, sys.setrecursionlimit)
_paused = _SharedSetting(lambda: not gc.isenabled(), lambda paused: gc.disable() if paused else gc.enable())


def collector_paused() -> AbstractContextManager[None]:
    """For making a great many objects that all stay alive, which the collector would go through again and again."""
    return _paused.at_least(True)


def give_memory_back(generation: int = 2) -> None:
    """Frees the garbage of these generations. glibc keeps freed memory for itself unless it is asked to return it."""
    gc.collect(generation)
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
