"""Measures the contenders of a case: each in a process of its own, checked against the others, then timed in turns."""

from __future__ import annotations

import ctypes
import gc
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

OURS = "pullback"
BUSY = "pullback-busy"
"""This contender is timed beside a process that keeps one core busy."""
EARLIER = "@earlier"
"""A contender with this suffix is its namesake, run by another revision of pullback."""
M_TRIM_THRESHOLD, M_TOP_PAD, M_MMAP_MAX = -1, -2, -4


@dataclass(frozen=True)
class Trial:
    """`run` does the work once and waits for it. `outcome` turns what its first call gave into arrays to compare."""

    run: Callable[[], Any]
    outcome: Callable[[Any], Sequence[Any]] = lambda result: result if isinstance(result, list | tuple) else [result]


@dataclass(frozen=True)
class Case:
    """Contenders are loaded in order, and share a compilation cache that starts empty."""

    contenders: Mapping[str, Callable[[], Trial]]
    tolerance: float | Sequence[float] = 1e-4
    """On the relative error in the 2-norm, for all arrays of the outcome or for each."""
    counts_whole_process: bool = False
    """Whether the peak memory includes the libraries, the data, and what importing and compiling took."""


@dataclass(frozen=True)
class Measurement:
    contender: str
    seconds: float
    first_call_seconds: float
    peak_bytes: int | None


def is_ours(contender: str) -> bool:
    return contender.startswith(OURS)


def _resident_bytes(field: str) -> int:
    line = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith(field))
    return int(line.split()[1]) * 1024


def _settle() -> int:
    """Returns freed memory to the system, so that what stays resident is in use."""
    gc.collect()
    getattr(ctypes.CDLL(None), "malloc_trim", int)(0)
    return _resident_bytes("VmRSS")


def _warm_up() -> None:
    """Frameworks load their machinery lazily. A trivial gradient keeps that out of the first call and the memory."""
    for name in {"pullback", "jax"} & sys.modules.keys():
        library = sys.modules[name]
        unseen = os.getpid()  # a program found in the cache would leave the compiler cold
        library.jit(library.grad(lambda x, scale=unseen: scale * (x * x).sum()))(np.ones(3, np.float32))
    if torch := sys.modules.get("torch"):
        x = torch.ones(3, requires_grad=True)
        torch.autograd.grad((x * x).sum(), x)


class Worker:
    """The side of a contender's own process."""

    trial: Trial

    @classmethod
    def load(cls, prepare: Callable[[], Trial], whole_process: bool) -> tuple[list[np.ndarray], float, int | None]:
        """The outcome, the time of the first call, and how far later calls raise memory above that before it."""
        cls.trial, on_linux = prepare(), sys.platform == "linux"
        _warm_up()
        before, start = on_linux and _settle(), time.perf_counter()
        result = cls.trial.run()
        first_call = time.perf_counter() - start
        peak = None
        outcome = [np.array(part, np.float64) for part in cls.trial.outcome(result)]
        if on_linux and whole_process:
            cls.trial.run()
            peak = _resident_bytes("VmHWM")
        elif on_linux:
            del result
            _settle()
            Path("/proc/self/clear_refs").write_text("5")  # forgets the peak that compiling reached
            cls.trial.run()
            peak = max(0, _resident_bytes("VmHWM") - before - sum(part.nbytes for part in outcome))
        return outcome, first_call, peak

    @classmethod
    def sample(cls, seconds: float) -> list[float]:
        """Times of one call. Short calls are timed in batches, which hides the cost of reading the clock."""
        run, batch, times, end = cls.trial.run, 1, [], time.perf_counter() + seconds
        while len(times) < 2 or time.perf_counter() < end:
            start = time.perf_counter()
            for _ in range(batch):
                run()
            if (elapsed := time.perf_counter() - start) < 1e-4:
                batch *= 4
            else:
                times.append(elapsed / batch)
        return times

    @staticmethod
    def import_from(folder: str) -> None:
        assert "pullback" not in sys.modules
        sys.path.insert(0, folder)

    @staticmethod
    def keep_heap() -> None:
        """Stops glibc from handing memory back between steps, which spares a peer its page faults."""
        if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
            for option, value in ((M_MMAP_MAX, 0), (M_TRIM_THRESHOLD, -1), (M_TOP_PAD, 2**26)):
                mallopt(option, value)


def limit_threads(threads: int) -> None:
    """Child processes inherit both the variables and the cores. JAX heeds only the cores."""
    for name in ("PULLBACK_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[name] = str(threads)
    if sys.platform == "linux":
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])


def machine_is_busy() -> bool:
    """Whether other processes use our cores. PyTorch then slows many times over, which voids a comparison."""
    if sys.platform != "linux":
        return False
    cores = {f"cpu{core}" for core in os.sched_getaffinity(0)}

    def idle_seconds() -> float:
        rows = map(str.split, Path("/proc/stat").read_text().splitlines())
        return sum(int(row[4]) for row in rows if row[0] in cores) / os.sysconf("SC_CLK_TCK")

    before, pause = idle_seconds(), 0.2
    time.sleep(pause)
    return idle_seconds() - before < (len(cores) - 0.5) * pause


@contextmanager
def _busy_process() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            yield
        finally:
            process.kill()


def _require_agreement(outcomes: Mapping[str, Sequence[np.ndarray]], tolerance: float | Sequence[float]) -> None:
    *others, (judge, expected) = outcomes.items()
    for contender, found in others:
        for a, b, limit in zip(found, expected, np.broadcast_to(tolerance, len(expected)), strict=True):
            error = np.linalg.norm(a - b) / np.linalg.norm(b) if a.shape == b.shape else np.inf
            if not error <= limit:
                raise RuntimeError(f"{contender} and {judge} disagree: the relative error is {error:.2g}")


@contextmanager
def checked_out(revision: str) -> Iterator[str]:
    """A folder from which `import pullback` gives that revision."""
    with tempfile.TemporaryDirectory() as folder:
        command = ["git", "archive", "--prefix=pullback/", revision]
        archive = subprocess.run(command, cwd=Path(__file__).parent.parent, stdout=subprocess.PIPE, check=True)
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        yield folder


def measure(case: Case, contenders: Sequence[str], rounds: int, seconds: float, earlier: str = "") -> list[Measurement]:
    """Lower quartiles of each contender's better half of the rounds. In the second half, peers keep their heaps."""
    with ExitStack() as stack:
        os.environ["PULLBACK_CACHE_DIR"] = stack.enter_context(tempfile.TemporaryDirectory())
        context = multiprocessing.get_context("spawn")
        processes = {name: stack.enter_context(ProcessPoolExecutor(1, context)) for name in contenders}
        loaded = {}
        for name, process in processes.items():
            if name.endswith(EARLIER):
                process.submit(Worker.import_from, earlier).result()
            prepare = case.contenders[name.removesuffix(EARLIER)]
            loaded[name] = process.submit(Worker.load, prepare, case.counts_whole_process).result()
        _require_agreement({name: outcome for name, (outcome, _, _) in loaded.items()}, case.tolerance)
        times: dict[str, dict[bool, list[float]]] = {name: {} for name in contenders}
        for turn in range(rounds):
            second_half = 2 * turn >= rounds
            for name, process in processes.items():
                if second_half and not is_ours(name):
                    process.submit(Worker.keep_heap).result()
                time.sleep(0.05)  # lets the last contender's threads stop spinning
                with _busy_process() if name.startswith(BUSY) else ExitStack():
                    times[name].setdefault(second_half, []).extend(process.submit(Worker.sample, seconds).result())
    best = {name: min(float(np.quantile(t, 0.25)) for t in halves.values()) for name, halves in times.items()}
    return [Measurement(name, best[name], *loaded[name][1:]) for name in contenders]
