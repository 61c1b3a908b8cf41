"""Data-parallel training on MPI: each rank computes gradients on its part of a batch, and all take the same step.

Every rank must make the same calls in the same order. Each call first checks that they do, and so does the end of a
process, which turns what would be a hang into an error.
"""

from __future__ import annotations

import atexit
import contextlib
import fcntl
import functools
import hashlib
import math
import os
import sys
import termios
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib import import_module
from numbers import Real
from types import TracebackType
from typing import TextIO

import numpy as np
from optree import PyTreeSpec

from ...dialects.core.elements import element_of, is_floating, number_kind
from ...dialects.core.errors import BadType, BadValue, Unsupported
from ...dialects.core.types import ELEMENT_TYPES, Array, DType
from ...lowering.code.target import Target
from ..tracing import tree as trees
from ..tracing.trace import is_tracing, located
from .optim import Tree

__all__ = ["average", "broadcast", "init", "rank", "shard", "size"]

BUCKET_BYTES = 4 << 20
DELIVERY_SECONDS = 2
_ENDED = ["has ended"]


class _Job:
    def __init__(self) -> None:
        try:
            self.mpi = import_module("mpi4py.MPI")
        except (ImportError, RuntimeError) as error:  # the latter if mpi4py finds no MPI library
            raise Unsupported("pb.distributed needs mpi4py and an MPI: `pip install 'pullback[mpi]'`") from error
        self.ranks = self.mpi.COMM_WORLD.Dup()  # our messages cannot meet the user's
        self._process, self._report = os.getpid(), sys.excepthook
        if self.ranks.size > 1:
            sys.excepthook = self._abort
            atexit.register(self._leave)
        self._share_cores()

    def _share_cores(self) -> None:
        host = self.ranks.Split_type(self.mpi.COMM_TYPE_SHARED)
        cores = set(os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(os.cpu_count() or 1))
        threads = _fair_share(cores, host.allgather(cores), Target.host().threads)
        host.Free()
        if not os.environ.get("PULLBACK_NUM_THREADS"):
            os.environ["PULLBACK_NUM_THREADS"] = str(threads)

    def _abort(self, cls: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        try:
            print(f"Rank {self.ranks.rank} of {self.ranks.size} failed, which ends the job:", file=sys.stderr)
            self._report(cls, error, traceback)
            _deliver(sys.stdout)
            _deliver(sys.stderr)
        finally:
            if self._is_connected():
                self.mpi.COMM_WORLD.Abort(1)

    def _leave(self) -> None:
        """Answers the calls of ranks that go on, which then fail instead of waiting."""
        while self._is_connected() and self._disagreement(_ENDED):
            pass

    def _is_connected(self) -> bool:
        return os.getpid() == self._process and not self.mpi.Is_finalized()

    def agree(self, call: list[str]) -> None:
        """`call` says what this rank is doing, and then with what."""
        if problem := self._disagreement(call):
            raise BadValue(f"the ranks must make the same calls, but {problem}")

    def _disagreement(self, call: list[str]) -> str:
        digest = int.from_bytes(hashlib.blake2b(repr(call).encode(), digest_size=7).digest())
        extremes = np.array([digest, -digest], np.int64)
        self.ranks.Allreduce(self.mpi.IN_PLACE, extremes, self.mpi.MAX)
        if extremes[0] == -extremes[1]:
            return ""
        calls = [[*call, "has no more arrays"] for call in self.ranks.allgather(call)]
        rank = next(rank for rank, other in enumerate(calls) if other != calls[0])
        first, other = next(pair for pair in zip(calls[0], calls[rank]) if pair[0] != pair[1])
        return f"rank 0 {first} and rank {rank} {other}"


def _deliver(stream: TextIO) -> None:
    """Waits for the launcher to read what is in the pipe, because an abort makes it drop the rest."""
    deadline, unread = time.monotonic() + DELIVERY_SECONDS, bytes(4)
    with contextlib.suppress(OSError, ValueError):
        stream.flush()
        while any(fcntl.ioctl(stream, termios.FIONREAD, unread)) and time.monotonic() < deadline:
            time.sleep(0.01)


def _fair_share(cores: set[int], neighbours: Sequence[set[int]], quota: int) -> int:
    """Each core is split between the ranks that may use it, and so is a container's quota if that is the tighter."""
    users = Counter(core for allowed in neighbours for core in allowed)
    share = math.floor(math.fsum(1 / users[core] for core in cores) + 1e-9)
    return max(1, min(share, quota // len(neighbours)) if quota < len(cores) else share)


@functools.cache
def _job() -> _Job:
    with located():
        return _Job()


def init() -> None:
    """Joins the job, as the first use of any function here does. Call it before anything is compiled.

    From then on this rank uses only its share of the host's cores, and an uncaught exception ends all ranks.
    """
    _job()


def rank() -> int:
    return _job().ranks.rank


def size() -> int:
    return _job().ranks.size


def shard(batch: Tree) -> Tree:
    """This rank's rows of each array in `batch`. The first ranks get one more if the rows do not divide evenly."""
    with located():
        arrays, structure = _arrays(batch, "shard")
        if len(lengths := {array.shape[:1] for array in arrays}) > 1 or () in lengths:
            raise BadValue(f"the arrays must have equally many rows, but their shapes are {[x.shape for x in arrays]}")
        return trees.unflatten(structure, [np.array_split(array, size())[rank()] for array in arrays])


def broadcast(tree: Tree, root: int = 0) -> Tree:
    """The root's arrays, on every rank. Each rank passes a tree of the same shapes and element types."""
    with located():
        job, (arrays, structure) = _job(), _arrays(tree, "broadcast")
        if not isinstance(root, int | np.integer) or not 0 <= root < size():
            raise BadValue(f"the root must be a rank from 0 to {size() - 1}, not {root!r}")
        job.agree([f"broadcasts from rank {root}", *_describe(arrays, structure)])
        buffers, copies = _fused(arrays)
        for array, copy in zip(arrays, copies):
            copy[...] = array
        for bucket in _buckets(buffers):
            job.ranks.Bcast(bucket.view(np.uint8), root)
        return trees.unflatten(structure, copies)


def average(tree: Tree, weight: float = 1.0) -> Tree:
    """The mean of each array over the ranks, which all get the same bits.

    If ranks have unequal parts of a batch, pass each one's number of examples as its `weight`.
    """
    with located():
        job, (arrays, structure) = _job(), _arrays(tree, "average")
        for i, array in enumerate(arrays):
            if not is_floating(array.dtype) or array.dtype not in ELEMENT_TYPES:
                path = trees.paths(structure)[i]
                raise BadType(f"only floats can be averaged, but tree{path} is {array.dtype}")
        if not isinstance(weight, Real) or not 0 <= float(weight) < math.inf:
            raise BadValue(f"the weight must be a finite number and not negative, not {weight!r}")
        job.agree(["averages", *_describe(arrays, structure)])
        job.ranks.Allreduce(job.mpi.IN_PLACE, total := np.array([weight], np.float64))
        if not total[0]:
            raise BadValue("every rank's weight is 0")
        wide = [array.astype(element_of(array.dtype).compute, copy=False) for array in arrays]
        buffers, means = _fused(wide)
        for array, mean in zip(wide, means):
            if weight:  # the mean over no examples may be NaN
                np.multiply(array, float(weight / total[0]), out=mean)
        for bucket in _buckets(buffers):
            job.ranks.Allreduce(job.mpi.IN_PLACE, bucket)
        return trees.unflatten(structure, [mean.astype(x.dtype, copy=False) for mean, x in zip(means, arrays)])


def _arrays(tree: object, verb: str) -> tuple[list[Array], PyTreeSpec]:
    if is_tracing():
        raise Unsupported(f"compiled code cannot {verb}: call it between jitted functions")
    leaves, structure = trees.flatten(tree)
    arrays = [np.asarray(leaf) for leaf in leaves]
    for i, array in enumerate(arrays):
        if number_kind(array.dtype) not in "bif":
            raise BadType(f"cannot {verb} tree{trees.paths(structure)[i]}, which is a {type(leaves[i]).__name__}")
    return arrays, structure


def _describe(arrays: Sequence[Array], structure: PyTreeSpec) -> list[str]:
    return [f"has tree{path} of {x.dtype} with shape {x.shape}" for path, x in zip(trees.paths(structure), arrays)]


def _fused(arrays: Sequence[Array]) -> tuple[list[Array], list[Array]]:
    """One zeroed buffer for each element type, and in these a view like each array."""
    ends, starts = Counter[DType](), list[int]()
    for array in arrays:
        starts.append(ends[array.dtype])
        ends[array.dtype] += array.size
    buffers = {dtype: np.zeros(end, dtype) for dtype, end in ends.items()}
    views = [buffers[x.dtype][start : start + x.size].reshape(x.shape) for x, start in zip(arrays, starts)]
    return list(buffers.values()), views


def _buckets(buffers: Sequence[Array]) -> Iterator[Array]:
    """Large enough to hide a message's latency, and small enough to bound what MPI allocates and counts."""
    for buffer in buffers:
        step = BUCKET_BYTES // buffer.itemsize
        yield from (buffer[start : start + step] for start in range(0, len(buffer), step))
