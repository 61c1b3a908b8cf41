"""Object code, and loading it into this process."""

from __future__ import annotations

import ctypes
import weakref
from collections.abc import Mapping

import llvmlite.binding as llvm
from xdsl.dialects.builtin import ModuleOp

from ..dialects.core.errors import BadValue
from ..lowering.code.target import Target
from ..lowering.emit import PREFIX, emit
from .borrowed import borrowed_by
from .callbacks import entrances_of


def object_code(module: ModuleOp, target: Target) -> bytes:
    with emit(module, target) as compiled:
        return target.machine().emit_object(compiled)


class Library:
    """Loaded object code. It is unloaded when this object is dropped, so whoever holds an address must hold it too.

    What the code does not define comes from `symbols`, from SciPy, from callbacks, or else from the process.
    """

    def __init__(self, object_code: bytes, symbols: Mapping[str, int] | None = None) -> None:
        builder = llvm.JITLibraryBuilder().add_object_img(object_code).add_current_process()
        self._callbacks = entrances_of(object_code)
        entrances = {name: ctypes.cast(f, ctypes.c_void_p).value or 0 for name, f in self._callbacks.items()}
        for name, address in {**borrowed_by(object_code), **entrances, **(symbols or {})}.items():
            builder.import_symbol(name, address)
        # A shared linker would keep some kilobytes for ever for each library that it has seen.
        # JITLink keeps a library's sections together, as position-independent code of the small model needs.
        self._linker = llvm.create_lljit_compiler(Target.host().machine(), use_jit_link=True, suppress_errors=True)
        self._resources: list[llvm.LLJIT | llvm.ResourceTracker] = [self._linker]
        weakref.finalize(self, _close, self._resources).atexit = False
        try:
            self._resources.append(builder.link(self._linker, "library"))
        except RuntimeError as error:
            raise BadValue(f"cannot load object code: {error}") from None

    def address(self, name: str) -> int:
        """Where the public function of this name starts."""
        return self.symbol(PREFIX + name)

    def symbol(self, symbol: str) -> int:
        """Where the function that the linker knows by this name starts."""
        try:
            self._resources.append(found := self._linker.lookup("library", symbol))
        except RuntimeError as error:
            raise BadValue(f"cannot link @{symbol.removeprefix(PREFIX)}: {error}") from None
        return found[symbol]


def _close(resources: list[llvm.LLJIT | llvm.ResourceTracker]) -> None:
    """Trackers must go before their linker, an order that the garbage collector would not keep."""
    while resources:
        resources.pop().close()
