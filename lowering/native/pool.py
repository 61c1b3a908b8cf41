"""The thread pool behind parallel loops, on pthreads.

A job's tasks are dealt out in one contiguous range for each thread, so that consecutive kernels find their data in the
same cache. A thread takes tasks from the front of its range, then steals from the back of the others'. The caller waits
for tasks and never for a worker, so a worker that sleeps, is descheduled or was lost in a fork delays nothing.

In a process whose other work runs on OpenMP, the pool can have that team do its jobs, and start no threads. Two sets of
workers would each spin on the cores that the other needs.
"""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum

from ...dialects.core.types import I32, I64
from ..code import BYTE, Code, Reg, Unit
from .allocator import map_pages
from .context import C_INT, INT, POINTER, WORD, Words, routine

STACK_BYTES = 16 << 20
SPINS = 256  # between two offers of the core to another thread
YIELDS = 40  # before a worker sleeps
APART = 16  # words between fields that different threads write: a pair of cache lines
END_SHIFT = 32  # a range is one word: its end above its next task


class Pool(IntEnum):
    """Words of the pool's one variable, which starts as zeros."""

    BUSY = 0
    STARTED = 1
    STACKS = 2  # for the threads of OpenMP, whose own may be too small; -1 if the system refused them
    JOB = APART  # counts up, which is what workers wait for
    TASK = APART + 1
    ENVIRONMENT = APART + 2
    UNFINISHED = 2 * APART
    ASLEEP = 3 * APART
    MUTEX = 4 * APART
    CONDITION = 5 * APART
    RANGES = 6 * APART


class PoolState:
    def __init__(self, code: Code) -> None:
        self.code, self.memory = code, code.global_("pullback_pool", I64)
        self.words = Words(code, self.memory)

    def load(self, word: Reg | int) -> Reg:
        return self.code.atomic_load(self.memory, word)

    def store(self, word: Reg | int, value: Reg | int, ordering: str = "seq_cst") -> None:
        self.code.atomic_store(value, self.memory, word, ordering)

    def add(self, word: int, value: Reg | int) -> None:
        self.code.atomic("add", self.memory, word, value)

    def replace(self, word: Reg | int, old: Reg | int, new: Reg | int) -> Reg:
        """Whether the word still held `old`, and so now holds `new`."""
        return self.code.compare_exchange(self.memory, word, old, new).eq(old)

    def pthread(self, name: str, *arguments: Reg | int) -> None:
        pointers = [self.code.view(self.memory, x * WORD, BYTE) if isinstance(x, Pool) else x for x in arguments]
        self.code.call_c(f"pthread_{name}", pointers, [C_INT])


def define(unit: Unit, on_openmp: bool = False) -> None:
    """Defines `pullback_parallel(task, environment, count)` for the target's number of threads."""
    threads = unit.target.threads
    size = (Pool.RANGES + threads * APART) * WORD
    unit.variable("pullback_pool", size)
    _work(unit, threads)
    (_team_member if on_openmp else _worker)(unit)
    _parallel(unit, threads, on_openmp)
    # For the child of a fork, which has no workers and whose locks may be held for ever.
    with routine(unit, "pullback_reset_pool", [], []) as (code, _):
        code.fill(code.global_("pullback_pool", BYTE), 0, size)


def _parallel(unit: Unit, threads: int, on_openmp: bool) -> None:
    with routine(unit, "pullback_parallel", [POINTER, POINTER, INT], []) as (code, arguments):
        task, environment, count = arguments
        pool = PoolState(code)

        def inline() -> None:
            code.for_(0, count, 1, lambda i: code.call_indirect(task, [environment, i], []))

        def deal(thread: Reg) -> None:
            first, end = ((count * n + (threads - 1)) // threads for n in (thread, thread + 1))
            pool.store(_range_of(thread), end << END_SHIFT | first, "release")

        def wake() -> None:
            pool.pthread("mutex_lock", Pool.MUTEX)
            pool.store(Pool.ASLEEP, 0)
            pool.pthread("mutex_unlock", Pool.MUTEX)
            pool.pthread("cond_broadcast", Pool.CONDITION)

        def with_our_workers() -> None:
            pool.add(Pool.JOB, 1)
            code.if_(pool.load(Pool.ASLEEP).ne(0), wake)
            code.call("pullback_work", [0], [])
            _spin_while(code, lambda _: pool.load(Pool.UNFINISHED).ne(0))

        def with_the_team() -> None:
            stacks = pool.words[Pool.STACKS]
            size = code.cast(code.select(stacks.eq(-1), 1, threads), I32)
            member = code.function_address("pullback_team_member")
            code.call_c("GOMP_parallel", [member, code.pointer(stacks, BYTE), size, code.const(0, I32)], [])

        def fork_and_join() -> None:
            code.if_(pool.words[Pool.STARTED].eq(0), lambda: (_map_stacks if on_openmp else _start)(pool, threads))
            pool.words[Pool.TASK], pool.words[Pool.ENVIRONMENT] = code.address(task), code.address(environment)
            pool.words[Pool.UNFINISHED] = count
            code.for_(0, threads, 1, deal)
            (with_the_team if on_openmp else with_our_workers)()
            pool.store(Pool.BUSY, 0, "release")

        if threads == 1:
            inline()
        else:
            worthwhile = (count > 1) & (count < 1 << END_SHIFT - 1)
            (acquired,) = code.if_(worthwhile, lambda: [pool.replace(Pool.BUSY, 0, 1)], lambda: [worthwhile])
            code.if_(acquired, fork_and_join, inline)


def _start(pool: PoolState, threads: int) -> None:
    """A thread that the system refuses is not missed: the others steal its tasks."""
    code = pool.code
    attributes, handle = code.stack(BYTE, APART * WORD), code.stack(BYTE, WORD)
    worker = code.function_address("pullback_worker")
    pool.pthread("mutex_init", Pool.MUTEX, code.null(BYTE))
    pool.pthread("cond_init", Pool.CONDITION, code.null(BYTE))
    pool.pthread("attr_init", attributes)
    pool.pthread("attr_setstacksize", attributes, STACK_BYTES)
    code.for_(1, threads, 1, lambda i: pool.pthread("create", handle, attributes, worker, code.pointer(i, BYTE)))
    pool.pthread("attr_destroy", attributes)
    pool.words[Pool.STARTED] = 1


def _map_stacks(pool: PoolState, threads: int) -> None:
    pool.words[Pool.STACKS] = pool.code.address(map_pages(pool.code, (threads - 1) * STACK_BYTES))
    pool.words[Pool.STARTED] = 1


def _team_member(unit: Unit) -> None:
    """The caller is member 0, and stays on its stack. Nothing but one register is alive across another's switch."""
    with routine(unit, "pullback_work_on", [POINTER, INT], []) as (code, (stack, me)):
        (own,) = code.intrinsic("stacksave", [], [POINTER])
        code.intrinsic("stackrestore", [stack])
        code.call("pullback_work", [me], [])
        code.intrinsic("stackrestore", [own])

    with routine(unit, "pullback_team_member", [POINTER], []) as (code, (stacks,)):
        me = code.cast(code.call_c("omp_get_thread_num", [], [C_INT])[0], I64)
        code.if_(
            me.eq(0),
            lambda: code.call("pullback_work", [me], []),
            lambda: code.call("pullback_work_on", [code.offset(stacks, me * STACK_BYTES), me], []),
        )


def _work(unit: Unit, threads: int) -> None:
    """Runs tasks until none is left to take.

    A late worker may take a task of a later job than the one that woke it. That is harmless, because it reads the job
    only after taking the task, and the job cannot end before that task is reported.
    """
    with routine(unit, "pullback_work", [INT], []) as (code, (me,)):
        pool = PoolState(code)

        def drain(distance: Reg, finished: Reg) -> list[Reg]:
            owner, mine = me + distance, distance.eq(0)
            word = _range_of(code.select(owner < threads, owner, owner - threads))

            def attempt(tasks: Reg, finished: Reg) -> list[Reg]:
                def run() -> list[Reg]:
                    task, environment = (code.pointer(pool.words[x], BYTE) for x in (Pool.TASK, Pool.ENVIRONMENT))
                    code.call_indirect(task, [environment, code.select(mine, _next(tasks), _end(tasks) - 1)], [])
                    return [finished + 1]

                rest = code.select(mine, tasks + 1, tasks - (1 << END_SHIFT))
                (total,) = code.if_(pool.replace(word, tasks, rest), run, lambda: [finished])
                return [pool.load(word), total]

            return code.while_(lambda tasks, _: _next(tasks) < _end(tasks), attempt, [pool.load(word), finished])[1:]

        (finished,) = code.for_(0, threads, 1, drain, [0])
        code.if_(finished.ne(0), lambda: pool.add(Pool.UNFINISHED, -finished))


def _worker(unit: Unit) -> None:
    with routine(unit, "pullback_worker", [POINTER], [POINTER]) as (code, (me,)):
        pool = PoolState(code)

        def serve(job: Reg) -> list[Reg]:
            def still_idle() -> Reg:
                # The caller changes JOB and then reads ASLEEP; doing the reverse here, one of the two sees the other.
                pool.store(Pool.ASLEEP, 1)
                return pool.load(Pool.JOB).eq(job)

            def sleep() -> None:
                pool.pthread("mutex_lock", Pool.MUTEX)
                code.while_(still_idle, lambda: pool.pthread("cond_wait", Pool.CONDITION, Pool.MUTEX), [])
                pool.pthread("mutex_unlock", Pool.MUTEX)

            code.call("pullback_work", [code.address(me)], [])
            _spin_while(code, lambda spins: pool.load(Pool.JOB).eq(job) & (spins < SPINS * YIELDS))
            code.if_(pool.load(Pool.JOB).eq(job), sleep)
            return [pool.load(Pool.JOB)]

        code.while_(lambda job: job >= 0, serve, [pool.load(Pool.JOB)])
        code.ret(me)


def _spin_while(code: Code, condition: Callable[[Reg], Reg]) -> None:
    def pause(spins: Reg) -> list[Reg]:
        code.intrinsic("pause")
        code.if_((spins % SPINS).eq(0), lambda: code.call_c("sched_yield", [], [C_INT]))
        return [spins + 1]

    code.while_(condition, pause, [1])


def _range_of(thread: Reg) -> Reg:
    return thread * APART + Pool.RANGES


def _next(tasks: Reg) -> Reg:
    return tasks & (1 << END_SHIFT) - 1


def _end(tasks: Reg) -> Reg:
    return tasks >> END_SHIFT
