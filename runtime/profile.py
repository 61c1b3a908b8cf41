"""Where a function's time goes, kernel by kernel."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from ..lowering.kernels.profiling import BYTES, CALLS, FLOPS, NANOSECONDS, WORDS_PER_KERNEL
from ..lowering.native.context import Word
from ..lowering.stages import Options
from ..passes.rewriting.call_graph import functions_of
from .compiler import Compiler
from .frozen import PreparedFunction
from .native import NativeFunction

SECONDS_OF_SAMPLING = 0.5
FEWEST_SAMPLES, MOST_SAMPLES = 3, 200


class KernelTiming(NamedTuple):
    """One kernel's share of a call. `flops` counts only products of static shape; `bytes` are read and written."""

    name: str
    source: str
    seconds: float
    calls: int
    flops: int
    bytes: int


@dataclass(frozen=True)
class Profile:
    """The kernels in program order, each with the least time that it took in any sample. Prints as a table."""

    kernels: tuple[KernelTiming, ...]
    seconds: float

    def __str__(self) -> str:
        lines = [f"{'ms':>9} {'share':>6} {'calls':>6} {'rate':>14}  kernel, source"]
        for kernel in sorted(self.kernels, key=lambda kernel: -kernel.seconds):
            amount, unit = (kernel.flops, "GFLOP/s") if kernel.flops else (kernel.bytes, "GB/s   ")
            rate = f"{amount / max(kernel.seconds, 1e-9) / 1e9:6.1f} {unit}"
            numbers = f"{kernel.seconds * 1e3:9.3f} {kernel.seconds / self.seconds:6.1%} {kernel.calls:6}"
            lines.append(f"{numbers} {rate}  {kernel.name}, {kernel.source}")
        return "\n".join([*lines, f"{self.seconds * 1e3:9.3f} for the whole call"])


class _Counting(NativeFunction):
    counts: np.ndarray[Any, Any]

    def _entrance(self) -> Callable[[tuple[Any, ...]], int]:
        enter = super()._entrance()

        def counted(packed: tuple[Any, ...]) -> int:
            packed[1][Word.PROFILE] = self.counts.ctypes.data
            return enter(packed)

        return counted


def profile(module: ModuleOp, name: str, arguments: Sequence[Any], options: Mapping[str, Any] = {}) -> Profile:
    """Compiles the function with a clock around each kernel, and calls it for about half a second."""
    with_clocks = replace(Options.given(options), profile=True)
    compiler = Compiler(module, {name: functions_of(module)[name]}, with_clocks, lazy=False)
    function = _Counting(compiler.load(name), compiler.positions)
    titles = function.executable.attributes["low.profile"]
    if isinstance(whole := compiler.prepared(function), PreparedFunction):
        arguments = [*arguments, *whole.prepared(whole.signature.convert(arguments))]
    written = function.executable.written
    arguments = [x.copy() if isinstance(x, np.ndarray) and i in written else x for i, x in enumerate(arguments)]
    samples, seconds = [], list[float]()
    while len(seconds) < FEWEST_SAMPLES or (sum(seconds[1:]) < SECONDS_OF_SAMPLING and len(seconds) < MOST_SAMPLES):
        function.counts = np.zeros((len(titles), WORDS_PER_KERNEL), np.int64)
        start = time.perf_counter()
        function(*arguments)
        seconds.append(time.perf_counter() - start)
        samples.append(function.counts)
    kernels = [
        KernelTiming(
            title, compiler.positions.restore(source), row[NANOSECONDS] / 1e9, row[CALLS], row[FLOPS], row[BYTES]
        )
        for (title, source), row in zip(titles, np.min(samples, axis=0).tolist())
    ]
    return Profile(tuple(kernel for kernel in kernels if kernel.calls), min(seconds))
