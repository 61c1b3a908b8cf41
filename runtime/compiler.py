"""Finds an entry's code in memory or on disk, or else compiles it."""

from __future__ import annotations

import contextlib
import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from xdsl.dialects import func
from xdsl.dialects.builtin import ArrayAttr, IntAttr, IntegerAttr, ModuleOp, StringAttr
from xdsl.ir import Attribute

from ..dialects.core.errors import Error, TooDeep
from ..dialects.core.verify import verify
from ..lowering.code.target import Target
from ..lowering.memrefs.interface import has_variables
from ..lowering.native.platform import require_support
from ..lowering.stages import Options, lower
from ..passes.frozen.hoisting import Preparation
from ..passes.rewriting.call_graph import functions_of
from . import cache, jit
from .cache import Artifact
from .executable import Executable
from .fingerprint import Fingerprint
from .frozen import PreparedFunction
from .library import runtime_for
from .native import NativeFunction
from .positions import Positions, number_positions
from .process import collector_paused, fork_safe_lock, give_memory_back, recursion_limit
from .signature import PlainSignature

RECENT_EXECUTABLES = 128
RECURSION_LIMIT = 10_000
PATIENCE_SECONDS = 1.0
LARGE_OBJECT_BYTES = 64 << 10
"""Compiling so much code takes some megabytes, and far longer than it takes to give them back."""

_recent: OrderedDict[object, Executable] = OrderedDict()

# Compiling is Python's work, so threads lose little by taking turns; and a fork must not copy LLVM in mid-thought.
_turn = fork_safe_lock()


class Compiler:
    """Makes functions from one module, which it never changes."""

    def __init__(
        self,
        module: ModuleOp,
        functions: Mapping[str, func.FuncOp],
        options: Options,
        *,
        lazy: bool,
        target: Target | None = None,
        prefers_openmp: bool = False,
    ) -> None:
        """A `lazy` compiler is used after its caller has the module back, so it takes now all that it will need."""
        self._options, self._target, self._prefers_openmp = options, target or Target.host(), prefers_openmp
        require_support(self._target.architecture, "set PULLBACK_INTERPRET=1 to run programs on NumPy instead")
        fingerprint = Fingerprint(module)
        self._foreign, self.positions = fingerprint.foreign, Positions(module)
        self._keys = {name: cache.key_of(fingerprint.digest, name, self._target, self._options) for name in functions}
        self.module, self._functions = module, functions
        self._together = list(functions) if has_variables(module) else []
        """Functions that share writable globals, and so must share one library."""
        self._library: jit.Library | None = None
        self._found: dict[str, Artifact] = {}
        if lazy:
            self._detach()

    def function(self, name: str) -> NativeFunction | PreparedFunction:
        return self.prepared(NativeFunction(self.load(name), self.positions))

    def prepared(self, entry: NativeFunction) -> NativeFunction | PreparedFunction:
        """The entry as it was written, if work has been hoisted out of it."""
        return PreparedFunction(entry, self.positions) if entry.executable.preparation else entry

    def recent_function(self, name: str) -> NativeFunction | PreparedFunction:
        """For callers that come back with the same program, as a transformation outside `jit` does at each call."""
        key = self._keys[name], self._foreign
        recalled = _recent.pop(key, None)
        executable = _recent[key] = recalled or self.load(name)
        while len(_recent) > RECENT_EXECUTABLES:
            _recent.popitem(last=False)
        signature = executable.signature.written_at(self._functions[name].location)
        return self.prepared(NativeFunction(executable, self.positions, signature, owns_memory=recalled is None))

    def _detach(self) -> None:
        self._found = {name: artifact for name in self._functions if (artifact := self._cached(name))}
        with room_to_compile(self.module.location):
            if len(self._found) < len(self._functions):
                verify(self.module)
            self.module = self.module.clone()
        self._functions = {op.sym_name.data: op for op in self.module.ops if isinstance(op, func.FuncOp)}

    def _cached(self, name: str) -> Artifact | None:
        return None if self._foreign else cache.get(self._keys[name])

    def load(self, name: str) -> Executable:
        signature = PlainSignature(self.module, self._functions[name])
        artifact = self._found.get(name) or self._cached(name)
        with _turn:
            runtime = runtime_for(self._target, self._prefers_openmp)
            executable = Executable(signature, artifact or self._compile(signature), runtime, self._library)
            self._library = executable.library if self._together else None
            return executable

    def _compile(self, signature: PlainSignature) -> Artifact:
        name = signature.name
        try:
            with room_to_compile(signature.location), _progress(f"Compiling @{name}") as report:
                number_positions(module := self.module.clone())
                report("lowering")
                hoisted = lower(module, self._together or [name], self._target, self._options, hoists=True)
                report("generating code")
                artifact = _artifact(module, name, self._target, hoisted.get(name))
                del module, hoisted
                if len(artifact.code) > LARGE_OBJECT_BYTES:
                    give_memory_back(generation=1)  # nothing older was made while the collector paused
        except Error as error:
            error.source, error.message = map(self.positions.restore, (error.source, error.message))
            raise
        if not self._foreign:
            cache.put(self._keys[name], artifact)
        return artifact


def _artifact(module: ModuleOp, name: str, target: Target, preparation: Preparation | None) -> Artifact:
    """The object code of a lowered module, with what the lowering has noted on its entry."""

    def notes(name: str) -> dict[str, Any]:
        attributes = functions_of(module)[name].attributes
        return {key: as_json(value) for key, value in attributes.items() if key != "low.signature"}

    hoisted = {"preparation": (preparation, notes(preparation.name))} if preparation else {}
    return Artifact(jit.object_code(module, target), notes(name) | hoisted)


def as_json(attribute: Attribute) -> Any:
    if isinstance(attribute, ArrayAttr):
        return [as_json(item) for item in attribute.data]
    if isinstance(attribute, IntegerAttr):
        return attribute.value.data
    return attribute.data if isinstance(attribute, StringAttr | IntAttr) else None


@contextlib.contextmanager
def room_to_compile(location: Attribute) -> Iterator[None]:
    with _turn, collector_paused(), recursion_limit.at_least(RECURSION_LIMIT):
        try:
            yield
        except Error:
            raise
        except RecursionError:
            raise TooDeep("the program is nested too deeply to compile").at(location) from None


@contextlib.contextmanager
def _progress(title: str) -> Iterator[Callable[[str], None]]:
    """Shows a slow compilation's stage on a terminal."""
    stage, finished = [""], threading.Event()

    def show() -> None:
        if finished.wait(PATIENCE_SECONDS):
            return
        from rich.console import Console
        from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

        columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
        console = Console(stderr=True)
        with Progress(
            *columns, console=console, transient=True, auto_refresh=False, redirect_stdout=False, redirect_stderr=False
        ) as progress:
            task = progress.add_task(title, total=None)
            while not finished.wait(0.1):
                progress.update(task, description=f"{title}: {stage[-1]}", refresh=True)

    display = threading.Thread(target=show, daemon=True) if sys.stderr and sys.stderr.isatty() else None
    if display:
        display.start()
    try:
        yield stage.append
    finally:
        finished.set()
        if display:
            display.join()
