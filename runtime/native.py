"""A compiled function: the Python half of a call."""

from __future__ import annotations

import _signal  # pyright: ignore[reportMissingImports] - `signal.getsignal` costs a microsecond more
import mmap
import os
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..dialects.core.errors import Error, OutOfMemory
from ..dialects.core.types import ELEMENT_TYPES, Array
from ..lowering.native.context import WORD, Word
from ..lowering.native.heap import static_bytes
from . import workspace
from .arrays import LARGE_BYTES, Recycler, guarded
from .callbacks import raise_what_waits
from .executable import EntrySlot, Executable
from .function import ProgramFunction
from .objects import Heap, read_tensor
from .positions import Positions
from .shim import CallTable, Outcome
from .signature import PlainSignature, PlainSum, PlainTensor, flatten, nest
from .workspace import Workspace, idle

_DONE, _MISMATCH = Outcome.DONE, Outcome.MISMATCH  # looking up a member is slow


class Statistics(NamedTuple):
    """What one call did on the heap. Bytes count whole blocks, with their headers."""

    live_blocks: int
    allocations: int
    allocated_bytes: int
    peak_bytes: int
    mapped_bytes: int


class NativeFunction(ProgramFunction):
    def __init__(
        self,
        executable: Executable,
        positions: Positions,
        signature: PlainSignature | None = None,
        owns_memory: bool = True,
    ) -> None:
        """If it `owns_memory`, dropping the function gives back the heap that its calls have needed."""
        super().__init__(signature or executable.signature)
        self._positions = positions
        self.executable, self._runtime, self._table = executable, executable.runtime, executable.table.copy()
        self._table_address: int = self._table.ctypes.data
        self._guarded = os.environ.get("PULLBACK_GUARD_PAGES", "") not in ("", "0")
        self._arity = len(executable.arguments)
        self._direct = not (
            executable.object_arguments or executable.object_results or executable.recursive or self._guarded
        )
        self._flat = not any(isinstance(form, tuple) for form in (*self.signature.inputs, *self.signature.outputs))
        self._table[CallTable.FINISH] = self._direct
        self._recyclers = {slot.leaf: Recycler() for slot in executable.object_results}

        # Small results are made in one sweep, with stand-ins for those that need more care.
        self._shapes: list[Any] = []
        self._dtypes = [slot.form.dtype for slot in executable.array_results]
        self._large: list[tuple[int, Callable[..., Array], Any]] = []
        self._aliased: list[tuple[int, int]] = []
        for i, slot in enumerate(executable.array_results):
            shape, large = slot.form.shape, (static_bytes(slot.form.type) or 0) >= LARGE_BYTES
            if aliased := slot.leaf in executable.aliases:
                self._aliased.append((i, executable.aliases[slot.leaf]))
            elif large:
                self._large.append((i, self._recycler(static_bytes(slot.form.type) or 0).empty, shape))
            self._shapes.append(0 if aliased or large else shape[0] if len(shape) == 1 else shape)
        if owns_memory:
            weakref.finalize(self, workspace.forget, self._table_address).atexit = False

    @property
    def statistics(self) -> Statistics:
        """Those of the last call."""
        return Statistics(*self._table[CallTable.STATISTICS : CallTable.ROWS].tolist())

    def __call__(self, *arguments: Any) -> Any:
        if self._flat and (results := self.try_call(arguments)) is not None:
            return results[0] if len(results) == 1 else tuple(results)
        return super().__call__(*arguments)

    def run(self, arguments: Sequence[Any]) -> tuple[Any, ...]:
        values = flatten(arguments)
        if (results := self._call(values)) is None:
            # Only a donated array can still be refused: it is read-only, or shares memory with another argument.
            for leaf in self.executable.donated:
                values[leaf] = values[leaf].copy()
            results = self._call(values)
            assert results is not None
        return nest(iter(results), self.signature.outputs)

    def try_call(self, arrays: Sequence[Any]) -> list[Array] | None:
        if len(arrays) != self._arity:
            return None
        if not self._direct:
            return None if self.executable.object_arguments else self._call_with_objects(arrays)
        results = self._new_results(arrays)
        space = workspace.acquire(self._runtime)
        outcome = self._entrance()((self._table, space.context, *arrays, *results))
        if outcome in (_DONE, _MISMATCH):  # the shim has left the workspace ready
            idle.append(space)
            return results if outcome == _DONE else None
        try:
            return self._refuse(outcome, space)
        finally:
            self._retire(space)

    def _call(self, values: Sequence[Any]) -> list[Any] | None:
        return self.try_call(values) if self._direct else self._call_with_objects(values)

    def _call_with_objects(self, values: Sequence[Any]) -> list[Any] | None:
        """The general call, in which Python reads and writes the heap."""
        executable = self.executable
        if self._guarded:
            values = self._guard_arguments(values)
        arrays = self._new_results(values)
        if self._guarded:
            aliased = dict(self._aliased)
            arrays = [array if i in aliased else guarded(array) for i, array in enumerate(arrays)]
        space = self._acquire()
        space.context[Word.GUARD_PAGES] = mmap.PAGESIZE if self._guarded else 0
        heap = Heap(self._runtime, space.address, executable.variants)
        try:
            objects = [self._write(heap, values[slot.leaf], slot.form) for slot in executable.object_arguments]
            for slot, object in zip(executable.object_arguments, objects):
                space.slots[slot.position] = object
            packed = (self._table, space.context, *[values[slot.leaf] for slot in executable.array_arguments], *arrays)
            if (outcome := self._entrance()(packed)) != Outcome.DONE:
                return self._refuse(outcome, space)
            results: dict[int, Any] = {slot.leaf: array for slot, array in zip(executable.array_results, arrays)}
            for slot in executable.object_results:
                objects.append(int(space.slots[slot.position]))
                results[slot.leaf] = self._read(heap, space, slot)
            for object in objects:
                heap.release(object)
            return [results[slot.leaf] for slot in executable.results]
        except Error as error:
            raise error.at(self.signature.location) from None
        finally:
            self._retire(space)

    def _new_results(self, values: Sequence[Any]) -> list[Array]:
        results = list(map(np.empty, self._shapes, self._dtypes))
        for i, leaf in self._aliased:
            results[i] = values[leaf]
        for i, empty, shape in self._large:
            try:
                results[i] = empty(shape, self._dtypes[i])
            except (MemoryError, ValueError):
                raise OutOfMemory(f"cannot allocate a result of shape {shape}").at(self.signature.location) from None
        return results

    def _entrance(self) -> Callable[[tuple[Any, ...]], int]:
        """Ctrl-C stops a call only where it would raise `KeyboardInterrupt`: a program's own handler is left alone."""
        if (
            self.executable.endless
            and _signal.getsignal(_signal.SIGINT) is _signal.default_int_handler
            and threading.get_ident() == threading.main_thread().ident
        ):
            return self._runtime.call_interruptibly
        return self._runtime.call

    def _refuse(self, outcome: int, space: Workspace) -> None:
        raise_what_waits()
        if outcome == Outcome.INTERRUPTED:
            raise KeyboardInterrupt
        if outcome == Outcome.FAILED:
            raise space.failure(self._positions)

    def _recycler(self, size: int) -> Recycler:
        return Recycler()

    def _acquire(self) -> Workspace:
        return workspace.acquire(self._runtime)

    def _retire(self, space: Workspace) -> None:
        self._runtime.finish(self._table_address, space.address)
        space.context[Word.GUARD_PAGES] = 0
        space.shrink_stack()
        idle.append(space)

    def _write(self, heap: Heap, value: Any, form: PlainSum) -> int:
        return heap.write(value, form)

    def _read(self, heap: Heap, space: Workspace, slot: EntrySlot[PlainTensor | PlainSum]) -> Any:
        object = int(space.slots[slot.position])
        if isinstance(slot.form, PlainSum):
            return heap.read(object, slot.form)
        extents = space.address + (Word.END + slot.position + 1) * WORD
        return read_tensor(object, extents, slot.form, self._recyclers[slot.leaf].empty)

    def _guard_arguments(self, values: Sequence[Any]) -> list[Any]:
        """An argument that is written stays as it is, and so does anything that the shim will refuse."""
        written = self.executable.written
        return [
            guarded(value)
            if type(value) is np.ndarray
            and value.flags.c_contiguous
            and value.dtype in ELEMENT_TYPES
            and i not in written
            else value
            for i, value in enumerate(values)
        ]
