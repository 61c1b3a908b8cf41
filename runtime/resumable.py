"""Runs a function that suspends itself as two native calls. What the first saves for the second stays on the heap."""

from __future__ import annotations

import functools
import weakref
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from xdsl.context import Context
from xdsl.dialects.builtin import DictionaryAttr, ModuleOp

from ..dialects.core.errors import BadType
from ..dialects.core.types import Array
from ..dialects.tensor.kernel import KernelOp
from ..lowering.code.target import Target
from ..lowering.native.context import Word
from ..lowering.stages import Options, lower
from ..passes.autodiff.suspension import cut_at_suspension, save_padded_only
from ..passes.optimize.fuse import Fuse
from ..passes.optimize.layouts import AssignLayouts
from ..passes.rewriting.call_graph import functions_of
from .arrays import Recycler
from .compiler import Compiler, room_to_compile
from .executable import EntrySlot
from .library import Runtime
from .native import NativeFunction
from .objects import Heap
from .signature import PlainSum, PlainTensor
from .workspace import Workspace

MOST_GRADIENTS_OF_A_SIZE = 256


@dataclass(frozen=True)
class Setup:
    """How to compile and run."""

    options: Options
    target: Target
    prefers_openmp: bool


class _LastingWorkspace(Workspace):
    """Objects outlive calls here, so its heap is tidied only while it holds none."""

    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        self.dropped: deque[int] = deque()
        """Records that Python no longer holds. A call may be running here when one dies, so the next one frees it."""


class _SharedMemory:
    """That of all living functions. It goes back when the last of them dies."""

    _living: weakref.WeakValueDictionary[None, _SharedMemory] = weakref.WeakValueDictionary()

    def __init__(self) -> None:
        self.idle: list[_LastingWorkspace] = []
        self.gradients: dict[int, Recycler] = {}
        """By size."""

    @classmethod
    def current(cls) -> _SharedMemory:
        return cls._living.setdefault(None, cls())


@dataclass(eq=False, slots=True)
class Record:
    """What a suspended call has saved."""

    space: _LastingWorkspace
    address: int

    def __del__(self) -> None:
        self.space.dropped.append(self.address)


class RecordingFunction(NativeFunction):
    """It gives and takes a `Record` where others copy a value of a data type."""

    def __init__(self, module: ModuleOp, name: str, setup: Setup) -> None:
        entry = {name: functions_of(module)[name]}
        compiler = Compiler(
            module, entry, setup.options, lazy=False, target=setup.target, prefers_openmp=setup.prefers_openmp
        )
        self._memory = _SharedMemory.current()
        super().__init__(compiler.load(name), compiler.positions)

    def _acquire(self) -> Workspace:
        try:
            space = self._memory.idle.pop()
        except IndexError:
            return _LastingWorkspace(self._runtime)
        if space.dropped:
            heap = Heap(self._runtime, space.address, {})
            while space.dropped:
                heap.release(space.dropped.pop())
            self._tidy(space)
        return space

    def _retire(self, space: Workspace) -> None:
        """A failure leaves objects that only clearing the heap frees. That happens once no record holds it."""
        assert isinstance(space, _LastingWorkspace)
        if not space.context[Word.FAILURE]:
            self._tidy(space)
            self._memory.idle.append(space)

    def _tidy(self, space: Workspace) -> None:
        if not space.context[Word.LIVE_BLOCKS]:
            self._runtime.finish(self._table_address, space.address)

    def _write(self, heap: Heap, value: Record, form: PlainSum) -> int:
        return heap.retain(value.address)

    def _read(self, heap: Heap, space: Workspace, slot: EntrySlot[PlainTensor | PlainSum]) -> Any:
        if isinstance(slot.form, PlainTensor):
            return super()._read(heap, space, slot)
        assert isinstance(space, _LastingWorkspace)
        return Record(space, heap.retain(int(space.slots[slot.position])))

    def results(self, arguments: Sequence[Array | Record]) -> list[Any]:
        """It takes dense, aligned arrays of exactly the types that it was compiled for."""
        if (results := self._call(arguments)) is None:
            found = ", ".join(f"{x.dtype}{[*x.shape]}" for x in arguments if not isinstance(x, Record))
            raise BadType(f"{self.signature} cannot take {found}").at(self.signature.location)
        return results


class _Backward(RecordingFunction):
    """A model gets one for each kind of batch. They take turns with one set of gradients, not a set for each."""

    def _recycler(self, size: int) -> Recycler:
        return self._memory.gradients.setdefault(size, Recycler(MOST_GRADIENTS_OF_A_SIZE))


class Resumable:
    """A function with an `autodiff.suspend`. Its module is used up. Each half is compiled when it is first called."""

    def __init__(self, module: ModuleOp, name: str, setup: Setup) -> None:
        with room_to_compile(module.location):
            lower(module, [name], setup.target, setup.options, until=AssignLayouts.name)
            save_padded_only(functions_of(module)[name])
            Fuse(column_sums=True).apply(Context(), module)
            cut = cut_at_suspension(module, name)
        for kernel in (op for half in (cut.first, cut.second) for op in half.walk() if isinstance(op, KernelOp)):
            kernel.attributes["schedule"] = DictionaryAttr({})  # which says that the stages up to here have run
        self.reads = cut.reads
        """The arguments that the second half reads."""
        self._modules, self._name, self._setup = [cut.first, cut.second], name, setup

    @functools.cached_property
    def _first(self) -> RecordingFunction:
        function = RecordingFunction(self._modules[0], self._name, self._setup)
        del self._modules[0]
        return function

    @functools.cached_property
    def _second(self) -> RecordingFunction:
        function = _Backward(self._modules[0], self._name, self._setup)
        del self._modules[0]
        return function

    def start(self, arguments: Sequence[Array]) -> tuple[list[Array], Record]:
        """What the function hands out, and the record from which it can be resumed any number of times."""
        *results, record = self._first.results(arguments)
        return results, record

    def resume(self, record: Record, arguments: Sequence[Array], received: Sequence[Array]) -> list[Array]:
        return self._second.results([record, *(arguments[i] for i in self.reads), *received])
