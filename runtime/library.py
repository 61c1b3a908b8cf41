"""The native code that all programs share: the heap, the thread pool and the shim. It is loaded once."""

from __future__ import annotations

import ctypes
import functools
import os
from dataclasses import replace

from ..lowering.code import Unit
from ..lowering.code.target import Target
from ..lowering.native import allocator, pool
from . import cache, jit, shim
from .cache import Artifact

LINKED = "pullback_allocate", "pullback_free", "pullback_shadow_slot", "pullback_parallel"
"""What compiled programs call."""


class Runtime:
    def __init__(self, target: Target, on_openmp: bool = False) -> None:
        shim.check_layout()
        key = cache.key_of("runtime", target, on_openmp, shim.HEAD, shim.TUPLE_ITEMS)
        if (artifact := cache.get(key)) is None:
            unit = Unit(target)
            allocator.define(unit)
            pool.define(unit, on_openmp)
            shim.define(unit)
            cache.put(key, artifact := Artifact(jit.object_code(unit.module, target), {}))
        self.library = jit.Library(artifact.code)
        # Workers run this code until the process is gone, so it must outlive the interpreter's clean-up.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self.library))
        self.symbols = {name: self.library.symbol(name) for name in LINKED}

        word, python = ctypes.c_int64, ctypes.py_object
        self.call = self._function("call", word, python)
        self.call_interruptibly = self._function("call_interruptibly", word, python)
        self.finish = self._function("finish", None, word, word)
        self.allocate = self._function("allocate", word, word, word, word, word)
        self.free = self._function("free", None, word, word)
        self.clear_heap = self._function("clear_heap", None, word)
        os.register_at_fork(after_in_child=self._function("reset_pool", None))

    def _function(self, name: str, result: type | None, *arguments: type):
        return ctypes.CFUNCTYPE(result, *arguments)(self.library.symbol(f"pullback_{name}"))


@functools.cache
def _runtime(threads: int, on_openmp: bool) -> Runtime:
    return Runtime(replace(Target.host(), threads=threads), on_openmp)


def runtime_for(target: Target, prefers_openmp: bool = False) -> Runtime:
    """One that `prefers_openmp` runs on that library's threads, if the process has loaded it."""
    return _runtime(target.threads, prefers_openmp and hasattr(ctypes.CDLL(None), "GOMP_parallel"))
