"""Object code, and loading it into this process."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from functools import cache
from itertools import count

import llvmlite.binding as llvm
from xdsl.dialects.builtin import ModuleOp

from ..dialects.errors import BadValue
from ..lowering.emit import PREFIX, emit
from ..lowering.target import Target

_lock = threading.RLock()
_serial_numbers = count()


def object_code(module: ModuleOp, target: Target) -> bytes:
    with emit(module, target) as compiled:
        return target.machine().emit_object(compiled)


@cache
def _linker() -> llvm.LLJIT:
    """JITLink keeps a library's sections together, as position-independent code of the small model needs."""
    return llvm.create_lljit_compiler(Target.host().machine(), use_jit_link=True, suppress_errors=True)


class Library:
    """Loaded object code. It is unloaded when this object is dropped, so whoever holds an address must hold it too.

    What the code does not define comes from `symbols`, or else from the process.
    """

    def __init__(self, object_code: bytes, symbols: Mapping[str, int] | None = None) -> None:
        builder = llvm.JITLibraryBuilder().add_object_img(object_code).add_current_process()
        for name, address in (symbols or {}).items():
            builder.import_symbol(name, address)
        self._found: dict[str, llvm.ResourceTracker] = {}
        with _lock:
            try:
                self._tracker = builder.link(_linker(), f"library{next(_serial_numbers)}")
            except RuntimeError as error:
                raise BadValue(f"cannot load object code: {error}") from None

    def address(self, name: str) -> int:
        """Where the public function of this name starts."""
        return self.symbol(PREFIX + name)

    def symbol(self, symbol: str) -> int:
        """Where the function that the linker knows by this name starts."""
        with _lock:
            if symbol not in self._found:
                try:
                    self._found[symbol] = _linker().lookup(self._tracker.name, symbol)
                except RuntimeError as error:
                    raise BadValue(f"cannot link @{symbol.removeprefix(PREFIX)}: {error}") from None
            return self._found[symbol][symbol]
